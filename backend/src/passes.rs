//! The passes of the back end, for whichever target a function is meant.

use nc_dialects::{Diagnostic, Function, Target};

use crate::targets::isa;

/// Turns a function whose vectors are legal and split into instructions on virtual registers.
pub fn select(function: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
    isa(target.name).and_then(|isa| crate::select::select(isa, function, target)).map_err(|error| vec![error])
}
