//! Puts a loop's running values in the form of [`Scan`]s: they are carried last, and each gets its next value in
//! one step, before anything uses the present one.

use nc_analysis::{Assumptions, Dependences, choice};
use nc_dialects::{Effect, Op, Rewriter, Value};
use rustc_hash::FxHashSet;

use super::excerpt::{Effects, Excerpt};
use super::looped::{Looped, Slice, dependents};
use crate::emit::loop_like;
use crate::vectorise::scans::{Join, Scan, Step};
use crate::vectorise::systems::System;

/// Each takes a copy of the body to write out.
const MOST_RUNNING: usize = 16;

pub struct Running {
    /// The positions of the other carried values.
    reductions: Vec<usize>,
    /// Each after those that it uses.
    values: Vec<Advance>,
}

/// How one iteration moves a running value on, or the values of a [`System`].
struct Advance {
    slots: Vec<usize>,
    way: Way,
    slice: Slice,
}

#[derive(Clone, Copy)]
enum Way {
    /// Without the present value.
    Replaced,
    /// By an op like this one.
    Joined(Join, Op),
    /// The vectoriser does it. Only the inputs have to come first.
    Solved,
}

impl Running {
    pub fn of(looped: &Looped) -> Option<Running> {
        let (reductions, slots): (Vec<usize>, Vec<usize>) =
            (0..looped.carried.len()).partition(|&slot| looped.is_reduction(slot));
        let are_last = *slots.first()? == reductions.len();
        if slots.len() > MOST_RUNNING || are_last && Scan::all(looped.function, looped.op, slots[0]).is_some()
        {
            return None;
        }
        let systems = System::all(looped.function, looped.op, &slots)?;
        let alone = slots.iter().filter(|slot| !systems.iter().any(|system| system.slots.contains(slot)));
        let solved = systems
            .iter()
            .map(|system| Advance::new(looped, system.slots.clone(), Way::Solved, &system.inputs));
        let mut waiting: Vec<Advance> =
            alone.map(|&slot| Advance::of(looped, slot)).chain(solved).collect::<Option<_>>()?;
        let mut values: Vec<Advance> = Vec::new();
        while !waiting.is_empty() {
            let is_ready = |advance: &Advance| {
                let known = || {
                    values
                        .iter()
                        .chain([advance])
                        .flat_map(|other| &other.slots)
                        .map(|&slot| looped.carried[slot])
                };
                advance.slice.carried.iter().all(|&value| known().any(|other| other == value))
            };
            let ready = waiting.iter().position(is_ready)?;
            values.push(waiting.remove(ready));
        }
        let has_lanes =
            Dependences::new(looped.facts, looped.op).max_lanes().is_none_or(|limit| limit.lanes > 1);
        has_lanes.then_some(Running { reductions, values })
    }

    pub fn has_system(&self) -> bool {
        self.values.iter().any(|advance| matches!(advance.way, Way::Solved))
    }

    pub fn apply(&self, rewriter: &mut Rewriter, looped: &Looped) -> Vec<Value> {
        let order: Vec<usize> = self
            .reductions
            .iter()
            .chain(self.values.iter().flat_map(|value| &value.slots))
            .copied()
            .collect();
        let reordered = |values: &[Value]| order.iter().map(|&slot| values[slot]).collect::<Vec<Value>>();
        let restored = |values: &[Value]| {
            let mut restored = values.to_vec();
            order.iter().zip(values).for_each(|(&slot, &value)| restored[slot] = value);
            restored
        };
        let ([start, end], initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        let results =
            loop_like(rewriter, looped.op, [start, end], &reordered(&initial), |rewriter, index, carried| {
                reordered(&self.body(rewriter, looped, index, &restored(carried)))
            });
        restored(&results)
    }

    fn body(&self, rewriter: &mut Rewriter, looped: &Looped, index: Value, carried: &[Value]) -> Vec<Value> {
        let (function, nothing) = (looped.function, Slice::default());
        let tainted = dependents(function, looped.region, looped.carried);
        let mut rest = Excerpt::new(looped, Effects::All, &nothing);
        let mut advanced = Vec::new();
        // Until its turn, a value stands as zero in the probes, so that none computes from it what the rest would share.
        let mut known = carried.to_vec();
        for &slot in self.values.iter().flat_map(|advance| &advance.slots) {
            known[slot] = rewriter.new.bits(function.ty(looped.carried[slot]), 0);
        }
        for advance in &self.values {
            let slot = advance.slots[0];
            let next = advance.emit(rewriter, looped, index, &known, carried[slot], rest.done.clone());
            advance.slots.iter().for_each(|&slot| known[slot] = carried[slot]);
            let is_whole = |&&op: &&Op| {
                let is_quiet = |op: Op| !matches!(function[op].kind.effect(), Effect::Writes | Effect::Fails);
                looped.is_unconditional(op)
                    && function.ops_in(&function[op].regions).chain([op]).all(is_quiet)
                    && matches!(function[op].results[..], [result] if !tainted.contains(&result))
            };
            rest.done.extend(advance.slice.ops.iter().filter(is_whole));
            rest.replaced.extend(matches!(advance.way, Way::Joined(..)).then_some((looped.next[slot], next)));
            advanced.extend((!matches!(advance.way, Way::Solved)).then_some((slot, next)));
        }
        let mut yields = rest.run(rewriter, index, carried);
        advanced.into_iter().for_each(|(slot, next)| yields[slot] = next);
        yields
    }
}

impl Advance {
    fn of(looped: &Looped, slot: usize) -> Option<Advance> {
        let function = looped.function;
        let (present, next) = (looped.carried[slot], looped.next[slot]);
        let tainted = dependents(function, looped.region, &[present]);
        let way =
            if tainted.contains(&next) { joined(looped, present, next, &tainted)? } else { Way::Replaced };
        Advance::new(looped, vec![slot], way, &[next])
    }

    fn new(looped: &Looped, slots: Vec<usize>, way: Way, needed: &[Value]) -> Option<Advance> {
        let function = looped.function;
        let presents: Vec<Value> = slots.iter().map(|&slot| looped.carried[slot]).collect();
        let tainted = dependents(function, looped.region, &presents);
        let slice = looped.slice(needed, &[], &Assumptions::default(), |_| false);
        let checks_itself = |check: Op| {
            let mut conditions =
                looped.branches_around(check).chain([check]).map(|op| function[op].operands[0]);
            slice.ops.contains(&check) && conditions.any(|condition| tainted.contains(&condition))
        };
        (!looped.checks().any(checks_itself) && looped.can_run_ahead(&slice)).then_some(Advance {
            slots,
            way,
            slice,
        })
    }

    /// The next value. What an iteration adds to a total is what it makes of the identity.
    fn emit(
        &self,
        rewriter: &mut Rewriter,
        looped: &Looped,
        index: Value,
        known: &[Value],
        present: Value,
        done: FxHashSet<Op>,
    ) -> Value {
        let (slot, mut arguments) = (self.slots[0], known.to_vec());
        if let Way::Joined(join, _) = self.way {
            let ty = looped.function.ty(looped.carried[slot]);
            arguments[slot] = join.identity(&mut rewriter.new, ty);
        }
        let mut probe = Excerpt::new(looped, Effects::Probed, &self.slice);
        probe.done = done;
        let term = probe.run(rewriter, index, &arguments)[slot];
        let Way::Joined(join, op) = self.way else { return term };
        rewriter.locate(op);
        let next = join.apply(&mut rewriter.new, present, term);
        rewriter.locate(looped.op);
        next
    }
}

/// How `next` comes from `present`, if every step and every path joins terms to it in the same way.
fn joined(looped: &Looped, present: Value, next: Value, tainted: &FxHashSet<Value>) -> Option<Way> {
    let (mut pending, mut seen, mut found) = (vec![next], FxHashSet::from_iter([present]), None);
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        if let Some(step) = Step::of(looped.function, value, tainted) {
            let &mut (join, _) = found.get_or_insert((step.join, looped.source(value)?));
            pending.push((join == step.join).then_some(step.earlier)?);
        } else {
            let is_open =
                |(condition, _): &(Value, _)| tainted.contains(&value) && !tainted.contains(condition);
            pending.extend(choice(looped.function, value).filter(is_open)?.1);
        }
    }
    found.map(|(join, op)| Way::Joined(join, op))
}
