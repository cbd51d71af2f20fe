//! The machine dialect: a target's instructions in basic blocks.
//!
//! The function's body is empty, and its [`Layout`] lists the regions that serve as blocks. Each ends in
//! the one instruction that leaves it. Until allocation, registers are SSA values and blocks have
//! parameters; after it, there are only physical registers. Mnemonics mean something to the back end
//! alone, but for the four that [`Mnemonic`] names.

mod dominators;
mod instruction;
mod parse;
mod print;
mod register;
mod verify;

pub use instruction::{Address, Base, Instruction, Mask, Mnemonic, Operand, Role, Touch};
pub use register::{Architecture, Class, Place, Register};

pub(crate) use parse::parse;
pub(crate) use print::print;
pub(crate) use verify::verify;

use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use crate::{FpModel, Function, Kind, Op, OpData, Region, Span};

/// What a machine function has besides its instructions. It is empty in the other dialects.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// As `--target` spells it.
    pub target: String,
    pub architecture: Architecture,
    pub allocated: bool,
    /// In the order of the code, the entry first. Every loop is a run of blocks that ends in its back edge.
    pub blocks: Vec<Block>,
    /// What [`Base::Slot`] counts.
    pub slots: Vec<Slot>,
    /// What [`Base::Constant`] counts.
    pub constants: Vec<Constant>,
    /// What [`Base::Worker`] counts: the functions that the kernel's threads run.
    pub workers: Vec<Function>,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub region: Region,
    /// It seldom runs, and belongs out of line.
    pub cold: bool,
}

/// Room in the stack frame.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub bytes: u32,
    pub alignment: u32,
}

/// Read-only data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub bytes: Arc<[u8]>,
    pub alignment: u32,
}

impl Function {
    /// The instruction that an op of a machine function is.
    pub fn instruction(&self, op: Op) -> &Instruction {
        let Kind::Machine(instruction) = &self[op].kind else { unreachable!("{op} is not an instruction") };
        instruction
    }

    /// Makes an op that no block holds yet. It defines the values that the instruction writes.
    pub fn add_instruction(&mut self, instruction: Instruction, span: Span) -> Op {
        let op = self.add_op(OpData::new(Kind::Const(Arc::default()), &[], span, FpModel::default()));
        self.set_instruction(op, instruction);
        op
    }

    /// Replaces an op's instruction, and its operands and results to match.
    pub fn set_instruction(&mut self, op: Op, instruction: Instruction) {
        let (mut operands, mut results) = (crate::Values::new(), crate::Values::new());
        instruction.for_each_register(|register, role| {
            if let Place::Value(value) = register.place {
                if role == Role::Def { &mut results } else { &mut operands }.push(value);
            }
        });
        self.set_results(op, results);
        self[op].operands = operands;
        self[op].kind = Kind::Machine(Box::new(instruction));
    }

    /// The ops of a machine function, in the order of the code.
    pub fn machine_ops(&self) -> impl Iterator<Item = Op> {
        self.layout.blocks.iter().flat_map(|block| self[block.region].ops.iter().copied())
    }

    /// Where each block stands in the layout.
    pub fn block_positions(&self) -> SecondaryMap<Region, usize> {
        self.layout.blocks.iter().enumerate().map(|(position, block)| (block.region, position)).collect()
    }

    /// The instruction that leaves a block.
    pub fn terminator(&self, block: Region) -> &Instruction {
        self.instruction(*self[block].ops.last().expect("a block ends in a terminator"))
    }
}
