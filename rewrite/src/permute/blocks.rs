//! Parts fields within each half of a register, for a target on which crossing the middle takes a shuffle
//! of its own. That leaves every field in the same wrong order. The permute that mends it can then pass
//! the arithmetic, to be done once for each result, or to cancel where the results are interleaved again.

use egg::Id;
use nc_dialects::{Scalar, Target, Vector};

use super::compose::permute;
use crate::egraph::{Graph, Head, Node};

/// A register of two blocks.
const REGISTER_BYTES: u32 = 32;

/// Whether a target's registers are two blocks, and fields are cheaper to take within them.
pub fn has_blocks(target: &Target) -> bool {
    let register = Scalar::F32.by(target.lanes(4));
    let cost = |records: Vec<u32>| {
        let kind = Vector::Permute(records.into_iter().map(|record| 2 * record).collect()).into();
        target.instructions.cost(&kind, &[register; 2], &[], Some(register)).map(|cost| cost.throughput)
    };
    target.vector_bytes == REGISTER_BYTES
        && cost((0..register.lanes).map(|lane| record(lane, register.lanes, 2)).collect())
            < cost((0..register.lanes).collect())
}

pub fn part_within_blocks(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let (Some(indices @ &[first, second, ..]), &[source]) = (node.indices(), &node.children[..]) else {
        return Vec::new();
    };
    let (stride, register) = (second.wrapping_sub(first), REGISTER_BYTES / node.ty.scalar.bytes());
    let is_field = stride.is_power_of_two()
        && (2..=register / 2).contains(&stride)
        && first < stride
        && indices.iter().zip(0..).all(|(&index, lane)| index == first + stride * lane);
    if !is_field
        || !node.ty.lanes.is_multiple_of(register)
        || !graph[source].is_given
        || node.ty.scalar == Scalar::Bool
    {
        return Vec::new();
    }
    let records: Vec<u32> = (0..node.ty.lanes).map(|lane| record(lane, register, stride)).collect();
    let parted =
        permute(graph, records.iter().map(|&record| Some((source, indices[record as usize]))).collect());
    let mut mending = vec![0; records.len()];
    records.iter().zip(0..).for_each(|(&record, lane)| mending[record as usize] = lane);
    vec![graph.add(Node::new(Head::Vector(Vector::Permute(mending.into())), &[parted], node.ty))]
}

/// The record whose field reaches a lane if each half draws on the same half of `stride` registers in turn.
fn record(lane: u32, register: u32, stride: u32) -> u32 {
    let (block, run) = (register / 2, register / 2 / stride);
    let (half, position) = (lane % register / block, lane % block);
    lane - lane % register + position / run * 2 * run + half * run + position % run
}
