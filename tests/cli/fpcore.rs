//! FPCore files in each command.

use nc::{Options, Program};

use crate::sandbox::Sandbox;

const CORES: &str = r#"
(FPCore (x) :name "half-way" :pre (<= 0 x 10) (* x 1/2))
(FPCore (x) :name "gamma" (tgamma x))
(FPCore (a b) :name "mean" :precision binary32 (/ (+ a b) 2))
"#;

#[test]
fn every_command_reads_fpcore() {
    let sandbox = Sandbox::new();
    sandbox.write("f.fpcore", CORES.replace("(tgamma x)", "x").replace("gamma", "same"));
    for name in ["half-way", "half_way", "half-way --interpret"] {
        assert_eq!(sandbox.nc(&format!("run f.fpcore {name} x=3")).succeeds(), "result = 1.5\n");
    }
    sandbox.nc("run f.fpcore half-way x=11").fails(1, &["NC_ERR_RANGE"]);
    assert!(sandbox.nc("explain f.fpcore half-way").succeeds().starts_with("kernel half-way on"));
    sandbox.nc("compile f.fpcore").succeeds();
    assert!(sandbox.text("f.h").contains("int mean(float a, float b, float *result);"));
}

#[test]
fn a_core_that_is_left_out_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("f.fpcore", CORES);
    let output = sandbox.command("run f.fpcore mean a=1 b=2").output().unwrap();
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && output.stdout == b"result = 1.5\n", "{warning}");
    assert!(warning.starts_with("warning: the core `gamma` is left out: nc has no `tgamma`"), "{warning}");
    assert!(warning.contains("f.fpcore:3:27"), "{warning}");
}

#[test]
fn tracing_follows_the_kernels_that_a_program_still_has() {
    let mut program = Program::from_source("f.fpcore".as_ref(), CORES, &Options::default()).unwrap();
    program.add_prefix("my_").unwrap();
    program.keep_only(Some("half-way")).unwrap();
    let kernels = program.traced().unwrap().kernels;
    assert!(kernels.len() == 1 && kernels[0].signature == program.module.kernels[0].signature);

    let ir = Program::from_ir("f.ir".as_ref(), &program.text()).unwrap();
    assert!(ir.traced().unwrap_err().to_string().contains("is IR"));
}

#[test]
fn tracing_reads_no_file_again() {
    let sandbox = Sandbox::with("use \"c.nc\"; use std::wht; kernel k(x: f32) -> f32 { wht([x, C * D])[0] }");
    sandbox.write("c.nc", "const C = 0.1; const D = 1.0;");
    let options = Options { defines: vec![("D".into(), "0.3".into())], ..Options::default() };
    let program = Program::read(&sandbox.path("k.nc"), &options).unwrap();
    sandbox.write("c.nc", "damaged");
    assert!(program.module.kernels[0].origins.is_empty());
    assert_eq!(program.traced().unwrap().kernels[0].origins.len(), 3);
}
