//! What is known of each class over the whole domain, for the guards of the rules.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use nc_analysis::{FloatRange, Range};
use nc_dialects::{Arith, ArithShape, FpModel};
use rustc_hash::FxHashMap;

use crate::points::Domain;
use crate::term::{Head, Node, Terms};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Facts {
    pub not_negative: bool,
    pub not_positive: bool,
    /// It is a square root, or a multiple of one, so its square is simpler.
    pub is_root: bool,
    /// The step of the search that made it.
    pub age: usize,
}

impl Facts {
    pub fn between(low: f64, high: f64) -> Facts {
        Facts { not_negative: low >= 0.0, not_positive: high <= 0.0, ..Facts::default() }
    }

    /// Both are true of one class.
    pub fn and(self, other: Facts) -> Facts {
        Facts {
            not_negative: self.not_negative || other.not_negative,
            not_positive: self.not_positive || other.not_positive,
            is_root: self.is_root || other.is_root,
            age: self.age.min(other.age),
        }
    }
}

#[derive(Default)]
pub struct Signs {
    /// For the classes that are made now.
    pub step: usize,
}

impl Analysis<Node> for Signs {
    type Data = Facts;

    fn make(graph: &mut EGraph<Node, Signs>, node: &Node, _: Id) -> Facts {
        let operands = node.children();
        let [a, b] = [0, 1].map(|k| operands.get(k).map_or_else(Facts::default, |&id| graph[id].data));
        let (not_negative, not_positive) = match node.op() {
            Some(Arith::Add) => (a.not_negative && b.not_negative, a.not_positive && b.not_positive),
            Some(Arith::Sub) => (a.not_negative && b.not_positive, a.not_positive && b.not_negative),
            Some(Arith::Mul | Arith::Div) => (
                a.not_negative && b.not_negative
                    || a.not_positive && b.not_positive
                    || graph.find(operands[0]) == graph.find(operands[1]),
                a.not_negative && b.not_positive || a.not_positive && b.not_negative,
            ),
            Some(Arith::Neg) => (a.not_positive, a.not_negative),
            Some(Arith::Abs | Arith::Sqrt | Arith::Hypot | Arith::Exp | Arith::Exp2 | Arith::Cosh) => {
                (true, false)
            }
            Some(Arith::Cbrt | Arith::Expm1 | Arith::Log1p | Arith::Sinh | Arith::Tanh | Arith::Atan) => {
                (a.not_negative, a.not_positive)
            }
            Some(Arith::Pow) => (a.not_negative, false),
            _ => (false, false),
        };
        let is_root = match node.op() {
            Some(Arith::Mul | Arith::Div | Arith::Neg) => a.is_root != b.is_root,
            op => matches!(op, Some(Arith::Sqrt | Arith::Hypot)),
        };
        Facts { not_negative, not_positive, is_root, age: graph.analysis.step }
    }

    fn merge(&mut self, facts: &mut Facts, other: Facts) -> DidMerge {
        let old = std::mem::replace(facts, facts.and(other));
        DidMerge(*facts != old, *facts != other)
    }
}

/// The signs of the parts of a term, from the ranges of its variables, and from its being defined.
pub fn signs(terms: &Terms, root: Id, domain: &Domain) -> Vec<(Id, Facts)> {
    let scalar = terms.format.scalar;
    let (mut ranges, mut signs) = (FxHashMap::<Id, Range>::default(), Vec::new());
    for part in terms.parts(root) {
        let operands = terms[part].children();
        let range = match terms[part].head {
            Head::Variable(k) => {
                Range::Float(FloatRange::between(scalar, domain.bounds[k][0], domain.bounds[k][1]))
            }
            Head::Constant(k) => Range::Float(FloatRange::point(scalar, terms.constants[k].estimate.value)),
            Head::Op(op) if matches!(op.shape(), ArithShape::Same(_)) => {
                let operands: Vec<Range> = operands.iter().map(|operand| ranges[operand]).collect();
                Range::of_op(op, scalar, scalar, FpModel::CONSISTENT, &operands)
            }
            Head::Op(_) => Range::anything(scalar),
        };
        ranges.insert(part, range);
        // A zero may be what rounding has left of a number of either sign.
        let bounds =
            range.float().and_then(FloatRange::bounds).filter(|&(low, high)| low < 0.0 || high > 0.0);
        signs.extend(bounds.map(|(low, high)| (part, Facts::between(low, high))));
        let needs_sign = match terms[part].op() {
            Some(Arith::Pow) => terms.ratio(operands[1]).is_some_and(|power| power.denominator > 1),
            op => matches!(op, Some(Arith::Sqrt | Arith::Log | Arith::Log2 | Arith::Log10)),
        };
        signs.extend(needs_sign.then(|| (operands[0], Facts::between(0.0, f64::INFINITY))));
    }
    signs
}
