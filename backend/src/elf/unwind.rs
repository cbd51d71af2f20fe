//! `.eh_frame`, and the index by which a running program finds its entries, `.eh_frame_hdr`.

use gimli::write::{
    CallFrameInstruction, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::{AArch64, Encoding, Format, Register, SectionId, X86_64, constants as dwarf};
use nc_dialects::machine::{Architecture, Class};

use super::table::{Table, address_of};
use crate::{FrameRule, Image};

/// An entry's length and the distance to its common part come before the address of its code.
const BEFORE_ADDRESS: u64 = 8;

pub(super) fn frames(image: &Image) -> Table {
    let mut frames = FrameTable::default();
    let common = frames.add_cie(on_entry(image.architecture));
    for (symbol, _) in image.functions() {
        let mut entry = FrameDescriptionEntry::new(address_of(symbol), symbol.size as u32);
        for &(offset, rule) in &symbol.unwind {
            entry.add_instruction(offset as u32, instruction(image.architecture, rule));
        }
        frames.add_fde(common, entry);
    }
    let mut section = EhFrame(Table::new(SectionId::EhFrame));
    frames.write_eh_frame(&mut section).expect("registers are saved at multiples of 8 bytes");
    section.0
}

/// The index of `frames`, given its own address and those of the frames and the code.
pub(super) fn index(frames: &Table, [address, frames_address, code]: [u64; 3]) -> Vec<u8> {
    let mut rows: Vec<[u64; 2]> = (frames.relocations.iter())
        .map(|field| [code + field.addend as u64, frames_address + field.offset as u64 - BEFORE_ADDRESS])
        .collect();
    rows.sort_unstable();
    let (version, signed) = (1, dwarf::DW_EH_PE_sdata4);
    let encodings =
        [dwarf::DW_EH_PE_pcrel | signed, dwarf::DW_EH_PE_udata4, dwarf::DW_EH_PE_datarel | signed];
    let words = [frames_address.wrapping_sub(address + 4), rows.len() as u64].into_iter();
    let words = words.chain(rows.as_flattened().iter().map(|place| place.wrapping_sub(address)));
    let start = [version].into_iter().chain(encodings.map(|encoding| encoding.0));
    start.chain(words.flat_map(|word| (word as u32).to_le_bytes())).collect()
}

/// The rules at a function's first instruction.
fn on_entry(architecture: Architecture) -> CommonInformationEntry {
    let (stack_pointer, return_address, pushed) = match architecture {
        Architecture::X86_64 => (X86_64::RSP, X86_64::RA, 8),
        Architecture::Aarch64 => (AArch64::SP, AArch64::X30, 0),
    };
    let encoding = Encoding { format: Format::Dwarf32, version: 1, address_size: 8 };
    let mut entry = CommonInformationEntry::new(encoding, 1, -8, return_address);
    entry.fde_address_encoding = dwarf::DW_EH_PE_pcrel | dwarf::DW_EH_PE_sdata4;
    entry.add_instruction(CallFrameInstruction::Cfa(stack_pointer, pushed));
    if pushed > 0 {
        entry.add_instruction(CallFrameInstruction::Offset(return_address, -pushed));
    }
    entry
}

fn instruction(architecture: Architecture, rule: FrameRule) -> CallFrameInstruction {
    let register = |class, number| register(architecture, class, number);
    match rule {
        FrameRule::Cfa { base, offset } => CallFrameInstruction::Cfa(register(Class::General, base), offset),
        FrameRule::Saved { class, number, offset } => {
            CallFrameInstruction::Offset(register(class, number), offset)
        }
        FrameRule::Restored { class, number } => CallFrameInstruction::Restore(register(class, number)),
    }
}

/// DWARF's number for a register.
fn register(architecture: Architecture, class: Class, number: u8) -> Register {
    const FIRST_EIGHT: [Register; 8] = [
        X86_64::RAX,
        X86_64::RCX,
        X86_64::RDX,
        X86_64::RBX,
        X86_64::RSP,
        X86_64::RBP,
        X86_64::RSI,
        X86_64::RDI,
    ];
    let from = |first: Register, skipped: u8| Register(first.0 + u16::from(number - skipped));
    match (architecture, class, number) {
        (Architecture::X86_64, Class::General, ..8) => FIRST_EIGHT[usize::from(number)],
        (Architecture::X86_64, Class::General, _) => from(X86_64::R8, 8),
        (Architecture::Aarch64, Class::General, _) => from(AArch64::X0, 0),
        (Architecture::Aarch64, Class::Vector, _) => from(AArch64::V0, 0),
        (Architecture::X86_64, Class::Vector, _) | (_, Class::Mask, _) => {
            unreachable!("no function saves such a register for its caller")
        }
    }
}
