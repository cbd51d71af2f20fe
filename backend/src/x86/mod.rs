//! x86-64, from SSE2 to AVX-512.

mod assemble;
mod blocks;
mod conditions;
mod conversions;
mod dispatch;
mod emit;
mod encode;
mod environment;
mod features;
mod floats;
mod folding;
mod forms;
mod frame;
mod listing;
mod logic;
mod lookups;
mod masks;
mod memory;
mod moves;
mod products;
mod scalars;
mod shifts;
mod shuffles;
mod table;
#[cfg(test)]
mod tests;
mod timing;
mod variants;
mod vectors;

pub(crate) use assemble::assemble;
pub(crate) use features::Features;
pub(crate) use forms::while_preparing;
pub(crate) use listing::listing;

use std::sync::Arc;

use nc_dialects::machine::{
    Address, Architecture, Base, Class, Instruction, Mnemonic, Operand, Register, Touch,
};
use nc_dialects::{Chip, Target, Type, Value};

use crate::allocate::Frame;
use crate::isa::{Convention, Isa, ModeChange, Unsupported};
use crate::select::Node;
use crate::timing::Timing;

type Selector<'f> = crate::select::Selector<'f, X86>;

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;
const RBX: u8 = 3;
const RSP: u8 = 4;
const RBP: u8 = 5;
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
            overwrites_operands: !self.has(Features::AVX2),
            instruction_sets: self.features.names().collect(),
            chip: Chip::usual(32, if self.has(Features::AVX512) { 1024 } else { 256 }),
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
    const CONVENTION: Convention = Convention {
        arguments: [&[RDI, RSI, RDX, RCX, 8, 9], &[0, 1, 2, 3, 4, 5, 6, 7], &[]],
        result: RAX,
        preserved: [1 << RBX | 1 << RBP | 0xf000, 0, 0],
        preserved_in_part: [0; 3],
        costly: [0, u32::MAX << forms::LOW_REGISTERS, 0],
        stack_pointer: RSP,
        frame_pointer: RBP,
        stack_alignment: 16,
    };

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

    fn count_down(selector: &mut Selector, count: Register, step: Value) -> (Register, Mnemonic) {
        let step = scalars::operand(selector, step);
        (selector.op("sub", Type::I64, [count.into(), step]), conditions::Condition::Above.jump())
    }

    fn change_modes(selector: &mut Selector, change: ModeChange) -> Register {
        environment::change(selector, change)
    }

    fn raised(selector: &mut Selector) -> Register {
        environment::raised(selector)
    }

    fn restore_modes(selector: &mut Selector, saved: Register, keeps_flags: bool) {
        environment::restore(selector, saved, keeps_flags);
    }

    fn prefetch(selector: &mut Selector, address: Value) -> Instruction {
        let line = selector.address(address, 0, |base| Address::at(base).touching(Touch::Read, 1));
        Instruction::new("prefetcht0", [line.into()])
    }

    fn can_address(self, address: &Address) -> bool {
        // Constants are reached from the instruction pointer, which takes no index.
        let is_near = address.index.is_none() && (0..1 << 30).contains(&address.offset);
        is_near || !matches!(address.base, Base::Constant(_) | Base::Import(_))
    }

    fn transfer(self, to: Operand, from: Operand) -> Instruction {
        moves::transfer(self, to, from)
    }

    fn variants(self, instruction: &Instruction) -> Vec<Instruction> {
        let mut variants = variants::of(instruction);
        variants.retain(|variant| self.form(variant).is_some());
        variants
    }

    fn fold(self, user: &Instruction, value: Value, producer: &Instruction) -> Option<Instruction> {
        folding::fold(self, user, value, producer)
    }

    fn timing(self, instruction: &Instruction) -> Option<Timing> {
        timing::of(instruction)
    }

    fn register_limit(self, instruction: &Instruction) -> Option<usize> {
        let limited = self.has(Features::AVX512)
            && ![moves::ZERO, moves::ONES].contains(&instruction.mnemonic)
            && !self.forms(instruction).any(forms::is_evex);
        limited.then_some(forms::LOW_REGISTERS.into())
    }

    fn has_instruction(self, instruction: &Instruction) -> bool {
        match instruction.successors().count() {
            0 => {
                instruction.mnemonic == Mnemonic::ARGUMENTS
                    || self.form(&moves::spelt_out(self, instruction)).is_some()
            }
            1 => instruction.mnemonic == Mnemonic::JUMP,
            _ => conditions::Condition::of("j", instruction.mnemonic).is_some(),
        }
    }

    fn prologue(self, frame: &Frame) -> Vec<Instruction> {
        frame::prologue(frame)
    }

    fn before_leaving(self, frame: &Frame, mnemonic: Mnemonic) -> Vec<Instruction> {
        frame::before_leaving(frame, mnemonic)
    }

    fn stack_arguments(self, frame: &Frame) -> Address {
        frame::stack_arguments(frame)
    }
}
