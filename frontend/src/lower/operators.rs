//! Unary and binary operators, and `as`.

use nc_dialects::{Arith, Builder, Diagnostic, Provision, Scalar, Status, Value};

use super::intermediate::{unrounded, wide};
use super::lessons::Class;
use super::scope::Binding;
use super::value::{Data, DataType, Numeric, Parts, Tree};
use super::{Lowered, Lowering, complex};
use crate::ast::{self, Expr, ExprKind, Operator};

/// Whether an op takes much longer than a load.
pub fn is_dear(op: Arith) -> bool {
    matches!(op, Arith::Div | Arith::Rem | Arith::Sqrt) || op.is_math()
}

impl<'p> Lowering<'p> {
    /// Applies an op to real operands.
    pub(super) fn map_op(&mut self, op: Arith, operands: Vec<Data>, element: Numeric) -> Lowered<Data> {
        let watched = matches!(op, Arith::Sqrt | Arith::Fma).then_some(op);
        self.map_watched(watched, operands, element, is_dear(op), move |builder, operands| {
            builder.arith(op, &operands.iter().map(|parts| parts.re).collect::<Vec<_>>()).into()
        })
    }

    pub(super) fn negate(&mut self, origin: &'p Expr) -> Lowered<Data> {
        if let ExprKind::Number(literal, suffix) = &origin.kind {
            return self.literal(literal, suffix.as_deref(), true);
        }
        let operand = self.intermediate_operand(origin, "an operand")?;
        let element = operand.element;
        self.demand(Numeric { complex: false, ..element }, Class::Number, "`-`", origin)?;
        self.on_each_part(Arith::Neg, operand)
    }

    pub(super) fn complement(&mut self, origin: &'p Expr) -> Lowered<Data> {
        let operand = self.operand(origin, "an operand")?;
        let element = operand.element;
        self.demand_bits(element, "`!`", origin)?;
        self.map_op(Arith::Not, vec![operand], element)
    }

    fn demand_bits(&mut self, element: Numeric, user: &str, origin: &Expr) -> Lowered<()> {
        if self.scalar(element) == Scalar::Bool {
            Ok(())
        } else {
            self.demand(element, Class::Integer, user, origin)
        }
    }

    pub(super) fn infix(&mut self, operator: Operator, origins: [&'p Expr; 2]) -> Lowered<Data> {
        let mut operands =
            self.each(origins, |this, origin| this.intermediate_operand(origin, "an operand"))?;
        self.binary(operator, [operands.remove(0), operands.remove(0)], origins)
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        operands: [Data; 2],
        origins: [&Expr; 2],
    ) -> Lowered<Data> {
        let user = format!("`{}`", operator.symbol());
        let [left, right] = operands;
        match operator {
            Operator::Add => self.arithmetic(Arith::Add, [left, right], origins, &user),
            Operator::Sub => self.arithmetic(Arith::Sub, [left, right], origins, &user),
            Operator::Mul => self.arithmetic(Arith::Mul, [left, right], origins, &user),
            Operator::Div => self.arithmetic(Arith::Div, [left, right], origins, &user),
            Operator::Rem => self.arithmetic(Arith::Rem, [left, right], origins, &user),
            Operator::And => self.bitwise(Arith::And, [left, right], origins, &user),
            Operator::Or => self.bitwise(Arith::Or, [left, right], origins, &user),
            Operator::Xor => self.bitwise(Arith::Xor, [left, right], origins, &user),
            Operator::Shl => self.shift(Arith::Shl, [left, right], origins, &user),
            Operator::Shr => self.shift(Arith::Shr, [left, right], origins, &user),
            Operator::Eq => self.compare(Arith::Eq, false, [left, right], origins, &user),
            Operator::Ne => self.compare(Arith::Ne, false, [left, right], origins, &user),
            Operator::Lt => self.compare(Arith::Lt, false, [left, right], origins, &user),
            Operator::Le => self.compare(Arith::Le, false, [left, right], origins, &user),
            Operator::Gt => self.compare(Arith::Lt, true, [left, right], origins, &user),
            Operator::Ge => self.compare(Arith::Le, true, [left, right], origins, &user),
        }
    }

    fn arithmetic(
        &mut self,
        op: Arith,
        operands: [Data; 2],
        origins: [&Expr; 2],
        user: &str,
    ) -> Lowered<Data> {
        let elements = [operands[0].element, operands[1].element];
        self.each(elements.into_iter().zip(origins), |this, (element, origin)| {
            this.demand(
                Numeric { complex: element.complex && op == Arith::Rem, ..element },
                Class::Number,
                user,
                origin,
            )
        })?;
        let mut element =
            self.mix(elements[0], elements[1]).ok_or_else(|| self.operands_differ(elements, origins))?;
        if op == Arith::Rem && self.scalar(element).is_fixed() {
            return Err(self.error(
                self.builder.span,
                "`%` does not take fixed-point numbers",
                "convert them first",
            ));
        } else if matches!(op, Arith::Div | Arith::Rem) && !self.scalar(element).is_float() {
            self.check_divisor(&operands, origins[1])?;
            if op == Arith::Div
                && element.is_open()
                && self.scalar(element).is_integer()
                && self.leaves_remainder(&operands, element)?
            {
                self.walk.doubts.quotients.push(element.base);
                if !origins.iter().any(|origin| self.names_a_variable(origin)) {
                    element.truncated = Some(self.builder.span);
                }
            }
        }
        let formula = move |builder: &mut Builder, operands: &[Parts]| {
            complex::arithmetic(builder, op, operands[0], operands[1])
        };
        if !self.widens(element) {
            return self.map_watched(Some(op), operands.into(), element, is_dear(op), formula);
        }
        let operands = self.widened(operands)?;
        self.builder.remark("computed intermediate results in `f64`", Provision::Double);
        self.map_watched(Some(op), operands, wide(element), is_dear(op), formula)
            .map(|held| unrounded(held, element))
    }

    fn names_a_variable(&self, expr: &Expr) -> bool {
        let mut found = false;
        expr.walk(&mut |part| {
            let binding = if let ExprKind::Name(name) = &part.kind { self.frame.get(name) } else { None };
            found |= matches!(binding, Some(Binding::Value(..) | Binding::Place(_)));
        });
        found
    }

    /// Checks now every division that an integer `/` or `%` stands for, however few of them are used.
    pub(super) fn check_divisor(&mut self, operands: &[Data; 2], origin: &Expr) -> Lowered<()> {
        let shape = self.common_shape(operands)?;
        match self.constant_bits(&operands[1]).map(|bits| bits.contains(&0)) {
            Some(false) => return Ok(()),
            // The walk goes on, since a later use may yet make the operands floats.
            Some(true) if self.is_constant(&operands[0]) && self.count(&shape) != Some(0) => {
                self.always_fails(Diagnostic::new("division by zero").label(origin.span, "this is zero"));
            }
            _ => {}
        }
        let mut check = |this: &mut Self, indices: &[_], _: &[_]| {
            let divisor = this.unwatched(|this| this.element(&operands[1], indices, None).re);
            let is_sound = this.builder.arith_with(Arith::Ne, divisor, 0);
            this.builder.check(is_sound, Status::DIV_ZERO);
            Vec::new()
        };
        if self.is_unrolled(&operands[1]) && !operands[1].is_scalar() {
            self.all_indices(&shape).iter().for_each(|indices| drop(check(self, indices, &[])));
        } else {
            self.for_each(&shape, &[], &mut check);
        }
        Ok(())
    }

    fn leaves_remainder(&mut self, operands: &[Data; 2], element: Numeric) -> Lowered<bool> {
        if !operands.iter().all(|operand| self.is_unrolled(operand) && self.is_constant(operand)) {
            return Ok(false);
        }
        let remainders = self.map_op(Arith::Rem, operands.to_vec(), element)?;
        Ok(self.constant_bits(&remainders).is_some_and(|bits| bits.iter().any(|&bits| bits != 0)))
    }

    fn bitwise(&mut self, op: Arith, operands: [Data; 2], origins: [&Expr; 2], user: &str) -> Lowered<Data> {
        let element = self.join_all(&operands, &origins)?;
        self.demand_bits(element, user, origins[0])?;
        self.map_op(op, operands.into(), element)
    }

    fn shift(&mut self, op: Arith, operands: [Data; 2], origins: [&Expr; 2], user: &str) -> Lowered<Data> {
        self.each(operands.iter().zip(origins), |this, (operand, origin)| {
            this.demand(operand.element, Class::Integer, user, origin)
        })?;
        let (element, scalar) = (operands[0].element, self.scalar(operands[0].element));
        self.map(operands.into(), element, false, move |builder, operands| {
            let count = builder.cast(operands[1].re, scalar);
            builder.arith(op, &[operands[0].re, count]).into()
        })
    }

    fn compare(
        &mut self,
        op: Arith,
        swapped: bool,
        operands: [Data; 2],
        origins: [&Expr; 2],
        user: &str,
    ) -> Lowered<Data> {
        let element = self.join_all(&operands, &origins)?;
        self.note_comparison(element);
        if element.complex && matches!(op, Arith::Lt | Arith::Le) {
            self.demand(element, Class::Number, user, origins[usize::from(!operands[0].element.complex)])?;
        }
        let operands = operands.map(|operand| Data { element, ..operand });
        let mut operands = if self.widens(element) { self.widened(operands)? } else { operands.into() };
        operands.rotate_left(usize::from(swapped));
        self.map_watched(Some(op), operands, Numeric::BOOL, false, move |builder, operands| {
            let [first, second] = [operands[0], operands[1]];
            let re = compare(builder, op, [first.re, second.re]);
            let Some(parts) = first.im.zip(second.im) else { return re.into() };
            let im = compare(builder, op, parts.into());
            builder.arith(if op == Arith::Eq { Arith::And } else { Arith::Or }, &[re, im]).into()
        })
    }

    pub(super) fn cast(&mut self, origin: &'p Expr, written: &'p ast::Type) -> Lowered<Data> {
        let ty = self.resolve(written);
        let operand = match &ty {
            Ok(Tree::Leaf(to)) if to.shape.is_empty() && self.scalar(to.element).is_fixed() => {
                self.fixed_operand(origin, to.element)?
            }
            _ => self.intermediate_operand(origin, "what `as` converts")?,
        };
        let element = match ty? {
            Tree::Leaf(DataType { element, shape }) if shape.is_empty() => element,
            _ => {
                let error = Diagnostic::new("`as` converts to a scalar type")
                    .label(written.span, "not a scalar type");
                return Err(
                    self.report(error.help("on an array it acts element by element, as in `x as f32`"))
                );
            }
        };
        let (from, to) = (self.scalar(operand.element), self.scalar(element));
        if operand.element.complex && !element.complex
            || from != to && (to == Scalar::Bool || from == Scalar::Bool && to.is_real())
        {
            let [source, target] = [operand.element, element].map(|element| self.show_element(element));
            let error = Diagnostic::new(format!("cannot convert `{source}` to `{target}`"))
                .label(self.builder.span, "no such conversion");
            return Err(self.report(match from {
                Scalar::Bool => {
                    error.fix("convert to an integer first", written.span, format!("u8 as {target}"))
                }
                _ => self.suggest_cast(error, operand.element, element, origin),
            }));
        }
        if let Some(division) = operand.element.truncated.filter(|_| to.is_real() && from.is_integer()) {
            self.report_truncation(division);
        }
        self.demand_plain_rounding([from, to])?;
        self.converted(operand, element)
    }
}

fn compare(builder: &mut Builder, op: Arith, operands: [Value; 2]) -> Value {
    let is_bool = builder.ty(operands[0]).scalar == Scalar::Bool;
    let operands = operands.map(|operand| if is_bool { builder.cast(operand, Scalar::U8) } else { operand });
    builder.arith(op, &operands)
}
