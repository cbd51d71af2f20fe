//! Which memory accesses in a loop may touch the same element, and how many iterations apart.
//!
//! Accesses whose subscripts differ only by constants form a family. Two families are compared once, and
//! their members are then matched through a hash table, so the work follows the number of dependences.

mod axes;
mod distinct;
mod family;
mod separate;

use std::cell::Cell;
use std::ops::ControlFlow;

use nc_dialects::{Control, Kind, Op, Value};
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Facts;
use axes::{Axes, Meeting};
use family::{Access, Family};

/// How many pairs of accesses the prover is asked about in one search. The rest are taken as dependent.
const MAX_PROOFS: u32 = 2048;

/// How many more [`Dependences::carried`] tries, since its failure is an error for the user.
const MAX_DEARER_PROOFS: u32 = 1 << 16;

/// How many pairs [`Dependences::max_lanes`] looks at, for each access, before it gives up and allows one lane.
const PAIRS_FOR_EACH_ACCESS: usize = 256;

/// Of more accesses than this with the very same subscripts, it looks at only the first and the last.
const MAX_REPEATS: usize = 32;

/// `sink` may touch an element after `source` has, and at least one of them writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependence {
    pub source: Op,
    pub sink: Op,
    pub kind: DependenceKind,
    pub distance: Distance,
}

impl Dependence {
    fn between(source: Access, sink: Access, distance: Distance) -> Dependence {
        let kind = match (source.family.writes, sink.family.writes) {
            (true, true) => DependenceKind::Output,
            (true, false) => DependenceKind::Flow,
            (false, _) => DependenceKind::Anti,
        };
        Dependence { source: source.member.op, sink: sink.member.op, kind, distance }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependenceKind {
    /// A write, then a read.
    Flow,
    /// A read, then a write.
    Anti,
    /// Two writes.
    Output,
}

/// How many iterations after its source the sink of a dependence runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    Zero,
    /// This many, which is at least one.
    Constant(u64),
    /// Any number from one up.
    Unknown,
}

/// At most `lanes` iterations may run together, because of `cause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneLimit {
    pub lanes: u64,
    pub cause: Dependence,
}

/// The dependences among the accesses anywhere inside one `For` or `Reduce`. Those between iterations
/// that are 2^47 or more apart, which exist only if a subscript wraps, are left out.
/// Scratch that is allocated inside the loop carries no dependence: whoever runs iterations together must give each a copy.
pub struct Dependences<'a> {
    facts: &'a Facts<'a>,
    looped: Op,
    families: Vec<Family>,
    /// The family of each access, and its place among the members.
    places: FxHashMap<Op, (usize, usize)>,
}

impl<'a> Dependences<'a> {
    pub fn new(facts: &'a Facts<'a>, looped: Op) -> Dependences<'a> {
        let function = facts.function();
        let ops = function.ops_within(function[looped].regions[0]);
        let families = family::gather(facts, looped, &ops);
        let mut places = FxHashMap::default();
        for (position, family) in families.iter().enumerate() {
            places.extend(family.members.iter().enumerate().map(|(k, member)| (member.op, (position, k))));
        }
        Dependences { facts, looped, families, places }
    }

    /// A node for each access, in program order, and an edge for each dependence.
    pub fn graph(&self) -> DiGraph<Op, Dependence> {
        let mut ops: Vec<Op> = self.places.keys().copied().collect();
        ops.sort_unstable_by_key(|&op| self.facts.before(op));
        let mut graph = DiGraph::new();
        let nodes: FxHashMap<Op, _> = ops.into_iter().map(|op| (op, graph.add_node(op))).collect();
        let _ = self.search(
            &FxHashSet::default(),
            usize::MAX,
            |_| true,
            |dependence| {
                graph.add_edge(nodes[&dependence.source], nodes[&dependence.sink], dependence);
                ControlFlow::Continue(())
            },
        );
        graph
    }

    /// How many consecutive iterations may run in lock step, one statement at a time. `None` if any
    /// number may. A store whose lanes hit one element must let the highest lane win.
    pub fn max_lanes(&self) -> Option<LaneLimit> {
        let limits = |dependence: &Dependence| {
            let Dependence { source, sink, distance, .. } = *dependence;
            distance != Distance::Zero
                && (self.facts.nesting().precedes(sink, source) || self.shared_loop(source, sink).is_some())
        };
        let mut tightest: Option<LaneLimit> = None;
        let _ = self.search(&self.repeats(), PAIRS_FOR_EACH_ACCESS * self.places.len(), limits, |cause| {
            let lanes = if let Distance::Constant(lanes) = cause.distance { lanes } else { 1 };
            if tightest.is_none_or(|limit| lanes < limit.lanes) {
                tightest = Some(LaneLimit { lanes, cause });
            }
            if lanes == 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        tightest
    }

    /// A dependence between different iterations, if there may be one.
    pub fn carried(&self) -> Option<Dependence> {
        let (is_carried, mut found) = (|dependence: &Dependence| dependence.distance != Distance::Zero, None);
        let mut proofs = 0..MAX_DEARER_PROOFS;
        let _ = self.search(&FxHashSet::default(), usize::MAX, is_carried, |dependence| {
            let ops = [dependence.source, dependence.sink];
            let [source, sink] = ops.map(|op| self.access(op));
            if proofs.next().is_some()
                && self.compare(source, sink, dependence.distance, |comparison| {
                    self.are_distinct(ops, comparison)
                })
            {
                return ControlFlow::Continue(());
            }
            found = Some(dependence);
            ControlFlow::Break(())
        });
        found
    }

    /// Whether two accesses in the loop may touch the same element within one iteration.
    pub fn may_alias(&self, a: Op, b: Op) -> bool {
        let [first, second] = self.in_order([a, b].map(|op| self.access(op)));
        first.family.may_overlap(second.family, self.facts.function()) && {
            let axes = Axes::new(self, first.family, second.family);
            axes.key(first.member) == axes.key(second.member)
                && matches!(axes.meeting(first, second), Meeting::Anywhen | Meeting::After(0))
                && !self.are_separate(first, second, Distance::Zero)
        }
    }

    /// The accesses in the middle of a long series with the same subscripts. The ends limit lanes as much.
    fn repeats(&self) -> FxHashSet<Op> {
        let mut series: FxHashMap<_, Vec<Op>> = FxHashMap::default();
        for (position, family) in self.families.iter().enumerate() {
            for member in family.members.iter().filter(|_| family.members.len() > MAX_REPEATS) {
                if self.facts.nesting().innermost_loop(member.op) == Some(self.looped) {
                    series.entry((position, &member.offsets)).or_default().push(member.op);
                }
            }
        }
        let long = series.values().filter(|ops| ops.len() > MAX_REPEATS);
        long.flat_map(|ops| &ops[1..ops.len() - 1]).copied().collect()
    }

    /// Hands `found` each dependence that would be `wanted`, until it breaks off. Once it has looked at so
    /// many `pairs`, it takes the next ones as dependent at any distance.
    fn search(
        &self,
        skipped: &FxHashSet<Op>,
        pairs: usize,
        wanted: impl Fn(&Dependence) -> bool,
        mut found: impl FnMut(Dependence) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // What is proved of one access says nothing of those that it stands for.
        let mut proofs = 0..if skipped.is_empty() { MAX_PROOFS } else { 0 };
        let left = Cell::new(pairs);
        let spend = |pairs: usize| left.replace(left.get().saturating_sub(pairs)) > 0;
        let mut consider = |axes: &Axes, pair: [Access; 2]| {
            if !spend(1) {
                return found(Dependence::between(pair[0], pair[1], Distance::Unknown));
            }
            for (source, sink, distance) in self.candidates(axes, pair) {
                let dependence = Dependence::between(source, sink, distance);
                let is_certain = distance == Distance::Zero && axes.are_uniform();
                if wanted(&dependence)
                    && (is_certain || proofs.next().is_none() || !self.are_separate(source, sink, distance))
                {
                    found(dependence)?;
                }
            }
            ControlFlow::Continue(())
        };
        for (position, writers) in self.families.iter().enumerate().filter(|(_, family)| family.writes) {
            for (other_position, others) in self.families.iter().enumerate() {
                let is_repeat = others.writes && other_position < position;
                if !is_repeat && writers.may_overlap(others, self.facts.function()) {
                    let axes = Axes::new(self, writers, others);
                    if !spend(writers.members.len() + others.members.len()) {
                        consider(
                            &axes,
                            [writers, others].map(|family| Access { family, member: &family.members[0] }),
                        )?;
                    }
                    axes.join(writers, others, skipped, |pair| consider(&axes, pair))?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Each source, sink and distance that the constants in two accesses' subscripts allow.
    fn candidates<'s>(&self, axes: &Axes, pair: [Access<'s>; 2]) -> Vec<(Access<'s>, Access<'s>, Distance)> {
        let [first, second] = self.in_order(pair);
        let is_one = first.member.op == second.member.op;
        let meeting = axes.meeting(first, second);
        let mut found = Vec::new();
        if matches!(meeting, Meeting::Anywhen | Meeting::After(0)) {
            let repeats = self.shared_loop(first.member.op, second.member.op).is_some();
            found.extend((!is_one).then_some((first, second, Distance::Zero)));
            found.extend(repeats.then_some((second, first, Distance::Zero)));
        }
        match meeting {
            _ if first.family.is_local && second.family.is_local => {}
            Meeting::Never | Meeting::After(0) => {}
            Meeting::After(count @ 1..) => found.push((first, second, Distance::Constant(count as u64))),
            Meeting::After(count) => found.push((second, first, Distance::Constant(-count as u64))),
            Meeting::Anywhen => {
                found.push((second, first, Distance::Unknown));
                found.extend((!is_one).then_some((first, second, Distance::Unknown)));
            }
        }
        found
    }

    fn access(&self, op: Op) -> Access<'_> {
        let (family, member) = self.places[&op];
        Access { family: &self.families[family], member: &self.families[family].members[member] }
    }

    fn in_order<'s>(&self, [a, b]: [Access<'s>; 2]) -> [Access<'s>; 2] {
        if self.facts.nesting().precedes(b.member.op, a.member.op) { [b, a] } else { [a, b] }
    }

    /// The outermost loop inside this one that holds both ops.
    fn shared_loop(&self, a: Op, b: Op) -> Option<Op> {
        let nesting = self.facts.nesting();
        let inner = nesting.enclosing(a).take_while(|&outer| outer != self.looped);
        inner
            .filter(|&outer| self.facts.function()[outer].kind.is_loop() && nesting.contains(outer, b))
            .last()
    }

    /// The index and the step. Only a `For` has both, and only a `For` may write.
    fn counter(&self) -> Option<(Value, Value)> {
        let function = self.facts.function();
        let data = &function[self.looped];
        matches!(data.kind, Kind::Control(Control::For(_)))
            .then(|| (function[data.regions[0]].parameters[0], data.operands[2]))
    }
}
