use fastrand::Rng;
use nc_dialects::Arith::{Add, Fma, Lt, Mul, Neg, Sub};
use nc_dialects::{Arith, Builder, Dialect, FpModel, Function, Kind, Scalar, Value, combine_by_halving};

use super::{fuse, keep_compensation, reassociate};
use crate::egraph::testing::{
    assert_equal_unrounded, assert_same, count, element, hot_ops, kernel, load, repeat, small, store,
    store_all, target,
};
use crate::vectorise;

fn fast(body: impl FnOnce(&mut Builder, [Value; 3])) -> Function {
    kernel(Dialect::Numeric, Scalar::F64, FpModel::FAST, body)
}

fn optimised(function: &Function) -> Function {
    fuse(&reassociate(&keep_compensation(function), &target("avx2")), &target("avx2"))
}

fn checked(before: &Function) -> Function {
    let after = optimised(before);
    assert_equal_unrounded(before, &after, &mut Rng::with_seed(1));
    after
}

/// A loop over `w[i]` and `x[i]` that carries two values from zero, and stores them at the end.
fn accumulation(mut body: impl FnMut(&mut Builder, [Value; 2], [Value; 2]) -> [Value; 2]) -> Function {
    fast(|b, [w, x, y]| {
        let zero = b.float(Scalar::F64, 0.0);
        let totals = repeat(b, 100, &[zero; 2], |b, i, carried| {
            let inputs = [w, x].map(|array| load(b, array, i, 1, 0));
            body(b, [carried[0], carried[1]], inputs).into()
        });
        store_all(b, &totals, y);
    })
}

fn is_vectorised(function: &Function) -> bool {
    let verdicts = vectorise(function, &target("avx2")).unwrap().verdicts;
    verdicts.iter().any(|verdict| matches!(verdict.fate, nc_dialects::Fate::Vectorised(_)))
}

fn filter(b: &mut Builder, taps: &[Value], x: Value, i: Value) -> Value {
    let product = |(&tap, offset)| {
        let sample = load(b, x, i, 1, offset);
        b.arith(Mul, &[sample, tap])
    };
    let products = taps.iter().zip(0..).map(product).collect();
    combine_by_halving(products, |left, right| b.arith(Add, &[left, right])).unwrap()
}

#[test]
fn products_form_one_chain_in_a_loop_and_several_outside() {
    for (trips, chains) in [(100, 1), (0, 4)] {
        let before = fast(|b, [w, x, y]| {
            let taps: Vec<Value> = (0..16).map(|tap| element(b, w, tap)).collect();
            let body = |b: &mut Builder, i, _: &[Value]| {
                let total = filter(b, &taps, x, i);
                store(b, total, y, i, 1, 0);
                Vec::new()
            };
            let zero = b.index(0);
            if trips > 0 {
                repeat(b, trips, &[], body)
            } else {
                body(b, zero, &[])
            };
        });
        let after = checked(&before);
        assert_eq!([Mul, Fma, Add].map(|op| count(&after, op)), [chains, 16 - chains, chains - 1], "{after}");
        assert_eq!(count(&fuse(&before, &target("sse2")), Fma), 0);
    }
}

#[test]
fn invariant_terms_leave_the_loop() {
    for scalar in [Scalar::F32, Scalar::I16] {
        let before = kernel(Dialect::Numeric, scalar, FpModel::FAST, |b, [w, x, y]| {
            let invariants = [0, 1, 2].map(|position| element(b, w, position));
            repeat(b, 100, &[], |b, i, _| {
                let first = load(b, x, i, 1, 0);
                let total = invariants.iter().fold(first, |total, &term| b.arith(Sub, &[total, term]));
                store(b, total, y, i, 1, 0);
                Vec::new()
            });
        });
        let after = checked(&before);
        assert_eq!(count(&after, Add) + count(&after, Sub), 1, "{after}");
    }
}

#[test]
fn an_accumulator_starts_the_chain_and_stays_a_reduction() {
    let before = accumulation(|b, [total, other], [w, x]| {
        let products = [[w, w], [x, x]].map(|factors| b.arith(Mul, &factors));
        let difference = b.arith(Sub, &products);
        [b.arith(Sub, &[total, difference]), other]
    });
    let after = checked(&before);
    assert_eq!([Mul, Fma].map(|op| count(&after, op)), [0, 2], "{after}");
    assert!(is_vectorised(&reassociate(&keep_compensation(&before), &target("avx2"))));
}

#[test]
fn a_recurrence_waits_for_one_operation() {
    let before = accumulation(|b, [last, older], [w, x]| {
        let half = b.float(Scalar::F64, 0.5);
        let terms = [[last, half], [older, half], [w, x]].map(|factors| b.arith(Mul, &factors));
        [terms.into_iter().fold(x, |total, term| b.arith(Add, &[total, term])), last]
    });
    let after = optimised(&before);
    let body =
        after.ops_within(after.body).into_iter().find_map(|op| after[op].regions.first().copied()).unwrap();
    assert!(
        after.operands_of(after[body].yields[0], Fma).unwrap().contains(&after[body].parameters[1]),
        "{after}"
    );
}

#[test]
fn a_product_fuses_only_if_it_then_disappears() {
    for (is_stored, expected) in [(false, [0, 2]), (true, [1, 0])] {
        let before = fast(|b, [w, _, y]| {
            let [p, q, r] = [0, 1, 2].map(|position| element(b, w, position));
            let product = b.arith(Mul, &[p, q]);
            let results = [b.arith(Add, &[r, product]), b.arith(Sub, &[r, product]), product];
            store_all(b, &results[..2 + usize::from(is_stored)], y);
        });
        assert_eq!([Mul, Fma].map(|op| count(&checked(&before), op)), expected);
    }
}

/// The sum of `c[k] * x^k`, with each power made from the one before.
fn monomials(b: &mut Builder, coefficients: &[Value], x: Value) -> Value {
    let (mut total, mut power) = (coefficients[0], x);
    for &coefficient in &coefficients[1..] {
        let term = b.arith(Mul, &[coefficient, power]);
        (total, power) = (b.arith(Add, &[total, term]), b.arith(Mul, &[power, x]));
    }
    total
}

fn remarks(function: &Function) -> String {
    function.remarks.iter().map(|remark| remark.rewrite).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_polynomial_takes_horners_form_in_a_stream_and_estrins_in_a_recurrence() {
    for (is_carried, products, form) in [(false, 0, "Horner"), (true, 2, "Estrin")] {
        let after = checked(&fast(|b, [w, x, y]| {
            let coefficients: Vec<Value> = (0..8).map(|degree| element(b, w, degree)).collect();
            repeat(b, if is_carried { 1 } else { 100 }, &coefficients[..1], |b, i, carried| {
                let variable = if is_carried { carried[0] } else { load(b, x, i, 1, 0) };
                let total = monomials(b, &coefficients, variable);
                store(b, total, y, i, 1, 0);
                vec![total]
            });
        }));
        assert_eq!([Mul, Fma].map(|op| count(&after, op)), [products, 7], "{after}");
        assert!(remarks(&after).contains(form), "{}", remarks(&after));
    }
}

#[test]
fn invariant_factors_leave_the_loop() {
    let after = checked(&fast(|b, [w, x, y]| {
        let invariants = [0, 1, 2].map(|position| element(b, w, position));
        repeat(b, 100, &[], |b, i, _| {
            let first = load(b, x, i, 1, 0);
            let product = invariants.iter().fold(first, |product, &factor| b.arith(Mul, &[product, factor]));
            store(b, product, y, i, 1, 0);
            Vec::new()
        });
    }));
    assert_eq!(
        (count(&after, Mul), &remarks(&after)[..]),
        (1, "regrouped the factors of a product"),
        "{after}"
    );
}

#[test]
fn a_sum_that_keeps_its_tree_leaves_a_remark_only_if_a_sign_moves() {
    let differences = |is_nested: bool| {
        checked(&fast(|b, [w, _, y]| {
            let terms = [0, 1, 2].map(|position| element(b, w, position));
            let less = |total, term| b.arith(Sub, &if is_nested { [term, total] } else { [total, term] });
            let total = terms.into_iter().reduce(less).unwrap();
            store_all(b, &[total], y);
        }))
    };
    assert!(remarks(&differences(true)).contains("sign of a zero"));
    let after = differences(false);
    assert_eq!(remarks(&after), "");
}

#[test]
fn half_a_complex_butterfly_takes_three_operations() {
    let after = checked(&fast(|b, [w, x, y]| {
        let products = [0, 1].map(|position| {
            let factors = [w, x].map(|array| element(b, array, position));
            b.arith(Mul, &factors)
        });
        let operands = [element(b, x, 2), b.arith(Sub, &products)];
        let results = [Sub, Add].map(|op| b.arith(op, &operands));
        store_all(b, &results, y);
    }));
    assert_eq!([Fma, Mul, Add, Sub].map(|op| count(&after, op)), [3, 0, 0, 0], "{after}");
}

/// Demands that every addition in the hot region is shielded, and that the bits stay the same.
fn assert_kept(before: &Function) {
    let kept = keep_compensation(before);
    let is_free =
        |kind: &Kind, model: FpModel| matches!(kind, Kind::Arith(Add | Sub | Fma)) && model == FpModel::FAST;
    assert!(!hot_ops(&kept).iter().any(|data| is_free(&data.kind, data.model)), "{kept}");
    (0..20).for_each(|seed| assert_same(before, &optimised(before), &mut Rng::with_seed(seed)));
}

#[test]
fn kahan_sums_are_kept() {
    let classic = accumulation(|b, [sum, error], inputs| {
        let product = b.arith(Mul, &inputs);
        let term = b.arith(Sub, &[product, error]);
        let next = b.arith(Add, &[sum, term]);
        let gained = b.arith(Sub, &[next, sum]);
        [next, b.arith(Sub, &[gained, term])]
    });
    assert_kept(&classic);
    let branching = accumulation(|b, [sum, error], [_, x]| {
        let (next, is_small) = (b.arith(Add, &[sum, x]), b.arith(Lt, &[x, sum]));
        let lost = b.if_else(is_small, |b, is_small| {
            let [large, small] = if is_small { [sum, x] } else { [x, sum] };
            let difference = b.arith(Sub, &[large, next]);
            vec![b.arith(Add, &[difference, small])]
        });
        [next, b.arith(Add, &[error, lost[0]])]
    });
    assert_kept(&branching);
}

#[test]
fn a_value_may_meet_itself_in_a_later_iteration() {
    assert_kept(&fast(|b, [w, x, y]| {
        let initial = [0, 1].map(|position| element(b, w, position));
        repeat(b, 100, &initial, |b, i, carried| {
            let (term, gained) = (load(b, x, i, 1, 0), b.arith(Sub, carried));
            store(b, gained, y, i, 1, 0);
            vec![b.arith(Add, &[carried[0], term]), carried[0]]
        });
    }));
}

#[test]
fn two_sum_is_kept_through_memory_and_long_sums() {
    assert_kept(&fast(|b, [w, x, y]| {
        let first = element(b, w, 0);
        let total = (0..200).fold(first, |total, position| {
            let term = element(b, x, position);
            b.arith(Add, &[total, term])
        });
        store_all(b, &[total], y);
        let operands = [element(b, y, 0), element(b, w, 0)];
        let gained = b.arith(Sub, &operands);
        store_all(b, &[total, gained], y);
    }));
}

#[test]
fn two_product_is_kept_with_and_without_fma() {
    let with_fma = fast(|b, [w, _, y]| {
        let [p, q, r] = [0, 1, 2].map(|position| element(b, w, position));
        let product = b.arith(Mul, &[p, q]);
        let negated = b.arith(Neg, &[p]);
        let results = [b.arith(Add, &[r, product]), b.arith(Fma, &[q, negated, product])];
        store_all(b, &results, y);
    });
    assert!(
        hot_ops(&optimised(&with_fma)).iter().all(|data| data.kind != Mul.into() || !data.model.may_fuse())
    );
    assert_kept(&fast(|b, [w, _, y]| {
        let factors = [0, 1].map(|position| element(b, w, position));
        let [first, second] = factors.map(|factor| {
            let scale = b.float(Scalar::F64, 134217729.0);
            let scaled = b.arith(Mul, &[factor, scale]);
            let excess = b.arith(Sub, &[scaled, factor]);
            let high = b.arith(Sub, &[scaled, excess]);
            [high, b.arith(Sub, &[factor, high])]
        });
        let product = b.arith(Mul, &factors);
        let error = (0..4).fold(product, |error, pair| {
            let part = b.arith(Mul, &[first[pair / 2], second[pair % 2]]);
            b.arith(Sub, &[error, part])
        });
        store_all(b, &[product, error], y);
    }));
}

#[test]
fn a_term_that_either_adds_or_subtracts_is_no_compensation() {
    let before = accumulation(|b, [total, other], [w, x]| {
        let is_less = b.arith(Lt, &[w, x]);
        let [more, less] = [Add, Sub].map(|op| b.arith(op, &[total, x]));
        [b.select(is_less, more, less), b.arith(Sub, &[other, x])]
    });
    assert_eq!(keep_compensation(&before).to_string(), before.to_string());
}

/// A sum of products, of which some parts are shared.
fn random_sum(
    b: &mut Builder,
    factors: &[Value],
    shared: &mut Vec<Value>,
    depth: u32,
    rng: &mut Rng,
) -> Value {
    let op = *rng
        .choice(if depth == 0 { &[Mul, Arith::Max][..] } else { &[Add, Add, Sub, Sub, Neg, Mul] })
        .unwrap();
    let mut operand = |rng: &mut Rng| match op {
        Mul | Arith::Max => *rng.choice(factors).unwrap(),
        _ if rng.u32(0..6) == 0 => *rng.choice(&*shared).unwrap(),
        _ => random_sum(b, factors, shared, depth - 1, rng),
    };
    let operands: Vec<Value> = (0..op.arity()).map(|_| operand(rng)).collect();
    let value = b.arith(op, &operands);
    shared.push(value);
    value
}

#[test]
fn random_polynomials_keep_their_values() {
    fn grow(b: &mut Builder, leaves: &[Value], depth: u32, rng: &mut Rng) -> Value {
        let op = *rng.choice(&[Add, Add, Sub, Mul, Mul, Mul, Neg]).unwrap();
        if depth == 0 || rng.u32(0..8) == 0 {
            return leaves[rng.usize(..leaves.len()).min(rng.usize(..leaves.len()))];
        }
        let mut operands =
            [depth - 1, if op == Mul { 0 } else { depth - 1 }].map(|depth| grow(b, leaves, depth, rng));
        rng.shuffle(&mut operands);
        b.arith(op, &operands[..op.arity()])
    }
    let mut reshaped = 0;
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let after = checked(&fast(|b, [w, x, y]| {
            let body = |b: &mut Builder, i, _: &[Value]| {
                let leaves =
                    [load(b, x, i, 1, 0), element(b, w, 0), load(b, w, i, 1, 1), b.float(Scalar::F64, 2.0)];
                let total = grow(b, &leaves, 6, &mut rng);
                store(b, total, y, i, 1, 0);
                Vec::new()
            };
            let (zero, mut body) = (b.index(0), body);
            if seed % 2 == 0 {
                repeat(b, 20, &[], body)
            } else {
                body(b, zero, &[])
            };
        }));
        reshaped += usize::from(remarks(&after).contains("polynomial"));
    }
    assert!(reshaped > 40, "only {reshaped} polynomials were reshaped");
}

#[test]
fn random_sums_keep_their_values() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let (scalar, model) = (
            *rng.choice(&[Scalar::F64, Scalar::I32]).unwrap(),
            [FpModel::CONSISTENT, FpModel::FAST][usize::from(seed % 4 > 0)],
        );
        let before = kernel(Dialect::Numeric, scalar, model, |b, [w, x, y]| {
            let mut factors =
                vec![element(b, w, 0), element(b, w, 1), b.bits(scalar, small(scalar, &mut rng))];
            let totals = repeat(b, 3, &factors.clone()[..2], |b, i, carried| {
                let mut shared = carried.to_vec();
                let next = |offset| {
                    factors.push(load(b, x, i, 2, offset));
                    let is_less = b.arith(Lt, &factors[factors.len() - 2..]);
                    let chosen = b.if_else(is_less, |b, _| {
                        vec![random_sum(b, &factors, &mut shared.clone(), 2, &mut rng)]
                    });
                    shared.extend(chosen);
                    random_sum(b, &factors, &mut shared, 5, &mut rng)
                };
                (0..2).map(next).collect()
            });
            store_all(b, &totals, y);
        });
        let compare =
            if model == FpModel::FAST && scalar.is_float() { assert_equal_unrounded } else { assert_same };
        compare(&before, &fuse(&reassociate(&before, &target("avx2")), &target("avx2")), &mut rng);
        compare(&before, &optimised(&before), &mut rng);
    }
}
