//! Software pipelining. A long chain of dependent ops fills a processor's schedulers, so that it never sees
//! the independent work of the next iteration. Such a body is cut into stages, and each turn of the new loop
//! runs every stage on a different iteration.

mod roles;
mod stages;

use std::ops::RangeInclusive;

use nc_analysis::Facts;
use nc_dialects::{Arith, Builder, Function, Op, Rewrite, Rewriter, Target, Value, Verbatim, rebuild};
use rustc_hash::FxHashMap;

use crate::Costs;
use stages::Stages;

/// The same function, with the iterations of its long innermost loops overlapped where that pays.
pub fn overlap(function: &Function, target: &Target) -> Function {
    let (facts, mut costs) = (Facts::shallow(function), Costs::new(target));
    let plan = |op| Some((op, stages::plan(&facts, &mut costs, target, op)?));
    let plans: FxHashMap<Op, Stages> = function.ops_in(&[function.body]).filter_map(plan).collect();
    if plans.is_empty() { function.clone() } else { rebuild(function, &mut Overlap { plans }) }
}

struct Overlap {
    plans: FxHashMap<Op, Stages>,
}

impl Rewrite for Overlap {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(stages) = self.plans.get(&op) else { return rewriter.copy(op, self) };
        let data = &rewriter.old[op];
        let (start, end) = (rewriter.get(data.operands[0]), rewriter.get(data.operands[1]));
        let builder = &mut rewriter.new;
        let length = builder.arith(Arith::Sub, &[end, start]);
        let filling = builder.index(stages.step * stages.last() as i64);
        let tests = [[start, end], [filling, length]].map(|pair| builder.arith(Arith::Lt, &pair));
        let fills = builder.arith(Arith::And, &tests);
        let results = Builder::if_else_in(rewriter, fills, |rewriter, fills| {
            if fills {
                return pipeline(rewriter, op, stages);
            }
            rewriter.copy(op, &mut Verbatim);
            rewriter.get_all(&data.results)
        });
        rewriter.set_all(&data.results, &results);
    }
}

/// Runs a loop that has at least as many iterations as stages, and gives its results.
fn pipeline(rewriter: &mut Rewriter, op: Op, stages: &Stages) -> Vec<Value> {
    let operands = rewriter.get_all(&rewriter.old[op].operands);
    let (start, end, last) = (operands[0], operands[1], stages.last());
    let mut flight =
        Flight { op, stages, inputs: vec![Vec::new(); last + 1], carried: operands[3..].to_vec() };
    for turn in 0..last {
        let newest = stages.moved(&mut rewriter.new, start, turn as i64);
        flight.turn(rewriter, newest, 0..=turn);
    }
    let first = stages.moved(&mut rewriter.new, start, last as i64);
    let bounds = [first, end, operands[2]];
    let results = Builder::for_loop_in(rewriter, bounds, &flight.values(), |rewriter, newest, values| {
        flight.set_values(values);
        flight.turn(rewriter, newest, 0..=last);
        flight.values()
    });
    flight.set_values(&results);
    let builder = &mut rewriter.new;
    let highest = builder.arith_with(Arith::Sub, end, 1);
    let distance = builder.arith(Arith::Sub, &[highest, start]);
    let excess = builder.arith_with(Arith::And, distance, stages.step - 1);
    let final_index = builder.arith(Arith::Sub, &[highest, excess]);
    for turn in 1..=last {
        let newest = stages.moved(&mut rewriter.new, final_index, turn as i64);
        flight.turn(rewriter, newest, turn..=last);
    }
    flight.carried
}

/// The iterations that have begun and not ended.
struct Flight<'s> {
    op: Op,
    stages: &'s Stages,
    /// For each stage, what the one before has left for it.
    inputs: Vec<Vec<Value>>,
    /// The loop's own carried values, which only the last stage touches.
    carried: Vec<Value>,
}

impl Flight<'_> {
    /// Runs these stages, where stage 0 would have the index `newest`. The oldest iteration goes first, so
    /// that each stage leaves its results in the registers that the next has just given up.
    fn turn(&mut self, rewriter: &mut Rewriter, newest: Value, numbers: RangeInclusive<usize>) {
        let body = &rewriter.old[rewriter.old[self.op].regions[0]];
        for number in numbers.rev() {
            let stage = &self.stages.stages[number];
            let index = self.stages.moved(&mut rewriter.new, newest, -(number as i64));
            rewriter.set_all(&body.parameters, &[&[index], &self.carried[..]].concat());
            rewriter.set_all(&stage.inputs, &self.inputs[number]);
            for &op in &stage.ops {
                rewriter.locate(op);
                rewriter.copy(op, &mut Verbatim);
            }
            match self.stages.stages.get(number + 1) {
                Some(next) => self.inputs[number + 1] = rewriter.get_all(&next.inputs),
                None => self.carried = rewriter.get_all(&body.yields),
            }
        }
        rewriter.locate(self.op);
    }

    fn values(&self) -> Vec<Value> {
        self.inputs.iter().flatten().chain(&self.carried).copied().collect()
    }

    fn set_values(&mut self, values: &[Value]) {
        self.inputs
            .iter_mut()
            .flatten()
            .chain(&mut self.carried)
            .zip(values)
            .for_each(|(old, &new)| *old = new);
    }
}
