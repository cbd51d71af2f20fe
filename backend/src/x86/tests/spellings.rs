//! The forms that later passes may give an instruction, and their text, which owes nothing to iced's.

use nc_dialects::machine::{
    Address, Architecture, Base, Class, Instruction, Operand, Place, Register, Role, Touch,
};

use super::super::forms::RENAMED;
use super::super::{X86, moves};
use crate::isa::Isa;

/// Registers by [`Class`], and an offset for addresses.
type Choice = ([[u8; 6]; 3], i32);

/// They take in the registers that encodings treat specially, and offsets that EVEX can and cannot scale.
const CHOICES: [Choice; 3] = [
    ([[6, 5, 0, 7, 3, 2], [1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6]], 0),
    ([[13, 12, 9, 8, 15, 10], [15, 8, 9, 10, 11, 12], [7, 6, 5, 4, 3, 2]], 64),
    ([[0, 13, 12, 3, 11, 14], [17, 31, 24, 7, 20, 9], [4, 1, 7, 2, 6, 3]], -1001),
];

pub(super) fn with_low_registers(instruction: &Instruction) -> Instruction {
    allocated(&instruction.clone().with_implicit([]), CHOICES[0])
}

/// With each order of operands, choice of registers, memory operand and mask that the target accepts.
pub(super) fn of(isa: X86, instruction: &Instruction) -> Vec<Instruction> {
    assert!(isa.has_instruction(instruction), "{isa:?} cannot encode {instruction:?}");
    let mut forms = [vec![instruction.clone()], isa.variants(instruction)].concat();
    forms.extend(
        forms.iter().flat_map(in_memory).filter(|form| isa.has_instruction(form)).collect::<Vec<_>>(),
    );
    forms.extend(forms.iter().flat_map(under_masks).collect::<Vec<_>>());
    let is_possible = |form: &Instruction| {
        let mut exist = true;
        form.for_each_register(|register, _| {
            exist &= isa.registers(register.class) >> number(register) & 1 == 1
        });
        exist && isa.has_instruction(form)
    };
    let placed = forms.iter().flat_map(|form| CHOICES.map(|choice| allocated(form, choice)));
    placed.filter(is_possible).collect()
}

fn number(register: &Register) -> u8 {
    register.number().expect("it is allocated")
}

fn any_address() -> Address {
    Address::at(Base::Register(Register::physical(Class::General, 0, 8)))
}

fn allocated(instruction: &Instruction, (numbers, offset): Choice) -> Instruction {
    let (mut instruction, mut counts) = (instruction.clone(), [0; 3]);
    for operand in &mut instruction.operands {
        if let Operand::Memory(address) = operand {
            let index = (offset > 0).then(|| Register::physical(Class::General, 0, 8));
            let (index, scale) =
                if address.index.is_some() { (address.index, address.scale) } else { (index, 2) };
            let scale = if index.is_some() { scale } else { 1 };
            *address = Address { base: any_address().base, index, scale, offset, space: None, ..*address };
        }
    }
    instruction.for_each_register_mut(|register, role| {
        let class = register.class as usize;
        register.place = Place::Physical(register.fixed.unwrap_or(numbers[class][counts[class]]));
        counts[class] += usize::from(role != Role::TiedUse);
    });
    instruction
}

fn in_memory(instruction: &Instruction) -> Vec<Instruction> {
    // Folding never gives a conversion a broadcast, which would leave its vector length open.
    let broadcasts: &[u32] = if instruction.mnemonic.as_str().contains("cvt") { &[] } else { &[4, 8] };
    let plain = [1, 2, 4, 8, 16, 32, 64].map(|bytes| (Touch::Read, bytes));
    let touches = plain.into_iter().chain(broadcasts.iter().map(|&bytes| (Touch::Broadcast, bytes)));
    let positions = (0..instruction.operands.len()).filter(|&position| {
        instruction.address().is_none()
            && matches!(instruction.operands[position], Operand::Use(_) | Operand::Def(_))
    });
    let with = |position: usize, (touch, bytes)| {
        let mut form = instruction.clone();
        form.operands[position] = any_address().touching(touch, bytes).into();
        form
    };
    positions.flat_map(|position| touches.clone().map(move |touch| with(position, touch))).collect()
}

fn under_masks(instruction: &Instruction) -> [Instruction; 2] {
    [false, true].map(|zeroing| instruction.clone().masked(Register::physical(Class::Mask, 1, 8), zeroing))
}

/// In the syntax of GNU `as`.
pub(super) fn text(isa: X86, instruction: &Instruction) -> String {
    let instruction = moves::spelt_out(isa, instruction);
    let mut widest = 0;
    instruction.for_each_register(|register, _| widest = widest.max(register.bytes));
    let spell = |operand: &Operand| match operand {
        Operand::Use(register) | Operand::Def(register) | Operand::Tied { output: register, .. } => {
            name(register)
        }
        Operand::Memory(address) => address_text(address, widest),
        Operand::Immediate(value) => value.to_string(),
        Operand::Block(..) => unreachable!("branches are checked apart"),
    };
    let mut operands: Vec<String> = instruction.operands.iter().map(spell).collect();
    if let Some(mask) = instruction.mask {
        operands[0] += &format!("{{{}}}{}", name(&mask.register), if mask.zeroing { "{z}" } else { "" });
    }
    let (meant, chosen) =
        (instruction.mnemonic.as_str(), format!("{:?}", isa.form(&instruction).unwrap().mnemonic()));
    let new_names = RENAMED.iter().filter(|(old, _)| *old == meant).flat_map(|(_, new)| *new);
    let mnemonic = new_names.copied().find(|new| new.eq_ignore_ascii_case(&chosen)).unwrap_or(meant);
    format!("{mnemonic} {}", operands.join(", "))
}

fn name(register: &Register) -> String {
    Architecture::X86_64.register_name(register.class, number(register), register.bytes).unwrap()
}

fn address_text(address: &Address, widest: u8) -> String {
    let Base::Register(base) = &address.base else { unreachable!("it is allocated") };
    let index = address.index.map(|index| format!("+{}*{}", name(&index), address.scale)).unwrap_or_default();
    let place = format!("[{}{index}{:+}]", name(base), address.offset);
    let size = || {
        ["byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"][address.bytes.ilog2() as usize]
    };
    match address.touch {
        Touch::Nothing => place,
        Touch::Read | Touch::Write => format!("{} ptr {place}", size()),
        Touch::Broadcast => format!("{} ptr {place}{{1to{}}}", size(), widest / address.bytes),
    }
}
