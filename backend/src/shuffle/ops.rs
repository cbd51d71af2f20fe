//! The ops of the vector dialect that move lanes, as patterns.

use nc_dialects::{ANY_LANE, Arith, Cost, Kind, Scalar, Type, Vector};

use super::{ANY, Pattern, Request, SECOND, ZERO};
use crate::select::Query;

pub(crate) fn plain(pattern: Pattern) -> Request {
    Request { pattern, mask_width: 0 }
}

pub(crate) fn then(first: Cost, second: Cost) -> Cost {
    Cost { throughput: first.throughput + second.throughput, latency: first.latency + second.latency }
}

/// The pattern that moves elements of this type. Each lane is a source and a lane of it, or else what
/// stands for all its bytes.
pub(crate) fn of_lanes(scalar: Scalar, lanes: impl Iterator<Item = Result<(usize, u32), u8>>) -> Pattern {
    let size = scalar.bytes();
    Pattern::new(lanes.flat_map(|lane| {
        (0..size).map(move |byte| {
            lane.map_or_else(|all| all, |(source, lane)| source as u8 * SECOND + (lane * size + byte) as u8)
        })
    }))
}

/// The operand that an index of a permute falls in, and the lane there.
pub(crate) fn locate(operands: &[Type], mut index: u32) -> (usize, u32) {
    let mut position = 0;
    while index >= operands[position].lanes {
        index -= operands[position].lanes;
        position += 1;
    }
    (position, index)
}

/// A permute as a pattern, and which operands are its sources. Apart from zeros there may be only two.
pub(crate) fn permutation(query: &Query, indices: &[u32]) -> Option<(Pattern, [usize; 2])> {
    let mut sources: Vec<usize> = Vec::new();
    let lane = |&index: &u32| {
        let (position, lane) =
            if index == ANY_LANE { return Err(ANY) } else { locate(&query.operands, index) };
        if query.constant(position) == Some(0) {
            return Err(ZERO);
        }
        if !sources.contains(&position) {
            sources.push(position);
        }
        Ok((usize::from(position != sources[0]), lane))
    };
    let pattern = of_lanes(query.ty.scalar, indices.iter().map(lane));
    (sources.len() <= 2)
        .then(|| (pattern, [sources.first(), sources.last()].map(|position| *position.unwrap_or(&0))))
}

pub(crate) fn extends_sign(from: Type, to: Type) -> bool {
    from.scalar.is_signed() && to.bytes() > from.bytes()
}

/// Truncates each lane, or extends it with zeros.
pub(crate) fn resized(from: Type, to: Type) -> Pattern {
    let (old, new) = (from.scalar.bytes() as u8, to.scalar.bytes() as u8);
    Pattern::new(
        (0..to.bytes() as u8).map(|byte| if byte % new < old { byte / new * old + byte % new } else { ZERO }),
    )
}

/// Lane 0 in every lane.
pub(crate) fn repeated(vector: Type) -> Pattern {
    of_lanes(vector.scalar, (0..vector.lanes).map(|_| Ok((0, 0))))
}

/// This lane in lane 0.
pub(crate) fn lowered(vector: Type, lane: u32) -> Pattern {
    of_lanes(vector.scalar, [Ok((0, lane))].into_iter())
}

/// Whether an op does nothing but move lanes, or change the width of integer lanes.
pub(crate) fn is_shuffle(query: &Query) -> bool {
    let (from, to) = (query.subject().scalar, query.ty.scalar);
    match query.kind {
        Kind::Vector(op) => {
            matches!(op, Vector::Permute(_) | Vector::Splat | Vector::Build | Vector::Extract(_))
        }
        Kind::Arith(Arith::Cast) => {
            query.ty.is_vector() && from.is_integer() && to.is_integer() && from.bits() != to.bits()
        }
        _ => false,
    }
}
