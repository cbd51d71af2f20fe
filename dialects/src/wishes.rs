//! What the source asks of precision tuning.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Scalar, Span};

/// What one variable or parameter is to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// Of the type that it is declared with.
    Keep,
    /// Of any type, though it is a parameter.
    Retype,
    Format(Scalar),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wishes {
    /// By position.
    pub parameters: BTreeMap<usize, Wish>,
    /// By the span of the `pin` ops that name each value of a variable. Only IR that is lowered for tuning has those.
    pub variables: BTreeMap<Span, Wish>,
    /// The positions of the outputs to tune for. None at all means each of them.
    pub outputs: BTreeSet<usize>,
}
