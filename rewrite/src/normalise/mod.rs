//! Gives loops the one form that later passes follow: a `for` with step 1, whose counters are all
//! functions of its index. The counters that this replaces are left for `dce`.

mod counted;
mod searching;
mod trips;

use nc_analysis::{Facts, Interval, Poly};
use nc_dialects::{
    Arith, Control, For, Function, Kind, Op, RegionRole, Rewrite, Rewriter, Scalar, Value, rebuild,
};
use rustc_hash::FxHashMap;

use crate::emit::{emit, loop_like};
use counted::Counted;
use searching::Searching;

/// A counter leaves one loop of a nest in each round.
const MAX_ROUNDS: usize = 8;

pub fn normalise(function: &Function) -> Function {
    let mut function = function.clone();
    for _ in 0..MAX_ROUNDS {
        let Some(next) = round(&function) else { return function };
        function = next;
    }
    function
}

/// `None` if there is nothing left to do.
fn round(function: &Function) -> Option<Function> {
    let mut loops = function.ops_within(function.body);
    loops.retain(|&op| {
        let data = &function[op];
        let counts = || data.results.iter().any(|&result| function.ty(result).scalar.is_integer());
        match data.kind {
            Kind::Control(Control::For(_)) => {
                let is_computed = |&bound: &Value| function.constant(bound).is_none();
                function.integer(data.operands[2]) != Some(1)
                    || counts()
                    || data.operands[..2].iter().all(is_computed)
            }
            _ => data.kind == Control::While.into() && counts(),
        }
    });
    if loops.is_empty() {
        return None;
    }
    let facts = Facts::new(function);
    let changes: FxHashMap<Op, Change> =
        loops.into_iter().filter_map(|op| Some((op, Change::of(&facts, op)?))).collect();
    (!changes.is_empty()).then(|| rebuild(function, &mut Normalise { facts: &facts, changes }))
}

enum Change {
    While(Counted),
    Search(Searching),
    /// The position of each carried value that is a counter, and how much an iteration adds to it.
    For(Vec<(usize, Poly)>),
    /// A window of this length that the loop around it slides along. It is to count from 0.
    Window(Poly),
}

impl Change {
    fn of(facts: &Facts, looped: Op) -> Option<Change> {
        let function = facts.function();
        let data = &function[looped];
        if data.kind == Control::While.into() {
            let counted = Counted::recognise(facts, looped).map(Change::While);
            return counted.or_else(|| Searching::recognise(facts, looped).map(Change::Search));
        }
        let body = &function[data.regions[0]];
        let carried = body.parameters[1..].iter().zip(&body.yields).enumerate();
        let counter = |(slot, (&carried, &next))| Some((slot, increment(facts, looped, carried, next)?));
        let counters: Vec<(usize, Poly)> = carried.filter_map(counter).collect();
        if !counters.is_empty() || function.integer(data.operands[2]) != Some(1) {
            return Some(Change::For(counters));
        }
        let (nesting, around) = (facts.nesting(), facts.nesting().innermost_loop(looped)?);
        let [start, end] = [0, 1].map(|position| facts.exact(data.operands[position], looped));
        let length = end - &start;
        let slides = !nesting.is_invariant(around, &start) && nesting.is_invariant(around, &length);
        (slides && facts.is_within(&length, Interval::MODEST, looped)).then_some(Change::Window(length))
    }
}

/// What each iteration adds to a carried integer, if that is always the same.
fn increment(facts: &Facts, looped: Op, carried: Value, next: Value) -> Option<Poly> {
    let ty = facts.function().ty(carried);
    let added =
        (ty.scalar.is_integer() && !ty.is_vector()).then(|| facts.poly(next) - &Poly::symbol(carried))?;
    facts.nesting().is_invariant(looped, &added).then_some(added)
}

struct Normalise<'a> {
    facts: &'a Facts<'a>,
    changes: FxHashMap<Op, Change>,
}

impl Rewrite for Normalise<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let results = match self.changes.remove(&op) {
            None => return rewriter.copy(op, self),
            Some(Change::For(counters)) => self.rewrite_for(rewriter, op, &counters),
            Some(Change::Window(length)) => self.rewrite_window(rewriter, op, &length),
            Some(Change::While(counted)) => self.rewrite_while(rewriter, op, &counted),
            Some(Change::Search(searching)) => searching.rewrite(rewriter, op),
        };
        rewriter.set_all(&rewriter.old[op].results, &results);
    }
}

impl Normalise<'_> {
    /// The counter stays a carried value, for the next round to replace.
    fn rewrite_while(&mut self, rewriter: &mut Rewriter, op: Op, counted: &Counted) -> Vec<Value> {
        let data = &rewriter.old[op];
        let initial = rewriter.get_all(&data.operands);
        let bounds = counted.bounds(rewriter, op);
        let types = rewriter.old.types(&data.results);
        let parameters = rewriter.new.open(RegionRole::Loop, &[&[Scalar::I64.into()], &types[..]].concat());
        let next = rewriter.inline(data.regions[1], &parameters[1..], self);
        let body = rewriter.new.close(&next);
        rewriter.new.push_with_regions(
            Control::For(For::default()),
            &[&bounds, &initial[..]].concat(),
            &[body],
            &types,
        )
    }

    fn rewrite_window(&mut self, rewriter: &mut Rewriter, op: Op, length: &Poly) -> Vec<Value> {
        let (data, operands) = (&rewriter.old[op], rewriter.get_all(&rewriter.old[op].operands));
        let range = [rewriter.new.index(0), emit(rewriter, length)];
        loop_like(rewriter, op, range, &operands[3..], |rewriter, position, carried| {
            let index = rewriter.new.arith(Arith::Add, &[operands[0], position]);
            rewriter.inline(data.regions[0], &[&[index], carried].concat(), self)
        })
    }

    fn rewrite_for(&mut self, rewriter: &mut Rewriter, op: Op, counters: &[(usize, Poly)]) -> Vec<Value> {
        let old = rewriter.old;
        let data = &old[op];
        let mut operands = rewriter.get_all(&data.operands);
        let start = operands[0];
        let is_unit = old.integer(data.operands[2]) == Some(1);
        let stepped = (!is_unit).then(|| trips::count(self.facts, rewriter, op));
        if let Some(trips) = &stepped {
            operands[..3].copy_from_slice(&[rewriter.new.index(0), trips.count, rewriter.new.index(1)]);
        }
        let (first, end, initial) = (operands[0], operands[1], &operands[3..]);
        let increments: Vec<Value> = counters.iter().map(|(_, added)| emit(rewriter, added)).collect();
        let count_up_to = |rewriter: &mut Rewriter, index: Value, values: &mut [Value]| {
            let done = rewriter.new.arith(Arith::Sub, &[index, first]);
            for (&(slot, _), &increment) in counters.iter().zip(&increments) {
                values[slot] = advanced(rewriter, initial[slot], increment, done);
            }
        };

        let mut arguments = rewriter.new.open(RegionRole::Loop, &old.types(&old[data.regions[0]].parameters));
        let index = arguments[0];
        count_up_to(rewriter, index, &mut arguments[1..]);
        if let Some(trips) = &stepped {
            arguments[0] = advanced(rewriter, start, trips.step, index);
        }
        let yields = rewriter.inline(data.regions[0], &arguments, self);
        let body = rewriter.new.close(&yields);
        let mut results =
            rewriter.new.push_with_regions(data.kind.clone(), &operands, &[body], &old.types(&data.results));

        if matches!(data.kind, Kind::Control(Control::For(form)) if !form.exits_early) {
            let is_ordered = self.facts.is_at_most(data.operands[0], data.operands[1], op);
            let last = if is_ordered { end } else { rewriter.new.arith(Arith::Max, &[end, first]) };
            count_up_to(rewriter, last, &mut results);
        }
        results
    }
}

/// `initial + increment * times`, in the type of `initial`.
fn advanced(rewriter: &mut Rewriter, initial: Value, increment: Value, times: Value) -> Value {
    let new = &mut rewriter.new;
    let scalar = new.ty(initial).scalar;
    let added = new.arith(Arith::Mul, &[increment, times]);
    let added = new.cast(added, scalar);
    new.arith(Arith::Add, &[initial, added])
}
