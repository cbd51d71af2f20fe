// sin, cos, tan, sinpi and cospi.
//
// In sin and cos, far arguments finish in their branch. That costs a second copy of the polynomials, but
// leaves the usual path free of the branch's results, so that sin(x) and cos(x) can share it.
use "common.nc";
use "pairs.nc";
use "turns.nc";
use "fitted/trig.nc";

fn sin<T>(x: T) -> T {
    let usual = if LOOSE {
        let turns = mad(x, 1.0 / PI, rounder::<T>());
        wide_sine(negate_if_odd(take_turns(x, turns - rounder::<T>(), 2.0), turns))
    } else {
        sine::<T, 0>(reduce_near(x))
    };
    if is_far(x) { sine::<T, 0>(reduce_far(x)) } else { usual }
}

fn cos<T>(x: T) -> T {
    let usual = if LOOSE {
        let turns = mad(x, 1.0 / PI, 0.5) + rounder::<T>();
        wide_sine(negate_if_odd(take_turns(x, (turns - rounder::<T>()) - 0.5, 2.0), turns))
    } else {
        sine::<T, 1>(reduce_near(x))
    };
    if is_far(x) { sine::<T, 1>(reduce_far(x)) } else { usual }
}

fn tan<T>(x: T) -> T {
    let near = if LOOSE && FUSED {
        let turns = fma(x, 2.0 / PI, rounder::<T>());
        (turns, take_turns(x, turns - rounder::<T>(), 1.0), 0.0)
    } else {
        reduce_near(x)
    };
    let reduced = if is_far(x) { reduce_far(x) } else { near };
    if LOOSE { loose_tangent(reduced) } else { tangent(reduced) }
}

fn sinpi<T>(x: T) -> T {
    let y = within_a_turn(abs(x));
    let result = if LOOSE {
        // Reflecting about 1/2 or -1/2 is exact.
        let below = select(1.0 - y < y, 1.0 - y, y);
        wide_sine(PI * select(-1.0 - y > below, -1.0 - y, below))
    } else {
        half_turn_sine::<T, 0>(y)
    };
    flip_sign(result, to_bits(x))
}

fn cospi<T>(x: T) -> T {
    let y = within_a_turn(abs(x));
    if LOOSE { wide_sine(PI * (0.5 - abs(y))) } else { half_turn_sine::<T, 1>(y) }
}

/// The sine of a reduced argument plus AHEAD quarter turns.
fn sine<T, AHEAD>(reduced: (T, T, T)) -> T {
    let (turns, r, excess) = reduced;
    let s = r * r;
    let cube = r * s;
    // Only the last operation of each rounds anything as large as the result. The signs keep -0.
    let sine = r - mad(cube, polynomial(s, -SIN_F32, -SIN_F64), excess);
    let cosine = mad(r, mad(r, -0.5, mad(cube, polynomial(s, COS_F32, COS_F64), excess)), 1.0);
    in_quadrant::<T, AHEAD>(turns, sine, cosine)
}

/// The sine of an angle plus `turns` and AHEAD quarter turns, from that angle's sine and cosine.
fn in_quadrant<T, AHEAD>(turns: T, sine: T, cosine: T) -> T {
    let (even, odd) = if AHEAD == 0 { (sine, cosine) } else { (cosine, sine) };
    flip_sign(select(is_odd(turns), odd, even), (to_bits(turns) + AHEAD) << width::<T>() - 2)
}

/// sin(r), for |r| up to pi/2. It never passes 1: the fused polynomial errs low, and the unfused sum can only
/// reach a tie, which rounds down.
fn wide_sine<T>(r: T) -> T {
    let s = r * r;
    if FUSED {
        fma(r * s, polynomial(s, SIN_LOW_F32, SIN_LOW_F64), r)
    } else {
        r * s * polynomial(s, SIN_WIDE_F32, SIN_WIDE_F64) + r
    }
}

/// The tangent of a reduced argument. An odd quarter turn swaps the two sides of a quotient, and negates it.
fn tangent<T>(reduced: (T, T, T)) -> T {
    let (turns, r, excess) = reduced;
    let (s, s_low) = two_product(r, r);
    let lower = if is_single::<T>() { TAN_BELOW_F32 } else { TAN_BELOW_F64 };
    let below = fma(s, lower[0], 1.0);
    let rounding = fma(s, -lower[0], below - 1.0);
    // The two sides are r and `below`, less these. Subtracting them keeps -0.
    // The excess comes in by the formula for the tangent of a difference.
    let above_low = fma(r * s, polynomial(s, -TAN_ABOVE_F32, -TAN_ABOVE_F64), excess * below);
    let below_low = fma(s * s, horner(s, -lower[1..]), fma(s_low, -lower[0], fma(-excess, r, rounding)));
    let odd = is_odd(turns);
    let (top, top_low) = (select(odd, below, r), select(odd, below_low, above_low));
    let (bottom, bottom_low) = (select(odd, r, below), select(odd, above_low, below_low));
    let inverse = 1.0 / (bottom - bottom_low);
    let rough = (top - top_low) * inverse;
    let over = fma(-rough, bottom_low, fma(rough, bottom, -top) + top_low);
    negate_if_odd(fma(-over, inverse, rough), turns)
}

/// As `tangent`, in one word. Only unfused arithmetic is so rough as to need the excess.
fn loose_tangent<T>(reduced: (T, T, T)) -> T {
    let (turns, r, excess) = reduced;
    let s = r * r;
    let upper = polynomial(s, TAN_ABOVE_F32, TAN_ABOVE_F64);
    let above = if FUSED { fma(r * s, upper, r) } else { r + (r * s * upper - excess) };
    let below = mad(s, polynomial(s, TAN_BELOW_F32, TAN_BELOW_F64), 1.0);
    select(is_odd(turns), -below, above) / select(is_odd(turns), above, below)
}

/// x less the nearest even number, exactly.
fn within_a_turn<T>(x: T) -> T { mad(round_even(x * 0.5), -2.0, x) }

/// sinpi(y + AHEAD / 2), for |y| up to 1. A zero is +0.
fn half_turn_sine<T, AHEAD>(y: T) -> T {
    let turns = fma(y, 2.0, rounder::<T>());
    let r = fma(turns - rounder::<T>(), -0.5, y);
    let s = r * r;
    let bend = if is_single::<T>() { COSPI_BEND_F32 } else { COSPI_BEND_F64 };
    let sine = fma(r, PI, r * polynomial(s, SINPI_F32, SINPI_F64));
    let cosine = fma(r, fma(r, bend, r * polynomial(s, COSPI_F32, COSPI_F64)), 1.0);
    in_quadrant::<T, AHEAD>(turns, sine, cosine) + 0.0
}

fn is_odd<T>(turns: T) -> bool { to_bits(turns) & 1 != 0 }

fn negate_if_odd<T>(x: T, turns: T) -> T { from_bits(to_bits(x) ^ (to_bits(turns) << width::<T>() - 1)) }

/// x, negated if the top one of these bits is set.
fn flip_sign<T, Bits>(x: T, bits: Bits) -> T { from_bits(to_bits(x) ^ (bits & to_bits(-0.0 as T))) }

fn width<T>() -> i64 { if is_single::<T>() { 32 } else { 64 } }
