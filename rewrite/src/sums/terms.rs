//! Reads a tree of additions, subtractions and negations that may be reordered as one list of terms, or a
//! tree of multiplications as one list of factors.

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{Arith, Builder, Definition, Function, Kind, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub value: Value,
    pub is_negative: bool,
}

impl Term {
    pub fn positive(value: Value) -> Term {
        Term { value, is_negative: false }
    }

    /// A value, with the negations around it taken into the sign.
    pub fn without_negations(function: &Function, value: Value, is_negative: bool) -> Term {
        let mut term = Term { value, is_negative };
        while let Some(&[value]) = function.operands_of(term.value, Arith::Neg) {
            term = Term { value, is_negative: !term.is_negative };
        }
        term
    }

    /// The value with its sign.
    pub fn emit(self, builder: &mut Builder) -> Value {
        if self.is_negative { builder.arith(Arith::Neg, &[self.value]) } else { self.value }
    }
}

pub struct Sums<'f> {
    pub function: &'f Function,
    pub nesting: Nesting<'f>,
    pub uses: SecondaryMap<Value, u32>,
    /// Multiplications stand in for additions throughout.
    pub(super) are_products: bool,
    /// The results of the additions whose one user is another in the same region.
    is_partial: SecondaryMap<Value, bool>,
}

impl<'f> Sums<'f> {
    pub fn new(function: &'f Function) -> Sums<'f> {
        Sums::of(function, false)
    }

    pub(super) fn of_products(function: &'f Function) -> Sums<'f> {
        Sums::of(function, true)
    }

    fn of(function: &'f Function, are_products: bool) -> Sums<'f> {
        let (nesting, uses) = (Nesting::new(function), function.use_counts());
        let mut sums = Sums { function, nesting, uses, are_products, is_partial: SecondaryMap::new() };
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

    /// In program order.
    pub(super) fn roots(&self) -> impl Iterator<Item = Op> {
        self.function
            .ops_in(&[self.function.body])
            .filter_map(|op| self.root(*self.function[op].results.first()?))
    }

    /// Whether a term is a product that may fuse.
    pub(super) fn is_product(&self, term: Term) -> bool {
        let producer = self.function.producer(term.value);
        producer.is_some_and(|data| data.kind == Arith::Mul.into() && data.model.may_fuse())
    }

    /// How many of the loops around `user` have to compute `value` anew.
    pub(super) fn loops_around(&self, value: Value, user: Op) -> usize {
        let repeats = |&op: &Op| self.function[op].kind.is_loop() && self.nesting.defines(op, value);
        self.nesting.enclosing(user).filter(repeats).count()
    }

    /// From left to right.
    pub fn terms(&self, root: Op) -> Vec<Term> {
        self.walk(root).0
    }

    /// The ops of a sum other than its last.
    pub fn partial_ops(&self, root: Op) -> Vec<Op> {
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
                let flips = matches!(data.kind, Kind::Arith(Arith::Sub | Arith::Neg))
                    && position + 1 == data.operands.len();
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
        if self.are_products {
            return (data.kind == Arith::Mul.into() && data.model.may_reorder()).then_some(op);
        }
        let adds = matches!(data.kind, Kind::Arith(Arith::Add | Arith::Sub | Arith::Neg));
        (adds && (data.model.may_reorder() || !self.function.ty(value).scalar.is_float())).then_some(op)
    }
}
