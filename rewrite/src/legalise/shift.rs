//! Shifts of vectors.

use nc_dialects::{Arith, Scalar};

use super::term::{Case, Term, require};

/// The count, if it is the same constant in every lane.
fn constant_count(case: Case) -> Option<i64> {
    let [_, count] = case.operands();
    Some(count.uniform()? as i64 & (count.width() - 1))
}

pub fn by_doubling(case: Case) -> Option<Term> {
    let [a] = case.operands();
    let count = constant_count(case).filter(|&count| count <= 2)?;
    Some((0..count).fold(a, |a, _| a + a))
}

pub fn sign_fill(case: Case) -> Option<Term> {
    let [a] = case.operands();
    require(a.scalar().is_signed() && constant_count(case)? == a.width() - 1)?;
    Some(a.below(0).select(a.like(-1), 0))
}

/// Shifts two bytes as one, and clears the bits that crossed between them.
pub fn bytes_in_pairs(case: Case) -> Option<Term> {
    let ([a], op, count) = (case.operands(), case.op(), constant_count(case)?);
    require(a.ty().is_vector() && a.width() == 8 && (op == Arith::Shl || !a.scalar().is_signed()))?;
    Some(a.pairs(Scalar::U16).with(op, count).unpair(a.ty()) & a.like(-1).with(op, count))
}

/// Extends the sign from wherever the top bit has moved.
pub fn signed_from_unsigned(case: Case) -> Option<Term> {
    require(case.ty().is_vector() && case.scalar().is_signed())?;
    let [a, count] = case.operands().map(Term::unsigned);
    let sign = a.sign_bit() >> count;
    Some((((a >> count) ^ sign) - sign).signed())
}

/// For counts that differ between lanes.
pub fn by_multiplying(case: Case) -> Option<Term> {
    let [a, count] = case.operands();
    require(a.ty().is_vector() && count.uniform().is_none())?;
    if count.constant().is_some() {
        return Some(a * (a.like(1) << count));
    }
    require(a.width() == 32)?;
    // The count becomes a float's exponent. The power is negative, since only then does 2^31 fit.
    let power = ((count & 31) << 23) + i64::from((-1f32).to_bits());
    Some(a * -power.bitcast(Scalar::F32).cast(Scalar::I32).cast(a.scalar()))
}

/// One conditional shift by a constant for each bit of the count.
pub fn bit_by_bit(case: Case) -> Option<Term> {
    let [a, count] = case.operands();
    require(a.ty().is_vector() && count.uniform().is_none())?;
    let steps = (0..a.width().ilog2()).map(|bit| 1 << bit);
    Some(steps.fold(a, |a, step: i64| (count & step).equals(0).select(a, a.with(case.op(), step))))
}
