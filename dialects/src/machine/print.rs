//! The body of a machine function as text.
//!
//! ```text
//! {
//!   target avx2 x86-64
//! ^0:
//!   arguments with =%0: i64 in rdi, =%1: i64 in rsi
//!   zero =%2: i64
//!   jump ^1(%2)
//! ^1(%3: i64):
//!   vmovups =%4: f32x8, read 32 [%1 + %3*4] @1
//!   add =%5: i64 <- %3, 8
//!   cmp %5, %0
//!   & jl ^1(%5), ^2
//! ```
//!
//! `=` marks what an instruction writes, and `<-` what that register held before. `%5.4` is the low four
//! bytes of `%5`, and `in` prescribes a physical register. Implicit operands follow `with`, a write mask
//! stands in braces, and `&` glues an instruction to the flags of the one before. An access shows its size
//! in bytes and its space.

use std::fmt;

use cranelift_entity::SecondaryMap;

use super::{Address, Base, Instruction, Operand, Place, Register, Touch};
use crate::text::{Names, list};
use crate::{Function, Region};

/// The word before an address that is touched.
pub(super) const TOUCHES: [(Touch, &str); 3] =
    [(Touch::Read, "read"), (Touch::Broadcast, "broadcast"), (Touch::Write, "write")];

pub(crate) fn print(function: &Function, names: Names, out: &mut fmt::Formatter) -> fmt::Result {
    let layout = &function.layout;
    let stage = if layout.allocated { " allocated" } else { "" };
    writeln!(out, " {{\n  target {} {}{stage}", layout.target, layout.architecture.name())?;
    for (number, slot) in layout.slots.iter().enumerate() {
        writeln!(out, "  slot {number} align {} size {}", slot.alignment, slot.bytes)?;
    }
    for (number, constant) in layout.constants.iter().enumerate() {
        write!(out, "  constant {number} align {} = #", constant.alignment)?;
        constant.bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
        writeln!(out)?;
    }
    let mut printer = Printer { function, names, positions: function.block_positions() };
    for (position, block) in layout.blocks.iter().enumerate() {
        let parameters = function[block.region].parameters.iter();
        let parameters = parenthesised(
            parameters.map(|&value| format!("{}: {}", printer.names.of(value), function.ty(value))),
        );
        writeln!(out, "^{position}{parameters}{}:", if block.cold { " cold" } else { "" })?;
        for &op in &function[block.region].ops {
            writeln!(out, "  {}", printer.instruction(function.instruction(op)))?;
        }
    }
    writeln!(out, "}}")
}

fn parenthesised(items: impl ExactSizeIterator<Item = String>) -> String {
    if items.len() == 0 { String::new() } else { format!("({})", list(items)) }
}

struct Printer<'f> {
    function: &'f Function,
    names: Names,
    positions: SecondaryMap<Region, usize>,
}

impl Printer<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> String {
        let mut words = Vec::from_iter(instruction.glued.then(|| "&".to_string()));
        words.push(instruction.mnemonic.to_string());
        if !instruction.operands.is_empty() {
            words.push(list(instruction.operands.iter().map(|operand| self.operand(operand))));
        }
        if let Some(mask) = instruction.mask {
            words.push(format!(
                "{{{}{}}}",
                self.register(mask.register, false),
                if mask.zeroing { " z" } else { "" }
            ));
        }
        if !instruction.implicit.is_empty() {
            words.push(format!(
                "with {}",
                list(instruction.implicit.iter().map(|operand| self.operand(operand)))
            ));
        }
        words.join(" ")
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match operand {
            &Operand::Use(register) => self.register(register, false),
            &Operand::Def(register) => self.register(register, true),
            &Operand::Tied { input, output } => {
                format!("{} <- {}", self.register(output, true), self.register(input, false))
            }
            Operand::Memory(address) => self.address(address),
            Operand::Immediate(value) => value.to_string(),
            Operand::Block(block, arguments) => {
                let arguments =
                    parenthesised(arguments.iter().map(|&argument| self.register(argument, false)));
                format!("^{}{arguments}", self.positions[*block])
            }
        }
    }

    fn register(&mut self, register: Register, is_written: bool) -> String {
        let architecture = self.function.layout.architecture;
        let name = |number| {
            architecture.register_name(register.class, number, register.bytes).unwrap_or_else(|| "?".into())
        };
        let mut text = String::from(if is_written { "=" } else { "" });
        match register.place {
            Place::Physical(number) => text += &name(number),
            Place::Value(value) => {
                let ty = self.function.ty(value);
                text += &self.names.of(value);
                text.extend(
                    (register.bytes != Register::of(value, ty).bytes).then(|| format!(".{}", register.bytes)),
                );
                text.extend(is_written.then(|| format!(": {ty}")));
                text.extend(register.fixed.map(|number| format!(" in {}", name(number))));
            }
        }
        text
    }

    fn address(&mut self, address: &Address) -> String {
        let touch = TOUCHES.iter().find(|&&(touch, _)| touch == address.touch);
        let mut text = touch.map_or_else(|| "[".into(), |(_, word)| format!("{word} {} [", address.bytes));
        text += &match address.base {
            Base::Register(register) => self.register(register, false),
            Base::Slot(number) => format!("slot {number}"),
            Base::Constant(number) => format!("constant {number}"),
            Base::Arguments => "arguments".into(),
            Base::Worker(number) => format!("worker {number}"),
            Base::Support(support) => support.symbol().into(),
            Base::Import(name) => format!("import {name}"),
        };
        text.extend(
            address.index.map(|index| format!(" + {}*{}", self.register(index, false), address.scale)),
        );
        let sign = if address.offset < 0 { '-' } else { '+' };
        text.extend((address.offset != 0).then(|| format!(" {sign} {}", address.offset.unsigned_abs())));
        text.push(']');
        text.extend(address.space.map(|space| format!(" @{}", space.0)));
        text
    }
}
