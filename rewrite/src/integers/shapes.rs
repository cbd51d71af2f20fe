//! Reads integer expressions with their ranges: constants, shifts, clamps, and the casts that change nothing.

use nc_analysis::{Interval, Ranges};
use nc_dialects::{Arith, Definition, Function, Scalar, Value};

pub struct Shapes<'f> {
    pub function: &'f Function,
    ranges: Ranges<'f>,
}

impl<'f> Shapes<'f> {
    /// An index may be computed in narrow lanes, so the ranges are those that hold for certain.
    pub fn new(function: &'f Function) -> Shapes<'f> {
        Shapes { function, ranges: Ranges::certain(function) }
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.function.ty(value).scalar
    }

    pub fn interval(&self, value: Value) -> Interval {
        self.ranges.of(value).integer().unwrap_or(Interval::UNBOUNDED)
    }

    /// The range of an operand of the op that computes `user`.
    pub fn interval_in(&self, value: Value, user: Value) -> Interval {
        let Definition::Result(op, _) = self.function.definition(user) else { return self.interval(value) };
        self.ranges.at(value, op).integer().unwrap_or(Interval::UNBOUNDED)
    }

    pub fn fits(&self, value: Value, scalar: Scalar) -> bool {
        self.interval(value).is_within(Interval::of(scalar))
    }

    /// The integer in every lane of a constant.
    pub fn number(&self, value: Value) -> Option<i128> {
        let scalar = Some(self.scalar(value)).filter(|scalar| scalar.is_integer())?;
        Some(scalar.to_integer(self.function.uniform_constant(value)?))
    }

    /// The first operand of the op that computes `value`, if that is `op` and its second is a number.
    pub fn with_number(&self, value: Value, op: Arith) -> Option<(Value, i128)> {
        let operands = self.function.operands_of(value, op)?;
        Some((operands[0], self.number(operands[1])?))
    }

    /// What `value` shifts left or right by a constant, and by how many bits.
    pub fn shifted(&self, value: Value, op: Arith) -> Option<(Value, u32)> {
        let (operand, count) = self.with_number(value, op)?;
        Some((operand, count as u32 & (self.scalar(value).bits() - 1)))
    }

    /// The same for a shift right, or a division that does as much.
    pub fn halved(&self, value: Value) -> Option<(Value, u32)> {
        self.shifted(value, Arith::Shr).or_else(|| {
            let (operand, divisor) = self.with_number(value, Arith::Div)?;
            let is_shift =
                divisor > 0 && divisor.count_ones() == 1 && self.interval_in(operand, value).low >= 0;
            is_shift.then(|| (operand, divisor.ilog2()))
        })
    }

    /// The integer that `value` is a cast of.
    fn source(&self, value: Value) -> Option<Value> {
        let source = self.function.operands_of(value, Arith::Cast)?[0];
        (self.scalar(source).is_integer() && self.scalar(value).is_integer()).then_some(source)
    }

    /// The narrowest value that `value` extends and that is equal to it in so many low bits.
    pub fn unextended(&self, mut value: Value, bits: u32) -> Value {
        while let Some(source) = self.source(value)
            && let scalar = self.scalar(value)
            && self.scalar(source).bits() <= scalar.bits()
            && (scalar.bits() >= bits || self.fits(source, scalar))
        {
            value = source;
        }
        value
    }

    /// `value` without the casts that only change its signedness.
    pub fn same_bits(&self, mut value: Value) -> Value {
        while let Some(source) =
            self.source(value).filter(|&source| self.scalar(source).bits() == self.scalar(value).bits())
        {
            value = source;
        }
        value
    }

    /// The value that `value` clamps, if saturating that to `scalar` gives the same.
    pub fn saturated(&self, value: Value, scalar: Scalar) -> Option<Value> {
        let whole = Interval::of(scalar);
        let (mut inner, mut clamped) = (value, None);
        // Clamps that cut nothing out of the type's range change nothing that saturation would keep.
        loop {
            let below = self.with_number(inner, Arith::Min).filter(|&(_, limit)| limit >= whole.high);
            let above = self.with_number(inner, Arith::Max).filter(|&(_, limit)| limit <= whole.low);
            if let Some((operand, _)) = below.or(above) {
                (inner, clamped) = (operand, Some(operand));
            } else if let Some(source) =
                self.source(inner).filter(|&source| self.fits(source, self.scalar(inner)))
            {
                inner = source;
            } else {
                return clamped.filter(|_| self.fits(value, scalar));
            }
        }
    }

    /// The range of a product that does not wrap.
    pub fn product(&self, left: Value, right: Value) -> Option<Interval> {
        let [a, b] = [left, right].map(|factor| self.interval(factor));
        if left == right { a.abs().times(a.abs()) } else { a.times(b) }
    }
}
