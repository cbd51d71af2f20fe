//! The code of each block, with its branches as short as they can be and its loops aligned.

use nc_dialects::machine::{Instruction, Operand, Register};
use nc_dialects::{Diagnostic, Function, Op};

use super::SP;
use super::conditions::Condition;
use super::expand::{Step, expand};
use crate::flow::{branches, innermost_loops};
use crate::relax::{Block, relax};

/// A loop is fetched fastest from as few groups of this many aligned instructions as it can lie in.
const GROUP: usize = 8;

/// A longer loop gains too little from one group less.
const LONGEST_ALIGNED_LOOP: usize = 4 * GROUP;

/// One block, ready but for the distances to other places. Sizes count instructions.
pub(super) struct Code {
    pub padding: usize,
    pub steps: Vec<(Op, Step)>,
    pub branches: Vec<Branch>,
}

pub(super) struct Branch {
    pub test: Option<Test>,
    /// The position of a block.
    pub target: usize,
    /// The test cannot reach, so its opposite skips a branch that can.
    pub is_far: bool,
}

/// When a branch is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Flags(Condition),
    /// A register or one bit of it is zero, or is not.
    Register {
        register: Register,
        bit: Option<u32>,
        is_zero: bool,
    },
}

impl Test {
    pub fn opposite(self) -> Test {
        match self {
            Test::Flags(condition) => Test::Flags(condition.opposite()),
            Test::Register { register, bit, is_zero } => Test::Register { register, bit, is_zero: !is_zero },
        }
    }

    fn reach(self) -> usize {
        if matches!(self, Test::Register { bit: Some(_), .. }) { 1 << 13 } else { 1 << 18 }
    }

    /// The test that does the work of a comparison too.
    fn joined(condition: Condition, comparison: &Instruction) -> Option<Test> {
        let [Operand::Use(register), Operand::Immediate(number)] = comparison.operands[..] else {
            return None;
        };
        let sign = Some(8 * u32::from(register.bytes) - 1);
        let (bit, is_zero) = match (comparison.mnemonic.as_str(), number, condition) {
            _ if register.number() == Some(SP) => return None,
            ("cmp", 0, Condition::Equal | Condition::NotEqual) => (None, condition == Condition::Equal),
            ("cmp", 0, Condition::GreaterOrEqual | Condition::Less) => (sign, condition != Condition::Less),
            ("tst", _, Condition::Equal | Condition::NotEqual) if number.count_ones() == 1 => {
                (Some(number.trailing_zeros()), condition == Condition::Equal)
            }
            _ => return None,
        };
        Some(Test::Register { register, bit, is_zero })
    }
}

impl Block for Code {
    fn size(&self) -> usize {
        self.steps.len() + self.branches.iter().map(|branch| 1 + usize::from(branch.is_far)).sum::<usize>()
    }

    fn loop_padding(start: usize, size: usize) -> usize {
        let straddles = (start % GROUP + size).div_ceil(GROUP) > size.div_ceil(GROUP);
        if straddles && size <= LONGEST_ALIGNED_LOOP { GROUP - start % GROUP } else { 0 }
    }

    fn padding(&mut self) -> &mut usize {
        &mut self.padding
    }

    fn lengthen_branches(&mut self, start: usize, starts: &[usize]) -> bool {
        // Only the first branch of a block has a test.
        let [Branch { test: Some(test), target, is_far: is_far @ false }, ..] = &mut self.branches[..] else {
            return false;
        };
        *is_far = starts[*target].abs_diff(start + self.steps.len()) >= test.reach();
        *is_far
    }
}

pub(super) fn lay_out(function: &Function) -> Result<Vec<Code>, Diagnostic> {
    let (positions, mut blocks) = (function.block_positions(), Vec::new());
    for (position, block) in function.layout.blocks.iter().enumerate() {
        let (terminator, mut ops) = (function.terminator(block.region), &function[block.region].ops[..]);
        let targets: Vec<usize> =
            terminator.successors().map(|(successor, _)| positions[successor]).collect();
        if !targets.is_empty() {
            ops.split_off_last();
        }
        let test = Condition::of("b", terminator.mnemonic).map(|condition| {
            let joined = ops.last().and_then(|&op| Test::joined(condition, function.instruction(op)));
            joined.inspect(|_| _ = ops.split_off_last()).unwrap_or(Test::Flags(condition))
        });
        let branches = branches(test, Test::opposite, &targets, position + 1);
        let branches = branches.map(|(test, target)| Branch { test, target, is_far: false }).collect();
        let mut steps = Vec::new();
        for &op in ops {
            let expanded = expand(function.instruction(op), &function.layout.constants).ok_or_else(|| {
                Diagnostic::new(format!("`{}` cannot be encoded", function.instruction(op).mnemonic))
                    .label(function[op].span, "used here")
            })?;
            steps.extend(expanded.into_iter().map(|step| (op, step)));
        }
        blocks.push(Code { padding: 0, steps, branches });
    }
    relax(&mut blocks, &innermost_loops(function), 0);
    Ok(blocks)
}
