use fastrand::Rng;
use nc_analysis::FloatRange;
use nc_dialects::Arith::{Add, Div, Fma, Mul, Sqrt};
use nc_dialects::{
    Builder, Dialect, Estimate, FpModel, Function, Kind, Provision, Scalar, Signature, Span, Value,
};

use super::{Method, Plan, quotients};
use crate::egraph::testing::{awkward, count, elementwise, target};

/// The bits that a plan gives, with every estimate as far off as its bound allows, to the side of `error`.
fn evaluate(function: &Function, inputs: [u64; 2], error: f64) -> u64 {
    let mut bits = cranelift_entity::SecondaryMap::<Value, u64>::new();
    function[function.body].parameters.iter().zip(inputs).for_each(|(&value, input)| bits[value] = input);
    for data in function.ops_in(&[function.body]).map(|op| &function[op]) {
        let (result, to) = (data.results[0], function.ty(data.results[0]).scalar);
        let operands: Vec<u64> = data.operands.iter().map(|&value| bits[value]).collect();
        bits[result] = match data.kind {
            Kind::Arith(op) if let Some(estimate) = Estimate::of(op) => to
                .round(estimate.ideal(to, operands[0]) * (1.0 + error * 0.5f64.powi(estimate.digits as i32))),
            Kind::Arith(op) => {
                op.evaluate(function.ty(data.operands[op.arity() - 1]).scalar, to, &operands).unwrap()
            }
            _ => function.uniform_constant(result).unwrap(),
        };
    }
    bits[function[function.body].yields[0]]
}

fn methods() -> impl Iterator<Item = (Method, bool)> {
    let refined = Estimate::ALL.into_iter().flat_map(|estimate| {
        let of_root = [Method::InverseRoot, Method::InverseRootCubed, Method::Root];
        match estimate.is_of_root {
            true => of_root
                .into_iter()
                .flat_map(|method| [(method(estimate), true), (method(estimate), false)])
                .collect(),
            false => vec![(Method::Reciprocal(estimate), true)],
        }
    });
    refined.chain([(Method::Shared, false)])
}

/// What the source computes, and how many ULP the method may be from that, if it makes a claim.
fn source(method: Method, ty: Scalar, [a, x]: [u64; 2]) -> Option<(u64, u64)> {
    let apply = |op: nc_dialects::Arith, operands: &[u64]| op.evaluate(ty, ty, operands).unwrap();
    let (root, is_ordinary) = (apply(Sqrt, &[x]), (1..ty.infinity()).contains(&x));
    let (result, ulps) = match method {
        Method::Hoisted | Method::Shared | Method::Reciprocal(_) => return Some((apply(Div, &[a, x]), 3)),
        Method::Root(_) => return Some((root, 3)),
        Method::InverseRoot(_) => (apply(Div, &[a, root]), 4),
        Method::InverseRootCubed(_) => {
            let cube = apply(Mul, &[x, root]);
            // A product that may be reordered may move an overflow or an underflow, and lose the sign of a zero.
            let is_tiny = ty.to_float(a) != 0.0 && a & ty.infinity() == 0;
            let is_spoilt = is_ordinary && (is_tiny || !ty.is_normal(cube)) || x == ty.sign_bit();
            // The division and the root may each be off by 4.
            Some((apply(Div, &[a, cube]), 8)).filter(|_| !is_spoilt)?
        }
    };
    // A root that is a little small may take the quotient over the edge.
    let is_at_edge = (ty.infinity() - ulps..ty.infinity()).contains(&(result & !ty.sign_bit()));
    (!is_at_edge).then_some((result, ulps))
}

#[test]
fn every_form_is_accurate_on_all_operands_with_the_worst_estimates() {
    let mut rng = Rng::with_seed(1);
    for (ty, (method, may_use_fma)) in
        [Scalar::F32, Scalar::F64].into_iter().flat_map(|ty| methods().map(move |method| (ty, method)))
    {
        let mut builder = Builder::new(Signature::default(), Span::default(), Dialect::Numeric);
        let [dividend, operand] = [(); 2].map(|()| builder.add_parameter(ty.into()));
        let plan =
            Plan { method, operand, range: FloatRange::anything(ty), may_near_overflow: true, may_use_fma };
        let result = plan.emit(&mut builder, dividend, operand);
        let (function, special) = (builder.finish(result), ty.special_values());
        for trial in 0..3000 {
            let mut inputs = [(); 2].map(|()| awkward(ty, &special, &mut rng));
            if trial % 8 == 0 {
                // The largest quotient that this divisor can give.
                let divisor = ty.round(0.5 + rng.f64() / 2.0);
                inputs = [divisor - 1 + ty.infinity() - ty.round(1.0), divisor];
            }
            let Some((expected, ulps)) = source(method, ty, inputs) else { continue };
            let actual = evaluate(&function, inputs, *rng.choice(&[-1.0, 1.0, rng.clone().f64()]).unwrap());
            let [wanted, found] = [expected, actual].map(|bits| ty.to_float(bits));
            let may_differ =
                !wanted.is_nan() && !found.is_nan() && (found.is_finite() || !wanted.is_finite());
            assert!(
                ty.same(expected, actual) || may_differ && expected.abs_diff(actual) <= ulps,
                "{method:?} gives {found:e}, not {wanted:e}, on {inputs:x?}"
            );
        }
    }
}

/// `y[i] = body(x[i], y[i], w[0])` after the pass.
fn replaced(name: &str, model: FpModel, body: impl FnOnce(&mut Builder, [Value; 3]) -> Value) -> Function {
    quotients(&elementwise(Scalar::F32, model, body), &target(name))
}

#[test]
fn an_invariant_divisor_leaves_the_loop_with_just_loose_division() {
    let alone = FpModel::CONSISTENT.with(Provision::LooseDivision);
    for (model, divisions) in [(alone, 0), (FpModel::FAST_2.without(Provision::LooseDivision), 1)] {
        let after = replaced("avx2", model, |b, [x, _, w]| b.arith(Div, &[x, w]));
        assert_eq!((count(&after, Div), after.remarks.len()), (divisions, 1 - divisions), "{after}");
    }
}

fn divide_by_root(b: &mut Builder, [x, y, _]: [Value; 3]) -> Value {
    let root = b.arith(Sqrt, &[x]);
    b.arith(Div, &[y, root])
}

#[test]
fn an_inverse_root_needs_both_provisions() {
    for name in ["avx512", "neon"] {
        let after = replaced(name, FpModel::FAST, divide_by_root);
        assert_eq!([Div, Sqrt].map(|op| count(&after, op)), [0, 0], "{after}");
        assert_eq!(count(&replaced(name, FpModel::FAST.without(Provision::Fuse), divide_by_root), Fma), 0);
        for (provision, op) in [(Provision::LooseDivision, Div), (Provision::LooseRoot, Sqrt)] {
            assert_eq!(count(&replaced(name, FpModel::FAST.without(provision), divide_by_root), op), 1);
        }
    }
}

#[test]
fn a_divider_that_has_time_to_spare_is_used() {
    let after = replaced("avx512", FpModel::FAST, |b, inputs| {
        let quotient = divide_by_root(b, inputs);
        (0..20).fold(quotient, |total, _| b.arith(Fma, &[total, inputs[0], inputs[1]]))
    });
    assert!(!after.has_estimates(), "{after}");
}

#[test]
fn many_divisions_share_a_reciprocal() {
    for (divisions, left) in [(2, 2), (12, 1)] {
        let after = replaced("avx2", FpModel::FAST, |b, [x, y, w]| {
            (0..divisions).fold(y, |total, _| {
                let sum = b.arith(Add, &[total, w]);
                b.arith(Div, &[sum, x])
            })
        });
        assert_eq!(count(&after, Div), left, "{after}");
    }
}
