//! Joins an instruction to its only user, as a load becomes a memory operand.

use cranelift_entity::{EntitySet, SecondaryMap};
use nc_dialects::{Definition, Function, Op, Region, Value};

use crate::isa::Isa;
use crate::overlap::Footprint;

/// How many writes a load may move past. It keeps the time linear.
const MOST_WRITES: usize = 64;

pub(super) fn fold<I: Isa>(isa: I, function: &mut Function) {
    let mut use_counts: SecondaryMap<Value, u32> = SecondaryMap::new();
    function.machine_ops().flat_map(|op| &function[op].operands).for_each(|&value| use_counts[value] += 1);
    // For each op so far, its block and how many writes there had been in it.
    let mut places = SecondaryMap::<Op, Option<(Region, usize)>>::new();
    let mut absorbed = EntitySet::new();
    for block in function.layout.blocks.clone() {
        let mut writes: Vec<Footprint> = Vec::new();
        for op in function[block.region].ops.clone() {
            let is_only_user = |value: Value| {
                use_counts[value] as usize
                    == function[op].operands.iter().filter(|&&used| used == value).count()
            };
            let folded =
                function[op].operands.iter().rev().filter(|&&value| is_only_user(value)).find_map(|&value| {
                    let Definition::Result(producer, _) = function.definition(value) else { return None };
                    let (_, earlier_writes) =
                        places[producer].filter(|&(region, _)| region == block.region)?;
                    let folded = isa.fold(function.instruction(op), value, function.instruction(producer))?;
                    let mut is_left = false;
                    folded.for_each_register(|register, _| is_left |= register.value() == Some(value));
                    let between = &writes[earlier_writes..];
                    let is_free = |read: Footprint| {
                        between.len() <= MOST_WRITES && !between.iter().any(|write| write.conflicts(&read))
                    };
                    (!is_left && Footprint::of(function.instruction(producer)).is_none_or(is_free))
                        .then_some((producer, folded))
                });
            if let Some((producer, folded)) = folded {
                function.set_instruction(op, folded);
                absorbed.insert(producer);
            }
            writes.extend(Footprint::of(function.instruction(op)).filter(Footprint::writes));
            places[op] = Some((block.region, writes.len()));
        }
        function[block.region].ops.retain(|&op| !absorbed.contains(op));
    }
}
