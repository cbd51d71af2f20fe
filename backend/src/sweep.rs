//! Removes the instructions and block parameters that nothing needs.

use cranelift_entity::{EntitySet, SecondaryMap};
use nc_dialects::machine::{Mnemonic, Operand, Role};
use nc_dialects::{Definition, Effect, Function, Op, Region, Value};

pub(crate) fn sweep(function: &mut Function) {
    let (ops, values) = mark(function);
    let blocks: Vec<Region> = function.layout.blocks.iter().map(|block| block.region).collect();
    let is_live = |value: Option<Value>| value.is_some_and(|value| values.contains(value));
    for &block in &blocks {
        function[block].ops.retain(|&op| ops.contains(op));
        let op = *function[block].ops.last().expect("a terminator is live");
        let mut terminator = function.instruction(op).clone();
        for operand in &mut terminator.operands {
            if let Operand::Block(successor, arguments) = operand {
                let mut parameters = function[*successor].parameters.iter();
                arguments.retain(|_| is_live(parameters.next().copied()));
            }
        }
        function.set_instruction(op, terminator);
    }
    for &block in &blocks {
        let parameters = function[block].parameters.iter().copied().filter(|&value| values.contains(value));
        function.set_parameters(block, parameters.collect());
    }
}

fn mark(function: &Function) -> (EntitySet<Op>, EntitySet<Value>) {
    let mut glued_to: SecondaryMap<Op, Option<Op>> = SecondaryMap::new();
    let mut incoming: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for block in &function.layout.blocks {
        for pair in function[block.region].ops.windows(2).filter(|pair| function.instruction(pair[1]).glued) {
            glued_to[pair[1]] = Some(pair[0]);
        }
        for (successor, arguments) in function.terminator(block.region).successors() {
            for (&parameter, argument) in function[successor].parameters.iter().zip(arguments) {
                incoming[parameter].extend(argument.value());
            }
        }
    }
    let is_root = |&op: &Op| {
        let instruction = function.instruction(op);
        matches!(instruction.effect(), Effect::Writes | Effect::Fails)
            || instruction.mnemonic == Mnemonic::ARGUMENTS
            || function[op].model.is_strict()
    };
    let (mut pending_ops, mut pending_values): (Vec<Op>, Vec<Value>) =
        (function.machine_ops().filter(is_root).collect(), Vec::new());
    let (mut ops, mut values) = (EntitySet::new(), EntitySet::new());
    while let Some(op) = pending_ops.pop() {
        if !ops.insert(op) {
            continue;
        }
        pending_ops.extend(glued_to[op]);
        function.instruction(op).for_each_register(|register, role| {
            pending_values.extend(register.value().filter(|_| matches!(role, Role::Use | Role::TiedUse)));
        });
        while let Some(value) = pending_values.pop() {
            match function.definition(value) {
                _ if !values.insert(value) => {}
                Definition::Result(op, _) => pending_ops.push(op),
                Definition::Parameter(..) => pending_values.extend(&incoming[value]),
            }
        }
    }
    (ops, values)
}
