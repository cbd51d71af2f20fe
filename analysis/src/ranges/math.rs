//! The ranges of the results of the math functions. They rest only on what is promised of every version of
//! each: an error of at most 4 ULP, the right sign, and the special values of C.

use std::f64::consts::PI;

use nc_dialects::Arith;

use super::FloatRange;
use super::arithmetic::over_corners;
use super::float::around;

/// 4 ULP are 8 steps just below a power of two. As much again allows for the host's own functions.
const STEPS: u64 = 16;

pub(super) fn transfer(op: Arith, operands: &[FloatRange]) -> FloatRange {
    const INFINITY: f64 = f64::INFINITY;
    let (x, scalar) = (operands[0], operands[0].scalar());
    let within = |most: f64| FloatRange::between(scalar, 0.0, around(scalar, most, STEPS)[1]);
    let bounded = |most: f64, nan: bool| within(most).with_either_sign().with_nan(nan);
    let any_nan = operands.iter().any(|operand| operand.may_be_nan());
    let monotone = |function: fn(f64) -> f64, low: f64, high: f64| {
        let inside = x.meet(FloatRange::between(scalar, low, high));
        approximate(&[inside], |[x, ..]| function(x)).with_nan(inside != x)
    };
    let everywhere = |function| monotone(function, -INFINITY, INFINITY);
    match op {
        Arith::Exp => everywhere(f64::exp),
        Arith::Exp2 => everywhere(f64::exp2),
        Arith::Expm1 => everywhere(f64::exp_m1),
        Arith::Cbrt => everywhere(f64::cbrt),
        Arith::Atan => everywhere(f64::atan),
        Arith::Sinh => everywhere(f64::sinh),
        Arith::Cosh => everywhere(f64::cosh),
        Arith::Tanh => everywhere(f64::tanh),
        Arith::Log => monotone(f64::ln, -0.0, INFINITY),
        Arith::Log2 => monotone(f64::log2, -0.0, INFINITY),
        Arith::Log10 => monotone(f64::log10, -0.0, INFINITY),
        Arith::Log1p => monotone(f64::ln_1p, -1.0, INFINITY),
        Arith::Asin => monotone(f64::asin, -1.0, 1.0),
        Arith::Acos => monotone(f64::acos, -1.0, 1.0),
        Arith::Hypot => approximate(operands, |[x, y, _]| x.hypot(y)),
        Arith::Pow if !x.may_be_negative() => {
            // Only `pow(1, y)` and `pow(x, 0)` make a number of a NaN.
            let numbers = [x, operands[1]].map(|operand| operand.with_nan(false));
            let powers = approximate(&numbers, |[x, y, _]| x.powf(y));
            if any_nan { powers.join(FloatRange::point(scalar, 1.0)).with_nan(true) } else { powers }
        }
        Arith::Sin if is_at_most(x, 1.5) => everywhere(f64::sin),
        Arith::Cos if is_at_most(x, 1.5) => everywhere(f64::cos),
        Arith::Tan if is_at_most(x, 1.5) => everywhere(f64::tan),
        Arith::Sin | Arith::Cos | Arith::SinPi | Arith::CosPi => bounded(1.0, !x.is_finite()),
        Arith::Tan => FloatRange::anything(scalar).finite().with_nan(!x.is_finite()),
        Arith::Atan2 => bounded(PI, any_nan),
        Arith::Erf if !x.may_be_negative() => within(1.0).with_nan(any_nan),
        Arith::Erf => bounded(1.0, any_nan),
        _ => FloatRange::anything(scalar),
    }
}

fn is_at_most(range: FloatRange, limit: f64) -> bool {
    range.magnitudes().is_none_or(|(_, most)| most <= limit)
}

fn approximate(operands: &[FloatRange], function: impl Fn([f64; 3]) -> f64) -> FloatRange {
    let scalar = operands[0].scalar();
    over_corners(scalar, operands, |corner| {
        let value = function(corner);
        if value.is_nan() { [value; 2] } else { around(scalar, value, STEPS) }
    })
}
