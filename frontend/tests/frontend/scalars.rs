//! Operators, casts and the built-ins on real numbers.

use crate::{evaluates, run};

#[test]
fn precedence_is_rusts() {
    evaluates("i64", "1 + 2 * 3 - 8 / 4 % 3", "5");
    evaluates("i64", "1 << 2 + 1 | 1 ^ 3 & 6", "11");
    evaluates("bool", "1 & 3 == 1 || false && false", "true");
    evaluates("u8", "-1i8 as u8 / 2", "127");
    evaluates("i64", "-[1, 2][1] - -(3, (4, 5)).1.0", "2");
    evaluates("i64", "if true { 1 } else { 2 }; { 3; } -4", "-4");
}

#[test]
fn integers_wrap_and_truncate() {
    let source = "kernel k(a: i8, b: i8) -> (i8, i8, i8, i8) { (a + b, a / b, a % b, abs(a)) }";
    run(
        source,
        &[
            "a=-128 b=-1 -> result0=127 result1=-128 result2=0 result3=-128",
            "a=-7 b=2 -> result0=-5 result1=-3 result2=-1 result3=7",
            "a=1 b=0 -> NC_ERR_DIV_ZERO",
        ],
    );
}

#[test]
fn shift_counts_have_any_type_and_wrap() {
    run(
        "kernel k(a: i8, b: u64, c: i64) -> (i8, u64) { (a >> c, b << (c as u8)) }",
        &[
            "a=-128 b=5 c=65 -> result0=-64 result1=10",
            "a=-128 b=5 c=-1 -> result0=-1 result1=9223372036854775808",
        ],
    );
}

#[test]
fn casts_saturate() {
    run(
        "kernel k(x: f32) -> (i32, u8) { (x as i32, x as u8) }",
        &[
            "x=NaN -> result0=0 result1=0",
            "x=2147483648 -> result0=2147483647 result1=255",
            "x=-2.9 -> result0=-2 result1=0",
        ],
    );
    evaluates("[i32; 2]", "[true, false] as i32", "1,0");
}

#[test]
fn comparisons_with_nan_are_false() {
    let source =
        "kernel k(x: f64) -> [bool; 6] { [x > 1, x >= 1, !(x <= 1), x != x, is_inf(x), is_finite(x)] }";
    run(
        source,
        &[
            "x=NaN -> result=false,false,true,true,false,false",
            "x=-inf -> result=false,false,false,false,true,false",
            "x=1 -> result=false,true,false,false,false,true",
        ],
    );
}

#[test]
fn bools_compare_and_live_in_memory() {
    let source =
        "kernel k(a: [bool; 2], b: bool, y: out [bool; 2]) -> bool { y[..] = (a == b) ^ (a < b); !b }";
    run(source, &["a=true,false b=false -> y=false,true result=true"]);
}

#[test]
fn exact_built_ins() {
    evaluates(
        "[f64; 5]",
        "[floor(-1.5), ceil(-1.5), trunc(-1.5), round(2.5), round_even(2.5)]",
        "-2,-1,-1,3,2",
    );
    evaluates("[f32; 4]", "[min(NAN, 1), max(-0.0, 0.0), clamp(5, 0, 3), copysign(2, -0.0)]", "NaN,0,3,-2");
    evaluates("[f64; 3]", "[fma(2, 3, 4), sqrt(9), -5.5 % 2]", "10,3,-1.5");
    evaluates("[u8; 3]", "[add_sat(200, 100), sub_sat(1, 2), mul_high(200, 200)]", "255,0,156");
    evaluates("[i16; 3]", "[popcount(-1), leading_zeros(1), trailing_zeros(0)]", "16,15,16");
    evaluates("u8", "abs_diff(-128i8, 127)", "255");
}

#[test]
fn only_select_evaluates_both_sides() {
    let source = |value: &str| format!("kernel k(d: i64) -> i64 {{ {value} }}");
    run(&source("select(d == 0, 0, 6 / d)"), &["d=0 -> NC_ERR_DIV_ZERO", "d=2 -> result=3"]);
    run(&source("if d == 0 { 0 } else { 6 / d }"), &["d=0 -> result=0"]);
    run(&source("(d != 0 && 6 / d == 3) as i64"), &["d=0 -> result=0", "d=2 -> result=1"]);
    run(&source("(d == 0 || 6 / d == 3) as i64"), &["d=0 -> result=1", "d=1 -> result=0"]);
}

#[test]
fn keywords_of_position_are_names_elsewhere() {
    let source = "type out = i64;
        fn kernel(fail: out, rev: out) -> out { fail + rev }
        kernel k(step: i64, size: size, within: [i64; size]) -> i64 {
            let mut fail = 0; let mut parallel = 1;
            for abs in 0..size step step { fail += abs; }
            parallel = sum(within[..step]) + sum(within[0..step step step]) + sum(within[1.. step 2]);
            fail = kernel(fail, parallel);
            fail
        }";
    run(source, &["step=2 size=5 within=100,200,300,400,500 -> result=1006"]);
}
