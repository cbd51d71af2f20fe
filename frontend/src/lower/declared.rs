//! The `in` ranges that are not checked on entry. Each is stated wherever its subject is read, and a later
//! pass decides which statements are worth a check.

use std::rc::Rc;
use std::sync::Arc;

use nc_dialects::{Arith, Builder, Control, FpModel, Reliance, Span, Struct, Value};

use super::place::{Access, Cell, Place};
use super::scope::Binding;
use super::value::{Data, Node, Numeric, Parts, Tree, Window};
use super::{Lowered, Lowering};
use crate::ast::{self, Range, Routine};

/// An `in` range, with ends that are values or the bits of constants.
#[derive(Clone, Copy)]
pub struct Declared<End = Value> {
    ends: [Option<End>; 2],
    inclusive: bool,
    reliance: Reliance,
    span: Span,
    /// The attribute with which a variable says what tuning is to make of it.
    wish: Option<Span>,
}

impl Declared {
    /// States that each part of a number is in the range.
    pub(super) fn state(self, builder: &mut Builder, number: Parts) {
        let outer = (builder.span, builder.model);
        (builder.span, builder.model) = (self.span, FpModel::CONSISTENT);
        for part in number.values() {
            let holds = self.test(builder, part);
            builder.statement(Control::Declare(self.reliance), &[holds]);
        }
        if let Some(wish) = self.wish {
            builder.span = wish;
            number.values().for_each(|part| _ = builder.pin(part));
        }
        (builder.span, builder.model) = outer;
    }

    /// One comparison serves for floats around zero, and for integers from zero up.
    fn test(self, builder: &mut Builder, value: Value) -> Value {
        let (scalar, below) = (builder.ty(value).scalar, if self.inclusive { Arith::Le } else { Arith::Lt });
        let [low, high] = self.ends.map(|end| end.map(|end| builder.cast(end, scalar)));
        let bits = |end: Option<Value>| builder.uniform_constant(end?).zip(end);
        match bits(low).zip(bits(high)) {
            Some(((low, _), (most, high)))
                if scalar.is_float() && self.inclusive && most < low && low == most ^ scalar.sign_bit() =>
            {
                let magnitude = builder.arith(Arith::Abs, &[value]);
                builder.arith(below, &[magnitude, high])
            }
            Some(((0, _), (most, high))) if scalar.is_signed() && most < scalar.sign_bit() => {
                let unsigned = [value, high].map(|value| builder.cast(value, scalar.unsigned()));
                builder.arith(below, &unsigned)
            }
            _ => {
                let above_low = low.map(|low| builder.arith(Arith::Le, &[low, value]));
                let below_high = high.map(|high| builder.arith(below, &[value, high]));
                let tests = [above_low, below_high].map(|test| test.unwrap_or_else(|| builder.boolean(true)));
                builder.arith(Arith::And, &tests)
            }
        }
    }
}

impl<Own> Declared<Own> {
    fn with_ends<End>(self, ends: [Option<End>; 2]) -> Declared<End> {
        Declared {
            ends,
            inclusive: self.inclusive,
            reliance: self.reliance,
            span: self.span,
            wish: self.wish,
        }
    }
}

impl<'p> Lowering<'p> {
    pub(super) fn declared(&mut self, subject: &Tree<Numeric>, range: &'p Range) -> Lowered<Declared> {
        let ends = self.range_bounds(subject, range)?;
        let reliance = if self.options.assume_ranges { Reliance::Assumed } else { Reliance::Checked };
        Ok(Declared {
            ends: [ends[0], ends[1]],
            inclusive: range.inclusive,
            reliance,
            span: range.span,
            wish: None,
        })
    }

    /// What a `let` declares, with its wish if the IR is to show those.
    pub(super) fn with_wish(
        &mut self,
        declared: Option<Declared>,
        written: &'p ast::Wish,
    ) -> Lowered<Option<Declared>> {
        let (wish, span) = (self.wish(written)?, written.span);
        if !self.options.marks_wishes {
            return Ok(declared);
        }
        self.walk.wishes.insert(span, wish);
        let anything =
            Declared { ends: [None; 2], inclusive: true, reliance: Reliance::Checked, span, wish: None };
        Ok(Some(Declared { wish: Some(span), ..declared.unwrap_or(anything) }))
    }

    /// The range of a field, in a form that outlasts the function being built.
    pub(super) fn field_range(&mut self, element: Numeric, range: &'p Range) -> Lowered<Declared<u64>> {
        let declared = self.declared(&Tree::Leaf(element), range)?;
        Ok(declared.with_ends(declared.ends.map(|end| self.builder.uniform_constant(end?))))
    }

    pub(super) fn show_field_range(&self, layout: &Arc<Struct>, position: usize) -> Option<String> {
        let range = self.field_ranges.get(&(Arc::as_ptr(layout), position))?;
        let scalar = layout.fields[position].element.lane_type();
        let [low, high] = range.ends.map(|end| end.map_or(String::new(), |bits| scalar.format(bits)));
        Some(format!("{low}{}{high}", if range.inclusive { "..=" } else { ".." }))
    }

    /// Gives a field that has just been picked from a struct its range.
    pub(super) fn declare_field(
        &mut self,
        layout: &Arc<Struct>,
        name: &str,
        field: Access,
    ) -> Lowered<Access> {
        let position = layout.position(name).expect("the field exists");
        let Some(&range) = self.field_ranges.get(&(Arc::as_ptr(layout), position)) else {
            return Ok(field);
        };
        let scalar = layout.fields[position].element.lane_type();
        let declared = range.with_ends(range.ends.map(|end| end.map(|bits| self.builder.bits(scalar, bits))));
        Ok(match field {
            Access::Value(value) => {
                Access::Value(value.try_map(&mut |data| self.declare_data(data, declared))?)
            }
            Access::Place(place) => Access::Place(self.declare_place(&place, declared)),
        })
    }

    /// Gives the array parameters of a kernel or a function their ranges, once they are bound.
    pub(super) fn declare_parameters(&mut self, routine: &'p Routine) -> Lowered<()> {
        for parameter in &routine.parameters {
            let Some(range) = parameter.range.as_ref().filter(|_| self.walk.errors.is_empty()) else {
                continue;
            };
            let array = match self.frame.get(&parameter.name.text) {
                Some(
                    Binding::Value(Tree::Leaf(array), _) | Binding::Place(Tree::Leaf(Cell::Memory(array))),
                ) => array,
                _ => continue,
            };
            if !array.is_scalar() {
                let declared = self.declared(&Tree::Leaf(array.element), range)?;
                self.declare_variable(&parameter.name.text, declared)?;
            }
        }
        Ok(())
    }

    /// Binds a name again, to the same value or place with a range.
    pub(super) fn declare_variable(&mut self, name: &'p str, declared: Declared) -> Lowered<()> {
        let binding = match self.frame.get(name).cloned() {
            Some(Binding::Value(value, origin)) => {
                Binding::Value(value.try_map(&mut |data| self.declare_data(data, declared))?, origin)
            }
            Some(Binding::Place(place)) => Binding::Place(self.declare_place(&place, declared)),
            _ => return Ok(()),
        };
        self.frame.bind(name, binding);
        Ok(())
    }

    fn declare_place(&mut self, place: &Place, declared: Declared) -> Place {
        place.map(|cell| match cell {
            Cell::Memory(data) => {
                Cell::Memory(in_memory(data, declared).expect("a cell in memory has a window"))
            }
            Cell::Slots(..) => {
                self.walk.slot_ranges.extend(cell.slots().into_iter().map(|slot| (slot, declared)));
                cell.clone()
            }
        })
    }

    fn declare_data(&mut self, data: &Data, declared: Declared) -> Lowered<Data> {
        match &*data.node {
            Node::Constant(_) => Ok(data.clone()),
            Node::Number(parts) => {
                declared.state(&mut self.builder, *parts);
                Ok(data.clone())
            }
            _ if let Some(array) = in_memory(data, declared) => Ok(array),
            _ => self.map(vec![data.clone()], data.element, false, move |builder, parts: &[Parts]| {
                declared.state(builder, parts[0]);
                parts[0]
            }),
        }
    }
}

fn in_memory(data: &Data, declared: Declared) -> Option<Data> {
    let Node::Memory(window) = &*data.node else { return None };
    let node = Rc::new(Node::Memory(Window { range: Some(declared), ..window.clone() }));
    Some(Data { node, ..data.clone() })
}
