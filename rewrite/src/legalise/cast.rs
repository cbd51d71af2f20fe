//! Conversions between integers and floats, made of those that every target has.

use nc_dialects::{Arith, Scalar, two_to};

use super::term::{Case, Term, require};

/// Adding this to a whole `f64` below 2^51 leaves it in the low bits of the sum, in two's complement.
const MANTISSA_OFFSET: f64 = 1.5 * two_to(52);

pub fn from_bool(case: Case) -> Option<Term> {
    let [truth] = case.operands();
    (truth.scalar() == Scalar::Bool).then(|| truth.select(truth.constant_of(case.result(), 1), 0))
}

/// The operand and the result's type, of a cast from an integer to a float.
fn to_float(case: Case) -> Option<(Term, Scalar)> {
    let ([a], to) = (case.integers()?, case.result().scalar);
    to.is_float().then_some((a, to))
}

/// The same, from a float to an integer.
fn to_integer(case: Case) -> Option<(Term, Scalar)> {
    let ([a], to) = (case.floats()?, case.result().scalar);
    to.is_integer().then_some((a, to))
}

/// The signed type of 32 or 64 bits that is wider than this one.
fn wider_signed(integer: Scalar) -> Option<Scalar> {
    [Scalar::I32, Scalar::I64].into_iter().find(|wide| wide.bits() > integer.bits())
}

pub fn through_signed(case: Case) -> Option<Term> {
    let (a, to) = to_float(case)?;
    Some(a.cast(wider_signed(a.scalar())?).cast(to))
}

/// Converts half of a number that looks negative. The bit that is lost still counts in the rounding.
pub fn unsigned_by_halving(case: Case) -> Option<Term> {
    let (a, to) = to_float(case).filter(|(a, _)| a.scalar() == Scalar::U64)?;
    let is_large = a.signed().below(0);
    let float = is_large.select((a >> 1) | (a & 1), a).signed().cast(to);
    Some(is_large.select(float + float, float))
}

/// Converts two parts exactly, so that only their sum is rounded.
pub fn from_u32_in_parts(case: Case) -> Option<Term> {
    let (a, to) = to_float(case).filter(|(a, _)| a.scalar() == Scalar::U32)?;
    Some(match to {
        Scalar::F64 => (a ^ a.sign_bit()).signed().cast(to) + two_to(31),
        _ => (a >> 16).signed().cast(to) * two_to(16) + (a & 0xffff).signed().cast(to),
    })
}

/// Puts each half in the mantissa of a large `f64`, and takes the large parts away again.
pub fn from_64_bits_in_parts(case: Case) -> Option<Term> {
    let (a, to) = to_float(case).filter(|(a, _)| a.width() == 64)?;
    let (bits, is_signed) = (a.unsigned(), a.scalar().is_signed());
    if to == Scalar::F32 {
        return Some(exactly_to_odd(a, Scalar::F64).cast(to));
    }
    let high_offset = two_to(84) + if is_signed { two_to(63) } else { 0.0 };
    let high = ((bits >> 32) ^ bits.pattern(high_offset.to_bits())).bitcast(to);
    let low = ((bits & 0xffff_ffff) | bits.pattern(two_to(52).to_bits())).bitcast(to);
    Some(high - (high_offset + two_to(52)) + low)
}

/// An integer as a float of the same width that will be rounded again. To avoid rounding twice, the bits
/// that the float might not hold leave one bit as their trace.
pub fn exactly_to_odd(a: Term, float: Scalar) -> Term {
    let (bits, digits) = (a.unsigned(), i64::from(float.digits()));
    let centred = if a.scalar().is_signed() { bits + (1 << (digits - 1)) } else { bits };
    let lost: i64 = (1 << (a.width() - digits)) - 1;
    (centred >> digits).equals(0).select(a, (a | ((a & lost) + lost)) & !lost).cast(float)
}

pub fn by_clamping(case: Case) -> Option<Term> {
    let (a, to) = to_integer(case)?;
    let (lowest, highest) = to.integer_range();
    Some(a.cast(wider_signed(to)?).max(lowest as i64).min(highest as i64).cast(to))
}

/// The same with the clamp on the float, for limits that it holds exactly. A NaN passes through to the cast.
pub fn by_clamping_first(case: Case) -> Option<Term> {
    let (a, to) = to_integer(case).filter(|(a, to)| i64::from(to.bits()) <= a.width() / 2)?;
    let (lowest, highest) = to.integer_range();
    Some(a.max(lowest as f64).min(highest as f64).cast(wider_signed(to)?).cast(to))
}

/// Brings the upper half of the unsigned range down into the signed one.
pub fn to_unsigned_by_offset(case: Case) -> Option<Term> {
    let (a, to) = to_integer(case).filter(|(_, to)| matches!(to, Scalar::U32 | Scalar::U64))?;
    let positive = a.above(0.0).select(a, 0.0);
    let half_range = a.like(to.sign_bit() as f64);
    let is_large = positive.at_least(half_range);
    let low_bits = (positive - is_large.select(half_range, 0.0)).cast(to.signed()).unsigned();
    Some(low_bits | is_large.select(low_bits.sign_bit(), 0))
}

/// Clamps and truncates as an `f64`, and then lets additions move the digits into place.
pub fn to_integer_in_mantissa(case: Case) -> Option<Term> {
    let (a, to) = to_integer(case)?;
    require(a.ty().is_vector())?;
    let a = a.cast(Scalar::F64);
    let (lowest, highest) = to.integer_range();
    let raised = a.equals(a).select(a, 0.0).max(lowest as f64);
    if to.bits() < 64 {
        return Some(integer_in_mantissa(raised.min(highest as f64).apply(Arith::Trunc)).cast(to));
    }
    let whole = raised.apply(Arith::Trunc);
    let high_offset = MANTISSA_OFFSET * two_to(32);
    let high = whole + high_offset;
    let low = integer_in_mantissa(whole - (high - high_offset)) - MANTISSA_OFFSET.to_bits() as i64;
    let exact = ((high.unsigned() << 32) + low).bitcast(to);
    Some(a.at_least(highest as f64).select(exact.pattern(highest as u64), exact))
}

/// A `u64` whose low 51 bits are those of this whole `f64`.
pub fn integer_in_mantissa(whole: Term) -> Term {
    (whole + MANTISSA_OFFSET).unsigned()
}

pub fn chop(case: Case) -> Option<Term> {
    let (a, to) = to_integer(case)?;
    let whole = a.cast(to);
    Some(a.below(to.sign_bit() as f64).select(whole, whole.sign_bit()))
}
