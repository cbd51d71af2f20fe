//! Conditions that hold until some iteration replaces the carried values, and never again, such as `at < 0`.

use nc_analysis::{Assumptions, Claim, Clause, Poly};
use nc_dialects::{Arith, Builder, Rewriter, Value};

use super::excerpt::{Effects, Excerpt};
use super::looped::{Looped, Slice};
use super::selection::replacement;
use crate::emit::loop_like;

/// Whether a claim on one carried value is false once an iteration of which so much is `known` has replaced that.
pub fn is_latch(looped: &Looped, claim: Claim, known: &Assumptions) -> bool {
    let (function, facts, inside) = (looped.function, looped.facts, looped.ops[0]);
    let replaced = |value: Value| {
        let (when, new) = replacement(looped, looped.carried.iter().position(|&carried| carried == value)?)?;
        when.is_same_as(known).then_some((when, new))
    };
    if let Some((when, new)) = replaced(claim.condition) {
        return when.truth(function, new) == Some(!claim.truth);
    }
    let afterwards = |value: Value| {
        let kept = (!facts.nesting().defines(looped.op, value)).then_some(value);
        Some(facts.exact(replaced(value).map(|(_, new)| new).or(kept)?, inside))
    };
    let excess = |left, right| Some(afterwards(left)? - &afterwards(right)?);
    let is_positive = |poly: Poly| facts.is_non_negative(&(poly - 1), inside);
    match claim.clause(function) {
        Clause::Ordered { left, right, gap } => {
            excess(left, right).is_some_and(|excess| is_positive(excess + gap))
        }
        Clause::Equal(left, right) => {
            excess(left, right).is_some_and(|excess| is_positive(excess.clone()) || is_positive(-excess))
        }
        Clause::Same(_) | Clause::Both(_) | Clause::Either(_) | Clause::Unequal(..) | Clause::Opaque => false,
    }
}

/// Runs the first iteration by itself, in a loop that lets that one win regardless: `at < 0 || key > best`.
pub struct Opening {
    /// What is true of all later iterations.
    later: Assumptions,
}

impl Opening {
    pub fn of(looped: &Looped) -> Option<Opening> {
        let function = looped.function;
        let is_first = |claim: Claim| {
            let ends = [looped.index, function[looped.op].operands[0]];
            matches!(claim.clause(function), Clause::Equal(a, b) if [a, b] == ends || [b, a] == ends)
        };
        (0..looped.carried.len()).find_map(|slot| {
            let known = replacement(looped, slot)?.0;
            let [either] = known.atoms() else { return None };
            let Clause::Either(sides) = either.clause(function) else { return None };
            sides.into_iter().find_map(|side| {
                let later = Assumptions::default().and(function, side.negated())?;
                let [never] = later.atoms() else { return None };
                let is_outermost = looped.source(side.condition).is_none_or(|op| looped.is_unconditional(op));
                let is_over = is_first(never.negated()) || is_latch(looped, never.negated(), &known);
                (is_outermost && is_over).then_some(Opening { later })
            })
        })
    }

    pub fn apply(&self, rewriter: &mut Rewriter, looped: &Looped) -> Vec<Value> {
        let ([start, end], initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        let (runs, nothing) = (rewriter.new.arith(Arith::Lt, &[start, end]), Slice::default());
        let whole = || Excerpt::new(looped, Effects::All, &nothing);
        Builder::if_else_in(rewriter, runs, |rewriter, runs| {
            if !runs {
                return initial.clone();
            }
            let opened = whole().run(rewriter, start, &initial);
            let second = rewriter.new.arith_with(Arith::Add, start, 1);
            loop_like(rewriter, looped.op, [second, end], &opened, |rewriter, index, carried| {
                whole().knowing(&self.later).run(rewriter, index, carried)
            })
        })
    }
}
