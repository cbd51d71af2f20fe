//! Complex numbers.

use crate::{evaluates, refuses, run};

fn binary(value: &str) -> String {
    format!("kernel k(z: c32, w: c32, x: f32) -> c32 {{ {value} }}")
}

#[test]
fn school_formulas() {
    run(&binary("z * w + conj(z) - -w"), &["z=1,2 w=3,4 -> result=-1,12"]);
    run(&binary("z * conj(z)"), &["z=0.4713259,0.14339028 -> result=0.24270888,0"]);
}

#[test]
fn missing_and_zero_terms_are_left_out() {
    run(&binary("z * x"), &["z=inf,1 x=2 -> result=inf,2"]);
    run(&binary("z * complex(0, 1)"), &["z=inf,1 -> result=-1,inf"]);
    run(&binary("z + 1"), &["z=1,-0.0 -> result=2,-0.0"]);
    run(&binary("x - z"), &["z=1,0 x=3 -> result=2,-0.0"]);
}

#[test]
fn division_avoids_overflow() {
    run(
        &binary("z / w"),
        &[
            "z=-5,10 w=3,4 -> result=1,2",
            "z=-2,11 w=4,3 -> result=1,2",
            "z=3e38,3e38 w=3e38,3e38 -> result=1,0",
            "z=1e-30,0 w=0,1e-30 -> result=0,-1",
            "z=1,-1 w=0,0 -> result=inf,-inf",
        ],
    );
    run(&binary("z / x + x / w"), &["z=2,4 x=2 w=0,1 -> result=1,0"]);
}

#[test]
fn abs_avoids_overflow() {
    run(
        "kernel k(z: c32) -> f32 { abs(z) }",
        &["z=5,-12 -> result=13", "z=0,0 -> result=0", "z=NaN,-inf -> result=inf", "z=NaN,1 -> result=NaN"],
    );
    evaluates(
        "[f32; 2]",
        "abs([complex(0x3p125, 0x4p125), complex(0x3p-149, 0x4p-149)]) * [0x1p-125, 0x1p126]",
        "5,5.9604645e-7",
    );
    evaluates("f64", "abs(complex(0x3p1000, 0x4p1000)) * 0x1p-1000", "5");
}

#[test]
fn any_literal_may_be_complex() {
    evaluates("[c64; 2]", "[1, complex(2, 3)]", "1,0,2,3");
    run(&binary("let mut s = 0; for i in 0..2 { s = s + z; } s"), &["z=1,2 -> result=2,4"]);
    run(
        &binary("if z == 0 { 1.5 } else { select(z != w, z, 7) }"),
        &["-> result=1.5,0", "z=0,1 w=0,1 -> result=7,0"],
    );
    refuses(&binary("x"), "expected `c32`, found `f32`", "x");
    refuses(&binary("z * (x as f64)"), "`c32` and `f64`", "(x as f64)");
    refuses(&binary("sqrt(z)"), "needs a real", "z");
}

#[test]
fn parts_are_places() {
    let source = "kernel k(n: size, z: mut [c64; n], y: out [f64; n]) -> c32 {
        y[..] = z.im; z.im = z.re; z[0].re += 10;
        let mut w = z[1]; w.re = 0;
        w as c32
    }";
    run(source, &["n=2 z=1,2,3,4 -> z=11,1,3,3 y=2,4 result=0,3"]);
}
