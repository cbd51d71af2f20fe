//! Compiled kernels, before they have an address: what the ELF writer and the JIT both start from.

use nc_dialects::machine::Architecture;

/// What the start of the code and of the data is aligned to.
pub const IMAGE_ALIGNMENT: usize = 64;

/// The bytes of one entry in the table of imported addresses.
pub(crate) const IMPORT_BYTES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub architecture: Architecture,
    /// Position-independent instructions, and nothing else.
    pub code: Vec<u8>,
    /// Read-only constants.
    pub data: Vec<u8>,
    pub kernels: Vec<Symbol>,
    /// The functions of the C library that the code calls.
    pub imports: Vec<&'static str>,
    pub fixups: Vec<Fixup>,
}

/// Where a kernel lies in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub offset: usize,
    pub size: usize,
}

/// A field of an instruction that depends on how far from the code the data or the imports lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where the field starts in the code.
    pub offset: usize,
    pub kind: FixupKind,
    pub target: FixupTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// Four bytes that hold the distance to the target from this offset in the code. On x86-64 that is
    /// the end of the instruction.
    Relative32 { origin: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupTarget {
    /// This offset in the data.
    Data(usize),
    /// The slot that holds the address of the import at this position.
    Import(usize),
}

/// The addresses of an image's parts, from any common base.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub code: usize,
    pub data: usize,
    pub imports: usize,
}

impl Image {
    /// The slot for a function of the C library, which is imported if it was not before.
    pub fn import(&mut self, name: &'static str) -> FixupTarget {
        FixupTarget::Import(self.imports.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.imports.push(name);
            self.imports.len() - 1
        }))
    }

    /// The code, with every fix-up made.
    pub(crate) fn placed_code(&self, placement: Placement) -> Vec<u8> {
        let mut code = self.code.clone();
        for fixup in &self.fixups {
            let target = match fixup.target {
                FixupTarget::Data(offset) => placement.data + offset,
                FixupTarget::Import(position) => placement.imports + position * IMPORT_BYTES,
            };
            match fixup.kind {
                FixupKind::Relative32 { origin } => {
                    let distance = target as i64 - (placement.code + origin) as i64;
                    let distance = i32::try_from(distance).expect("an image is smaller than 2 GiB");
                    code[fixup.offset..][..4].copy_from_slice(&distance.to_le_bytes());
                }
            }
        }
        code
    }
}
