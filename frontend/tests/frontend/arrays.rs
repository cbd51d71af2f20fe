//! Indices, slices, comprehensions and rearrangement.

use crate::{evaluates, refuses, run};

/// Runs `body`, which sets `y` from `x`, once with a fixed length and once with a run-time one.
#[track_caller]
fn both_ways(body: &str, length: &str, expected: &str) {
    let signature = format!("x: [i32; n], y: out [i32; {length}]");
    run(
        &format!("const n = 6; kernel k({signature}) {{ {body} }}"),
        &[&format!("x=1,2,3,4,5,6 -> y={expected}")],
    );
    run(
        &format!("kernel k(n: size, {signature}) {{ {body} }}"),
        &[&format!("n=6 x=1,2,3,4,5,6 -> y={expected}")],
    );
}

#[test]
fn slices_compose() {
    both_ways("y[..] = x[1..][..=3][1.. step 2];", "2", "3,5");
    both_ways("y[..] = reverse(x[0..n step 2])[1..];", "2", "3,1");
    both_ways("y[0..n step 2] = 7; y[1..n step 2] += x[n / 2..];", "n", "7,4,7,5,7,6");
}

#[test]
fn rearrangements() {
    both_ways("y[..] = concat(x[4..], [0], x[..2]);", "5", "5,6,0,1,2");
    both_ways("y[..] = concat(x[4..], [0], x[..2]) * 2;", "5", "10,12,0,2,4");
    both_ways("y[..] = interleave(x[..n / 2], x[n / 2..]);", "n", "1,4,2,5,3,6");
    both_ways("y[..] = reverse(interleave(x[..n / 3], x[n / 3..4], x[4..]));", "n", "6,4,2,5,3,1");
    both_ways("y[..] = permute(x, [5, 0, 0]);", "3", "6,1,1");
    both_ways("y[..] = [x, -x][1];", "n", "-1,-2,-3,-4,-5,-6");
    both_ways("y[0] = sum(permute(x, [for i in 0..300 { i % 2 }]));", "1", "450");
}

#[test]
fn several_axes() {
    let source =
        "kernel k(m: size, n: size, a: mut [i32; m, n], t: out [i32; n, m], r: out [i32; 2 * m, n]) {
        t[..] = transpose(a);
        r[..] = concat(reverse(a), permute(a, [0, 0]));
        a[.., 1] = a[.., 0] * 10;
        a[1, 1..] -= 1;
    }";
    run(source, &["m=2 n=3 a=1,2,3,4,5,6 -> t=1,4,2,5,3,6 r=4,5,6,1,2,3,1,2,3,1,2,3 a=1,10,3,4,39,5"]);
    evaluates("[i64; 2, 2]", "transpose([[1, 2], [3, 4]])", "1,3,2,4");
}

#[test]
fn comprehensions() {
    both_ways("y[..] = [for i in rev(0..n) { x[i] + i as i32 }];", "n", "11,9,7,5,3,1");
    both_ways("y[..] = [for i in 1..=n step 2 { if i > 1 { x[i - 2] } else { 0 } }];", "3", "0,2,4");
    both_ways("y[..] = [for i in 0..2, j in 0..n / 2 { x[2 * j + i] }][1];", "3", "2,4,6");
    both_ways("y[..] = [for i in 0..n - 1 { x[i..i + 2] * x[i] }][.., 1];", "5", "2,6,12,20,30");
    both_ways("y[..] = [for i in 0..n { x - sum(x[..i]) }][2];", "n", "-2,-1,0,1,2,3");
    both_ways("let k = n / 3; y[..] = [for i in 0..3 { x[i * k..(i + 1) * k] }][.., 1];", "3", "2,4,6");
    both_ways("let k = n / 3; y[..] = [for i in 0..n - 1 { x[i..i + k] }][4];", "2", "5,6");
    both_ways("let mut s = 0; y[..] = [for i in 0..n { s += x[i]; s }]; y[0] = s;", "n", "21,3,6,10,15,21");
    both_ways("y[0] = len([for i in n..2 { x[i - 9] }]) as i32;", "1", "0");
}

#[test]
fn an_unrolled_element_that_never_runs_is_no_error() {
    let source =
        "kernel k(n: i64, x: [i32; 2]) -> [i32; 3] { [for i in 0..3 { if i < n { x[i] } else { 0 } }] }";
    run(source, &["n=2 x=5,6 -> result=5,6,0", "n=3 -> NC_ERR_BOUNDS"]);
}

#[test]
fn values_are_indexed_at_run_time() {
    let source = "const T = [[1, 2], [3, 4]]; const Z = [complex(1, 2), 3];
        kernel k(i: u8, a: i32) -> (i32, i32, c32, bool) { ([a, 2 * a][i], sum(T[i]), Z[i], [true, false][i]) }";
    run(source, &["i=1 a=4 -> result0=8 result1=7 result2=3,0 result3=false", "i=2 -> NC_ERR_BOUNDS"]);
}

#[test]
fn ends_that_differ_by_a_constant_give_a_fixed_shape() {
    let source = "fn size<N>(v: [f32; N]) -> i64 { N }
        kernel k(n: size, x: [f32; n], i: i64, j: i8) -> [i64; 4] {
            [size(x[8 * i..8 * (i + 1)]), size(x[n - 3..]), size(x[j..j + 2]), size(x[i..=i + 4 step 2])]
        }";
    run(
        source,
        &[
            "n=200 i=1 j=5 -> result=8,3,2,3",
            "n=200 j=127 -> NC_ERR_BOUNDS",
            "n=200 i=1152921504606846975 -> NC_ERR_BOUNDS",
        ],
    );
}

#[test]
fn run_time_bounds() {
    run(
        "kernel k(n: size, x: [i8; n], a: i64, b: i64, s: i64) -> i64 { len(x[a..b step s]) }",
        &[
            "n=4 a=4 b=4 s=1 -> result=0",
            "n=4 a=0 b=4 s=9223372036854775807 -> result=1",
            "n=4 a=3 b=2 s=1 -> NC_ERR_BOUNDS",
            "n=4 a=-1 b=2 s=1 -> NC_ERR_BOUNDS",
            "n=4 a=0 b=5 s=1 -> NC_ERR_BOUNDS",
            "n=4 s=-1 -> NC_ERR_ARGUMENT",
        ],
    );
    run(
        "kernel k(a: [i8; 2, 3], i: i64) -> i8 { a[0, i] }",
        &["i=3 -> NC_ERR_BOUNDS", "i=-1 -> NC_ERR_BOUNDS"],
    );
    run(
        "kernel k(m: size, n: size, x: [i8; m], y: out [i8; n]) { y[..] = x; }",
        &["m=2 n=3 -> NC_ERR_BOUNDS"],
    );
}

#[test]
fn scratch_has_any_size() {
    let source = "kernel k(m: i64, n: i64) -> f64 { let mut t: [f64; m - 1, n] = 1.5; t[0, 0] = 0; sum(t) }";
    run(
        source,
        &[
            "m=3 n=2 -> result=4.5",
            "m=0 n=2 -> NC_ERR_ARGUMENT",
            "m=4294967297 n=4294967296 -> NC_ERR_ALLOC",
            "m=-9223372036854775808 n=0 -> NC_ERR_ARGUMENT",
        ],
    );
}

#[test]
fn what_is_always_wrong_does_not_compile() {
    let source = |body: &str| {
        format!("kernel k(n: size, x: [f32; 4], y: out [f32; n], z: [f32; n + 1]) {{ {body}; }}")
    };
    refuses(&source("x[4]"), "index out of bounds", "4");
    refuses(&source("y[n]"), "index out of bounds", "n");
    refuses(&source("y[-1]"), "index out of bounds", "-1");
    refuses(&source("x[3..2]"), "range out of bounds", "3..2");
    refuses(&source("x[n..n + 5]"), "range out of bounds", "n..n + 5");
    refuses(&source("y[..] = z"), "unequal shapes: `[n]` and `[n + 1]`", "z");
    refuses(&source("x + x[1..]"), "unequal shapes: `[4]` and `[3]`", "x + x[1..]");
    refuses(&source("[[1, 2], [3]]"), "unequal shapes", "[[1, 2], [3]]");
    refuses(&source("x[0, 0]"), "too many indices", "x");
    refuses(&source("permute(x, [0, 4])"), "index out of bounds", "[0, 4]");
    refuses(&source("permute(x, [n])"), "must be constants", "[n]");
    refuses(&source("x[.. step 0]"), "at least 1", "0");
    refuses(&source("[for i in 0..4, j in 0..i { 1 }]"), "rectangular", "i");
    refuses(&source("[for i in 0..n { z[..i] }]"), "rectangular", "z[..i]");
}

#[test]
fn a_branch_may_load_the_length_of_its_array() {
    run(
        "kernel k(n: size, ends: [i64; n], x: [i32; 4]) -> (i32, i64) {
            let part = if n > 0 { x[..ends[0]] * 2 } else { x[1..] };
            (sum(part), len(part))
        }",
        &[
            "n=1 ends=2 x=1,2,3,4 -> result0=6 result1=2",
            "n=0 x=1,2,3,4 -> result0=9 result1=3",
            "n=1 ends=5 -> NC_ERR_BOUNDS",
            "n=1 ends=-1 -> NC_ERR_BOUNDS",
        ],
    );
}
