//! From an instruction of the machine dialect to those of the processor. Most are one and the same, but the
//! dialect may name any number and any address, and those can take several.

use nc_dialects::machine::{
    Address, Base, Class, Constant, Instruction, Mnemonic, Operand, Place, Register, Touch,
};
use smallvec::SmallVec;

use super::form::Filled;
use super::moves::{ADDRESS, transfer};
use super::{SCRATCH, SP, general};
use crate::FixupKind;

/// One instruction of the processor.
pub(super) struct Step {
    pub filled: Filled,
    pub reference: Option<Reference>,
}

/// A constant or an import, part of whose address a fix-up puts in an instruction.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub base: Base,
    pub offset: i32,
    pub kind: FixupKind,
}

pub(super) type Steps = SmallVec<[Step; 1]>;

/// `None` if there is no such instruction. Knowing how the constants are aligned can save a step.
pub(super) fn expand(instruction: &Instruction, constants: &[Constant]) -> Option<Steps> {
    let mut expansion = Expansion { constants, steps: Steps::new() };
    expansion.instruction(instruction)?;
    Some(expansion.steps)
}

struct Expansion<'f> {
    constants: &'f [Constant],
    steps: Steps,
}

impl Expansion<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        let scratch = general(SCRATCH);
        match (instruction.mnemonic, &instruction.operands[..]) {
            _ if instruction.mask.is_some() => None,
            (Mnemonic::RETURN, []) => self.push("ret", []),
            (Mnemonic::CALL, [Operand::Memory(slot @ Address { touch: Touch::Read, .. })]) => {
                self.access(&transfer(Operand::Def(scratch), (*slot).into()), *slot)?;
                self.push("blr", [scratch.into()])
            }
            (Mnemonic::CALL, &[Operand::Use(function)]) => self.push("blr", [function.into()]),
            (ADDRESS, &[Operand::Def(to), Operand::Memory(address)]) => self.address(to, address),
            (name, &[Operand::Def(to), Operand::Immediate(bits)]) if name == "mov".into() => {
                self.number(to, bits)
            }
            _ => match instruction.address() {
                Some(&address) => self.access(instruction, address),
                None => self.exactly(instruction),
            },
        }
    }

    fn exactly(&mut self, instruction: &Instruction) -> Option<()> {
        self.steps.push(Step { filled: Filled::new(instruction)?, reference: None });
        Some(())
    }

    fn push(&mut self, mnemonic: impl Into<Mnemonic>, operands: impl Into<Vec<Operand>>) -> Option<()> {
        self.exactly(&Instruction::new(mnemonic, operands))
    }

    /// Has the latest step refer to an address.
    fn refer(&mut self, Address { base, offset, .. }: Address, kind: FixupKind) -> Option<()> {
        self.steps.last_mut()?.reference = Some(Reference { base, offset, kind });
        Some(())
    }

    /// Puts a number in a register: as a pattern of bits, or else 16 bits at a time on top of all zeros or
    /// all ones.
    fn number(&mut self, to: Register, number: i64) -> Option<()> {
        if to.class != Class::General {
            return None;
        }
        // Writing 32 bits clears the rest.
        let to = if u32::try_from(number).is_ok() { to.view(4) } else { to };
        let pieces = (0..i64::from(to.bytes) * 8).step_by(16).map(|shift| (number >> shift & 0xffff, shift));
        let count = |filler| pieces.clone().filter(|&(piece, _)| piece == filler).count();
        let (name, filler) = if count(0xffff) > count(0) { ("movn", 0xffff) } else { ("movz", 0) };
        let mut needed = pieces.filter(|&(piece, _)| piece != filler).peekable();
        let (first, shift) = needed.next().unwrap_or((filler, 0));
        if needed.peek().is_some() && self.push("orr", [Operand::Def(to), 0.into(), number.into()]).is_some()
        {
            return Some(());
        }
        match shift {
            0 => self.push(name, [Operand::Def(to), (first ^ filler).into()]),
            _ => self.push([name, ".lsl"], [Operand::Def(to), (first ^ filler).into(), shift.into()]),
        }?;
        needed.try_for_each(|(piece, shift)| {
            self.push("movk.lsl", [Operand::Tied { input: to, output: to }, piece.into(), shift.into()])
        })
    }

    /// `to = from + offset`
    fn sum(&mut self, to: Register, mut from: Register, offset: i32) -> Option<()> {
        let (name, size) = (if offset < 0 { "sub" } else { "add" }, i64::from(offset.unsigned_abs()));
        let (high, low) = (size >> 12, size & 0xfff);
        if high > 0xfff {
            let scratch = general(SCRATCH).view(4);
            self.number(scratch, size)?;
            return self.push([name, ".uxtw"], [Operand::Def(to), from.into(), scratch.into(), 0.into()]);
        }
        if high > 0 {
            self.push([name, ".lsl"], [Operand::Def(to), from.into(), high.into(), 12.into()])?;
            from = to;
        }
        if low > 0 || high == 0 {
            self.push(name, [Operand::Def(to), from.into(), low.into()])
        } else {
            Some(())
        }
    }

    fn address(&mut self, to: Register, address: Address) -> Option<()> {
        match (address.base, address.index) {
            (Base::Register(base), Some(index)) if index.class == Class::General => self.push(
                "add.lsl",
                [Operand::Def(to), base.into(), index.into(), i64::from(address.scale.ilog2()).into()],
            ),
            (_, Some(_)) | (Base::Import(_), None) => None,
            (Base::Register(base), None) => self.sum(to, base, address.offset),
            // Where these lie is not known yet, and any offset can be reached.
            (Base::Slot(_) | Base::Arguments, None) => self.sum(to, general(SP), 0),
            (Base::Constant(_) | Base::Worker(_) | Base::Support(_), None) => {
                self.page(to, address)?;
                self.sum(to, to, 0)?;
                self.refer(address, FixupKind::AddPageOffset)
            }
        }
    }

    fn page(&mut self, to: Register, address: Address) -> Option<()> {
        self.push("adrp", [Operand::Def(to), 0.into()])?;
        self.refer(address, FixupKind::Page)
    }

    /// A load or a store, by way of the scratch register if its address is out of reach.
    fn access(&mut self, instruction: &Instruction, address: Address) -> Option<()> {
        // A number after the address is a step, which changes the base. The instruction has to say so.
        if let [.., Operand::Immediate(_)] = instruction.operands[..] {
            let Base::Register(base @ Register { place: Place::Physical(_), .. }) = address.base else {
                return None;
            };
            return self.exactly(Some(instruction).filter(|_| instruction.implicit == [Operand::Def(base)])?);
        }
        if let Some(filled) = direct(instruction) {
            self.steps.push(Step { filled, reference: None });
            return Some(());
        }
        let scratch = general(SCRATCH);
        let from_scratch = |offset| {
            let address = Address { base: Base::Register(scratch), index: None, scale: 1, offset, ..address };
            instruction.clone().with_address(address)
        };
        let bytes = u32::from(address.bytes);
        let is_aligned = match address.base {
            Base::Constant(index) => {
                self.constants.get(index as usize).is_some_and(|constant| constant.alignment >= bytes)
            }
            Base::Import(_) => bytes == 8,
            Base::Register(_) | Base::Slot(_) | Base::Arguments | Base::Worker(_) | Base::Support(_) => false,
        };
        // A form that takes 4095 units has the field that the fix-up fills.
        let takes_page_offset = || Filled::new(&from_scratch(4095 * bytes as i32)).is_some();
        if is_aligned && address.offset.unsigned_abs().is_multiple_of(bytes) && takes_page_offset() {
            self.page(scratch, address)?;
            self.exactly(&from_scratch(0))?;
            return self.refer(address, FixupKind::LoadPageOffset { bytes: address.bytes });
        }
        let low = address.offset & 0xfff;
        let near = direct(&from_scratch(low))
            .filter(|_| address.offset != low && !matches!(address.base, Base::Constant(_)));
        self.address(scratch, address.plus(if near.is_some() { -low } else { 0 }))?;
        let filled = near.or_else(|| direct(&from_scratch(0)))?;
        self.steps.push(Step { filled, reference: None });
        Some(())
    }
}

/// The one instruction for an access. Offsets that are not scaled have mnemonics of their own.
pub(super) fn direct(instruction: &Instruction) -> Option<Filled> {
    Filled::new(instruction).or_else(|| {
        let (verb, rest) =
            instruction.mnemonic.as_str().split_at_checked(2).filter(|(_, rest)| rest.len() <= 3)?;
        Filled::new(&Instruction::new([verb, "u", rest], instruction.operands.clone()))
    })
}
