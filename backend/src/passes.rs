//! The passes of the back end, for whichever target a function is meant.

use nc_dialects::machine::Instruction;
use nc_dialects::{Diagnostic, Dialect, Function, Target};

use crate::Image;
use crate::isa::Isa;
use crate::targets::isa;
use crate::x86::{self, X86};

type Outcome<T> = Result<T, Vec<Diagnostic>>;

/// Turns a function whose vectors are legal and split into instructions on virtual registers.
pub fn select(function: &Function, target: &Target) -> Outcome<Function> {
    if function.dialect == Dialect::Machine {
        return Err(vec![refusal(function, "has been through `select` already")]);
    }
    isa(target.name).and_then(|isa| crate::select::select(isa, function, target)).map_err(|error| vec![error])
}

/// Orders the instructions of each block, and readies them for few spills and moves.
pub fn schedule(function: &Function) -> Outcome<Function> {
    Ok(crate::schedule::schedule(checked(function, false)?, function))
}

/// Gives every value a register, and the function its frame.
pub fn allocate(function: &Function) -> Outcome<Function> {
    crate::allocate::allocate(checked(function, false)?, function).map_err(|error| vec![error])
}

/// The code and data of allocated functions.
pub fn encode(functions: &[Function]) -> Outcome<Image> {
    x86::assemble(&with_targets(functions)?).map_err(|error| vec![error])
}

/// What [`encode`] makes, as assembly text in Intel's syntax.
pub fn assembly(functions: &[Function]) -> Outcome<String> {
    x86::listing(&with_targets(functions)?).map_err(|error| vec![error])
}

fn with_targets(functions: &[Function]) -> Outcome<Vec<(X86, &Function)>> {
    functions.iter().map(|function| Ok((checked(function, true)?, function))).collect()
}

/// The target of a machine function, if the function is at this stage and the target has all that it uses.
fn checked(function: &Function, allocated: bool) -> Outcome<X86> {
    let stage = match (function.dialect, function.layout.allocated) {
        (Dialect::Machine, actual) if actual == allocated => None,
        (Dialect::Machine, true) => Some("has been through `allocate` already"),
        (Dialect::Machine, false) => Some("has not been through `allocate`"),
        (Dialect::Numeric | Dialect::Vector, _) => Some("has not been through `select`"),
    };
    if let Some(stage) = stage {
        return Err(vec![refusal(function, stage)]);
    }
    let isa = isa(&function.layout.target).map_err(|error| vec![error])?;
    let Some(op) = function.machine_ops().find(|&op| !can_run(isa, function.instruction(op))) else {
        return Ok(isa);
    };
    let (target, mnemonic) = (&function.layout.target, function.instruction(op).mnemonic);
    Err(vec![
        Diagnostic::new(format!("{target} has no `{mnemonic}` with these operands"))
            .label(function[op].span, "used here"),
    ])
}

fn can_run(isa: impl Isa, instruction: &Instruction) -> bool {
    let mut has_registers = true;
    instruction.for_each_register(|register, _| {
        has_registers &=
            isa.registers(register.class) & register.fixed.map_or(u32::MAX, |number| 1 << number) != 0;
    });
    has_registers
        && instruction.address().is_none_or(|address| isa.can_address(address))
        && isa.has_instruction(instruction)
}

fn refusal(function: &Function, reason: &str) -> Diagnostic {
    Diagnostic::new(format!("`{}` {reason}", function.signature.name)).label(function.span, "this kernel")
}
