//! Entering and leaving a function.

use nc_dialects::machine::{Address, Base, Class, Instruction, Mnemonic, Operand, Register, Touch};

use super::{RBP, RSP};
use crate::allocate::Frame;
use crate::describe::FrameStep;
use crate::select::operands;

/// The smallest guard that a stack may have. A larger step could pass over it.
const PAGE: u32 = 4096;

pub(super) fn prologue(frame: &Frame) -> Vec<Instruction> {
    let mut code = Vec::new();
    if frame.realigns {
        code.push(Instruction::new("push", operands![general(RBP)]));
        code.push(Instruction::new("mov", [Operand::Def(general(RBP)), general(RSP).into()]));
    }
    code.extend(frame.saved.iter().map(|&register| Instruction::new("push", operands![register])));
    if frame.realigns {
        code.push(on_stack_pointer("and", -i64::from(frame.alignment)));
    }
    let bytes = reserved_bytes(frame);
    for _ in 0..bytes / PAGE {
        code.push(on_stack_pointer("sub", PAGE.into()));
        code.push(Instruction::new("mov", operands![from(RSP, 0).touching(Touch::Write, 4), 0]));
    }
    if !bytes.is_multiple_of(PAGE) {
        code.push(on_stack_pointer("sub", (bytes % PAGE).into()));
    }
    code
}

pub(super) fn before_leaving(frame: &Frame, mnemonic: Mnemonic) -> Vec<Instruction> {
    // SSE code is slow until the upper halves are cleared. No vector register outlives a call.
    let mut code = Vec::from_iter((frame.vector_bytes > 16).then(|| Instruction::new("vzeroupper", [])));
    if mnemonic == Mnemonic::CALL {
        return code;
    }
    if frame.realigns {
        code.push(Instruction::new(
            "lea",
            [Operand::Def(general(RSP)), from(RBP, -(pushed_bytes(frame) as i32)).into()],
        ));
    } else if reserved_bytes(frame) > 0 {
        code.push(on_stack_pointer("add", reserved_bytes(frame).into()));
    }
    let pushed = frame.saved.iter().rev().copied().chain(frame.realigns.then(|| general(RBP)));
    code.extend(pushed.map(|register| Instruction::new("pop", [Operand::Def(register)])));
    code
}

pub(super) fn stack_arguments(frame: &Frame) -> Address {
    // The return address lies between, and so does the caller's frame pointer if it has been pushed.
    if frame.realigns {
        from(RBP, 16)
    } else {
        from(RSP, (reserved_bytes(frame) + pushed_bytes(frame) + 8) as i32)
    }
}

/// What an instruction of a prologue or an epilogue does to the frame.
pub(super) fn steps(instruction: &Instruction) -> Vec<FrameStep> {
    let set = |to: Register, from: Register, offset| {
        Vec::from_iter(to.number().zip(from.number()).map(|(to, from)| FrameStep::Set { to, from, offset }))
    };
    let advance = |offset| FrameStep::Set { to: RSP, from: RSP, offset };
    match (instruction.mnemonic.as_str(), &instruction.operands[..]) {
        ("push", &[Operand::Use(register)]) => {
            vec![advance(-8), FrameStep::Store { register, base: RSP, offset: 0 }]
        }
        ("pop", &[Operand::Def(register)]) => {
            vec![FrameStep::Load { register, base: RSP, offset: 0 }, advance(8)]
        }
        ("mov", &[Operand::Def(to), Operand::Use(from)]) => set(to, from, 0),
        ("add", &[Operand::Tied { output, .. }, Operand::Immediate(bytes)]) => {
            set(output, output, bytes as i32)
        }
        ("sub", &[Operand::Tied { output, .. }, Operand::Immediate(bytes)]) => {
            set(output, output, bytes.wrapping_neg() as i32)
        }
        (
            "lea",
            &[
                Operand::Def(to),
                Operand::Memory(Address { base: Base::Register(from), index: None, offset, .. }),
            ],
        ) => set(to, from, offset),
        _ => Vec::new(),
    }
}

fn pushed_bytes(frame: &Frame) -> u32 {
    8 * frame.saved.len() as u32
}

/// How far the stack pointer moves after the pushes.
fn reserved_bytes(frame: &Frame) -> u32 {
    let above = if frame.realigns { 0 } else { pushed_bytes(frame) + 8 };
    (above + frame.bytes).next_multiple_of(frame.alignment) - above
}

fn general(number: u8) -> Register {
    Register::physical(Class::General, number, 8)
}

fn from(number: u8, offset: i32) -> Address {
    Address::at(Base::Register(general(number))).plus(offset)
}

fn on_stack_pointer(mnemonic: &str, immediate: i64) -> Instruction {
    Instruction::new(
        mnemonic,
        [Operand::Tied { input: general(RSP), output: general(RSP) }, immediate.into()],
    )
}
