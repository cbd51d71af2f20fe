//! The front end of nc: from source text to the numeric dialect.

use std::path::Path;

use nc_dialects::{Diagnostic, FileId, FpModel, Module, Sources};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The model of code that has no `#[fp_model]`.
    pub fp_model: FpModel,
    /// Names of consts, each with the expression that replaces its value.
    pub defines: Vec<(String, String)>,
}

/// The kernels of `file`, in the numeric dialect.
pub fn compile(_: &mut Sources, _: FileId, _: &Options) -> Result<Module, Vec<Diagnostic>> {
    Err(vec![Diagnostic::new("compiling source text is not supported yet")])
}

/// Reads a file into `sources`, under its path.
pub fn read_source(path: &Path, sources: &mut Sources) -> Result<FileId, Diagnostic> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| Diagnostic::new(format!("cannot read `{}`: {error}", path.display())))?;
    Ok(sources.add(path.display().to_string(), text))
}
