//! Copies, plain loads and stores, and constants.

use std::borrow::Cow;

use nc_dialects::Type;
use nc_dialects::machine::{Address, Class, Instruction, Mnemonic, Operand, Register, Touch};

use super::emit::{mask_suffix, size_suffix};
use super::forms::LOW_REGISTERS;
use super::{Features, Selector, X86};
use crate::select::operands;

/// Stand for an `xor` or a comparison of the destination with itself, which reads nothing.
pub(super) const ZERO: Mnemonic = Mnemonic::join(&["zero"]);
pub(super) const ONES: Mnemonic = Mnemonic::join(&["ones"]);

/// The real instruction for one that may have a name of the dialect's or of this file's.
pub(super) fn spelt_out(isa: X86, instruction: &Instruction) -> Cow<'_, Instruction> {
    let (mnemonic, register, sources) = match (instruction.mnemonic, &instruction.operands[..]) {
        (Mnemonic::RETURN, []) => return Cow::Owned(Instruction::new("ret", [])),
        (ZERO, &[Operand::Def(register)]) => match register.class {
            Class::General => ("xor".into(), register.view(4), 1),
            Class::Vector => (isa.simd("xorps"), register.view(16), 1 + usize::from(isa.has(Features::AVX2))),
            Class::Mask => ("kxorw".into(), register, 2),
        },
        (ONES, &[Operand::Def(register)]) if register.class == Class::Mask => ("kxnorq".into(), register, 2),
        (ONES, &[Operand::Def(register)])
            if register.bytes == 64 || register.number() >= Some(LOW_REGISTERS) =>
        {
            return Cow::Owned(Instruction::new("vpternlogd", operands![register, register, register, 0xff]));
        }
        (ONES, &[Operand::Def(register)]) => {
            (isa.simd("pcmpeqd"), register, 1 + usize::from(isa.has(Features::AVX2)))
        }
        _ => return Cow::Borrowed(instruction),
    };
    Cow::Owned(Instruction::new(mnemonic, vec![Operand::Use(register); 1 + sources]))
}

pub(super) fn transfer(isa: X86, to: Operand, from: Operand) -> Instruction {
    let (register, address) = match (&to, &from) {
        (&Operand::Def(register), &Operand::Memory(address))
        | (&Operand::Memory(address), &Operand::Use(register)) => (register, Some(address)),
        (&Operand::Def(register), _) => (register, None),
        _ => unreachable!("one end of a transfer is a register"),
    };
    let writes = matches!(to, Operand::Memory(_));
    let mnemonic = match (register.class, address.map(|address| address.bytes)) {
        (Class::General, Some(0)) => "lea".into(),
        (Class::General, Some(bytes @ (1 | 2))) if writes => {
            return Instruction::new("mov", [to, register.view(bytes.into()).into()]);
        }
        (Class::General, Some(1 | 2)) => "movzx".into(),
        (Class::General, _) => "mov".into(),
        (Class::Vector, Some(4)) => isa.simd("movss"),
        (Class::Vector, Some(8)) => isa.simd("movsd"),
        (Class::Vector, Some(_)) => isa.simd("movups"),
        (Class::Vector, None) => isa.simd("movaps"),
        (Class::Mask, _) => "kmovq".into(),
    };
    Instruction::new(mnemonic, [to, from])
}

pub(super) fn constant(selector: &mut Selector, ty: Type, bytes: &[u8]) -> Register {
    let class = Class::of(ty);
    if bytes.iter().all(|&byte| byte == 0) {
        return selector.op(ZERO, ty, []);
    }
    let word = bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let mut padded = bytes.to_vec();
    match class {
        Class::General => {
            // Writing 32 bits clears the rest, and is shorter.
            let result = selector.new_register(ty);
            let written = if u32::try_from(word).is_ok() { result.view(4) } else { result };
            selector.statement("mov", [Operand::Def(written), Operand::Immediate(word as i64)]);
            result
        }
        Class::Mask if word == u64::MAX => selector.op(ONES, ty, []),
        Class::Mask => {
            padded.resize(8, 0);
            let address = Address::at(selector.pooled(&padded)).touching(Touch::Read, ty.lanes.div_ceil(8));
            selector.op(["kmov", mask_suffix(ty.lanes)], ty, operands![address])
        }
        Class::Vector if bytes.len() >= 16 && bytes.iter().all(|&byte| byte == u8::MAX) => {
            selector.op(ONES, ty, [])
        }
        Class::Vector if selector.has(Features::AVX512) && repeats_element(ty, bytes) => {
            let element = Address::at(selector.pooled(&bytes[..ty.scalar.bytes() as usize]));
            selector.op(
                ["vpbroadcast", size_suffix(ty.scalar.bytes())],
                ty,
                operands![element.touching(Touch::Read, ty.scalar.bytes())],
            )
        }
        Class::Vector => {
            // A short vector fills a register, so that it can be the memory operand of a packed instruction.
            if ty.is_vector() {
                padded.resize(bytes.len().max(16), 0);
            }
            let address = Address::at(selector.pooled(&padded)).touching(Touch::Read, padded.len() as u32);
            selector.fetch(ty, address)
        }
    }
}

/// Whether a constant is one that an EVEX memory operand can broadcast from a single element.
fn repeats_element(ty: Type, bytes: &[u8]) -> bool {
    let element = ty.scalar.bytes() as usize;
    ty.is_vector()
        && element >= 4
        && bytes.len() > element
        && bytes[element..] == bytes[..bytes.len() - element]
}
