//! `nc explain`

use crate::sandbox::Sandbox;

const PARAMETERS: &str = "n: size, a: f32, x: [f32; n], at: [i32; n], pairs: [f32; n, 2], y: mut [f32; n]";

fn explain(statements: &str, options: &str) -> String {
    let sandbox = Sandbox::with(&format!("kernel k({PARAMETERS}) {{\n{statements}\n}}"));
    sandbox.nc(&format!("explain k.nc --target avx2 {options}")).succeeds()
}

#[track_caller]
fn says(report: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(report.contains(phrase), "{phrase:?} is not in:\n{report}");
    }
}

#[test]
fn each_rewrite_names_its_line_and_what_allowed_it() {
    let statements = "for i in 0..n {\ny[i] += a * x[i];\n}";
    says(&explain(statements, ""), &["No rewrite changed a value"]);
    says(&explain(statements, "--fp-model fast --no-fma"), &["No rewrite changed a value"]);
    for model in ["precise", "fast", "fast=2"] {
        let report = explain(statements, &format!("--fp-model {model} --prec-div --prec-sqrt"));
        says(
            &report,
            &["3 | y[i] += a * x[i];\n    |   value: ", "fused", &format!("`{model}` allows"), "1 line"],
        );
    }
    let wide = explain(statements, "--fp-model consistent,double");
    assert_eq!(wide.matches("in `f64`, as `double` allows").count(), 1, "{wide}");
    says(&explain(statements, "--ftz"), &["No rewrite changed a value. Subnormals are flushed to zero."]);
}

#[test]
fn a_named_target_is_the_same_machine_on_every_host() {
    says(
        &explain("y[0] = a;", ""),
        &["fma avx f16c", "16 of 32 bytes, 15 general\n", "32 KiB and 256 KiB for each core, 8 MiB shared"],
    );
    let native = Sandbox::with("kernel k() {}").nc("explain k.nc").succeeds();
    says(&native, &[&format!("cores:        {}\n", std::thread::available_parallelism().unwrap())]);
}

#[test]
fn code_that_is_dropped_changes_no_value() {
    let report = explain("let unused = a * a + exp(a);\ny[..] = x;", "--fp-model fast,double");
    says(&report, &["No rewrite changed a value"]);
}

#[test]
fn each_loop_has_a_verdict() {
    for (statements, phrases) in [
        ("y[..] = x * a;", &["`y[..] = x * a`: vectorised in 8 lanes", "the last"][..]),
        ("y[0] = sum(x);", &["`sum(x)`: vectorised in 8 lanes, 4 vectors", "32 partial results"]),
        ("let mut m = a; for i in 0..n { m = max(m, x[i]); } y[0] = m;", &["partial `max` for `m`"]),
        (
            "for i in 0..n { y[i] = sqrt(x[at[i]]) / a; }",
            &["`x[at[i]]`: gathers from `x`", "a bounds check stays"],
        ),
        (
            "for i in 0..n { y[i] = pairs[i, 0] * pairs[i, 1]; }",
            &["`pairs[i, 1]`: `pairs` has a stride of 2"],
        ),
        ("for i in 0..n { if x[i] > a { y[i] = a; } }", &["`if x[i] > a …`", "masks"]),
        ("for i in 4..n { y[i] = y[i - 4] * a; }", &["in 4 lanes", "`y[i - 4]`: depends on the iteration 4"]),
        ("for i in 0..n { y[i] = sum(pairs[i]); }", &["`sum(pairs[i])`: unrolled into 2 copies"]),
        (
            "for j in 0..n {\nfor i in 0..n { y[i] += x[j]; } }",
            &["runs 4 iterations at a time", "Loops: 1 rescheduled, 1 vectorised."],
        ),
        ("let mut s = a; for i in 0..n { s += x[i]; }", &["removed"]),
        ("let mut s = a; for i in 0..n { s += x[i]; } y[0] = s;", &["`s` must keep their written order"]),
        (
            "let mut s = a; for i in 0..n {\ns = s * a + x[i]; y[i] = s; }",
            &["needs the value of `s` from the one before", "`s * a + x[i]` on line 3"],
        ),
        ("for i in 1..n { y[i] = y[i / 2] * a; }", &["read an element of `y` that an earlier", "`y[i / 2]`"]),
        ("let mut top = a; for i in 0..n { if x[i] > top { top = x[i]; y[i] = a; } }", &["value of `top`"]),
        ("y[0] = a;", &["There are no loops."]),
    ] {
        says(&explain(statements, ""), phrases);
    }
    let protected = "let mut s = a; for i in 0..n { s = (s + x[i]); } y[0] = s;";
    says(&explain(protected, "--fp-model fast --protect-parens"), &["`s`", "parentheses are protected"]);
}

#[test]
fn a_kernel_that_compile_refuses_is_still_explained() {
    let statements = "#[must_vectorize] for i in 1..n { y[i] += y[i - 1] * a; }";
    says(
        &explain(statements, "--fp-model precise"),
        &["not vectorised", "fused", "`nc compile` refuses k.nc:2"],
    );
}

#[test]
fn kernels_files_and_levels_are_told_apart() {
    let sandbox = Sandbox::with(
        "use \"lib.nc\";\nkernel first(a: f32) -> f32 { poly(a) }\nkernel second(a: f32) -> f32 { a }",
    );
    sandbox.write("lib.nc", "\n#[fp_model(precise)]\nfn poly(a: f32) -> f32 { a * a + 1.0 }");
    let both = sandbox.nc("explain k.nc --target neon").succeeds();
    says(&both, &["kernel first on neon", "lib.nc\n  3 | fn poly", "kernel second on neon"]);
    let levels = sandbox.nc("explain k.nc first --target x86-64").succeeds();
    assert_eq!((levels.matches("kernel ").count(), levels.matches("fused").count()), (4, 2), "{levels}");
    sandbox.nc("explain k.nc third").fails(2, &["no kernel `third`"]);
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let report = explain("for i in 1..n {\ty[i /*\u{1b}[2J\u{9b}\u{202e}*/] += y[i - 1]; } // \u{7}", "");
    assert!(report.contains('\u{fffd}') && !report.contains('\u{202e}'), "{report}");
    assert!(report.chars().all(|letter| letter == '\n' || !letter.is_control()), "{report:?}");
}
