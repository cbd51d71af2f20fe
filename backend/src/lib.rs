//! The targets of nc: selection, allocation, encoding, ELF and JIT.

mod image;

pub use image::{Architecture, Fixup, FixupKind, FixupTarget, IMAGE_ALIGNMENT, Image, Symbol};
