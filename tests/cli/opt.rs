//! `nc opt`

use nc::pipeline;

use crate::sandbox::Sandbox;

fn emit(sandbox: &Sandbox, dialect: &str) -> String {
    sandbox.nc(&format!("compile fir.nc --target avx2 --emit {dialect}")).succeeds()
}

#[test]
fn every_dialect_prints_as_it_was_read() {
    let sandbox = Sandbox::new();
    for dialect in ["numeric", "vector", "machine"] {
        let text = emit(&sandbox, dialect);
        sandbox.write("k.ir", &text);
        assert_eq!(sandbox.nc("opt k.ir").succeeds(), text);
        assert_eq!(sandbox.nc_with_input("opt", &text).succeeds(), text);
    }
}

#[test]
fn runs_the_named_passes() {
    let text = "numeric kernel @k(%x: i32) {\n  %0 = add %x, %x : i32\n  yield %x\n}\n";
    let printed = Sandbox::new().nc_with_input("opt - --passes unroll,dce", text).succeeds();
    assert_eq!(printed, "numeric kernel @k(%x: i32) {\n  yield %x\n}\n");
}

#[test]
fn lists_the_passes() {
    let sandbox = Sandbox::new();
    let list = sandbox.nc("opt --list").succeeds();
    let names: Vec<&str> = list.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert!(pipeline::PASSES.iter().all(|pass| names.iter().filter(|&&name| name == pass.name).count() == 1));
    sandbox.nc("opt --passes inline").fails(2, &["choose from", "unroll"]);
}

#[test]
fn a_pass_refuses_the_wrong_dialect() {
    let sandbox = Sandbox::new();
    sandbox.nc_with_input("opt --passes unroll", &emit(&sandbox, "vector")).fails(1, &["`unroll`", "vector"]);
    sandbox.nc_with_input("opt --passes split", &emit(&sandbox, "numeric")).fails(1, &["`split`", "numeric"]);
    sandbox
        .nc_with_input("opt --passes vectorise,select --target sse2", &emit(&sandbox, "numeric"))
        .fails(1, &["error"]);
}

#[test]
fn no_pass_breaks_on_ir_from_another_stage() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, x: [u8; n, 3], y: out [f64; n]) { \
        let mut t: [f64; n] = 1.0; for i in 0..n { t[i] = round(x[i, 1] as f64 / 3.0); } y[..] = reverse(t); }",
    );
    let (target, options) = (nc::target("sse2").unwrap(), nc::Options::default());
    let mut program = nc::Program::read(&sandbox.path("k.nc"), &options).unwrap();
    let mut stages = vec![program.text()];
    program.run_observed(pipeline::PASSES, &target, |_, module, _| stages.push(module.to_string())).unwrap();
    stages.dedup();
    for text in &stages {
        for pass in pipeline::distinct() {
            let outcome = nc::Program::from_ir("k.ir".as_ref(), text).unwrap().run(&[pass], &target);
            let error = outcome.err().map_or(String::new(), |error| error.to_string());
            assert!(!error.contains("internal error"), "{error}");
        }
    }
}

#[test]
fn wrong_text_gets_a_located_error() {
    let sandbox = Sandbox::new();
    sandbox.nc_with_input("opt", "numeric kernel @k() {\n  yield %9\n}\n").fails(1, &["<stdin>:2:"]);
    sandbox.nc_with_input("opt", "numeric kernel @k(%x: f32) {\n  yield %x\n}\n").fails(1, &["i32"]);
    sandbox.nc("opt saxpy.nc").fails(1, &["saxpy.nc:2:"]);
    sandbox.nc("opt absent.ir").fails(1, &["cannot read `absent.ir`"]);
}
