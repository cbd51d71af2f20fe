//! Signs, extremes, distances and saturation of integers.

use nc_dialects::Arith;

use super::retype::flip_sign_bits;
use super::term::{Case, Term, require};

pub fn negate(case: Case) -> Option<Term> {
    let [a] = case.integers()?;
    Some(a.like(0) - a)
}

pub fn not(case: Case) -> Option<Term> {
    let [a] = case.operands();
    Some(a ^ -1)
}

pub fn abs_by_max(case: Case) -> Option<Term> {
    let [a] = case.integers()?;
    Some(if a.scalar().is_signed() { a.max(-a) } else { a })
}

/// Of a number and its negation, the one with the top bit clear is less when both are read as unsigned.
pub fn abs_by_min(case: Case) -> Option<Term> {
    let [a] = case.operands();
    require(a.scalar().is_signed())?;
    Some(a.unsigned().min((-a).unsigned()).signed())
}

pub fn abs_by_sign(case: Case) -> Option<Term> {
    let [a] = case.operands();
    require(a.scalar().is_signed())?;
    Some((a ^ a.sign_mask()) - a.sign_mask())
}

pub fn extreme_by_select(case: Case) -> Option<Term> {
    let [a, b] = case.integers()?;
    Some(if case.op() == Arith::Min { a.below(b) } else { a.above(b) }.select(a, b))
}

pub fn extreme_by_saturation(case: Case) -> Option<Term> {
    let [a, b] = saturating_operands(case)?;
    let excess = a.with(Arith::SubSat, b);
    Some(if case.op() == Arith::Min { a - excess } else { b + excess })
}

/// Two unsigned operands, which the target can subtract with saturation.
pub fn saturating_operands(case: Case) -> Option<[Term; 2]> {
    case.integers().filter(|_| !case.scalar().is_signed() && case.has(Arith::SubSat, case.scalar()))
}

pub fn distance_by_extremes(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    Some(a.max(b) - a.min(b))
}

pub fn distance_by_saturation(case: Case) -> Option<Term> {
    let [a, b] = saturating_operands(case)?;
    Some(a.with(Arith::SubSat, b) | b.with(Arith::SubSat, a))
}

pub fn distance_by_select(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    if !a.ty().is_vector() {
        return Some(a.below(b).select(b - a, a - b));
    }
    let negative = a.below(b).select(a.like(-1), 0);
    Some(((a - b) ^ negative) - negative)
}

/// Limits an unsigned operand to the room that there is.
pub fn saturate_by_clamp(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    require(!a.scalar().is_signed())?;
    Some(if case.op() == Arith::AddSat { a.min(!b) + b } else { a.max(b) - b })
}

pub fn saturate_by_select(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    let adds = case.op() == Arith::AddSat;
    let wrapped = if adds { a + b } else { a - b };
    if !a.scalar().is_signed() {
        return Some(if adds {
            wrapped.below(a).select(a.like(-1), wrapped)
        } else {
            b.below(a).select(wrapped, 0)
        });
    }
    // The result's sign differs from the first operand's although the second pulled the same way.
    let overflow = (a ^ wrapped) & if adds { b ^ wrapped } else { a ^ b };
    Some(overflow.below(0).select(a.sign_mask() ^ !a.sign_bit(), wrapped))
}

/// The sum is twice the `or`, less the `xor`.
pub fn average(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    Some((a | b) - ((a ^ b) >> 1))
}

pub fn average_as_unsigned(case: Case) -> Option<Term> {
    require(case.has(Arith::Average, case.scalar().unsigned()))?;
    flip_sign_bits(case)
}
