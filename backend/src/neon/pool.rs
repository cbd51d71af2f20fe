//! One base register for the constants of a block that loads many, in place of an `adrp` for each.

use nc_dialects::machine::{Address, Base, Constant, Instruction, Operand, Register};
use nc_dialects::{Function, Op, Type};
use rustc_hash::FxHashMap;

use super::moves::transfer;

/// The base takes two instructions and a register, so fewer loads are better off alone.
const FEWEST_LOADS: usize = 4;

/// The room for each constant in the table.
const ENTRY: usize = 16;

/// Copies the constants of such blocks into one table, and loads them from there.
pub(super) fn share_base(function: &mut Function) {
    let table = Base::Constant(function.layout.constants.len() as u32);
    let (mut bytes, mut offsets) = (Vec::new(), FxHashMap::default());
    for block in function.layout.blocks.clone() {
        let ops = function[block.region].ops.iter().enumerate();
        let loads: Vec<(usize, Op, u32)> =
            ops.filter_map(|(position, &op)| Some((position, op, loaded_constant(function, op)?))).collect();
        if loads.len() < FEWEST_LOADS {
            continue;
        }
        let base = Register::of(function.add_value(Type::I64), Type::I64);
        for &(_, op, constant) in &loads {
            let offset = *offsets.entry(constant).or_insert_with(|| {
                let offset = bytes.len();
                bytes.extend_from_slice(&function.layout.constants[constant as usize].bytes);
                bytes.resize(offset + ENTRY, 0);
                offset as i32
            });
            let load = function.instruction(op).clone();
            let address = *load.address().expect("it is a load");
            let shared = Address { base: Base::Register(base), ..address }.plus(offset);
            function.set_instruction(op, load.with_address(shared));
        }
        let (position, first, _) = loads[0];
        let glued = function.instruction(first).glued;
        let start = Instruction { glued, ..transfer(Operand::Def(base), Address::at(table).into()) };
        let op = function.add_instruction(start, function[first].span);
        function[block.region].ops.insert(position, op);
    }
    if !bytes.is_empty() {
        function.layout.constants.push(Constant { bytes: bytes.into(), alignment: ENTRY as u32 });
    }
}

/// The constant that an op loads, if that fits one register.
fn loaded_constant(function: &Function, op: Op) -> Option<u32> {
    let instruction = function.instruction(op);
    let Base::Constant(constant) = instruction.address()?.base else { return None };
    let fits = function.layout.constants[constant as usize].bytes.len() <= ENTRY;
    (fits && instruction.mnemonic.as_str() == "ldr").then_some(constant)
}
