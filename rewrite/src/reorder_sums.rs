//! Turns the sums and products that may be reordered into plain loops. Their terms can then fuse into
//! the running total, and the vectoriser may keep as many partial results as suits the target.

use nc_dialects::{
    Arith, Builder, Control, Function, Kind, Op, Provision, Rewrite, Rewriter, Value, rebuild,
};

pub fn reorder_sums(function: &Function) -> Function {
    rebuild(function, &mut ReorderSums)
}

struct ReorderSums;

impl Rewrite for ReorderSums {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let data = &old[op];
        match data.kind {
            Kind::Control(Control::Reduce(combine)) if data.model.may_reorder() => {
                rewriter.new.remark("gave up the fixed order of a `sum` or `prod`", Provision::Reorder);
                let empty = if combine == Arith::Add { 0.0 } else { 1.0 };
                let initial: Vec<Value> =
                    data.results.iter().map(|&total| rewriter.new.float(old.ty(total), empty)).collect();
                let totals = self.axis(rewriter, op, combine, &[], &initial);
                rewriter.set_all(&data.results, &totals);
            }
            _ => rewriter.copy(op, self),
        }
    }
}

impl ReorderSums {
    /// Joins to `totals` every term whose first indices are `outer`.
    fn axis(
        &mut self,
        rewriter: &mut Rewriter,
        op: Op,
        combine: Arith,
        outer: &[Value],
        totals: &[Value],
    ) -> Vec<Value> {
        let data = &rewriter.old[op];
        let Some(&count) = data.operands.get(outer.len()) else {
            let terms = rewriter.inline(data.regions[0], outer, self);
            return totals
                .iter()
                .zip(terms)
                .map(|(&total, term)| rewriter.new.arith(combine, &[total, term]))
                .collect();
        };
        let bounds = [rewriter.new.index(0), rewriter.get(count), rewriter.new.index(1)];
        Builder::for_loop_in(rewriter, bounds, totals, |rewriter, index, totals| {
            self.axis(rewriter, op, combine, &[outer, &[index]].concat(), totals)
        })
    }
}
