//! What can be seen of an integer from the few ops that lead to it.

use std::collections::BTreeMap;

use nc_dialects::{Arith, Diagnostic, Kind, Scalar, Status, Value};

use super::lessons::{Class, Lesson};
use super::{Lowered, Lowering, Stop};
use crate::ast::Expr;

/// How many ops back from a value these functions look.
pub const HORIZON: u32 = 8;

/// A sum of multiples of values. The constant term has the key `None`.
type Linear = BTreeMap<Option<Value>, i64>;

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

    pub(super) fn arith_producer(&self, value: Value) -> Option<(Arith, &[Value])> {
        let producer = self.builder.producer(value)?;
        if let Kind::Arith(op) = producer.kind { Some((op, &producer.operands)) } else { None }
    }

    fn add_terms(&self, sum: &mut Linear, value: Value, factor: i64, horizon: u32) {
        let mut add = |key, amount: i64| {
            let term = sum.entry(key).or_default();
            *term = term.wrapping_add(amount);
        };
        if let Some(constant) = self.builder.integer(value) {
            return add(None, constant.wrapping_mul(factor));
        }
        let constant = |value| self.builder.integer(value);
        let terms = match self.arith_producer(value).filter(|_| horizon > 0) {
            Some((Arith::Add, &[first, second])) => vec![(first, 1), (second, 1)],
            Some((Arith::Sub, &[first, second])) => vec![(first, 1), (second, -1)],
            Some((Arith::Neg, &[operand])) => vec![(operand, -1)],
            Some((Arith::Mul, &[operand, by])) if let Some(by) = constant(by) => vec![(operand, by)],
            Some((Arith::Shl, &[operand, by]))
                if let Some(by @ 0..63) =
                    constant(by).filter(|&by| by < self.builder.ty(value).scalar.bits().into()) =>
            {
                vec![(operand, 1 << by)]
            }
            _ => return add(Some(value), factor),
        };
        for (term, by) in terms {
            self.add_terms(sum, term, factor.wrapping_mul(by), horizon - 1);
        }
    }

    fn linear(&self, terms: &[(Value, i64)]) -> Linear {
        let mut sum = Linear::new();
        terms.iter().for_each(|&(value, factor)| self.add_terms(&mut sum, value, factor, HORIZON));
        sum.retain(|_, factor| *factor != 0);
        sum
    }

    /// `first - second` in wrapping arithmetic, if that is a constant.
    pub(super) fn difference(&self, first: Value, second: Value) -> Option<i64> {
        if first == second {
            return Some(0);
        }
        let sum = self.linear(&[(first, 1), (second, -1)]);
        sum.keys().all(Option::is_none).then(|| sum.get(&None).copied().unwrap_or(0))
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
        let (op, operands) = self.arith_producer(value).filter(|_| horizon > 0)?;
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
            Arith::Cast if !self.builder.ty(operands[0]).scalar.is_float() => operand(0),
            _ => return None,
        };
        let (lowest, highest) = self.builder.ty(value).scalar.integer_range();
        (lowest <= low && high <= highest).then_some((low, high))
    }

    /// An integer in terms of the kernel's parameters, or `_`.
    pub(super) fn show_integer(&self, value: Value) -> String {
        let mut sum = self.linear(&[(value, 1)]);
        let constant = sum.remove(&None).map(|constant| constant.to_string());
        let parameters = || self.builder[self.builder.body].parameters.iter().zip(&self.walk.parameter_names);
        let term = |(key, factor): (Option<Value>, i64)| {
            let (_, name) = parameters().find(|&(&parameter, _)| Some(parameter) == key)?;
            Some(if factor == 1 { name.clone() } else { format!("{factor} * {name}") })
        };
        match sum.into_iter().map(term).chain(constant.map(Some)).collect::<Option<Vec<_>>>() {
            Some(terms) if terms.is_empty() => "0".into(),
            Some(terms) => terms.join(" + ").replace("+ -", "- "),
            None => "_".into(),
        }
    }
}
