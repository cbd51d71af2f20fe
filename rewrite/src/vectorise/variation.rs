//! Which values of a loop differ from one iteration to the next.

use nc_dialects::{Control, Function, Kind, Memory, Op, Region, Value};
use rustc_hash::FxHashSet;

use super::loops::is_lock_step;

/// Adds to `varying` each value of the region that is computed from one in it.
pub(super) fn spread_variation(function: &Function, region: Region, varying: &mut FxHashSet<Value>) {
    for &op in &function[region].ops {
        let data = &function[op];
        if matches!(data.kind, Kind::Control(Control::For(_) | Control::While)) {
            spread_round_loop(function, op, varying);
            continue;
        }
        data.regions.iter().for_each(|&branch| spread_variation(function, branch, varying));
        let operand_varies = data.kind == Memory::Alloc.into()
            || data.operands.iter().any(|operand| varying.contains(operand));
        for (position, &result) in data.results.iter().enumerate() {
            let yielded = |&branch: &Region| varying.contains(&function[branch].yields[position]);
            if operand_varies || data.regions.iter().any(yielded) {
                varying.insert(result);
            }
        }
    }
}

/// A carried value varies if it ever does. In a masked loop all do, since lanes stop at different times.
fn spread_round_loop(function: &Function, op: Op, varying: &mut FxHashSet<Value>) {
    let (data, is_masked) = (&function[op], !is_lock_step(function, op, varying));
    let (first, count) = (&function[data.regions[0]], data.results.len());
    let initial = &data.operands[data.operands.len() - count..];
    if data.operands.len() > count && [0, 2].iter().any(|&bound| varying.contains(&data.operands[bound])) {
        varying.insert(first.parameters[0]);
    }
    let varies = |varying: &FxHashSet<Value>, k: usize| {
        is_masked || varying.contains(&initial[k]) || varying.contains(&first.yields[k])
    };
    loop {
        let before = varying.len();
        for k in 0..count {
            if varies(varying, k) {
                let parameters = data.regions.iter().map(|&region| &function[region].parameters);
                varying.extend(
                    parameters
                        .map(|parameters| parameters[parameters.len() - count + k])
                        .chain([data.results[k]]),
                );
            }
        }
        data.regions.iter().for_each(|&region| spread_variation(function, region, varying));
        if varying.len() == before {
            return;
        }
    }
}
