//! `within` and `carries`.

use nc_dialects::Tolerance;

use crate::{compile, kernel, refuses, run};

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
