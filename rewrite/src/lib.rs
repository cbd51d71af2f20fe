//! The passes of nc that turn IR into better IR.

mod dce;
mod legalise;

pub use dce::dce;
pub use legalise::{Costs, legalise};
