//! The simplifications that change no value, for any input and in any model.
//!
//! As everywhere, the sign and payload of a computed NaN are unspecified, so `x * 1` may become `x`.

mod casts;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use nc_dialects::{Function, Kind, OpData, Target};

use crate::egraph::{Phase, RuleSet, optimise};

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(rules::all()));

pub fn algebra(function: &Function, target: &Target) -> Function {
    optimise(
        function,
        target,
        &Phase { may_rewrite, offers: &[|graph, node| RULES.offer(graph, node)], rounds: 4 },
    )
}

fn may_rewrite(function: &Function, data: &OpData) -> bool {
    let Kind::Arith(op) = data.kind else { return false };
    RULES.starts_at(op, function.ty(data.operands[op.arity() - 1]).scalar)
}
