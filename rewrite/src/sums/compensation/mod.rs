//! Keeps compensated arithmetic as it is written, in every model.
//!
//! Kahan's sum, TwoSum and TwoProduct recover a rounding error by adding a value to its own negative,
//! which in real numbers gives nothing. So wherever a value reaches the two sides of an addition with
//! opposite signs, every op on the way becomes [`Provision::Compensated`] and loses its licences, so that no later pass touches it.

mod cells;
mod flow;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{Arith, FpModel, Function, Kind, Op, Provision, Value};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{EdgeReference, NodeIndex};
use petgraph::visit::{Dfs, EdgeRef, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_zero;
use flow::{Flow, Link};

/// How often the searches may come to a vertex, on average. In a long sum with shared terms each of them
/// covers most of the graph, so past this all that the remaining sources reach is kept.
const VISITS_FOR_EACH_VERTEX: usize = 64;

pub fn keep_compensation(function: &Function) -> Function {
    let mut kept = function.clone();
    let ops = function.ops_within(function.body);
    let may_change = |op: Op| function[op].model.may_reorder() || function[op].model.may_fuse();
    if !ops.iter().any(|&op| may_change(op)) {
        return kept;
    }
    let (flow, nesting) = (flow::of(function), Nesting::new(function));
    let forks =
        |&vertex: &NodeIndex| flow.edges(vertex).nth(1).is_some() && !is_zero(function, flow[vertex].value);
    let sources: Vec<NodeIndex> = flow.node_indices().filter(forks).collect();
    let mut is_kept = SecondaryMap::new();
    let (mut visits, mut unsearched) = (0, Dfs::empty(&flow));
    for sources in sources.chunks(u64::BITS as usize) {
        if visits > VISITS_FOR_EACH_VERTEX * flow.node_count() {
            unsearched.stack.extend(sources);
            continue;
        }
        let mut search = Search { flow: &flow, nesting: &nesting, sources, reached: FxHashMap::default() };
        search.spread();
        search.paths_to_meetings().for_each(|vertex| is_kept[flow[vertex].value] = true);
        visits += search.reached.len();
    }
    unsearched.iter(&flow).for_each(|vertex| is_kept[flow[vertex].value] = true);
    keep_split_products(function, &ops, &mut is_kept);
    // An element of an array expression is computed anew by each statement that uses it.
    let is_on_the_way = |op: &&Op| function[**op].results.iter().any(|&result| is_kept[result]);
    let origin = |op: Op| (function[op].span, &function[op].kind);
    let origins: FxHashSet<_> = ops.iter().filter(is_on_the_way).map(|&op| origin(op)).collect();
    for op in ops.into_iter().filter(|&op| may_change(op) && origins.contains(&origin(op))) {
        // `x - x` itself recovers no error, so it may still be taken as zero where values are finite.
        let data = &function[op];
        let is_zero = data.kind == Arith::Sub.into()
            && data.operands[0] == data.operands[1]
            && data.model.has(Provision::Finite);
        kept[op].model =
            FpModel::CONSISTENT.with(if is_zero { Provision::Finite } else { Provision::Compensated });
    }
    kept
}

/// Without `fma`, TwoProduct splits both factors by compensated additions, and sums the products of the
/// parts. No value meets itself in that sum, and yet it is only exact as written.
fn keep_split_products(function: &Function, ops: &[Op], is_kept: &mut SecondaryMap<Value, bool>) {
    let adds = |kind: &Kind| matches!(kind, Kind::Arith(Arith::Add | Arith::Sub));
    let mut is_exact: SecondaryMap<Value, bool> = SecondaryMap::new();
    for data in ops.iter().map(|&op| &function[op]) {
        let is_part =
            |&factor: &Value| is_kept[factor] && function.producer(factor).is_some_and(|sum| adds(&sum.kind));
        if data.kind == Arith::Mul.into() {
            is_exact[data.results[0]] = data.operands.iter().all(is_part);
        } else if adds(&data.kind) && data.operands.iter().any(|&term| is_exact[term]) {
            is_exact[data.results[0]] = true;
            data.operands.iter().chain(&data.results).for_each(|&value| is_kept[value] = true);
        }
    }
}

/// A bit for each source that reaches a value: by whether it is from an earlier iteration, and by sign.
#[derive(Clone, Copy, Default, PartialEq)]
struct Reach([[u64; 2]; 2]);

impl Reach {
    fn any(self) -> u64 {
        self.0.as_flattened().iter().fold(0, |all, bits| all | bits)
    }

    fn union(self, other: Reach) -> Reach {
        Reach([0, 1].map(|age| [0, 1].map(|sign| self.0[age][sign] | other.0[age][sign])))
    }

    /// The sources that the two have with opposite signs.
    fn cancels(self, other: Reach) -> u64 {
        self.0.iter().zip(other.0).fold(0, |all, (a, b)| all | a[0] & b[1] | a[1] & b[0])
    }
}

/// Follows up to 64 sources at once.
struct Search<'s> {
    flow: &'s Flow,
    nesting: &'s Nesting<'s>,
    sources: &'s [NodeIndex],
    reached: FxHashMap<NodeIndex, Reach>,
}

impl Search<'_> {
    fn spread(&mut self) {
        let own = |(bit, &source): (usize, &NodeIndex)| (source, Reach([[1 << bit, 0], [0, 0]]));
        self.reached.extend(self.sources.iter().enumerate().map(own));
        // Vertices are numbered in program order, so this visits most of them once.
        let mut pending: BTreeSet<NodeIndex> = self.sources.iter().copied().collect();
        while let Some(vertex) = pending.pop_first() {
            for edge in self.flow.edges_directed(vertex, Outgoing) {
                let before = self.reach(edge.target());
                let after = before.union(self.along(edge));
                if after != before {
                    self.reached.insert(edge.target(), after);
                    pending.insert(edge.target());
                }
            }
        }
    }

    /// The additions in which a source meets itself, and all that lies between it and them.
    fn paths_to_meetings(&self) -> impl Iterator<Item = NodeIndex> {
        let meeting = |&vertex: &NodeIndex| {
            let mut sides = self.flow.edges_directed(vertex, Incoming).map(|edge| self.along(edge));
            self.flow[vertex].adds.then(|| Some((vertex, sides.next()?.cancels(sides.next()?))))?
        };
        let mut pending: Vec<(NodeIndex, u64)> = self.reached.keys().filter_map(meeting).collect();
        let mut marked: FxHashMap<NodeIndex, u64> = FxHashMap::default();
        while let Some((vertex, sources)) = pending.pop() {
            let fresh = sources & self.reach(vertex).any() & !marked.get(&vertex).unwrap_or(&0);
            if fresh != 0 {
                *marked.entry(vertex).or_default() |= fresh;
                pending
                    .extend(self.flow.neighbors_directed(vertex, Incoming).map(|earlier| (earlier, fresh)));
            }
        }
        marked.into_keys()
    }

    fn reach(&self, vertex: NodeIndex) -> Reach {
        self.reached.get(&vertex).copied().unwrap_or_default()
    }

    /// What an edge delivers.
    fn along(&self, edge: EdgeReference<Link>) -> Reach {
        let Reach([now, earlier]) = self.reach(edge.source());
        match *edge.weight() {
            Link::Same => Reach([now, earlier]),
            Link::Negated => Reach([[now[1], now[0]], [earlier[1], earlier[0]]]),
            Link::NextIteration(repeats) => {
                let varies = |&source: &NodeIndex| self.nesting.defines(repeats, self.flow[source].value);
                let aged =
                    self.sources.iter().rev().fold(0, |bits, source| bits << 1 | u64::from(varies(source)));
                Reach([now.map(|bits| bits & !aged), [0, 1].map(|sign| earlier[sign] | now[sign] & aged)])
            }
        }
    }
}
