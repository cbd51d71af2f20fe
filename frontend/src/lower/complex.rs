//! The formulas of complex arithmetic. Users store results, so these can never change.

use nc_dialects::{Arith, Builder, Scalar, Value};

use super::value::Parts;

/// `+ - * /` on any mix of real and complex operands, and `%` on real ones.
pub fn arithmetic(builder: &mut Builder, op: Arith, left: Parts, right: Parts) -> Parts {
    match (op, left.im, right.im) {
        (_, None, None) => builder.arith(op, &[left.re, right.re]).into(),
        (Arith::Mul, ..) => {
            let [a, b, c, d] = [Some(left.re), left.im, Some(right.re), right.im];
            let [ac, bd, ad, bc] =
                [(a, c), (b, d), (a, d), (b, c)].map(|(first, second)| term(builder, first, second));
            let zero = builder.float(builder.ty(left.re), 0.0);
            let re = combine(builder, Arith::Sub, ac, bd);
            Parts::complex(re.unwrap_or(zero), combine(builder, Arith::Add, ad, bc).unwrap_or(zero))
        }
        (Arith::Div, _, None) => left.map(|part| builder.arith(op, &[part, right.re])),
        (Arith::Div, im, Some(d)) => {
            let b = im.unwrap_or_else(|| builder.float(builder.ty(d), 0.0));
            as_written(builder, |builder| divide(builder, [left.re, b, right.re, d]))
        }
        _ => {
            Parts { re: builder.arith(op, &[left.re, right.re]), im: combine(builder, op, left.im, right.im) }
        }
    }
}

/// A product, unless a factor is missing or a constant zero. A traced zero may stand for another number.
fn term(builder: &mut Builder, first: Option<Value>, second: Option<Value>) -> Option<Value> {
    let factors = [first?, second?];
    let is_zero = |&factor: &Value| {
        builder.traced(factor).is_some_and(|it| it.origin.is_none() && it.scalar.to_float(it.bits) == 0.0)
    };
    (!factors.iter().any(is_zero)).then(|| builder.arith(Arith::Mul, &factors))
}

/// The sum or the difference of the terms that are there.
fn combine(builder: &mut Builder, op: Arith, first: Option<Value>, second: Option<Value>) -> Option<Value> {
    match (first, second) {
        (Some(first), Some(second)) => Some(builder.arith(op, &[first, second])),
        (None, Some(second)) if op == Arith::Sub => Some(builder.arith(Arith::Neg, &[second])),
        _ => first.or(second),
    }
}

/// Keeps any model from changing what `emit` computes.
pub fn as_written<T>(builder: &mut Builder, emit: impl FnOnce(&mut Builder) -> T) -> T {
    let model = builder.model;
    builder.model = model.demands();
    let result = emit(builder);
    builder.model = model;
    result
}

/// Smith's quotient `(a + bi) / (c + di)`, without branches. Its sums can double a part, so all four parts
/// are halved first if one is that close to overflow.
fn divide(builder: &mut Builder, parts: [Value; 4]) -> Parts {
    let ty = builder.ty(parts[0]);
    let sizes = parts.map(|part| builder.arith(Arith::Abs, &[part]));
    let largest =
        sizes[1..].iter().fold(sizes[0], |largest, &size| builder.arith(Arith::Max, &[largest, size]));
    let top = if ty.scalar == Scalar::F32 { 2f64.powi(127) } else { 2f64.powi(1023) };
    let [top, half, one, zero] = [top, 0.5, 1.0, 0.0].map(|value| builder.float(ty, value));
    let is_huge = builder.arith(Arith::Le, &[top, largest]);
    let scale = builder.select(is_huge, half, one);
    let [a, b, c, d] = parts.map(|part| builder.arith(Arith::Mul, &[part, scale]));

    // Multiplying both numbers by -i swaps the divisor's parts, so that `c` is the larger.
    let swap = builder.arith(Arith::Lt, &[sizes[2], sizes[3]]);
    let [minus_a, minus_c] = [a, c].map(|part| builder.arith(Arith::Neg, &[part]));
    let [a, b, c, d] = [(b, a), (minus_a, b), (d, c), (minus_c, d)]
        .map(|(swapped, kept)| builder.select(swap, swapped, kept));
    let (ratio, is_real) = (builder.arith(Arith::Div, &[d, c]), builder.arith(Arith::Eq, &[d, zero]));
    let ratio = builder.select(is_real, zero, ratio);
    let [divisor, re, im] =
        [(c, Arith::Add, d), (a, Arith::Add, b), (b, Arith::Sub, a)].map(|(first, op, second)| {
            let second = builder.arith(Arith::Mul, &[second, ratio]);
            builder.arith(op, &[first, second])
        });
    Parts::complex(re, im).map(|part| builder.arith(Arith::Div, &[part, divisor]))
}

/// `sqrt(re² + im²)`, scaled by a power of two where a square could overflow or underflow.
pub fn modulus(builder: &mut Builder, re: Value, im: Value) -> Value {
    as_written(builder, |builder| {
        let ty = builder.ty(re);
        let (edge, shift) = if ty.scalar == Scalar::F32 { (50, 100) } else { (500, 600) };
        let [high, low, up, down, one] =
            [edge, -edge, shift, -shift, 0].map(|power| builder.float(ty, 2f64.powi(power)));
        let sizes = [re, im].map(|part| builder.arith(Arith::Abs, &[part]));
        let larger = builder.arith(Arith::Max, &sizes);
        let (is_huge, is_tiny) =
            (builder.arith(Arith::Lt, &[high, larger]), builder.arith(Arith::Lt, &[larger, low]));
        let [scale, restore] = [(down, up), (up, down)].map(|(if_huge, if_tiny)| {
            let otherwise = builder.select(is_tiny, if_tiny, one);
            builder.select(is_huge, if_huge, otherwise)
        });
        let squares = sizes.map(|size| {
            let scaled = builder.arith(Arith::Mul, &[size, scale]);
            builder.arith(Arith::Mul, &[scaled, scaled])
        });
        let sum = builder.arith(Arith::Add, &squares);
        let root = builder.arith(Arith::Sqrt, &[sum]);
        let length = builder.arith(Arith::Mul, &[root, restore]);
        // An infinite part wins over a NaN, as in C.
        let infinity = builder.float(ty, f64::INFINITY);
        let infinite = sizes.map(|size| builder.arith(Arith::Eq, &[size, infinity]));
        let is_infinite = builder.arith(Arith::Or, &infinite);
        builder.select(is_infinite, infinity, length)
    })
}
