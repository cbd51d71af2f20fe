//! `nc run` with inline values.

use crate::sandbox::{Sandbox, TARGETS};

/// What a call prints, which must be the same compiled and interpreted.
#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str) -> String {
    let printed = sandbox.nc(&format!("run {arguments}")).succeeds();
    assert_eq!(sandbox.nc(&format!("run {arguments} --interpret")).succeeds(), printed);
    printed
}

fn echo(element: &str) -> Sandbox {
    Sandbox::with(&format!("kernel k(n: size, x: mut [{element}; n]) {{}}"))
}

#[test]
fn the_examples_give_the_right_answers() {
    let sandbox = Sandbox::new();
    for (arguments, printed) in [
        ("saxpy.nc a=2 x=1,2,3 y=10,20,30", "y = [12.0, 24.0, 36.0]\n"),
        ("saxpy.nc saxpy a=2 x=[] y=", "y = []\n"),
        ("saxpy.nc a=-2 x=1 y=1 n=1", "y = [-1.0]\n"),
        ("fir.nc x=1,2,4,8,16,32 h=0.25,0.5,0.25", "y = [2.25, 4.5, 9.0, 18.0]\n"),
        ("fir.nc -D TAPS=2 x=1,2,4 h=-1,1", "y = [1.0, 2.0]\n"),
        ("statistics.nc count_above x=1,5,9 limit=2", "result = 2\n"),
        ("matmul.nc a=[[1,2],[3,4]] b=[[5,6],[7,8]]", "c = [[19.0, 22.0],\n     [43.0, 50.0]]\n"),
        ("matmul.nc a=[1,2],[3,4] b=5,7", "c = [[19.0],\n     [43.0]]\n"),
        ("convolve.nc -D N=4 h=1,10,0,0 rows=[[1,2,3,4]]", "rows = [[41.0, 12.0, 23.0, 34.0]]\n"),
        ("mandelbrot.nc height=2 width=3 limit=9", "rounds = [[0, 2, 9],\n          [9, 9, 9]]\n"),
        ("rotate.nc turn=1i z=1,1+2i,-3i", "z = [0.0+1.0i, -2.0+1.0i, 3.0+0.0i]\n"),
    ] {
        assert_eq!(run(&sandbox, arguments), printed, "{arguments}");
    }
    let moments = run(&sandbox, "statistics.nc moments x=2,4,4,4,5,5,7,9");
    let values: Vec<&str> = moments.lines().map(|line| line.split_once(" = ").unwrap().1).collect();
    assert_eq!(values, ["5.0", "2.0"]);
}

#[test]
fn each_target_runs_or_is_refused() {
    let sandbox = Sandbox::new();
    for target in TARGETS {
        let finished = sandbox.nc(&format!("run saxpy.nc a=2 x=1 y=1 --target {target}"));
        if nc::host_can_run(&nc::target(target).unwrap()) {
            assert_eq!(finished.succeeds(), "y = [3.0]\n");
        } else {
            finished.fails(1, &[target, "--interpret"]);
        }
    }
}

#[test]
fn values_are_rounded_once_and_printed_exactly() {
    for (element, given, printed) in [
        // By way of `f64`, the first would become a tie and round down to 1.
        (
            "f32",
            "1.00000005960464477539062500001,0.1,-0.0,1e-45,-inf,nan,0x10",
            "1.0000001, 0.1, -0.0, 1e-45, -inf, NaN, 16.0",
        ),
        ("f64", "0.30000000000000004,1e308,5.", "0.30000000000000004, 1e308, 5.0"),
        ("u64", "18446744073709551615,0xff,1_000,+1", "18446744073709551615, 255, 1000, 1"),
        ("i8", "-128,127,", "-128, 127"),
        ("bool", "true,0", "true, false"),
        ("c64", "(1e-3-2e+2j),i,-i,2,inf+NaNi", "0.001-200.0i, 0.0+1.0i, 0.0-1.0i, 2.0+0.0i, inf+NaNi"),
    ] {
        let (sandbox, expected) = (echo(element), format!("x = [{printed}]\n"));
        assert_eq!(run(&sandbox, &format!("k.nc x={given}")), expected);
        assert_eq!(
            sandbox.command("run k.nc").arg(format!("x=[{printed}]")).output().unwrap().stdout,
            expected.as_bytes()
        );
    }
}

#[test]
fn bad_values_are_refused_by_name() {
    let deep = "[".repeat(10_000);
    for (element, given, cause) in [
        ("i8", "128", "from -128 to 127"),
        ("i8", "0x80", "from -128 to 127"),
        ("i32", "1.5", "`1.5` is not"),
        ("f32", "1e39", "range"),
        ("f32", "1+2i", "`1+2i` is not"),
        ("c32", "1+2", "`1+2` is not"),
        ("f32", "1,,2", "comma"),
        ("f32", "[1,2", "expected `,` or `]`"),
        ("f32", "1,2]", "found `]`"),
        ("f32", "[1,2],[3]", "differs in shape"),
        ("f32", "[[1],[2]]", "1 axis"),
        ("f32", &deep, "nest"),
    ] {
        echo(element).nc(&format!("run k.nc x={given}")).fails(1, &["`x`", cause]);
    }
}

#[test]
fn sizes_follow_from_extents() {
    for (parameters, given, sizes) in [
        ("x: [u8; 2 * m], y: [u8; n + 2]", "x=1,2,3,4 y=1,2", "2000"),
        ("x: [u8; m * n], y: [u8; n]", "x=1,2,3,4,5,6 y=1,2", "3002"),
        ("x: [u8; m * (m + 1) / 2], y: [u8; 1 << n]", "x=1,2,3,4,5,6 y=1,2,3,4", "3002"),
        ("x: [u8; 10 - m], y: [u8; n / 2]", "x=1,2,3 y=1 n=3", "7003"),
        ("x: [u8; m, n]", "x=1,2,3,4,5,6 n=3", "2003"),
        ("x: [u8; m, n]", "x=[[],[]]", "2000"),
    ] {
        let sandbox =
            Sandbox::with(&format!("kernel k(m: size, n: size, {parameters}) -> i64 {{ 1000 * m + n }}"));
        assert_eq!(run(&sandbox, &format!("k.nc {given}")), format!("result = {sizes}\n"), "{parameters}");
    }
}

#[test]
fn shapes_that_do_not_fit_are_explained() {
    let sandbox = Sandbox::with("kernel k(n: size, x: [u8; n / 2], y: out [u8; n - 1, n]) {}");
    sandbox.nc("run saxpy.nc a=1 x=1,2,3 y=1,2").fails(1, &["`y` has length 2", "`n` is 3, from `x`"]);
    sandbox.nc("run saxpy.nc a=1 x=1 y=1 n=2").fails(1, &["`x` has length 1", "`n` is 2, as given"]);
    sandbox.nc("run saxpy.nc a=1,2 x=1 y=1").fails(1, &["`a`", "single value"]);
    sandbox.nc("run saxpy.nc a=1 x=1 y=1 n=-1").fails(1, &["`n` must be at least 0"]);
    sandbox.nc("run fir.nc x=1 h=1,2,3").fails(1, &["`x` has length 1", "for any `n`"]);
    sandbox.nc("run fir.nc x=1,2,3 h=1,2").fails(1, &["`h` has length 2, but it must be 3"]);
    sandbox.nc("run k.nc x=1").fails(2, &["do not determine `n`", "n=VALUE"]);
    sandbox.nc("run k.nc x= n=0").fails(1, &["of `y` is -1"]);
    Sandbox::with("kernel k(n: size, y: out [f64; n, n]) {}")
        .nc("run k.nc n=4000000000")
        .fails(1, &["no memory for `y`"]);
}

#[test]
fn out_arrays_start_as_zeros_unless_given() {
    let sandbox = Sandbox::with("kernel k(n: size, y: out [i32; n]) { y[..] += 1; }");
    assert_eq!(run(&sandbox, "k.nc n=2"), "y = [1, 1]\n");
    assert_eq!(run(&sandbox, "k.nc y=5,6"), "y = [6, 7]\n");
}

#[test]
fn wrong_names_are_wrong_calls() {
    let sandbox = Sandbox::new();
    sandbox.nc("run statistics.nc x=1").fails(2, &["`moments` and `count_above`"]);
    sandbox.nc("run saxpy.nc daxpy").fails(2, &["no kernel `daxpy`", "`saxpy`"]);
    sandbox.nc("run saxpy.nc a=1 x=1 z=1").fails(2, &["no parameter `z`", "y: mut [f32; n]"]);
    sandbox.nc("run saxpy.nc x=1").fails(2, &["no value is given for `a` and `y`"]);
    sandbox.nc("run saxpy.nc a=1 a=2").fails(2, &["`a` is given twice"]);
    sandbox.nc("run saxpy.nc a=1 x=1, 2").fails(2, &["found `2`", "quotes"]);
    sandbox.nc("run saxpy.nc a=1 x=1 y=1 --save x=x.npy").fails(2, &["no output `x`"]);
}

#[test]
fn a_status_is_explained_by_name() {
    let sandbox = Sandbox::with("kernel k(x: [i32; 2], i: i64, d: i32) -> i32 where d >= 0 { x[i] / d }");
    for mode in ["", "--interpret"] {
        for (given, status) in
            [("i=0 d=-1", "NC_ERR_ARGUMENT"), ("i=2 d=1", "NC_ERR_BOUNDS"), ("i=0 d=0", "NC_ERR_DIV_ZERO")]
        {
            sandbox.nc(&format!("run k.nc x=1,2 {given} {mode}")).fails(1, &["`k` returned status", status]);
        }
    }
}

#[test]
fn arrays_are_laid_out_by_their_strides() {
    let sandbox = Sandbox::with(
        "kernel k(m: size, n: size, lda: size, by: i64, a: [i32; m, n] stride(1, lda), b: out [i32; m, n] stride(by, 2))
             -> (i64, i64) { b[..] = 10 * a; (lda, by) }",
    );
    let doubled = "b = [[10, 20, 30], [40, 50, 60]]";
    let printed = |strides| {
        run(&sandbox, &format!("k.nc a=[[1,2,3],[4,5,6]] {strides}"))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(printed(""), format!("{doubled} result0 = 2 result1 = 6"));
    assert_eq!(printed("lda=5 by=1"), format!("{doubled} result0 = 5 result1 = 1"));
}

#[test]
fn every_kind_of_line_end_ends_a_comment() {
    for end in ["\n", "\r\n", "\r"] {
        let sandbox =
            Sandbox::with(&["// One more.", "kernel k(a: i32) -> i32 {", "a // and", "+ 1 }"].join(end));
        assert_eq!(run(&sandbox, "k.nc a=2"), "result = 3\n");
    }
}
