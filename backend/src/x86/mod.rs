//! x86-64, from SSE2 to AVX-512.

mod conditions;
mod conversions;
mod emit;
mod features;
mod floats;
mod forms;
mod logic;
mod masks;
mod memory;
mod moves;
mod scalars;
mod shifts;
mod shuffles;
mod table;
mod vectors;

pub(crate) use features::Features;

use std::sync::Arc;

use nc_dialects::machine::{Address, Architecture, Base, Class, Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Target, Type, Value};

use crate::isa::{Convention, Isa, Unsupported};
use crate::select::Node;

type Selector<'f> = crate::select::Selector<'f, X86>;

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;
const RSP: u8 = 4;
const RSI: u8 = 6;
const RDI: u8 = 7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct X86 {
    pub features: Features,
}

impl X86 {
    pub fn describe(self, name: &'static str) -> Target {
        Target {
            name,
            vector_bytes: self.vector_bytes(),
            vector_registers: self.registers(Class::Vector).count_ones(),
            general_registers: self.registers(Class::General).count_ones(),
            mask_registers: self.has(Features::AVX512),
            scaled_addresses: true,
            instructions: Arc::new(self),
        }
    }

    fn has(self, features: Features) -> bool {
        self.features.has(features)
    }

    fn vector_bytes(self) -> u32 {
        16 << (u32::from(self.has(Features::AVX2)) + u32::from(self.has(Features::AVX512)))
    }

    /// An SSE mnemonic, or its `v` form on a target with AVX.
    fn simd(self, mnemonic: impl Into<Mnemonic>) -> Mnemonic {
        let mnemonic = mnemonic.into();
        if self.has(Features::AVX2) { ["v", mnemonic.as_str()].into() } else { mnemonic }
    }
}

impl Isa for X86 {
    const ARCHITECTURE: Architecture = Architecture::X86_64;

    /// System V.
    const CONVENTION: Convention =
        Convention { arguments: [&[RDI, RSI, RDX, RCX, 8, 9], &[0, 1, 2, 3, 4, 5, 6, 7], &[]], result: RAX };

    fn registers(self, class: Class) -> u32 {
        match (class, self.has(Features::AVX512)) {
            (Class::General, _) => 0xffff & !(1 << RSP),
            (Class::Vector, false) => 0xffff,
            (Class::Vector, true) => u32::MAX,
            (Class::Mask, false) => 0,
            // `k0` cannot be a write mask.
            (Class::Mask, true) => 0xfe,
        }
    }

    fn select(selector: &mut Selector, node: &Node) -> Result<Option<Register>, Unsupported> {
        table::select(selector, node)
    }

    fn constant(selector: &mut Selector, ty: Type, bytes: &[u8]) -> Register {
        moves::constant(selector, ty, bytes)
    }

    fn test(selector: &mut Selector, condition: Value) -> Mnemonic {
        conditions::test(selector, condition).jump()
    }

    fn test_index(selector: &mut Selector, index: Register, end: Value) -> Mnemonic {
        let end = scalars::operand(selector, end);
        selector.statement("cmp", [index.into(), end]);
        conditions::Condition::Less.jump()
    }

    fn advance(selector: &mut Selector, index: Register, step: Value) -> Register {
        let step = scalars::operand(selector, step);
        selector.op("add", Type::I64, [index.into(), step])
    }

    fn can_address(self, address: &Address) -> bool {
        // Constants are reached from the instruction pointer, which takes no index.
        address.index.is_none() || !matches!(address.base, Base::Constant(_) | Base::Import(_))
    }

    fn transfer(self, to: Operand, from: Operand) -> Instruction {
        moves::transfer(self, to, from)
    }
}
