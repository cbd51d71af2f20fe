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
    Demand, Function, Kind, Op, Region, RegionRole, Rewrite, Rewriter, Scalar, Target, Type, Value, rebuild,
};
use rustc_hash::FxHashMap;

use crate::sums::Sums;
use crate::{Costs, dce};
use plan::{Plan, Shift};
pub(crate) use reads::{Window, Windows, may_have_windows};

/// Shifts have to win by this factor, which pays for starting them before the loop.
const MARGIN: f32 = 1.05;

/// The same where ops overwrite an operand, so that each further use of a read takes a copy.
const MARGIN_WITH_COPIES: f32 = 1.15;

/// How many ops of different kinds, such as a product and a sum, run side by side.
const KINDS_AT_ONCE: f32 = 2.0;

/// Shuffles share their units with both, so this much of their time shows.
const SHUFFLE_SHARE: f32 = 0.7;

/// Reads and arithmetic have units of their own, but this share of the lesser still shows.
const INTERFERENCE: f32 = 0.25;

/// The share of a chain's latency that other iterations do not hide.
const LATENCY_WEIGHT: f32 = 0.03;

/// The registers that an iteration needs for its own values.
const WORKING_REGISTERS: u32 = 5;

/// The cycles for the copies that a shuffle needs where it overwrites an operand.
const COPY: f32 = 0.15;

/// The cycles to put a register aside and to fetch it back.
const SPILL: f32 = 0.75;

pub fn windows(function: &Function, target: &Target) -> Function {
    let is_free = |op: Op| function[op].kind.demand() != Some(Demand::Aligned);
    let candidates: Vec<Op> = function
        .ops_in(&[function.body])
        .filter(|&op| is_free(op) && may_have_windows(function, op))
        .collect();
    if candidates.is_empty() {
        return function.clone();
    }
    let facts = Facts::shallow(function);
    let loops: FxHashMap<Op, Windows> =
        candidates.into_iter().filter_map(|op| Some((op, Windows::of(&facts, op)?))).collect();
    if loops.is_empty() {
        return function.clone();
    }
    dce(&rebuild(
        function,
        &mut Slider { sums: Sums::new(function), target, costs: Costs::new(target), loops },
    ))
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
        let margin = if self.target.overwrites_operands { MARGIN_WITH_COPIES } else { MARGIN };
        let mut least = self.cycles(rewriter.old, rewriter.old[op].regions[0], &[]) / margin;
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
        self.cycles(&rewriter.new, region, &plan.shifts)
    }

    /// The time of one iteration. A vector is taken to lie anywhere in memory, and scalars to be free.
    fn cycles(&mut self, function: &Function, region: Region, shifts: &[Shift]) -> f32 {
        let body = &function[region];
        // For each value that is needed, the longest wait from it to the end of the iteration.
        let mut waits: FxHashMap<Value, f32> = body.yields.iter().map(|&value| (value, 0.0)).collect();
        let (mut reading, mut computing, mut longest) = (0.0, 0.0, 0.0f32);
        for &op in body.ops.iter().rev() {
            let data = &function[op];
            let result = data.results.first();
            let Some(mut wait) = result.map_or(Some(0.0), |result| waits.remove(result)) else { continue };
            if let Some(ty) = result.map(|&result| function.ty(result)).filter(|ty| ty.is_vector()) {
                let cost = self.costs.of_op(function, op);
                wait += cost.latency;
                longest = longest.max(wait * self.registers(ty));
                match data.kind {
                    Kind::Memory(_) => {
                        reading += cost.throughput * self.target.slowdown_of_misaligned_reads(ty)
                    }
                    Kind::Arith(_) => computing += cost.throughput / KINDS_AT_ONCE,
                    _ if cost.throughput > 0.0 && self.target.overwrites_operands => {
                        computing += cost.throughput * SHUFFLE_SHARE + COPY * self.registers(ty);
                    }
                    _ => computing += cost.throughput * SHUFFLE_SHARE,
                }
            }
            for &operand in &data.operands {
                waits.entry(operand).and_modify(|known| *known = known.max(wait)).or_insert(wait);
            }
        }
        let reloading = self.reloading(waits.keys().map(|&value| function.ty(value)), shifts);
        let crowding: f32 = shifts.iter().filter(|_| reloading > 0.0).map(|shift| self.crowding(shift)).sum();
        reading += reloading;
        f32::max(reading, computing)
            + INTERFERENCE * f32::min(reading, computing)
            + LATENCY_WEIGHT * longest
            + crowding
    }

    /// What it costs, once registers have run out, that each piece of a value waits for a later one.
    fn crowding(&self, shift: &Shift) -> f32 {
        SPILL * (1 + self.registers_ahead(shift)) as f32 * self.registers(shift.ty)
    }

    fn registers_ahead(&self, shift: &Shift) -> u32 {
        shift.lead / self.target.lanes(shift.ty.scalar.bytes())
    }

    /// The time to read back those of the values from outside an iteration that find no register.
    fn reloading(&mut self, held: impl Iterator<Item = Type>, shifts: &[Shift]) -> f32 {
        let vectors: Vec<Type> = held.filter(|ty| ty.is_vector()).collect();
        let waiting: u32 = shifts.iter().map(|shift| self.registers_ahead(shift)).sum();
        let spilled =
            (vectors.len() as u32 + waiting + WORKING_REGISTERS).saturating_sub(self.target.vector_registers);
        let uses = vectors.iter().map(|&ty| self.registers(ty)).fold(0.0, f32::max);
        let register = Scalar::U8.by(self.target.vector_bytes);
        self.target.costs_of_plain_accesses(register).map_or(0.0, |[read, _]| spilled as f32 * uses * read)
    }

    fn registers(&self, vector: Type) -> f32 {
        vector.bytes().div_ceil(self.target.vector_bytes) as f32
    }
}
