//! What happens to a result between one operator and the next: under `double` it stays in `f64`, and with
//! protected parentheses it passes a fence.

use nc_dialects::{Arith, FpModel, Provision, Scalar, Value};

use super::value::{Data, Node, Numeric, Tree, Val};
use super::{Lowered, Lowering};
use crate::ast::{Expr, ExprKind};

impl<'p> Lowering<'p> {
    /// The value of an expression, as any user but an operator sees it.
    pub(super) fn expression(&mut self, expr: &'p Expr) -> Lowered<Val> {
        match self.intermediate(expr)? {
            Tree::Leaf(data) if matches!(*data.node, Node::Unrounded(_)) => {
                self.at(expr.span, |this| this.rounded(data)).map(Tree::Leaf)
            }
            value => Ok(value),
        }
    }

    /// As [`Lowering::expression`], but the value may be [`Node::Unrounded`].
    pub(super) fn intermediate(&mut self, expr: &'p Expr) -> Lowered<Val> {
        let value = self.at(expr.span, |this| match this.by_kind(expr)? {
            Tree::Leaf(data) if this.is_protected(expr, data.element) => {
                this.on_each_part(Arith::Fence, data).map(Tree::Leaf)
            }
            value => Ok(value),
        })?;
        if let Tree::Leaf(data) = &value
            && self.walk.calls.is_empty()
            && !matches!(expr.kind, ExprKind::Block(_) | ExprKind::WithModel(..))
            && let Some(mentioned) = number_or_view(data)
        {
            self.builder.mention(mentioned, expr.span);
        }
        Ok(value)
    }

    /// As [`Lowering::operand`], but the value may be [`Node::Unrounded`].
    pub(super) fn intermediate_operand(&mut self, expr: &'p Expr, role: &str) -> Lowered<Data> {
        let value = self.intermediate(expr)?;
        self.leaf(value, expr, role)
    }

    /// Applies an op that is exact, so that an unrounded number stays so.
    pub(super) fn on_each_part(&mut self, op: Arith, operand: Data) -> Lowered<Data> {
        let (element, held) = (operand.element, as_held(operand.clone()));
        let result = self.map(vec![held.clone()], held.element, false, move |builder, operands| {
            operands[0].map(|part| builder.arith(op, &[part]))
        })?;
        Ok(if matches!(*operand.node, Node::Unrounded(_)) { unrounded(result, element) } else { result })
    }

    /// Whether operators on this type compute in a wider one.
    pub(super) fn widens(&self, element: Numeric) -> bool {
        let scalar = self.scalar(element);
        self.builder.model.has(Provision::Double) && scalar.is_float() && scalar != Scalar::F64
    }

    /// The operands as `f64`, or as `c64` if they are complex.
    pub(super) fn widened(&mut self, operands: [Data; 2]) -> Lowered<Vec<Data>> {
        self.each(operands, |this, operand| {
            let element = wide(operand.element);
            this.converted(operand, element)
        })
    }

    /// The result of an operator, in its own type.
    pub(super) fn rounded(&mut self, data: Data) -> Lowered<Data> {
        if !matches!(*data.node, Node::Unrounded(_)) {
            return Ok(data);
        }
        let element = data.element;
        self.converted(data, element)
    }

    /// A number in another type, rounded at most once.
    pub(super) fn converted(&mut self, operand: Data, element: Numeric) -> Lowered<Data> {
        let to = self.scalar(element);
        let held = as_held(operand);
        let watched = self.may_not_fit(held.element, element).then_some(Arith::Cast);
        self.map_watched(watched, vec![held], element, false, move |builder, operands| {
            operands[0].map(|part| builder.cast(part, to))
        })
    }

    /// Whether a value is in parentheses that the model might otherwise look through.
    fn is_protected(&self, expr: &Expr, element: Numeric) -> bool {
        let is_parenthesised = || match &expr.kind {
            ExprKind::Binary(_, first, _)
            | ExprKind::Cast(first, _)
            | ExprKind::Index(first, _)
            | ExprKind::Field(first, _) => first.span.start != expr.span.start,
            _ => self.text(expr.span).starts_with('('),
        };
        let model = self.builder.model.without(Provision::Double).without(Provision::Wraps);
        let may_change = model != FpModel::CONSISTENT && !model.is_strict();
        self.options.protect_parens && may_change && self.scalar(element).is_float() && is_parenthesised()
    }
}

/// The value that is a real scalar, or the view of which an array is a part.
fn number_or_view(data: &Data) -> Option<Value> {
    match &*data.node {
        Node::Number(parts) => parts.im.is_none().then_some(parts.re),
        Node::Memory(window) => Some(window.view),
        Node::Slice(source, _) => number_or_view(source),
        Node::Held(held) => number_or_view(&held.source),
        _ => None,
    }
}

pub fn wide(element: Numeric) -> Numeric {
    Numeric { complex: element.complex, ..Numeric::known(Scalar::F64) }
}

/// A result of type `element` that has been computed as `held`.
pub fn unrounded(held: Data, element: Numeric) -> Data {
    Data::new(element, held.shape.clone(), Node::Unrounded(held))
}

/// A number with all the digits that it has.
fn as_held(data: Data) -> Data {
    if let Node::Unrounded(held) = &*data.node { held.clone() } else { data }
}
