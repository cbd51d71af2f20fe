//! Literals, their types, and constants.

use crate::{evaluates, refuses, run};

#[test]
fn spellings() {
    evaluates("[i64; 5]", "[1_000, 0xff, 0b101, 0o17, 0x1f32]", "1000,255,5,15,7986");
    evaluates("[f64; 6]", "[1., 1e3, 2.5E-1, 0x1p-2, 0x1.8p1, 1_0.0_1f64]", "1,1000,0.25,0.25,3,10.01");
    evaluates("[f32; 3]", "[0x1p-149, 0x1p-150, 0x1.8p-150]", "1e-45,0,1e-45");
    evaluates("[f64; 2]", "[0x1p-1074, 0x1.fffffffffffffp1023]", "5e-324,1.7976931348623157e308");
    evaluates("u64", "18446744073709551615", "18446744073709551615");
    evaluates("i64", "-9223372036854775808", "-9223372036854775808");
}

#[test]
fn a_literal_is_rounded_once() {
    // As an `f64` each is exactly a tie between two `f32`, which would then round down.
    evaluates("f32", "1.00000005960464477539062500001", "1.0000001");
    evaluates("f32", "0x1.0000010000000000000000000000001p0", "1.0000001");
    evaluates("f32", "1152921573326323713", "1.1529216e18");
}

#[test]
fn context_includes_later_uses() {
    evaluates("f32", "let third = 1 / 3; let mut s = 0; for i in 0..1 { s += third; } s", "0.33333334");
    evaluates("u8", "let a = [200, 100]; let b = max(a[0], 1) + a[1]; b", "44");
    evaluates("f64", "let (a, b) = (1, 2); if a < b { a / b } else { 0 }", "0.5");
    evaluates("f32", "1 / (1 / 2)", "2");
    run(
        "fn half<T>(x: T) -> T { x / 2 } kernel k() -> (f32, i8) { (half(1), half(3)) }",
        &["-> result0=0.5 result1=1"],
    );
}

#[test]
fn context_reaches_through_bit_casts() {
    evaluates("u32", "to_bits(1.0)", "1065353216");
    evaluates("f32", "from_bits(0x3f800000 + 1)", "1.0000001");
    evaluates("f64", "from_bits(1)", "5e-324");
}

#[test]
fn context_stops_at_as() {
    evaluates("u8", "(300 / 2) as u8", "150");
    evaluates("f32", "(0.1 * 3) as f32", "0.3");
    evaluates("f32", "let half = 1 / 2; half as f32", "0");
}

#[test]
fn an_untyped_const_acts_as_a_literal() {
    let source = "const A = B * 2; const B = 3; const W = [0.5, 1]; const THIRD = 1.0 / 3;
        kernel k(x: f32, b: u8) -> (f32, u8, f32) { (x * A + sum(W), b * A, THIRD * PI) }";
    run(source, &["x=2 b=50 -> result0=13.5 result1=44 result2=1.0471976"]);
    refuses("const A: i64 = 2; kernel k(x: f32) -> f32 { x * A }", "mismatched types", "A");
    refuses("const A = 300; kernel k(x: u8) -> u8 { x + A }", "`A` is out of range for `u8`", "A");
}

#[test]
fn a_lost_remainder_is_no_float() {
    refuses("const H = 1 / 2; kernel k(x: f32) -> f32 { x * H }", "leaves a remainder", "1 / 2");
    refuses(
        "const H = [1 / 2 + 1]; const G = H * 2; kernel k() -> [f64; 1] { G }",
        "leaves a remainder",
        "1 / 2",
    );
    refuses("kernel k() -> f32 { (7 / 2) as f32 }", "leaves a remainder", "(7 / 2)");
    run(
        "const H = 7 / 2; const E = 8 / 2; kernel k() -> (i32, f32, f32) { (H, E, H as i64 as f32) }",
        &["-> result0=3 result1=4 result2=3"],
    );
}

#[test]
fn constants_may_loop() {
    let source = "fn reversed(i: i64, bits: i64) -> i64 {
            let mut r = 0;
            for b in 0..bits { r |= (i >> b & 1) << (bits - 1 - b); }
            r
        }
        fn squares<N>() -> [i32; N] { let mut t: [i32; N] = 0; for i in 0..N { t[i] = (i * i) as i32; } t }
        const SQUARES = squares::<20000>();
        const TOTAL = sum([for i in 0..100000 { i }]);
        kernel k(i: i64, x: [f32; reversed(1, 3)]) -> ([f32; 4], i32, i64) {
            const BITS = 2;
            (permute(x, [for i in 0..4 { reversed(i, BITS) }]), SQUARES[i], TOTAL)
        }";
    run(
        source,
        &[
            "i=19999 x=1,2,3,4 -> result0=1,3,2,4 result1=399960001 result2=4999950000",
            "i=20000 -> NC_ERR_BOUNDS",
        ],
    );
}

#[test]
fn wrong_constants() {
    refuses("const A = B; const B = A + 1;", "defined in terms of itself", "A");
    refuses("const A = 1 / (2 - 2);", "division by zero", "(2 - 2)");
    refuses(
        "fn f() -> i64 { let mut s = 0; for i in 0..2 { s += 1 / i; } s } const A = f();",
        "division by zero",
        "A",
    );
    refuses("kernel k(n: size) { const A = n; }", "not a constant", "n");
    refuses("kernel k() -> i8 { 128 }", "out of range for `i8`", "128");
    refuses("kernel k() -> u8 { -1 }", "out of range for `u8`", "-1");
    refuses("kernel k() -> f32 { 1e39 }", "out of range for `f32`", "1e39");
    refuses("kernel k() -> i32 { 1.5 }", "expected `i32`, found `f64`", "1.5");
}

#[test]
fn halves_are_rounded_once() {
    evaluates("f16", "1.00048828125", "1");
    evaluates("f16", "1.000488281250000000000000000001", "0x3c01");
    evaluates("f16", "0x1.00200000000000001p0f16", "0x3c01");
    evaluates("f16", "0x1.8p-25", "0x1");
    evaluates("bf16", "4629700416936869889bf16", "0x5e81");
    evaluates("f32", "(2048f16 + 1 + 1) as f32", "2048");
    evaluates("u16", "to_bits(-2bf16)", "49152");
    evaluates("bf16", "from_bits(0x4000)", "2");
    evaluates("f32", "from_bits(0x4200u16) as f32", "3");
    for (value, cause) in
        [("65520f16", "out of range for `f16`"), ("complex(1f16, 2)", "needs `f32` or `f64`")]
    {
        let errors = crate::compile(&format!("kernel k() {{ {value}; }}")).unwrap_err();
        assert!(errors[0].message.contains(cause), "{errors:?}");
    }
}
