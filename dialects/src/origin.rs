//! What a float constant stands for when the source is read in real numbers, and what the source promises of errors.

use std::sync::Arc;

use crate::{Arith, FpModel, Function, Scalar, Span};

/// A constant, and how it came about. With no origin it stands for just its own value.
#[derive(Clone, Debug)]
pub struct Traced {
    pub scalar: Scalar,
    pub bits: u64,
    pub origin: Option<Arc<Origin>>,
}

/// Only floats have one. An integer or a `bool` that is computed from constants is what the compiler makes it.
#[derive(Clone, Debug)]
pub enum Origin {
    /// In decimal or hexadecimal, with its sign, and with no suffix or underscore.
    Literal(String),
    Pi,
    /// The op was folded. Its result has the constant's type.
    Op {
        op: Arith,
        model: FpModel,
        span: Span,
        operands: Vec<Traced>,
    },
    /// The interpreter ran a function that has only `out` arrays, and this is an element of one of them.
    Run {
        function: Arc<Function>,
        parameter: usize,
        position: usize,
    },
}

/// A chain of folded ops may be as long as the program, so it is taken apart without recursion.
impl Drop for Origin {
    fn drop(&mut self) {
        let mut pending = self.take_sources();
        while let Some(source) = pending.pop() {
            pending.extend(Arc::into_inner(source).into_iter().flat_map(|mut last| last.take_sources()));
        }
    }
}

impl Origin {
    fn take_sources(&mut self) -> Vec<Arc<Origin>> {
        match self {
            Origin::Literal(_) | Origin::Pi => Vec::new(),
            Origin::Op { operands, .. } => operands.drain(..).filter_map(|operand| operand.origin).collect(),
            Origin::Run { function, .. } => {
                let origins = Arc::get_mut(function).map(|function| std::mem::take(&mut function.origins));
                let constants = origins.iter().flatten().flat_map(|(_, constants)| constants.iter());
                constants.filter_map(|constant| constant.origin.clone()).collect()
            }
        }
    }
}

/// An error of at most `absolute + relative * |exact|`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
    pub span: Span,
}

/// What the source says of a parameter's errors.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerances {
    /// That which each float of it has on entry.
    pub carries: Option<Tolerance>,
    /// That which each float that the kernel writes to it has to stay within.
    pub within: Option<Tolerance>,
}
