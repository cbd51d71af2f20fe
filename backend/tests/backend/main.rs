//! The back end against the interpreter, on every target that this processor can run.

mod arithmetic;
mod estimates;
mod harness;
mod memory;
mod neon;
mod programs;
mod quality;
mod text;
