//! Computes the `a - t` of a butterfly as `2a - (a + t)`, where `t` is a sum of products.
//!
//! That leaves `t` one user, so its products all fuse into a chain that starts from `a`, and the difference is
//! one more `fma`. A `t` that is a single product needs no help: it fuses into both.
//! This waits until code has been packed, which needs the two halves to be alike.

use nc_dialects::{Arith, Function, Op, Provision, Rewrite, Rewriter, Target, Value, rebuild};
use rustc_hash::FxHashMap;

use super::{Sums, Term, has_fma};
use crate::dce;

/// `None` if there are none.
pub fn shorten_butterflies(function: &Function, target: &Target) -> Option<Function> {
    let sums = Sums::new(function);
    let may_change = |&op: &Op| function[op].model.may_fuse() && function[op].model.may_reorder();
    let of_kind = |kind: Arith| {
        let ops = function.ops_in(&[function.body]).filter(may_change);
        ops.filter(move |&op| function[op].kind == kind.into())
    };
    let additions: FxHashMap<[Value; 2], Op> =
        of_kind(Arith::Add).map(|op| (unordered(&function[op].operands), op)).collect();
    let butterfly = |difference: Op| {
        let data = &function[difference];
        let (&sum, twiddled) = additions.get(&unordered(&data.operands)).zip(sums.root(data.operands[1]))?;
        let (products, fuses) =
            (sums.terms(twiddled), |term: &Term| sums.is_product(*term) && sums.is_only_for(term.value, sum));
        let is_butterfly = sums.uses[data.operands[1]] == 2
            && function[sum].model == data.model
            && sums.nesting.enclosing(sum).next() == sums.nesting.enclosing(difference).next()
            && has_fma(target, function.ty(data.results[0]).scalar)
            && products.len() >= 2
            && products.iter().all(fuses);
        is_butterfly.then(|| [sum, difference].map(|op| (op, (data.operands[0], products.clone()))))
    };
    let halves: FxHashMap<_, _> = of_kind(Arith::Sub).filter_map(butterfly).flatten().collect();
    (!halves.is_empty()).then(|| dce(&rebuild(function, &mut Butterflies { halves })))
}

fn unordered(pair: &[Value]) -> [Value; 2] {
    [pair[0].min(pair[1]), pair[0].max(pair[1])]
}

struct Butterflies {
    /// For the sum and the difference of each: `a`, and the terms of `t`.
    halves: FxHashMap<Op, (Value, Vec<Term>)>,
}

impl Rewrite for Butterflies {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some((a, products)) = self.halves.get(&op) else { return rewriter.copy(op, self) };
        let (data, a) = (&rewriter.old[op], rewriter.get(*a));
        let mut result = a;
        for product in products {
            let operands = [result, rewriter.get(product.value)];
            result = rewriter.new.arith(if product.is_negative { Arith::Sub } else { Arith::Add }, &operands);
        }
        if data.kind == Arith::Sub.into() {
            let builder = &mut rewriter.new;
            builder.remark("computed a butterfly's `a - t` as `2a - (a + t)`", Provision::Reorder);
            let operands = [a, builder.float(builder.ty(a), 2.0), builder.arith(Arith::Neg, &[result])];
            result = builder.arith(Arith::Fma, &operands);
        }
        rewriter.set(data.results[0], result);
    }
}
