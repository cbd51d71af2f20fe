//! Writes out one iteration of a loop, or the part of it that is wanted. What nothing uses is left for `dce`.

use nc_analysis::{Assumptions, Claim};
use nc_dialects::{Arith, Builder, Effect, Kind, Op, OpData, Provision, Rewrite, Rewriter, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::looped::{Looped, Slice};

/// What an excerpt keeps of the stores and the checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effects {
    All,
    /// The stores, and the checks outside the slice.
    OutsideSlice,
    /// The checks of the slice.
    Checked,
    /// None. It finds out whether the checks of the slice would pass, and is safe in any iteration.
    Probed,
}

pub struct Excerpt<'a> {
    looped: &'a Looped<'a>,
    effects: Effects,
    slice: &'a Slice,
    known: Option<&'a Assumptions>,
    /// Those of the known claims that a probe finds out about too.
    pub tested: &'a [Claim],
    /// Ops that have to round alike in every copy, as one copy relies on what another found.
    pub firm: Option<&'a Slice>,
    /// Ops whose results have been given already.
    pub done: FxHashSet<Op>,
    /// What stands for an old value once its op has run.
    pub replaced: FxHashMap<Value, Value>,
    /// Whether all that has been probed so far holds.
    holds: Option<Value>,
}

impl<'a> Excerpt<'a> {
    pub fn new(looped: &'a Looped<'a>, effects: Effects, slice: &'a Slice) -> Excerpt<'a> {
        let (done, replaced) = Default::default();
        Excerpt { looped, effects, slice, known: None, tested: &[], firm: None, done, replaced, holds: None }
    }

    pub fn knowing(self, known: &'a Assumptions) -> Excerpt<'a> {
        Excerpt { known: Some(known), ..self }
    }

    pub fn firm_in(self, slice: &'a Slice) -> Excerpt<'a> {
        Excerpt { firm: Some(slice), ..self }
    }

    /// Gives the next carried values. Any other value outside a branch, or in one that is known to run, is
    /// then mapped.
    pub fn run(&mut self, rewriter: &mut Rewriter, index: Value, carried: &[Value]) -> Vec<Value> {
        self.holds = None;
        rewriter.set_all(self.looped.carried, carried);
        for &claim in self.tested.iter().filter(|claim| self.looped.source(claim.condition).is_none()) {
            self.test(rewriter, claim);
        }
        let mut yields = rewriter.inline(self.looped.region, &[&[index], carried].concat(), self);
        yields.truncate(carried.len());
        yields
    }

    /// After a probe, whether its checks passed and its tested claims held.
    pub fn holds(&self, builder: &mut Builder) -> Value {
        self.holds.unwrap_or_else(|| builder.boolean(true))
    }

    fn test(&mut self, rewriter: &mut Rewriter, claim: Claim) {
        let (condition, builder) = (rewriter.get(claim.condition), &mut rewriter.new);
        let holds = if claim.truth { condition } else { builder.arith(Arith::Not, &[condition]) };
        let so_far = self.holds(builder);
        self.holds = Some(builder.arith(Arith::And, &[so_far, holds]));
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        self.known?.truth(self.looped.function, condition)
    }

    fn check(&mut self, rewriter: &mut Rewriter, op: Op) {
        match (self.effects, self.slice.ops.contains(&op)) {
            (Effects::All, _) | (Effects::OutsideSlice, false) | (Effects::Checked, true) => {
                rewriter.copy(op, self)
            }
            (Effects::Probed, true) => self.test(rewriter, Claim::new(rewriter.old[op].operands[0], true)),
            (Effects::OutsideSlice, true) | (Effects::Checked | Effects::Probed, false) => {}
        }
    }

    fn branch(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, before) = (rewriter.old, self.holds(&mut rewriter.new));
        let data = &old[op];
        let is_probed = |op: Op| old[op].kind.effect() == Effect::Fails && self.slice.ops.contains(&op);
        let results = if let Some(truth) = self.truth(data.operands[0]) {
            rewriter.inline(data.regions[usize::from(!truth)], &[], self)
        } else if self.effects == Effects::Probed && old.ops_in(&data.regions).any(is_probed) {
            let condition = rewriter.get(data.operands[0]);
            let mut results = Builder::if_else_in(rewriter, condition, |rewriter, side| {
                self.holds = Some(before);
                let yields = rewriter.inline(data.regions[usize::from(!side)], &[], self);
                [yields, vec![self.holds(&mut rewriter.new)]].concat()
            });
            self.holds = results.pop();
            results
        } else {
            return rewriter.copy(op, self);
        };
        rewriter.set_all(&data.results, &results);
    }

    /// Runs an op only if all that was probed before it holds.
    fn guarded(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (result, holds) = (rewriter.old[op].results[0], self.holds(&mut rewriter.new));
        let value = Builder::if_else_in(rewriter, holds, |rewriter, holds| {
            if !holds {
                return vec![rewriter.new.bits(rewriter.old.ty(result), 0)];
            }
            rewriter.copy(op, self);
            vec![rewriter.get(result)]
        });
        rewriter.set(result, value[0]);
    }
}

/// Whether a later pass may round an op otherwise in one copy than in another.
pub fn is_loose(data: &OpData) -> bool {
    matches!(data.kind, Kind::Arith(Arith::Add | Arith::Sub | Arith::Mul))
        && (data.model.may_fuse() || data.model.may_reorder())
}

impl Rewrite for Excerpt<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let data = &old[op];
        if is_loose(data) && self.firm.is_some_and(|firm| firm.ops.contains(&op)) {
            rewriter.new.model = data.model.without(Provision::Fuse).without(Provision::Reorder);
        }
        match data.kind.effect() {
            _ if self.done.contains(&op) => return,
            _ if !data.regions.is_empty() => self.branch(rewriter, op),
            Effect::Fails => self.check(rewriter, op),
            Effect::Writes if matches!(self.effects, Effects::Checked | Effects::Probed) => {}
            _ if self.holds.is_some() && !self.looped.is_always_safe(op) => self.guarded(rewriter, op),
            _ => match self.truth(data.operands[0]).filter(|_| data.kind == Arith::Select.into()) {
                Some(truth) => {
                    rewriter.set(data.results[0], rewriter.get(data.operands[2 - usize::from(truth)]))
                }
                None => rewriter.copy(op, self),
            },
        }
        for &result in &data.results {
            if let Some(&claim) = self.tested.iter().find(|claim| claim.condition == result) {
                self.test(rewriter, claim);
            }
            let truth = self.truth(result).filter(|_| old.ty(result) == Type::BOOL);
            let known = truth.map(|truth| rewriter.new.boolean(truth));
            if let Some(value) = known.or(self.replaced.get(&result).copied()) {
                rewriter.set(result, value);
            }
        }
    }
}
