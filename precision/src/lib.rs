//! Chooses the type of each float in a kernel: the cheapest mix that is proved to keep its promises.
//!
//! `graph` puts the values into groups that share a type, and `scales` gives each group the place of its binary point.
//! `probe` measures how far each rounding moves the outputs, and `prices` what each type costs. From those `model`
//! makes an integer linear program. Its errors are estimates, so `search` writes each solution out with `retype`, has
//! the full analysis judge that, and solves again with more room or less.

mod budget;
mod decisions;
mod graph;
mod model;
mod plan;
mod prices;
mod probe;
mod retype;
mod scales;
mod search;
mod untouched;

use nc_analysis::errors::Report;
use nc_dialects::{Diagnostic, Function, Signature, Target, Verdict};

pub use decisions::Decision;
pub use search::tune;

/// The types to choose from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Palette {
    Float,
    Fixed,
    Mixed,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub palette: Palette,
    /// For the outputs with no promise: an error of this part of their range is as bad as the untuned kernel's whole
    /// time, if the part is 1 over this.
    pub weight: Option<f64>,
}

/// What tuning needs of the rest of the compiler. Each function comes with its constants traced.
pub trait Compiler {
    fn target(&self) -> &Target;

    /// Bounds for the code that the passes would make of it.
    fn analyse(&self, kernel: &Function) -> Result<Report, Vec<Diagnostic>>;

    /// What they would make of its loops.
    fn verdicts(&self, kernel: &Function) -> Result<Vec<Verdict>, Vec<Diagnostic>>;

    /// A kernel with these parameters that does nothing, but for the checks on entry.
    fn entry(&self, signature: &Signature) -> Function;
}

#[derive(Clone, Debug)]
pub struct Tuned {
    /// With its constants traced, and its ranges still only declared. They have to be checked.
    pub kernel: Function,
    pub report: Report,
    /// That of the kernel as it is written.
    pub untuned: Report,
    pub decisions: Vec<Decision>,
}

/// Why a kernel has not been tuned.
#[derive(Debug)]
pub enum Refusal {
    /// It has no promise, and no weight was given. This is what holds of it untuned.
    NoGoal(Box<Report>),
    /// Not even the widest types keep its promises. This is what holds with them.
    OutOfReach(Box<Report>),
    Errors(Vec<Diagnostic>),
}

impl From<Vec<Diagnostic>> for Refusal {
    fn from(errors: Vec<Diagnostic>) -> Refusal {
        Refusal::Errors(errors)
    }
}
