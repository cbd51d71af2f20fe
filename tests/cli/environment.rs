//! The floating-point environment, as a C program sees it.

use crate::sandbox::Sandbox;

fn run_c(source: &str, options: &str, main: &str) -> Option<String> {
    let sandbox = Sandbox::with(source);
    sandbox.nc(&format!("compile k.nc {options}")).succeeds();
    sandbox.write("main.c", format!("#include <fenv.h>\n#include <stdio.h>\n#include \"k.h\"\n{main}"));
    let line = "gcc main.c -L. -lk -lm && LD_LIBRARY_PATH=. ./a.out";
    sandbox.has(&["gcc"]).then(|| sandbox.shell(line).succeeds())
}

#[test]
fn fesetround_and_fetestexcept_reach_a_strict_kernel() {
    let source = "kernel k(n: size, x: mut [f32; n]) { for i in 0..n { if x[i] != 0 { x[i] = 1 / x[i]; } } }";
    let main = r#"int main(void) {
        float x[19] = {2, 0, 4};
        int status = k(19, x), exact = fetestexcept(FE_ALL_EXCEPT) == 0, inexact;
        x[18] = 3;
        fesetround(FE_DOWNWARD);
        status |= k(19, x);
        inexact = fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT;
        printf("%d %d %d %a", status, exact, inexact, x[18]);
    }"#;
    if let Some(output) = run_c(source, "--fp-model strict", main) {
        assert_eq!(output, "0 1 1 0x1.555554p-2");
    }
}

#[test]
fn flushing_does_not_leak_to_the_host() {
    let main = r#"int main(void) {
        volatile float least = 0x1p-126f;
        float inside;
        int status = k(least, &inside);
        printf("%d %a %a", status, inside, least / 2);
    }"#;
    if let Some(output) = run_c("kernel k(x: f32) -> f32 { x / 2 }", "--ftz", main) {
        assert_eq!(output, "0 0x0p+0 0x1p-127");
    }
}

#[test]
fn a_promise_holds_on_threads_whatever_the_callers_rounding() {
    let source = "kernel k(n: size, x: mut [f32; n] in 0.0..=1.0 within abs 1e-6) {
        parallel for i in 0..n { x[i] += 0x1p-30; }
    }";
    let main = r#"static float x[1 << 21];
    int main(void) {
        int n = 1 << 21, wrong = 0, status;
        for (int i = 0; i < n; i++) x[i] = 1;
        fesetround(FE_UPWARD);
        status = k(n, x);
        for (int i = 0; i < n; i++) wrong += x[i] != 1;
        volatile float after = x[0];
        after += 0x1p-30f;
        x[n - 2] = 2;
        printf("%d %d %d %d", status, wrong, after > 1, k(n, x));
    }"#;
    if let Some(output) = run_c(source, "", main) {
        assert_eq!(output, "0 0 1 5");
    }
}

#[test]
fn the_header_states_a_promise_and_its_terms() {
    let sandbox = Sandbox::with(
        "const TOP = 4; struct P { m: f32 in 0.5..2.0 }
         kernel k(n: size in 1..=TOP, p: P, x: [f32; n] in -1.0..=1.0 carries rel 1e-7) -> f32 within abs 1e-4 rel 0.5
         where n % 2
            == 0 { x[0] * p.m }",
    );
    sandbox.nc("compile k.nc").succeeds();
    let promise = "\
 * Against the source read in real numbers, it is proved that
 * - result is off by at most 1e-4 + 5e-1 * |exact|
 * provided that
 * - n in 1..=4
 * - x in -1.0..=1.0
 * - p.m in 0.5..2.0
 * - n % 2 == 0
 * - x comes in off by at most 1e-7 * |exact|
";
    let header = sandbox.shell("cat k.h").succeeds();
    assert!(header.contains(promise), "{header}");
}
