//! The front end of nc: from source text to the numeric dialect.
//!
//! `syntax` parses one file into the `ast`, as `fpcore` does for that format, `program` follows `use` and finds items by name, and `lower`
//! checks types and makes IR in one walk. All three recurse, so [`compile`] needs a large stack: with
//! 256 MiB, the `limits` are reached first.

mod ast;
mod fp_words;
mod fpcore;
mod library;
mod limits;
mod lower;
mod options;
mod program;
mod spelling;
mod standard;
mod syntax;

use nc_dialects::{Diagnostic, FileId, Module, Sources};

pub use fp_words::fp_model;
pub use fpcore::is_fpcore;
pub use library::{compile_own, math_library, routines};
pub use options::Options;
pub use program::read_source;

/// The kernels of `file`, in the numeric dialect. The files that it uses are added to `sources`.
pub fn compile(sources: &mut Sources, file: FileId, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    compile_with_warnings(sources, file, options).map(|(module, _)| module)
}

/// As [`compile`], with the reason for each part of an FPCore file that has been left out. If no core is left, those
/// are the errors.
pub fn compile_with_warnings(
    sources: &mut Sources,
    file: FileId,
    options: &Options,
) -> Result<(Module, Vec<Diagnostic>), Vec<Diagnostic>> {
    options.check().map_err(|error| vec![error])?;
    lower(program::load(sources, file, &options.defines, program::Origin::User, None)?, sources, options)
}

/// Some of the kernels that [`compile`] has made of the first file of `sources`, with the same `defines`. It reads no
/// file, and its spans point into `sources`.
pub fn compile_again(
    sources: &Sources,
    options: &Options,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Module, Vec<Diagnostic>> {
    let mut copy = Sources::default();
    let file = copy.add(&sources.files()[0].name, &sources.files()[0].text);
    let mut program = program::load(&mut copy, file, &options.defines, program::Origin::User, Some(sources))?;
    program.files[0].kernels.retain(|kernel| is_wanted(&kernel.name.text));
    lower(program, &copy, options).map(|(module, _)| module)
}

fn lower(
    mut program: program::Program,
    sources: &Sources,
    options: &Options,
) -> Result<(Module, Vec<Diagnostic>), Vec<Diagnostic>> {
    program.files[0].kernels.iter_mut().for_each(|kernel| kernel.ftz |= options.ftz);
    let mut skipped = std::mem::take(&mut program.files[0].skipped);
    let module = lower::lower(&program, sources, options, &mut skipped)?;
    skipped.sort_by_key(|warning| warning.labels[0].0);
    skipped.truncate(lower::MOST_ERRORS);
    if module.kernels.is_empty() && !skipped.is_empty() { Err(skipped) } else { Ok((module, skipped)) }
}
