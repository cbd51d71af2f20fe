//! One instruction and its operands.

use std::fmt;

use super::Register;
use crate::{Effect, Region, Space};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    /// As an assembler takes them, the destination first.
    pub operands: Vec<Operand>,
    /// The registers that it reads and writes without naming them. Each is fixed.
    pub implicit: Vec<Operand>,
    pub mask: Option<Mask>,
    /// It reads the flags that the instruction before it leaves, so only moves may come between them.
    pub glued: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Use(Register),
    Def(Register),
    /// One register that holds `input` before the instruction and `output` after it.
    Tied {
        input: Register,
        output: Register,
    },
    Memory(Address),
    Immediate(i64),
    /// A successor, and the arguments for its parameters.
    Block(Region, Vec<Register>),
}

/// Picks the lanes that an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mask {
    pub register: Register,
    /// The other lanes become zero. Otherwise they stay as they are.
    pub zeroing: bool,
}

/// `base + index * scale + offset`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    pub index: Option<Register>,
    pub scale: u8,
    pub offset: i32,
    pub touch: Touch,
    /// How many bytes are touched: for each lane, if the index is a vector.
    pub bytes: u8,
    /// `None` for memory that no address of the program reaches, or that never changes.
    pub space: Option<Space>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Register(Register),
    Slot(u32),
    Constant(u32),
    /// The arguments that the caller has left on the stack.
    Arguments,
    /// The word that holds the address of this function of the C library or the OpenMP runtime.
    Import(&'static str),
    /// The code of one of the kernel's workers.
    Worker(u32),
    Support(crate::Support),
}

/// What an instruction does at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Touch {
    /// It only computes the address.
    Nothing,
    Read,
    /// It reads one element, for every lane.
    Broadcast,
    Write,
}

/// What an instruction does with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// Read, and then overwritten by the `Def` that comes next.
    TiedUse,
    Def,
    /// Handed to a successor.
    Argument,
}

/// Both kinds of visit, so that they cannot differ in their order.
macro_rules! visit_registers {
    ($instruction:ident, $visit:ident, $($borrow:tt)*) => {
        for operands in [$($borrow)* $instruction.operands, $($borrow)* $instruction.implicit] {
            for operand in operands {
                match operand {
                    Operand::Use(register) => $visit(register, Role::Use),
                    Operand::Def(register) => $visit(register, Role::Def),
                    Operand::Tied { input, output } => {
                        $visit(input, Role::TiedUse);
                        $visit(output, Role::Def);
                    }
                    Operand::Memory(Address { base, index, .. }) => {
                        if let Base::Register(register) = base {
                            $visit(register, Role::Use);
                        }
                        if let Some(register) = index {
                            $visit(register, Role::Use);
                        }
                    }
                    Operand::Immediate(_) => {}
                    Operand::Block(_, arguments) => {
                        for register in arguments {
                            $visit(register, Role::Argument);
                        }
                    }
                }
            }
        }
        if let Some(Mask { register, .. }) = $($borrow)* $instruction.mask {
            $visit(register, Role::Use);
        }
    };
}

impl Instruction {
    pub fn new(mnemonic: impl Into<Mnemonic>, operands: impl Into<Vec<Operand>>) -> Instruction {
        let (mnemonic, operands) = (mnemonic.into(), operands.into());
        Instruction { mnemonic, operands, implicit: Vec::new(), mask: None, glued: false }
    }

    pub fn with_implicit(self, implicit: impl Into<Vec<Operand>>) -> Instruction {
        Instruction { implicit: implicit.into(), ..self }
    }

    /// The same, with this for its memory operand.
    pub fn with_address(mut self, address: Address) -> Instruction {
        for operand in self.operands.iter_mut().filter(|operand| matches!(operand, Operand::Memory(_))) {
            *operand = address.into();
        }
        self
    }

    pub fn masked(self, register: Register, zeroing: bool) -> Instruction {
        Instruction { mask: Some(Mask { register, zeroing }), ..self }
    }

    pub fn glued(self) -> Instruction {
        Instruction { glued: true, ..self }
    }

    pub fn for_each_register(&self, mut visit: impl FnMut(&Register, Role)) {
        visit_registers!(self, visit, &);
    }

    pub fn for_each_register_mut(&mut self, mut visit: impl FnMut(&mut Register, Role)) {
        visit_registers!(self, visit, &mut);
    }

    /// The memory operand. No instruction has two.
    pub fn address(&self) -> Option<&Address> {
        self.operands.iter().find_map(|operand| match operand {
            Operand::Memory(address) => Some(address),
            _ => None,
        })
    }

    /// The blocks that may come next, with their arguments. A branch takes the first if its condition holds.
    pub fn successors(&self) -> impl Iterator<Item = (Region, &[Register])> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Block(block, arguments) => Some((*block, &arguments[..])),
            _ => None,
        })
    }

    pub fn is_terminator(&self) -> bool {
        self.mnemonic == Mnemonic::RETURN || self.successors().next().is_some()
    }

    pub fn effect(&self) -> Effect {
        match self.address().map(|address| address.touch) {
            _ if self.is_terminator() => Effect::Fails,
            _ if self.mnemonic == Mnemonic::CALL || self.is_hint() => Effect::Writes,
            Some(Touch::Write) => Effect::Writes,
            Some(Touch::Read | Touch::Broadcast) => Effect::Reads,
            Some(Touch::Nothing) | None => Effect::Pinned,
        }
    }

    /// Whether it is a prefetch, which reads a byte and does nothing with it.
    fn is_hint(&self) -> bool {
        matches!(&self.operands[..], [Operand::Memory(Address { touch: Touch::Read, bytes: 1, .. })])
    }
}

impl Address {
    /// Just the address `base`, which nothing touches.
    pub fn at(base: Base) -> Address {
        Address { base, index: None, scale: 1, offset: 0, touch: Touch::Nothing, bytes: 0, space: None }
    }

    pub fn indexed(self, index: Register, scale: u8) -> Address {
        Address { index: Some(index), scale, ..self }
    }

    pub fn plus(self, offset: i32) -> Address {
        Address { offset: self.offset.wrapping_add(offset), ..self }
    }

    pub fn touching(self, touch: Touch, bytes: u32) -> Address {
        Address { touch, bytes: bytes as u8, ..self }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Use(register)
    }
}

impl From<Address> for Operand {
    fn from(address: Address) -> Operand {
        Operand::Memory(address)
    }
}

impl From<i64> for Operand {
    fn from(immediate: i64) -> Operand {
        Operand::Immediate(immediate)
    }
}

/// An instruction's name, held in place so that making and comparing one costs next to nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mnemonic {
    letters: [u8; Mnemonic::LONGEST],
    length: u8,
}

impl Mnemonic {
    pub const LONGEST: usize = 23;

    /// Starts the entry block, and defines the arguments that come in registers. It has no code.
    pub const ARGUMENTS: Mnemonic = Mnemonic::join(&["arguments"]);
    pub const JUMP: Mnemonic = Mnemonic::join(&["jump"]);
    /// Overwrites every register that the calling convention lets it.
    pub const CALL: Mnemonic = Mnemonic::join(&["call"]);
    pub const RETURN: Mnemonic = Mnemonic::join(&["return"]);

    /// The parts end to end, which must not be longer than [`Mnemonic::LONGEST`].
    pub const fn join(mut parts: &[&str]) -> Mnemonic {
        let (mut letters, mut length) = ([0; Mnemonic::LONGEST], 0);
        while let [part, rest @ ..] = parts {
            letters.split_at_mut(length).1.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
            length += part.len();
            parts = rest;
        }
        Mnemonic { letters, length: length as u8 }
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.letters[..self.length.into()]).expect("it was joined from strings")
    }
}

impl From<&str> for Mnemonic {
    fn from(name: &str) -> Mnemonic {
        Mnemonic::join(&[name])
    }
}

impl<const N: usize> From<[&str; N]> for Mnemonic {
    fn from(parts: [&str; N]) -> Mnemonic {
        Mnemonic::join(&parts)
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.as_str())
    }
}
