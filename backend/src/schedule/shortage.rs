//! Finds where registers are short, and which values should give theirs up: in a loop, those
//! that only pass through it and then its invariants, and in any other block its constants.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use nc_dialects::machine::{Address, Base, Class, Operand, Register, Role, Touch};
use nc_dialects::{Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::SPARE;
use super::graph::is_pooled;
use crate::flow::{Lifetimes, innermost_loops, loops};
use crate::isa::Isa;

/// How many values the allocator may have to carry from one block to the next. Its time and memory grow
/// with that number times the blocks, and no target has nearly so many registers.
const MOST_CARRIED: usize = 128;

/// A value that lasts no more blocks than this is not counted among them.
const SHORT_LIFE: usize = 32;

/// An outer loop of more blocks is not taken as a whole, which keeps the time linear.
const LONGEST_NEST: usize = 24;

/// An innermost loop, a nest with room for all that it uses, or a block outside both.
pub(super) struct Stretch {
    pub blocks: RangeInclusive<usize>,
    pub is_loop: bool,
    /// The values that should have no register here.
    pub evicted: FxHashSet<Value>,
}

/// The ops that use each value which could go without a register.
type Users = BTreeMap<Value, Vec<Op>>;

/// The whole function, stretch by stretch.
pub(super) fn stretches<I: Isa>(isa: I, function: &Function, lifetimes: &Lifetimes) -> Vec<Stretch> {
    let by_header = |loops: Vec<RangeInclusive<usize>>| -> FxHashMap<usize, _> {
        loops.into_iter().map(|blocks| (*blocks.start(), blocks)).collect()
    };
    let (innermost, all) = (by_header(innermost_loops(function)), by_header(loops(function)));
    let mut survey = Survey { isa, function, lifetimes, passing: Vec::new() };
    let (mut stretches, mut position) = (Vec::new(), 0);
    while position < function.layout.blocks.len() {
        let stretch = match innermost.get(&position) {
            Some(blocks) => survey.straight(blocks.clone(), true),
            None => all
                .get(&position)
                .and_then(|blocks| survey.roomy_nest(blocks.clone()))
                .unwrap_or_else(|| survey.straight(position..=position, false)),
        };
        survey.leave(&stretch);
        position = stretch.blocks.end() + 1;
        stretches.push(stretch);
    }
    stretches
}

struct Survey<'f, I> {
    isa: I,
    function: &'f Function,
    lifetimes: &'f Lifetimes,
    /// The values from earlier blocks that may still hold a register.
    passing: Vec<Value>,
}

impl<I: Isa> Survey<'_, I> {
    fn straight(&self, blocks: RangeInclusive<usize>, is_loop: bool) -> Stretch {
        let (ops, users) = (self.ops(&blocks), self.users(&blocks, is_loop));
        let outlives = |value| self.lifetimes.outlives(value, *blocks.end());
        let peaks = peak_pressure(self.function, &ops, |value| users.contains_key(&value), outlives);
        Stretch { evicted: choose(self.isa, self.function, &users, peaks), blocks, is_loop }
    }

    /// An outer loop, if it needs to fetch nothing. The reload of a bound or a stride would hold up every address
    /// after it, whenever the processor takes it to follow a store that is still under way.
    fn roomy_nest(&self, blocks: RangeInclusive<usize>) -> Option<Stretch> {
        (blocks.end() - blocks.start() < LONGEST_NEST).then_some(())?;
        let (function, users) = (self.function, self.users(&blocks, true));
        let (mut peaks, mut own) = ([0; 3], Vec::new());
        for position in blocks.clone() {
            let (block, outlives) = (position..=position, |value| self.lifetimes.outlives(value, position));
            own.retain(|&value| outlives(value));
            let is_exempt = |value| users.contains_key(&value) || own.contains(&value);
            let mut here = peak_pressure(function, &self.ops(&block), is_exempt, outlives);
            own.iter().for_each(|&value| here[Class::of(function.ty(value)) as usize] += 1);
            peaks = std::array::from_fn(|class| here[class].max(peaks[class]));
            own.extend(self.defined(&block).filter(|&value| outlives(value)));
        }
        // The frame pointer may take one.
        peaks[Class::General as usize] += 1;
        let evicted = choose(self.isa, function, &users, peaks);
        let has_room = evicted.iter().all(|value| users[value].is_empty())
            && Class::ALL
                .iter()
                .all(|&class| peaks[class as usize] <= self.isa.registers(class).count_ones() as usize);
        has_room.then_some(Stretch { blocks, is_loop: true, evicted })
    }

    fn leave(&mut self, stretch: &Stretch) {
        let outlives = |value: &Value| self.lifetimes.outlives(*value, *stretch.blocks.end());
        if stretch.is_loop {
            self.passing.retain(|value| outlives(value) && !stretch.evicted.contains(value));
        }
        let defined: Vec<Value> = self.defined(&stretch.blocks).filter(outlives).collect();
        self.passing.extend(defined);
    }

    fn users(&self, blocks: &RangeInclusive<usize>, is_loop: bool) -> Users {
        let (function, lifetimes) = (self.function, self.lifetimes);
        let passing = self.passing.iter().take(if is_loop { usize::MAX } else { 0 });
        let passing = passing.filter(|&&value| lifetimes.outlives(value, *blocks.end()));
        let mut users: Users = passing.map(|&value| (value, Vec::new())).collect();
        let can_go = |&&value: &&Value| {
            if is_loop { lifetimes.first_block(value) < *blocks.start() } else { is_pooled(function, value) }
        };
        for op in self.ops(blocks) {
            function[op]
                .operands
                .iter()
                .filter(can_go)
                .for_each(|&value| users.entry(value).or_default().push(op));
        }
        users
    }

    fn ops(&self, blocks: &RangeInclusive<usize>) -> Vec<Op> {
        let blocks = self.function.layout.blocks[blocks.clone()].iter();
        blocks.flat_map(|block| self.function[block.region].ops.iter().copied()).collect()
    }

    fn defined(&self, blocks: &RangeInclusive<usize>) -> impl Iterator<Item = Value> {
        let function = self.function;
        let regions = function.layout.blocks[blocks.clone()].iter().map(|block| &function[block.region]);
        let results = self.ops(blocks).into_iter().flat_map(|op| &function[op].results);
        regions.flat_map(|region| &region.parameters).chain(results).copied()
    }
}

/// The values to keep in memory outside their own blocks, since too many outlast a block with them.
pub(super) fn crowded_out(function: &Function, lifetimes: &Lifetimes) -> Vec<Value> {
    let (mut carried, mut crowded) = (BTreeSet::new(), Vec::new());
    for (position, block) in function.layout.blocks.iter().enumerate() {
        let region = &function[block.region];
        let defined = region.parameters.iter().chain(region.ops.iter().flat_map(|&op| &function[op].results));
        let ends = defined.map(|&value| (lifetimes.last_block(value), value));
        carried.extend(ends.filter(|&(last, _)| last > position + SHORT_LIFE));
        while carried.first().is_some_and(|&(last, _)| last <= position) {
            carried.pop_first();
        }
        while carried.len() > MOST_CARRIED {
            crowded.extend(carried.pop_last().map(|(_, value)| value));
        }
    }
    crowded
}

/// The cheapest of the candidates to evict, so that the others fit beside `peaks`.
fn choose<I: Isa>(isa: I, function: &Function, users: &Users, peaks: [usize; 3]) -> FxHashSet<Value> {
    let mut evicted = FxHashSet::default();
    for class in Class::ALL {
        let mut ranked: Vec<Value> =
            users.keys().copied().filter(|&value| Class::of(function.ty(value)) == class).collect();
        let excess =
            (peaks[class as usize] + ranked.len()).saturating_sub(isa.registers(class).count_ones() as usize);
        if excess > 0 {
            ranked.sort_by_cached_key(|value| price(isa, function, *value, &users[value]));
            let needs_fetching = ranked.iter().take(excess).any(|value| !users[value].is_empty());
            evicted.extend(ranked.into_iter().take(excess + if needs_fetching { SPARE } else { 0 }));
        }
    }
    evicted
}

/// What it costs to leave a value in memory. A memory operand is cheaper than a reload.
fn price<I: Isa>(isa: I, function: &Function, value: Value, users: &[Op]) -> usize {
    let register = Register::of(value, function.ty(value));
    let home = Address::at(Base::Slot(0)).touching(Touch::Read, register.bytes.into());
    let load = isa.transfer(Operand::Def(register), home.into());
    let price = |&op: &Op| if isa.fold(function.instruction(op), value, &load).is_some() { 2 } else { 3 };
    users.iter().map(price).sum::<usize>() + usize::from(!is_pooled(function, value))
}

/// The most registers of each class that a run of instructions needs at once, for the values that are not
/// `exempt`.
fn peak_pressure(
    function: &Function,
    ops: &[Op],
    exempt: impl Fn(Value) -> bool,
    outlives: impl Fn(Value) -> bool,
) -> [usize; 3] {
    // Each instruction reads at an even time, and writes at the odd one after it.
    let mut spans: FxHashMap<Value, (usize, usize)> = FxHashMap::default();
    for (position, &op) in ops.iter().enumerate() {
        let instruction = function.instruction(op);
        // The allocator keeps the other sources of a tied instruction away from its result.
        let is_tied = matches!(instruction.operands.first(), Some(Operand::Tied { .. }));
        instruction.for_each_register(|register, role| {
            let Some(value) = register.value().filter(|&value| !exempt(value)) else { return };
            let time = 2 * position + usize::from(role == Role::Def || is_tied && role == Role::Use);
            let span = spans.entry(value).or_insert((if role == Role::Def { time } else { 0 }, 0));
            span.1 = if outlives(value) { 2 * ops.len() } else { time.max(span.1) };
        });
    }
    let mut changes = vec![[0_isize; 3]; 2 * ops.len() + 2];
    for (value, (start, end)) in spans {
        let class = Class::of(function.ty(value)) as usize;
        changes[start][class] += 1;
        changes[end + 1][class] -= 1;
    }
    Class::ALL.map(|class| {
        let live = changes.iter().scan(0, |live, change| {
            *live += change[class as usize];
            Some(*live as usize)
        });
        live.max().unwrap_or(0)
    })
}
