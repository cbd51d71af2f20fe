//! Indices that differ from lane to lane. They are `i64` in the source, but one that is known to be small
//! is computed in narrow lanes, and one into a short constant table needs no access at all.

use std::sync::Arc;

use nc_analysis::{Facts, Interval, Poly};
use nc_dialects::{Access, Arith, Function, Kind, Memory, Op, Scalar, Type, Value, Vector, read_lane};

use super::body::Body;
use super::lanes::Lanes;
use crate::emit::emit;

/// How many ops deep an index is narrowed. It bounds the work on an expression that shares its terms.
const DEPTH: u32 = 4;

/// No target looks up more than this in registers faster than it gathers.
const LONGEST_TABLE_BYTES: usize = 512;

/// A lookup's cost counts work on the index that other lookups share, and that of a gather instruction
/// leaves out how it holds up everything else.
const GATHER_HANDICAP: f32 = 2.5;

/// The values that a narrow copy of `index` is computed from.
pub fn sources(function: &Function, index: Value) -> Vec<Value> {
    let mut sources = vec![index];
    for _ in 0..DEPTH {
        let operands =
            |value: &Value| narrowable(function, *value).map_or(vec![*value], |(_, all)| all.into());
        sources = sources.iter().flat_map(operands).collect();
    }
    sources
}

/// The op that gives a 64-bit `value`, if its low bits depend only on those of its operands.
fn narrowable(function: &Function, value: Value) -> Option<(Arith, &[Value])> {
    let data = function.producer(value).filter(|_| function.ty(value).scalar.bits() == 64)?;
    let Kind::Arith(op) = data.kind else { return None };
    let is_modular = match op {
        Arith::Cast => function.ty(data.operands[0]).scalar.is_integer(),
        Arith::Shl => function.integer(data.operands[1]).is_some_and(|count| (0..8).contains(&count)),
        _ => [Arith::Add, Arith::Sub, Arith::Mul, Arith::And, Arith::Or, Arith::Xor].contains(&op),
    };
    is_modular.then_some((op, &data.operands))
}

/// The index and the extent, if `op` is the test of a bounds check on an index that fits an `i32`.
pub fn narrow_bound(body: &Body, facts: &Facts, op: Op) -> Option<[Value; 2]> {
    let function = body.function;
    let &[index, limit] = function.operands_of(*function[op].results.first()?, Arith::Lt)? else {
        return None;
    };
    let [index, extent] =
        [index, limit].map(|value| function.operands_of(value, Arith::Cast).map(|cast| cast[0]));
    let (index, extent) = (index?, extent.or(function.constant(limit).map(|_| limit))?);
    let (scalar, is_extent) = (
        function.ty(index).scalar,
        match function.uniform_constant(limit) {
            Some(bits) => i64::try_from(bits).is_ok(),
            None => function.ty(extent) == Type::I64 && facts.bounds(extent, op).low >= 0,
        },
    );
    let fits = scalar.is_integer() && (scalar.bits() < 32 || scalar == Scalar::I32);
    (function.ty(limit).scalar == Scalar::U64 && fits && is_extent && !body.varies(extent))
        .then_some([index, extent])
}

/// A comparison of the loop's index, which goes one way in some first lanes and the other way in the rest.
pub struct IndexTest {
    /// In the first lanes it is not negative. Each lane takes two to the `shift` from it.
    room: Poly,
    shift: u32,
    is_true_first: bool,
}

impl IndexTest {
    pub fn of(body: &Body, facts: &Facts, op: Op) -> Option<IndexTest> {
        let data = &body.function[op];
        let (&Kind::Arith(test @ (Arith::Lt | Arith::Le)), &[left, right]) = (&data.kind, &data.operands[..])
        else {
            return None;
        };
        (body.function.ty(left) == Type::I64).then_some(())?;
        let margin = facts.exact(right, op) - &facts.exact(left, op) - i128::from(test == Arith::Lt);
        let (step, rest) = margin.split(body.index);
        let step = step
            .as_constant()
            .filter(|step| step.unsigned_abs().is_power_of_two() && step.unsigned_abs() <= 16)?;
        // Lane 0 may be idle in a branch, but is always an iteration of the loop.
        let first_op = body.function[body.region].ops[0];
        let is_plain = !rest.symbols().any(|symbol| body.varies(symbol))
            && facts.is_within(&margin, Interval::MODEST, first_op);
        let room = if step < 0 { margin } else { -margin - 1 };
        is_plain.then_some(IndexTest { room, shift: step.unsigned_abs().ilog2(), is_true_first: step < 0 })
    }
}

/// The entries of a constant table that a load can reach.
struct Table {
    /// As many as a power of two.
    entries: Arc<[u64]>,
    /// Each index that varies, and how many entries one step of it passes.
    axes: Vec<(Value, i64)>,
}

impl Table {
    fn of(body: &Body, load: Op) -> Option<Table> {
        let function = body.function;
        let (view, indices) = function.indexed_access(load).filter(|_| !function[load].results.is_empty())?;
        let view = function.view(view);
        let size = view.element.bytes() as usize;
        let (start, first) = match function.operands_of(view.address, Arith::Add) {
            Some(&[start, offset]) => (start, function.integer(offset)?),
            _ => (view.address, 0),
        };
        let Kind::Memory(Memory::Table(bytes)) = &function.producer(start)?.kind else { return None };
        let most = (LONGEST_TABLE_BYTES / size).min(1 << view.element.bits().min(16));
        let (mut offsets, mut axes) = (vec![first], Vec::new());
        for ((&index, &extent), &stride) in indices.iter().zip(view.extents).zip(view.strides).rev() {
            let stride = function.integer(stride)?.checked_mul(size as i64)?;
            let steps = if body.varies(index) {
                axes.push((index, offsets.len() as i64));
                0..function
                    .integer(extent)
                    .filter(|extent| (1..=(most / offsets.len()) as i64).contains(extent))?
            } else {
                function.integer(index).and_then(|index| Some(index..index.checked_add(1)?))?
            };
            let stepped = |step: i64| offsets.iter().map(move |at| at.checked_add(step.checked_mul(stride)?));
            offsets = steps.flat_map(stepped).collect::<Option<_>>()?;
        }
        offsets.resize(offsets.len().next_power_of_two(), offsets[0]);
        let entry = |&offset: &i64| Some(read_lane(bytes.get(usize::try_from(offset).ok()?..)?.get(..size)?));
        Some(Table { entries: offsets.iter().map(entry).collect::<Option<_>>()?, axes })
    }
}

impl Lanes<'_, '_, '_> {
    /// The low bits of an index in each lane.
    pub fn narrow_index(&mut self, index: Value, scalar: Scalar) -> Value {
        self.narrowed(index, scalar, DEPTH)
    }

    fn narrowed(&mut self, value: Value, scalar: Scalar, depth: u32) -> Value {
        if !self.body.varies(value) {
            let uniform = self.rewriter.get(value);
            let uniform = self.as_mut().cast(uniform, scalar);
            return self.rewriter.new.splat(uniform, self.strip.lanes);
        }
        let Some((op, operands)) = narrowable(self.body.function, value).filter(|_| depth > 0) else {
            let wide = self.vector(value);
            return self.as_mut().cast(wide, scalar);
        };
        let operands: Vec<Value> =
            operands.iter().map(|&operand| self.narrowed(operand, scalar, depth - 1)).collect();
        if op == Arith::Cast { operands[0] } else { self.as_mut().arith(op, &operands) }
    }

    /// The test that [`narrow_bound`] has taken apart. As a `u32`, a negative index is at least 2^31.
    pub fn is_below(&mut self, [index, extent]: [Value; 2]) -> Value {
        let (indices, extent) = (self.vector(index), self.rewriter.get(extent));
        let builder = &mut self.rewriter.new;
        let limit = builder.arith_with(Arith::Min, extent, 1 << 31);
        let [indices, limit] = [indices, limit].map(|value| builder.cast(value, Scalar::U32));
        let limits = builder.splat(limit, self.strip.lanes);
        builder.arith(Arith::Lt, &[indices, limits])
    }

    pub fn index_test(&mut self, test: &IndexTest) -> Value {
        let (room, builder) = (emit(self.rewriter, &test.room), &mut self.rewriter.new);
        let last = builder.arith_with(Arith::Shr, room, test.shift.into());
        let count = builder.arith_with(Arith::Add, last, 1);
        let first = builder.value(Vector::FirstLanes, &[count], Scalar::Bool.by(self.strip.lanes));
        if test.is_true_first { first } else { builder.arith(Arith::Not, &[first]) }
    }

    /// What a load from a constant table gives, if a lookup costs less than a gather. No mask is needed, as
    /// an idle lane cannot fault.
    pub fn look_up(&mut self, load: Op) -> Option<Value> {
        let function = self.body.function;
        let table = Table::of(self.body, load).filter(|table| table.entries.len() > 1)?;
        let ty = function.ty(function[load].results[0]).scalar.by(self.strip.lanes);
        let (lookup, scalar) = (Kind::from(Vector::Lookup(table.entries)), ty.scalar.unsigned());
        let gather = Memory::Gather(Access { space: function.space(load)?, offset: 0 }).into();
        let register = ty.scalar.by(self.vectoriser.target.lanes(ty.scalar.bytes().max(4)));
        let instructions = &self.vectoriser.target.instructions;
        let instruction =
            instructions.cost(&gather, &[Type::I64, register.of(Scalar::I32)], &[], Some(register));
        let handicap = if instruction.is_some() { GATHER_HANDICAP } else { 1.0 };
        let mut cycles =
            |kind, operands: &[Type]| self.vectoriser.costs.of(kind, operands, &[], Some(ty)).throughput;
        if cycles(&lookup, &[ty.of(scalar)]) > handicap * cycles(&gather, &[Type::I64, ty.of(Scalar::I32)]) {
            return None;
        }
        let mut positions = self.as_mut().int(ty.of(scalar), 0);
        for (index, stride) in table.axes {
            let indices = self.narrow_index(index, scalar);
            let along_axis = self.as_mut().arith_with(Arith::Mul, indices, stride);
            positions = self.as_mut().arith(Arith::Add, &[positions, along_axis]);
        }
        Some(self.as_mut().value(lookup, &[positions], ty))
    }
}
