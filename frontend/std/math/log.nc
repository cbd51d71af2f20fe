// Logarithms. With x = 2^e m, and c the nearer of 1 and 2 to m,
//     log(x) = k log(2) + 2 atanh(s),   where k = e + c - 1 and s = (m - c) / (m + c).
// The series of atanh is short, and needs no table. m - c is exact, so the error stays relative near x = 1.
// s is zero where x is zero or infinite, and k then gives the result.
use "common.nc";
use "pairs.nc";
use "fitted/log.nc";

fn log<T>(x: T) -> T { natural_log(reduce_log(x, false)) }

fn log2<T>(x: T) -> T {
    let reduced = reduce_log(x, true);
    if is_single::<T>() {
        log_series(reduced, LOG2_PARTS_F32, LOG2_SERIES_F32)
    } else {
        log_series(reduced, LOG2_PARTS_F64, LOG2_SERIES_F64)
    }
}

fn log10<T>(x: T) -> T {
    let reduced = reduce_log(x, true);
    if is_single::<T>() {
        log_series(reduced, LOG10_PARTS_F32, LOG10_SERIES_F32)
    } else {
        log_series(reduced, LOG10_PARTS_F64, LOG10_SERIES_F64)
    }
}

/// The rounded 1 + x only chooses the power of two, 2^k. Then (1 + x) / 2^k - 1 comes from x itself, and
/// is exact until x is so large that the 1 does not matter.
fn log1p<T>(x: T) -> T {
    let next = reduce_log(1.0 + x, false).0;
    let k = next - 1.0;
    if !is_finite(k) {
        k
    } else if !LOOSE && abs(x) < 0x1p-60 {
        // Halving costs a subnormal its last bit, and the sums lose the sign of zero.
        x
    } else {
        let shrink = scale(1.0, 1.0 - next);
        let f = mad(x, shrink, shrink - 1.0);
        natural_log((next, f, f + 2.0, 1.0))
    }
}

/// (k + 1, m - c, m + c, c). m / c lies from 3/4 to 3/2 or, if `centred`, within a factor of sqrt(2) of 1.
fn reduce_log<T>(x: T, centred: bool) -> (T, T, T, T) {
    let m = mantissa(x);
    let c = round_even(if centred { m + (1.5 - sqrt(2.0)) } else { m });
    (exponent(x) + c, m - c, m + c, c)
}

fn natural_log<T>(reduced: (T, T, T, T)) -> T {
    if is_single::<T>() {
        log_series(reduced, LOG_PARTS_F32, LOG_SERIES_F32)
    } else {
        log_series(reduced, LOG_PARTS_F64, LOG_SERIES_F64)
    }
}

/// The logarithm, in the base that `parts` and `series` were fitted for.
fn log_series<T, N>(reduced: (T, T, T, T), parts: [T; 4], series: [T; N]) -> T {
    let (next, difference, total, c) = reduced;
    let (slope, slope_low, step, step_low) = (parts[0], parts[1], parts[2], parts[3]);
    let k = next - 1.0;
    if LOOSE {
        let s = difference / total;
        let step = step + step_low;
        let steps = if FUSED { fma(next, step, -step) } else { k * step };
        mad(s, horner(s * s, concat([slope], series)), steps)
    } else {
        // The two leading terms are added exactly. The rest is under 2% of them.
        let (s, s_low) = log_ratio(difference, total, c);
        let (high, low) = fast_product_sum(s, slope, k * step);
        let low = mad(s_low, slope, mad(k, step_low, low));
        let low = mad(s, horner(s * s, concat([slope_low], series)), low);
        // An infinite `high` leaves a NaN in `low`.
        high + select(low > -1.0, low, -1.0)
    }
}

/// s as a pair. `total` is rounded, so the remainder is taken against difference + 2 c.
fn log_ratio<T>(difference: T, total: T, c: T) -> (T, T) {
    let inverse = 1.0 / total;
    let s = difference * inverse;
    (s, residual(-s, difference, mad(-s, c + c, difference)) * inverse)
}
