//! Binding the generics and the parameters of a function to what a call gives.

use std::rc::Rc;

use nc_dialects::{Diagnostic, Mode, Scalar, Span, counted};

use super::call::{Argument, Callee, FunctionArgument};
use super::constant::Constant;
use super::lessons::Class;
use super::place::{Access, Cell};
use super::scope::{Binding, Origin};
use super::value::{Data, DataType, Numeric, Tree, Type, Val};
use super::{Lowered, Lowering};
use crate::ast::{self, Call, Expr, ExprKind, GenericArgument, Operator, Parameter, Routine, TypeKind};
use crate::program::Namespace;

/// The value of a generic parameter.
#[derive(Clone)]
pub enum Generic {
    Integer(i64),
    Type(Type),
}

impl ast::Type {
    /// Whether the type has extents, which may name other parameters.
    pub fn has_extents(&self) -> bool {
        match &self.kind {
            TypeKind::Named(_) | TypeKind::Fixed(..) | TypeKind::Struct(..) => false,
            TypeKind::Array(..) | TypeKind::Function(..) => true,
            TypeKind::Tuple(parts) => parts.iter().any(ast::Type::has_extents),
        }
    }
}

impl<'p> Lowering<'p> {
    /// The generics that a call spells out. They are the function's first ones.
    pub(super) fn explicit_generics(&mut self, routine: &Routine, call: &'p Call) -> Lowered<Vec<Generic>> {
        if call.generics.len() > routine.generics.len() {
            let wanted = counted(routine.generics.len(), "generic argument", "generic arguments");
            let error = Diagnostic::new(format!(
                "`{}` takes {wanted}, and is given {}",
                routine.name.text,
                call.generics.len()
            ));
            return Err(self
                .report(error.label(call.callee.span, "too many").label(routine.name.span, "defined here")));
        }
        self.each(&call.generics, |this, argument| match argument {
            GenericArgument::Type(ty) => this.resolve(ty).map(Generic::Type),
            GenericArgument::Integer(value) => {
                this.constant_integer(value, "a generic argument").map(Generic::Integer)
            }
            GenericArgument::Either(ty, value) => {
                let ExprKind::Name(name) = &value.kind else { unreachable!("only a name can be either") };
                let is_value = match this.frame.get(name) {
                    // Types have a namespace of their own, so a variable does not hide one.
                    Some(Binding::Value(..) | Binding::Place(_)) => {
                        let is_built_in =
                            Scalar::from_name(name).is_some() || ["c32", "c64"].contains(&name.as_str());
                        !is_built_in && this.find(Namespace::Type, name, value.span)?.is_none()
                    }
                    Some(binding) => !matches!(binding, Binding::Uninferred(_)),
                    None => this.find(Namespace::Const, name, value.span)?.is_some(),
                };
                if is_value {
                    this.constant_integer(value, "a generic argument").map(Generic::Integer)
                } else {
                    this.resolve(ty).map(Generic::Type)
                }
            }
        })
    }

    pub(super) fn bind_parameters(
        &mut self,
        routine: &'p Routine,
        call: &'p Call,
        explicit: &[Generic],
        arguments: Vec<Argument>,
    ) -> Lowered<()> {
        for (name, generic) in routine.generics.iter().zip(explicit) {
            self.bind_generic(&name.text, generic.clone());
        }
        let mut rows: Vec<_> = routine.parameters.iter().zip(arguments).zip(&call.arguments).collect();
        let open = &routine.generics[explicit.len()..];
        // An extent such as `M + N` can be solved once the plain ones are known.
        for may_solve in [false, true] {
            for ((parameter, argument), origin) in &rows {
                let given = match argument {
                    Argument::Data(Access::Value(value)) => value.map(Data::ty),
                    Argument::Data(Access::Place(place)) => place.map(Cell::ty),
                    Argument::Function(_) => continue,
                };
                self.infer(open, &parameter.ty, &given, origin, may_solve)?;
            }
        }
        for name in open.iter().filter(|name| !self.is_bound(&name.text)).collect::<Vec<_>>() {
            let site = super::lessons::Site { path: self.frame.path, span: name.span };
            let element = Numeric::real(self.lessons.open(site, 0, Class::Number, None));
            self.frame.types.insert(&name.text, Tree::Leaf(DataType { element, shape: Vec::new() }));
            self.frame.bind(&name.text, Binding::Uninferred(self.builder.span));
        }
        self.demand_bounds(routine, call)?;
        rows.sort_by_key(|((parameter, _), _)| parameter.ty.has_extents());
        self.each(rows, |this, ((parameter, argument), origin)| {
            let bound = this.at(origin.span, |this| this.bind_parameter(parameter, argument, origin));
            bound.inspect_err(|_| this.frame.bind(&parameter.name.text, Binding::Broken))
        })
        .map(drop)
    }

    fn is_bound(&self, generic: &str) -> bool {
        self.frame.types.contains_key(generic) || self.frame.get(generic).is_some()
    }

    fn bind_generic(&mut self, name: &'p str, generic: Generic) {
        match generic {
            Generic::Integer(value) => {
                self.frame.bind(name, Binding::Constant(Constant::integer(value), true))
            }
            Generic::Type(ty) => drop(self.frame.types.insert(name, ty)),
        }
    }

    /// Gives those of the `open` generics that occur in `written` the values that make it `given`.
    /// Types that cannot match are left for the binding of the parameter to report.
    fn infer(
        &mut self,
        open: &'p [ast::Name],
        written: &'p ast::Type,
        given: &Type,
        origin: &Expr,
        may_solve: bool,
    ) -> Lowered<()> {
        match (&written.kind, given) {
            (TypeKind::Named(name), _) if open.iter().any(|generic| generic.text == *name) => {
                let given = given
                    .map(|ty| DataType { element: Numeric { truncated: None, ..ty.element }, ..ty.clone() });
                let joined = match (self.frame.types.get(&name[..]).cloned(), given) {
                    (Some(Tree::Leaf(earlier)), Tree::Leaf(given)) => Tree::Leaf(DataType {
                        element: self.join(earlier.element, given.element).unwrap_or(earlier.element),
                        ..earlier
                    }),
                    (earlier, given) => earlier.unwrap_or(given),
                };
                self.bind_generic(name, Generic::Type(joined));
            }
            (TypeKind::Tuple(parts), Tree::Tuple(given)) => {
                for (position, (part, given)) in parts.iter().zip(given).enumerate() {
                    self.infer(open, part, given, origin.part(position), may_solve)?;
                }
            }
            (TypeKind::Array(row, extents), _)
                if let Some(outer) = given.shape().and_then(|shape| shape.get(..extents.len())) =>
            {
                let inner =
                    |ty: &DataType| DataType { element: ty.element, shape: ty.shape[outer.len()..].to_vec() };
                self.infer(open, row, &given.map(inner), origin, may_solve)?;
                for (extent, &length) in extents.iter().zip(outer) {
                    let unknowns = self.unbound_in(open, extent);
                    if let ([name], true) =
                        (&unknowns[..], may_solve || matches!(extent.kind, ExprKind::Name(_)))
                    {
                        let Some(length) = self.builder.integer(length) else {
                            return Err(self.run_time_length(name, extent.span, origin));
                        };
                        self.solve(open, extent, length)?;
                    }
                }
            }
            (TypeKind::Array(_, extents), _)
                if extents.iter().any(|extent| !self.unbound_in(open, extent).is_empty()) =>
            {
                let (expected, found) = (self.text(written.span), self.show(given));
                return Err(self.error(
                    origin.span,
                    format!("mismatched types: expected `{expected}`, found `{found}`"),
                    format!("expected `{expected}`"),
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn run_time_length(&mut self, generic: &str, extent: Span, origin: &Expr) -> super::Stop {
        let error = Diagnostic::new(format!(
            "the generic `{generic}` must be a constant, but this length is known only at run time"
        ))
        .label(origin.span, "its shape is not fixed")
        .label(extent, "needs a fixed length");
        self.not_constant(error.help(if self.program.is_standard(extent) {
            "pass an array of a fixed length, or a slice whose ends differ by a constant"
        } else {
            "give the function a `size` parameter for it, or pass a slice whose ends differ by a constant"
        }))
    }

    /// Each occurrence in `expr` of an `open` generic that has no value yet.
    fn unbound_in(&self, open: &[ast::Name], expr: &'p Expr) -> Vec<&'p str> {
        let mut found = Vec::new();
        expr.walk(&mut |inner| match &inner.kind {
            ExprKind::Name(name)
                if open.iter().any(|generic| generic.text == *name) && !self.is_bound(name) =>
            {
                found.push(&name[..])
            }
            _ => {}
        });
        found
    }

    /// Undoes `+`, `-` and `*` to find the one unbound generic in `expr`, which is to equal `value`.
    fn solve(&mut self, open: &'p [ast::Name], expr: &'p Expr, value: i64) -> Lowered<()> {
        let (operator, left, right) = match &expr.kind {
            ExprKind::Name(name) => {
                self.bind_generic(name, Generic::Integer(value));
                return Ok(());
            }
            ExprKind::Binary(operator @ (Operator::Add | Operator::Sub | Operator::Mul), left, right) => {
                (operator, left, right)
            }
            _ => return Ok(()),
        };
        let on_left = self.unbound_in(open, right).is_empty();
        let (unknown, known) = if on_left { (left, right) } else { (right, left) };
        let known = self.constant_integer(known, "the rest of an extent that a generic is inferred from")?;
        let solution = match operator {
            Operator::Add => value.checked_sub(known),
            Operator::Sub if on_left => value.checked_add(known),
            Operator::Sub => known.checked_sub(value),
            _ => value.checked_div(known),
        };
        solution.map_or(Ok(()), |solution| self.solve(open, unknown, solution))
    }

    fn bind_parameter(&mut self, parameter: &'p Parameter, argument: Argument, origin: &Expr) -> Lowered<()> {
        let binding = match argument {
            Argument::Function(callee) => return self.bind_function(parameter, callee, origin),
            Argument::Data(Access::Value(value)) => {
                let ty = self.resolve(&parameter.ty)?;
                let value = self.conform(value, &ty, origin, false)?;
                self.immutable_parameter(parameter, &value)?
            }
            Argument::Data(Access::Place(place)) => {
                let (ty, given) = (self.resolve(&parameter.ty)?, place.map(Cell::ty));
                self.note_complex(&given, &ty);
                let (wanted, found) = (ty.leaves(), given.leaves());
                if wanted
                    .iter()
                    .zip(found)
                    .any(|(wanted, found)| wanted.element.complex != found.element.complex)
                {
                    return Err(self.mismatch(&ty, &given, origin));
                }
                let stand_in = given.map(|ty| Data {
                    shape: ty.shape.clone(),
                    ..Data::scalar(ty.element, self.zero(ty.element))
                });
                let conformed = self.conform(stand_in, &ty, origin, false)?;
                Binding::Place(place.with_leaves(place.leaves().into_iter().zip(conformed.leaves()).map(
                    |(cell, typed)| match cell {
                        Cell::Slots(_, first) => Cell::Slots(typed.element, *first),
                        Cell::Memory(data) => Cell::Memory(Data {
                            element: typed.element,
                            shape: typed.shape.clone(),
                            ..data.clone()
                        }),
                    },
                )))
            }
        };
        self.frame.bind(&parameter.name.text, binding);
        Ok(())
    }

    fn immutable_parameter(&mut self, parameter: &'p Parameter, value: &Val) -> Lowered<Binding> {
        if let Tree::Leaf(size) = value
            && self.is_size(&parameter.ty)
            && self.scalar(size.element) == Scalar::I64
        {
            let size = self.number(size).re;
            self.require_not_negative(size);
        }
        Ok(Binding::Value(value.try_map(&mut |data| self.share(data))?, Origin::Parameter(parameter.ty.span)))
    }

    fn bind_function(&mut self, parameter: &'p Parameter, callee: Callee, origin: &Expr) -> Lowered<()> {
        let TypeKind::Function(parameters, result) = &parameter.ty.kind else {
            unreachable!("only such a parameter takes one")
        };
        self.demand_arity(callee, parameters.len(), origin.span)?;
        if let Callee::Function(item) = callee
            && self.routine(item).parameters.iter().any(|parameter| {
                parameter.mode != Mode::In || matches!(parameter.ty.kind, TypeKind::Function(..))
            })
        {
            return Err(self.error(
                origin.span,
                "a function that is passed as an argument can take only values",
                "this has a `mut`, `out` or `fn` parameter",
            ));
        }
        let types = Rc::new((self.each(parameters, Self::resolve)?, self.resolve_result(result.as_deref())?));
        self.frame.functions.insert(&parameter.name.text, FunctionArgument { callee, types });
        Ok(())
    }

    /// Looks for errors in a function that has no generics and is never called.
    pub(super) fn check_function(&mut self, routine: &'p Routine) -> Lowered<Val> {
        if routine.parameters.iter().any(|parameter| matches!(parameter.ty.kind, TypeKind::Function(..))) {
            return Ok(Tree::UNIT);
        }
        self.walk.only_checking = true;
        let mut parameters: Vec<&Parameter> = routine.parameters.iter().collect();
        parameters.sort_by_key(|parameter| parameter.ty.has_extents());
        for parameter in parameters {
            let binding = self.resolve(&parameter.ty).and_then(|ty| match parameter.mode {
                Mode::In => {
                    let value = ty.map(|ty| self.unknown(ty));
                    self.immutable_parameter(parameter, &value)
                }
                _ => {
                    let (place, value) = (self.new_place(&ty)?, ty.map(|ty| self.unknown(ty)));
                    self.write(&place, &value);
                    Ok(Binding::Place(place))
                }
            });
            self.frame.bind(&parameter.name.text, binding.unwrap_or(Binding::Broken));
        }
        self.function_body(routine)
    }
}
