//! Finds a run of loops that lie directly inside each other.

use nc_analysis::Facts;
use nc_dialects::{Control, Demand, Function, Kind, Memory, Op, Value};
use rustc_hash::FxHashSet;

use super::legality::Distances;
use super::triangle::Triangle;
use super::writes::{Writes, can_move, few_within, within};
use crate::sums::Sums;

pub struct Band<'a> {
    pub facts: &'a Facts<'a>,
    pub sums: &'a Sums<'a>,
    /// Outermost first. Only a lone one may carry values. Their bounds are known before the first, but for a triangle's.
    pub loops: Vec<Op>,
    /// What runs at each point: what stood before each inner loop of the band, and the body of the last.
    pub ops: Vec<Op>,
    /// How a bound of the last loop follows the index of the one before.
    pub triangle: Option<Triangle>,
    /// For each loop, whether two iterations that differ in its index never meet, whatever the other indices.
    /// Such a loop can move anywhere in the band.
    pub is_free: Vec<bool>,
    pub writes: Writes,
    /// `None` if something other than dependences fixes the order of the iterations.
    pub distances: Option<Distances>,
}

impl<'a> Band<'a> {
    /// The longest band that starts at a loop, and then the one that leaves its innermost loop out.
    pub fn all(facts: &'a Facts<'a>, sums: &'a Sums<'a>, first: Op) -> Vec<Band<'a>> {
        let Some(longest) = Band::of(facts, sums, first, usize::MAX) else { return Vec::new() };
        let shortens =
            longest.loops.len() > 1 && (longest.inner_loops().is_empty() || longest.triangle.is_some());
        let shorter = shortens.then(|| Band::of(facts, sums, first, longest.loops.len() - 1)).flatten();
        [longest].into_iter().chain(shorter).collect()
    }

    fn of(facts: &'a Facts<'a>, sums: &'a Sums<'a>, first: Op, most_loops: usize) -> Option<Band<'a>> {
        let function = facts.function();
        let all = few_within(function, &[Some(first).filter(|&op| is_plain(function, op))?])?;
        if all.iter().any(|&op| function[op].kind.threads().is_some()) {
            return None;
        }
        all[1..].iter().find(|&&op| function[op].kind.is_loop())?;
        let (writes, is_movable) = (Writes::of(function, &all), all.iter().all(|&op| can_move(function, op)));
        let (loops, ops, is_free) = (vec![first], Vec::new(), Vec::new());
        let mut band = Band { facts, sums, loops, ops, triangle: None, is_free, writes, distances: None };
        while is_movable && band.loops.len() < most_loops && band.grow() {}
        band.ops.extend(band.body());
        band.distances = is_movable.then(|| Distances::of(&band));
        band.is_free = band.free_loops();
        Some(band)
    }

    /// Takes in one more loop, if what stands before it can be done at each point.
    fn grow(&mut self) -> bool {
        let function = self.function();
        let Some((&inner, before)) = self.body().split_last() else { return false };
        let fits = self.triangle.is_none()
            && is_plain(function, inner)
            && [self.loops[0], inner].iter().all(|&op| function[op].results.is_empty())
            && before.iter().all(|&op| self.writes.can_repeat(function, op));
        if !fits {
            return false;
        }
        if !function[inner].operands.iter().all(|&bound| self.is_invariant(bound)) {
            self.triangle = Triangle::of(self, inner);
            if self.triangle.is_none() {
                return false;
            }
        }
        self.ops.extend(before);
        self.loops.push(inner);
        true
    }

    pub fn function(&self) -> &'a Function {
        self.facts.function()
    }

    pub fn last(&self) -> usize {
        self.loops.len() - 1
    }

    pub fn index(&self, position: usize) -> Value {
        index_of(self.function(), self.loops[position])
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.facts.nesting().defines(self.loops[0], value)
    }

    /// Whether it has floating-point checks.
    pub fn is_watched(&self) -> bool {
        within(self.function(), &self.ops).any(|op| self.function()[op].kind.is_watch())
    }

    /// The bytes of each array that a point has of its own.
    pub fn scratch(&self) -> Vec<Value> {
        let function = self.function();
        let allocations = within(function, &self.ops).filter(|&op| function[op].kind == Memory::Alloc.into());
        allocations.map(|op| function[op].operands[0]).collect()
    }

    /// Whether an access is to memory that the band never changes.
    pub fn is_read_only(&self, access: Op) -> bool {
        !self.writes.involve(access)
    }

    fn body(&self) -> &'a [Op] {
        body_of(self.function(), self.loops[self.last()])
    }

    /// What lies inside so many of the loops: `ops`, or else what stands before the last loop, and that loop.
    pub fn ops_inside(&self, loops: usize) -> Vec<Op> {
        match self.loops.get(loops) {
            Some(&last) => [&self.ops[..self.ops.len() - self.body().len()], &[last]].concat(),
            None => self.ops.clone(),
        }
    }

    /// The loops at each point that hold no other.
    pub fn inner_loops(&self) -> Vec<Op> {
        let function = self.function();
        let loops =
            |ops: &[Op]| within(function, ops).filter(|&op| function[op].kind.is_loop()).collect::<Vec<Op>>();
        loops(&self.ops).into_iter().filter(|&op| loops(&[op]).len() == 1).collect()
    }

    pub fn accesses(&self, ops: &[Op]) -> Vec<Op> {
        within(self.function(), ops).filter(|&op| self.function().indexed_access(op).is_some()).collect()
    }

    /// The seeds, and each value of the band that is computed from one.
    pub fn followers(&self, seeds: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
        let (function, mut found) = (self.function(), FxHashSet::from_iter(seeds));
        for op in within(function, &self.loops[..1]) {
            if function[op].operands.iter().any(|operand| found.contains(operand)) {
                found.extend(&function[op].results);
            }
        }
        found
    }

    /// The values of the band that are not just functions of the indices and of memory that it leaves alone.
    pub fn unrepeatable(&self) -> FxHashSet<Value> {
        let function = self.function();
        let ops = within(function, &self.loops[..1]).filter(|&op| !self.writes.can_repeat(function, op));
        self.followers(ops.flat_map(|op| {
            let is_counted = matches!(function[op].kind, Kind::Control(Control::For(_) | Control::Reduce(_)));
            let parameters = function[op].regions.iter().flat_map(|&region| &function[region].parameters);
            let carried = parameters.filter(move |&&value| !is_counted || value != index_of(function, op));
            carried.chain(&function[op].results).copied()
        }))
    }

    /// The ops of the band from which these values are computed, in program order. Loops are not looked into.
    pub fn slice(&self, values: &[Value]) -> Vec<Op> {
        let (function, mut needed) = (self.function(), FxHashSet::from_iter(values.iter().copied()));
        let mut ops: Vec<Op> = within(function, &self.loops[..1]).collect();
        ops.reverse();
        ops.retain(|&op| {
            let is_needed = function[op].results.iter().any(|result| needed.contains(result));
            needed.extend(function[op].operands.iter().filter(|_| is_needed));
            is_needed
        });
        ops.reverse();
        ops
    }
}

/// Whether an op is a `For` with a step of 1 that runs to its end, and whose way of running is not settled. It may be a
/// `parallel for`.
pub fn is_plain(function: &Function, op: Op) -> bool {
    let Kind::Control(Control::For(form)) = function[op].kind else { return false };
    !form.exits_early
        && matches!(form.demand, Demand::Inherited | Demand::MustVectorise | Demand::Jammed)
        && function.integer(function[op].operands[2]) == Some(1)
}

/// Whether an op is a plain `For`, or a `Reduce` over one axis.
pub fn is_counted(function: &Function, op: Op) -> bool {
    is_plain(function, op)
        || matches!(function[op].kind, Kind::Control(Control::Reduce(_))) && function[op].operands.len() == 1
}

/// The index of a `For`, or of the last axis of a `Reduce`.
pub fn index_of(function: &Function, op: Op) -> Value {
    let parameters = &function[function[op].regions[0]].parameters;
    let is_reduce = matches!(function[op].kind, Kind::Control(Control::Reduce(_)));
    parameters[if is_reduce { parameters.len() - 1 } else { 0 }]
}

/// The operands of a `For` or a `Reduce` that say how often it runs.
pub fn bounds(function: &Function, op: Op) -> &[Value] {
    let data = &function[op];
    if let Kind::Control(Control::For(_)) = data.kind { &data.operands[..3] } else { &data.operands }
}

pub fn body_of(function: &Function, op: Op) -> &[Op] {
    &function[function[op].regions[0]].ops
}
