//! What the analyses know of the values that a graph was made from. A class that a rule has added has no facts.

use egg::Id;
use nc_analysis::FloatRange;
use rustc_hash::{FxHashMap, FxHashSet};

/// Classes are named by their oldest nodes, which no union of a conditional rule changes.
#[derive(Default)]
pub struct Facts {
    /// Wherever a value is used.
    pub ranges: FxHashMap<Id, FloatRange>,
    /// For an op and its operand, given the conditions and checks on the way to the op.
    pub operand_ranges: FxHashMap<(Id, Id), FloatRange>,
    /// The ops that wait for the iteration before, in loops that are yet to be vectorised.
    pub recurrent: FxHashSet<Id>,
}
