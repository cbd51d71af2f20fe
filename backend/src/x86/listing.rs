//! Functions as assembly text, in Intel's syntax.

use std::collections::BTreeSet;

use iced_x86::{Formatter, IntelFormatter, NumberBase};
use nc_dialects::machine::Base;
use nc_dialects::{Diagnostic, Function};

use super::X86;
use super::blocks::lay_out;
use super::conditions::Condition;
use crate::listing::{block_label, constant_label, constant_lines};

pub(crate) fn listing(functions: &[(X86, &Function)]) -> Result<String, Diagnostic> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    options.set_number_base(NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    let mut lines = Vec::new();
    for &(isa, function) in functions {
        let (name, blocks) = (&function.signature.name, lay_out(isa, function)?);
        let mut is_target = vec![false; blocks.len()];
        blocks.iter().flat_map(|block| &block.branches).for_each(|branch| is_target[branch.target] = true);
        let mut constants = BTreeSet::new();
        lines.push(format!("{name}:"));
        for (position, block) in blocks.iter().enumerate() {
            lines.extend((block.padding > 0).then(|| format!("    .nops {}", block.padding)));
            lines.extend(is_target[position].then(|| format!("{}:", block_label(function, position))));
            for (op, instruction) in &block.instructions {
                let mut line = String::from("    ");
                formatter.format(instruction, &mut line);
                lines.push(
                    match function.instruction(*op).address().map(|address| (address.base, address.offset)) {
                        Some((Base::Constant(index), offset)) => {
                            constants.insert(index);
                            line.replace(
                                "[rip]",
                                &format!("[rip+{}]", constant_label(function, index, offset)),
                            )
                        }
                        Some((Base::Import(import), _)) => {
                            line.replace("[rip]", &format!("[rip+{import}@GOTPCREL]"))
                        }
                        _ => line,
                    },
                );
            }
            for branch in &block.branches {
                lines.push(format!(
                    "    j{} {}",
                    branch.condition.map_or("mp", Condition::suffix),
                    block_label(function, branch.target)
                ));
            }
        }
        lines.extend(constants.into_iter().flat_map(|index| constant_lines(function, index)));
        lines.push(String::new());
    }
    Ok(lines.join("\n"))
}
