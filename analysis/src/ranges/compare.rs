//! Comparisons: what their outcome says of their operands, and so whether it is known beforehand.

use nc_dialects::Arith;

use super::arithmetic::Environment;
use super::float::around;
use super::{FloatRange, Range};
use crate::Interval;

/// The outcome, if only one is possible.
pub(super) fn decide(op: Arith, left: Range, right: Range, environment: Environment) -> Option<bool> {
    let is_impossible =
        |truth| given(op, truth, [left, right], environment).iter().any(|range| range.is_empty());
    [true, false].into_iter().find(|&truth| is_impossible(!truth))
}

/// What is left of the operands' ranges if the comparison comes out as `truth`.
pub(super) fn given(
    op: Arith,
    truth: bool,
    [left, right]: [Range; 2],
    environment: Environment,
) -> [Range; 2] {
    let (to_right, to_left) = match (op, truth) {
        (Arith::Eq, true) | (Arith::Ne, false) => (Relation::Equal, Relation::Equal),
        (Arith::Eq | Arith::Ne, _) => (Relation::Unequal, Relation::Unequal),
        (Arith::Lt, true) => (Relation::Below { strictly: true }, Relation::Above { strictly: true }),
        (_, true) => (Relation::Below { strictly: false }, Relation::Above { strictly: false }),
        (_, false) => {
            let strictly = op == Arith::Le;
            (Relation::Above { strictly }, Relation::Below { strictly })
        }
    };
    let allows_nan = (op == Arith::Ne) == truth;
    [(left, to_right, right), (right, to_left, left)].map(|operands| match operands {
        (Range::Integer(value), relation, Range::Integer(other)) => {
            Range::Integer(relation.integers(value, other))
        }
        (value, _, Range::Float(other)) if allows_nan && other.may_be_nan() => value,
        (Range::Float(value), relation, Range::Float(other)) => {
            let mut left = relation.floats(environment.flush(value), environment.flush(other));
            if environment.flushes && left.may_be_zero() {
                left = left.join(FloatRange::subnormals(value.scalar()));
            }
            Range::Float(left.with_nan(allows_nan).meet(value))
        }
        _ => unreachable!("the operands are of one type"),
    })
}

#[derive(Clone, Copy)]
enum Relation {
    Below { strictly: bool },
    Above { strictly: bool },
    Equal,
    Unequal,
}

/// Each gives the part of `value` that stands in this relation to some part of `other`.
impl Relation {
    fn integers(self, value: Interval, other: Interval) -> Interval {
        value.intersection(match self {
            Relation::Below { strictly } => Interval::new(value.low, other.high - i128::from(strictly)),
            Relation::Above { strictly } => Interval::new(other.low + i128::from(strictly), value.high),
            Relation::Equal => other,
            Relation::Unequal => {
                let is_out = |end| i128::from(other.as_point() == Some(end));
                Interval::new(value.low + is_out(value.low), value.high - is_out(value.high))
            }
        })
    }

    fn floats(self, value: FloatRange, other: FloatRange) -> FloatRange {
        let scalar = value.scalar();
        let nothing = FloatRange::empty(scalar);
        let Some((low, high)) = other.bounds() else { return nothing };
        let up_to = |limit: f64, strictly: bool| match strictly {
            true if limit == f64::NEG_INFINITY => nothing,
            true => {
                let below = around(scalar, if limit == 0.0 { -0.0 } else { limit }, 1)[0];
                FloatRange::between(scalar, f64::NEG_INFINITY, below)
            }
            false => FloatRange::between(scalar, f64::NEG_INFINITY, limit + 0.0),
        };
        let from = |limit: f64, strictly| up_to(-limit, strictly).negated();
        match self {
            Relation::Below { strictly } => value.meet(up_to(high, strictly)),
            Relation::Above { strictly } => value.meet(from(low, strictly)),
            Relation::Equal if other.may_be_zero() => {
                value.meet(other.join(FloatRange::between(scalar, -0.0, 0.0)))
            }
            Relation::Equal => value.meet(other),
            Relation::Unequal if low == high => {
                value.meet(up_to(low, true)).join(value.meet(from(low, true)))
            }
            Relation::Unequal => value,
        }
        .with_nan(false)
    }
}
