//! Tells whether a nest is a grid, and where each of its accesses lies.

use std::collections::BTreeMap;

use nc_analysis::{Facts, Poly};
use nc_dialects::{Control, Effect, Function, Kind, Memory, Op, Target, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::REGISTERS;
use crate::vectorise::{accesses::is_dense, is_plain};

/// A longer loop fills enough vectors by itself.
pub const MOST_TRIPS: u32 = 32;

/// The most ops at a point, with its own loops unrolled.
const MOST_OPS: u32 = 256;

/// The most elements between two that one access reaches in the inner loops, or in two turns of the outer one.
const MOST_REACH: i64 = 1024;

pub struct Grid {
    /// Outermost first. Each ends with the next.
    pub loops: Vec<Op>,
    /// For each but the first.
    pub axes: Vec<Axis>,
    /// What stands before each inner loop, and the body of the last.
    pub ops: Vec<Op>,
    /// The loops among those ops, which carry values from term to term.
    pub unrolled: BTreeMap<Op, Axis>,
    pub places: FxHashMap<Op, Place>,
    /// The values that are held in lanes.
    pub data: FxHashSet<Value>,
    /// The indices and what is computed from them, which serve only in subscripts.
    pub counters: FxHashSet<Value>,
    /// The bytes of the widest lane.
    pub widest: u32,
}

/// A loop of fixed length.
#[derive(Clone, Copy)]
pub struct Axis {
    pub index: Value,
    pub start: i64,
    pub trips: u32,
}

#[derive(Clone, PartialEq)]
pub struct Place {
    pub family: Family,
    /// In elements, where all inner indices have their first values.
    pub offset: i64,
    /// How far it moves with each of those.
    pub steps: Vec<(Value, i64)>,
}

/// Accesses that lie a constant apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    pub view: Value,
    /// The part of the offset that the nest does not change.
    pub base: Poly,
    /// How far they move with the outer loop.
    pub step: i64,
}

impl Place {
    pub fn step(&self, axis: &Axis) -> i64 {
        self.steps.iter().find(|(index, _)| *index == axis.index).map_or(0, |&(_, step)| step)
    }
}

impl Grid {
    pub fn of(facts: &Facts, target: &Target, outer: Op) -> Option<Grid> {
        let function = facts.function();
        let is_parallel = |op: Op| is_plain(function, op) && function[op].results.is_empty();
        if !is_parallel(outer) || function.ops_in(&function[outer].regions).nth(MOST_OPS as usize).is_some() {
            return None;
        }
        let (axes, ops, unrolled, places, data, counters) = Default::default();
        let mut grid = Grid { loops: vec![outer], axes, ops, unrolled, places, data, counters, widest: 1 };
        let mut body = &function[function[outer].regions[0]].ops[..];
        while let Some((&inner, before)) = body.split_last().filter(|&(&inner, _)| is_parallel(inner)) {
            grid.axes.push(Axis::of(function, inner)?);
            grid.loops.push(inner);
            grid.ops.extend(before);
            body = &function[function[inner].regions[0]].ops;
        }
        grid.ops.extend(body);
        grid.counters.extend(grid.loops.iter().map(|&op| function[function[op].regions[0]].parameters[0]));
        let points = grid.axes.iter().try_fold(1u32, |points, axis| points.checked_mul(axis.trips))?;
        let is_grid = !grid.axes.is_empty()
            && grid.survey(facts, &grid.ops.clone())? <= MOST_OPS
            && points <= REGISTERS * target.lanes(grid.widest)
            && (grid.has_reuse() || grid.has_narrow_rows(target))
            && grid.has_independent_points(function);
        is_grid.then_some(grid)
    }

    /// The iterations of the innermost loop.
    pub fn width(&self) -> u32 {
        self.axes[self.axes.len() - 1].trips
    }

    /// The lanes that a row takes, if no register is to hold the end of one and the start of the next.
    pub fn padded_width(&self, target: &Target) -> u32 {
        let width = self.width();
        width.next_power_of_two().min(width.next_multiple_of(target.lanes(self.widest)))
    }

    /// How often the innermost loop runs in one iteration of the outermost.
    pub fn rows(&self) -> u32 {
        self.axes[..self.axes.len() - 1].iter().map(|axis| axis.trips).product()
    }

    /// The lowest and the highest offset of an access in the first iteration of the outer loop.
    pub fn reach(&self, place: &Place) -> (i64, i64) {
        let ends = self
            .axes
            .iter()
            .chain(self.unrolled.values())
            .map(|axis| place.step(axis) * i64::from(axis.trips - 1));
        ends.fold((place.offset, place.offset), |(low, high), end| (low + end.min(0), high + end.max(0)))
    }

    /// Sorts the values of these ops, and counts the ops that they come to. `None` if one cannot run in a grid.
    fn survey(&mut self, facts: &Facts, ops: &[Op]) -> Option<u32> {
        let function = facts.function();
        let mut count = 0u32;
        for &op in ops {
            let data = &function[op];
            let mut values = data.operands.to_vec();
            match data.kind {
                Kind::Memory(Memory::Load | Memory::Store) => {
                    let place = self.place(facts, op)?;
                    self.places.insert(op, place);
                    values.truncate(usize::from(data.results.is_empty()));
                }
                Kind::Control(Control::For(_)) if !data.results.is_empty() => {
                    let (axis, region) = (Axis::of(function, op)?, &function[data.regions[0]]);
                    self.unrolled.insert(op, axis);
                    self.counters.insert(axis.index);
                    self.data.extend(&region.parameters[1..]);
                    count = count.saturating_add(axis.trips.saturating_mul(self.survey(facts, &region.ops)?));
                    values = [&values[3..], &region.yields].concat();
                }
                Kind::Arith(_) if function.effect_of(data) == Effect::None && !function.is_strict(data) => {
                    if !values.iter().any(|value| self.data.contains(value)) {
                        self.counters.extend(&data.results);
                        continue;
                    }
                }
                _ => return None,
            }
            values.iter().all(|value| !self.counters.contains(value)).then_some(())?;
            self.data.extend(&data.results);
            let sizes = values.iter().chain(&data.results).map(|&value| function.ty(value).scalar.bytes());
            (self.widest, count) = (sizes.fold(self.widest, u32::max), count.saturating_add(1));
        }
        Some(count)
    }

    fn place(&self, facts: &Facts, access: Op) -> Option<Place> {
        let (function, outer) = (facts.function(), self.loops[0]);
        let (view, mut base) = (function.indexed_access(access)?.0, facts.offset(access)?);
        let mut take_step = |index: Value| {
            let (step, rest) = base.split(index);
            base = rest;
            step.as_constant().filter(|step| step.unsigned_abs() <= MOST_REACH as u64)
        };
        let step = take_step(function[function[outer].regions[0]].parameters[0])?;
        let (mut steps, mut offset) = (Vec::new(), 0);
        for axis in self.axes.iter().chain(self.unrolled.values()) {
            let step = take_step(axis.index)?;
            steps.extend((step != 0).then_some((axis.index, step)));
            offset += step * axis.start;
        }
        offset += i64::from(i32::try_from(base.constant_term()).ok()?);
        let place = Place { family: Family { view, base: base.without_constant(), step }, offset, steps };
        let relatives = self.places.values().filter(|other| other.family == place.family);
        let is_near = |other: &Place| {
            self.reach(other).1.max(self.reach(&place).1) - self.reach(other).0.min(self.reach(&place).0)
                <= MOST_REACH
        };
        let fits = facts.nesting().is_invariant(outer, &base)
            && is_dense(facts, function.view(view))
            && relatives.chain([&place]).all(is_near);
        fits.then_some(place)
    }

    pub fn shares_across_turns(&self) -> bool {
        self.places.values().any(|place| place.family.step == 0)
    }

    /// Whether a register holds several rows, and they lie end to end in memory.
    fn has_narrow_rows(&self, target: &Target) -> bool {
        let is_flat = |place: &Place| {
            let steps = self.axes.iter().rev().map(|axis| (place.step(axis), axis.trips));
            let mut steps = steps.chain([(place.family.step, 1)]);
            steps
                .try_fold(1, |inner, (step, trips)| (step == inner).then(|| step * i64::from(trips)))
                .is_some()
        };
        self.width() < target.lanes(self.widest) && self.places.values().all(is_flat)
    }

    /// Whether several rows read the same vector.
    pub fn has_reuse(&self) -> bool {
        let (along, across) = self.axes.split_last().expect("a grid has an inner loop");
        let is_shared = |place: &Place| {
            place.step(along) != 0
                && (place.family.step == 0 || across.iter().any(|axis| place.step(axis) == 0))
        };
        self.places.values().any(is_shared)
    }

    /// Whether each point stores to elements of its own, in contiguous rows, and reads no other point's.
    fn has_independent_points(&self, function: &Function) -> bool {
        let space = |place: &Place| function.view(place.family.view).space;
        let is_own = |store: &Place| {
            let steps = self.axes.iter().rev().map(|axis| (store.step(axis), axis.trips));
            let spanned = steps.chain([(store.family.step, 1)]).try_fold(1, |inner: i64, (step, trips)| {
                (step >= inner).then_some(step * i64::from(trips - 1) + inner)
            });
            spanned.is_some()
                && store.steps.len() == self.axes.len()
                && store.step(&self.axes[self.axes.len() - 1]) == 1
                && self.places.values().all(|other| other == store || !space(other).may_overlap(space(store)))
        };
        self.places.iter().filter(|&(&op, _)| function[op].results.is_empty()).all(|(_, store)| is_own(store))
    }
}

impl Axis {
    fn of(function: &Function, op: Op) -> Option<Axis> {
        let [start, end] =
            [0, 1].map(|bound| i32::try_from(function.integer(function[op].operands[bound])?).ok());
        let trips =
            u32::try_from(end?.checked_sub(start?)?).ok().filter(|trips| (2..=MOST_TRIPS).contains(trips))?;
        let index = function[function[op].regions[0]].parameters[0];
        is_plain(function, op).then_some(Axis { index, start: start?.into(), trips })
    }
}
