//! `:pre`. What compares an argument with a constant becomes its `in` range, and the rest becomes `where`.
//!
//! FPCore reads a precondition in real numbers, so whatever has to be computed is computed in the widest type.

use nc_dialects::{Scalar, Span};

use super::Read;
use super::expressions::{Binding, Translator};
use super::forms::Form;
use super::numbers::{self, Number};
use super::operations::comparison;
use super::typed::Typed;
use crate::ast::{Expr, Operator, Parameter, Range, Statement};

const CONTEXT: Scalar = Scalar::F64;

struct Contract<'k> {
    parameters: &'k mut [Parameter],
    conditions: Vec<Expr>,
    /// Those of each `let` around the form at hand.
    bindings: Vec<Binding>,
    /// About how many forms they hold, since each use copies them.
    weight: usize,
}

/// An operand of a comparison.
struct Term<'f, 't> {
    form: &'f Form<'t>,
    value: Typed,
    is_constant: bool,
    parameter: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Low,
    High,
}

impl<'t> Translator<'t> {
    /// Gives the parameters their ranges, and returns the conditions that are left.
    pub fn precondition(&mut self, form: &Form<'t>, parameters: &mut [Parameter]) -> Read<Vec<Expr>> {
        let mut contract = Contract { parameters, conditions: Vec::new(), bindings: Vec::new(), weight: 0 };
        self.conjunct(form, &mut contract)?;
        Ok(contract.conditions)
    }

    fn conjunct(&mut self, form: &Form<'t>, contract: &mut Contract) -> Read<()> {
        match form.application() {
            Some(("and", parts)) => parts.iter().try_for_each(|part| self.conjunct(part, contract)),
            Some((head @ ("let" | "let*"), [bindings, body])) => self.scoped(|this| {
                let (count, weight) = (contract.bindings.len(), contract.weight);
                contract.bindings.extend(this.bindings(head, bindings, CONTEXT)?);
                contract.weight += (bindings.span.end - bindings.span.start) as usize / 4;
                this.conjunct(body, contract)?;
                contract.bindings.truncate(count);
                contract.weight = weight;
                Ok(())
            }),
            Some((head, forms @ [_, _, ..]))
                if let Some(operator) = comparison(head).filter(|&it| it != Operator::Ne) =>
            {
                self.chain(operator, forms, form.span, contract)
            }
            _ => {
                let condition = self.condition(form, CONTEXT)?;
                self.require(condition, contract)
            }
        }
    }

    fn require(&mut self, condition: Typed, contract: &mut Contract) -> Read<()> {
        let span = condition.expr.span;
        self.spend(contract.weight, span)?;
        let statements = contract.bindings.iter().map(|binding| binding.definition.clone()).collect();
        contract.conditions.push(condition.after(statements, span).expr);
        Ok(())
    }

    /// Each argument in a chain such as `(< 0 x y 1)` is bounded by the nearest constant on either side.
    fn chain(
        &mut self,
        operator: Operator,
        forms: &[Form<'t>],
        span: Span,
        contract: &mut Contract,
    ) -> Read<()> {
        let mut terms = Vec::new();
        for form in forms {
            let (value, is_constant) = self.with_constancy(|this| this.number(form, CONTEXT))?;
            let parameter = form.symbol().and_then(|symbol| self.variable(symbol)?.parameter);
            terms.push(Term { form, value, is_constant, parameter });
        }
        let is_strict = matches!(operator, Operator::Lt | Operator::Gt);
        for pair in terms.windows(2) {
            // A range has both of its ends, and only a literal's neighbour is known here.
            let is_bound = |subject: &Term, limit: &Term| {
                subject.parameter.is_some()
                    && limit.is_constant
                    && (!is_strict || Number::read(limit.form).is_some())
            };
            if !is_bound(&pair[0], &pair[1]) && !is_bound(&pair[1], &pair[0]) {
                self.require(pair[0].value.clone().compare(operator, pair[1].value.clone(), span), contract)?;
            }
        }
        let [before, after]: [&[End]; 2] = match operator {
            Operator::Eq => [&[End::Low, End::High]; 2],
            Operator::Lt | Operator::Le => [&[End::Low], &[End::High]],
            _ => [&[End::High], &[End::Low]],
        };
        for (ends, terms) in [(before, Vec::from_iter(&terms)), (after, terms.iter().rev().collect())] {
            let mut nearest = None;
            for term in terms {
                nearest = Some(term).filter(|term| term.is_constant).or(nearest);
                let Some((position, limit)) = term.parameter.zip(nearest) else { continue };
                for &end in ends {
                    let value = self.end(limit, term.value.scalar, end, is_strict, contract)?;
                    narrow(&mut contract.parameters[position], end, value, span);
                }
            }
        }
        Ok(())
    }

    /// The end of a range that includes it. A limit that is no float is rounded to nearest, which leaves none out.
    fn end(
        &mut self,
        limit: &Term,
        scalar: Scalar,
        end: End,
        is_strict: bool,
        contract: &Contract,
    ) -> Read<Typed> {
        let span = limit.form.span;
        let Some(number) = Number::read(limit.form).transpose()? else {
            self.spend(contract.weight + (span.end - span.start) as usize / 4, span)?;
            let constants = contract.bindings.iter().filter(|binding| binding.is_constant);
            let statements: Vec<Statement> = constants.map(|binding| binding.definition.clone()).collect();
            return Ok(limit.value.clone().to(scalar).after(statements, span));
        };
        self.spend(1, span)?;
        let (nearest, is_exact) = number.nearest(scalar);
        let value = if is_strict && is_exact { neighbour(nearest, scalar, end == End::Low) } else { nearest };
        if value.is_finite() {
            return Ok(numbers::float(value, scalar, span));
        }
        let infinity = Typed::name("INF", Scalar::F64, span).cast(scalar);
        Ok(if value < 0.0 { infinity.negated(span) } else { infinity })
    }
}

/// The next float above or below a finite one.
fn neighbour(value: f64, scalar: Scalar, is_above: bool) -> f64 {
    let (magnitude, sign) = (scalar.round(value.abs()), if is_above { 1.0 } else { -1.0 });
    if value * sign >= 0.0 {
        sign * scalar.to_float(magnitude + 1)
    } else {
        -sign * scalar.to_float(magnitude - 1)
    }
}

fn narrow(parameter: &mut Parameter, end: End, value: Typed, span: Span) {
    let range =
        parameter.range.get_or_insert(Range { start: None, end: None, inclusive: true, step: None, span });
    let (slot, tighter) = if end == End::Low { (&mut range.start, "max") } else { (&mut range.end, "min") };
    let scalar = value.scalar;
    let value = match slot.take() {
        Some(expr) => Typed::call(tighter, [Typed { expr, scalar }, value], scalar, span),
        None => value,
    };
    *slot = Some(value.expr);
}
