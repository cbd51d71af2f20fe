//! The passes, checked against the interpreter.

mod indexing;
mod lanes;
mod nests;
mod overlap;
mod ranges;
