//! Division of integers without a divide instruction.

use nc_dialects::{Arith, Scalar};

use super::cast::integer_in_mantissa;
use super::term::{Case, Term, require};

fn constant_divisor(case: Case) -> Option<i128> {
    let [_, divisor] = case.integers()?;
    Some(case.scalar().to_integer(divisor.uniform().filter(|&bits| bits != 0)?))
}

pub fn quotient_by_constant(case: Case) -> Option<Term> {
    let ([a], divisor) = (case.operands(), constant_divisor(case)?);
    if !a.scalar().is_signed() {
        return Some(unsigned_quotient(a, divisor as u128));
    }
    let quotient = signed_quotient(a, divisor.unsigned_abs());
    Some(if divisor < 0 { -quotient } else { quotient })
}

pub fn remainder_by_constant(case: Case) -> Option<Term> {
    let ([a, b], divisor) = (case.operands(), constant_divisor(case)?.unsigned_abs());
    let low_bits = a.pattern((divisor - 1) as u64);
    Some(match (divisor.is_power_of_two(), a.scalar().is_signed()) {
        (true, false) => a & low_bits,
        (true, true) => a - (toward_zero(a, divisor) & !low_bits),
        (false, _) => a - a / b * b,
    })
}

pub fn from_quotient(case: Case) -> Option<Term> {
    let [a, b] = case.integers().filter(|_| case.ty().is_vector())?;
    Some(a - a / b * b)
}

/// A float with more digits than the operands cannot round a quotient across an integer.
pub fn through_floats(case: Case) -> Option<Term> {
    let [a, b] = case.integers()?;
    require(a.ty().is_vector() && a.width() <= 32)?;
    let float = if a.width() == 32 { Scalar::F64 } else { Scalar::F32 };
    let quotient = a.cast(float) / b.cast(float);
    // Both ways leave room for `MIN / -1`, so that it wraps.
    let whole = match float {
        Scalar::F32 => quotient.cast(Scalar::I32),
        _ => integer_in_mantissa(quotient.apply(Arith::Trunc)),
    };
    Some(whole.cast(a.scalar()))
}

/// A factor of `width` bits and a count such that `x / divisor` is `x * factor >> width >> count` for
/// every `x` of up to `width - spare` bits. The factor is the reciprocal rounded up, and it serves if
/// that error, times the largest `x`, stays below the step from one remainder to the next.
fn reciprocal(divisor: u128, width: i64, spare: i64) -> Option<(u64, i64)> {
    (0..=i64::from(divisor.ilog2())).find_map(|count| {
        let one = 1u128 << (width + count);
        let factor = one / divisor + 1;
        (factor * divisor - one <= 1 << (count + spare)).then_some((factor as u64, count))
    })
}

fn unsigned_quotient(a: Term, divisor: u128) -> Term {
    let (width, log) = (a.width(), i64::from(divisor.ilog2()));
    if divisor.is_power_of_two() {
        return a >> log;
    }
    if log == width - 1 {
        return a.at_least(a.pattern(divisor as u64)).cast(a.scalar());
    }
    for twos in [0, i64::from(divisor.trailing_zeros())] {
        if let Some((factor, count)) = reciprocal(divisor >> twos, width, twos) {
            return (a >> twos).with(Arith::MulHigh, a.pattern(factor)) >> count;
        }
    }
    // The factor needs one more bit, which adds `a`. Halving first keeps the sum from overflowing.
    let factor = (1u128 << (width + log + 1)) / divisor + 1;
    let high = a.with(Arith::MulHigh, a.pattern(factor as u64));
    (((a - high) >> 1) + high) >> log
}

fn signed_quotient(a: Term, divisor: u128) -> Term {
    if divisor.is_power_of_two() {
        return toward_zero(a, divisor) >> i64::from(divisor.ilog2());
    }
    let (factor, count) = reciprocal(divisor, a.width(), 1).expect("the sign leaves a bit to spare");
    let high = a.with(Arith::MulHigh, a.pattern(factor));
    let factor_looks_negative = factor & a.scalar().sign_bit() != 0;
    ((if factor_looks_negative { high + a } else { high }) >> count) - a.sign_mask()
}

/// Raises a negative number so that dropping its low bits rounds it up to a multiple of `power`.
fn toward_zero(a: Term, power: u128) -> Term {
    if power == 2 {
        return a + (a.unsigned() >> (a.width() - 1)).signed();
    }
    a + (a.sign_mask() & a.pattern((power - 1) as u64))
}
