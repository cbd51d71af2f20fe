//! Whether a machine function is well formed. Whether its target has each instruction is for the back end
//! to say.

use cranelift_entity::SecondaryMap;

use super::dominators::Dominators;
use super::{Address, Base, Class, Instruction, Mnemonic, Operand, Place, Register, Role};
use crate::{Function, Op, Span, Value};

/// The most that the code, the data or the stack is ever aligned to.
const LARGEST_ALIGNMENT: u32 = 64;

type Flaw = &'static str;

fn demand(holds: bool, flaw: Flaw) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(flaw) }
}

pub(crate) fn verify(function: &Function) -> Result<(), (Span, String)> {
    let whole = |flaw: Flaw| (function.span, flaw.to_string());
    let located =
        |op: Op, flaw| (function[op].span, format!("`{}` {flaw}", function.instruction(op).mnemonic));
    layout(function).map_err(whole)?;
    for (position, block) in function.layout.blocks.iter().enumerate() {
        let ops = &function[block.region].ops;
        for (index, &op) in ops.iter().enumerate() {
            let instruction = function.instruction(op);
            let is_last = index + 1 == ops.len();
            demand(
                instruction.is_terminator() == is_last,
                if is_last { "cannot end a block" } else { "must end its block" },
            )
            .and(demand(
                !instruction.glued || index > 0 || function.layout.allocated,
                "has nothing to be glued to",
            ))
            .and(demand(
                instruction.mnemonic != Mnemonic::ARGUMENTS
                    || (position, index) == (0, 0) && !function.layout.allocated,
                "can only start a function that is yet to be allocated",
            ))
            .and_then(|()| operands(function, instruction))
            .and_then(|()| registers(function, instruction))
            .map_err(|flaw| located(op, flaw))?;
        }
    }
    if function.layout.allocated {
        return Ok(());
    }
    let dominators = Dominators::new(function).map_err(whole)?;
    early_use(function, &dominators)
        .map_or(Ok(()), |op| Err(located(op, "uses a value that is not defined on every path to it")))
}

fn layout(function: &Function) -> Result<(), Flaw> {
    let layout = &function.layout;
    let mut alignments = layout
        .slots
        .iter()
        .map(|slot| slot.alignment)
        .chain(layout.constants.iter().map(|constant| constant.alignment));
    demand(
        alignments.all(|alignment| alignment.is_power_of_two() && alignment <= LARGEST_ALIGNMENT),
        "an alignment must be a power of two, up to 64",
    )?;
    demand(!layout.blocks.is_empty(), "there must be a block")?;
    for (position, block) in layout.blocks.iter().enumerate() {
        let block = &function[block.region];
        demand(!block.ops.is_empty(), "a block cannot be empty")?;
        demand(
            block.parameters.is_empty() || position > 0 && !layout.allocated,
            "the entry cannot have parameters, nor can any block once allocated",
        )?;
    }
    Ok(())
}

fn operands(function: &Function, instruction: &Instruction) -> Result<(), Flaw> {
    let count = |is: fn(&Operand) -> bool| instruction.operands.iter().filter(|operand| is(operand)).count();
    let successors = instruction.successors().count();
    demand(count(|operand| matches!(operand, Operand::Memory(_))) <= 1, "cannot have two memory operands")?;
    let is_bare = successors == instruction.operands.len()
        && instruction.implicit.is_empty()
        && instruction.mask.is_none();
    demand(
        successors == 0 || is_bare && successors <= 2,
        "can have one or two blocks as operands, and then nothing else",
    )?;
    demand(
        instruction.mnemonic != Mnemonic::ARGUMENTS
            || instruction.operands.is_empty() && instruction.mask.is_none(),
        "has only implicit operands",
    )?;
    for operand in &instruction.implicit {
        let is_fixed =
            matches!(operand, Operand::Use(register) | Operand::Def(register) if register.number().is_some());
        demand(is_fixed, "can only have prescribed registers as implicit operands")?;
    }
    for (position, operand) in instruction.operands.iter().enumerate() {
        match operand {
            Operand::Tied { input, output } => {
                demand(position == 0, "can only tie its first operand")?;
                demand(
                    (input.class, input.number()) == (output.class, output.number()) && input.fixed.is_none(),
                    "ties registers that cannot be one",
                )?;
            }
            Operand::Memory(memory) => address(function, memory)?,
            Operand::Block(block, arguments) => {
                let wanted = function[*block].parameters.iter().map(|&value| Class::of(function.ty(value)));
                demand(
                    wanted.eq(arguments.iter().map(|argument| argument.class)),
                    "has arguments that do not match its block's parameters",
                )?;
            }
            Operand::Use(_) | Operand::Def(_) | Operand::Immediate(_) => {}
        }
    }
    demand(
        instruction.mask.is_none_or(|mask| mask.register.class == Class::Mask),
        "has a write mask that is not in a mask register",
    )
}

fn address(function: &Function, address: &Address) -> Result<(), Flaw> {
    let layout = &function.layout;
    let is_pointer = |register: Register| (register.class, register.bytes) == (Class::General, 8);
    let base_is_sound = match address.base {
        Base::Register(register) => is_pointer(register),
        Base::Slot(number) => (number as usize) < layout.slots.len() && !layout.allocated,
        Base::Constant(number) => (number as usize) < layout.constants.len(),
        Base::Arguments => !layout.allocated,
        Base::Worker(number) => {
            (number as usize) < layout.workers.len() && *address == Address::at(address.base)
        }
        Base::Import(_) => address.offset == 0,
        Base::Support(_) => *address == Address::at(address.base),
    };
    demand(base_is_sound, "has an address with a base that does not exist at this stage")?;
    let index_is_sound = address.index.is_none_or(|index| is_pointer(index) || index.class == Class::Vector);
    demand(
        index_is_sound && [1, 2, 4, 8].contains(&address.scale),
        "has an index that cannot be part of an address",
    )
}

fn registers(function: &Function, instruction: &Instruction) -> Result<(), Flaw> {
    let (layout, mut verdict, mut fixed) = (&function.layout, Ok(()), Vec::new());
    let is_tied = matches!(instruction.operands.first(), Some(Operand::Tied { .. }));
    instruction.for_each_register(|register, role| {
        let place = register.fixed.map(|number| (register.class, number, role == Role::Def));
        let is_in_class =
            register.value().is_none_or(|value| Class::of(function.ty(value)) == register.class);
        let exists = layout
            .architecture
            .register_name(register.class, register.number().unwrap_or(0), register.bytes)
            .is_some();
        verdict = verdict
            .and(demand(
                matches!(register.place, Place::Physical(_)) == layout.allocated,
                "must name values before allocation, and physical registers after it",
            ))
            .and(demand(is_in_class && exists, "names a view of a register that does not exist"))
            .and(demand(
                place.is_none_or(|place| !(fixed.contains(&place) || is_tied && role == Role::Def)),
                "prescribes registers that clash",
            ));
        fixed.extend(place);
    });
    verdict
}

/// The first op that uses a value whose definition does not dominate it.
fn early_use(function: &Function, dominators: &Dominators) -> Option<Op> {
    let mut homes: SecondaryMap<Value, Option<usize>> = SecondaryMap::new();
    function.layout.blocks.iter().enumerate().find_map(|(position, block)| {
        function[block.region].parameters.iter().for_each(|&value| homes[value] = Some(position));
        function[block.region].ops.iter().copied().find(|&op| {
            let is_defined =
                |&value: &Value| homes[value].is_some_and(|home| dominators.dominates(home, position));
            let is_early = !function[op].operands.iter().all(is_defined);
            function[op].results.iter().for_each(|&value| homes[value] = Some(position));
            is_early
        })
    })
}
