//! Finds a run of loops that lie directly inside each other, and which of them are free to move.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Demand, Effect, Function, Kind, Memory, Op, Space, Value};
use rustc_hash::FxHashMap;

/// A nest with more ops than this has enough to do as it stands, and would be slow to compile in several versions.
const MOST_OPS: usize = 600;

pub struct Band<'a> {
    pub facts: &'a Facts<'a>,
    /// Outermost first. Their bounds are known before the first, and only a lone one may carry values.
    pub loops: Vec<Op>,
    /// What runs at each point: what stood before each inner loop of the band, and the body of the last.
    pub ops: Vec<Op>,
    /// For each loop, whether two iterations that differ in its index never meet, whatever the other indices.
    /// Such a loop can move anywhere in the band.
    pub is_free: Vec<bool>,
    /// Those accesses that share a space with a store, by that space.
    written: FxHashMap<Space, Vec<Op>>,
}

impl<'a> Band<'a> {
    pub fn of(facts: &'a Facts<'a>, first: Op) -> Option<Band<'a>> {
        let function = facts.function();
        let within: Vec<Op> = function.ops_in(&function[first].regions).take(MOST_OPS + 1).collect();
        if !is_plain(function, first)
            || within.len() > MOST_OPS
            || within.iter().any(|&op| function[op].kind.threads().is_some())
            || !within.iter().any(|&op| function[op].kind.is_loop())
        {
            return None;
        }
        let mut written: FxHashMap<Space, Vec<Op>> = FxHashMap::default();
        for &op in within.iter().filter(|&&op| function[op].kind == Memory::Store.into()) {
            let space = function.space(op)?;
            let shares = |&&other: &&Op| function.space(other).is_some_and(|other| other.may_overlap(space));
            written.entry(space).or_insert_with(|| within.iter().filter(shares).copied().collect());
        }
        let mut band = Band { facts, loops: vec![first], ops: Vec::new(), is_free: Vec::new(), written };
        let can_move = within.iter().all(|&op| match function[op].kind {
            Kind::Control(Control::While) => false,
            Kind::Memory(Memory::View(_)) => false,
            _ => !matches!(function.effect_of(&function[op]), Effect::Fails | Effect::Environment),
        });
        while let Some((inner, before)) =
            band.body().split_last().filter(|&(&inner, before)| can_move && band.admits(inner, before))
        {
            band.ops.extend(before);
            band.loops.push(*inner);
        }
        band.ops.extend(band.body());
        band.is_free =
            (0..band.loops.len()).map(|position| can_move && band.tells_elements_apart(position)).collect();
        Some(band)
    }

    pub fn function(&self) -> &'a Function {
        self.facts.function()
    }

    pub fn index(&self, position: usize) -> Value {
        index_of(self.function(), self.loops[position])
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.facts.nesting().defines(self.loops[0], value)
    }

    /// Whether an access is to memory that the band never changes.
    pub fn is_read_only(&self, access: Op) -> bool {
        self.written.values().all(|accesses| !accesses.contains(&access))
    }

    fn body(&self) -> &'a [Op] {
        let function = self.function();
        &function[function[self.loops[self.loops.len() - 1]].regions[0]].ops
    }

    /// Whether the band can take in one more loop, and do at each point what stands before that.
    fn admits(&self, inner: Op, before: &[Op]) -> bool {
        let function = self.function();
        let can_sink = |&op: &Op| {
            function[op].regions.is_empty() && (function.space(op).is_none() || self.is_read_only(op))
        };
        is_plain(function, inner)
            && [self.loops[0], inner].iter().all(|&op| function[op].results.is_empty())
            && function[inner].operands.iter().all(|&bound| self.is_invariant(bound))
            && before.iter().all(can_sink)
    }

    /// Whether, of each array that is written, all accesses have the loop's index and an invariant on one axis.
    fn tells_elements_apart(&self, position: usize) -> bool {
        let (function, index) = (self.function(), self.index(position));
        let subscript = |access: Op, axis: usize| -> Option<(Value, Poly)> {
            let (view, indices) = function.indexed_access(access)?;
            Some((view, self.facts.poly(*indices.get(axis)?)))
        };
        let is_told_apart = |accesses: &Vec<Op>| {
            (0..).map_while(|axis| Some((axis, subscript(accesses[0], axis)?))).any(|(axis, first)| {
                let (step, rest) = first.1.split(index);
                step.as_constant().is_some_and(|step| step.unsigned_abs() == 1)
                    && rest.symbols().all(|symbol| self.is_invariant(symbol))
                    && accesses.iter().all(|&access| subscript(access, axis).as_ref() == Some(&first))
            })
        };
        function[self.loops[position]].results.is_empty() && self.written.values().all(is_told_apart)
    }
}

/// Whether an op is a `For` with a step of 1 that runs to its end, and is no spare version.
pub fn is_plain(function: &Function, op: Op) -> bool {
    matches!(function[op].kind, Kind::Control(Control::For(form)) if !form.exits_early && form.demand != Demand::Waived)
        && function.integer(function[op].operands[2]) == Some(1)
}

/// The index of a `For`, or of the last axis of a `Reduce`.
pub fn index_of(function: &Function, op: Op) -> Value {
    let parameters = &function[function[op].regions[0]].parameters;
    parameters
        [if let Kind::Control(Control::Reduce(_)) = function[op].kind { parameters.len() - 1 } else { 0 }]
}
