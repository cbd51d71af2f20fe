//! Places the lists of vector registers that have to be neighbours, which regalloc2 cannot ask for.
//!
//! The selector fixes each list anywhere. Once the order is known, each moves to registers that no other
//! list needs while its values live, so that unrolled copies need no moves. As few registers as possible
//! are used, since whatever lives throughout a loop has to avoid them all.

use std::ops::Range;

use nc_dialects::machine::{Class, Instruction, Operand, Register};
use nc_dialects::{Function, Op, Value};
use rustc_hash::FxHashMap;

use crate::isa::Isa;

/// The values that tied operands keep in one register. Times are positions in the block.
#[derive(Default)]
struct Chains {
    /// The first value of each value's chain, for those that the block defines.
    heads: FxHashMap<Value, Value>,
    lives: FxHashMap<Value, Range<usize>>,
}

struct List {
    op: Op,
    /// The chain of each register, unless its value comes from another block.
    heads: Vec<Option<Value>>,
    life: Range<usize>,
}

pub(super) fn place<I: Isa>(isa: I, function: &mut Function) {
    let usable = isa.registers(Class::Vector) & !I::CONVENTION.preserved[Class::Vector as usize];
    for block in function.layout.blocks.clone() {
        let (mut busy_until, mut placed) = ([0; 32], FxHashMap::default());
        for List { op, heads, life } in lists(function, &function[block.region].ops) {
            let count = heads.len();
            let fits = |&first: &usize| (first..first + count).all(|number| usable >> number & 1 == 1);
            let wait = |&first: &usize| {
                busy_until[first..first + count].iter().fold(life.start, |time, &busy| time.max(busy))
            };
            // Values that are updated in place are written from where they were read.
            let earlier = |(position, head): (usize, &Option<Value>)| {
                usize::checked_sub(*placed.get(&(*head)?)?, position)
            };
            let inherited =
                heads.iter().enumerate().filter_map(earlier).find(|first| first + count <= 32 && fits(first));
            let Some(first) = inherited.or_else(|| (0..=32 - count).rev().filter(fits).min_by_key(wait))
            else {
                continue;
            };
            busy_until[first..first + count].iter_mut().for_each(|busy| *busy = life.end.max(*busy));
            placed.extend(heads.iter().zip(first..).filter_map(|(head, number)| Some(((*head)?, number))));
            let mut instruction = function.instruction(op).clone();
            for (operand, number) in instruction.operands[..count].iter_mut().zip(first as u8..) {
                if let Operand::Use(register) | Operand::Def(register) = operand {
                    *register = register.fixed(number);
                }
            }
            function.set_instruction(op, instruction);
        }
    }
}

/// The lists of a block, in the order in which they start to live.
fn lists(function: &Function, ops: &[Op]) -> Vec<List> {
    if ops.iter().all(|&op| members(function.instruction(op)).count() < 2) {
        return Vec::new();
    }
    let chains = Chains::new(function, ops);
    let list = |(time, &op): (usize, &Op)| {
        let head = |register: Register| chains.heads.get(&register.value()?).copied();
        let heads: Vec<Option<Value>> = members(function.instruction(op)).map(head).collect();
        let lives = heads.iter().flatten().map(|head| &chains.lives[head]);
        let life = lives.fold(time..time, |all, life| all.start.min(life.start)..all.end.max(life.end));
        (heads.len() > 1).then_some(List { op, heads, life })
    };
    let mut lists: Vec<List> = ops.iter().enumerate().filter_map(list).collect();
    lists.sort_by_key(|list| list.life.start);
    lists
}

/// The fixed vector registers that an instruction's operands start with.
fn members(instruction: &Instruction) -> impl Iterator<Item = Register> {
    instruction.operands.iter().map_while(|operand| match *operand {
        Operand::Use(register) | Operand::Def(register) if register.class == Class::Vector => {
            register.fixed.map(|_| register)
        }
        _ => None,
    })
}

impl Chains {
    fn new(function: &Function, ops: &[Op]) -> Chains {
        let mut chains = Chains::default();
        for (time, &op) in ops.iter().enumerate() {
            for head in function[op].operands.iter().filter_map(|value| chains.heads.get(value)) {
                chains.lives.entry(*head).and_modify(|life| life.end = time);
            }
            let tied = super::ties::tied_input(function.instruction(op))
                .and_then(|input| chains.heads.get(&input).copied());
            for &result in &function[op].results {
                chains.heads.insert(result, tied.unwrap_or(result));
                chains.lives.entry(tied.unwrap_or(result)).or_insert(time..time);
            }
        }
        chains
    }
}
