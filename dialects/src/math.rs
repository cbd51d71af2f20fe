//! The meaning of the math ops. They are written in nc, so the front end supplies it.

use crate::{Argument, Arith, Environment, FpModel, Function, Provision, Scalar, interpret, interpret_in};

/// Gives the kernel that defines a routine. It takes the op's operands and then a pointer, through which its
/// last op stores the result. It has no loop, and no check but that of the pointer.
pub type MathLibrary = fn(Routine) -> &'static Function;

/// One version of a math function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    pub op: Arith,
    /// `f32` or `f64`.
    pub scalar: Scalar,
    pub accuracy: Accuracy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Accuracy {
    /// Within 1 ULP.
    Tight,
    /// Within 4 ULP.
    Loose,
    /// Within 4 ULP, where `fma` is slow or unwanted.
    Unfused,
}

impl Accuracy {
    pub const ALL: [Accuracy; 3] = [Accuracy::Tight, Accuracy::Loose, Accuracy::Unfused];

    /// The fastest that a model allows.
    pub fn of(model: FpModel) -> Accuracy {
        match (model.has(Provision::LooseMath), model.may_fuse()) {
            (false, _) => Accuracy::Tight,
            (true, true) => Accuracy::Loose,
            (true, false) => Accuracy::Unfused,
        }
    }
}

impl Function {
    /// The kernel that defines a routine, unless this function was made without a library.
    pub fn routine(&self, routine: Routine) -> Option<&'static Function> {
        self.library.map(|library| library(routine))
    }

    /// One lane of a math op.
    pub(crate) fn evaluate_math(
        &self,
        op: Arith,
        scalar: Scalar,
        model: FpModel,
        flush: bool,
        operands: &[u64],
    ) -> Option<u64> {
        let kernel = self.routine(Routine { op, scalar, accuracy: Accuracy::of(model) })?;
        let result = Argument::from_lanes(scalar, [0]);
        let arguments: Vec<Argument> =
            operands.iter().copied().map(Argument::Scalar).chain([result]).collect();
        let outcome = if flush {
            interpret_in(kernel, &arguments, &mut Environment::flushing(true))
        } else {
            interpret(kernel, &arguments)
        };
        let outcome = outcome.expect("a math function is defined on all inputs");
        Some(outcome.arguments[operands.len()].lanes(scalar)[0])
    }
}
