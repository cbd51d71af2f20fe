//! Right results would not show a loop that has quietly gone scalar, so this checks which ones run in lanes.

use nc::{Fate, FpModel, Options, Program, Verdict, pipeline};

const PARAMETERS: &str =
    "n: size, k: i64, x: [f32; n], z: [c32; n], bytes: [u8; n, 3], y: mut [f32; n], w: mut [c32; n]";

/// For each target, the reason why no loop in these statements runs in lanes, if none does.
fn obstacles(statements: &str, fp_model: FpModel) -> Vec<(&'static str, Option<String>)> {
    let source = format!("kernel probe({PARAMETERS}) {{ {statements} }}");
    let options = Options { fp_model, ..Options::default() };
    let on_target = |name| {
        let target = nc::target(name).unwrap();
        let program = Program::from_source("probe.nc".as_ref(), &source, &options).unwrap();
        let reason = |verdict: Verdict| match verdict.fate {
            Fate::Vectorised(_) => None,
            other => Some(format!("{other:?}")),
        };
        let loops = program.explain(&target).unwrap().remove(0).loops;
        let reasons: Option<Vec<String>> = loops.into_iter().map(reason).collect();
        (name, reasons.map(|reasons| reasons.join("; ")))
    };
    ["sse2", "sse4", "avx2", "avx512"].into_iter().map(on_target).collect()
}

#[test]
fn plain_loops_run_in_lanes_on_every_target() {
    for statements in [
        "for i in 0..n { y[i] += 2.0 * x[i]; }",
        "y[..] = reverse(x);",
        "y[0] = sum(x * x);",
        "y[0] = maximum(x);",
        "y[0] = sum(conj(z) * z).re;",
        "for i in 0..n { w[i] *= z[i]; }",
        "for i in 0..n { if x[i] > 0.0 { y[i] = sqrt(x[i]); } }",
        "for i in 0..n { if x[i] > 0.0 { y[i] = 1.0; } else { y[i] = x[i]; } }",
        "for i in 0..n { y[i] = sum(bytes[i] as i32) as f32; }",
        "for i in 1..n { y[i - 1] = y[i] * x[i]; }",
        "y[0] = argmin(x) as f32;",
        "let mut at = 0; for i in 1..n { if abs(x[i]) >= abs(x[at]) { at = i; } } y[0] = at as f32;",
        "let mut best: f32 = 0.0; for i in 0..n { if y[i] > 0.0 && x[i] > best { best = x[i]; } } y[0] = best;",
        "let mut at = 0; for i in 0..n { if x[i] < 0.0 { at = i; } } y[0] = at as f32;",
        "let mut at = -1; for i in 0..n { if at < 0 && x[i] < 0.0 { at = i; } } y[0] = at as f32;",
        "let mut at = -1; for i in 0..n { if at < 0 || x[i] < x[at] { at = i; } } y[0] = at as f32;",
        "for i in 0..n { if x[i] < 0.0 { break; } y[i] = x[i]; }",
        "let mut i = 0; while i < n && x[i] != 0.0 { i += 1; } y[0] = i as f32;",
        "let mut total: i32 = 0; for i in 0..n { y[i] = total as f32; total += to_bits(x[i]) as i32; }",
        "let mut before: f32 = 0.0; for i in 0..n { y[i] = x[i] - before; before = x[i]; }",
        "let mut count: i32 = 0; for i in 0..n { if x[i] < 0.0 { count += 1; } } y[0] = count as f32;",
        "for i in 0..n { y[i] = x[(i + 1) % n]; }",
        "for i in 0..n { y[i] = x[i / 2]; }",
        "for i in 0..n { y[i] += y[n / 2]; }",
        "for i in n / 3..n { y[i] += y[i - n / 3]; }",
    ] {
        for (target, obstacle) in obstacles(statements, FpModel::CONSISTENT) {
            assert_eq!(obstacle, None, "on {target}: {statements}");
        }
    }
}

#[test]
fn a_running_total_keeps_its_order_unless_the_model_is_fast() {
    let statements = "let mut total: f32 = 0.0; for i in 0..n { total += x[i]; } y[0] = total;";
    for (_, obstacle) in obstacles(statements, FpModel::CONSISTENT) {
        assert!(obstacle.is_some_and(|reason| reason.contains("written order")));
    }
    assert!(obstacles(statements, FpModel::FAST).into_iter().all(|(_, obstacle)| obstacle.is_none()));
}

#[test]
fn a_recurrence_stays_scalar_unless_it_is_linear_and_the_model_is_fast() {
    let linear = "for i in 1..n { y[i] = y[i - 1] * x[i] + 1.0; }";
    let square = "for i in 1..n { y[i] = y[i - 1] * y[i - 1] + x[i]; }";
    for (_, obstacle) in [obstacles(linear, FpModel::CONSISTENT), obstacles(square, FpModel::FAST)].concat() {
        assert!(obstacle.is_some_and(|reason| reason.contains("from the one before")));
    }
    for (target, obstacle) in obstacles(linear, FpModel::FAST) {
        assert_eq!(obstacle, None, "on {target}");
    }
}

/// The errors from compiling a kernel of these parameters and statements for `avx2`.
fn errors(attribute: &str, parameters: &str, statements: &str) -> String {
    let source = format!("{attribute} kernel probe({parameters}) {{ {statements} }}");
    let compiled = Program::from_source("probe.nc".as_ref(), &source, &Options::default())
        .and_then(|mut program| program.run(pipeline::PASSES, &nc::target("avx2").unwrap()));
    compiled.err().map_or(String::new(), |error| error.to_string())
}

#[test]
fn must_vectorize_refuses_a_scalar_loop_and_says_why() {
    for (statements, reason) in [
        ("for i in 1..n { y[i] = y[i - 1] * x[i]; }", "written order"),
        ("for i in 1..n { y[i] = y[i / 2] * x[i]; }", "an earlier iteration"),
        ("for i in 0..n { y[0] += x[i]; }", "written order"),
        ("for i in 0..n { if y[i / 2] < 0.0 { break; } y[i] = x[i]; }", "stops early"),
        ("for i in 1..n { while y[i] > y[i / 2] { y[i] /= 2.0; } }", "`while` loop"),
        ("for j in 0..n, i in 1..n { y[i] = y[i / 2] * x[j]; }", "an earlier iteration"),
    ] {
        let errors = errors("", PARAMETERS, &format!("#[must_vectorize] {statements}"));
        assert!(errors.contains("must vectorise") && errors.contains(reason), "{statements}: {errors}");
    }
    for statements in [
        "for i in 0..n { y[i] = 2.0 * x[i]; }",
        "for i in 0..4 { y[i] = x[i]; }",
        "for i in 0..n { while y[i] > 1.0 { y[i] /= 2.0; } }",
        "for j in 0..n, i in 0..n { y[i] += x[j]; }",
        "for i in 0..n, c in 0..3 { y[i] += bytes[i, c] as f32; }",
        "for i in 0..n { if x[i] > 0.0 { y[i + k] = (7 / bytes[i, 0]) as f32; } }",
    ] {
        assert_eq!(errors("", PARAMETERS, &format!("#[must_vectorize] {statements}")), "", "{statements}");
    }
}

#[test]
fn no_alloc_refuses_scratch_that_may_need_the_heap() {
    let flip = "y[..] = reverse(y);";
    assert!(errors("#[no_alloc]", "n: size, y: mut [f32; n]", flip).contains("known only at run time"));
    assert!(errors("#[no_alloc]", "y: mut [f32; 100000]", flip).contains("400000 bytes"));
    assert_eq!(errors("#[no_alloc]", "n: size in 0..=1024, y: mut [f32; n]", flip), "");
    assert_eq!(errors("", "n: size, y: mut [f32; n]", flip), "");
}

#[test]
fn a_loop_that_may_run_in_place_still_runs_in_lanes() {
    let parameters = "n: size, x: [f32; n], y: out [f32; n] may_be x";
    assert_eq!(
        errors("#[no_alloc]", parameters, "#[must_vectorize] for i in 0..n { y[i] = 2.0 * x[i]; }"),
        ""
    );
}

#[test]
fn a_total_that_is_taken_for_compensated_is_not_told_to_use_fast() {
    let statements = "let mut total: f32 = 3.0; for i in 0..n { total += x[i]; } y[0] = total - 3.0;";
    for (_, obstacle) in obstacles(statements, FpModel::FAST) {
        assert!(obstacle.is_some_and(|reason| reason.contains("as in a compensated sum")));
    }
}

#[test]
fn a_nest_runs_in_tiles_if_it_has_independent_iterations_and_an_access_along_the_outer_loop() {
    let parameters = "n: size, a: [f32; n, n], b: mut [f32; n, n], flat: mut [f32; n * n]";
    for (statements, is_tiled) in [
        ("b[..] = transpose(a);", true),
        ("b[..] = a + transpose(a);", true),
        ("for i in 0..n, j in 0..n { b[j, n - 1 - i] += a[i, j]; }", true),
        ("for i in 0..n, j in 0..n { flat[j * n + i] = a[i, j]; }", true),
        ("for i in 0..n, j in 0..n { b[i, j] = a[i, j]; }", false),
        ("for i in 0..n, j in 0..n { b[i, j] = b[j, i]; }", false),
        ("for i in 1..n, j in 0..n { b[i, j] = b[i - 1, j] + a[j, i]; }", false),
    ] {
        let source = format!("kernel probe({parameters}) {{ {statements} }}");
        let program = Program::from_source("probe.nc".as_ref(), &source, &Options::default()).unwrap();
        for name in ["sse2", "avx2", "avx512", "neon"] {
            let explanation = program.explain(&nc::target(name).unwrap()).unwrap().remove(0);
            assert_eq!(explanation.to_string().contains(": tiled "), is_tiled, "{statements}\n{explanation}");
        }
    }
}

#[test]
fn the_lanes_go_to_the_contiguous_loop_around_a_while() {
    let source = "kernel k(m: size, n: size, x: [f32; m, n], y: out [i32; m, n]) { for i in 0..m, j in 0..n {
        let mut z = 0.0; let mut k = 0; while z < 4 && k < 30 { z = z * z + x[i, j]; k += 1; } y[i, j] = k; } }";
    let program = Program::from_source("k.nc".as_ref(), source, &Options::default()).unwrap();
    let text = program.explain(&nc::target("avx512").unwrap()).unwrap()[0].to_string();
    assert!(
        text.contains("vectorised in") && !text.contains("gathers") && !text.contains("scatters"),
        "{text}"
    );
}

#[test]
fn the_spare_copy_of_a_nest_need_not_vectorise() {
    let source = "kernel k(m: size, l: size, a: [f64; m, m, l], b: [f64; l, m, m], c: mut [f64; m, m]) {
        for p in 0..m, i in 0..m, q in 0..l { #[must_vectorize] for j in 0..m { c[i, j] += a[p, i, q] * b[q, j, p]; } } }";
    let mut program = Program::from_source("k.nc".as_ref(), source, &Options::default()).unwrap();
    program.run(pipeline::PASSES, &nc::target("avx512").unwrap()).unwrap();
}
