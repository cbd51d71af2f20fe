//! The math functions on random intervals: what is left of their code, and the ranges of their results.

use fastrand::Rng;
use nc_analysis::{FloatRange, Range};
use nc_dialects::{Argument, Arith, FpModel, Function, Scalar, Sources, Status, compare};
use nc_frontend::Options;
use nc_rewrite::{apply_ranges, expand_math};

/// A kernel that applies `op` to parameters that lie between these ends.
fn kernel(op: Arith, scalar: Scalar, fp_model: FpModel, intervals: &[Vec<u64>]) -> Function {
    let end = |bits: u64| format!("from_bits({bits}{})", scalar.unsigned());
    let names = &["x", "y"][..op.arity()];
    let parameter = |(name, values): (&&str, &Vec<u64>)| {
        format!("{name}: {scalar} in {}..={}", end(values[0]), end(values[values.len() - 1]))
    };
    let parameters: Vec<String> = names.iter().zip(intervals).map(parameter).collect();
    let text =
        format!("kernel k({}) -> {scalar} {{ {}({}) }}", parameters.join(", "), op.name(), names.join(", "));
    let mut sources = Sources::default();
    let file = sources.add("k.nc", text);
    nc_frontend::compile(&mut sources, file, &Options { fp_model, ..Options::default() })
        .unwrap()
        .kernels
        .remove(0)
}

/// Neighbours among the special values and some moderate ones, in order.
fn interval(rng: &mut Rng, scalar: Scalar) -> Vec<u64> {
    let mut values = scalar.special_values();
    values.retain(|&bits| !scalar.is_nan(bits));
    values.extend((0..40).map(|_| scalar.round((rng.f64() * 20.0 - 10.0).powi(3))));
    values.sort_by(|&a, &b| scalar.to_float(a).total_cmp(&scalar.to_float(b)));
    let first = rng.usize(..values.len());
    values.into_iter().skip(first).take(rng.usize(1..50)).collect()
}

#[test]
fn math_functions_keep_their_values_and_stay_in_their_ranges() {
    let (mut rng, target) = (Rng::with_seed(4), nc_backend::target("avx2").unwrap());
    for (&op, round) in Arith::MATH.iter().flat_map(|op| (0..16).map(move |round| (op, round))) {
        let (scalar, model) =
            ([Scalar::F32, Scalar::F64][round % 2], [FpModel::CONSISTENT, FpModel::FAST][round / 8]);
        let intervals: Vec<Vec<u64>> = (0..op.arity()).map(|_| interval(&mut rng, scalar)).collect();
        let whole = kernel(op, scalar, model, &intervals);
        let pruned = apply_ranges(&expand_math(&whole, &target).unwrap());
        let between = |values: &Vec<u64>| {
            let [low, high] = [values[0], values[values.len() - 1]].map(|bits| scalar.to_float(bits));
            Range::Float(FloatRange::between(scalar, low, high))
        };
        let range =
            Range::of_op(op, scalar, scalar, model, &intervals.iter().map(between).collect::<Vec<_>>());
        for _ in 0..30 {
            let operands = intervals.iter().map(|values| Argument::Scalar(values[rng.usize(..values.len())]));
            let arguments: Vec<Argument> = operands.chain([Argument::from_lanes(scalar, [0])]).collect();
            let outcome = compare(&whole, &pruned, &arguments)
                .unwrap_or_else(|error| panic!("{op:?} {scalar} of {arguments:?}: {error}"));
            let result = Range::constant(scalar, outcome.arguments[op.arity()].lanes(scalar)[0]);
            assert_eq!(outcome.status, Status::OK);
            assert!(result.is_within(range), "{op:?} of {arguments:?} is {result:?}, not in {range:?}");
        }
    }
}
