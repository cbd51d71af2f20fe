//! Registers that several ops can share, though no source value stands for them.

use std::ops::Range;
use std::sync::Arc;

use nc_dialects::machine::Register;
use nc_dialects::{Access, Arith, Field, Kind, Memory, Region, Type, Value};
use rustc_hash::FxHashMap;

use super::{Node, Selector};
use crate::isa::Isa;

#[derive(Default)]
pub(super) struct Reusable {
    /// The fields of the latest records to be read, unless memory may have changed since.
    pub fields: Option<(Records, Vec<Register>)>,
    /// The integers that have been read since memory last may have changed.
    pub fresh: Vec<Value>,
    derived: FxHashMap<(Region, Value), Register>,
    /// The first register of each table that needs a list of them.
    tables: FxHashMap<Arc<[u64]>, u8>,
    latest_table: u8,
}

#[derive(PartialEq, Eq)]
pub(super) struct Records {
    block: Region,
    address: Value,
    access: Access,
    count: u32,
    ty: Type,
}

impl<I: Isa> Selector<'_, I> {
    /// The register for a `ReadField`. `read` gives those of all the fields, unless the last one already has.
    pub fn field(
        &mut self,
        node: &Node,
        access: Access,
        field: Field,
        read: impl FnOnce(&mut Self) -> Vec<Register>,
    ) -> Register {
        let records =
            Records { block: self.block, address: node.operands[0], access, count: field.count, ty: node.ty };
        let known = self.reusable.fields.take().filter(|(latest, _)| *latest == records);
        let registers = known.map_or_else(|| read(self), |(_, registers)| registers);
        self.reusable.fields.insert((records, registers)).1[field.index as usize]
    }

    /// For a `Write` of an op on what is at its address: that op, and its other operand.
    pub fn update(&self, write: &Node) -> Option<(Arith, Value)> {
        let (&Kind::Memory(Memory::Write(access)), &[value, address]) = (write.kind, write.operands) else {
            return None;
        };
        let node = self.local(value).filter(|_| self.is_used_once(value))?;
        let (&Kind::Arith(op), &[left, right]) = (node.kind, node.operands) else { return None };
        let is_there = |&(old, _): &(Value, Value)| {
            self.reusable.fresh.contains(&old)
                && self.is_used_once(old)
                && self.source.operands_of(old, Memory::Read(access)) == Some(&[address])
        };
        let orders = [(left, right), (right, left)];
        orders[..1 + usize::from(op.is_commutative())]
            .iter()
            .find(|pair| is_there(pair))
            .map(|&(_, other)| (op, other))
    }

    /// The first of `count` neighbours among `registers` for a table. Each new table goes below the last.
    pub fn place_table(&mut self, entries: &Arc<[u64]>, count: u8, registers: Range<u8>) -> u8 {
        let Reusable { tables, latest_table, .. } = &mut self.reusable;
        *tables.entry(entries.clone()).or_insert_with(|| {
            *latest_table =
                if *latest_table < registers.start + count { registers.end } else { *latest_table } - count;
            *latest_table
        })
    }

    /// What `make` gives for the register of `value`, made once and as [`Selector::hoisted`] places it. All
    /// callers must make the same of the same value.
    pub fn derived(&mut self, value: Value, make: impl FnOnce(&mut Self, Register) -> Register) -> Register {
        let register = self.register(value);
        self.hoisted(value, |selector| {
            let key = (selector.block, value);
            let derived =
                selector.reusable.derived.get(&key).copied().unwrap_or_else(|| make(selector, register));
            selector.reusable.derived.insert(key, derived);
            derived
        })
    }
}
