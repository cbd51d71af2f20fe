//! Which loops gain from an interior, and which of their values it has to settle.

use nc_analysis::{Facts, choice};
use nc_dialects::{Control, Definition, Demand, For, Function, Kind, Memory, Op, Space, Target, Value};
use rustc_hash::FxHashSet;

use crate::vectorise::{length, widest_streaming_lane};

/// What the indices in a loop are computed from. If it holds others, only the indices along which their lanes
/// may lie count, and the bounds of the innermost.
pub fn for_addresses(facts: &Facts, looped: Op) -> FxHashSet<Value> {
    let (function, nesting) = (facts.function(), facts.nesting());
    let ops: Vec<Op> = function.ops_in(&function[looped].regions).collect();
    let inner: Vec<Op> = ops.iter().copied().filter(|&op| function[op].kind.is_loop()).collect();
    let mut pending = Vec::new();
    let stores = ops.iter().filter(|&&op| function[op].kind == Memory::Store.into());
    let written: FxHashSet<Space> = stores.filter_map(|&op| function.space(op)).collect();
    for &op in &ops {
        // A recurrence through memory can be carried in a value only if its load always runs.
        if inner.is_empty()
            && function[op].kind == Memory::Load.into()
            && function.space(op).is_some_and(|space| written.contains(&space))
        {
            pending.extend(
                nesting
                    .enclosing(op)
                    .take_while(|&outer| outer != looped)
                    .map(|branch| function[branch].operands[0]),
            );
        }
        if let Some((_, indices)) = function.indexed_access(op) {
            let mut moving = indices.iter().rev().filter(|&&index| function.constant(index).is_none());
            match nesting.innermost_loop(op) {
                _ if inner.is_empty() => pending.extend(indices),
                Some(around) if around != looped => {
                    pending.extend(moving.next().filter(|&&index| nesting.defines(around, index)));
                }
                _ => {}
            }
        }
    }
    let innermost = inner.iter().filter(|&&op| !inner.iter().any(|&other| nesting.contains(op, other)));
    let counted = innermost.filter(|&&op| function[op].kind != Control::While.into());
    pending.extend(counted.flat_map(|&op| function[op].operands.iter().take(2)));
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if nesting.defines(looped, value) && found.insert(value) {
            pending.extend(sources(function, looped, value));
        }
    }
    found
}

fn sources(function: &Function, looped: Op, value: Value) -> Vec<Value> {
    if let Some((condition, [if_true, if_false])) = choice(function, value) {
        return vec![condition, if_true, if_false];
    }
    match function.definition(value) {
        Definition::Result(op, _) if matches!(function[op].kind, Kind::Arith(_)) => {
            function[op].operands.to_vec()
        }
        Definition::Parameter(region, position @ 1..) if region == function[looped].regions[0] => {
            vec![function[region].yields[position - 1]]
        }
        Definition::Result(..) | Definition::Parameter(..) => Vec::new(),
    }
}

/// How many iterations run together under masks on the index, if the loop runs in lanes and may be long.
pub fn granule(facts: &Facts, looped: Op, target: &Target) -> Option<u32> {
    let data = &facts.function()[looped];
    let granule = match data.kind {
        Kind::Control(Control::For(For { demand: Demand::Lanes(_), .. })) => target.lanes(4),
        _ => target.lanes(widest_streaming_lane(facts, looped)?),
    };
    let trips = length(facts, looped, Some(data.operands[0]), data.operands[1]).high;
    (trips >= (2 * super::MASKED_EDGE * granule).into()).then_some(granule)
}
