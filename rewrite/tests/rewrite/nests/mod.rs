//! The passes that copy loops and move accesses.

mod outlines;
mod promote;
mod random;
mod unroll;
