//! Selects every op on every type that a level has, alone and behind the ops that idioms look through to.

use nc_dialects::machine::{Address, Base, Class, Instruction, Operand, Register, Touch};
use nc_dialects::{
    Access, Arith, ArithShape, Builder, Dialect, Element, Extent, Function, Kind, Memory, Mode, Parameter,
    ParameterType, Scalar, Signature, Space, Span, Status, Target, Type, Value, Vector,
};
use rustc_hash::FxHashSet;

use super::super::{X86, memory};
use super::{RowId, row_id};
use crate::isa::Isa;
use crate::select::{Query, select};
use crate::shuffle::ops::is_shuffle;

const PLACE: Access = Access { space: Space(1), offset: 0 };

/// An op, with the types of its operands and of its result.
struct Case(Kind, Vec<Type>, Option<Type>);

/// Where an operand comes from, if not straight from memory.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Constant,
    Splat,
    Op(Arith),
}

const SOURCES: [Source; 7] = [
    Source::Constant,
    Source::Splat,
    Source::Op(Arith::Neg),
    Source::Op(Arith::Not),
    Source::Op(Arith::And),
    Source::Op(Arith::Mul),
    Source::Op(Arith::Lt),
];

/// All that the selector emits. Notes each row that it takes.
pub(super) fn instructions(isa: X86, reached: &mut FxHashSet<RowId>) -> Vec<Instruction> {
    let (target, mut instructions) = (isa.describe("any"), spills(isa));
    for case in types(&target).into_iter().flat_map(|ty| cases(&target, ty)) {
        // Only the width of the registers sets the other vectors apart.
        let is_typical =
            |ty: &Type| !ty.is_vector() || ty.scalar == Scalar::Bool || ty.bytes() == target.vector_bytes;
        let positions = (0..case.1.len().min(3)).filter(|_| case.1.iter().all(is_typical));
        let unusual = positions.flat_map(|position| SOURCES.map(|source| Some((position, source))));
        let last_constant = Some((case.1.len() - 1, Source::Constant));
        for special in [None, last_constant].into_iter().chain(unusual) {
            let Some(function) = Kernel::of(&target, &case, special) else { continue };
            let code =
                select(isa, &function, &target).unwrap_or_else(|error| panic!("{error:?} in\n{function}"));
            instructions.extend(code.machine_ops().map(|op| code.instruction(op).clone()));
            reached.extend(rows(isa, &function));
        }
    }
    instructions
}

/// What the allocator adds.
fn spills(isa: X86) -> Vec<Instruction> {
    let classes = [(Class::General, 8), (Class::Vector, isa.vector_bytes()), (Class::Mask, 8)];
    let moves = |(class, bytes): (Class, u32)| {
        let register = Register::physical(class, 1, bytes as u8);
        let slot = |touch| Operand::from(Address::at(Base::Slot(0)).touching(touch, bytes));
        let (to, from) = (|| Operand::Def(register), || Operand::Use(register));
        [
            isa.transfer(to(), from()),
            isa.transfer(to(), slot(Touch::Read)),
            isa.transfer(slot(Touch::Write), from()),
        ]
    };
    classes.into_iter().filter(|&(class, _)| isa.registers(class) != 0).flat_map(moves).collect()
}

fn rows(isa: X86, function: &Function) -> impl Iterator<Item = RowId> {
    function[function.body].ops.iter().filter_map(move |&op| {
        let (kind, operands) = (&function[op].kind, &function[op].operands);
        let query = Query {
            kind,
            operands: operands.iter().map(|&value| function.ty(value)).collect(),
            constants: operands.iter().map(|&value| function.uniform_constant(value)).collect(),
            ty: function.ty(*function[op].results.first().or(operands.first())?),
        };
        match kind {
            _ if is_shuffle(&query) => None,
            Kind::Arith(op) => isa.arith_row(*op, &query).map(row_id),
            _ => memory::row_for(isa, &query).map(row_id),
        }
    })
}

fn types(target: &Target) -> Vec<Type> {
    let all =
        Scalar::ALL.into_iter().flat_map(|scalar| [1, 2, 4, 8, 16, 32, 64].map(|lanes| scalar.by(lanes)));
    all.filter(|&ty| exists(target, ty)).collect()
}

fn exists(target: &Target, ty: Type) -> bool {
    match ty.scalar {
        Scalar::Bool => mask(target, ty) == ty,
        _ => target.instructions.cost(&Memory::Read(PLACE).into(), &[Type::I64], &[], Some(ty)).is_some(),
    }
}

fn mask(target: &Target, ty: Type) -> Type {
    match ty.scalar {
        _ if target.mask_registers || !ty.is_vector() => ty.of(Scalar::Bool),
        scalar => ty.of(Scalar::integer(8 * scalar.bytes(), true)),
    }
}

fn cases(target: &Target, ty: Type) -> Vec<Case> {
    let (mask, lane, address) = (mask(target, ty), Type::from(ty.scalar), Type::I64);
    let mut cases = Vec::new();
    let mut add = |kind: Kind, operands: &[Type], result: Option<Type>| {
        if operands.iter().chain(&result).all(|&ty| exists(target, ty)) {
            cases.push(Case(kind, operands.into(), result));
        }
    };
    for &op in Arith::ALL.iter().filter(|op| op.accepts(ty.scalar)) {
        match op.shape() {
            ArithShape::Convert => {
                for to in Scalar::ALL.into_iter().filter(|&to| to != ty.scalar && to != Scalar::Bool) {
                    if op
                        .fixed_types()
                        .map_or(op == Arith::Cast || (op, to) == (Arith::Chop, Scalar::I32), |(_, only)| {
                            only == to
                        })
                    {
                        add(op.into(), &[ty], Some(ty.of(to)));
                    } else if op == Arith::Bitcast && ty.scalar != Scalar::Bool && ty.bytes() >= to.bytes() {
                        add(op.into(), &[ty], Some(to.by(ty.bytes() / to.bytes())));
                    }
                }
            }
            ArithShape::Compare => add(op.into(), &[ty; 2], Some(mask)),
            _ if op == Arith::Select => add(op.into(), &[mask, ty, ty], Some(ty)),
            _ => add(op.into(), &vec![ty; op.arity()], Some(ty)),
        }
    }
    if ty.is_vector() {
        add(Memory::Read(PLACE).into(), &[address, mask], Some(ty));
        add(Memory::Write(PLACE).into(), &[ty, address, mask], None);
        for indices in [Scalar::I32, Scalar::I64].map(|scalar| ty.of(scalar)) {
            add(Memory::Gather(PLACE).into(), &[address, indices], Some(ty));
            add(Memory::Gather(PLACE).into(), &[address, indices, mask], Some(ty));
            add(Memory::Scatter(PLACE).into(), &[ty, address, indices], None);
        }
        add(Vector::FirstLanes.into(), &[Type::I64], Some(mask));
        add(Vector::Any.into(), &[mask], Some(Scalar::Bool.into()));
        for length in (1..8).map(|bits| 1 << bits).filter(|_| ty.scalar != Scalar::Bool) {
            add(Vector::Lookup((0..length).collect()).into(), &[ty.of(ty.scalar.unsigned())], Some(ty));
        }
        if ty.scalar == Scalar::Bool {
            add(Vector::Count.into(), &[ty], Some(Type::I64));
        } else {
            add(Vector::Compress.into(), &[ty, ty.of(Scalar::Bool)], Some(ty));
            add(Vector::Pick.into(), &[ty.of(ty.scalar.unsigned()), ty], Some(ty));
            add(Vector::Pick.into(), &[ty.of(ty.scalar.unsigned()), ty, ty], Some(ty));
        }
        add(Vector::Splat.into(), &[lane], Some(ty));
        add(Vector::Build.into(), &vec![lane; ty.lanes as usize], Some(ty));
        for at in [0, 1, ty.lanes - 1] {
            add(Vector::Extract(at).into(), &[ty], Some(lane));
        }
        add(Vector::Permute((1..=ty.lanes).collect()).into(), &[ty; 2], Some(ty));
    }
    cases
}

struct Kernel<'t> {
    target: &'t Target,
    builder: Builder,
    /// Each access has a place of its own, so that none is shared.
    accesses: i32,
}

impl Kernel<'_> {
    /// A kernel that keeps the result of a case, if the target has all that it takes.
    fn of(
        target: &Target,
        Case(kind, types, result): &Case,
        special: Option<(usize, Source)>,
    ) -> Option<Function> {
        let ty = ParameterType::Data {
            element: Element::Scalar(Scalar::U8),
            shape: vec![Extent::Constant(1 << 16)],
        };
        let parameters =
            vec![Parameter { name: "data".into(), ty, mode: Mode::Mut, layout: Default::default() }];
        let signature = Signature { name: "test".into(), parameters, ..Signature::default() };
        let builder = Builder::new(signature, Span::default(), Dialect::Vector);
        let mut kernel = Kernel { target, builder, accesses: 0 };
        let operand = |(position, &ty): (usize, &Type)| match special.filter(|&(at, _)| at == position) {
            Some((_, source)) => kernel.made_by(source, ty),
            None => kernel.input(ty),
        };
        let operands = types.iter().enumerate().map(operand).collect::<Option<Vec<_>>>()?;
        if let Some(value) = kernel.op(kind.clone(), &operands, *result)? {
            kernel.keep(value);
        }
        let status = kernel.builder.int(Type::I32, 0);
        Some(kernel.builder.finish(status))
    }

    fn op(&mut self, kind: Kind, operands: &[Value], result: Option<Type>) -> Option<Option<Value>> {
        let types: Vec<Type> = operands.iter().map(|&value| self.builder.ty(value)).collect();
        let constants: Vec<_> = operands.iter().map(|&value| self.builder.uniform_constant(value)).collect();
        self.target.instructions.cost(&kind, &types, &constants, result)?;
        if result.is_none() {
            self.builder.statement(kind.clone(), operands);
        }
        Some(result.map(|result| self.builder.value(kind, operands, result)))
    }

    fn made_by(&mut self, source: Source, ty: Type) -> Option<Value> {
        let (kind, types): (Kind, _) = match source {
            Source::Constant if ty.scalar.is_float() => return Some(self.builder.float(ty, 3.0)),
            Source::Constant => {
                return Some(self.builder.int(ty, if ty.scalar == Scalar::Bool { 1 } else { 3 }));
            }
            Source::Splat if ty.is_vector() => (Vector::Splat.into(), vec![ty.scalar.into()]),
            Source::Op(Arith::Lt) if ty == mask(self.target, ty) => {
                let lanes = ty.of(if ty.scalar == Scalar::I64 { Scalar::F64 } else { Scalar::F32 });
                (mask(self.target, lanes) == ty).then(|| (Arith::Lt.into(), vec![lanes; 2]))?
            }
            Source::Op(op) if op != Arith::Lt && op.accepts(ty.scalar) => (op.into(), vec![ty; op.arity()]),
            Source::Splat | Source::Op(_) => return None,
        };
        let operands = types.into_iter().map(|ty| self.input(ty)).collect::<Option<Vec<_>>>()?;
        self.op(kind, &operands, Some(ty))?
    }

    fn input(&mut self, ty: Type) -> Option<Value> {
        if ty.scalar == Scalar::Bool {
            let operands = [self.input(ty.of(Scalar::I8))?, self.input(ty.of(Scalar::I8))?];
            return self.op(Arith::Lt.into(), &operands, Some(ty))?;
        }
        let (access, pointer) = self.next_access();
        let value = self.op(Memory::Read(access).into(), &[pointer], Some(ty))??;
        // A second use keeps it in a register.
        self.keep(value);
        Some(value)
    }

    fn keep(&mut self, mut value: Value) {
        let ty = self.builder.ty(value);
        if ty.scalar == Scalar::Bool && ty.is_vector() {
            let any = self.builder.value(Vector::Any, &[value], Scalar::Bool);
            self.builder.check(any, Status::BOUNDS);
            return;
        }
        if ty.scalar == Scalar::Bool {
            self.builder.check(value, Status::BOUNDS);
            value = self.builder.cast(value, Scalar::U8);
        }
        let (access, pointer) = self.next_access();
        self.builder.statement(Memory::Write(access), &[value, pointer]);
    }

    fn next_access(&mut self) -> (Access, Value) {
        self.accesses += 1;
        (Access { offset: 64 * self.accesses, ..PLACE }, self.builder.arguments()[0])
    }
}
