//! How large the values of each group get, and so how many bits it needs before its binary point.

use nc_analysis::errors::Report;
use nc_dialects::{Arith, ArithShape, Kind, Op, Value};
use petgraph::unionfind::UnionFind;

use crate::graph::{Graph, Role, Use};

/// Room for the errors that narrower types add. It also keeps a saturated value outside each range that is checked.
const MARGIN: f64 = 1.01;

/// The bits that a group may give up to share the format of its neighbours.
const MOST_SHARED_BITS: i64 = 3;

/// More bits before the point than this would leave a 64-bit format with none for ordinary values.
const MOST_WHOLE_BITS: i64 = 64;
const FEWEST_WHOLE_BITS: i64 = -32;

#[derive(Clone)]
pub struct Scales {
    /// For each group: the greatest size that it computes, and the greatest that it has to hold.
    pub computed: Vec<f64>,
    pub held: Vec<f64>,
    /// With the sign. `None` if there is no such limit.
    pub whole_bits: Vec<Option<i64>>,
    /// The same for all groups that share their format.
    pub families: Vec<usize>,
}

/// That of a value where it is defined, or at one user. Code that never runs has none.
pub fn size(report: &Report, value: Value, user: Option<Op>) -> f64 {
    report.values.get(&(value, user)).map_or(0.0, |[low, high]| high.max(-low))
}

pub fn whole_bits(size: f64) -> Option<i64> {
    let bits = ((size * MARGIN).log2().floor() + 2.0).max(FEWEST_WHOLE_BITS as f64);
    (bits <= MOST_WHOLE_BITS as f64).then_some(bits as i64)
}

impl Scales {
    /// If errors count, no value may saturate. Otherwise one may that a check of its range is sure to stop.
    pub fn new(graph: &Graph, report: &Report, counts_errors: bool) -> Scales {
        let defined =
            |values: &[Value]| values.iter().map(|&value| size(report, value, None)).fold(0.0, f64::max);
        let mut computed: Vec<f64> = graph.groups.iter().map(|group| defined(&group.values)).collect();
        let mut picks = vec![0.0_f64; computed.len()];
        for found in &graph.uses {
            let size = size_of_use(graph, report, found);
            if found.role != Role::Factor {
                computed[found.to] = computed[found.to].max(size);
            }
            if graph.group(found.value) != Some(found.to)
                && (size.is_finite() || graph.group(found.value).is_some())
            {
                picks[found.to] = picks[found.to].max(size);
            }
        }
        let (needed, mut held) = (needed(graph, report), computed.clone());
        for (group, held) in held.iter_mut().enumerate() {
            if only_picks(graph, group) && needed[group].is_finite() {
                // The infinity that a `maximum` starts from may become the lowest value.
                *held = held.min(picks[group]);
            } else if !counts_errors && needed[group] > 0.0 && !graph.is_source(group) {
                *held = held.min(needed[group]);
            }
        }
        let mut scales = Scales { computed, held, whole_bits: Vec::new(), families: Vec::new() };
        scales.share(graph, counts_errors);
        scales
    }

    /// Gives neighbours one format where that costs few bits, which saves a shift between them.
    pub fn share(&mut self, graph: &Graph, shares_inputs: bool) {
        let own: Vec<Option<i64>> = self.held.iter().map(|&size| whole_bits(size)).collect();
        let (mut sets, mut spreads) = (
            UnionFind::<usize>::new(own.len()),
            own.iter().map(|bits| bits.map(|bits| [bits; 2])).collect::<Vec<_>>(),
        );
        let leaving = |group: usize| graph.edges.iter().filter(move |edge| edge.from == group);
        for edge in graph.edges.iter().rev().filter(|edge| !edge.is_factor) {
            let [from, to] = [edge.from, edge.to].map(|group| sets.find(group));
            let is_free = [edge.from, edge.to].iter().all(|&group| graph.groups[group].wish.is_none());
            let Some((a, b)) = spreads[from].zip(spreads[to]).filter(|_| is_free) else { continue };
            // A product is rounded to whatever format its one user has, so it loses nothing more.
            let mut ops = graph.arithmetic(edge.from).peekable();
            let is_rounded_anyway = ops.peek().is_some()
                && ops.all(|(_, op)| op.mixes_formats())
                && leaving(edge.from).count() == 1;
            let joined =
                [if is_rounded_anyway && a[1] <= b[1] { b[0] } else { a[0].min(b[0]) }, a[1].max(b[1])];
            let stays_apart = graph.is_source(edge.from)
                && (!shares_inputs || leaving(edge.from).any(|edge| edge.is_factor));
            if joined[1] - joined[0] <= MOST_SHARED_BITS && !stays_apart {
                sets.union(from, to);
                spreads[sets.find(from)] = Some(joined);
            }
        }
        self.families = sets.into_labeling();
        self.whole_bits = self.families.iter().map(|&family| spreads[family].map(|[_, most]| most)).collect();
    }
}

/// What a region yields is seen only where it is defined.
pub fn size_of_use(graph: &Graph, report: &Report, found: &Use) -> f64 {
    let is_operand = graph.function[found.user].operands.contains(&found.value)
        && graph.function[found.user].regions.is_empty();
    size(report, found.value, is_operand.then_some(found.user))
}

fn only_picks(graph: &Graph, group: usize) -> bool {
    let picks = |op: Arith| {
        matches!(op, Arith::Min | Arith::Max | Arith::Select) || op.shape() == ArithShape::Compare
    };
    let own = &graph.groups[group];
    !own.is_memory && own.parameters.is_empty() && graph.arithmetic(group).all(|(_, op)| picks(op))
}

/// For each group, the greatest size at which one of its values has to be right. Beyond that it is only compared with
/// a constant, or handed on.
fn needed(graph: &Graph, report: &Report) -> Vec<f64> {
    let (function, mut needed) = (graph.function, vec![0.0_f64; graph.groups.len()]);
    let mut copies = Vec::new();
    for found in &graph.uses {
        let (data, size) = (&function[found.user], size_of_use(graph, report, found));
        let is_compared = matches!(data.kind, Kind::Arith(op) if op.shape() == ArithShape::Compare)
            && data.operands.iter().any(|&operand| function.constant(operand).is_some());
        let is_output = data.results.is_empty() && !graph.groups[found.to].parameters.is_empty();
        let from = graph.group(found.value);
        let needs = match found.role {
            _ if from == Some(found.to) && only_picks(graph, found.to) => continue,
            _ if is_compared && from.is_some() => continue,
            Role::Copied if !is_output => {
                copies.extend(from.map(|from| (from, found.to, size)));
                continue;
            }
            Role::Factor => [from, None],
            Role::Copied | Role::Aligned => [from, Some(found.to)],
        };
        needs.into_iter().flatten().for_each(|group| needed[group] = needed[group].max(size));
    }
    for _ in 0..graph.groups.len() {
        copies.iter().for_each(|&(from, to, size)| needed[from] = needed[from].max(needed[to].min(size)));
    }
    needed
}

/// That which the format of a value's group has to hold, or that of a constant.
pub fn size_of(graph: &Graph, scales: &Scales, value: Value) -> f64 {
    graph
        .group(value)
        .map_or_else(|| crate::plan::number(graph.function, value).abs(), |group| scales.held[group])
}
