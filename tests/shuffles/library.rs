//! The standard library, against its definitions.

use std::f64::consts::TAU;

use fastrand::Rng;
use nc_dialects::{Argument, Scalar, Target};

use crate::source::{check, element_types, random_lane, same_lanes};

const ROWS: usize = 19;

/// Every target gets a small and a middling length, and they take turns at the rest up to `longest`.
fn cases(longest: usize) -> Vec<(Target, usize)> {
    let targets = nc_testing::targets();
    let everywhere = targets.iter().flat_map(|target| [4, 32].map(|length| (target.clone(), length)));
    let rest = [1, 2, 8, 16, 64, longest].into_iter().zip(targets.iter().cycle());
    everywhere.chain(rest.map(|(length, target)| (target.clone(), length))).collect()
}

fn check_rows(
    function: &str,
    (name, scalar): (&str, Scalar),
    (target, length): &(Target, usize),
    input: &[u64],
    is_right: impl Fn(&Argument) -> Result<(), String>,
) {
    let source = format!(
        "use std::{function};
        kernel k(m: size, x: [{name}; m, {length}], y: out [{name}; m, {length}]) {{
            for i in 0..m {{ y[i] = {function}(x[i]); }}
        }}"
    );
    let [x, y] = [input.to_vec(), vec![0; input.len()]].map(|lanes| Argument::from_lanes(scalar, lanes));
    check(&source, target, &[Argument::scalar(ROWS as i64), x, y], is_right);
}

fn naive_dft(row: &[f64], direction: f64, scale: f64) -> Vec<f64> {
    let length = row.len() / 2;
    let turns: Vec<_> = (0..length).map(|k| (direction * TAU * k as f64 / length as f64).sin_cos()).collect();
    let element = |k: usize| {
        row.chunks(2).enumerate().fold([0.0; 2], |[re, im], (j, z)| {
            let (sin, cos) = turns[j * k % length];
            [re + scale * (z[0] * cos - z[1] * sin), im + scale * (z[0] * sin + z[1] * cos)]
        })
    };
    (0..length).flat_map(element).collect()
}

fn check_fourier(function: &str, direction: f64, longest: usize) {
    let mut random = Rng::with_seed(1);
    let types = [("c32", Scalar::F32, 1e-6), ("c64", Scalar::F64, 2e-14)];
    for (number, case) in cases(longest).iter().enumerate() {
        let ((name, scalar, tolerance), length) = (types[(number + number / 2) % 2], case.1);
        let input: Vec<u64> = (0..ROWS * length * 2).map(|_| scalar.round(random.f64() - 0.5)).collect();
        let floats = |lanes: &[u64]| lanes.iter().map(|&bits| scalar.to_float(bits)).collect::<Vec<f64>>();
        let scale = if direction < 0.0 { 1.0 } else { 1.0 / length as f64 };
        let wanted: Vec<f64> =
            floats(&input).chunks(2 * length).flat_map(|row| naive_dft(row, direction, scale)).collect();
        let allowed = tolerance * scale * (length as f64).sqrt();
        check_rows(function, (name, scalar), case, &input, |found| {
            let mut pairs = floats(&found.lanes(scalar)).into_iter().zip(&wanted);
            let are_close = pairs.all(|(found, wanted)| (found - wanted).abs() <= allowed);
            are_close.then_some(()).ok_or_else(|| format!("an error is over {allowed}"))
        });
    }
}

#[test]
fn fft_is_the_discrete_fourier_transform() {
    check_fourier("fft", -1.0, 256);
}

#[test]
fn ifft_is_its_inverse() {
    check_fourier("ifft", 1.0, 64);
}

#[test]
fn wht_multiplies_by_the_hadamard_matrix() {
    let mut random = Rng::with_seed(2);
    // The sums of these inputs are exact in every other type, or wrap.
    let types =
        element_types().into_iter().filter(|&(_, scalar, _)| scalar != Scalar::Bool && !scalar.is_half());
    for (case, (name, scalar, parts)) in cases(256).iter().zip(types.cycle()) {
        let length = case.1;
        let input: Vec<i32> = (0..ROWS * length * parts).map(|_| random.i32(-100..100)).collect();
        let element = |lane: usize| -> i32 {
            let k = lane / parts % length;
            let sign = |j: usize| 1 - 2 * ((j & k).count_ones() as i32 % 2);
            (0..length).map(|j| sign(j) * input[lane - k * parts + j * parts]).sum()
        };
        let bits = |value: i32| match scalar.is_float() {
            true => scalar.round(value.into()),
            false => scalar.wrap(value.into()),
        };
        let wanted: Vec<u64> = (0..input.len()).map(element).map(bits).collect();
        let input: Vec<u64> = input.iter().copied().map(bits).collect();
        check_rows("wht", (name, scalar), case, &input, same_lanes(scalar, &wanted));
    }
}

#[test]
fn sort_orders_zeros_and_spreads_a_nan() {
    let mut random = Rng::with_seed(3);
    let types = Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Bool);
    for (case, scalar) in cases(128).iter().zip(types.rev().cycle()) {
        let length = case.1;
        let mut lane = |_| match random.u8(..8) {
            0 => 0,
            1 => scalar.sign_bit(),
            _ => random_lane(&mut random, scalar),
        };
        let mut input: Vec<u64> = (0..ROWS * length).map(&mut lane).collect();
        let mut wanted = input.clone();
        for row in wanted.chunks_mut(length) {
            match scalar.is_float() {
                true => row.sort_by(|&a, &b| scalar.to_float(a).total_cmp(&scalar.to_float(b))),
                false => row.sort_by_key(|&bits| scalar.to_integer(bits)),
            }
        }
        if scalar.is_float() {
            let (row, nan) = (random.usize(..ROWS), scalar.round(f64::NAN));
            input[row * length + random.usize(..length)] = nan;
            wanted[row * length..][..length].fill(nan);
        }
        check_rows("sort", (scalar.name(), scalar), case, &input, same_lanes(scalar, &wanted));
    }
}

#[test]
fn bit_reverse_mirrors_the_index() {
    let mut random = Rng::with_seed(4);
    for (case, (name, scalar, parts)) in cases(1024).iter().zip(element_types().into_iter().cycle()) {
        let length = case.1;
        let input: Vec<u64> = (0..ROWS * length * parts).map(|_| random_lane(&mut random, scalar)).collect();
        let mirrored = |k: usize| k.reverse_bits().rotate_left(length.ilog2());
        let origin = |element: usize| element / length * length + mirrored(element % length);
        let wanted: Vec<u64> =
            (0..input.len()).map(|lane| input[origin(lane / parts) * parts + lane % parts]).collect();
        check_rows("bit_reverse", (name, scalar), case, &input, same_lanes(scalar, &wanted));
    }
}
