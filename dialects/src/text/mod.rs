//! The IR as text, which parses back. `Display` prints a [`Function`] or a [`Module`](crate::Module).
//!
//! ```
//! let text = "\
//! numeric kernel @total(%n: size, %x: [f32; %n], %result: result f32) {
//!   %0 = const 1 : i64
//!   %1 = view<f32, @1> %x[%n] strides[%0] : i64
//!   %2 = view<f32, @0> %result : i64
//!   %3 = reduce<add> fast %n : f32 (%4: i64) {
//!     %5 = load %1[%4] : f32
//!     yield %5
//!   }
//!   store %3, %2
//!   %6 = const 0 : i32
//!   yield %6
//! }
//! ";
//! let function: nc_dialects::Function = text.parse().unwrap();
//! assert_eq!(function.to_string(), text);
//! ```
//!
//! An op takes one line: its results, its name, attributes in `<>`, an fp-model unless that is the
//! default, its operands, the types of its results, and its regions, each after its parameters.

mod parse;
mod print;
mod scanner;
mod signature;
mod spelling;

use std::str::FromStr;

pub use parse::parse;
pub(crate) use print::{Names, list};
pub(crate) use scanner::{Parsed, Scanner, error};

use crate::{Diagnostic, FileId, Function, verify};

/// The one kernel in a text, verified.
impl FromStr for Function {
    type Err = Vec<Diagnostic>;

    fn from_str(text: &str) -> Result<Function, Vec<Diagnostic>> {
        let [function] = parse(text, FileId::default())?.kernels.try_into().map_err(|kernels: Vec<_>| {
            vec![Diagnostic::new(format!("expected one kernel, found {}", kernels.len()))]
        })?;
        verify(&function).map(|()| function)
    }
}
