//! The `nc` command, run as a user runs it.

mod compile;
mod errors;
mod header;
mod npy;
mod opt;
mod run;
mod sandbox;
mod structs;
