//! The DWARF that names the function and the source line at each address.

use std::convert::Infallible;

use gimli::write::{Address, AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Sections};
use gimli::{Encoding, Format, LineEncoding, SectionId, constants as dwarf};
use nc_dialects::Span;

use super::table::{Table, address_of};
use crate::{FileLines, Image, Symbol};

/// The version that the most tools read.
const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// The real directory would make the output depend on where nc runs.
const DIRECTORY: &str = ".";

/// One compile unit, or nothing if the image names no source.
pub(super) fn debugging_sections(image: &Image) -> Vec<Table> {
    let Some(Some(main)) = image.files.first() else { return Vec::new() };
    let mut dwarf = DwarfUnit::new(ENCODING);
    let (unit, root) = (dwarf.unit.root(), name(&main.name));
    let directory = LineString::String(DIRECTORY.into());
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), directory, None, root, None);
    let files = Files::new(image, &mut program);
    let text = |text: &str| AttributeValue::String(text.replace('\0', "?").into());
    for (attribute, value) in [
        (dwarf::DW_AT_producer, text(concat!("nc ", env!("CARGO_PKG_VERSION")))),
        // Kernels are called as C functions, and this gives debuggers C's expressions.
        (dwarf::DW_AT_language, AttributeValue::Language(dwarf::DW_LANG_C99)),
        (dwarf::DW_AT_name, text(&main.name)),
        (dwarf::DW_AT_comp_dir, text(DIRECTORY)),
        (dwarf::DW_AT_low_pc, AttributeValue::Address(Address::Symbol { symbol: 0, addend: 0 })),
        (dwarf::DW_AT_high_pc, AttributeValue::Udata(image.code.len() as u64)),
    ] {
        dwarf.unit.get_mut(unit).set(attribute, value);
    }
    for (symbol, is_exported) in image.functions() {
        let entry = dwarf.unit.add(unit, dwarf::DW_TAG_subprogram);
        let entry = dwarf.unit.get_mut(entry);
        entry.set(dwarf::DW_AT_name, text(&symbol.name));
        entry.set(dwarf::DW_AT_external, AttributeValue::Flag(is_exported));
        entry.set(dwarf::DW_AT_low_pc, AttributeValue::Address(address_of(symbol)));
        entry.set(dwarf::DW_AT_high_pc, AttributeValue::Udata(symbol.size as u64));
        if let Some((file, line)) = files.locate(symbol.span) {
            entry.set(dwarf::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            entry.set(dwarf::DW_AT_decl_line, AttributeValue::Udata(line));
            add_sequence(&mut program, symbol, &files);
        }
    }
    dwarf.unit.line_program = program;

    let (mut sections, mut tables) = (Sections::new(Table::new(SectionId::DebugInfo)), Vec::new());
    dwarf.write(&mut sections).expect("every offset fits 32 bits");
    let Ok(()) = sections.for_each_mut(|id, table| {
        table.id = id;
        tables.extend((!table.bytes().is_empty()).then(|| table.clone()));
        Ok::<(), Infallible>(())
    });
    tables
}

/// The rows of one function. The first is its declaration, which also covers any prologue.
fn add_sequence(program: &mut LineProgram, symbol: &Symbol, files: &Files) {
    let spans = [(0, symbol.span)].into_iter().chain(symbol.lines.iter().copied());
    let mut rows: Vec<_> = spans.filter_map(|(offset, span)| Some((offset, files.locate(span)?))).collect();
    rows.dedup_by_key(|&mut (_, place)| place);
    program.begin_sequence(Some(address_of(symbol)));
    for (offset, (file, line)) in rows {
        let row = program.row();
        (row.address_offset, row.file, row.line) = (offset as u64, file, line);
        // A breakpoint on the function then comes before any check can leave it.
        row.prologue_end = offset == 0;
        program.generate_row();
    }
    program.end_sequence(symbol.size as u64);
}

/// The image's files, with their numbers in the line table.
struct Files<'i>(Vec<Option<(FileId, &'i FileLines)>>);

impl<'i> Files<'i> {
    fn new(image: &'i Image, program: &mut LineProgram) -> Files<'i> {
        let directory = program.default_directory();
        let mut add = |file: &'i FileLines| (program.add_file(name(&file.name), directory, None), file);
        Files(image.files.iter().map(|file| file.as_ref().map(&mut add)).collect())
    }

    fn locate(&self, span: Span) -> Option<(FileId, u64)> {
        let (id, file) = self.0.get(span.file.0 as usize).filter(|_| span != Span::default())?.as_ref()?;
        Some((*id, file.line(span)))
    }
}

/// DWARF cannot hold an empty name or a NUL, which only a caller of the library can give.
fn name(path: &str) -> LineString {
    LineString::String(if path.is_empty() { "?".into() } else { path.replace('\0', "?").into() })
}
