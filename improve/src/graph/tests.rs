//! Tries every rule at random points.

use egg::{ENodeOrVar, Language, PatternAst};
use nc_dialects::Scalar;

use super::facts::Facts;
use super::rules::{REPAIRS, Rule, TIDYING};
use crate::estimate::Estimate;
use crate::table::estimate;
use crate::term::{Node, Terms};

/// `None` if some part is undefined. The variables `?a`, `?b` and so on take the values in turn.
fn evaluate(terms: &Terms, pattern: &PatternAst<Node>, values: &[f64; 26]) -> Option<Estimate> {
    let mut parts: Vec<Estimate> = Vec::new();
    for part in pattern.iter() {
        parts.push(match part {
            ENodeOrVar::Var(name) => {
                Estimate::exact(values[usize::from(name.to_string().as_bytes()[1] - b'a')])
            }
            ENodeOrVar::ENode(node) => {
                estimate(terms, node.head, &Vec::new(), |k| parts[usize::from(node.children()[k])])
            }
        });
    }
    parts.last().copied().filter(|_| parts.iter().all(|part| part.is_finite()))
}

#[test]
fn the_sides_of_each_rule_agree_wherever_the_left_one_is_defined() {
    let (mut terms, mut random) = (Terms::new(Scalar::F64), fastrand::Rng::with_seed(1));
    for row in TIDYING.iter().chain(REPAIRS) {
        let (rule, mut tried) = (Rule::new(row, &mut terms), 0);
        for _ in 0..400 {
            let values: [f64; 26] = std::array::from_fn(|_| 6.0 * random.f64() - 3.0);
            let [a, b] = [0, 1].map(|k| Facts { is_root: true, ..Facts::between(values[k], values[k]) });
            let Some(left) = evaluate(&terms, &rule.patterns[0].ast, &values).filter(|_| (rule.guard)(a, b))
            else {
                continue;
            };
            let right = evaluate(&terms, &rule.to, &values);
            let agrees =
                |right: Estimate| (left.value - right.value).abs() <= 4.0 * (left.error + right.error);
            assert!(right.is_some_and(agrees), "{} is {left:?}, but {} is {right:?}", row.from, row.to);
            tried += 1;
        }
        assert!(tried >= 10, "{} was hardly tried", row.from);
    }
}
