//! Writes an [`Image`](crate::Image) as an ELF file, with no linker.

mod lines;
mod relocatable;
mod shared;
mod table;
#[cfg(test)]
mod tests;
mod unwind;

use nc_dialects::machine::Architecture;
use object::elf;

pub use relocatable::relocatable_object;
pub use shared::shared_object;

/// What the ELF supplement of each architecture prescribes.
struct Conventions {
    architecture: object::Architecture,
    machine: elf::Machine,
    /// The largest size of page that a system may use.
    page: u64,
    /// The relocation that puts a symbol's address in a slot.
    import: elf::RelocationType,
    /// Those that fill the fields of unwind and line tables.
    relative32: elf::RelocationType,
    absolute32: elf::RelocationType,
    absolute64: elf::RelocationType,
}

fn conventions(architecture: Architecture) -> Conventions {
    match architecture {
        Architecture::X86_64 => Conventions {
            architecture: object::Architecture::X86_64,
            machine: elf::EM_X86_64,
            page: 4096,
            import: elf::R_X86_64_GLOB_DAT,
            relative32: elf::R_X86_64_PC32,
            absolute32: elf::R_X86_64_32,
            absolute64: elf::R_X86_64_64,
        },
        Architecture::Aarch64 => Conventions {
            architecture: object::Architecture::Aarch64,
            machine: elf::EM_AARCH64,
            page: 65536,
            import: elf::R_AARCH64_GLOB_DAT,
            relative32: elf::R_AARCH64_PREL32,
            absolute32: elf::R_AARCH64_ABS32,
            absolute64: elf::R_AARCH64_ABS64,
        },
    }
}
