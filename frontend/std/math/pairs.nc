// Arithmetic in two words. A pair (high, low) stands for high + low, where low is much the smaller.
// "Exactly" holds unless something overflows or underflows.
use "common.nc";

/// a + b, exactly.
fn two_sum<T>(a: T, b: T) -> (T, T) {
    let high = a + b;
    let from_b = high - a;
    (high, (a - (high - from_b)) + (b - from_b))
}

/// a + b, exactly, if a is zero or its exponent is at least b's.
fn fast_two_sum<T>(a: T, b: T) -> (T, T) {
    let high = a + b;
    (high, (a - high) + b)
}

/// a * b, exactly. Unless FUSED, the low word of an f64 product may be off by 2^-100 of the high word.
fn two_product<T>(a: T, b: T) -> (T, T) {
    let high = a * b;
    if FUSED {
        (high, fma(a, b, -high))
    } else {
        let ((a1, a2), (b1, b2)) = (halves(a), halves(b));
        (high, (((a1 * b1 - high) + a1 * b2) + a2 * b1) + a2 * b2)
    }
}

/// x as its leading 12 (f32) or 26 (f64) bits and the rest. Unlike a product, a mask cannot overflow.
fn halves<T>(x: T) -> (T, T) {
    let high = from_bits(to_bits(x) & if is_single::<T>() { 0xffff_f000 } else { 0xffff_ffff_f800_0000 });
    (high, x - high)
}

/// a * b + c with one rounding or nearly so, where a * b is within a factor of two of -c.
fn residual<T>(a: T, b: T, c: T) -> T {
    if FUSED {
        fma(a, b, c)
    } else {
        let (high, low) = two_product(a, b);
        (high + c) + low
    }
}

/// a * b + c as a pair, where |a * b| is at most |c| / 2, or c is zero. Only the low word is rounded.
fn fast_product_sum<T>(a: T, b: T, c: T) -> (T, T) {
    let high = mad(a, b, c);
    (high, residual(a, b, c - high))
}

/// The product of two pairs. Its low word may be a few ULP of its high word.
fn pair_product<T>(a: (T, T), b: (T, T)) -> (T, T) {
    let (high, low) = two_product(a.0, b.0);
    (high, mad(a.0, b.1, mad(a.1, b.0, low)))
}

/// The quotient of two pairs, with one division. Its low word may be a few ULP of its high word.
fn pair_quotient<T>(a: (T, T), b: (T, T)) -> (T, T) {
    let inverse = 1.0 / b.0;
    let high = a.0 * inverse;
    (high, mad(-high, b.1, residual(-high, b.0, a.0) + a.1) * inverse)
}
