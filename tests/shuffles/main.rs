//! Vector IR of any length goes through `split` and the back end, and must do what the interpreter does.
//! Transforms and rearrangements in nc source go through every pass, and must give what their definitions do.

mod counts;
mod fields;
mod idioms;
mod kernel;
mod library;
mod permutes;
mod programs;
mod rearrangements;
mod source;
