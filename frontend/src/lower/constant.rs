//! Constants: `const` items, and calls with constant arguments. What folding cannot finish, the interpreter runs.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use nc_dialects::{
    Argument as Input, Builder, Diagnostic, Dialect, Effect, Element, Extent, Fault, Function, Mode, Origin,
    Parameter, ParameterType, Scalar, Signature, Span, Status, Traced, Type, interpret_with_fuel,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::call::Argument;
use super::generics::Generic;
use super::lanes::Lanes;
use super::loops::contains;
use super::memory::stored;
use super::place::Access;
use super::value::{Data, Node, Numeric, Parts, Table, Tree, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Call, Const, ExprKind, Statement};
use crate::limits::{CONSTANT_SIZE, CONSTANT_STEPS};
use crate::program::Item;

/// A value that belongs to no function under construction.
pub type Constant = Tree<Fixed>;

#[derive(Clone)]
pub struct Fixed {
    pub element: Numeric,
    /// The type of `lanes`.
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    pub lanes: Lanes,
}

impl Constant {
    pub fn of(number: Traced) -> Constant {
        let (scalar, lanes) = (number.scalar, Lanes::from_iter([number]));
        Tree::Leaf(Fixed { element: Numeric::known(scalar), scalar, shape: Vec::new(), lanes })
    }

    pub fn integer(value: i64) -> Constant {
        Constant::of(Traced { scalar: Scalar::I64, bits: value as u64, origin: None })
    }
}

#[derive(Default)]
pub struct Constants {
    /// `None` for an item that has an error.
    values: FxHashMap<Item, Option<Constant>>,
    in_progress: FxHashSet<Item>,
    /// The functions that have once run out of steps.
    too_slow: FxHashSet<Item>,
}

impl<'p> Lowering<'p> {
    /// The value of a `const` item, which is named at `span`.
    pub(super) fn constant_item(&mut self, item: Item, span: Span) -> Lowered<Constant> {
        let constant = &self.program.files[item.file].constants[item.position];
        if !self.constants.values.contains_key(&item) {
            if !self.constants.in_progress.insert(item) {
                let message = format!("the const `{}` is defined in terms of itself", constant.name.text);
                return Err(self.error(span, message, "used inside its own definition"));
            }
            let value = self.item(item.file, constant.name.span, |this| {
                let value = this.constant_value(constant)?;
                this.evaluate(&value)
            });
            self.constants.values.insert(item, value);
        }
        self.constants.values[&item].clone().ok_or(Stop::Reported)
    }

    fn constant_value(&mut self, constant: &'p Const) -> Lowered<Val> {
        let model = self.builder.model.permissions();
        let value = self.with_model(Some(model), |this| this.expression(&constant.value))?;
        let Some(ty) = &constant.ty else { return Ok(value) };
        let ty = self.resolve(ty)?;
        self.conform(value, &ty, &constant.value, true)
    }

    pub(super) fn local_constant(&mut self, constant: &'p Const) -> Lowered<Constant> {
        let value = self.constant_value(constant)?;
        self.export(&value).ok_or_else(|| {
            let error = Diagnostic::new(format!("the value of `{}` is not a constant", constant.name.text));
            self.not_constant(error.label(constant.value.span, "known only at run time").help("use `let`"))
        })
    }

    /// The bits of each part of each element, if they are constants.
    pub(super) fn constant_bits(&mut self, data: &Data) -> Option<Rc<[u64]>> {
        self.constant_lanes(data).map(|lanes| lanes.bits)
    }

    fn constant_lanes(&mut self, data: &Data) -> Option<Lanes> {
        match &*data.node {
            Node::Constant(table)
                if (table.scalar, table.complex) == (self.scalar(data.element), data.element.complex) =>
            {
                Some(table.lanes.clone())
            }
            Node::Number(_) if self.is_constant(data) && self.at_most(&data.shape, CONSTANT_SIZE.most) => {
                let parts = self.number(data).values();
                Some(Lanes::of(&self.builder, parts)?.repeat(self.count(&data.shape)?))
            }
            Node::Constant(_) => {
                let values = self.elements(data).into_iter().flat_map(Parts::values);
                Lanes::of(&self.builder, values)
            }
            _ => None,
        }
    }

    fn export(&mut self, value: &Val) -> Option<Constant> {
        let mut export = |data: &Data| {
            let (shape, lanes) = self.fixed(&data.shape).zip(self.constant_lanes(data)).ok_or(())?;
            Ok::<Fixed, ()>(Fixed { element: data.element, scalar: self.scalar(data.element), shape, lanes })
        };
        value.try_map(&mut export).ok()
    }

    pub(super) fn import(&mut self, constant: &Constant) -> Val {
        constant.map(|Fixed { element, scalar, shape, lanes }| {
            if shape.is_empty() {
                let parts: Vec<_> =
                    lanes.iter(*scalar).map(|part| self.builder.traced_constant(part)).collect();
                return Data::scalar(*element, Parts::of(&parts));
            }
            let shape = shape.iter().map(|&extent| self.builder.index(extent as i64)).collect();
            let table = Table {
                scalar: *scalar,
                complex: element.complex,
                lanes: lanes.clone(),
                view: OnceCell::new(),
            };
            Data::new(*element, shape, Node::Constant(table))
        })
    }

    /// The arguments of a call that only the interpreter could fold, if all are constants.
    pub(super) fn constant_arguments(
        &mut self,
        function: Item,
        arguments: &[Argument],
    ) -> Option<Vec<Result<Constant, super::call::Callee>>> {
        let export = |argument: &Argument| match argument {
            Argument::Data(Access::Value(value)) => self.export(value).map(Ok),
            Argument::Data(Access::Place(_)) => None,
            Argument::Function(callee) => Some(Err(*callee)),
        };
        let constants = arguments.iter().map(export).collect::<Option<_>>()?;
        let runs = |kind: &ExprKind| match kind {
            ExprKind::Block(statements) => statements.iter().any(Statement::declares_mutable),
            _ => matches!(kind, ExprKind::For(..) | ExprKind::While(..)),
        };
        contains(&self.routine(function).body, runs).then_some(constants)
    }

    /// The result of a call with constant arguments. `None` leaves the call, and any fault in it, to be inlined.
    pub(super) fn run_now(
        &mut self,
        function: Item,
        call: &'p Call,
        generics: &[Generic],
        arguments: &[Argument],
    ) -> Option<Val> {
        let has_shape = |generic: &Generic| matches!(generic, Generic::Type(ty) if ty.leaves().iter().any(|ty| !ty.shape.is_empty()));
        if self.walk.gave_up_running
            || self.walk.only_checking
            || self.constants.too_slow.contains(&function)
            || generics.iter().any(has_shape)
        {
            return None;
        }
        let constants = self.constant_arguments(function, arguments)?;
        let (span, calls, model) = (self.builder.span, self.walk.calls.clone(), self.builder.model);
        let ftz = self.builder.signature.ftz;
        let (result, errors) = self.settle(span, |this| {
            this.builder.set_ftz(ftz);
            (this.walk.calls, this.builder.model) = (calls.clone(), model);
            let import = |constant: &Result<Constant, _>| match constant {
                Ok(constant) => Argument::Data(Access::Value(this.import(constant))),
                Err(callee) => Argument::Function(*callee),
            };
            let arguments = constants.iter().map(import).collect();
            let value = this.inline(function, call, generics, arguments)?;
            let builder = &this.builder;
            if builder.ops_in(&[builder.body]).any(|op| builder.is_strict(&builder[op])) {
                return Err(Stop::Reported);
            }
            this.evaluate(&value)
        });
        if self.exhausted {
            self.walk.errors.extend(errors);
            return None;
        } else if errors.iter().any(|error| error.message == CONSTANT_STEPS.message()) {
            self.constants.too_slow.insert(function);
        }
        result.ok().filter(|_| errors.is_empty()).map(|constant| self.import(&constant))
    }

    /// Runs the function under construction, which has no parameters, to find `value`.
    fn evaluate(&mut self, value: &Val) -> Lowered<Constant> {
        let body = &self.builder[self.builder.body];
        let is_done = body.ops.iter().all(|&op| self.builder[op].kind.effect() == Effect::None);
        if !self.walk.errors.is_empty() || self.walk.revision != self.lessons.revision {
            return Err(Stop::Reported);
        } else if let Some(constant) = is_done.then(|| self.export(value)).flatten() {
            return Ok(constant);
        }
        let outputs = self.each(value.leaves(), Self::output)?;
        if self.walk.revision != self.lessons.revision {
            return Err(Stop::Reported);
        }
        let (function, buffers) =
            self.interpret(outputs.iter().map(|(parameter, _)| parameter.clone()).collect())?;
        let function = self.options.traces_constants.then(|| Arc::new(function));
        let fill = |(parameter, ((_, fixed), buffer)): (usize, ((Parameter, Fixed), Input))| {
            let (scalar, bits) = (fixed.scalar, buffer.lanes(stored(fixed.scalar)));
            let Some(function) = function.as_ref().filter(|_| scalar.is_real()) else {
                return Fixed { lanes: Lanes::exact(bits), ..fixed };
            };
            let traced = |(position, bits)| {
                let origin = Origin::Run { function: function.clone(), parameter, position };
                Traced { scalar, bits, origin: Some(origin.into()) }
            };
            Fixed { lanes: bits.into_iter().enumerate().map(traced).collect(), ..fixed }
        };
        Ok(value.with_leaves(outputs.into_iter().zip(buffers).enumerate().map(fill)))
    }

    /// Stores `data` through a new parameter, and gives that and a constant that lacks only its bits.
    fn output(&mut self, data: &Data) -> Lowered<(Parameter, Fixed)> {
        let span = self.builder.span;
        let Some(shape) = self.fixed(&data.shape) else {
            return Err(self.error(
                span,
                "the shape of a constant must be known without running a loop",
                "has no fixed shape",
            ));
        };
        let count = self.count(&data.shape).unwrap_or_default();
        if count > CONSTANT_SIZE.most {
            return Err(self.report(CONSTANT_SIZE.exceeded(span)));
        }
        let (address, space) = (self.builder.add_parameter(Type::I64), self.walk.memory.new_space());
        let target = self.array_at(address, &data.ty(), space);
        self.store_all(&target, data);
        let scalar = self.scalar(data.element);
        let length = Extent::Constant((count * data.element.part_count()) as i64);
        let ty = ParameterType::Data { element: Element::Scalar(stored(scalar)), shape: vec![length] };
        Ok((
            Parameter { name: String::new(), ty, mode: Mode::Out, layout: Default::default() },
            Fixed { element: data.element, scalar, shape, lanes: Lanes::default() },
        ))
    }

    /// Finishes the function under construction, runs it, and gives it with what it left in its parameters.
    fn interpret(&mut self, parameters: Vec<Parameter>) -> Lowered<(Function, Vec<Input>)> {
        let (span, status) = (self.builder.span, self.builder.int(Type::I32, 0));
        let zeros = |parameter: &Parameter| {
            Input::from_lanes(
                parameter.lane_type(),
                vec![0; parameter.lane_count(&|_| None).unwrap_or_default()],
            )
        };
        let inputs: Vec<Input> = parameters.iter().map(zeros).collect();
        let mut function =
            std::mem::replace(&mut self.builder, Builder::new(Signature::default(), span, Dialect::Numeric))
                .finish(status);
        function.signature.parameters = parameters;
        // Trying small amounts of fuel first tells how much to charge, so that many slow calls meet a limit too.
        for fuel in [1 << 10, 1 << 14, 1 << 18, 1 << 22, CONSTANT_STEPS.most] {
            self.spend(fuel >> 7)?;
            let cause = match interpret_with_fuel(&function, &inputs, fuel as u64) {
                Ok(outcome) if outcome.status == Status::OK => return Ok((function, outcome.arguments)),
                Err(Fault::OutOfFuel) => continue,
                Ok(outcome) => match Status::NAMED.iter().find(|(status, ..)| *status == outcome.status) {
                    Some((_, symbol, meaning)) => format!("{meaning} (`{symbol}`)"),
                    None => format!("status {}", outcome.status),
                },
                Err(fault) => fault.to_string(),
            };
            return Err(self.error(span, format!("computing this constant fails: {cause}"), "has no value"));
        }
        Err(self.report(CONSTANT_STEPS.exceeded(span)))
    }
}
