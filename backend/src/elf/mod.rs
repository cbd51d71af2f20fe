//! Writes an [`Image`](crate::Image) as an ELF file, with no linker.

mod shared;
#[cfg(test)]
mod tests;

use nc_dialects::machine::Architecture;
use object::elf;

pub use shared::shared_object;

/// What the ELF supplement of each architecture prescribes.
struct Conventions {
    machine: elf::Machine,
    /// The largest size of page that a system may use.
    page: u64,
    /// The relocation that puts a symbol's address in a slot.
    import: elf::RelocationType,
}

fn conventions(architecture: Architecture) -> Conventions {
    match architecture {
        Architecture::X86_64 => {
            Conventions { machine: elf::EM_X86_64, page: 4096, import: elf::R_X86_64_GLOB_DAT }
        }
        Architecture::Aarch64 => {
            Conventions { machine: elf::EM_AARCH64, page: 65536, import: elf::R_AARCH64_GLOB_DAT }
        }
    }
}
