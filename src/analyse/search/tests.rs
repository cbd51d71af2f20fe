use super::{Findings, SEARCH_WORK, Witness};
use crate::{Analysis, Call, Input, Options, Program};

fn search_on(target: &str, source: &str) -> (Program, Analysis, Findings) {
    let program = Program::from_source("<b>.nc".as_ref(), source, &Options::default()).unwrap();
    let analysis = program.analyse(&crate::target(target).unwrap()).unwrap().remove(0);
    let findings = program.search(&analysis, SEARCH_WORK / 30).unwrap();
    (program, analysis, findings)
}

/// The worst absolute and relative error of the first output.
fn worst(source: &str) -> [Witness; 2] {
    search_on("native", source).2.outputs.remove(0).worst.map(Option::unwrap)
}

#[test]
fn it_comes_close_to_half_a_unit_on_any_target() {
    for target in ["native", "sse2", "neon"] {
        let source = "kernel f(a: f64 in 1.0..=2.0, b: f64 in 1.0..=1.1) -> f64 { a * b }";
        let error = search_on(target, source).2.outputs[0].worst[0].as_ref().unwrap().error;
        assert!((0.95..=1.0).contains(&(error / f64::EPSILON)), "{error:e} on {target}");
    }
}

#[test]
fn it_calls_the_code_as_compiled() {
    let source =
        "#[fp_model(precise)] kernel f(a: f32 in 1.0..=2.0, b: f32 in 1.0..=2.0) -> f32 { a * b - 2.0 }";
    let relative = |target| search_on(target, source).2.outputs[0].worst[1].as_ref().unwrap().error;
    assert!(relative("neon") < 6e-8);
    assert!(relative("sse2") > 1e-4);
}

#[test]
fn it_keeps_to_conditions_and_to_the_ranges_of_fields_and_variables() {
    let [error, _] = worst(
        "struct P { a: f32 in 1.0..2.0, v: [f32; 3] in -6.0..=-4.0, b: f32 in -1e6..=1e6 }
         kernel f(n: size in 1..=50, k: f32 in 0.0..=1e9, p: [P; n], y: out [f32; n]) where n % 7 == 3 {
             let small: f32 in 0.0..=1.0 = k;
             for i in 0..n { y[i] = (p[i].a + small) + maximum(p[i].v) + 0.0 * p[i].b; }
         }",
    );
    assert_eq!(error.arguments[0].values::<i64>()[0] % 7, 3);
    assert!((1e-7..3e-7).contains(&error.error), "{error:?}");
}

#[test]
fn sums_are_searched_at_their_largest_size() {
    let [error, _] = worst(
        "kernel f(n: size in 1..=100, x: [f32; n] in 0.0..=1.0) -> f32 {
             let mut s: f32 = 0.0;
             for i in 0..n { s += x[i]; }
             s
         }",
    );
    assert!(error.arguments[0].values::<i64>() == [100] && error.error > 5e-5, "{error:?}");
}

#[test]
fn a_witness_is_short_where_it_can_be_and_can_be_run() {
    let source = "kernel f(m: size, n: size, x: [c32; m, n], h: f16 in 1.0..=2.0, y: out [f32; m, n]) {
        y[..] = sin(x.re) * h as f32;
    }";
    let (program, analysis, findings) = search_on("native", source);
    let (signature, worst) = (&analysis.kernel.signature, findings.outputs[0].worst[0].as_ref().unwrap());
    assert!(worst.command_line(signature, 100).starts_with("m=1 n=1 x='[["));
    let inputs: Vec<_> =
        worst.inputs(signature).into_iter().map(|(name, text)| (name, Input::Text(text))).collect();
    let outcome = program.interpret("f", Call::bind(signature, &inputs).unwrap().arguments()).unwrap();
    assert_eq!(f64::from(outcome.arguments[4].values::<f32>()[worst.lane]), worst.computed);
}

#[test]
fn kernels_that_never_end_or_never_run_show_nothing() {
    for source in [
        "kernel f(x: f32 in 1.0..=2.0) -> f32 { let mut s = x; while s + 1e9 - 1e9 != x { s = x; } s + 0.1 }",
        "kernel f(x: f32 in 1.0..=2.0) -> f32 { let mut s = x; while s > 0.0 { s += 1.0; } s }",
        "kernel f(n: size in 1000000000..=2000000000, x: [f64; n, n]) -> f64 { sum(x) }",
        "kernel f(x: f32) -> f32 where x * x < 0.0 { x }",
    ] {
        assert_eq!(search_on("native", source).2.calls, 0, "{source}");
    }
}

#[test]
fn the_page_keeps_text_as_text() {
    let source = "// <script>alert('&')</script>\nkernel f(x: f64 in 1.0..=2.0) -> f64 { x / 3.0 }";
    let (_, analysis, findings) = search_on("native", source);
    let page = crate::html(&[Analysis { findings: Some(findings), ..analysis }]);
    assert!(page.contains("&#60;script&#62;alert(&#39;&#38;&#39;)") && page.contains("&#60;b&#62;.nc"));
    assert!(!page.contains("<script") && !page.contains("http"));
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(page.contains("<path class=bound") && page.contains("100%</div>"));
}
