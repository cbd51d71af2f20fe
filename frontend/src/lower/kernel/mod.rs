//! Kernels, and their C signatures.

mod entry;

use nc_dialects::{
    Arith, Builder, Definition, Diagnostic, Dialect, Element, Extent, ExtentOp, Function, Layout, Mode,
    Parameter, ParameterType, Provision, Scalar, Signature, Span, Status, Value,
};

use super::place::{Cell, Place};
use super::scope::{Binding, Origin};
use super::value::{Data, DataType, Numeric, Tree, Type, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{self, Routine, TypeKind};

/// The most operators in one extent of a kernel's parameter.
pub(super) const LONGEST_EXTENT: u32 = 64;

/// What an expression in a parameter's type gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Shape,
    Stride,
}

/// One parameter of the C function.
struct Port<'p> {
    /// `None` for a result.
    source: Option<&'p ast::Parameter>,
    /// Never a tuple.
    ty: Type,
    /// The argument, which is an address unless it goes by value.
    value: Value,
    is_size: bool,
    /// In elements. None means contiguous and row-major.
    strides: Vec<Value>,
    /// The position of the parameter that it may be.
    may_be: Option<usize>,
    span: Span,
}

impl Port<'_> {
    fn mode(&self) -> Mode {
        self.source.map_or(Mode::Result, |source| source.mode)
    }

    fn is_array(&self) -> bool {
        !self.shape().is_empty()
    }

    fn shape(&self) -> &[Value] {
        self.ty.shape().unwrap_or_default()
    }

    /// Whether it is an array, or a struct that holds one. These stay in memory, and must not overlap.
    fn has_array(&self) -> bool {
        self.ty.leaves().iter().any(|ty| !ty.shape.is_empty())
    }

    fn by_value(&self) -> bool {
        passed_by_value(&self.ty, self.mode()).is_some()
    }
}

/// The type of a parameter that goes by value.
fn passed_by_value(ty: &Type, mode: Mode) -> Option<Numeric> {
    let Tree::Leaf(ty) = ty else { return None };
    let is_half = matches!(ty.element.base, super::lessons::Base::Known(scalar) if scalar.is_half());
    (ty.shape.is_empty() && !ty.element.complex && !is_half && mode == Mode::In).then_some(ty.element)
}

impl<'p> Lowering<'p> {
    pub(super) fn kernel(&mut self, kernel: &'p Routine) -> Option<Function> {
        self.item(0, kernel.name.span, |this| this.with_model(kernel.model, |this| this.lower_kernel(kernel)))
    }

    fn lower_kernel(&mut self, kernel: &'p Routine) -> Lowered<Function> {
        if let Some(generic) = kernel.generics.first() {
            let error =
                Diagnostic::new("a kernel cannot be generic").label(generic.span, "a generic parameter");
            return Err(
                self.report(error.help("make it a `fn`, and call that from one kernel for each case"))
            );
        }
        self.builder.set_ftz(kernel.ftz);
        self.walk.premises = (kernel.has_promise() || self.options.marks_wishes).then(Vec::new);
        let (ports, result) = self.ports(kernel);
        let signature = self.signature(kernel, &ports);
        self.enter(kernel, &ports);
        let signature =
            signature.and_then(|signature| self.with_promises(signature, kernel, &ports, &result));

        // Scalars that go by pointer may overlap anything, so they are read first and written last.
        let mut results = Vec::new();
        let mut written_last = Vec::new();
        for port in &ports {
            let place = match (port.is_array(), port.source) {
                (true, source) => {
                    let space = self.walk.memory.new_space();
                    let array = self.at(port.span, |this| {
                        Ok(this.value_at(port.value, &port.ty, &port.strides, space))
                    })?;
                    if let Some(source) = source.filter(|source| source.mode == Mode::In) {
                        self.bind_value(source, array);
                        continue;
                    }
                    array.map(|array| Cell::Memory(array.clone()))
                }
                (false, _) if port.mode() == Mode::In => continue,
                (false, source) => {
                    let place = match source.and_then(|source| self.frame.get(&source.name.text)) {
                        Some(Binding::Place(place)) => place.clone(),
                        _ => self.pointee_place(port.value, &port.ty)?,
                    };
                    written_last.push((port, place.clone()));
                    place
                }
            };
            match port.source {
                None => results.extend(place.leaves().into_iter().cloned()),
                Some(source) => self.frame.bind(&source.name.text, Binding::Place(place)),
            }
        }
        self.watch_ports(kernel, &ports)?;
        self.declare_parameters(kernel)?;
        let result = result?;
        let place: Place = result.with_leaves(results);
        if self.body(&kernel.body, result, Some(place), true).err() == Some(Stop::Reported) {
            return Err(Stop::Reported);
        }
        for (port, place) in written_last {
            self.write_pointee(port.value, &port.ty, &place)?;
        }
        let status = self.builder.int(Scalar::I32, Status::OK.0.into());
        let spare = Builder::new(Signature::default(), kernel.name.span, Dialect::Numeric);
        let mut function = std::mem::replace(&mut self.builder, spare).finish(status);
        function.signature = Signature { strict: function.signature.strict, ..signature? };
        function.signature.wishes.variables = std::mem::take(&mut self.walk.wishes);
        std::mem::take(&mut self.walk.watcher).finish(&mut function);
        Ok(function)
    }

    fn watch_ports(&mut self, kernel: &'p Routine, ports: &[Port<'p>]) -> Lowered<()> {
        self.start_watching(&kernel.name.text);
        let filled = ports
            .iter()
            .filter(|port| self.options.watches_floats && matches!(port.mode(), Mode::In | Mode::Mut));
        self.each(filled.filter_map(|port| Some((port, &port.source?.name))), |this, (port, name)| {
            this.at(name.span, |this| {
                let value = match this.frame.get(&name.text).cloned() {
                    Some(Binding::Value(value, _)) => value,
                    Some(Binding::Place(place)) => place.try_map(&mut |cell| match cell {
                        Cell::Memory(array) => Ok(array.clone()),
                        scalar => {
                            this.read(&Tree::Leaf(scalar.clone())).map(|value| value.leaves()[0].clone())
                        }
                    })?,
                    _ => return Ok(()),
                };
                this.watch_parameter(port.value, &value, port.mode() == Mode::Mut);
                Ok(())
            })
        })
        .map(drop)
    }

    fn with_promises(
        &mut self,
        signature: Signature,
        kernel: &'p Routine,
        ports: &[Port],
        result: &Lowered<Type>,
    ) -> Lowered<Signature> {
        let result = result.as_ref().map_err(|&stop| stop)?;
        if ports.iter().filter(|port| port.source.is_some()).count() < kernel.parameters.len() {
            return Err(Stop::Reported);
        }
        let types: Vec<&Type> = ports.iter().map(|port| &port.ty).collect();
        Ok(Signature {
            tolerances: self.tolerances(kernel, &types, result)?,
            ranges: kernel
                .parameters
                .iter()
                .enumerate()
                .filter_map(|(position, parameter)| Some((position, parameter.range.as_ref()?.span)))
                .collect(),
            wishes: self.wishes(kernel, &signature.parameters)?,
            premises: self.premises(kernel, &types),
            nearest: kernel.has_promise() && !self.builder.model.has(Provision::Rounding),
            unflushed: kernel.has_promise() && !kernel.ftz,
            ..signature
        })
    }

    fn bind_value(&mut self, parameter: &'p ast::Parameter, value: Val) {
        self.frame.bind(&parameter.name.text, Binding::Value(value, Origin::Parameter(parameter.ty.span)));
    }

    /// The parameters of the C function, and the kernel's result. It binds each name to a value of the right
    /// type, for the shapes to use. A parameter that has an error is left out.
    fn ports(&mut self, kernel: &'p Routine) -> (Vec<Port<'p>>, Lowered<Type>) {
        let mut ports = Vec::new();
        for parameter in &kernel.parameters {
            let plain = (!parameter.ty.has_extents()).then(|| self.parameter_type(parameter));
            let by_value = plain.iter().flatten().find_map(|ty| passed_by_value(ty, parameter.mode));
            let value = self
                .builder
                .add_parameter(by_value.map_or(Scalar::I64, |element| self.scalar(element).storage()).into());
            self.walk.parameter_names.push(parameter.name.text.clone());
            match by_value {
                Some(element) => {
                    let number = self.builder.bitcast(value, self.scalar(element));
                    self.bind_value(parameter, Tree::Leaf(Data::scalar(element, number)));
                }
                None => self.declare(parameter, value, plain.as_ref()),
            }
            ports.push((parameter, plain, value));
        }
        let resolve = |(parameter, plain, value): (&'p ast::Parameter, Option<Lowered<Type>>, Value)| {
            let ty = plain.unwrap_or_else(|| {
                let ty = self.parameter_type(parameter);
                self.declare(parameter, value, Some(&ty));
                ty
            });
            Some(Port {
                source: Some(parameter),
                ty: ty.ok()?,
                value,
                is_size: self.is_size(&parameter.ty),
                strides: Vec::new(),
                may_be: None,
                span: parameter.ty.span,
            })
        };
        let mut ports: Vec<Port> = ports.into_iter().filter_map(resolve).collect();
        let arrays: Vec<(&str, Type)> = ports
            .iter()
            .filter(|port| port.is_array())
            .filter_map(|port| Some((&*port.source?.name.text, port.ty.clone())))
            .collect();
        for (port, parameter) in ports.iter_mut().filter_map(|port| port.source.map(|source| (port, source)))
        {
            port.strides = self.strides(parameter, port.shape()).unwrap_or_default();
            port.may_be = self.twin(kernel, parameter, &arrays).unwrap_or_default();
        }
        let result = self.resolve_result(kernel.result.as_ref());
        for (ty, written) in result.iter().flat_map(Tree::without_tuples).zip(kernel.result.iter().cycle()) {
            ports.push(Port {
                source: None,
                ty: ty.clone(),
                value: self.builder.add_parameter(Scalar::I64.into()),
                is_size: false,
                strides: Vec::new(),
                may_be: None,
                span: written.span,
            });
        }
        (ports, result)
    }

    /// Binds a parameter that has not been read yet. With no type, it is left unbound.
    fn declare(&mut self, parameter: &'p ast::Parameter, address: Value, ty: Option<&Lowered<Type>>) {
        match ty {
            Some(Ok(ty)) => {
                // The op that stands for its elements is pure, so it is dead code unless a shape reads it.
                let no_extent = self.builder.value(Arith::Popcount, &[address], Scalar::I64);
                let stand_in =
                    |ty: &DataType| Data { shape: ty.shape.clone(), ..Data::scalar(ty.element, no_extent) };
                self.bind_value(parameter, ty.map(stand_in));
            }
            Some(Err(_)) => self.frame.bind(&parameter.name.text, Binding::Broken),
            None => {}
        }
    }

    fn parameter_type(&mut self, parameter: &'p ast::Parameter) -> Lowered<Type> {
        let span = parameter.ty.span;
        if self.is_size(&parameter.ty) && parameter.mode != Mode::In {
            return Err(self.error(span, "a `size` cannot be `mut` or `out`", "use `i64`"));
        } else if let TypeKind::Function(..) = parameter.ty.kind {
            return Err(self.error(span, "a kernel cannot take a function", "only a `fn` can"));
        }
        match self.resolve(&parameter.ty)? {
            Tree::Tuple(_) => {
                Err(self.error(span, "a kernel cannot take a tuple", "make each part a parameter"))
            }
            ty => Ok(ty),
        }
    }

    fn signature(&mut self, kernel: &'p Routine, ports: &[Port]) -> Lowered<Signature> {
        let results = ports.iter().filter(|port| port.source.is_none()).count();
        let parameters = self.each(ports.iter().enumerate(), |this, (position, port)| {
            let mut name = match port.source {
                Some(source) => source.name.text.clone(),
                None if results == 1 => "result".into(),
                None => format!("result{}", position + results - ports.len()),
            };
            while port.source.is_none()
                && kernel.parameters.iter().any(|parameter| parameter.name.text == name)
            {
                name.push('_');
            }
            let element = match &port.ty {
                Tree::Struct(layout, _) => Element::Struct(layout.clone()),
                ty => this.signature_element(ty.leaves()[0].element),
            };
            let mut symbolic = |values: &[Value], role: Role| {
                this.each(values, |this, &value| {
                    this.symbolic(value, kernel, role, &mut { LONGEST_EXTENT })
                        .map_err(|culprit| this.bad_extent(port, role, culprit))
                })
            };
            let shape = symbolic(port.shape(), Role::Shape)?;
            let layout = Layout { strides: symbolic(&port.strides, Role::Stride)?, may_be: port.may_be };
            let ty = if port.is_size { ParameterType::Size } else { ParameterType::Data { element, shape } };
            Ok(Parameter { name, ty, mode: port.mode(), layout })
        })?;
        Ok(Signature {
            name: kernel.name.text.clone(),
            title: kernel.title.clone(),
            doc: kernel.doc.clone(),
            parameters,
            no_alloc: kernel.no_alloc,
            bench: kernel.bench.clone(),
            ftz: kernel.ftz,
            ..Signature::default()
        })
    }

    /// An extent in terms of the kernel's sizes. The error has the parameter that is no size, if one is to blame.
    fn symbolic(
        &self,
        value: Value,
        kernel: &'p Routine,
        role: Role,
        budget: &mut u32,
    ) -> Result<Extent, Option<&'p ast::Parameter>> {
        if let Some(constant) = self.builder.integer(value) {
            return Ok(Extent::Constant(constant));
        } else if let Definition::Parameter(region, position) = self.builder.definition(value) {
            let parameter =
                kernel.parameters.get(position).filter(|_| region == self.builder.body).ok_or(None)?;
            let is_i64 = matches!(&parameter.ty.kind, TypeKind::Named(name) if name == "i64");
            return if self.is_size(&parameter.ty) || role == Role::Stride && is_i64 {
                Ok(Extent::Size(position))
            } else {
                Err(Some(parameter))
            };
        }
        *budget = budget.checked_sub(1).ok_or(None)?;
        let (op, operands) = self.builder.arith_of(value).ok_or(None)?;
        let mut operands = operands
            .iter()
            .map(|&operand| self.symbolic(operand, kernel, role, budget))
            .collect::<Result<Vec<_>, _>>()?;
        let op = match op {
            Arith::Add => ExtentOp::Add,
            Arith::Sub => ExtentOp::Sub,
            Arith::Mul => ExtentOp::Mul,
            Arith::Div => ExtentOp::Div,
            Arith::Rem => ExtentOp::Rem,
            Arith::Shl => ExtentOp::Shl,
            Arith::Shr => ExtentOp::Shr,
            Arith::Min => ExtentOp::Min,
            Arith::Max => ExtentOp::Max,
            Arith::Neg => {
                operands.insert(0, Extent::Constant(0));
                ExtentOp::Sub
            }
            _ => return Err(None),
        };
        let (left, right) = (Box::new(operands.remove(0)), operands.remove(0));
        Ok(match (op, right) {
            (ExtentOp::Add, Extent::Constant(negative @ ..0)) if negative > i64::MIN => {
                Extent::Binary(ExtentOp::Sub, left, Box::new(Extent::Constant(-negative)))
            }
            (op, right) => Extent::Binary(op, left, Box::new(right)),
        })
    }

    fn bad_extent(&mut self, port: &Port, role: Role, culprit: Option<&ast::Parameter>) -> Stop {
        let error = Diagnostic::new(match role {
            Role::Shape => "the shape of a kernel's array must be an expression of sizes and constants",
            Role::Stride => "a stride must be an expression of sizes, `i64` parameters and constants",
        });
        self.report(match culprit.filter(|culprit| !culprit.ty.has_extents()) {
            Some(culprit) => error.label(port.span, format!("`{}` is not a `size`", culprit.name.text)).fix(
                "make it a size",
                culprit.ty.span,
                "size",
            ),
            None => error.label(port.span, "in this shape").note(format!(
                "an extent may use `+ - * / % << >>`, `min` and `max`, at most {LONGEST_EXTENT} times"
            )),
        })
    }
}
