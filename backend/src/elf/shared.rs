//! A shared object. Every address equals its offset in the file, and there are three segments:
//!
//! | access | sections |
//! |---|---|
//! | read | the headers, `.gnu.hash`, `.dynsym`, `.dynstr`, `.rela.dyn`, `.rodata`, `.eh_frame_hdr`, `.eh_frame` |
//! | read, execute | `.text` |
//! | read, and write until it is loaded | `.dynamic`, `.got`; and on the next page `.bss`, which stays writable |
//!
//! The debugging sections, the description of the kernels and the symbol table follow, and are not loaded.

use object::write::StringId;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::table::Table;
use super::{Conventions, conventions, lines, unwind};
use crate::image::{IMPORT_BYTES, Placement, THREAD_LIBRARY};
use crate::{IMAGE_ALIGNMENT, Image, Symbol};

const C_LIBRARY: &[u8] = b"libc.so.6";
const SEGMENTS: usize = 7;
const SYMBOL_BYTES: u64 = 24;
const RELOCATION_BYTES: u64 = 24;
const BLOOM_SHIFT: u32 = 6;

/// An entry of no length ends `.eh_frame`.
const LAST_FRAME_BYTES: u64 = 4;

/// The bytes of a library that exports the image's kernels.
pub fn shared_object(image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    let written = Plan::new(image, &mut writer).and_then(|plan| plan.write(&mut writer));
    written.expect("symbol names are identifiers, and the file is far below the limits of ELF");
    bytes
}

/// A section that [`Writer`] has no methods for.
struct Section {
    name: StringId,
    index: SectionIndex,
    address: u64,
    size: u64,
}

impl Section {
    fn reserve(writer: &mut Writer, name: &'static str, size: u64, alignment: u64) -> Section {
        let (name, index) = (writer.add_section_name(name.as_bytes()), writer.reserve_section_index());
        Section { name, index, address: writer.reserve(size, alignment), size }
    }

    fn end(&self) -> u64 {
        self.address + self.size
    }

    fn header(&self, writer: &Writer, access: elf::SectionFlags, alignment: usize) -> SectionHeader {
        SectionHeader {
            sh_name: writer.section_name_offset(Some(self.name)),
            sh_type: elf::SHT_PROGBITS,
            sh_flags: elf::SHF_ALLOC | access,
            sh_addr: self.address,
            sh_offset: self.address,
            sh_size: self.size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: alignment as u64,
            sh_entsize: 0,
        }
    }
}

/// Where everything goes. The writer needs all of it before the first byte.
struct Plan<'i> {
    image: &'i Image,
    conventions: Conventions,
    /// In the order of their buckets, as the hash table demands.
    exports: Vec<&'i Symbol>,
    /// Of the hash table, and also the words of its Bloom filter.
    buckets: u32,
    hash: u64,
    symbols: u64,
    strings: u64,
    relocations: Section,
    data: Section,
    frame_index: Section,
    frames: (Section, Table),
    code: Section,
    dynamic: u64,
    dynamic_entries: Vec<(elf::DynamicTag, u64)>,
    imports: Section,
    /// It takes no room in the file.
    state: Section,
    debugging: Vec<(Section, Table)>,
    description: Section,
    /// Of each of the image's functions.
    names: Vec<StringId>,
}

impl<'i> Plan<'i> {
    fn new(image: &'i Image, writer: &mut Writer<'i>) -> object::write::Result<Plan<'i>> {
        let conventions = conventions(image.architecture);
        let buckets = image.kernels.len().next_power_of_two() as u32;
        let mut exports: Vec<&Symbol> = image.kernels.iter().collect();
        exports.sort_by_key(|symbol| elf::gnu_hash(symbol.name.as_bytes()) % buckets);
        writer.reserve_null_dynamic_symbol_index();
        for name in image.imports.iter().copied().chain(exports.iter().map(|symbol| &*symbol.name)) {
            writer.add_dynamic_string(name.as_bytes());
            writer.reserve_dynamic_symbol_index();
        }
        let import_count = image.imports.len() as u64;
        let library = (import_count > 0).then(|| writer.add_dynamic_string(C_LIBRARY));
        let runtime = image.has_threads().then(|| writer.add_dynamic_string(THREAD_LIBRARY.as_bytes()));

        writer.reserve_file_header();
        writer.reserve_program_headers(SEGMENTS as u32);
        writer.reserve_gnu_hash_section_index();
        let hash = writer.reserve_gnu_hash(buckets, buckets, exports.len() as u32);
        writer.reserve_dynsym_section_index();
        let symbols = writer.reserve_dynsym();
        writer.reserve_dynstr_section_index();
        let strings = writer.reserve_dynstr()?;
        let relocations = Section::reserve(writer, ".rela.dyn", import_count * RELOCATION_BYTES, 8);
        let data = Section::reserve(writer, ".rodata", image.data.len() as u64, IMAGE_ALIGNMENT as u64);
        let table = unwind::frames(image);
        let frame_index =
            Section::reserve(writer, ".eh_frame_hdr", unwind::index(&table, [0; 3]).len() as u64, 4);
        let frames =
            (Section::reserve(writer, ".eh_frame", table.bytes().len() as u64 + LAST_FRAME_BYTES, 8), table);
        let code = Section::reserve(writer, ".text", image.code.len() as u64, conventions.page);

        let mut dynamic_entries = vec![
            (elf::DT_GNU_HASH, hash),
            (elf::DT_SYMTAB, symbols),
            (elf::DT_SYMENT, SYMBOL_BYTES),
            (elf::DT_STRTAB, strings),
            (elf::DT_STRSZ, writer.dynstr_len().into()),
        ];
        if runtime.is_some() {
            // Idle threads wait inside the runtime, and would crash if closing this library unloaded it.
            dynamic_entries.extend([
                (elf::DT_NEEDED, writer.dynamic_string_offset(runtime).into()),
                (elf::DT_FLAGS_1, elf::DF_1_NODELETE.0),
            ]);
        }
        if library.is_some() {
            dynamic_entries.extend([
                (elf::DT_NEEDED, writer.dynamic_string_offset(library).into()),
                (elf::DT_RELA, relocations.address),
                (elf::DT_RELASZ, relocations.size),
                (elf::DT_RELAENT, RELOCATION_BYTES),
            ]);
        }
        dynamic_entries.extend(image.finaliser().map(|offset| (elf::DT_FINI, code.address + offset as u64)));
        dynamic_entries.push((elf::DT_NULL, 0));
        writer.reserve(0, conventions.page);
        writer.reserve_dynamic_section_index();
        let dynamic = writer.reserve_dynamic(dynamic_entries.len());
        let imports =
            Section::reserve(writer, ".got", import_count * IMPORT_BYTES as u64, IMPORT_BYTES as u64);
        let state = Section {
            address: imports.end().next_multiple_of(conventions.page),
            size: image.state_bytes as u64,
            ..Section::reserve(writer, ".bss", 0, 1)
        };
        let debugging = (lines::debugging_sections(image).into_iter())
            .map(|table| (Section::reserve(writer, table.id.name(), table.bytes().len() as u64, 1), table))
            .collect();
        let description = Section::reserve(writer, super::DESCRIPTION, image.description.len() as u64, 1);
        let names = reserve_symbol_table(image, writer, code.index)?;
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(Plan {
            image,
            conventions,
            exports,
            buckets,
            hash,
            symbols,
            strings,
            relocations,
            data,
            frame_index,
            frames,
            code,
            dynamic,
            dynamic_entries,
            imports,
            state,
            debugging,
            description,
            names,
        })
    }

    fn write(&self, writer: &mut Writer<'i>) -> object::write::Result<()> {
        writer.write_file_header(&FileHeader {
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            e_type: elf::ET_DYN,
            e_machine: self.conventions.machine,
            e_entry: 0,
            e_flags: Default::default(),
        })?;
        writer.write_align_program_headers();
        self.segments().iter().for_each(|segment| writer.write_program_header(segment));
        self.write_symbols(writer);
        writer.pad_until(self.relocations.address);
        for position in 0..self.image.imports.len() {
            let r_offset = self.imports.address + (position * IMPORT_BYTES) as u64;
            let slot =
                Rel { r_offset, r_sym: position as u32 + 1, r_type: self.conventions.import, r_addend: 0 };
            writer.write_relocation(true, &slot);
        }
        let [code, data, imports, state] =
            [&self.code, &self.data, &self.imports, &self.state].map(|section| section.address as usize);
        writer.pad_until(self.data.address);
        writer.write(&self.image.data);
        let addresses = [self.frame_index.address, self.frames.0.address, self.code.address];
        writer.pad_until(self.frame_index.address);
        writer.write(&unwind::index(&self.frames.1, addresses));
        self.write_table(writer, &self.frames);
        writer.pad_until(self.code.address);
        writer.write(&self.image.placed_code(Placement { code, data, imports, state }));
        writer.pad_until(self.dynamic);
        self.dynamic_entries.iter().try_for_each(|&(tag, value)| writer.write_dynamic(tag, value))?;
        writer.pad_until(self.imports.end());
        self.debugging.iter().for_each(|table| self.write_table(writer, table));
        writer.write(&self.image.description);
        self.write_symbol_table(writer);
        writer.write_shstrtab();
        self.write_section_headers(writer);
        Ok(())
    }

    fn write_table(&self, writer: &mut Writer, (section, table): &(Section, Table)) {
        writer.pad_until(section.address);
        writer.write(&table.placed(section.address, self.code.address));
    }

    fn segments(&self) -> [ProgramHeader; SEGMENTS] {
        let page = self.conventions.page;
        let segment = |p_type, p_flags, start: u64, end: u64, p_align| {
            let size = end - start;
            ProgramHeader {
                p_type,
                p_flags,
                p_offset: start,
                p_vaddr: start,
                p_paddr: start,
                p_filesz: size,
                p_memsz: size,
                p_align,
            }
        };
        // The loader protects only whole pages.
        let whole_pages = |header: ProgramHeader| ProgramHeader {
            p_memsz: header.p_memsz.next_multiple_of(page),
            ..header
        };
        let (read, writable) = (elf::PF_R, elf::PF_R | elf::PF_W);
        [
            segment(elf::PT_LOAD, read, 0, self.frames.0.end(), page),
            segment(elf::PT_LOAD, read | elf::PF_X, self.code.address, self.code.end(), page),
            ProgramHeader {
                p_memsz: self.state.end() - self.dynamic,
                ..segment(elf::PT_LOAD, writable, self.dynamic, self.imports.end(), page)
            },
            segment(elf::PT_DYNAMIC, writable, self.dynamic, self.imports.address, 8),
            whole_pages(segment(elf::PT_GNU_RELRO, read, self.dynamic, self.imports.end(), 1)),
            segment(elf::PT_GNU_EH_FRAME, read, self.frame_index.address, self.frame_index.end(), 4),
            // Without this, loading the library asks for an executable stack.
            segment(elf::PT_GNU_STACK, writable, 0, 0, 16),
        ]
    }

    fn write_symbols(&self, writer: &mut Writer<'i>) {
        let first_export = 1 + self.image.imports.len() as u32;
        let hash = |position: u32| elf::gnu_hash(self.exports[position as usize].name.as_bytes());
        writer.write_gnu_hash(
            first_export,
            BLOOM_SHIFT,
            self.buckets,
            self.buckets,
            self.exports.len() as u32,
            hash,
        );
        writer.write_null_dynamic_symbol();
        let imports = self.image.imports.iter().map(|&name| (name, None, 0, 0));
        let exports = self.exports.iter().map(|&symbol| {
            (
                &*symbol.name,
                Some(self.code.index.0),
                self.code.address + symbol.offset as u64,
                symbol.size as u64,
            )
        });
        for (name, section, st_value, st_size) in imports.chain(exports) {
            writer.write_dynamic_symbol(&Sym {
                section,
                st_name: writer.dynamic_string_offset(Some(writer.get_dynamic_string(name.as_bytes()))),
                st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
                st_other: Default::default(),
                st_shndx: elf::SHN_UNDEF,
                st_value,
                st_size,
            });
        }
        writer.write_dynstr();
    }

    /// It names the functions that are not exported too, for debuggers and profilers.
    fn write_symbol_table(&self, writer: &mut Writer<'i>) {
        writer.write_null_symbol();
        for ((symbol, is_exported), &name) in self.image.functions().zip(&self.names) {
            let binding = if is_exported { elf::STB_GLOBAL } else { elf::STB_LOCAL };
            writer.write_symbol(&Sym {
                section: Some(self.code.index.0),
                st_name: writer.string_offset(Some(name)),
                st_info: elf::SymbolInfo::new(binding, elf::STT_FUNC),
                st_other: Default::default(),
                st_shndx: elf::SHN_UNDEF,
                st_value: self.code.address + symbol.offset as u64,
                st_size: symbol.size as u64,
            });
        }
        writer.write_strtab();
    }

    /// The loader needs none of these; `ld`, `objdump` and debuggers do.
    fn write_section_headers(&self, writer: &mut Writer) {
        writer.write_null_section_header();
        writer.write_gnu_hash_section_header(self.hash);
        writer.write_dynsym_section_header(self.symbols, 1);
        writer.write_dynstr_section_header(self.strings);
        let sh_link = writer.dynsym_index().0;
        let plain = self.relocations.header(writer, elf::SHF_ALLOC, 8);
        writer.write_section_header(&SectionHeader {
            sh_type: elf::SHT_RELA,
            sh_link,
            sh_entsize: RELOCATION_BYTES,
            ..plain
        });
        writer.write_section_header(&self.data.header(writer, elf::SHF_ALLOC, IMAGE_ALIGNMENT));
        writer.write_section_header(&self.frame_index.header(writer, elf::SHF_ALLOC, 4));
        writer.write_section_header(&self.frames.0.header(writer, elf::SHF_ALLOC, 8));
        writer.write_section_header(&self.code.header(writer, elf::SHF_EXECINSTR, IMAGE_ALIGNMENT));
        writer.write_dynamic_section_header(self.dynamic);
        writer.write_section_header(&self.imports.header(writer, elf::SHF_WRITE, IMPORT_BYTES));
        let plain = self.state.header(writer, elf::SHF_WRITE, IMAGE_ALIGNMENT);
        writer.write_section_header(&SectionHeader { sh_type: elf::SHT_NOBITS, ..plain });
        for section in self.debugging.iter().map(|(section, _)| section).chain([&self.description]) {
            let loaded = section.header(writer, elf::SHF_ALLOC, 1);
            writer.write_section_header(&SectionHeader {
                sh_flags: Default::default(),
                sh_addr: 0,
                ..loaded
            });
        }
        writer.write_symtab_section_header(1 + self.image.locals.len() as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

fn reserve_symbol_table<'i>(
    image: &'i Image,
    writer: &mut Writer<'i>,
    code: SectionIndex,
) -> object::write::Result<Vec<StringId>> {
    let mut names = Vec::new();
    writer.reserve_null_symbol_index();
    for (symbol, _) in image.functions() {
        names.push(writer.add_string(symbol.name.as_bytes()));
        writer.reserve_symbol_index(Some(code));
    }
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab().map(|()| names)
}
