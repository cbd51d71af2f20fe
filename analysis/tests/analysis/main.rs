//! The analyses, on their own. The tests of the passes also check each fact against the interpreter.

mod dependence;
mod poly;
mod ranges;
