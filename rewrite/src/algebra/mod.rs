//! The passes that apply algebraic rules: those that are always exact, those that a model allows, and those that
//! ranges prove exact. Each kind has an e-graph of its own, and ranges are worked out afresh for the last.
//!
//! As everywhere, the sign and payload of a computed NaN are unspecified, so `x * 1` may become `x`.

mod casts;
mod identities;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use nc_analysis::Ranges;
use nc_dialects::{Function, Target};

use crate::egraph::{Phase, Rule, RuleSet, improve, optimise};

static EXACT: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(rules::all()));
static ALLOWED: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::new(identities::all_but_extremes().filter_map(Rule::by_model)));
static PROVED: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::new(identities::all().filter_map(Rule::by_proof)));
static EXTREMES: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::new(identities::extremes().into_iter().filter_map(Rule::by_model)));

/// No rule matches what a conditional one has offered, so a rewrite that opens the way for another takes a new graph.
const GRAPHS: usize = 3;

macro_rules! phase {
    ($rules:ident, $rounds:literal) => {
        &Phase {
            may_rewrite: |function, data| $rules.may_start_at(function, data),
            is_settled: |_, _| false,
            offers: &[|graph, node| $rules.offer(graph, node)],
            rounds: $rounds,
        }
    };
}

/// Changes no value, for any input and in any model.
pub fn algebra(function: &Function, target: &Target) -> Function {
    optimise(function, target, phase!(EXACT, 4))
}

/// Changes values, as far as each op's model allows.
pub fn identities(function: &Function, target: &Target) -> Function {
    repeat(function, target, |function| improve(function, target, phase!(ALLOWED, 1), None))
}

/// Changes none of the values that the ranges leave possible.
pub fn proved_identities(function: &Function, target: &Target) -> Function {
    if !function.has_type(|ty| ty.scalar.is_float()) {
        return function.clone();
    }
    repeat(function, target, |function| {
        improve(function, target, phase!(PROVED, 1), Some(&Ranges::new(function)))
    })
}

/// Shortens `min` and `max`, which had to commute until they were vectorised and packed.
pub fn extremes(function: &Function, target: &Target) -> Function {
    optimise(function, target, phase!(EXTREMES, 1))
}

fn repeat(function: &Function, target: &Target, step: impl Fn(&Function) -> Option<Function>) -> Function {
    let mut best = None;
    for _ in 0..GRAPHS {
        let Some(better) = step(best.as_ref().unwrap_or(function)) else { break };
        best = Some(algebra(&better, target));
    }
    best.unwrap_or_else(|| function.clone())
}
