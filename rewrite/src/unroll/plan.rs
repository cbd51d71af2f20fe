//! Which loops to unroll. A trial walks the code as unrolling would, following the values that become
//! constant, and gives up at a loop that should stay or once the code has grown too large.

use nc_analysis::{Dependences, Facts};
use nc_dialects::{Control, Demand, Effect, Function, Kind, Memory, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::networks::hidden_geometry;
use super::{indices, product, trip_counts};
use crate::integers::sums_byte_distances;
use crate::vectorise::MOST_GRID_TRIPS;

/// The most ops that one nest, or the body of one loop, may unroll into.
const BUDGET: u64 = 1536;
/// The same for a network, which is no use in part: enough for a transform of 256 complex points.
const NETWORK_BUDGET: u64 = 1 << 16;
/// From this many iterations, a loop is worth vectorising if no better one is around it.
const USEFUL_TRIPS: u64 = 8;
/// From this many, and more than so many bytes, the rows of a small product do better side by side than unrolled.
const FEWEST_GRID_TRIPS: u64 = 5;
const NARROWEST_ROW: u64 = 16;
/// This many iterations fill the widest vector of `f32`.
const FULL_TRIPS: u64 = 16;
/// The widest stride, in elements, at which accesses are near enough to load as whole vectors.
const DENSE_STRIDE: u64 = 4;

pub fn choose(facts: &Facts) -> FxHashSet<Op> {
    let mut planner = Planner { facts, chosen: FxHashSet::default() };
    planner.region(facts.function().body);
    planner.chosen
}

/// The loop that would become innermost if a trial succeeds.
#[derive(Clone, Copy)]
struct Around {
    op: Op,
    trips: u64,
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    /// To be rid of a short nest.
    Whole,
    Within(Around),
    /// To make these values constant.
    Network(&'a FxHashSet<Value>),
}

struct Planner<'a> {
    facts: &'a Facts<'a>,
    chosen: FxHashSet<Op>,
}

impl Planner<'_> {
    fn region(&mut self, region: Region) {
        let function = self.facts.function();
        for &op in &function[region].ops {
            let data = &function[op];
            let is_counted = matches!(data.kind, Kind::Control(Control::For(_) | Control::Reduce(_)));
            let is_unrolled = is_counted && self.attempt(Purpose::Whole, &[op])
                || data.kind.is_loop()
                    && hidden_geometry(self.facts, op)
                        .is_some_and(|hidden| self.attempt(Purpose::Network(&hidden), &[op]))
                || is_counted && self.make_innermost(op);
            if !is_unrolled {
                data.regions.iter().for_each(|&inner| self.region(inner));
            }
        }
    }

    fn make_innermost(&mut self, op: Op) -> bool {
        let function = self.facts.function();
        let counts = trip_counts(self.facts, op, |value| function.uniform_constant(value));
        let trips = counts.and_then(|counts| counts.last().copied()).unwrap_or(u64::MAX);
        self.attempt(Purpose::Within(Around { op, trips }), &function[function[op].regions[0]].ops)
    }

    /// Chooses every loop in `ops`, or none.
    fn attempt(&mut self, purpose: Purpose, ops: &[Op]) -> bool {
        let (constants, loops) = Default::default();
        let room = if let Purpose::Network(_) = purpose { NETWORK_BUDGET } else { BUDGET };
        let mut trial = Trial { facts: self.facts, purpose, constants, loops, room, depth: 0 };
        let succeeds = ops.iter().try_for_each(|&op| trial.op(op)).is_some();
        if succeeds {
            self.chosen.extend(trial.loops.into_iter().map(|(op, _)| op));
        }
        succeeds
    }
}

struct Trial<'a> {
    facts: &'a Facts<'a>,
    purpose: Purpose<'a>,
    constants: FxHashMap<Value, Option<u64>>,
    /// The loops that have been found fit to unroll, at these lengths.
    loops: FxHashSet<(Op, u64)>,
    room: u64,
    /// How many unrolled loops the walk is inside.
    depth: u32,
}

impl Trial<'_> {
    fn known(&self, value: Value) -> Option<u64> {
        self.constants.get(&value).copied().unwrap_or_else(|| self.facts.function().uniform_constant(value))
    }

    fn known_all(&self, values: &[Value]) -> Vec<Option<u64>> {
        values.iter().map(|&value| self.known(value)).collect()
    }

    fn op(&mut self, op: Op) -> Option<()> {
        let function = self.facts.function();
        let data = &function[op];
        if self.depth == 0 && data.regions.is_empty() {
            return Some(());
        }
        let mut results = match data.kind {
            Kind::Const(_) => return Some(()),
            Kind::Arith(arith) if !function.is_strict(data) => {
                let operands: Option<Vec<u64>> =
                    data.operands.iter().map(|&value| self.known(value)).collect();
                let [from, to] =
                    [*data.operands.last()?, data.results[0]].map(|value| function.ty(value).scalar);
                vec![operands.and_then(|operands| arith.evaluate(from, to, &operands))]
            }
            Kind::Control(Control::For(form)) if form.demand == Demand::MustVectorise => return None,
            Kind::Control(Control::For(_) | Control::Reduce(_)) => self.counted_loop(op)?,
            Kind::Control(Control::While) if matches!(self.purpose, Purpose::Network(_)) => {
                self.while_loop(op)?
            }
            Kind::Control(Control::If) => match self.known(data.operands[0]) {
                Some(condition) => self.region(data.regions[usize::from(condition == 0)], &[])?,
                None => self
                    .region(data.regions[0], &[])
                    .and(self.region(data.regions[1], &[]))
                    .map(|_| vec![])?,
            },
            _ if data.regions.is_empty() => Vec::new(),
            _ => return None,
        };
        results.resize(data.results.len(), None);
        // An entry of a constant table is only folded later.
        let reads_table = function.indexed_access(op).is_some_and(|(view, _)| {
            let source = function.producer(function.view(view).address);
            source.is_some_and(|source| matches!(source.kind, Kind::Memory(Memory::Table(_))))
        });
        if reads_table { Some(()) } else { self.learn(&data.results, &results) }
    }

    /// `None` if a value that had to become constant has not.
    fn learn(&mut self, values: &[Value], bits: &[Option<u64>]) -> Option<()> {
        self.constants.extend(values.iter().copied().zip(bits.iter().copied()));
        let Purpose::Network(hidden) = self.purpose else { return Some(()) };
        values.iter().zip(bits).all(|(value, bits)| bits.is_some() || !hidden.contains(value)).then_some(())
    }

    fn while_loop(&mut self, op: Op) -> Option<Vec<Option<u64>>> {
        let data = &self.facts.function()[op];
        let mut carried = self.known_all(&data.operands);
        self.loops.insert((op, 0));
        self.depth += 1;
        loop {
            carried = self.region(data.regions[0], &carried)?;
            if carried.remove(0)? == 0 {
                self.depth -= 1;
                return Some(carried);
            }
            carried = self.region(data.regions[1], &carried)?;
        }
    }

    /// Walks a region once, and returns those of its yields that are constant.
    fn region(&mut self, region: Region, arguments: &[Option<u64>]) -> Option<Vec<Option<u64>>> {
        let data = &self.facts.function()[region];
        if self.depth > 0 {
            self.room = self.room.checked_sub(data.ops.len().max(1) as u64)?;
        }
        self.learn(&data.parameters, arguments)?;
        data.ops.iter().try_for_each(|&op| self.op(op))?;
        Some(self.known_all(&data.yields))
    }

    fn counted_loop(&mut self, op: Op) -> Option<Vec<Option<u64>>> {
        let data = &self.facts.function()[op];
        let counts = trip_counts(self.facts, op, |value| self.known(value))?;
        let (total, trips) = (product(&counts), counts.last().copied().unwrap_or(1));
        let stays = || match self.purpose {
            Purpose::Whole => should_stay(self.facts, op, trips, None),
            Purpose::Within(around) => should_stay(self.facts, op, trips, Some(around)),
            Purpose::Network(_) => false,
        };
        if total > self.room || self.loops.insert((op, trips)) && stays() {
            return None;
        }
        self.depth += 1;
        let mut carried = Vec::new();
        if let Kind::Control(Control::For(form)) = data.kind {
            let (start, step) = (self.known(data.operands[0]), self.known(data.operands[2])?);
            carried = self.known_all(&data.operands[3..]);
            for iteration in 0..total {
                let index = start.map(|start| start.wrapping_add(iteration.wrapping_mul(step)));
                carried = self.region(data.regions[0], &[&[index], &carried[..]].concat())?;
                if form.exits_early {
                    carried = vec![None; data.results.len()];
                }
            }
        } else {
            for position in 0..total {
                let arguments: Vec<Option<u64>> = indices(&counts, position).into_iter().map(Some).collect();
                self.region(data.regions[0], &arguments)?;
            }
        }
        self.depth -= 1;
        Some(carried)
    }
}

/// Whether this loop would vectorise better than the one around it.
fn should_stay(facts: &Facts, op: Op, trips: u64, around: Option<Around>) -> bool {
    if trips < FEWEST_GRID_TRIPS {
        return false;
    }
    let function = facts.function();
    let mut accesses = function.ops_within(function[op].regions[0]);
    accesses.retain(|&access| function.indexed_access(access).is_some());
    if trips < FULL_TRIPS && accesses.iter().any(|&access| is_small_scratch(function, access)) {
        return false;
    }
    let is_grid = is_row_of_grid(facts, op, trips, &accesses);
    if is_grid || trips < USEFUL_TRIPS {
        return is_grid;
    }
    let Some(around) = around.filter(|around| around.trips >= USEFUL_TRIPS) else { return true };
    if trips >= FULL_TRIPS && sums_byte_distances(facts, op) {
        return true;
    }
    let is_dense_along =
        |looped| accesses.iter().all(|&access| stride(facts, access, looped) <= DENSE_STRIDE);
    if trips > FULL_TRIPS && !is_dense_along(around.op) {
        return true;
    }
    trips >= FULL_TRIPS.min(around.trips)
        && function[op].results.is_empty()
        && is_dense_along(op)
        && Dependences::new(facts, op).max_lanes().is_none()
        && accesses
            .iter()
            .all(|&access| !function[access].results.is_empty() || stride(facts, access, op) > 0)
}

/// Whether a loop fills a row of results by plain arithmetic, from elements that the loop around it uses again.
/// The two then run best as one long vector.
fn is_row_of_grid(facts: &Facts, op: Op, trips: u64, accesses: &[Op]) -> bool {
    let function = facts.function();
    let is_for = |outer: &Op| matches!(function[*outer].kind, Kind::Control(Control::For(_)));
    let Some(around) = facts.nesting().enclosing(op).next().filter(is_for) else { return false };
    let fills_a_register = |access: Op| {
        let bytes = function.ty(function[access].operands[0]).bytes();
        trips * u64::from(bytes) > NARROWEST_ROW
    };
    let is_plain = |op: Op| match function[op].kind {
        Kind::Arith(arith) => !arith.is_math() && function.effect_of(&function[op]) == Effect::None,
        Kind::Control(Control::For(_) | Control::Reduce(_)) => !function[op].results.is_empty(),
        _ => function.indexed_access(op).is_some(),
    };
    let steps = |access: Op| [op, around].map(|looped| stride(facts, access, looped));
    let is_regular = |&access: &Op| match steps(access) {
        [along, across] if function[access].results.is_empty() => {
            along == 1 && (trips..u64::MAX).contains(&across) && fills_a_register(access)
        }
        [along, across] => along.max(across) < u64::MAX,
    };
    trips <= MOST_GRID_TRIPS.into()
        && [op, around].iter().all(|&op| function[op].results.is_empty())
        && function[function[around].regions[0]].ops.last() == Some(&op)
        && function.ops_in(&function[op].regions).all(is_plain)
        && accesses.iter().all(is_regular)
        && accesses.iter().any(|&access| matches!(steps(access), [(1..), 0]))
        && Dependences::new(facts, op).max_lanes().is_none()
}

fn is_small_scratch(function: &Function, access: Op) -> bool {
    function.indexed_access(access).is_some_and(|(view, _)| {
        let view = function.view(view);
        let bytes =
            function.operands_of(view.address, Memory::Alloc).and_then(|size| function.integer(size[0]));
        bytes.is_some_and(|bytes| bytes < FULL_TRIPS as i64 * i64::from(view.element.bytes()))
    })
}

/// How many elements an access moves with each iteration of a loop. As many as can be if that varies.
fn stride(facts: &Facts, access: Op, looped: Op) -> u64 {
    let function = facts.function();
    let data = &function[looped];
    let parameters = &function[data.regions[0]].parameters;
    let constant = || {
        let (index, step) = match data.kind {
            Kind::Control(Control::For(_)) => (parameters[0], function.integer(data.operands[2])?),
            _ => (*parameters.last()?, 1),
        };
        facts.offset(access)?.split(index).0.as_constant()?.checked_mul(step)
    };
    constant().map_or(u64::MAX, i64::unsigned_abs)
}
