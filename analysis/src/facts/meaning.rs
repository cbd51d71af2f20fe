//! What follows from the op that computes a value.

use std::rc::Rc;

use nc_dialects::{Arith, Control, Definition, Function, Kind, OpData, Region, Type, Value, Values};

use super::Facts;
use crate::nesting::Tick;
use crate::prover::{Case, Known};
use crate::{Claim, Interval, Poly, choice, is_number};

/// How many sums and choices deep the next value of a count is followed.
const TALLY_DEPTH: u32 = 4;

pub(super) struct Meaning {
    /// Equal to the value modulo two to the width of its type.
    pub poly: Poly,
    /// Whether it is plainly equal, with no need for a proof.
    pub is_exact: bool,
    /// What holds of the value when it is a symbol.
    pub known: Rc<Known>,
}

impl Facts<'_> {
    /// Uses what is known where `value` is defined, or at `horizon` if that comes first.
    pub(super) fn meaning(&self, value: Value, horizon: Tick) -> Rc<Meaning> {
        let key = |value: Value| (value, self.nesting.defined_at(value).min(horizon));
        if let Some(meaning) = self.meanings.borrow().get(&key(value)) {
            return meaning.clone();
        }
        // Chains of values can be too long to follow by recursion.
        let is_new = |value: &Value| !self.meanings.borrow().contains_key(&key(*value));
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            let waiting = pending.len();
            pending.extend(self.inputs(next).into_iter().filter(is_new));
            if pending.len() > waiting {
                continue;
            }
            pending.pop();
            if is_new(&next) {
                let meaning = Definer { facts: self, value: next, at: key(next).1 }.meaning();
                self.meanings.borrow_mut().insert(key(next), Rc::new(meaning));
            }
        }
        self.meanings.borrow()[&key(value)].clone()
    }

    /// The values whose meanings that of `value` rests on.
    fn inputs(&self, value: Value) -> Values {
        let function = self.function;
        let mut inputs = Values::new();
        if let Definition::Result(op, slot) = function.definition(value)
            && matches!(function[op].kind, Kind::Arith(_) | Kind::Control(Control::If))
        {
            inputs.extend_from_slice(&function[op].operands);
            inputs.extend(function[op].regions.iter().map(|&region| function[region].yields[slot]));
        }
        inputs.retain(|input| is_number(function, *input));
        inputs
    }
}

/// Works out the meaning of one value, once those of its inputs are known.
struct Definer<'a, 'f> {
    facts: &'a Facts<'f>,
    value: Value,
    at: Tick,
}

impl Definer<'_, '_> {
    fn meaning(&self) -> Meaning {
        let Definer { facts, value, .. } = *self;
        let function = facts.function;
        let mut known = None;
        match function.definition(value) {
            _ if !is_number(function, value) => {}
            Definition::Parameter(..) if facts.is_shallow => {}
            Definition::Parameter(region, position) => known = self.parameter(region, position),
            Definition::Result(op, slot) => {
                let data = &function[op];
                if let Some(bits) = function.uniform_constant(value) {
                    return self.constant(bits);
                } else if let Kind::Arith(op) = data.kind
                    && data.operands.iter().all(|&operand| is_number(function, operand))
                {
                    match self.polynomial(op, &data.operands).filter(Poly::is_modest) {
                        Some(poly) => return self.wrapping(poly),
                        None if facts.is_shallow => {}
                        None => known = self.operation(op, &data.operands),
                    }
                } else if data.kind == Control::If.into() && !facts.is_shallow {
                    known = Some(self.branches(data, slot));
                }
            }
        }
        let mut known = known.unwrap_or_else(|| self.anything());
        known.range = known.range.intersection(self.anything().range);
        Meaning { poly: self.symbol(), is_exact: true, known: Rc::new(known) }
    }

    fn symbol(&self) -> Poly {
        Poly::symbol(self.value)
    }

    fn anything(&self) -> Known {
        Known::within(Interval::of(self.facts.function.ty(self.value).scalar))
    }

    fn exact(&self, value: Value) -> Poly {
        self.facts.exact_at(value, self.at)
    }

    /// Bounds on a value, with its sign settled by proof if need be.
    fn bounds(&self, value: Value) -> Interval {
        let bounds = self.facts.bounds_at(value, self.at);
        let proved = bounds.low < 0 && self.facts.proves_non_negative(value, self.at);
        if proved { Interval::new(0, bounds.high.max(0)) } else { bounds }
    }

    fn bits(&self) -> u32 {
        self.facts.function.ty(self.value).scalar.bits()
    }

    /// Unsigned constants are read as signed, because that is how `k - 1` is spelt.
    fn constant(&self, bits: u64) -> Meaning {
        let scalar = self.facts.function.ty(self.value).scalar;
        let (number, signed) = (scalar.to_integer(bits), scalar.signed().to_integer(bits));
        let known = Rc::new(Known::within(Interval::point(number)));
        Meaning { poly: Poly::constant(signed), is_exact: number == signed, known }
    }

    fn shift_factor(&self, count: Value) -> Option<i128> {
        Some(1 << (self.facts.function.uniform_constant(count)? % u64::from(self.bits())))
    }

    fn polynomial(&self, op: Arith, operands: &[Value]) -> Option<Poly> {
        let poly = |position: usize| self.facts.meaning(operands[position], self.at).poly.clone();
        let source = self.facts.function.ty(operands[0]).scalar;
        match op {
            Arith::Add => Some(poly(0) + &poly(1)),
            Arith::Sub => Some(poly(0) - &poly(1)),
            Arith::Mul => poly(0).times(&poly(1)),
            Arith::Neg => Some(-poly(0)),
            Arith::Not if source.is_integer() => Some(-poly(0) - 1),
            Arith::Shl => poly(0).scaled(self.shift_factor(operands[1])?),
            Arith::Cast if source.bits() < self.bits() => Some(self.exact(operands[0])),
            Arith::Cast | Arith::Bitcast => Some(poly(0)),
            _ => None,
        }
    }

    /// A polynomial that cannot pass the top of its type wraps only upwards, and the other way round.
    fn wrapping(&self, poly: Poly) -> Meaning {
        let (range, mut known) = (self.facts.prover(self.at).range(&poly), self.anything());
        let is_exact = range.is_within(known.range);
        if is_exact {
            known.range = range;
        } else if range.low >= known.range.low {
            known.relations.push(&poly - &self.symbol());
        } else if range.high <= known.range.high {
            known.relations.push(self.symbol() - &poly);
        }
        Meaning { poly, is_exact, known: Rc::new(known) }
    }

    fn operation(&self, op: Arith, operands: &[Value]) -> Option<Known> {
        match (op, operands) {
            _ if self.bits() == 1 => None,
            (Arith::Min | Arith::Max, &[left, right]) if self.is_choice_among_many(self.value, 3) => {
                let [a, b] = [left, right].map(|value| self.facts.bounds_at(value, self.at));
                let pick = if op == Arith::Max { i128::max } else { i128::min };
                Some(Known::within(Interval::new(pick(a.low, b.low), pick(a.high, b.high))))
            }
            (Arith::Select, &[_, if_true, if_false]) if self.is_choice_among_many(self.value, 3) => {
                let [a, b] = [if_true, if_false].map(|value| self.facts.bounds_at(value, self.at));
                Some(Known::within(a.hull(b)))
            }
            (Arith::Div, &[dividend, divisor]) => self.quotient(dividend, divisor),
            (Arith::Rem, &[dividend, divisor]) => self.remainder(dividend, divisor),
            (Arith::Shr, &[value, count]) => self.shifted(value, count),
            (Arith::And, &[left, right]) => Some(self.masked(left, right)),
            (Arith::Or | Arith::Xor, &[left, right]) => {
                let both = self.bounds(left).hull(self.bounds(right));
                let all_ones = (both.high.unsigned_abs() + 1).next_power_of_two() as i128 - 1;
                (both.low >= 0).then(|| Known::within(Interval::new(0, all_ones)))
            }
            (Arith::Min | Arith::Max, &[left, right]) => {
                let [left, right] = [left, right].map(|value| (self.exact(value), self.bounds(value)));
                Some(self.extreme(op == Arith::Max, left, right))
            }
            (Arith::Abs, &[value]) => {
                let (poly, bounds) = (self.exact(value), self.bounds(value));
                let negated = Interval::new(-bounds.high, -bounds.low);
                let mut known = self.extreme(true, (poly.clone(), bounds), (-poly, negated));
                known.range.low = known.range.low.max(0);
                known.range.is_within(self.anything().range).then_some(known)
            }
            (Arith::Select, &[condition, if_true, if_false]) => {
                Some(self.choice(condition, [(if_true, self.at), (if_false, self.at)]))
            }
            (Arith::Popcount | Arith::LeadingZeros | Arith::TrailingZeros, _) => {
                Some(Known::within(Interval::new(0, self.bits().into())))
            }
            _ => None,
        }
    }

    /// Whether a value is one of two, and so is each of those, to this depth. Such a value is in a sorting network
    /// or the like, where every proof would use up its fuel on the cases, so only its range is kept.
    fn is_choice_among_many(&self, value: Value, depth: u32) -> bool {
        depth == 0
            || self.facts.function.producer(value).is_some_and(|data| {
                matches!(data.kind, Kind::Arith(Arith::Min | Arith::Max | Arith::Select))
                    && data
                        .operands
                        .iter()
                        .rev()
                        .take(2)
                        .all(|&side| self.is_choice_among_many(side, depth - 1))
            })
    }

    fn quotient(&self, dividend: Value, divisor: Value) -> Option<Known> {
        let (above, below) = (self.bounds(dividend), self.bounds(divisor));
        if below.low < 1 {
            return None;
        }
        let divided = |by: i128| Interval::new(above.low / by, above.high / by);
        let mut known = Known::within(divided(below.low).hull(divided(below.high)));
        let (dividend, divisor) = (self.exact(dividend), self.exact(divisor));
        let left_over = &dividend - &divisor.times(&self.symbol())?;
        known.relations.push(&divisor - &left_over - 1);
        if above.low < 0 {
            known.relations.push(divisor + &left_over - 1);
            known.if_positive = Some(left_over);
        } else {
            known.relations.extend([dividend - &self.symbol(), left_over]);
        }
        Some(known)
    }

    fn remainder(&self, dividend: Value, divisor: Value) -> Option<Known> {
        let (above, below) = (self.bounds(dividend), self.bounds(divisor));
        let most = (below.low.abs().max(below.high.abs()) - 1).max(0);
        let mut known =
            Known::within(above.hull(Interval::point(0)).intersection(Interval::new(-most, most)));
        if above.low >= 0 {
            known.relations.push(self.exact(dividend) - &self.symbol());
        }
        match below.as_point() {
            Some(modulus @ 2..) => known.congruences.push((modulus, self.exact(dividend))),
            None if below.low >= 1 => known.relations.push(self.exact(divisor) - &self.symbol() - 1),
            _ => {}
        }
        Some(known)
    }

    fn shifted(&self, value: Value, count: Value) -> Option<Known> {
        let bounds = self.bounds(value);
        let Some(factor) = self.shift_factor(count) else {
            let mut known = Known::within(bounds.hull(Interval::new(bounds.high.min(0), 0)));
            known.relations.extend((bounds.low >= 0).then(|| self.exact(value) - &self.symbol()));
            return Some(known);
        };
        let range = Interval::new(bounds.low.div_euclid(factor), bounds.high.div_euclid(factor));
        let left_over = self.exact(value) - &self.symbol().scaled(factor)?;
        Some(Known { relations: vec![-left_over.clone() + (factor - 1), left_over], ..Known::within(range) })
    }

    fn masked(&self, left: Value, right: Value) -> Known {
        let mut known = self.anything();
        for (value, mask) in [(left, right), (right, left)] {
            let bounds = self.bounds(mask);
            if bounds.low >= 0 {
                known.range = known.range.intersection(Interval::new(0, bounds.high));
                known
                    .relations
                    .extend(bounds.as_point().is_none().then(|| self.exact(mask) - &self.symbol()));
            }
            let Some(bits) = self.facts.function.uniform_constant(mask) else { continue };
            let bits = self.facts.function.ty(mask).scalar.signed().to_integer(bits);
            if bits > 0 && (bits + 1).count_ones() == 1 {
                known.congruences.push((bits + 1, self.exact(value)));
            } else if bits < 0 && (-bits).count_ones() == 1 {
                let cleared = self.exact(value) - &self.symbol();
                known.relations.extend([-cleared.clone() - bits - 1, cleared]);
                known.congruences.push((-bits, Poly::default()));
            }
        }
        known
    }

    /// The greater or the lesser of two.
    fn extreme(&self, greater: bool, (left, a): (Poly, Interval), (right, b): (Poly, Interval)) -> Known {
        let pick = if greater { i128::max } else { i128::min };
        let beyond = |far: &Poly, near: &Poly| if greater { far - near } else { near - far };
        let case =
            |value: &Poly, other: &Poly| Case { value: value.clone(), given: vec![beyond(value, other)] };
        let symbolic = [&left, &right].into_iter().filter(|poly| !poly.is_constant());
        Known {
            relations: symbolic.map(|poly| beyond(&self.symbol(), poly)).collect(),
            cases: vec![case(&left, &right), case(&right, &left)],
            ..Known::within(Interval::new(pick(a.low, b.low), pick(a.high, b.high)))
        }
    }

    fn branches(&self, data: &OpData, slot: usize) -> Known {
        let side = |region: Region| {
            let end = self.facts.nesting.region_visit(region).leave - 1;
            (self.facts.function[region].yields[slot], end.min(self.at))
        };
        self.choice(data.operands[0], [side(data.regions[0]), side(data.regions[1])])
    }

    /// One of two values, each with the tick whose facts hold when it is the one.
    fn choice(&self, condition: Value, sides: [(Value, Tick); 2]) -> Known {
        let facts = self.facts;
        let case = |(value, at): (Value, Tick), truth: bool| {
            let parts = Claim::new(condition, truth).conjuncts(facts.function).into_iter();
            let given = parts.flat_map(|part| facts.inequalities(part, self.at)).collect();
            Case { value: facts.exact_at(value, at), given }
        };
        let [if_true, if_false] = sides.map(|(value, at)| facts.bounds_at(value, at));
        Known {
            cases: vec![case(sides[0], true), case(sides[1], false)],
            ..Known::within(if_true.hull(if_false))
        }
    }

    fn parameter(&self, region: Region, position: usize) -> Option<Known> {
        let function = self.facts.function;
        let data = &function[self.facts.nesting.owner(region)?];
        let Kind::Control(control) = data.kind else { return None };
        match control {
            Control::For(_) if position == 0 => {
                let start = self.exact(data.operands[0]);
                let mut known = self.index(&start, self.bounds(data.operands[0]).low, data.operands[1]);
                let step = function.integer(data.operands[2]).filter(|&step| step > 1);
                known.congruences.extend(step.map(|step| (step.into(), start)));
                Some(known)
            }
            Control::For(_) if function.ty(self.value) == Type::I64 => self.tally(data, region, position),
            Control::Parallel(_) => {
                let (start, end) = (data.operands[0], data.operands[1]);
                let first = self.index(&self.exact(start), self.bounds(start).low, end);
                if position == 0 {
                    return Some(first);
                }
                let length = self.symbol() - &Poly::symbol(function[region].parameters[0]);
                Some(Known {
                    relations: vec![length - 1, self.exact(end) - &self.symbol()],
                    ..Known::within(Interval::new(first.range.low + 1, first.range.high + 1))
                })
            }
            Control::Reduce(_) => Some(self.index(&Poly::default(), 0, data.operands[position])),
            Control::While if region == data.regions[1] => {
                let tested = function[data.regions[0]].yields[position + 1];
                let difference = self.symbol() - &self.exact(tested);
                Some(Known {
                    relations: vec![-difference.clone(), difference],
                    ..Known::within(self.bounds(tested))
                })
            }
            Control::For(_)
            | Control::While
            | Control::If
            | Control::Check(_)
            | Control::Declare(_)
            | Control::Attempt
            | Control::Shield(_)
            | Control::Unshield
            | Control::Raised
            | Control::Watch(_) => None,
        }
    }

    /// A carried count that each iteration raises by one or leaves alone lags behind the index.
    fn tally(&self, data: &OpData, region: Region, position: usize) -> Option<Known> {
        let (function, initial) = (self.facts.function, data.operands[2 + position]);
        let gain = gain(function, function[region].yields[position - 1], Some(self.value), TALLY_DEPTH)?;
        let [start, end, first] =
            [data.operands[0], data.operands[1], initial].map(|value| self.bounds(value));
        let is_modest = [start, end, first].iter().all(|bounds| bounds.is_within(Interval::MODEST));
        (is_modest && gain.is_within(Interval::new(0, 1))).then(|| {
            let counted = self.symbol() - &self.exact(initial);
            let done = Poly::symbol(function[region].parameters[0]) - &self.exact(data.operands[0]);
            let most = first.high + (end.high - start.low).max(0);
            Known {
                relations: vec![done - &counted, counted],
                ..Known::within(Interval::new(first.low, most))
            }
        })
    }

    fn index(&self, start: &Poly, lowest: i128, end: Value) -> Known {
        let highest = (self.facts.bounds_at(end, self.at).high - 1).max(lowest);
        let mut relations = vec![self.symbol() - start, self.exact(end) - &self.symbol() - 1];
        relations.retain(|relation| relation.terms().count() > 1);
        Known { relations, ..Known::within(Interval::new(lowest, highest)) }
    }
}

/// Bounds on what an `i64` adds to `base`, or to 0, as far as constants, truths and choices show.
fn gain(function: &Function, value: Value, base: Option<Value>, depth: u32) -> Option<Interval> {
    if Some(value) == base {
        return Some(Interval::point(0));
    }
    let within = |value, base| gain(function, value, base, depth.checked_sub(1)?);
    if let Some((_, [if_true, if_false])) = choice(function, value) {
        return Some(within(if_true, base)?.hull(within(if_false, base)?));
    }
    let data = function.producer(value)?;
    match (&data.kind, &data.operands[..]) {
        (Kind::Arith(Arith::Add), &[left, right]) => [[left, right], [right, left]]
            .into_iter()
            .find_map(|[from, added]| within(added, None)?.plus(within(from, base)?)),
        _ if base.is_some() => None,
        (Kind::Arith(Arith::Cast), &[truth]) if function.ty(truth) == Type::BOOL => Some(Interval::new(0, 1)),
        _ => function.integer(value).map(|constant| Interval::point(constant.into())),
    }
}
