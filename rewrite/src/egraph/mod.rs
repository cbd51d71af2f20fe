//! Equality saturation over the pure ops of one region at a time.
//!
//! A region becomes a [`Graph`] (`import`), the rules of a [`Phase`] add other ways to compute its values,
//! and the cheapest DAG (`extract`) replaces the region's ops (`emit`) if it costs less than they do.
//! Limits count nodes and rounds, never time, so the output does not depend on the machine's load.

mod accesses;
mod emit;
mod extract;
mod facts;
mod graph;
mod import;
mod rule;
mod select;
#[cfg(test)]
pub mod testing;

use egg::Id;
use nc_analysis::{Nesting, Ranges};
use nc_dialects::{Dialect, Function, OpData, Region, Target, rebuild};

use crate::timing::Timing;
use crate::{Costs, dce};
use accesses::Accesses;
use emit::Replacements;
use extract::Prices;
pub use graph::{Graph, Head, Node};
use import::Import;
pub use rule::{Match, Rule, RuleSet, rule};

/// A graph may grow to this many times its first size, plus [`SPARE_SIZE`].
const GROWTH: usize = 8;
const SPARE_SIZE: usize = 1000;

/// Adds classes that equal a node to the graph, and returns them.
pub type Offer = fn(&mut Graph, &Node) -> Vec<Id>;

/// Rules that run together.
pub struct Phase {
    /// A region is left alone unless this is true of one of its ops.
    pub may_rewrite: fn(&Function, &OpData) -> bool,
    /// So is a region of which this is true.
    pub is_settled: fn(&Function, Region) -> bool,
    pub offers: &'static [Offer],
    /// How often each node is visited, at most.
    pub rounds: usize,
}

pub fn optimise(function: &Function, target: &Target, phase: &Phase) -> Function {
    improve(function, target, phase, None).unwrap_or_else(|| function.clone())
}

/// `None` if nothing cheaper is found. The guards of rules may ask for `ranges`.
pub fn improve(
    function: &Function,
    target: &Target,
    phase: &Phase,
    ranges: Option<&Ranges>,
) -> Option<Function> {
    function.ops_in(&[function.body]).find(|&op| (phase.may_rewrite)(function, &function[op]))?;
    let (nesting, uses) = (Nesting::new(function), function.use_counts());
    let timing = (function.dialect == Dialect::Numeric).then(|| Timing::new(function, &nesting));
    let mut costs = Costs::new(target);
    let mut replacements = Replacements::default();
    let inner = function.ops_within(function.body).into_iter().flat_map(|op| &function[op].regions);
    for &region in inner.chain([&function.body]) {
        if !function[region].ops.iter().any(|&op| (phase.may_rewrite)(function, &function[op]))
            || (phase.is_settled)(function, region)
        {
            continue;
        }
        let mut import = Import::new(function, &nesting, &uses, region);
        import.add_facts(ranges, timing.as_ref());
        if saturate(&mut import.graph, phase) {
            let accesses = Accesses::new(function, target, region, &import);
            let mut prices = Prices { costs: &mut costs, accesses, lanes: import.likely_lanes(target) };
            replacements.extend(extract::cheaper(&import, &mut prices));
        }
    }
    (!replacements.is_empty()).then(|| dce(&rebuild(function, &mut replacements)))
}

/// Returns whether any rule found something new. A round also visits the nodes that it adds, so one is
/// enough to follow a rewrite down a whole expression.
fn saturate(graph: &mut Graph, phase: &Phase) -> bool {
    let limit = GROWTH * graph.size() + SPARE_SIZE;
    for round in 0..phase.rounds {
        let mut changed = false;
        let mut next = 0;
        while next < graph.node_count() && graph.size() < limit {
            let id = Id::from(next);
            next += 1;
            let node = graph.node(id);
            if graph[id].is_given || graph.is_circular(id, &node) {
                continue;
            }
            graph.locate(id);
            for offer in phase.offers {
                for equal in offer(graph, &node) {
                    changed |= graph.union(id, equal);
                }
            }
        }
        if !changed {
            return round > 0;
        }
        graph.rebuild();
    }
    true
}
