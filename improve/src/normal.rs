//! Sums of products, in which like terms and factors cancel at once.
//!
//! Associativity and distribution would find the same forms in the e-graph, but only after it had grown too large.

use std::collections::BTreeMap;

use egg::{Id, Language};
use nc_dialects::Arith;
use rustc_hash::FxHashMap;

use crate::estimate::Estimate;
use crate::ratio::Ratio;
use crate::term::Terms;

/// Terms that are taken as unknowns, with their powers. None is zero, but they may be negative.
type Monomial = BTreeMap<Id, i32>;

/// No coefficient is zero.
#[derive(Clone, Default)]
pub struct Poly(BTreeMap<Monomial, Ratio>);

const MOST_TERMS: usize = 32;
const HIGHEST_POWER: i32 = 32;

impl Poly {
    pub fn number(ratio: Ratio) -> Poly {
        Poly::single(Monomial::new(), ratio)
    }

    pub fn unknown(term: Id) -> Poly {
        Poly::single([(term, 1)].into(), Ratio::ONE)
    }

    fn single(monomial: Monomial, coefficient: Ratio) -> Poly {
        Poly((coefficient != Ratio::ZERO).then_some((monomial, coefficient)).into_iter().collect())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    fn ratio(&self) -> Option<Ratio> {
        let constant = self.0.get(&Monomial::new()).copied().unwrap_or(Ratio::ZERO);
        self.0.keys().all(Monomial::is_empty).then_some(constant)
    }

    pub fn plus(mut self, other: Poly) -> Option<Poly> {
        for (monomial, coefficient) in other.0 {
            let sum = self.0.remove(&monomial).map_or(Some(coefficient), |old| old.plus(coefficient))?;
            self.0.extend((sum != Ratio::ZERO).then_some((monomial, sum)));
        }
        (self.0.len() <= MOST_TERMS).then_some(self)
    }

    pub fn negated(&self) -> Poly {
        Poly(self.0.iter().map(|(monomial, coefficient)| (monomial.clone(), coefficient.negated())).collect())
    }

    /// Times `coefficient`, which is not zero, and `factor` to the power `sign`.
    fn scaled(&self, coefficient: Ratio, factor: &Monomial, sign: i32) -> Option<Poly> {
        let scale = |(monomial, old): (&Monomial, &Ratio)| {
            let mut product = monomial.clone();
            factor.iter().for_each(|(&unknown, power)| *product.entry(unknown).or_default() += sign * power);
            product.retain(|_, power| *power != 0);
            let is_small = product.values().all(|power| power.abs() <= HIGHEST_POWER);
            is_small.then_some((product, old.times(coefficient)?))
        };
        self.0.iter().map(scale).collect::<Option<_>>().map(Poly)
    }

    /// The coefficient and the monomial that all terms share, and what is left of them.
    fn factored(&self) -> Option<(Ratio, Monomial, Poly)> {
        let (last, &leading) = self.0.last_key_value()?;
        let shared = |(&unknown, &power): (&Id, &i32)| {
            let powers = self.0.keys().map(|other| other.get(&unknown).unwrap_or(&0) * power.signum());
            powers.min().filter(|&least| least > 0).map(|least| (unknown, least * power.signum()))
        };
        let common: Monomial = last.iter().filter_map(shared).collect();
        let is_even = self.0.values().all(|coefficient| coefficient.abs() == leading.abs());
        let coefficient = if is_even { leading } else { Ratio::whole(leading.numerator.signum()) };
        let rest = self.scaled(coefficient.power(-1)?, &common, -1)?;
        Some((coefficient, common, rest))
    }
}

/// How far a term is taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A sum inside a product stays whole.
    Collected,
    Expanded,
    /// Also, the functions that are 1 at zero are split into 1 and the rest, so that those ones can cancel.
    Shifted,
}

/// Other forms of a term, equal to it wherever it is defined.
pub fn forms(terms: &mut Terms, term: Id) -> Vec<Id> {
    let mut forms = Vec::new();
    for depth in [Depth::Collected, Depth::Expanded, Depth::Shifted] {
        let mut algebra = Algebra::new(terms, depth);
        let Some(poly) = algebra.read(term) else { continue };
        forms.extend(algebra.write(&poly));
        if depth == Depth::Collected {
            forms.extend(Algebra::new(terms, Depth::Expanded).over_one_denominator(&poly));
        }
    }
    forms.sort_unstable();
    forms.dedup();
    forms.retain(|&form| form != term);
    forms
}

/// Each method gives `None` if the result is too large, or divides by zero.
pub struct Algebra<'t> {
    pub terms: &'t mut Terms,
    depth: Depth,
    known: FxHashMap<Id, Option<Poly>>,
}

impl<'t> Algebra<'t> {
    pub fn new(terms: &'t mut Terms, depth: Depth) -> Algebra<'t> {
        Algebra { terms, depth, known: FxHashMap::default() }
    }

    pub fn read(&mut self, term: Id) -> Option<Poly> {
        if !self.known.contains_key(&term) {
            let poly = self.take_apart(term);
            self.known.insert(term, poly);
        }
        self.known[&term].clone()
    }

    fn take_apart(&mut self, term: Id) -> Option<Poly> {
        let node = self.terms[term];
        let Some(op) = node.op() else {
            return Some(self.terms.ratio(term).map_or_else(|| Poly::unknown(term), Poly::number));
        };
        let exponent = node.children().last().and_then(|&last| self.terms.ratio(last)?.integer());
        let shifts = self.depth == Depth::Shifted;
        match (op, node.children()) {
            (Arith::Neg, &[a]) => Some(self.read(a)?.negated()),
            (Arith::Add, &[a, b]) => self.read(a)?.plus(self.read(b)?),
            (Arith::Sub, &[a, b]) => self.read(a)?.plus(self.read(b)?.negated()),
            (Arith::Mul | Arith::Div | Arith::Fma, &[a, b, ref addend @ ..]) => {
                let [a, b] = [self.read(a)?, self.read(b)?];
                let b = if op == Arith::Div { self.power(&b, -1)? } else { b };
                addend.iter().try_fold(self.multiply(&a, &b)?, |sum, &c| sum.plus(self.read(c)?))
            }
            (Arith::Pow, &[a, _]) if exponent.is_some_and(|power| (-8..=8).contains(&power)) => {
                let base = self.read(a)?;
                self.power(&base, exponent?)
            }
            (Arith::Exp, &[a]) if shifts => {
                Poly::unknown(self.terms.apply(Arith::Expm1, &[a])).plus(Poly::number(Ratio::ONE))
            }
            (Arith::Cos | Arith::Cosh, &[a]) if shifts => {
                let (odd, twice) = if op == Arith::Cos { (Arith::Sin, -2) } else { (Arith::Sinh, 2) };
                let angle = self.read(a)?.scaled(Ratio::HALF, &Monomial::new(), 1)?;
                let angle = self.write(&angle)?;
                let square = [(self.terms.apply(odd, &[angle]), 2)].into();
                Poly::single(square, Ratio::whole(twice)).plus(Poly::number(Ratio::ONE))
            }
            _ => Some(self.value_of(op, node.children()).map_or_else(|| Poly::unknown(term), Poly::number)),
        }
    }

    /// A function of constants, at one of the places where it is plainly rational.
    fn value_of(&self, op: Arith, operands: &[Id]) -> Option<Ratio> {
        let a = self.terms.ratio(operands[0])?;
        let estimate = self.terms.format.apply(op, [a.to_f64(), 0.0, 0.0].map(Estimate::exact));
        let value = Ratio::of_float(estimate.value);
        match op {
            Arith::Abs => Some(a.abs()),
            Arith::Sqrt => value.filter(|root| root.power(2) == Some(a)),
            Arith::Cbrt => value.filter(|root| root.power(3) == Some(a)),
            Arith::Log | Arith::Log2 | Arith::Log10 => (a == Ratio::ONE).then_some(Ratio::ZERO),
            Arith::Pow => (a == Ratio::ONE).then_some(a),
            _ => value.filter(|value| a == Ratio::ZERO && operands.len() == 1 && value.integer().is_some()),
        }
    }

    /// `op` of these polynomials.
    pub fn apply(&mut self, op: Arith, operands: &[&Poly]) -> Option<Poly> {
        let operands = operands.iter().map(|poly| self.write(poly)).collect::<Option<Vec<Id>>>()?;
        let term = self.terms.apply(op, &operands);
        self.read(term)
    }

    pub fn multiply(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        if a.is_zero() || b.is_zero() {
            return Some(Poly::default());
        }
        let whole;
        let [a, b] = if self.depth == Depth::Collected {
            whole = [self.as_product(a)?, self.as_product(b)?];
            whole.each_ref()
        } else {
            [a, b]
        };
        let mut sum = Poly::default();
        for (factor, &coefficient) in &b.0 {
            for (monomial, coefficient) in a.scaled(coefficient, factor, 1)?.0 {
                sum = sum.plus(self.without_roots(monomial, coefficient)?)?;
            }
        }
        Some(sum)
    }

    pub fn power(&mut self, base: &Poly, exponent: i32) -> Option<Poly> {
        let one = Poly::number(Ratio::ONE);
        let factor = if exponent < 0 {
            let (monomial, coefficient) = self.as_product(base)?.0.pop_first()?;
            one.scaled(coefficient.power(-1)?, &monomial, -1)?
        } else {
            base.clone()
        };
        (0..exponent.abs()).try_fold(one, |product, _| self.multiply(&product, &factor))
    }

    /// The same number with at most one term, in which a sum is an unknown.
    fn as_product(&mut self, poly: &Poly) -> Option<Poly> {
        if poly.0.len() <= 1 {
            return Some(poly.clone());
        }
        let (coefficient, common, rest) = poly.factored()?;
        Poly::unknown(self.write(&rest)?).scaled(coefficient, &common, 1)
    }

    /// Cancels powers against the roots that they are taken of.
    fn without_roots(&mut self, mut monomial: Monomial, coefficient: Ratio) -> Option<Poly> {
        let degree = |op| match op {
            Arith::Sqrt | Arith::Abs | Arith::Hypot => Some(2),
            _ => (op == Arith::Cbrt).then_some(3),
        };
        let root = monomial.iter().find_map(|(&unknown, &power)| {
            let degree: i32 = degree(self.terms[unknown].op()?)?;
            (power.abs() >= degree).then_some((unknown, power / degree, power % degree))
        });
        let Some((root, times, left)) = root else { return Some(Poly::single(monomial, coefficient)) };
        monomial.insert(root, left);
        monomial.retain(|_, power| *power != 0);
        let node = self.terms[root];
        let inner = if matches!(node.op(), Some(Arith::Abs | Arith::Hypot)) { 2 } else { 1 };
        let radicand = node.children().iter().try_fold(Poly::default(), |sum, &operand| {
            let operand = self.read(operand)?;
            sum.plus(self.power(&operand, inner)?)
        })?;
        let rest = Poly::single(monomial, coefficient);
        let factor = self.power(&radicand, times)?;
        if rest.ratio() == Some(Ratio::ONE) { Some(factor) } else { self.multiply(&rest, &factor) }
    }

    fn over_one_denominator(&mut self, poly: &Poly) -> Option<Id> {
        let mut denominator = Monomial::new();
        for (&unknown, &power) in poly.0.keys().flatten().filter(|&(_, &power)| power < 0) {
            let most = denominator.entry(unknown).or_default();
            *most = (*most).max(-power);
        }
        if denominator.is_empty() {
            return None;
        }
        let numerator = self.write(&poly.scaled(Ratio::ONE, &denominator, 1)?)?;
        let numerator = self.read(numerator)?;
        let quotient = self.as_product(&numerator)?.scaled(Ratio::ONE, &denominator, -1)?;
        self.write(&quotient)
    }

    /// By Horner's rule, in the unknowns that most terms share.
    pub fn write(&mut self, poly: &Poly) -> Option<Id> {
        if let Some(ratio) = poly.ratio() {
            return Some(self.terms.number(ratio));
        }
        let (coefficient, common, rest) = poly.factored()?;
        if !common.is_empty() || coefficient.abs() != Ratio::ONE {
            let rest = if poly.0.len() > 1 { Some(self.write(&rest)?) } else { None };
            return Some(self.write_product(coefficient, &common, rest));
        }
        let mut counts: BTreeMap<(Id, i32), usize> = BTreeMap::new();
        poly.0
            .keys()
            .flatten()
            .for_each(|(&id, power)| *counts.entry((id, power.signum())).or_default() += 1);
        let (&(unknown, sign), _) = counts.iter().rev().max_by_key(|&(_, count)| count)?;
        let has_it = |monomial: &Monomial| monomial.get(&unknown).is_some_and(|power| power.signum() == sign);
        let (with, without) = poly.0.clone().into_iter().partition(|(monomial, _)| has_it(monomial));
        let mut parts = [Poly(with), Poly(without)];
        let is_negative = |part: &Poly| part.0.values().next_back().is_some_and(|last| last.is_negative());
        parts.sort_by_key(is_negative);
        let [first, second] = parts;
        let (op, second) =
            if is_negative(&second) { (Arith::Sub, second.negated()) } else { (Arith::Add, second) };
        let operands = [self.write(&first)?, self.write(&second)?];
        Some(self.terms.apply(op, &operands))
    }

    fn write_product(&mut self, coefficient: Ratio, monomial: &Monomial, last: Option<Id>) -> Id {
        let (mut above, mut below) = (Vec::new(), Vec::new());
        for (&unknown, &power) in monomial {
            let side = if power > 0 { &mut above } else { &mut below };
            side.extend(std::iter::repeat_n(unknown, power.unsigned_abs() as usize));
        }
        above.extend(last);
        let is_sign = coefficient.abs() == Ratio::ONE && !above.is_empty();
        if !is_sign {
            above.insert(0, self.terms.number(coefficient));
        } else if coefficient.is_negative() {
            above[0] = self.terms.apply(Arith::Neg, &[above[0]]);
        }
        let products = [above, below]
            .map(|factors| factors.into_iter().reduce(|a, b| self.terms.apply(Arith::Mul, &[a, b])));
        let quotient = products.into_iter().flatten().reduce(|a, b| self.terms.apply(Arith::Div, &[a, b]));
        quotient.expect("there is a factor above the line")
    }
}
