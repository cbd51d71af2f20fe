//! What can go wrong at an op, and where it may.

use std::collections::BTreeSet;
use std::fmt;

use nc_dialects::{Arith, two_to};

use super::Warning;
use super::bounds::Bounds;
use super::tape::{Cone, Id, Kind, Tape};

/// How many points of the inputs are tried for cancellation.
const SAMPLES: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    Overflow,
    DivisionByZero,
    Domain,
    Subnormal,
    Cancellation,
    /// Rounding may change which way the code goes, or where it writes.
    Flip,
    /// The length of a loop has no limit.
    Endless,
    /// What a loop carries is not seen to stay bounded.
    Growth,
    Bits,
    /// The compiler has solved a linear recurrence across lanes.
    Solved,
    TooLarge,
    /// The conditions of the kernel rule out every call.
    Refusal,
}

impl fmt::Display for Hazard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Hazard::Overflow => "this may overflow",
            Hazard::DivisionByZero => "this may divide by zero",
            Hazard::Domain => "an argument may be outside this function's domain",
            Hazard::Subnormal => "this may be subnormal, which loses digits and is slow on some processors",
            Hazard::Cancellation => "this may cancel most digits of values that have been rounded",
            Hazard::Flip => "rounding may change which way this goes",
            Hazard::Endless => "the length of this loop has no limit",
            Hazard::Growth => "the values or the errors that this loop carries may keep growing",
            Hazard::Solved => "this may be part of a recurrence that runs many iterations at once",
            Hazard::Bits => "this makes a float from bits",
            Hazard::TooLarge => "the kernel is too large to follow past this point",
            Hazard::Refusal => {
                "no call of this kernel writes an output and succeeds, so its bounds say nothing"
            }
        })
    }
}

/// The hazards among the ops that a value depends on.
pub fn find(tape: &mut Tape, id: Id, found: &mut BTreeSet<Warning>) {
    let mut cone = Cone::of(tape, id);
    let whole = cone.whole();
    cone.forward(&whole);
    let hazards = |cone: &Cone| -> Vec<Warning> {
        let of = |position: usize| {
            Some(Warning { span: cone.nodes[position].span, hazard: cone.locals[position].hazard? })
        };
        cone.live().into_iter().filter_map(of).filter(|warning| warning.hazard != Hazard::Flip).collect()
    };
    found.extend(hazards(&cone));
    for sample in 0..SAMPLES.min(20_000 / cone.nodes.len()) {
        let values = whole.iter().enumerate().map(|(input, &range)| pick(range, sample, input));
        cone.forward(&cone.point(&whole, values));
        let cancelling = cone.live().into_iter().filter(|&position| cancels(&cone, position));
        found.extend(
            cancelling
                .map(|position| Warning { span: cone.nodes[position].span, hazard: Hazard::Cancellation }),
        );
    }
    tape.work += cone.work;
}

/// Points that are spread evenly by turns over the values and over the binades, and that differ between inputs.
fn pick(range: Bounds, sample: usize, input: usize) -> f64 {
    let fraction = ((sample + 1) as f64 * (2.0 + input as f64 * 1.37).sqrt()).fract();
    let range = range.meet(Bounds::around(f64::MAX));
    let most = if range.high >= -range.low { range.high } else { range.low };
    let value = match sample % 2 {
        0 => range.low * (1.0 - fraction) + range.high * fraction,
        _ => most * (range.least() / range.most()).max(1e-12).powf(fraction),
    };
    value.clamp(range.low, range.high)
}

/// Whether a sum has lost half of the digits that its operands had right.
fn cancels(cone: &Cone, position: usize) -> bool {
    let (node, result) = (&cone.nodes[position], &cone.locals[position].state);
    let operands = || node.operands.iter().map(|&operand| &cone.locals[operand].state);
    let kept = || {
        two_to(-i64::from(if node.scalar.is_float() { node.scalar.digits() } else { node.scalar.bits() } / 2))
    };
    matches!(node.kind, Kind::Op(Arith::Add | Arith::Sub, rounding) if rounding.ulps > 0.0)
        && operands().any(|state| state.error > 0.0 && state.is_bounded())
        && operands().all(|state| result.exact.most() < kept() * state.exact.least())
}
