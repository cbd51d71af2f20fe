//! Struct items, literals and fields.
//!
//! A struct is a value for each field, and an array of structs is an array for each field, with the field's own
//! axes last. Only the parameters of a kernel have C's layout: see `packed`.

use std::sync::Arc;

use nc_dialects::{Diagnostic, Element, Span, Struct, Value};

use super::declared::Declared;
use super::value::{Data, DataType, Numeric, Tree, Type, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{self, Expr, Name};
use crate::limits::STRUCT_FIELDS;
use crate::spelling::{after, nearest};

/// The most names that a message lists.
const MOST_LISTED: usize = 8;

/// The name, the element and the shape of a field.
type Member = (String, Element, Vec<u32>);
type FieldRange = Option<Declared<u64>>;

impl<'p> Lowering<'p> {
    /// The type that a `struct` item defines.
    pub(super) fn struct_item(&mut self, name: &'p Name, fields: &'p [ast::Field]) -> Lowered<Type> {
        if !self.structs.contains_key(&name.span) {
            let layout = self.item(self.frame.file, name.span, |this| this.lay_out(name, fields));
            let layout = layout.map(|(layout, ranges)| {
                let layout = Arc::new(layout);
                let ranges = ranges.into_iter().enumerate();
                self.field_ranges.extend(
                    ranges.filter_map(|(position, range)| Some(((Arc::as_ptr(&layout), position), range?))),
                );
                layout
            });
            self.structs.insert(name.span, layout);
        }
        let layout = self.structs[&name.span].clone().ok_or(Stop::Reported)?;
        let field_type = |field: &nc_dialects::StructField| DataType {
            element: Numeric {
                complex: matches!(field.element, Element::Complex(_)),
                ..Numeric::known(field.element.lane_type())
            },
            shape: field.shape.iter().map(|&extent| self.builder.index(extent.into())).collect(),
        };
        let fields = layout.fields.iter().map(field_type).collect();
        Ok(Tree::Struct(layout, fields))
    }

    fn lay_out(&mut self, name: &Name, fields: &'p [ast::Field]) -> Lowered<(Struct, Vec<FieldRange>)> {
        self.within(&STRUCT_FIELDS, fields.len())?;
        let (members, ranges): (Vec<_>, _) = self.each(fields, Self::member)?.into_iter().unzip();
        Struct::new(name.text.clone(), members)
            .map(|layout| (layout, ranges))
            .map_err(|cause| self.error(name.span, cause, "C has no such struct"))
    }

    fn member(&mut self, field: &'p ast::Field) -> Lowered<(Member, FieldRange)> {
        let span = field.ty.span;
        let ty = match self.resolve(&field.ty)? {
            _ if self.is_size(&field.ty) => {
                return Err(self.error(span, "a field cannot be a `size`", "use `i64`"));
            }
            Tree::Leaf(ty) => ty,
            other => {
                let caption = format!("this is `{}`", self.show(&other));
                return Err(self.error(span, "a field must be a scalar or an array of scalars", caption));
            }
        };
        let Some(shape) = self.fixed(&ty.shape).filter(|shape| !shape.contains(&0)) else {
            return Err(self.error(
                span,
                "the extents of a field must be constants above zero",
                "in this shape",
            ));
        };
        let range = field.range.as_ref().map(|range| self.field_range(ty.element, range)).transpose()?;
        let shape = shape.into_iter().map(|extent| extent.try_into().unwrap_or(u32::MAX)).collect();
        Ok(((field.name.text.clone(), self.signature_element(ty.element), shape), range))
    }

    pub(super) fn signature_element(&self, element: Numeric) -> Element {
        let scalar = self.scalar(element);
        if element.complex { Element::Complex(scalar) } else { Element::Scalar(scalar) }
    }

    /// The values are computed in the order in which they are written.
    pub(super) fn struct_literal(&mut self, name: &Name, given: &'p [(Name, Expr)]) -> Lowered<Val> {
        let ty = self.named_type(&name.text, name.span)?;
        let (Tree::Struct(layout, types), Some([])) = (&ty, ty.shape()) else {
            let caption = format!("this is `{}`", self.show(&ty));
            return Err(self.error(name.span, format!("`{}` is not a struct", name.text), caption));
        };
        let mut written: Vec<Option<Span>> = vec![None; types.len()];
        let values = self.each(given, |this, (field, origin)| {
            let Some(position) = layout.position(&field.text) else {
                let is_free = |known: &&str| given.iter().all(|(field, _)| field.text != *known);
                let free: Vec<&str> = field_names(layout).filter(is_free).collect();
                return Err(this.no_field(layout, field, &free));
            };
            if let Some(first) = written[position].replace(field.span) {
                let error = Diagnostic::new(format!("the field `{}` is given twice", field.text));
                return Err(
                    this.report(error.label(field.span, "given again here").label(first, "first given here"))
                );
            }
            let value = this.expression(origin)?;
            let value = this.conform(value, &Tree::Leaf(types[position].clone()), origin, true)?;
            Ok((position, value.leaves()[0].clone()))
        });
        let mut values = values?;
        let missing: Vec<&str> = field_names(layout)
            .zip(written)
            .filter(|(_, span)| span.is_none())
            .map(|(name, _)| name)
            .collect();
        if !missing.is_empty() {
            let (noun, names) = (if missing.len() == 1 { "field" } else { "fields" }, listed(&missing));
            let error = Diagnostic::new(format!("missing {noun} {names} of `{}`", layout.name))
                .label(name.span, format!("needs {names}"));
            let end = after(given.last().map_or(name.span, |(_, value)| value.span));
            return Err(self.report(error.label(end, "the fields end here").help("give every field a value")));
        }
        values.sort_by_key(|&(position, _)| position);
        Ok(Tree::Struct(layout.clone(), values.into_iter().map(|(_, value)| value).collect()))
    }

    /// One field of a struct, or of each struct in an array.
    pub(super) fn field_of<T>(
        &mut self,
        layout: &Struct,
        mut fields: Vec<T>,
        field: &Name,
    ) -> Lowered<Tree<T>> {
        match layout.position(&field.text) {
            Some(position) => Ok(Tree::Leaf(fields.swap_remove(position))),
            None => Err(self.no_field(layout, field, &field_names(layout).collect::<Vec<_>>())),
        }
    }

    fn no_field(&mut self, layout: &Struct, field: &Name, candidates: &[&str]) -> Stop {
        let error = Diagnostic::new(format!("`{}` has no field `{}`", layout.name, field.text))
            .label(field.span, "no such field");
        self.report(match nearest(&field.text, candidates.iter().copied()) {
            Some(meant) => error.fix(format!("did you mean `{meant}`?"), field.span, meant),
            None => error.help(format!("it has {}", listed(&field_names(layout).collect::<Vec<_>>()))),
        })
    }

    /// One struct as an array of this shape. Any other value stays as it is.
    pub(super) fn repeat_struct(&mut self, value: Val, shape: &[Value]) -> Val {
        if !matches!((&value, value.shape()), (Tree::Struct(..), Some([]))) || shape.is_empty() {
            return value;
        }
        value.map(|field: &Data| {
            let axes = self.whole_axes(shape.len() + field.shape.len()).split_off(shape.len());
            self.reindex(field, axes, [shape, &field.shape].concat())
        })
    }
}

fn field_names(layout: &Struct) -> impl Iterator<Item = &str> {
    layout.fields.iter().map(|field| field.name.as_str())
}

/// `` `a`, `b` and `c` ``
fn listed(names: &[&str]) -> String {
    let mut quoted: Vec<String> = names.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    quoted.extend((names.len() > MOST_LISTED).then(|| format!("{} more", names.len() - MOST_LISTED)));
    let last = quoted.pop().unwrap_or_default();
    if quoted.is_empty() { last } else { format!("{} and {last}", quoted.join(", ")) }
}
