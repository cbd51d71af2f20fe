//! Functions as assembly text, in Intel's syntax.

use std::collections::BTreeSet;

use iced_x86::{Formatter, IntelFormatter, NumberBase};
use nc_dialects::machine::Base;
use nc_dialects::{Diagnostic, Function};

use super::blocks::lay_out;
use super::conditions::Condition;
use super::{X86, dispatch};
use crate::listing::{block_label, constant_label, constant_lines};
use crate::threads::{named_workers, worker_symbol};

pub(crate) fn listing(functions: &[(X86, &Function)]) -> Result<String, Diagnostic> {
    let mut lines = Vec::new();
    let kernels = dispatch::kernels(functions);
    for (versions, &(isa, function)) in kernels.flat_map(|versions| std::iter::repeat(versions).zip(versions))
    {
        // Labels are named after their function.
        let mut function = function.clone();
        function.signature.name = dispatch::version_name(versions, &function);
        lines.extend(function_lines(isa, &function, dispatch::guard_bytes(versions))?);
        for worker in named_workers(&function, &function.signature.name) {
            lines.extend(function_lines(isa, &worker, 0)?);
        }
    }
    Ok(lines.join("\n"))
}

fn function_lines(isa: X86, function: &Function, guard: usize) -> Result<Vec<String>, Diagnostic> {
    let (mut formatter, mut lines, name) = (formatter(), Vec::new(), &function.signature.name);
    let blocks = lay_out(isa, function, guard)?;
    let mut is_target = vec![false; blocks.len()];
    blocks.iter().flat_map(|block| &block.branches).for_each(|branch| is_target[branch.target] = true);
    let mut constants = BTreeSet::new();
    lines.push(format!("{name}:"));
    lines.extend((guard > 0).then(|| format!("# {guard} bytes that test the processor")));
    for (position, block) in blocks.iter().enumerate() {
        lines.extend((block.padding > 0).then(|| format!("    .nops {}", block.padding)));
        lines.extend(is_target[position].then(|| format!("{}:", block_label(function, position))));
        for (op, instruction) in &block.instructions {
            let line = format!("    {}", text(&mut formatter, instruction));
            lines.push(
                match function.instruction(*op).address().map(|address| (address.base, address.offset)) {
                    Some((Base::Constant(index), offset)) => {
                        constants.insert(index);
                        line.replace("[rip]", &format!("[rip+{}]", constant_label(function, index, offset)))
                    }
                    Some((Base::Import(import), _)) => {
                        line.replace("[rip]", &format!("[rip+{import}@GOTPCREL]"))
                    }
                    Some((Base::Worker(position), _)) => {
                        let worker = worker_symbol(name, &function.layout.workers[position as usize]);
                        line.replace("[rip]", &format!("[rip+{worker}]"))
                    }
                    Some((Base::Support(support), _)) => {
                        line.replace("[rip]", &format!("[rip+{}]", support.symbol()))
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
    Ok(lines)
}

pub(super) fn text(formatter: &mut IntelFormatter, instruction: &iced_x86::Instruction) -> String {
    let mut text = String::new();
    formatter.format(instruction, &mut text);
    if !instruction.is_vsib() || !instruction.has_op_mask() {
        return text;
    }
    // iced makes the mask of a gather or a scatter an operand, which assemblers refuse.
    let mask = formatter.format_register(instruction.op_mask());
    text.replace(&format!(", {mask},"), &format!("{{{mask}}},"))
}

pub(super) fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    options.set_number_base(NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    formatter
}
