//! The arguments to try: hard cases, and random ones from several distributions.

use std::f64::consts::{FRAC_PI_4, LN_2, SQRT_2};

use fastrand::Rng;
use nc_dialects::{Arith, Scalar};

use crate::float::Float;

/// Pairs of arguments. A function of one ignores the second.
pub type Pairs<T> = Vec<[T; 2]>;

/// Special values, and the neighbours of each place where a method changes or digits cancel.
pub fn hard<T: Float>(op: Arith) -> Pairs<T> {
    let special = special(T::SCALAR);
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y].map(T::nearest)));
    let mut rng = Rng::with_seed(0);
    let near = landmarks(T::SCALAR).into_iter().flat_map(|x| [x, -x]).flat_map(|x| {
        let bits = T::nearest(x).bits();
        (-2..=2).map(move |step| T::from_lane(bits.wrapping_add_signed(step)))
    });
    pairs.chain(near.map(|x| with_partner(op, x, &mut rng))).collect()
}

pub fn random<T: Float>(op: Arith, count: usize, seed: u64) -> Pairs<T> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| with_partner(op, argument(&mut rng), &mut rng)).collect()
}

fn special(scalar: Scalar) -> Vec<f64> {
    let least_normal = 1 << (scalar.digits() - 1);
    let limits = [1, least_normal - 1, least_normal, scalar.infinity() - 1].map(|bits| scalar.to_float(bits));
    let last_odd = 2f64.powi(scalar.digits() as i32) - 1.0;
    let plain = [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 10.0, 1e9, last_odd / 2.0, last_odd, last_odd + 1.0];
    plain.into_iter().chain(limits).chain([f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x]).collect()
}

fn landmarks(scalar: Scalar) -> Vec<f64> {
    let highest = scalar.highest_exponent();
    let exponents = -highest - scalar.digits() as i32..=highest;
    let binades =
        exponents.flat_map(|power| [1.0, SQRT_2, 1.5, FRAC_PI_4].map(|x| x * f64::from(power).exp2()));
    let multiples = (1..2200).flat_map(|k| [0.25, 0.5, FRAC_PI_4, LN_2 / 2.0].map(|x| x * f64::from(k)));
    let decades = (-320..309).map(|power| 10f64.powi(power));
    // Of all floats, these lie nearest to a multiple of pi/2, in f64 and in f32.
    let nearest_to_turns = [6381956970095103.0 * 2f64.powi(797), 16367173.0 * 2f64.powi(72)];
    binades.chain(multiples).chain(decades).chain(nearest_to_turns).collect()
}

fn argument<T: Float>(rng: &mut Rng) -> T {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    T::nearest(match rng.u8(..8) {
        0 => return T::from_lane(rng.u64(..)),
        1 => fraction(rng) * sign,
        2 => fraction(rng) * sign * 4.0,
        3 => fraction(rng) * sign * [10.0, 30.0, 110.0, 760.0, 1100.0][rng.usize(..5)],
        4 => spread(rng, -30.0, 50.0) * sign,
        5 => spread(rng, -8.0, 3.0) * sign,
        6 => (1.0 + spread(rng, -f64::from(T::SCALAR.digits()), 0.0) * signed(rng)) * sign,
        _ => spread(rng, 0.0, 50.0).round() * FRAC_PI_4 * sign,
    })
}

/// Adds a second argument, most often one for which the result is not trivial.
fn with_partner<T: Float>(op: Arith, x: T, rng: &mut Rng) -> [T; 2] {
    let size = x.into().abs();
    match (op, rng.u8(..4)) {
        _ if op.arity() == 1 => [x, x],
        (_, 0) => [x, argument(rng)],
        (Arith::Pow, 1) => [x, T::nearest(rng.i32(-40..=40).into())],
        (Arith::Pow, _) => {
            let exponents = f64::from(T::SCALAR.highest_exponent() + T::SCALAR.digits() as i32);
            [T::nearest(size), T::nearest(signed(rng) * exponents / size.log2())]
        }
        (_, 1) => [x, T::nearest(size * spread(rng, -30.0, 30.0) * signed(rng))],
        _ => [x, T::nearest(size * signed(rng) * 3.0)],
    }
}

/// Between 0 and 1, with every digit random.
fn fraction(rng: &mut Rng) -> f64 {
    rng.u64(..) as f64 / 2f64.powi(64)
}

fn signed(rng: &mut Rng) -> f64 {
    rng.i64(..) as f64 / 2f64.powi(63)
}

/// Between two powers of two, with each binade as likely as the next.
fn spread(rng: &mut Rng, low: f64, high: f64) -> f64 {
    (low + (high - low) * rng.f64()).floor().exp2() * (1.0 + fraction(rng))
}
