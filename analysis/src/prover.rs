//! Proves that a polynomial is not negative, by eliminating its symbols from the latest to the earliest.
//!
//! Each step subtracts a multiple of a known inequality from the goal, as Fourier and Motzkin do, so
//! every success is sound. The search is bounded, so failure proves nothing.

use std::cell::Cell;
use std::rc::Rc;

use nc_dialects::Value;

use crate::poly::gcd;
use crate::{Interval, Poly};

/// How many goals one proof may try.
const FUEL: u32 = 160;
const MAX_DEPTH: u32 = 14;

/// What holds of one symbol, in terms of earlier ones.
#[derive(Clone, Debug)]
pub(crate) struct Known {
    pub range: Interval,
    /// None of these is negative.
    pub relations: Vec<Poly>,
    /// One more relation, which holds if the symbol is positive.
    pub if_positive: Option<Poly>,
    /// The symbol and the polynomial differ by a multiple of the number.
    pub congruences: Vec<(i128, Poly)>,
    /// If there are any, one of them holds.
    pub cases: Vec<Case>,
}

/// A symbol equals `value`, and nothing in `given` is negative.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub value: Poly,
    pub given: Vec<Poly>,
}

impl Known {
    pub fn within(range: Interval) -> Known {
        Known { range, relations: Vec::new(), if_positive: None, congruences: Vec::new(), cases: Vec::new() }
    }

    pub fn renamed(&self, rename: &impl Fn(Value) -> Value) -> Known {
        let all = |polys: &[Poly]| polys.iter().map(|poly| poly.renamed(rename)).collect();
        let case = |case: &Case| Case { value: case.value.renamed(rename), given: all(&case.given) };
        Known {
            range: self.range,
            relations: all(&self.relations),
            if_positive: None,
            congruences: self.congruences.iter().map(|(by, poly)| (*by, poly.renamed(rename))).collect(),
            cases: self.cases.iter().map(case).collect(),
        }
    }

    /// The ends of the range, as relations.
    pub fn ends(&self, symbol: Value) -> [Poly; 2] {
        [Poly::symbol(symbol) - self.range.low, -Poly::symbol(symbol) + self.range.high]
    }
}

/// Reasons from what `K` knows of each symbol.
pub(crate) struct Prover<K> {
    known: K,
    fuel: Cell<u32>,
}

impl<K: Fn(Value) -> Rc<Known>> Prover<K> {
    pub fn new(known: K) -> Prover<K> {
        Prover { known, fuel: Cell::new(FUEL) }
    }

    /// Whether `goal >= 0` follows.
    pub fn proves(&self, goal: Poly) -> bool {
        self.fuel.set(FUEL);
        self.search(goal, 0)
    }

    /// Bounds from the range of each symbol alone.
    pub fn range(&self, poly: &Poly) -> Interval {
        let sum = poly.terms().try_fold(Interval::point(poly.constant_term()), |sum, (monomial, factor)| {
            let mut ranges = monomial.symbols().map(|symbol| (self.known)(symbol).range);
            sum.plus(ranges.try_fold(Interval::point(factor), Interval::times)?)
        });
        sum.filter(|sum| sum.is_within(Interval::UNBOUNDED)).unwrap_or(Interval::UNBOUNDED)
    }

    fn search(&self, goal: Poly, depth: u32) -> bool {
        let goal = self.loosened(goal.reduced());
        let range = self.range(&goal);
        if range.low >= 0 {
            return true;
        }
        let Some(symbol) = goal.latest() else { return false };
        if range.high < 0 || depth == MAX_DEPTH || self.fuel.get() == 0 {
            return false;
        }
        self.fuel.set(self.fuel.get() - 1);
        let known = (self.known)(symbol);
        let (coefficient, _) = goal.split(symbol);
        let sign = [1, -1].into_iter().find(|&sign| self.search(signed(&coefficient, sign), depth + 1));
        let follows_from = |relation: &Poly| {
            let rest = self.cancel(&goal, symbol, sign, relation);
            // A multiple of the goal that is above minus the multiplier is not negative.
            rest.is_some_and(|(rest, multiplier)| self.search(rest + &multiplier - 1, depth + 1))
        };
        known.relations.iter().rev().any(follows_from)
            || known.ends(symbol).iter().any(follows_from)
            || !known.cases.is_empty()
                && known.cases.iter().all(|case| self.holds_in(&goal, symbol, case, depth + 1))
    }

    fn holds_in(&self, goal: &Poly, symbol: Value, case: &Case, depth: u32) -> bool {
        let Some(goal) = goal.substitute(symbol, &case.value) else { return false };
        self.range(&case.value).intersection((self.known)(symbol).range).is_empty()
            || self.search(goal.clone(), depth)
            || case
                .given
                .iter()
                .any(|given| self.search(&goal - given, depth) || self.search(-given.clone() - 1, depth))
    }

    /// `multiplier * poly - k * relation` without `symbol`, and the multiplier, which is positive.
    /// `k` is not negative provided that `sign` is that of the symbol's coefficient in `poly`.
    pub fn cancel(
        &self,
        poly: &Poly,
        symbol: Value,
        sign: Option<i8>,
        relation: &Poly,
    ) -> Option<(Poly, Poly)> {
        let (own, other) = (poly.split(symbol).0, relation.split(symbol).0);
        let [own_scale, other_scale] = [&own, &other].map(|part| gcd(part.content(), part.constant_term()));
        let (multiplier, k) = if own.clone().divided(own_scale) == other.clone().divided(other_scale) {
            (Poly::constant(other_scale), Poly::constant(own_scale))
        } else {
            let multiplier = signed(&other, sign?);
            if self.range(&multiplier).low < 1 {
                return None;
            }
            (multiplier, signed(&own, sign?))
        };
        Some((poly.times(&multiplier)? - &relation.times(&k)?, multiplier))
    }

    /// An equivalent goal with more slack: a multiple of four that is at least -3 is not negative.
    fn loosened(&self, goal: Poly) -> Poly {
        let Some(symbol) = goal.latest() else { return goal };
        let slack = |&(modulus, _): &(i128, Poly)| Some(modulus - 1 - self.remainder(&goal, modulus)?);
        let of_symbol = |symbol| (self.known)(symbol).congruences.iter().filter_map(slack).max();
        let most = of_symbol(symbol).or_else(|| goal.symbols().find_map(of_symbol));
        goal + most.unwrap_or(0)
    }

    /// The value of `poly` modulo a positive number, if that is fixed.
    pub fn remainder(&self, poly: &Poly, modulus: i128) -> Option<i128> {
        let mut poly = poly.clone();
        for _ in 0..MAX_DEPTH {
            let Some(symbol) = poly.latest() else { return Some(poly.constant_term().rem_euclid(modulus)) };
            let (coefficient, rest) = poly.split(symbol);
            let needed = modulus / gcd(gcd(coefficient.content(), coefficient.constant_term()), modulus);
            poly = if needed == 1 {
                rest
            } else {
                let known = (self.known)(symbol);
                let (_, like) = known.congruences.iter().find(|(by, _)| by % needed == 0)?;
                coefficient.times(like)? + &rest
            };
        }
        None
    }
}

fn signed(poly: &Poly, sign: i8) -> Poly {
    if sign < 0 { -poly.clone() } else { poly.clone() }
}
