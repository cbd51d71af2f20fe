//! Calls, which are all inlined, and `return`.

use std::rc::Rc;

use nc_dialects::{Diagnostic, Mode, Span, counted};

use super::arrays::MOST_UNROLLED;
use super::branch::LIVE;
use super::builtins::{Builtin, builtins};
use super::lessons::{Lesson, Site};
use super::loops::Enclosing;
use super::place::{Access, Place};
use super::scope::Frame;
use super::value::{Node, Tree, Type, Val};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Call, Expr, ExprKind, Name, Routine, TypeKind};
use crate::limits::INLINING_DEPTH;
use crate::program::{Item, Namespace};
use crate::spelling::not_found;

#[derive(Clone, Copy)]
pub enum Callee {
    Function(Item),
    Builtin(&'static str, Builtin),
}

/// A function that was passed for a parameter, with the types that the parameter declares.
#[derive(Clone)]
pub struct FunctionArgument {
    pub callee: Callee,
    pub types: Rc<(Vec<Type>, Type)>,
}

pub enum Argument {
    Data(Access),
    Function(Callee),
}

/// Where `return` leaves its value.
pub struct Returns {
    /// The slot that is true once it has run.
    pub flag: usize,
    /// Arrays get scratch only if they turn out to need it.
    pub place: Option<Place>,
    ty: Type,
    call: Site,
    /// How many regions were open at the start.
    regions: usize,
    /// Some `return` has been lowered.
    used: bool,
    /// The value of a `return` that was in no branch or loop, if there is no place.
    direct: Option<Val>,
}

impl<'p> Lowering<'p> {
    pub(super) fn routine(&self, item: Item) -> &'p Routine {
        &self.program.files[item.file].functions[item.position]
    }

    /// What a name means in a call, if it means anything.
    fn known_callee(&self, name: &str) -> Result<Option<Callee>, Diagnostic> {
        if let Some(argument) = self.frame.functions.get(name) {
            return Ok(Some(argument.callee));
        }
        let function = self.program.find(self.frame.file, Namespace::Function, name, self.builder.span)?;
        let builtin = || {
            builtins(self.program.origin)
                .find(|&(known, _)| known == name)
                .map(|(name, builtin)| Callee::Builtin(name, builtin))
        };
        Ok(function.map(Callee::Function).or_else(builtin))
    }

    pub(super) fn is_function(&self, name: &str) -> bool {
        matches!(self.known_callee(name), Ok(Some(_)))
    }

    pub(super) fn parameter_modes(&self, name: &Name) -> Vec<Mode> {
        match self.known_callee(&name.text) {
            Ok(Some(Callee::Function(item))) => {
                self.routine(item).parameters.iter().map(|parameter| parameter.mode).collect()
            }
            _ => Vec::new(),
        }
    }

    fn callee(&mut self, name: &str, span: Span) -> Lowered<Callee> {
        let kernels = &self.program.files[self.frame.file].kernels;
        let error = match self.known_callee(name) {
            Ok(Some(callee)) => return Ok(callee),
            Err(ambiguous) => ambiguous,
            Ok(None) if kernels.iter().any(|kernel| kernel.name.text == name) => {
                Diagnostic::new(format!("the kernel `{name}` cannot be called"))
                    .label(span, "a kernel")
                    .help("move its body into a `fn`, and call that from both")
            }
            Ok(None) if !self.suggests_names() => not_found("the function", name, span, []),
            Ok(None) => {
                let declared = self
                    .program
                    .names(self.frame.file, Namespace::Function)
                    .chain(self.frame.functions.keys().copied());
                let built_in = builtins(self.program.origin).map(|(name, _)| name as &str);
                let error = not_found("the function", name, span, declared.chain(built_in));
                match name {
                    "rev" => error.fix(
                        "`rev` is for the range of a loop; on an array, use `reverse`",
                        span,
                        "reverse",
                    ),
                    _ if crate::standard::items().any(|item| item == name) => {
                        Diagnostic { fix: None, ..error.help(format!("add `use std::{name};` to the file")) }
                    }
                    "ln" => error.fix("the natural logarithm is `log`", span, "log"),
                    _ if nc_dialects::Scalar::from_name(name).is_some() => {
                        Diagnostic { fix: None, ..error.help(format!("to convert, write `x as {name}`")) }
                    }
                    _ => error,
                }
            }
        };
        Err(self.report(error))
    }

    /// Demands that `callee` can be given this many arguments.
    pub(super) fn demand_arity(&mut self, callee: Callee, given: usize, span: Span) -> Lowered<()> {
        let (name, wanted, definition) = match callee {
            Callee::Builtin(name, builtin) => (name, builtin.arity().unwrap_or(given.max(1)), None),
            Callee::Function(item) => {
                let Routine { name, parameters, .. } = self.routine(item);
                (&name.text[..], parameters.len(), Some(name.span))
            }
        };
        if wanted == given {
            return Ok(());
        }
        let error = Diagnostic::new(format!(
            "`{name}` takes {}, and is given {given}",
            counted(wanted, "argument", "arguments")
        ));
        let error = error.label(span, "wrong number of arguments");
        Err(self.report(match (definition, name) {
            (Some(definition), _) => error.label(definition, "defined here"),
            (None, "min" | "max") if given == 1 => {
                error.help(format!("to reduce an array, use `{name}imum`"))
            }
            (None, _) => error,
        }))
    }

    pub(super) fn call(&mut self, call: &'p Call) -> Lowered<Val> {
        let Name { text: name, span } = &call.callee;
        let origins: Vec<&Expr> = call.arguments.iter().collect();
        let callee = self.callee(name, *span)?;
        self.demand_arity(callee, origins.len(), self.builder.span)?;
        let declared = self.frame.functions.get(&name[..]).map(|argument| argument.types.clone());
        let arguments =
            self.each(origins.iter().enumerate(), |this, (position, origin)| match &declared {
                Some(types) => {
                    let value = this.expression(origin)?;
                    Ok(Argument::Data(Access::Value(this.conform(
                        value,
                        &types.0[position],
                        origin,
                        false,
                    )?)))
                }
                None => this.argument(callee, position, origin),
            })?;
        let result = match callee {
            Callee::Function(item) => self.call_function(item, call, arguments)?,
            Callee::Builtin(..) if !call.generics.is_empty() => {
                return Err(self.error(
                    *span,
                    format!("`{name}` takes no generic arguments"),
                    "a built-in function",
                ));
            }
            Callee::Builtin(name, builtin) => {
                let value = |argument| match argument {
                    Argument::Data(Access::Value(value)) => value,
                    _ => unreachable!("built-ins take values"),
                };
                self.builtin_on_values(builtin, name, arguments.into_iter().map(value).collect(), &origins)?
            }
        };
        let whole = Expr { kind: ExprKind::Block(Vec::new()), span: self.builder.span };
        declared.map_or(Ok(result.clone()), |types| self.conform(result, &types.1, &whole, false))
    }

    fn argument(&mut self, callee: Callee, position: usize, origin: &'p Expr) -> Lowered<Argument> {
        let parameter = if let Callee::Function(item) = callee {
            Some(&self.routine(item).parameters[position])
        } else {
            None
        };
        match (parameter.map(|parameter| (&parameter.ty.kind, parameter.mode)), &origin.kind) {
            (Some((TypeKind::Function(..), _)), ExprKind::Name(name)) => {
                self.callee(name, origin.span).map(Argument::Function)
            }
            (Some((TypeKind::Function(..), _)), _) => {
                Err(self.error(origin.span, "expected the name of a function", "not a name"))
            }
            (Some((_, Mode::Mut | Mode::Out)), _) => {
                Ok(Argument::Data(Access::Place(self.place(origin, "let a function change")?)))
            }
            _ => Ok(Argument::Data(Access::Value(self.expression(origin)?))),
        }
    }

    fn call_function(&mut self, item: Item, call: &'p Call, mut arguments: Vec<Argument>) -> Lowered<Val> {
        if self.walk.calls.len() >= INLINING_DEPTH.most {
            let help = "recursion must end at compile time, by a condition on constants";
            return Err(self.exhaust(INLINING_DEPTH.exceeded(self.builder.span).help(help)));
        }
        let generics = self.explicit_generics(self.routine(item), call)?;
        if self.walk.calls.iter().any(|&(caller, _)| caller == item) {
            self.unroll_arguments(&mut arguments, call)?;
        }
        if let Some(result) = self.run_now(item, call, &generics, &arguments) {
            return Ok(result);
        }
        let tried = self.walk.gave_up_running;
        self.walk.gave_up_running |= self.constant_arguments(item, &arguments).is_some();
        let result = self.inline(item, call, &generics, arguments);
        self.walk.gave_up_running = tried;
        result
    }

    /// Computes the arrays of a recursive call, or each level would compute those above it again.
    fn unroll_arguments(&mut self, arguments: &mut [Argument], call: &Call) -> Lowered<()> {
        for (argument, origin) in arguments.iter_mut().zip(&call.arguments) {
            let Argument::Data(Access::Value(value)) = argument else { continue };
            *value = value.try_map(&mut |data| match *data.node {
                Node::Map(_) | Node::Gather(_) | Node::Concat(..) | Node::Interleave(_)
                    if self.at_most(&data.shape, MOST_UNROLLED) =>
                {
                    self.at(origin.span, |this| this.unroll(data))
                }
                _ => Ok(data.clone()),
            })?;
        }
        Ok(())
    }

    pub(super) fn inline(
        &mut self,
        item: Item,
        call: &'p Call,
        generics: &[super::generics::Generic],
        arguments: Vec<Argument>,
    ) -> Lowered<Val> {
        let (routine, site) = (self.routine(item), self.site());
        let frame = Frame::new(item.file, self.lessons.path(site.path, site.span));
        self.in_frame(frame, |this| {
            this.bind_parameters(routine, call, generics, arguments)?;
            let recurs = || this.walk.calls.iter().any(|&(caller, _)| caller == item);
            if this.walk.only_checking || this.walk.doubts.in_skipped_code && recurs() {
                return Ok(this.resolve_result(routine.result.as_ref())?.map(|ty| this.unknown(ty)));
            }
            this.inlined.insert(item);
            this.walk.calls.push((item, site.span));
            let result = this.function_body(routine);
            this.walk.calls.pop();
            result
        })
    }

    /// Lowers the checks and the body of a function whose parameters are bound.
    pub(super) fn function_body(&mut self, routine: &'p Routine) -> Lowered<Val> {
        self.with_model(routine.model, |this| {
            let slots = this.walk.flow.slots.len();
            let ty = this.require_contract(routine).and(this.resolve_result(routine.result.as_ref()))?;
            this.declare_parameters(routine)?;
            let needs_scratch = ty.leaves().iter().any(|ty| !ty.shape.is_empty());
            let has_place = !needs_scratch || this.lessons.knows(Lesson::ReturnInMemory, this.site());
            let place = has_place.then(|| this.new_place(&ty)).transpose()?;
            let result = this.body(&routine.body, ty, place, needs_scratch && has_place);
            this.walk.flow.slots.truncate(slots);
            result
        })
    }

    /// Checks `where`, and then the `in` ranges of the parameters.
    pub(super) fn require_contract(&mut self, routine: &'p Routine) -> Lowered<()> {
        self.enclosed(Enclosing::Barrier("a signature"), |this| {
            let ranges = routine
                .parameters
                .iter()
                .filter_map(|parameter| Some((&parameter.name, parameter.range.as_ref()?)));
            let ranges = this.each(ranges, |this, (name, range)| this.require_in_range(name, range));
            let conditions = this.require_conditions(&routine.conditions);
            ranges.and(conditions)
        })
    }

    /// The value of the body of a kernel or a function. It goes by way of `place` if there is a `return`,
    /// or if `must_place`.
    pub(super) fn body(
        &mut self,
        body: &'p Expr,
        ty: Type,
        place: Option<Place>,
        must_place: bool,
    ) -> Lowered<Val> {
        let no = self.builder.boolean(false);
        let (flag, call, regions) = (self.new_slot(no), self.site(), self.walk.flow.regions);
        self.frame.returns =
            Some(Returns { flag, place, ty: ty.clone(), call, regions, used: false, direct: None });
        let mut tail = None;
        let outcome = self.guarded(|this| {
            let value = this.expression(body)?;
            let value = this.conform(value, &ty, body, true)?;
            match this
                .frame
                .returns
                .as_ref()
                .filter(|returns| returns.used || must_place)
                .map(|returns| returns.place.clone())
            {
                Some(place) => {
                    place.iter().for_each(|place| this.at_tail(body, |this| this.write(place, &value)))
                }
                None => tail = Some(value),
            }
            Ok(Tree::UNIT)
        });
        self.set_flag(LIVE, true);
        let returns = self.frame.returns.take().expect("it was set above");
        match (outcome, tail.or(returns.direct), returns.place) {
            (Err(Stop::Reported), ..) => Err(Stop::Reported),
            (Err(Stop::Diverged), ..) if !returns.used => Err(Stop::Diverged),
            (_, Some(value), _) => Ok(value),
            (_, None, Some(place)) => self.read(&place),
            (_, None, None) => Ok(ty.map(|ty| self.unknown(ty))),
        }
    }

    fn at_tail(&mut self, body: &Expr, emit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.builder.span, body.tail().span);
        emit(self);
        self.builder.span = outer;
    }

    pub(super) fn return_early(&mut self, value: Option<&'p Expr>, whole: &Expr) -> Stop {
        let barrier = self.frame.enclosing.iter().find_map(|enclosing| match enclosing {
            Enclosing::Barrier(what) => Some(*what),
            Enclosing::Parallel(_) => Some("a `parallel for`"),
            Enclosing::Loop(_) => None,
        });
        let (None, Some(ty)) = (barrier, self.frame.returns.as_ref().map(|returns| returns.ty.clone()))
        else {
            return self.error(
                whole.span,
                format!("`return` cannot leave {}", barrier.unwrap_or("a const or a type")),
                "not allowed here",
            );
        };
        let result = value.map_or(Ok(Tree::UNIT), |value| self.expression(value));
        // After an error, control still leaves.
        let result = match result.and_then(|result| self.conform(result, &ty, value.unwrap_or(whole), true)) {
            Err(Stop::Diverged) => return Stop::Diverged,
            result => result.unwrap_or_else(|_| ty.map(|ty| self.unknown(ty))),
        };
        let returns = self.frame.returns.as_mut().expect("it was there above");
        returns.used = true;
        let flag = returns.flag;
        match returns.place.clone() {
            Some(place) => self.write(&place, &result),
            None if returns.regions == self.walk.flow.regions => returns.direct = Some(result),
            None => self.lessons.learn(Lesson::ReturnInMemory, returns.call),
        }
        self.set_flag(flag, true);
        self.set_flag(LIVE, false);
        Stop::Diverged
    }
}
