//! Accesses that do more than one thing: two neighbours as a pair, and the step of a pointer after its use.

use nc_dialects::machine::{Address, Base, Instruction, Operand, Register};
use nc_dialects::{Function, Op};

use super::form::Filled;
use crate::overlap::Footprint;

/// How many instructions back a partner may be. Values would wait in registers for one that is further off.
const WINDOW: usize = 16;

/// How many instructions back a step may move. It keeps the time linear.
const LONGEST_MOVE: usize = 256;

/// Pairs the accesses of a function on virtual registers. A load moves up to its partner, and a store down.
pub(super) fn pair_values(function: &mut Function) {
    for block in function.layout.blocks.clone() {
        let mut ops: Vec<Option<Op>> = Vec::new();
        // The position of each access among the ops.
        let mut accesses: Vec<(usize, Footprint)> = Vec::new();
        for op in std::mem::take(&mut function[block.region].ops) {
            let Some(footprint) = Footprint::of(function.instruction(op)) else {
                ops.push(Some(op));
                continue;
            };
            let nearest = accesses.partition_point(|&(position, _)| position + WINDOW < ops.len());
            let partner = (nearest..accesses.len()).find_map(|index| {
                let (position, earlier) = accesses[index];
                let both = pair(function.instruction(ops[position]?), function.instruction(op))?;
                let moved = if footprint.writes() { earlier } else { footprint };
                let is_free = accesses[index + 1..].iter().all(|(_, other)| !other.conflicts(&moved));
                is_free.then_some((index, Footprint::of(&both)?, both))
            });
            match partner {
                Some((index, whole, both)) if !footprint.writes() => {
                    function.set_instruction(ops[accesses[index].0].expect("it has been paired"), both);
                    accesses[index].1 = whole;
                }
                Some((index, whole, both)) => {
                    function.set_instruction(op, both);
                    ops[accesses.remove(index).0] = None;
                    accesses.push((ops.len(), whole));
                    ops.push(Some(op));
                }
                None => {
                    accesses.push((ops.len(), footprint));
                    ops.push(Some(op));
                }
            }
        }
        function[block.region].ops = ops.into_iter().flatten().collect();
    }
}

/// In an allocated function, pairs what has ended up side by side, as spills do, and moves steps into accesses.
pub(super) fn combine_allocated(function: &mut Function) {
    for block in function.layout.blocks.clone() {
        let mut ops: Vec<Op> = Vec::new();
        for op in std::mem::take(&mut function[block.region].ops) {
            let instruction = function.instruction(op);
            let paired =
                ops.last().and_then(|&last| Some((last, pair(function.instruction(last), instruction)?)));
            match paired.or_else(|| with_step(function, &ops, instruction)) {
                Some((earlier, changed)) => function.set_instruction(earlier, changed),
                None => ops.push(op),
            }
        }
        function[block.region].ops = ops;
    }
}

/// The one instruction for two loads or two stores of neighbouring bytes.
fn pair(first: &Instruction, second: &Instruction) -> Option<Instruction> {
    let ([one, Operand::Memory(here)], [other, Operand::Memory(there)]) =
        (&first.operands[..], &second.operands[..])
    else {
        return None;
    };
    let bytes = i32::from(here.bytes);
    let (low, high, address) = match second.mnemonic == first.mnemonic {
        true if here.plus(bytes) == *there => (one, other, here),
        true if there.plus(bytes) == *here => (other, one, there),
        _ => return None,
    };
    let mnemonic = match (first.mnemonic.as_str(), one) {
        ("ldr", &Operand::Def(loaded)) if !names(second, loaded) => "ldp",
        ("str", _) => "stp",
        _ => return None,
    };
    let address = address.touching(address.touch, 2 * u32::from(address.bytes));
    let both = Instruction::new(mnemonic, [low.clone(), high.clone(), address.into()]);
    Filled::new(&both).map(|_| Instruction { glued: first.glued, ..both })
}

/// If an instruction steps a pointer, the latest access to use that pointer, with the step added to it. An
/// earlier one could take it too, but then the others would wait for it.
fn with_step(function: &Function, earlier: &[Op], step: &Instruction) -> Option<(Op, Instruction)> {
    let [Operand::Def(pointer), Operand::Use(old), Operand::Immediate(size)] = step.operands[..] else {
        return None;
    };
    let bytes = match step.mnemonic.as_str() {
        "add" if pointer == old => size,
        "sub" if pointer == old => -size,
        _ => return None,
    };
    let is_in_the_way = |&&op: &&Op| {
        let instruction = function.instruction(op);
        names(instruction, pointer) || matches!(Footprint::of(instruction), Some(Footprint::Everywhere))
    };
    let &op = earlier.iter().rev().take(LONGEST_MOVE).find(is_in_the_way)?;
    let instruction = function.instruction(op);
    let address = *instruction.address().filter(|address| address.base == Base::Register(pointer))?;
    if names(&instruction.clone().with_address(Address { base: Base::Arguments, ..address }), pointer) {
        return None;
    }
    let mut stepping = instruction.clone().with_implicit([Operand::Def(pointer)]);
    stepping.operands.push(bytes.into());
    Filled::new(&stepping).map(|_| (op, stepping))
}

/// Whether an instruction reads or writes any view of a register.
fn names(instruction: &Instruction, register: Register) -> bool {
    let mut found = false;
    instruction.for_each_register(|other, _| {
        found |= (other.class, other.place) == (register.class, register.place)
    });
    found
}
