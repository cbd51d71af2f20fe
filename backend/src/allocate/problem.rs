//! A machine function as regalloc2 wants it: numbered instructions, and a block on every edge that may
//! need moves.

use std::ops::Range;

use cranelift_entity::EntityRef;
use nc_dialects::machine::{Class, Mnemonic, Register, Role};
use nc_dialects::{Function, Op};
use regalloc2::{
    Block, Inst, InstRange, MachineEnv, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet,
    RegClass, VReg,
};

use rustc_hash::FxHashMap;

use crate::isa::Isa;

/// The bytes in which regalloc2 counts spill slots.
pub(super) const SPILL_UNIT: u32 = 8;

/// By [`Class`]. regalloc2 attaches no meaning to its names for them.
const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

#[derive(Default)]
pub(super) struct Problem {
    pub blocks: Vec<BlockData>,
    instructions: Vec<InstructionData>,
    operands: Vec<Operand>,
    value_count: usize,
    /// The widest view of a vector register, for which every spill slot has room.
    pub vector_bytes: u32,
}

#[derive(Default)]
pub(super) struct BlockData {
    pub cold: bool,
    pub successors: Vec<Block>,
    predecessors: Vec<Block>,
    parameters: Vec<VReg>,
    /// For the only successor. Blocks with two hand on nothing.
    arguments: Vec<VReg>,
    instructions: Range<usize>,
}

struct InstructionData {
    /// `None` for the jump that is all of an edge's block.
    op: Option<Op>,
    operands: Range<usize>,
    clobbers: PRegSet,
    is_branch: bool,
    is_return: bool,
}

/// A block of the problem, in terms of the positions of the function's blocks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Block(usize),
    /// The edge from a block to its first or second successor.
    Edge(usize, usize),
}

impl Problem {
    pub fn new<I: Isa>(isa: I, function: &Function) -> Problem {
        let (origins, positions) = (origins(function), function.block_positions());
        let numbers: FxHashMap<Origin, Block> =
            origins.iter().enumerate().map(|(number, &origin)| (origin, Block::new(number))).collect();
        let mut problem =
            Problem { value_count: function.value_count(), vector_bytes: 16, ..Problem::default() };
        for &origin in &origins {
            let (Origin::Block(position) | Origin::Edge(position, _)) = origin;
            let (block, start) = (function.layout.blocks[position], problem.instructions.len());
            let mut data = BlockData { cold: block.cold, ..BlockData::default() };
            for (side, (successor, arguments)) in function.terminator(block.region).successors().enumerate() {
                let edge = Origin::Edge(position, side);
                if origin == edge || origin == Origin::Block(position) && !numbers.contains_key(&edge) {
                    data.successors.push(numbers[&Origin::Block(positions[successor])]);
                    data.arguments.extend(arguments.iter().map(virtual_register));
                    data.cold |= origin == edge && function.layout.blocks[positions[successor]].cold;
                } else if origin == Origin::Block(position) {
                    data.successors.push(numbers[&edge]);
                }
            }
            if origin == Origin::Block(position) {
                let parameters = function[block.region]
                    .parameters
                    .iter()
                    .map(|&value| Register::of(value, function.ty(value)));
                data.parameters = parameters.map(|register| virtual_register(&register)).collect();
                function[block.region].ops.iter().for_each(|&op| problem.add_instruction(isa, function, op));
            } else {
                let jump = InstructionData {
                    op: None,
                    operands: 0..0,
                    clobbers: PRegSet::empty(),
                    is_branch: true,
                    is_return: false,
                };
                problem.instructions.push(jump);
            }
            problem.blocks.push(BlockData { instructions: start..problem.instructions.len(), ..data });
        }
        for block in 0..problem.blocks.len() {
            for successor in problem.blocks[block].successors.clone() {
                problem.blocks[successor.index()].predecessors.push(Block::new(block));
            }
        }
        problem
    }

    fn add_instruction<I: Isa>(&mut self, isa: I, function: &Function, op: Op) {
        let (instruction, start) = (function.instruction(op), self.operands.len());
        let mut clobbers = PRegSet::empty();
        if instruction.mnemonic == Mnemonic::CALL {
            for class in Class::ALL {
                let kept = I::CONVENTION.preserved[class as usize]
                    & !I::CONVENTION.preserved_in_part[class as usize];
                clobbers.union_from(register_set(class, isa.registers(class) & !kept));
            }
        }
        let (mut limit, mut follows_tie) = (None, false);
        instruction.for_each_register(|register, role| {
            if register.class == Class::Vector {
                self.vector_bytes = self.vector_bytes.max(register.bytes.into());
            }
            let constraint = match register.fixed {
                _ if role == Role::Argument => return,
                _ if follows_tie => OperandConstraint::Reuse(self.operands.len() - 1 - start),
                Some(number) => OperandConstraint::FixedReg(physical_register(register.class, number)),
                None if register.class != Class::Vector => OperandConstraint::Reg,
                None => limit
                    .get_or_insert_with(|| isa.register_limit(instruction))
                    .map_or(OperandConstraint::Reg, OperandConstraint::Limit),
            };
            if let (Role::Def, OperandConstraint::FixedReg(result)) = (role, constraint) {
                clobbers.remove(result);
            }
            let (kind, time) = if role == Role::Def {
                (OperandKind::Def, OperandPos::Late)
            } else {
                (OperandKind::Use, OperandPos::Early)
            };
            self.operands.push(Operand::new(virtual_register(register), constraint, kind, time));
            follows_tie = role == Role::TiedUse;
        });
        let (is_branch, is_return) =
            (instruction.successors().next().is_some(), instruction.mnemonic == Mnemonic::RETURN);
        self.instructions.push(InstructionData {
            op: Some(op),
            operands: start..self.operands.len(),
            clobbers,
            is_branch,
            is_return,
        });
    }

    pub fn op(&self, inst: Inst) -> Option<Op> {
        self.instructions[inst.index()].op
    }
}

/// The blocks in order. That of a back edge follows its source, and that of any other edge precedes its
/// target, which keeps regalloc2's idea of the loops true.
fn origins(function: &Function) -> Vec<Origin> {
    let (blocks, positions) = (&function.layout.blocks, function.block_positions());
    let successors = |position: usize| function.terminator(blocks[position].region).successors();
    let mut entries = vec![0; blocks.len()];
    (0..blocks.len()).flat_map(successors).for_each(|(successor, _)| entries[positions[successor]] += 1);
    let mut placed: Vec<_> =
        (0..blocks.len()).map(|position| ((position, 1), Origin::Block(position))).collect();
    for position in (0..blocks.len()).rev().filter(|&position| successors(position).count() > 1) {
        for (side, (successor, arguments)) in successors(position).enumerate() {
            let target = positions[successor];
            if entries[target] > 1 || !arguments.is_empty() {
                placed.push((
                    if target <= position { (position, 2) } else { (target, 0) },
                    Origin::Edge(position, side),
                ));
            }
        }
    }
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, origin)| origin).collect()
}

/// The registers to allocate, without the general ones that are `reserved`.
pub(super) fn environment<I: Isa>(isa: I, reserved: u32) -> MachineEnv {
    let sets = |are_costly: bool| {
        Class::ALL.map(|class| {
            let usable = isa.registers(class) & !if class == Class::General { reserved } else { 0 };
            let costly = I::CONVENTION.preserved[class as usize] | I::CONVENTION.costly[class as usize];
            register_set(class, usable & if are_costly { costly } else { !costly })
        })
    };
    MachineEnv {
        preferred_regs_by_class: sets(false),
        non_preferred_regs_by_class: sets(true),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

pub(super) fn class_of(register: PReg) -> Class {
    Class::ALL[register.class() as usize]
}

fn register_set(class: Class, numbers: u32) -> PRegSet {
    (0..32)
        .filter(|number| numbers >> number & 1 == 1)
        .map(|number| physical_register(class, number))
        .collect()
}

fn physical_register(class: Class, number: u8) -> PReg {
    PReg::new(number.into(), CLASSES[class as usize])
}

fn virtual_register(register: &Register) -> VReg {
    VReg::new(
        register.value().expect("no register is physical yet").index(),
        CLASSES[register.class as usize],
    )
}

impl regalloc2::Function for Problem {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.value_count
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let Range { start, end } = self.blocks[block.index()].instructions;
        InstRange::new(Inst::new(start), Inst::new(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.instructions[inst.index()].is_return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.instructions[inst.index()].is_branch
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.instructions[inst.index()].operands.clone()]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.instructions[inst.index()].clobbers
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        let bytes = if Class::ALL[class as usize] == Class::Vector { self.vector_bytes } else { 8 };
        (bytes / SPILL_UNIT) as usize
    }
}
