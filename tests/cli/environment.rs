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
