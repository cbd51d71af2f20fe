//! What is known of one value, and what each op makes of that.

use nc_dialects::{Arith, ArithShape, FpModel, Scalar};
use smallvec::SmallVec;

use super::arithmetic::{self, Environment};
use super::{FloatRange, compare, convert, integers};
use crate::Interval;

/// The values that any lane of a value may have. An empty range belongs to code that never runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// Of an integer or a `bool`.
    Integer(Interval),
    Float(FloatRange),
}

impl Range {
    pub fn anything(scalar: Scalar) -> Range {
        if scalar.is_float() {
            Range::Float(FloatRange::anything(scalar))
        } else {
            Range::Integer(Interval::of(scalar))
        }
    }

    pub fn empty(scalar: Scalar) -> Range {
        if scalar.is_float() {
            Range::Float(FloatRange::empty(scalar))
        } else {
            Range::Integer(Interval::EMPTY)
        }
    }

    /// The range of a constant with these bits.
    pub fn constant(scalar: Scalar, bits: u64) -> Range {
        if scalar.is_float() {
            Range::Float(FloatRange::point(scalar, scalar.to_float(bits)))
        } else {
            Range::Integer(Interval::point(scalar.to_integer(bits)))
        }
    }

    /// The range of an op's result, where `from` is the type of its last operand and `to` that of the result.
    /// It takes subnormals to be kept.
    /// No model makes it assume that a value is finite: a rule that may do so asks for [`FloatRange::finite`].
    pub fn of_op(op: Arith, from: Scalar, to: Scalar, model: FpModel, operands: &[Range]) -> Range {
        Range::in_environment(op, from, to, Environment::of(model), operands)
    }

    /// The range of `x * x`, where this is that of `x`.
    pub fn squared(self, scalar: Scalar, model: FpModel) -> Range {
        Range::of_op(Arith::Mul, scalar, scalar, model, &[self.magnitude(); 2])
    }

    pub(super) fn in_environment(
        op: Arith,
        from: Scalar,
        to: Scalar,
        environment: Environment,
        operands: &[Range],
    ) -> Range {
        let floats = || operands.iter().filter_map(|range| range.float()).collect::<SmallVec<[_; 3]>>();
        match op.shape() {
            ArithShape::Select => match operands[0].truth() {
                Some(truth) => operands[if truth { 1 } else { 2 }],
                None => operands[1].join(operands[2]),
            },
            _ if operands.iter().any(|range| range.is_empty()) => Range::empty(to),
            ArithShape::Compare => match compare::decide(op, operands[0], operands[1], environment) {
                Some(truth) => Range::constant(to, if truth { to.all_ones() } else { 0 }),
                None => Range::anything(to),
            },
            ArithShape::Convert => convert::transfer(op, from, to, environment, operands[0]),
            _ if to.is_float() && floats().len() == operands.len() => {
                Range::Float(arithmetic::transfer(op, environment, &floats()))
            }
            _ => {
                let intervals: Option<SmallVec<[_; 3]>> =
                    operands.iter().map(|range| range.integer()).collect();
                let result = intervals.and_then(|intervals| integers::transfer(op, to, &intervals));
                result.map_or(Range::anything(to), Range::Integer)
            }
        }
    }

    pub fn float(self) -> Option<FloatRange> {
        if let Range::Float(range) = self { Some(range) } else { None }
    }

    pub fn integer(self) -> Option<Interval> {
        if let Range::Integer(interval) = self { Some(interval) } else { None }
    }

    /// The value of a `bool`, if it has only one.
    pub fn truth(self) -> Option<bool> {
        self.integer()?.as_point().map(|point| point != 0)
    }

    pub fn is_empty(self) -> bool {
        match self {
            Range::Integer(interval) => interval.is_empty(),
            Range::Float(range) => !range.may_be_nan() && range.bounds().is_none(),
        }
    }

    pub fn is_within(self, other: Range) -> bool {
        self.is_empty() || other.join(self) == other
    }

    /// What is in either of two ranges of one type.
    pub fn join(self, other: Range) -> Range {
        self.combine(other, Interval::hull, FloatRange::join)
    }

    /// What is in both of two ranges of one type.
    pub fn meet(self, other: Range) -> Range {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => self,
            (_, true) => other,
            _ => self.combine(other, Interval::intersection, FloatRange::meet),
        }
    }

    /// A range that holds both, and that can grow only a few more times.
    pub(super) fn widened(self, next: Range, scalar: Scalar) -> Range {
        self.combine(next, |old, next| integers::widened(old, next, scalar), FloatRange::widened)
    }

    /// The absolute value, with no wrapping.
    pub(super) fn magnitude(self) -> Range {
        match self {
            Range::Integer(interval) => Range::Integer(interval.abs()),
            Range::Float(range) => Range::Float(range.abs()),
        }
    }

    /// An empty range gives way to the other.
    fn combine(
        self,
        other: Range,
        integers: impl Fn(Interval, Interval) -> Interval,
        floats: impl Fn(FloatRange, FloatRange) -> FloatRange,
    ) -> Range {
        match (self, other) {
            _ if other.is_empty() => self,
            _ if self.is_empty() => other,
            (Range::Integer(a), Range::Integer(b)) => Range::Integer(integers(a, b)),
            (Range::Float(a), Range::Float(b)) => Range::Float(floats(a, b)),
            _ => unreachable!("the ranges are of one type"),
        }
    }
}
