//! What can be seen of an integer from the few ops that lead to it.

use std::collections::BTreeMap;

use nc_dialects::{Arith, Diagnostic, Scalar, Status, Value};

use super::lessons::{Class, Lesson};
use super::{Lowered, Lowering, Stop};
use crate::ast::Expr;

/// How many ops back from a value these functions look.
pub const HORIZON: u32 = 8;

/// The most terms that a product of two sums is multiplied out to.
const MOST_TERMS: usize = 8;

/// The coefficient, never zero, of each sorted list of factors. Coefficients wrap as `i64` does.
type Polynomial = BTreeMap<Vec<Value>, i64>;

fn collect_terms(terms: impl IntoIterator<Item = (Vec<Value>, i64)>) -> Polynomial {
    let mut sum = Polynomial::new();
    for (mut factors, coefficient) in terms {
        factors.sort_unstable();
        let total = sum.entry(factors).or_default();
        *total = total.wrapping_add(coefficient);
    }
    sum.retain(|_, coefficient| *coefficient != 0);
    sum
}

fn scaled(polynomial: Polynomial, by: i64) -> impl Iterator<Item = (Vec<Value>, i64)> {
    polynomial.into_iter().map(move |(factors, coefficient)| (factors, coefficient.wrapping_mul(by)))
}

impl<'p> Lowering<'p> {
    /// A scalar of any integer type. `role` names it in errors.
    pub(super) fn integer(&mut self, expr: &'p Expr, role: &str) -> Lowered<Value> {
        let data = self.scalar_operand(expr, role)?;
        self.demand(data.element, Class::Integer, role, expr)?;
        Ok(self.number(&data).re)
    }

    /// An integer as an `i64`.
    pub(super) fn bound(&mut self, expr: &'p Expr, role: &str) -> Lowered<Value> {
        self.integer(expr, role).map(|value| self.widen(value))
    }

    /// A `u64` that is too large gives the highest `i64`, so that it does not turn negative.
    pub(super) fn widen(&mut self, mut value: Value) -> Value {
        if self.builder.ty(value).scalar == Scalar::U64 {
            value = self.builder.arith_with(Arith::Min, value, i64::MAX);
        }
        self.builder.cast(value, Scalar::I64)
    }

    pub(super) fn constant_integer(&mut self, expr: &'p Expr, role: &str) -> Lowered<i64> {
        let value = self.bound(expr, role)?;
        self.builder.integer(value).ok_or_else(|| {
            let error = Diagnostic::new(format!("{role} must be a constant"));
            self.not_constant(error.label(expr.span, "known only at run time"))
        })
    }

    pub(super) fn arith(&mut self, op: Arith, first: Value, second: Value) -> Value {
        self.builder.arith(op, &[first, second])
    }

    /// Checks a comparison at run time.
    pub(super) fn require(&mut self, comparison: Arith, first: Value, second: Value, status: Status) {
        let holds = self.arith(comparison, first, second);
        self.builder.check(holds, status);
    }

    /// Reports code that fails whenever it runs. If only unrolling made it so, and a run-time condition
    /// may keep it from running, the next walk does not unroll.
    pub(super) fn always_fails(&mut self, error: Diagnostic) -> Stop {
        for &(comprehension, regions) in &self.walk.unrolling {
            if regions < self.walk.flow.regions {
                self.lessons.learn(Lesson::Roll, comprehension);
            }
        }
        self.report(error)
    }

    fn polynomial(&self, value: Value, horizon: u32) -> Polynomial {
        if let Some(constant) = self.builder.integer(value) {
            return collect_terms([(Vec::new(), constant)]);
        }
        let of = |operand| self.polynomial(operand, horizon - 1);
        let width = self.builder.ty(value).scalar.bits().into();
        let expanded = match self.builder.arith_of(value).filter(|_| horizon > 0) {
            Some((Arith::Add, &[first, second])) => {
                Some(collect_terms(of(first).into_iter().chain(of(second))))
            }
            Some((Arith::Sub, &[first, second])) => Some(self.subtracted(first, second, horizon - 1)),
            Some((Arith::Neg, &[operand])) => Some(collect_terms(scaled(of(operand), -1))),
            Some((Arith::Shl, &[operand, by])) if let Some(by) = self.builder.integer(by) => {
                Some(collect_terms(scaled(of(operand), 1 << by.rem_euclid(width))))
            }
            Some((Arith::Mul, &[first, second])) => {
                let (first, second) = (of(first), of(second));
                let is_small = first.len() * second.len() <= MOST_TERMS;
                let times_second = |(factors, by): (Vec<Value>, i64)| {
                    scaled(second.clone(), by).map(move |(more, by)| ([&factors[..], &more].concat(), by))
                };
                is_small.then(|| collect_terms(first.into_iter().flat_map(times_second)))
            }
            _ => None,
        };
        expanded.unwrap_or_else(|| collect_terms([(vec![value], 1)]))
    }

    fn subtracted(&self, first: Value, second: Value, horizon: u32) -> Polynomial {
        let [first, second] = [first, second].map(|value| self.polynomial(value, horizon));
        collect_terms(first.into_iter().chain(scaled(second, -1)))
    }

    /// `first - second` in wrapping arithmetic, if that is a constant.
    pub(super) fn difference(&self, first: Value, second: Value) -> Option<i64> {
        if first == second {
            return Some(0);
        }
        let sum = self.subtracted(first, second, HORIZON);
        sum.keys().all(Vec::is_empty).then(|| sum.into_values().next().unwrap_or(0))
    }

    /// `end - start` for two `i64`, without the terms that cancel: `k` for `i * k..(i + 1) * k`.
    pub(super) fn distance(&mut self, start: Value, end: Value) -> Value {
        let zero = self.builder.index(0);
        if start == zero {
            return end;
        }
        self.evaluated(self.subtracted(end, start, HORIZON))
    }

    /// `value / divisor` without a division, if the divisor is positive and divides every term but the
    /// constant: `n` for `(2 * n + 1) / 2`. The value must not be negative.
    pub(super) fn plain_quotient(&mut self, value: Value, divisor: i64) -> Option<Value> {
        let divided = |(factors, coefficient): (Vec<Value>, i64)| {
            (factors.is_empty() || coefficient % divisor == 0)
                .then(|| (factors, coefficient.div_euclid(divisor)))
        };
        let terms: Option<Vec<_>> = self.polynomial(value, HORIZON).into_iter().map(divided).collect();
        let quotient = self.evaluated(collect_terms(terms?));
        // Otherwise the value may have wrapped where the quotient has not.
        let (low, high) = self.range(quotient);
        ((low.abs().max(high) + 1) * i128::from(divisor) <= i64::MAX.into()).then_some(quotient)
    }

    fn evaluated(&mut self, polynomial: Polynomial) -> Value {
        let zero = self.builder.index(0);
        let mut terms: Vec<_> = polynomial.into_iter().collect();
        // With negative terms late nothing is negated, and the builder can fold a constant that is last.
        terms.sort_by_key(|(factors, coefficient)| (factors.is_empty(), *coefficient < 0));
        terms.into_iter().fold(zero, |sum, (factors, coefficient)| {
            let [term, coefficient] = [self.product(&factors), self.builder.index(coefficient)];
            self.advance(sum, coefficient, term)
        })
    }

    /// The lowest and the highest that `value` can be.
    pub(super) fn range(&self, value: Value) -> (i128, i128) {
        self.range_within(value, HORIZON)
    }

    fn range_within(&self, value: Value, horizon: u32) -> (i128, i128) {
        if let Some(constant) = self.builder.integer(value) {
            return (constant.into(), constant.into());
        }
        let known = self.walk.ranges.get(&value).copied();
        known
            .or_else(|| self.unwrapped_range(value, horizon))
            .unwrap_or(self.builder.ty(value).scalar.integer_range())
    }

    /// The range of an op's result, if its operands show that it does not wrap.
    pub(super) fn unwrapped_range(&self, value: Value, horizon: u32) -> Option<(i128, i128)> {
        let (op, operands) = self.builder.arith_of(value).filter(|_| horizon > 0)?;
        let operand = |position: usize| self.range_within(operands[position], horizon - 1);
        let corners = |combine: fn(i128, i128) -> i128| {
            let ((a, b), (c, d)) = (operand(0), operand(1));
            let corners = [combine(a, c), combine(a, d), combine(b, c), combine(b, d)];
            corners.into_iter().min().zip(corners.into_iter().max())
        };
        let (low, high) = match op {
            Arith::Add => corners(|a, b| a + b)?,
            Arith::Sub => corners(|a, b| a - b)?,
            Arith::Mul => corners(i128::saturating_mul)?,
            Arith::Min => corners(i128::min)?,
            Arith::Max => corners(i128::max)?,
            Arith::Div if operand(1).0 > 0 => corners(|a, b| a / b)?,
            Arith::Shl if (0..8).contains(&operand(1).0) && operand(1).1 < 8 => corners(|a, b| a << b)?,
            Arith::Cast if !self.builder.ty(operands[0]).scalar.is_real() => operand(0),
            _ => return None,
        };
        let (lowest, highest) = self.builder.ty(value).scalar.integer_range();
        (lowest <= low && high <= highest).then_some((low, high))
    }

    /// An integer in terms of the kernel's parameters, or `_`.
    pub(super) fn show_integer(&self, value: Value) -> String {
        let parameters = || self.builder[self.builder.body].parameters.iter().zip(&self.walk.parameter_names);
        let name =
            |factor| parameters().find(|&(&parameter, _)| parameter == factor).map(|(_, name)| name.clone());
        let term = |(factors, coefficient): (Vec<Value>, i64)| {
            let number = (coefficient != 1 || factors.is_empty()).then(|| Some(coefficient.to_string()));
            Some(
                number
                    .into_iter()
                    .chain(factors.into_iter().map(name))
                    .collect::<Option<Vec<_>>>()?
                    .join(" * "),
            )
        };
        match self.polynomial(value, HORIZON).into_iter().rev().map(term).collect::<Option<Vec<_>>>() {
            Some(terms) if terms.is_empty() => "0".into(),
            Some(terms) => terms.join(" + ").replace("+ -", "- "),
            None => "_".into(),
        }
    }
}
