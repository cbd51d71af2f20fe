//! Joins the blocks of functions into an image. dynasmrt resolves the branches between them.

use dynasmrt::relocations::{Relocation, RelocationKind, RelocationSize};
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler};
use nc_dialects::machine::Architecture;
use nc_dialects::{Diagnostic, Function};

use super::blocks::lay_out;
use super::{X86, frame};
use crate::image::Pool;
use crate::{Fixup, FixupKind, IMAGE_ALIGNMENT, Image, describe};

const BREAKPOINT: u8 = 0xcc;

/// The recommended `nop` of each length.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

pub(crate) fn assemble(functions: &[(X86, &Function)]) -> Result<Image, Diagnostic> {
    let mut image = Image { architecture: Architecture::X86_64, ..Image::default() };
    let mut assembler = VecAssembler::<X64Relocation>::new(0);
    let mut pool = Pool::default();
    for &(isa, function) in functions {
        assembler.align(IMAGE_ALIGNMENT, BREAKPOINT);
        let (start, blocks) = (assembler.offset().0, lay_out(isa, function)?);
        let labels: Vec<_> = blocks.iter().map(|_| assembler.new_dynamic_label()).collect();
        let mut starts = Vec::new();
        for (block, &label) in blocks.iter().zip(&labels) {
            for first in (0..block.padding).step_by(NOPS.len()) {
                assembler.extend(NOPS[(block.padding - first).min(NOPS.len()) - 1]);
            }
            assembler.dynamic_label(label);
            let origin = assembler.offset().0;
            starts.extend(block.starts.iter().map(|&(op, start)| (op, origin + start)));
            for reference in &block.references {
                let target = pool.target(&mut image, function, reference.base, reference.offset);
                let kind = FixupKind::Relative32 { origin: origin + reference.end };
                image.fixups.push(Fixup { offset: origin + reference.field, kind, target });
            }
            assembler.extend(&block.bytes);
            for branch in &block.branches {
                let size = if branch.is_far { RelocationSize::DWord } else { RelocationSize::Byte };
                assembler.extend(branch.opcode().iter().chain(&[0; 4][..size as usize]));
                let relocation = X64Relocation::from_size(RelocationKind::Relative, size);
                assembler.dynamic_relocation(labels[branch.target], 0, size as u8, 0, relocation);
            }
        }
        image.kernels.push(describe::symbol::<X86>(
            function,
            start..assembler.offset().0,
            &starts,
            frame::steps,
        ));
    }
    image.code = assembler
        .finalize()
        .map_err(|error| Diagnostic::new(format!("a branch cannot be encoded: {error}")))?;
    Ok(image)
}
