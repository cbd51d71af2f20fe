//! Gives the values that lose their registers a home in memory, and fetches them from there. The allocator
//! would spill them too, but it can neither make a value again nor use a memory operand, and it may put its
//! stores inside a loop.

use std::collections::{BTreeMap, BTreeSet};

use nc_dialects::machine::{Class, Instruction, Mnemonic};
use nc_dialects::{Definition, Function, Op, Region, Value};
use rustc_hash::FxHashMap;

use super::bundles;
use super::homes::{Home, renamed, widest_views};
use super::shortage::{Stretch, crowded_out, stretches};
use crate::flow::Lifetimes;
use crate::isa::Isa;
use crate::overlap::Footprint;

/// For how many instructions the latest reload of each class serves other uses too.
const REACH: usize = 8;

/// Whether anything has changed.
pub(super) fn relieve<I: Isa>(isa: I, function: &mut Function, lifetimes: &Lifetimes) -> bool {
    let stretches = stretches(isa, function, lifetimes);
    let mut evicted: BTreeSet<Value> =
        stretches.iter().flat_map(|stretch| &stretch.evicted).copied().collect();
    evicted.extend(crowded_out(function, lifetimes));
    if evicted.is_empty() {
        return false;
    }
    let (widths, entries) = (widest_views(function), entries(function));
    let mut relief = Relief { isa, function, loads: FxHashMap::default(), stores: FxHashMap::default() };
    evicted.into_iter().for_each(|value| relief.make_home(value, widths[value]));
    for stretch in &stretches {
        let header = *stretch.blocks.start();
        let mut from_outside = stretch
            .blocks
            .clone()
            .flat_map(|block| &entries[block])
            .filter(|source| !stretch.blocks.contains(source));
        if stretch.is_loop && from_outside.all(|&source| source + 1 == header) {
            relief.fetch_ahead(stretch, lifetimes);
        }
        for position in stretch.blocks.clone() {
            let is_away =
                |value| stretch.evicted.contains(&value) || lifetimes.first_block(value) != position;
            relief.fetch_at_uses(relief.function.layout.blocks[position].region, is_away);
        }
    }
    relief.add_stores();
    true
}

/// The positions of the blocks that lead to each.
fn entries(function: &Function) -> Vec<Vec<usize>> {
    let (blocks, positions) = (&function.layout.blocks, function.block_positions());
    let mut entries = vec![Vec::new(); blocks.len()];
    for (source, block) in blocks.iter().enumerate() {
        function
            .terminator(block.region)
            .successors()
            .for_each(|(target, _)| entries[positions[target]].push(source));
    }
    entries
}

struct Relief<'f, I> {
    isa: I,
    function: &'f mut Function,
    /// How to fetch each value that has a home.
    loads: FxHashMap<Value, Instruction>,
    /// What to do as soon as a value is defined.
    stores: FxHashMap<Value, Instruction>,
}

impl<I: Isa> Relief<'_, I> {
    fn make_home(&mut self, value: Value, widest: u8) {
        let load = self.remake(value).cloned().unwrap_or_else(|| {
            let home = Home::new(self.function, value, Home::bytes(self.function, value, widest), None);
            self.stores.insert(value, home.store(self.isa));
            home.load(self.isa)
        });
        self.loads.insert(value, load);
    }

    /// The instruction that defines a value, if it would give the same anywhere.
    fn remake(&self, value: Value) -> Option<&Instruction> {
        let Definition::Result(op, _) = self.function.definition(value) else { return None };
        let (data, instruction) = (&self.function[op], self.function.instruction(op));
        let stands_alone = data.operands.is_empty()
            && data.results.len() == 1
            && instruction.implicit.is_empty()
            && !instruction.glued;
        Some(instruction).filter(|_| stands_alone && Footprint::of(instruction).is_none())
    }

    /// A new value like `value`, and the op that fetches it for `user`.
    fn fetch(&mut self, value: Value, user: Op) -> (Value, Op) {
        let copy = self.function.add_value(self.function.ty(value));
        (
            copy,
            self.function
                .add_instruction(renamed(&self.loads[&value], value, copy), self.function[user].span),
        )
    }

    /// Fetches the values that have a home, and a register in this loop, just before the loop.
    fn fetch_ahead(&mut self, stretch: &Stretch, lifetimes: &Lifetimes) {
        let blocks = &self.function.layout.blocks;
        let preheader = blocks[stretch.blocks.start() - 1].region;
        if self.function.terminator(preheader).mnemonic != Mnemonic::JUMP {
            return;
        }
        let ops: Vec<Op> = blocks[stretch.blocks.clone()]
            .iter()
            .flat_map(|block| self.function[block.region].ops.clone())
            .collect();
        let mut copies = BTreeMap::new();
        for op in ops {
            for value in self.function[op].operands.clone() {
                if self.loads.contains_key(&value)
                    && !stretch.evicted.contains(&value)
                    && lifetimes.first_block(value) < *stretch.blocks.start()
                {
                    let (copy, _) = *copies.entry(value).or_insert_with(|| self.fetch(value, op));
                    self.function.set_instruction(op, renamed(self.function.instruction(op), value, copy));
                }
            }
        }
        let ops = &mut self.function[preheader].ops;
        ops.splice(ops.len() - 1..ops.len() - 1, copies.into_values().map(|(_, load)| load));
    }

    /// Has each use of a value that is away fetch it, as a memory operand if it can.
    fn fetch_at_uses(&mut self, block: Region, is_away: impl Fn(Value) -> bool) {
        let mut ops = Vec::new();
        // For each class: a value, its copy, and where that was last used.
        let mut latest: [Option<(Value, Value, usize)>; 3] = [None; 3];
        for bundle in bundles(self.function, block).map(<[Op]>::to_vec).collect::<Vec<_>>() {
            for &op in &bundle {
                while let Some(&value) = self.function[op]
                    .operands
                    .iter()
                    .rev()
                    .find(|&&value| self.loads.contains_key(&value) && is_away(value))
                {
                    let user = self
                        .isa
                        .fold(self.function.instruction(op), value, &self.loads[&value])
                        .unwrap_or_else(|| {
                            let latest = &mut latest[Class::of(self.function.ty(value)) as usize];
                            let shared = latest
                                .filter(|&(fetched, _, used)| fetched == value && ops.len() - used <= REACH);
                            let copy = shared.map(|(_, copy, _)| copy).unwrap_or_else(|| {
                                let (copy, load) = self.fetch(value, op);
                                ops.push(load);
                                copy
                            });
                            *latest = Some((value, copy, ops.len()));
                            renamed(self.function.instruction(op), value, copy)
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
                for store in defined.drain(..).filter_map(|value| self.stores.remove(&value)) {
                    ops.push(self.function.add_instruction(Instruction { glued, ..store }, span));
                }
                ops.push(op);
                defined.extend(&self.function[op].results);
            }
            self.function[block.region].ops = ops;
        }
    }
}
