//! A kernel's IR after each pass, and which pass to blame for a wrong outcome.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nc_dialects::{Argument, Dialect, Function, Outcome, interpret_with_fuel};

/// Ends a loop that a wrong pass has made endless.
const FUEL: u64 = 200_000_000;

/// From here on, no model lets a pass change a value.
const LAST_VALUE_CHANGING_PASS: &str = "fuse";

/// Each function that the interpreter can run, with the pass that made it.
#[derive(Clone)]
pub struct Stages(Vec<(&'static str, Arc<Function>)>);

impl Stages {
    pub fn new(from_front_end: &Function) -> Stages {
        Stages(vec![("the front end", Arc::new(from_front_end.clone()))])
    }

    pub fn record(&mut self, pass: &'static str, kernel: &Function) {
        if kernel.dialect != Dialect::Machine {
            self.0.push((pass, Arc::new(kernel.clone())));
        }
    }

    pub fn first(&self) -> &Function {
        &self.0[0].1
    }

    pub fn last(&self) -> &Function {
        &self.0[self.0.len() - 1].1
    }

    /// Whether a pass has told users that it may have changed a value. If none has, none may have.
    pub fn owns_to_a_change(&self) -> bool {
        self.last().remarks != self.first().remarks
    }

    /// Whether a pass has made more ops than it was given.
    pub fn has_grown_in(&self, pass: &str) -> bool {
        let size = |position: usize| self.0[position].1.op_count();
        size(self.position(pass)) > size(self.position(pass) - 1)
    }

    /// The stages that agree bit for bit in every model.
    pub fn once_values_are_settled(&self) -> Stages {
        Stages(self.0[self.position(LAST_VALUE_CHANGING_PASS)..].into())
    }

    /// Names the first pass after which the interpreter's outcome is not right, or else the back end.
    pub fn blame(
        &self,
        arguments: &[Argument],
        is_right: impl Fn(&Outcome) -> Result<(), String>,
        problem: String,
    ) -> String {
        let first = self.0.iter().find_map(|(pass, function)| {
            let problem = interpret(function, arguments).and_then(|outcome| is_right(&outcome)).err()?;
            Some(format!("wrong after `{pass}`: {problem}"))
        });
        first.unwrap_or_else(|| format!("wrong in the back end: {problem}"))
    }

    fn position(&self, pass: &str) -> usize {
        self.0.iter().rposition(|(name, _)| *name == pass).expect("the pass has run")
    }
}

pub fn interpret(function: &Function, arguments: &[Argument]) -> Result<Outcome, String> {
    interpret_with_fuel(function, arguments, FUEL).map_err(|fault| fault.to_string())
}

/// Runs a step, and makes its panic an error like any other.
pub fn catch_panic<T>(step: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(format!("panicked: {}", message.unwrap_or_default()))
    })
}
