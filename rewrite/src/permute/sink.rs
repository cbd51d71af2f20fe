//! Moves a permute from the operands of an op to its result:
//! `op(permute(a), permute(b))` is `permute(op(a, b))`.

use egg::Id;
use nc_dialects::ANY_LANE;

use super::compose::{lanes, permute, repeated_scalar, splat};
use super::lane_wise;
use crate::egraph::{Graph, Node};

/// To save a permute, an op may work on up to this many times the lanes that it needs.
const MOST_WIDENING: u32 = 4;

pub fn sink(graph: &mut Graph, node: &Node) -> Vec<Id> {
    if lane_wise(graph, node).is_none() || !node.ty.is_vector() {
        return Vec::new();
    }
    let scalars: Vec<Option<Id>> = node.children.iter().map(|&child| repeated_scalar(graph, child)).collect();
    let varying: Vec<Id> = node
        .children
        .iter()
        .zip(&scalars)
        .filter_map(|(&child, scalar)| scalar.is_none().then_some(child))
        .collect();
    let Some(&first) = varying.first() else { return Vec::new() };
    let widening = if varying.iter().any(|&other| other != first) { MOST_WIDENING } else { 1 };
    let is_fit = |leader: &&Node| {
        leader.indices().is_some_and(|indices| !indices.contains(&ANY_LANE))
            && lengths(graph, leader).sum::<u32>() <= widening * node.ty.lanes
    };
    let leaders: Vec<Node> = graph.nodes(first).filter(is_fit).cloned().collect();
    leaders.iter().filter_map(|leader| past(graph, node, &scalars, leader)).collect()
}

/// The op on the sources of `leader`, permuted, if each operand is a splat or is permuted in the same way.
fn past(graph: &mut Graph, node: &Node, scalars: &[Option<Id>], leader: &Node) -> Option<Id> {
    let is_alike = |other: &&Node| {
        other.indices() == leader.indices() && lengths(graph, other).eq(lengths(graph, leader))
    };
    let sources_of = |(&child, scalar): (&Id, &Option<Id>)| match scalar {
        Some(_) => Some(Vec::new()),
        None => graph.nodes(child).find(is_alike).map(|alike| alike.children.to_vec()),
    };
    let sources: Vec<Vec<Id>> = node.children.iter().zip(scalars).map(sources_of).collect::<Option<_>>()?;
    let mut results = Vec::new();
    for (position, &source) in leader.children.iter().enumerate() {
        let ty = node.ty.scalar.by(graph[source].ty.lanes);
        let operand = |(sources, scalar): (&Vec<Id>, &Option<Id>)| {
            scalar.map_or_else(|| sources[position], |scalar| splat(graph, scalar, ty.lanes))
        };
        let operands: Vec<Id> = sources.iter().zip(scalars).map(operand).collect();
        results.push(graph.arith(node.arith()?, &operands, ty, node.model));
    }
    let lanes = lanes(graph, leader, |source| results[source])?;
    Some(permute(graph, lanes))
}

fn lengths(graph: &Graph, node: &Node) -> impl Iterator<Item = u32> {
    node.children.iter().map(|&child| graph[child].ty.lanes)
}
