//! Diagnostics and exit statuses.

use std::process::Stdio;

use crate::sandbox::Sandbox;

#[test]
fn shows_the_line_a_caret_and_a_patch_for_each_error() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, scale: f32, y: mut [f32; n]) {\n    y[..] = scael;\n}\n\n\
         kernel l(n: size, y: [f32; n]) {\n    y[..] = 0.0;\n}\n",
    );
    for command in ["check", "compile", "run"] {
        let phrases =
            ["k.nc:2:13", "y[..] = scael;", "^^^^^", "y[..] = scale;", "k.nc:6:5", "y: mut [f32; n]"];
        let text = sandbox.nc(&format!("{command} k.nc")).fails(1, &phrases);
        assert!(!text.contains('\x1b'), "colour belongs on terminals only");
    }
}

#[test]
fn check_finds_an_index_that_is_always_out_of_bounds() {
    let sandbox = Sandbox::with("kernel k(n: size, x: [f32; n]) -> f32 { x[n] }");
    for command in ["check", "compile", "run --interpret"] {
        sandbox.nc(&format!("{command} k.nc")).fails(1, &["k.nc:1:", "bounds"]);
    }
}

#[test]
fn check_is_silent_on_a_right_program() {
    let sandbox = Sandbox::new();
    let before = sandbox.files();
    assert_eq!(sandbox.nc("check statistics.nc").succeeds(), "");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_file_with_no_kernel_can_be_checked_but_not_compiled_or_run() {
    let sandbox = Sandbox::with("fn twice(x: f32) -> f32 { x + x }");
    sandbox.nc("check k.nc").succeeds();
    for command in ["compile", "run"] {
        sandbox.nc(&format!("{command} k.nc")).fails(1, &["`k.nc` defines no kernel"]);
    }
}

#[test]
fn faults_in_files_exit_with_1() {
    let sandbox = Sandbox::new();
    sandbox.write("binary.nc", [0xff, 0xfe, 0x00]);
    sandbox.write("cut.nc", "// é\nkernel k(");
    sandbox.nc("compile absent.nc").fails(1, &["cannot read `absent.nc`"]);
    sandbox.nc("compile .").fails(1, &["cannot read `.`"]);
    sandbox.nc("compile binary.nc").fails(1, &["binary.nc", "UTF-8"]);
    sandbox.nc("compile cut.nc").fails(1, &["cut.nc:2:"]);
    sandbox.nc("compile saxpy.nc -o absent/lib.so").fails(1, &["cannot write `absent/lib.so`"]);
    sandbox.nc("compile saxpy.nc -o saxpy.nc/lib.so").fails(1, &["cannot write `saxpy.nc/lib.so`"]);
    sandbox.nc("compile fir.nc -D TPAS=4").fails(1, &["TPAS"]);
}

#[test]
fn wrong_calls_exit_with_2() {
    let sandbox = Sandbox::new();
    for call in ["", "build", "compile", "compile saxpy.nc --fast", "compile saxpy.nc -D TAPS"] {
        sandbox.nc(call).fails(2, &["--help"]);
    }
    sandbox.nc("compile saxpy.nc --target avx").fails(2, &["choose from native, sse2, sse4, avx2, avx512"]);
}

#[test]
fn closed_pipes_are_no_error() {
    let sandbox = Sandbox::new();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for (arguments, status) in [
        ("compile saxpy.nc --emit numeric --time-passes", 0),
        ("run saxpy.nc a=1 x=1 y=1 --interpret", 0),
        ("opt --list", 0),
        ("--help", 0),
        ("check absent.nc", 1),
    ] {
        let finished = sandbox.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(finished.code(), Some(status), "{arguments}");
    }
}

#[test]
fn an_unwritable_standard_output_is_an_error() {
    let sandbox = Sandbox::new();
    let line = "trap '' XFSZ; ulimit -f 0; \"$NC\" compile saxpy.nc --emit numeric > full.txt";
    sandbox.shell(line).fails(1, &["cannot write to standard output"]);
}
