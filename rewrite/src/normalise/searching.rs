//! Recognises a `while` that reads memory as it moves a counter towards a limit, and may stop before that.
//! The limit is one of its conditions, or the extent that a bounds check holds the counter to.

use nc_analysis::{Assumptions, Claim, Clause, Facts};
use nc_dialects::{
    Arith, Builder, Control, Effect, For, Memory, Op, RegionRole, Rewrite, Rewriter, Status, Type, Value,
    Verbatim,
};

use super::counted::Counted;

pub(super) struct Searching {
    counted: Counted,
    /// The position of each carried `bool` that ends the loop, and what it is while that goes on.
    flags: Vec<(usize, bool)>,
    /// The condition that gives the limit, unless a check does.
    condition: Option<Claim>,
    /// Whether it is the body that finds out about the limit, and not the test.
    is_in_body: bool,
}

impl Searching {
    pub fn recognise(facts: &Facts, looped: Op) -> Option<Searching> {
        let function = facts.function();
        let data = &function[looped];
        let [test, body] = [0, 1].map(|position| &function[data.regions[position]]);
        let all = || function.ops_in(&data.regions);
        // The test runs once more after the `for`.
        let is_repeatable =
            |op: Op| !matches!(function.effect_of(&function[op]), Effect::Writes | Effect::Environment);
        if test.yields[1..] != test.parameters
            || all().any(|op| function[op].kind.is_loop())
            || !all().any(|op| function[op].kind == Memory::Load.into())
            || !function.ops_in(&data.regions[..1]).all(is_repeatable)
        {
            return None;
        }
        let goes_on = Assumptions::default().and(function, Claim::new(test.yields[0], true))?;
        let flag = |(slot, &carried): (usize, &Value)| {
            let truth = goes_on.truth(function, carried)?;
            (function.integer(data.operands[slot]) == Some(truth.into())).then_some((slot, truth))
        };
        let flags: Vec<(usize, bool)> = test.parameters.iter().enumerate().filter_map(flag).collect();
        let stays = flags.iter().try_fold(Assumptions::default(), |known, &(slot, truth)| {
            known.and(function, Claim::new(body.yields[slot], truth))
        })?;
        let counted = |position: usize, clause| Counted::of(facts, looped, position, clause, &stays);
        let by_condition = [&goes_on, &stays].into_iter().enumerate().find_map(|(position, known)| {
            let mut claims = known.atoms().iter();
            claims
                .find_map(|&claim| Some((counted(position, claim.clause(function))?, Some(claim), position)))
        });
        let by_check = || {
            [test, body].into_iter().enumerate().find_map(|(position, region)| {
                let bounded = |&op: &Op| counted(position, below_extent(facts, op)?).filter(Counted::rises);
                Some((region.ops.iter().find_map(bounded)?, None, position))
            })
        };
        let (counted, condition, position) = by_condition.or_else(by_check)?;
        Some(Searching { counted, flags, condition, is_in_body: position == 1 })
    }

    pub fn rewrite(&self, rewriter: &mut Rewriter, op: Op) -> Vec<Value> {
        let data = &rewriter.old[op];
        let initial = rewriter.get_all(&data.operands);
        let bounds = self.counted.bounds(rewriter, op);
        let types = rewriter.old.types(&data.results);
        let parameters = rewriter.new.open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
        let mut carried = parameters[1..].to_vec();
        self.counted.count(&mut rewriter.new, parameters[0], bounds[0], &initial, &mut carried);
        self.flags.iter().for_each(|&(slot, _)| carried[slot] = initial[slot]);
        let goes_on = rewriter.inline(data.regions[0], &carried, &mut WithinLimit(self.condition))[0];
        let yields = Builder::if_else_in(rewriter, goes_on, |rewriter, goes_on| {
            let next = if goes_on {
                rewriter.inline(data.regions[1], &carried, &mut WithinLimit(self.condition))
            } else {
                carried.clone()
            };
            let builder = &mut rewriter.new;
            let stops = self.flags.iter().fold(builder.boolean(!goes_on), |stops, &(slot, truth)| {
                let is_changed = if truth { builder.arith(Arith::Not, &[next[slot]]) } else { next[slot] };
                builder.arith(Arith::Or, &[stops, is_changed])
            });
            [next, vec![stops]].concat()
        });
        let body = rewriter.new.close(&yields);
        let form = Control::For(For { exits_early: true, ..For::default() });
        let results =
            rewriter.new.push_with_regions(form, &[&bounds, &initial[..]].concat(), &[body], &types);
        self.at_limit(rewriter, op, results)
    }

    /// Runs what the loop still does once the `for` has ended. That stops it, or fails.
    fn at_limit(&self, rewriter: &mut Rewriter, op: Op, carried: Vec<Value>) -> Vec<Value> {
        let [test, body] = [0, 1].map(|position| rewriter.old[op].regions[position]);
        let goes_on = rewriter.inline(test, &carried, &mut Verbatim)[0];
        if !self.is_in_body {
            return carried;
        }
        Builder::if_else_in(rewriter, goes_on, |rewriter, goes_on| {
            if !goes_on {
                return carried.clone();
            }
            let last = rewriter.inline(body, &carried, &mut Verbatim);
            rewriter.inline(test, &last, &mut Verbatim);
            last
        })
    }
}

/// `index < extent`, if an op is the bounds check for that.
fn below_extent(facts: &Facts, op: Op) -> Option<Clause> {
    let function = facts.function();
    let condition = function[op]
        .operands
        .first()
        .filter(|_| function[op].kind == Control::Check(Status::BOUNDS).into())?;
    let &[index, extent] = function.operands_of(*condition, Arith::Lt)? else { return None };
    let signed = |value| function.operands_of(value, Arith::Cast).map(|operands| operands[0]);
    let (left, right) = (signed(index)?, signed(extent).or(function.integer(extent).map(|_| extent))?);
    (function.ty(left) == Type::I64 && facts.bounds(right, op).low >= 0).then_some(Clause::Ordered {
        left,
        right,
        gap: 1,
    })
}

/// Copies the test or the body for a counter that has not reached the limit.
struct WithinLimit(Option<Claim>);

impl Rewrite for WithinLimit {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        match self.0 {
            Some(Claim { condition, truth }) if rewriter.old[op].results[..] == [condition] => {
                let known = rewriter.new.boolean(truth);
                rewriter.set(condition, known);
            }
            _ => rewriter.copy(op, self),
        }
    }
}
