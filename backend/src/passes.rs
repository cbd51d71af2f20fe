//! The passes of the back end, for whichever target a function is meant.

use nc_dialects::machine::{Architecture, Instruction};
use nc_dialects::{Diagnostic, Dialect, Function, Target};

use crate::isa::Isa;
use crate::targets::{AnyIsa, isa, with_isa};
use crate::x86::{self, X86};
use crate::{Image, neon, threads};

type Outcome<T> = Result<T, Vec<Diagnostic>>;

/// Runs the passes that lead up to [`select`], and meanwhile readies what that needs.
pub fn while_preparing<T>(target: &Target, passes: impl FnOnce() -> T) -> T {
    if matches!(isa(target.name), Ok(AnyIsa::X86(_))) { x86::while_preparing(passes) } else { passes() }
}

/// Turns a function whose vectors are legal and split into instructions on virtual registers.
pub fn select(function: &Function, target: &Target) -> Outcome<Function> {
    if function.dialect == Dialect::Machine {
        return Err(vec![refusal(function, "has been through `select` already")]);
    }
    let select = |function: &Function| {
        isa(target.name)
            .and_then(|isa| with_isa!(isa, |isa| crate::select::select(isa, function, target)))
            .map_err(|error| vec![error])
    };
    match threads::outline(function) {
        Some((kernel, workers)) => with_workers(&kernel, &workers, select),
        None => select(function),
    }
}

/// Orders the instructions of each block, and readies them for few spills and moves.
pub fn schedule(function: &Function) -> Outcome<Function> {
    with_workers(function, &function.layout.workers, |function| {
        Ok(with_isa!(checked(function, false)?, |isa| crate::schedule::schedule(isa, function)))
    })
}

/// Gives every value a register, and the function its frame.
pub fn allocate(function: &Function) -> Outcome<Function> {
    with_workers(function, &function.layout.workers, |function| {
        with_isa!(checked(function, false)?, |isa| crate::allocate::allocate(isa, function))
            .map_err(|error| vec![error])
    })
}

fn with_workers(
    kernel: &Function,
    workers: &[Function],
    pass: impl Fn(&Function) -> Outcome<Function>,
) -> Outcome<Function> {
    let mut kernel = pass(kernel)?;
    kernel.layout.workers = workers.iter().map(pass).collect::<Outcome<_>>()?;
    Ok(kernel)
}

/// The code and data of allocated functions. Neighbours of one name are the [`levels`](crate::levels) of one kernel.
/// Those with a dot in their names are [support code](nc_dialects::Support), and are not exported.
pub fn encode(functions: &[Function]) -> Outcome<Image> {
    let mut image = by_architecture(functions, x86::assemble, neon::assemble)?;
    image.locals.extend(image.kernels.extract_if(.., |symbol| symbol.name.contains('.')));
    Ok(image)
}

/// What [`encode`] makes, as assembly text: in Intel's syntax for x86-64, and in GNU's for AArch64.
pub fn assembly(functions: &[Function]) -> Outcome<String> {
    by_architecture(functions, x86::listing, neon::listing)
}

/// Hands allocated functions to whichever of the two is for their architecture.
fn by_architecture<T>(
    functions: &[Function],
    on_x86: impl FnOnce(&[(X86, &Function)]) -> Result<T, Diagnostic>,
    on_neon: impl FnOnce(&[&Function]) -> Result<T, Diagnostic>,
) -> Outcome<T> {
    let (mut for_x86, mut for_neon) = (Vec::new(), Vec::new());
    for function in functions {
        function.layout.workers.iter().try_for_each(|worker| checked(worker, true).map(drop))?;
        match checked(function, true)? {
            AnyIsa::X86(isa) => for_x86.push((isa, function)),
            AnyIsa::Neon(_) => for_neon.push(function),
        }
    }
    let result = match for_neon.first() {
        None => on_x86(&for_x86),
        Some(_) if for_x86.is_empty() => on_neon(&for_neon),
        Some(function) => Err(refusal(function, "is for AArch64, and other kernels are for x86-64")),
    };
    result.map_err(|error| vec![error])
}

/// The target of a machine function, if the function is at this stage and the target has all that it uses.
fn checked(function: &Function, allocated: bool) -> Outcome<AnyIsa> {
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
    let architecture = with_isa!(isa, |isa| architecture_of(isa));
    if architecture != function.layout.architecture {
        return Err(vec![refusal(
            function,
            &format!("has a target whose architecture is {}", architecture.name()),
        )]);
    }
    let Some(op) =
        function.machine_ops().find(|&op| !with_isa!(isa, |isa| can_run(isa, function.instruction(op))))
    else {
        return Ok(isa);
    };
    let (target, mnemonic) = (&function.layout.target, function.instruction(op).mnemonic);
    Err(vec![
        Diagnostic::new(format!("{target} has no `{mnemonic}` with these operands"))
            .label(function[op].span, "used here"),
    ])
}

fn architecture_of<I: Isa>(_: I) -> Architecture {
    I::ARCHITECTURE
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
