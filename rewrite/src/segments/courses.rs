//! Finds the values of a loop that step evenly but for a few iterations.

use nc_analysis::{Dependences, Facts, Interval, Poly, choice};
use nc_dialects::{Arith, Control, Function, Kind, Memory, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::has_modest_ends;
use crate::vectorise::is_plain;

/// A constant period below this is too short for lanes.
const SHORTEST_PERIOD: i64 = 32;

/// With more followers than this, segments would be short and slow to start.
const MOST_FOLLOWERS: usize = 32;
const MOST_OPS: usize = 600;

pub struct Segments {
    /// Each after those that it is computed from.
    pub followers: Vec<Follower>,
    /// The position and the step of each carried value that goes round. Its next value is a follower.
    pub counters: Vec<(usize, i64)>,
}

pub struct Follower {
    pub value: Value,
    /// What each iteration of a segment adds: 1, -1 or 0.
    pub step: i64,
    pub course: Course,
}

/// The polynomials are over invariants, the index, the counters and earlier followers.
pub enum Course {
    /// `step` is that of the dividend.
    Division {
        op: Arith,
        dividend: Poly,
        divisor: Value,
        step: i64,
    },
    LowBits {
        of: Poly,
        mask: i64,
    },
    /// `closing` is the step of the first compared value less that of the second. A side may not move.
    Choice {
        test: Arith,
        compared: [Poly; 2],
        closing: i64,
        sides: [Poly; 2],
        moves: [bool; 2],
    },
    /// One element, which each store of the loop reaches after so many iterations, if ever.
    Element {
        load: Op,
        iterations_before: Vec<Poly>,
    },
}

/// A test that needs no facts.
pub fn is_candidate(function: &Function, op: Op) -> bool {
    let ops = || function.ops_in(&function[op].regions);
    is_plain(function, op)
        && function[op].kind.threads().is_none()
        && ops().nth(MOST_OPS).is_none()
        && !ops().any(|inner| function[inner].kind.is_loop())
        && ops().any(|inner| may_follow(function, op, inner))
}

fn may_follow(function: &Function, looped: Op, op: Op) -> bool {
    use Arith::{And, Div, Rem, Select, Shr};
    let data = &function[op];
    match data.kind {
        Kind::Arith(And | Div | Rem | Select | Shr) | Kind::Control(Control::If) => {
            data.results.iter().any(|&result| function.ty(result) == Type::I64)
        }
        Kind::Memory(Memory::Load) => {
            let is_rewritten =
                |other: Op| function[other].results.is_empty() && function.space(other) == function.space(op);
            !data.operands.contains(&function[function[looped].regions[0]].parameters[0])
                && function.ops_in(&function[looped].regions).any(is_rewritten)
        }
        _ => false,
    }
}

impl Segments {
    pub fn of(facts: &Facts, looped: Op) -> Option<Segments> {
        let (function, data) = (facts.function(), &facts.function()[looped]);
        let body = &function[data.regions[0]];
        let mut survey = Survey { facts, looped, steps: FxHashMap::from_iter([(body.parameters[0], 1)]) };
        let carried = body.parameters[1..].iter().zip(&body.yields).enumerate();
        let counters: Vec<(usize, i64)> = carried
            .filter_map(|(slot, (&present, &next))| Some((slot, survey.turn(present, next)?)))
            .collect();
        survey.steps.extend(counters.iter().map(|&(slot, step)| (body.parameters[1 + slot], step)));
        let mut followers = Vec::new();
        for op in function.ops_in(&data.regions) {
            for &value in &function[op].results {
                let is_next = counters.iter().any(|&(slot, _)| body.yields[slot] == value);
                let Some((step, course)) = survey.course(op, value, is_next) else { continue };
                if !matches!(course, Course::Element { .. }) {
                    survey.steps.insert(value, step);
                }
                followers.push(Follower { value, step, course });
            }
        }
        let is_sound = (1..=MOST_FOLLOWERS).contains(&followers.len())
            && counters.iter().all(|&(slot, step)| survey.steps.get(&body.yields[slot]) == Some(&step))
            && has_modest_ends(facts, looped);
        (is_sound && survey.gains(&followers)).then_some(Segments { followers, counters })
    }
}

struct Survey<'a> {
    facts: &'a Facts<'a>,
    looped: Op,
    /// Of each symbol that steps evenly in a segment.
    steps: FxHashMap<Value, i64>,
}

impl Survey<'_> {
    /// The step of a carried value that moves by one and then wraps.
    fn turn(&self, present: Value, next: Value) -> Option<i64> {
        let (facts, function) = (self.facts, self.facts.function());
        (function.ty(present) == Type::I64).then_some(())?;
        let gain = |value: Value| facts.poly(value) - &Poly::symbol(present);
        let is_unit = |step: &i64| step.unsigned_abs() == 1;
        if let Some((_, sides)) = choice(function, next) {
            return sides.into_iter().find_map(|side| gain(side).as_constant().filter(is_unit));
        }
        let (whole, period) = match function.operands_of(next, Arith::Rem) {
            Some(&[dividend, divisor]) => (dividend, facts.poly(divisor)),
            _ => function.operands_of(next, Arith::And).map(|pair| (pair[0], facts.poly(pair[1]) + 1))?,
        };
        [gain(whole), gain(whole) - &period].iter().find_map(|gain| gain.as_constant().filter(is_unit))
    }

    /// A value as a polynomial, and what each iteration of a segment adds to it.
    fn linear(&self, value: Value) -> Option<(Poly, i64)> {
        let poly =
            self.facts.poly(Some(value).filter(|&value| self.facts.function().ty(value) == Type::I64)?);
        let moving = |symbol: &Value| self.facts.nesting().defines(self.looped, *symbol);
        let mut step = 0i64;
        for (monomial, factor) in poly.terms() {
            let mut steps = monomial.symbols().filter(moving).map(|symbol| self.steps.get(&symbol).copied());
            match steps.try_fold(0, |sum, step| Some(sum + step?.abs()))? {
                0 => {}
                _ if monomial.symbols().count() > 1 => return None,
                _ => {
                    let own = self.steps[&monomial.symbols().next()?];
                    step = step.checked_add(i64::try_from(factor).ok()?.checked_mul(own)?)?;
                }
            }
        }
        Some((poly, step))
    }

    fn by_ones(&self, value: Value) -> Option<(Poly, i64)> {
        self.linear(value).filter(|(_, step)| step.unsigned_abs() == 1)
    }

    /// `is_next` if a counter takes the value.
    fn course(&self, op: Op, value: Value, is_next: bool) -> Option<(i64, Course)> {
        let function = self.facts.function();
        match (&function[op].kind, &function[op].operands[..]) {
            (&Kind::Arith(arith @ (Arith::Rem | Arith::Div)), &[dividend, divisor]) => {
                let is_long = function.integer(divisor).is_none_or(|period| period >= SHORTEST_PERIOD)
                    && !self.facts.nesting().defines(self.looped, divisor);
                let (dividend, step) = self.by_ones(Some(dividend).filter(|_| is_long)?)?;
                let own = if arith == Arith::Rem { step } else { 0 };
                Some((own, Course::Division { op: arith, dividend, divisor, step }))
            }
            (Kind::Arith(Arith::And), &[whole, mask]) => {
                let is_long =
                    |&mask: &i64| (SHORTEST_PERIOD - 1..1 << 60).contains(&mask) && mask & (mask + 1) == 0;
                let (mask, (of, step)) = (function.integer(mask).filter(is_long)?, self.by_ones(whole)?);
                Some((step, Course::LowBits { of, mask }))
            }
            (Kind::Arith(Arith::Select) | Kind::Control(Control::If), _) => self.choice(value, is_next),
            (Kind::Memory(Memory::Load), _) => Some((0, self.element(op)?)),
            _ => None,
        }
    }

    /// A side that stands still ends the segment, so only a counter, which soon leaves it, may have one.
    fn choice(&self, value: Value, is_next: bool) -> Option<(i64, Course)> {
        let function = self.facts.function();
        let (condition, sides) = choice(function, value).filter(|_| function.ty(value) == Type::I64)?;
        let data = function.producer(condition)?;
        let Kind::Arith(test @ (Arith::Lt | Arith::Le | Arith::Eq | Arith::Ne)) = data.kind else {
            return None;
        };
        let [left, right, if_true, if_false] =
            [data.operands[0], data.operands[1], sides[0], sides[1]].map(|value| self.linear(value));
        let ((left, rise), (right, fall), (if_true, first), (if_false, second)) =
            (left?, right?, if_true?, if_false?);
        let (closing, step) = (rise.checked_sub(fall)?, if first == 0 { second } else { first });
        let moves = [first == step, second == step];
        let is_even = [closing, step].iter().all(|step| step.unsigned_abs() == 1) && (rise == 0 || fall == 0);
        (is_even && (is_next || moves == [true; 2])).then_some((
            step,
            Course::Choice { test, compared: [left, right], closing, sides: [if_true, if_false], moves },
        ))
    }

    /// For a load that all iterations make at one place, before stores that walk across it.
    fn element(&self, load: Op) -> Option<Course> {
        let (facts, function, nesting) = (self.facts, self.facts.function(), self.facts.nesting());
        let (view, indices) = function.indexed_access(load)?;
        let body = &function[function[self.looped].regions[0]];
        let is_fixed = !function[load].operands.iter().any(|&operand| nesting.defines(self.looped, operand));
        (is_fixed && body.ops.contains(&load) && facts.is_in_bounds(load, body.ops[0])).then_some(())?;
        let may_meet = |&op: &Op| {
            function[op].kind == Memory::Store.into()
                && function.space(op).is_some_and(|space| space.may_overlap(function.view(view).space))
        };
        let iterations_before = |store: Op| {
            let (_, own) = function.indexed_access(store).filter(|&(same, _)| same == view)?;
            let mut axes = own.iter().zip(indices).filter(|_| nesting.precedes(load, store));
            axes.find_map(|(&moving, &fixed)| {
                let (moving, step) = self.by_ones(moving).filter(|(poly, _)| {
                    poly.symbols()
                        .all(|symbol| !nesting.defines(self.looped, symbol) || symbol == body.parameters[0])
                        && facts.is_within(poly, Interval::MODEST, body.ops[0])
                })?;
                (facts.poly(fixed) - &moving).scaled(step)
            })
        };
        let stores = function.ops_in(&function[self.looped].regions).filter(may_meet);
        let iterations_before: Vec<Poly> = stores.map(iterations_before).collect::<Option<_>>()?;
        let is_in_the_way = || {
            let limit = Dependences::new(facts, self.looped).max_lanes();
            limit.is_some_and(|limit| [limit.cause.source, limit.cause.sink].contains(&load))
        };
        (!iterations_before.is_empty() && is_in_the_way())
            .then_some(Course::Element { load, iterations_before })
    }

    /// Whether a gather, a scatter or a dependence goes.
    fn gains(&self, followers: &[Follower]) -> bool {
        let (facts, function) = (self.facts, self.facts.function());
        let index = function[function[self.looped].regions[0]].parameters[0];
        let is_freed = |symbol: Value| symbol != index && self.steps.contains_key(&symbol);
        let mut offsets = function.ops_in(&function[self.looped].regions).filter_map(|op| facts.offset(op));
        followers.iter().any(|follower| matches!(follower.course, Course::Element { .. }))
            || offsets.any(|offset| offset.symbols().any(is_freed))
    }
}
