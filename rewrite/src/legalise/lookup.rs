//! Lookups in tables that are too long, or of lanes that are too wide, for one instruction.

use nc_dialects::{Arith, Kind, Scalar, Vector};

use super::site::Site;
use super::term::{Case, Term, require};

/// Looks in each of the longest parts that the target takes, and picks by the high bits of the index.
pub fn in_parts(case: Case) -> Option<Term> {
    let ([indices], entries) = (case.operands(), entries(case));
    let mut lengths = (1..entries.len().ilog2()).rev().map(|bits| 1 << bits);
    let is_native = |&length: &usize| {
        case.has_site(&Site { kind: Vector::Lookup(entries[..length].into()).into(), ..case.site.clone() })
    };
    let length = lengths.find(is_native).unwrap_or(1);
    let (indices, scalar) = (without_mask(indices, entries.len()), case.result().scalar);
    let within = indices & (length as i64 - 1);
    let part = |entries: &[u64]| match entries {
        &[only] => indices.constant_of(case.result(), only),
        _ => look_up(within, scalar, entries.iter().copied()),
    };
    Some(pick(indices, entries, length, &part))
}

fn pick<'a>(
    indices: Term<'a>,
    entries: &[u64],
    length: usize,
    part: &impl Fn(&[u64]) -> Term<'a>,
) -> Term<'a> {
    if entries.len() == length {
        return part(entries);
    }
    let (low, high) = entries.split_at(entries.len() / 2);
    let [if_clear, if_set] = [low, high].map(|half| pick(indices, half, length, part));
    (indices & low.len() as i64).equals(0).select(if_clear, if_set)
}

/// Takes the low halves of the entries from one table, and the high halves from another.
pub fn in_planes(case: Case) -> Option<Term> {
    let ([indices], entries) = (case.operands(), entries(case));
    let narrow = unsigned(indices.scalar().bits() / 2).filter(|narrow| narrow.bits() >= 32)?;
    let spread = spread(indices, narrow);
    // As floats, the parts of a long plane are picked by the sign of a shifted index.
    let planes = [0, narrow.bits()].map(|shift| {
        look_up(spread, Scalar::F32, entries.iter().map(|entry| entry >> shift & narrow.all_ones()))
    });
    let lanes = spread.lanes();
    Some(Term::permute(&planes, (0..lanes).map(|lane| lane + lane % 2 * lanes)).bitcast(case.result().scalar))
}

/// Looks up each `BITS` of an entry on their own, with indices that a shuffle spreads or a product does.
pub fn in_narrower_lanes<const BITS: u32, const MULTIPLIES: bool>(case: Case) -> Option<Term> {
    let ([indices], entries) = (case.operands(), entries(case));
    let (narrow, ratio) = (unsigned(BITS)?, indices.scalar().bits() / BITS);
    require(ratio > 1 && entries.len() as u64 * u64::from(ratio) <= 1 << BITS)?;
    let shifts = || (0..ratio).map(|part| part * BITS);
    let firsts = match MULTIPLIES {
        true => indices * indices.pattern(shifts().map(|shift| u64::from(ratio) << shift).sum()),
        false => spread(indices << i64::from(ratio.ilog2()), narrow).bitcast(indices.scalar()),
    };
    let offsets = indices.pattern(shifts().map(|shift| u64::from(shift / BITS) << shift).sum());
    let parts =
        entries.iter().flat_map(|entry| shifts().map(move |shift| entry >> shift & narrow.all_ones()));
    Some(look_up((firsts + offsets).bitcast(narrow), narrow, parts).bitcast(case.result().scalar))
}

/// The lowest `narrow` of each lane, in every part of that lane.
fn spread(indices: Term, narrow: Scalar) -> Term {
    let (parts, ratio) = (indices.bitcast(narrow), indices.scalar().bits() / narrow.bits());
    Term::permute(&[parts], (0..parts.lanes()).map(|lane| lane - lane % ratio))
}

/// Some indices that are equal to these, modulo `length`.
fn without_mask(indices: Term, length: usize) -> Term {
    let keeps_low_bits = |mask: Term| mask.uniform().is_some_and(|mask| !mask & (length as u64 - 1) == 0);
    match indices.definition() {
        Some((Arith::And, operands)) if keeps_low_bits(operands[1]) => operands[0],
        _ => indices,
    }
}

fn look_up(indices: Term, scalar: Scalar, entries: impl Iterator<Item = u64>) -> Term {
    indices.emit(Vector::Lookup(entries.collect()), &[indices], Some(indices.ty().of(scalar)))
}

fn entries(case: Case<'_>) -> &[u64] {
    let Kind::Vector(Vector::Lookup(entries)) = &case.site.kind else {
        unreachable!("the rule is listed under lookups")
    };
    entries
}

fn unsigned(bits: u32) -> Option<Scalar> {
    [Scalar::U8, Scalar::U16, Scalar::U32].into_iter().find(|scalar| scalar.bits() == bits)
}
