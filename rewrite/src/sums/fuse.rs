//! Fuses multiplications into the additions that use them, where the model and the target allow.
//!
//! No choice here depends on the number of lanes, so a loop's body and its tail round alike.

use cranelift_entity::SecondaryMap;
use nc_analysis::Nesting;
use nc_dialects::{
    Arith, Definition, Function, Kind, Op, Provision, Rewrite, Rewriter, Scalar, Target, Value, rebuild,
};
use rustc_hash::FxHashMap;

use super::Term;
use super::butterflies::shorten_butterflies;
use crate::dce;

pub fn fuse(function: &Function, target: &Target) -> Function {
    let shortened = shorten_butterflies(function, target);
    let function = shortened.as_ref().unwrap_or(function);
    let ops = function.ops_within(function.body);
    let is_native = |op: Op| has_fma(target, function.ty(function[op].results[0]).scalar);
    let adds = |op: Op| matches!(function[op].kind, Kind::Arith(Arith::Add | Arith::Sub));
    let additions: Vec<Op> = ops
        .iter()
        .copied()
        .filter(|&op| adds(op) && function[op].model.may_fuse() && is_native(op))
        .collect();
    if additions.is_empty() {
        return function.clone();
    }
    let mut pass = Fuse { function, nesting: Nesting::new(function), sides: FxHashMap::default() };

    // A product that something else needs stays anyway, and fusing it would only keep its factors alive.
    let uses = function.use_counts();
    let mut other_uses = uses.clone();
    for &op in &additions {
        for side in (0..2).filter(|&side| pass.has_product(op, side)) {
            release(function, &mut other_uses, function[op].operands[side]);
        }
    }
    for &op in &additions {
        let product = |side| pass.term(op, side).value;
        let sides =
            [1, 0].into_iter().filter(|&side| pass.has_product(op, side) && other_uses[product(side)] == 0);
        if let Some(side) = sides.min_by_key(|&side| uses[product(side)]) {
            pass.sides.insert(op, side);
        }
    }
    dce(&rebuild(function, &mut pass))
}

pub fn has_fma(target: &Target, scalar: Scalar) -> bool {
    target.instructions.cost(&Arith::Fma.into(), &[scalar.into(); 3], &[], Some(scalar.into())).is_some()
}

/// Takes away one use of a value, and of the operand of each negation that is left with none.
fn release(function: &Function, uses: &mut SecondaryMap<Value, u32>, mut value: Value) {
    uses[value] -= 1;
    while let (0, Some(&[operand])) = (uses[value], function.operands_of(value, Arith::Neg)) {
        value = operand;
        uses[value] -= 1;
    }
}

struct Fuse<'f> {
    function: &'f Function,
    nesting: Nesting<'f>,
    /// For each addition that fuses, the operand that is the product.
    sides: FxHashMap<Op, usize>,
}

impl Fuse<'_> {
    fn term(&self, addition: Op, side: usize) -> Term {
        let data = &self.function[addition];
        Term::without_negations(
            self.function,
            data.operands[side],
            side == 1 && data.kind == Arith::Sub.into(),
        )
    }

    /// Whether an operand is a product that may fuse. One from outside the loop is paid for already.
    fn has_product(&self, addition: Op, side: usize) -> bool {
        let value = self.term(addition, side).value;
        let Definition::Result(op, _) = self.function.definition(value) else { return false };
        let data = &self.function[op];
        data.kind == Arith::Mul.into() && data.model.may_fuse() && !self.is_invariant(value, addition)
    }

    fn is_invariant(&self, value: Value, user: Op) -> bool {
        self.nesting.innermost_loop(user).is_some_and(|outer| !self.nesting.defines(outer, value))
    }
}

impl Rewrite for Fuse<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(&side) = self.sides.get(&op) else { return rewriter.copy(op, self) };
        let (product, addend) = (self.term(op, side), self.term(op, 1 - side));
        let factors = self.function.operands_of(product.value, Arith::Mul).expect("the side has a product");
        // Negating an invariant is free even on a target that has no instruction for it.
        let signed = usize::from(self.is_invariant(factors[1], op));
        let factor = |position: usize| Term {
            value: factors[position],
            is_negative: product.is_negative && position == signed,
        };
        let operands = [factor(0), factor(1), addend]
            .map(|term| Term { value: rewriter.get(term.value), ..term }.emit(&mut rewriter.new));
        rewriter.new.remark("fused a multiplication into an addition", Provision::Fuse);
        let fused = rewriter.new.arith(Arith::Fma, &operands);
        rewriter.set(self.function[op].results[0], fused);
    }
}
