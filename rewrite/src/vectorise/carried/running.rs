//! Puts a loop's running values in the form of [`Scan`]s: they are carried last, and each gets its next value in
//! one step, before anything uses the present one.

use nc_analysis::{Assumptions, Dependences, choice};
use nc_dialects::{Effect, Op, Rewriter, Value};
use rustc_hash::FxHashSet;

use super::excerpt::{Effects, Excerpt};
use super::looped::{Looped, Slice, dependents};
use crate::vectorise::scans::{Join, Scan, Step};

/// Each takes a copy of the body to write out.
const MOST_RUNNING: usize = 16;

pub struct Running {
    /// The positions of the other carried values.
    reductions: Vec<usize>,
    /// Each after those that it uses.
    values: Vec<Advance>,
}

/// How one iteration moves a running value on.
struct Advance {
    slot: usize,
    /// How it takes in the present value, if it does, and an op that does so.
    join: Option<(Join, Op)>,
    slice: Slice,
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
        let mut waiting: Vec<Advance> =
            slots.into_iter().map(|slot| Advance::of(looped, slot)).collect::<Option<_>>()?;
        let mut values: Vec<Advance> = Vec::new();
        while !waiting.is_empty() {
            let is_ready = |advance: &Advance| {
                let known = || values.iter().chain([advance]).map(|other| looped.carried[other.slot]);
                advance.slice.carried.iter().all(|&value| known().any(|other| other == value))
            };
            let ready = waiting.iter().position(is_ready)?;
            values.push(waiting.remove(ready));
        }
        let has_lanes =
            Dependences::new(looped.facts, looped.op).max_lanes().is_none_or(|limit| limit.lanes > 1);
        has_lanes.then_some(Running { reductions, values })
    }

    pub fn apply(&self, rewriter: &mut Rewriter, looped: &Looped) -> Vec<Value> {
        let order: Vec<usize> =
            self.reductions.iter().copied().chain(self.values.iter().map(|value| value.slot)).collect();
        let reordered = |values: &[Value]| order.iter().map(|&slot| values[slot]).collect::<Vec<Value>>();
        let restored = |values: &[Value]| {
            let mut restored = values.to_vec();
            order.iter().zip(values).for_each(|(&slot, &value)| restored[slot] = value);
            restored
        };
        let ([start, end], initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        let results =
            looped.like(rewriter, [start, end], &reordered(&initial), |rewriter, index, carried| {
                reordered(&self.body(rewriter, looped, index, &restored(carried)))
            });
        restored(&results)
    }

    fn body(&self, rewriter: &mut Rewriter, looped: &Looped, index: Value, carried: &[Value]) -> Vec<Value> {
        let (function, nothing) = (looped.function, Slice::default());
        let tainted = dependents(function, looped.region, looped.carried);
        let mut rest = Excerpt::new(looped, Effects::All, &nothing);
        let mut advanced = Vec::new();
        for advance in &self.values {
            let next = advance.emit(rewriter, looped, index, carried, rest.done.clone());
            let is_whole = |&&op: &&Op| {
                let is_quiet = |op: Op| !matches!(function[op].kind.effect(), Effect::Writes | Effect::Fails);
                looped.is_unconditional(op)
                    && function.ops_in(&function[op].regions).chain([op]).all(is_quiet)
                    && matches!(function[op].results[..], [result] if !tainted.contains(&result))
            };
            rest.done.extend(advance.slice.ops.iter().filter(is_whole));
            rest.replaced.extend(advance.join.map(|_| (looped.next[advance.slot], next)));
            advanced.push((advance.slot, next));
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
        let join =
            if tainted.contains(&next) { Some(joined(looped, present, next, &tainted)?) } else { None };
        let slice = looped.slice(&[next], &[], &Assumptions::default(), |_| false);
        let checks_itself = |check: Op| {
            let mut conditions =
                looped.branches_around(check).chain([check]).map(|op| function[op].operands[0]);
            slice.ops.contains(&check) && conditions.any(|condition| tainted.contains(&condition))
        };
        (!looped.checks().any(checks_itself) && looped.can_run_ahead(&slice)).then_some(Advance {
            slot,
            join,
            slice,
        })
    }

    /// The next value. What an iteration adds to a total is what it makes of the identity.
    fn emit(
        &self,
        rewriter: &mut Rewriter,
        looped: &Looped,
        index: Value,
        carried: &[Value],
        done: FxHashSet<Op>,
    ) -> Value {
        let mut arguments = carried.to_vec();
        if let Some((join, _)) = self.join {
            let ty = looped.function.ty(looped.carried[self.slot]);
            arguments[self.slot] = join.identity(&mut rewriter.new, ty);
        }
        let mut probe = Excerpt::new(looped, Effects::Probed, &self.slice);
        probe.done = done;
        let term = probe.run(rewriter, index, &arguments)[self.slot];
        let Some((join, op)) = self.join else { return term };
        rewriter.locate(op);
        let next = join.apply(&mut rewriter.new, carried[self.slot], term);
        rewriter.locate(looped.op);
        next
    }
}

/// How `next` comes from `present`, if every step and every path joins terms to it in the same way.
fn joined(looped: &Looped, present: Value, next: Value, tainted: &FxHashSet<Value>) -> Option<(Join, Op)> {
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
    found
}
