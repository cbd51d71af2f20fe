//! Where registers are short, leaves values that never change in memory: the invariants of an innermost
//! loop, and the constants of any other block. The allocator would spill and reload them instead, as it
//! can neither make a value again nor use a memory operand.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use nc_dialects::machine::{Address, Base, Class, Instruction, Operand, Place, Register, Role, Slot, Touch};
use nc_dialects::{Definition, Function, Op, Region, Value};
use rustc_hash::FxHashMap;

use super::bundles;
use super::graph::is_pooled;
use crate::flow::{Lifetimes, innermost_loops};
use crate::isa::Isa;
use crate::overlap::Footprint;

/// Whether anything has changed.
pub(super) fn relieve<I: Isa>(
    isa: I,
    function: &mut Function,
    lifetimes: &Lifetimes,
    registers: [usize; 3],
) -> bool {
    let mut loops = innermost_loops(function).into_iter().peekable();
    let mut relief = Relief { isa, function, lifetimes, stores: FxHashMap::default() };
    let (mut position, mut changed) = (0, false);
    while position < relief.function.layout.blocks.len() {
        let in_loop = loops.next_if(|blocks| *blocks.start() == position);
        let blocks = in_loop.clone().unwrap_or(position..=position);
        position = blocks.end() + 1;
        let reloads = relief.choose(&blocks, in_loop.is_some(), registers);
        if !reloads.is_empty() {
            blocks.for_each(|block| relief.reload(relief.function.layout.blocks[block].region, &reloads));
            changed = true;
        }
    }
    relief.add_stores();
    changed
}

struct Relief<'a, I> {
    isa: I,
    function: &'a mut Function,
    lifetimes: &'a Lifetimes,
    /// What to do as soon as each value is defined.
    stores: FxHashMap<Value, Vec<Instruction>>,
}

/// A value that could stay in memory.
struct Candidate {
    /// The widest view of it.
    register: Register,
    users: Vec<Op>,
}

impl<I: Isa> Relief<'_, I> {
    /// The values to leave in memory, each with the instruction that fetches it.
    fn choose(
        &mut self,
        blocks: &RangeInclusive<usize>,
        is_loop: bool,
        registers: [usize; 3],
    ) -> FxHashMap<Value, Instruction> {
        let function = &*self.function;
        let regions = function.layout.blocks[blocks.clone()].iter().map(|block| block.region);
        let ops: Vec<Op> = regions.flat_map(|region| function[region].ops.iter().copied()).collect();
        let mut candidates: BTreeMap<Value, Candidate> = BTreeMap::new();
        for &op in &ops {
            function.instruction(op).for_each_register(|register, role| {
                let Some(value) = register.value().filter(|_| role != Role::Def) else { return };
                if is_loop && self.lifetimes.first_block(value) < *blocks.start()
                    || !is_loop && is_pooled(function, value)
                {
                    let usual = Register::of(value, function.ty(value));
                    let candidate =
                        candidates.entry(value).or_insert(Candidate { register: usual, users: Vec::new() });
                    candidate.register.bytes = candidate.register.bytes.max(register.bytes);
                    candidate.users.push(op);
                }
            });
        }
        let peaks = peak_pressure(
            function,
            &ops,
            |value| candidates.contains_key(&value),
            |value| self.lifetimes.outlives(value, *blocks.end()),
        );
        let mut reloads = FxHashMap::default();
        for class in Class::ALL {
            let mut ranked: Vec<_> =
                candidates.iter().filter(|(_, candidate)| candidate.register.class == class).collect();
            let excess = (peaks[class as usize] + ranked.len()).saturating_sub(registers[class as usize]);
            if excess > 0 {
                ranked.sort_by_cached_key(|&(&value, candidate)| self.price(value, candidate));
                // One more makes room for the reloads that cannot be memory operands.
                for (&value, candidate) in ranked.into_iter().take(excess + 1) {
                    reloads.insert(value, self.send_home(value, candidate.register));
                }
            }
        }
        reloads
    }

    /// What it costs to leave a value in memory. A memory operand is cheaper than a reload.
    fn price(&self, value: Value, candidate: &Candidate) -> usize {
        let home = Address::at(Base::Slot(0)).touching(Touch::Read, candidate.register.bytes.into());
        let load = self.isa.transfer(Operand::Def(candidate.register), home.into());
        let price = |&op: &Op| {
            if self.isa.fold(self.function.instruction(op), value, &load).is_some() { 2 } else { 3 }
        };
        candidate.users.iter().map(price).sum::<usize>() + usize::from(self.remake(value).is_none())
    }

    /// The instruction that defines a value, if it would give the same anywhere.
    fn remake(&self, value: Value) -> Option<&Instruction> {
        let Definition::Result(op, _) = self.function.definition(value) else { return None };
        let instruction = self.function.instruction(op);
        let stands_alone =
            self.function[op].operands.is_empty() && instruction.implicit.is_empty() && !instruction.glued;
        Some(instruction).filter(|_| {
            stands_alone && self.function[op].results.len() == 1 && Footprint::of(instruction).is_none()
        })
    }

    /// The instruction that fetches a value, from a new slot if it cannot be made again.
    fn send_home(&mut self, value: Value, register: Register) -> Instruction {
        if let Some(instruction) = self.remake(value) {
            return instruction.clone();
        }
        let (slots, bytes) = (&mut self.function.layout.slots, register.bytes.into());
        let home = Address::at(Base::Slot(slots.len() as u32));
        slots.push(Slot { bytes, alignment: bytes });
        let store = self.isa.transfer(home.touching(Touch::Write, bytes).into(), register.into());
        self.stores.entry(value).or_default().push(store);
        self.isa.transfer(Operand::Def(register), home.touching(Touch::Read, bytes).into())
    }

    /// Has each use in a block fetch its value anew, as a memory operand if it can.
    fn reload(&mut self, block: Region, reloads: &FxHashMap<Value, Instruction>) {
        let mut ops = Vec::new();
        for bundle in bundles(self.function, block).map(<[Op]>::to_vec).collect::<Vec<_>>() {
            for &op in &bundle {
                while let Some(&value) =
                    self.function[op].operands.iter().rev().find(|value| reloads.contains_key(value))
                {
                    let mut load = reloads[&value].clone();
                    let user =
                        self.isa.fold(self.function.instruction(op), value, &load).unwrap_or_else(|| {
                            let (copy, mut user) = (
                                self.function.add_value(self.function.ty(value)),
                                self.function.instruction(op).clone(),
                            );
                            rename(&mut load, value, copy);
                            rename(&mut user, value, copy);
                            ops.push(self.function.add_instruction(load, self.function[op].span));
                            user
                        });
                    self.function.set_instruction(op, user);
                }
            }
            ops.extend(bundle);
        }
        self.function[block].ops = ops;
    }

    fn add_stores(&mut self) {
        for block in self.function.layout.blocks.clone() {
            let (mut ops, mut defined) = (Vec::new(), self.function[block.region].parameters.clone());
            for op in std::mem::take(&mut self.function[block.region].ops) {
                let (glued, span) = (self.function.instruction(op).glued, self.function[op].span);
                for store in defined.drain(..).filter_map(|value| self.stores.remove(&value)).flatten() {
                    ops.push(self.function.add_instruction(Instruction { glued, ..store }, span));
                }
                ops.push(op);
                defined.extend(&self.function[op].results);
            }
            self.function[block.region].ops = ops;
        }
    }
}

fn rename(instruction: &mut Instruction, old: Value, new: Value) {
    instruction.for_each_register_mut(|register, _| {
        if register.value() == Some(old) {
            register.place = Place::Value(new);
        }
    });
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
