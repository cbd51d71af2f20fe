//! Each kind of expression, and the demands that others make of their operands.

use nc_dialects::{Diagnostic, Scalar, Value};

use super::lessons::Class;
use super::value::{Data, DataType, Numeric, Tree, Val};
use super::{Lowered, Lowering};
use crate::ast::{Expr, ExprKind};

impl<'p> Lowering<'p> {
    /// Only [`Lowering::intermediate`] calls this.
    pub(super) fn by_kind(&mut self, expr: &'p Expr) -> Lowered<Val> {
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Index(..) | ExprKind::Field(..) => {
                let value = self.access(expr).and_then(|access| self.value_of(access))?;
                self.watch_mention(expr, &value);
                Ok(value)
            }
            ExprKind::Number(literal, suffix) => {
                self.literal(literal, suffix.as_deref(), false).map(Tree::Leaf)
            }
            ExprKind::Bool(value) => Ok(boolean(self.builder.boolean(*value))),
            ExprKind::Negate(operand) => self.negate(operand).map(Tree::Leaf),
            ExprKind::Not(operand) => self.complement(operand).map(Tree::Leaf),
            ExprKind::Binary(operator, left, right) => self.infix(*operator, [left, right]).map(Tree::Leaf),
            ExprKind::Logical(is_and, left, right) => self.logical(*is_and, left, right),
            ExprKind::Cast(operand, ty) => self.cast(operand, ty).map(Tree::Leaf),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Tuple(parts) => self.each(parts, Self::expression).and_then(|parts| self.tuple(parts)),
            ExprKind::Array(rows) => self.array_literal(rows),
            ExprKind::Struct(name, fields) => self.struct_literal(name, fields),
            ExprKind::Comprehension(iterations, body) => self.comprehension(iterations, body),
            ExprKind::Block(statements) => self.block(statements),
            ExprKind::WithModel(model, block) => self.with_model(Some(*model), |this| this.expression(block)),
            ExprKind::If(condition, then, otherwise) => self.if_else(condition, then, otherwise.as_deref()),
            ExprKind::Assign(operator, target, source) => self.assignment(*operator, target, source),
            ExprKind::For(iteration, body) => self.for_loop(iteration, body),
            ExprKind::While(condition, body) => self.while_loop(condition, body),
            ExprKind::Break => Err(self.leave_round(true)),
            ExprKind::Continue => Err(self.leave_round(false)),
            ExprKind::Return(value) => Err(self.return_early(value.as_deref(), expr)),
            ExprKind::Fail(code) => self.fail(code),
        }
    }

    fn logical(&mut self, is_and: bool, left: &'p Expr, right: &'p Expr) -> Lowered<Val> {
        let role = if is_and { "an operand of `&&`" } else { "an operand of `||`" };
        let first = self.condition(left, role)?;
        self.short_circuit(is_and, first, right, role).map(boolean)
    }

    fn array_literal(&mut self, rows: &'p [Expr]) -> Lowered<Val> {
        if rows.is_empty() {
            let element = Numeric::real(self.lessons.open(self.site(), 0, Class::Number, None));
            let shape = vec![self.builder.index(0)];
            return self.of_elements(DataType { element, shape }, Vec::new()).map(Tree::Leaf);
        }
        let (values, origins) = (self.each(rows, Self::expression)?, &rows.iter().collect::<Vec<_>>());
        self.fieldwise(&values, origins, "an element of an array", |this, rows| this.stack(&rows, origins))
    }

    /// A scalar or an array. `role` names it in errors.
    pub(super) fn operand(&mut self, expr: &'p Expr, role: &str) -> Lowered<Data> {
        let value = self.expression(expr)?;
        self.leaf(value, expr, role)
    }

    pub(super) fn leaf(&mut self, value: Val, origin: &Expr, role: &str) -> Lowered<Data> {
        match value {
            Tree::Leaf(data) => Ok(data),
            other => {
                let found = self.show(&other.map(Data::ty));
                let error = |kind: &str| {
                    Diagnostic::new(format!("{role} must be a scalar or an array{kind}, found `{found}`"))
                        .label(origin.tail().span, format!("this is `{found}`"))
                };
                Err(self.report(match other {
                    Tree::Struct(layout, _) => error(" of scalars")
                        .help(format!("take a field, such as `.{}`", layout.fields[0].name)),
                    _ => error(""),
                }))
            }
        }
    }

    pub(super) fn scalar_operand(&mut self, expr: &'p Expr, role: &str) -> Lowered<Data> {
        let data = self.operand(expr, role)?;
        if data.is_scalar() {
            return Ok(data);
        }
        let found = self.show_data(&data);
        let error =
            Diagnostic::new(format!("{role} must be a scalar, found `{found}`")).label(expr.span, "an array");
        Err(self.report(match self.scalar(data.element) {
            Scalar::Bool => error
                .help("reduce it with `any` or `all`, or work element by element with `&`, `|` or `select`"),
            _ => error,
        }))
    }

    pub(super) fn condition(&mut self, expr: &'p Expr, role: &str) -> Lowered<Value> {
        let data = self.scalar_operand(expr, role)?;
        self.demand_bool(&data, expr)?;
        Ok(self.number(&data).re)
    }

    pub(super) fn demand_bool(&mut self, data: &Data, origin: &Expr) -> Lowered<()> {
        if self.scalar(data.element) == Scalar::Bool {
            return Ok(());
        }
        let expected = DataType { element: Numeric::BOOL, shape: data.shape.clone() };
        Err(self.mismatch(&Tree::Leaf(expected), &Tree::Leaf(data.ty()), origin))
    }
}

fn boolean(value: Value) -> Val {
    Tree::Leaf(Data::scalar(Numeric::BOOL, value))
}
