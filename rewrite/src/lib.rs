//! The passes of nc that turn IR into better IR.

mod addresses;
mod algebra;
mod bounds;
mod dce;
mod egraph;
mod emit;
mod hoist_checks;
mod in_place;
mod legalise;
mod merge_stores;
mod normalise;
mod permute;
mod promote;
mod reorder_sums;
mod scratch;
mod split;
mod sums;
mod unroll;
mod vectorise;

pub use addresses::addresses;
pub use algebra::algebra;
pub use bounds::{bounds, diagnose_bounds};
pub use dce::dce;
pub use hoist_checks::hoist_checks;
pub use in_place::in_place;
pub use legalise::{Costs, legalise};
pub use merge_stores::merge_stores;
pub use normalise::normalise;
pub use permute::permutes;
pub use promote::promote;
pub use reorder_sums::reorder_sums;
pub use scratch::{diagnose_heap, scratch};
pub use split::split;
pub use sums::{fuse, keep_compensation, reassociate};
pub use unroll::unroll;
pub use vectorise::{Obstacle, Verdict, vectorise, vectorise_with_verdicts};
