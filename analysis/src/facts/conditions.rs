//! Conditions as inequalities: what one says if it holds, and whether it must.

use nc_dialects::{Arith, Control, Definition, Kind, Scalar, Value};

use super::Facts;
use crate::Poly;
use crate::nesting::Tick;

/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 48;

/// A `bool` value, and what it is claimed to be.
type Claim = (Value, bool);

enum Clause {
    Same(Claim),
    Both([Claim; 2]),
    Either([Claim; 2]),
    /// `left + gap <= right`
    Ordered {
        left: Value,
        right: Value,
        gap: i128,
    },
    Equal(Value, Value),
    Unequal(Value, Value),
    Opaque,
}

impl Facts<'_> {
    fn clause(&self, (condition, truth): Claim) -> Clause {
        let function = self.function;
        let Definition::Result(op, slot) = function.definition(condition) else { return Clause::Opaque };
        let data = &function[op];
        let connective = |is_and: bool, left, right| {
            let claims = [(left, truth), (right, truth)];
            if is_and == truth { Clause::Both(claims) } else { Clause::Either(claims) }
        };
        if data.kind == Control::If.into() {
            let [if_true, if_false] = [0, 1].map(|side| function[data.regions[side]].yields[slot]);
            return match (function.integer(if_true), function.integer(if_false)) {
                (_, Some(0)) => connective(true, data.operands[0], if_true),
                (Some(1), _) => connective(false, data.operands[0], if_false),
                _ => Clause::Opaque,
            };
        }
        let Kind::Arith(op) = data.kind else { return Clause::Opaque };
        match (op, &data.operands[..]) {
            _ if !data.operands.iter().all(|&operand| self.is_number(operand)) => Clause::Opaque,
            (Arith::Not, &[opposite]) => Clause::Same((opposite, !truth)),
            (Arith::And | Arith::Or, &[left, right]) => connective(op == Arith::And, left, right),
            (Arith::Lt | Arith::Le, &[left, right]) => {
                let (left, right) = if truth { (left, right) } else { (right, left) };
                Clause::Ordered { left, right, gap: ((op == Arith::Lt) == truth).into() }
            }
            (Arith::Eq | Arith::Ne, &[left, right]) if (op == Arith::Eq) == truth => {
                Clause::Equal(left, right)
            }
            (Arith::Eq | Arith::Ne, &[left, right]) => Clause::Unequal(left, right),
            _ => Clause::Opaque,
        }
    }

    /// Simpler claims that all follow from this one, in the order in which they are written.
    pub(super) fn conjuncts(&self, condition: Value, truth: bool) -> Vec<Claim> {
        let (mut found, mut pending) = (Vec::new(), vec![(condition, truth)]);
        for _ in 0..MAX_PARTS {
            let Some(claim) = pending.pop() else { break };
            match self.clause(claim) {
                Clause::Same(inner) => pending.push(inner),
                Clause::Both([first, second]) => pending.extend([second, first]),
                _ => found.push(claim),
            }
        }
        found
    }

    /// Polynomials that are not negative if a comparison has this value.
    pub(super) fn inequalities(&self, comparison: Value, truth: bool, at: Tick) -> Vec<Poly> {
        let difference = |left, right| self.exact_at(right, at) - &self.exact_at(left, at);
        match self.clause((comparison, truth)) {
            Clause::Ordered { left, right, gap } => {
                let (small, large) = (self.before_cast(left), self.before_cast(right));
                if small != left && self.is_below_sign_bit(large, right, at) {
                    vec![self.exact_at(small, at), difference(small, large) - gap]
                } else if large != right && self.proves_non_negative(large, at) {
                    vec![difference(left, large) - gap]
                } else {
                    vec![difference(left, right) - gap]
                }
            }
            Clause::Equal(left, right) => vec![difference(left, right), difference(right, left)],
            Clause::Unequal(left, right) => {
                let mut orders = [difference(left, right), difference(right, left)].into_iter();
                orders
                    .find(|order| self.prover(at).proves(order.clone()))
                    .map(|order| order - 1)
                    .into_iter()
                    .collect()
            }
            Clause::Same(_) | Clause::Both(_) | Clause::Either(_) | Clause::Opaque => Vec::new(),
        }
    }

    pub(super) fn proves_condition(&self, condition: Value, truth: bool, at: Tick) -> bool {
        self.proves_claim((condition, truth), at, &mut { MAX_PARTS })
    }

    fn proves_claim(&self, claim: Claim, at: Tick, parts: &mut usize) -> bool {
        if let Some(known) = self.known(claim.0, at).range.as_point() {
            return known == i128::from(claim.1);
        }
        let Some(fewer) = parts.checked_sub(1) else { return false };
        *parts = fewer;
        let gap = |left, right, gap| self.proves_gap(left, right, gap, at);
        match self.clause(claim) {
            Clause::Same(inner) => self.proves_claim(inner, at, parts),
            Clause::Both(claims) => claims.into_iter().all(|inner| self.proves_claim(inner, at, parts)),
            Clause::Either(claims) => claims.into_iter().any(|inner| self.proves_claim(inner, at, parts)),
            Clause::Ordered { left, right, gap: least } => {
                let (small, large) = (self.before_cast(left), self.before_cast(right));
                if (small, large) == (left, right) {
                    return gap(left, right, least);
                }
                // A negative number turns into one above all that are below the sign bit.
                let is_negative = |value| self.prover(at).proves(-self.exact_at(value, at) - 1);
                self.proves_non_negative(small, at) && gap(small, large, least)
                    || is_negative(large) && self.is_below_sign_bit(small, left, at)
            }
            Clause::Equal(left, right) => {
                self.wrapped_difference(left, right, at) == Some(0)
                    || gap(left, right, 0) && gap(right, left, 0)
            }
            Clause::Unequal(left, right) => {
                self.wrapped_difference(left, right, at).is_some_and(|difference| difference != 0)
                    || gap(left, right, 1)
                    || gap(right, left, 1)
            }
            Clause::Opaque => false,
        }
    }

    /// The bits of `left - right`, if they are constant.
    fn wrapped_difference(&self, left: Value, right: Value, at: Tick) -> Option<u64> {
        let difference = &self.meaning(left, at).poly - &self.meaning(right, at).poly;
        difference.is_constant().then(|| self.function.ty(left).scalar.wrap(difference.constant_term()))
    }

    /// The signed value that an unsigned one is a cast of, with no bit lost, or else the value itself.
    fn before_cast(&self, value: Value) -> Value {
        let scalar = |value| self.function.ty(value).scalar;
        let fits = |source: Scalar, target: Scalar| {
            source.is_signed() && !target.is_signed() && source.bits() <= target.bits()
        };
        match self.function.operands_of(value, Arith::Cast) {
            Some(&[source]) if fits(scalar(source), scalar(value)) => source,
            _ => value,
        }
    }

    /// Whether `value` is from zero to below the sign bit of the type of `like`.
    fn is_below_sign_bit(&self, value: Value, like: Value, at: Tick) -> bool {
        self.bounds_at(value, at).high < self.function.ty(like).scalar.sign_bit().into()
            && self.proves_non_negative(value, at)
    }

    pub(super) fn proves_non_negative(&self, value: Value, at: Tick) -> bool {
        self.known(value, at).range.low >= 0 || self.prover(at).proves(self.exact_at(value, at))
    }

    /// Whether `left + gap <= right`.
    pub(super) fn proves_gap(&self, left: Value, right: Value, gap: i128, at: Tick) -> bool {
        let proves = |[left, right]: &[Poly; 2]| self.prover(at).proves(right - left - gap);
        let exact = [left, right].map(|value| self.exact_at(value, at));
        // What was learnt of a value before it was known not to wrap is held under its own symbol.
        let as_learnt = |value, exact: &Poly| {
            self.known_from_path(value, at).map_or_else(|| exact.clone(), |_| Poly::symbol(value))
        };
        proves(&exact) || {
            let learnt = [as_learnt(left, &exact[0]), as_learnt(right, &exact[1])];
            learnt != exact && proves(&learnt)
        }
    }
}
