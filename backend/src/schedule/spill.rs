//! Spills within one block, where the future is known: the value that is needed last gives up its register.
//! It comes back as a memory operand if it can.

use cranelift_entity::SecondaryMap;
use nc_dialects::machine::Class;
use nc_dialects::{Function, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bundles;
use super::graph::is_pooled;
use super::homes::{Home, renamed};
use crate::isa::Isa;

/// A value that is read again within this many instructions is worth a register.
const SOON: usize = 8;

/// Leaves at most `limit` of the block's own vectors in registers at once, as far as it can. Those that
/// enter or leave the block stay where they are.
pub(super) fn spill<I: Isa>(
    isa: I,
    function: &mut Function,
    block: Region,
    limit: usize,
    widths: &SecondaryMap<Value, u8>,
    outlives: impl Fn(Value) -> bool,
) {
    let units: Vec<Vec<Op>> = bundles(function, block).map(<[Op]>::to_vec).collect();
    let mut reads: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
    for (time, unit) in units.iter().enumerate().rev() {
        let operands = unit.iter().flat_map(|&op| &function[op].operands);
        operands.for_each(|&value| reads.entry(value).or_default().push(time));
    }
    let parameters = function[block].parameters.clone();
    let handed_on = function.terminator(block).successors().flat_map(|(_, arguments)| arguments);
    let leaving = units.iter().flatten().flat_map(|&op| &function[op].results).copied();
    let mut pinned: FxHashSet<Value> =
        leaving.chain(parameters.clone()).filter(|&value| outlives(value)).collect();
    for &value in &pinned {
        reads.entry(value).or_default().insert(0, units.len());
    }
    pinned.extend(handed_on.filter_map(|register| register.value()).chain(parameters.clone()));
    let (held, ops, homes, vacant) = Default::default();
    let mut spiller = Spiller { isa, function, widths, limit, reads, pinned, held, homes, vacant, ops };
    parameters.into_iter().for_each(|value| spiller.define(value));
    units.iter().enumerate().for_each(|(time, unit)| spiller.unit(time, unit));
    function[block].ops = spiller.ops;
}

struct Spiller<'a, I> {
    isa: I,
    function: &'a mut Function,
    widths: &'a SecondaryMap<Value, u8>,
    limit: usize,
    /// When each value is yet to be read, the latest first.
    reads: FxHashMap<Value, Vec<usize>>,
    pinned: FxHashSet<Value>,
    /// The values that have a register, each with the copy that is in it.
    held: Vec<(Value, Value)>,
    homes: FxHashMap<Value, Home>,
    /// The slots of values that are needed no more. Using them again keeps the frame in the cache.
    vacant: Vec<u32>,
    ops: Vec<Op>,
}

impl<I: Isa> Spiller<'_, I> {
    fn unit(&mut self, time: usize, unit: &[Op]) {
        let operands: Vec<(Op, Value)> = unit
            .iter()
            .flat_map(|&op| self.function[op].operands.iter().rev().map(move |&value| (op, value)))
            .collect();
        for &(op, value) in &operands {
            if self.homes.contains_key(&value) && self.function[op].operands.contains(&value) {
                self.fetch(time, op, value);
            }
        }
        let results: Vec<Value> = unit.iter().flat_map(|&op| self.function[op].results.clone()).collect();
        let dying = self.held.iter().filter(|&&(value, _)| self.reads[&value][0] == time).count();
        let born = results.iter().filter(|&&value| self.needs_register(value)).count();
        self.make_room(time, unit[0], born.saturating_sub(dying));
        self.ops.extend(unit);
        for (_, value) in operands {
            let reads = self.reads.get_mut(&value).expect("every read was noted");
            reads.pop();
            if reads.is_empty() {
                self.held.retain(|&(held, _)| held != value);
                self.vacant.extend(self.homes.remove(&value).map(|home| home.slot));
            }
        }
        results.into_iter().for_each(|value| self.define(value));
    }

    fn needs_register(&self, value: Value) -> bool {
        Class::of(self.function.ty(value)) == Class::Vector
            && !is_pooled(self.function, value)
            && self.reads.get(&value).is_some_and(|reads| !reads.is_empty())
    }

    fn define(&mut self, value: Value) {
        if self.needs_register(value) {
            self.held.push((value, value));
        }
    }

    /// Has an op read a value that has been spilled, from a register if it is in one again.
    fn fetch(&mut self, time: usize, op: Op, value: Value) {
        let copy = match self.held.iter().find(|&&(held, _)| held == value) {
            Some(&(_, copy)) => copy,
            None => {
                let load = self.homes[&value].load(self.isa);
                let is_needed_soon =
                    self.reads[&value].iter().rev().nth(1).is_some_and(|&next| next <= time + SOON);
                if !is_needed_soon
                    && let Some(folded) = self.isa.fold(self.function.instruction(op), value, &load)
                {
                    return self.function.set_instruction(op, folded);
                }
                self.make_room(time, op, 1);
                let copy = self.function.add_value(self.function.ty(value));
                self.ops
                    .push(self.function.add_instruction(renamed(&load, value, copy), self.function[op].span));
                self.held.push((value, copy));
                copy
            }
        };
        self.function.set_instruction(op, renamed(self.function.instruction(op), value, copy));
    }

    /// Frees registers for so many more values, ahead of an op.
    fn make_room(&mut self, time: usize, op: Op, count: usize) {
        while self.held.len() + count > self.limit {
            let next_read = |value| self.reads[&value].last().copied().filter(|&next| next > time);
            let candidates =
                self.held.iter().enumerate().filter(|(_, (value, _))| !self.pinned.contains(value));
            let Some((_, place)) =
                candidates.filter_map(|(place, &(value, _))| Some((next_read(value)?, place))).max()
            else {
                return;
            };
            let (value, _) = self.held.swap_remove(place);
            if !self.homes.contains_key(&value) {
                let (slots, vacant) = (&self.function.layout.slots, &self.vacant);
                let bytes = Home::bytes(self.function, value, self.widths[value]);
                let fits = |&slot: &u32| slots[slot as usize].bytes == bytes;
                let slot = vacant.iter().position(fits).map(|place| self.vacant.remove(place));
                let home = Home::new(self.function, value, bytes, slot);
                self.ops.push(self.function.add_instruction(home.store(self.isa), self.function[op].span));
                self.homes.insert(value, home);
            }
        }
    }
}
