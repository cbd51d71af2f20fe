//! Functions as assembly text, in GNU's syntax.

use std::collections::BTreeSet;

use nc_dialects::machine::{Architecture, Base};
use nc_dialects::{Diagnostic, Function};

use super::blocks::{Branch, Test, lay_out};
use super::expand::Reference;
use crate::FixupKind;
use crate::listing::{block_label, constant_label, constant_lines};
use crate::threads::{named_workers, worker_symbol};

pub(crate) fn listing(functions: &[&Function]) -> Result<String, Diagnostic> {
    let mut lines = Vec::new();
    let with_workers = functions.iter().flat_map(|&function| {
        [vec![function.clone()], named_workers(function, &function.signature.name)].concat()
    });
    for function in &with_workers.collect::<Vec<Function>>() {
        let blocks = lay_out(function)?;
        let targets: BTreeSet<usize> =
            blocks.iter().flat_map(|block| &block.branches).map(|branch| branch.target).collect();
        let mut constants = BTreeSet::new();
        lines.extend(["    .balign 4".into(), format!("{}:", function.signature.name)]);
        for (position, block) in blocks.iter().enumerate() {
            lines.extend((0..block.padding).map(|_| "    nop".into()));
            lines
                .extend(targets.contains(&position).then(|| format!("{}:", block_label(function, position))));
            for (_, step) in &block.steps {
                if let Some(Reference { base: Base::Constant(index), .. }) = step.reference {
                    constants.insert(index);
                }
                let symbol = step.reference.map(|reference| symbol(function, reference));
                lines.push(format!("    {}", step.filled.text(symbol.as_deref())));
            }
            lines.extend(block.branches.iter().map(|branch| branch_text(function, branch)));
        }
        lines.extend(constants.into_iter().flat_map(|index| constant_lines(function, index)));
        lines.push(String::new());
    }
    Ok(lines.join("\n"))
}

fn symbol(function: &Function, Reference { base, offset, kind }: Reference) -> String {
    let is_page = kind == FixupKind::Page;
    match base {
        Base::Constant(index) => {
            format!("{}{}", if is_page { "" } else { ":lo12:" }, constant_label(function, index, offset))
        }
        Base::Worker(position) => {
            let worker = worker_symbol(&function.signature.name, &function.layout.workers[position as usize]);
            format!("{}{worker}", if is_page { "" } else { ":lo12:" })
        }
        Base::Support(support) => format!("{}{}", if is_page { "" } else { ":lo12:" }, support.symbol()),
        Base::Import(name) => format!("{}{name}", if is_page { ":got:" } else { ":got_lo12:" }),
        Base::Register(_) | Base::Slot(_) | Base::Arguments => unreachable!("it needs no fix-up"),
    }
}

fn branch_text(function: &Function, branch: &Branch) -> String {
    let target = block_label(function, branch.target);
    match branch.test {
        None => format!("    b {target}"),
        Some(test) if branch.is_far => format!("    {} .+8\n    b {target}", test_text(test.opposite())),
        Some(test) => format!("    {} {target}", test_text(test)),
    }
}

/// All of a conditional branch but its target.
fn test_text(test: Test) -> String {
    match test {
        Test::Flags(condition) => condition.after("b").to_string(),
        Test::Register { register, bit, is_zero } => {
            let name = register.number().and_then(|number| {
                Architecture::Aarch64.register_name(register.class, number, register.bytes)
            });
            let (name, sense) = (name.expect("the function is allocated"), if is_zero { "z" } else { "nz" });
            bit.map_or_else(|| format!("cb{sense} {name},"), |bit| format!("tb{sense} {name}, #{bit},"))
        }
    }
}
