//! Floating-point arithmetic, on scalars and vectors alike.

use nc_dialects::Arith::{
    Abs, Add, Ceil, CopySign, Div, Exponent, Floor, Fma, InverseRoot11, InverseRoot14, Mantissa, Max, Min,
    Mul, Neg, Reciprocal11, Reciprocal14, RoundEven, Scale, Sqrt, Sub, Trunc,
};
use nc_dialects::machine::{Mnemonic, Operand, Register};
use nc_dialects::{Scalar, Value};

use super::emit::{suffix, whole_register};
use super::masks::{self, ORDERED, UNORDERED};
use super::table::Lowering::{Idiom, One};
use super::table::Row;
use super::{Features as F, Selector};
use crate::select::{Node, Query, Scalars as S, Shape, arith, operands, row};

const SINGLE: S = S::of(&[Scalar::F32]);

/// Division and square root are as measured on Zen 5. Older dividers take up to four times as long.
#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Add],       Shape::Both,   S::FLOATS, F::SSE2,   (0.5, 3.0),  One("add")),
    row(&[Sub],       Shape::Both,   S::FLOATS, F::SSE2,   (0.5, 3.0),  One("sub")),
    row(&[Mul],       Shape::Both,   S::FLOATS, F::SSE2,   (0.5, 4.0),  One("mul")),
    row(&[Fma],       Shape::Both,   S::FLOATS, F::AVX2,   (0.5, 4.0),  Idiom(fuse)),
    row(&[Div],       Shape::Both,   SINGLE,    F::SSE2,   (2.5, 10.0), One("div")),
    row(&[Div],       Shape::Both,   S::FLOATS, F::SSE2,   (4.0, 13.0), One("div")),
    row(&[Sqrt],      Shape::Vector, SINGLE,    F::SSE2,   (4.5, 14.0), One("sqrt")),
    row(&[Sqrt],      Shape::Vector, S::FLOATS, F::SSE2,   (7.5, 20.0), One("sqrt")),
    row(&[Sqrt],      Shape::Scalar, SINGLE,    F::SSE2,   (4.5, 14.0), Idiom(unary)),
    row(&[Sqrt],      Shape::Scalar, S::FLOATS, F::SSE2,   (7.5, 20.0), Idiom(unary)),
    row(&[Reciprocal14, InverseRoot14], Shape::Both, S::FLOATS, F::AVX512, (0.5, 5.0), Idiom(unary)),
    row(&[Reciprocal11, InverseRoot11], Shape::Both, SINGLE,    F::SSE2,   (0.5, 5.0), Idiom(unary)).when(|query| query.ty.bytes() <= 32),
    row(&[Neg, Abs],  Shape::Both,   S::FLOATS, F::SSE2,   (0.33, 1.0), Idiom(change_sign)),
    row(&[CopySign],  Shape::Both,   S::FLOATS, F::AVX512, (0.5, 1.0),  Idiom(copy_sign)),
    row(&[CopySign],  Shape::Both,   S::FLOATS, F::SSE2,   (1.0, 2.0),  Idiom(copy_sign)),
    row(&[Min, Max],  Shape::Both,   S::FLOATS, F::SSE2,   (0.5, 3.0),  Idiom(bound)).when(has_plain_bound),
    row(&[Min, Max],  Shape::Both,   S::FLOATS, F::AVX512, (1.5, 7.0),  Idiom(range)),
    row(&[Min],       Shape::Both,   S::FLOATS, F::SSE2,   (1.33, 5.0), Idiom(extreme)),
    row(&[Max],       Shape::Both,   S::FLOATS, F::SSE2,   (2.0, 6.0),  Idiom(extreme)),
    row(&[Floor, Ceil, Trunc, RoundEven], Shape::Both, S::FLOATS, F::SSE4, (1.0, 6.0), Idiom(round)),
    row(&[Scale],     Shape::Both,   S::FLOATS, F::AVX512, (0.5, 4.0),  One("scalef")),
    row(&[Exponent],  Shape::Vector, S::FLOATS, F::AVX512, (0.5, 4.0),  One("getexp")),
    row(&[Exponent, Mantissa], Shape::Both, S::FLOATS, F::AVX512, (0.5, 4.0), Idiom(take_apart)),
];

/// The source of a scalar instruction that also copies the upper lanes from somewhere. Taking them from
/// the same register adds no dependence.
pub(super) fn unary_sources(source: Register, is_vector: bool) -> Vec<Operand> {
    vec![source.into(); if is_vector { 1 } else { 2 }]
}

fn unary(selector: &mut Selector, node: &Node) -> Register {
    let stem = match arith(node) {
        Reciprocal14 => "rcp14",
        InverseRoot14 => "rsqrt14",
        Reciprocal11 => "rcp",
        InverseRoot11 => "rsqrt",
        op => op.name(),
    };
    let value = selector.register(node.operands[0]);
    selector.simd([stem, suffix(node.ty)], node.ty, unary_sources(value, node.ty.is_vector()))
}

fn round(selector: &mut Selector, node: &Node) -> Register {
    const NO_INEXACT_FLAG: i64 = 8;
    let direction = [RoundEven, Floor, Ceil, Trunc].into_iter().take_while(|&op| op != arith(node)).count();
    let mut sources = unary_sources(selector.register(node.operands[0]), node.ty.is_vector());
    sources.push(Operand::Immediate(NO_INEXACT_FLAG | direction as i64));
    selector.simd(["round", suffix(node.ty)], node.ty, sources)
}

fn take_apart(selector: &mut Selector, node: &Node) -> Register {
    const FROM_ONE_TO_TWO_OR_NAN_IF_NEGATIVE: i64 = 0b10_00;
    let mut sources = unary_sources(selector.register(node.operands[0]), node.ty.is_vector());
    if arith(node) == Exponent {
        return selector.simd(["getexp", suffix(node.ty)], node.ty, sources);
    }
    sources.push(Operand::Immediate(FROM_ONE_TO_TWO_OR_NAN_IF_NEGATIVE));
    selector.simd(["getmant", suffix(node.ty)], node.ty, sources)
}

fn fuse(selector: &mut Selector, node: &Node) -> Register {
    let (mnemonic, values) = fused_form(selector, node);
    let sources = selector.sources(&values);
    selector.op(mnemonic, node.ty, sources)
}

/// The instruction for an `Fma` that takes in the negations of its operands, then its addend and factors.
pub(super) fn fused_form(selector: &Selector, node: &Node) -> (Mnemonic, [Value; 3]) {
    let [(a, minus_a), (b, minus_b), (c, minus_c)] =
        [0, 1, 2].map(|position| selector.without_negation(node.operands[position]));
    let (product, sum) =
        (if minus_a == minus_b { "vfm" } else { "vfnm" }, if minus_c { "sub" } else { "add" });
    ([product, sum, "231", suffix(node.ty)].into(), [c, a, b])
}

fn change_sign(selector: &mut Selector, node: &Node) -> Register {
    let (ty, sign) = (whole_register(node.ty), node.ty.scalar.sign_bit());
    let (stem, bits) = if arith(node) == Neg { ("xor", sign) } else { ("and", sign - 1) };
    let (value, bits) = (selector.register(node.operands[0]), selector.uniform(ty, bits));
    selector.simd([stem, suffix(ty)], ty, operands![value, bits])
}

fn copy_sign(selector: &mut Selector, node: &Node) -> Register {
    let ty = whole_register(node.ty);
    let [magnitude, sign] = selector.registers(node.operands);
    let sign_bit = selector.uniform(ty, ty.scalar.sign_bit());
    masks::pick_bits(selector, ty, sign_bit, sign, magnitude)
}

fn has_plain_bound(query: &Query) -> bool {
    let scalar = query.ty.scalar;
    let is_min = *query.kind == Min.into();
    query.constant(1).is_some_and(|bits| !(scalar.is_nan(bits) || is_min && bits == scalar.sign_bit()))
}

/// `minps` and `maxps` give their second source if either is a NaN or both are zero, and against a
/// constant that is nearly always right.
fn bound(selector: &mut Selector, node: &Node) -> Register {
    let [value, limit] = selector.registers(node.operands);
    let bounded = selector.simd([arith(node).name(), suffix(node.ty)], node.ty, operands![limit, value]);
    if arith(node) == Max && selector.source.uniform_constant(node.operands[1]) == Some(0) {
        // Adding +0 changes nothing but a -0.
        return selector.simd(["add", suffix(node.ty)], node.ty, operands![bounded, limit]);
    }
    bounded
}

/// `vrangeps` orders the zeros but passes over a NaN, so those lanes keep all ones, which is one.
fn range(selector: &mut Selector, node: &Node) -> Register {
    const SIGN_OF_RESULT: i64 = 4;
    let [left, right] = selector.registers(node.operands);
    let ordered = masks::compare_floats(selector, node.ty, ORDERED, left, right);
    let nan = selector.uniform(whole_register(node.ty), node.ty.scalar.all_ones());
    let sources = operands![left, right, SIGN_OF_RESULT | i64::from(arith(node) == Max)];
    selector.masked(["vrange", suffix(node.ty)], node.ty, sources, ordered, Some(nan))
}

/// Taken both ways round, the results differ only for NaNs and for zeros of opposite sign.
fn extreme(selector: &mut Selector, node: &Node) -> Register {
    let (ty, packed) = (node.ty, suffix(whole_register(node.ty)));
    let [left, right] = selector.registers(node.operands);
    let [one_way, other_way] = [operands![left, right], operands![right, left]]
        .map(|sources| selector.simd([arith(node).name(), suffix(ty)], ty, sources));
    let (first, second) = if arith(node) == Min {
        (one_way, other_way)
    } else {
        let both = selector.simd(["and", packed], ty, operands![one_way, other_way]);
        (both, masks::compare_floats(selector, ty, UNORDERED, left, right))
    };
    selector.simd(["or", packed], ty, operands![first, second])
}
