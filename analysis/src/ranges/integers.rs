//! The ranges of the results of integer arithmetic.

use nc_dialects::{Arith, Scalar};

use crate::Interval;

/// `None` if the result may be anything.
pub(super) fn transfer(op: Arith, scalar: Scalar, operands: &[Interval]) -> Option<Interval> {
    let (a, b, whole) = (operands[0], operands[operands.len() - 1], Interval::of(scalar));
    let corners = |b: Interval, apply: fn(i128, i128) -> i128| {
        let at = |b| Interval::point(apply(a.low, b)).hull(Interval::point(apply(a.high, b)));
        at(b.low).hull(at(b.high))
    };
    let counts = Interval::new(0, (scalar.bits() - 1).into());
    let count = if b.is_within(counts) { b } else { counts };
    let saturated = |exact: Interval| {
        let [low, high] = [exact.low, exact.high].map(|end| end.clamp(whole.low, whole.high));
        Interval::new(low, high)
    };
    let exact = match op {
        Arith::Add => a.plus(b)?,
        Arith::Sub => a.plus(b.negated())?,
        Arith::Mul => a.times(b)?,
        Arith::Div if b.low > 0 || b.high < 0 => corners(b, |a, b| a / b),
        Arith::Div if a.low >= 0 && b.low >= 0 => Interval::new(0, a.high),
        Arith::Div => a.hull(a.negated()),
        Arith::Rem => {
            let most = (b.abs().high - 1).max(0);
            a.hull(Interval::point(0)).intersection(Interval::new(-most, most))
        }
        Arith::Rarely => a,
        Arith::Neg => a.negated(),
        Arith::Abs => a.abs(),
        Arith::Min => corners(b, i128::min),
        Arith::Max => corners(b, i128::max),
        Arith::And | Arith::Or | Arith::Xor => bitwise(op, a, b)?,
        Arith::Not => Interval::new(!a.high, !a.low),
        Arith::Shl => a.times(Interval::new(1 << count.low, 1 << count.high))?,
        Arith::Shr => corners(count, |a, count| a >> count),
        Arith::AddSat => saturated(a.plus(b)?),
        Arith::SubSat => saturated(a.plus(b.negated())?),
        Arith::AbsDiff => a.plus(b.negated())?.abs(),
        Arith::Average => Interval::new((a.low + b.low + 1) >> 1, (a.high + b.high + 1) >> 1),
        Arith::MulHigh => {
            let product = a.times(b)?;
            Interval::new(product.low >> scalar.bits(), product.high >> scalar.bits())
        }
        Arith::LeadingZeros if a.low >= 0 => {
            let zeros = |end: i128| i128::from(end.leading_zeros() - (i128::BITS - scalar.bits()));
            Interval::new(zeros(a.high), zeros(a.low))
        }
        Arith::Popcount | Arith::LeadingZeros | Arith::TrailingZeros => {
            Interval::new(0, scalar.bits().into())
        }
        _ => return None,
    };
    wrapped(exact, scalar)
}

/// What becomes of exact results in a type, unless they straddle one of its ends.
pub(super) fn wrapped(exact: Interval, scalar: Scalar) -> Option<Interval> {
    let [low, high] = [exact.low, exact.high].map(|end| scalar.to_integer(scalar.wrap(end)));
    (exact.high.checked_sub(exact.low)? == high - low).then_some(Interval::new(low, high))
}

fn bitwise(op: Arith, a: Interval, b: Interval) -> Option<Interval> {
    let all_ones = |most: i128| (most.unsigned_abs() + 1).next_power_of_two() as i128 - 1;
    Some(match (op, a.as_point().zip(b.as_point())) {
        (Arith::And, Some((a, b))) => Interval::point(a & b),
        (Arith::Or, Some((a, b))) => Interval::point(a | b),
        (_, Some((a, b))) => Interval::point(a ^ b),
        // A mask of low bits that holds the whole of the other operand changes nothing.
        (Arith::And, _) if a.low >= 0 && b.as_point() == Some(all_ones(b.high)) && a.high <= b.high => a,
        (Arith::And, _) => Interval::new(0, [a, b].iter().filter(|x| x.low >= 0).map(|x| x.high).min()?),
        _ if a.low < 0 || b.low < 0 => return None,
        (Arith::Or, _) => Interval::new(a.low.max(b.low), all_ones(a.high.max(b.high))),
        _ => Interval::new(0, all_ones(a.high.max(b.high))),
    })
}

/// Holds both, with each end that `next` moves taken on to zero or else to the end of the type.
pub(super) fn widened(old: Interval, next: Interval, scalar: Scalar) -> Interval {
    let whole = Interval::of(scalar);
    let lower = if next.low >= 0 { 0 } else { whole.low };
    let higher = if next.high <= 0 { 0 } else { whole.high };
    Interval::new(
        if next.low < old.low { lower } else { old.low },
        if next.high > old.high { higher } else { old.high },
    )
}
