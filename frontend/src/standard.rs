//! The standard library: nc source that is part of the compiler, and is read as any used file is.

use nc_dialects::{Diagnostic, FileId, Sources};

use crate::ast::{File, Import, Name};
use crate::program::Item;
use crate::spelling::not_found;
use crate::syntax::parse_file;

/// The name and text of each file, and its public functions.
const FILES: [(&str, &str, &[&str]); 4] = [
    ("<std>/fft.nc", include_str!("../std/fft.nc"), &["fft", "ifft"]),
    ("<std>/wht.nc", include_str!("../std/wht.nc"), &["wht"]),
    ("<std>/sort.nc", include_str!("../std/sort.nc"), &["sort"]),
    ("<std>/bit_reverse.nc", include_str!("../std/bit_reverse.nc"), &["bit_reverse"]),
];

pub struct Loaded {
    /// The files that were added.
    pub ids: Vec<FileId>,
    /// For each file, the functions that it imports, by each name that it may call them.
    pub imported: Vec<Vec<(String, Item)>>,
}

pub fn items() -> impl Iterator<Item = &'static str> {
    FILES.iter().flat_map(|(.., items)| items.iter().copied())
}

/// Adds to `files` those of the library that they import from.
pub fn load(files: &mut Vec<File>, sources: &mut Sources, errors: &mut Vec<Diagnostic>) -> Loaded {
    let imports: Vec<Vec<Import>> = files.iter_mut().map(|file| std::mem::take(&mut file.imports)).collect();
    let names = |import: &Import, item: &str| import.item.text == item || import.item.text == "*";
    let unknown = imports.iter().flatten().filter(|import| !items().any(|item| names(import, item)));
    errors.extend(unknown.map(|import| no_such_item(&import.item)));

    let mut loaded = Loaded { ids: Vec::new(), imported: vec![Vec::new(); files.len()] };
    for (path, text, public) in FILES {
        if !imports.iter().flatten().any(|import| public.iter().any(|item| names(import, item))) {
            continue;
        }
        let id = sources.add_built_in(path, text);
        let file = parse_file(id, text).expect("the standard library parses");
        let functions = file.functions.iter().map(|function| function.name.text.as_str()).enumerate();
        for (position, name) in functions.filter(|(_, name)| public.contains(name)) {
            let item = Item { file: files.len(), position };
            for (imports, imported) in imports.iter().zip(&mut loaded.imported) {
                imported.push((format!("std::{name}"), item));
                if imports.iter().any(|import| import.is_used && names(import, name)) {
                    imported.push((name.into(), item));
                }
            }
        }
        files.push(file);
        loaded.ids.push(id);
        loaded.imported.push(Vec::new());
    }
    loaded
}

fn no_such_item(Name { text, span }: &Name) -> Diagnostic {
    let error = not_found("the item", text, *span, items());
    Diagnostic { message: format!("the standard library has no `{text}`"), ..error }
        .note(format!("it has `{}`", items().collect::<Vec<_>>().join("`, `")))
}
