//! What a function demands of its callers at compile time: the bounds of its generics, and `static_assert`.

use nc_dialects::Diagnostic;

use super::lessons::Class;
use super::scope::Binding;
use super::value::Tree;
use super::{Lowered, Lowering};
use crate::ast::{Bound, Call, Expr, Routine};

impl<'p> Lowering<'p> {
    pub(super) fn demand_bounds(&mut self, routine: &'p Routine, call: &Call) -> Lowered<()> {
        for (generic, bound) in &routine.bounds {
            if self.meets(&generic.text, *bound) {
                continue;
            }
            let wanted = match bound {
                Bound::Integer => "integers",
                Bound::Float => "real floating-point numbers",
                Bound::Real => "real numbers",
                Bound::Complex => "complex numbers",
                Bound::Number => "numbers",
            };
            let (name, found) = (&call.callee.text, self.show_generic(&generic.text).unwrap_or_default());
            let error = Diagnostic::new(format!("`{name}` works on {wanted}, found `{found}`"))
                .label(self.builder.span, format!("`{}` is `{found}` in this call", generic.text))
                .label(generic.span, "its bound is here");
            return Err(self.report(error));
        }
        Ok(())
    }

    /// The type of literals is narrowed to the bound, if it can be.
    fn meets(&mut self, generic: &str, bound: Bound) -> bool {
        let Some(Tree::Leaf(ty)) = self.frame.types.get_mut(generic) else { return false };
        ty.element.complex |= bound == Bound::Complex && ty.element.is_open();
        let (class, has_the_parts) = match bound {
            Bound::Integer => (Class::Integer, !ty.element.complex),
            Bound::Float => (Class::Float, !ty.element.complex),
            Bound::Real => (Class::Number, !ty.element.complex),
            Bound::Complex => (Class::Float, ty.element.complex),
            Bound::Number => (Class::Number, true),
        };
        ty.shape.is_empty() && has_the_parts && self.lessons.constrain(ty.element.base, class)
    }

    pub(super) fn static_assert(&mut self, condition: &'p Expr, message: Option<&str>) -> Lowered<()> {
        let holds = self.condition(condition, "the condition of `static_assert`")?;
        match self.builder.integer(holds) {
            Some(0) => {
                let message = message.map_or("a static assertion fails".into(), |text| self.fill_in(text));
                Err(self.error(condition.span, message, "this is false"))
            }
            Some(_) => Ok(()),
            None => {
                let error = Diagnostic::new("the condition of `static_assert` is not a constant")
                    .label(condition.span, "known only at run time");
                Err(self.not_constant(error.help("to check at run time, use `where`, or `if` and `fail`")))
            }
        }
    }

    /// Puts its value in place of each generic that stands in braces.
    fn fill_in(&self, message: &str) -> String {
        let mut pieces = message.split('{');
        let start = pieces.next().unwrap_or_default().to_string();
        pieces.fold(start, |text, piece| {
            let filled = piece.split_once('}').and_then(|(name, rest)| Some(self.show_generic(name)? + rest));
            text + &filled.unwrap_or_else(|| format!("{{{piece}"))
        })
    }

    fn show_generic(&self, name: &str) -> Option<String> {
        match (self.frame.types.get(name), self.frame.get(name)) {
            (Some(ty), _) => Some(self.show(ty)),
            (None, Some(Binding::Constant(Tree::Leaf(value), _))) if value.lanes.bits.len() == 1 => {
                Some(value.scalar.format(value.lanes.bits[0]))
            }
            _ => None,
        }
    }
}
