//! Conditions as inequalities: what one says if it holds, and whether it must.

use nc_dialects::{Arith, Scalar, Value};

use super::Facts;
use crate::claim::MAX_PARTS;
use crate::nesting::Tick;
use crate::{Claim, Clause, Poly};

impl Facts<'_> {
    /// Polynomials that are not negative if a comparison holds.
    pub(super) fn inequalities(&self, comparison: Claim, at: Tick) -> Vec<Poly> {
        let difference = |left, right| self.exact_at(right, at) - &self.exact_at(left, at);
        match comparison.clause(self.function) {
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
        self.proves_claim(Claim::new(condition, truth), at, &mut { MAX_PARTS })
    }

    fn proves_claim(&self, claim: Claim, at: Tick, parts: &mut usize) -> bool {
        if let Some(known) = self.known(claim.condition, at).range.as_point() {
            return known == i128::from(claim.truth);
        }
        let Some(fewer) = parts.checked_sub(1) else { return false };
        *parts = fewer;
        let gap = |left, right, gap| self.proves_gap(left, right, gap, at);
        match claim.clause(self.function) {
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
