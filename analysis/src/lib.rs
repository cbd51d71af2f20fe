//! Facts about the IR of nc: index arithmetic and dependences.

mod nesting;

pub use nesting::Nesting;
