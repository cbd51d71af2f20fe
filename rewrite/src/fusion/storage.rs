//! Keeps a scratch array in the row that is computed from it, as in `let e = exp(x); y = e / sum(e)`.
//!
//! Nothing looks at that row until its own loop has overwritten it, element for element.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Arith, Definition, Function, Memory, Op, Rewrite, Rewriter, Value, rebuild};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::is_eventful;
use super::nest::Nest;
use super::{regions, scratch_loads};
use crate::emit::emit;
use crate::vectorise::{view_of, within};

/// The most ops of a region from the loop that fills the scratch to the last that reads it.
const MOST_APART: usize = 128;

/// `None` if no scratch can move.
pub fn borrow_results(facts: &Facts) -> Option<Function> {
    let function = facts.function();
    let scratch = scratch_loads(function);
    let (mut moves, mut taken) = (Moves::default(), FxHashSet::default());
    for ops in regions(function).map(|region| &function[region].ops).filter(|_| !scratch.is_empty()) {
        for (position, &filler) in ops.iter().enumerate().filter(|&(_, &op)| function[op].kind.is_loop()) {
            let later = &ops[position..ops.len().min(position + MOST_APART)];
            for store in plain_stores(function, filler) {
                let Some(loads) = scratch.get(&view_of(function, store)) else { continue };
                let Some((row, accesses)) = Row::for_scratch(facts, later, store, loads) else { continue };
                // One move must not rest on the place of what another has moved.
                if [view_of(function, store), row.view].iter().all(|view| !taken.contains(view)) {
                    taken.extend([view_of(function, store), row.view]);
                    moves.0.extend(accesses.into_iter().map(|access| (access, row.clone())));
                }
            }
        }
    }
    (!moves.0.is_empty()).then(|| rebuild(function, &mut moves))
}

/// The stores that a loop makes in every iteration.
fn plain_stores(function: &Function, looped: Op) -> impl Iterator<Item = Op> {
    let ops = function[function[looped].regions[0]].ops.iter().copied();
    ops.filter(|&op| function[op].kind == Memory::Store.into())
}

/// The elements that stand in for those of the scratch.
#[derive(Clone)]
struct Row {
    view: Value,
    /// On the last axis, this adds to the index into the scratch.
    subscripts: Vec<Poly>,
}

impl Row {
    /// The row for the scratch that `filling` stores to in the first of `ops`, and the accesses that move there.
    fn for_scratch(facts: &Facts, ops: &[Op], filling: Op, loads: &[Op]) -> Option<(Row, Vec<Op>)> {
        let (function, nesting) = (facts.function(), facts.nesting());
        let (scratch, last_load) = (view_of(function, filling), *loads.last()?);
        let ops = &ops[..=ops.iter().position(|&op| nesting.contains(op, last_load))?];
        if ops.len() < 2
            || !nesting.precedes(filling, loads[0])
            || ops.iter().any(|&op| is_eventful(function, op))
        {
            return None;
        }
        let first = Nest::of(facts, ops[0]).filter(|nest| nest.levels.len() == 1)?;
        let mut accesses = Vec::new();
        for &op in ops {
            let is_of_scratch =
                |&op: &Op| function.indexed_access(op).is_some_and(|(view, _)| view == scratch);
            let own: Vec<Op> = within(function, &[op]).filter(is_of_scratch).collect();
            if !own.is_empty() {
                let nest = Nest::of(facts, op).filter(|nest| nest.shifts_from(&first).is_some())?;
                own.iter().all(|&access| nest.is_in_step(facts, access, &first, filling)).then_some(())?;
            }
            accesses.extend(own);
        }
        let last = Nest::of(facts, ops[ops.len() - 1])?;
        let (1, from) = first.course(facts, 0, function.indexed_access(filling)?.1[0])? else { return None };
        let row = |store: Op| {
            let (view, indices) = function.indexed_access(store)?;
            let (parts, (&along, across)) = (function.view(view), indices.split_last()?);
            let (1, to) = last.course(facts, 0, along)? else { return None };
            let subscripts: Vec<Poly> =
                across.iter().map(|&index| facts.poly(index)).chain([to - &from]).collect();
            let is_known = |value: Value| is_defined_before(facts, value, ops[0]);
            let is_rival = |op: Op| {
                op != store && function.space(op).is_some_and(|space| space.may_overlap(parts.space))
            };
            let fits = parts.element == function.view(scratch).element
                && function.integer(parts.strides[across.len()]) == Some(1)
                && nesting.precedes(accesses[accesses.len() - 1], store)
                && subscripts.iter().flat_map(Poly::symbols).chain([view]).all(is_known)
                && !within(function, ops).any(is_rival);
            fits.then_some(Row { view, subscripts })
        };
        let row = plain_stores(function, last.op()).find_map(row)?;
        Some((row, accesses))
    }
}

/// For a value that is in scope somewhere later in the region of `op`.
fn is_defined_before(facts: &Facts, value: Value, op: Op) -> bool {
    let nesting = facts.nesting();
    match facts.function().definition(value) {
        Definition::Result(producer, _) => nesting.precedes(producer, op),
        Definition::Parameter(region, _) => {
            nesting.owner(region).is_none_or(|owner| nesting.precedes(owner, op))
        }
    }
}

#[derive(Default)]
struct Moves(FxHashMap<Op, Row>);

impl Rewrite for Moves {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let Some(row) = self.0.get(&op) else { return rewriter.copy(op, self) };
        let mut indices: Vec<Value> = row.subscripts.iter().map(|poly| emit(rewriter, poly)).collect();
        let operands =
            [indices.pop().expect("a row has an axis"), rewriter.get(data.operands[data.operands.len() - 1])];
        indices.push(rewriter.new.arith(Arith::Add, &operands));
        let view = rewriter.get(row.view);
        if let Some(&result) = data.results.first() {
            let element = rewriter.new.load(view, &indices);
            rewriter.set(result, element);
        } else {
            let element = rewriter.get(data.operands[0]);
            rewriter.new.store(element, view, &indices);
        }
    }
}
