//! Variables, bindings, branches and loops.

use nc_dialects::{Scalar, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::forms::{Form, FormKind};
use super::numbers::{self, Number};
use super::typed::{Typed, definition, statement, wider};
use super::{Properties, Read, refusal};
use crate::ast::{Expr, ExprKind, Name, Statement, StatementKind};
use crate::limits::FPCORE_SIZE;
use crate::spelling::not_found;

/// Translates the expressions of one core. A `context` is the precision to which an operation rounds.
#[derive(Default)]
pub struct Translator<'t> {
    variables: FxHashMap<&'t str, Vec<Variable>>,
    /// The names in `variables`, in the order of their definitions.
    defined: Vec<&'t str>,
    locals: usize,
    /// How often a variable that is no constant has been read.
    reads: usize,
    steps: usize,
}

#[derive(Clone)]
pub struct Variable {
    /// In nc. No two have the same, so none hides another there.
    name: String,
    pub scalar: Scalar,
    /// Its position, if it is an argument.
    pub parameter: Option<usize>,
    is_constant: bool,
}

/// One variable of a `let` or a `while`, as nc defines it.
pub struct Binding {
    pub definition: Statement,
    pub is_constant: bool,
    variable: Typed,
}

impl<'t> Translator<'t> {
    pub fn bind_parameter(&mut self, written: &'t str, name: &Name, scalar: Scalar) -> Read<()> {
        if self.variable(written).is_some() {
            return Err(refusal(name.span, format!("`{written}` is defined twice")));
        }
        let parameter = Some(self.defined.len());
        self.bind(written, Variable { name: name.text.clone(), scalar, parameter, is_constant: false });
        Ok(())
    }

    pub fn expression(&mut self, form: &Form<'t>, context: Scalar) -> Read<Typed> {
        let span = form.span;
        self.spend(1, span)?;
        if let Some(number) = Number::read(form) {
            return Ok(number?.rounded(context, span));
        } else if let Some(symbol) = form.symbol() {
            return self.named(symbol, context, span);
        }
        let (head, rest) = form.application().ok_or_else(|| refusal(span, "expected an expression"))?;
        match (head, rest) {
            ("!", _) => {
                let (properties, inner) = Properties::before_one(rest, span)?;
                self.expression(inner, properties.precision(context)?)
            }
            ("if", [condition, then, otherwise]) => self.branch(condition, [then, otherwise], context, span),
            ("let" | "let*", [bindings, body]) => self.scoped(|this| {
                let bindings = this.bindings(head, bindings, context)?;
                let statements = bindings.into_iter().map(|binding| binding.definition).collect();
                Ok(this.expression(body, context)?.after(statements, span))
            }),
            ("while" | "while*", [condition, bindings, body]) => self.scoped(|this| {
                let statements = this.repetition(head, condition, bindings, context, span)?;
                Ok(this.expression(body, context)?.after(statements, span))
            }),
            ("if", _) => Err(refusal(span, "`if` takes a condition and two expressions")),
            ("let" | "let*", _) => {
                Err(refusal(span, format!("`{head}` takes a list of bindings and an expression")))
            }
            ("while" | "while*", _) => Err(refusal(
                span,
                format!("`{head}` takes a condition, a list of bindings and an expression"),
            )),
            _ => self.operation(head, rest, context, span),
        }
    }

    pub fn number(&mut self, form: &Form<'t>, context: Scalar) -> Read<Typed> {
        let value = self.expression(form, context)?;
        if value.scalar.is_float() {
            Ok(value)
        } else {
            Err(refusal(form.span, "expected a number, found a condition"))
        }
    }

    pub fn condition(&mut self, form: &Form<'t>, context: Scalar) -> Read<Typed> {
        let value = self.expression(form, context)?;
        if value.scalar.is_float() {
            Err(refusal(form.span, "expected a condition, found a number"))
        } else {
            Ok(value)
        }
    }

    /// What `translate` gives, and whether that is the same for all arguments.
    pub fn with_constancy<T>(&mut self, translate: impl FnOnce(&mut Self) -> Read<T>) -> Read<(T, bool)> {
        let before = self.reads;
        Ok((translate(self)?, self.reads == before))
    }

    pub fn variable(&self, written: &str) -> Option<&Variable> {
        self.variables.get(written)?.last()
    }

    fn named(&mut self, symbol: &str, context: Scalar, span: Span) -> Read<Typed> {
        let Some(Variable { name, scalar, is_constant, .. }) = self.variable(symbol).cloned() else {
            let unknown = || not_found("the variable", symbol, span, self.defined.iter().copied());
            return numbers::constant(symbol, context, span).ok_or_else(unknown);
        };
        self.reads += usize::from(!is_constant);
        Ok(Typed::name(&name, scalar, span))
    }

    fn branch(
        &mut self,
        condition: &Form<'t>,
        arms: [&Form<'t>; 2],
        context: Scalar,
        span: Span,
    ) -> Read<Typed> {
        let (condition, then) = (self.condition(condition, context)?, self.expression(arms[0], context)?);
        let otherwise = self.like(&then, arms[1], context)?;
        let scalar = wider(then.scalar, otherwise.scalar);
        let [then, otherwise] = [then, otherwise].map(|arm| Box::new(arm.to(scalar).expr));
        Ok(Typed::new(ExprKind::If(condition.expr.into(), then, Some(otherwise)), scalar, span))
    }

    /// A number if `model` is one, and otherwise a condition.
    fn like(&mut self, model: &Typed, form: &Form<'t>, context: Scalar) -> Read<Typed> {
        if model.scalar.is_float() { self.number(form, context) } else { self.condition(form, context) }
    }

    /// Brings the variables of a `let`, a `while` or their starred forms into scope.
    pub fn bindings(&mut self, head: &str, list: &Form<'t>, context: Scalar) -> Read<Vec<Binding>> {
        let (is_loop, is_sequential) = (head.starts_with("while"), head.ends_with('*'));
        let (mut bindings, mut waiting, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for row in rows(list, is_loop)? {
            let written = row[0].variable()?;
            if !seen.insert(written) && !is_sequential {
                return Err(refusal(row[0].span, format!("`{written}` is defined twice")));
            }
            let (mut value, is_constant) = self.with_constancy(|this| this.expression(&row[1], context))?;
            if is_loop && value.scalar.is_float() {
                let scalar = wider(value.scalar, outermost_precision(&row[2], context)?);
                value = value.to(scalar);
            }
            let (is_constant, scalar) = (is_constant && !is_loop, value.scalar);
            let name = self.local(row[0].span);
            waiting
                .push((written, Variable { name: name.text.clone(), scalar, parameter: None, is_constant }));
            let variable = Typed::name(&name.text, scalar, name.span);
            bindings.push(Binding {
                definition: definition(name, is_loop, value.expr),
                is_constant,
                variable,
            });
            if is_sequential {
                waiting.drain(..).for_each(|(written, variable)| self.bind(written, variable));
            }
        }
        waiting.into_iter().for_each(|(written, variable)| self.bind(written, variable));
        Ok(bindings)
    }

    /// The variables of a `while`, and the loop.
    fn repetition(
        &mut self,
        head: &str,
        condition: &Form<'t>,
        list: &Form<'t>,
        context: Scalar,
        span: Span,
    ) -> Read<Vec<Statement>> {
        let bindings = self.bindings(head, list, context)?;
        let condition = self.condition(condition, context)?;
        let (mut statements, mut body, mut assignments) = (Vec::new(), Vec::new(), Vec::new());
        for (Binding { definition, variable, .. }, row) in bindings.into_iter().zip(rows(list, true)?) {
            let mut next = self.like(&variable, &row[2], context)?;
            if next.scalar.bits() > variable.scalar.bits() {
                return Err(refusal(row[2].span, "this is more precise than the variable that it updates"));
            } else if head == "while" {
                next = self.held(next, &mut body);
            }
            let span = next.expr.span;
            let kind = ExprKind::Assign(None, variable.expr.into(), next.to(variable.scalar).expr.into());
            assignments.push(statement(StatementKind::Effect(Expr { kind, span })));
            statements.push(definition);
        }
        body.extend(assignments);
        let body = Expr { kind: ExprKind::Block(body), span: list.span };
        let kind = ExprKind::While(condition.expr.into(), body.into());
        statements.push(statement(StatementKind::Effect(Expr { kind, span })));
        Ok(statements)
    }

    /// Gives a value a name, so that it can be used twice.
    pub fn held(&mut self, value: Typed, statements: &mut Vec<Statement>) -> Typed {
        let name = self.local(value.expr.span);
        let held = Typed::name(&name.text, value.scalar, name.span);
        statements.push(definition(name, false, value.expr));
        held
    }

    /// A definition in FPCore, on operands that it calls `a` and `b`.
    pub fn defined_as(
        &mut self,
        text: &'static str,
        operands: Vec<Typed>,
        context: Scalar,
        span: Span,
    ) -> Read<Typed> {
        self.scoped(|this| {
            let mut statements = Vec::new();
            for (written, operand) in ["a", "b"].into_iter().zip(operands) {
                let (name, scalar) = (this.local(span), operand.scalar);
                this.bind(
                    written,
                    Variable { name: name.text.clone(), scalar, parameter: None, is_constant: true },
                );
                statements.push(definition(name, false, operand.expr));
            }
            Ok(this.expression(&super::forms::built_in(text, span), context)?.after(statements, span))
        })
    }

    fn local(&mut self, span: Span) -> Name {
        self.locals += 1;
        Name { text: format!("%{}", self.locals), span }
    }

    fn bind(&mut self, written: &'t str, variable: Variable) {
        self.variables.entry(written).or_default().push(variable);
        self.defined.push(written);
    }

    pub fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.defined.len();
        let result = translate(self);
        for written in self.defined.split_off(outer) {
            self.variables.get_mut(written).and_then(Vec::pop);
        }
        result
    }

    pub fn spend(&mut self, steps: usize, span: Span) -> Read<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > FPCORE_SIZE.most { Err(FPCORE_SIZE.exceeded(span)) } else { Ok(()) }
    }
}

/// Each `[variable value]`, or in a loop `[variable first next]`.
fn rows<'f, 't>(list: &'f Form<'t>, is_loop: bool) -> Read<Vec<&'f [Form<'t>]>> {
    let FormKind::List(rows) = &list.kind else {
        return Err(refusal(list.span, "expected a list of bindings"));
    };
    let row = |row: &'f Form<'t>| match &row.kind {
        FormKind::List(parts) if parts.len() == 2 + usize::from(is_loop) => Ok(&parts[..]),
        _ if is_loop => Err(refusal(row.span, "expected `[variable first next]`")),
        _ => Err(refusal(row.span, "expected `[variable value]`")),
    };
    rows.iter().map(row).collect()
}

/// That to which an expression rounds, unless it only hands a value on.
fn outermost_precision(form: &Form, context: Scalar) -> Read<Scalar> {
    let Some(("!", rest)) = form.application() else { return Ok(context) };
    let (properties, inner) = Properties::before_one(rest, form.span)?;
    outermost_precision(inner, properties.precision(context)?)
}
