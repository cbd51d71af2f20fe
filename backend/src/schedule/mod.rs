//! Readies instructions for allocation. Processors reorder for latency by themselves, so all that is
//! done here is for the sake of registers.

mod graph;
mod lists;
mod order;
mod relief;
mod shortage;
mod ties;

use nc_dialects::machine::Class;
use nc_dialects::{Function, Op, Region};

use crate::flow::Lifetimes;
use crate::isa::Isa;
use crate::sweep::sweep;
use graph::Graph;

pub(crate) fn schedule<I: Isa>(isa: I, function: &Function) -> Function {
    let mut function = function.clone();
    let registers = Class::ALL.map(|class| isa.registers(class).count_ones() as usize);
    let lifetimes = Lifetimes::new(&function);
    for (position, block) in function.layout.blocks.clone().into_iter().enumerate() {
        if function[block.region].ops.len() > 2 {
            let graph = Graph::new(&function, block.region, |value| lifetimes.outlives(value, position));
            let order = order::best(&graph, registers);
            function[block.region].ops =
                order.into_iter().flat_map(|unit| graph.units[unit].ops).copied().collect();
        }
    }
    isa.combine(&mut function);
    if relief::relieve(isa, &mut function, &lifetimes) {
        sweep(&mut function);
    }
    ties::choose(isa, &mut function);
    lists::place(isa, &mut function);
    function
}

/// The runs of a block's instructions that flags hold together.
fn bundles(function: &Function, block: Region) -> impl Iterator<Item = &[Op]> {
    function[block].ops.chunk_by(|_, &next| function.instruction(next).glued)
}
