//! Compiles the kernels in `tests/kernels` to shared objects, for each model and each target, and
//! checks what they compute. [`directives`] says how to write such a file.
//!
//! `NC_KERNELS=traps,strides:zip` selects files, or kernels in them, and `NC_TARGETS=sse2,avx2` targets.

#![allow(unsafe_code)]

mod cases;
mod check;
mod compiled;
mod damaged;
mod directives;
mod far_elements;
mod files;
mod overlap;
mod snapshots;
mod verdicts;
