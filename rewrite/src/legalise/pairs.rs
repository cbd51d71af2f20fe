//! Ops that join the narrow integers inside each lane, and the saturating pack.

use nc_dialects::{Arith, Scalar, Vector};

use super::term::{Case, Term, require};

/// The low half of each lane, extended.
pub fn low_half(term: Term) -> Term {
    let half = term.width() / 2;
    if term.scalar().is_signed() { term << half >> half } else { term & ((1 << half) - 1) }
}

pub fn add(case: Case) -> Option<Term> {
    let [a] = case.operands();
    Some(low_half(a) + (a >> (a.width() / 2)))
}

pub fn add_by_dot(case: Case) -> Option<Term> {
    let ([a], scalar) = (case.operands(), case.scalar());
    let op = if scalar == Scalar::I32 { Arith::DotPairs } else { Arith::DotBytes };
    require((scalar == Scalar::I32 || a.width() == 16) && case.has(op, scalar.signed()))?;
    let ones = a.signed().like(1 + (1 << (a.width() / 2)));
    Some(if scalar.is_signed() { ones.with(op, a) } else { a.signed().with(op, ones).unsigned() })
}

pub fn dot(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    Some(a.with(Arith::MulHalves, b) + (a >> 16) * (b >> 16))
}

/// The even bytes and the odd bytes are extended to 16 bits, and multiplied apart.
pub fn dot_bytes(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    let bytes = |shift: i64| {
        let first = ((a.unsigned() >> shift) & 0xff).signed();
        first * (b << (a.width() - 8 - shift) >> (a.width() - 8))
    };
    if case.scalar() == Scalar::I16 {
        return Some(bytes(0).with(Arith::AddSat, bytes(8)));
    } else if !case.ty().is_vector() {
        return Some(bytes(0) + bytes(8) + bytes(16) + bytes(24));
    }
    let (a, b) = (a.bitcast(Scalar::U16), b.bitcast(Scalar::I16));
    let [even, odd] = [(low_half(a), low_half(b)), (a >> 8, b >> 8)]
        .map(|(a, b)| a.bitcast(Scalar::I32).with(Arith::DotPairs, b.bitcast(Scalar::I32)));
    Some(even + odd)
}

pub fn sum_distances(case: Case) -> Option<Term> {
    let [a, b] = case.operands();
    if !case.ty().is_vector() {
        let distance = |byte: i64| ((a >> (8 * byte)) & 0xff).with(Arith::AbsDiff, (b >> (8 * byte)) & 0xff);
        return (0..8).map(distance).reduce(|sum, next| sum + next);
    }
    let distances = a.bitcast(Scalar::U8).with(Arith::AbsDiff, b.bitcast(Scalar::U8));
    let wider = [Scalar::U16, Scalar::U32, Scalar::U64].into_iter();
    Some(wider.fold(distances, |sums, wide| sums.bitcast(wide).apply(Arith::AddPairs)))
}

pub fn pack(case: Case) -> Option<Term> {
    let result = case.result();
    let (lowest, highest) = result.scalar.integer_range();
    let narrow =
        case.operands::<2>().map(|wide| wide.max(lowest as i64).min(highest as i64).cast(result.scalar));
    Some(Term::permute(&narrow, Vector::packed_lanes(result)))
}
