//! Saves the copy that a destructive instruction needs when its source is read once more, by a shuffle or
//! the like that leaves it whole. That reader goes first.

use nc_dialects::machine::{Class, Instruction};
use nc_dialects::{Function, Op, Value};

use super::ties::{last_readers, tied_input};
use crate::flow::Lifetimes;
use crate::isa::Isa;

/// How far a reader moves at most, which keeps the time linear.
const REACH: usize = 24;

pub(super) fn avoid<I: Isa>(isa: I, function: &mut Function) {
    let (lifetimes, mut last_readers) = (Lifetimes::new(function), last_readers(function));
    for (position, block) in function.layout.blocks.clone().into_iter().enumerate() {
        let mut ops = std::mem::take(&mut function[block.region].ops);
        for at in 0..ops.len() {
            let (op, instruction) = (ops[at], function.instruction(ops[at]));
            let Some(tied) = tied_input(instruction).filter(|_| !instruction.glued) else { continue };
            let others = isa.variants(instruction).into_iter().filter_map(|variant| tied_input(&variant));
            let sources: Vec<Value> =
                others.chain([tied]).filter(|&value| !lifetimes.outlives(value, position)).collect();
            if sources.iter().any(|&value| last_readers[value] == Some(op)) {
                continue;
            }
            let later = &ops[at + 1..ops.len().min(at + 1 + REACH)];
            let found = sources.into_iter().find_map(|value| {
                let next = later.iter().position(|&reader| function[reader].operands.contains(&value))?;
                let is_free = !function.instruction(*later.get(next + 1)?).glued;
                (is_free && last_readers[value] == Some(later[next]) && only_reads(function, later[next]))
                    .then_some((value, at + 1 + next))
            });
            if let Some((value, reader)) = found {
                ops[at..=reader].rotate_right(1);
                last_readers[value] = Some(op);
            }
        }
        function[block.region].ops = ops;
    }
}

/// Whether an instruction makes a new vector from one other, and needs nothing else.
fn only_reads(function: &Function, op: Op) -> bool {
    let (data, instruction @ Instruction { glued, implicit, .. }) = (&function[op], function.instruction(op));
    matches!(data.results[..], [result] if Class::of(function.ty(result)) == Class::Vector)
        && data.operands.iter().all(|&operand| operand == data.operands[0])
        && tied_input(instruction).is_none()
        && instruction.address().is_none()
        && implicit.is_empty()
        && !glued
}
