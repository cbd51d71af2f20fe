//! Instruction selection: from the split vector dialect to blocks of instructions on virtual registers.
//!
//! Each op is selected in turn, and may look through to the ops that feed it. Whatever that leaves
//! unused is swept away afterwards, and loads are then folded into their users, so a lowering only ever
//! needs to name registers.

mod addresses;
mod constants;
mod control;
mod folding;
mod reuse;
mod rows;

pub(crate) use rows::{
    Action, Query, Row, Scalars, Shape, arith, gives_integer, keeps_low_bits, row, stays_in_class,
};

use cranelift_entity::SecondaryMap;
use nc_dialects::machine::{Address, Base, Block, Class, Instruction, Mnemonic, Operand, Register, Touch};
use nc_dialects::{
    Arith, Definition, Diagnostic, Dialect, Effect, FpModel, Function, Kind, Memory, Op, OpData, Region,
    Scalar, Signature, Span, Target, Type, Value,
};

use crate::isa::{Isa, Unsupported};
use crate::sweep::sweep;

/// How many reads are kept in mind for a write that updates one.
const MOST_FRESH: usize = 16;

/// A list of operands: registers, addresses and `i64` immediates.
macro_rules! operands {
    ($($operand:expr),* $(,)?) => { [$(nc_dialects::machine::Operand::from($operand)),*] };
}
pub(crate) use operands;

pub(crate) fn select<I: Isa>(isa: I, source: &Function, target: &Target) -> Result<Function, Diagnostic> {
    check_types(source, target)?;
    let mut selector = Selector::new(isa, source, target);
    selector.receive_arguments();
    selector.body()?;
    let mut code = selector.code;
    sweep(&mut code);
    folding::fold(isa, &mut code);
    Ok(code)
}

/// An op to select.
pub(crate) struct Node<'f> {
    pub kind: &'f Kind,
    pub operands: &'f [Value],
    /// The type of the result, or of the first operand if there is no result.
    pub ty: Type,
}

pub(crate) struct Selector<'f, I> {
    pub isa: I,
    pub source: &'f Function,
    code: Function,
    /// Where new instructions go.
    block: Region,
    span: Span,
    use_counts: SecondaryMap<Value, u32>,
    /// The register of each source value, and how many loops are around its definition.
    selected: SecondaryMap<Value, Option<(Register, u32)>>,
    depth: u32,
    /// The region being selected is rarely run.
    is_cold: bool,
    /// Inside an innermost loop, the block that leads into it.
    preheader: Option<Region>,
    constants: constants::Constants,
    reusable: reuse::Reusable,
    /// For the kernel and each `Attempt` in progress, where its checks go when they fail.
    failures: Vec<control::Failures>,
}

/// What a lowering may call.
impl<'f, I: Isa> Selector<'f, I> {
    /// The register that holds a source value. For a constant, this may emit an instruction that
    /// changes the flags.
    pub fn register(&mut self, value: Value) -> Register {
        match self.selected[value] {
            Some((register, _)) => register,
            None => self.materialise(value),
        }
    }

    /// The registers of the first operands of an op.
    pub fn registers<const N: usize>(&mut self, values: &[Value]) -> [Register; N] {
        std::array::from_fn(|position| self.register(values[position]))
    }

    /// The registers of all these values, as operands.
    pub fn sources(&mut self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.register(value).into()).collect()
    }

    /// A virtual register for an instruction to define.
    pub fn new_register(&mut self, ty: Type) -> Register {
        Register::of(self.code.add_value(ty), ty)
    }

    pub fn emit(&mut self, instruction: Instruction) {
        let op = self.code.add_instruction(instruction, self.span);
        self.code[self.block].ops.push(op);
    }

    /// Emits exactly this mnemonic with no result, as a store or a comparison has.
    pub fn statement(&mut self, mnemonic: impl Into<Mnemonic>, operands: impl Into<Vec<Operand>>) {
        self.emit(Instruction::new(mnemonic, operands));
    }

    /// Emits an instruction that has an effect on the floating-point environment, and so is never swept away.
    pub fn emit_strict(&mut self, instruction: Instruction) {
        self.emit(instruction);
        let op = *self.code[self.block].ops.last().expect("it was just emitted");
        self.code[op].model = FpModel::STRICT;
    }

    /// A new register with what is in another, in memory, or the address itself if nothing touches it.
    pub fn fetch(&mut self, ty: Type, from: impl Into<Operand>) -> Register {
        let result = self.new_register(ty);
        self.emit(self.isa.transfer(Operand::Def(result), from.into()));
        result
    }

    /// The op that computes `value`, if it runs as often as the op being selected: doing its work again
    /// here then brings nothing back into a loop.
    pub fn local(&self, value: Value) -> Option<Node<'f>> {
        let op = self.source.producer(value).filter(|_| !self.is_invariant(value))?;
        Some(Node { kind: &op.kind, operands: &op.operands, ty: self.source.ty(value) })
    }

    /// The operands of the [`Selector::local`] op that computes `value`, if it is of this kind.
    pub fn local_operands(&self, value: Value, kind: impl Into<Kind>) -> Option<&'f [Value]> {
        self.local(value).filter(|node| *node.kind == kind.into()).map(|node| node.operands)
    }

    /// What `value` negates and `true`, or else itself and `false`.
    pub fn without_negation(&self, value: Value) -> (Value, bool) {
        self.source.operands_of(value, Arith::Neg).map_or((value, false), |inner| (inner[0], true))
    }

    /// The operands of an `And` that this op compares with zero, if that is what it does.
    pub fn tested_bits(&self, comparison: &Node) -> Option<[Value; 2]> {
        let (Kind::Arith(Arith::Eq | Arith::Ne), &[left, right]) = (comparison.kind, comparison.operands)
        else {
            return None;
        };
        let operands = self.local_operands(left, Arith::And)?.try_into().ok();
        operands.filter(|_| self.source.uniform_constant(right) == Some(0))
    }

    /// Whether nothing but the op being selected needs `value`.
    pub fn is_used_once(&self, value: Value) -> bool {
        self.use_counts[value] == 1
    }

    /// Emits code that depends only on `value` and constants, ahead of the innermost loop if it can.
    pub fn hoisted<T>(&mut self, value: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.preheader.filter(|_| self.is_invariant(value)).unwrap_or(self.block);
        self.within(block, emit)
    }
}

impl<'f, I: Isa> Selector<'f, I> {
    fn new(isa: I, source: &'f Function, target: &Target) -> Self {
        let mut code = Function::new(Signature::clone(&source.signature), source.span, Dialect::Machine);
        let block = code.add_region();
        code.layout.target = target.name.into();
        code.layout.architecture = I::ARCHITECTURE;
        code.layout.blocks.push(Block { region: block, cold: false });
        let (selected, constants, failures) = Default::default();
        let (span, use_counts) = (source.span, source.use_counts());
        Selector {
            isa,
            source,
            code,
            block,
            span,
            use_counts,
            selected,
            depth: 0,
            is_cold: false,
            preheader: None,
            constants,
            reusable: reuse::Reusable::default(),
            failures,
        }
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.selected[value].map_or(0, |(_, depth)| depth) < self.depth
    }

    fn within<T>(&mut self, block: Region, emit: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.block, block);
        let result = emit(self);
        self.block = current;
        result
    }

    fn define(&mut self, value: Value, register: Register) {
        let usual = Register::of(value, self.source.ty(value));
        self.selected[value] = Some((Register { place: register.place, ..usual }, self.depth));
    }

    fn receive_arguments(&mut self) {
        let mut free = I::CONVENTION.arguments.map(|numbers| numbers.iter());
        let (mut in_registers, mut on_stack) = (Vec::new(), Vec::new());
        for &parameter in &self.source[self.source.body].parameters {
            let ty = self.source.ty(parameter);
            if let Some(&number) = free[Class::of(ty) as usize].next() {
                let register = self.new_register(ty);
                self.define(parameter, register);
                in_registers.push(Operand::Def(register.fixed(number)));
            } else {
                on_stack.push((parameter, ty));
            }
        }
        self.emit(Instruction::new(Mnemonic::ARGUMENTS, []).with_implicit(in_registers));
        for ((parameter, ty), position) in on_stack.into_iter().zip(0..) {
            let address = Address::at(Base::Arguments).plus(8 * position).touching(Touch::Read, ty.bytes());
            let register = self.fetch(ty, address);
            self.define(parameter, register);
        }
    }

    /// Selects the ops of a region, with these registers for its parameters.
    fn region(&mut self, region: Region, parameters: &[Register]) -> Result<&'f [Value], Diagnostic> {
        let (region, span) = (&self.source[region], self.span);
        self.reusable.fresh.clear();
        region.parameters.iter().zip(parameters).for_each(|(&value, &register)| self.define(value, register));
        region.ops.iter().try_for_each(|&op| self.select_op(op))?;
        self.span = span;
        Ok(&region.yields)
    }

    fn select_op(&mut self, op: Op) -> Result<(), Diagnostic> {
        let data = &self.source[op];
        self.span = data.span;
        let results = match &data.kind {
            // These are made where they are needed.
            Kind::Const(_) | Kind::Memory(Memory::Table(_) | Memory::Stack(_)) => return Ok(()),
            Kind::Arith(Arith::Rarely) => vec![self.register(data.operands[0])],
            Kind::Arith(Arith::Pin) => vec![self.pin(data.operands[0])],
            Kind::Control(control) => self.control(*control, data)?,
            Kind::Memory(Memory::Call(name)) => {
                let function = Address::at(Base::Import(name)).touching(Touch::Read, 8);
                self.call(function.into(), &data.operands, data)?
            }
            &Kind::Memory(Memory::Worker(position)) => {
                vec![self.fetch(Type::I64, Address::at(Base::Worker(position)))]
            }
            &Kind::Memory(Memory::Support(support)) => {
                vec![self.fetch(Type::I64, Address::at(Base::Support(support)))]
            }
            Kind::Memory(Memory::Prefetch) => {
                let hint = I::prefetch(self, data.operands[0]);
                self.emit(hint);
                Vec::new()
            }
            Kind::Memory(Memory::Invoke) => {
                let function = self.register(data.operands[0]);
                self.call(function.into(), &data.operands[1..], data)?
            }
            Kind::Arith(_) | Kind::Memory(_) | Kind::Vector(_) | Kind::Machine(_) => {
                let typed = data.results.iter().chain(&data.operands).next();
                let ty = typed.map_or(Type::I64, |&value| self.source.ty(value));
                let node = Node { kind: &data.kind, operands: &data.operands, ty };
                I::select(self, &node).map_err(|Unsupported| self.unsupported(data))?.into_iter().collect()
            }
        };
        if data.kind.effect() == Effect::Writes {
            self.reusable.fields = None;
        }
        if data.kind.effect() == Effect::Writes
            || !data.regions.is_empty()
            || self.reusable.fresh.len() > MOST_FRESH
        {
            self.reusable.fresh.clear();
        } else if matches!(data.kind, Kind::Memory(Memory::Read(_)))
            && self.source.ty(data.results[0]).scalar.is_integer()
        {
            self.reusable.fresh.push(data.results[0]);
        }
        data.results.iter().zip(results).for_each(|(&value, register)| self.define(value, register));
        Ok(())
    }

    /// The register of a value, whose instruction is never swept away.
    fn pin(&mut self, value: Value) -> Register {
        let register = self.register(value);
        if let Some(Definition::Result(op, _)) = register.value().map(|value| self.code.definition(value)) {
            self.code[op].model = FpModel::STRICT;
        }
        register
    }

    fn call(
        &mut self,
        function: Operand,
        arguments: &[Value],
        data: &OpData,
    ) -> Result<Vec<Register>, Diagnostic> {
        let numbers = I::CONVENTION.arguments[Class::General as usize];
        if arguments.len() > numbers.len() {
            return Err(self.unsupported(data));
        }
        let pass = |(&value, &number)| Operand::Use(self.register(value).fixed(number));
        let mut implicit: Vec<Operand> = arguments.iter().zip(numbers).map(pass).collect();
        let results: Vec<Register> =
            data.results.iter().map(|&result| self.new_register(self.source.ty(result))).collect();
        implicit.extend(results.iter().map(|result| Operand::Def(result.fixed(I::CONVENTION.result))));
        self.emit(Instruction::new(Mnemonic::CALL, [function]).with_implicit(implicit));
        Ok(results)
    }

    fn unsupported(&self, data: &OpData) -> Diagnostic {
        let list =
            |values| self.source.types(values).iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let (target, operands, results) =
            (&self.code.layout.target, list(&data.operands), list(&data.results));
        Diagnostic::new(format!(
            "{target} has no instruction for {:?} ({operands}) -> ({results})",
            data.kind
        ))
        .label(data.span, "in this operation")
        .help("run `vectorise`, `scratch`, `legalise` and `split` before `select`")
    }
}

/// Refuses a function with a value that is not one register of the target.
fn check_types(source: &Function, target: &Target) -> Result<(), Diagnostic> {
    let fits = |ty: Type| {
        let has_registers = ty.scalar != Scalar::Bool || !ty.is_vector() || target.mask_registers;
        has_registers && ty.lanes.is_power_of_two() && ty.bytes() <= target.vector_bytes
    };
    for op in source.ops_within(source.body) {
        if let Some(ty) = source[op].results.iter().map(|&value| source.ty(value)).find(|&ty| !fits(ty)) {
            return Err(Diagnostic::new(format!("{} has no register for {ty}", target.name))
                .label(source[op].span, "the result of this operation")
                .help("run `split` before `select`"));
        }
    }
    Ok(())
}

#[cfg(test)]
impl<I: Isa> Selector<'_, I> {
    /// What `emit` adds to a function that is otherwise empty.
    pub fn emitted(isa: I, target: &Target, emit: impl FnOnce(&mut Selector<I>)) -> Vec<Instruction> {
        let source = Function::new(Signature::default(), Span::default(), Dialect::Vector);
        let mut selector = Selector::new(isa, &source, target);
        emit(&mut selector);
        selector.code.machine_ops().map(|op| selector.code.instruction(op).clone()).collect()
    }
}
