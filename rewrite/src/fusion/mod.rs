//! Fuses loops that follow each other over one range and touch the same elements, and does away with the
//! scratch that only passed values between them.
//!
//! `groups` picks the loops, among those that `nest` admits and `footprint` lets meet, and `merge` writes each
//! group as one loop. Scratch that has to stay moves into the array where its values end up (`storage`).
//! Every value is computed as before, so this holds in every model.

mod cost;
mod footprint;
mod groups;
mod merge;
mod nest;
mod storage;

use nc_analysis::Facts;
use nc_dialects::{Function, Memory, Op, Region, Target, Value};
use rustc_hash::FxHashMap;

use crate::{dce, promote};
pub(crate) use cost::carried_registers;

/// Sums that have fused with each other can then take in the loop that filled their scratch.
const ROUNDS: usize = 2;

pub fn fuse_loops(function: &Function, target: &Target) -> Function {
    let mut function = function.clone();
    for _ in 0..ROUNDS {
        let Some(fused) = step(&function, |facts| merge::merge(facts, groups::choose(facts, target))) else {
            break;
        };
        function = fused;
    }
    step(&function, storage::borrow_results).unwrap_or(function)
}

/// Makes a change to loops that follow each other, if there are any, and drops the accesses that it leaves idle.
fn step(function: &Function, change: impl Fn(&Facts) -> Option<Function>) -> Option<Function> {
    let has_pair = |region: Region| {
        function[region].ops.iter().filter(|&&op| function[op].kind.is_loop()).nth(1).is_some()
    };
    let changed = regions(function).any(has_pair).then(|| change(&Facts::new(function)))??;
    Some(dce(&promote(&changed)))
}

fn regions(function: &Function) -> impl Iterator<Item = Region> {
    let inner = function.ops_in(&[function.body]).flat_map(|op| function[op].regions.iter().copied());
    [function.body].into_iter().chain(inner)
}

/// The loads of each scratch array that has one axis, and that is reached only by the loads and stores of one view.
fn scratch_loads(function: &Function) -> FxHashMap<Value, Vec<Op>> {
    let uses = function.use_counts();
    let mut accesses: FxHashMap<Value, Vec<Op>> = FxHashMap::default();
    for op in function.ops_in(&[function.body]) {
        if let Some((view, [_])) = function.indexed_access(op) {
            accesses.entry(view).or_default().push(op);
        }
    }
    accesses.retain(|&view, accesses| {
        let address = function.view(view).address;
        let is_private = uses[address] == 1 && uses[view] as usize == accesses.len();
        accesses.retain(|&op| function[op].kind == Memory::Load.into());
        is_private && function.operands_of(address, Memory::Alloc).is_some()
    });
    accesses
}
