//! The loops that can be fused at all, and whether two of them may take turns.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Effect, Function, Kind, Memory, Op, Value};

use crate::vectorise::{is_plain, view_of};

/// A longer body has enough to do by itself. It also bounds the pairs of accesses that are compared.
pub const MOST_OPS: usize = 256;

/// Loops over a rectangle that each end with the next, and that neither fail nor stop early.
pub struct Nest {
    /// Outermost first. A `Reduce` stands alone.
    pub levels: Vec<Level>,
    /// All that lies within the first.
    pub ops: Vec<Op>,
}

pub struct Level {
    pub op: Op,
    pub index: Value,
    start: Poly,
    end: Poly,
}

impl Nest {
    pub fn of(facts: &Facts, first: Op) -> Option<Nest> {
        let function = facts.function();
        let mut levels = vec![Level::of(facts, first, first)?];
        let ops: Vec<Op> = function.ops_in(&function[first].regions).take(MOST_OPS + 1).collect();
        if ops.len() > MOST_OPS {
            return None;
        }
        for &op in &ops {
            let (data, outer) = (&function[op], &function[levels[levels.len() - 1].op]);
            if data.kind.is_loop() {
                let is_last = function[outer.regions[0]].ops.last() == Some(&op);
                let are_plain =
                    [data, outer].iter().all(|data| matches!(data.kind, Kind::Control(Control::For(_))));
                levels.push(Level::of(facts, first, op).filter(|_| is_last && are_plain)?);
            } else if matches!(function.effect_of(data), Effect::Fails | Effect::Environment)
                || matches!(data.kind, Kind::Memory(Memory::View(_) | Memory::Call(_)))
            {
                return None;
            }
        }
        Some(Nest { levels, ops })
    }

    pub fn op(&self) -> Op {
        self.levels[0].op
    }

    pub fn innermost(&self) -> &Level {
        &self.levels[self.levels.len() - 1]
    }

    pub fn is_reduce(&self, function: &Function) -> bool {
        matches!(function[self.op()].kind, Kind::Control(Control::Reduce(_)))
    }

    /// How far each of its indices lies past that of `other`, if both run equally often.
    pub fn shifts_from(&self, other: &Nest) -> Option<Vec<i64>> {
        let shift = |(own, other): (&Level, &Level)| {
            let shift = (&own.start - &other.start).as_constant()?;
            ((&own.end - &other.end).as_constant()? == shift).then_some(shift)
        };
        (self.levels.len() == other.levels.len())
            .then(|| self.levels.iter().zip(&other.levels).map(shift).collect())?
    }

    pub fn accesses<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Op> + 'a {
        self.ops.iter().copied().filter(|&op| function.indexed_access(op).is_some())
    }

    /// Whether an element that either writes is touched by the other only in the matching iteration.
    pub fn meets_in_step(&self, facts: &Facts, other: &Nest) -> bool {
        let function = facts.function();
        let may_meet = |pair: [Op; 2]| {
            let [a, b] = pair.map(|op| function.view(view_of(function, op)));
            pair.iter().any(|&op| function[op].results.is_empty())
                && a.space.may_overlap(b.space)
                && !a.is_beside(&b)
        };
        self.accesses(function).all(|own| {
            let mut rivals = other.accesses(function).filter(|&theirs| may_meet([own, theirs]));
            rivals.all(|theirs| self.is_in_step(facts, own, other, theirs))
        })
    }

    /// Whether each loop has an axis on which two accesses of one array follow its count alike.
    pub fn is_in_step(&self, facts: &Facts, own: Op, other: &Nest, theirs: Op) -> bool {
        let function = facts.function();
        let [Some((view, indices)), Some((their_view, their_indices))] =
            [own, theirs].map(|op| function.indexed_access(op))
        else {
            return false;
        };
        let is_told_apart = |level: usize| {
            indices.iter().zip(their_indices).any(|(&own, &theirs)| {
                let course = self.course(facts, level, own);
                course.is_some() && course == other.course(facts, level, theirs)
            })
        };
        (view == their_view || function.meet_index_for_index([view, their_view]))
            && (0..self.levels.len()).all(is_told_apart)
    }

    /// Whether two accesses touch the very same element in matching iterations.
    pub fn has_same_element(&self, facts: &Facts, own: Op, other: &Nest, theirs: Op) -> bool {
        let [own_indices, their_indices] = [own, theirs]
            .map(|op| facts.function().indexed_access(op).into_iter().flat_map(|(_, indices)| indices));
        let is_same = |(&own, &theirs): (&Value, &Value)| {
            let moves_alike = |level: usize| {
                self.course(facts, level, own)
                    .is_some_and(|course| Some(course) == other.course(facts, level, theirs))
            };
            own == theirs || (0..self.levels.len()).any(moves_alike)
        };
        self.is_in_step(facts, own, other, theirs) && own_indices.zip(their_indices).all(is_same)
    }

    /// The step and the first value of a subscript that moves with one loop alone, too slowly to wrap round.
    pub fn course(&self, facts: &Facts, level: usize, subscript: Value) -> Option<(i64, Poly)> {
        let level = &self.levels[level];
        let (step, rest) = facts.poly(subscript).split(level.index);
        let step = step.as_constant().filter(|&step| step != 0 && i16::try_from(step).is_ok())?;
        facts.nesting().is_invariant(self.op(), &rest).then_some((step, rest + &level.start.scaled(step)?))
    }
}

impl Level {
    fn of(facts: &Facts, first: Op, op: Op) -> Option<Level> {
        let function = facts.function();
        let data = &function[op];
        let (start, end) = match (&data.kind, &data.operands[..]) {
            // Another body could bring dependences between the iterations, or stores that they do not own.
            (kind, _) if kind.threads().is_some() => return None,
            (_, &[start, end, ..]) if is_plain(function, op) => (Some(start), end),
            (Kind::Control(Control::Reduce(_)), &[count]) if !data.model.is_strict() => (None, count),
            _ => return None,
        };
        let is_fixed = start.into_iter().chain([end]).all(|bound| !facts.nesting().defines(first, bound));
        is_fixed.then(|| Level {
            op,
            index: function[data.regions[0]].parameters[0],
            start: start.map(|start| facts.exact(start, first)).unwrap_or_default(),
            end: facts.exact(end, first),
        })
    }
}
