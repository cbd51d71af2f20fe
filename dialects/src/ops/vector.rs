//! Ops that move data between lanes, or between scalars and vectors.

use std::sync::Arc;

use super::arith::saturate;
use crate::{Scalar, Type};

/// In a permute, a lane whose value nothing depends on.
pub const ANY_LANE: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Vector {
    /// `(vectors…) -> vector`: lane `k` is lane `indices[k]` of the operands laid end to end. They share
    /// an element type, and may differ in length from each other and from the result.
    Permute(Arc<[u32]>),
    /// `(indices) -> vector`: each lane has the bits of the entry at its index, or junk if there is none. The
    /// indices are unsigned and as wide as the result's lanes, and can reach all the entries, of which there
    /// are a power of two.
    Lookup(Arc<[u64]>),
    /// `(indices, tables…) -> vector`: each lane is the one at its index among one or two tables laid end to end,
    /// modulo their length. All have a power of two lanes, and the indices are unsigned and as wide as the result's.
    Pick,
    /// `(vector, mask) -> vector` of a power of two lanes: those where the mask is true, in order, and then zeros.
    Compress,
    /// `(mask) -> i64`: how many of a power of two `bool` lanes are true.
    Count,
    /// `(a, b) -> vector` of as many bytes as each, in integers half as wide. The operands are signed, and each lane
    /// saturates. The lanes come in the order of [`Vector::packed_lanes`].
    Pack,
    /// `(scalar) -> vector` with that scalar in every lane.
    Splat,
    /// `(scalars…) -> vector` with one in each lane.
    Build,
    /// `(vector) -> scalar` from this lane.
    Extract(u32),
    /// `(count) -> mask` that is true in the lanes below `count`, which is any `i64`.
    FirstLanes,
    /// `(mask) -> bool`: whether some lane is true.
    Any,
}

impl Vector {
    /// The bytes of each operand that `Pack` takes in turn. Its operands are whole blocks of this size.
    pub const PACKED_BLOCK: u32 = 16;

    /// Where each lane of a `Pack` of this type comes from, among its operands laid end to end.
    pub fn packed_lanes(result: Type) -> impl Iterator<Item = u32> {
        let run = Vector::PACKED_BLOCK / result.scalar.bytes() / 2;
        (0..result.lanes)
            .map(move |lane| lane / run % 2 * (result.lanes / 2) + lane / run / 2 * run + lane % run)
    }

    /// The lanes of the result, given those of all operands laid end to end. [`ANY_LANE`] gives `unspecified`.
    pub fn evaluate(&self, lanes: &[u64], result: Type, unspecified: u64) -> Vec<u64> {
        match self {
            Vector::Permute(indices) => indices
                .iter()
                .map(|&index| lanes.get(index as usize).copied().unwrap_or(unspecified))
                .collect(),
            Vector::Lookup(entries) => lanes
                .iter()
                .map(|&index| entries.get(index as usize).copied().unwrap_or(unspecified))
                .collect(),
            Vector::Pick => {
                let (indices, tables) = lanes.split_at(result.lanes as usize);
                indices.iter().map(|&index| tables[index as usize % tables.len()]).collect()
            }
            Vector::Compress => {
                let (all, mask) = lanes.split_at(result.lanes as usize);
                let kept = all.iter().zip(mask).filter(|&(_, &truth)| truth != 0).map(|(&lane, _)| lane);
                kept.chain(std::iter::repeat(0)).take(all.len()).collect()
            }
            Vector::Count => vec![lanes.iter().filter(|&&lane| lane != 0).count() as u64],
            Vector::Pack => {
                let (wide, narrow) = (Scalar::integer(2 * result.scalar.bits(), true), result.scalar);
                let saturated = |index| saturate(wide.to_integer(lanes[index as usize]), narrow);
                Vector::packed_lanes(result).map(|index| narrow.wrap(saturated(index))).collect()
            }
            Vector::Splat => vec![lanes[0]; result.lanes as usize],
            Vector::Build => lanes.to_vec(),
            Vector::Extract(lane) => vec![lanes[*lane as usize]],
            Vector::FirstLanes => (0..i64::from(result.lanes))
                .map(|lane| if lane < lanes[0] as i64 { result.scalar.all_ones() } else { 0 })
                .collect(),
            Vector::Any => vec![lanes.iter().any(|&lane| lane != 0).into()],
        }
    }
}
