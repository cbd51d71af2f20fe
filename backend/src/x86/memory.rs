//! Reads, writes, gathers and scatters, and the ops on the masks that govern them.

use nc_dialects::machine::{Address, Base, Instruction, Operand, Register, Touch};
use nc_dialects::{Arith, Cost, Kind, Memory, Scalar, Type, Value};

use super::conditions::{self, Condition, move_if};
use super::emit::{mask_suffix, size_suffix, suffix, whole_register};
use super::{Features as F, Selector, X86, lookups, masks, moves, scalars, table};
use crate::select::Action::{
    self, Any, Compress, Count, FirstLanes, Gather, MaskedRead, MaskedWrite, Pick, Read, Scatter, Write,
};
use crate::select::{Node, Query, Scalars as S, Shape, operands, row};

pub(super) type Row = table::Row<Action, Lowering>;
type Lowering = fn(&mut Selector, &Node) -> Option<Register>;

const PICK: Lowering = lookups::pick;

const WORDS: S = S::WIDE.or(S::FLOATS);
const PICKED: S = WORDS.or(S::INT16);
const MASKS: S = S::SIGNED.or(S::BOOL);

/// The throughput of a gather or a scatter is for each lane.
#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Read],        Shape::Both,   S::NUMBERS, F::SSE2,   (0.5, 6.0),  read),
    row(&[Write],       Shape::Both,   S::NUMBERS, F::SSE2,   (1.0, 1.0),  write),
    row(&[MaskedRead],  Shape::Vector, S::NUMBERS, F::AVX512, (0.5, 8.0),  masked_read),
    row(&[MaskedRead],  Shape::Vector, WORDS,      F::AVX2,   (1.0, 9.0),  masked_read),
    row(&[MaskedWrite], Shape::Vector, S::NUMBERS, F::AVX512, (1.0, 1.0),  masked_write),
    row(&[MaskedWrite], Shape::Vector, WORDS,      F::AVX2,   (6.0, 10.0), masked_write),
    row(&[Gather],      Shape::Vector, WORDS,      F::AVX2,   (1.0, 25.0), gather),
    row(&[Scatter],     Shape::Vector, WORDS,      F::AVX512, (2.0, 25.0), scatter),
    row(&[FirstLanes],  Shape::Vector, MASKS,      F::SSE2,   (2.0, 8.0),  first_lanes),
    row(&[Any],         Shape::Scalar, S::BOOL,    F::SSE2,   (1.0, 4.0),  any),
    row(&[Count],       Shape::Scalar, S::INT64,   F::AVX512, (1.0, 4.0),  count),
    row(&[Compress],    Shape::Vector, WORDS,      F::AVX512, (2.0, 6.0),  compress),
    row(&[Compress],    Shape::Vector, S::NARROW,  F::VBMI2,  (2.0, 6.0),  compress),
    row(&[Pick],        Shape::Vector, S::INT8,    F::VBMI,   (1.0, 4.0),  PICK).when(lookups::is_whole),
    row(&[Pick],        Shape::Vector, PICKED,     F::AVX512, (1.0, 4.0),  PICK).when(lookups::is_whole),
    row(&[Pick],        Shape::Vector, WORDS,      F::AVX2,   (1.0, 5.0),  PICK).when(lookups::is_eight_of_eight),
];

pub(super) fn row_for(isa: X86, query: &Query) -> Option<&'static Row> {
    let action = query.action()?;
    ROWS.iter().find(|row| isa.has(row.needs) && row.matches(&action, query))
}

pub(super) fn cost(row: &Row, query: &Query) -> Cost {
    let times = if matches!(row.ops, [Gather | Scatter]) { query.ty.lanes } else { 1 };
    Cost { throughput: row.cost.throughput * times as f32, ..row.cost }
}

/// Two bytes are too few to move between memory and a vector register.
fn is_tiny(ty: Type) -> bool {
    ty.is_vector() && ty.bytes() == 2
}

fn read(selector: &mut Selector, node: &Node) -> Option<Register> {
    let address = selector.place(node, node.operands[0], Touch::Read);
    if !is_tiny(node.ty) {
        return Some(selector.fetch(node.ty, address));
    }
    let word = selector.fetch(Type::I32, address);
    Some(selector.simd("movd", node.ty, operands![word]))
}

fn write(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (value, ty) = (node.operands[0], node.ty);
    let address = selector.place(node, node.operands[1], Touch::Write);
    if let Some((op @ (Arith::Add | Arith::Sub | Arith::And | Arith::Or | Arith::Xor), other)) =
        selector.update(node).filter(|_| !ty.is_vector() && ty.bytes() >= 4)
    {
        let other = match scalars::operand(selector, other) {
            Operand::Use(register) => register.view(ty.bytes()).into(),
            immediate => immediate,
        };
        selector.statement(op.name(), [address.into(), other]);
        return None;
    }
    let bits = selector.source.uniform_constant(value).filter(|_| !ty.is_vector());
    if let Some(immediate) = bits.and_then(|bits| i32::try_from(ty.scalar.signed().to_integer(bits)).ok()) {
        selector.statement("mov", operands![address, i64::from(immediate)]);
        return None;
    }
    let mut value = selector.register(value);
    if is_tiny(ty) {
        value = selector.simd("movd", Type::I32, operands![value]);
    }
    selector.emit(moves::transfer(selector.isa, address.into(), value.into()));
    None
}

/// A mask that is false in the lanes of the register that lie past those of `ty`.
fn exact_mask(selector: &mut Selector, ty: Type, mask: Value) -> Register {
    let (mask_ty, register) = (selector.source.ty(mask), selector.register(mask));
    if ty.bytes() >= 16 {
        return register;
    }
    if mask_ty.scalar != Scalar::Bool {
        return selector.hoisted(mask, |selector| selector.op("vmovq", mask_ty, operands![register]));
    }
    let own_lanes = selector.uniform(mask_ty, 1);
    selector.hoisted(mask, |selector| selector.op("kandw", mask_ty, operands![register, own_lanes]))
}

/// Emits a masked move between a register and memory.
fn move_masked(selector: &mut Selector, node: &Node, register: Operand, touch: Touch) {
    let &[.., address, mask] = node.operands else { unreachable!("the access has a mask") };
    let address = selector.place(node, address, touch).touching(touch, whole_register(node.ty).bytes());
    let (mask, reads) = (exact_mask(selector, node.ty, mask), touch == Touch::Read);
    let [to, from] = if reads { [register, address.into()] } else { [address.into(), register] };
    selector.emit(if selector.source.ty(node.operands[node.operands.len() - 1]).scalar == Scalar::Bool {
        Instruction::new(masks::masked_move(node.ty), [to, from]).masked(mask, reads)
    } else {
        Instruction::new(["vpmaskmov", size_suffix(node.ty.scalar.bytes())], [to, mask.into(), from])
    });
}

fn masked_read(selector: &mut Selector, node: &Node) -> Option<Register> {
    let result = selector.new_register(node.ty);
    move_masked(selector, node, Operand::Def(result), Touch::Read);
    Some(result)
}

fn masked_write(selector: &mut Selector, node: &Node) -> Option<Register> {
    let value = selector.register(node.operands[0]);
    move_masked(selector, node, value.into(), Touch::Write);
    None
}

/// Emits a gather or scatter of `data`, given the operands from the address on.
fn by_indices(selector: &mut Selector, node: &Node, data: Operand, operands: &[Value]) {
    let (ty, index_ty) = (node.ty, selector.source.ty(operands[1]));
    let (access, verb, touch) = match node.kind {
        Kind::Memory(Memory::Gather(access)) => (access, "gather", Touch::Read),
        Kind::Memory(Memory::Scatter(access)) => (access, "scatter", Touch::Write),
        _ => unreachable!("the row is for an access by indices"),
    };
    let [base, indices] = selector.registers(operands);
    let address = Address { space: Some(access.space), ..Address::at(Base::Register(base)) };
    let address = address
        .indexed(indices, ty.scalar.bytes() as u8)
        .plus(access.offset)
        .touching(touch, ty.scalar.bytes());
    let mask = expendable_mask(selector, ty, operands.get(2).copied());
    let mnemonic = [if ty.scalar.is_float() { "v" } else { "vp" }, verb, suffix(index_ty), suffix(ty)];
    let mut operands =
        if touch == Touch::Read { vec![data, address.into()] } else { vec![address.into(), data] };
    selector.emit(if selector.has(F::AVX512) {
        Instruction::new(mnemonic, operands).masked(mask, false)
    } else {
        operands.push(mask.into());
        Instruction::new(mnemonic, operands)
    });
}

/// A gather or scatter clears its mask, so it gets a copy that nothing else reads.
fn expendable_mask(selector: &mut Selector, ty: Type, mask: Option<Value>) -> Register {
    let mask_ty = ty.of(if selector.has(F::AVX512) { Scalar::Bool } else { ty.scalar.signed() });
    let mask = match mask {
        None if ty.bytes() >= 16 => return selector.op(moves::ONES, mask_ty, []),
        None => selector.uniform(mask_ty, mask_ty.scalar.all_ones()),
        Some(mask) => exact_mask(selector, ty, mask),
    };
    selector.fetch(mask_ty, mask)
}

fn gather(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (input, output) = (selector.fresh_zero(node.ty), selector.new_register(node.ty));
    by_indices(selector, node, Operand::Tied { input, output }, node.operands);
    Some(output)
}

fn scatter(selector: &mut Selector, node: &Node) -> Option<Register> {
    let value = selector.register(node.operands[0]);
    by_indices(selector, node, value.into(), &node.operands[1..]);
    None
}

fn first_lanes(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (ty, mut count) = (node.ty, selector.register(node.operands[0]));
    for (bound, beyond) in [(ty.lanes, Condition::Greater), (0, Condition::Less)] {
        let limit = selector.uniform(Type::I64, bound.into());
        selector.statement("cmp", operands![count, i64::from(bound)]);
        count = move_if(selector, beyond, Type::I64, limit, count);
    }
    if ty.scalar == Scalar::Bool {
        let ones = selector.uniform(Type::I64, u64::MAX);
        let bits = selector.op("bzhi", Type::I64, operands![ones, count]);
        return Some(selector.op(
            ["kmov", mask_suffix(ty.lanes)],
            ty,
            operands![bits.view(ty.lanes.div_ceil(8).max(4))],
        ));
    }
    // A window slides over true lanes that false ones follow.
    let bytes = ty.bytes().max(16);
    let lanes = selector.pooled(&[u8::MAX, 0].map(|byte| vec![byte; bytes as usize]).concat());
    let (lanes, back) = (selector.address_of(lanes), selector.op("neg", Type::I64, operands![count]));
    let window = Address::at(Base::Register(lanes)).indexed(back, ty.scalar.bytes() as u8).plus(bytes as i32);
    Some(selector.fetch(ty, window.touching(Touch::Read, bytes)))
}

fn any(selector: &mut Selector, node: &Node) -> Option<Register> {
    Some(conditions::materialise(selector, node))
}

fn count(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (ty, mask) = (selector.source.ty(node.operands[0]), selector.register(node.operands[0]));
    let word = if ty.lanes > 32 { Type::I64 } else { Type::I32 };
    let mut bits = selector.op(["kmov", mask_suffix(ty.lanes)], word, operands![mask]);
    if ty.lanes < 8 {
        bits = selector.op("and", word, operands![bits, (1 << ty.lanes) - 1]);
    }
    Some(selector.op("popcnt", word, operands![bits]).view(8))
}

fn compress(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (ty, vector) = (node.ty, selector.register(node.operands[0]));
    let mask = exact_mask(selector, ty, node.operands[1]);
    let stem = if ty.scalar.is_float() { "vcompress" } else { "vpcompress" };
    Some(selector.masked([stem, suffix(ty)], ty, operands![vector], mask, None))
}
