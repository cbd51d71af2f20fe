//! The front end of nc: from source text to the numeric dialect.
//!
//! `syntax` parses one file into the `ast`, `program` follows `use` and finds items by name, and `lower`
//! checks types and makes IR in one walk. All three recurse, so [`compile`] needs a large stack: with
//! 256 MiB, the `limits` are reached first.

mod ast;
mod library;
mod limits;
mod lower;
mod program;
mod spelling;
mod syntax;

use nc_dialects::{Diagnostic, FileId, FpModel, Module, Sources};

pub use library::{math_library, routines};
pub use program::read_source;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The model of code that has no `#[fp_model]`.
    pub fp_model: FpModel,
    /// Names of consts, each with the expression that replaces its value.
    pub defines: Vec<(String, String)>,
}

/// The kernels of `file`, in the numeric dialect. The files that it uses are added to `sources`.
pub fn compile(sources: &mut Sources, file: FileId, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    let program = program::load(sources, file, &options.defines, program::Origin::User)?;
    lower::lower(&program, sources, options.fp_model)
}
