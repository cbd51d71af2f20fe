//! Casts and bitcasts, but for those between the widths of integer vectors, which are shuffles.

use nc_dialects::Arith::{Bitcast, Cast, Chop, FromF16, RoundEven, ToF16};
use nc_dialects::Scalar::{F32, F64, I32, I64, U16, U32, U64};
use nc_dialects::machine::Register;
use nc_dialects::{Scalar, Type};

use super::conditions::{Condition, move_if};
use super::emit::suffix;
use super::masks::{self, LESS_OR_EQUAL, ORDERED};
use super::table::Lowering::Idiom;
use super::table::Row;
use super::{Features as F, Selector, floats, scalars};
use crate::select::{
    Node, Query, Scalars as S, Shape, gives_integer, keeps_low_bits, operands, row, stays_in_class,
};

const BELOW_U64: S = S::NARROW.or(S::INT32).or(S::of(&[I64]));

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Bitcast], Shape::Both,   S::NUMBERS,              F::SSE2,   (0.0, 0.0),  Idiom(same_bits)).when(stays_in_class),
    row(&[Bitcast], Shape::Both,   S::NUMBERS,              F::SSE2,   (1.0, 3.0),  Idiom(cross_classes)),
    row(&[Cast],    Shape::Both,   S::NUMBERS,              F::SSE2,   (0.0, 0.0),  Idiom(same_bits)).when(keeps_low_bits),
    row(&[Cast],    Shape::Scalar, S::INTEGERS.or(S::BOOL), F::SSE2,   (0.25, 1.0), Idiom(widen)).when(gives_integer),
    row(&[Cast],    Shape::Vector, S::BOOL,                 F::SSE2,   (0.5, 1.0),  Idiom(count_truth)).when(gives_integer),
    row(&[Cast],    Shape::Both,   S::FLOATS,               F::SSE2,   (1.0, 5.0),  Idiom(change_precision)).when(to_float),
    row(&[Cast],    Shape::Scalar, BELOW_U64,               F::SSE2,   (1.0, 6.0),  Idiom(scalar_to_float)).when(to_float),
    row(&[Cast],    Shape::Scalar, S::of(&[U64]),           F::AVX512, (1.0, 6.0),  Idiom(scalar_to_float)).when(to_float),
    row(&[Cast],    Shape::Vector, S::of(&[I32]),           F::SSE2,   (0.5, 4.0),  Idiom(convert)).when(to_float),
    row(&[Cast],    Shape::Vector, S::WIDE,                 F::AVX512, (0.5, 4.0),  Idiom(convert)).when(to_float),
    row(&[Cast],    Shape::Scalar, S::FLOATS,               F::SSE2,   (2.0, 8.0),  Idiom(scalar_to_signed)).when(to_signed),
    row(&[Cast],    Shape::Both,   S::FLOATS,               F::AVX512, (1.0, 8.0),  Idiom(to_unsigned_lanes)).when(to_unsigned),
    row(&[Cast],    Shape::Vector, S::FLOATS,               F::AVX512, (2.5, 8.0),  Idiom(to_signed_under_masks)).when(to_signed),
    row(&[Cast],    Shape::Vector, S::of(&[F32]),           F::SSE2,   (2.0, 6.0),  Idiom(singles_to_signed)).when(to_i32),
    row(&[Cast],    Shape::Vector, S::of(&[F64]),           F::SSE2,   (2.0, 13.0), Idiom(doubles_to_signed)).when(to_i32),
    row(&[Cast],    Shape::Vector, S::of(&[F64]),           F::SSE2,   (8.0, 16.0), Idiom(doubles_by_lane)).when(to_i64),
    row(&[Chop],    Shape::Both,   S::FLOATS,               F::SSE2,   (0.5, 5.0),  Idiom(chop)).when(to_i32),
    row(&[FromF16], Shape::Both,   S::of(&[U16]),           F::AVX2,   (1.0, 6.0),  Idiom(from_half)),
    row(&[ToF16],   Shape::Both,   S::of(&[F32]),           F::AVX2,   (1.0, 6.0),  Idiom(to_half)),
];

fn to_float(query: &Query) -> bool {
    query.ty.scalar.is_float()
}

fn to_signed(query: &Query) -> bool {
    to_i32(query) || to_i64(query)
}

fn to_unsigned(query: &Query) -> bool {
    matches!(query.ty.scalar, U32 | U64)
}

fn to_i32(query: &Query) -> bool {
    query.ty.scalar == I32
}

fn to_i64(query: &Query) -> bool {
    query.ty.scalar == I64
}

/// The operand's register and type.
fn source(selector: &mut Selector, node: &Node) -> (Register, Type) {
    (selector.register(node.operands[0]), selector.source.ty(node.operands[0]))
}

fn same_bits(selector: &mut Selector, node: &Node) -> Register {
    selector.register(node.operands[0])
}

fn cross_classes(selector: &mut Selector, node: &Node) -> Register {
    let value = selector.register(node.operands[0]);
    selector.simd(if node.ty.bytes() == 8 { "movq" } else { "movd" }, node.ty, operands![value])
}

fn widen(selector: &mut Selector, node: &Node) -> Register {
    let (value, bytes) = (node.operands[0], node.ty.bytes().max(4));
    if bytes < 8 {
        return scalars::extended(selector, value, bytes);
    }
    // An index is widened to `u64` for its check, and to `i64` for its address.
    selector.derived(value, |selector, _| scalars::extended(selector, value, bytes))
}

/// One in each true lane.
fn count_truth(selector: &mut Selector, node: &Node) -> Register {
    let (mask, ones) = (selector.register(node.operands[0]), selector.uniform(node.ty, 1));
    selector.masked(masks::masked_move(node.ty), node.ty, operands![ones], mask, None)
}

/// What the mnemonics of conversions call a type.
fn spelling(ty: Type) -> &'static str {
    match (ty.scalar, ty.is_vector()) {
        (F32 | F64, _) => suffix(ty),
        (I32, true) => "dq",
        (U32, true) => "udq",
        (I64, true) => "qq",
        (U64, true) => "uqq",
        (U32 | U64, false) => "usi",
        _ => "si",
    }
}

/// The conversion that rounds to a float, or truncates to an integer.
fn conversion(from: Type, to: Type) -> [&'static str; 4] {
    [if to.scalar.is_float() { "cvt" } else { "cvtt" }, spelling(from), "2", spelling(to)]
}

fn convert(selector: &mut Selector, node: &Node) -> Register {
    let (value, from) = source(selector, node);
    selector.simd(conversion(from, node.ty), node.ty, operands![value])
}

/// Only code that takes the rounding mode to be the usual one has a `chop`.
fn chop(selector: &mut Selector, node: &Node) -> Register {
    let Some(&[unrounded]) = selector.local_operands(node.operands[0], RoundEven) else {
        return convert(selector, node);
    };
    let (value, from) = (selector.register(unrounded), selector.source.ty(unrounded));
    selector.simd(["cvt", spelling(from), "2", spelling(node.ty)], node.ty, operands![value])
}

fn change_precision(selector: &mut Selector, node: &Node) -> Register {
    let (value, from) = source(selector, node);
    selector.simd(conversion(from, node.ty), node.ty, floats::unary_sources(value, from.is_vector()))
}

fn from_half(selector: &mut Selector, node: &Node) -> Register {
    let (mut bits, from) = source(selector, node);
    if !from.is_vector() {
        bits = selector.simd("movd", U16.by(2), operands![bits.view(4)]);
    }
    selector.op("vcvtph2ps", node.ty, operands![bits])
}

fn to_half(selector: &mut Selector, node: &Node) -> Register {
    const TO_NEAREST: i64 = 0;
    let (value, from) = source(selector, node);
    let lanes = selector.op("vcvtps2ph", U16.by(from.lanes.max(2)), operands![value, TO_NEAREST]);
    if from.is_vector() { lanes } else { selector.simd("movd", Type::I32, operands![lanes]) }
}

fn scalar_to_float(selector: &mut Selector, node: &Node) -> Register {
    let from = selector.source.ty(node.operands[0]).scalar;
    let wide = match from {
        U32 => I64,
        I64 | U64 => from,
        _ => I32,
    };
    let value = scalars::extended(selector, node.operands[0], wide.bytes());
    // The upper lanes have to come from somewhere, and a zero is always ready.
    let upper =
        if selector.has(F::AVX2) { selector.uniform(node.ty, 0) } else { selector.fresh_zero(node.ty) };
    selector.simd(conversion(wide.into(), node.ty), node.ty, operands![upper, value])
}

/// The least float of type `from` that is too large for the signed type `to`.
fn first_too_large(selector: &mut Selector, from: Type, to: Scalar) -> Register {
    selector.uniform(from, from.scalar.round(to.sign_bit() as f64))
}

/// The hardware gives the lowest integer for all that is out of range, which is right only below it.
fn scalar_to_signed(selector: &mut Selector, node: &Node) -> Register {
    let ((value, from), to) = (source(selector, node), node.ty);
    let limit = first_too_large(selector, from, to.scalar);
    let (highest, zero) = (selector.uniform(to, to.scalar.sign_bit() - 1), selector.uniform(to, 0));
    let truncated = selector.simd(conversion(from, to), to, operands![value]);
    selector.statement(selector.isa.simd(["ucomi", suffix(from)]), operands![value, limit]);
    let saturated = move_if(selector, Condition::AboveOrEqual, to, highest, truncated);
    move_if(selector, Condition::Parity, to, zero, saturated)
}

/// The hardware gives the highest integer for all that is out of range, and `max` turns a NaN to zero.
fn to_unsigned_lanes(selector: &mut Selector, node: &Node) -> Register {
    let (value, from) = source(selector, node);
    let zero = selector.uniform(from, 0);
    let positive = selector.simd(["max", suffix(from)], from, operands![value, zero]);
    selector.simd(conversion(from, node.ty), node.ty, operands![positive])
}

/// The masks of the lanes that are not NaN, and of those that are too large for the result.
fn classify(selector: &mut Selector, node: &Node) -> [Register; 2] {
    let (value, from) = source(selector, node);
    let limit = first_too_large(selector, from, node.ty.scalar);
    [(ORDERED, value), (LESS_OR_EQUAL, limit)]
        .map(|(predicate, left)| masks::compare_floats(selector, from, predicate, left, value))
}

fn to_signed_under_masks(selector: &mut Selector, node: &Node) -> Register {
    let (value, from) = source(selector, node);
    let [ordered, too_large] = classify(selector, node);
    let mnemonic = selector.isa.simd(conversion(from, node.ty));
    let truncated = selector.masked(mnemonic, node.ty, operands![value], ordered, None);
    let highest = selector.uniform(node.ty, node.ty.scalar.sign_bit() - 1);
    masks::blend(selector, node.ty, too_large, highest, truncated)
}

fn singles_to_signed(selector: &mut Selector, node: &Node) -> Register {
    let truncated = convert(selector, node);
    saturate_lanes(selector, node, truncated)
}

/// The highest `i32` is an exact `f64`, so the clamp can come first.
fn doubles_to_signed(selector: &mut Selector, node: &Node) -> Register {
    let (value, from) = source(selector, node);
    let highest = selector.uniform(from, F64.round(i32::MAX.into()));
    let ordered = masks::compare_floats(selector, from, ORDERED, value, value);
    let number = selector.simd("andpd", from, operands![ordered, value]);
    let clamped = selector.simd("minpd", from, operands![number, highest]);
    selector.simd("cvttpd2dq", node.ty, operands![clamped])
}

/// Before AVX-512 only scalars convert to 64 bits.
fn doubles_by_lane(selector: &mut Selector, node: &Node) -> Register {
    let (value, pair) = (selector.register(node.operands[0]), I64.by(2));
    let convert_pair = |selector: &mut Selector, low: Register| {
        let high = selector.simd("unpckhpd", pair, operands![low, low]);
        let lanes = [low, high].map(|lane| {
            let integer = selector.simd("cvttsd2si", Type::I64, operands![lane]);
            selector.simd("movq", pair, operands![integer]).into()
        });
        selector.simd("punpcklqdq", pair, lanes)
    };
    let mut truncated = convert_pair(selector, value.view(16));
    if node.ty != pair {
        let upper = selector.op("vextractf128", pair, operands![value, 1]);
        let upper = convert_pair(selector, upper);
        truncated = selector.op("vinserti128", node.ty, operands![truncated.view(32), upper, 1]);
    }
    saturate_lanes(selector, node, truncated)
}

/// Mends the lanes in which a conversion to the same width has given the lowest integer.
fn saturate_lanes(selector: &mut Selector, node: &Node, truncated: Register) -> Register {
    let [ordered, too_large] = classify(selector, node);
    let saturated = selector.simd("pxor", node.ty, operands![truncated, too_large]);
    selector.simd("pand", node.ty, operands![saturated, ordered])
}
