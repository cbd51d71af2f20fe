//! Joins the blocks of functions into an image. dynasmrt resolves the branches between them.

use dynasmrt::relocations::{Relocation, RelocationKind, RelocationSize};
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler};
use nc_dialects::machine::Architecture;
use nc_dialects::{Diagnostic, Function};

use super::blocks::lay_out;
use super::dispatch::{self, Dispatch};
use super::{X86, frame};
use crate::image::Pool;
use crate::threads::named_workers;
use crate::{Fixup, FixupKind, IMAGE_ALIGNMENT, Image, Symbol, describe};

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

pub(super) type Assembler = VecAssembler<X64Relocation>;

/// The image of these functions. Neighbours of one name are a kernel's versions, the lowest level first.
pub(crate) fn assemble(functions: &[(X86, &Function)]) -> Result<Image, Diagnostic> {
    let image = Image { architecture: Architecture::X86_64, ..Image::default() };
    let mut writer = Writer { image, code: Assembler::new(0), pool: Pool::default() };
    let mut dispatch = Dispatch::new(functions, &mut writer);
    dispatch::kernels(functions).try_for_each(|versions| dispatch.kernel(&mut writer, versions))?;
    dispatch.finish(&mut writer)?;
    let code = writer.code.finalize();
    let code = code.map_err(|error| Diagnostic::new(format!("a branch cannot be encoded: {error}")))?;
    Ok(Image { code, ..writer.image })
}

pub(super) struct Writer {
    /// All but its code.
    pub image: Image,
    pub code: Assembler,
    pool: Pool,
}

impl Writer {
    /// Moves on to where a function may start.
    pub fn align(&mut self) -> usize {
        self.code.align(IMAGE_ALIGNMENT, BREAKPOINT);
        self.code.offset().0
    }

    /// Appends the workers of a function that has this symbol, and gives where each starts.
    pub fn workers(&mut self, isa: X86, function: &Function, symbol: &str) -> Result<Vec<usize>, Diagnostic> {
        let append = |worker: &Function| {
            let start = self.align();
            let symbol = self.function(isa, worker, start, &[])?;
            self.image.locals.push(symbol);
            Ok(start)
        };
        named_workers(function, symbol).iter().map(append).collect()
    }

    /// Appends a function whose workers start at these offsets, and describes the code from `start` to its end.
    pub fn function(
        &mut self,
        isa: X86,
        function: &Function,
        start: usize,
        workers: &[usize],
    ) -> Result<Symbol, Diagnostic> {
        let Writer { image, code: assembler, pool } = self;
        let blocks = lay_out(isa, function, assembler.offset().0 - start)?;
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
                let target = pool.target(image, function, workers, reference.base, reference.offset);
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
        Ok(describe::symbol::<X86>(function, start..assembler.offset().0, &starts, frame::steps))
    }
}
