//! The ranges of the results of conversions.

use nc_dialects::{Arith, Scalar};

use super::arithmetic::{Environment, monotone};
use super::float::around;
use super::{FloatRange, Range, integers};
use crate::Interval;

pub(super) fn transfer(op: Arith, from: Scalar, to: Scalar, environment: Environment, value: Range) -> Range {
    let reinterprets = op == Arith::Bitcast && from.bits() == to.bits();
    let result = match value {
        _ if op != Arith::Cast && !reinterprets => None,
        Range::Integer(value) if !to.is_float() => integers::wrapped(value, to).map(Range::Integer),
        Range::Integer(value) if reinterprets => from_bits(value, to).map(Range::Float),
        Range::Integer(value) => Some(Range::Float(from_integer(value, to, environment.directed))),
        Range::Float(value) if reinterprets => to_bits(value, to),
        Range::Float(value) if to.is_float() => {
            let rounded = monotone(op, to, environment.directed, &[environment.flush(value)]);
            Some(Range::Float(environment.flush(rounded)))
        }
        Range::Float(value) => {
            let ends = value.pieces().into_iter().flatten();
            let integers = ends.filter_map(|end| op.evaluate(from, to, &[from.round(end)]));
            integers.map(|bits| Range::constant(to, bits)).reduce(Range::join)
        }
    };
    result.unwrap_or(Range::anything(to))
}

fn from_integer(value: Interval, to: Scalar, directed: bool) -> FloatRange {
    let rounded = |end: i128| {
        let nearest = to.to_float(to.round_integer(end));
        around(to, nearest, u64::from(directed && nearest as i128 != end))
    };
    let parts = [(i128::MIN, -1), (0, 0), (1, i128::MAX)].map(|(low, high)| Interval::new(low, high));
    (parts.into_iter().map(|part| part.intersection(value)).filter(|part| !part.is_empty()))
        .map(|part| FloatRange::between(to, rounded(part.low)[0], rounded(part.high)[1]))
        .fold(FloatRange::empty(to), FloatRange::join)
}

fn from_bits(value: Interval, to: Scalar) -> Option<FloatRange> {
    let [low, high] = [value.low, value.high].map(|end| to.to_float(end as u64));
    value.is_within(Interval::new(0, to.infinity().into())).then(|| FloatRange::between(to, low, high))
}

fn to_bits(value: FloatRange, to: Scalar) -> Option<Range> {
    if value.may_be_nan() || to.is_float() {
        return None;
    }
    let ends = value.pieces().into_iter().flatten();
    ends.map(|end| Range::constant(to, value.scalar().round(end))).reduce(Range::join)
}
