//! The source read in real numbers, against which round-off is measured.
//!
//! [`Real::apply`] is one op at a chosen precision. An [`Evaluator`] runs a whole kernel, and picks the precision itself.

mod arithmetic;
mod constants;
mod evaluate;
mod functions;
mod literal;
mod memory;
mod real;
mod settle;

pub use evaluate::{Evaluator, Lanes};
pub use literal::residual;
pub use real::Real;
pub use settle::Stop;
