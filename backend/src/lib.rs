//! The targets of nc: selection, allocation, encoding, ELF and JIT.

mod allocate;
mod describe;
mod elf;
mod flow;
mod host;
mod image;
mod isa;
mod jit;
mod listing;
mod neon;
mod overlap;
mod passes;
mod relax;
mod schedule;
mod select;
mod shuffle;
mod sweep;
mod targets;
mod threads;
mod timing;
mod x86;

pub use describe::{FileLines, FrameRule};
pub use elf::{description_in, relocatable_object, shared_object};
pub use host::processor_name;
pub use image::{Fixup, FixupKind, FixupTarget, IMAGE_ALIGNMENT, Image, Symbol};
pub use jit::{Caller, DirectCall, FENCE, Jit, Pages, Position, Process, Registers, ThisProcess};
pub use passes::{allocate, assembly, encode, schedule, select, while_preparing};
pub use targets::{TARGET_NAMES, host_can_run, levels, target};
