//! Entering and leaving a function. The saved registers lie at the top of the frame, and lowest among them
//! the frame record, if the function calls another or realigns the stack.

use nc_dialects::machine::{Address, Base, Instruction, Operand, Register, Touch};

use super::moves::{ADDRESS, transfer};
use super::{FRAME_POINTER, LINK, SCRATCH, SP, general};
use crate::allocate::Frame;
use crate::describe::FrameStep;
use crate::select::operands;

/// The smallest guard that a stack may have. A larger step could pass over it.
const PAGE: u32 = 4096;

/// A function may assume that its caller has touched the stack this close to the stack pointer.
const UNPROBED: u32 = 1024;

pub(super) fn prologue(frame: &Frame) -> Vec<Instruction> {
    let mut code = Vec::from_iter(move_stack(-(saved_bytes(frame) as i32)));
    code.extend(saves(frame).into_iter().map(|(registers, address)| match registers[..] {
        [first, second] => {
            Instruction::new("stp", operands![first, second, address.touching(Touch::Write, 16)])
        }
        _ => transfer(address.touching(Touch::Write, 8).into(), registers[0].into()),
    }));
    if has_record(frame) {
        code.push(set(FRAME_POINTER, SP, 0));
    }
    if frame.realigns {
        code.push(Instruction::new(
            "and",
            [Operand::Def(general(SP)), general(FRAME_POINTER).into(), (-i64::from(frame.alignment)).into()],
        ));
    }
    // Aligning may have passed over some bytes already.
    let mut left = local_bytes(frame);
    while left > 0 {
        let step = left.min(if frame.realigns && left == local_bytes(frame) {
            PAGE - frame.alignment
        } else {
            PAGE
        });
        code.extend(move_stack(-(step as i32)));
        if step + frame.alignment > UNPROBED {
            code.push(transfer(from(SP, 0).touching(Touch::Write, 8).into(), general(SCRATCH).into()));
        }
        left -= step;
    }
    code
}

pub(super) fn epilogue(frame: &Frame) -> Vec<Instruction> {
    let mut code = Vec::new();
    if has_record(frame) {
        code.push(set(SP, FRAME_POINTER, 0));
    } else {
        // Each is one instruction, so that an unwinder is never between two halves of a step.
        let bytes = local_bytes(frame) as i32;
        code.extend([bytes & !0xfff, bytes & 0xfff].into_iter().filter_map(move_stack));
    }
    code.extend(saves(frame).into_iter().map(|(registers, address)| match registers[..] {
        [first, second] => Instruction::new(
            "ldp",
            [Operand::Def(first), Operand::Def(second), address.touching(Touch::Read, 16).into()],
        ),
        _ => transfer(Operand::Def(registers[0]), address.touching(Touch::Read, 8).into()),
    }));
    code.extend(move_stack(saved_bytes(frame) as i32));
    code
}

pub(super) fn stack_arguments(frame: &Frame) -> Address {
    let (base, below) = if has_record(frame) { (FRAME_POINTER, 0) } else { (SP, local_bytes(frame)) };
    from(base, (below + saved_bytes(frame)) as i32)
}

/// What an instruction of a prologue or an epilogue does to the frame.
pub(super) fn steps(instruction: &Instruction) -> Vec<FrameStep> {
    let Some(&Address { base: Base::Register(base), index: None, offset, .. }) = instruction.address() else {
        return Vec::new();
    };
    let step = |(operand, position): (&Operand, i32)| {
        let (base, offset) = (base.number()?, offset.wrapping_add(8 * position));
        match *operand {
            Operand::Def(to) if instruction.mnemonic == ADDRESS => {
                Some(FrameStep::Set { to: to.number()?, from: base, offset })
            }
            Operand::Def(register) => Some(FrameStep::Load { register, base, offset }),
            Operand::Use(register) => Some(FrameStep::Store { register, base, offset }),
            _ => None,
        }
    };
    instruction.operands.iter().zip(0..).filter_map(step).collect()
}

fn has_record(frame: &Frame) -> bool {
    frame.calls || frame.realigns
}

/// The registers to save, in pairs of one class where they can be, and where each group goes.
fn saves(frame: &Frame) -> Vec<(Vec<Register>, Address)> {
    let record = [general(FRAME_POINTER), general(LINK)].into_iter().filter(|_| has_record(frame));
    let registers: Vec<Register> = record.chain(frame.saved.iter().copied()).collect();
    let groups = registers.chunk_by(|a, b| a.class == b.class).flat_map(|class| class.chunks(2));
    groups.zip(0..).map(|(group, position)| (group.to_vec(), from(SP, 16 * position))).collect()
}

fn saved_bytes(frame: &Frame) -> u32 {
    16 * saves(frame).len() as u32
}

fn local_bytes(frame: &Frame) -> u32 {
    frame.bytes.next_multiple_of(16)
}

fn from(number: u8, offset: i32) -> Address {
    Address::at(Base::Register(general(number))).plus(offset)
}

fn set(to: u8, base: u8, offset: i32) -> Instruction {
    transfer(Operand::Def(general(to)), from(base, offset).into())
}

fn move_stack(bytes: i32) -> Option<Instruction> {
    (bytes != 0).then(|| set(SP, SP, bytes))
}
