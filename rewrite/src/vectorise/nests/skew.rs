//! Runs rows together that depend on each other, as those of a dynamic program or a Gauss-Seidel sweep do. Each stays
//! a few iterations of the inner loop behind the one before, so their recurrences fill each other's waits.

use nc_analysis::Poly;
use nc_dialects::{Demand, Function, Kind, Op, Region, Target, Value};
use rustc_hash::FxHashMap;

use super::NestSchedule;
use super::band::{Band, index_of, is_plain};
use super::legality::{short_step, signs, subscripts};
use super::writes::within;
use crate::Costs;
use crate::vectorise::body::Body;
use crate::vectorise::carried::can_untangle;

/// The iterations that the rows do apart are written out, and grow with the lag and the square of the rows.
const LONGEST_LAG: i64 = 2;
const MOST_OPS: u32 = 1024;

/// A processor gets through this many ops of several rows in a cycle.
const OPS_IN_A_CYCLE: f32 = 3.0;

/// Where an access stands in its row: ahead of the inner loop, in it, or behind it.
#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Before,
    Inside,
    After,
}

impl Band<'_> {
    /// By how many iterations of the one inner loop each row must follow the one before, if that is few.
    pub fn least_lag(&self) -> Option<u32> {
        let (function, row, &[inner]) = (self.function(), self.last(), &self.inner_loops()[..]) else {
            return None;
        };
        let at = self.ops.iter().position(|&op| op == inner)?;
        let is_regular = self.has_plain_rows(inner)
            && function[inner].operands[..2].iter().all(|&bound| self.is_invariant(bound));
        if !is_regular {
            return None;
        }
        let parts = [
            (Moment::Before, &self.ops[..at]),
            (Moment::Inside, &self.ops[at..=at]),
            (Moment::After, &self.ops[at + 1..]),
        ];
        let moments: FxHashMap<Op, Moment> = parts
            .into_iter()
            .flat_map(|(moment, ops)| self.accesses(ops).into_iter().map(move |op| (op, moment)))
            .collect();
        let mut lag = 1;
        for [store, other] in self.writes.pairs(function) {
            if signs(self, [store, other]).is_some_and(|signs| signs[row] != Some(0)) {
                for pair in [[store, other], [other, store]] {
                    lag = lag.max(self.lead(inner, pair, pair.map(|op| moments[&op]))?);
                }
            }
        }
        (lag <= LONGEST_LAG).then_some(lag as u32)
    }

    /// Whether all that the band changes is in its inner loop, and accesses meet only in the same iteration of that.
    pub fn has_separate_columns(&self, inner: Op) -> bool {
        let is_in_step = |pair: [Op; 2]| {
            pair.iter().all(|&op| self.facts.nesting().contains(inner, op))
                && self.lead(inner, pair, [Moment::Inside; 2]) == Some(0)
        };
        self.has_plain_rows(inner) && self.writes.pairs(self.function()).all(is_in_step)
    }

    /// Whether only memory ties the rows to each other, and their inner loop is plain.
    fn has_plain_rows(&self, inner: Op) -> bool {
        self.distances.is_some()
            && self.function()[self.loops[self.last()]].results.is_empty()
            && is_plain(self.function(), inner)
    }

    /// How many iterations further on in its row the first access is than the second, when they meet. What stands
    /// outside the inner loop counts as one more iteration at that end.
    fn lead(&self, inner: Op, pair: [Op; 2], moments: [Moment; 2]) -> Option<i64> {
        if moments[0] == Moment::Before || moments[1] == Moment::After {
            return Some(0);
        }
        let (function, inside) = (self.function(), moments.iter().position(|&at| at == Moment::Inside)?);
        let index = index_of(function, inner);
        let [start, end] = [0, 1].map(|bound| self.facts.poly(function[inner].operands[bound]));
        subscripts(self.facts, pair).into_iter().find_map(|subscripts| {
            let step = short_step(&subscripts[inside], index)?;
            let [first, second] = [0, 1].map(|side| {
                let iteration = match moments[side] {
                    Moment::Before => start.clone() - 1,
                    Moment::Inside => Poly::symbol(index),
                    Moment::After => end.clone(),
                };
                let rest = subscripts[side].clone() - &iteration.scaled(step)?;
                let is_fixed = rest.symbols().all(|symbol| self.is_invariant(symbol));
                is_fixed.then_some(rest)
            });
            (second? - &first?).as_constant()?.checked_div(step)
        })
    }
}

pub fn schedule(band: &Band, target: &Target) -> Option<NestSchedule> {
    let (function, &[inner]) = (band.function(), &band.inner_loops()[..]) else { return None };
    let size = within(function, &[inner]).count() as u32;
    let is_in_lanes = |op: Op| matches!(function[op].kind.demand(), Some(Demand::Lanes(_) | Demand::Waived));
    let waits = function[inner].kind.demand() == Some(Demand::Inherited)
        && !band.facts.nesting().enclosing(inner).any(is_in_lanes)
        && longest_recurrence(function, &mut Costs::new(target), inner) * OPS_IN_A_CYCLE > size as f32
        && Body::of(function, band.facts, inner).is_err()
        && !can_untangle(band.facts, inner);
    let lag = waits.then(|| band.least_lag())??;
    let rows = [4, 2].into_iter().find(|rows| lag * rows * rows * size <= MOST_OPS)?;
    let order = (0..=band.last()).collect();
    Some(NestSchedule { order, rows: vec![rows, 1], lag: Some(lag), ..NestSchedule::default() })
        .filter(|schedule| band.allows(schedule))
}

/// The most cycles from a value that a `For` carries to its own next one.
fn longest_recurrence(function: &Function, costs: &mut Costs, looped: Op) -> f32 {
    let body = function[looped].regions[0];
    let cycles = |(&carried, next): (&Value, &Value)| {
        let mut ready = FxHashMap::from_iter([(carried, 0.0)]);
        follow(function, costs, body, &mut ready);
        ready.get(next).copied()
    };
    function[body].parameters[1..].iter().zip(&function[body].yields).filter_map(cycles).fold(0.0, f32::max)
}

/// Adds to `ready` each value of a region that waits for one in it.
fn follow(function: &Function, costs: &mut Costs, region: Region, ready: &mut FxHashMap<Value, f32>) {
    for &op in &function[region].ops {
        let data = &function[op];
        data.regions.iter().for_each(|&branch| follow(function, costs, branch, ready));
        let inputs =
            data.operands.iter().chain(data.regions.iter().flat_map(|&branch| &function[branch].yields));
        if let Some(start) = inputs.filter_map(|input| ready.get(input).copied()).reduce(f32::max) {
            let cycles = if let Kind::Arith(_) = data.kind { costs.of_op(function, op).latency } else { 1.0 };
            ready.extend(data.results.iter().map(|&result| (result, start + cycles)));
        }
    }
}
