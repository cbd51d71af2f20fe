//! Facts about the IR of nc: index arithmetic and dependences. Nothing here changes a function.
//!
//! [`Facts`] reads integer values as [`Poly`]s and proves inequalities between them at a given op.
//! [`Dependences`] uses it to find which accesses in a loop must keep their order.
//! [`Ranges`] bounds every value, floats included, and [`errors`] the round-off of each output.

mod assumptions;
mod claim;
mod dependence;
pub mod errors;
mod facts;
mod interval;
mod nesting;
mod poly;
mod prover;
mod ranges;

pub use assumptions::{Assumptions, choice};
pub use claim::{Claim, Clause, is_number};
pub use dependence::{Dependence, DependenceKind, Dependences, Distance, LaneLimit};
pub use facts::Facts;
pub use interval::Interval;
pub use nesting::Nesting;
pub use poly::{Monomial, Poly, gcd};
pub use ranges::{FloatRange, Range, Ranges};
