//! Slides windows by shifts in registers, where that beats reading each from memory.
//!
//! A filter reads one array at many nearby offsets, and most of those reads straddle cache lines. Yet any
//! value that is computed lane by lane from such reads may be computed some lanes *ahead*, from reads that
//! the loop makes anyway. One permute then shifts it back, and takes the lanes that it lacks from the
//! iteration before. That is exact. Where a sum may be reordered, its terms that are equally far ahead
//! are added up first, and share one shift.
//!
//! `reads` finds the windows, `plan` lists ways to run ahead, and `slide` carries one out.

mod plan;
mod reads;
mod slide;
#[cfg(test)]
mod tests;

use nc_analysis::Facts;
use nc_dialects::{
    Function, Kind, Memory, Op, Region, RegionRole, Rewrite, Rewriter, Target, Value, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sums::Sums;
use crate::{Costs, dce};
use plan::Plan;
use reads::Windows;

/// Shifts have to win by this factor, which pays for starting them before the loop.
const MARGIN: f32 = 1.15;

/// How many ops of different kinds, such as a product and a sum, run side by side.
const KINDS_AT_ONCE: f32 = 2.0;

/// Reads and arithmetic have units of their own, but this share of the lesser still shows.
const INTERFERENCE: f32 = 0.25;

pub fn windows(function: &Function, target: &Target) -> Function {
    let candidates: Vec<Op> =
        function.ops_in(&[function.body]).filter(|&op| reads::may_have_windows(function, op)).collect();
    if candidates.is_empty() {
        return function.clone();
    }
    let facts = Facts::new(function);
    let loops: FxHashMap<Op, Windows> =
        candidates.into_iter().filter_map(|op| Some((op, Windows::of(&facts, op)?))).collect();
    if loops.is_empty() {
        return function.clone();
    }
    dce(&rebuild(function, &mut Slider { sums: Sums::new(function), target, costs: Costs::new(target), loops }))
}

struct Slider<'a> {
    sums: Sums<'a>,
    target: &'a Target,
    costs: Costs<'a>,
    loops: FxHashMap<Op, Windows>,
}

impl Rewrite for Slider<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(windows) = self.loops.remove(&op) else { return rewriter.copy(op, self) };
        let mut least = self.cycles(rewriter.old, rewriter.old[op].regions[0]) / MARGIN;
        let mut best = None;
        for plan in Plan::all(&self.sums, &windows, self.target) {
            let cycles = self.trial(rewriter, &plan);
            if cycles < least {
                (least, best) = (cycles, Some(plan));
            }
        }
        match best {
            Some(plan) => slide::emit(rewriter, &plan),
            None => rewriter.copy(op, self),
        }
    }
}

impl Slider<'_> {
    /// The cycles that a plan takes, found by carrying it out in a region that no op will own.
    fn trial(&mut self, rewriter: &mut Rewriter, plan: &Plan) -> f32 {
        let old = rewriter.old;
        let mut types = old.types(&old[old[plan.windows.op].regions[0]].parameters);
        types.extend(plan.shifts.iter().map(|shift| plan.carried_type(shift)));
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let yields = slide::body(rewriter, plan, &parameters);
        let region = rewriter.new.close(&yields);
        self.cycles(&rewriter.new, region)
    }

    /// The time of one iteration. A vector is taken to lie anywhere in memory, and scalars to be free.
    fn cycles(&mut self, function: &Function, region: Region) -> f32 {
        let mut needed: FxHashSet<Value> = function[region].yields.iter().copied().collect();
        let (mut reading, mut computing) = (0.0, 0.0);
        for &op in function[region].ops.iter().rev() {
            let data = &function[op];
            let result = data.results.first();
            if result.is_some_and(|result| !needed.contains(result)) {
                continue;
            }
            needed.extend(&data.operands);
            let Some(ty) = result.map(|&result| function.ty(result)).filter(|ty| ty.is_vector()) else {
                continue;
            };
            let cycles = self.costs.of_op(function, op).throughput;
            if matches!(data.kind, Kind::Memory(Memory::Read(_))) {
                reading += cycles * self.target.slowdown_of_misaligned_reads(ty);
            } else if matches!(data.kind, Kind::Arith(_)) {
                computing += cycles / KINDS_AT_ONCE;
            } else {
                computing += cycles;
            }
        }
        f32::max(reading, computing) + INTERFERENCE * f32::min(reading, computing)
    }
}
