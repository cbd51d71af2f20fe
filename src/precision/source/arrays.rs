//! Arrays and their elements. A view may have other axes than the array that the source declares.

use nc_dialects::{Element, Function, Kind, Memory, Op, Scalar, Value, read_lane};

use super::expressions::{bare, literal};
use super::{Printer, Written};
use crate::describe;

pub struct Array {
    name: String,
    element: Element,
    /// None for a scalar that goes by pointer.
    extents: Vec<String>,
}

impl Printer<'_> {
    pub(super) fn declare_array(&mut self, op: Op) -> Written {
        let (function, view) = (self.function, self.function.view(self.function[op].results[0]));
        let (address, element) = (address_of(function, view.address), Element::Scalar(view.element));
        if self.arrays.contains_key(&address) {
            return Ok(());
        }
        let array = match function.producer(address).map(|data| &data.kind) {
            None => {
                let position =
                    function[function.body].parameters.iter().position(|&parameter| parameter == address);
                let (parameter, names) = (
                    &function.signature.parameters[position.ok_or_else(|| self.refusal(op))?],
                    describe::names(&function.signature),
                );
                let extents = describe::shape(parameter)
                    .iter()
                    .map(|extent| format!("({})", describe::extent(extent, &names)));
                Array {
                    name: parameter.name.clone(),
                    element: parameter.element(),
                    extents: extents.collect(),
                }
            }
            Some(Kind::Memory(Memory::Table(bytes))) => {
                let entries: Vec<String> = bytes
                    .chunks(view.element.bytes() as usize)
                    .map(|lane| bare(literal(view.element, read_lane(lane))))
                    .collect();
                let name = self.fresh("TABLE");
                self.line(format!(
                    "const {name}: [{}; {}] = [{}];",
                    view.element,
                    entries.len(),
                    entries.join(", ")
                ));
                Array { name, element, extents: vec![entries.len().to_string()] }
            }
            Some(Kind::Memory(Memory::Alloc)) => {
                let (name, extents) = (self.fresh("t"), self.operands(view.extents)?);
                self.line(format!("let mut {name}: [{}; {}] = 0;", view.element, extents.join(", ")));
                Array { name, element, extents }
            }
            Some(_) => return Err(self.refusal(op)),
        };
        self.arrays.insert(address, array);
        Ok(())
    }

    fn operands(&self, values: &[Value]) -> Written<Vec<String>> {
        values.iter().map(|&value| self.operand(value, self.model)).collect()
    }

    /// The place that an access is to, and whether it holds a `bool`.
    pub(super) fn element(&self, access: Op) -> Written<(String, bool)> {
        let (function, (view, indices)) =
            (self.function, self.function.indexed_access(access).expect("it is an access"));
        let (view, refusal) = (function.view(view), || self.refusal(access));
        let Array { name, element, extents } = &self.arrays[&address_of(function, view.address)];
        let (lane, outer) = match element {
            Element::Scalar(_) => (None, indices),
            _ => indices.split_last().map(|(lane, outer)| (Some(*lane), outer)).ok_or_else(refusal)?,
        };
        let mut subscripts = self.operands(outer)?;
        if outer.len() != extents.len() && !extents.is_empty() {
            let lanes = if lane.is_some() { element.bytes() / view.element.bytes() } else { 1 };
            let terms: Vec<String> = subscripts
                .iter()
                .zip(self.operands(view.strides)?)
                .map(|(index, stride)| format!("{index} * {stride}"))
                .collect();
            subscripts = unflattened(
                &format!(
                    "({}){}",
                    terms.join(" + "),
                    if lanes > 1 { format!(" / {lanes}") } else { String::new() }
                ),
                extents,
            );
        }
        let place = subscripted(name, &subscripts[..extents.len()]);
        let Some(lane) = lane else { return Ok((place, *element == Element::Scalar(Scalar::Bool))) };
        let Element::Struct(layout) = element else {
            return Ok((place + part(function.integer(lane).ok_or_else(refusal)?), false));
        };
        let offset = function.constant_part(lane) * i64::from(view.element.bytes());
        let field =
            layout.fields.iter().rfind(|field| i64::from(field.offset) <= offset).ok_or_else(refusal)?;
        let (first, is_complex) =
            (field.offset / view.element.bytes(), matches!(field.element, Element::Complex(_)));
        let flat = format!(
            "({} - {first}){}",
            self.operand(lane, self.model)?,
            if is_complex { " / 2" } else { "" }
        );
        let extents: Vec<String> = field.shape.iter().map(u32::to_string).collect();
        let place = subscripted(&format!("{place}.{}", field.name), &unflattened(&flat, &extents));
        let part = if is_complex { part((function.constant_part(lane) - i64::from(first)) % 2) } else { "" };
        Ok((place + part, field.element == Element::Scalar(Scalar::Bool)))
    }
}

fn address_of(function: &Function, address: Value) -> Value {
    match function.producer(address) {
        Some(data) if matches!(data.kind, Kind::Memory(Memory::View(_))) => {
            address_of(function, data.operands[0])
        }
        _ => address,
    }
}

fn part(lane: i64) -> &'static str {
    if lane == 0 { ".re" } else { ".im" }
}

fn subscripted(name: &str, subscripts: &[String]) -> String {
    let list: Vec<String> = subscripts.iter().cloned().map(bare).collect();
    if list.is_empty() { name.into() } else { format!("{name}[{}]", list.join(", ")) }
}

/// The subscripts of the element at a row-major position.
fn unflattened(position: &str, extents: &[String]) -> Vec<String> {
    let subscript = |axis: usize| {
        let divided = extents[axis + 1..]
            .iter()
            .fold(position.to_string(), |text, extent| format!("{text} / {extent}"));
        if axis == 0 { divided } else { format!("{divided} % {}", extents[axis]) }
    };
    (0..extents.len()).map(subscript).collect()
}
