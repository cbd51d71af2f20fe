//! Register allocation, by regalloc2, and then all that depends on its outcome: moves, the frame, and the
//! final order of the blocks.

mod frame;
mod layout;
mod problem;
mod widths;

pub(crate) use frame::Frame;

use nc_dialects::machine::{
    Address, Base, Block, Class, Instruction, Layout, Mnemonic, Operand, Place, Register, Role, Touch,
};
use nc_dialects::{Diagnostic, Dialect, Function, Region, Span};
use regalloc2::{Allocation, Edit, InstOrEdit, Output, RegallocOptions};

use crate::isa::Isa;
use problem::Problem;

pub(crate) fn allocate<I: Isa>(isa: I, function: &Function) -> Result<Function, Diagnostic> {
    let problem = Problem::new(isa, function);
    let solve = |reserved: u32| {
        let options = RegallocOptions::default();
        let output =
            regalloc2::run(&problem, &problem::environment(isa, reserved), &options).map_err(|error| {
                Diagnostic::new(format!(
                    "the registers of `{}` cannot be allocated: {error}",
                    function.signature.name
                ))
                .label(function.span, "this kernel")
            })?;
        Ok((Frame::new::<I>(function, &problem, &output)?, output))
    };
    let (mut frame, mut output) = solve(0)?;
    // Only now is it known whether the frame pointer is needed.
    if frame.realigns
        && frame.saved.iter().any(|register| register.number() == Some(I::CONVENTION.frame_pointer))
    {
        (frame, output) = solve(1 << I::CONVENTION.frame_pointer)?;
    }
    let mut allocated = Writer::new(isa, function, &problem, frame).write(&output);
    layout::tidy(&mut allocated);
    isa.combine(&mut allocated);
    Ok(allocated)
}

/// Makes the function that has physical registers.
struct Writer<'a, I> {
    isa: I,
    old: &'a Function,
    problem: &'a Problem,
    frame: Frame,
    new: Function,
    /// One for each block of the problem.
    regions: Vec<Region>,
    span: Span,
}

impl<'a, I: Isa> Writer<'a, I> {
    fn new(isa: I, old: &'a Function, problem: &'a Problem, frame: Frame) -> Self {
        let mut new = Function::new(old.signature.clone(), old.span, Dialect::Machine);
        let regions: Vec<Region> = problem.blocks.iter().map(|_| new.add_region()).collect();
        let blocks = regions
            .iter()
            .zip(&problem.blocks)
            .map(|(&region, block)| Block { region, cold: block.cold })
            .collect();
        new.layout = Layout { allocated: true, blocks, slots: Vec::new(), ..old.layout.clone() };
        Writer { isa, old, problem, frame, new, regions, span: old.span }
    }

    fn write(mut self, output: &Output) -> Function {
        self.append(0, self.isa.prologue(&self.frame));
        let mut widths = std::mem::take(&mut self.frame.move_widths).into_iter();
        for block in 0..self.regions.len() {
            for step in output.block_insts_and_edits(self.problem, regalloc2::Block::new(block)) {
                let instructions = match step {
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        vec![self.transfer(to, from, widths.next().expect("each move has a width"))]
                    }
                    InstOrEdit::Inst(inst) => self.instruction(block, inst, output.inst_allocs(inst)),
                };
                self.append(block, instructions);
            }
        }
        self.new
    }

    fn append(&mut self, block: usize, instructions: Vec<Instruction>) {
        for instruction in instructions {
            let op = self.new.add_instruction(instruction, self.span);
            self.new[self.regions[block]].ops.push(op);
        }
    }

    fn instruction(
        &mut self,
        block: usize,
        inst: regalloc2::Inst,
        allocations: &[Allocation],
    ) -> Vec<Instruction> {
        let successors = self.problem.blocks[block].successors.iter();
        let mut successors =
            successors.map(|successor| Operand::Block(self.regions[successor.index()], Vec::new()));
        let Some(op) = self.problem.op(inst) else {
            return vec![Instruction::new(Mnemonic::JUMP, Vec::from_iter(successors))];
        };
        self.span = self.old[op].span;
        let mut instruction = self.old.instruction(op).clone();
        let mut numbers = allocations.iter().filter_map(|allocation| allocation.as_reg());
        instruction.for_each_register_mut(|register, role| {
            if role != Role::Argument {
                let number = numbers.next().expect("every operand is in a register").hw_enc();
                (register.place, register.fixed) = (Place::Physical(number as u8), None);
            }
        });
        for operand in &mut instruction.operands {
            match operand {
                Operand::Block(..) => {
                    *operand = successors.next().expect("the successors are the same in number")
                }
                Operand::Memory(address) => *address = self.resolved(*address),
                _ => {}
            }
        }
        match instruction.mnemonic {
            Mnemonic::ARGUMENTS => Vec::new(),
            leaves @ (Mnemonic::CALL | Mnemonic::RETURN) => {
                [self.isa.before_leaving(&self.frame, leaves), vec![instruction]].concat()
            }
            _ => vec![instruction],
        }
    }

    /// The same address, from a register if it is in the frame.
    fn resolved(&self, address: Address) -> Address {
        let start = match address.base {
            Base::Slot(slot) => on_stack::<I>(self.frame.slot_offsets[slot as usize]),
            Base::Arguments => self.isa.stack_arguments(&self.frame),
            Base::Register(_) | Base::Constant(_) | Base::Import(_) | Base::Worker(_) | Base::Support(_) => {
                return address;
            }
        };
        Address { base: start.base, ..address }.plus(start.offset)
    }

    fn transfer(&self, to: Allocation, from: Allocation, bytes: u32) -> Instruction {
        let class = problem::class_of(
            to.as_reg().or(from.as_reg()).expect("regalloc2 moves nothing from slot to slot"),
        );
        let operand = |allocation: Allocation, in_register: fn(Register) -> Operand, touch| match allocation
            .as_reg()
        {
            Some(register) => in_register(Register::physical(class, register.hw_enc() as u8, bytes as u8)),
            None => {
                on_stack::<I>(allocation.index() as u32 * problem::SPILL_UNIT).touching(touch, bytes).into()
            }
        };
        self.isa.transfer(operand(to, Operand::Def, Touch::Write), operand(from, Operand::Use, Touch::Read))
    }
}

fn on_stack<I: Isa>(offset: u32) -> Address {
    Address::at(Base::Register(Register::physical(Class::General, I::CONVENTION.stack_pointer, 8)))
        .plus(offset as i32)
}
