//! Computes the `a - t` of a butterfly as `2a - (a + t)`, where `t` is a sum of products.
//!
//! That leaves `t` one user, so its products all fuse into a chain that starts from `a`, and the difference is
//! one more `fma`. A `t` that is a single product needs no help: it fuses into both.

use nc_dialects::{Arith, Function, Op, Provision, Rewrite, Rewriter, Target, Value, rebuild};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Sums, Term, has_fma};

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
    let is_butterfly = |&difference: &Op| {
        let data = &function[difference];
        let Some(&sum) = additions.get(&unordered(&data.operands)) else { return false };
        let Some(twiddled) = sums.root(data.operands[1]) else { return false };
        let fuses = |term: &Term| sums.is_product(*term) && sums.is_only_for(term.value, sum);
        sums.uses[data.operands[1]] == 2
            && function[sum].model == data.model
            && sums.nesting.enclosing(sum).next() == sums.nesting.enclosing(difference).next()
            && has_fma(target, function.ty(data.results[0]).scalar)
            && matches!(&sums.terms(twiddled)[..], terms @ [_, _, ..] if terms.iter().all(fuses))
    };
    let differences: FxHashSet<Op> = of_kind(Arith::Sub).filter(is_butterfly).collect();
    (!differences.is_empty()).then(|| rebuild(function, &mut Butterflies { differences }))
}

fn unordered(pair: &[Value]) -> [Value; 2] {
    [pair[0].min(pair[1]), pair[0].max(pair[1])]
}

struct Butterflies {
    differences: FxHashSet<Op>,
}

impl Rewrite for Butterflies {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if !self.differences.contains(&op) {
            return rewriter.copy(op, self);
        }
        let data = &rewriter.old[op];
        let operands = rewriter.get_all(&data.operands);
        let builder = &mut rewriter.new;
        builder.remark("computed a butterfly's `a - t` as `2a - (a + t)`", Provision::Reorder);
        let (sum, two) = (builder.arith(Arith::Add, &operands), builder.float(builder.ty(operands[0]), 2.0));
        let negated = builder.arith(Arith::Neg, &[sum]);
        let difference = builder.arith(Arith::Fma, &[operands[0], two, negated]);
        rewriter.set(data.results[0], difference);
    }
}
