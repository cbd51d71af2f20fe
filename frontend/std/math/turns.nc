// Argument reduction: x as a whole number of quarter turns, and an angle of at most pi/4 that is left.
use "common.nc";
use "pairs.nc";
use "fitted/turns.nc";

/// Whether x needs `reduce_far`. A NaN does not.
fn is_far<T>(x: T) -> bool {
    rarely(abs(x) > if is_single::<T>() { NEAR_LIMIT_F32 } else { NEAR_LIMIT_F64 })
}

/// (turns, angle, excess), where x is (turns - rounder) * pi/2 + angle - excess.
fn reduce_near<T>(x: T) -> (T, T, T) {
    let parts = if FUSED { mixed_parts::<T>() } else { short_parts::<T>()[1..] };
    let turns = mad(x, 2.0 / PI, rounder::<T>());
    let n = turns - rounder::<T>();
    // The first step is exact because it cancels. The second has an exact product, so its error can be had.
    let rough = mad(n, -parts[0], if FUSED { x } else { x - n * short_parts::<T>()[0] });
    let angle = mad(n, -parts[1], rough);
    (turns, angle, mad(n, parts[2], mad(n, parts[1], angle - rough)))
}

/// x - n * quarters * pi/2 in one word, where that is small and x is not far.
fn take_turns<T>(x: T, n: T, quarters: T) -> T {
    take_parts(x, n, -quarters * if FUSED { whole_parts::<T>() } else { short_parts::<T>() })
}

fn whole_parts<T>() -> [T; 3] { if is_single::<T>() { QUARTER_F32 } else { QUARTER_F64 } }

fn mixed_parts<T>() -> [T; 3] { if is_single::<T>() { QUARTER_MIXED_F32 } else { QUARTER_MIXED_F64 } }

fn short_parts<T>() -> [T; 4] { if is_single::<T>() { QUARTER_SHORT_F32 } else { QUARTER_SHORT_F64 } }

fn take_parts<T, N>(x: T, n: T, parts: [T; N]) -> T {
    let rest = mad(n, parts[0], x);
    if N == 1 { rest } else { take_parts(rest, n, parts[1..]) }
}

/// As `reduce_near`, with the turns right modulo 4, by Payne and Hanek's method.
///
/// The leading bits of x's exponent pick a row of the table, and move from x to 2/pi. What is left of x is an
/// even number, so the row can leave out the digits of 2/pi from 2 up: they only add whole turns. The product
/// is right to 2^-62 (f32) or 2^-124 (f64), and no float leaves a fraction below 2^-30 or 2^-62.
fn reduce_far<T>(x: T) -> (T, T, T) {
    let bits = to_bits(x);
    let (even, window) = if is_single::<T>() {
        let row = (bits >> 24) & 60;
        (from_bits((bits & 0x83ff_ffff) + 0x4b80_0000), [for k in 0..4 { WINDOWS_F32[row + k as u32] }])
    } else {
        let row = (bits >> 55) & 124;
        let even = from_bits((bits & 0x81ff_ffff_ffff_ffff) + 0x4340_0000_0000_0000);
        (even, [for k in 0..4 { WINDOWS_F64[row + k as u64] }])
    };
    let (first, second) = (two_product(even, window[0]), two_product(even, window[1]));
    let third = two_product(even, window[2]);
    // The first two parts end at fixed places, which makes these sums exact.
    let whole = fast_two_sum(mad(round_even(first.0 * 0.25), -4.0, first.0) + first.1, second.0);
    let middle = fast_two_sum(whole.1 + second.1, third.0);
    let turns = whole.0 + rounder::<T>();
    let fraction = fast_two_sum(whole.0 - (turns - rounder::<T>()), middle.0);
    let low = fraction.1 + (middle.1 + mad(even, window[3], third.1));
    let parts = whole_parts::<T>();
    // x - x makes a NaN of an infinity.
    let (high, low) = pair_product((fraction.0, low + (x - x)), (parts[0], parts[1]));
    let angle = high + low;
    (turns, angle, (angle - high) - low)
}
