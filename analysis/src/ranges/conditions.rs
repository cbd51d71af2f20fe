//! What the truth of a condition says of the values that it is computed from.

use nc_dialects::{Arith, ArithShape, Control, Definition, Kind, OpData, Scalar, Value};

use super::walk::Walker;
use super::{FloatRange, Range, compare, integers};
use crate::Interval;
use crate::claim::MAX_PARTS;

/// Through how many ops a comparison's operand is followed back.
const MAX_STEPS: u32 = 3;

impl Walker<'_> {
    /// Notes that a `bool` has this value, until the end of the scope.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        let function = self.ranges.function;
        let mut claims = vec![(condition, truth)];
        for _ in 0..MAX_PARTS {
            let Some((condition, truth)) = claims.pop() else { return };
            self.narrow(condition, Range::constant(Scalar::Bool, truth.into()));
            let Definition::Result(op, slot) = function.definition(condition) else { continue };
            let data = &function[op];
            match (&data.kind, &data.operands[..]) {
                (Kind::Arith(Arith::Rarely), &[same]) => claims.push((same, truth)),
                (Kind::Arith(Arith::Not), &[opposite]) => claims.push((opposite, !truth)),
                (&Kind::Arith(op @ (Arith::And | Arith::Or)), &[left, right])
                    if truth == (op == Arith::And) =>
                {
                    claims.extend([(right, truth), (left, truth)]);
                }
                (&Kind::Arith(op), _) if op.shape() == ArithShape::Compare => self.compared(op, truth, data),
                // This is how `&&` and `||` are written.
                (Kind::Control(Control::If), &[first]) => {
                    let sides = [0, 1].map(|side| function[data.regions[side]].yields[slot]);
                    if let Some(other) =
                        sides.iter().position(|&side| function.integer(side) == Some((!truth).into()))
                    {
                        claims.extend([(sides[1 - other], truth), (first, other == 1)]);
                    }
                }
                _ => {}
            }
        }
    }

    fn compared(&mut self, op: Arith, truth: bool, data: &OpData) {
        let operands = [data.operands[0], data.operands[1]];
        let mut ranges =
            compare::given(op, truth, operands.map(|value| self.get(value)), self.environment(data));
        if let Range::Float(value) = ranges[0]
            && operands[0] == operands[1]
            && op != Arith::Lt
            && (op == Arith::Ne) == truth
        {
            ranges[0] = Range::Float(value.meet(FloatRange::point(value.scalar(), f64::NAN)));
        }
        for (value, range) in operands.into_iter().zip(ranges) {
            let mut next = Some((value, range));
            for _ in 0..=MAX_STEPS {
                let Some((value, range)) = next else { break };
                self.narrow(value, range);
                next = self.source(value);
            }
        }
    }

    /// The operand that `value` is computed from, and its range, if the op can be undone.
    fn source(&self, value: Value) -> Option<(Value, Range)> {
        let function = self.ranges.function;
        let data = function.producer(value)?;
        let (&Kind::Arith(op), &source) = (&data.kind, data.operands.first()?) else { return None };
        let (from, to) = (function.ty(source).scalar, function.ty(value).scalar);
        let range = match (op, self.get(value)) {
            (_, range) if range.is_empty() => return None,
            (Arith::Abs, Range::Float(range)) => Range::Float(range.with_either_sign()),
            (Arith::Fence, range) => range,
            (Arith::Neg, Range::Float(range)) => Range::Float(range.negated()),
            (Arith::Add, Range::Integer(range)) => {
                let added = to.to_integer(function.uniform_constant(data.operands[1])?);
                Range::Integer(integers::wrapped(range.plus(Interval::point(-added))?, to)?)
            }
            (Arith::Cast, Range::Integer(range)) if from.is_integer() && from.bits() == to.bits() => {
                Range::Integer(integers::wrapped(range, from)?)
            }
            // A wider type keeps each value, but for a negative one that turns into a huge unsigned one.
            (Arith::Cast, Range::Integer(range))
                if from.is_integer() && from.bits() < to.bits() && range.high < to.sign_bit().into() =>
            {
                Range::Integer(range)
            }
            _ => return None,
        };
        Some((source, range))
    }
}
