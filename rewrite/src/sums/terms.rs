//! Reads a tree of additions, subtractions and negations that may be reordered as one list of terms.

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{Arith, Definition, Function, Kind, Op, Value};

#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub is_negative: bool,
}

impl Term {
    /// A value, with the negations around it taken into the sign.
    pub fn without_negations(function: &Function, value: Value, is_negative: bool) -> Term {
        let mut term = Term { value, is_negative };
        while let Some(&[value]) = function.operands_of(term.value, Arith::Neg) {
            term = Term { value, is_negative: !term.is_negative };
        }
        term
    }
}

pub struct Sums<'f> {
    pub function: &'f Function,
    pub nesting: Nesting<'f>,
    pub uses: SecondaryMap<Value, u32>,
    /// The results of the additions whose one user is another in the same region.
    is_partial: SecondaryMap<Value, bool>,
}

impl<'f> Sums<'f> {
    pub fn new(function: &'f Function) -> Sums<'f> {
        let (nesting, uses) = (Nesting::new(function), function.use_counts());
        let mut sums = Sums { function, nesting, uses, is_partial: SecondaryMap::new() };
        for op in function.ops_within(function.body) {
            if function[op].results.first().and_then(|&result| sums.addition(result)).is_none() {
                continue;
            }
            for &operand in &function[op].operands {
                sums.is_partial[operand] = sums.addition(operand).is_some() && sums.is_only_for(operand, op);
            }
        }
        sums
    }

    /// The last op of the sum that gives `value`, unless that is only part of a longer one.
    pub fn root(&self, value: Value) -> Option<Op> {
        self.addition(value).filter(|_| !self.is_partial[value])
    }

    /// From left to right.
    pub fn terms(&self, root: Op) -> Vec<Term> {
        self.walk(root).0
    }

    /// The ops of a sum other than its last.
    pub(super) fn partial_ops(&self, root: Op) -> Vec<Op> {
        self.walk(root).1
    }

    /// Whether `value` has one use, and is computed in the region of `user`.
    pub(super) fn is_only_for(&self, value: Value, user: Op) -> bool {
        let Definition::Result(op, _) = self.function.definition(value) else { return false };
        self.uses[value] == 1 && self.nesting.enclosing(op).next() == self.nesting.enclosing(user).next()
    }

    fn walk(&self, root: Op) -> (Vec<Term>, Vec<Op>) {
        let signed_operands = |op: Op, is_negative: bool| {
            let data = &self.function[op];
            data.operands.iter().enumerate().rev().map(move |(position, &value)| {
                let flips = data.kind != Arith::Add.into() && position + 1 == data.operands.len();
                Term { value, is_negative: is_negative != flips }
            })
        };
        let (mut terms, mut ops) = (Vec::new(), Vec::new());
        let mut pending: Vec<Term> = signed_operands(root, false).collect();
        while let Some(term) = pending.pop() {
            if let Some(op) = self.addition(term.value).filter(|_| self.is_partial[term.value]) {
                ops.push(op);
                pending.extend(signed_operands(op, term.is_negative));
            } else {
                terms.push(term);
            }
        }
        (terms, ops)
    }

    fn addition(&self, value: Value) -> Option<Op> {
        let Definition::Result(op, _) = self.function.definition(value) else { return None };
        let data = &self.function[op];
        let adds = matches!(data.kind, Kind::Arith(Arith::Add | Arith::Sub | Arith::Neg));
        (adds && (data.model.may_reorder() || !self.function.ty(value).scalar.is_float())).then_some(op)
    }
}
