//! Compiles the kernels in `tests/kernels` to shared objects, for each model and each target, and
//! checks what they compute. [`directives`] says how to write such a file.
//!
//! `NC_KERNELS=traps,strides:zip` selects files, or kernels in them, and `NC_DIRECTORY` names another
//! directory of them. [`nc_testing`] has the variables that choose targets and emulators.

#![allow(unsafe_code)]

mod batches;
mod cases;
mod check;
mod compiled;
mod damaged;
mod directives;
mod far_elements;
mod files;
mod fusion;
mod models;
mod nests;
mod overlap;
mod rewrites;
mod snapshots;
mod verdicts;
