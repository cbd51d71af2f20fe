//! Truncated series, for where no identity removes a cancellation.
//!
//! Nothing here knows where a series converges. Each is judged at the sample points, like any other form.

use egg::{Id, Language};
use nc_dialects::Arith;
use rustc_hash::FxHashMap;

use crate::normal::{Algebra, Depth, Poly};
use crate::ratio::Ratio;
use crate::term::Terms;

/// Where the pivot lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Zero,
    Infinity,
    MinusInfinity,
}

/// The coefficients of `t^low`, `t^(low + 1)` and so on, as far as they are known. The first is not zero.
/// `t` is the pivot, or at an infinity the reciprocal of its magnitude.
#[derive(Clone)]
struct Series {
    low: i32,
    coefficients: Vec<Poly>,
}

/// Beyond this power of `t`, nothing is worked out.
const HIGHEST: i32 = 64;

/// How many terms the forms keep.
const LENGTHS: [usize; 7] = [1, 2, 3, 4, 5, 7, 9];

impl Series {
    const ZERO: Series = Series { low: HIGHEST, coefficients: Vec::new() };

    /// It ends at the first coefficient that could not be computed.
    fn new(low: i32, coefficients: impl Iterator<Item = Option<Poly>>) -> Series {
        let mut coefficients: Vec<Poly> = coefficients.map_while(|known| known).collect();
        let zeros = coefficients.iter().take_while(|coefficient| coefficient.is_zero()).count();
        Series { low: low + zeros as i32, coefficients: coefficients.split_off(zeros) }
    }

    fn end(&self) -> i32 {
        self.low + self.coefficients.len() as i32
    }

    fn at(&self, power: i32) -> Poly {
        usize::try_from(power - self.low).map_or_else(|_| Poly::default(), |k| self.coefficients[k].clone())
    }

    fn plus(&self, other: &Series) -> Series {
        let (low, end) = (self.low.min(other.low), self.end().min(other.end()));
        Series::new(low, (low..end).map(|power| self.at(power).plus(other.at(power))))
    }

    fn negated(&self) -> Series {
        Series { low: self.low, coefficients: self.coefficients.iter().map(Poly::negated).collect() }
    }

    /// The constant term and the rest, unless there is a pole.
    fn split(&self) -> Option<(Poly, Series)> {
        (self.low >= 0 && self.end() > 0).then(|| {
            let low = self.low.max(1);
            (self.at(0), Series::new(low, (low..self.end()).map(|power| Some(self.at(power)))))
        })
    }
}

/// Expands terms in one pivot, at one place.
pub struct Expander<'t> {
    algebra: Algebra<'t>,
    pivot: Id,
    place: Place,
    /// How many coefficients a series starts with. Cancellation uses some up.
    order: usize,
    known: FxHashMap<Id, Series>,
}

impl<'t> Expander<'t> {
    pub fn new(terms: &'t mut Terms, pivot: Id, place: Place, order: usize) -> Expander<'t> {
        Expander {
            algebra: Algebra::new(terms, Depth::Expanded),
            pivot,
            place,
            order,
            known: FxHashMap::default(),
        }
    }

    /// The series of a term, cut off at several lengths.
    pub fn forms(&mut self, term: Id) -> Vec<Id> {
        let series = self.expand(term);
        let flips = self.place == Place::MinusInfinity;
        let parts = (series.low..).zip(&series.coefficients).filter(|(_, part)| !part.is_zero());
        let parts: Vec<(i32, Id)> = parts
            .map_while(|(power, part)| {
                let signed = if flips && power % 2 != 0 { part.negated() } else { part.clone() };
                Some((power, self.algebra.write(&signed)?))
            })
            .collect();
        LENGTHS.iter().filter_map(|&length| self.horner(parts.get(..length)?)).collect()
    }

    fn horner(&mut self, parts: &[(i32, Id)]) -> Option<Id> {
        let (power, sum) = parts.iter().copied().rev().reduce(|(higher, sum), (power, coefficient)| {
            let (terms, pivot) = (&mut *self.algebra.terms, self.pivot);
            let step = (power + 1..higher).fold(pivot, |step, _| terms.apply(Arith::Mul, &[step, pivot]));
            let rest = self.scale(sum, step, self.place == Place::Zero);
            (power, self.algebra.terms.apply(Arith::Add, &[coefficient, rest]))
        })?;
        let grows = (power > 0) == (self.place == Place::Zero);
        Some((0..power.abs()).fold(sum, |sum, _| self.scale(sum, self.pivot, grows)))
    }

    fn scale(&mut self, term: Id, by: Id, multiplies: bool) -> Id {
        let terms = &mut *self.algebra.terms;
        match multiplies {
            true if terms.ratio(term) == Some(Ratio::ONE) => by,
            true => terms.apply(Arith::Mul, &[by, term]),
            false => terms.apply(Arith::Div, &[term, by]),
        }
    }

    /// What has no series is a coefficient, even if it depends on the pivot.
    fn expand(&mut self, term: Id) -> Series {
        if let Some(series) = self.known.get(&term) {
            return series.clone();
        }
        let node = self.algebra.terms[term];
        let series = if term == self.pivot {
            Some(self.pivot_series())
        } else if self.algebra.terms.parts(term).contains(&self.pivot) {
            let operands: Vec<Series> = node.children().iter().map(|&id| self.expand(id)).collect();
            let exponent = node.children().last().and_then(|&last| self.algebra.terms.ratio(last));
            node.op().and_then(|op| self.apply(op, &operands, exponent))
        } else {
            None
        };
        let series = series.filter(|series| series.low.abs() <= HIGHEST).unwrap_or_else(|| {
            let whole = self.algebra.read(term).unwrap_or_else(|| Poly::unknown(term));
            self.constant(whole)
        });
        self.known.insert(term, series.clone());
        series
    }

    fn pivot_series(&self) -> Series {
        let sign = if self.place == Place::MinusInfinity { -1 } else { 1 };
        Series { low: if self.place == Place::Zero { 1 } else { -1 }, ..self.number(Ratio::whole(sign)) }
    }

    fn constant(&self, poly: Poly) -> Series {
        if poly.is_zero() {
            return Series::ZERO;
        }
        let zeros = std::iter::repeat(Poly::default());
        Series { low: 0, coefficients: [poly].into_iter().chain(zeros).take(self.order).collect() }
    }

    fn number(&self, ratio: Ratio) -> Series {
        self.constant(Poly::number(ratio))
    }

    /// `exponent` is the last operand, if that is a number.
    fn apply(&mut self, op: Arith, operands: &[Series], exponent: Option<Ratio>) -> Option<Series> {
        let (a, one) = (&operands[0], self.number(Ratio::ONE));
        Some(match (op, &operands[1..]) {
            (Arith::Neg, []) => a.negated(),
            (Arith::Add, [b]) => a.plus(b),
            (Arith::Sub, [b]) => a.plus(&b.negated()),
            (Arith::Mul, [b]) => self.multiply(a, b),
            (Arith::Fma, [b, c]) => self.multiply(a, b).plus(c),
            (Arith::Div, [b]) => self.divide(a, b)?,
            (Arith::Sqrt, []) => self.power(a, Ratio::HALF)?,
            (Arith::Cbrt, []) => self.power(a, Ratio::new(1, 3)?)?,
            (Arith::Abs | Arith::Hypot, _) => {
                let sum =
                    operands.iter().fold(Series::ZERO, |sum, side| sum.plus(&self.multiply(side, side)));
                self.power(&sum, Ratio::HALF)?
            }
            (Arith::Pow, [_]) if exponent.is_some() => self.power(a, exponent?)?,
            (Arith::Pow, [b]) => {
                let log = self.log(a)?;
                let product = self.multiply(&log, b);
                self.apply(Arith::Exp, &[product], None)?
            }
            (Arith::Log, []) => self.log(a)?,
            (Arith::Log1p, []) if a.low <= 0 => self.log(&a.plus(&one))?,
            (Arith::Expm1, []) if a.low <= 0 => self.apply(Arith::Exp, operands, None)?.plus(&one.negated()),
            (Arith::Tan | Arith::Tanh, []) => {
                let pair =
                    if op == Arith::Tan { [Arith::Sin, Arith::Cos] } else { [Arith::Sinh, Arith::Cosh] };
                let [odd, even] = pair.map(|op| self.apply(op, operands, None));
                self.divide(&odd?, &even?)?
            }
            (Arith::Exp | Arith::Sin | Arith::Cos | Arith::Sinh | Arith::Cosh, []) => {
                self.by_addition(op, a)?
            }
            (Arith::Expm1 | Arith::Log1p | Arith::Atan | Arith::Asin, []) if a.low > 0 => {
                self.compose(a, |k| maclaurin(op, k))?
            }
            _ => return None,
        })
    }

    fn multiply(&mut self, a: &Series, b: &Series) -> Series {
        let length = a.coefficients.len().min(b.coefficients.len());
        let coefficient = |k: usize| {
            let mut pairs = a.coefficients[..=k].iter().zip(b.coefficients[..=k].iter().rev());
            pairs.try_fold(Poly::default(), |sum, (a, b)| sum.plus(self.algebra.multiply(a, b)?))
        };
        Series::new(a.low + b.low, (0..length).map(coefficient))
    }

    fn divide(&mut self, a: &Series, b: &Series) -> Option<Series> {
        let reciprocal = self.algebra.power(b.coefficients.first()?, -1)?;
        let mut found: Vec<Poly> = Vec::new();
        let length = a.coefficients.len().min(b.coefficients.len());
        let coefficient = |k: usize| {
            let mut pairs = found.iter().zip(b.coefficients[1..=k].iter().rev());
            let rest = pairs.try_fold(a.coefficients[k].clone(), |rest, (known, b)| {
                rest.plus(self.algebra.multiply(known, b)?.negated())
            })?;
            found.push(self.algebra.multiply(&rest, &reciprocal)?);
            found.last().cloned()
        };
        Some(Series::new(a.low - b.low, (0..length).map(coefficient)))
    }

    /// The power series with these coefficients, of a series that is zero at `t = 0`.
    fn compose(&mut self, small: &Series, coefficient: impl Fn(i32) -> Option<Ratio>) -> Option<Series> {
        let (mut sum, mut power) = (Series::ZERO, self.number(Ratio::ONE));
        for k in 0.. {
            if power.low >= sum.end() {
                break;
            }
            let factor = self.number(coefficient(k)?);
            if !factor.coefficients.is_empty() {
                sum = sum.plus(&self.multiply(&power, &factor));
            }
            power = self.multiply(&power, small);
        }
        Some(sum)
    }

    /// The first coefficient, and `h` such that the series is its first term times `1 + h`.
    fn normalised(&mut self, series: &Series) -> Option<(Poly, Series)> {
        let first = series.coefficients.first()?.clone();
        let rest = Series::new(1, series.coefficients[1..].iter().cloned().map(Some));
        let small = self.divide(&rest, &self.constant(first.clone()))?;
        Some((first, small))
    }

    fn power(&mut self, base: &Series, exponent: Ratio) -> Option<Series> {
        let low =
            exponent.times(Ratio::whole(base.low.into()))?.integer().filter(|low| low.abs() < HIGHEST)?;
        let (first, small) = self.normalised(base)?;
        let first = if exponent == Ratio::HALF {
            self.algebra.apply(Arith::Sqrt, &[&first])?
        } else {
            self.algebra.apply(Arith::Pow, &[&first, &Poly::number(exponent)])?
        };
        let rest = self.compose(&small, |k| binomial(exponent, k))?;
        Some(self.multiply(&rest, &Series { low, ..self.constant(first) }))
    }

    fn log(&mut self, series: &Series) -> Option<Series> {
        let (first, small) = self.normalised(series)?;
        let pivot = Poly::unknown(self.pivot);
        let magnitude = if self.place == Place::MinusInfinity { pivot.negated() } else { pivot };
        let times = Ratio::whole((series.low * self.pivot_series().low).into());
        let log = self.algebra.apply(Arith::Log, &[&magnitude])?;
        let logs = self.algebra.multiply(&log, &Poly::number(times))?;
        let constant = self.algebra.apply(Arith::Log, &[&first])?.plus(logs)?;
        Some(self.compose(&small, |k| maclaurin(Arith::Log1p, k))?.plus(&self.constant(constant)))
    }

    /// By the addition theorem: `f(c + h)` is `f(c) even(h) + f'(c) odd(h)`.
    fn by_addition(&mut self, op: Arith, series: &Series) -> Option<Series> {
        let (constant, small) = series.split()?;
        let (slope, even, odd) = match op {
            Arith::Sin => (Arith::Cos, Arith::Cos, Arith::Sin),
            Arith::Cos => (Arith::Sin, Arith::Cos, Arith::Sin),
            Arith::Sinh => (Arith::Cosh, Arith::Cosh, Arith::Sinh),
            Arith::Cosh => (Arith::Sinh, Arith::Cosh, Arith::Sinh),
            _ => (op, Arith::Cosh, Arith::Sinh),
        };
        let (value, slope) =
            (self.algebra.apply(op, &[&constant])?, self.algebra.apply(slope, &[&constant])?);
        let slope = if op == Arith::Cos { slope.negated() } else { slope };
        [(value, even), (slope, odd)].into_iter().filter(|(factor, _)| !factor.is_zero()).try_fold(
            Series::ZERO,
            |sum, (factor, op)| {
                let part = self.compose(&small, |k| maclaurin(op, k))?;
                Some(sum.plus(&self.multiply(&part, &self.constant(factor))))
            },
        )
    }
}

fn binomial(top: Ratio, k: i32) -> Option<Ratio> {
    (0..i128::from(k)).try_fold(Ratio::ONE, |product, j| {
        product.times(top.plus(Ratio::whole(-j))?)?.times(Ratio::new(1, j + 1)?)
    })
}

/// The coefficient of the `k`th power in a function's series at zero.
fn maclaurin(op: Arith, k: i32) -> Option<Ratio> {
    let (n, is_odd) = (i128::from(k), k % 2 == 1);
    let sign = |exponent: i32| if exponent % 2 == 0 { 1 } else { -1 };
    let over_factorial = |sign| Ratio::new(sign, (1..=n).try_fold(1, i128::checked_mul)?);
    match (op, is_odd) {
        (Arith::Expm1, _) if k > 0 => over_factorial(1),
        (Arith::Log1p, _) if k > 0 => Ratio::new(-sign(k), n),
        (Arith::Sinh, true) | (Arith::Cosh, false) => over_factorial(1),
        (Arith::Sin, true) | (Arith::Cos, false) => over_factorial(sign(k / 2)),
        (Arith::Atan, true) => Ratio::new(sign(k / 2), n),
        (Arith::Asin, true) => binomial(Ratio::HALF.negated(), k / 2)?.abs().times(Ratio::new(1, n)?),
        _ => Some(Ratio::ZERO),
    }
}
