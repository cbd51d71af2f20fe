//! The meanings of the ops that take a float apart and put it together.

use crate::Scalar;
use crate::interpret::junk;

/// Whether [`Arith::Scale`](crate::Arith::Scale) is defined on the floats with these bits. Within these
/// limits, a product with half of the power is exact, which is all that a target needs.
pub fn can_scale(ty: Scalar, value: u64, power: u64) -> bool {
    let (magnitude, power) = (ty.to_float(value).abs(), ty.to_float(power).abs());
    let is_moderate = power <= power_limit(ty);
    if magnitude.is_nan() {
        return is_moderate || power.is_nan();
    }
    is_moderate && (magnitude == 0.0 || (two_to(-16)..=two_to(16)).contains(&magnitude))
}

/// For tests: makes random bits into operands for which [`can_scale`] holds.
pub fn scale_operands(ty: Scalar, random: u64) -> [u64; 2] {
    let quarters = 4 * power_limit(ty) as u64;
    let power = (random % (2 * quarters + 1)) as f64 / 4.0 - power_limit(ty);
    let digits = f64::from_bits(random & !f64::INFINITY.to_bits() | 1f64.to_bits());
    let operands = match random >> 52 & 63 {
        0 => [f64::NAN, f64::NAN],
        1 => [f64::NAN, power],
        2 => [0.0 * digits, power],
        choice => [digits * two_to((choice % 32) as i64 - 16), power],
    };
    operands.map(|operand| ty.round(operand))
}

fn power_limit(ty: Scalar) -> f64 {
    if ty == Scalar::F32 { 200.0 } else { 2000.0 }
}

pub(super) fn scale([value, power, _]: [u64; 3], ty: Scalar) -> u64 {
    if !can_scale(ty, value, power) {
        return junk(ty);
    }
    let power = ty.to_float(power).floor() as i64;
    ty.round(ty.to_float(value) * two_to(power / 2) * two_to(power - power / 2))
}

pub(super) fn exponent([value, ..]: [f64; 3]) -> f64 {
    match value.abs() {
        0.0 => f64::NEG_INFINITY,
        magnitude if !magnitude.is_finite() => magnitude,
        magnitude if magnitude.is_subnormal() => exponent([magnitude * two_to(64); 3]) - 64.0,
        magnitude => (magnitude.to_bits() >> 52) as f64 - 1023.0,
    }
}

pub(super) fn mantissa([value, ..]: [f64; 3]) -> f64 {
    if value < 0.0 || value.is_nan() {
        return f64::NAN;
    }
    let normal = if value.is_subnormal() { value * two_to(64) } else { value };
    f64::from_bits(normal.to_bits() & !f64::INFINITY.to_bits() | 1f64.to_bits())
}

/// Exactly 2 to this power, which must be that of a normal `f64`.
pub const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) << 52) as u64)
}
