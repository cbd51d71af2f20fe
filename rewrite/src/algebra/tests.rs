use fastrand::Rng;
use nc_dialects::Arith::{
    Abs, Add, And, Cast, Div, Eq, Le, Lt, Max, Min, Mul, Ne, Neg, Not, Or, Select, Shl, Shr, Sub, Xor,
};
use nc_dialects::{Arith, Builder, Dialect, FpModel, Function, Scalar, Value};

use super::{algebra, identities, rules};
use crate::egraph::Rule;
use crate::egraph::testing::{
    assert_same, awkward, count, element, elementwise, kernel, load, repeat, small, store, target, targets,
};

#[test]
fn every_rule_is_exact_at_every_type() {
    let mut rng = Rng::with_seed(1);
    rules::all().for_each(|rule| rule.try_on_values(&mut rng));
}

#[test]
fn every_rule_that_a_model_allows_keeps_its_promise() {
    let mut rng = Rng::with_seed(1);
    identities::all().filter_map(Rule::by_model).for_each(|rule| rule.try_on_values(&mut rng));
}

#[test]
fn every_rule_that_facts_prove_is_exact() {
    let mut rng = Rng::with_seed(1);
    identities::all().filter_map(Rule::by_proof).for_each(|rule| rule.try_on_values(&mut rng));
}

/// `y[i] = body(x[i], y[i], w[0])`, simplified and checked.
fn simplified(scalar: Scalar, body: impl FnOnce(&mut Builder, [Value; 3]) -> Value) -> Function {
    let before = elementwise(scalar, FpModel::CONSISTENT, body);
    let after = algebra(&before, &target("avx2"));
    assert_same(&before, &after, &mut Rng::with_seed(2));
    after
}

#[test]
fn arithmetic_that_is_truncated_works_in_bytes() {
    let after = simplified(Scalar::U8, |b, [x, y, _]| {
        let wide = [x, y].map(|value| b.cast(value, Scalar::I32));
        let sum = b.arith(Add, &wide);
        let total = b.arith_with(Sub, sum, 7);
        b.cast(total, Scalar::U8)
    });
    assert_eq!([Cast, Add].map(|op| count(&after, op)), [0, 2], "{after}");
}

#[test]
fn only_a_power_of_two_becomes_a_reciprocal() {
    for (divisor, divisions) in [(8.0, 0), (255.0, 1), (2f64.powi(-130), 1)] {
        let after = simplified(Scalar::F32, |b, [x, ..]| {
            let divisor = b.float(Scalar::F32, divisor);
            b.arith(Div, &[x, divisor])
        });
        assert_eq!(count(&after, Div), divisions, "{after}");
    }
}

#[test]
fn negations_are_absorbed_or_leave_the_loop() {
    let after = simplified(Scalar::F64, |b, [x, y, w]| {
        let minus_x = b.arith(Neg, &[x]);
        let product = b.arith(Mul, &[minus_x, y]);
        let difference = b.arith(Sub, &[y, product]);
        let scaled = b.arith(Mul, &[difference, w]);
        b.arith(Neg, &[scaled])
    });
    assert_eq!([Neg, Sub, Add, Mul].map(|op| count(&after, op)), [0, 0, 1, 2], "{after}");
}

#[test]
fn shared_work_is_not_done_twice() {
    let after = simplified(Scalar::I32, |b, [x, y, w]| {
        let products = [y, w].map(|factor| b.arith(Mul, &[x, factor]));
        let [sum, larger] = [Add, Max].map(|op| b.arith(op, &products));
        b.arith(Xor, &[sum, larger])
    });
    assert_eq!(count(&after, Mul), 2, "{after}");
}

#[test]
fn a_long_region_is_simplified_throughout() {
    let after = simplified(Scalar::F32, |b, [x, y, _]| {
        (0..2000).fold(x, |total, _| {
            let negated = b.arith(Neg, &[total]);
            b.arith(Add, &[y, negated])
        })
    });
    assert_eq!([Neg, Sub].map(|op| count(&after, op)), [0, 2000]);
}

/// Adds a random op on recent values.
fn grow(b: &mut Builder, pool: &mut Vec<Value>, scalars: [Scalar; 2], rng: &mut Rng) {
    const OPS: &[Arith] = &[
        Add, Sub, Mul, Div, Neg, Neg, Abs, Min, Max, And, Or, Xor, Not, Shl, Shr, Eq, Ne, Lt, Le, Select,
        Cast, Cast,
    ];
    let recent =
        |rng: &mut Rng, values: Vec<Value>| rng.choice(values.into_iter().rev().take(4).collect::<Vec<_>>());
    let (first, op) = (recent(rng, pool.clone()).unwrap(), *rng.choice(OPS).unwrap());
    let scalar = b.ty(first).scalar;
    let of_type = |b: &Builder, scalar: Scalar| {
        pool.iter().copied().filter(|&value| b.ty(value).scalar == scalar).collect()
    };
    let second = match rng.u32(0..6) {
        0 => b.bits(scalar, small(scalar, rng)),
        1 => b.bits(scalar, awkward(scalar, &scalar.special_values(), rng)),
        _ => recent(rng, of_type(b, scalar)).unwrap(),
    };
    let operands = if rng.bool() { [first, second] } else { [second, first] };
    let new = match op {
        Cast => Some(scalars[rng.usize(..2)])
            .filter(|to| scalar != Scalar::Bool || to.is_integer())
            .map(|to| b.cast(first, to)),
        Select => recent(rng, of_type(b, Scalar::Bool))
            .map(|condition| b.select(condition, operands[0], operands[1])),
        Div if !scalar.is_float() => None,
        _ => op.accepts(scalar).then(|| b.arith(op, &operands[..op.arity()])),
    };
    pool.extend(new.filter(|&value| b.constant(value).is_none()));
}

#[test]
fn random_programs_keep_their_values() {
    let (mut changed, targets) = (0, targets().collect::<Vec<_>>());
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let scalars = [(); 2].map(|()| *rng.choice(&Scalar::ALL[1..]).unwrap());
        let before = kernel(Dialect::Numeric, scalars[0], FpModel::CONSISTENT, |b, [w, x, y]| {
            let mut pool = vec![element(b, w, 0), element(b, w, 1)];
            (0..4).for_each(|_| grow(b, &mut pool, scalars, &mut rng));
            repeat(b, 16, &[], |b, i, _| {
                for offset in 0..4 {
                    pool.push(load(b, x, i, 4, offset));
                    b.model = *rng.choice(&[FpModel::CONSISTENT, FpModel::FAST]).unwrap();
                    (0..10).for_each(|_| grow(b, &mut pool, scalars, &mut rng));
                    let last = *pool.iter().rfind(|&&value| b.ty(value).scalar != Scalar::Bool).unwrap();
                    let result = b.cast(last, scalars[0]);
                    store(b, result, y, i, 4, offset);
                }
                Vec::new()
            });
        });
        let after = algebra(&before, &targets[seed as usize % targets.len()]);
        assert_same(&before, &after, &mut rng);
        changed += usize::from(before.to_string() != after.to_string());
    }
    assert!(changed > 100, "only {changed} programs were simplified");
}
