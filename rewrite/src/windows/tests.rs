use fastrand::Rng;
use nc_dialects::Arith::{Add, Max, Mul, Sub};
use nc_dialects::{Builder, Dialect, FpModel, Function, Kind, Memory, Scalar, Target, Value};

use super::windows;
use crate::egraph::testing::{
    assert_equal_unrounded, assert_same, element, hot_ops, kernel, load, repeat, store, store_all, target,
    targets,
};
use crate::{dce, vectorise};

/// `y[i]` is the sum of `w[k] * x[i + k]`, in that order.
fn filter(scalar: Scalar, model: FpModel, taps: i64) -> Function {
    kernel(Dialect::Numeric, scalar, model, |b, [w, x, y]| {
        let weights: Vec<Value> = (0..taps).map(|k| element(b, w, k)).collect();
        repeat(b, 300, &[], |b, i, _| {
            let product = |(&weight, k)| {
                let sample = load(b, x, i, 1, k);
                b.arith(Mul, &[sample, weight])
            };
            let products: Vec<Value> = weights.iter().zip(0..).map(product).collect();
            let total = products.into_iter().reduce(|total, product| b.arith(Add, &[total, product]));
            store(b, total.unwrap(), y, i, 1, 0);
            Vec::new()
        });
    })
}

fn slid(function: &Function, target: &Target) -> Function {
    windows(&dce(&vectorise(function, target).unwrap()), target)
}

fn reads(function: &Function) -> usize {
    hot_ops(function).iter().filter(|data| matches!(data.kind, Kind::Memory(Memory::Read(_)))).count()
}

#[test]
fn sums_that_may_be_reordered_share_shifts() {
    for (scalar, model) in [(Scalar::F32, FpModel::FAST), (Scalar::F64, FpModel::FAST)] {
        let before = filter(scalar, model, 16);
        let after = slid(&before, &target("avx512"));
        assert_equal_unrounded(&before, &after, &mut Rng::with_seed(1));
        assert_eq!(reads(&after), 4, "{after}");
    }
}

#[test]
fn ordered_sums_shift_what_they_read() {
    let before = filter(Scalar::F32, FpModel::CONSISTENT, 8);
    let after = slid(&before, &target("avx512"));
    assert_same(&before, &after, &mut Rng::with_seed(2));
    assert!(reads(&after) < 8, "{after}");
}

#[test]
fn what_the_loop_writes_is_read_where_it_stands() {
    let before = kernel(Dialect::Numeric, Scalar::I32, FpModel::CONSISTENT, |b, [_, _, y]| {
        repeat(b, 300, &[], |b, i, _| {
            let samples: Vec<Value> = (0..8).map(|k| load(b, y, i, 1, k)).collect();
            let total = samples.into_iter().reduce(|total, sample| b.arith(Add, &[total, sample]));
            store(b, total.unwrap(), y, i, 1, 0);
            Vec::new()
        });
    });
    let after = slid(&before, &target("avx512"));
    assert_same(&before, &after, &mut Rng::with_seed(3));
    assert_eq!(reads(&after), 8, "{after}");
}

/// Some of the samples, scaled or not, and put together by sums and the odd other op.
fn random_mixture(b: &mut Builder, samples: &[Value], weights: &[Value], rng: &mut Rng) -> Value {
    let mut terms = samples.to_vec();
    terms.retain(|&sample| sample == samples[0] || rng.u32(0..8) > 0);
    for term in &mut terms {
        if rng.bool() {
            *term = b.arith(Mul, &[*term, *rng.choice(weights).unwrap()]);
        }
    }
    while terms.len() > 1 {
        let first = rng.usize(1..terms.len()) - 1;
        let operands = [terms[first], terms.remove(first + 1)];
        terms[first] = b.arith(*rng.choice(&[Add, Add, Add, Add, Sub, Sub, Max]).unwrap(), &operands);
    }
    terms[0]
}

#[test]
fn random_stencils_keep_their_values() {
    let (mut changed, targets) = (0, targets().collect::<Vec<_>>());
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let scalar = *rng.choice(&[Scalar::F32, Scalar::F64, Scalar::I16, Scalar::U8]).unwrap();
        let model = if rng.bool() { FpModel::FAST } else { FpModel::CONSISTENT };
        let (stride, taps) = (*rng.choice(&[1, 1, 1, 2, 3]).unwrap(), rng.i64(2..14));
        let before = kernel(Dialect::Numeric, scalar, model, |b, [w, x, y]| {
            let weights = [0, 1, 2].map(|k| element(b, w, k));
            // The last window ends with the array.
            let trips = (512 - taps) / stride - rng.i64(0..20);
            let first = 512 - taps - (trips - 1) * stride;
            let totals = repeat(b, trips, &weights[..1], |b, i, carried| {
                let samples: Vec<Value> = (0..taps).map(|k| load(b, x, i, stride, first + k)).collect();
                let mixture = random_mixture(b, &samples, &weights, &mut rng);
                store(b, mixture, y, i, 1, 1);
                let other = if rng.bool() { mixture } else { *rng.choice(&samples).unwrap() };
                vec![b.arith(if scalar.is_float() { Max } else { Add }, &[carried[0], other])]
            });
            store_all(b, &totals, y);
        });
        let target = &targets[seed as usize % targets.len()];
        let before = dce(&vectorise(&before, target).unwrap());
        let after = windows(&before, target);
        let compare = if model == FpModel::FAST { assert_equal_unrounded } else { assert_same };
        compare(&before, &after, &mut rng);
        changed += usize::from(reads(&after) < reads(&before));
    }
    assert!(changed > 50, "only {changed} loops slide");
}
