//! The state of one widened copy of a loop body: the vector for each value, and the lanes at work.

use nc_dialects::{Arith, Builder, Rewriter, Scalar, Value, Vector};
use rustc_hash::FxHashMap;

use super::Vectoriser;
use super::body::Body;
use super::brackets::Postponed;
use super::rare::Rare;

/// Some consecutive iterations, to run together.
#[derive(Clone, Copy)]
pub struct Strip {
    /// The loop's index in lane 0.
    pub first: Value,
    pub lanes: u32,
    /// If only the lanes below some number hold real iterations, that number. It is at least 1, except where
    /// [`Lanes::may_be_empty`].
    pub count: Option<Value>,
}

pub struct Lanes<'a, 'v, 'f> {
    pub vectoriser: &'a mut Vectoriser<'v>,
    /// Maps the values that are the same in all lanes to scalars, and the index to that of lane 0.
    pub rewriter: &'a mut Rewriter<'f>,
    pub body: &'a Body<'a>,
    pub strip: Strip,
    /// The lanes that the enclosing branches have left, before the strip's count is applied.
    pub condition: Option<Value>,
    /// Whether the strip's count may be 0. Lane 0 still has the index of a real iteration.
    pub may_be_empty: bool,
    pub rare: Rare,
    pub vectors: FxHashMap<Value, Value>,
    /// What each lane has of the values that are computed apart.
    pub scalars: FxHashMap<Value, Vec<Value>>,
    /// The vectors that each scan carries.
    pub states: Vec<Vec<Value>>,
    /// If contiguous writes are to wait, those so far.
    pub postponed: Option<Vec<Postponed>>,
}

impl AsMut<Builder> for Lanes<'_, '_, '_> {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.rewriter.new
    }
}

impl Lanes<'_, '_, '_> {
    /// An old value in every lane.
    pub fn vector(&mut self, old: Value) -> Value {
        if old == self.body.index {
            self.progression(self.strip.first, 1)
        } else if let Some(vector) = self.scan_input(old) {
            vector
        } else if self.body.varies(old) || self.vectors.contains_key(&old) {
            self.vectors[&old]
        } else {
            self.rewriter.new.splat(self.rewriter.get(old), self.strip.lanes)
        }
    }

    /// `first`, `first + step`, `first + 2 * step` and so on, in the type of `first`.
    pub fn progression(&mut self, first: Value, step: i64) -> Value {
        let (builder, lanes) = (&mut self.rewriter.new, self.strip.lanes);
        let offsets: Vec<u64> = (0..i64::from(lanes)).map(|lane| lane.wrapping_mul(step) as u64).collect();
        let offsets = builder.lanes(Scalar::I64, offsets);
        let offsets = builder.cast(offsets, builder.ty(first).scalar);
        let first = builder.splat(first, lanes);
        builder.arith(Arith::Add, &[first, offsets])
    }

    /// The mask of the lanes at work, unless they all are.
    pub fn active(&mut self) -> Option<Value> {
        self.active_within(self.condition)
    }

    /// Whether lane 0 is sure to be at work, so that idle lanes may repeat an access of a working one.
    pub fn has_first_lane(&self) -> bool {
        self.condition.is_none() && !self.may_be_empty
    }

    /// The lanes of `condition` that hold real iterations.
    pub fn active_within(&mut self, condition: Option<Value>) -> Option<Value> {
        let mask = Scalar::Bool.by(self.strip.lanes);
        let real = self.strip.count.map(|count| self.rewriter.new.value(Vector::FirstLanes, &[count], mask));
        both(&mut self.rewriter.new, real, condition)
    }
}

/// The lanes in both masks, where no mask means all lanes.
pub fn both(builder: &mut Builder, first: Option<Value>, second: Option<Value>) -> Option<Value> {
    first.into_iter().chain(second).reduce(|first, second| builder.arith(Arith::And, &[first, second]))
}

/// A vector with 1 in its idle lanes. No op traps or raises a flag on ones.
pub fn one_if_idle(builder: &mut Builder, active: Value, vector: Value) -> Value {
    let ty = builder.ty(vector);
    let one = if ty.scalar.is_float() { builder.float(ty, 1.0) } else { builder.int(ty, 1) };
    builder.select(active, vector, one)
}
