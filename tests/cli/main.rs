//! The `nc` command, run as a user runs it.

mod analyze;
mod compile;
mod controls;
mod debugging;
mod environment;
mod errors;
mod explain;
mod fp_checks;
mod fpcore;
mod header;
mod integers;
mod large;
mod npy;
mod objects;
mod opt;
mod permutes;
mod precision;
mod processors;
mod ranges;
mod run;
mod sandbox;
mod structs;
mod symbols;
mod threads;
mod toolchain;
