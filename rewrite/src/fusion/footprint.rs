//! What some ops define and touch, to tell which later ops may go before them.

use nc_dialects::{Control, Effect, Function, Kind, Op, Space, Value};
use rustc_hash::FxHashSet;

use crate::vectorise::within;

#[derive(Default)]
pub struct Footprint {
    results: FxHashSet<Value>,
    /// Each space, with whether it is written.
    spaces: FxHashSet<(Space, bool)>,
}

impl Footprint {
    pub fn add(&mut self, function: &Function, op: Op) {
        self.results.extend(&function[op].results);
        self.spaces.extend(within(function, &[op]).filter_map(|op| touched(function, op)));
    }

    pub fn feeds(&self, function: &Function, op: Op) -> bool {
        within(function, &[op]).any(|op| {
            let yields = function[op].regions.iter().flat_map(|&region| &function[region].yields);
            function[op].operands.iter().chain(yields).any(|value| self.results.contains(value))
        })
    }

    /// Whether `op` has to stay after these ops, given that they cannot fail.
    pub fn holds_back(&self, function: &Function, op: Op) -> bool {
        let collides = |(space, writes): (Space, bool)| {
            self.spaces.iter().any(|&(other, is_written)| (writes || is_written) && space.may_overlap(other))
        };
        self.feeds(function, op)
            || within(function, &[op]).filter_map(|op| touched(function, op)).any(collides)
    }
}

/// Whether an op may fail, never end, or raise a flag, which later ops may rely on or show.
pub fn is_eventful(function: &Function, op: Op) -> bool {
    within(function, &[op]).any(|op| {
        matches!(function.effect_of(&function[op]), Effect::Fails | Effect::Environment)
            || function[op].kind == Kind::Control(Control::While)
    })
}

fn touched(function: &Function, op: Op) -> Option<(Space, bool)> {
    Some((function.space(op)?, function[op].kind.effect() == Effect::Writes))
}
