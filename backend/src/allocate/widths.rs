//! How much of a register each move and spill has to carry. A move does not know its value, so this
//! follows the registers and slots backwards from the instructions that read them.

use nc_dialects::Function;
use nc_dialects::machine::{Class, Role};
use regalloc2::{Allocation, Block, Edit, Inst, InstOrEdit, Output};
use rustc_hash::FxHashMap;

use super::problem::{Problem, class_of};

const NARROWEST_VECTOR: u32 = 16;

/// The places of which more than [`NARROWEST_VECTOR`] will still be read, and how much.
type Demand = FxHashMap<Allocation, u32>;

/// The bytes for each of the allocator's edits, in their order.
pub(super) fn of_moves(function: &Function, problem: &Problem, output: &Output) -> Vec<u32> {
    let least = |&(_, Edit::Move { from, to }): &(_, Edit)| {
        let register = to.as_reg().or(from.as_reg()).expect("regalloc2 moves nothing from slot to slot");
        if class_of(register) == Class::Vector { NARROWEST_VECTOR } else { 8 }
    };
    let mut widths: Vec<u32> = output.edits.iter().map(least).collect();
    let mut on_entry = vec![Demand::default(); problem.blocks.len()];
    let mut is_settled = problem.vector_bytes == NARROWEST_VECTOR || !widths.contains(&NARROWEST_VECTOR);
    // Demand only grows, and needs another round only to cross a back edge.
    while !is_settled {
        is_settled = true;
        let mut moves = widths.iter_mut().rev();
        for (block, data) in problem.blocks.iter().enumerate().rev() {
            let mut demand = Demand::default();
            for (&place, &bytes) in data.successors.iter().flat_map(|next| &on_entry[next.index()]) {
                raise(&mut demand, place, bytes);
            }
            let steps: Vec<_> = output.block_insts_and_edits(problem, Block::new(block)).collect();
            for step in steps.into_iter().rev() {
                match step {
                    InstOrEdit::Inst(inst) => before(&mut demand, function, problem, inst, output),
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        let width = moves.next().expect("each edit is in one block");
                        *width = demand.remove(&to).unwrap_or(*width);
                        raise(&mut demand, from, *width);
                    }
                }
            }
            is_settled &= demand == on_entry[block];
            on_entry[block] = demand;
        }
    }
    widths
}

/// Turns the demand after an instruction into that before it.
fn before(demand: &mut Demand, function: &Function, problem: &Problem, inst: Inst, output: &Output) {
    let Some(op) = problem.op(inst) else { return };
    let (mut places, mut reads, mut tied) = (output.inst_allocs(inst).iter(), Vec::new(), false);
    function.instruction(op).for_each_register(|register, role| {
        if role == Role::Argument {
            return;
        }
        let place = *places.next().expect("every operand has a place");
        if role == Role::Def {
            demand.remove(&place);
        }
        // A tied register is read at the width at which it is written.
        if role != Role::Def || tied {
            reads.push((place, register.bytes.into()));
        }
        tied = role == Role::TiedUse;
    });
    reads.into_iter().for_each(|(place, bytes)| raise(demand, place, bytes));
}

fn raise(demand: &mut Demand, place: Allocation, bytes: u32) {
    if bytes > NARROWEST_VECTOR {
        demand.entry(place).and_modify(|known| *known = bytes.max(*known)).or_insert(bytes);
    }
}
