//! Finds the nests whose iterations may run in any order, and the accesses that lie across their lanes.

use nc_analysis::{Dependence, Dependences, Distance, Facts, Interval, Poly};
use nc_dialects::{Control, Effect, For, Kind, Memory, Op};

use crate::vectorise::accesses::{Group, Pattern};
use crate::vectorise::body::Body;
use crate::vectorise::strips::length;

/// A tile holds many copies of the body, and one longer than this hardly notices how it reaches memory.
const LONGEST_BODY: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Outer,
    Inner,
}

impl Axis {
    pub const BOTH: [Axis; 2] = [Axis::Outer, Axis::Inner];

    pub fn other(self) -> Axis {
        match self {
            Axis::Outer => Axis::Inner,
            Axis::Inner => Axis::Outer,
        }
    }
}

/// Two loops over a rectangle of independent iterations, none of which can fail.
pub struct Nest<'f> {
    facts: &'f Facts<'f>,
    bodies: [Body<'f>; 2],
    /// The ops of one iteration: those of the outer loop that come before the inner one, and then its own.
    pub ops: Vec<Op>,
    /// The pairs of accesses that may meet within one iteration.
    meetings: Vec<Dependence>,
}

impl<'f> Nest<'f> {
    /// The nest that starts at `outer`, if it has an access that the inner loop alone would serve badly.
    pub fn of(facts: &'f Facts<'f>, outer: Op) -> Option<Nest<'f>> {
        let function = facts.function();
        let (&inner, prelude) = function[function[outer].regions[0]].ops.split_last()?;
        let is_plain = |op: Op| {
            matches!(function[op].kind, Kind::Control(Control::For(For { exits_early: false, .. })))
                && function[op].results.is_empty()
                && function.integer(function[op].operands[2]) == Some(1)
        };
        let may_repeat = |&op: &Op| {
            matches!(function[op].kind, Kind::Const(_) | Kind::Arith(_) | Kind::Memory(Memory::Load))
                && function.effect_of(&function[op]) != Effect::Environment
        };
        let is_check = |op: Op| matches!(function[op].kind, Kind::Control(Control::Check(_)));
        let all = || function.ops_in(&function[outer].regions);
        if !(is_plain(outer) && is_plain(inner) && prelude.iter().all(may_repeat))
            || function[inner].operands.iter().any(|&bound| facts.nesting().defines(outer, bound))
            || all().nth(LONGEST_BODY).is_some()
            || all().any(is_check)
        {
            return None;
        }
        let along = Body::of(function, facts, inner).ok()?;
        let ops = [prelude, &function[along.region].ops].concat();
        let mut nest = Nest { facts, bodies: [along.across(facts, outer), along], ops, meetings: Vec::new() };
        if nest.crosswise(Axis::Inner).is_empty() {
            return None;
        }
        let [around, within] = [outer, inner].map(|op| Dependences::new(facts, op).graph());
        let is_harmless = |edge: &Dependence| {
            (edge.distance == Distance::Zero || nest.share_own_element(edge.source, edge.sink))
                && !prelude.contains(&edge.source)
                && !prelude.contains(&edge.sink)
        };
        around.edge_weights().chain(within.edge_weights()).all(is_harmless).then_some(())?;
        nest.meetings.extend(within.edge_weights().filter(|edge| edge.distance == Distance::Zero));
        Some(nest)
    }

    /// Whether two accesses reach one element, which no other iteration does: a step along one axis passes
    /// the whole of the other. That is how a flat array holds a matrix, and its one subscript does not show it.
    fn share_own_element(&self, first: Op, second: Op) -> bool {
        let (facts, function) = (self.facts, self.facts.function());
        let place = |op: Op| {
            Some((function.indexed_access(op)?.0, facts.offset(op)?)).filter(|_| self.ops.contains(&op))
        };
        let Some((_, offset)) = place(first).filter(|_| place(first) == place(second)) else { return false };
        let is_minor = |axis: Axis| {
            let bounds = &function[self.body(axis).op].operands;
            let length = facts.exact(bounds[1], first) - &facts.exact(bounds[0], first);
            let row = length.scaled(self.group(axis, first)?.stride.abs())?;
            let step = offset.split(self.body(axis.other()).index).0;
            let passes = |step: Poly| {
                facts.is_within(&step, Interval::new(0, i64::MAX.into()), first)
                    && facts.is_non_negative(&(&step - &row), first)
            };
            let is_even = facts.nesting().is_invariant(self.body(Axis::Outer).op, &step);
            Some(is_even && [1, -1].into_iter().filter_map(|sign| step.scaled(sign)).any(passes))
        };
        Axis::BOTH.into_iter().any(|axis| is_minor(axis) == Some(true))
    }

    /// The body with its lanes along this axis.
    pub fn body(&self, axis: Axis) -> &Body<'f> {
        &self.bodies[axis as usize]
    }

    /// Bounds on the number of iterations along an axis.
    pub fn length(&self, axis: Axis) -> Interval {
        let (operands, outer) =
            (&self.facts.function()[self.body(axis).op].operands, self.body(Axis::Outer).op);
        length(self.facts, outer, Some(operands[0]), operands[1])
    }

    pub fn is_multiple(&self, axis: Axis, side: u32) -> bool {
        self.length(axis).as_point().is_some_and(|length| length % i128::from(side) == 0)
    }

    /// The contiguous access that `op` is part of with lanes along this axis, if the indices alone locate it.
    pub fn group(&self, axis: Axis, op: Op) -> Option<&Group> {
        let indices = self.bodies.each_ref().map(|body| body.index);
        let is_known = |symbol| {
            indices.contains(&symbol) || !self.facts.nesting().defines(self.body(Axis::Outer).op, symbol)
        };
        let accesses = &self.body(axis).accesses;
        let Pattern::Grouped(group) = accesses.pattern(op)? else { return None };
        Some(&accesses.groups[*group]).filter(|group| group.family.offset.symbols().all(is_known))
    }

    /// The accesses that every iteration makes, and whose elements lie closer along the other axis.
    pub fn crosswise(&self, lanes: Axis) -> Vec<Op> {
        let is_crosswise = |&op: &Op| {
            let Some(across) = self.group(lanes.other(), op) else { return false };
            let is_worse = |along: &Group| along.has_gaps() && along.stride.abs() > across.stride.abs();
            self.body(lanes).accesses.pattern(op).is_some() && self.group(lanes, op).is_none_or(is_worse)
        };
        self.ops.iter().copied().filter(is_crosswise).collect()
    }

    /// Whether these loads may come before the rest of an iteration, and these stores after it.
    pub fn may_set_apart(&self, accesses: &[Op]) -> bool {
        let is_among =
            |op: Op, kind: Memory| self.facts.function()[op].kind == kind.into() && accesses.contains(&op);
        !self
            .meetings
            .iter()
            .any(|pair| is_among(pair.sink, Memory::Load) || is_among(pair.source, Memory::Store))
    }
}
