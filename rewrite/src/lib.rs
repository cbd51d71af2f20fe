//! The passes of nc that turn IR into better IR.

mod addresses;
mod algebra;
mod bounds;
mod dce;
mod egraph;
mod emit;
mod expand_math;
mod hoist_checks;
mod in_place;
mod integers;
mod legalise;
mod merge_stores;
mod networks;
mod normalise;
mod overlap;
mod permute;
mod promote;
mod quotients;
mod ranges;
mod reorder_sums;
mod scratch;
mod split;
mod sums;
mod threads;
mod timing;
mod unroll;
mod vectorise;
mod windows;

pub use addresses::addresses;
pub use algebra::{algebra, extremes, identities, proved_identities};
pub use bounds::{bounds, diagnose_bounds};
pub use dce::dce;
pub use expand_math::expand_math;
pub use hoist_checks::hoist_checks;
pub use in_place::in_place;
pub use integers::{narrow, spread, totals};
pub use legalise::{Costs, legalise};
pub use merge_stores::merge_stores;
pub use networks::networks;
pub use normalise::normalise;
pub use overlap::overlap;
pub use permute::permutes;
pub use promote::promote;
pub use quotients::quotients;
pub use ranges::{apply_ranges, settle_declared_ranges};
pub use reorder_sums::reorder_sums;
pub use scratch::{diagnose_heap, scratch};
pub use split::split;
pub use sums::{fuse, keep_compensation, reassociate};
pub use threads::{fit_chunks, prove_independence, share_loops};
pub use unroll::unroll;
pub use vectorise::{
    diagnose_scalar_loops, schedule_nests, schedule_nests_by_chance, untangle, vectorise, vectorise_plainly,
};
pub use windows::windows;
