//! What the shared selector, scheduler and allocator ask of an architecture.

use nc_dialects::machine::{Address, Architecture, Class, Instruction, Mnemonic, Operand, Register};
use nc_dialects::{Function, Shield, Type, Value};

use crate::allocate::Frame;
use crate::select::{Node, Selector};
use crate::timing::Timing;

/// An architecture with a set of features.
pub(crate) trait Isa: Copy {
    const ARCHITECTURE: Architecture;
    const CONVENTION: Convention;

    /// The registers that may hold values, a bit for each.
    fn registers(self, class: Class) -> u32;

    /// Emits an op that has no regions and does not branch, and gives its result if it has one.
    fn select(selector: &mut Selector<Self>, node: &Node) -> Result<Option<Register>, Unsupported>;

    /// Emits one instruction that reads no register and gives these bytes. A mask has a bit for each lane.
    fn constant(selector: &mut Selector<Self>, ty: Type, bytes: &[u8]) -> Register;

    /// Sets the flags from a `bool`, and names the branch that is taken if it is true.
    fn test(selector: &mut Selector<Self>, condition: Value) -> Mnemonic;

    /// As [`Isa::test`], for whether a loop's index is below its end.
    fn test_index(selector: &mut Selector<Self>, index: Register, end: Value) -> Mnemonic;

    /// Adds a loop's step to its index.
    fn advance(selector: &mut Selector<Self>, index: Register, step: Value) -> Register;

    /// Subtracts a value, and names the branch that is taken if it was the lower as an unsigned number.
    fn count_down(selector: &mut Selector<Self>, count: Register, step: Value) -> (Register, Mnemonic);

    /// Changes the floating-point modes, and gives an `i64` that holds them and the flags as they were.
    fn change_modes(selector: &mut Selector<Self>, change: ModeChange) -> Register;

    /// Puts back the modes that were saved, and either the saved flags or those that are raised by now.
    fn restore_modes(selector: &mut Selector<Self>, saved: Register, keeps_flags: bool);

    /// The flags for all exceptions but an inexact result, as an `i64`.
    fn raised(selector: &mut Selector<Self>) -> Register;

    /// The hint that the cache line at an address will be read.
    fn prefetch(selector: &mut Selector<Self>, address: Value) -> Instruction;

    /// Whether one operand can express this address.
    fn can_address(self, address: &Address) -> bool;

    /// A move, load or store that leaves the flags alone. From an address that nothing touches, it gives
    /// the address itself.
    fn transfer(self, to: Operand, from: Operand) -> Instruction;

    /// The other instructions that give the same result from the same operands, in another order.
    fn variants(self, instruction: &Instruction) -> Vec<Instruction>;

    /// One instruction that does the work of both `user` and `producer`, which defines `value` for it.
    fn fold(self, user: &Instruction, value: Value, producer: &Instruction) -> Option<Instruction>;

    /// Joins instructions that [`Isa::fold`] cannot, as neither feeds the other. It runs once they are in
    /// order, and again after allocation.
    fn combine(self, _function: &mut Function) {}

    /// Settles how pooled constants are reached, once all their loads are in place.
    fn address_constants(self, _function: &mut Function) {}

    /// `None` for an instruction that reads no vector or mask.
    fn timing(self, instruction: &Instruction) -> Option<Timing>;

    /// How many vector registers an instruction can name, if not all.
    fn register_limit(self, instruction: &Instruction) -> Option<usize>;

    /// Whether the target has this instruction, with these operands.
    fn has_instruction(self, instruction: &Instruction) -> bool;

    fn prologue(self, frame: &Frame) -> Vec<Instruction>;

    /// What comes before a `call` or a `return`.
    fn before_leaving(self, frame: &Frame, mnemonic: Mnemonic) -> Vec<Instruction>;

    /// Where the stack arguments start, once the prologue has run.
    fn stack_arguments(self, frame: &Frame) -> Address;
}

#[derive(Clone, Copy)]
pub(crate) enum ModeChange {
    /// For the length of a call. With no `flush`, that mode stays as it is.
    Call {
        flush: Option<bool>,
        nearest: bool,
    },
    Shield(Shield),
}

/// The target has no instruction for an op.
pub(crate) struct Unsupported;

/// A calling convention. Registers go by number, and arrays by [`Class`].
pub(crate) struct Convention {
    /// The registers that take arguments, in order. Each further argument takes 8 bytes of stack.
    pub arguments: [&'static [u8]; 3],
    /// The general register that takes the result.
    pub result: u8,
    /// The registers that a function must leave as it found them, a bit for each.
    pub preserved: [u32; 3],
    /// Those of them that keep only their low 8 bytes, so that no value can stay in one across a call.
    pub preserved_in_part: [u32; 3],
    /// Those that are best left for last, since they take longer encodings.
    pub costly: [u32; 3],
    pub stack_pointer: u8,
    /// Holds values like any other, unless the stack has to be realigned.
    pub frame_pointer: u8,
    /// What the stack is aligned to at a call.
    pub stack_alignment: u32,
}
