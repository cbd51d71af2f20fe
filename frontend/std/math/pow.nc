// x^y is exp(y log|x|). The exponential turns an absolute error in that product into a relative one, so the
// logarithm needs about 8 (f32) or 11 (f64) more bits than the result: f32 works in f64, and f64 in pairs.
use "common.nc";
use "pairs.nc";
use "exp.nc";
use "log.nc";
use "fitted/log.nc";
use "fitted/pow.nc";

fn pow<T>(x: T, y: T) -> T {
    let (power, product) = if is_single::<T>() { single_power(abs(x), y) } else { double_power(abs(x), y) };
    let in_range = abs(product) < by_type(160.0, 750.0);
    if rarely(!(x > 0.0 && in_range)) {
        // The product is also out of range, or NaN, where an operand is infinite or x is zero.
        let magnitude = select(in_range, power, select(product < 0.0, 0.0, product * INF));
        let whole = round_even(y) == y;
        let odd = whole && round_even(0.5 * y) != 0.5 * y;
        let signed = select(odd, copysign(magnitude, x), magnitude);
        let one = y == 0.0 || x == 1.0 || (x == -1.0 && abs(y) == INF);
        select(one, 1.0, select(x < 0.0 && x > -INF && !whole, NAN, signed))
    } else {
        power
    }
}

/// x^y, which is right if the other result, y log2(x), is in range.
fn single_power(x: f32, y: f32) -> (f32, f32) {
    let (next, difference, total, _) = reduce_log(x as f64, false);
    let s = difference / total;
    let product = y as f64 * mad(s, horner(s * s, POW_LOG2), next - 1.0);
    let n = round_even(product);
    let r = product - n;
    let series = if LOOSE { horner(r, POW_EXP2_LOOSE) } else { horner(r, POW_EXP2_TIGHT) };
    (scale(mad(series, r, 1.0), n) as f32, product as f32)
}

/// x^y, which is right if the other result, y log(x), is in range.
fn double_power(x: f64, y: f64) -> (f64, f64) {
    let (high, low) = log_pair(x);
    let (product, product_low) = two_product(y, high);
    (exp_pair(product, mad(y, low, product_low)), product)
}

/// k log(2) + 2 s + s^3 (2/3 + s^2 P(s^2)), to about 2^-65 of itself. Only P is found in one word.
fn log_pair(x: f64) -> (f64, f64) {
    let (next, difference, total, c) = reduce_log(x, true);
    let k = next - 1.0;
    let (s, s_low) = log_ratio(difference, total, c);
    let (z, z_low) = two_product(s, s);
    let (cube, cube_low) = two_product(s, z);
    let series = if LOOSE { horner(z, POW_LOG_LOOSE) } else { horner(z, POW_LOG_TIGHT) };
    let (factor, factor_low) = fast_product_sum(z, series, TWO_THIRDS[0]);
    let (linear, linear_low) = fast_two_sum(k * LOG_PARTS_F64[2], s + s);
    let (high, low) = fast_product_sum(cube, factor, linear);
    let low = mad(k, LOG_PARTS_F64[3], linear_low + low);
    // The slope of 2 atanh(s) is 2 / (1 - z).
    let low = mad(s_low, horner(z, [2.0, 2.0, 2.0]), low);
    let low = mad(mad(s, z_low, cube_low), factor, low);
    (high, mad(cube, factor_low + mad(z_low, series, TWO_THIRDS[1]), low))
}
