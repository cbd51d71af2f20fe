//! Picks which source each destructive instruction overwrites: one that is needed no more, and best of
//! all one that a loop carries, since its successor then needs no move.

use cranelift_entity::{EntitySet, SecondaryMap};
use nc_dialects::machine::{Instruction, Operand, Register};
use nc_dialects::{Function, Op, Region, Value};
use rustc_hash::FxHashMap;

use crate::flow::Lifetimes;
use crate::isa::Isa;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overwrites {
    Carried,
    Dead,
    Nothing,
    /// A parameter whose successor is computed from others, and wants its register.
    Relayed,
    Live,
}

pub(super) fn choose<I: Isa>(isa: I, function: &mut Function) {
    let lifetimes = Lifetimes::new(function);
    let last_readers = last_readers(function);
    let mut carried = EntitySet::new();
    for (position, block) in function.layout.blocks.clone().into_iter().enumerate() {
        let relayed = relayed(function, block.region);
        let parameters = function[block.region].parameters.iter();
        parameters.filter(|value| !relayed.contains(value)).for_each(|&value| _ = carried.insert(value));
        let ops = function[block.region].ops.clone();
        for pair in ops.windows(2) {
            let op = pair[0];
            let is_last = |value| last_readers[value] == Some(op) && !lifetimes.outlives(value, position);
            let overwrites = |instruction: &Instruction| match tied_input(instruction) {
                Some(value) if is_last(value) && carried.contains(value) => Overwrites::Carried,
                Some(value) if is_last(value) && relayed.contains(&value) => Overwrites::Relayed,
                Some(value) if is_last(value) => Overwrites::Dead,
                Some(_) => Overwrites::Live,
                None => Overwrites::Nothing,
            };
            let continues =
                function[op].operands.iter().any(|&value| is_last(value) && carried.contains(value));
            let current = overwrites(function.instruction(op));
            // A variant may set the flags differently.
            if (current >= Overwrites::Relayed || current == Overwrites::Dead && continues)
                && !function.instruction(pair[1]).glued
            {
                let best = isa.variants(function.instruction(op)).into_iter().min_by_key(overwrites);
                if let Some(best) = best.filter(|best| overwrites(best) < current) {
                    function.set_instruction(op, best);
                }
            }
            if continues {
                function[op].results.iter().for_each(|&value| _ = carried.insert(value));
            }
        }
    }
}

/// The parameters of a loop of one block whose next values do not depend on them, as between overlapped stages.
fn relayed(function: &Function, block: Region) -> Vec<Value> {
    let Some((_, arguments)) = function.terminator(block).successors().find(|&(next, _)| next == block)
    else {
        return Vec::new();
    };
    // For each value, a bit for each parameter that it depends on.
    let bits = || function[block].parameters.iter().copied().zip((0..u64::BITS).map(|bit| 1_u64 << bit));
    let mut sources: FxHashMap<Value, u64> = bits().collect();
    for data in function[block].ops.iter().map(|&op| &function[op]) {
        let all = data.operands.iter().filter_map(|value| sources.get(value)).fold(0, |all, bits| all | bits);
        sources.extend(data.results.iter().map(|&value| (value, all)));
    }
    let depends = |next: &Register, bit| {
        next.value().and_then(|next| sources.get(&next)).is_some_and(|all| all & bit != 0)
    };
    bits()
        .zip(arguments)
        .filter(|&((_, bit), next)| !depends(next, bit))
        .map(|((value, _), _)| value)
        .collect()
}

pub(super) fn last_readers(function: &Function) -> SecondaryMap<Value, Option<Op>> {
    let mut readers = SecondaryMap::new();
    for op in function.machine_ops() {
        function[op].operands.iter().for_each(|&value| readers[value] = Some(op));
    }
    readers
}

pub(super) fn tied_input(instruction: &Instruction) -> Option<Value> {
    let Some(Operand::Tied { input, .. }) = instruction.operands.first() else { return None };
    input.value()
}
