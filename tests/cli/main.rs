//! The `nc` command, run as a user runs it.

mod compile;
mod debugging;
mod errors;
mod header;
mod large;
mod npy;
mod objects;
mod opt;
mod processors;
mod run;
mod sandbox;
mod structs;
mod symbols;
mod toolchain;
