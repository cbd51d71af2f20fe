//! Shifts. The hardware takes the count of a 32- or 64-bit scalar modulo the width, and no other.

use nc_dialects::Arith::{Shl, Shr};
use nc_dialects::Scalar::{I64, U16};
use nc_dialects::machine::{Operand, Register};
use nc_dialects::{Type, Value, Vector};

use super::emit::{suffix, whole_register};
use super::table::Lowering::Idiom;
use super::table::Row;
use super::vectors::relaned;
use super::{Features as F, RCX, Selector, scalars};
use crate::select::{Node, Query, Scalars as S, Shape, arith, operands, row};

const SIGNED_64: S = S::of(&[I64]);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Shl, Shr], Shape::Scalar, S::INTEGERS,              F::SSE2,   (0.5, 1.0), Idiom(scalar)),
    row(&[Shr],      Shape::Vector, S::SIGNED.and(S::INT8),   F::SSE2,   (1.5, 4.0), Idiom(uniform)).when(by_constant),
    row(&[Shl, Shr], Shape::Vector, S::INT8,                  F::SSE2,   (0.8, 2.0), Idiom(uniform)).when(by_constant),
    row(&[Shr],      Shape::Vector, SIGNED_64,                F::AVX512, (0.5, 1.0), Idiom(uniform)).when(by_constant),
    row(&[Shr],      Shape::Vector, SIGNED_64,                F::SSE2,   (1.2, 3.0), Idiom(uniform)).when(by_constant),
    row(&[Shl, Shr], Shape::Vector, S::INTEGERS,              F::SSE2,   (0.5, 1.0), Idiom(uniform)).when(by_constant),
    row(&[Shl, Shr], Shape::Vector, S::INT16.or(S::WIDE),     F::AVX512, (0.8, 2.0), Idiom(by_lane)),
    row(&[Shr],      Shape::Vector, SIGNED_64,                F::AVX2,   (2.0, 4.0), Idiom(by_lane)),
    row(&[Shl, Shr], Shape::Vector, S::WIDE,                  F::AVX2,   (0.8, 2.0), Idiom(by_lane)),
];

fn by_constant(query: &Query) -> bool {
    query.constant(1).is_some()
}

/// The scalar that is the count in every lane.
pub(super) fn splatted_count(selector: &Selector, node: &Node) -> Option<Value> {
    selector.source.operands_of(node.operands[1], Vector::Splat).map(|scalar| scalar[0])
}

fn constant_count(selector: &Selector, node: &Node) -> Option<i64> {
    selector
        .source
        .uniform_constant(node.operands[1])
        .map(|count| (count % u64::from(node.ty.scalar.bits())) as i64)
}

fn is_arithmetic(node: &Node) -> bool {
    arith(node) == Shr && node.ty.scalar.is_signed()
}

fn scalar(selector: &mut Selector, node: &Node) -> Register {
    let (ty, value, count) = (node.ty, node.operands[0], node.operands[1]);
    let name = if is_arithmetic(node) { "sar" } else { arith(node).name() };
    let value = if arith(node) == Shl {
        selector.register(value)
    } else {
        scalars::extended(selector, value, ty.bytes().max(4))
    };
    if let Some(count) = constant_count(selector, node) {
        return selector.op(name, ty, operands![value, count]);
    }
    let count = if ty.bytes() < 4 { reduced(selector, count) } else { selector.register(count) };
    if selector.has(F::AVX2) {
        selector.op([name, "x"], ty, operands![value, count])
    } else {
        selector.op(name, ty, operands![value, count.view(1).fixed(RCX)])
    }
}

/// A scalar count modulo the width of its type, in 32 bits.
fn reduced(selector: &mut Selector, count: Value) -> Register {
    let highest = i64::from(selector.source.ty(count).scalar.bits() - 1);
    selector.hoisted(count, |selector| {
        let count = selector.register(count).view(4);
        selector.op("and", Type::I32, operands![count, highest])
    })
}

/// A shift of every lane by one count, which is a constant or a splat.
fn uniform(selector: &mut Selector, node: &Node) -> Register {
    let count = constant_count(selector, node).map_or_else(
        || {
            let count = splatted_count(selector, node).expect("the count is the same in all lanes");
            let reduced = reduced(selector, count);
            selector.hoisted(count, |selector| selector.simd("movd", I64.by(2), operands![reduced])).into()
        },
        Operand::Immediate,
    );
    shift(selector, node, "", count)
}

fn by_lane(selector: &mut Selector, node: &Node) -> Register {
    let counts = selector.register(node.operands[1]);
    let highest = selector.uniform(node.ty, (node.ty.scalar.bits() - 1).into());
    let counts = selector
        .hoisted(node.operands[1], |selector| selector.simd("pand", node.ty, operands![counts, highest]));
    shift(selector, node, "v", counts.into())
}

fn shift(selector: &mut Selector, node: &Node, variety: &str, count: Operand) -> Register {
    let (ty, value) = (whole_register(node.ty), selector.register(node.operands[0]));
    let lacks_arithmetic = ty.scalar.bytes() == 1 || ty.scalar == I64 && !selector.has(F::AVX512);
    let stem = match arith(node) {
        Shl => "psll",
        _ if is_arithmetic(node) && !lacks_arithmetic => "psra",
        _ => "psrl",
    };
    // Bytes shift as words, and then lose the bits that came from their neighbours.
    let shifted_ty = if ty.scalar.bytes() == 1 { relaned(ty, U16) } else { ty };
    let apply = |selector: &mut Selector, value: Register| {
        selector.simd([stem, variety, suffix(shifted_ty)], shifted_ty, [value.into(), count.clone()])
    };
    let shifted_constant = |selector: &mut Selector, bits: u64| {
        if let Operand::Immediate(count) = count {
            let unsigned = ty.scalar.unsigned();
            let shifted = arith(node).evaluate(unsigned, unsigned, &[bits, count as u64]);
            return selector.uniform(ty, shifted.expect("a shift is always defined"));
        }
        let constant = selector.uniform(shifted_ty, bits);
        selector.hoisted(node.operands[1], |selector| {
            let shifted = apply(selector, constant);
            if ty == shifted_ty { shifted } else { repeat_low_bytes(selector, shifted_ty, shifted) }
        })
    };
    let mut result = apply(selector, value);
    if ty != shifted_ty {
        let own_bits = shifted_constant(selector, 0xff);
        result = selector.simd("pand", ty, operands![result, own_bits]);
    }
    if is_arithmetic(node) && lacks_arithmetic {
        let sign = shifted_constant(selector, ty.scalar.sign_bit());
        let flipped = selector.simd("pxor", ty, operands![result, sign]);
        result = selector.simd(["psub", suffix(ty)], ty, operands![flipped, sign]);
    }
    result
}

/// Copies the low byte of each word into its high byte.
fn repeat_low_bytes(selector: &mut Selector, ty: Type, words: Register) -> Register {
    let high = selector.simd("psllw", ty, operands![words, 8]);
    let low = selector.simd("psrlw", ty, operands![high, 8]);
    selector.simd("por", ty, operands![high, low])
}
