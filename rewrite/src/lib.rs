//! The passes of nc that turn IR into better IR.

mod dce;

pub use dce::dce;
