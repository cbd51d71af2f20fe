// asin, acos, atan and atan2. Each is a multiple of pi/4, plus an odd polynomial in a reduced argument t.
use "common.nc";
use "fitted/arcs.nc";

/// Past 1/2, asin(x) is pi/2 - 2 asin(t), where t is the root of (1 - x) / 2.
fn asin<T>(x: T) -> T {
    let (outer, square) = (abs(x) > 0.5, arcsine_square(x));
    let t = select(outer, sqrt(square), abs(x));
    let inner = mad(t * square, arcsine_rest(square), t);
    let reflected = if LOOSE {
        mad(inner, -2.0, PI / 2.0)
    } else {
        plus_eighths(2.0, -2.0, t, fma(t * square, arcsine_rest(square), root_error(square, t)))
    };
    copysign(select(outer, reflected, inner), x)
}

/// pi/2 - asin(x) up to 1/2 in size. Past that, 2 asin(t) or pi - 2 asin(t), with t as for `asin`.
fn acos<T>(x: T) -> T {
    let (outer, square) = (abs(x) > 0.5, arcsine_square(x));
    let t = select(outer, sqrt(square), x);
    let factor = select(outer, copysign(2.0, x), -1.0);
    let eighths = select(outer, 2.0 - factor, 2.0);
    if LOOSE {
        mad(factor, mad(t * square, arcsine_rest(square), t), eighths * (PI / 4.0))
    } else {
        let error = select(outer, root_error(square, t), 0.0);
        plus_eighths(eighths, factor, t, fma(t * square, arcsine_rest(square), error))
    }
}

fn atan<T>(x: T) -> T {
    let size = abs(x);
    let (small, large) = (select(1.0 < size, 1.0, size), select(1.0 < size, size, 1.0));
    let eighths = select(1.0 < size, -2.0, 0.0);
    // An infinity would make a NaN of the division's remainder.
    let large = if LOOSE { large } else { select(0x1p60 < large, 0x1p60, large) };
    copysign(arctangent(eighths, small, large), x)
}

fn atan2<T>(y: T, x: T) -> T {
    let steep = abs(y) > abs(x);
    let (small, large) = (select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x)));
    // With a the angle from the nearer axis, the size of the result is that of a, a - pi/2, a + pi/2 or a - pi.
    let side = copysign(2.0, x);
    let eighths = select(steep, -side, side - 2.0);
    let angle = if is_wide::<T>() {
        wide_arctangent(eighths, select(small == large, select(large == 0.0, 0.0, 1.0), small / large))
    } else {
        let (small, large) = moderated(small, large);
        let either = abs(x) + abs(y);
        select(is_nan(either), either, arctangent(eighths, small, large))
    };
    copysign(angle, y)
}

/// The square of the t of `asin`. Past 1/2 it is exact.
fn arcsine_square<T>(x: T) -> T { select(abs(x) > 0.5, mad(abs(x), -0.5, 0.5), x * x) }

fn arcsine_rest<T>(square: T) -> T { polynomial(square, ASIN_F32, ASIN_F64) }

/// What the rounding of a square root took from its arcsine, to within a seventh.
fn root_error<T>(square: T, root: T) -> T { fma(-root, root, square) * rough_quotient(0.5, root) }

/// a / b, or up to an eighth more, since a float's bits are nearly its logarithm. It is finite if b is zero.
fn rough_quotient<T>(a: T, b: T) -> T { from_bits(to_bits(a) + to_bits(1.0 as T) - to_bits(b)) }

/// Two numbers in the ratio of these, of which the larger is from 2^-60 to 4.
/// Two zeros are taken to be in the ratio 0, and two infinities in the ratio 1.
fn moderated<T>(small: T, large: T) -> (T, T) {
    let exponent_bits = to_bits(INF as T);
    let factor = from_bits((to_bits(large) & exponent_bits) ^ exponent_bits);
    let most = by_type::<T>(0x1p127, 0x1p1023);
    let factor = select(factor < most, factor, most);
    // The factor of an infinity is zero. These comparisons replace the NaN that comes of it.
    let (small, large) = (small * factor, large * factor);
    let large = select(large > 0x1p-60, large, 0x1p-60);
    (select(small < large, small, large), large)
}

/// Whether one polynomial for all ratios up to 1 is the quickest.
fn is_wide<T>() -> bool { LOOSE && is_single::<T>() }

fn wide_arctangent<T>(eighths: T, t: T) -> T {
    mad(eighths, PI / 4.0, mad(t * (t * t), horner(t * t, ATAN_LOOSE_F32), t))
}

/// eighths * pi/4 + atan(small / large), where 0 <= small <= large.
fn arctangent<T>(eighths: T, small: T, large: T) -> T {
    if is_wide::<T>() {
        wide_arctangent(eighths, small / large)
    } else {
        narrow_arctangent(eighths, small, large)
    }
}

/// A ratio above 1/2 is measured from the diagonal, and then the difference is exact.
fn narrow_arctangent<T>(eighths: T, small: T, large: T) -> T {
    let diagonal = select(small + small > large, 1.0, 0.0);
    let above = select(small + small > large, small - large, small);
    let below = mad(diagonal, small, large);
    let t = above / below;
    let square = t * t;
    if LOOSE {
        mad(eighths + diagonal, PI / 4.0, mad(t * square, horner(square, ATAN_LOOSE_F64), t))
    } else {
        let remainder = fma(-t, fma(diagonal, small, large - below), fma(-t, below, above));
        // The slope of atan is 1 / (1 + t^2). Starting below 1 centres the rough quotient's error.
        let error = remainder * rough_quotient(0.975, fma(t, above, below));
        plus_eighths(eighths + diagonal, 1.0, t, fma(t * square, polynomial(square, ATAN_F32, ATAN_F64), error))
    }
}

/// eighths * pi/4 + factor * (t + tail), in which only the last sum rounds anything as large as the result.
fn plus_eighths<T>(eighths: T, factor: T, t: T, tail: T) -> T {
    let parts = if is_single::<T>() { EIGHTH_F32 } else { EIGHTH_F64 };
    let base = eighths * parts[0];
    let high = fma(factor, t, base);
    high + fma(factor, tail, fma(eighths, parts[1], fma(factor, t, base - high)))
}
