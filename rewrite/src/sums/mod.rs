//! The passes that change how sums and products are rounded, and the one that shields compensated sums from them.
//!
//! In an e-graph, associativity would make millions of nodes of one long sum. So a sum is flattened to a
//! list of terms (`terms`), and put together again in the one order that is wanted (`regroup`).

mod butterflies;
mod compensation;
mod fuse;
mod polynomials;
mod products;
mod reassociate;
mod regroup;
mod terms;
#[cfg(test)]
mod tests;
mod zeros;

pub use compensation::keep_compensation;
pub use fuse::{fuse, has_fma};
pub use reassociate::reassociate;
pub use regroup::{Regrouping, regroup};
pub use terms::{Sums, Term};
pub use zeros::{butterflies_with_zero, is_zero};
