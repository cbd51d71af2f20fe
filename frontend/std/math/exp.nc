// exp(x) is 2^k exp(r), where k is x / log(2) rounded to an eighth and r is what remains. A table gives 2 to the
// fraction of k, and `scale` applies the whole part, overflow and underflow included. As |r| < 0.044, rounding errors
// in the series hardly count. Targets without `fma` also lack a quick lookup, so there k is whole.
use "common.nc";
use "pairs.nc";
use "fitted/exp.nc";

const LOG2_E = 1.4426950408889634;

fn exp<T>(x: T) -> T { exp_times(confine(x, by_type(-104.0, -746.0), by_type(89.0, 710.0)), 1.0) }

/// factor * exp(x), for a constant power of two and an x that keeps k within the domain of `scale`.
fn exp_times<T>(x: T, factor: T) -> T {
    let (k, j) = nearest_step(x, LOG2_E);
    let r = minus_ln2s(x, k);
    if LOOSE && FUSED && is_single::<T>() {
        // With a leading coefficient of 1, a step is an addition, which has ports of its own.
        let series = fma(fma(r + EXP_MONIC[1], r, EXP_MONIC[0]), r, 6.0);
        scale(series * (EIGHTHS_OVER_6 * factor)[to_bits(j) & 7], k)
    } else {
        scale(grow(j, factor, r, exp_slope(r)), k)
    }
}

/// exp(high + low), for |high| up to 138 (f32) or 1380 (f64), and a low word of a few ULP.
fn exp_pair<T>(high: T, low: T) -> T {
    let (k, j) = nearest_step(high, LOG2_E);
    let (ln2, ln2_low) = ln2_parts::<T>();
    let r = mad(k, -ln2, high) + mad(k, -ln2_low, low);
    scale(grow(j, 1.0, r, exp_slope(r)), k)
}

fn exp2<T>(x: T) -> T {
    let x = confine(x, by_type(-151.0, -1076.0), by_type(128.0, 1024.0));
    let (k, j) = nearest_step(x, 1.0);
    let r = x - k;
    let slope = if !FUSED {
        polynomial(r, EXP2_WIDE_F32, EXP2_WIDE_F64)
    } else if LOOSE {
        polynomial(r, EXP2_SHORT, EXP2_F64)
    } else {
        polynomial(r, EXP2_F32, EXP2_F64)
    };
    scale(grow(j, 1.0, r, slope), k)
}

/// (s - 1) + s (exp(r) - 1) with s = 2^k, all halved so that s overflows only after the result does.
fn expm1<T>(x: T) -> T {
    let confined = confine(x, by_type(-18.0, -38.0), by_type(88.8, 709.9));
    let (k, j) = nearest_step(confined, LOG2_E);
    let s = if FUSED { scale(eighth(j, 0.5), k) } else { scale(0.5, k) };
    let half = if LOOSE {
        let r = minus_ln2s(confined, k);
        let rest = if FUSED { fma(r, fma(r, expm1_curve(r), 1.0), eighth_error(j)) } else { r * exp_slope(r) };
        mad(s, rest, s - 0.5)
    } else {
        // The first two terms may cancel in part, so their sum is found exactly.
        let (ln2, ln2_low) = ln2_parts::<T>();
        let (r, r_low) = (fma(k, -ln2, confined), fma(k, -ln2_low, eighth_error(j)));
        let (step, step_low) = two_sum(s, -0.5);
        let (high, low) = fast_product_sum(s, r, step);
        high + fma(s, fma(r, fma(r, expm1_curve(r), r_low), r_low), low + step_low)
    };
    // Halving costs a subnormal its last bit, and the sums lose the sign of zero.
    if LOOSE { half + half } else { select(abs(x) < 0x1p-60, x, half + half) }
}

/// x - k log(2).
fn minus_ln2s<T>(x: T, k: T) -> T {
    let (ln2, ln2_low) = ln2_parts::<T>();
    mad(k, -ln2_low, mad(k, -ln2, x))
}

/// log(2) in two parts. Taking k times the first from x is exact.
fn ln2_parts<T>() -> (T, T) {
    let first = if FUSED { 0 } else { 2 };
    if is_single::<T>() { (LN2_F32[first], LN2_F32[first + 1]) } else { (LN2_F64[first], LN2_F64[first + 1]) }
}

/// k, and a float whose last bits are the eighths in it.
fn nearest_step<T>(x: T, factor: T) -> (T, T) { nearest_multiple(x, factor, if FUSED { 0.125 } else { 1.0 }) }

/// factor * 2^(j/8) * (1 + r * slope).
fn grow<T>(j: T, factor: T, r: T, slope: T) -> T {
    if FUSED {
        let power = eighth(j, factor);
        if LOOSE { fma(power * r, slope, power) } else { fma(power, fma(r, slope, eighth_error(j)), power) }
    } else {
        (1.0 + r * slope) * factor
    }
}

fn eighth<T>(j: T, factor: T) -> T {
    if is_single::<T>() { (EIGHTHS_F32 * factor)[to_bits(j) & 7] } else { (EIGHTHS_F64 * factor)[to_bits(j) & 7] }
}

fn eighth_error<T>(j: T) -> T {
    if is_single::<T>() { EIGHTHS_ERROR_F32[to_bits(j) & 7] } else { EIGHTHS_ERROR_F64[to_bits(j) & 7] }
}

/// (exp(r) - 1) / r.
fn exp_slope<T>(r: T) -> T {
    if FUSED { polynomial(r, EXP_F32, EXP_F64) } else { polynomial(r, EXP_WIDE_F32, EXP_WIDE_F64) }
}

/// (exp(r) - 1 - r) / r^2.
fn expm1_curve<T>(r: T) -> T { polynomial(r, EXPM1_F32, EXPM1_F64) }
