//! Writes an [`Image`](crate::Image) as an ELF file, with no linker.

mod lines;
mod relocatable;
mod shared;
mod table;
#[cfg(test)]
mod tests;
mod unwind;

use nc_dialects::machine::Architecture;
use object::{Object, ObjectSection, elf};

pub use relocatable::relocatable_object;
pub use shared::shared_object;

const DESCRIPTION: &str = ".nc.kernels";

/// The [descriptions](crate::Image::description) in a shared object.
pub fn description_in(bytes: &[u8]) -> Result<&[u8], String> {
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(bytes)
        .map_err(|cause| format!("it is damaged, or no library: {cause}"))?;
    if file.kind() != object::ObjectKind::Dynamic {
        return Err("it is not a shared object".into());
    }
    let section = file
        .section_by_name(DESCRIPTION)
        .ok_or("it does not describe any kernels; compile it again with this nc")?;
    section.data().map_err(|cause| format!("it is damaged: {cause}"))
}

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
