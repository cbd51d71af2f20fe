//! Places: what can be assigned to, and passed as `mut` or `out`.

use std::rc::Rc;

use nc_dialects::{Diagnostic, Span};

use super::lessons::Base;
use super::scope::{Binding, Origin};
use super::value::{Axis, Data, DataType, Node, Numeric, Parts, Tree, Type, Val, Window};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Expr, ExprKind, Name, Operator, Subscript};
use crate::spelling::before;

pub type Place = Tree<Cell>;

#[derive(Clone)]
pub enum Cell {
    /// A scalar in the slots from this one on: two if it is complex.
    Slots(Numeric, usize),
    /// Its node is `Memory`, even if it has no axes.
    Memory(Data),
}

/// What a name, or an index or a field of it, stands for.
pub enum Access {
    Value(Val),
    Place(Place),
}

impl Cell {
    pub fn ty(&self) -> DataType {
        match self {
            Cell::Slots(element, _) => DataType { element: *element, shape: Vec::new() },
            Cell::Memory(data) => data.ty(),
        }
    }

    pub fn slots(&self) -> Vec<usize> {
        match *self {
            Cell::Slots(element, first) => (first..first + element.part_count()).collect(),
            Cell::Memory(_) => Vec::new(),
        }
    }
}

/// `x` in `x[i].re`.
pub fn root(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Index(inner, _) | ExprKind::Field(inner, _) => root(inner),
        _ => expr,
    }
}

impl<'p> Lowering<'p> {
    pub(super) fn access(&mut self, expr: &'p Expr) -> Lowered<Access> {
        match &expr.kind {
            ExprKind::Name(name) => self.at(expr.span, |this| this.variable(name, expr.span)),
            ExprKind::Index(array, subscripts) => self.at(expr.span, |this| this.index(array, subscripts)),
            ExprKind::Field(owner, field) => self.at(expr.span, |this| this.field(owner, field)),
            _ => self.expression(expr).map(Access::Value),
        }
    }

    fn index(&mut self, origin: &'p Expr, subscripts: &'p [Subscript]) -> Lowered<Access> {
        let in_memory =
            |cell: &Cell| if let Cell::Memory(array) = cell { Ok(array.clone()) } else { Err(()) };
        let (array, is_place) = match self.access(origin)? {
            Access::Place(place) if let Ok(array) = place.try_map(&mut { in_memory }) => (array, true),
            other => (self.value_of(other)?, false),
        };
        if array.shape().is_none() {
            self.leaf(array.clone(), origin, "what is indexed")?;
        }
        let picks = self.picks(&array.map(Data::ty), subscripts, origin)?;
        let part = array.map(|array| self.pick(array, &picks));
        Ok(if is_place {
            Access::Place(part.map(|part| Cell::Memory(part.clone())))
        } else {
            Access::Value(part.try_map(&mut |part| self.taken(part.clone()))?)
        })
    }

    fn field(&mut self, origin: &'p Expr, field: &Name) -> Lowered<Access> {
        let owner = self.access(origin)?;
        let position = field.text.parse::<usize>().unwrap_or(usize::MAX);
        let part = ["re", "im"].iter().position(|&name| name == field.text);
        match (owner, part) {
            (Access::Value(Tree::Struct(layout, fields)), _) => {
                let value = self.field_of(&layout, fields, field)?;
                self.declare_field(&layout, &field.text, Access::Value(value))
            }
            (Access::Place(Tree::Struct(layout, fields)), _) => {
                let place = self.field_of(&layout, fields, field)?;
                self.declare_field(&layout, &field.text, Access::Place(place))
            }
            (Access::Value(Tree::Tuple(mut parts)), _) if position < parts.len() => {
                Ok(Access::Value(parts.swap_remove(position)))
            }
            (Access::Place(Tree::Tuple(mut parts)), _) if position < parts.len() => {
                Ok(Access::Place(parts.swap_remove(position)))
            }
            (Access::Place(Tree::Leaf(cell)), Some(part)) if cell.ty().element.complex => {
                Ok(Access::Place(Tree::Leaf(self.part_of(cell, part))))
            }
            (other, part) => match (self.value_of(other)?, part) {
                (Tree::Leaf(data), Some(part)) if data.element.complex || data.element.is_open() => {
                    let element = Numeric { complex: false, ..data.element };
                    let whole = Data { element: Numeric { complex: true, ..element }, ..data };
                    self.demand(
                        element,
                        super::lessons::Class::Float,
                        &format!("`.{}`", field.text),
                        origin,
                    )?;
                    let take = move |_: &mut _, parts: &[Parts]| {
                        parts[0].values().nth(part).expect("it is complex").into()
                    };
                    Ok(Access::Value(Tree::Leaf(self.map(vec![whole], element, false, take)?)))
                }
                (value, _) => {
                    let message =
                        format!("`{}` has no field `{}`", self.show(&value.map(Data::ty)), field.text);
                    let help = "a complex number has `.re` and `.im`, and a tuple has `.0`, `.1` and so on";
                    Err(self.report(Diagnostic::new(message).label(field.span, "no such field").help(help)))
                }
            },
        }
    }

    /// The real (0) or imaginary (1) parts of a complex cell.
    fn part_of(&mut self, cell: Cell, part: usize) -> Cell {
        let element = Numeric { complex: false, ..cell.ty().element };
        match cell {
            Cell::Slots(_, first) => Cell::Slots(element, first + part),
            Cell::Memory(data) => {
                let Node::Memory(window) = &*data.node else { unreachable!("a cell in memory has a window") };
                let axes =
                    [&window.axes[..], &[Axis { start: self.builder.index(part as i64), along: None }]]
                        .concat();
                let node = Rc::new(Node::Memory(Window { axes, complex: false, ..window.clone() }));
                Cell::Memory(Data { element, node, ..data })
            }
        }
    }

    pub(super) fn value_of(&mut self, access: Access) -> Lowered<Val> {
        match access {
            Access::Value(value) => Ok(value),
            Access::Place(place) => self.read(&place),
        }
    }

    pub(super) fn read(&mut self, place: &Place) -> Lowered<Val> {
        place.try_map(&mut |cell| match cell {
            Cell::Slots(element, slot) => {
                let parts = Parts::of(&self.slot_values(&cell.slots()));
                self.walk
                    .slot_ranges
                    .get(slot)
                    .into_iter()
                    .for_each(|range| range.state(&mut self.builder, parts));
                Ok(Data::scalar(*element, parts))
            }
            Cell::Memory(data) if data.is_scalar() => self.unroll(data),
            Cell::Memory(data) => self.hold(data.clone()),
        })
    }

    /// The place that `expr` names. `action` says what is to be done to it.
    pub(super) fn place(&mut self, expr: &'p Expr, action: &str) -> Lowered<Place> {
        let root = root(expr);
        let name = match self.access(expr)? {
            Access::Place(place) => return Ok(place),
            Access::Value(_) if let ExprKind::Name(name) = &root.kind => name,
            Access::Value(_) => {
                return Err(self.error(
                    expr.span,
                    format!("cannot {action} this expression"),
                    "not a variable, nor a part of one",
                ));
            }
        };
        let error = |what: &str| {
            Diagnostic::new(format!("cannot {action} `{name}`, which is {what}"))
                .label(expr.span, "cannot be changed")
        };
        let add_mut = |span: Span, help: &str| error("not mutable").fix(help, before(span), "mut ");
        Err(self.report(match self.frame.get(name) {
            Some(&Binding::Value(_, Origin::Let(span))) => add_mut(span, "declare it with `let mut`"),
            Some(&Binding::Value(_, Origin::Parameter(span))) if self.text(span) == "size" => error("a size"),
            Some(&Binding::Value(_, Origin::Parameter(span))) if self.text(span).starts_with('[') => {
                add_mut(span, "declare it `mut`, or `out` if it is only written")
            }
            Some(Binding::Value(_, Origin::Parameter(_))) => {
                error("not mutable").help(format!("copy it with `let mut {name} = {name};`, or declare it `{name}: mut …` to change the caller's value"))
            }
            Some(&Binding::Value(_, Origin::Loop(span))) => error("a loop variable").label(span, "declared here"),
            Some(Binding::Place(_)) => error("not complex"),
            _ => error("a constant"),
        }))
    }

    /// A new place for a value of this type. Its scalars start as zero.
    pub(super) fn new_place(&mut self, ty: &Type) -> Lowered<Place> {
        ty.try_map(&mut |ty| {
            if !ty.shape.is_empty() {
                return self.allocate(ty).map(Cell::Memory);
            }
            let slots: Vec<usize> = self.zero(ty.element).values().map(|zero| self.new_slot(zero)).collect();
            Ok(Cell::Slots(ty.element, slots[0]))
        })
    }

    /// Writes a value that already has the type of the place.
    pub(super) fn write(&mut self, place: &Place, value: &Val) {
        for (place, value) in place.without_tuples().into_iter().zip(value.without_tuples()) {
            let mut pairs: Vec<_> = place.leaves().into_iter().zip(value.leaves()).collect();
            if let (Tree::Struct(..), Some(shape @ [_, ..])) = (value, value.shape()) {
                // One loop stores all the scalar fields.
                let mut together = Vec::new();
                pairs.retain(|&(cell, data)| match cell {
                    Cell::Memory(target)
                        if data.shape.len() == shape.len() && self.is_stored_by_loop(data) =>
                    {
                        together.push((target, data));
                        false
                    }
                    _ => true,
                });
                self.store_together(&together);
            }
            // Scalars have been read already, so arrays go first, while their sources are still intact.
            pairs.sort_by_key(|(_, data)| data.is_scalar());
            self.write_each(pairs);
        }
    }

    fn write_each(&mut self, pairs: Vec<(&Cell, &Data)>) {
        for (cell, data) in pairs {
            match cell {
                Cell::Memory(target) => self.store_all(target, data),
                Cell::Slots(element, _) => {
                    let parts = self.number(data);
                    let values: Vec<_> = self.as_element(parts, *element).values().collect();
                    self.set_slots(&cell.slots(), &values);
                }
            }
        }
    }

    /// The right side is read first, as a whole.
    pub(super) fn assignment(
        &mut self,
        operator: Option<Operator>,
        target: &'p Expr,
        source: &'p Expr,
    ) -> Lowered<Val> {
        let value = if operator.is_some() { self.intermediate(source) } else { self.expression(source) };
        if matches!(value, Err(Stop::Diverged)) {
            return value;
        }
        let Some(operator) = operator else { return self.destructure(target, value, source) };
        let place = self.place(target, "assign to")?;
        let (old, change) = (self.at(target.span, |this| this.read(&place))?, value?);
        let operands = [self.leaf(old, target, "an operand")?, self.leaf(change, source, "an operand")?];
        if let Tree::Leaf(cell) = &place
            && !matches!(operator, Operator::Shl | Operator::Shr)
            && self.mix(cell.ty().element, operands[1].element).is_none()
        {
            let expected = DataType {
                element: Numeric { complex: operands[1].element.complex, ..cell.ty().element },
                shape: operands[1].shape.clone(),
            };
            return Err(self.mismatch(&Tree::Leaf(expected), &Tree::Leaf(operands[1].ty()), source));
        }
        let new = self.binary(operator, operands, [target, source]).and_then(|new| self.rounded(new))?;
        self.note_target(target, &Tree::Leaf(new.clone()));
        self.assign(&place, Tree::Leaf(new), source)
    }

    fn destructure(&mut self, target: &'p Expr, value: Lowered<Val>, source: &'p Expr) -> Lowered<Val> {
        match (&target.kind, value) {
            (ExprKind::Name(name), value) if name == "_" => value.map(|_| Tree::UNIT),
            (ExprKind::Tuple(targets), value) => {
                let parts = self.parts_of(value?, targets.len(), target.span)?;
                self.each(targets.iter().zip(parts).enumerate(), |this, (position, (target, part))| {
                    this.destructure(target, Ok(part), source.part(position))
                })?;
                Ok(Tree::UNIT)
            }
            (_, value) => {
                let place = self.place(target, "assign to")?;
                let value = value?;
                self.note_target(target, &value);
                self.assign(&place, value, source)
            }
        }
    }

    /// Lets later passes name the target of an assignment, from its store or from the op that gives its value.
    fn note_target(&mut self, target: &Expr, value: &Val) {
        let name = self.text(target.span);
        self.builder.name(self.builder.span, name);
        for data in value.leaves() {
            let Node::Number(parts) = *data.node else { continue };
            if let Some(span) = self.builder.producer(parts.re).map(|op| op.span) {
                self.builder.name(span, name);
            }
        }
    }

    /// The parts of a tuple, for a pattern at `span` that has `count`.
    pub(super) fn parts_of(&mut self, value: Val, count: usize, span: Span) -> Lowered<Vec<Val>> {
        match value {
            Tree::Tuple(parts) if parts.len() == count => Ok(parts),
            _ => {
                let message = format!(
                    "mismatched types: expected a tuple of {count}, found `{}`",
                    self.show(&value.map(Data::ty))
                );
                Err(self.error(span, message, "the value does not have these parts"))
            }
        }
    }

    /// A variable that started as a real literal is complex if it is to hold a complex number.
    pub(super) fn note_complex(&mut self, place: &Type, value: &Type) {
        for (place, value) in place.leaves().into_iter().zip(value.leaves()) {
            if let (Base::Open(variable), false, true) =
                (place.element.base, place.element.complex, value.element.complex)
            {
                self.lessons.learn_complex(variable);
            }
        }
    }

    pub(super) fn assign(&mut self, place: &Place, value: Val, origin: &Expr) -> Lowered<Val> {
        let ty = place.map(Cell::ty);
        self.note_complex(&ty, &value.map(Data::ty));
        let value = self.conform(value, &ty, origin, true)?;
        self.write(place, &value);
        Ok(Tree::UNIT)
    }
}
