//! Carried values that the body itself uses: running totals, and values of the iteration before.
//!
//! Each carries the vector of its latest values, so what an iteration starts with is that and the new vector,
//! shifted by a lane. An exact total is the total a register earlier, joined with the terms since. Those come from
//! windows that double in length, so nothing is broadcast and one op is all that a vector waits for.

use nc_dialects::{Arith, Builder, FpModel, Function, Kind, Op, Provision, Scalar, Type, Value};
use rustc_hash::FxHashSet;

use super::carried::dependents;
use super::lanes::Lanes;
use super::ordered::lane_at;
use super::systems::System;

/// An associative way to join a value to an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    Op(Arith),
    /// `Min` or `Max` by one comparison, which keeps the earlier unless the later beats it. A later NaN must
    /// first give way to the identity.
    Pick(Arith),
}

impl Join {
    pub fn op(self) -> Arith {
        let (Join::Op(op) | Join::Pick(op)) = self;
        op
    }

    pub fn identity(self, builder: &mut Builder, ty: Type) -> Value {
        builder.bits(ty, self.op().identity(ty.scalar).expect("a join has an identity"))
    }

    pub fn apply(self, builder: &mut Builder, earlier: Value, later: Value) -> Value {
        let Join::Pick(extreme) = self else { return builder.arith(self.op(), &[earlier, later]) };
        let beats = builder
            .arith(Arith::Lt, &if extreme == Arith::Max { [earlier, later] } else { [later, earlier] });
        builder.select(beats, later, earlier)
    }

    /// Joins the upper half of the lanes to the lower, until only `lanes` are left.
    pub fn halve(self, builder: &mut Builder, mut vector: Value, lanes: u32) -> Value {
        while builder.ty(vector).lanes > lanes {
            let half = builder.ty(vector).lanes / 2;
            let [lower, upper] = [0, half].map(|first| builder.slice(vector, first, half));
            vector = self.apply(builder, lower, upper);
        }
        vector
    }

    fn rounds(self, scalar: Scalar) -> bool {
        scalar.is_float() && matches!(self, Join::Op(Arith::Add | Arith::Mul))
    }
}

/// An op that joins a term to a running total, and may be regrouped.
#[derive(Clone, Copy)]
pub struct Step {
    pub join: Join,
    pub earlier: Value,
    /// The term, unless the op computes that too.
    pub term: Option<Value>,
    /// The comparison of a pick.
    test: Option<Value>,
    model: FpModel,
}

impl Step {
    /// The one that gives `value`. `tainted` are the values that depend on the total.
    pub fn of(function: &Function, value: Value, tainted: &FxHashSet<Value>) -> Option<Step> {
        let (data, scalar) = (function.producer(value)?, function.ty(value).scalar);
        let Kind::Arith(op) = data.kind else { return None };
        let uses: Vec<bool> = data.operands.iter().map(|operand| tainted.contains(operand)).collect();
        let step = |join, earlier, term| Step { join, earlier, term, test: None, model: data.model };
        let step = match (op, &data.operands[..], &uses[..]) {
            (Arith::Sub, &[earlier, _], [true, false])
            | (Arith::Fma, &[_, _, earlier], [false, false, true]) => {
                step(Join::Op(Arith::Add), earlier, None)
            }
            (_, &[earlier, term], [true, false]) | (_, &[term, earlier], [false, true]) => {
                step(Join::Op(op), earlier, Some(term))
            }
            (Arith::Select, &[test, term, earlier], [true, false, true]) => {
                let sides = function.operands_of(test, Arith::Lt).filter(|_| !data.model.is_strict())?;
                let ways = [([earlier, term], Arith::Max), ([term, earlier], Arith::Min)];
                let (_, extreme) = ways.into_iter().find(|(order, _)| order == sides)?;
                Step { test: Some(test), ..step(Join::Pick(extreme), earlier, Some(term)) }
            }
            _ => return None,
        };
        let may_regroup =
            !function.is_strict(data) && (!step.join.rounds(scalar) || data.model.may_reorder());
        (step.join.op().identity(scalar).is_some() && may_regroup).then_some(step)
    }
}

pub type Scans = (Vec<Scan>, Vec<System>);

/// A carried value whose next value is computed before anything else uses it.
#[derive(Clone, Copy)]
pub struct Scan {
    pub present: Value,
    pub next: Value,
    scalar: Scalar,
    /// That which makes the next value from the present one, unless it does without.
    pub step: Option<Step>,
}

impl Scan {
    /// The carried values of a `For` without inner loops, from the one at `first` on, if all are scans.
    pub fn all(function: &Function, op: Op, first: usize) -> Option<Scans> {
        let (region, body) = (function[op].regions[0], &function[function[op].regions[0]]);
        let slots: Vec<usize> = (first..function[op].results.len()).collect();
        let systems = System::all(function, op, &slots)?;
        let scan = |(&present, &next): (&Value, &Value)| {
            let scalar = function.ty(next).scalar;
            if systems.iter().any(|system| system.presents().contains(&present)) {
                return Some(Scan { present, next, scalar, step: None });
            }
            let tainted = dependents(function, region, &[present]);
            let step = Step::of(function, next, &tainted)
                .filter(|step| step.earlier == present && step.term.is_some());
            (step.is_some() || !tainted.contains(&next)).then_some(Scan { present, next, scalar, step })
        };
        let scans: Vec<Scan> =
            body.parameters[1..].iter().zip(&body.yields).skip(first).map(scan).collect::<Option<_>>()?;
        let mut unknown: FxHashSet<Value> =
            body.ops.iter().flat_map(|&op| function[op].results.iter().copied()).collect();
        unknown.extend(scans.iter().map(|scan| scan.present));
        let tests: Vec<Value> = scans.iter().filter_map(|scan| scan.step?.test).collect();
        let settle = |unknown: &mut FxHashSet<Value>| {
            while scans.iter().any(|scan| !unknown.contains(&scan.next) && unknown.remove(&scan.present)) {}
        };
        settle(&mut unknown);
        for &op in &body.ops {
            for system in systems.iter().filter(|system| system.first_user == op) {
                system.inputs.iter().all(|input| !unknown.contains(input)).then_some(())?;
                system.presents().iter().for_each(|present| _ = unknown.remove(present));
                settle(&mut unknown);
            }
            let result = function[op].results.first();
            let inputs = |op: Op| {
                let yields = function[op].regions.iter().flat_map(|&region| &function[region].yields);
                function[op].operands.iter().chain(yields)
            };
            let is_ready =
                match scans.iter().find_map(|scan| scan.step.filter(|_| Some(&scan.next) == result)) {
                    Some(step) => step.term.is_some_and(|term| !unknown.contains(&term)),
                    // A pick's comparison is never made, so it stays unknown to all else.
                    None if result.is_some_and(|result| tests.contains(result)) => continue,
                    None => !function
                        .ops_in(&function[op].regions)
                        .chain([op])
                        .flat_map(inputs)
                        .any(|value| unknown.contains(value)),
                };
            is_ready.then_some(())?;
            function[op].results.iter().for_each(|result| _ = unknown.remove(result));
            settle(&mut unknown);
        }
        (!body.yields.iter().any(|value| unknown.contains(value))).then_some((scans, systems))
    }

    /// How many vectors of so many lanes it carries: its latest values, and then each window.
    pub fn vectors(&self, lanes: u32) -> usize {
        1 + if self.step.is_some_and(|step| !step.join.rounds(self.scalar)) {
            lanes.ilog2() as usize
        } else {
            0
        }
    }

    pub fn seeds(&self, builder: &mut Builder, initial: Value, lanes: u32) -> Vec<Value> {
        let empty = self.step.map(|step| step.join.identity(builder, self.scalar.by(lanes)));
        [builder.splat(initial, lanes)]
            .into_iter()
            .chain(empty.into_iter().cycle())
            .take(self.vectors(lanes))
            .collect()
    }

    /// The lane of its latest values that the iteration before position `done` has left.
    pub fn finish(&self, builder: &mut Builder, latest: Value, done: Value) -> Value {
        let last = builder.arith_with(Arith::Sub, done, 1);
        let lane = builder.arith_with(Arith::And, last, (builder.ty(latest).lanes - 1).into());
        if self.scalar != Scalar::Bool {
            return lane_at(builder, latest, lane);
        }
        let numbers = builder.cast(latest, Scalar::U8);
        let number = lane_at(builder, numbers, lane);
        builder.arith_with(Arith::Ne, number, 0)
    }
}

/// Parts the vectors that the scans carry, all of one length, among them.
pub fn states<'s>(builder: &Builder, scans: &[Scan], mut vectors: &'s [Value]) -> Vec<&'s [Value]> {
    let state = |scan: &Scan| {
        let count = scan.vectors(builder.ty(vectors[0]).lanes);
        vectors.split_off(..count).expect("each scan has its vectors")
    };
    scans.iter().map(state).collect()
}

impl Lanes<'_, '_, '_> {
    /// Runs an op if it is part of a scan's step.
    pub(super) fn scan_step(&mut self, op: Op) -> bool {
        let Some(&result) = self.body.function[op].results.first() else { return false };
        if self.body.systems.iter().any(|system| system.gives(result)) {
            return true;
        }
        let mut steps =
            self.body.scans.iter().enumerate().filter_map(|(k, scan)| Some((k, scan, scan.step?)));
        let Some((position, scan, step)) =
            steps.find(|(_, scan, step)| [Some(scan.next), step.test].contains(&Some(result)))
        else {
            return false;
        };
        if let Some(tally) = self.body.bare_tally(position) {
            let counts = self.count(position, tally);
            self.vectors.insert(result, counts);
        } else if let Some(term) = step.term.filter(|_| result == scan.next) {
            let terms = self.vector(term);
            let (builder, state) = (&mut self.rewriter.new, &mut self.states[position]);
            builder.model = step.model;
            let totals = if step.join.rounds(scan.scalar) {
                builder.remark("summed a running total across lanes", Provision::Reorder);
                rounded_totals(builder, step.join, state[0], terms)
            } else {
                exact_totals(builder, step.join, state, terms)
            };
            self.vectors.insert(result, totals);
        }
        true
    }

    /// What each iteration starts with, if `old` is the present value of a scan.
    pub(super) fn scan_input(&mut self, old: Value) -> Option<Value> {
        let position = self.body.scans.iter().position(|scan| scan.present == old)?;
        let next = self.vector(self.body.scans[position].next);
        Some(shifted(&mut self.rewriter.new, self.states[position][0], next, 1))
    }

    /// The vectors for the scans to carry on, once the body has run.
    pub(super) fn scan_outputs(&mut self) -> Vec<Value> {
        let mut outputs = Vec::new();
        for (position, scan) in self.body.scans.iter().enumerate() {
            let (next, state) = (self.vector(scan.next), &self.states[position]);
            outputs.push(latest(&mut self.rewriter.new, state[0], next));
            outputs.extend(&state[1..]);
        }
        outputs
    }
}

/// Moves the windows of `state` on.
fn exact_totals(builder: &mut Builder, join: Join, state: &mut [Value], terms: Value) -> Value {
    let (ty, lanes) = (builder.ty(terms), builder.ty(state[0]).lanes);
    let mut windows = terms;
    if matches!(join, Join::Pick(_)) {
        let nothing = join.identity(builder, ty);
        windows = join.apply(builder, nothing, terms);
    }
    for (doublings, before) in state[1..].iter_mut().enumerate() {
        let earlier = shifted(builder, *before, windows, 1 << doublings);
        *before = latest(builder, *before, windows);
        windows = join.apply(builder, earlier, windows);
    }
    let mut totals = state[0];
    let register = |first| {
        let windows = builder.slice(windows, first, lanes);
        totals = join.apply(builder, totals, windows);
        totals
    };
    let registers: Vec<Value> = (0..ty.lanes).step_by(lanes as usize).map(register).collect();
    builder.permute(&registers, 0..ty.lanes)
}

/// All lanes of a register build on one earlier total, so that their rounding errors do not drift apart.
fn rounded_totals(builder: &mut Builder, join: Join, before: Value, terms: Value) -> Value {
    let (ty, lanes) = (builder.ty(terms), builder.ty(before).lanes);
    let nothing = join.identity(builder, builder.ty(before));
    let mut total = spread_last(builder, before);
    let register = |first| {
        let mut prefixes = builder.slice(terms, first, lanes);
        for doublings in 0..lanes.ilog2() {
            let earlier = shifted(builder, nothing, prefixes, 1 << doublings);
            prefixes = join.apply(builder, earlier, prefixes);
        }
        let (totals, gain) = (join.apply(builder, total, prefixes), spread_last(builder, prefixes));
        total = join.apply(builder, total, gain);
        totals
    };
    let registers: Vec<Value> = (0..ty.lanes).step_by(lanes as usize).map(register).collect();
    builder.permute(&registers, 0..ty.lanes)
}

/// The last lane in all of them.
pub fn spread_last(builder: &mut Builder, vector: Value) -> Value {
    let lanes = builder.ty(vector).lanes;
    builder.permute(&[vector], vec![lanes - 1; lanes as usize])
}

/// `vector` moved up by some lanes, with the last of `before` coming in.
pub fn shifted(builder: &mut Builder, before: Value, vector: Value, distance: u32) -> Value {
    let first = builder.ty(before).lanes - distance;
    builder.permute(&[before, vector], first..first + builder.ty(vector).lanes)
}

/// As many of the last lanes of `vector` as `before` has.
fn latest(builder: &mut Builder, before: Value, vector: Value) -> Value {
    let lanes = builder.ty(before).lanes;
    builder.slice(vector, builder.ty(vector).lanes - lanes, lanes)
}
