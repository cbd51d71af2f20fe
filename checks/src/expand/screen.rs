//! A first test that is cheaper than the [filter](super::filter), and passes ordinary numbers only.
//!
//! Sums and products of numbers of moderate size can neither overflow nor underflow. So it tests only the values that go
//! into such arithmetic, and others when the bounds that follow from those have grown too wide.

use nc_dialects::{Arith, Builder, Event, Operation, Scalar, Type, Value, WatchParts};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rule::{Rule, chosen};
use crate::watches::magnitude;

/// The most binary orders of magnitude that a moderate number is from 1. A narrow type allows fewer.
const MODERATE: i32 = 128;

/// Binary exponents: a number is a multiple of two to the first, and smaller than two to the second.
#[derive(Clone, Copy)]
struct Bounds(i32, i32);

impl Bounds {
    fn plus(self, other: Bounds) -> Bounds {
        Bounds(self.0.min(other.0), self.1.max(other.1) + 1)
    }

    fn times(self, other: Bounds) -> Bounds {
        Bounds(self.0 + other.0, self.1 + other.1)
    }
}

/// For the watches of one straight stretch of code that have the same active lanes and the same type.
pub struct Screen {
    pub active: Value,
    pub ty: Type,
    /// Those of the test. Where all are active, the registers of a long vector share them.
    lanes: u32,
    /// How far from 1 a number may be and have no event, and to pass the test.
    safe: i32,
    moderate: i32,
    /// They hold unless a tested value has failed.
    bounds: FxHashMap<Value, Bounds>,
    /// Those whose magnitude is at hand.
    sized: FxHashSet<Value>,
    untested: Vec<Value>,
    /// Over all values tested so far: the greatest magnitude, and the least key of one that is not zero.
    extremes: Option<[Value; 2]>,
    /// The greatest drop in magnitude from an operand to its sum, in this run, and the least that may be a cancellation.
    drop: Option<(Value, i64)>,
}

impl Screen {
    pub fn new(builder: &Builder, active: Value, ty: Type, rule: Rule, register_bytes: u32) -> Screen {
        let register = register_bytes / ty.scalar.bytes();
        let is_shared = builder.uniform_constant(active).is_some() && ty.lanes.is_multiple_of(register);
        let lanes = if is_shared { register } else { ty.lanes };
        let (scalar, lowest) = (ty.scalar, rule.result.safe.max(rule.gap) / rule.result.normal);
        let safe = scalar.highest_exponent() - lowest as i32 - 2;
        let moderate = MODERATE.min(safe / 2 - scalar.digits() as i32);
        let (bounds, sized, untested) = Default::default();
        Screen { active, ty, lanes, safe, moderate, bounds, sized, untested, extremes: None, drop: None }
    }

    /// Whether the test can vouch for such a watch.
    pub fn suits(parts: WatchParts, rule: Rule) -> bool {
        let (site, events) = (parts.site, parts.watch.events);
        let is_arithmetic = matches!(site.operation, Operation::Arith(Arith::Mul | Arith::Fma | Arith::Div));
        matches!(site.result, Scalar::F32 | Scalar::F64)
            && site.operands.iter().all(|&operand| operand == site.result)
            && !events.has_any(&[Event::Error, Event::Exponent])
            && (is_arithmetic || rule.underflow.is_none() || !events.has(Event::Underflow))
    }

    /// `parts` has new values.
    pub fn add(&mut self, builder: &mut Builder, parts: WatchParts, rule: Rule) {
        let (result, operation) = (parts.result, parts.site.operation);
        let of_result = |bounds: &[Bounds]| match (operation, bounds) {
            (Operation::Arith(Arith::Add | Arith::Sub), &[a, b]) => Some(a.plus(b)),
            (Operation::Arith(Arith::Mul), &[a, b]) => Some(a.times(b)),
            (Operation::Arith(Arith::Fma), &[a, b, c]) => Some(a.times(b).plus(c)),
            (Operation::Complex(Arith::Mul), &[a, b, c, d]) => Some(a.plus(b).times(c.plus(d))),
            _ => None,
        };
        let is_derived = of_result(&vec![Bounds(0, 0); parts.operands.len()]).is_some();
        if is_derived {
            let derived =
                self.derive(builder, parts.operands, |bounds| of_result(bounds).expect("it has some"));
            self.bounds.entry(result).or_insert(derived);
        } else {
            // A quotient of moderate numbers is zero only if the dividend is.
            let may_vanish = parts.watch.events.has_any(&[Event::Underflow, Event::Cancellation]);
            for &value in parts.operands.iter().filter(|_| may_vanish).chain([&result]) {
                self.test(value);
            }
        }
        let cancelled =
            chosen(rule.cancelled, parts.operands).max_by_key(|operand| self.sized.contains(operand));
        if let Some(operand) = cancelled.filter(|_| parts.watch.events.has(Event::Cancellation)) {
            // Two numbers that cancel are within a factor of two, so one stands for both.
            let sizes = [operand, result].map(|value| magnitude(builder, value));
            let own = builder.arith(Arith::Sub, &sizes);
            let greatest = self.join(builder, Arith::Max, self.drop.map(|(so_far, _)| so_far), own);
            self.drop = Some((greatest, rule.gap - rule.result.normal));
            self.sized.extend([operand, result]);
        }
    }

    /// Tests the operands with the widest bounds until the result is sure to be safe.
    fn derive(
        &mut self,
        builder: &Builder,
        operands: &[Value],
        of_result: impl Fn(&[Bounds]) -> Bounds,
    ) -> Bounds {
        let mut bounds: Vec<Bounds> = operands.iter().map(|&operand| self.known(builder, operand)).collect();
        loop {
            let result = of_result(&bounds);
            if -result.0 <= self.safe && result.1 <= self.safe {
                return result;
            }
            let tested = self.moderate_bounds();
            let excess =
                |&position: &usize| (tested.0 - bounds[position].0).max(bounds[position].1 - tested.1);
            let widest = (0..operands.len()).max_by_key(excess).expect("it has operands");
            assert!(excess(&widest) > 0, "moderate operands give a safe result");
            bounds[widest] = self.test(operands[widest]);
        }
    }

    fn known(&mut self, builder: &Builder, value: Value) -> Bounds {
        let (scalar, tested) = (self.ty.scalar, self.moderate_bounds());
        let of_constant =
            builder.uniform_constant(value).and_then(|bits| match scalar.to_float(bits).abs() {
                0.0 => Some(Bounds(0, 0)),
                size => {
                    let exponent = Some(size.log2().floor())
                        .filter(|exponent| exponent.abs() < self.moderate.into())?
                        as i32;
                    Some(Bounds(tested.0.max(exponent - scalar.digits() as i32), tested.1.min(exponent + 2)))
                }
            });
        of_constant.or(self.bounds.get(&value).copied()).unwrap_or_else(|| self.test(value))
    }

    fn moderate_bounds(&self) -> Bounds {
        Bounds(-self.moderate - self.ty.scalar.digits() as i32, self.moderate)
    }

    fn test(&mut self, value: Value) -> Bounds {
        let tested = self.moderate_bounds();
        if self.bounds.get(&value).is_none_or(|known| known.0 < tested.0 || known.1 > tested.1) {
            self.untested.push(value);
            self.sized.insert(value);
            self.bounds.insert(value, tested);
        }
        tested
    }

    fn join(&self, builder: &mut Builder, op: Arith, so_far: Option<Value>, own: Value) -> Value {
        let part = |first: u32| {
            if self.lanes == self.ty.lanes { own } else { builder.slice(own, first, self.lanes) }
        };
        let parts: Vec<Value> = (0..self.ty.lanes).step_by(self.lanes as usize).map(part).collect();
        so_far.into_iter().chain(parts).reduce(|a, b| builder.arith(op, &[a, b])).expect("it has a lane")
    }

    /// Ends a run, and gives the lanes in which it may have an event. A value that fails goes on failing later runs.
    pub fn suspects(&mut self, builder: &mut Builder) -> Value {
        let scalar = self.ty.scalar;
        let (sign, size) =
            (scalar.sign_bit() as i64, |exponent: i32| scalar.round(2_f64.powi(exponent)) as i64);
        // The oldest come first, so that those from outside a loop are tested there.
        self.untested.sort_unstable();
        for value in std::mem::take(&mut self.untested) {
            let own = magnitude(builder, value);
            // Zero becomes the greatest key.
            let key = builder.arith_with(Arith::Add, own, sign.wrapping_sub(1));
            let [most, least] = [0, 1].map(|end| self.extremes.map(|ends| ends[end]));
            self.extremes =
                Some([self.join(builder, Arith::Max, most, own), self.join(builder, Arith::Min, least, key)]);
        }
        let mut above = Vec::from_iter(self.drop.take());
        above.extend(self.extremes.map(|[most, _]| (most, size(self.moderate))));
        let mut tests: Vec<Value> = Vec::new();
        tests.extend(
            self.extremes.map(|[_, least]| {
                builder.arith_with(Arith::Lt, least, size(-self.moderate).wrapping_add(sign))
            }),
        );
        for (value, limit) in above.into_iter().rev() {
            let limit = builder.int(builder.ty(value), limit - 1);
            tests.push(builder.arith(Arith::Lt, &[limit, value]));
        }
        let none = builder.int(Scalar::Bool.by(self.lanes), 0);
        let some = tests.into_iter().fold(none, |so_far, test| builder.arith(Arith::Or, &[so_far, test]));
        if self.lanes == self.ty.lanes { builder.arith(Arith::And, &[some, self.active]) } else { some }
    }
}
