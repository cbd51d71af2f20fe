//! Blocks, statements, patterns and ranges.

use nc_dialects::{Diagnostic, Span};

use super::attributes::{Attributes, Subject};
use super::{Children, Pair, Rule, Tree};
use crate::ast::{Expr, ExprKind, Iteration, Let, Operator, Pattern, Range, Statement, StatementKind};
use crate::limits::NESTING;

impl Tree<'_> {
    pub(super) fn block(&mut self, pair: Pair) -> Expr {
        let span = self.span(&pair);
        let statements = self.nested(span, |tree| {
            let mut pairs = Children::of(pair).peekable();
            std::iter::from_fn(|| pairs.next().map(|pair| tree.statement(pair, pairs.peek().is_none())))
                .collect()
        });
        Expr { kind: ExprKind::Block(statements.unwrap_or_default()), span }
    }

    fn statement(&mut self, pair: Pair, is_last: bool) -> Statement {
        let mut children = Children::of(pair);
        let (attributes, first) = (children.several(Rule::attribute), children.required());
        let subject = match first.as_rule() {
            Rule::for_loop => Subject::ForLoop,
            Rule::let_statement => Subject::Let,
            _ => Subject::Code,
        };
        let Attributes { model, must_vectorize, wish, .. } = self.attributes(attributes, subject);
        let mut lacks_semicolon = false;
        let kind = match first.as_rule() {
            Rule::let_statement => StatementKind::Let(Box::new(Let { wish, ..self.let_statement(first) })),
            Rule::assertion => {
                let mut parts = Children::of(first);
                let condition = self.expression(parts.nth(1).expect("an assertion has a condition"));
                StatementKind::Assert(
                    condition,
                    parts.next().map(|text| text.as_str().trim_matches('"').into()),
                )
            }
            Rule::const_item => StatementKind::Const(Box::new(self.constant(first))),
            _ => {
                let mut value = self.action(first);
                if let ExprKind::For(outermost, _) = &mut value.kind {
                    outermost.must_vectorize = must_vectorize;
                }
                if let Some(assignment) = children.accept(Rule::assignment) {
                    let operator = Operator::from_symbol(assignment.as_str().trim_end_matches('='));
                    let source = self.expression(children.required());
                    let span = value.span.to(source.span);
                    value =
                        Expr { kind: ExprKind::Assign(operator, Box::new(value), Box::new(source)), span };
                }
                let is_open = children.accept(Rule::terminator).is_none();
                let is_tail = is_open && is_last;
                lacks_semicolon = is_open && !is_last;
                if is_tail { StatementKind::Tail(value) } else { StatementKind::Effect(value) }
            }
        };
        Statement { model, kind, lacks_semicolon }
    }

    /// What a statement can start with: an expression, a loop or `fail`.
    fn action(&mut self, pair: Pair) -> Expr {
        let span = self.span(&pair);
        let mut children = Children::of(pair.clone());
        let kind = match pair.as_rule() {
            Rule::for_loop => return self.for_loop(children, span),
            Rule::while_loop => {
                let condition = self.expression(children.required());
                ExprKind::While(Box::new(condition), Box::new(self.block(children.required())))
            }
            Rule::endless_loop => {
                let always = Expr { kind: ExprKind::Bool(true), span };
                ExprKind::While(Box::new(always), Box::new(self.block(children.required())))
            }
            Rule::fail => {
                ExprKind::Fail(Box::new(self.expression(children.nth(1).expect("`fail` has a code"))))
            }
            Rule::expression => return self.expression(pair),
            _ => return self.primary(pair),
        };
        Expr { kind, span }
    }

    fn for_loop(&mut self, mut children: Children, span: Span) -> Expr {
        let parallel = children.accept(Rule::parallel);
        let mut iterations = self.iterations(&mut children);
        iterations[0].parallel = parallel.is_some();
        let extra = iterations.len().saturating_sub(1);
        self.nesting += extra;
        let body = self.block(children.required());
        self.nesting -= extra;
        // The loop of each later range starts at its variable, so that reports can tell them apart.
        let enclose = |body, (position, iteration): (usize, Iteration)| Expr {
            span: if position == 0 { span } else { Span { start: iteration.variable.span.start, ..span } },
            kind: ExprKind::For(Box::new(iteration), Box::new(body)),
        };
        iterations.into_iter().enumerate().rev().fold(body, enclose)
    }

    pub(super) fn iterations(&mut self, children: &mut Children) -> Vec<Iteration> {
        let pairs = children.several(Rule::iteration);
        if let Some(excess) = pairs.get(NESTING.most) {
            self.exceed(&NESTING, self.span(excess));
        }
        let iteration = |pair| {
            let mut children = Children::of(pair);
            let variable = self.name(&children.required());
            let reversed = children.accept(Rule::reversed).is_some();
            let range = self.range(children.required());
            if range.start.is_none() || range.end.is_none() {
                let error = Diagnostic::new("the range of a loop needs both of its ends");
                self.errors.push(error.label(range.span, "write `start..end`"));
            }
            Iteration { variable, range, reversed, must_vectorize: false, parallel: false }
        };
        pairs.into_iter().take(NESTING.most).map(iteration).collect()
    }

    pub(super) fn range(&mut self, pair: Pair) -> Range {
        let span = self.span(&pair);
        let mut children = Children::of(pair);
        let start = children.accept(Rule::expression).map(|start| self.expression(start));
        let inclusive = children.required().as_str() == "..=";
        let end = children.accept(Rule::expression).map(|end| self.expression(end));
        let step = children.next().map(|step| self.expression(Children::of(step).required()));
        if inclusive && end.is_none() {
            self.errors
                .push(Diagnostic::new("`..=` needs an end").label(span, "write `..` for an open range"));
        }
        Range { start, end, inclusive, step, span }
    }

    fn let_statement(&mut self, pair: Pair) -> Let {
        let mut children = Children::of(pair);
        let pattern = self.pattern(children.required());
        let ty = children.accept(Rule::ty).map(|ty| self.ty(ty));
        let range = children.accept(Rule::in_range).map(|range| self.in_range(range));
        Let { pattern, ty, range, wish: None, value: self.expression(children.required()) }
    }

    fn pattern(&mut self, pair: Pair) -> Pattern {
        let span = self.span(&pair);
        let mut children = Children::of(pair);
        let Some(tuple) = children.accept(Rule::tuple_pattern) else {
            let mutable = children.accept(Rule::mutable).is_some();
            let name = self.name(&children.required());
            return if name.text == "_" { Pattern::Ignore } else { Pattern::Name { name, mutable } };
        };
        let mut children = Children::of(tuple);
        let parts = children.several(Rule::pattern);
        let parts = self.nested(span, |tree| parts.into_iter().map(|part| tree.pattern(part)).collect());
        let mut parts: Vec<Pattern> = parts.unwrap_or_default();
        if parts.len() == 1 && children.next().is_none() {
            parts.remove(0)
        } else {
            Pattern::Tuple(parts, span)
        }
    }
}
