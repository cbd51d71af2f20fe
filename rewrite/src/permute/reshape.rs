//! Reshapes the permutes that feed an op, where they are not alike enough to pass it as they are.

use egg::Id;
use nc_dialects::Arith;

use super::compose::{Lanes, own_lanes, permute};
use super::lane_wise;
use crate::egraph::{Graph, Node};

/// Splits a permute of part of a vector into one that takes that part as it lies and one that reorders it,
/// and lets the second pass the op: `op(reverse(low), b)` is `reverse(op(low, reverse(b)))`. This is tried
/// where the other operands lose a permute too, or are invariant.
pub fn decompose(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let Some((op, operands)) = operands(graph, node) else { return Vec::new() };
    let is_varying = |&(&child, _): &(&Id, _)| !graph[child].is_invariant;
    let mut varying = node.children.iter().zip(&operands).filter(is_varying).map(|(_, lanes)| lanes);
    let Some(leader) = varying.next() else { return Vec::new() };
    let mut order: Vec<usize> = (0..leader.len()).collect();
    order.sort_by_key(|&lane| leader[lane]);
    let reordered = |lanes: &Lanes<Id>| -> Lanes<Id> { order.iter().map(|&lane| lanes[lane]).collect() };
    if order.is_sorted() || !varying.chain([leader]).all(|lanes| is_slice(&reordered(lanes))) {
        return Vec::new();
    }
    let operands: Vec<Id> = operands.iter().map(|lanes| permute(graph, reordered(lanes))).collect();
    let result = graph.arith(op, &operands, node.ty, node.model);
    let mut restored = vec![None; order.len()];
    order.iter().zip(0..).for_each(|(&lane, position)| restored[lane] = Some((result, position)));
    vec![permute(graph, restored)]
}

/// Each lane of a commutative op may take its operands in either order. This gives the first operand the
/// lane that lies earlier, which undoes any mixing of the two.
pub fn commute_lanes(graph: &mut Graph, node: &Node) -> Vec<Id> {
    let Some((op, mut operands)) = operands(graph, node).filter(|(op, _)| op.is_commutative()) else {
        return Vec::new();
    };
    let [first, second, ..] = &mut operands[..] else { return Vec::new() };
    let is_mixed = |(a, b): (&Lanes<Id>, &Lanes<Id>)| a.iter().zip(b).any(|(a, b)| a < b);
    if !is_mixed((first, second)) || !is_mixed((second, first)) {
        return Vec::new();
    }
    first.iter_mut().zip(second).filter(|(a, b)| **a > **b).for_each(|(a, b)| std::mem::swap(a, b));
    let operands: Vec<Id> = operands.into_iter().map(|lanes| permute(graph, lanes)).collect();
    vec![graph.arith(op, &operands, node.ty, node.model)]
}

/// A lane-wise op on vectors that have no unspecified lanes, and where the lanes of each come from.
fn operands(graph: &Graph, node: &Node) -> Option<(Arith, Vec<Lanes<Id>>)> {
    let op = lane_wise(graph, node).filter(|_| node.ty.is_vector())?;
    node.children.iter().find(|&&child| graph.nodes(child).any(|node| node.indices().is_some()))?;
    let operands: Vec<Lanes<Id>> = node.children.iter().map(|&child| own_lanes(graph, child)).collect();
    operands.iter().all(|lanes| !lanes.contains(&None)).then_some((op, operands))
}

fn is_slice(lanes: &Lanes<Id>) -> bool {
    lanes.windows(2).all(|pair| pair[0].map(|(source, lane)| (source, lane + 1)) == pair[1])
}
