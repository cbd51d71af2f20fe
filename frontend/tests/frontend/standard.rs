//! `use std::…`, the bounds of generics, and `static_assert`.

use crate::{compile, evaluates, kernel, refuses, run};

#[test]
fn each_way_to_name_an_item() {
    let body = "kernel k(x: [i32; 4]) -> [i32; 4] { wht(sort(x)) }";
    for uses in ["use std::wht; use std::sort; use std::wht;", "use std :: { sort, wht, };", "use std::*;"] {
        run(&format!("{uses} {body}"), &["x=4,1,3,2 -> result=10,-2,-4,0"]);
    }
    evaluates("[u8; 4]", "std::bit_reverse([1, 2, 3, 4])", "1,3,2,4");
    evaluates("[c32; 4]", "std::fft([0, 1, 0, 0])", "1,0,0,-1,-1,0,0,1");
    run("const C = std::sort([3, 1]); kernel k() -> i8 { C[0] }", &["-> result=1"]);
}

#[test]
fn only_the_named_item_is_visible() {
    let kernel = |call| format!("use std::fft; kernel k(x: [c32; 2]) -> [c32; 2] {{ {call}(x) }}");
    let error = refuses(&kernel("ifft"), "cannot find the function `ifft`", "ifft");
    assert_eq!(error.help.unwrap(), "add `use std::ifft;` to the file");
    refuses(&kernel("butterflies"), "cannot find the function", "butterflies");
    refuses(&kernel("std::butterflies"), "the standard library has no `butterflies`", "butterflies");
}

#[test]
fn a_users_items_hide_the_librarys_but_do_not_reach_into_it() {
    let source = "use std::sort; fn sort(v: [i32; 2]) -> [i32; 2] { v * 10 } fn min(a: i32) {} fn merge() {}
        kernel k(x: [i32; 2]) -> [i32; 2] { sort(std::sort(x)) }";
    run(source, &["x=2,1 -> result=10,20"]);
}

#[test]
fn wrong_uses() {
    assert_eq!(refuses("use std::{sort, ftt};", "has no `ftt`", "ftt").fix.unwrap().1, "fft");
    refuses("use std::fft::twiddles;", "has no `fft::twiddles`", "fft::twiddles");
    refuses("use std;", "names no item", "std");
    refuses("use core::{fft};", "only `std` has items", "core");
}

#[test]
fn wrong_calls_are_blamed_on_the_caller() {
    let call = |name: &str, ty: &str| {
        format!(
            "use std::*; fn f(n: size, x: {ty}) {{ {name}(x); }} kernel k(n: size, x: {ty}) {{ f(n, x); }}"
        )
    };
    for (name, element) in
        [("fft", "c32"), ("ifft", "c64"), ("wht", "i8"), ("sort", "f32"), ("bit_reverse", "bool")]
    {
        let culprit = format!("{name}(x)");
        for length in [0, 3, 2048, 1 << 30] {
            let message = format!("`{name}` must be a power of two from 1 to 1024, found {length}");
            refuses(&call(name, &format!("[{element}; {length}]")), &message, &culprit);
        }
        refuses(&call(name, &format!("[{element}; n]")), "known only at run time", "x");
        refuses(&call(name, element), "expected `[T; N]`", "x");
    }
    refuses(&call("fft", "[f32; 1]"), "`fft` works on complex numbers, found `f32`", "fft(x)");
    refuses(&call("ifft", "[c32; 4, 2]"), "works on complex numbers, found `[c32; 2]`", "ifft(x)");
    refuses(&call("sort", "[c64; 4]"), "`sort` works on real numbers, found `c64`", "sort(x)");
    refuses(&call("wht", "[bool; 4]"), "`wht` works on numbers, found `bool`", "wht(x)");
}

#[test]
fn bit_reverse_moves_rows_and_structs() {
    evaluates("[i8; 4, 2]", "std::bit_reverse([[1, 2], [3, 4], [5, 6], [7, 8]])", "1,2,5,6,3,4,7,8");
    let source = "struct P { a: u8, b: f32 } kernel k(x: mut [P; 4]) { x[..] = std::bit_reverse(x); }";
    run(source, &["x=1,2,3,4,5,6,7,8 -> x=1,2,5,6,3,4,7,8"]);
}

#[test]
fn twiddles_are_the_same_in_every_model() {
    let source = "kernel k() -> [c32; 64] { std::fft([for j in 0..64 { (j == 1) as u8 as c32 }]) }";
    let results = ["consistent", "strict", "fast=2"].map(|model| {
        let source = format!("#[fp_model({model})] {source}");
        let kernel = kernel(&source);
        let outcome = nc_dialects::interpret(&kernel, &crate::arguments(&kernel, "")).unwrap();
        outcome.arguments[0].lanes(nc_dialects::Scalar::F32)
    });
    for (position, &bits) in results.iter().flat_map(|result| result.iter().enumerate()) {
        let (sin, cos) = (-std::f64::consts::TAU * (position / 2) as f64 / 64.0).sin_cos();
        let wanted = [cos, sin][position % 2];
        assert_eq!(f32::from_bits(bits as u32), if wanted.abs() < 1e-9 { 0.0 } else { wanted as f32 });
    }
}

#[test]
fn bounds() {
    let types = ["u8", "f16", "c32", "bool"];
    let bounds = [
        ("integer", [true, false, false, false]),
        ("float", [false, true, false, false]),
        ("real", [true, true, false, false]),
        ("complex", [false, false, true, false]),
        ("number", [true, true, true, false]),
    ];
    for (bound, accepted) in bounds {
        let source = |ty| format!("fn f<T: {bound}>(x: T) {{}} kernel k(x: {ty}) {{ f(x); }}");
        assert_eq!(types.map(|ty| compile(&source(ty)).is_ok()), accepted, "{bound}");
    }
    run("fn half<T: float>(x: T) -> T { x / 2 } kernel k() -> f32 { half(1) as f32 }", &["-> result=0.5"]);
    refuses("fn f<T: flaot>(x: T) {}", "cannot find the bound `flaot`", "flaot");
    refuses("fn f<N: integer>(x: [u8; N]) {} kernel k() { f([1, 2]); }", "found `2`", "f([1, 2])");
}

#[test]
fn static_assertions() {
    evaluates("i32", "static_assert(1 < 2); if false { static_assert(false); } 3", "3");
    refuses("kernel k() { static_assert(2 < 1); }", "a static assertion fails", "2 < 1");
    refuses("kernel k(n: size) { static_assert(n < 5, \"\"); }", "is not a constant", "n < 5");
    let source = "fn f<T, N>(x: [T; N]) { static_assert(N > 2, \"{N} of {T} // {x} {\"); x[2]; }
        kernel k(x: [u8; 2]) { f(x); }";
    assert_eq!(refuses(source, "", "N > 2").message, "2 of u8 // {x} {");
    compile("fn unused(n: i64) { static_assert(n > 0); }").unwrap();
}
