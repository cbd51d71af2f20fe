// The cube root, and the length of a vector of two elements.
use "common.nc";
use "pairs.nc";
use "fitted/roots.nc";

/// With |x| = 8^q a and a guess w at 1 / cbrt(a), cbrt(a) = a w^2 (1 - h)^(-2/3), where h = 1 - a w^3.
/// h is found from the rounded a w^2, so the series also takes back two thirds of that rounding.
fn cbrt<T>(x: T) -> T {
    let (e, m) = (exponent(abs(x)), mantissa(abs(x)));
    if is_finite(e) {
        let q = round_even(e * (1.0 / 3.0));
        let r = mad(q, -3.0, e);
        let guess = polynomial(m, INVERSE_CBRT_F32, INVERSE_CBRT_F64) * horner(r, INVERSE_CBRT_OF_POWER as T);
        // Half a word has an exact square.
        let w = if LOOSE { guess } else { halves(guess).0 };
        let root = scale(m, r) * (w * w);
        let h = mad(-root, w, 1.0);
        copysign(scale(mad(root * h, horner(h, [2.0 / 3.0, 5.0 / 9.0, 40.0 / 81.0]), root), q), x)
    } else {
        x
    }
}

/// Both sides are divided by a power of two near the longer, so that its square is far from both ends of the
/// range. The square root halves the error of the sum, which need only be rounded once for 0.86 ULP.
fn hypot<T>(x: T, y: T) -> T {
    let (x, y) = (abs(x), abs(y));
    // A NaN ends up in one or the other.
    let (long, short) = (select(x > y, x, y), select(y < x, y, x));
    let (unit, inverse) = power_of_two_near(long);
    let (a, b) = (long * inverse, short * inverse);
    let square = if LOOSE {
        mad(a, a, b * b)
    } else {
        let (first, first_low) = two_product(a, a);
        let (high, low) = fast_product_sum(b, b, first);
        high + (low + first_low)
    };
    select(x == INF || y == INF, INF, sqrt(square) * unit)
}

/// The power of two at or below x, kept to where it and its inverse are normal; and that inverse.
fn power_of_two_near<T>(x: T) -> (T, T) {
    let least: T = by_type(0x1p-126, 0x1p-1022);
    let most = 1.0 / least;
    let x = select(x > least, x, least);
    let bits = to_bits(select(x < most, x, most)) & to_bits(INF as T);
    (from_bits(bits), from_bits(2 * to_bits(1.0 as T) - bits))
}
