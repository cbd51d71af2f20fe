//! `nc analyze`, and `within`.

use serde_json::Value;

use crate::sandbox::Sandbox;

const U32: f64 = f32::EPSILON as f64 / 2.0;
const U64: f64 = f64::EPSILON / 2.0;

fn analysis(source: &str, options: &str) -> Value {
    let text = Sandbox::with(source).nc(&format!("analyze k.nc --json {options}")).succeeds();
    serde_json::from_str::<Value>(&text).unwrap()["kernels"][0].take()
}

/// Demands a bound on the first output that is at most `most`, and that the search does not beat.
#[track_caller]
fn assert_bound(source: &str, options: &str, most: f64) -> Value {
    let output = analysis(source, &format!("--search-effort 10 {options}"))["outputs"][0].take();
    let (bound, found) = (output["abs_error"].as_f64(), output["abs_found"]["error"].as_f64());
    assert!(found.is_some_and(|found| found > 0.0) && found <= bound && bound <= Some(most), "{output}");
    output
}

#[test]
fn one_rounding_is_half_a_step_and_an_exact_op_is_none() {
    let output =
        assert_bound("kernel k(a: f64 in 1.0..=2.0, b: f64 in 1.0..=2.0) -> f64 { a + b }", "", 2.0 * U64);
    assert_eq!(
        (output["abs_error"].as_f64(), &output["range"]),
        (Some(2.0 * U64), &serde_json::json!([2.0, 4.0]))
    );
    let exact = analysis("kernel k(a: f64 in 1.0..=2.0, b: f64 in 1.0..=2.0) -> f64 { (a - b) * 4 }", "");
    assert_eq!(exact["outputs"][0]["abs_error"], 0.0);
}

#[test]
fn sums_and_products_are_within_the_textbook_bound_in_every_model() {
    let arrays = "n: size in 0..=1000, x: [f32; n] in -1.0..=1.0, y: [f32; n] in -1.0..=1.0";
    let looped = format!(
        "kernel k({arrays}) -> f32 {{ let mut s: f32 = 0; for i in 0..n {{ s += x[i] * y[i]; }} s }}"
    );
    let product = "kernel k(m: size, k: size in 0..=500, a: [f64; m, k] in -1.0..=1.0, b: [f64; k, m] in -1.0..=1.0,
        c: out [f64; m, m]) { c[..] = 0; for p in 0..k, i in 0..m, j in 0..m { c[i, j] += a[i, p] * b[p, j]; } }";
    let filter =
        "kernel k(n: size, x: [f32; n + 15] in -1.0..=1.0, h: [f32; 16] in -1.0..=1.0, y: out [f32; n]) {
        for i in 0..n { y[i] = sum(x[i..i + 16] * h); } }";
    for model in ["consistent", "precise", "fast"] {
        let options = format!("--fp-model {model}");
        assert_bound(&format!("kernel k({arrays}) -> f32 {{ sum(x * y) }}"), &options, 2e6 * U32);
        assert_bound(&looped, &options, 2e6 * U32);
        assert_bound(product, &options, 2.0 * 500.0 * 500.0 * U64);
        assert_bound(filter, &options, 2.0 * 16.0 * 16.0 * U32);
    }
}

#[test]
fn a_transform_a_stencil_and_a_softmax_have_bounds() {
    let transform =
        "use std::fft; kernel k(x: [c32; 256] in -1.0..=1.0, y: out [c32; 256]) { y[..] = fft(x); }";
    assert_bound(transform, "", 8.0 * 6.7 * U32 * 362.0);
    let stencil = "kernel k(n: size, u: [f64; n + 2] in -1.0..=1.0, v: out [f64; n]) {
        for i in 0..n { v[i] = 0.25 * u[i] + 0.5 * u[i + 1] + 0.25 * u[i + 2]; } }";
    assert_bound(stencil, "", 3.0 * U64);
    let softmax = "kernel k(n: size in 1..=1000, x: [f32; n] in -100.0..=100.0, y: out [f32; n]) {
        let e = exp(x - maximum(x)); y[..] = e / sum(e); }";
    assert_eq!(assert_bound(softmax, "", 1200.0 * U32)["range"][0], 0.0);
}

#[test]
fn a_stable_recurrence_has_a_bound_at_any_length() {
    let in_variables = "kernel k(n: size, x: [f32; n] in -1.0..=1.0, y: out [f32; n]) {
        let mut s1: f32 = 0; let mut s2: f32 = 0;
        for i in 0..n { let v = 0.0675 * x[i] + s1; s1 = 0.135 * x[i] + s2 + 1.143 * v; s2 = 0.0675 * x[i] - 0.413 * v; y[i] = v; } }";
    assert_bound(in_variables, "", 40.0 * U32);
    let in_memory = "kernel k(n: size, x: [f64; n + 2] in -1.0..=1.0, y: out [f64; n + 2]) {
        y[0] = 0; y[1] = 0;
        for i in 2..n + 2 { y[i] = 0.27 * x[i] + 1.143 * y[i - 1] - 0.413 * y[i - 2]; } }";
    assert_bound(in_memory, "", 40.0 * U64);
}

#[test]
fn a_mean_is_in_the_range_of_its_terms() {
    let mean = "kernel k(n: size in 1..=1000, x: [f64; n] in 0.0..=10.0) -> f64 { sum(x) / (n as f64) }";
    assert!(assert_bound(mean, "", 1000.0 * U64)["range"][1].as_f64() < Some(10.001));
}

#[test]
fn a_branch_that_rounding_can_flip_adds_its_jump() {
    let parameters = "a: f64 in -3.0..=3.0, b: f64 in -3.0..=3.0";
    let smooth = format!(
        "kernel k({parameters}) -> f64 {{ let d = a - b; if abs(d) < 1.0 {{ 0.5 * d * d }} else {{ abs(d) - 0.5 }} }}"
    );
    assert_bound(&smooth, "", 1e-12);
    let step = format!("kernel k({parameters}) -> f64 {{ if a * b < 1.0 {{ 0.0 }} else {{ 7.0 }} }}");
    assert_eq!(analysis(&step, "--no-search")["outputs"][0]["abs_error"], 7.0);
}

#[test]
fn a_fused_sum_that_may_underflow_has_no_relative_bound() {
    let arrays = "n: size in 1..=7, x: [f32; n] in 0.0..=1.0, y: [f32; n] in 1.9..=2.1";
    for step in ["s += x[i] * y[i]", "s = fma(x[i], y[i], s)"] {
        let source =
            format!("kernel k({arrays}) -> f32 {{ let mut s: f32 = 0; for i in 0..n {{ {step}; }} s }}");
        let output = analysis(&source, "--no-search --fp-model precise --target neon")["outputs"][0].take();
        assert!(output["abs_error"].is_f64() && output["rel_error"].is_null(), "{output}");
    }
}

#[test]
fn a_reordered_total_of_a_running_maximum_stays_in_its_range() {
    let source = "kernel k(n: size in 1..=7, x: f32 in 1.0..=2.0) -> f32 {
        let mut s = x; let mut c: f32 = 0; for i in 0..n { s = max(s, x); c = fma(s, 0.3, c); } c }";
    let high = assert_bound(source, "--fp-model fast", 1e-5)["range"][1].as_f64();
    assert!(high >= Some(4.200_000_3_f32.into()), "{high:?}");
}

#[test]
fn an_input_may_carry_an_error() {
    let source = "kernel k(x: f64 in 1.0..=2.0 carries abs 1e-6) -> f64 { 4 * x }";
    let bound = analysis(source, "--no-search")["outputs"][0]["abs_error"].as_f64().unwrap();
    assert!((4e-6..4.001e-6).contains(&bound), "{bound}");
}

#[test]
fn with_no_bound_it_names_the_line_and_the_annotation() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, x: [f32; n] in -1.0..=1.0, b: f32 in 0.0..=1.0) -> (f32, f32) {\n(sum(x),\n1 / b) }",
    );
    let text = sandbox.nc("analyze k.nc --no-search").succeeds();
    for phrase in [
        "k.nc:2: `sum(x)`: the length of this loop",
        "give `n` a range",
        "k.nc:3: `1 / b`: this may divide by zero",
    ] {
        assert!(text.contains(phrase), "{text}");
    }
}

#[test]
fn each_hazard_gets_a_warning() {
    for (formula, warning) in [
        ("exp(x)", "may overflow"),
        ("1 / (x - 2)", "may divide by zero"),
        ("log(x - 2)", "domain"),
        ("1e-310 / x", "subnormal"),
        ("sqrt(x + 1) - sqrt(x)", "cancel"),
    ] {
        let found =
            analysis(&format!("kernel k(x: f64 in 1.0..=1e10) -> f64 {{ {formula} }}"), "--no-search");
        assert!(found["warnings"].to_string().contains(warning), "{formula}: {found}");
    }
    let clean = analysis("kernel k(x: f64 in 1.0..=2.0) -> f64 { x * x + 1 }", "--no-search");
    assert_eq!(clean["warnings"].to_string(), "[]");
}

#[test]
fn a_quotient_of_integers_is_never_subnormal() {
    let source = "kernel k(a: i32 in 0..=9, b: i64 in 0..=9) -> f64 { (a / 3) as f64 + (b / 2) as f64 }";
    let kernel = analysis(source, "");
    assert_eq!(
        (&kernel["outputs"][0]["abs_error"], &kernel["warnings"]),
        (&0.0.into(), &serde_json::json!([]))
    );
}

#[test]
fn a_promise_is_proved_and_its_ranges_are_checked() {
    let kernel = |promise| {
        format!(
            "kernel k(n: size, x: [f32; n] in 1.0..=2.0, y: out [f32; n] within {promise}) {{ y[..] = x * x; }}"
        )
    };
    let sandbox = Sandbox::with(&kernel("abs 1.2e-7"));
    assert_eq!(sandbox.nc("run k.nc x=1.5,2").succeeds(), "y = [2.25, 4.0]\n");
    sandbox.nc("run k.nc x=1.5,2.5").fails(1, &["NC_ERR_RANGE"]);
    assert!(sandbox.nc("compile k.nc --emit numeric").succeeds().contains("in [1, 4], error 1.193e-7"));
    sandbox.write("k.nc", kernel("abs 1.1e-7"));
    for command in ["check", "compile"] {
        sandbox
            .nc(&format!("{command} k.nc"))
            .fails(1, &["cannot prove that `y` is `within abs 1.1e-7`", "abs 1.193e-7"]);
    }
}

#[test]
fn a_better_form_is_source_that_computes_the_right_value() {
    let source = "kernel k(x: f64 in 0.0..) -> f64 { sqrt(x + 1) - sqrt(x) }";
    let found = analysis(source, "--no-search --improve")["improvements"][0].take();
    assert!(
        found["before"]["mean"].as_f64() > Some(20.0) && found["after"]["mean"].as_f64() < Some(1.0),
        "{found}"
    );
    let improved = source.replace("sqrt(x + 1) - sqrt(x)", found["source"].as_str().unwrap());
    assert_eq!(Sandbox::with(&improved).nc("run k.nc x=1e20").succeeds(), "result = 5e-11\n");
}

#[test]
fn a_broken_promise_comes_with_a_form_that_keeps_it() {
    let sandbox = Sandbox::with("kernel k(x: f64 in 1e-9..=1.0) -> f64 within rel 1e-14 { exp(x) - 1 }");
    sandbox.nc("check k.nc").fails(1, &["keeps the promise", "expm1(x)"]);
}

#[test]
fn source_and_file_names_stay_text_in_the_page() {
    let sandbox = Sandbox::new();
    sandbox
        .write("<b>.nc", "kernel k(x: f32 in 1.0..=2.0) -> f32 { x / 3 } // </pre><script>alert(1)</script>");
    sandbox.nc("analyze <b>.nc --search-effort 1 --html page.html").succeeds();
    let page = sandbox.text("page.html");
    assert!(
        page.contains("<svg") && page.contains("&#60;script&#62;") && page.contains("&#60;b&#62;.nc"),
        "{page}"
    );
    assert!(!page.contains("<script") && !page.contains("<b>.nc") && !page.contains("src="), "{page}");
}

#[test]
fn the_range_of_a_mut_array_is_only_that_of_what_the_caller_passes() {
    let source = "kernel k(n: size, y: mut [f32; n] in 1.0..=2.0 within abs 1e-2) {
        for i in 0..n { y[i] = y[i] * 1000.1; }
        for i in 0..n { y[i] = y[i] * 10.1; }
    }";
    let output = assert_bound(source, "", 1e-2);
    assert!(output["range"][1].as_f64() > Some(20_000.0), "{output}");
    assert_eq!(Sandbox::with(source).nc("run k.nc y=1").succeeds(), "y = [10101.01]\n");
    Sandbox::with(source).nc("run k.nc y=1,3").fails(1, &["NC_ERR_RANGE"]);
}

#[test]
fn the_size_of_a_complex_number_has_a_bound() {
    assert_bound("kernel k(z: c64 in -10.0..=10.0) -> f64 { abs(z) }", "", 100.0 * U64);
}

#[test]
fn a_report_says_what_it_takes_as_given_and_when_no_call_succeeds() {
    let assuming = "kernel k(a: f32 in -9.0..=9.0) -> f32 {\n let b: f32 in 1.0..=2.0 = a;\n 1 / b }";
    assert_eq!(analysis(assuming, "--no-search")["assumptions"][0]["line"], 2);
    let failing = "kernel k(a: f32 in 1.0..=2.0) -> f32 { if a > 0 { fail 1; } a * a }";
    assert_eq!(analysis(failing, "--no-search")["warnings"].as_array().map(Vec::len), Some(1));
}
