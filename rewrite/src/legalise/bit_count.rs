//! Counts of ones, and of leading and trailing zeros.

use nc_dialects::{Arith, Scalar};

use super::term::{Case, Term, require};

/// Counts in each byte, and adds the bytes of a lane.
pub fn ones(case: Case) -> Option<Term> {
    let [a] = case.operands().map(Term::unsigned);
    let (width, is_vector) = (a.width(), a.ty().is_vector());
    require(is_vector || width >= 32)?;
    if width == 8 {
        return Some(ones_in_bytes(a.pairs(Scalar::U16)).unpair(case.ty()));
    }
    let bytes = if is_vector && case.has(Arith::Popcount, Scalar::U8) {
        a.bitcast(Scalar::U8).apply(Arith::Popcount).bitcast(a.scalar())
    } else {
        ones_in_bytes(a)
    };
    let total_on_top = if is_vector {
        (3..width.ilog2()).fold(bytes, |sums, log| sums + (sums << (1 << log)))
    } else {
        bytes * every_byte(a, 1)
    };
    Some((total_on_top >> (width - 8)).bitcast(case.scalar()))
}

fn ones_in_bytes(a: Term) -> Term {
    let twos = a - ((a >> 1) & every_byte(a, 0x55));
    let fours = (twos & every_byte(a, 0x33)) + ((twos >> 2) & every_byte(a, 0x33));
    (fours + (fours >> 4)) & every_byte(a, 0x0f)
}

fn every_byte(like: Term, byte: u8) -> Term {
    like.pattern(u64::from_le_bytes([byte; 8]))
}

/// Converts to a float, and reads its exponent.
pub fn leading_by_exponent(case: Case) -> Option<Term> {
    let [a] = case.operands().map(Term::unsigned);
    require(a.ty().is_vector() && a.width() == 32)?;
    // With the bit after the first one clear, nothing rounds up to the next power of two.
    // The half gives zero the exponent just below that of 1.
    let float = (a & !(a >> 1)).signed().cast(Scalar::F32) + 0.5;
    let count = a.like(127 + 31) - (float.unsigned() >> 23);
    Some((count & !a.sign_mask()).bitcast(case.scalar()))
}

pub fn leading_from_halves(case: Case) -> Option<Term> {
    let [a] = case.operands();
    require(a.ty().is_vector() && a.width() == 64)?;
    let counts = a.bitcast(Scalar::U32).apply(Arith::LeadingZeros).bitcast(Scalar::U64);
    let high = counts >> 32;
    let high_is_empty = -(high >> 5);
    Some((high + (counts & high_is_empty & 63)).bitcast(case.scalar()))
}

/// Sets every bit below the first one, and counts those that are still clear.
pub fn leading_by_smearing(case: Case) -> Option<Term> {
    let [a] = case.operands().map(Term::unsigned);
    let smeared = (0..a.width().ilog2()).fold(a, |bits, log| bits | (bits >> (1 << log)));
    Some((!smeared).apply(Arith::Popcount).bitcast(case.scalar()))
}

/// A one in place of each trailing zero.
fn below_lowest_one(case: Case) -> Term {
    let [a] = case.operands();
    !a & (a - 1)
}

pub fn trailing_by_popcount(case: Case) -> Option<Term> {
    Some(below_lowest_one(case).apply(Arith::Popcount))
}

pub fn trailing_by_leading(case: Case) -> Option<Term> {
    let ones = below_lowest_one(case);
    Some(ones.like(ones.width()) - ones.apply(Arith::LeadingZeros))
}
