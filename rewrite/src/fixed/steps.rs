//! Moves the binary point of an integer: rounds the digits that it loses, and saturates or wraps the rest.

use nc_dialects::{Arith, Builder, Scalar, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overflow {
    Saturates,
    Wraps,
}

/// Drops `lost` low digits with halves going up, or adds zeros if that is negative, and gives the result in `to`.
pub fn fit(builder: &mut Builder, value: Value, lost: i64, to: Scalar, overflow: Overflow) -> Value {
    let (from, gained) = (builder.ty(value).scalar, (-lost).max(0));
    let mut value = nearest(builder, value, lost.max(0));
    let ((least, most), (lowest, highest)) = (from.integer_range(), to.integer_range());
    let [least, most] = [least >> lost.clamp(0, 100), -(-most >> lost.clamp(0, 100))];
    let [low, high] = [-(-lowest >> gained.min(100)), highest >> gained.min(100)];
    let ends = [(least < low, low, lowest, Arith::Max), (most > high, high, highest, Arith::Min)];
    let ends = ends.into_iter().filter(|&(is_passed, ..)| is_passed && overflow == Overflow::Saturates);
    if gained == 0 {
        for (_, end, _, op) in ends {
            value = builder.arith_with(op, value, end as i64);
        }
        return builder.cast(value, to);
    }
    let converted = builder.cast(value, to);
    let shifted = shift(builder, converted, -gained);
    ends.fold(shifted, |result, (_, end, limit, op)| {
        let (end, limit) = (builder.int(from, end as i64), builder.int(to, limit as i64));
        let is_beyond = builder.arith(Arith::Lt, &if op == Arith::Max { [value, end] } else { [end, value] });
        builder.select(is_beyond, limit, result)
    })
}

/// To the right, or for a negative count to the left, by any number of digits.
pub fn shift(builder: &mut Builder, value: Value, digits: i64) -> Value {
    let scalar = builder.ty(value).scalar;
    let width = i64::from(scalar.bits());
    match digits {
        0.. if digits < width || scalar.is_signed() => {
            builder.arith_with(Arith::Shr, value, digits.min(width - 1))
        }
        ..0 if -digits < width => builder.arith_with(Arith::Shl, value, -digits),
        _ => builder.int(scalar, 0),
    }
}

/// It cannot overflow, as adding a half first would.
pub fn nearest(builder: &mut Builder, value: Value, lost: i64) -> Value {
    match (lost, builder.ty(value).scalar) {
        (0, _) => value,
        (..16, Scalar::I16) => builder.arith_with(Arith::MulRound, value, 1 << (15 - lost)),
        _ => {
            let (halves, whole) = (shift(builder, value, lost - 1), shift(builder, value, lost));
            builder.arith(Arith::Sub, &[halves, whole])
        }
    }
}

/// The integer that `Floor`, `Ceil` or `Trunc` makes of a number with this many digits after its point.
pub fn whole(builder: &mut Builder, op: Arith, value: Value, digits: i64) -> Value {
    let (scalar, floor) = (builder.ty(value).scalar, shift(builder, value, digits));
    if op == Arith::Floor || digits == 0 {
        return floor;
    }
    let rest = shift(builder, value, (digits - i64::from(scalar.bits())).min(0));
    let mut rises = builder.arith_with(Arith::Ne, rest, 0);
    if op == Arith::Trunc {
        let is_negative = builder.arith_with(Arith::Lt, value, 0);
        rises = builder.arith(Arith::And, &[rises, is_negative]);
    }
    let step = builder.cast(rises, scalar);
    builder.arith(Arith::Add, &[floor, step])
}

/// Whether an integer is negative, and its size as a `u64`.
pub fn sign_and_size(builder: &mut Builder, value: Value) -> (Value, Value) {
    if !builder.ty(value).scalar.is_signed() {
        return (builder.boolean(false), builder.cast(value, Scalar::U64));
    }
    let wide = builder.cast(value, Scalar::I64);
    let size = builder.arith(Arith::Abs, &[wide]);
    (builder.arith_with(Arith::Lt, value, 0), builder.cast(size, Scalar::U64))
}

/// The integer of type `to` with this sign and size.
pub fn signed(
    builder: &mut Builder,
    is_negative: Value,
    size: Value,
    to: Scalar,
    overflow: Overflow,
) -> Value {
    let (lowest, highest) = to.integer_range();
    let [below, above] = [-lowest, highest].map(|most| match overflow {
        Overflow::Saturates => builder.arith_with(Arith::Min, size, most as i64),
        Overflow::Wraps => size,
    });
    let negated = builder.arith(Arith::Neg, &[below]);
    let result = builder.select(is_negative, negated, above);
    builder.cast(result, to)
}

/// An unsigned number of 128 bits, in two `u64`.
#[derive(Clone, Copy)]
pub struct Wide {
    pub high: Value,
    pub low: Value,
}

impl Wide {
    pub fn product(builder: &mut Builder, a: Value, b: Value) -> Wide {
        Wide { high: builder.arith(Arith::MulHigh, &[a, b]), low: builder.arith(Arith::Mul, &[a, b]) }
    }

    pub fn is_below(self, builder: &mut Builder, other: Wide) -> Value {
        let (by_high, by_low) = (
            builder.arith(Arith::Lt, &[self.high, other.high]),
            builder.arith(Arith::Lt, &[self.low, other.low]),
        );
        let is_tied = builder.arith(Arith::Eq, &[self.high, other.high]);
        builder.select(is_tied, by_low, by_high)
    }

    fn shifted_right(self, builder: &mut Builder, digits: i64) -> Wide {
        let (kept, moved) = (shift(builder, self.low, digits), shift(builder, self.high, digits - 64));
        Wide { high: shift(builder, self.high, digits), low: builder.arith(Arith::Or, &[kept, moved]) }
    }

    /// Adds 1 or -1, if a condition holds.
    fn nudged(self, builder: &mut Builder, op: Arith, condition: Value) -> Wide {
        let step = builder.cast(condition, Scalar::U64);
        let low = builder.arith(op, &[self.low, step]);
        let carries =
            builder.arith(Arith::Lt, &if op == Arith::Add { [low, step] } else { [self.low, step] });
        let carry = builder.cast(carries, Scalar::U64);
        Wide { high: builder.arith(op, &[self.high, carry]), low }
    }

    /// As [`fit`], for the size of a product.
    pub fn fit(
        mut self,
        builder: &mut Builder,
        is_negative: Value,
        lost: i64,
        to: Scalar,
        overflow: Overflow,
    ) -> Value {
        if lost > 0 {
            // A negative half goes up, which makes its size smaller.
            let any = builder.arith(Arith::Or, &[self.high, self.low]);
            let is_some = builder.arith_with(Arith::Ne, any, 0);
            let (shrinks, always) =
                (builder.arith(Arith::And, &[is_negative, is_some]), builder.boolean(true));
            let halves = self.nudged(builder, Arith::Sub, shrinks).shifted_right(builder, lost - 1);
            self = halves.nudged(builder, Arith::Add, always).shifted_right(builder, 1);
        }
        let mut size = fit(builder, self.low, lost.min(0), Scalar::U64, overflow);
        if overflow == Overflow::Saturates {
            let (is_huge, most) = (builder.arith_with(Arith::Ne, self.high, 0), builder.int(Scalar::U64, -1));
            size = builder.select(is_huge, most, size);
        }
        signed(builder, is_negative, size, to, overflow)
    }
}
