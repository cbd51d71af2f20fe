//! Finds where registers are short, and which values should give theirs up: in an innermost loop, those
//! that only pass through it and then its invariants, and in any other block its constants.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use nc_dialects::machine::{Address, Base, Class, Operand, Register, Role, Touch};
use nc_dialects::{Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::SPARE;
use super::graph::is_pooled;
use crate::flow::{Lifetimes, innermost_loops};
use crate::isa::Isa;

/// How many values the allocator may have to carry from one block to the next. Its time and memory grow
/// with that number times the blocks, and no target has nearly so many registers.
const MOST_CARRIED: usize = 128;

/// A value that lasts no more blocks than this is not counted among them.
const SHORT_LIFE: usize = 32;

/// An innermost loop, or a block outside any.
pub(super) struct Stretch {
    pub blocks: RangeInclusive<usize>,
    pub is_loop: bool,
    /// The values that should have no register here.
    pub evicted: FxHashSet<Value>,
}

/// The whole function, stretch by stretch.
pub(super) fn stretches<I: Isa>(isa: I, function: &Function, lifetimes: &Lifetimes) -> Vec<Stretch> {
    let mut loops = innermost_loops(function).into_iter().peekable();
    let (mut stretches, mut position) = (Vec::new(), 0);
    // The values from earlier blocks that may still hold a register.
    let mut passing: Vec<Value> = Vec::new();
    while position < function.layout.blocks.len() {
        let in_loop = loops.next_if(|blocks| *blocks.start() == position);
        let (is_loop, blocks) = (in_loop.is_some(), in_loop.unwrap_or(position..=position));
        let regions = || function.layout.blocks[blocks.clone()].iter().map(|block| &function[block.region]);
        let ops: Vec<Op> = regions().flat_map(|region| region.ops.iter().copied()).collect();
        let outlives = |value| lifetimes.outlives(value, *blocks.end());
        let mut users: BTreeMap<Value, Vec<Op>> = BTreeMap::new();
        if is_loop {
            passing.retain(|&value| outlives(value));
            users.extend(passing.iter().map(|&value| (value, Vec::new())));
        }
        for &op in &ops {
            let can_go = |&&value: &&Value| {
                if is_loop { lifetimes.first_block(value) < position } else { is_pooled(function, value) }
            };
            function[op]
                .operands
                .iter()
                .filter(can_go)
                .for_each(|&value| users.entry(value).or_default().push(op));
        }
        let evicted = choose(
            isa,
            function,
            &users,
            peak_pressure(function, &ops, |value| users.contains_key(&value), outlives),
        );
        if is_loop {
            passing.retain(|value| !evicted.contains(value));
        }
        let defined = regions()
            .flat_map(|region| &region.parameters)
            .chain(ops.iter().flat_map(|&op| &function[op].results));
        passing.extend(defined.filter(|&&value| outlives(value)));
        position = blocks.end() + 1;
        stretches.push(Stretch { blocks, is_loop, evicted });
    }
    stretches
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
fn choose<I: Isa>(
    isa: I,
    function: &Function,
    users: &BTreeMap<Value, Vec<Op>>,
    peaks: [usize; 3],
) -> FxHashSet<Value> {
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
