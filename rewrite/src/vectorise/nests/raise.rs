//! Takes a loop over elements out of the loops that update those elements again and again, so that each can
//! stay in a register. The loops before and after, which start and finish the same elements, join it.
//!
//! `for j { c[j] = 0 } for p { for j { c[j] += … } }` becomes `for j { c[j] = 0; for p { c[j] += … } }`.

use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Change, Fate, Function, Memory, Op, RegionRole, Rewrite, Rewriter, Value, Verdict, rebuild,
};
use rustc_hash::FxHashMap;

use super::Judge;
use super::band::{body_of, index_of, is_plain};
use super::legality::short_step;
use super::writes::{Writes, can_move, few_within, view_of, within};

/// `None` if no loop is raised.
pub fn raise(function: &Function, judge: &mut Judge) -> Option<Function> {
    let is_bare = |op: &Op| is_bare(function, *op);
    let holds_another = |op: &Op| is_bare(op) && body_of(function, *op).iter().any(is_bare);
    function.ops_in(&[function.body]).find(holds_another)?;
    let facts = Facts::new(function);
    let (mut runs, mut pending) = (FxHashMap::default(), vec![function.body]);
    while let Some(region) = pending.pop() {
        let (mut ops, mut at) = (&function[region].ops[..], 0);
        while at < ops.len() {
            match holds_another(&ops[at]).then(|| Run::around(&facts, ops, at, judge)).flatten() {
                Some(run) => {
                    let end = ops
                        .iter()
                        .position(|op| run.ops.last() == Some(op))
                        .expect("the run is in the region");
                    runs.extend(run.ops.iter().map(|&op| (op, None)));
                    runs.insert(ops[end], Some(run));
                    (ops, at) = (&ops[end + 1..], 0);
                }
                None => {
                    pending.extend(&function[ops[at]].regions);
                    at += 1;
                }
            }
        }
    }
    (!runs.is_empty()).then(|| rebuild(function, &mut Raise { runs }))
}

fn is_bare(function: &Function, op: Op) -> bool {
    is_plain(function, op) && function[op].results.is_empty()
}

/// Some ops in a row, and the loops in them that become one around them all.
struct Run {
    ops: Vec<Op>,
    raised: Vec<Op>,
}

/// The loops that run along one axis of what a store writes.
struct Axis<'a> {
    facts: &'a Facts<'a>,
    store: Op,
    axis: usize,
    looped: Op,
}

impl Run {
    /// The longest run around the loop at a position, which has to be one that updates.
    fn around(facts: &Facts, ops: &[Op], at: usize, judge: &mut Judge) -> Option<Run> {
        let function = facts.function();
        let store = first_store(function, &few_within(function, &ops[at..=at])?)?;
        let inside = facts
            .nesting()
            .enclosing(store)
            .take_while(|&op| op != ops[at])
            .filter(|&op| is_bare(function, op));
        let axes = inside.filter_map(|looped| {
            let mut indices = function.indexed_access(store)?.1.iter();
            let axis = indices.position(|&index| facts.poly(index).mentions(index_of(function, looped)))?;
            Some(Axis { facts, store, axis, looped })
        });
        let (axis, alone) = axes.filter_map(|axis| axis.run(&ops[at..=at]).map(|run| (axis, run))).last()?;
        if alone.raised == [ops[at]] || !judge.approves(|| axis.gains(ops[at])) {
            return None;
        }
        let joins = |op: &&Op| axis.cover(**op, &mut Vec::new());
        let start = at - ops[..at].iter().rev().take_while(joins).count();
        let end = at + ops[at..].iter().take_while(joins).count();
        let loops: Vec<usize> = (start..end).filter(|&k| function[ops[k]].kind.is_loop()).collect();
        let (first, last) = (loops[0], loops[loops.len() - 1]);
        [first..=last, first..=at, at..=last]
            .into_iter()
            .find_map(|range| axis.run(&ops[range]))
            .or(Some(alone))
    }
}

impl Axis<'_> {
    /// Whether something that the updates read serves other elements too, or is read along a row.
    fn gains(&self, updates: Op) -> bool {
        let (function, facts) = (self.facts.function(), self.facts);
        let step = |access: Op, looped: Op| {
            facts.offset(access).map(|offset| offset.split(index_of(function, looped)).0)
        };
        let moves =
            |access: Op, looped: Op| step(access, looped).is_none_or(|step| step.as_constant() != Some(0));
        let others: Vec<Op> =
            facts.nesting().enclosing(self.store).filter(|&op| is_plain(function, op)).collect();
        let is_reused =
            |load: Op| others.iter().any(|&other| moves(self.store, other) && !moves(load, other));
        let innermost = facts.nesting().innermost_loop(self.store).unwrap_or(self.looped);
        let is_contiguous = |access: Op| {
            [self.looped, innermost]
                .iter()
                .any(|&along| step(access, along).and_then(|step| step.as_constant()) == Some(1))
        };
        let loads = within(function, &[self.looped]).collect::<Vec<Op>>();
        let mut operands = loads.into_iter().filter(|&op| {
            function[op].kind == Memory::Load.into() && moves(op, self.looped) && moves(op, updates)
        });
        operands.any(|load| is_reused(load) || is_contiguous(load) && is_contiguous(self.store))
    }

    /// The run of these ops, if no two iterations of the raised loop would meet.
    fn run(&self, ops: &[Op]) -> Option<Run> {
        let (function, nesting) = (self.facts.function(), self.facts.nesting());
        let (all, mut raised) = (few_within(function, ops)?, Vec::new());
        let covers = ops.iter().all(|&op| self.cover(op, &mut raised));
        let is_steady = |value: Value| !ops.iter().any(|&op| nesting.defines(op, value));
        let subscript = |access: Op, axis: usize| -> Option<(Value, i64, Poly)> {
            let index = index_of(function, *raised.iter().find(|&&looped| nesting.contains(looped, access))?);
            let poly = self.facts.poly(*function.indexed_access(access)?.1.get(axis)?);
            let rest = Some(poly.split(index).1).filter(|rest| rest.symbols().all(is_steady))?;
            Some((view_of(function, access), short_step(&poly, index)?, rest))
        };
        let is_told_apart = |accesses: &[Op]| {
            (0..function.view(view_of(function, accesses[0])).extents.len()).any(|axis| {
                let first = subscript(accesses[0], axis);
                first.is_some() && accesses.iter().all(|&access| subscript(access, axis) == first)
            })
        };
        let is_legal = covers
            && function[self.looped].operands.iter().all(|&bound| is_steady(bound))
            && all.iter().all(|&op| can_move(function, op))
            && Writes::of(function, &all).by_space().all(is_told_apart);
        is_legal.then(|| Run { ops: ops.to_vec(), raised })
    }

    /// Whether an op does nothing but compute and load, run along the axis, or repeat such ops on the same
    /// elements. Notes the loops along the axis.
    fn cover(&self, op: Op, raised: &mut Vec<Op>) -> bool {
        let function = self.facts.function();
        if function[op].regions.is_empty() {
            return function[op].kind != Memory::Store.into() && can_move(function, op);
        }
        let all = few_within(function, &[op]).filter(|_| is_bare(function, op));
        let Some(store) = all.and_then(|all| first_store(function, &all)) else { return false };
        let (view, indices) = function.indexed_access(store).expect("it is a store");
        let follows = |index: &Value| self.facts.poly(*index).mentions(index_of(function, op));
        if !indices.iter().any(follows) {
            return body_of(function, op).iter().all(|&inner| self.cover(inner, raised));
        }
        raised.push(op);
        function[op].operands == function[self.looped].operands
            && (view != view_of(function, self.store) || follows(&indices[self.axis]))
    }
}

fn first_store(function: &Function, ops: &[Op]) -> Option<Op> {
    ops.iter().copied().find(|&op| function[op].kind == Memory::Store.into())
}

/// Each op of a run, of which the last holds it.
struct Raise {
    runs: FxHashMap<Op, Option<Run>>,
}

impl Rewrite for Raise {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        match self.runs.get(&op) {
            Some(Some(run)) => {
                let first = run.raised[0];
                let index = rewriter.new.open(RegionRole::Loop, &[old.ty(index_of(old, first))])[0];
                for &op in run.ops.iter().filter(|&&op| old[op].kind.is_loop()) {
                    rewriter.locate(op);
                    Dissolve { raised: &run.raised, index }.op(rewriter, op);
                }
                let (body, bounds) = (rewriter.new.close(&[]), rewriter.get_all(&old[first].operands));
                for &op in &run.raised {
                    rewriter.new.judge(Verdict::new(old[op].span, Fate::Rescheduled(vec![Change::Raised])));
                }
                rewriter.locate(first);
                rewriter.new.push_with_regions(old[first].kind.clone(), &bounds, &[body], &[]);
            }
            Some(None) if old[op].kind.is_loop() => {}
            _ => rewriter.copy(op, self),
        }
    }
}

/// Puts the body of each raised loop in its place.
struct Dissolve<'a> {
    raised: &'a [Op],
    index: Value,
}

impl Rewrite for Dissolve<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if self.raised.contains(&op) {
            rewriter.inline(rewriter.old[op].regions[0], &[self.index], self);
        } else {
            rewriter.copy(op, self);
        }
    }
}
