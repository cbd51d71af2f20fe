//! FPCore's operations. Each takes its operands as they are, and rounds once, to the precision of its context.

use nc_dialects::{Arith, Scalar, Span, counted};

use super::expressions::Translator;
use super::forms::Form;
use super::typed::{Typed, wider};
use super::{Read, numbers, refusal};
use crate::ast::{ExprKind, Operator};
use crate::spelling::not_found;

#[derive(Clone, Copy)]
enum Meaning {
    /// From the left, on any number of operands.
    Chain(Operator),
    Builtin(&'static str),
    /// In FPCore, on `a` and `b`.
    Defined(&'static str),
    /// C's, which passes over a NaN.
    Extreme(&'static str),
    Remainder,
    IsNormal,
    Cast,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Rounded,
    /// The widest operand's type holds it, so it can be computed there and rounded afterwards.
    Exact,
    Truth,
}

/// The subtractions are exact, and a doubling that overflows still compares rightly.
const NEAREST_REMAINDER: &str = "
    (let* ([p (fabs b)] [r (fmod (fabs a) (+ p p))] [s (- r p)])
      (* (copysign 1 a) (if (> (+ r r) p) (if (>= (+ s s) p) (- s p) s) r)))";

/// Each name, with the number of its operands. The math functions have the same names in nc.
const OPERATIONS: &[(&str, usize, Outcome, Meaning)] = {
    use Meaning::{Builtin, Chain, Defined, Extreme};
    use Outcome::{Exact, Rounded, Truth};
    &[
        ("+", 2, Rounded, Chain(Operator::Add)),
        ("-", 2, Rounded, Chain(Operator::Sub)),
        ("*", 2, Rounded, Chain(Operator::Mul)),
        ("/", 2, Rounded, Chain(Operator::Div)),
        ("sqrt", 1, Rounded, Builtin("sqrt")),
        ("fma", 3, Rounded, Builtin("fma")),
        ("fdim", 2, Rounded, Defined("(if (<= a b) 0 (- a b))")),
        ("cast", 1, Exact, Meaning::Cast),
        ("fabs", 1, Exact, Builtin("abs")),
        ("ceil", 1, Exact, Builtin("ceil")),
        ("floor", 1, Exact, Builtin("floor")),
        ("trunc", 1, Exact, Builtin("trunc")),
        ("round", 1, Exact, Builtin("round")),
        ("nearbyint", 1, Exact, Builtin("round_even")),
        ("copysign", 2, Exact, Builtin("copysign")),
        ("fmod", 2, Exact, Meaning::Remainder),
        ("remainder", 2, Exact, Defined(NEAREST_REMAINDER)),
        ("fmin", 2, Exact, Extreme("min")),
        ("fmax", 2, Exact, Extreme("max")),
        ("isnan", 1, Truth, Builtin("is_nan")),
        ("isinf", 1, Truth, Builtin("is_inf")),
        ("isfinite", 1, Truth, Builtin("is_finite")),
        ("isnormal", 1, Truth, Meaning::IsNormal),
        ("signbit", 1, Truth, Defined("(< (copysign 1 a) 0)")),
    ]
};

const MISSING: [&str; 6] = ["asinh", "acosh", "atanh", "erfc", "tgamma", "lgamma"];
const OF_TENSORS: [&str; 8] = ["array", "dim", "size", "ref", "tensor", "tensor*", "for", "for*"];

pub fn comparison(name: &str) -> Option<Operator> {
    use Operator::{Eq, Ge, Gt, Le, Lt, Ne};
    Operator::from_symbol(name).filter(|operator| matches!(operator, Eq | Ne | Lt | Le | Gt | Ge))
}

fn look_up(name: &str, span: Span) -> Read<(usize, Outcome, Meaning)> {
    let math =
        Arith::MATH.iter().map(|op| (op.name(), op.arity(), Outcome::Rounded, Meaning::Builtin(op.name())));
    let all = OPERATIONS.iter().copied().chain(math);
    match all.clone().find(|&(known, ..)| known == name) {
        Some((_, arity, outcome, meaning)) => Ok((arity, outcome, meaning)),
        None if MISSING.contains(&name) => Err(refusal(span, format!("nc has no `{name}`"))),
        None if OF_TENSORS.contains(&name) => {
            Err(refusal(span, format!("nc does not take FPCore's tensors, or `{name}`")))
        }
        None => Err(not_found("the operation", name, span, all.map(|(known, ..)| known))
            .note("one core cannot call another")),
    }
}

impl<'t> Translator<'t> {
    pub fn operation(&mut self, name: &str, forms: &[Form<'t>], context: Scalar, span: Span) -> Read<Typed> {
        if matches!(name, "and" | "or" | "not") {
            return self.logic(name, forms, context, span);
        } else if let Some(operator) = comparison(name) {
            return self.comparisons(operator, forms, context, span);
        }
        let (arity, mut outcome, meaning) = look_up(name, span)?;
        match (meaning, forms.len()) {
            (Meaning::Chain(operator), 1) if operator != Operator::Div => outcome = Outcome::Exact,
            (Meaning::Chain(_), 1..) => {}
            (_, given) => demand_arity(name, arity, given, span)?,
        }
        let operands = forms.iter().map(|form| self.number(form, context)).collect::<Read<Vec<_>>>()?;
        if outcome == Outcome::Rounded
            && let Some(wide) = operands.iter().find(|operand| operand.scalar.bits() > context.bits())
        {
            let message =
                format!("nc cannot round `{name}` of an `{}` to `{context}` in one step", wide.scalar);
            return Err(refusal(wide.expr.span, message)
                .help("`cast` the operand, or the result of a wider operation"));
        }
        let widest = operands.iter().map(|operand| operand.scalar).reduce(wider);
        let scalar = widest.filter(|_| outcome != Outcome::Rounded).unwrap_or(context);
        let operands = operands.into_iter().map(|operand| operand.to(scalar)).collect();
        let result = self.apply(meaning, operands, span)?;
        Ok(if outcome == Outcome::Truth {
            Typed { scalar: Scalar::Bool, ..result }
        } else {
            result.to(context)
        })
    }

    /// The operands have one type, in which it computes.
    fn apply(&mut self, meaning: Meaning, mut operands: Vec<Typed>, span: Span) -> Read<Typed> {
        let (scalar, mut statements) = (operands[0].scalar, Vec::new());
        let result = match (meaning, operands.len()) {
            (Meaning::Chain(Operator::Sub), 1) => operands.remove(0).negated(span),
            (Meaning::Chain(Operator::Div), 1) => {
                numbers::float(1.0, scalar, span).binary(Operator::Div, operands.remove(0), span)
            }
            (Meaning::Chain(operator), _) => {
                let result = operands.into_iter().reduce(|left, right| left.binary(operator, right, span));
                result.expect("there is an operand")
            }
            (Meaning::Builtin(callee), _) => Typed::call(callee, operands, scalar, span),
            (Meaning::Defined(text), _) => self.defined_as(text, operands, scalar, span)?,
            (Meaning::Remainder, _) => operands.remove(0).binary(Operator::Rem, operands.remove(0), span),
            (Meaning::Cast, _) => operands.remove(0),
            (Meaning::Extreme(callee), _) => {
                let [a, b] =
                    [operands.remove(0), operands.remove(0)].map(|it| self.held(it, &mut statements));
                let extreme = Typed::call(callee, [a.clone(), b.clone()], scalar, span);
                [(a.clone(), b.clone()), (b, a)].into_iter().fold(extreme, |otherwise, (suspect, other)| {
                    let is_nan = Typed::call("is_nan", [suspect], Scalar::Bool, span);
                    Typed::call("select", [is_nan, other, otherwise], scalar, span)
                })
            }
            (Meaning::IsNormal, _) => {
                let size = self.held(Typed::call("abs", operands, scalar, span), &mut statements);
                let least = numbers::float(2f64.powi(1 - scalar.highest_exponent()), scalar, span);
                let is_finite = Typed::call("is_finite", [size.clone()], Scalar::Bool, span);
                is_finite.logical(true, least.compare(Operator::Le, size, span), span)
            }
        };
        Ok(result.after(statements, span))
    }

    fn logic(&mut self, name: &str, forms: &[Form<'t>], context: Scalar, span: Span) -> Read<Typed> {
        let mut operands =
            forms.iter().map(|form| self.condition(form, context)).collect::<Read<Vec<_>>>()?;
        if name != "not" {
            return Ok(joined(name == "and", operands, span));
        }
        demand_arity(name, 1, operands.len(), span)?;
        Ok(Typed::new(ExprKind::Not(operands.remove(0).expr.into()), Scalar::Bool, span))
    }

    /// `!=` compares every pair, and the others each operand with the next.
    fn comparisons(
        &mut self,
        operator: Operator,
        forms: &[Form<'t>],
        context: Scalar,
        span: Span,
    ) -> Read<Typed> {
        let mut operands = forms.iter().map(|form| self.number(form, context)).collect::<Read<Vec<_>>>()?;
        let mut statements = Vec::new();
        if operands.len() <= 2 {
            demand_arity(operator.symbol(), 2, operands.len(), span)?;
            return Ok(operands.remove(0).compare(operator, operands.remove(0), span));
        }
        let operands: Vec<Typed> =
            operands.into_iter().map(|operand| self.held(operand, &mut statements)).collect();
        let (reach, mut tests) = (if operator == Operator::Ne { operands.len() } else { 1 }, Vec::new());
        for (position, left) in operands.iter().enumerate() {
            for right in operands[position + 1..].iter().take(reach) {
                self.spend(1, span)?;
                tests.push(left.clone().compare(operator, right.clone(), span));
            }
        }
        Ok(joined(true, tests, span).after(statements, span))
    }
}

fn joined(is_and: bool, conditions: Vec<Typed>, span: Span) -> Typed {
    let all = conditions.into_iter().reduce(|left, right| left.logical(is_and, right, span));
    all.unwrap_or_else(|| Typed::new(ExprKind::Bool(is_and), Scalar::Bool, span))
}

fn demand_arity(name: &str, wanted: usize, given: usize, span: Span) -> Read<()> {
    if wanted == given {
        return Ok(());
    }
    Err(refusal(
        span,
        format!("`{name}` takes {}, and is given {given}", counted(wanted, "operand", "operands")),
    ))
}
