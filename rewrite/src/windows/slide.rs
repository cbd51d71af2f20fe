//! Rewrites a loop by a plan.

use nc_dialects::{
    Access, Arith, Builder, Kind, Memory, Op, Provision, RegionRole, Rewriter, Value, Vector, Verbatim,
};
use rustc_hash::FxHashMap;

use super::plan::{Plan, Shift};
use super::reads::Window;
use crate::emit;
use crate::sums::Term;

/// Replaces the loop. It starts with reads, which only a loop that runs at all may make.
pub fn emit(rewriter: &mut Rewriter, plan: &Plan) {
    let old = rewriter.old;
    let data = &old[plan.windows.op];
    let operands = rewriter.get_all(&data.operands);
    let runs = rewriter.new.arith(Arith::Lt, &operands[..2]);
    let results = Builder::if_else_in(rewriter, runs, |rewriter, runs| {
        if !runs {
            return operands[3..].to_vec();
        }
        let operands = [operands.clone(), first_carried(rewriter, plan, operands[0])].concat();
        let types = rewriter.new.types(&operands[2..]);
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let yields = body(rewriter, plan, &parameters);
        let region = rewriter.new.close(&yields);
        let results = rewriter.new.push_with_regions(data.kind.clone(), &operands, &[region], &types[1..]);
        results[..data.results.len()].to_vec()
    });
    rewriter.set_all(&data.results, &results);
    for &op in &old[data.regions[0]].ops {
        if plan.dropped.contains(&op) && old[op].model.may_reorder() {
            rewriter.locate(op);
            rewriter
                .new
                .remark("added up the terms of a sliding window before shifting them", Provision::Reorder);
        }
    }
}

/// One iteration. Its parameters and what it yields are the old loop's, and then one for each shift.
pub fn body(rewriter: &mut Rewriter, plan: &Plan, parameters: &[Value]) -> Vec<Value> {
    let old = rewriter.old;
    let region = &old[old[plan.windows.op].regions[0]];
    let (own, carried) = parameters.split_at(region.parameters.len());
    rewriter.set_all(&region.parameters, own);
    let (mut frame, mut next) = (Frame::new(plan, false), carried.to_vec());
    for &op in &region.ops {
        rewriter.locate(op);
        frame.compute(rewriter, op);
        let result = old[op].results.first();
        if let Some(total) = plan.totals.get(&op) {
            let mut parts = Vec::new();
            for &position in &total.shifts {
                let shift = &plan.shifts[position];
                let (ahead, kept) = (frame.total(rewriter, shift), plan.carried_type(shift).lanes);
                let first = kept - shift.lead;
                next[position] = rewriter.new.slice(ahead, shift.ty.lanes - kept, kept);
                let shifted =
                    rewriter.new.permute(&[carried[position], ahead], first..first + shift.ty.lanes);
                parts.push(shifted);
            }
            let terms: Vec<Term> =
                total.terms.iter().map(|&term| Term { value: rewriter.get(term.value), ..term }).collect();
            parts.extend((!terms.is_empty()).then(|| add_up(&mut rewriter.new, &terms)));
            let sum = balanced(&mut rewriter.new, &parts);
            rewriter.set(old[op].results[0], sum);
        } else if !plan.dropped.contains(&op) && result.is_none_or(|result| !plan.leads.contains_key(result))
        {
            match result.and_then(|result| frame.values.get(result)) {
                Some(&read) => rewriter.set(old[op].results[0], read),
                None => rewriter.copy(op, &mut Verbatim),
            }
        }
    }
    [rewriter.get_all(&region.yields), next].concat()
}

/// What an iteration before the first would have left: the first lanes of each value, at the end of a vector.
fn first_carried(rewriter: &mut Rewriter, plan: &Plan, start: Value) -> Vec<Value> {
    let old = rewriter.old;
    let region = &old[old[plan.windows.op].regions[0]];
    rewriter.set(region.parameters[0], start);
    let (mut frame, mut carried) = (Frame::new(plan, true), vec![start; plan.shifts.len()]);
    for &op in &region.ops {
        rewriter.locate(op);
        frame.compute(rewriter, op);
        for &position in plan.totals.get(&op).iter().flat_map(|total| &total.shifts) {
            let shift = &plan.shifts[position];
            let (first, lanes) = (frame.total(rewriter, shift), plan.carried_type(shift).lanes);
            carried[position] =
                rewriter.new.permute(&[first], (0..lanes).map(|lane| (lane + shift.lead) % lanes));
        }
    }
    carried
}

/// The windows and the values that have a lead, for one iteration.
struct Frame<'p> {
    plan: &'p Plan<'p>,
    /// It is for the start of the loop: nothing is ahead, and only the first lanes are wanted.
    is_start: bool,
    windows: FxHashMap<Value, Window>,
    reads: FxHashMap<Window, Value>,
    values: FxHashMap<Value, Value>,
}

impl<'p> Frame<'p> {
    fn new(plan: &'p Plan, is_start: bool) -> Frame<'p> {
        let windows = plan.windows.reads.iter().copied().collect();
        Frame { plan, is_start, windows, reads: FxHashMap::default(), values: FxHashMap::default() }
    }

    /// Does nothing for an op that is neither a window nor ahead.
    fn compute(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let data = &old[op];
        let Some(&result) = data.results.first() else { return };
        let lead = self.plan.leads.get(&result).copied();
        let ty = old.ty(result);
        let ty = if self.is_start { ty.scalar.by((ty.lanes / self.plan.shrink).max(1)) } else { ty };
        let value = if let Some(&window) = self.windows.get(&result) {
            let lead = lead.filter(|_| !self.is_start).unwrap_or(0);
            let window = self.plan.windows.ahead(window, lead).expect("it moves to another window");
            let stream = &self.plan.windows.streams[window.stream];
            *self.reads.entry(window).or_insert_with(|| {
                let address = emit::emit(rewriter, &stream.address);
                rewriter.new.value(
                    Memory::Read(Access { space: stream.space, offset: window.offset }),
                    &[address],
                    ty,
                )
            })
        } else if lead.is_none() {
            return;
        } else if let Kind::Vector(Vector::Permute(indices)) = &data.kind {
            rewriter
                .new
                .permute(&[self.values[&data.operands[0]]], indices[..ty.lanes as usize].iter().copied())
        } else {
            let operand = |operand: &Value| {
                let uniform = || rewriter.new.slice(rewriter.get(*operand), 0, ty.lanes);
                self.values.get(operand).copied().unwrap_or_else(uniform)
            };
            let operands: Vec<Value> = data.operands.iter().map(operand).collect();
            rewriter.new.value(data.kind.clone(), &operands, ty)
        };
        self.values.insert(result, value);
    }

    fn total(&self, rewriter: &mut Rewriter, shift: &Shift) -> Value {
        let terms: Vec<Term> =
            shift.terms.iter().map(|&term| Term { value: self.values[&term.value], ..term }).collect();
        add_up(&mut rewriter.new, &terms)
    }
}

/// In one chain, so that each product can fuse.
fn add_up(builder: &mut Builder, terms: &[Term]) -> Value {
    let first = terms[0].emit(builder);
    terms[1..].iter().fold(first, |total, term| {
        builder.arith(if term.is_negative { Arith::Sub } else { Arith::Add }, &[total, term.value])
    })
}

fn balanced(builder: &mut Builder, parts: &[Value]) -> Value {
    if let [only] = parts {
        return *only;
    }
    let (left, right) = parts.split_at(parts.len() / 2);
    let halves = [left, right].map(|half| balanced(builder, half));
    builder.arith(Arith::Add, &halves)
}
