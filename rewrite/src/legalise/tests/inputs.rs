//! Operands that find the faults of an expansion.

use fastrand::Rng;
use nc_dialects::{Arith, Scalar};

/// The edges of a type, and of the types that it converts to.
pub fn special(scalar: Scalar) -> Vec<u64> {
    let mut values = Vec::new();
    if scalar.is_float() {
        let least_normal = scalar.to_float(1 << (scalar.digits() - 1));
        let powers = [-1, 0, 7, 8, 16, 23, 31, 32, 52, 63, 64].map(|exponent| 2f64.powi(exponent));
        for bits in [least_normal, f64::INFINITY].iter().chain(&powers).map(|&value| scalar.round(value)) {
            values.extend([bits - 1, bits, bits + 1]);
        }
        values.extend([0, 1, 3].into_iter().chain([1.5, 2.5, f64::NAN].map(|value| scalar.round(value))));
        values.extend(values.clone().into_iter().map(|bits| bits ^ scalar.sign_bit()));
    } else {
        for power in [1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 53, 63].map(|exponent| 1i128 << exponent) {
            values.extend([power - 1, power, power + 1, -power, 1 - power].map(|value| scalar.wrap(value)));
        }
        values.extend([0, 6, 10, 14, 100, 641, 1000, -10].map(|value| scalar.wrap(value)));
    }
    values.sort_unstable();
    values.dedup();
    values
}

/// Bits with long runs of zeros or ones, which make ties, carries and extreme exponents likely.
fn random(scalar: Scalar, rng: &mut Rng) -> u64 {
    let mut bits = rng.u64(..);
    for _ in 0..rng.u32(0..4) {
        let (end, other_end) = (rng.u32(0..=scalar.bits()), rng.u32(0..=scalar.bits()));
        let run = ((1u128 << end.max(other_end)) - (1 << end.min(other_end))) as u64;
        bits = if rng.u32(0..3) == 0 { bits | run } else { bits & !run };
    }
    if scalar.is_float() && rng.bool() {
        let moderate = f64::from_bits(bits << 12 >> 12 | 1f64.to_bits()) * 2f64.powi(rng.i32(-3..66));
        return scalar.round(if rng.bool() { moderate } else { -moderate });
    }
    bits & scalar.all_ones()
}

/// Rows of operands for `op`: mixes of special values, and `count` random rows.
pub fn rows(op: Arith, scalar: Scalar, count: usize, rng: &mut Rng) -> Vec<[u64; 3]> {
    let special = special(scalar);
    let row = |number: usize| {
        let mut row: [u64; 3] = std::array::from_fn(|_| match rng.u32(0..3) {
            0 => special[rng.usize(..special.len())],
            _ => random(scalar, rng),
        });
        if op == Arith::Fma && number.is_multiple_of(2) {
            aim_fma(&mut row, scalar, rng);
        }
        row
    };
    (0..count).map(row).collect()
}

/// Every pair of 8-bit operands, and otherwise every pair of special ones.
pub fn pairs(op: Arith, scalar: Scalar) -> Vec<[u64; 3]> {
    let values = if scalar.bits() == 8 { (0..256).collect() } else { special(scalar) };
    let seconds = if op.arity() == 1 { &values[..1] } else { &values[..] };
    let thirds = if op == Arith::Fma {
        [0.0, -0.0, 1.0, f64::INFINITY].map(|c| scalar.round(c)).to_vec()
    } else {
        vec![1]
    };
    let mut rows = Vec::new();
    for &third in &thirds {
        rows.extend(
            values.iter().flat_map(|&first| seconds.iter().map(move |&second| [first, second, third])),
        );
    }
    rows
}

/// Moves the product toward underflow or overflow, and makes the addend cancel it or graze its last bit.
fn aim_fma([a, b, c]: &mut [u64; 3], scalar: Scalar, rng: &mut Rng) {
    let highest = scalar.highest_exponent();
    let lowest = 2 - highest - scalar.digits() as i32;
    let exponent = |bits: u64| scalar.to_float(bits).abs().log2().clamp(-2e3, 2e3) as i32;
    let scale = |value: f64, by: i32| value * 2f64.powi(by / 2) * 2f64.powi(by - by / 2);
    let goal = [rng.i32(lowest - 3..lowest + 60), highest + rng.i32(-1..2), 0][rng.usize(..3)];
    *b = scalar.round(scale(scalar.to_float(*b), goal - exponent(*a) - exponent(*b)));
    *c = match rng.u32(0..3) {
        0 => scalar.round(-scalar.to_float(*a) * scalar.to_float(*b)) ^ rng.u64(0..4),
        1 => rng.u64(0..4) | (rng.u64(..) & scalar.sign_bit()),
        _ => scalar.round(scale(scalar.to_float(*c), goal - exponent(*c) + rng.i32(-120..120))),
    };
}
