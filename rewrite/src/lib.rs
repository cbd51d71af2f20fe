//! The passes of nc that turn IR into better IR.

mod bounds;
mod dce;
mod emit;
mod hoist_checks;
mod legalise;
mod normalise;
mod split;

pub use bounds::{bounds, diagnose_bounds};
pub use dce::dce;
pub use hoist_checks::hoist_checks;
pub use legalise::{Costs, legalise};
pub use normalise::normalise;
pub use split::split;
