//! What the passes tell users about the values that they have changed.

use crate::{FpModel, Provision, Span};

/// A rewrite that may change a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// That of the op that was replaced.
    pub span: Span,
    /// What was done, as in "fused a multiplication into an addition".
    pub rewrite: &'static str,
    /// The op's model, and the part of it that allowed this.
    pub model: FpModel,
    pub provision: Provision,
}
