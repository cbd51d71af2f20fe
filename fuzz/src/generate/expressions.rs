//! Expressions of a given type and shape. Each binds as tightly as a name, and has its type with no context.

use std::mem::{replace, take};

use super::places::Use;
use super::scopes::{Scope, Variable};
use super::types::{Extent, Type};
use super::{Generator, arrays, builtins, functions, operators};

/// Gives `None` if it has no expression of that type and shape.
pub type Form = fn(&mut Generator, Type, &[Extent]) -> Option<String>;

const FAMILIES: &[(u32, &[(u32, Form)])] = &[
    (40, operators::FORMS),
    (24, builtins::FORMS),
    (14, arrays::FORMS),
    (3, functions::FORMS),
    (8, &[(1, |generator, ty, shape| (!generator.scope().is_closed).then(|| generator.binding(ty, shape)))]),
    (6, &[(5, Generator::conditional), (1, Generator::tuple_part)]),
];

/// The chance in a hundred that an expression at each depth is more than a leaf.
const BRANCHING: [u32; 5] = [90, 55, 40, 30, 20];

/// How often to look for a form that suits the type, before settling for a leaf.
const ATTEMPTS: usize = 6;

impl Generator {
    pub fn expression(&mut self, ty: Type, shape: &[Extent]) -> String {
        self.spanned(|generator| {
            let chance = BRANCHING
                .get(generator.depth)
                .map(|&chance| if ty == Type::BOOL { chance.max(75) } else { chance });
            generator.depth += 1;
            let mut found = None;
            if chance.is_some_and(|chance| generator.choices.percent(chance)) && generator.spend() {
                found = (0..ATTEMPTS).find_map(|_| {
                    let family = generator.choices.weighted(FAMILIES);
                    generator.choices.weighted(family)(generator, ty, shape)
                });
            }
            let text = found.unwrap_or_else(|| generator.leaf(ty, shape));
            generator.depth -= 1;
            text
        })
    }

    /// For beside an operand of this shape: often a constant, and for an array sometimes a scalar.
    pub fn operand(&mut self, ty: Type, shape: &[Extent]) -> String {
        match self.choices.weighted(&[(14, Some(shape)), (4, None), (2, Some(&[][..]))]) {
            Some(shape) => self.expression(ty, shape),
            None => self.constant(ty),
        }
    }

    pub fn condition(&mut self) -> String {
        self.expression(Type::BOOL, &[])
    }

    fn leaf(&mut self, ty: Type, shape: &[Extent]) -> String {
        let Scope { is_closed, variables, .. } = self.scope();
        if let Some(own) =
            (*is_closed && variables[0].ty == ty && variables[0].shape == shape).then(|| variables.clone())
        {
            return self.choices.pick(&own).name;
        }
        let is_waiting = |variable: &Variable| {
            variable.is_pending
                && !variable.is_writable
                && variable.name.starts_with('v')
                && variable.ty == ty
                && variable.shape == shape
        };
        if let Some(variable) = self.existing(80, is_waiting) {
            return variable.whole();
        }
        if !shape.is_empty() {
            return self.place(ty, shape, Use::Read);
        }
        let counters = self.counters();
        if self.choices.percent(if counters.is_empty() { 70 } else { 16 }) {
            return self.scalar_variable(ty);
        }
        if ty != Type::BOOL && self.choices.percent(6) {
            let names: Vec<&str> =
                counters.iter().rev().map(|counter| &counter.text[..]).chain(["n"]).collect();
            return format!("({} as {ty})", self.choices.pick(&names));
        }
        self.place(ty, shape, Use::Read)
    }

    fn conditional(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        // A comprehension needs rows that are plainly equal, and a product of sizes might overflow.
        if !self.counters().is_empty() && shape.iter().any(|extent| extent.size == Extent::AREA.size) {
            return None;
        }
        let (condition, then, otherwise) =
            (self.condition(), self.expression(ty, shape), self.expression(ty, shape));
        Some(format!("(if {condition} {{ {then} }} else {{ {otherwise} }})"))
    }

    /// A block that names two values and combines them again and again, as the rules of algebra need.
    fn binding(&mut self, ty: Type, shape: &[Extent]) -> String {
        let model = self.model(60);
        let block = self.block_with(Scope::default(), |generator| {
            generator.depth += 2;
            generator.bind(ty, shape, false);
            generator.bind(ty, shape, false);
            generator.depth -= 2;
            generator.scope().is_closed = true;
            let outer = (
                replace(&mut generator.palette, vec![ty]),
                take(&mut generator.depth),
                replace(&mut generator.budget, 5),
            );
            let value = generator.expression(ty, shape);
            (generator.palette, generator.depth, generator.budget) = outer;
            Some(value)
        });
        format!("({model}{block})")
    }

    fn tuple_part(&mut self, ty: Type, shape: &[Extent]) -> Option<String> {
        let other = self.any_type();
        Some(format!("({}, {}).1", self.literal(other), self.expression(ty, shape)))
    }
}
