//! Runs an innermost loop in segments, in each of which its indices step evenly: a ring buffer up to where it wraps,
//! or a row up to the element that all of it reads. Each segment is a plain loop that can go in lanes.

mod courses;
mod phases;

use nc_analysis::{Facts, Interval, Poly};
use nc_dialects::{
    Arith, Builder, Change, Fate, Function, Op, Rewrite, Rewriter, Scalar, Value, Verdict, rebuild,
};
use rustc_hash::FxHashMap;

use crate::emit::{emit, loop_like};
use crate::{bounds, dce, promote};
use courses::{Course, Follower, Segments};
use phases::Phases;

/// No loop could finish so many iterations, and sums of a few such numbers do not wrap.
const ENDLESS: i64 = 1 << 61;

pub fn segments(function: &Function) -> Function {
    let facts = std::cell::LazyCell::new(|| Facts::new(function));
    let loops = function.ops_in(&[function.body]).filter(|&op| courses::is_candidate(function, op));
    let plan = |op: Op| {
        Segments::of(&facts, op).map(Plan::Segments).or_else(|| Phases::of(&facts, op).map(Plan::Phases))
    };
    let plans: FxHashMap<Op, Plan> = loops.filter_map(|op| Some((op, plan(op)?))).collect();
    if plans.is_empty() {
        function.clone()
    } else {
        dce(&promote(&bounds(&rebuild(function, &mut Plans(plans)))))
    }
}

enum Plan {
    Segments(Segments),
    Phases(Phases),
}

struct Plans(FxHashMap<Op, Plan>);

impl Rewrite for Plans {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let results = match self.0.get(&op) {
            Some(Plan::Segments(segments)) => segments.emit(rewriter, op),
            Some(Plan::Phases(phases)) => phases.emit(rewriter, op),
            None => return rewriter.copy(op, self),
        };
        rewriter.set_all(&rewriter.old[op].results, &results);
    }
}

impl Segments {
    fn emit(&self, rewriter: &mut Rewriter, op: Op) -> Vec<Value> {
        let (data, operands) = (&rewriter.old[op], rewriter.get_all(&rewriter.old[op].operands));
        let is_unfinished =
            |builder: &mut Builder, state: &[Value]| builder.arith(Arith::Lt, &[state[0], operands[1]]);
        let initial = [&operands[..1], &operands[3..]].concat();
        let results = Builder::while_loop_in(rewriter, &initial, is_unfinished, |rewriter, state| {
            self.emit_one(rewriter, op, operands[1], state)
        });
        rewriter.new.judge(Verdict::new(data.span, Fate::Rescheduled(vec![Change::Segmented])));
        results[1..].to_vec()
    }

    /// The `state` before a segment and after it is the index and then the carried values.
    fn emit_one(&self, rewriter: &mut Rewriter, op: Op, end: Value, state: &[Value]) -> Vec<Value> {
        let region = rewriter.old[op].regions[0];
        let body = &rewriter.old[region];
        rewriter.set_all(&body.parameters, state);
        let mut length = rewriter.new.arith(Arith::Sub, &[end, state[0]]);
        let mut firsts = FxHashMap::default();
        for follower in &self.followers {
            let (first, room) = follower.start(rewriter);
            rewriter.set(follower.value, first);
            firsts.insert(follower.value, (first, follower.step));
            length = rewriter.new.arith(Arith::Min, &[length, room]);
        }
        let builder = &mut rewriter.new;
        for &(slot, step) in &self.counters {
            let stepped = builder.arith_with(Arith::Add, state[1 + slot], step);
            let steps = builder.arith(Arith::Eq, &[stepped, firsts[&body.yields[slot]].0]);
            length = or_one(builder, steps, length);
        }
        let past = builder.arith(Arith::Add, &[state[0], length]);
        let mut results =
            loop_like(rewriter, op, [state[0], past], &state[1..], |rewriter, index, carried| {
                let done = rewriter.new.arith(Arith::Sub, &[index, state[0]]);
                let mut arguments = [&[index], carried].concat();
                for &(slot, step) in &self.counters {
                    arguments[1 + slot] = moved(&mut rewriter.new, (state[1 + slot], step), done);
                }
                rewriter.inline(region, &arguments, &mut Stepping { firsts: &firsts, done })
            });
        let last = rewriter.new.arith_with(Arith::Sub, length, 1);
        for &(slot, _) in &self.counters {
            results[slot] = moved(&mut rewriter.new, firsts[&body.yields[slot]], last);
        }
        [vec![past], results].concat()
    }
}

impl Follower {
    /// Its value in the first iteration of a segment, and for how many it is sure to step evenly.
    fn start(&self, rewriter: &mut Rewriter) -> (Value, Value) {
        match &self.course {
            Course::Division { op, dividend, divisor, step } => {
                let (dividend, divisor) = (emit(rewriter, dividend), rewriter.get(*divisor));
                divided(&mut rewriter.new, *op, [dividend, divisor], *step)
            }
            Course::LowBits { of, mask } => {
                let (whole, builder) = (emit(rewriter, of), &mut rewriter.new);
                let first = builder.arith_with(Arith::And, whole, *mask);
                let ahead = if self.step > 0 { builder.arith_with(Arith::Xor, first, *mask) } else { first };
                (first, builder.arith_with(Arith::Add, ahead, 1))
            }
            Course::Choice { test, compared, closing, sides, moves } => {
                let [compared, sides] =
                    [compared, sides].map(|pair| pair.each_ref().map(|poly| emit(rewriter, poly)));
                let builder = &mut rewriter.new;
                let holds = builder.arith(*test, &compared);
                let [lower, upper] = if *closing > 0 { compared } else { [compared[1], compared[0]] };
                let [if_true, if_false] = moves.map(|moves| builder.boolean(moves));
                let mut steps = builder.select(holds, if_true, if_false);
                for side in compared {
                    let is_small = is_modest(builder, side);
                    steps = builder.arith(Arith::And, &[steps, is_small]);
                }
                let gap = builder.arith(Arith::Sub, &[upper, lower]);
                let room = builder.arith_with(Arith::Max, gap, 1);
                let room = unless_behind(builder, gap, room);
                (builder.select(holds, sides[0], sides[1]), or_one(builder, steps, room))
            }
            Course::Element { load, iterations_before } => {
                let (view, indices) = rewriter.old.indexed_access(*load).expect("it is a load");
                let (view, indices) = (rewriter.get(view), rewriter.get_all(indices));
                let first = rewriter.new.load(view, &indices);
                let room =
                    iterations_before.iter().fold(rewriter.new.index(ENDLESS), |room, before: &Poly| {
                        let (before, builder) = (emit(rewriter, before), &mut rewriter.new);
                        let through = builder.arith_with(Arith::Add, before, 1);
                        let own = unless_behind(builder, before, through);
                        builder.arith(Arith::Min, &[room, own])
                    });
                (first, room)
            }
        }
    }
}

/// The quotient or the remainder, and for how many steps of the dividend the quotient stays. A divisor of 0 is
/// left for the check in the body.
fn divided(builder: &mut Builder, op: Arith, [dividend, divisor]: [Value; 2], step: i64) -> (Value, Value) {
    let is_divisor = builder.arith_with(Arith::Ne, divisor, 0);
    let divisor = or_one(builder, is_divisor, divisor);
    let [first, remainder] = [op, Arith::Rem].map(|op| builder.arith(op, &[dividend, divisor]));
    let [rising, remainder] = [dividend, remainder].map(|value| builder.arith_with(Arith::Mul, value, step));
    let moves_outwards = builder.arith_with(Arith::Lt, rising, 0);
    let moves_outwards = builder.arith(Arith::Not, &[moves_outwards]);
    let limit = or_one(builder, moves_outwards, divisor);
    let room = builder.arith(Arith::Sub, &[limit, remainder]);
    let endless = builder.index(ENDLESS);
    let sound = [is_modest(builder, dividend), builder.is_below(divisor, endless)];
    let is_sound = builder.arith(Arith::And, &sound);
    (first, or_one(builder, is_sound, room))
}

fn has_modest_ends(facts: &Facts, looped: Op) -> bool {
    let is_modest = |&end: &Value| facts.is_within(&facts.exact(end, looped), Interval::MODEST, looped);
    facts.function()[looped].operands[..2].iter().all(is_modest)
}

fn is_modest(builder: &mut Builder, value: Value) -> Value {
    let raised = builder.arith_with(Arith::Add, value, ENDLESS);
    let raised = builder.cast(raised, Scalar::U64);
    builder.arith_with(Arith::Lt, raised, 2 * ENDLESS)
}

fn or_one(builder: &mut Builder, condition: Value, value: Value) -> Value {
    let one = builder.index(1);
    builder.select(condition, value, one)
}

/// The room before a point, or no limit if the distance to it is negative.
fn unless_behind(builder: &mut Builder, distance: Value, room: Value) -> Value {
    let (is_behind, endless) = (builder.arith_with(Arith::Lt, distance, 0), builder.index(ENDLESS));
    builder.select(is_behind, endless, room)
}

fn moved(builder: &mut Builder, (first, step): (Value, i64), iterations: Value) -> Value {
    match step {
        0 => first,
        _ => builder.arith(if step > 0 { Arith::Add } else { Arith::Sub }, &[first, iterations]),
    }
}

/// Writes the body of a segment, `done` iterations into it. The ops that this replaces are left for `dce`.
struct Stepping<'a> {
    firsts: &'a FxHashMap<Value, (Value, i64)>,
    done: Value,
}

impl Rewrite for Stepping<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        rewriter.copy(op, self);
        for result in &rewriter.old[op].results {
            if let Some(&first) = self.firsts.get(result) {
                let value = moved(&mut rewriter.new, first, self.done);
                rewriter.set(*result, value);
            }
        }
    }
}
