//! The final order of the blocks: none that only jumps, and the cold ones last.

use cranelift_entity::{EntitySet, SecondaryMap};
use nc_dialects::machine::{Mnemonic, Operand};
use nc_dialects::{Function, Region};

pub(super) fn tidy(function: &mut Function) {
    let blocks = function.layout.blocks.clone();
    let mut destinations: SecondaryMap<Region, Option<Region>> = SecondaryMap::new();
    for block in blocks.iter().rev() {
        let terminator = function.terminator(block.region);
        if function[block.region].ops.len() == 1 && terminator.mnemonic == Mnemonic::JUMP {
            destinations[block.region] =
                terminator.successors().next().map(|(next, _)| destinations[next].unwrap_or(next));
        }
    }
    let (mut reached, mut pending) = (EntitySet::new(), vec![blocks[0].region]);
    while let Some(block) = pending.pop() {
        if !reached.insert(block) {
            continue;
        }
        let mut terminator = function.terminator(block).clone();
        for operand in &mut terminator.operands {
            if let Operand::Block(successor, _) = operand {
                *successor = destinations[*successor].unwrap_or(*successor);
                pending.push(*successor);
            }
        }
        function.set_instruction(function[block].ops[function[block].ops.len() - 1], terminator);
    }
    function.layout.blocks.retain(|block| reached.contains(block.region));
    function.layout.blocks[1..].sort_by_key(|block| block.cold);
}
