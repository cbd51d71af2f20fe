//! Copies, plain loads and stores, and constants.

use nc_dialects::machine::{Address, Class, Instruction, Mnemonic, Operand, Register, Touch};
use nc_dialects::{Scalar, Type};

use super::Selector;
use super::emit::{arranged, whole_register};
use super::field::Field;
use super::form::qualified;
use crate::select::operands;

/// Gives an address itself. Like a `mov` of a number, it stands for as many instructions as that takes.
pub(super) const ADDRESS: Mnemonic = Mnemonic::join(&["address"]);

pub(super) fn transfer(to: Operand, from: Operand) -> Instruction {
    match (&to, &from) {
        (_, Operand::Memory(Address { touch: Touch::Nothing, .. })) => Instruction::new(ADDRESS, [to, from]),
        (&Operand::Def(register), &Operand::Memory(address)) => {
            let (size, register) = sized(register, address);
            Instruction::new(["ldr", size], [Operand::Def(register), from])
        }
        (&Operand::Memory(address), &Operand::Use(register)) => {
            let (size, register) = sized(register, address);
            Instruction::new(["str", size], [register.into(), to])
        }
        (&Operand::Memory(address), Operand::Immediate(0)) => {
            Instruction::new(["str", size(address)], [from, to])
        }
        (Operand::Def(Register { class: Class::Vector, .. }), _) => Instruction::new("mov.16b", [to, from]),
        _ => Instruction::new("mov", [to, from]),
    }
}

/// How the mnemonic of an access ends, and the view of the register that it moves.
fn sized(register: Register, address: Address) -> (&'static str, Register) {
    match register.class {
        Class::General => (size(address), register.view(address.bytes.max(4).into())),
        Class::Vector | Class::Mask => ("", register.view(address.bytes.into())),
    }
}

fn size(address: Address) -> &'static str {
    match address.bytes {
        1 => "b",
        2 => "h",
        _ => "",
    }
}

pub(super) fn constant(selector: &mut Selector, ty: Type, bytes: &[u8]) -> Register {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    if Class::of(ty) == Class::General {
        return selector.op("mov", ty, operands![word(bytes) as i64]);
    }
    // What lies beyond the type is junk, so it may as well repeat the rest.
    let filled: Vec<u8> = bytes.iter().copied().cycle().take(16).collect();
    match repeating(word(&filled[..8])).filter(|_| filled[..8] == filled[8..]) {
        Some((mnemonic, immediates)) => selector.op(mnemonic, whole_register(ty), immediates),
        None => {
            let bytes = &filled[..bytes.len().next_power_of_two()];
            let address = Address::at(selector.pooled(bytes)).touching(Touch::Read, bytes.len() as u32);
            selector.fetch(ty, address)
        }
    }
}

/// The instruction that puts these bits in both halves of a register, if there is one.
fn repeating(bits: u64) -> Option<(Mnemonic, Vec<Operand>)> {
    let lane = |scalar: Scalar| (bits.rotate_left(scalar.bits()) == bits).then(|| bits & scalar.all_ones());
    let plain = |name, scalar, number: u64| (arranged(name, scalar), operands![number as i64].to_vec());
    if Field::ByteMask.holds(bits as i64) {
        return Some(plain("movi", Scalar::U64, bits));
    }
    if let Some(byte) = lane(Scalar::U8) {
        return Some(plain("movi", Scalar::U8, byte));
    }
    let shifted = [Scalar::U16, Scalar::U32].into_iter().find_map(|scalar| {
        let lane = lane(scalar)?;
        shifted_byte("movi", scalar, lane).or_else(|| shifted_byte("mvni", scalar, lane ^ scalar.all_ones()))
    });
    shifted.or_else(|| {
        [Scalar::F32, Scalar::F64].into_iter().find_map(|scalar| {
            let number = scalar.to_float(lane(scalar)?);
            let single = Scalar::F32.round(number);
            (Scalar::F32.to_float(single) == number && Field::Float.holds(single as i64))
                .then(|| plain("fmov", scalar, single))
        })
    })
}

/// For a lane that is one byte with zeros above it, and zeros or ones below.
fn shifted_byte(name: &str, scalar: Scalar, lane: u64) -> Option<(Mnemonic, Vec<Operand>)> {
    let shift = lane.checked_ilog2()? / 8 * 8;
    let keyword = match lane & ((1 << shift) - 1) {
        0 => "lsl",
        0xff if (scalar, shift) == (Scalar::U32, 8) => "msl",
        0xffff if shift == 16 => "msl",
        _ => return None,
    };
    Some((
        qualified(arranged(name, scalar), keyword),
        operands![(lane >> shift) as i64, i64::from(shift)].to_vec(),
    ))
}
