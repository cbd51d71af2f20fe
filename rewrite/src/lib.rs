//! The passes of nc that turn IR into better IR.

mod addresses;
mod bounds;
mod dce;
mod emit;
mod hoist_checks;
mod legalise;
mod merge_stores;
mod normalise;
mod promote;
mod reorder_sums;
mod scratch;
mod split;
mod unroll;
mod vectorise;

pub use addresses::addresses;
pub use bounds::{bounds, diagnose_bounds};
pub use dce::dce;
pub use hoist_checks::hoist_checks;
pub use legalise::{Costs, legalise};
pub use merge_stores::merge_stores;
pub use normalise::normalise;
pub use promote::promote;
pub use reorder_sums::reorder_sums;
pub use scratch::scratch;
pub use split::split;
pub use unroll::unroll;
pub use vectorise::{Obstacle, Verdict, vectorise, vectorise_with_verdicts};
