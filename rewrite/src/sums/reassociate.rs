//! Orders the terms of each sum that may be reordered: first the invariants, which leave the loop
//! together; then chains of products, each of which can fuse; and last what a recurrence has to wait for.
//! Butterflies, polynomials and products are reshaped before that.

use std::borrow::Cow;

use nc_dialects::{Arith, Function, Op, Scalar, Target, Value};

use super::polynomials::reshape_polynomials;
use super::products::regroup_products;
use super::regroup::Part;
use super::{Regrouping, Sums, Term, is_zero, regroup};
use crate::timing::Timing;

/// The most products in one chain, where other iterations of a loop will run while it waits.
const LONG_CHAIN: usize = 32;

/// The most where nothing hides the wait.
const SHORT_CHAIN: usize = 4;

/// Each round takes one more common factor out of a sum.
const FACTORING_ROUNDS: usize = 3;

pub fn reassociate(function: &Function, target: &Target) -> Function {
    let mut function = Cow::Borrowed(function);
    if function.ops_in(&[function.body]).any(|op| function[op].model.may_reorder()) {
        for _ in 0..FACTORING_ROUNDS {
            let Some(reshaped) = reshape_polynomials(&function, target) else { break };
            function = Cow::Owned(reshaped);
        }
        function = regroup_products(&function).map_or(function, Cow::Owned);
    }
    regroup_sums(&function).unwrap_or_else(|| function.into_owned())
}

fn regroup_sums(function: &Function) -> Option<Function> {
    let sums = Sums::new(function);
    let planner = Planner { sums: &sums, timing: Timing::new(function, &sums.nesting) };
    regroup(
        &sums,
        sums.roots().filter_map(|root| planner.plan(root, sums.nesting.innermost_loop(root))).collect(),
    )
}

struct Planner<'s> {
    sums: &'s Sums<'s>,
    timing: Timing<'s>,
}

impl Planner<'_> {
    fn plan(&self, root: Op, innermost: Option<Op>) -> Option<Regrouping> {
        let function = self.sums.function;
        let total = function[root].results[0];
        let scalar = function.ty(total).scalar;
        let mut terms = self.sums.terms(root);
        let written = terms.len();
        terms.retain(|term| !is_zero(function, term.value));
        if terms.is_empty() || written < 3 {
            return None;
        }
        terms.sort_by_key(|term| term.value);
        let (mut invariant, varying): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|term| self.timing.is_invariant(term.value, innermost));
        let (late, early): (Vec<Term>, Vec<Term>) =
            varying.iter().partition(|term| self.timing.is_late(term.value, innermost));
        let accumulates =
            matches!(late[..], [only] if !self.sums.is_product(only)) && self.sums.uses[total] == 1;
        // Sums of `i64` are mostly indices, which `addresses` takes apart itself.
        if !scalar.is_float() && !accumulates && (invariant.len() < 2 || scalar == Scalar::I64) {
            return None;
        }

        let mut tree = Regrouping::new(root);
        invariant.sort_by_key(|term| {
            (function.constant(term.value).is_none(), self.sums.loops_around(term.value, root))
        });
        let parts: Vec<Part> = invariant.into_iter().map(|term| tree.term(term)).collect();
        let hoisted = tree.chain(parts);
        let (products, plain): (Vec<Term>, Vec<Term>) =
            early.iter().partition(|&&term| self.sums.is_product(term));
        // Starting the chain from the accumulator saves an addition.
        if accumulates && products.len() <= SHORT_CHAIN {
            let start = self.add_up(&mut tree, hoisted, &plain, SHORT_CHAIN);
            self.add_up(&mut tree, start, &[late, products].concat(), SHORT_CHAIN);
            return Some(tree);
        }
        let longest = if innermost.is_some() { LONG_CHAIN } else { SHORT_CHAIN };
        let start = self.add_up(&mut tree, hoisted, &early, longest);
        let (last, late): (Vec<Term>, Vec<Term>) =
            late.iter().partition(|term| self.feeds_back(term.value, total, innermost));
        let start = self.add_up(&mut tree, start, &late, SHORT_CHAIN);
        self.add_up(&mut tree, start, &last, SHORT_CHAIN);
        Some(tree)
    }

    /// Adds the plain terms to `start` in a balanced tree, and then the products in chains.
    fn add_up(
        &self,
        tree: &mut Regrouping,
        start: Option<Part>,
        terms: &[Term],
        longest: usize,
    ) -> Option<Part> {
        let (products, plain): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|&&term| self.sums.is_product(term));
        let plain: Vec<Part> =
            start.into_iter().chain(plain.into_iter().map(|term| tree.term(term))).collect();
        let mut start = tree.balanced(&plain);
        let length = products.len().div_ceil(products.len().div_ceil(longest).max(1)).max(1);
        let mut chains = Vec::new();
        for chunk in products.chunks(length) {
            let parts: Vec<Part> =
                start.take().into_iter().chain(chunk.iter().map(|&term| tree.term(term))).collect();
            chains.extend(tree.chain(parts));
        }
        start.or_else(|| tree.balanced(&chains))
    }

    /// Whether a term is the `total` of the iteration before, or a multiple of it.
    fn feeds_back(&self, term: Value, total: Value, innermost: Option<Op>) -> bool {
        let function = self.sums.function;
        let Some(data) = innermost.map(|op| &function[op]) else { return false };
        let body = &function[data.regions[data.regions.len() - 1]];
        let carried = &body.parameters[body.parameters.len().saturating_sub(data.results.len())..];
        let factors = function.operands_of(term, Arith::Mul).unwrap_or(&[]);
        carried
            .iter()
            .zip(&body.yields)
            .any(|(previous, &next)| next == total && (*previous == term || factors.contains(previous)))
    }
}
