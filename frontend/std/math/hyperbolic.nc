// The addition formulas, about multiples of log(2) or of half of it. There the functions are sums and quotients of
// powers of two, so no table is needed, and at the multiple 0 they leave the plain series, so nothing cancels.
use "common.nc";
use "pairs.nc";
use "exp.nc";
use "fitted/hyperbolic.nc";

fn sinh<T>(x: T) -> T { copysign(half_sum(abs(x), -1.0), x) }

fn cosh<T>(x: T) -> T {
    if LOOSE {
        let half = exp_times(at_most(abs(x), overflowing::<T>()), 0.5);
        half + 0.25 / half
    } else {
        half_sum(abs(x), 1.0)
    }
}

/// With x = k log(2) / 2 + r and t = tanh(r), this is (minus + plus t) / (plus + minus t),
/// where minus is 2^k - 1 and plus is 2^k + 1.
fn tanh<T>(x: T) -> T {
    let limit = by_type::<T>(9.5, 19.5);
    // Negating x only scales both sides of the quotient by a power of two, but the low words need k >= 0.
    let a = if LOOSE { confine(x, -limit, limit) } else { at_most(abs(x), limit) };
    let (k, _) = nearest_multiple(a, 2.0 * LOG2_E, 1.0);
    let (ln2, ln2_low) = ln2_parts::<T>();
    let r = if FUSED { fma(k, -0.5 * ln2, a) } else { minus_ln2s(a, 0.5 * k) };
    let z = r * r;
    let (cube, series) = (z * r, polynomial(z, TANH_F32, TANH_F64));
    let power = scale(1.0, k);
    let (minus, plus) = (power - 1.0, power + 1.0);
    if LOOSE {
        let t = mad(cube, series, r);
        mad(plus, t, minus) / mad(minus, t, plus)
    } else {
        // The rest of r joins the low word of t, whose slope is near enough to 1.
        let (t, t_low) = fast_product_sum(cube, series, r);
        let t_low = fma(k, -0.5 * ln2_low, t_low);
        let (product, product_low) = two_product(plus, t);
        let (above, sum_low) = fast_two_sum(minus, product);
        let above_low = fma(plus, t_low, product_low) + sum_low;
        // Where `minus` and `plus` are rounded only their difference matters, so it is put in as 2.
        let below = fma(minus, t, plus);
        let below_low = fma(minus, t, (minus - below) + 2.0);
        let (high, low) = pair_quotient((above, above_low), (below, fma(minus, t_low, below_low)));
        copysign(high + low, x)
    }
}

/// (exp(x) + sign exp(-x)) / 2 for x >= 0. With x = k log(2) + r, this is 2^(k-2) (even cosh(r) + odd sinh(r)),
/// where even is 2 + sign 2^(1-2k) and odd is 2 - sign 2^(1-2k). Taking out 2^(k-2) neither overflows too soon
/// nor costs a subnormal any bits.
fn half_sum<T>(x: T, sign: T) -> T {
    let x = at_most(x, overflowing::<T>());
    let (k, _) = nearest_multiple(x, LOG2_E, 1.0);
    let mirror = scale(2.0 * sign, -2.0 * at_most(k, 32.0));
    let (ln2, ln2_low) = ln2_parts::<T>();
    let r = if LOOSE { minus_ln2s(x, k) } else { fma(k, -ln2, x) };
    let z = r * r;
    let (sinh_series, cosh_series) = (polynomial(z, SINH_F32, SINH_F64), polynomial(z, COSH_F32, COSH_F64));
    let (even, even_low) = fast_two_sum(2.0, mirror);
    let (odd, odd_low) = fast_two_sum(2.0, -mirror);
    let odd_r = odd * r;
    let curve = mad(even, cosh_series, odd_r * sinh_series);
    let total = if LOOSE {
        even + mad(z, curve, odd_r)
    } else {
        // For sinh at k = 1 the product can pass half of `even`, but the sum stays in its binade, so this holds.
        let (high, low) = fast_product_sum(odd, r, even);
        // The rest of r counts only for large k, where the sum is its own slope.
        let slope = fma(z, curve, fma(even, r, odd));
        high + fma(z, curve, fma(k * -ln2_low, slope, fma(odd_low, r, low + even_low)))
    };
    total * scale(0.25, k)
}

/// An argument at which sinh and cosh have just overflowed.
fn overflowing<T>() -> T { by_type(89.5, 710.5) }
