//! Calls, generics and recursion.

use crate::{refuses, run};

pub const WHT: &str = "fn wht<N>(v: [f32; N]) -> [f32; N] {
    if N == 1 { v } else { let (a, b) = (v[..N / 2], v[N / 2..]); concat(wht(a + b), wht(a - b)) }
}";

#[test]
fn recursion_ends_at_compile_time() {
    run(
        &format!("{WHT} kernel k(x: [f32; 4]) -> [f32; 4] {{ wht(x) }}"),
        &["x=1,2,3,5 -> result=11,-3,-5,1"],
    );
    let power = "fn power(x: f64, n: i64) -> f64 { if n == 0 { 1 } else { x * power(x, n - 1) } }";
    run(&format!("{power} kernel k(x: f64) -> f64 {{ power(x, 10) }}"), &["x=2 -> result=1024"]);
    run(&format!("{power} kernel k() {{}}"), &["-> NC_OK"]);
    refuses(
        &format!("{power} kernel k(n: i64) -> f64 {{ power(2, n) }}"),
        "inlining depth",
        "power(x, n - 1)",
    );
}

#[test]
fn generics_are_inferred_or_given() {
    let source = "type Real = f32; const TWO = 2;
        fn rest<T, M, N>(a: [T; M], b: [T; M + 2 * N]) -> [T; N] { b[M..M + N] * N }
        fn fill<N, T>(x: T) -> [T; N] { [for i in 0..N { x }] }
        fn second<T>(pair: (T, T)) -> T { pair.1 }
        fn zero<T>() -> T { 0 }
        kernel k(x: [f32; 5]) -> ([f32; 2], [Real; 2], [u8; 3], [f32; 5], i16) {
            (rest(x[..1], x), fill::<TWO, Real>(1.5), fill::<TWO + 1>(7), second((x, -x)), zero())
        }";
    run(
        source,
        &["x=1,2,3,4,5 -> result0=4,6 result1=1.5,1.5 result2=7,7,7 result3=-1,-2,-3,-4,-5 result4=0"],
    );
}

#[test]
fn parameters_are_of_the_same_kinds_as_a_kernels() {
    let source = "fn scale(x: [f32; n], n: size, y: out [f32; n], by: f32 in 0.0..=9.0, calls: mut i32) where n < 3 {
            y = x * by; calls += 1;
        }
        kernel k(n: i64, by: f32, a: mut [f32; 2, 2], calls: mut [i32; 1]) { scale(a[0], n, a[.., 1], by, calls[0]); }";
    run(
        source,
        &[
            "n=2 by=2 a=1,2,3,4 -> a=1,2,3,4 calls=1",
            "n=2 by=3 a=1,2,3,4 -> a=1,3,3,6",
            "n=1 -> NC_ERR_BOUNDS",
            "n=-1 -> NC_ERR_ARGUMENT",
            "n=2 by=10 -> NC_ERR_RANGE",
        ],
    );
}

#[test]
fn functions_are_arguments() {
    let source = "fn twice<T>(f: fn(T) -> T, x: T) -> T { f(f(x)) }
        fn four_times(f: fn(f64) -> f64, x: f64) -> f64 { twice(f, twice(f, x)) }
        fn next(x: f64) -> f64 { x + 1 }
        kernel k(next: f64) -> f64 { twice(sqrt, next) + four_times(next, 0) }";
    run(source, &["next=81 -> result=7"]);
}

#[test]
fn arrays_are_returned_early() {
    let source = "fn doubled(n: size, x: [i32; n]) -> [i32; n] { for i in 0..n { if x[i] < 0 { return x; } } x * 2 }
        fn same<N>(x: [i32; N]) -> [i32; N] { return x; }
        kernel k(n: size, x: [i32; n]) -> ([i32; n], i32) { if n == 1 { return (x, 0); } (doubled(n, x), same(x[..2])[1]) }";
    run(
        source,
        &[
            "n=2 x=1,2 -> result0=2,4 result1=2",
            "n=2 x=1,-2 -> result0=1,-2",
            "n=1 x=3 -> result0=3 result1=0",
        ],
    );
}

#[test]
fn items_hide_built_ins_and_kernels_hide_nothing() {
    let source = "const PI = 3; type f32 = i64; fn abs(x: f32) -> f32 { x + PI }
        kernel sum(abs: [f32; 2]) -> f32 { abs(sum(abs)) }";
    run(source, &["abs=-9,2 -> result=-4"]);
    refuses("kernel a() {} kernel b() { a(); }", "cannot be called", "a");
}

#[test]
fn wrong_calls() {
    let source = |call: &str| {
        format!(
            "{WHT} fn set(y: out [f32; 2]) {{}} fn make<N>() -> i64 {{ N }} kernel k(n: size, x: [f32; n]) {{ {call}; }}"
        )
    };
    refuses(&source("wht(x)"), "`N` must be a constant", "x");
    refuses(&source("wht(1.0)"), "expected `[f32; N]`", "1.0");
    refuses(&source("wht(x, x)"), "takes 1 argument, and is given 2", "wht(x, x)");
    refuses(&source("set(x)"), "not mutable", "x");
    refuses(&source("make()"), "cannot infer", "make()");
    refuses(&source("make::<n>()"), "must be a constant", "n");
    refuses(&source("sum(n)"), "needs an array", "n");
}
