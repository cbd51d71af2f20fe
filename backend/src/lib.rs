//! The targets of nc: selection, allocation, encoding, ELF and JIT.

mod elf;
mod image;
mod jit;

pub use elf::shared_object;
pub use image::{Fixup, FixupKind, FixupTarget, IMAGE_ALIGNMENT, Image, Symbol};
pub use jit::{Caller, Jit, Position};
