//! Vector IR of any length goes through `split` and the back end, and must do what the interpreter does.

mod counts;
mod fields;
mod idioms;
mod kernel;
mod permutes;
mod programs;
