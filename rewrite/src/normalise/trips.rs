//! How many times a `for` with a step runs.

use nc_analysis::{Facts, Interval};
use nc_dialects::{Arith, Builder, Op, Rewriter, Scalar, Value};

/// A distance and a step that are both within this can be added.
const MODEST: i64 = 1 << 62;

pub(super) struct Trips {
    /// Not positive if the loop is empty, and not negative if its start is not past its end.
    pub count: Value,
    /// A step that visits the same indices.
    pub step: Value,
}

pub(super) fn count(facts: &Facts, rewriter: &mut Rewriter, looped: Op) -> Trips {
    let old: [Value; 3] = std::array::from_fn(|position| rewriter.old[looped].operands[position]);
    let [start, end, step] = old.map(|value| rewriter.get(value));
    let new = &mut rewriter.new;
    let distance = facts.exact(old[1], looped) - &facts.exact(old[0], looped);
    if !facts.is_within(&distance, Interval::new((-MODEST).into(), MODEST.into()), looped) {
        return Trips { count: count_of_any(new, start, end, step), step };
    }
    // This form is one that the prover can follow.
    let is_modest = facts.bounds(old[2], looped).high <= MODEST.into();
    let step = if is_modest { step } else { new.arith_with(Arith::Min, step, MODEST) };
    let (distance, slack) = (new.arith(Arith::Sub, &[end, start]), new.arith_with(Arith::Add, step, -1));
    let rounded_up = new.arith(Arith::Add, &[distance, slack]);
    Trips { count: divide(new, rounded_up, step), step }
}

/// A count beyond `i64::MAX` is cut to that, which no run of the loop could reach.
fn count_of_any(new: &mut Builder, start: Value, end: Value, step: Value) -> Value {
    let distance = new.arith(Arith::Sub, &[end, start]);
    let to_last = new.arith_with(Arith::Add, distance, -1);
    let [to_last, step] = [to_last, step].map(|value| new.cast(value, Scalar::U64));
    let steps = divide(new, to_last, step);
    let steps = new.arith_with(Arith::Min, steps, i64::MAX - 1);
    let steps = new.cast(steps, Scalar::I64);
    let (count, none) = (new.arith_with(Arith::Add, steps, 1), new.index(0));
    let runs = new.arith(Arith::Lt, &[start, end]);
    new.select(runs, count, none)
}

/// The quotient. A negative one may be rounded either way.
fn divide(new: &mut Builder, dividend: Value, divisor: Value) -> Value {
    match new.integer(divisor).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1) {
        Some(power) => new.arith_with(Arith::Shr, dividend, power.ilog2().into()),
        None => new.arith(Arith::Div, &[dividend, divisor]),
    }
}
