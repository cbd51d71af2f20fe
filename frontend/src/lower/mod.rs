//! Checks types and makes IR in one walk over the syntax tree, as a partial evaluator.
//!
//! The builder folds constants, so a constant is whatever comes out as an IR constant. Calls are inlined,
//! a constant condition picks its branch, and an array is a recipe for its elements (`value::Node`).
//!
//! Some choices depend on what comes later: the type of a literal, or whether an array must be copied.
//! The walk guesses, notes in `lessons` each guess that turns out wrong, and starts again. Only a walk that
//! learns nothing counts, so the IR and the errors of the others may be nonsense.

mod arrays;
mod branch;
mod builtins;
mod call;
mod complex;
mod comprehension;
mod constant;
mod declared;
mod demands;
mod doubt;
mod expression;
mod extents;
mod fieldwise;
mod fixed;
mod flatten;
mod generics;
mod integers;
mod intermediate;
mod kernel;
mod lanes;
mod layout;
mod lessons;
mod literal;
mod loops;
mod memory;
mod operators;
mod overlap;
mod packed;
mod place;
mod pointee;
mod rearrange;
mod reduce;
mod scope;
mod slice;
mod statement;
mod structs;
mod template;
mod tolerances;
mod types;
mod value;
mod watch;
mod wishes;

use std::collections::BTreeMap;
use std::sync::Arc;

use nc_dialects::{
    Builder, Diagnostic, Dialect, FpModel, Module, Signature, Sources, Span, Struct, Value, Wish,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::{INFERENCE_ROUNDS, INLINED_NESTING, Limit, UNROLLED_SIZE};
use crate::program::{Item, Origin, Program};
use crate::{Options, fpcore};
use lessons::{Lessons, Site};
pub use scope::BUILT_IN_CONSTANTS;
use scope::Frame;

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    /// An error has been reported.
    Reported,
    /// Control never gets here.
    Diverged,
}

type Lowered<T> = Result<T, Stop>;

/// The most errors that one compilation reports.
pub const MOST_ERRORS: usize = 100;

struct Lowering<'p> {
    program: &'p Program,
    sources: &'p Sources,
    options: &'p Options,
    lessons: Lessons,
    constants: constant::Constants,
    /// By the span of their names. `None` for one that has an error.
    structs: FxHashMap<Span, Option<Arc<Struct>>>,
    /// By struct and position.
    field_ranges: FxHashMap<(*const Struct, usize), declared::Declared<u64>>,
    /// The functions that have been inlined at least once.
    inlined: FxHashSet<Item>,
    /// The type aliases being expanded.
    expanding: Vec<Item>,
    /// The errors of the walks that counted.
    errors: Vec<Diagnostic>,
    /// The steps taken by this walk, and how deep it is.
    steps: usize,
    depth: usize,
    /// A limit has been passed, so this walk is being abandoned.
    exhausted: bool,
    frame: Frame<'p>,
    builder: Builder,
    walk: Walk,
}

/// The state that goes with one function under construction.
#[derive(Default)]
struct Walk {
    errors: Vec<Diagnostic>,
    /// That of the lessons when the walk began.
    revision: u64,
    /// For messages.
    parameter_names: Vec<String>,
    /// The ranges of the kernel's parameters, as text. `None` unless it has a promise that rests on them.
    premises: Option<Vec<String>>,
    /// Those of the variables so far, by their attributes.
    wishes: BTreeMap<Span, Wish>,
    /// The calls being inlined, outermost first.
    calls: Vec<(Item, Span)>,
    flow: branch::Flow,
    memory: memory::Accesses,
    /// The lowest and highest value of integers, where that is known beyond their type.
    ranges: FxHashMap<Value, (i128, i128)>,
    /// The declared range of the variable in each slot that has one.
    slot_ranges: FxHashMap<usize, declared::Declared>,
    /// The comprehensions being unrolled, each with the number of regions that were open at its start.
    unrolling: Vec<(Site, usize)>,
    /// This is the body of an empty comprehension, which is lowered only for its type.
    never_runs: bool,
    /// The walk only checks a function that nothing calls, so any parameter might be a constant.
    only_checking: bool,
    /// An enclosing call had constant arguments and could not be run, so those inside are not tried.
    gave_up_running: bool,
    doubts: doubt::Doubts,
    watcher: watch::Watcher,
}

/// Adds to `skipped` the reason for each core that is left out.
pub fn lower(
    program: &Program,
    sources: &Sources,
    options: &Options,
    skipped: &mut Vec<Diagnostic>,
) -> Result<Module, Vec<Diagnostic>> {
    let mut lowering = Lowering {
        program,
        sources,
        options,
        lessons: Lessons::default(),
        constants: Default::default(),
        structs: FxHashMap::default(),
        field_ranges: FxHashMap::default(),
        inlined: FxHashSet::default(),
        expanding: Vec::new(),
        errors: Vec::new(),
        steps: 0,
        depth: 0,
        exhausted: false,
        frame: Frame::default(),
        builder: Builder::new(Signature::default(), Span::default(), Dialect::Numeric),
        walk: Walk::default(),
    };
    let mut kernels = Vec::new();
    for kernel in &program.files[0].kernels {
        kernels.extend(lowering.kernel(kernel));
        if program.files[0].is_fpcore {
            let cause = std::mem::take(&mut lowering.errors).into_iter().next();
            skipped.extend(
                cause.map(|cause| {
                    fpcore::skipping(kernel.title.as_deref(), Diagnostic { help: None, ..cause })
                }),
            );
        }
    }
    if program.origin == Origin::User {
        lowering.check_unused_items();
    }
    let mut errors = lowering.errors;
    let mut seen = FxHashSet::default();
    errors.retain(|error| seen.insert(error.labels[0].0));
    errors.sort_by_key(|error| error.labels[0].0);
    errors.truncate(MOST_ERRORS);
    if errors.is_empty() { Ok(Module { kernels }) } else { Err(errors) }
}

impl<'p> Lowering<'p> {
    /// Finds the errors in the items that no kernel reaches.
    fn check_unused_items(&mut self) {
        for (file, items) in self.program.files.iter().enumerate() {
            for (position, constant) in items.constants.iter().enumerate() {
                self.constant_item(Item { file, position }, constant.name.span).ok();
            }
            for (position, alias) in items.aliases.iter().enumerate() {
                self.item(file, alias.name.span, |this| this.alias(Item { file, position }, alias.name.span));
            }
        }
        for (file, items) in self.program.files.iter().enumerate() {
            for (position, function) in items.functions.iter().enumerate() {
                if function.generics.is_empty() && !self.inlined.contains(&Item { file, position }) {
                    self.item(file, function.name.span, |this| this.check_function(function));
                }
            }
        }
    }

    /// Lowers the item named at `span`, with a budget of its own, and keeps its errors.
    fn item<T>(
        &mut self,
        file: usize,
        span: Span,
        mut lower: impl FnMut(&mut Self) -> Lowered<T>,
    ) -> Option<T> {
        let budget = (std::mem::take(&mut self.steps), std::mem::take(&mut self.exhausted));
        let path = self.lessons.path(0, span);
        let (result, errors) = self.settle(span, |this| this.in_frame(Frame::new(file, path), &mut lower));
        (self.steps, self.exhausted) = budget;
        let result = result.ok().filter(|_| errors.is_empty());
        self.errors.extend(errors);
        result
    }

    /// Runs `lower` on a new builder until it learns nothing, and gives the outcome of that last run.
    fn settle<T>(
        &mut self,
        span: Span,
        mut lower: impl FnMut(&mut Self) -> Lowered<T>,
    ) -> (Lowered<T>, Vec<Diagnostic>) {
        let (steps, mut exhausted_before) = (self.steps, self.exhausted);
        for _ in 0..INFERENCE_ROUNDS.most {
            let revision = self.lessons.revision;
            let builder = Builder::new(Signature::default(), span, Dialect::Numeric)
                .with_library(crate::math_library)
                .tracing(self.options.traces_constants);
            let outer = (std::mem::replace(&mut self.builder, builder), std::mem::take(&mut self.walk));
            self.walk.revision = revision;
            self.start_function();
            let result = lower(self);
            let errors = std::mem::take(&mut self.walk.errors);
            (self.builder, self.walk) = outer;
            if revision == self.lessons.revision || self.exhausted && exhausted_before {
                return (result, errors);
            }
            exhausted_before |= std::mem::take(&mut self.exhausted);
            self.steps = steps;
        }
        (Err(Stop::Reported), vec![INFERENCE_ROUNDS.exceeded(span).help("give types to the literals")])
    }

    /// Whether it is still worth a search of all names for the one that a misspelt name was meant to be.
    fn suggests_names(&self) -> bool {
        self.errors.len() + self.walk.errors.len() < MOST_ERRORS
    }

    /// Records an error, and the calls that led to it.
    fn report(&mut self, error: Diagnostic) -> Stop {
        let mut error = self.in_users_code(error);
        let errors = &self.walk.errors;
        let is_new = || errors.iter().all(|earlier| earlier.labels[0].0 != error.labels[0].0);
        if !self.exhausted && errors.len() < MOST_ERRORS && is_new() {
            let mut calls = self.walk.calls.iter().map(|&(_, call)| call);
            for call in calls.next_back().into_iter().chain(calls.next()) {
                if error.labels.iter().all(|&(labelled, _)| labelled != call)
                    && !self.program.is_standard(call)
                {
                    error = error.label(call, "in this call");
                }
            }
            self.walk.errors.push(error);
        }
        Stop::Reported
    }

    /// Moves an error inside the standard library to the call that the user wrote.
    fn in_users_code(&self, mut error: Diagnostic) -> Diagnostic {
        let mut calls = self.walk.calls.iter().map(|&(_, call)| call);
        if self.program.is_standard(error.labels[0].0)
            && let Some(call) = calls.rfind(|&call| !self.program.is_standard(call))
        {
            error.labels = vec![(call, "in this call".into())];
            error.fix = None;
        }
        error
    }

    fn error(&mut self, span: Span, message: impl Into<String>, caption: impl Into<String>) -> Stop {
        self.report(Diagnostic::new(message).label(span, caption))
    }

    /// Reports that something is not known at compile time, unless a caller could have made it so.
    fn not_constant(&mut self, error: Diagnostic) -> Stop {
        if self.walk.only_checking { Stop::Reported } else { self.report(error) }
    }

    /// Abandons the walk. An earlier error is the likelier cause, so the limit is not reported after one.
    fn exhaust(&mut self, error: Diagnostic) -> Stop {
        if self.walk.errors.is_empty() {
            self.report(error);
        }
        self.exhausted = true;
        Stop::Reported
    }

    fn within(&mut self, limit: &Limit, amount: usize) -> Lowered<()> {
        if self.exhausted {
            Err(Stop::Reported)
        } else if amount > limit.most {
            Err(self.exhaust(limit.exceeded(self.builder.span)))
        } else {
            Ok(())
        }
    }

    fn spend(&mut self, steps: usize) -> Lowered<()> {
        self.steps = self.steps.saturating_add(steps);
        self.within(&UNROLLED_SIZE, self.steps)
    }

    /// Takes one step, one level deeper. New ops and errors are placed at `span` meanwhile.
    fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = std::mem::replace(&mut self.builder.span, span);
        self.depth += 1;
        let result =
            self.spend(1).and_then(|()| self.within(&INLINED_NESTING, self.depth)).and_then(|()| lower(self));
        self.depth -= 1;
        self.builder.span = outer;
        result
    }

    fn with_model<T>(&mut self, model: Option<FpModel>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.builder.model;
        self.builder.model = model.map_or(outer, |model| self.options.restrict(model));
        let result = lower(self);
        self.builder.model = outer;
        result
    }

    /// Lowers each of `items`, and goes on after an error so that the rest can report theirs.
    fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut lower: impl FnMut(&mut Self, I) -> Lowered<T>,
    ) -> Lowered<Vec<T>> {
        let (mut results, mut failed) = (Vec::new(), false);
        for item in items {
            match lower(self, item) {
                Ok(result) => results.push(result),
                Err(Stop::Reported) => failed = true,
                Err(Stop::Diverged) => return Err(Stop::Diverged),
            }
        }
        if failed { Err(Stop::Reported) } else { Ok(results) }
    }

    fn text(&self, span: Span) -> &'p str {
        self.sources.text(span)
    }
}
