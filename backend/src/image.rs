//! Compiled kernels, before they have an address: what the ELF writer and the JIT both start from.

use nc_dialects::machine::{Architecture, Base, Constant};
use nc_dialects::{Function, Span, Support, THREAD_FUNCTIONS};
use rustc_hash::FxHashMap;

use crate::{FileLines, FrameRule};

/// What the start of the code and of the data is aligned to.
pub const IMAGE_ALIGNMENT: usize = 64;

/// The file of the OpenMP runtime.
pub(crate) const THREAD_LIBRARY: &str = "libgomp.so.1";

/// The bytes of one entry in the table of imported addresses.
pub(crate) const IMPORT_BYTES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub architecture: Architecture,
    /// Position-independent instructions, and nothing else.
    pub code: Vec<u8>,
    /// Read-only constants.
    pub data: Vec<u8>,
    /// How many writable bytes the code needs. They start as zeros, and are aligned like the data.
    pub state_bytes: usize,
    pub kernels: Vec<Symbol>,
    /// The functions that only the image's own code reaches.
    pub locals: Vec<Symbol>,
    /// The functions of the C library and the OpenMP runtime that the code calls.
    pub imports: Vec<&'static str>,
    pub fixups: Vec<Fixup>,
    /// The files that spans point into. Without them, an ELF file gets no line table.
    pub files: Vec<Option<FileLines>>,
    /// What an ELF file says of its kernels, in a section that is not loaded.
    pub description: Vec<u8>,
}

/// Where a kernel lies in the code, and what debuggers and unwinders need to know of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub offset: usize,
    pub size: usize,
    /// Where the source declares it.
    pub span: Span,
    /// The source of the instructions from each offset on. These offsets count from the symbol's own.
    pub lines: Vec<(usize, Span)>,
    /// The rules that hold from each offset on. Code that leaves the stack alone needs none.
    pub unwind: Vec<(usize, FrameRule)>,
}

/// A field of an instruction that depends on how far from the code the data or the imports lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where the field starts in the code. On AArch64, where its instruction does.
    pub offset: usize,
    pub kind: FixupKind,
    pub target: FixupTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// Four bytes that hold the distance to the target from this offset in the code. On x86-64 that is
    /// the end of the instruction.
    Relative32 { origin: usize },
    /// An AArch64 `adrp`, which gives the target's 4 KiB page.
    Page,
    /// An AArch64 `add` of the target's offset in its page.
    AddPageOffset,
    /// An AArch64 load of so many bytes, at the target's offset in its page. The target is aligned to them.
    LoadPageOffset { bytes: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupTarget {
    /// This offset in the data.
    Data(usize),
    /// This offset in the code.
    Code(usize),
    /// The slot that holds the address of the import at this position.
    Import(usize),
    /// This offset in the writable bytes.
    State(usize),
}

/// The addresses of an image's parts, from any common base that is a multiple of 4 KiB.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub code: usize,
    pub data: usize,
    pub imports: usize,
    pub state: usize,
}

impl Image {
    /// The slot for a function of the C library, which is imported if it was not before.
    pub fn import(&mut self, name: &'static str) -> FixupTarget {
        FixupTarget::Import(self.imports.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.imports.push(name);
            self.imports.len() - 1
        }))
    }

    /// Whether the code calls the OpenMP runtime.
    pub fn has_threads(&self) -> bool {
        self.imports.iter().any(|name| THREAD_FUNCTIONS.contains(name))
    }

    /// Where the function starts that runs when the library is unloaded, if there is one.
    pub(crate) fn finaliser(&self) -> Option<usize> {
        self.locals.iter().find(|symbol| symbol.name == Support::Exit.symbol()).map(|symbol| symbol.offset)
    }

    /// Every function in the code and whether it is exported, the local ones first as ELF lists them.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (&Symbol, bool)> {
        self.locals.iter().map(|local| (local, false)).chain(self.kernels.iter().map(|kernel| (kernel, true)))
    }

    /// The code, with every fix-up made.
    pub(crate) fn placed_code(&self, placement: Placement) -> Vec<u8> {
        let mut code = self.code.clone();
        for fixup in &self.fixups {
            let target = match fixup.target {
                FixupTarget::Code(offset) => placement.code + offset,
                FixupTarget::Data(offset) => placement.data + offset,
                FixupTarget::Import(position) => placement.imports + position * IMPORT_BYTES,
                FixupTarget::State(offset) => placement.state + offset,
            };
            let distance = |from: usize, to: usize| {
                i32::try_from(to as i64 - from as i64).expect("an image is smaller than 2 GiB") as u32
            };
            let page_offset = target as u32 & 0xfff;
            let (mask, bits) = match fixup.kind {
                FixupKind::Relative32 { origin } => (u32::MAX, distance(placement.code + origin, target)),
                FixupKind::Page => {
                    let pages = distance((placement.code + fixup.offset) >> 12, target >> 12);
                    (3 << 29 | 0x7ffff << 5, (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5)
                }
                FixupKind::AddPageOffset => (0xfff << 10, page_offset << 10),
                FixupKind::LoadPageOffset { bytes } => {
                    assert!(page_offset.is_multiple_of(bytes.into()), "a load's target is aligned");
                    (0xfff << 10, (page_offset / u32::from(bytes)) << 10)
                }
            };
            let field = code[fixup.offset..].first_chunk_mut().expect("a fix-up lies in the code");
            *field = (u32::from_le_bytes(*field) & !mask | bits).to_le_bytes();
        }
        code
    }
}

/// Where the constants of functions are in an image's data. Equal ones share a place.
#[derive(Default)]
pub(crate) struct Pool(FxHashMap<Constant, usize>);

impl Pool {
    /// What a function's constant or import stands for, once the image has it, or one of the workers that start
    /// at these offsets.
    pub fn target(
        &mut self,
        image: &mut Image,
        function: &Function,
        workers: &[usize],
        base: Base,
        offset: i32,
    ) -> FixupTarget {
        let constant = match base {
            Base::Constant(index) => &function.layout.constants[index as usize],
            Base::Worker(position) => return FixupTarget::Code(workers[position as usize]),
            // The choice of a level has the first of them.
            Base::Support(Support::State(bytes)) => {
                image.state_bytes = IMAGE_ALIGNMENT + bytes as usize;
                return FixupTarget::State(IMAGE_ALIGNMENT);
            }
            Base::Support(support) => {
                let callee = image.kernels.iter().find(|symbol| symbol.name == support.symbol());
                return FixupTarget::Code(callee.expect("support code comes before its callers").offset);
            }
            Base::Import(name) => return image.import(name),
            Base::Register(_) | Base::Slot(_) | Base::Arguments => unreachable!("it needs no fix-up"),
        };
        let start = *self.0.entry(constant.clone()).or_insert_with(|| {
            let start = image.data.len().next_multiple_of(constant.alignment as usize);
            image.data.resize(start, 0);
            image.data.extend_from_slice(&constant.bytes);
            start
        });
        FixupTarget::Data(start.wrapping_add_signed(offset as isize))
    }
}
