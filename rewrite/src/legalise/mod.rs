//! Expands each op that the target lacks into ops that it has.
//!
//! [`rules`] lists the ways to expand each op, and [`Costs`] picks the cheapest that the target allows.
//! Vectors may still have any length, and masks are vectors of `bool`.

mod binades;
mod bit_count;
mod cast;
mod compare;
mod costs;
mod divide;
mod environment;
mod float;
mod fma;
mod half;
mod integer;
mod lanes;
mod lookup;
mod memory;
mod multiply;
mod native;
mod pairs;
mod retype;
mod rules;
mod shift;
mod site;
mod term;
#[cfg(test)]
pub(crate) mod tests;

use nc_dialects::{FpModel, Function, Op, Rewrite, Rewriter, Target, rebuild};

pub use costs::Costs;
pub(crate) use float::almost_half;
use site::Site;

/// The same function, made only of ops that the target can select once vectors are split.
pub fn legalise(function: &Function, target: &Target) -> Function {
    let mut pass = Expand { costs: Costs::new(target) };
    let spelt_out = environment::spell_out(function, &mut pass.costs);
    let function = spelt_out.as_ref().unwrap_or(function);
    let mut latest = half::hold_as_integers(function, target);
    // An expansion may need expanding in its turn, and so may what the builder folds it into.
    while pass.has_work(latest.as_ref().unwrap_or(function)) {
        latest = Some(rebuild(latest.as_ref().unwrap_or(function), &mut pass));
    }
    latest.unwrap_or_else(|| function.clone())
}

struct Expand<'t> {
    costs: Costs<'t>,
}

impl Expand<'_> {
    fn has_work(&mut self, function: &Function) -> bool {
        function.ops_within(function.body).into_iter().any(|op| {
            rules::may_expand(&function[op].kind) && self.costs.rule(&Site::of(function, op)).is_some()
        })
    }
}

impl Rewrite for Expand<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        if !rules::may_expand(&data.kind) {
            return rewriter.copy(op, self);
        }
        let operands = rewriter.get_all(&data.operands);
        let result = data.results.first().copied();
        let site =
            Site::new(&rewriter.new, &data.kind, &operands, result.map(|value| rewriter.old.ty(value)));
        let Some(rule) = self.costs.rule(&site) else { return rewriter.copy(op, self) };
        // Expansions count on each rounding that they spell out.
        rewriter.new.model = FpModel::CONSISTENT;
        let expanded = term::expand(rule, &site, &operands, &mut rewriter.new, self.costs.target());
        let expanded = expanded.expect("a rule that applied to a site applies to it again");
        if let Some(result) = result {
            rewriter.set(result, expanded);
        }
    }
}
