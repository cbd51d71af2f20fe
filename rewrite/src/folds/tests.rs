use fastrand::Rng;
use nc_dialects::Arith::{self, Add, Max, Mul, Sub};
use nc_dialects::{Builder, Dialect, FpModel, Function, Kind, Scalar, Value, Vector};

use super::folds;
use crate::egraph::testing::{
    assert_equal_unrounded, assert_same, element, hot_ops, kernel, load, repeat, store, target, targets,
};
use crate::{dce, vectorise};

/// `y[i]` joins a term for each of so many fields of `x[i]` and `w[i]`, and is then handed to `finish` with them.
fn reduction(
    (scalar, model, fields): (Scalar, FpModel, i64),
    join: Arith,
    term: impl Fn(&mut Builder, [Value; 3]) -> Value,
    finish: impl Fn(&mut Builder, Value, &[Value]) -> Value,
) -> Function {
    kernel(Dialect::Numeric, scalar, model, |b, [w, x, y]| {
        let weights: Vec<Value> = (0..fields).map(|field| element(b, w, field)).collect();
        repeat(b, 32, &[], |b, i, _| {
            let each = |(field, &weight): (i64, &Value)| {
                let [first, second] = [x, w].map(|array| load(b, array, i, fields, field));
                term(b, [first, second, weight])
            };
            let terms: Vec<Value> = (0..).zip(&weights).map(each).collect();
            let total = terms[1..].iter().fold(terms[0], |total, &term| b.arith(join, &[total, term]));
            let result = finish(b, total, &terms);
            store(b, result, y, i, 1, 0);
            Vec::new()
        });
    })
}

fn squared_distance(b: &mut Builder, [first, second, weight]: [Value; 3]) -> Value {
    let difference = b.arith(Sub, &[first, second]);
    let square = b.arith(Mul, &[difference, difference]);
    b.arith(Mul, &[square, weight])
}

/// All but those that repeat the weights.
fn permutes(function: &Function) -> usize {
    let permutes =
        hot_ops(function).into_iter().filter(|data| matches!(data.kind, Kind::Vector(Vector::Permute(_))));
    permutes.filter(|data| function.operands_of(data.operands[0], Vector::Build).is_none()).count()
}

#[test]
fn records_are_folded_with_two_permutes_for_each_halving() {
    let cases = [
        (Scalar::F32, FpModel::FAST, Add),
        (Scalar::F64, FpModel::FAST, Add),
        (Scalar::F32, FpModel::CONSISTENT, Max),
        (Scalar::I16, FpModel::CONSISTENT, Add),
    ];
    for (target, (scalar, model, join)) in
        targets().flat_map(|target| cases.map(|case| (target.clone(), case)))
    {
        for fields in [4, 8, 16] {
            let before = reduction((scalar, model, fields), join, squared_distance, |_, total, _| total);
            let in_lanes = dce(&vectorise(&before, &target).unwrap());
            let after = folds(&in_lanes, &target);
            let compare = if model == FpModel::FAST { assert_equal_unrounded } else { assert_same };
            compare(&before, &after, &mut Rng::with_seed(fields as u64));
            assert_eq!(after.remarks.is_empty(), model != FpModel::FAST);
            assert!(permutes(&after) <= 2 * fields.ilog2() as usize + 1, "{after}");
        }
    }
}

#[test]
fn a_sum_in_its_written_order_or_with_shared_terms_is_left() {
    let avx2 = target("avx2");
    let ordered =
        reduction((Scalar::F32, FpModel::CONSISTENT, 8), Add, squared_distance, |_, total, _| total);
    let with_a_term = |b: &mut Builder, total, terms: &[Value]| b.arith(Mul, &[total, terms[3]]);
    for before in [ordered, reduction((Scalar::F32, FpModel::FAST, 8), Add, squared_distance, with_a_term)] {
        let in_lanes = dce(&vectorise(&before, &avx2).unwrap());
        assert_eq!(permutes(&in_lanes), 16);
        assert_eq!(folds(&in_lanes, &avx2).to_string(), in_lanes.to_string());
    }
}
