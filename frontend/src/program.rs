//! The files of one compilation, and the items that each of them can name.

use std::io::Read;
use std::path::{Path, PathBuf};

use nc_dialects::{Diagnostic, FileId, SourceFile, Sources, Span};
use rustc_hash::FxHashMap;

use crate::ast::{File, Name, TypeKind};
use crate::limits::SOURCE_SIZE;
use crate::spelling::nearest;
use crate::syntax::{parse_expression, parse_file};
use crate::{fpcore, library, standard};

/// The file being compiled comes first.
pub struct Program {
    pub files: Vec<File>,
    pub origin: Origin,
    /// Those of the standard library, which come last.
    standard: Vec<FileId>,
    /// For each file, the items of each namespace that it can name. Several of one name are ambiguous.
    visible: Vec<[FxHashMap<String, Vec<Item>>; 3]>,
}

/// Where the files come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    /// The math library.
    Library,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Function,
    Const,
    Type,
}

/// A position in one file's list of functions, constants or aliases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub file: usize,
    pub position: usize,
}

impl Namespace {
    const ALL: [Namespace; 3] = [Namespace::Function, Namespace::Const, Namespace::Type];

    fn names(self, file: &File) -> Vec<&Name> {
        match self {
            Namespace::Function => file.functions.iter().map(|item| &item.name).collect(),
            Namespace::Const => file.constants.iter().map(|item| &item.name).collect(),
            Namespace::Type => file.aliases.iter().map(|item| &item.name).collect(),
        }
    }
}

/// Reads a file into `sources`, under its path.
pub fn read_source(path: &Path, sources: &mut Sources) -> Result<FileId, Diagnostic> {
    let refuse = |cause: String| Diagnostic::new(format!("cannot read `{}`: {cause}", path.display()));
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(SOURCE_SIZE.most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(error.to_string()))?;
    if bytes.len() > SOURCE_SIZE.most {
        return Err(refuse(SOURCE_SIZE.message()));
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        refuse(format!("line {} is not UTF-8", valid.split(|&byte| byte == b'\n').count()))
    })?;
    // With bare CRs left in, the first comment would swallow the rest of the file.
    Ok(sources.add(path.display().to_string(), text.replace("\r\n", "\n").replace('\r', "\n")))
}

impl Origin {
    /// The same for all paths to one file.
    fn identity(self, path: &Path) -> PathBuf {
        match self {
            Origin::User => path.canonicalize().unwrap_or_else(|_| path.into()),
            Origin::Library => path.into(),
        }
    }

    fn read(self, path: &Path, sources: &mut Sources) -> Result<FileId, Diagnostic> {
        match self {
            Origin::User => read_source(path, sources),
            Origin::Library => match library::text(path) {
                Some(text) => Ok(sources.add(path.display().to_string(), text)),
                None => Err(Diagnostic::new(format!("the library has no file `{}`", path.display()))),
            },
        }
    }
}

/// Parses `root` and, once each, every file that it reaches by `use`. Those that are among the files read
/// `earlier` keep the text that they had.
pub fn load(
    sources: &mut Sources,
    root: FileId,
    defines: &[(String, String)],
    origin: Origin,
    earlier: Option<&Sources>,
) -> Result<Program, Vec<Diagnostic>> {
    let identity = |path: &Path| origin.identity(path);
    let mut positions = FxHashMap::from_iter([(identity(Path::new(&sources.get(root).name)), 0)]);
    let (mut queue, mut files, mut uses, mut errors) = (vec![root], Vec::new(), Vec::new(), Vec::new());
    while let Some(&id) = queue.get(files.len()) {
        let SourceFile { name, text, .. } = sources.get(id);
        let parsed = if id == root && fpcore::is_fpcore(name) {
            Ok(fpcore::parse_file(id, text))
        } else {
            parse_file(id, text)
        };
        let file = parsed.unwrap_or_else(|found| {
            errors.extend(found);
            File::default()
        });
        let mut used = Vec::new();
        for target in &file.uses {
            let path: PathBuf = Path::new(&sources.get(id).name).with_file_name(&target.text);
            if let Some(&position) = positions.get(&identity(&path)) {
                used.push(position);
                continue;
            }
            let known =
                earlier.into_iter().flat_map(Sources::files).find(|file| Path::new(&file.name) == path);
            match known
                .map(|file| Ok(sources.add(&file.name, &file.text)))
                .unwrap_or_else(|| origin.read(&path, sources))
            {
                Ok(new) => {
                    positions.insert(identity(&path), queue.len());
                    used.push(queue.len());
                    queue.push(new);
                }
                Err(error) => errors.push(error.label(target.span, "used here")),
            }
        }
        errors.extend(duplicates(&file));
        files.push(file);
        uses.push(used);
    }
    if errors.is_empty() {
        errors.extend(
            defines
                .iter()
                .filter_map(|(name, value)| define(&mut files, sources, name, value).err())
                .flatten(),
        );
    }
    let standard::Loaded { ids, imported } = standard::load(&mut files, sources, &mut errors);
    if !errors.is_empty() {
        return Err(errors);
    }
    uses.resize(files.len(), Vec::new());
    let visible = (0..files.len())
        .map(|file| Namespace::ALL.map(|space| visible(&files, &uses, &imported, file, space)));
    Ok(Program { visible: visible.collect(), files, origin, standard: ids })
}

/// An error for each name that is given twice where once is allowed.
fn duplicates(file: &File) -> Vec<Diagnostic> {
    let mut lists = Vec::from(Namespace::ALL.map(|space| space.names(file)));
    lists.push(file.kernels.iter().map(|kernel| &kernel.name).collect());
    for alias in &file.aliases {
        if let TypeKind::Struct(_, fields) = &alias.ty.kind {
            lists.push(fields.iter().map(|field| &field.name).collect());
        }
    }
    for routine in file.kernels.iter().chain(&file.functions) {
        let parameters = routine.parameters.iter().map(|parameter| &parameter.name);
        lists.push(routine.generics.iter().chain(parameters).filter(|name| name.text != "_").collect());
    }
    let mut errors = Vec::new();
    for names in lists {
        let mut seen = FxHashMap::default();
        for Name { text, span } in names {
            if let Some(first) = seen.insert(text, *span) {
                let error = Diagnostic::new(format!("`{text}` is defined twice"));
                errors.push(error.label(*span, "defined again here").label(first, "first defined here"));
            }
        }
    }
    errors
}

/// Gives every const of this name the value from the command line.
fn define(files: &mut [File], sources: &mut Sources, name: &str, value: &str) -> Result<(), Vec<Diagnostic>> {
    let names = || files.iter().flat_map(|file| &file.constants).map(|constant| constant.name.text.as_str());
    if !names().any(|known| known == name) {
        let error = Diagnostic::new(format!("`-D {name}={value}` names no const"));
        return Err(vec![match nearest(name, names()) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")),
            None => error.help(format!("`-D` overrides an item such as `const {name} = …;`")),
        }]);
    }
    let value = parse_expression(sources.add(format!("-D {name}"), value), value)?;
    let constants = files.iter_mut().flat_map(|file| &mut file.constants);
    constants
        .filter(|constant| constant.name.text == name)
        .for_each(|constant| constant.value = value.clone());
    Ok(())
}

/// A file's own items hide those that it imports. Both hide those of the files that it uses, which hide those
/// of the files that they use.
fn visible(
    files: &[File],
    uses: &[Vec<usize>],
    imported: &[Vec<(String, Item)>],
    file: usize,
    space: Namespace,
) -> FxHashMap<String, Vec<Item>> {
    let mut found = FxHashMap::default();
    let (mut reached, mut ring) = (vec![false; files.len()], vec![file]);
    while !ring.is_empty() {
        ring.retain(|&file| !std::mem::replace(&mut reached[file], true));
        let mut equally_near: FxHashMap<String, Vec<Item>> = FxHashMap::default();
        for &file in &ring {
            for (position, name) in space.names(&files[file]).into_iter().enumerate() {
                equally_near.entry(name.text.clone()).or_default().push(Item { file, position });
            }
            for (name, item) in imported[file].iter().filter(|_| space == Namespace::Function) {
                let items = equally_near.entry(name.clone()).or_default();
                if items.iter().all(|other| other != item && other.file != file) {
                    items.push(*item);
                }
            }
        }
        for (name, items) in equally_near {
            found.entry(name).or_insert(items);
        }
        ring = ring.iter().flat_map(|&file| &uses[file]).copied().collect();
    }
    found
}

impl Program {
    /// The item that `name`, written at `span` in `file`, stands for.
    pub fn find(
        &self,
        file: usize,
        space: Namespace,
        name: &str,
        span: Span,
    ) -> Result<Option<Item>, Diagnostic> {
        match self.visible[file][space as usize].get(name).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[item]) => Ok(Some(item)),
            Some(items) => {
                let error = Diagnostic::new(format!("`{name}` is ambiguous"))
                    .label(span, "more than one used file has it");
                let defined = |item: &Item| space.names(&self.files[item.file])[item.position].span;
                Err(items.iter().fold(error, |error, item| error.label(defined(item), "defined here")))
            }
        }
    }

    pub fn is_standard(&self, span: Span) -> bool {
        self.standard.contains(&span.file)
    }

    pub fn names(&self, file: usize, space: Namespace) -> impl Iterator<Item = &str> {
        self.visible[file][space as usize].keys().map(String::as_str)
    }
}
