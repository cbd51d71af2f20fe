//! `within` and `carries`, and the ranges that a promise rests on.

use nc_dialects::Tolerance;
use nc_frontend::Options;

use crate::{call, compile, compile_named, kernel, refuses, run};

/// For each parameter that has any: its position, what it carries, and what it promises.
type Stated = (usize, Option<[f64; 2]>, Option<[f64; 2]>);

fn stated(source: &str) -> Vec<Stated> {
    let terms = |tolerance: Option<Tolerance>| tolerance.map(|it| [it.absolute, it.relative]);
    let all = kernel(source).signature.tolerances.into_iter();
    all.map(|(position, it)| (position, terms(it.carries), terms(it.within))).collect()
}

#[test]
fn promises_round_down_and_carried_errors_up() {
    let source = "const E = 1e-3; #[fp_model(strict)]
        kernel k(x: f32 in 0.0.. carries abs 0.1 rel 0.5, y: mut [c32; 2] within rel 0.1 abs 2 carries abs 1e-400)
            -> f32 within abs E / 3 rel 1 / 1024 { x }";
    let expected = [
        (0, Some([0.1f64.next_up(), 0.5]), None),
        (1, Some([5e-324, 0.0]), Some([2.0, 0.1f64.next_down()])),
        (2, None, Some([(1e-3f64 / 3.0).next_down(), (1f64 / 1024.0).next_down()])),
    ];
    assert_eq!(stated(source), expected);
    assert_eq!(stated("kernel k() -> f32 within abs 0 { 1 }"), [(0, None, Some([0.0; 2]))]);
}

#[test]
fn the_parts_of_a_tuple() {
    let [one, two] = [Some([1.0, 0.0]), Some([0.0, 2.0])];
    assert_eq!(
        stated("kernel k() -> (f32, i32, f64) within abs 1 { (1, 2, 3) }"),
        [(0, None, one), (2, None, one)]
    );
    assert_eq!(
        stated(
            "kernel k(a: f32) -> (f32, (f32, f32) within abs 1, f32, f64 within rel 2,) { (1, (2, 3), 4, 5) }"
        ),
        [(2, None, one), (3, None, one), (5, None, two)]
    );
    assert_eq!(stated("kernel k() -> (f32 within abs 1) { 1 }"), [(0, None, one)]);
}

#[test]
fn the_words_are_keywords_only_in_their_places() {
    let source = "kernel k(carries: f32, within: f32 in 0.0..carries, rel: f32) -> f32 { carries + within * abs(rel) }";
    run(source, &["carries=3 within=2 rel=-4 -> result=11"]);
}

#[test]
fn misuse_is_refused() {
    for (header, message, culprit) in [
        ("kernel k(y: out f32 within abs -1)", "finite and not negative", "-1"),
        ("kernel k(y: out f32 within rel NAN)", "finite and not negative", "NAN"),
        ("kernel k(x: f32 carries abs INF)", "finite and not negative", "INF"),
        ("kernel k(e: f32, y: out f32 within abs e)", "must be a constant", "e"),
        ("kernel k(y: out f32 within abs [1.0])", "must be a scalar", "[1.0]"),
        ("kernel k(y: out f32 within abs true)", "bool", "true"),
        ("kernel k(y: out f32 within 1e-3)", "expected `abs` or `rel`", "1e"),
        ("kernel k(x: f32 within abs 1)", "about an output", "within abs 1"),
        ("kernel k(y: out f32 carries abs 1)", "of an input", "carries abs 1"),
        ("kernel k() -> f32 carries abs 1", "of an input", "carries abs 1"),
        ("fn f(y: out f32 within abs 1)", "only a kernel", "within abs 1"),
        ("fn f(x: f32 carries abs 1)", "only a kernel", "carries abs 1"),
        ("fn f() -> f32 within abs 1", "only a kernel", "within abs 1"),
        ("kernel k(y: out f32 within abs 1 within rel 2)", "only one `within`", "within rel 2"),
        ("kernel k(x: f32 carries abs 1 carries rel 2)", "only one `carries`", "carries rel 2"),
        ("kernel k() -> (f32 within abs 1, f32) within rel 2", "only one `within`", "within rel 2"),
        ("kernel k(y: out f32 within rel 1 rel 2)", "`rel` is given twice", "rel"),
        ("kernel k(y: out [i32; 2] within abs 1)", "only floating-point", "within abs 1"),
        ("kernel k(x: wrong, y: out f32 within abs 1)", "cannot find", "wrong"),
    ] {
        refuses(&format!("{header} {{}}"), message, culprit);
    }
    assert!(compile("kernel k() -> (wrong within abs 1, f32) { (1, 2) }").is_err());
}

#[test]
fn a_promise_checks_every_declared_range() {
    let source = "struct P { m: f32 in 1.0..=2.0 }
        fn first(v: [f32; 1] in ..=5.0) -> f32 { v[0] }
        kernel k(n: size, x: [f32; n] in 0.0..=1.0, p: P, v: [f32; 1], a: f32) -> f32 within abs 1 {
            let b: f32 in -1.0..=1.0 = a;
            sum([for i in 0..n { x[i] }]) + p.m + first(v) + b
        }";
    let broken = ["n=2 x=1,2 p=1", "n=1 x=NaN p=1", "p=3", "p=1 v=6", "p=1 a=2"];
    let checked = kernel(source);
    call(&checked, "n=2 x=1,0 p=1 v=5 a=1", "result=8");
    broken.iter().for_each(|inputs| call(&checked, inputs, "NC_ERR_RANGE"));

    let assuming = Options { assume_ranges: true, ..Options::default() };
    let assumed = compile_named("test.nc", source, &assuming).1.unwrap().kernels.remove(0);
    for unchecked in [assumed, kernel(&source.replace("within abs 1", ""))] {
        broken.iter().for_each(|inputs| call(&unchecked, inputs, "NC_OK"));
    }
}

#[test]
fn the_range_of_a_complex_number_is_that_of_each_part() {
    let source = "struct P { z: c32 in -1..=1 }
        kernel k(a: c32 in -1..=1, x: [c32; 1] in -1.0..=1.0, y: mut [c32; 1] in -1..=1, p: P, b: c32) -> c32 within abs 1 {
            let mut v: c32 in -1.0..=1.0 = 0;
            v.im = b.im;
            a + x[0] + y[0].im + p.z + v.im
        }";
    let checked = kernel(source);
    call(&checked, "a=1,-1 x=1,1 y=0,1 p=1,1 b=5,1", "result=5,1");
    for inputs in ["a=2,0", "a=0,2", "x=2,0", "x=0,2", "y=0,2", "p=2,0", "p=0,2", "b=0,2"] {
        call(&checked, inputs, "NC_ERR_RANGE");
    }
}
