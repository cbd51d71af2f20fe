//! Conditions: what a check or a branch says of the values that it compares, and the choice between two ways.

use nc_dialects::{Arith, Op, Scalar, Span, Value};
use rustc_hash::FxHashMap;

use super::{Failed, Known, Walker};
use crate::errors::bounds::{Bounds, sum_up};
use crate::errors::linear::{Form, Forms};
use crate::errors::tape::{Id, Kind, Relation, Rounding, Witness};

/// Each is tried on every later sum, so only the first few are kept.
const MOST_CONSTRAINTS: usize = 32;

/// How many comparisons of one condition are looked at.
const MOST_CLAIMS: usize = 16;

#[derive(Default)]
pub struct Scopes {
    /// The node that stands for another while a condition holds.
    narrowed: FxHashMap<Id, Id>,
    undo: Vec<Id>,
    depth: u32,
    /// Forms that the kernel's own checks have shown not to be negative.
    constraints: Vec<Form>,
    forms: Forms,
}

impl Scopes {
    pub fn narrowest(&self, mut id: Id) -> Id {
        while let Some(&narrower) = self.narrowed.get(&id) {
            id = narrower;
        }
        id
    }
}

/// `low` is below `high`, or else at most that.
#[derive(Clone, Copy)]
struct Claim {
    low: Id,
    high: Id,
    is_strict: bool,
}

impl Walker<'_> {
    /// Runs `work`, and then forgets what it has learnt from conditions and what it has read.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (narrowings, reads) = (self.scopes.undo.len(), self.arrays.reads());
        self.scopes.depth += 1;
        let result = work(self);
        self.scopes.depth -= 1;
        self.scopes.undo.drain(narrowings..).for_each(|id| _ = self.scopes.narrowed.remove(&id));
        self.arrays.forget_reads(reads);
        result
    }

    pub(super) fn check(&mut self, condition: Value) -> Result<(), Failed> {
        match self.get(condition) {
            Known::Bits(0) => Err(Failed),
            Known::Bits(_) => Ok(()),
            Known::Node(id) => {
                self.assume(id, true, Witness::Code);
                Ok(())
            }
        }
    }

    /// Narrows what a condition compares, to the end of the scope.
    pub(super) fn assume(&mut self, condition: Id, truth: bool, witness: Witness) {
        for claim in self.claims(condition, truth) {
            let [low, high] = [claim.low, claim.high].map(|id| self.scopes.narrowest(id));
            if witness == Witness::Code && self.scopes.depth == 0 {
                self.constrain(low, high);
            }
            for (old, new) in self.narrowings(Claim { low, high, ..claim }, witness) {
                let (before, after) = (self.tape.state(old), self.tape.state(new));
                let gains = before.computed != after.computed || self.tape[old].unknowns != 0;
                if gains && !self.scopes.narrowed.contains_key(&old) {
                    self.scopes.narrowed.insert(old, new);
                    self.scopes.undo.push(old);
                }
            }
        }
    }

    /// The comparisons that follow from a condition.
    fn claims(&self, condition: Id, truth: bool) -> Vec<Claim> {
        let (mut claims, mut pending) = (Vec::new(), vec![(condition, truth)]);
        for _ in 0..2 * MOST_CLAIMS {
            let Some((id, truth)) = pending.pop() else { break };
            let operands = &self.tape[id].operands;
            let mut claim = |low: usize, is_strict| {
                claims.push(Claim { low: operands[low], high: operands[1 - low], is_strict })
            };
            match (&self.tape[id].kind, truth) {
                (Kind::Op(Arith::Min, _), true) | (Kind::Op(Arith::Max, _), false) => {
                    pending.extend(operands.iter().map(|&operand| (operand, truth)));
                }
                (Kind::Op(Arith::Sub, _), _) => pending.push((operands[1], !truth)),
                (Kind::Compare(op @ (Arith::Lt | Arith::Le)), _) => {
                    claim(usize::from(!truth), (*op == Arith::Lt) == truth)
                }
                (Kind::Compare(op), _) if (*op == Arith::Eq) == truth && operands[0] != operands[1] => {
                    claim(0, false);
                    claim(1, false);
                }
                // A value that is not at the end of its range is inside it.
                (Kind::Compare(_), _) => {
                    let is_below = |low: usize| {
                        let [a, b] = [low, 1 - low].map(|side| self.tape.state(operands[side]));
                        a.exact.hull(a.computed).high <= b.exact.hull(b.computed).low
                            && operands[0] != operands[1]
                    };
                    (0..2).filter(|&low| is_below(low)).for_each(|low| claim(low, true));
                }
                _ => {}
            }
        }
        claims
    }

    /// Each node that a claim says something of, and a node for it that knows so.
    fn narrowings(&mut self, Claim { low, high, is_strict }: Claim, witness: Witness) -> Vec<(Id, Id)> {
        let under_abs =
            self.tape.operands_of(low, Arith::Abs).map(|operands| self.scopes.narrowest(operands[0]));
        let under_abs = under_abs.filter(|&inner| self.tape[inner].scalar.is_real());
        let sides = [(low, high, Relation::Below { is_strict }), (high, low, Relation::Above { is_strict })];
        let all = under_abs.map(|inner| (inner, high, Relation::Inside)).into_iter().chain(sides);
        let varying: Vec<_> =
            all.filter(|&(value, ..)| !matches!(self.tape[value].kind, Kind::Constant(..))).collect();
        let narrow = |(value, bound, relation): (Id, Id, Relation)| {
            let (scalar, span) = (self.tape[value].scalar, self.tape[value].span);
            (value, self.tape.add(Kind::Narrowed(relation, witness), &[value, bound], scalar, span))
        };
        varying.into_iter().map(narrow).collect()
    }

    /// A node for an integer that the code is known to keep within a range.
    pub(super) fn within_range(&mut self, mut id: Id, range: Bounds) -> Id {
        let (scalar, span, is_strict) = (self.tape[id].scalar, self.tape[id].span, false);
        for (end, relation) in
            [(range.low, Relation::Above { is_strict }), (range.high, Relation::Below { is_strict })]
        {
            let computed = self.tape.state(id).computed;
            if computed.low < end && end == range.low || computed.high > end && end == range.high {
                let bound = self.tape.number(end, scalar, span);
                id = self.tape.add(Kind::Narrowed(relation, Witness::Code), &[id, bound], scalar, span);
            }
        }
        id
    }

    /// Notes that the code has found one sum to be at most another.
    fn constrain(&mut self, low: Id, high: Id) {
        let (Scopes { constraints, forms, .. }, tape) = (&mut self.scopes, &self.tape);
        let mut form = forms.of(tape, high).plus(&forms.of(tape, low).scaled(-Bounds::ONE));
        let slack = sum_up(tape.state(low).error, tape.state(high).error);
        form.constant = form.constant + Bounds::point(slack);
        if tape[low].scalar.is_real()
            && slack.is_finite()
            && form.terms.len() > 1
            && constraints.len() < MOST_CONSTRAINTS
        {
            constraints.push(form);
        }
    }

    /// Narrows a sum that is some multiple of a constraint, but for terms that vary less.
    pub(super) fn apply_constraints(&mut self, id: Id) {
        let (Scopes { constraints, forms, .. }, tape) = (&mut self.scopes, &self.tape);
        if constraints.is_empty() || tape[id].unknowns != 0 {
            return;
        }
        let (form, mut range) = (forms.of(tape, id), Bounds::ALL);
        for constraint in constraints.iter() {
            for (atom, own) in &form.terms {
                let Some(factor) = constraint.terms.get(atom).map(|other| own.middle() / other.middle())
                else {
                    continue;
                };
                if factor.is_normal() {
                    let rest = form.clone().plus(&constraint.scaled(Bounds::point(-factor))).range(tape);
                    range = range.meet(rest + Bounds::point(factor) * Bounds::POSITIVE);
                }
            }
        }
        self.tape.confine(id, range);
    }

    pub(super) fn select(&mut self, condition: Id, sides: [Id; 2], span: Span) -> Id {
        let (scalar, state) = (self.tape[sides[0]].scalar, *self.tape.state(condition));
        if let Some(truth) = state.as_known().filter(|_| self.tape[condition].unknowns == 0) {
            return sides[usize::from(truth == 0.0)];
        } else if self.tape.bare(sides[0]) == self.tape.bare(sides[1]) {
            return self.tape.bare(sides[0]);
        } else if let Some(extreme) = self.extreme(condition, sides, span) {
            return extreme;
        }
        let mut operands = vec![condition];
        for witness in [Witness::Both, Witness::One] {
            for (side, truth) in sides.into_iter().zip([true, false]) {
                let mut claims = self.claims(condition, truth);
                // Only if there is one comparison is it known to be close where the two disagree.
                claims.retain(|_| {
                    witness == Witness::Both || state.error > 0.0 && self.is_one_comparison(condition)
                });
                let narrowed = claims.into_iter().fold(side, |side, claim| {
                    let replacements = self.narrowings(claim, witness);
                    self.tape.substitute(side, &replacements)
                });
                operands.push(narrowed);
            }
        }
        self.tape.add(Kind::Select, &operands, scalar, span)
    }

    fn is_one_comparison(&self, condition: Id) -> bool {
        match self.tape[condition].kind {
            Kind::Op(Arith::Sub, _) => self.is_one_comparison(self.tape[condition].operands[1]),
            ref kind => matches!(kind, Kind::Compare(Arith::Lt | Arith::Le)),
        }
    }

    /// A choice of the lesser or the greater of two values has no jump.
    fn extreme(&mut self, condition: Id, sides: [Id; 2], span: Span) -> Option<Id> {
        let [claim] = self.claims(condition, true)[..] else { return None };
        let [compared, picked] =
            [[claim.low, claim.high], sides].map(|pair| pair.map(|id| self.tape.bare(id)));
        let is_same = |a: Id, b: Id| {
            a == b
                || matches!(self.tape.state(a).as_known(), Some(value) if self.tape.state(b).as_known() == Some(value))
        };
        let matches =
            |first: usize| is_same(compared[0], picked[first]) && is_same(compared[1], picked[1 - first]);
        let op = [Arith::Min, Arith::Max]
            [(0..2).find(|&first| self.is_one_comparison(condition) && matches(first))?];
        let scalar = Some(self.tape[sides[0]].scalar).filter(|&scalar| scalar != Scalar::Bool)?;
        let rounding = Rounding {
            may_reorder: self.liberties.reorders || self.liberties.factors,
            ..Rounding::default()
        };
        Some(self.tape.add(Kind::Op(op, rounding), &[claim.low, claim.high], scalar, span))
    }

    pub(super) fn branch(&mut self, op: Op) -> Result<Vec<Known>, Failed> {
        let data = &self.function[op];
        let condition = match self.get(data.operands[0]) {
            Known::Bits(truth) => return self.region(data.regions[usize::from(truth == 0)], &[]),
            Known::Node(id) => id,
        };
        let [if_true, if_false] = [true, false].map(|truth| {
            let marks = self.arrays.mark();
            let results = self.scoped(|walker| {
                walker.assume(condition, truth, Witness::Either);
                walker.region(data.regions[usize::from(!truth)], &[])
            });
            (results, self.arrays.take_since(&marks))
        });
        let ((results, writes), truth) = match (if_true, if_false) {
            ((Ok(first), first_writes), (Ok(second), second_writes)) => {
                self.merge(condition, [first_writes, second_writes], data.span);
                let choose = |((first, second), &result): ((Known, Known), &Value)| {
                    let sides =
                        [first, second].map(|known| self.node_for(known, self.function.ty(result).scalar));
                    let id = self.select(condition, sides, data.span);
                    if first == second { first } else { self.settled(id) }
                };
                return Ok(first.into_iter().zip(second).zip(&data.results).map(choose).collect());
            }
            (taken, (Err(Failed), _)) => (taken, true),
            (_, taken) => (taken, false),
        };
        // Nothing is claimed of a call that fails, in the code or in the source.
        self.assume(condition, truth, Witness::Both);
        self.arrays.restore(writes);
        results
    }
}
