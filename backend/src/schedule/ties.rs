//! Picks which source each destructive instruction overwrites: one that is needed no more, and best of
//! all one that a loop carries, since its successor then needs no move.

use cranelift_entity::{EntitySet, SecondaryMap};
use nc_dialects::machine::{Instruction, Operand};
use nc_dialects::{Function, Op, Value};

use crate::flow::Lifetimes;
use crate::isa::Isa;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overwrites {
    Carried,
    Dead,
    Nothing,
    Live,
}

pub(super) fn choose<I: Isa>(isa: I, function: &mut Function) {
    let lifetimes = Lifetimes::new(function);
    let mut last_readers: SecondaryMap<Value, Option<Op>> = SecondaryMap::new();
    function
        .machine_ops()
        .for_each(|op| function[op].operands.iter().for_each(|&value| last_readers[value] = Some(op)));
    let mut carried = EntitySet::new();
    for (position, block) in function.layout.blocks.clone().into_iter().enumerate() {
        function[block.region].parameters.iter().for_each(|&value| _ = carried.insert(value));
        let ops = function[block.region].ops.clone();
        for pair in ops.windows(2) {
            let op = pair[0];
            let is_last = |value| last_readers[value] == Some(op) && !lifetimes.outlives(value, position);
            let overwrites = |instruction: &Instruction| match tied_input(instruction) {
                Some(value) if is_last(value) && carried.contains(value) => Overwrites::Carried,
                Some(value) if is_last(value) => Overwrites::Dead,
                Some(_) => Overwrites::Live,
                None => Overwrites::Nothing,
            };
            let continues =
                function[op].operands.iter().any(|&value| is_last(value) && carried.contains(value));
            let current = overwrites(function.instruction(op));
            // A variant may set the flags differently.
            if (current == Overwrites::Live || current == Overwrites::Dead && continues)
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

pub(super) fn tied_input(instruction: &Instruction) -> Option<Value> {
    let Some(Operand::Tied { input, .. }) = instruction.operands.first() else { return None };
    input.value()
}
