//! The bytes of one instruction, from iced.

use iced_x86::{Code, IcedError, OpCodeOperandKind as Kind, OpKind, Register as Name};
use nc_dialects::machine::{Address, Base, Class, Instruction, Operand, Register, Touch};

use super::{X86, moves};

/// The instruction as iced has it. A constant or an import is at the instruction pointer itself.
pub(super) fn translate(isa: X86, instruction: &Instruction) -> Result<iced_x86::Instruction, IcedError> {
    let instruction = moves::spelt_out(isa, instruction);
    let code = isa.form(&instruction).unwrap_or(Code::INVALID);
    let mut result = iced_x86::Instruction::default();
    result.set_code(code);
    for ((operand, &kind), position) in instruction.operands.iter().zip(code.op_code().op_kinds()).zip(0..) {
        match operand {
            Operand::Use(register) | Operand::Def(register) | Operand::Tied { output: register, .. } => {
                result.try_set_op_register(position, name(*register))?;
            }
            Operand::Memory(address) => {
                result.try_set_op_kind(position, OpKind::Memory)?;
                set_address(&mut result, address);
            }
            Operand::Immediate(value) => {
                result.try_set_op_kind(position, immediate_kind(kind))?;
                result.try_set_immediate_i64(position, *value)?;
            }
            Operand::Block(..) => unreachable!("no form takes a block"),
        }
    }
    if let Some(mask) = instruction.mask {
        result.set_op_mask(name(mask.register));
        result.set_zeroing_masking(mask.zeroing);
    }
    Ok(result)
}

fn set_address(instruction: &mut iced_x86::Instruction, address: &Address) {
    instruction.set_is_broadcast(address.touch == Touch::Broadcast);
    instruction.set_memory_index(address.index.map_or(Name::None, name));
    instruction.set_memory_index_scale(address.scale.into());
    if let Base::Register(base) = address.base {
        instruction.set_memory_base(name(base));
        instruction.set_memory_displacement64(i64::from(address.offset) as u64);
        // One byte is a request, which iced widens if it has to.
        instruction.set_memory_displ_size((address.offset != 0).into());
    } else {
        instruction.set_memory_base(Name::RIP);
        instruction.set_memory_displ_size(8);
    }
}

fn immediate_kind(kind: Kind) -> OpKind {
    match kind {
        Kind::imm8sex16 => OpKind::Immediate8to16,
        Kind::imm8sex32 => OpKind::Immediate8to32,
        Kind::imm8sex64 => OpKind::Immediate8to64,
        Kind::imm16 => OpKind::Immediate16,
        Kind::imm32 => OpKind::Immediate32,
        Kind::imm32sex64 => OpKind::Immediate32to64,
        Kind::imm64 => OpKind::Immediate64,
        _ => OpKind::Immediate8,
    }
}

fn name(register: Register) -> Name {
    let number = u32::from(register.number().expect("the function is allocated"));
    match (register.class, register.bytes) {
        // `ah` to `bh` come between.
        (Class::General, 1) if number >= 4 => Name::SPL + (number - 4),
        (Class::General, 1) => Name::AL + number,
        (Class::General, 2) => Name::AX + number,
        (Class::General, 4) => Name::EAX + number,
        (Class::General, _) => Name::RAX + number,
        (Class::Vector, 16) => Name::XMM0 + number,
        (Class::Vector, 32) => Name::YMM0 + number,
        (Class::Vector, _) => Name::ZMM0 + number,
        (Class::Mask, _) => Name::K0 + number,
    }
}
