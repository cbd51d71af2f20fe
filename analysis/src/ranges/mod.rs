//! The range of every value: its bounds and sign, and whether it may be NaN, infinite, zero or subnormal.
//!
//! [`Range`] is what is known of one value, and [`Range::of_op`] what an op makes of that. [`Ranges`] follows
//! a whole function. They hold for the ops as they stand, fused or not: a pass that reorders ops must ask again.

mod arithmetic;
mod compare;
mod conditions;
mod convert;
mod float;
mod integers;
mod math;
mod range;
mod walk;

use cranelift_entity::SecondaryMap;
use nc_dialects::{Function, Op, Value};
use rustc_hash::FxHashMap;

pub use float::FloatRange;
pub use range::Range;

/// The ranges of the values of one function.
pub struct Ranges<'f> {
    function: &'f Function,
    /// Where each value is defined.
    defined: SecondaryMap<Value, Option<Range>>,
    /// For the operands of which more is known by the time that their op runs.
    narrowed: FxHashMap<(Op, Value), Range>,
}

impl<'f> Ranges<'f> {
    /// Takes the processor's modes to be what each op's model assumes.
    pub fn new(function: &'f Function) -> Ranges<'f> {
        walk::follow(function, false)
    }

    /// Ranges that hold whatever the data and whatever modes the caller has set, so that a memory access
    /// may rest on them.
    pub fn certain(function: &'f Function) -> Ranges<'f> {
        walk::follow(function, true)
    }

    /// The range of a value where it is defined, and so wherever it is used.
    pub fn of(&self, value: Value) -> Range {
        self.defined[value].unwrap_or_else(|| Range::anything(self.function.ty(value).scalar))
    }

    /// The range of an operand of `op`, given the conditions and checks on the way there.
    pub fn at(&self, value: Value, op: Op) -> Range {
        self.narrowed.get(&(op, value)).copied().unwrap_or_else(|| self.of(value))
    }
}
