//! Finds what a loop's states hold at the start of any iteration.
//!
//! The body is first run with the states unknown, to see their form. Totals have a closed form, and so do states
//! that depend on no other. What is left is a linear recurrence, or else is iterated until it grows no more.

use std::collections::{BTreeMap, BTreeSet};

use nc_dialects::{Arith, Control, Op};

use super::Walker;
use super::loops::Pass;
use super::memory::Key;
use super::regions::Entry;
use super::totals::Total;
use crate::errors::Hazard;
use crate::errors::bounds::Bounds;
use crate::errors::state::{Mixed, Parts, State};
use crate::errors::tape::{Cone, Id, Summary};

/// A loop up to this long is followed to its end if need be. A longer one has to reach a fixed point.
const MOST_STEPS: f64 = 8192.0;

/// How many steps may overshoot in search of a fixed point, each twice as far, and how many then come back from there.
const LEAPS: usize = 48;
const RETURNS: usize = 12;

/// A carried value, or all the elements of an array that one iteration writes and a later one reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Carried(usize),
    Array(Key),
}

#[derive(Clone)]
pub enum Solution {
    Total(Total),
    Range(Summary),
    /// A range that holds after the last iteration too.
    Lasting(Summary),
}

/// A use of a state.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub slot: Slot,
    pub node: Id,
    /// What it is if no earlier iteration has written it.
    pub before: Id,
    /// How many iterations back an element was written, if that is fixed.
    pub distance: Option<u64>,
}

pub type States = BTreeMap<Slot, Summary>;

/// The bit of the nodes that depend on the unsolved states of the loop at some level.
pub fn unknown(level: usize) -> u128 {
    1 << level.min(127)
}

impl Pass {
    /// What a state may be after this iteration, if it has been written.
    pub fn values(&self, slot: Slot) -> Vec<Id> {
        match slot {
            Slot::Carried(position) => vec![self.next[position]],
            Slot::Array(key) => self
                .writes
                .get(&key)
                .into_iter()
                .flatten()
                .flat_map(Entry::areas)
                .flat_map(|area| area.values)
                .collect(),
        }
    }
}

impl Walker<'_> {
    pub(super) fn carried_element(&mut self, level: usize, access: Op, key: Key, before: Id) -> Id {
        let distance = self.frames[level].carried[&access];
        self.state_at_start(level, Slot::Array(key), before, distance)
    }

    pub(super) fn state_at_start(
        &mut self,
        level: usize,
        slot: Slot,
        before: Id,
        distance: Option<u64>,
    ) -> Id {
        let frame = &self.frames[level];
        let (scalar, span) = (self.tape[before].scalar, self.function[frame.op].span);
        let node = match frame.solved.get(&slot).cloned() {
            Some(Solution::Total(total)) => {
                // The test of a `while` also runs after the last iteration, but that has no limit anyway.
                let done = Bounds::new(0.0, (frame.trips.high - 1.0).max(0.0));
                self.total(level, before, &total, done, false)
            }
            Some(Solution::Range(summary) | Solution::Lasting(summary)) => {
                self.tape.leaf(summary, scalar, span)
            }
            None => self.tape.leaf(
                Summary { unknowns: unknown(level), ..self.lost(level, Hazard::Growth) },
                scalar,
                span,
            ),
        };
        self.frames[level].seen.push(Sighting { slot, node, before, distance });
        node
    }

    pub(super) fn solve(&mut self, level: usize) {
        let frame = &self.frames[level];
        let is_read = |access: &Op| {
            !self.function[*access].results.is_empty()
                || self.facts.nesting().enclosing(*access).next() != Some(frame.op)
        };
        if frame.initial.is_empty() && !frame.carried.keys().any(is_read) {
            return;
        }
        while let Some(pass) = self.pass(level) {
            let slots = pass.seen.iter().map(|sighting| sighting.slot);
            let mut open: BTreeSet<Slot> =
                slots.filter(|slot| !self.frames[level].solved.contains_key(slot)).collect();
            let count = open.len();
            open.retain(|&slot| !self.solve_alone(level, &pass, slot));
            if open.is_empty() {
                return;
            } else if open.len() == count || self.is_exhausted() {
                let first = self.to_solve_first(level, &pass, &open);
                let initial: States =
                    first.iter().copied().map(|slot| (slot, self.initial_state(&pass, slot))).collect();
                let solved = self.solve_linear(level, &pass, &initial).unwrap_or_else(|| {
                    self.iterate(level, initial)
                        .into_iter()
                        .map(|(slot, summary)| (slot, Solution::Range(summary)))
                        .collect()
                });
                self.frames[level].solved.extend(solved);
                if first == open {
                    return;
                }
            }
        }
    }

    /// Where passes have reordered sums, a total of other states has to be seen as one, so those come first.
    fn to_solve_first(&self, level: usize, pass: &Pass, open: &BTreeSet<Slot>) -> BTreeSet<Slot> {
        if !self.liberties.reorders && !self.liberties.factors || self.is_exhausted() {
            return open.clone();
        }
        let read_by = |&slot: &Slot| {
            let ids = pass.values(slot).into_iter().flat_map(|value| Cone::of(&self.tape, value).ids);
            let unsolved = ids.filter(|&id| {
                self.tape[id].operands.is_empty() && self.tape[id].unknowns & unknown(level) != 0
            });
            let slots = unsolved.map(|id| Some(pass.seen.iter().find(|sighting| sighting.node == id)?.slot));
            (
                slot,
                slots.collect::<Option<BTreeSet<Slot>>>().map_or_else(|| open.clone(), |read| &read & open),
            )
        };
        let reads: BTreeMap<Slot, BTreeSet<Slot>> = open.iter().map(read_by).collect();
        let needed_by = |&slot: &Slot| {
            let (mut needed, mut pending) = (BTreeSet::from([slot]), vec![slot]);
            while let Some(slot) = pending.pop() {
                pending.extend(reads[&slot].iter().filter(|&&read| needed.insert(read)));
            }
            needed
        };
        open.iter().map(needed_by).min_by_key(BTreeSet::len).expect("a state is open")
    }

    fn initial_state(&mut self, pass: &Pass, slot: Slot) -> Summary {
        let sightings = pass.seen.iter().filter(|sighting| sighting.slot == slot);
        self.summarise(&sightings.map(|sighting| sighting.before).collect::<Vec<Id>>())
    }

    fn solve_alone(&mut self, level: usize, pass: &Pass, slot: Slot) -> bool {
        let values = pass.values(slot);
        let solution = if values.iter().all(|&id| self.tape[id].unknowns & unknown(level) == 0) {
            Some(Solution::Range(self.initial_state(pass, slot).join(self.summarise(&values))))
        } else {
            self.as_total(level, pass, slot).map(Solution::Total)
        };
        solution.map(|solution| self.frames[level].solved.insert(slot, solution)).is_some()
    }

    /// Runs the body from these states.
    pub(super) fn pass_from(&mut self, level: usize, states: &States) -> Option<Pass> {
        self.frames[level]
            .solved
            .extend(states.iter().map(|(&slot, summary)| (slot, Solution::Range(summary.clone()))));
        self.pass(level)
    }

    /// `base`, joined with what one more iteration makes of `states`.
    fn advance(&mut self, level: usize, states: &States, base: &States, effort: usize) -> States {
        let Some(pass) = self.pass_from(level, states) else { return base.clone() };
        let frame = &self.frames[level];
        // Only a loop of a fixed length can be unrolled, and so have the sums of its iterations mixed.
        let may_mix = frame.trips.as_point().is_some()
            || matches!(self.function[frame.op].kind, nc_dialects::Kind::Control(Control::Reduce(_)));
        let next = |(&slot, old): (&Slot, &Summary)| {
            let mut new = self.tape.summarise(&pass.values(slot), effort);
            let Parts { terms, factors, .. } = new.state.parts;
            if !may_mix && terms > 1.0 || terms.max(factors) == 1.0 {
                new.state.parts = Parts::alone(new.state.computed);
            }
            (slot, old.clone().join(new))
        };
        base.iter().map(next).collect()
    }

    fn iterate(&mut self, level: usize, initial: States) -> States {
        let steps = self.frames[level].trips.high - 1.0;
        let (mut states, mut step, mut nudges) = (initial.clone(), 0.0, 0);
        while step < steps && !self.is_exhausted() && (steps <= MOST_STEPS || step < 8.0) {
            let mut next =
                self.advance(level, &states, &states, if step < 4.0 { super::BUDGET / 8 } else { 0 });
            if holds(&states, &next) {
                return states;
            } else if nudges < 4 && holds(&leap(&states, &next, 0.0, 1e-5), &next) {
                (next, nudges) = (leap(&states, &next, 1.0, 1e-3), nudges + 1);
            }
            (states, step) = (next, step + 1.0);
        }
        if step >= steps {
            return states;
        }
        for turn in 0..if self.is_exhausted() { 0 } else { LEAPS } {
            let next = self.advance(level, &states, &states, 0);
            if holds(&states, &next) {
                let states = (0..RETURNS).fold(states, |states, _| self.advance(level, &states, &initial, 0));
                return self.blamed(level, states);
            }
            states = leap(&states, &next, 2_f64.powi((turn * turn / 8) as i32), 0.0);
        }
        let lost = self.lost(level, if self.is_exhausted() { Hazard::TooLarge } else { Hazard::Growth });
        let unknowns = states.values().fold(0, |all, summary| all | summary.unknowns);
        states.into_keys().map(|slot| (slot, Summary { unknowns, ..lost.clone() })).collect()
    }

    /// An overflow that only a leap has brought about is the loop's fault, and not that of the op.
    fn blamed(&self, level: usize, mut states: States) -> States {
        for summary in states
            .values_mut()
            .filter(|summary| summary.fault.is_some_and(|fault| fault.hazard == Hazard::Overflow))
        {
            *summary = self.lost(level, Hazard::Growth).join(summary.clone());
        }
        states
    }

    /// What the loop gives for each carried value.
    pub(super) fn results(&mut self, level: usize, pass: &Pass) -> Vec<Id> {
        let (op, trips, initial) =
            (self.frames[level].op, self.frames[level].trips, self.frames[level].initial.clone());
        for (slot, solution) in self.frames[level].solved.clone() {
            let Solution::Lasting(Summary { state, .. }) = solution else { continue };
            for id in pass.values(slot) {
                self.tape.refine(id, |node| {
                    (node.range, node.most_error) =
                        (node.range.meet(state.exact), node.most_error.min(state.error))
                });
            }
        }
        if self.function[op].kind == Control::While.into() {
            return pass.last.clone();
        }
        let result = |(position, (before, &last)): (usize, (Id, &Id))| {
            let slot = Slot::Carried(position);
            if let Some(Solution::Total(total)) = self.frames[level].solved.get(&slot).cloned() {
                return self.total(level, before, &total, trips, pass.exit.is_none());
            }
            let result = if trips.low >= 1.0 {
                last
            } else {
                let summary = self.summarise(&[before, last]);
                self.tape.leaf(summary, self.tape[last].scalar, self.function[op].span)
            };
            let state = pass.seen.iter().find(|sighting| sighting.slot == slot).map(|sighting| sighting.node);
            if let Some(&[a, b]) = self.tape.operands_of(last, Arith::Max)
                && let Some((_, term)) =
                    [(a, b), (b, a)].into_iter().find(|&(own, _)| Some(self.tape.bare(own)) == state)
            {
                self.note_maximum(result, before, term);
            }
            result
        };
        initial.into_iter().zip(&pass.last).enumerate().map(result).collect()
    }
}

/// Whether each of `states` takes in its counterpart in `next`, which is its join with something.
fn holds(states: &States, next: &States) -> bool {
    states
        .values()
        .zip(next.values())
        .all(|(old, new)| old.state.join(new.state) == old.state && new.unknowns & !old.unknowns == 0)
}

/// Goes this many times as far as `next` has, and then this part of the size further, in whatever has grown.
fn leap(states: &States, next: &States, times: f64, part: f64) -> States {
    let end = |old: f64, new: f64| {
        let far = old + (new - old) * times + (old.abs() * part).copysign(new - old);
        if new == old || far.is_nan() { new } else { far }
    };
    let range = |old: Bounds, new: Bounds| Bounds::new(end(old.low, new.low), end(old.high, new.high));
    let each = |(old, (&slot, summary)): (&Summary, (&Slot, &Summary))| {
        let (old, new) = (old.state, summary.state);
        let state = State {
            exact: range(old.exact, new.exact),
            computed: range(old.computed, new.computed),
            error: end(old.error, new.error),
            mixed: Mixed {
                relative: end(old.mixed.relative, new.mixed.relative),
                floor: end(old.mixed.floor, new.mixed.floor),
            },
            grain: if new.grain < old.grain { 0.0 } else { new.grain },
            parts: Parts {
                mass: end(old.parts.mass, new.parts.mass),
                reach: end(old.parts.reach, new.parts.reach),
                ..new.parts
            },
            is_wild: new.is_wild,
        };
        (slot, Summary { state: if times >= 1.0 { state.join(new) } else { state }, ..summary.clone() })
    };
    states.values().zip(next).map(each).collect()
}
