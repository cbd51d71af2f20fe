//! The floating-point options, from the command line to the instructions.

use crate::sandbox::Sandbox;

#[test]
fn every_command_refuses_options_that_contradict_each_other() {
    let sandbox = Sandbox::new();
    for command in ["compile", "run", "explain", "check"] {
        let nc = |options: &str| sandbox.nc(&format!("{command} saxpy.nc {options}"));
        nc("--fp-model except --fp-model fast").fails(2, &["`except`", "`fast`", "exception flags"]);
        nc("--fp-model extended").fails(2, &["80-bit", "`double`"]);
        nc("--fp-model strict --no-prec-sqrt").fails(2, &["`--no-prec-sqrt`", "`strict`"]);
        nc("--fp-model precise,dobule").fails(2, &["did you mean `double`"]);
    }
    sandbox.nc("check saxpy.nc --fp-model fast,except --fp-model precise").succeeds();
    sandbox.nc("check saxpy.nc --fp-model strict --no-prec-div --prec-div --no-fma --no-fma").succeeds();
}

#[test]
fn double_keeps_what_source_loses() {
    let sandbox = Sandbox::with("kernel k(a: f32, b: f32) -> f32 { a + b + -1e8 }");
    for (options, result) in [("", "0.0"), ("--fp-model double", "1.0"), ("--fp-model double,source", "0.0")]
    {
        assert_eq!(
            sandbox.nc(&format!("run k.nc a=1e8 b=1 {options}")).succeeds(),
            format!("result = {result}\n")
        );
    }
}

fn assembly(model: &str, statement: &str, options: &str) -> String {
    let parameters = "n: size, a: f32, x: [f32; n], y: mut [f32; n]";
    let source = format!("#[fp_model({model})] kernel k({parameters}) {{ for i in 0..n {{ {statement} }} }}");
    Sandbox::with(&source).nc(&format!("compile k.nc --emit asm --target avx2 {options}")).succeeds()
}

#[test]
fn switches_that_forbid_hold_against_an_attribute() {
    assert!(assembly("precise", "y[i] += a * x[i];", "").contains("vfmadd"));
    assert!(!assembly("precise", "y[i] += a * x[i];", "--no-fma").contains("vfm"));
    let exact = assembly("fast=2", "y[i] = sqrt(x[i]) / a;", "--prec-div --prec-sqrt");
    assert_eq!(exact, assembly("consistent", "y[i] = sqrt(x[i]) / a;", ""));
}

#[test]
fn protected_parentheses_give_the_code_that_is_written() {
    for statement in ["y[i] += (a * x[i]);", "y[i] = ((x[i] + 1.0) + y[i]) + 2.0;"] {
        let written = assembly("consistent", statement, "");
        assert_eq!(assembly("fast", statement, "--protect-parens"), written);
        assert_ne!(assembly("fast", statement, ""), written);
    }
}

#[test]
fn protected_parentheses_do_not_hide_a_compensated_sum() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, x: f32) -> f32 {
            let (mut s, mut c) = (1f32, 0f32);
            for i in 0..n { let y = x - c; let t = s + y; c = (t - s) - y; s = t; }
            s
        }",
    );
    let output = sandbox.nc("run k.nc n=1000000 x=1e-8 --fp-model fast=2 --protect-parens").succeeds();
    assert_eq!(output, "result = 1.01\n");
}
