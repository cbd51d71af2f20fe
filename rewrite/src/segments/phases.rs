//! Unrolls an innermost loop by the short periods in its indices, such as those of `i / 2` and `i % 3`. Each copy of
//! the body then steps evenly, or stands still.

use nc_analysis::{Facts, Interval, Poly, gcd};
use nc_dialects::{Arith, Change, Demand, Fate, Kind, Op, Rewrite, Rewriter, Type, Value, Verbatim, Verdict};
use rustc_hash::FxHashMap;

use super::has_modest_ends;
use crate::emit::{emit, loop_like};
use crate::vectorise::length;

const LONGEST_PERIOD: i64 = 8;

/// The most ops in all the copies together.
const MOST_OPS: usize = 600;

pub struct Phases {
    period: i64,
    /// The quotients and remainders of the index plus an invariant.
    divisions: FxHashMap<Op, Division>,
}

struct Division {
    dividend: Poly,
    divisor: i64,
    is_quotient: bool,
}

impl Phases {
    pub fn of(facts: &Facts, looped: Op) -> Option<Phases> {
        let (function, data) = (facts.function(), &facts.function()[looped]);
        let ops: Vec<Op> = function.ops_in(&data.regions).collect();
        let divisions: FxHashMap<Op, Division> =
            ops.iter().filter_map(|&op| Some((op, Division::of(facts, looped, op)?))).collect();
        let multiple = |period: i64, division: &Division| {
            let common = gcd(period.into(), division.divisor.into()) as i64;
            Some(period / common * division.divisor).filter(|&period| period <= LONGEST_PERIOD)
        };
        let period = divisions.values().try_fold(1, multiple).filter(|&period| period > 1)?;
        let is_division = |symbol: Value| divisions.keys().any(|&op| function[op].results[0] == symbol);
        let gains =
            ops.iter().filter_map(|&op| facts.offset(op)).any(|offset| offset.symbols().any(is_division))
                && ops.len() * period as usize <= MOST_OPS
                && has_modest_ends(facts, looped)
                && length(facts, looped, Some(data.operands[0]), data.operands[1]).high
                    >= (4 * period).into();
        gains.then_some(Phases { period, divisions })
    }

    pub fn emit(&self, rewriter: &mut Rewriter, op: Op) -> Vec<Value> {
        let (data, operands) = (&rewriter.old[op], rewriter.get_all(&rewriter.old[op].operands));
        let (region, builder, start) = (data.regions[0], &mut rewriter.new, operands[0]);
        let trips = builder.arith(Arith::Sub, &[operands[1], start]);
        let trips = builder.arith_with(Arith::Max, trips, 0);
        let range = [builder.index(0), builder.arith_with(Arith::Div, trips, self.period)];
        let carried = loop_like(rewriter, op, range, &operands[3..], |rewriter, round, carried| {
            let done = rewriter.new.arith_with(Arith::Mul, round, self.period);
            (0..self.period).fold(carried.to_vec(), |carried, phase| {
                let first = rewriter.new.arith_with(Arith::Add, start, phase);
                let index = rewriter.new.arith(Arith::Add, &[done, first]);
                let mut copy =
                    Phase { phases: self, index: rewriter.old[region].parameters[0], first, round };
                rewriter.inline(region, &[&[index], &carried[..]].concat(), &mut copy)
            })
        });
        let builder = &mut rewriter.new;
        let done = builder.arith_with(Arith::Mul, range[1], self.period);
        let left = builder.arith(Arith::Sub, &[trips, done]);
        let (first, left) = (
            builder.arith(Arith::Add, &[start, done]),
            builder.arith_with(Arith::Min, left, self.period - 1),
        );
        let rest = [first, builder.arith(Arith::Add, &[first, left])];
        let results = loop_like(rewriter, op, rest, &carried, |rewriter, index, carried| {
            rewriter.inline(region, &[&[index], carried].concat(), &mut Verbatim)
        });
        rewriter.new.mark_last_loop(Demand::Waived);
        rewriter
            .new
            .judge(Verdict::new(data.span, Fate::Rescheduled(vec![Change::Phased(self.period as u32)])));
        results
    }
}

impl Division {
    fn of(facts: &Facts, looped: Op, op: Op) -> Option<Division> {
        let (function, data) = (facts.function(), &facts.function()[op]);
        let (&Kind::Arith(arith), &[dividend, by]) = (&data.kind, &data.operands[..]) else { return None };
        let by = function
            .integer(by)
            .filter(|by| (1..=LONGEST_PERIOD).contains(by) && function.ty(dividend) == Type::I64)?;
        let (divisor, is_quotient) = match arith {
            Arith::Div | Arith::Rem => (by, arith == Arith::Div),
            Arith::Shr => (1 << by, true),
            Arith::And if by & (by + 1) == 0 => (by + 1, false),
            _ => return None,
        };
        let (body, dividend) = (&function[function[looped].regions[0]], facts.exact(dividend, op));
        let (step, rest) = dividend.split(body.parameters[0]);
        // A quotient that rounds towards zero steps evenly only on one side of it.
        let least = if matches!(arith, Arith::Div | Arith::Rem) { 0 } else { Interval::MODEST.low };
        let is_even = step == Poly::constant(1)
            && facts.nesting().is_invariant(looped, &rest)
            && facts.is_within(&dividend, Interval::new(least, Interval::MODEST.high), body.ops[0]);
        is_even.then_some(Division { dividend, divisor, is_quotient })
    }
}

/// Writes the copy of the body whose index is `first` in the first round.
struct Phase<'a> {
    phases: &'a Phases,
    index: Value,
    first: Value,
    round: Value,
}

impl Rewrite for Phase<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(division) = self.phases.divisions.get(&op) else { return rewriter.copy(op, self) };
        let (data, index) = (&rewriter.old[op], rewriter.get(self.index));
        rewriter.set(self.index, self.first);
        let operands = [emit(rewriter, &division.dividend), rewriter.get(data.operands[1])];
        rewriter.set(self.index, index);
        let builder = &mut rewriter.new;
        let step = if division.is_quotient { self.phases.period / division.divisor } else { 0 };
        let terms = [
            builder.arith_with(Arith::Mul, self.round, step),
            builder.value(data.kind.clone(), &operands, Type::I64),
        ];
        let value = builder.arith(Arith::Add, &terms);
        rewriter.set(data.results[0], value);
    }
}
