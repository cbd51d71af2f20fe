//! Pieces of nc's syntax tree, each with its type.

use nc_dialects::{Scalar, Span};

use crate::ast::{
    Call, Expr, ExprKind, Let, Name, Operator, Pattern, Statement, StatementKind, Type, TypeKind,
};

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    /// A float or `bool`.
    pub scalar: Scalar,
}

pub fn ty(scalar: Scalar, span: Span) -> Type {
    Type { kind: TypeKind::Named(scalar.name().into()), span }
}

/// Of two floats.
pub fn wider(first: Scalar, second: Scalar) -> Scalar {
    std::cmp::max_by_key(first, second, |scalar| scalar.bits())
}

pub fn statement(kind: StatementKind) -> Statement {
    Statement { model: None, kind, lacks_semicolon: false }
}

pub fn definition(name: Name, mutable: bool, value: Expr) -> Statement {
    let pattern = Pattern::Name { name, mutable };
    statement(StatementKind::Let(Box::new(Let { pattern, ty: None, range: None, wish: None, value })))
}

impl Typed {
    pub fn new(kind: ExprKind, scalar: Scalar, span: Span) -> Typed {
        Typed { expr: Expr { kind, span }, scalar }
    }

    pub fn name(name: &str, scalar: Scalar, span: Span) -> Typed {
        Typed::new(ExprKind::Name(name.into()), scalar, span)
    }

    pub fn call(
        callee: &str,
        arguments: impl IntoIterator<Item = Typed>,
        scalar: Scalar,
        span: Span,
    ) -> Typed {
        let arguments = arguments.into_iter().map(|argument| argument.expr).collect();
        let call = Call { callee: Name { text: callee.into(), span }, generics: Vec::new(), arguments };
        Typed::new(ExprKind::Call(Box::new(call)), scalar, span)
    }

    pub fn binary(self, operator: Operator, right: Typed, span: Span) -> Typed {
        Typed::new(ExprKind::Binary(operator, self.expr.into(), right.expr.into()), self.scalar, span)
    }

    /// Numbers of two types are compared in the wider.
    pub fn compare(self, operator: Operator, right: Typed, span: Span) -> Typed {
        let scalar = wider(self.scalar, right.scalar);
        Typed { scalar: Scalar::Bool, ..self.to(scalar).binary(operator, right.to(scalar), span) }
    }

    pub fn logical(self, is_and: bool, right: Typed, span: Span) -> Typed {
        Typed::new(ExprKind::Logical(is_and, self.expr.into(), right.expr.into()), Scalar::Bool, span)
    }

    pub fn negated(self, span: Span) -> Typed {
        Typed::new(ExprKind::Negate(self.expr.into()), self.scalar, span)
    }

    pub fn to(self, scalar: Scalar) -> Typed {
        if self.scalar == scalar { self } else { self.cast(scalar) }
    }

    pub fn cast(self, scalar: Scalar) -> Typed {
        let span = self.expr.span;
        Typed::new(ExprKind::Cast(self.expr.into(), ty(scalar, span).into()), scalar, span)
    }

    /// The block that ends with this.
    pub fn after(self, mut statements: Vec<Statement>, span: Span) -> Typed {
        if statements.is_empty() {
            return self;
        }
        statements.push(statement(StatementKind::Tail(self.expr)));
        Typed::new(ExprKind::Block(statements), self.scalar, span)
    }
}
