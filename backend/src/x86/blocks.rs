//! The code of each block, with its branches as short as they can be and its loops aligned.

use iced_x86::{Encoder, IcedError};
use nc_dialects::machine::{Base, Mnemonic};
use nc_dialects::{Diagnostic, Function, Op};

use super::conditions::Condition;
use super::{X86, encode};
use crate::flow::{self, innermost_loops};
use crate::relax::{Block, relax};

/// The processor fetches this many aligned bytes at once.
const LINE: usize = 64;

/// A longer loop gains too little from one line less.
const LONGEST_ALIGNED_LOOP: usize = 8 * LINE;

/// One block, encoded but for the distances to other places.
#[derive(Default)]
pub(super) struct Code {
    pub padding: usize,
    pub instructions: Vec<(Op, iced_x86::Instruction)>,
    pub bytes: Vec<u8>,
    /// Where each op starts in the bytes. A terminator that branches starts at their end.
    pub starts: Vec<(Op, usize)>,
    pub references: Vec<Reference>,
    pub branches: Vec<Branch>,
}

/// An address that is relative to the instruction pointer.
pub(super) struct Reference {
    pub base: Base,
    pub offset: i32,
    /// Where its displacement starts and its instruction ends, in the bytes of the block.
    pub field: usize,
    pub end: usize,
}

pub(super) struct Branch {
    pub condition: Option<Condition>,
    /// The position of a block.
    pub target: usize,
    pub is_far: bool,
}

impl Branch {
    pub fn opcode(&self) -> Vec<u8> {
        match (self.condition, self.is_far) {
            (None, false) => vec![0xeb],
            (None, true) => vec![0xe9],
            (Some(condition), false) => vec![0x70 | condition.code()],
            (Some(condition), true) => vec![0x0f, 0x80 | condition.code()],
        }
    }

    fn size(&self) -> usize {
        if self.is_far { 5 + usize::from(self.condition.is_some()) } else { 2 }
    }
}

impl Block for Code {
    fn size(&self) -> usize {
        self.bytes.len() + self.branches.iter().map(Branch::size).sum::<usize>()
    }

    /// The least that starts the loop on 16 bytes and spreads it over the fewest lines.
    fn loop_padding(start: usize, size: usize) -> usize {
        let aligned = start.next_multiple_of(16);
        let straddles = (aligned % LINE + size).div_ceil(LINE) > size.div_ceil(LINE);
        (if straddles && size <= LONGEST_ALIGNED_LOOP { start.next_multiple_of(LINE) } else { aligned })
            - start
    }

    fn padding(&mut self) -> &mut usize {
        &mut self.padding
    }

    fn lengthen_branches(&mut self, start: usize, starts: &[usize]) -> bool {
        let (mut end, mut has_grown) = (start + self.bytes.len(), false);
        for branch in &mut self.branches {
            end += branch.size();
            if !branch.is_far && i8::try_from(starts[branch.target] as i64 - end as i64).is_err() {
                (branch.is_far, has_grown) = (true, true);
            }
        }
        has_grown
    }
}

/// The blocks of a function that starts so many bytes into a line.
pub(super) fn lay_out(isa: X86, function: &Function, start: usize) -> Result<Vec<Code>, Diagnostic> {
    let (positions, mut encoder) = (function.block_positions(), Encoder::new(64));
    let mut blocks = Vec::new();
    for (position, block) in function.layout.blocks.iter().enumerate() {
        let mut code = Code::default();
        for &op in function[block.region]
            .ops
            .iter()
            .filter(|&&op| function.instruction(op).successors().next().is_none())
        {
            encode_into(&mut code, &mut encoder, isa, function, op).map_err(|error| {
                let message = format!("`{}` cannot be encoded: {error}", function.instruction(op).mnemonic);
                Diagnostic::new(message).label(function[op].span, "used here")
            })?;
        }
        let terminator = function.terminator(block.region);
        let targets: Vec<usize> =
            terminator.successors().map(|(successor, _)| positions[successor]).collect();
        code.branches = branches(terminator.mnemonic, &targets, position + 1);
        if let Some(&op) = function[block.region].ops.last().filter(|_| !targets.is_empty()) {
            code.starts.push((op, code.bytes.len()));
        }
        blocks.push(code);
    }
    relax(&mut blocks, &innermost_loops(function), start);
    Ok(blocks)
}

fn encode_into(
    code: &mut Code,
    encoder: &mut Encoder,
    isa: X86,
    function: &Function,
    op: Op,
) -> Result<(), IcedError> {
    let (instruction, start) = (encode::translate(isa, function.instruction(op))?, code.bytes.len());
    encoder.set_buffer(std::mem::take(&mut code.bytes));
    let end = start + encoder.encode(&instruction, 0)?;
    code.bytes = encoder.take_buffer();
    if let Some(address) =
        function.instruction(op).address().filter(|_| instruction.is_ip_rel_memory_operand())
    {
        let field = start + encoder.get_constant_offsets().displacement_offset();
        code.references.push(Reference { base: address.base, offset: address.offset, field, end });
    }
    code.starts.push((op, start));
    code.instructions.push((op, instruction));
    Ok(())
}

/// The branches that reach a terminator's targets, given the block that the code would fall into.
fn branches(mnemonic: Mnemonic, targets: &[usize], next: usize) -> Vec<Branch> {
    let condition = Condition::of("j", mnemonic);
    let branches = flow::branches(condition, Condition::opposite, targets, next);
    branches.map(|(condition, target)| Branch { condition, target, is_far: false }).collect()
}
