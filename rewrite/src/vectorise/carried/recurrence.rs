//! Hands a stored element straight to the next iteration, where that would load it again.

use nc_analysis::{Assumptions, Poly};
use nc_dialects::{Arith, Builder, Memory, Op, Rewriter, Value};

use super::excerpt::{Effects, Excerpt};
use super::looped::{Looped, Slice};
use crate::emit::loop_like;
use crate::vectorise::nests::subscripts;

pub struct Recurrence {
    load: Op,
    /// What the store writes.
    stored: Value,
    /// That of the load, for the first iteration.
    first: Slice,
}

impl Recurrence {
    pub fn of(looped: &Looped) -> Option<Recurrence> {
        let function = looped.function;
        let outermost = |kind: Memory| {
            function[looped.region]
                .ops
                .iter()
                .copied()
                .filter(move |&op| function[op].kind == kind.clone().into())
        };
        outermost(Memory::Store).find_map(|store| {
            let is_before = |&load: &Op| looped.facts.nesting().precedes(load, store);
            let load =
                outermost(Memory::Load).take_while(is_before).find(|&load| follows(looped, load, store))?;
            is_undisturbed(looped, store, load).then_some(())?;
            let first = looped.slice(&function[load].results, &[], &Assumptions::default(), |_| false);
            let is_early =
                |&op: &Op| looped.is_unconditional(op) && (op == load || function.space(op).is_none());
            let is_plain = !looped.fails_in_several_ways() && first.ops.iter().all(is_early);
            is_plain.then_some(Recurrence { load, stored: function[store].operands[0], first })
        })
    }

    pub fn apply(&self, rewriter: &mut Rewriter, looped: &Looped) -> Vec<Value> {
        let ([start, end], mut initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        let (loaded, count) = (looped.function[self.load].results[0], initial.len());
        let runs = rewriter.new.arith(Arith::Lt, &[start, end]);
        let first = Builder::if_else_in(rewriter, runs, |rewriter, runs| {
            if !runs {
                return vec![rewriter.new.bits(looped.function.ty(loaded), 0)];
            }
            Excerpt::new(looped, Effects::Checked, &self.first).run(rewriter, start, &initial);
            vec![rewriter.get(loaded)]
        });
        initial.extend(first);
        let mut results =
            loop_like(rewriter, looped.op, [start, end], &initial, |rewriter, index, carried| {
                let mut body = Excerpt::new(looped, Effects::All, &self.first);
                body.replaced.insert(loaded, carried[count]);
                let next = body.run(rewriter, index, &carried[..count]);
                let rest = [self.stored].into_iter().chain(looped.stop).map(|value| rewriter.get(value));
                next.into_iter().chain(rest).collect()
            });
        results.truncate(count);
        results
    }
}

/// Whether no other store could change an element between this store and the load of the next iteration.
fn is_undisturbed(looped: &Looped, store: Op, load: Op) -> bool {
    let (facts, space) = (looped.facts, |op: Op| looped.function.space(op).expect("a store has a space"));
    let are_apart = |pair: [Op; 2]| {
        subscripts(facts, pair).iter().any(|[a, b]| (a - b).as_constant().is_some_and(|gap| gap != 0))
    };
    looped.stores().filter(|&other| other != store && space(other).may_overlap(space(store))).all(|other| {
        (facts.nesting().precedes(other, store) || are_apart([other, store]))
            && (facts.nesting().precedes(load, other) || are_apart([other, load]))
    })
}

/// Whether a load is where a store was one iteration earlier.
fn follows(looped: &Looped, load: Op, store: Op) -> bool {
    let place = |op: Op| Some((looped.function.indexed_access(op)?.0, looped.facts.offset(op)?));
    let (Some((view, read)), Some((same, written))) = (place(load), place(store)) else { return false };
    let (stride, rest) = written.split(looped.index);
    view == same
        && stride != Poly::default()
        && [&stride, &rest].into_iter().all(|poly| looped.facts.nesting().is_invariant(looped.op, poly))
        && read + &stride == written
}
