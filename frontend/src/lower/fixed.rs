//! Fixed-point types, and what is written differently for them.

use nc_dialects::{Arith, Diagnostic, Fix, Provision, Scalar};

use super::operators::is_dear;
use super::value::{Data, DataType, Numeric, Tree, Type};
use super::{Lowered, Lowering};
use crate::ast::{Expr, ExprKind, Operator};
use crate::program::Namespace;

impl<'p> Lowering<'p> {
    pub(super) fn fixed_type(&mut self, is_signed: bool, counts: &'p [Expr]) -> Lowered<Type> {
        let counts = self.each(counts, |this, count| {
            let value = this.integer(count, "a count of bits")?;
            let error = Diagnostic::new("a count of bits must be a constant")
                .label(count.span, "known only at run time");
            this.builder.integer(value).ok_or_else(|| this.not_constant(error))
        })?;
        let Some(format) = Fix::new(counts[0], counts[1], is_signed) else {
            let (fewest, most) = (Fix::FRACTIONS.start(), Fix::FRACTIONS.end());
            let error = Diagnostic::new("a fixed-point type has 8, 16, 32 or 64 bits")
                .label(
                    self.builder.span,
                    format!("{} before the point and {} after it", counts[0], counts[1]),
                )
                .note(format!(
                    "the first count includes the sign, and the second is from {fewest} to {most}"
                ));
            return Err(self.report(error));
        };
        Ok(Tree::Leaf(DataType { element: Numeric::known(Scalar::Fix(format)), shape: Vec::new() }))
    }

    /// What `as` converts to a fixed-point type. A product, quotient or root of such numbers is rounded to it at once.
    pub(super) fn fixed_operand(&mut self, origin: &'p Expr, to: Numeric) -> Lowered<Data> {
        let (op, origins) = match &origin.kind {
            ExprKind::Binary(Operator::Mul, left, right) => (Arith::Mul, vec![&**left, right]),
            ExprKind::Binary(Operator::Div, left, right) => (Arith::Div, vec![&**left, right]),
            ExprKind::Call(call)
                if call.callee.text == "sqrt"
                    && call.arguments.len() == 1
                    && call.generics.is_empty()
                    && self.frame.get("sqrt").is_none()
                    && self.find(Namespace::Function, "sqrt", call.callee.span)?.is_none() =>
            {
                (Arith::Sqrt, vec![&call.arguments[0]])
            }
            _ => return self.intermediate_operand(origin, "what `as` converts"),
        };
        self.at(origin.span, |this| {
            let mut operands =
                this.each(&origins, |this, &origin| this.intermediate_operand(origin, "an operand"))?;
            // A literal takes the format of the other operand, as it would without the `as`.
            if let [first, second] = &operands[..]
                && (first.element.is_open() || second.element.is_open())
            {
                this.mix(first.element, second.element);
            }
            if operands.iter().any(|operand| !this.scalar(operand.element).is_fixed()) {
                return match &origin.kind {
                    &ExprKind::Binary(operator, ..) => this.binary(
                        operator,
                        [operands.remove(0), operands.remove(0)],
                        [origins[0], origins[1]],
                    ),
                    _ => {
                        let operand = this.rounded(operands.remove(0))?;
                        this.builtin(super::builtins::SQRT, "sqrt", vec![operand], &origins)
                    }
                };
            } else if op == Arith::Div {
                this.check_divisor(&[operands[0].clone(), operands[1].clone()], origins[1])?;
            }
            let scalar = this.scalar(to);
            this.map(operands, to, is_dear(op), move |builder, operands| {
                builder.value(op, &operands.iter().map(|parts| parts.re).collect::<Vec<_>>(), scalar).into()
            })
        })
    }

    /// Adds in 64 bits, so that the order does not matter, and saturates only the total.
    pub(super) fn fixed_sum(&mut self, array: &Data, format: Fix) -> Data {
        let wide =
            Fix::new(64 - format.fraction(), format.fraction(), format.is_signed()).expect("it has 64 bits");
        let (model, zero) = (self.builder.model, self.builder.bits(Scalar::Fix(wide), 0));
        let total = self.fold(array, &[zero], |builder, total, element, _| {
            builder.model = model.with(Provision::Wraps);
            let term = builder.cast(element, Scalar::Fix(wide));
            let sum = builder.arith(Arith::Add, &[total[0], term]);
            builder.model = model;
            vec![sum]
        });
        Data::scalar(array.element, self.builder.cast(total[0], Scalar::Fix(format)))
    }

    /// Refuses a conversion that `strict` could not keep its promises for.
    pub(super) fn demand_plain_rounding(&mut self, [from, to]: [Scalar; 2]) -> Lowered<()> {
        if !self.builder.model.is_strict()
            || !(from.is_fixed() && to.is_float() || from.is_float() && to.is_fixed())
        {
            return Ok(());
        }
        let error =
            Diagnostic::new(format!("`{from}` cannot be converted to `{to}` under `strict` or `except`"))
                .label(self.builder.span, "this always rounds to nearest");
        Err(self.report(error.help("put `#[fp_model(consistent)]` on the statement")))
    }
}
