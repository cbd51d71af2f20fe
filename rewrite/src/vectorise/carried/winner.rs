//! Takes a [`Selection`] out of its loop. A search finds the one iteration that matters, which then runs alone,
//! so no index or other prize has to be kept in lanes.

use nc_dialects::{Arith, Builder, Effect, FpModel, Function, Op, Rewriter, Scalar, Value};
use rustc_hash::FxHashSet;

use super::excerpt::{Effects, Excerpt};
use super::looped::{Looped, Slice, dependents};
use super::selection::{Nan, Selection};
use crate::emit::loop_like;

pub struct Winner {
    selection: Selection,
    /// What it takes to compute the guards and the key, the members, and the first incumbent.
    criteria: Slice,
    prizes: Slice,
    incumbent: Slice,
    /// The bounds checks of an incumbent such as `x[at]`. Only the first can fail, as the others were keys.
    settled: Slice,
}

impl Winner {
    pub fn of(looped: &Looped) -> Option<Winner> {
        let slots = (0..looped.carried.len()).filter(|&slot| !looped.is_reduction(slot));
        slots
            .filter_map(|slot| Selection::of(looped, slot))
            .find_map(|selection| Winner::new(looped, selection))
    }

    fn new(looped: &Looped, selection: Selection) -> Option<Winner> {
        let function = looped.function;
        let (own, values): (Vec<Value>, Vec<Value>) =
            selection.members.iter().map(|&(slot, value)| (looped.carried[slot], value)).unzip();
        let tainted = dependents(function, looped.region, &own);
        let is_tainted = |op: Op| {
            let conditions = looped.branches_around(op).map(|branch| &function[branch].operands[0]);
            function[op].operands.iter().chain(conditions).any(|value| tainted.contains(value))
        };
        let settled =
            Slice { ops: looped.checks().filter(|&op| is_tainted(op)).collect(), ..Slice::default() };
        let slice =
            |values: &[Value]| looped.slice(values, &[], &selection.known, |op| settled.ops.contains(&op));
        let values: Vec<Value> =
            values.into_iter().filter(|&value| selection.known.truth(function, value).is_none()).collect();
        let (criteria, prizes) = (slice(&selection.criteria()), slice(&values));
        let incumbent = selection.contest.map(|contest| contest.incumbent);
        let incumbent = looped.slice(incumbent.as_slice(), &[], &selection.known, |_| false);

        let others = looped.carried.iter().zip(looped.next).filter(|(value, _)| !own.contains(value));
        let stands_alone = !looped.stores().any(is_tainted)
            && others.into_iter().all(|(_, next)| !tainted.contains(next))
            && settled.ops.iter().all(|&check| guards_a_load(looped, check, &incumbent, &tainted));
        // The search computes the criteria of losers too, even those that the loop only gets to in a winner.
        let is_safe = |&op: &Op| !is_tainted(op) || looped.is_always_safe(op);
        let is_pure =
            |&op: &Op| function.effect_of(&function[op]) == Effect::None || !function[op].regions.is_empty();
        let is_sound = stands_alone
            && criteria.ops.iter().all(is_safe)
            && (incumbent.ops.iter().all(is_pure)
                || incumbent.ops.iter().all(|&op| looped.is_unconditional(op)))
            && criteria.carried.iter().all(|value| selection.has_latch && own.contains(value))
            && prizes.carried.is_empty()
            && [&criteria, &prizes].iter().all(|slice| looped.can_run_ahead(slice));
        is_sound.then_some(Winner { selection, criteria, prizes, incumbent, settled })
    }

    pub fn apply(&self, rewriter: &mut Rewriter, looped: &Looped) -> Vec<Value> {
        let Selection { known, members, .. } = &self.selection;
        let ([start, end], initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        let (is_found, winner, best) = self.search(rewriter, looped, &initial);
        let prizes = Builder::if_else_in(rewriter, is_found, |rewriter, is_found| {
            if is_found {
                let excerpt = Excerpt::new(looped, Effects::Checked, &self.prizes);
                excerpt.knowing(known).firm_in(&self.criteria).run(rewriter, winner, &initial);
            }
            let prize =
                |&(slot, value): &(usize, Value)| if is_found { rewriter.get(value) } else { initial[slot] };
            members.iter().map(prize).collect()
        });
        let mut results =
            loop_like(rewriter, looped.op, [start, end], &initial, |rewriter, index, carried| {
                let mut next =
                    Excerpt::new(looped, Effects::OutsideSlice, &self.settled).run(rewriter, index, carried);
                members.iter().for_each(|&(slot, _)| next[slot] = carried[slot]);
                next
            });
        members.iter().zip(prizes).for_each(|(&(slot, _), prize)| results[slot] = prize);
        if let Some((slot, best)) = self.selection.incumbent_slot(looped).zip(best) {
            results[slot] = best;
        }
        results
    }

    /// Whether some iteration wins, which one, and the incumbent that it leaves.
    fn search(
        &self,
        rewriter: &mut Rewriter,
        looped: &Looped,
        initial: &[Value],
    ) -> (Value, Value, Option<Value>) {
        let Selection { known, guards, has_latch, contest, .. } = &self.selection;
        let [start, end] = looped.range(rewriter);
        let runs = rewriter.new.arith(Arith::Lt, &[start, end]);
        if guards.is_empty() && contest.is_none() {
            return (runs, rewriter.new.arith_with(Arith::Sub, end, 1), None);
        }
        let mut first = vec![end];
        first.extend(contest.map(|contest| self.first_incumbent(rewriter, looped, contest.incumbent, runs)));
        let results = loop_like(rewriter, looped.op, [start, end], &first, |rewriter, index, carried| {
            let mut probe =
                Excerpt::new(looped, Effects::Probed, &self.criteria).knowing(known).firm_in(&self.criteria);
            probe.tested = guards;
            probe.run(rewriter, index, initial);
            let (contest, builder) =
                (contest.map(|contest| (contest, rewriter.get(contest.key))), &mut rewriter.new);
            builder.model = FpModel::default();
            let enters = probe.holds(builder);
            let Some((contest, key)) = contest else {
                let winner = builder.select(enters, index, carried[0]);
                return [winner].into_iter().chain(has_latch.then_some(enters)).collect();
            };
            let wins = contest.wins(builder, carried[1], key);
            let takes = builder.arith(Arith::And, &[enters, wins]);
            let best = if contest.nan == Nan::Spoils {
                let extreme = builder.arith(contest.extreme, &[carried[1], key]);
                builder.select(enters, extreme, carried[1])
            } else {
                builder.select(takes, key, carried[1])
            };
            vec![builder.select(takes, index, carried[0]), best]
        });
        (rewriter.new.arith(Arith::Lt, &[results[0], end]), results[0], results.get(1).copied())
    }

    fn first_incumbent(
        &self,
        rewriter: &mut Rewriter,
        looped: &Looped,
        incumbent: Value,
        runs: Value,
    ) -> Value {
        if let Some(slot) = self.selection.incumbent_slot(looped) {
            return rewriter.get(looped.initial()[slot]);
        }
        let ([start, _], initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        Builder::if_else_in(rewriter, runs, |rewriter, runs| {
            if !runs {
                return vec![rewriter.new.bits(looped.function.ty(incumbent), 0)];
            }
            let excerpt = Excerpt::new(looped, Effects::Checked, &self.incumbent);
            excerpt.knowing(&self.selection.known).run(rewriter, start, &initial);
            vec![rewriter.get(incumbent)]
        })[0]
    }
}

/// Whether a check of the incumbent's slice says no more than that one of its loads is in bounds.
fn guards_a_load(looped: &Looped, check: Op, incumbent: &Slice, tainted: &FxHashSet<Value>) -> bool {
    let function = looped.function;
    let Some(&[index, limit]) = function.operands_of(function[check].operands[0], Arith::Lt) else {
        return false;
    };
    let is_bounded = |&load: &Op| {
        let Some((view, indices)) = function.indexed_access(load) else { return false };
        let mut axes = indices.iter().zip(function.view(view).extents);
        tainted.contains(&function[load].results[0])
            && axes.any(|(&own, &extent)| {
                is_cast_of(function, index, own) && is_cast_of(function, limit, extent)
            })
    };
    incumbent.ops.contains(&check) && incumbent.ops.iter().any(is_bounded)
}

/// Whether `unsigned` is the `u64` with the bits of an `i64`.
fn is_cast_of(function: &Function, unsigned: Value, signed: Value) -> bool {
    let source = |value| {
        let source = function.operands_of(value, Arith::Cast).map(|operands| operands[0]);
        source.filter(|&source| function.ty(source).scalar.is_integer()).unwrap_or(value)
    };
    let bits = |value| function.uniform_constant(value);
    function.ty(unsigned).scalar == Scalar::U64
        && (source(unsigned) == source(signed) || bits(signed).is_some() && bits(unsigned) == bits(signed))
}
