//! Single ops, against the host's floats and against identities at many digits.

use std::f64::consts::PI;

use nc_dialects::{Arith, Scalar};
use nc_reals::Real;

fn apply(op: Arith, operands: &[f64], precision: usize) -> Real {
    let operands: Vec<Real> = operands.iter().map(|&operand| operand.into()).collect();
    Real::apply(op, &operands.iter().collect::<Vec<_>>()[..op.arity()], precision)
}

fn samples(random: &mut fastrand::Rng) -> Vec<[f64; 3]> {
    let plain = [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, 1e300, 5e-324, f64::INFINITY, f64::NAN];
    let special: Vec<f64> = plain.into_iter().flat_map(|value| [value, -value]).collect();
    let mut draw = || match random.u8(..3) {
        0 => f64::from_bits(random.u64(..)),
        1 => random.f64() * 2.0 - 1.0,
        _ => random.f64() * 60.0 - 30.0,
    };
    let pairs = special.iter().flat_map(|&a| special.iter().map(move |&b| [a, b, -a]));
    pairs.chain((0..100).map(|_| [draw(), draw(), draw()])).collect()
}

#[test]
fn basic_ops_round_to_what_the_interpreter_gives() {
    use Arith::{
        Abs, Add, Ceil, Div, Floor, Fma, Max, Min, Mul, Neg, Rem, Round, RoundEven, Sqrt, Sub, Trunc,
    };
    let samples = samples(&mut fastrand::Rng::with_seed(1));
    for op in [Add, Sub, Mul, Div, Rem, Neg, Abs, Min, Max, Sqrt, Fma, Floor, Ceil, Trunc, Round, RoundEven] {
        for (scalar, sample) in Scalar::FLOATS.into_iter().flat_map(|ty| samples.iter().map(move |s| (ty, s)))
        {
            let bits = sample.map(|value| scalar.round(value));
            let found = apply(op, &bits.map(|bits| scalar.to_float(bits)), 4400).round(scalar);
            assert!(
                scalar.same(found, op.evaluate(scalar, scalar, &bits).unwrap()),
                "{op:?} {scalar} {sample:?}"
            );
        }
    }
}

#[test]
fn math_functions_match_the_host() {
    type Host = fn(f64, f64) -> f64;
    let rows: [(Arith, Host); 20] = [
        (Arith::Exp, |a, _| a.exp()),
        (Arith::Exp2, |a, _| a.exp2()),
        (Arith::Expm1, |a, _| a.exp_m1()),
        (Arith::Log, |a, _| a.ln()),
        (Arith::Log2, |a, _| a.log2()),
        (Arith::Log10, |a, _| a.log10()),
        (Arith::Log1p, |a, _| a.ln_1p()),
        (Arith::Pow, f64::powf),
        (Arith::Cbrt, |a, _| a.cbrt()),
        (Arith::Hypot, f64::hypot),
        (Arith::Sin, |a, _| a.sin()),
        (Arith::Cos, |a, _| a.cos()),
        (Arith::Tan, |a, _| a.tan()),
        (Arith::Asin, |a, _| a.asin()),
        (Arith::Acos, |a, _| a.acos()),
        (Arith::Atan, |a, _| a.atan()),
        (Arith::Atan2, f64::atan2),
        (Arith::Sinh, |a, _| a.sinh()),
        (Arith::Cosh, |a, _| a.cosh()),
        (Arith::Tanh, |a, _| a.tanh()),
    ];
    for (op, host) in rows {
        let mut samples = samples(&mut fastrand::Rng::with_seed(2));
        samples.dedup_by_key(|sample| (sample[0].to_bits(), sample[op.arity() - 1].to_bits()));
        for sample in samples {
            let (found, wanted) = (apply(op, &sample, 80).to_f64(), host(sample[0], sample[1]));
            let is_close = found.to_bits().abs_diff(wanted.to_bits()) <= 3;
            assert!(
                is_close || found.is_nan() && wanted.is_nan(),
                "{op:?} {sample:?}: {found:e}, not {wanted:e}"
            );
        }
    }
}

#[test]
fn functions_that_the_host_lacks() {
    for (op, argument, wanted) in [
        (Arith::Erf, 0.5, 0.5204998778130465),
        (Arith::Erf, -1.0, -0.8427007929497149),
        (Arith::Erf, 3.0, 0.9999779095030014),
        (Arith::Erf, 2f64.powi(-1000), std::f64::consts::FRAC_2_SQRT_PI * 2f64.powi(-1000)),
        (Arith::Erf, 1e300, 1.0),
        (Arith::Erf, -0.0, -0.0),
        (Arith::SinPi, 0.25, 0.5f64.sqrt()),
        (Arith::SinPi, -1e300, -0.0),
        (Arith::SinPi, 2f64.powi(-1000), PI * 2f64.powi(-1000)),
        (Arith::CosPi, 1e15 + 1.0, -1.0),
        (Arith::CosPi, 2.5, 0.0),
        (Arith::CosPi, f64::INFINITY, f64::NAN),
    ] {
        let found = apply(op, &[argument], 100).round(Scalar::F64);
        assert!(Scalar::F64.same(found, wanted.to_bits()), "{op:?} {argument}");
    }
}

#[test]
fn digits_stay_as_the_precision_rises() {
    for &op in Arith::MATH {
        for argument in [0.7, 1e-40, 9.3, 1e9] {
            let [coarse, fine] = [200, 2000].map(|precision| apply(op, &[argument, -1.3], precision));
            if fine.is_finite() && !fine.is_zero() {
                let ratio = Real::apply(Arith::Div, &[&coarse, &fine], 2000);
                let error = Real::apply(Arith::Sub, &[&ratio, &1.0.into()], 64).to_f64();
                assert!(error.abs() <= 2f64.powi(-199), "{op:?} {argument}: {error:e}");
            }
        }
    }
}

#[test]
fn exponents_go_far_beyond_floats() {
    let [huge, tiny] = [1e9, -1e9].map(|power| apply(Arith::Exp, &[power], 128));
    assert_eq!(Real::apply(Arith::Log, &[&huge], 128).to_f64(), 1e9);
    assert_eq!(Real::apply(Arith::Mul, &[&huge, &tiny], 128).to_f64(), 1.0);
    let ops = Arith::MATH.iter().chain(&[Arith::Add, Arith::Rem, Arith::Floor, Arith::Sqrt, Arith::Min]);
    for &op in ops {
        for operands in [[&huge, &tiny], [&tiny, &huge], [&huge, &huge], [&tiny, &tiny]] {
            let result = Real::apply(op, &operands[..op.arity()], 128);
            let may_be_nan = [Arith::Sin, Arith::Cos, Arith::Tan, Arith::Asin, Arith::Acos].contains(&op);
            assert_eq!(result.is_nan(), may_be_nan && *operands[0] == huge, "{op:?}");
        }
    }
}
