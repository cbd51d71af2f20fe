//! What keeps a loop out of lanes whatever it carries: ops that cannot be widened, and dependences.

use std::cell::LazyCell;

use nc_analysis::{Dependences, Facts};
use nc_dialects::{Control, Function, Kind, Memory, Obstacle, Op, Status};

use super::verdicts::recurrence;

/// The ops in a loop, if all of them can run in lanes.
pub(super) fn supported_ops(function: &Function, op: Op, allows_loops: bool) -> Result<Vec<Op>, Obstacle> {
    if function[op].kind == Control::While.into() {
        return Err(Obstacle::at(function, op, "it has no index"));
    } else if let Kind::Control(Control::For(attributes)) = function[op].kind {
        if attributes.exits_early {
            return Err(Obstacle::at(
                function,
                op,
                "whether it stops early depends on what earlier iterations did",
            ));
        }
        if function.integer(function[op].operands[2]) != Some(1) {
            return Err(Obstacle::at(function, op, "its step has not been normalised"));
        }
    }
    let ops = function.ops_within(function[op].regions[0]);
    let mut failure: Option<Status> = None;
    let fails_by_choice = LazyCell::new(|| {
        function.statuses_in(&function[op].regions).iter().any(|status| status.0 >= Status::FAIL_BASE)
    });
    for &inner in &ops {
        let reason = match &function[inner].kind {
            Kind::Control(Control::For(_) | Control::While | Control::Reduce(_))
            | Kind::Memory(Memory::Alloc | Memory::View(_))
                if allows_loops =>
            {
                continue;
            }
            kind if kind.is_loop() => "it holds another loop",
            // Lanes fail in the order of their checks and not of their iterations, so they must agree.
            Kind::Control(Control::Check(status)) if *failure.get_or_insert(*status) != *status => {
                "it can fail with more than one status"
            }
            Kind::Const(_) | Kind::Arith(_) | Kind::Control(Control::If | Control::Check(_)) => continue,
            Kind::Control(Control::Watch(_)) if *fails_by_choice => {
                "the iterations after one that fails must not be checked"
            }
            Kind::Control(Control::Shield(_) | Control::Unshield | Control::Watch(_)) => continue,
            Kind::Memory(Memory::Load | Memory::Store) => continue,
            _ => "each iteration has a scratch array of its own",
        };
        return Err(Obstacle::at(function, inner, reason));
    }
    Ok(ops)
}

pub(super) fn lanes_allowed(function: &Function, facts: &Facts, op: Op) -> Result<u32, Obstacle> {
    let Some(limit) = Dependences::new(facts, op).max_lanes() else { return Ok(u32::MAX) };
    if limit.lanes < 2 {
        return Err(recurrence(function, limit.cause));
    }
    Ok(limit.lanes.try_into().unwrap_or(u32::MAX))
}
