//! Polynomials over integer values, in a canonical form.

use std::fmt;
use std::ops::{Add, Neg, Sub};

use cranelift_entity::EntityRef;
use nc_dialects::{Arith, Builder, Scalar, Value};

const MAX_DEGREE: usize = 4;
const MAX_TERMS: usize = 24;
/// Products stay below this, which leaves sums room not to overflow.
const MAX_COEFFICIENT: u128 = 1 << 110;

/// A product of symbols. It holds each one's number plus one, highest first, and then zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Monomial([u32; MAX_DEGREE]);

impl Monomial {
    fn of(symbols: impl IntoIterator<Item = Value>) -> Option<Monomial> {
        let mut numbers = [0; MAX_DEGREE];
        for (position, symbol) in symbols.into_iter().enumerate() {
            *numbers.get_mut(position)? = symbol.as_u32() + 1;
        }
        numbers.sort_unstable_by(|a, b| b.cmp(a));
        Some(Monomial(numbers))
    }

    /// Its factors, a square's twice.
    pub fn symbols(self) -> impl Iterator<Item = Value> {
        self.0.into_iter().take_while(|&number| number != 0).map(|number| Value::new(number as usize - 1))
    }

    fn divided_by(self, symbol: Value) -> Option<Monomial> {
        let found = self.symbols().position(|factor| factor == symbol)?;
        let mut numbers = self.0;
        numbers.copy_within(found + 1.., found);
        numbers[MAX_DEGREE - 1] = 0;
        Some(Monomial(numbers))
    }
}

/// A polynomial with integer coefficients. Each *symbol* is an integer or `bool` value, and stands for
/// the number that it holds in its own type. The arithmetic here is exact: nothing wraps.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Poly {
    constant: i128,
    /// Sorted, with no zero coefficient and no empty monomial.
    terms: Vec<(Monomial, i128)>,
}

impl Poly {
    pub fn constant(value: impl Into<i128>) -> Poly {
        Poly { constant: value.into(), terms: Vec::new() }
    }

    pub fn symbol(value: Value) -> Poly {
        Poly { constant: 0, terms: Monomial::of([value]).map(|monomial| (monomial, 1)).into_iter().collect() }
    }

    /// The sum of these terms, given in any order.
    fn sum(mut terms: Vec<(Monomial, i128)>) -> Poly {
        terms.sort_unstable_by_key(|&(monomial, _)| monomial);
        terms.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 += if same { next.1 } else { 0 };
            same
        });
        let constant = terms.first().filter(|term| term.0 == Monomial::default()).map_or(0, |term| term.1);
        terms.retain(|&(monomial, coefficient)| coefficient != 0 && monomial != Monomial::default());
        Poly { constant, terms }
    }

    /// The value, if there are no symbols and it fits an `i64`.
    pub fn as_constant(&self) -> Option<i64> {
        self.is_constant().then(|| self.constant.try_into().ok()).flatten()
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn constant_term(&self) -> i128 {
        self.constant
    }

    pub fn without_constant(&self) -> Poly {
        Poly { constant: 0, terms: self.terms.clone() }
    }

    /// Each product of symbols with its coefficient. The constant term is not among them.
    pub fn terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        self.terms.iter().copied()
    }

    fn all_terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        self.terms().chain([(Monomial::default(), self.constant)])
    }

    /// The symbols of each term in turn, so one may come more than once.
    pub fn symbols(&self) -> impl Iterator<Item = Value> {
        self.terms().flat_map(|(monomial, _)| monomial.symbols())
    }

    pub fn mentions(&self, symbol: Value) -> bool {
        self.symbols().any(|other| other == symbol)
    }

    /// The symbol that was made last, and so is defined in terms of the others if at all.
    pub(crate) fn latest(&self) -> Option<Value> {
        self.terms.last()?.0.symbols().next()
    }

    /// `(coefficient, rest)` for which this is `coefficient * symbol + rest`. The rest does not mention
    /// the symbol, and the coefficient does only if it is squared.
    pub fn split(&self, symbol: Value) -> (Poly, Poly) {
        let (mut coefficient, mut rest) = (Vec::new(), Poly::constant(self.constant));
        for (monomial, factor) in self.terms() {
            match monomial.divided_by(symbol) {
                Some(quotient) => coefficient.push((quotient, factor)),
                None => rest.terms.push((monomial, factor)),
            }
        }
        (Poly::sum(coefficient), rest)
    }

    /// The product, unless it has too high a degree, too many terms or too large a coefficient.
    pub fn times(&self, other: &Poly) -> Option<Poly> {
        let mut terms = Vec::with_capacity((self.terms.len() + 1) * (other.terms.len() + 1));
        for (left, a) in self.all_terms() {
            for (right, b) in other.all_terms() {
                let coefficient =
                    a.checked_mul(b).filter(|product| product.unsigned_abs() < MAX_COEFFICIENT)?;
                if coefficient != 0 {
                    terms.push((Monomial::of(left.symbols().chain(right.symbols()))?, coefficient));
                }
            }
        }
        Some(Poly::sum(terms)).filter(|product| product.terms.len() <= MAX_TERMS)
    }

    pub fn scaled(&self, factor: impl Into<i128>) -> Option<Poly> {
        self.times(&Poly::constant(factor))
    }

    /// This with `replacement` in the place of `symbol`.
    pub fn substitute(&self, symbol: Value, replacement: &Poly) -> Option<Poly> {
        if !self.mentions(symbol) {
            return Some(self.clone());
        }
        let (coefficient, rest) = self.split(symbol);
        Some(coefficient.substitute(symbol, replacement)?.times(replacement)? + &rest)
    }

    pub(crate) fn renamed(&self, rename: impl Fn(Value) -> Value) -> Poly {
        let term = |(monomial, coefficient): (Monomial, i128)| {
            Some((Monomial::of(monomial.symbols().map(&rename))?, coefficient))
        };
        Poly::sum(self.all_terms().filter_map(term).collect())
    }

    /// This without the terms that `divisor` divides, if that is a single term itself.
    pub(crate) fn without_multiples_of(mut self, divisor: &Poly) -> Poly {
        let terms: Vec<(Monomial, i128)> = divisor.all_terms().filter(|&(_, factor)| factor != 0).collect();
        if let [(by, factor)] = terms[..] {
            self.terms.retain(|&(monomial, coefficient)| {
                coefficient % factor != 0 || by.symbols().try_fold(monomial, Monomial::divided_by).is_none()
            });
        }
        self
    }

    /// Whether it is small enough to stand for a value: few terms, and coefficients that fit an `i64`.
    pub(crate) fn is_modest(&self) -> bool {
        self.terms.len() <= MAX_TERMS / 2 && self.all_terms().all(|(_, factor)| i64::try_from(factor).is_ok())
    }

    /// The greatest common divisor of the coefficients of the symbols. Zero for a constant.
    pub(crate) fn content(&self) -> i128 {
        self.terms().fold(0, |divisor, (_, coefficient)| gcd(divisor, coefficient))
    }

    /// Divides each term by `divisor`, rounding down.
    pub(crate) fn divided(mut self, divisor: i128) -> Poly {
        if divisor > 1 {
            self.constant = self.constant.div_euclid(divisor);
            self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient /= divisor);
        }
        self
    }

    /// The simplest polynomial that is negative for the same integers as this one.
    pub(crate) fn reduced(self) -> Poly {
        let content = self.content();
        self.divided(content)
    }

    /// Computes the value modulo 2^64, as an `i64`, with `map` giving the builder's value for each symbol.
    /// What belongs to outer loops is summed first, so that the builder hoists it. The constant comes
    /// last, so that neighbouring addresses share the rest.
    pub fn emit(&self, builder: &mut Builder, map: impl Fn(Value) -> Value) -> Value {
        self.renamed(map).emit_own(builder)
    }

    fn emit_own(&self, builder: &mut Builder) -> Value {
        let Some(innermost) = self.symbols().max_by_key(|&symbol| (builder.depth(symbol), symbol)) else {
            return builder.index(self.constant as i64);
        };
        let (coefficient, rest) = self.split(innermost);
        let subtracts = !rest.is_constant() && coefficient.all_terms().all(|(_, factor)| factor <= 0);
        let rest = rest.without_constant().emit_own(builder);
        let factor = if subtracts { -coefficient } else { coefficient }.emit_own(builder);
        let symbol = builder.cast(innermost, Scalar::I64);
        let product = builder.arith(Arith::Mul, &[symbol, factor]);
        let sum = builder.arith(if subtracts { Arith::Sub } else { Arith::Add }, &[rest, product]);
        builder.arith_with(Arith::Add, sum, self.constant as i64)
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Add<&Poly> for Poly {
    type Output = Poly;

    fn add(mut self, other: &Poly) -> Poly {
        self.terms.extend(&other.terms);
        Poly::sum(self.terms) + (self.constant + other.constant)
    }
}

impl Sub<&Poly> for Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        -(-self + other)
    }
}

impl Add<&Poly> for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        self.clone() + other
    }
}

impl Sub<&Poly> for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        self.clone() - other
    }
}

impl Add<i128> for Poly {
    type Output = Poly;

    fn add(self, constant: i128) -> Poly {
        Poly { constant: self.constant + constant, ..self }
    }
}

impl Sub<i128> for Poly {
    type Output = Poly;

    fn sub(self, constant: i128) -> Poly {
        self + -constant
    }
}

impl Neg for Poly {
    type Output = Poly;

    fn neg(mut self) -> Poly {
        self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient = -*coefficient);
        Poly { constant: -self.constant, ..self }
    }
}

impl fmt::Debug for Poly {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for &(monomial, coefficient) in self.terms.iter().rev() {
            write!(out, "{coefficient}")?;
            monomial.symbols().try_for_each(|symbol| write!(out, "*{symbol}"))?;
            out.write_str(" + ")?;
        }
        write!(out, "{}", self.constant)
    }
}
