//! Each op and each shape of loop against the interpreter, on seeded values in every mode.

use fastrand::Rng;
use nc::{FpModel, Options};
use nc_dialects::{Environment, Flags, Provision, Rounding, Scalar, Signature};

use crate::harness::{Compiled, compile};

/// A flag from one lane hides those of the others, so most calls have a single value that is not plain.
const CALLS: usize = 160;

const ARITHMETIC: &[&str] = &[
    "a + b",
    "a - b",
    "a * b",
    "a / b",
    "sqrt(a)",
    "fma(a, b, c)",
    "fma(a, b, -(a * b))",
    "a % b",
    "min(a, b) + max(c, 0)",
    "floor(a) - ceil(b)",
    "round(a) * trunc(b)",
    "select(a < b || b >= c, a, c)",
];

const INTEGERS: [&str; 6] = ["i8", "u16", "i32", "u32", "i64", "u64"];

/// Whole kernels, each with `n`, and arrays `x`, `z` and `y` of `T`.
const LOOPS: &[&str] = &[
    "#[must_vectorize] for i in 0..n { y[i] = if x[i] > 0 { z[i] / x[i] } else { sqrt(-x[i]) }; }",
    "#[must_vectorize] for i in 0..n { if x[i] < 0.1 { y[i] = k / 3; } }",
    "#[must_vectorize] for i in 0..n { let unused = x[i] / z[i]; y[i] = x[i]; }",
    "#[must_vectorize] for i in 0..n { y[i] = x[i] * (1 / k) + (i - 2) as T; }",
    "#[must_vectorize] for i in 0..n / 3 { y[3 * i] = x[3 * i + 1] / z[2 * i]; }",
    "if n > 2 { y[0] = sum(x * z) - sum(z); }",
    "if n > 2 { y[0] = prod(x); y[1] = sum(x[..n - 3]); }",
    "let mut m: T = 0; #[must_vectorize] for i in 0..n { m = max(m, 1 / x[i]); } if n > 0 { y[0] = m; }",
    "if n > 5 { y[0] = sum(x[..3]) + sum(z[1..6]); }",
    "if n > 2 { y[..3] = x[..3] / z[..3]; }",
    "for i in 0..n { y[i] = -(x[i] * z[i]) + (x[i] - x[i]) * 1 + -0.0; }",
];

fn elementwise(from: &str, to: &str, formula: &str) -> String {
    format!(
        "(n: size, x: [{from}; n], z: [{from}; n], w: [{from}; n], y: out [{to}; n]) {{
            for i in 0..n {{ let a = x[i]; let b = z[i]; let c = w[i]; y[i] = {formula}; }}
        }}"
    )
}

fn arithmetic(ty: &str) -> Vec<String> {
    ARITHMETIC.iter().map(|formula| elementwise(ty, ty, formula)).collect()
}

fn conversions(float: &str) -> Vec<String> {
    let both_ways = |other| {
        [(float, other), (other, float)].map(|(from, to)| elementwise(from, to, &format!("a as {to}")))
    };
    INTEGERS.into_iter().chain(["f32", "f64"]).filter(|&other| other != float).flat_map(both_ways).collect()
}

fn loops(ty: &str) -> Vec<String> {
    let kernel = |body: &&str| {
        format!("(n: size, k: T, x: [T; n], z: [T; n], y: mut [T; n]) {{ {body} }}").replace('T', ty)
    };
    LOOPS.iter().map(kernel).collect()
}

fn strict() -> Options {
    Options { fp_model: FpModel::STRICT, ..Options::default() }
}

#[test]
fn singles_obey_the_mode_and_raise_the_flags() {
    check(&[arithmetic("f32"), conversions("f32")].concat(), &strict());
}

#[test]
fn doubles_obey_the_mode_and_raise_the_flags() {
    check(&[arithmetic("f64"), conversions("f64")].concat(), &strict());
}

#[test]
fn halves_obey_the_mode_and_raise_the_flags() {
    let casts = |half| {
        conversions(half).into_iter().skip(8).chain([elementwise("i32", half, &format!("a as {half}"))])
    };
    let kernels = ["f16", "bf16"].map(|half| arithmetic(half).into_iter().take(9).chain(casts(half)));
    check(&Vec::from_iter(kernels.into_iter().flatten()), &strict());
}

#[test]
fn idle_lanes_and_skipped_code_raise_nothing() {
    check(&[loops("f32"), loops("f64")].concat(), &strict());
}

#[test]
fn complex_numbers_integers_and_math_functions_are_strict_too() {
    let kernels = [
        elementwise("c32", "c32", "a * b + c"),
        elementwise("c64", "c64", "a / b"),
        elementwise("i32", "i32", "a / (b | 1)"),
        elementwise("u8", "u8", "a % (b | 1)"),
        elementwise("u32", "u32", "(leading_zeros(a) << b) + trailing_zeros(c)"),
        elementwise("f32", "f32", "if b > 0 { log(a * b) * c } else { c }"),
        elementwise("f64", "f64", "cbrt(a) + b"),
    ];
    check(&kernels, &strict());
}

#[test]
fn each_provision_works_alone() {
    let kernels = [&loops("f32")[..6], &arithmetic("f64")[5..], &conversions("f32")[4..8]].concat();
    for fp_model in [FpModel::STRICT.without(Provision::Flags), FpModel::PRECISE.with(Provision::Flags)] {
        check(&kernels, &Options { fp_model, ..Options::default() });
    }
}

#[test]
fn flushing_holds_in_every_expansion() {
    let others = [
        elementwise("f64", "f32", "a as f32"),
        elementwise("f16", "f16", "a * b"),
        elementwise("bf16", "bf16", "a * b"),
        elementwise("f32", "f32", "exp(a) + log(b)"),
        elementwise("f64", "f64", "pow(a, b)"),
    ];
    let kernels = [&arithmetic("f32")[2..11], &arithmetic("f64")[2..11], &others].concat();
    for fp_model in [FpModel::CONSISTENT, FpModel::STRICT] {
        check(&kernels, &Options { fp_model, ftz: true, ..Options::default() });
    }
}

fn check(kernels: &[String], options: &Options) {
    let source: String =
        kernels.iter().enumerate().map(|(number, text)| format!("kernel k{number}{text}\n")).collect();
    let mut failures = Vec::new();
    for compiled in compile(&source, options) {
        for (kernel, text) in kernels.iter().enumerate() {
            let mut rng = Rng::with_seed(kernel as u64);
            let failure =
                (0..CALLS).find_map(|call| compare(&compiled, kernel, call, options, &mut rng).err());
            failures.extend(failure.map(|problem| format!("{text}\non {}: {problem}", compiled.target.name)));
        }
    }
    assert!(failures.is_empty(), "under {}:\n{}", options.fp_model, failures.join("\n"));
}

fn compare(
    compiled: &Compiled,
    kernel: usize,
    call: usize,
    options: &Options,
    rng: &mut Rng,
) -> Result<(), String> {
    let (signature, model) = (&compiled.kernels[kernel].signature, options.fp_model);
    let length = if call < 68 { call } else { rng.usize(1..20) };
    let rounding =
        if model.has(Provision::Rounding) { Rounding::ALL[rng.usize(..4)] } else { Rounding::Nearest };
    let environment = Environment {
        rounding,
        flags: Flags::DIVIDE_BY_ZERO.when(call.is_multiple_of(8)),
        ..Environment::default()
    };
    let arguments = arguments(signature, length, rng);
    let (wanted, wanted_flags) = compiled.interpret(kernel, &arguments, environment);
    let (found, flags) = compiled.call(kernel, &arguments, environment);
    let mut verdict = wanted.expect_same(&found, signature);
    if model.has(Provision::Flags) && !options.ftz && flags != wanted_flags {
        verdict = verdict.and(Err(format!("the flags are {flags:?}, not {wanted_flags:?}")));
    }
    verdict.map_err(|problem| {
        let lanes = signature.parameters.iter().zip(&arguments).map(|(parameter, argument)| {
            let mut lanes = argument.lanes(parameter.lane_type());
            lanes.dedup();
            format!("{} = {lanes:x?}", parameter.name)
        });
        format!("{problem}, rounding {rounding:?}, with {}", Vec::from_iter(lanes).join(", "))
    })
}

/// Every array has ones, but for an odd value at one index. In a quarter of the calls all values are odd.
fn arguments(signature: &Signature, length: usize, rng: &mut Rng) -> Vec<nc_dialects::Argument> {
    let (all_odd, odd_index, mut count) = (rng.u8(..4) == 0, rng.usize(..length.max(1)), 0);
    let mut previous = String::new();
    let lane = |parameter: &nc_dialects::Parameter, scalar: Scalar| {
        count = if previous == parameter.name { count + 1 } else { 0 };
        previous.clone_from(&parameter.name);
        match scalar.is_float() {
            _ if all_odd || count == odd_index || parameter.by_value().is_some() => {
                // Processors differ on whether 0 × ∞ + NaN is invalid, so the addends have no NaN.
                let mut odd = std::iter::repeat_with(|| odd_value(scalar, rng));
                odd.find(|&bits| parameter.name != "w" || !scalar.is_nan(bits)).unwrap()
            }
            true => scalar.round(1.0),
            false => 1,
        }
    };
    signature.typed_arguments(&[length as i64], lane).unwrap()
}

fn odd_value(scalar: Scalar, rng: &mut Rng) -> u64 {
    if !scalar.is_float() {
        let bits = (rng.u64(..) & scalar.all_ones()) >> rng.u32(..scalar.bits());
        return [0, bits, bits, !bits & scalar.all_ones()][rng.usize(..4)];
    }
    let (unit, top) = (1u64 << (scalar.digits() - 1), scalar.highest_exponent());
    let fraction = [0, 1, unit - 1, rng.u64(..unit), rng.u64(..8) * (unit / 8)][rng.usize(..5)];
    let exponent = match rng.u8(..10) {
        0 => return [0, scalar.infinity(), scalar.quiet_nan(), scalar.infinity() + 1][rng.usize(..4)],
        1 => return [0, scalar.sign_bit()][rng.usize(..2)],
        2 => rng.i32(-top..3 - top),
        3 => rng.i32(top - 1..=top),
        4 => rng.i32(-top..=top),
        5 => [7, 8, 16, 30, 31, 32, 63, 64][rng.usize(..8)].min(top),
        6 => rng.i32(-top / 2 - 4..-top / 2 + 2),
        _ => rng.i32(-2..3),
    };
    ((exponent + top) as u64 * unit + fraction) | if rng.bool() { scalar.sign_bit() } else { 0 }
}
