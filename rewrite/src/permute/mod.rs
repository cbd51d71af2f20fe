//! Merges permutes, and moves them to where they cancel or fall on invariants.
//!
//! Every rule in the e-graph is exact. An unspecified lane stays unspecified on both sides of each, so no
//! class mixes nodes that define a lane with nodes that do not. Before those, `align` and `accumulate` reshape
//! the sums that may be reordered, so that more permutes cancel.

mod accumulate;
mod align;
mod blocks;
mod compose;
mod distribute;
mod reduce;
mod reshape;
mod sink;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use nc_dialects::{Arith, Function, Kind, OpData, Region, Target, Value, Vector};
use rustc_hash::FxHashSet;

use crate::egraph::{Graph, Match, Node, Offer, Phase, RuleSet, optimise, rule};

pub(crate) use distribute::unit;

/// The most shuffles between two computations that a region may have for the rules to be tried on it.
const MOST_INNER_SHUFFLES: usize = 8;

/// The first is only for some targets.
const OFFERS: &[Offer] = &[
    blocks::part_within_blocks,
    compose::compose,
    compose::extract,
    distribute::distribute,
    distribute::flip_signs,
    sink::sink,
    reshape::decompose,
    reshape::commute_lanes,
    reduce::reduce,
    |graph, node| SIGNS.offer(graph, node),
];

pub fn permutes(function: &Function, target: &Target) -> Function {
    let phase = Phase {
        may_rewrite: |_, data| indices(data).is_some(),
        is_settled: is_network,
        offers: if blocks::has_blocks(target) { OFFERS } else { &OFFERS[1..] },
        rounds: 2,
    };
    let aligned = align::align_sums(function);
    let function = aligned.as_ref().unwrap_or(function);
    optimise(accumulate::interleave_accumulators(function).as_ref().unwrap_or(function), target, &phase)
}

/// Lanes across iterations only need permutes next to reads and writes. Many in between come from packing,
/// which has chosen them all together, and better than rules that see a few at a time.
fn is_network(function: &Function, region: Region) -> bool {
    let computes = |data: &OpData| matches!(data.kind, Kind::Arith(_));
    let ops = function[region].ops.iter().map(|&op| &function[op]);
    let operands: FxHashSet<Value> =
        ops.filter(|data| computes(data)).flat_map(|data| data.operands.clone()).collect();
    let shuffles = function[region].ops.iter().map(|&op| &function[op]).filter(|data| {
        indices(data).is_some_and(|indices| !is_run(indices))
            && operands.contains(&data.results[0])
            && data.operands.iter().any(|&source| function.producer(source).is_some_and(computes))
    });
    shuffles.count() > MOST_INNER_SHUFFLES
}

/// Whether each index is one more than the last.
fn is_run(indices: &[u32]) -> bool {
    indices.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == 1)
}

/// Where some lanes add and others subtract, `distribute` multiplies by signs. An invariant absorbs them.
#[rustfmt::skip]
static SIGNS: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new([
    rule("signs-into-factor", "(mul (mul ?a ?b) ?c)", "(mul ?a (mul ?b ?c))").when(absorbs_signs),
    rule("signs-into-divisor", "(mul (div ?a ?b) ?c)", "(div ?a (mul ?b ?c))").on(|ty| ty.is_float()).when(absorbs_signs),
]));

fn absorbs_signs(m: &Match) -> bool {
    let signs = [false, true].map(|negative| distribute::unit(m.result, negative));
    m["?b"].is_invariant && m.all_lanes("?c", |bits| signs.contains(&bits))
}

/// The op of a node that a permute may pass: it acts on each lane alone, and is safe on any value.
fn lane_wise(graph: &Graph, node: &Node) -> Option<Arith> {
    let op = node.arith()?;
    let may_trap = matches!(op, Arith::Div | Arith::Rem) && !node.ty.scalar.is_float();
    (!may_trap && graph[node.children[0]].ty.lanes == node.ty.lanes).then_some(op)
}

/// The indices of a permute.
fn indices(data: &OpData) -> Option<&[u32]> {
    if let Kind::Vector(Vector::Permute(indices)) = &data.kind { Some(indices) } else { None }
}
