//! `f16` and `bf16` in the caller's environment. Each op is done in `f64`, which neither overflows nor underflows
//! on them, and whose own rounding is too fine to change the one that follows, in any mode.

use nc_dialects::Scalar::{Bf16, F32, F64, I32, U16, U32};
use nc_dialects::{Arith, Scalar, two_to};

use super::{Exception, ops};
use crate::legalise::cast::exactly_to_odd;
use crate::legalise::float::FRACTION_BITS;
use crate::legalise::half::{EXTRA_DIGITS, EXTRA_RANGE};
use crate::legalise::term::{Case, Term};

const F16_LEAST_NORMAL: i64 = 0x400;
const F16_INFINITY: i64 = 0x7c00;

pub fn compute(case: Case) -> Term {
    let (op, to) = (case.op(), case.result().scalar);
    let wide: Vec<Term> = case.all_operands().into_iter().map(widen).collect();
    match op {
        _ if !to.is_half() => ops::compute(case, op, &wide, to),
        Arith::Cast => narrow(wide[0], to),
        Arith::Fma => narrow(ops::fma_to_odd([wide[0], wide[1], wide[2]]), to),
        _ => narrow(ops::compute(case, op, &wide, F64), to),
    }
}

/// An `f64` that has the same value, or that rounds to 16 bits in the same way.
fn widen(a: Term) -> Term {
    match a.scalar() {
        Bf16 => (a.bitcast(U16).cast(U32) << 16).bitcast(F32).cast(F64),
        from if from.is_half() => from_f16(a.bitcast(U16).cast(I32)).cast(F64),
        from if from.is_float() => a.cast(F64),
        from if from.bits() == 64 => ops::positive_if_zero(a, exactly_to_odd(a, F64)),
        _ => ops::positive_if_zero(a, a.cast(F64)),
    }
    .pin()
}

/// It raises nothing, and leaves a signalling NaN so.
fn from_f16(bits: Term) -> Term {
    let magnitude = bits & 0x7fff;
    let lift = magnitude.below(F16_INFINITY).select(bits.like(EXTRA_RANGE << 23), (2 * EXTRA_RANGE) << 23);
    let subnormal = (magnitude.cast(F32) * two_to(-24)).signed();
    let single = magnitude.below(F16_LEAST_NORMAL).select(subnormal, (magnitude << EXTRA_DIGITS) + lift);
    (single | ((bits & 0x8000) << 16)).bitcast(F32)
}

fn narrow(a: Term, half: Scalar) -> Term {
    let highest = i64::from(half.highest_exponent());
    let (power, least_normal) = ((a.unsigned() & F64.infinity() as i64).bitcast(F64), two_to(1 - highest));
    // The last digit of this is worth as much as that of the result, so adding it does the rounding.
    let offset = power.max(least_normal).min(two_to(highest + 1))
        * two_to(FRACTION_BITS + 1 - i64::from(half.digits()));
    let offset = offset.with(Arith::CopySign, a);
    let rounded = (a + offset - offset).with(Arith::CopySign, a);
    Exception::Underflow.raise_if(power.below(least_normal) & rounded.with(Arith::Ne, a), a);
    // Scaled so, it overflows as an `f32` just when it should.
    let bits = (rounded * two_to(127 - highest)).cast(F32).unsigned();
    let bits = if half == Bf16 { bits >> 16 } else { scaled_to_f16(bits) };
    bits.cast(U16).bitcast(half)
}

/// The bits of an `f16`, from those of an `f32` that is `2^EXTRA_RANGE` times as large.
fn scaled_to_f16(bits: Term) -> Term {
    let magnitude = bits.bitcast(F32).abs();
    let least_normal = magnitude.like(two_to(EXTRA_RANGE - 14));
    let is_subnormal = magnitude.signed().below(least_normal.signed());
    let normal = (magnitude + is_subnormal.select(least_normal, 0.0)).unsigned();
    let added = is_subnormal.select(bits.like(F16_LEAST_NORMAL), 0);
    ((normal >> EXTRA_DIGITS) - ((2 * EXTRA_RANGE) << 10) - added) | ((bits >> 16) & 0x8000)
}
