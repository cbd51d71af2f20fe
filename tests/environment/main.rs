//! Rounding modes, exception flags and flushing, in compiled code on every target.

#![allow(unsafe_code)]

mod harness;
mod random;
mod stated;
