//! The parts of autotuning that know nothing of programs.

mod counters;
pub mod file;
mod isolate;
mod search;

pub use counters::count_events;
pub use isolate::isolated;
pub use search::{Judge, Method, Point, Space, search};
