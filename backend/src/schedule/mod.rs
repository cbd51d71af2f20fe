//! Readies instructions for allocation. Processors reorder short blocks for latency by themselves, so most
//! of what is done here is for the sake of registers.

mod copies;
mod graph;
mod homes;
mod lists;
mod order;
mod relief;
mod shortage;
mod spill;
mod spread;
mod ties;

use cranelift_entity::SecondaryMap;
use nc_dialects::machine::Class;
use nc_dialects::{Function, Op, Region, Value};

use crate::flow::Lifetimes;
use crate::isa::Isa;
use crate::sweep::sweep;
use graph::Graph;

/// A processor sees all of a block that has fewer instructions at once.
const LONG_BLOCK: usize = 48;

/// How many vector registers a long block aims for at first. Of any others, a third is kept for its constants.
const NARROW: usize = 20;

/// How many registers of a class to keep free for the values that have to be fetched into one.
const SPARE: usize = 2;

/// A value from outside a block is worth a register if the block reads it this often.
const WEIGHT_USES: usize = 4;

pub(crate) fn schedule<I: Isa>(isa: I, function: &Function) -> Function {
    let mut function = function.clone();
    let (lifetimes, widths) = (Lifetimes::new(&function), homes::widest_views(&function));
    for (position, block) in function.layout.blocks.clone().into_iter().enumerate() {
        if function[block.region].ops.len() > 2 {
            arrange(isa, &mut function, block.region, &widths, |value| lifetimes.outlives(value, position));
        }
    }
    isa.combine(&mut function);
    let lifetimes = Lifetimes::new(&function);
    if relief::relieve(isa, &mut function, &lifetimes) {
        sweep(&mut function);
    }
    isa.address_constants(&mut function);
    copies::avoid(isa, &mut function);
    ties::choose(isa, &mut function);
    lists::place(isa, &mut function);
    function
}

/// Orders one block. A long one is first made narrow, which leaves registers to spread it out with.
fn arrange<I: Isa>(
    isa: I,
    function: &mut Function,
    block: Region,
    widths: &SecondaryMap<Value, u8>,
    outlives: impl Fn(Value) -> bool + Copy,
) {
    let registers @ [general, vectors, masks] =
        Class::ALL.map(|class| isa.registers(class).count_ones() as usize);
    let graph = Graph::new(function, block, outlives);
    if graph.units.len() < LONG_BLOCK || !order::has_long_chain(&graph) || weighs_loads(&graph) {
        function[block].ops = graph.ops_in(order::best(&graph, registers));
        return;
    }
    let order = order::best(&graph, [general, vectors.min(NARROW), masks]);
    let is_crowded = order::traffic(&graph, &order, [usize::MAX, vectors, usize::MAX]) > 0;
    function[block].ops = graph.ops_in(order);
    let room = vectors - SPARE;
    if is_crowded {
        spill::spill(isa, function, block, room, widths, outlives);
    }
    let mut graph = Graph::new(function, block, outlives);
    graph.link_replacements();
    let for_constants = vectors.saturating_sub(NARROW) / 3;
    let order = spread::spread(isa, function, &graph, [0, room - for_constants, masks / 2]);
    function[block].ops = graph.ops_in(order);
}

/// Whether a block mostly loads vectors and weighs them by a few from outside, as a filter does. Spreading
/// it would take the registers of those weights, and add their loads to the many that it has.
fn weighs_loads(graph: &Graph) -> bool {
    let is_vector = |&number: &usize| graph.variables[number].class == Some(Class::Vector);
    let is_weight = |number: &usize| {
        let variable = &graph.variables[*number];
        variable.own_class().is_none()
            && (variable.class.is_none() || is_vector(number))
            && variable.readers.len() >= WEIGHT_USES
    };
    let weighings = graph.units.iter().filter(|unit| unit.reads.iter().any(is_weight)).count();
    let loads = graph.units.iter().filter(|unit| {
        unit.writes.iter().any(is_vector)
            && !unit.reads.iter().any(|number| is_vector(number) || is_weight(number))
    });
    3 * weighings >= graph.units.len() && 12 * loads.count() >= graph.units.len()
}

/// The runs of a block's instructions that flags hold together.
fn bundles(function: &Function, block: Region) -> impl Iterator<Item = &[Op]> {
    function[block].ops.chunk_by(|_, &next| function.instruction(next).glued)
}
