//! Scalar replacement: keeps elements of arrays in SSA values, so that loads and stores go.
//!
//! Stores may move past checks, since the outputs of a call that fails after entry are unspecified.

mod cells;
mod log;
mod places;
mod redundant;
mod thread;

use nc_dialects::{Control, Function, Kind, Memory, Op};

use places::Places;

/// Each gives `None` if it finds nothing to do.
const STEPS: [fn(&Places) -> Option<Function>; 3] =
    [cells::keep_in_values, redundant::forward_loads, redundant::remove_overwritten_stores];

/// One step makes work for another, as when a load that goes was the index of the next.
const MAX_ROUNDS: usize = 4;

pub fn promote(function: &Function) -> Function {
    // These hide what is read and written. They first appear when scratch is lowered, after this pass.
    let is_opaque =
        |op: Op| matches!(function[op].kind, Kind::Control(Control::Attempt) | Kind::Memory(Memory::Call(_)));
    let mut improved = None;
    if !function.ops_within(function.body).into_iter().any(is_opaque) {
        let mut steps = STEPS.iter().cycle().take(MAX_ROUNDS * STEPS.len());
        loop {
            let places = Places::new(improved.as_ref().unwrap_or(function));
            let Some(next) = steps.by_ref().take(STEPS.len()).find_map(|step| step(&places)) else { break };
            improved = Some(next);
        }
    }
    improved.unwrap_or_else(|| function.clone())
}
