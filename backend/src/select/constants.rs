//! Constants and fixed addresses. Each is made where it is needed: once ahead of an innermost loop that
//! uses it, and otherwise once in each block, so that none holds a register for long.

use nc_dialects::machine::{Address, Base, Class, Constant, Register, Slot};
use nc_dialects::{Kind, Memory, Region, Type, Value};
use rustc_hash::FxHashMap;

use super::Selector;
use crate::isa::Isa;

/// What `Table` and `Stack` promise.
const ALIGNMENT: u32 = 64;

#[derive(Default)]
pub(super) struct Constants {
    pool: FxHashMap<Constant, u32>,
    bases: FxHashMap<Value, Base>,
    registers: FxHashMap<(Region, Contents), Register>,
}

#[derive(PartialEq, Eq, Hash)]
enum Contents {
    Bytes(Class, Vec<u8>),
    Address(Base),
}

impl<I: Isa> Selector<'_, I> {
    /// A register with these bytes, lowest first. For a vector of `bool`, they have a bit for each lane.
    /// It may be shared with other ops, and making it may change the flags.
    pub fn constant(&mut self, ty: Type, bytes: &[u8]) -> Register {
        self.shared(Contents::Bytes(Class::of(ty), bytes.to_vec()), |selector| {
            I::constant(selector, ty, bytes)
        })
    }

    /// As [`Selector::constant`], given the bits of each lane.
    pub fn lanes(&mut self, ty: Type, lanes: &[u64]) -> Register {
        self.constant(ty, &bytes_of(ty, lanes))
    }

    /// As [`Selector::constant`], with the same bits in every lane.
    pub fn uniform(&mut self, ty: Type, bits: u64) -> Register {
        self.lanes(ty, &vec![bits; ty.lanes as usize])
    }

    /// A zero for one instruction to overwrite. Making it may change the flags.
    pub fn fresh_zero(&mut self, ty: Type) -> Register {
        I::constant(self, ty, &vec![0; ty.bytes() as usize])
    }

    /// Where these bytes are in the constant pool, aligned to their size.
    pub fn pooled(&mut self, bytes: &[u8]) -> Base {
        let alignment = (bytes.len() as u32).next_power_of_two().min(ALIGNMENT);
        self.intern(Constant { bytes: bytes.into(), alignment })
    }

    /// New bytes in the frame.
    pub fn slot(&mut self, bytes: u32, alignment: u32) -> Base {
        self.code.layout.slots.push(Slot { bytes, alignment });
        Base::Slot(self.code.layout.slots.len() as u32 - 1)
    }

    /// A register with the address of a slot or a pooled constant.
    pub fn address_of(&mut self, base: Base) -> Register {
        self.shared(Contents::Address(base), |selector| selector.fetch(Type::I64, Address::at(base)))
    }

    /// Where a `Table` or `Stack` op points.
    pub(super) fn fixed_base(&mut self, value: Value) -> Option<Base> {
        if let Some(&base) = self.constants.bases.get(&value) {
            return Some(base);
        }
        let base = match &self.source.producer(value)?.kind {
            Kind::Memory(Memory::Table(bytes)) => {
                self.intern(Constant { bytes: bytes.clone(), alignment: ALIGNMENT })
            }
            &Kind::Memory(Memory::Stack(bytes)) => self.slot(bytes, ALIGNMENT),
            _ => return None,
        };
        self.constants.bases.insert(value, base);
        Some(base)
    }

    /// The register for a value whose op was passed over.
    pub(super) fn materialise(&mut self, value: Value) -> Register {
        if let Some(base) = self.fixed_base(value) {
            return self.address_of(base);
        }
        let lanes = self.source.constant(value).expect("a value is selected before it is used");
        self.lanes(self.source.ty(value), lanes)
    }

    /// Registers to hand to a block. Each constant gets its own, which can become the parameter's.
    pub(super) fn arguments(&mut self, values: &[Value]) -> Vec<Register> {
        let argument = |&value: &Value| match (self.source.constant(value), self.source.ty(value)) {
            (Some(lanes), ty) => I::constant(self, ty, &bytes_of(ty, lanes)),
            (None, _) => self.register(value),
        };
        values.iter().map(argument).collect()
    }

    fn shared(&mut self, contents: Contents, make: impl FnOnce(&mut Self) -> Register) -> Register {
        let key = (self.preheader.unwrap_or(self.block), contents);
        if let Some(&register) = self.constants.registers.get(&key) {
            return register;
        }
        let register = self.within(key.0, make);
        self.constants.registers.insert(key, register);
        register
    }

    fn intern(&mut self, constant: Constant) -> Base {
        let constants = &mut self.code.layout.constants;
        Base::Constant(*self.constants.pool.entry(constant).or_insert_with_key(|constant| {
            constants.push(constant.clone());
            constants.len() as u32 - 1
        }))
    }
}

fn bytes_of(ty: Type, lanes: &[u64]) -> Vec<u8> {
    if Class::of(ty) == Class::Mask {
        return lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane).to_le_bytes().to_vec();
    }
    lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(ty.scalar.bytes() as usize)).collect()
}
