//! Blocks, `let`, `if` and `fail`.

use nc_dialects::{Arith, Diagnostic, Scalar, Status, Value};

use super::integers::HORIZON;
use super::lessons::{Base, Class};
use super::scope::{Binding, Origin};
use super::value::{Data, DataType, Numeric, Tree, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Expr, Let, Name, Pattern, Range, Statement, StatementKind};

impl<'p> Lowering<'p> {
    /// Goes on after a statement that has an error, to find those in the rest.
    pub(super) fn block(&mut self, statements: &'p [Statement]) -> Lowered<Val> {
        self.scoped(|this| {
            let mut value = Ok(Tree::UNIT);
            for statement in statements {
                match (this.with_model(statement.model, |this| this.statement(statement)), &statement.kind) {
                    (Err(Stop::Diverged), _) => return Err(Stop::Diverged),
                    (tail, StatementKind::Tail(_)) => return tail,
                    // The rest relies on what was asserted, so its errors would mislead.
                    (Err(stop), StatementKind::Assert(..)) => return Err(stop),
                    (Err(Stop::Reported), _) => value = Err(Stop::Reported),
                    (Ok(_), _) => {}
                }
            }
            value
        })
    }

    fn statement(&mut self, statement: &'p Statement) -> Lowered<Val> {
        match &statement.kind {
            StatementKind::Let(binding) => self.let_statement(binding).map(|()| Tree::UNIT),
            StatementKind::Const(constant) => {
                let value = self.local_constant(constant);
                let binding = value
                    .clone()
                    .map_or(Binding::Broken, |value| Binding::Constant(value, constant.ty.is_none()));
                self.frame.bind(&constant.name.text, binding);
                value.map(|_| Tree::UNIT)
            }
            StatementKind::Assert(condition, message) => {
                self.static_assert(condition, message.as_deref()).map(|()| Tree::UNIT)
            }
            StatementKind::Effect(expr) | StatementKind::Tail(expr) => {
                let value = self.expression(expr);
                self.walk.doubts.in_condition = false;
                let is_lost =
                    statement.lacks_semicolon && value.as_ref().is_ok_and(|value| !value.leaves().is_empty());
                if is_lost { Err(self.lost_value(expr)) } else { value }
            }
        }
    }

    /// As in Rust, an `if` or a block that starts a statement also ends it, so `{ a } - b` is no subtraction.
    fn lost_value(&mut self, expr: &Expr) -> Stop {
        let error = Diagnostic::new("this statement has a value, which would be lost");
        let error = error.label(expr.span, "the statement ends with its `}`");
        let help = "to use the value, put it in parentheses; to drop it, add `;`";
        self.report(error.fix(help, expr.span, format!("({})", self.text(expr.span))))
    }

    fn initial_value(&mut self, binding: &'p Let) -> Lowered<Val> {
        let value = self.expression(&binding.value);
        let (Some(written), false) = (&binding.ty, matches!(value, Err(Stop::Diverged))) else {
            return value;
        };
        let ty = self.resolve(written)?;
        self.at(written.span, |this| {
            this.each(ty.leaves().into_iter().filter(|ty| !ty.shape.is_empty()), |this, ty| {
                ty.shape.iter().for_each(|&extent| this.require_no_overflow(extent, HORIZON));
                this.checked_bytes(ty, Status::ALLOC)
            })
        })?;
        // After an error in the value, the type still lets later uses be checked.
        let value = match value.and_then(|value| self.conform(value, &ty, &binding.value, true)) {
            Err(_) if self.walk.calls.is_empty() && !self.walk.errors.is_empty() => {
                ty.map(|ty| self.unknown(ty))
            }
            value => value?,
        };
        Ok(value)
    }

    fn let_statement(&mut self, binding: &'p Let) -> Lowered<()> {
        let value = self.initial_value(binding);
        let subject = value.as_ref().ok().map(|value| value.map(|data| data.element));
        let declared =
            subject.zip(binding.range.as_ref()).map(|(subject, range)| self.declared(&subject, range));
        self.bind_pattern(&binding.pattern, value)?;
        let mut declared = declared.transpose()?;
        if let Some(wish) = &binding.wish {
            if !matches!(binding.pattern, Pattern::Name { .. }) {
                return Err(self.error(
                    wish.span,
                    "this attribute needs a `let` of one name",
                    "not on a pattern",
                ));
            }
            declared = self.with_wish(declared, wish)?;
        }
        match (&binding.pattern, declared) {
            (Pattern::Name { name, .. }, Some(declared)) => self.declare_variable(&name.text, declared),
            _ => Ok(()),
        }
    }

    /// The ends of an `in` range, in the type of what it is about.
    pub(super) fn range_bounds(
        &mut self,
        subject: &Tree<Numeric>,
        range: &'p Range,
    ) -> Lowered<Vec<Option<Value>>> {
        let element = match *subject {
            Tree::Leaf(element) if self.scalar(element) != Scalar::Bool => {
                Numeric { complex: false, ..element }
            }
            _ => {
                return Err(self.error(
                    range.span,
                    "only numbers, and arrays of them, can have an `in` range",
                    "this range",
                ));
            }
        };
        let ty = Tree::Leaf(DataType { element, shape: Vec::new() });
        let ends = self.each([&range.start, &range.end], |this, end| {
            let Some(end) = end else { return Ok(None) };
            let value = this.expression(end)?;
            let value = this.conform(value, &ty, end, false)?;
            Ok(Some(this.number(value.leaves()[0]).re))
        })?;
        if let [Some(low), Some(high)] = ends[..]
            && [low, high].iter().all(|&end| self.builder.constant(end).is_some())
        {
            let has_room =
                self.builder.arith(if range.inclusive { Arith::Le } else { Arith::Lt }, &[low, high]);
            if self.builder.integer(has_room) == Some(0) {
                return Err(self.error(range.span, "no value is in this range", "an empty range"));
            }
        }
        Ok(ends)
    }

    /// Checks a scalar parameter against its `in` range.
    pub(super) fn require_in_range(&mut self, parameter: &Name, range: &'p Range) -> Lowered<()> {
        let subject = self.variable(&parameter.text, parameter.span)?;
        let subject = self.value_of(subject)?;
        let ends = self.range_bounds(&subject.map(|data| data.element), range)?;
        self.note_premise(&parameter.text, range, [ends[0], ends[1]]);
        let Some(data) = subject.leaves().into_iter().find(|data| data.is_scalar()) else { return Ok(()) };
        let (number, below) = (self.number(data), if range.inclusive { Arith::Le } else { Arith::Lt });
        self.at(range.span, |this| {
            this.with_model(Some(nc_dialects::FpModel::CONSISTENT), |this| {
                for value in number.values() {
                    ends[0].into_iter().for_each(|low| this.require(Arith::Le, low, value, Status::RANGE));
                    ends[1].into_iter().for_each(|high| this.require(below, value, high, Status::RANGE));
                }
            });
            Ok(())
        })
    }

    /// Checks the conditions after `where`.
    pub(super) fn require_conditions(&mut self, conditions: &'p [Expr]) -> Lowered<()> {
        self.each(conditions, |this, condition| this.require_condition(condition)).map(drop)
    }

    /// Each side of an `&&` gets a check of its own, which later passes can read as a fact.
    fn require_condition(&mut self, condition: &'p Expr) -> Lowered<()> {
        self.at(condition.span, |this| {
            if let crate::ast::ExprKind::Logical(true, first, second) = &condition.kind {
                return this.require_condition(first).and_then(|()| this.require_condition(second));
            }
            let holds = this.condition(condition, "`where`")?;
            this.builder.check(holds, Status::ARGUMENT);
            Ok(())
        })
    }

    fn bind_pattern(&mut self, pattern: &'p Pattern, value: Lowered<Val>) -> Lowered<()> {
        match pattern {
            Pattern::Ignore => value.map(drop),
            Pattern::Name { name, mutable } => {
                let binding = value.and_then(|value| {
                    self.at(name.span, |this| match mutable {
                        true => this.mutable_variable(&value),
                        false => Ok(Binding::Value(
                            value.try_map(&mut |data| this.share(data))?,
                            Origin::Let(name.span),
                        )),
                    })
                });
                let outcome = binding.as_ref().map(drop).map_err(|&stop| stop);
                self.frame.bind(&name.text, binding.unwrap_or(Binding::Broken));
                outcome
            }
            Pattern::Tuple(patterns, span) => {
                let parts = value.and_then(|value| self.parts_of(value, patterns.len(), *span));
                let part = |position: usize| {
                    parts.as_ref().map(|parts| parts[position].clone()).map_err(|&stop| stop)
                };
                self.each(patterns.iter().enumerate(), |this, (position, pattern)| {
                    this.bind_pattern(pattern, part(position))
                })?;
                parts.map(drop)
            }
        }
    }

    fn mutable_variable(&mut self, value: &Val) -> Lowered<Binding> {
        let mut number = 0;
        let ty = value.map(|data| {
            let mut element = Numeric { truncated: None, ..data.element };
            if let Base::Open(_) = element.base {
                // A variable of its own, since this may turn out complex while its first value stays real.
                let own = self.lessons.open(self.site(), number, Class::Number, None);
                element.base = self.lessons.unify(own, element.base).unwrap_or(element.base);
                element.complex |= self.lessons.is_complex(own) && self.lessons.constrain(own, Class::Float);
                number += 1;
            }
            DataType { element, shape: data.shape.clone() }
        });
        let place = self.new_place(&ty)?;
        self.write(&place, value);
        Ok(Binding::Place(place))
    }

    /// Stands for a condition or a bound that had an error, so that the code that it controls gets checked.
    /// In an inlined function, the value might have been a constant that skips that code.
    pub(super) fn stand_in(&mut self, scalar: Scalar) -> Lowered<Value> {
        if self.walk.calls.is_empty() && !self.walk.errors.is_empty() {
            Ok(self.opaque(scalar))
        } else {
            Err(Stop::Reported)
        }
    }

    pub(super) fn if_else(
        &mut self,
        condition: &'p Expr,
        then: &'p Expr,
        otherwise: Option<&'p Expr>,
    ) -> Lowered<Val> {
        let condition = match self.condition(condition, "a condition") {
            Err(Stop::Reported) => self.stand_in(Scalar::Bool),
            condition => condition,
        }?;
        self.branch(condition, Some([then, otherwise.unwrap_or(then)]), false, |this, side| {
            match (side, otherwise) {
                (true, Some(_)) => this.expression(then),
                (false, Some(otherwise)) => this.expression(otherwise),
                (false, None) => Ok(Tree::UNIT),
                (true, None) => match this.expression(then)? {
                    unit if unit.matches(&Val::UNIT) => Ok(unit),
                    value => {
                        let caption = format!("this is `{}`", this.show(&value.map(Data::ty)));
                        let error = Diagnostic::new("an `if` that gives a value needs an `else`")
                            .label(then.tail().span, caption);
                        Err(this
                            .report(error.help("add an `else`, or to leave the function, write `return …;`")))
                    }
                },
            }
        })
    }

    /// Lowers an expression that must have no value.
    pub(super) fn unit(&mut self, expr: &'p Expr) -> Lowered<Val> {
        let value = self.expression(expr)?;
        self.conform(value, &Tree::UNIT, expr, false)
    }

    pub(super) fn fail(&mut self, code: &'p Expr) -> Lowered<Val> {
        let value = self.constant_integer(code, "the code of `fail`")?;
        let status = i32::try_from(value)
            .ok()
            .filter(|&code| code >= 0)
            .and_then(|code| code.checked_add(Status::FAIL_BASE));
        let Some(status) = status else {
            let message = format!("the code of `fail` must be from 0 to {}", i32::MAX - Status::FAIL_BASE);
            return Err(self.error(code.span, message, format!("this is {value}")));
        };
        let never = self.builder.boolean(false);
        self.builder.check(never, Status(status));
        Err(Stop::Diverged)
    }
}
