//! Merges permutes, and moves them to where they cancel or fall on invariants.
//!
//! Every rule in the e-graph is exact. An unspecified lane stays unspecified on both sides of each, so no
//! class mixes nodes that define a lane with nodes that do not. Before those, `align` and `accumulate` reshape
//! the sums that may be reordered, so that more permutes cancel.

mod accumulate;
mod align;
mod compose;
mod distribute;
mod sink;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use nc_dialects::{Arith, Function, Kind, OpData, Target, Vector};

use crate::egraph::{Graph, Match, Node, Phase, RuleSet, optimise, rule};

pub(crate) use distribute::unit;

const PHASE: Phase = Phase {
    may_rewrite: |_, data| indices(data).is_some(),
    offers: &[
        compose::compose,
        compose::extract,
        distribute::distribute,
        distribute::flip_signs,
        sink::sink,
        |graph, node| SIGNS.offer(graph, node),
    ],
    rounds: 2,
};

pub fn permutes(function: &Function, target: &Target) -> Function {
    let aligned = align::align_sums(function);
    let function = aligned.as_ref().unwrap_or(function);
    optimise(accumulate::interleave_accumulators(function).as_ref().unwrap_or(function), target, &PHASE)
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
