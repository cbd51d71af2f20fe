//! Expressions, with Rust's precedence.

use std::cell::RefCell;
use std::sync::LazyLock;

use nc_dialects::{Diagnostic, Span};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::attributes::Subject;
use super::{Children, Pair, Rule, Tree, number};
use crate::ast::{Call, Expr, ExprKind, GenericArgument, Operator, Subscript, Type, TypeKind};
use crate::limits::OPERATORS;

static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    use Rule::{additive, and, bit_and, bit_or, bit_xor, comparison, multiplicative, or, shift};
    let loosest_first = [or, and, comparison, bit_or, bit_xor, bit_and, shift, additive, multiplicative];
    let infix = |parser: PrattParser<Rule>, rule| parser.op(Op::infix(rule, Assoc::Left));
    loosest_first
        .into_iter()
        .fold(PrattParser::new(), infix)
        .op(Op::postfix(Rule::cast))
        .op(Op::prefix(Rule::negate) | Op::prefix(Rule::not))
        .op(Op::postfix(Rule::index) | Op::postfix(Rule::field) | Op::postfix(Rule::method))
});

/// Stands for what could not be built.
fn placeholder(span: Span) -> Expr {
    Expr { kind: ExprKind::Tuple(Vec::new()), span }
}

impl Tree<'_> {
    pub(super) fn expression(&mut self, pair: Pair) -> Expr {
        let span = self.span(&pair);
        let pairs = pair.into_inner();
        self.chain(pairs.len() / 2, span, |tree| {
            let tree = RefCell::new(tree);
            PRECEDENCE
                .map_primary(|pair| tree.borrow_mut().primary(pair))
                .map_prefix(|operator, operand: Expr| {
                    let span = tree.borrow().span(&operator).to(operand.span);
                    let kind = if operator.as_rule() == Rule::not { ExprKind::Not } else { ExprKind::Negate };
                    Expr { kind: kind(Box::new(operand)), span }
                })
                .map_postfix(|operand, operator| tree.borrow_mut().postfix(operand, operator))
                .map_infix(|left, operator, right| tree.borrow_mut().infix(left, &operator, right))
                .parse(pairs)
        })
    }

    pub(super) fn expressions(&mut self, children: &mut Children) -> Vec<Expr> {
        children.several(Rule::expression).into_iter().map(|pair| self.expression(pair)).collect()
    }

    /// Builds an expression that is flat in the text, and about `length` levels deep as a tree.
    fn chain(&mut self, length: usize, span: Span, build: impl FnOnce(&mut Self) -> Expr) -> Expr {
        if self.operators + length > OPERATORS.most {
            self.exceed(&OPERATORS, Span { end: span.start, ..span });
            return placeholder(span);
        }
        self.operators += length;
        let built = self.nested(span, build);
        self.operators -= length;
        built.unwrap_or_else(|| placeholder(span))
    }

    fn infix(&mut self, left: Expr, operator: &Pair, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        if let ExprKind::Binary(earlier, first, _) = &left.kind {
            use Operator::{Eq, Ge, Gt, Le, Lt, Ne};
            // Parentheses would have moved the start of the span.
            let bare = matches!(earlier, Eq | Ne | Lt | Le | Gt | Ge) && first.span.start == span.start;
            if bare && operator.as_rule() == Rule::comparison {
                let error = Diagnostic::new("comparisons do not chain");
                let help = "join two comparisons with `&&`; generic arguments are written `f::<N>(x)`";
                self.errors.push(error.label(self.span(operator), "a second comparison").help(help));
            }
        }
        let (left, right) = (Box::new(left), Box::new(right));
        let kind = match Operator::from_symbol(operator.as_str()) {
            Some(operator) => ExprKind::Binary(operator, left, right),
            None => ExprKind::Logical(operator.as_rule() == Rule::and, left, right),
        };
        Expr { kind, span }
    }

    fn postfix(&mut self, operand: Expr, operator: Pair) -> Expr {
        let (rule, span) = (operator.as_rule(), operand.span.to(self.span(&operator)));
        let (operand, mut children) = (Box::new(operand), Children::of(operator));
        let kind = match rule {
            Rule::cast => ExprKind::Cast(operand, Box::new(self.ty(children.required()))),
            Rule::index => ExprKind::Index(operand, children.map(|pair| self.subscript(pair)).collect()),
            Rule::field => ExprKind::Field(operand, self.name(&children.required())),
            _ => {
                let name = self.name(&Children::of(children.required()).required());
                let error = Diagnostic::new("there are no methods").label(name.span, "a method call");
                self.errors.push(error.help(format!("pass the value as an argument: `{}(x)`", name.text)));
                return *operand;
            }
        };
        Expr { kind, span }
    }

    fn subscript(&mut self, pair: Pair) -> Subscript {
        if pair.clone().into_inner().any(|child| child.as_rule() == Rule::dots) {
            Subscript::Range(Box::new(self.range(pair)))
        } else {
            Subscript::Index(self.expression(Children::of(pair).required()))
        }
    }

    pub(super) fn primary(&mut self, pair: Pair) -> Expr {
        let (span, text) = (self.span(&pair), pair.as_str());
        let mut children = Children::of(pair.clone());
        let kind = match pair.as_rule() {
            Rule::number => return self.number(text, span),
            Rule::block => return self.block(pair),
            Rule::if_else => return self.if_else(children.collect(), span),
            Rule::boolean => ExprKind::Bool(text == "true"),
            Rule::name => ExprKind::Name(text.to_string()),
            Rule::break_keyword => ExprKind::Break,
            Rule::continue_keyword => ExprKind::Continue,
            Rule::return_value => {
                ExprKind::Return(children.next().map(|value| Box::new(self.expression(value))))
            }
            Rule::call => ExprKind::Call(Box::new(self.call(children))),
            Rule::tuple => {
                let mut parts = self.expressions(&mut children);
                if parts.len() == 1 && children.next().is_none() {
                    parts.remove(0).kind
                } else {
                    ExprKind::Tuple(parts)
                }
            }
            Rule::array => {
                let elements = self.expressions(&mut children);
                if children.any(|child| child.as_rule() == Rule::repeat) {
                    let error = Diagnostic::new("`[T; n]` is only a type").label(span, "not a value");
                    self.errors.push(error.help("to fill an array, write `let mut t: [f64; n] = 0.0;`"));
                }
                ExprKind::Array(elements)
            }
            Rule::comprehension => {
                let iterations = self.iterations(&mut children);
                ExprKind::Comprehension(iterations, Box::new(self.block(children.required())))
            }
            Rule::attributed_block => {
                let model = self.attributes(children.several(Rule::attribute), Subject::Code).model;
                ExprKind::WithModel(model.unwrap_or_default(), Box::new(self.block(children.required())))
            }
            _ => {
                let name = self.name(&children.required());
                let fields = children.several(Rule::field_value);
                ExprKind::Struct(name, fields.into_iter().map(|field| self.field_value(field)).collect())
            }
        };
        Expr { kind, span }
    }

    /// `x: value`, or `x` for `x: x`.
    fn field_value(&mut self, pair: Pair) -> (crate::ast::Name, Expr) {
        let mut children = Children::of(pair);
        let name = self.name(&children.required());
        let variable = Expr { kind: ExprKind::Name(name.text.clone()), span: name.span };
        (name, children.next().map_or(variable, |value| self.expression(value)))
    }

    fn number(&mut self, text: &str, span: Span) -> Expr {
        match number::parse(text) {
            Ok((literal, suffix)) => {
                let ty = suffix.map(|name| Box::new(Type { kind: TypeKind::Named(name.into()), span }));
                Expr { kind: ExprKind::Number(literal, ty), span }
            }
            Err(cause) => {
                let error = Diagnostic::new(format!("invalid literal `{text}`")).label(span, cause);
                self.errors
                    .push(error.help("literals look like `12`, `0xff`, `1.5e-3`, `1.5f32` and `0x1p-24`"));
                placeholder(span)
            }
        }
    }

    /// `pairs` holds a condition and a block for each `if`, and then the block of the last `else`, if any.
    fn if_else(&mut self, pairs: Vec<Pair>, span: Span) -> Expr {
        self.chain(pairs.len() / 2, span, |tree| {
            let build = |pair: Pair| match pair.as_rule() {
                Rule::block => tree.block(pair),
                _ => tree.expression(pair),
            };
            let mut parts: Vec<Expr> = pairs.into_iter().map(build).collect();
            let mut rest = if parts.len() % 2 == 1 { parts.pop() } else { None };
            while let (Some(then), Some(condition)) = (parts.pop(), parts.pop()) {
                let span = if parts.is_empty() { span } else { condition.span.to(span) };
                let kind = ExprKind::If(Box::new(condition), Box::new(then), rest.map(Box::new));
                rest = Some(Expr { kind, span });
            }
            rest.expect("there is an `if`")
        })
    }

    fn call(&mut self, mut children: Children) -> Call {
        let callee = self.path(children.required());
        self.import(&callee, false);
        let generics = children.accept(Rule::generic_arguments).into_iter().flat_map(Children::of);
        let generic = |pair: Pair| match pair.as_rule() {
            Rule::ty => match self.ty(pair) {
                ref ty @ Type { kind: TypeKind::Named(ref name), span } => {
                    GenericArgument::Either(ty.clone(), Expr { kind: ExprKind::Name(name.clone()), span })
                }
                ty => GenericArgument::Type(ty),
            },
            _ => GenericArgument::Integer(self.expression(pair)),
        };
        let generics = generics.map(generic).collect();
        Call { callee, generics, arguments: self.expressions(&mut children) }
    }
}
