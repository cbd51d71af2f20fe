//! AArch64 with NEON, as ARMv8.0-A has it.

mod accesses;
mod assemble;
mod blocks;
mod conditions;
mod conversions;
mod emit;
mod environment;
mod expand;
mod field;
mod floats;
mod folding;
mod form;
mod forms;
mod frame;
mod idioms;
mod listing;
mod lookups;
mod masks;
mod memory;
mod moves;
mod pool;
mod records;
mod scalars;
mod shuffles;
mod table;
#[cfg(test)]
mod tests;
mod vectors;

pub(crate) use assemble::assemble;
pub(crate) use environment::{FPCR, FPSR};
pub(crate) use listing::listing;

use std::sync::Arc;

use nc_dialects::machine::{
    Address, Architecture, Base, Class, Instruction, Mnemonic, Operand, Register, Touch,
};
use nc_dialects::{Arith, Chip, Function, Target, Type, Value};

use crate::allocate::Frame;
use crate::isa::{Convention, Isa, ModeChange, Unsupported};
use crate::select::Node;
use crate::timing::{Pipe, Row, Timing};
use conditions::Condition;

type Selector<'f> = crate::select::Selector<'f, Neon>;

/// Holds no value, so that an instruction can use it to reach its address.
const SCRATCH: u8 = 16;
/// The operating system may keep this one for itself.
const PLATFORM: u8 = 18;
const FRAME_POINTER: u8 = 29;
const LINK: u8 = 30;
const SP: u8 = 31;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Neon;

impl Neon {
    pub fn describe(self, name: &'static str) -> Target {
        Target {
            name,
            vector_bytes: 16,
            vector_registers: self.registers(Class::Vector).count_ones(),
            general_registers: self.registers(Class::General).count_ones(),
            mask_registers: false,
            scaled_addresses: false,
            overwrites_operands: false,
            instruction_sets: vec!["neon"],
            chip: Chip::usual(64, 512),
            instructions: Arc::new(self),
        }
    }
}

fn general(number: u8) -> Register {
    Register::physical(Class::General, number, 8)
}

impl Isa for Neon {
    const ARCHITECTURE: Architecture = Architecture::Aarch64;

    /// AAPCS64.
    const CONVENTION: Convention = Convention {
        arguments: [&[0, 1, 2, 3, 4, 5, 6, 7], &[0, 1, 2, 3, 4, 5, 6, 7], &[]],
        result: 0,
        preserved: [0x7ff8_0000, 0xff00, 0],
        preserved_in_part: [0, 0xff00, 0],
        costly: [0; 3],
        stack_pointer: SP,
        frame_pointer: FRAME_POINTER,
        stack_alignment: 16,
    };

    fn registers(self, class: Class) -> u32 {
        match class {
            Class::General => !(1 << SCRATCH | 1 << PLATFORM | 1 << FRAME_POINTER | 1 << LINK | 1 << SP),
            Class::Vector => u32::MAX,
            Class::Mask => 0,
        }
    }

    fn select(selector: &mut Selector, node: &Node) -> Result<Option<Register>, Unsupported> {
        table::select(selector, node)
    }

    fn constant(selector: &mut Selector, ty: Type, bytes: &[u8]) -> Register {
        moves::constant(selector, ty, bytes)
    }

    fn test(selector: &mut Selector, condition: Value) -> Mnemonic {
        conditions::test(selector, condition).after("b")
    }

    fn test_index(selector: &mut Selector, index: Register, end: Value) -> Mnemonic {
        conditions::compare(selector, index, end);
        Condition::Less.after("b")
    }

    fn advance(selector: &mut Selector, index: Register, step: Value) -> Register {
        scalars::add_to(selector, Arith::Add, index, step)
    }

    fn count_down(selector: &mut Selector, count: Register, step: Value) -> (Register, Mnemonic) {
        let small = selector.source.integer(step).filter(|step| (0..4096).contains(step));
        let step = small.map_or_else(|| selector.register(step).into(), Operand::from);
        (selector.op("subs", Type::I64, [count.into(), step]), Condition::Higher.after("b"))
    }

    /// Any offset will do, since `expand.rs` reaches those that no instruction can hold.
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
        let line = Address::at(Base::Register(selector.register(address))).touching(Touch::Read, 1);
        Instruction::new("prfum.pldl1keep", [line.into()])
    }

    fn can_address(self, address: &Address) -> bool {
        let has_unit = address.scale == 1 || address.scale == address.bytes;
        address.index.is_none()
            || matches!(address.base, Base::Register(_)) && address.offset == 0 && has_unit
    }

    fn transfer(self, to: Operand, from: Operand) -> Instruction {
        moves::transfer(to, from)
    }

    fn variants(self, instruction: &Instruction) -> Vec<Instruction> {
        masks::variants(instruction)
    }

    fn fold(self, user: &Instruction, value: Value, producer: &Instruction) -> Option<Instruction> {
        folding::fold(user, value, producer).or_else(|| shuffles::fold_load(user, producer))
    }

    fn combine(self, function: &mut Function) {
        if function.layout.allocated {
            accesses::combine_allocated(function)
        } else {
            accesses::pair_values(function)
        }
    }

    fn address_constants(self, function: &mut Function) {
        pool::share_base(function);
    }

    fn timing(self, instruction: &Instruction) -> Option<Timing> {
        const ROWS: &[Row] = &[
            (&["fdiv", "fsqrt"], Pipe::Divide, 10),
            (&["fml", "fmul", "fmadd", "fmsub", "fnm", "fr", "fcvt"], Pipe::Any, 4),
            (&["mul", "ml", "smul", "umul", "sml", "uml"], Pipe::Multiply, 4),
        ];
        Timing::look_up(ROWS, instruction.mnemonic.as_str(), instruction)
    }

    fn register_limit(self, _: &Instruction) -> Option<usize> {
        None
    }

    fn has_instruction(self, instruction: &Instruction) -> bool {
        match instruction.successors().count() {
            0 => instruction.mnemonic == Mnemonic::ARGUMENTS || expand::expand(instruction, &[]).is_some(),
            1 => instruction.mnemonic == Mnemonic::JUMP,
            _ => Condition::of("b", instruction.mnemonic).is_some(),
        }
    }

    fn prologue(self, frame: &Frame) -> Vec<Instruction> {
        frame::prologue(frame)
    }

    fn before_leaving(self, frame: &Frame, mnemonic: Mnemonic) -> Vec<Instruction> {
        if mnemonic == Mnemonic::RETURN { frame::epilogue(frame) } else { Vec::new() }
    }

    fn stack_arguments(self, frame: &Frame) -> Address {
        frame::stack_arguments(frame)
    }
}
