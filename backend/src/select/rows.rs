//! The rows of a target's instruction table. The same row answers what an op costs and says how to
//! select it, so the two cannot disagree.

use nc_dialects::machine::Class;
use nc_dialects::{Arith, Cost, Kind, Memory, Scalar, Type, Vector};
use smallvec::SmallVec;

use super::{Node, Selector};
use crate::isa::Isa;

/// An op and its types, as [`nc_dialects::Instructions::cost`] is given them.
pub(crate) struct Query<'k> {
    pub kind: &'k Kind,
    pub operands: SmallVec<[Type; 4]>,
    pub constants: SmallVec<[Option<u64>; 4]>,
    /// As [`Node::ty`].
    pub ty: Type,
}

/// What picks a row for the ops that are neither arithmetic nor shuffles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Read,
    Write,
    MaskedRead,
    MaskedWrite,
    Gather,
    Scatter,
    FirstLanes,
    Any,
    Pick,
    Compress,
    Count,
}

impl<'k> Query<'k> {
    /// `None` if a type is wider than a register of so many bytes.
    pub fn within(
        vector_bytes: u32,
        kind: &'k Kind,
        operands: &[Type],
        constants: &[Option<u64>],
        result: Option<Type>,
    ) -> Option<Query<'k>> {
        let ty = result.or(operands.first().copied())?;
        let fits = operands.iter().chain([&ty]).all(|ty| ty.bytes() <= vector_bytes);
        fits.then(|| Query { kind, operands: operands.into(), constants: constants.into(), ty })
    }

    pub fn action(&self) -> Option<Action> {
        Some(match (self.kind, self.operands.len()) {
            (Kind::Memory(Memory::Read(_)), 1) => Action::Read,
            (Kind::Memory(Memory::Read(_)), _) => Action::MaskedRead,
            (Kind::Memory(Memory::Write(_)), 2) => Action::Write,
            (Kind::Memory(Memory::Write(_)), _) => Action::MaskedWrite,
            (Kind::Memory(Memory::Gather(_)), _) => Action::Gather,
            (Kind::Memory(Memory::Scatter(_)), _) => Action::Scatter,
            (Kind::Vector(Vector::FirstLanes), _) => Action::FirstLanes,
            (Kind::Vector(Vector::Any), _) => Action::Any,
            (Kind::Vector(Vector::Pick), _) => Action::Pick,
            (Kind::Vector(Vector::Compress), _) => Action::Compress,
            (Kind::Vector(Vector::Count), _) => Action::Count,
            _ => return None,
        })
    }

    /// The bits of an operand that is the same constant in all lanes.
    pub fn constant(&self, position: usize) -> Option<u64> {
        self.constants.get(position).copied().flatten()
    }

    /// The type that picks a row: that of the data, rather than of a mask or an address.
    pub fn subject(&self) -> Type {
        match self.kind {
            Kind::Arith(_) => self.operands.last().copied().unwrap_or(self.ty),
            _ => self.ty,
        }
    }
}

impl<I: Isa> Selector<'_, I> {
    pub fn query<'k>(&self, node: &Node<'k>) -> Query<'k> {
        Query {
            kind: node.kind,
            operands: node.operands.iter().map(|&value| self.source.ty(value)).collect(),
            constants: node.operands.iter().map(|&value| self.source.uniform_constant(value)).collect(),
            ty: node.ty,
        }
    }
}

/// The op of a node that a row of arithmetic has matched.
pub(crate) fn arith(node: &Node) -> Arith {
    let &Kind::Arith(op) = node.kind else { unreachable!("the row is for arithmetic") };
    op
}

/// A set of lane types.
#[derive(Clone, Copy)]
pub(crate) struct Scalars(u16);

impl Scalars {
    pub const BOOL: Scalars = Scalars::of(&[Scalar::Bool]);
    pub const INT8: Scalars = Scalars::of(&[Scalar::I8, Scalar::U8]);
    pub const INT16: Scalars = Scalars::of(&[Scalar::I16, Scalar::U16]);
    pub const INT32: Scalars = Scalars::of(&[Scalar::I32, Scalar::U32]);
    pub const INT64: Scalars = Scalars::of(&[Scalar::I64, Scalar::U64]);
    pub const NARROW: Scalars = Scalars::INT8.or(Scalars::INT16);
    pub const WIDE: Scalars = Scalars::INT32.or(Scalars::INT64);
    pub const SIGNED: Scalars = Scalars::of(&[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]);
    pub const UNSIGNED: Scalars = Scalars::of(&[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]);
    pub const INTEGERS: Scalars = Scalars::NARROW.or(Scalars::WIDE);
    pub const FLOATS: Scalars = Scalars::of(&[Scalar::F32, Scalar::F64]);
    pub const NUMBERS: Scalars = Scalars::INTEGERS.or(Scalars::FLOATS);

    pub const fn of(scalars: &[Scalar]) -> Scalars {
        match scalars {
            [] => Scalars(0),
            [first, rest @ ..] => Scalars(Scalars::bit(*first) | Scalars::of(rest).0),
        }
    }

    pub const fn or(self, other: Scalars) -> Scalars {
        Scalars(self.0 | other.0)
    }

    pub const fn and(self, other: Scalars) -> Scalars {
        Scalars(self.0 & other.0)
    }

    pub fn contains(self, scalar: Scalar) -> bool {
        self.0 & Scalars::bit(scalar) != 0
    }

    const fn bit(scalar: Scalar) -> u16 {
        use Scalar::*;
        1 << match scalar {
            Bool => 0,
            I8 => 1,
            I16 => 2,
            I32 => 3,
            I64 => 4,
            U8 => 5,
            U16 => 6,
            U32 => 7,
            U64 => 8,
            F32 => 9,
            F64 => 10,
            F16 => 11,
            Bf16 => 12,
            Fix(_) => 13,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Scalar,
    Vector,
    Both,
}

/// How a target does some ops on some types, if it has the features `F`.
pub(crate) struct Row<K: 'static, F, L> {
    pub ops: &'static [K],
    pub shape: Shape,
    /// Of the query's [`Query::subject`].
    pub scalars: Scalars,
    pub needs: F,
    pub guard: fn(&Query) -> bool,
    pub cost: Cost,
    pub lowering: L,
}

pub(crate) const fn row<K, F, L>(
    ops: &'static [K],
    shape: Shape,
    scalars: Scalars,
    needs: F,
    (throughput, latency): (f32, f32),
    lowering: L,
) -> Row<K, F, L> {
    Row { ops, shape, scalars, needs, guard: |_| true, cost: Cost { throughput, latency }, lowering }
}

impl<K: PartialEq, F: Copy, L: Copy> Row<K, F, L> {
    pub const fn when(self, guard: fn(&Query) -> bool) -> Self {
        Row { guard, ..self }
    }

    /// Whether the row is for this op, leaving features aside.
    pub fn matches(&self, op: &K, query: &Query) -> bool {
        let subject = query.subject();
        let shape = if subject.is_vector() { Shape::Vector } else { Shape::Scalar };
        self.ops.contains(op)
            && self.scalars.contains(subject.scalar)
            && (self.shape == shape || self.shape == Shape::Both)
            && (self.guard)(query)
    }
}

pub(crate) fn stays_in_class(query: &Query) -> bool {
    Class::of(query.subject()) == Class::of(query.ty)
}

pub(crate) fn keeps_low_bits(query: &Query) -> bool {
    let (from, to) = (query.subject().scalar, query.ty.scalar);
    from == to || from.is_integer() && to.is_integer() && to.bits() <= from.bits()
}

pub(crate) fn gives_integer(query: &Query) -> bool {
    query.ty.scalar.is_integer()
}
