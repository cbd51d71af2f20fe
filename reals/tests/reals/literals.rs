//! Literals and the constants that are folded from them.

use std::f64::consts::PI;
use std::sync::Arc;

use nc_dialects::{Arith, FpModel, Origin, Scalar, Span, Traced};
use nc_reals::{Real, residual};

fn traced(origin: Origin) -> Traced {
    Traced { scalar: Scalar::F64, bits: 0, origin: Some(Arc::new(origin)) }
}

fn literal(text: &str) -> Traced {
    traced(Origin::Literal(text.into()))
}

fn folded(op: Arith, operands: &[Traced]) -> Traced {
    traced(Origin::Op { op, model: FpModel::CONSISTENT, span: Span::default(), operands: operands.into() })
}

#[test]
fn residuals_are_tight() {
    let of = |text: &str, value| residual(&Origin::Literal(text.into()), value);
    for (text, value) in
        [("0.5", 0.5), ("-3", -3.0), ("1e22", 1e22), ("0x1.8p-3", 0.1875), ("0e99999999", 0.0)]
    {
        assert_eq!(of(text, value), [0.0; 2], "{text}");
    }
    assert_eq!(of("9007199254740993", 9007199254740992.0), [1.0; 2]);
    assert_eq!(of("1e-99999999999999999999999", 0.0), [0.0, 5e-324]);
    assert_eq!(of("1e400", 1.0), [f64::MAX, f64::INFINITY]);
    for ([low, high], wanted) in [
        (of("0.1", 0.1), -5.551115123125783e-18),
        (of("-.1E0", -0.1f32 as f64), 1.4901161193847657e-9),
        (residual(&Origin::Pi, PI), 1.2246467991473532e-16),
    ] {
        assert!((low == wanted || high == wanted) && low.next_up() == high, "{low:e} {high:e}");
    }
}

#[test]
fn literals_round_as_they_parse() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let text =
            format!("{}.{}e{}", random.i32(..), random.u64(..), random.i32(-340..320) / random.i32(1..20));
        for scalar in Scalar::FLOATS {
            assert_eq!(Some(Real::of(&literal(&text), 200).round(scalar)), scalar.parse(&text), "{text}");
        }
    }
    assert_eq!(Real::of(&folded(Arith::Log10, &[literal("1e-50000")]), 64).to_f64(), -50000.0);
}

#[test]
fn folded_constants_find_their_precision() {
    let absorbed = |small| folded(Arith::Add, &[literal("1e300"), literal(small)]);
    let one = folded(Arith::Mul, &[literal("0.1"), literal("10")]);
    for (constant, wanted) in [
        (folded(Arith::Sub, &[absorbed("0.3"), absorbed("0.1")]), 0.2),
        (folded(Arith::Sin, &[traced(Origin::Pi)]), 0.0),
        (folded(Arith::Floor, std::slice::from_ref(&one)), 1.0),
        (folded(Arith::Acos, &[one]), 0.0),
        (folded(Arith::Rem, &[literal("0.9"), literal("0.3")]), 0.0),
        ((0..200).fold(literal("0.1"), |x, _| folded(Arith::Add, &[x.clone(), x])), 0.1 * 2f64.powi(200)),
    ] {
        assert_eq!(Real::of(&constant, 64).to_f64(), wanted);
    }
    let right_angle = folded(Arith::Div, &[traced(Origin::Pi), literal("2")]);
    assert!(Real::of(&folded(Arith::Tan, &[right_angle]), 64).is_nan());
}
