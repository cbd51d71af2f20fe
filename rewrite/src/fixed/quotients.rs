//! Fixed-point quotients and square roots, with no floating-point op. Both saturate.

use nc_dialects::{Arith, Builder, Scalar, Value};

use super::steps::{Overflow, Wide, fit, nearest, shift, sign_and_size, signed};

/// `a * 2^gained / b`, with halves away from zero.
pub fn quotient(builder: &mut Builder, operands: [Value; 2], gained: i64, to: Scalar) -> Value {
    let at_once = gained.clamp(0, 64 - i64::from(builder.ty(operands[0]).scalar.bits()));
    let [(a_is_negative, a), (b_is_negative, b)] = operands.map(|value| sign_and_size(builder, value));
    let (dividend, divisor) = (shift(builder, a, -at_once), builder.arith_with(Arith::Max, b, 1));
    let whole = builder.arith(Arith::Div, &[dividend, divisor]);
    let size = if gained < 0 {
        nearest(builder, whole, -gained)
    } else {
        let taken = builder.arith(Arith::Mul, &[whole, divisor]);
        let first = [whole, builder.arith(Arith::Sub, &[dividend, taken])];
        let last = repeat(builder, gained - at_once, &first, |builder, state| {
            let (digit, rest) = next_digit(builder, state[1], divisor);
            let doubled = builder.arith(Arith::AddSat, &[state[0], state[0]]);
            vec![builder.arith(Arith::Or, &[doubled, digit]), rest]
        });
        let (digit, _) = next_digit(builder, last[1], divisor);
        builder.arith(Arith::AddSat, &[last[0], digit])
    };
    let (is_by_zero, most) = (builder.arith_with(Arith::Eq, b, 0), builder.int(Scalar::U64, -1));
    let (size, is_negative) =
        (builder.select(is_by_zero, most, size), builder.arith(Arith::Xor, &[a_is_negative, b_is_negative]));
    signed(builder, is_negative, size, to, Overflow::Saturates)
}

/// One step of long division: the next digit, and what is then left. Doubling `rest` first might overflow.
fn next_digit(builder: &mut Builder, rest: Value, divisor: Value) -> (Value, Value) {
    let lack = builder.arith(Arith::Sub, &[divisor, rest]);
    let is_one = builder.arith(Arith::Le, &[lack, rest]);
    let (less, doubled) =
        (builder.arith(Arith::Sub, &[rest, lack]), builder.arith(Arith::Add, &[rest, rest]));
    (builder.cast(is_one, Scalar::U64), builder.select(is_one, less, doubled))
}

/// The greatest `r` for which `(r - 1/2)²` is at most `a * 2^gained`. In integers, `r (r - 1)` is below that plus 3/4.
pub fn root(builder: &mut Builder, a: Value, gained: i64, to: Scalar) -> Value {
    let a = builder.arith_with(Arith::Max, a, 0);
    let (a, zero) = (builder.cast(a, Scalar::U64), builder.int(Scalar::U64, 0));
    let saturated =
        |builder: &mut Builder, gained: i64| fit(builder, a, -gained, Scalar::U64, Overflow::Saturates);
    let limit = match gained {
        _ if gained < 0 => {
            let (whole, quarters) = (shift(builder, a, -gained), shift(builder, a, -gained - 2));
            let quarters = builder.arith_with(Arith::And, quarters, 3);
            let extra = builder.arith_with(Arith::Min, quarters, 1);
            Wide { high: zero, low: builder.arith(Arith::Add, &[whole, extra]) }
        }
        _ if to.bits() < 64 => Wide { high: zero, low: saturated(builder, gained) },
        ..64 => Wide { high: shift(builder, a, 64 - gained), low: shift(builder, a, -gained) },
        _ => Wide { high: saturated(builder, gained - 64), low: zero },
    };
    let digits = to.integer_range().1.ilog2() + 1;
    let top = builder.bits(Scalar::U64, 1 << (digits - 1));
    let found = repeat(builder, digits.into(), &[zero, top], |builder, state| {
        let tried = builder.arith(Arith::Or, state);
        let before = builder.arith_with(Arith::Sub, tried, 1);
        let product = Wide::product(builder, tried, before);
        let fits = Wide { high: if to.bits() < 64 { zero } else { product.high }, ..product }
            .is_below(builder, limit);
        vec![builder.select(fits, tried, state[0]), shift(builder, state[1], 1)]
    });
    builder.cast(found[0], to)
}

fn repeat(
    builder: &mut Builder,
    count: i64,
    first: &[Value],
    step: impl Fn(&mut Builder, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    if count == 0 {
        return first.to_vec();
    }
    let bounds = [0, count, 1].map(|bound| builder.index(bound));
    builder.for_loop(bounds, first, |builder, _, state| step(builder, state))
}
