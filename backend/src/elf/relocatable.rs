//! A relocatable object. Its code is position-independent and finds the C library through the global offset
//! table, so it links into any kind of program or library.

use gimli::write::RelocationTarget;
use nc_dialects::machine::Architecture;
use object::write::{Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use super::table::Table;
use super::{conventions, lines, unwind};
use crate::{Fixup, FixupKind, FixupTarget, IMAGE_ALIGNMENT, Image};

/// The bytes of an object file that defines the image's kernels.
pub fn relocatable_object(image: &Image) -> Vec<u8> {
    write(image).expect("each relocation is one of the architecture's own")
}

fn write(image: &Image) -> object::write::Result<Vec<u8>> {
    let mut object =
        Object::new(BinaryFormat::Elf, conventions(image.architecture).architecture, Endianness::Little);
    let code = object.section_id(StandardSection::Text);
    object.set_section_data(code, &image.code[..], IMAGE_ALIGNMENT as u64);
    let data = object.section_id(StandardSection::ReadOnlyData);
    object.set_section_data(data, &image.data[..], IMAGE_ALIGNMENT as u64);
    let state = object.section_id(StandardSection::UninitializedData);
    object.append_section_bss(state, image.state_bytes as u64, IMAGE_ALIGNMENT as u64);
    let description = object.add_section(Vec::new(), super::DESCRIPTION.into(), SectionKind::Other);
    object.set_section_data(description, &image.description[..], 1);
    // Without this, the linker gives the whole program an executable stack.
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);

    if image.architecture == Architecture::Aarch64 {
        // This marks instructions, among which the linker works around the errata of some processors.
        let (kind, scope, section) =
            (SymbolKind::Label, SymbolScope::Compilation, SymbolSection::Section(code));
        object.add_symbol(Symbol { kind, scope, section, ..function("$x") });
    }
    for (symbol, is_exported) in image.functions() {
        let scope = if is_exported { SymbolScope::Dynamic } else { SymbolScope::Compilation };
        let (value, size, section) = (symbol.offset as u64, symbol.size as u64, SymbolSection::Section(code));
        object.add_symbol(Symbol { value, size, scope, section, ..function(&symbol.name) });
    }
    let imports: Vec<SymbolId> = image.imports.iter().map(|name| object.add_symbol(function(name))).collect();
    for fixup in &image.fixups {
        let (symbol, offset) = match fixup.target {
            FixupTarget::Code(offset) => (object.section_symbol(code), offset as i64),
            FixupTarget::Data(offset) => (object.section_symbol(data), offset as i64),
            FixupTarget::Import(position) => (imports[position], 0),
            FixupTarget::State(offset) => (object.section_symbol(state), offset as i64),
        };
        let (r_type, bias) = relocation(fixup);
        let (flags, addend) = (RelocationFlags::Elf { r_type }, offset + bias);
        object.add_relocation(code, Relocation { offset: fixup.offset as u64, symbol, addend, flags })?;
    }
    if let Some(offset) = image.finaliser() {
        let list = object.add_section(Vec::new(), b".fini_array".into(), SectionKind::Data);
        object.section_mut(list).flags =
            SectionFlags::Elf { sh_type: elf::SHT_FINI_ARRAY, sh_flags: elf::SHF_ALLOC | elf::SHF_WRITE };
        object.append_section_data(list, &[0; 8], 8);
        let (symbol, flags) = (
            object.section_symbol(code),
            RelocationFlags::Elf { r_type: conventions(image.architecture).absolute64 },
        );
        object.add_relocation(list, Relocation { offset: 0, symbol, addend: offset as i64, flags })?;
    }
    let mut tables = lines::debugging_sections(image);
    tables.push(unwind::frames(image));
    add_tables(&mut object, &tables, code, image.architecture)?;
    object.write()
}

/// A global function that is defined elsewhere.
fn function(name: &str) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}

/// The relocation that makes a fix-up, and what it has to add to the target.
fn relocation(fixup: &Fixup) -> (elf::RelocationType, i64) {
    let is_import = matches!(fixup.target, FixupTarget::Import(_));
    let r_type = match (fixup.kind, is_import) {
        (FixupKind::Relative32 { origin }, _) => {
            let r_type = if is_import { elf::R_X86_64_GOTPCREL } else { elf::R_X86_64_PC32 };
            return (r_type, fixup.offset as i64 - origin as i64);
        }
        (FixupKind::Page, true) => elf::R_AARCH64_ADR_GOT_PAGE,
        (FixupKind::Page, false) => elf::R_AARCH64_ADR_PREL_PG_HI21,
        (FixupKind::AddPageOffset, true) => unreachable!("an import's slot is loaded straight from its page"),
        (FixupKind::AddPageOffset, false) => elf::R_AARCH64_ADD_ABS_LO12_NC,
        (FixupKind::LoadPageOffset { .. }, true) => elf::R_AARCH64_LD64_GOT_LO12_NC,
        (FixupKind::LoadPageOffset { bytes }, false) => [
            elf::R_AARCH64_LDST8_ABS_LO12_NC,
            elf::R_AARCH64_LDST16_ABS_LO12_NC,
            elf::R_AARCH64_LDST32_ABS_LO12_NC,
            elf::R_AARCH64_LDST64_ABS_LO12_NC,
            elf::R_AARCH64_LDST128_ABS_LO12_NC,
        ][bytes.ilog2() as usize],
    };
    (r_type, 0)
}

fn add_tables(
    object: &mut Object,
    tables: &[Table],
    code: SectionId,
    architecture: Architecture,
) -> object::write::Result<()> {
    let mut add = |table: &Table| {
        let is_loaded = table.id == gimli::SectionId::EhFrame;
        let (kind, alignment) =
            if is_loaded { (SectionKind::ReadOnlyData, 8) } else { (SectionKind::Debug, 1) };
        let section = object.add_section(Vec::new(), table.id.name().into(), kind);
        object.append_section_data(section, table.bytes(), alignment);
        section
    };
    let sections: Vec<SectionId> = tables.iter().map(&mut add).collect();
    let conventions = conventions(architecture);
    for (table, &section) in tables.iter().zip(&sections) {
        for field in &table.relocations {
            let target = match field.target {
                RelocationTarget::Symbol(_) => code,
                RelocationTarget::Section(id) => {
                    sections[tables
                        .iter()
                        .position(|table| table.id == id)
                        .expect("what is pointed into is not empty")]
                }
            };
            let r_type = match (field.eh_pe, field.size) {
                (Some(_), _) => conventions.relative32,
                (None, 4) => conventions.absolute32,
                (None, _) => conventions.absolute64,
            };
            let (symbol, flags) = (object.section_symbol(target), RelocationFlags::Elf { r_type });
            object.add_relocation(
                section,
                Relocation { offset: field.offset as u64, symbol, addend: field.addend, flags },
            )?;
        }
    }
    Ok(())
}
