//! The names that the code being lowered can see.

use nc_dialects::{Diagnostic, Scalar, Span, Traced};
use rustc_hash::FxHashMap;

use super::call::{FunctionArgument, Returns};
use super::constant::Constant;
use super::lessons::Site;
use super::loops::Enclosing;
use super::place::{Access, Place};
use super::value::{Type, Val};
use super::{Lowered, Lowering, Stop};
use crate::program::{Item, Namespace};
use crate::spelling::not_found;

pub const BUILT_IN_CONSTANTS: [(&str, f64); 3] =
    [("PI", std::f64::consts::PI), ("INF", f64::INFINITY), ("NAN", f64::NAN)];

#[derive(Clone)]
pub enum Binding {
    Value(Val, Origin),
    Place(Place),
    /// A generic integer or a local `const`, and whether it acts as a literal.
    Constant(Constant, bool),
    /// A generic that nothing in this call gave a value.
    Uninferred(Span),
    /// Its definition had an error.
    Broken,
}

/// What made a name immutable.
#[derive(Clone, Copy)]
pub enum Origin {
    /// With the span of the name.
    Let(Span),
    /// With the span of the type.
    Parameter(Span),
    Loop(Span),
}

/// One kernel, const or inlined call.
#[derive(Default)]
pub struct Frame<'p> {
    pub file: usize,
    /// The chain of calls that leads here.
    pub path: u32,
    variables: FxHashMap<&'p str, Vec<Binding>>,
    /// The names in `variables`, in the order of their definitions.
    defined: Vec<&'p str>,
    /// The generics that are types.
    pub types: FxHashMap<&'p str, Type>,
    pub functions: FxHashMap<&'p str, FunctionArgument>,
    pub enclosing: Vec<Enclosing>,
    pub returns: Option<Returns>,
}

impl<'p> Frame<'p> {
    pub fn new(file: usize, path: u32) -> Frame<'p> {
        Frame { file, path, ..Frame::default() }
    }

    pub fn bind(&mut self, name: &'p str, binding: Binding) {
        self.variables.entry(name).or_default().push(binding);
        self.defined.push(name);
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.variables.get(name)?.last()
    }
}

impl<'p> Lowering<'p> {
    pub(super) fn in_frame<T>(&mut self, frame: Frame<'p>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = lower(self);
        self.frame = outer;
        result
    }

    /// Forgets the names that `lower` binds.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.defined.len();
        let result = lower(self);
        for name in self.frame.defined.split_off(outer) {
            self.frame.variables.get_mut(name).and_then(Vec::pop);
        }
        result
    }

    /// The place in the source that is being lowered.
    pub(super) fn site(&self) -> Site {
        Site { path: self.frame.path, span: self.builder.span }
    }

    pub(super) fn find(&mut self, space: Namespace, name: &str, span: Span) -> Lowered<Option<Item>> {
        self.program.find(self.frame.file, space, name, span).map_err(|error| self.report(error))
    }

    pub(super) fn variable(&mut self, name: &str, span: Span) -> Lowered<Access> {
        let (constant, is_literal) = match self.frame.get(name).cloned() {
            Some(Binding::Value(value, _)) => return Ok(Access::Value(value)),
            Some(Binding::Place(place)) => return Ok(Access::Place(place)),
            Some(Binding::Constant(constant, is_literal)) => (constant, is_literal),
            Some(Binding::Broken) => return Err(Stop::Reported),
            Some(Binding::Uninferred(call)) => {
                let error = Diagnostic::new(format!("cannot infer the generic parameter `{name}`"))
                    .label(call, "the arguments give it no integer value")
                    .label(span, "needed here");
                return Err(self.report(error.help("give it in the call, as in `f::<8>(x)`")));
            }
            None => self.global(name, span)?,
        };
        Ok(Access::Value(if is_literal { self.as_literal(&constant, name)? } else { self.import(&constant) }))
    }

    /// A const or a built-in constant, and whether it acts as a literal.
    fn global(&mut self, name: &str, span: Span) -> Lowered<(Constant, bool)> {
        if let Some(item) = self.find(Namespace::Const, name, span)? {
            let is_literal = self.program.files[item.file].constants[item.position].ty.is_none();
            return Ok((self.constant_item(item, span)?, is_literal));
        }
        if let Some(&(_, value)) = BUILT_IN_CONSTANTS.iter().find(|&&(known, _)| known == name) {
            let origin =
                (name == "PI" && self.options.traces_constants).then(|| nc_dialects::Origin::Pi.into());
            return Ok((Constant::of(Traced { scalar: Scalar::F64, bits: value.to_bits(), origin }), true));
        }
        let error = if self.is_function(name) {
            Diagnostic::new(format!("`{name}` is a function, not a value")).label(span, "not called")
        } else if !self.suggests_names() {
            not_found("the variable", name, span, [])
        } else {
            let locals = self.frame.defined.iter().copied();
            let globals = self.program.names(self.frame.file, Namespace::Const);
            not_found(
                "the variable",
                name,
                span,
                locals.chain(globals).chain(BUILT_IN_CONSTANTS.map(|(name, _)| name)),
            )
        };
        Err(self.report(error))
    }
}
