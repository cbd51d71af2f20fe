//! Kernels compiled for each target, and calls of them in a given environment.

use std::path::Path;

use nc::{Options, Program, pipeline};
use nc_backend::Position;
use nc_dialects::{Argument, Environment, Flags, Function, Outcome, Target, Tininess, interpret_in};
use nc_testing::{Loaded, targets};

pub struct Compiled {
    pub target: Target,
    /// As the front end made them.
    pub kernels: Vec<Function>,
    loaded: Loaded,
}

pub fn compile(source: &str, options: &Options) -> Vec<Compiled> {
    let program = Program::from_source(Path::new("test.nc"), source, options)
        .unwrap_or_else(|error| panic!("{}", error.render(false)));
    let compile = |target: Target| {
        let mut lowered = program.clone();
        let library = lowered
            .run_observed(pipeline::PASSES, &target, |_, _, _| {})
            .and_then(|()| nc::Library::new(&lowered, &target))
            .unwrap_or_else(|error| panic!("on {}: {}", target.name, error.render(false)));
        let loaded = Loaded::new(&library.image, &target).expect("the target can run here");
        Compiled { target, kernels: program.module.kernels.clone(), loaded }
    };
    targets().into_iter().map(compile).collect()
}

impl Compiled {
    /// The outcome of a call, and the flags after it. It fails if the kernel leaves a mode changed.
    pub fn call(
        &self,
        kernel: usize,
        arguments: &[Argument],
        mut environment: Environment,
    ) -> (Outcome, Flags) {
        let signature = &self.kernels[kernel].signature;
        // SAFETY: the tests make each array as long as its shape says.
        let outcome =
            unsafe { self.loaded.call_in(signature, arguments, Position::Misaligned, &mut environment) };
        let outcome = outcome
            .unwrap_or_else(|problem| panic!("`{}` on {}: {problem}", signature.name, self.target.name));
        (outcome, environment.flags)
    }

    /// What the source says of that call.
    pub fn interpret(
        &self,
        kernel: usize,
        arguments: &[Argument],
        mut environment: Environment,
    ) -> (Outcome, Flags) {
        if self.target.name == "neon" {
            environment.tininess = Tininess::BeforeRounding;
        }
        let outcome = interpret_in(&self.kernels[kernel], arguments, &mut environment).unwrap();
        (outcome, environment.flags)
    }
}
