//! The code that stands for a division or a square root. Each guard is left out where ranges show it idle.

use nc_analysis::FloatRange;
use nc_dialects::Arith::{Abs, Add, Div, Eq, Fma, Le, Lt, Mul, Neg, Or, Sub};
use nc_dialects::{Builder, Estimate, Scalar, Value, two_to};

/// The part of an ULP that a refined estimate may be off by, before rounding.
const TRUNCATION: f64 = 0.6;

/// Makes ops on one operand. They must be under a model that lets no later pass reorder them.
pub struct Forms<'b> {
    pub builder: &'b mut Builder,
    pub operand: Value,
    pub range: FloatRange,
    pub may_use_fma: bool,
}

/// `a / d` is `a * scale * value`, multiplied in that order.
pub struct Reciprocal {
    pub scale: Option<Value>,
    pub value: Value,
}

impl Forms<'_> {
    /// A divisor near either end of its type is first scaled by a power of two, and so is each dividend. That
    /// over- or underflows only where the quotient does too.
    pub fn reciprocal(&mut self, estimate: Option<Estimate>, may_near_overflow: bool) -> Reciprocal {
        let ty = self.range.scalar();
        let (low, high) = (4.0 * least_normal(ty), two_to(i64::from(ty.highest_exponent()) - 3));
        let (least, most) = self.ordinary_magnitudes();
        let (size, one) = (self.builder.arith(Abs, &[self.operand]), self.number(1.0));
        let mut scale = one;
        if least < low {
            let (low, factor) = (self.number(low), self.number(two_to(i64::from(ty.digits()) + 2)));
            let is_tiny = self.builder.arith(Lt, &[size, low]);
            scale = self.builder.select(is_tiny, factor, scale);
        }
        if most > high {
            let (high, factor) = (self.number(high), self.number(1.0 / 16.0));
            let is_huge = self.builder.arith(Lt, &[high, size]);
            scale = self.builder.select(is_huge, factor, scale);
        }
        let scale = (scale != one).then_some(scale);
        let divisor = scale.map_or(self.operand, |scale| self.builder.arith(Mul, &[self.operand, scale]));
        let value = match estimate {
            None => self.builder.arith(Div, &[one, divisor]),
            Some(estimate) => {
                let guess = self.builder.arith(estimate.op, &[divisor]);
                self.refine(guess, estimate, [divisor, guess], true)
            }
        };
        Reciprocal {
            scale,
            value: if may_near_overflow { self.short_of_overflow(divisor, value) } else { value },
        }
    }

    /// A reciprocal that was rounded up can make infinity of the largest quotient, that of a dividend with the
    /// digits of the float below the divisor. Such a reciprocal gives way to the float below it.
    fn short_of_overflow(&mut self, divisor: Value, reciprocal: Value) -> Value {
        let ty = self.range.scalar();
        let [dividend, smaller] = [divisor, reciprocal].map(|value| {
            let bits = self.builder.bitcast(value, ty.unsigned());
            let below = self.builder.arith_with(Sub, bits, 1);
            self.builder.bitcast(below, ty)
        });
        let (quotient, one) = (self.builder.arith(Mul, &[dividend, reciprocal]), self.number(1.0));
        let is_too_large = self.builder.arith(Le, &[one, quotient]);
        self.builder.select(is_too_large, smaller, reciprocal)
    }

    pub fn inverse_root(&mut self, estimate: Estimate) -> Value {
        let guess = self.guess_inverse_root(estimate);
        let root = self.builder.arith(Mul, &[self.operand, guess]);
        self.refine(guess, estimate, [root, guess], true)
    }

    pub fn root(&mut self, estimate: Estimate) -> Value {
        let guess = self.guess_inverse_root(estimate);
        let root = self.builder.arith(Mul, &[self.operand, guess]);
        let refined = self.refine(root, estimate, [root, guess], false);
        let mut is_own_root = self.builder.boolean(false);
        for (may_occur, special) in
            [(self.range.may_be_zero(), 0.0), (self.range.may_be_infinite(), f64::INFINITY)]
        {
            if may_occur {
                let special = self.number(special);
                let is_special = self.builder.arith(Eq, &[self.operand, special]);
                is_own_root = self.builder.arith(Or, &[is_own_root, is_special]);
            }
        }
        self.builder.select(is_own_root, self.operand, refined)
    }

    fn guess_inverse_root(&mut self, estimate: Estimate) -> Value {
        let ty = self.range.scalar();
        if !estimate.flushes || self.ordinary_magnitudes().0 >= 4.0 * least_normal(ty) {
            return self.builder.arith(estimate.op, &[self.operand]);
        }
        let [low, factor, one] =
            [least_normal(ty), two_to(ty.digits().into()), 1.0].map(|number| self.number(number));
        let is_tiny = self.builder.arith(Lt, &[self.operand, low]);
        let scale = self.builder.select(is_tiny, factor, one);
        let scaled = (0..2).fold(self.operand, |operand, _| self.builder.arith(Mul, &[operand, scale]));
        let guess = self.builder.arith(estimate.op, &[scaled]);
        self.builder.arith(Mul, &[guess, scale])
    }

    /// The product of `factors` would be 1 if the estimate were exact, and is `1 - e`. This multiplies `value` by
    /// as much of the series of `1 / (1 - e)`, or of its root, as the type needs. The first term is Newton's step.
    fn refine(
        &mut self,
        value: Value,
        estimate: Estimate,
        factors: [Value; 2],
        keeps_specials: bool,
    ) -> Value {
        let (one, negated) = (self.number(1.0), self.builder.arith(Neg, &factors[..1]));
        let mut error = self.multiply_add(negated, factors[1], one);
        // Zero times infinity is a NaN. Any positive error leaves the estimate, which is right there.
        if keeps_specials && (self.range.may_be_zero() || self.range.may_be_infinite()) {
            let is_number = self.builder.arith(Lt, &[error, one]);
            error = self.builder.select(is_number, error, one);
        }
        let terms: Vec<Value> =
            series(estimate, self.range.scalar()).into_iter().map(|term| self.number(term)).collect();
        let sum = terms.into_iter().rev().reduce(|sum, term| self.multiply_add(sum, error, term));
        let correction =
            sum.filter(|&sum| sum != one).map_or(error, |sum| self.builder.arith(Mul, &[sum, error]));
        self.multiply_add(value, correction, value)
    }

    fn multiply_add(&mut self, left: Value, right: Value, addend: Value) -> Value {
        if self.may_use_fma {
            return self.builder.arith(Fma, &[left, right, addend]);
        }
        let (op, left) = self.builder.operands_of(left, Neg).map_or((Add, left), |negated| (Sub, negated[0]));
        let product = self.builder.arith(Mul, &[left, right]);
        self.builder.arith(op, &[addend, product])
    }

    /// The least and the greatest that is finite and not zero.
    fn ordinary_magnitudes(&self) -> (f64, f64) {
        self.range.finite().without_zero().magnitudes().unwrap_or((1.0, 1.0))
    }

    fn number(&mut self, number: f64) -> Value {
        self.builder.float(self.range.scalar(), number)
    }
}

/// The coefficients of `e`, `e²` and so on, up to the first term that is too small to matter.
fn series(estimate: Estimate, ty: Scalar) -> Vec<f64> {
    let power = if estimate.is_of_root { 0.5 } else { 1.0 };
    let (error, limit) =
        (two_to(-i64::from(estimate.digits)) / power, TRUNCATION * two_to(-i64::from(ty.digits())));
    let terms = std::iter::successors(Some((1, power)), |&(degree, coefficient)| {
        Some((degree + 1, coefficient * (power + f64::from(degree)) / f64::from(degree + 1)))
    });
    terms
        .take_while(|&(degree, coefficient)| coefficient * error.powi(degree) > limit)
        .map(|term| term.1)
        .collect()
}

fn least_normal(ty: Scalar) -> f64 {
    ty.to_float(1 << (ty.digits() - 1))
}
