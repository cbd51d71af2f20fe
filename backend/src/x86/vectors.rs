//! Arithmetic on integer vectors.

use nc_dialects::Arith::{
    Abs, AbsDiff, Add, AddSat, Average, LeadingZeros, Max, Min, Mul, MulHalves, MulHigh, MulRound, Neg,
    Popcount, Sub, SubSat,
};
use nc_dialects::Scalar::{I16, I32, I64, U8, U16, U32, U64};
use nc_dialects::machine::Register;
use nc_dialects::{Scalar, Type};

use super::emit::{suffix, whole_register};
use super::table::Lowering::{Idiom, One};
use super::table::Row;
use super::{Features as F, Selector};
use crate::select::Shape::Vector;
use crate::select::{Node, Scalars as S, operands, row};

const UP_TO_32: S = S::NARROW.or(S::INT32);

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[Add],          Vector, S::INTEGERS,                F::SSE2,      (0.33, 1.0), One("padd")),
    row(&[Sub],          Vector, S::INTEGERS,                F::SSE2,      (0.33, 1.0), One("psub")),
    row(&[Neg],          Vector, S::INTEGERS,                F::SSE2,      (0.33, 1.0), Idiom(negate)),
    row(&[Mul],          Vector, S::INT8,                    F::SSE2,      (2.5, 7.0),  Idiom(multiply_bytes)),
    row(&[Mul],          Vector, S::INT16,                   F::SSE2,      (0.5, 4.0),  One("pmull")),
    row(&[Mul],          Vector, S::INT32,                   F::SSE4,      (1.0, 7.0),  One("pmull")),
    row(&[Mul],          Vector, S::INT32,                   F::SSE2,      (3.0, 8.0),  Idiom(multiply_by_pairs)),
    row(&[Mul],          Vector, S::INT64,                   F::AVX512,    (1.5, 10.0), One("pmull")),
    row(&[MulHigh],      Vector, S::of(&[I16]),              F::SSE2,      (0.5, 4.0),  One("pmulh")),
    row(&[MulHigh],      Vector, S::of(&[U16]),              F::SSE2,      (0.5, 4.0),  One("pmulhu")),
    row(&[MulHigh],      Vector, S::of(&[I32]),              F::SSE4,      (3.0, 8.0),  Idiom(multiply_by_pairs)),
    row(&[MulHigh],      Vector, S::of(&[U32]),              F::SSE2,      (3.0, 8.0),  Idiom(multiply_by_pairs)),
    row(&[MulRound],     Vector, S::of(&[I16]),              F::SSE4,      (0.5, 4.0),  One("pmulhrs")),
    row(&[MulHalves],    Vector, S::of(&[I64]),              F::SSE4,      (0.5, 4.0),  One("pmuld")),
    row(&[MulHalves],    Vector, S::of(&[U64]),              F::SSE2,      (0.5, 4.0),  One("pmulud")),
    row(&[MulHalves],    Vector, S::of(&[I32]),              F::SSE2,      (1.0, 5.0),  Idiom(multiply_low_words)),
    row(&[Abs],          Vector, S::SIGNED.and(UP_TO_32),    F::SSE4,      (0.5, 1.0),  One("pabs")),
    row(&[Abs],          Vector, S::of(&[I64]),              F::AVX512,    (0.5, 1.0),  One("pabs")),
    row(&[Min],          Vector, S::of(&[I16]),              F::SSE2,      (0.5, 1.0),  One("pmins")),
    row(&[Max],          Vector, S::of(&[I16]),              F::SSE2,      (0.5, 1.0),  One("pmaxs")),
    row(&[Min],          Vector, S::of(&[U8]),               F::SSE2,      (0.5, 1.0),  One("pminu")),
    row(&[Max],          Vector, S::of(&[U8]),               F::SSE2,      (0.5, 1.0),  One("pmaxu")),
    row(&[Min],          Vector, S::SIGNED.and(UP_TO_32),    F::SSE4,      (0.5, 1.0),  One("pmins")),
    row(&[Max],          Vector, S::SIGNED.and(UP_TO_32),    F::SSE4,      (0.5, 1.0),  One("pmaxs")),
    row(&[Min],          Vector, S::UNSIGNED.and(UP_TO_32),  F::SSE4,      (0.5, 1.0),  One("pminu")),
    row(&[Max],          Vector, S::UNSIGNED.and(UP_TO_32),  F::SSE4,      (0.5, 1.0),  One("pmaxu")),
    row(&[Min],          Vector, S::of(&[I64]),              F::AVX512,    (1.0, 3.0),  One("pmins")),
    row(&[Max],          Vector, S::of(&[I64]),              F::AVX512,    (1.0, 3.0),  One("pmaxs")),
    row(&[Min],          Vector, S::of(&[U64]),              F::AVX512,    (1.0, 3.0),  One("pminu")),
    row(&[Max],          Vector, S::of(&[U64]),              F::AVX512,    (1.0, 3.0),  One("pmaxu")),
    row(&[AddSat],       Vector, S::SIGNED.and(S::NARROW),   F::SSE2,      (0.5, 1.0),  One("padds")),
    row(&[SubSat],       Vector, S::SIGNED.and(S::NARROW),   F::SSE2,      (0.5, 1.0),  One("psubs")),
    row(&[AddSat],       Vector, S::UNSIGNED.and(S::NARROW), F::SSE2,      (0.5, 1.0),  One("paddus")),
    row(&[SubSat],       Vector, S::UNSIGNED.and(S::NARROW), F::SSE2,      (0.5, 1.0),  One("psubus")),
    row(&[Average],      Vector, S::UNSIGNED.and(S::NARROW), F::SSE2,      (0.5, 1.0),  One("pavg")),
    row(&[AbsDiff],      Vector, S::UNSIGNED.and(S::NARROW), F::SSE2,      (1.33, 2.0), Idiom(distance)),
    row(&[Popcount],     Vector, S::NARROW,                  F::BITALG,    (1.0, 3.0),  One("popcnt")),
    row(&[Popcount],     Vector, S::WIDE,                    F::VPOPCNTDQ, (1.0, 3.0),  One("popcnt")),
    row(&[Popcount],     Vector, S::INT8,                    F::SSE4,      (2.0, 4.0),  Idiom(count_by_nibbles)),
    row(&[LeadingZeros], Vector, S::WIDE,                    F::AVX512,    (1.0, 4.0),  One("plzcnt")),
];

/// The register of a value of type `ty`, as lanes of another type.
pub(super) fn relaned(ty: Type, scalar: Scalar) -> Type {
    scalar.by(whole_register(ty).bytes() / scalar.bytes())
}

fn negate(selector: &mut Selector, node: &Node) -> Register {
    let (zero, value) = (selector.uniform(node.ty, 0), selector.register(node.operands[0]));
    selector.simd(["psub", suffix(node.ty)], node.ty, operands![zero, value])
}

fn distance(selector: &mut Selector, node: &Node) -> Register {
    let [left, right] = selector.registers(node.operands);
    let [above, below] = [operands![left, right], operands![right, left]]
        .map(|sources| selector.simd(["psubus", suffix(node.ty)], node.ty, sources));
    selector.simd("por", node.ty, operands![above, below])
}

/// Multiplies the even bytes and the odd bytes as words.
fn multiply_bytes(selector: &mut Selector, node: &Node) -> Register {
    let ty = relaned(node.ty, U16);
    let [left, right] = selector.registers(node.operands);
    let low_bytes = selector.uniform(ty, 0xff);
    let even = selector.simd("pmullw", ty, operands![left, right]);
    let even = selector.simd("pand", ty, operands![even, low_bytes]);
    let lowered = selector.simd("psrlw", ty, operands![left, 8]);
    let raised = selector
        .hoisted(node.operands[1], |selector| selector.simd("pandn", ty, operands![low_bytes, right]));
    let odd = selector.simd("pmullw", ty, operands![lowered, raised]);
    selector.simd("por", ty, operands![even, odd])
}

/// Takes the 64-bit products of the even lanes and of the odd lanes, and keeps one half of each.
fn multiply_by_pairs(selector: &mut Selector, node: &Node) -> Register {
    const ODD_LANES_DOWN: i64 = 0xf5;
    let (ty, high) = (node.ty, *node.kind == MulHigh.into());
    let mnemonic = if high && ty.scalar.is_signed() { "pmuldq" } else { "pmuludq" };
    let [left, right] = selector.registers(node.operands);
    let odd_lanes = [(node.operands[0], left), (node.operands[1], right)].map(|(value, register)| {
        selector.hoisted(value, |selector| {
            selector.simd("pshufd", ty, operands![register, ODD_LANES_DOWN]).into()
        })
    });
    let even = selector.simd(mnemonic, ty, operands![left, right]);
    let odd = selector.simd(mnemonic, ty, odd_lanes);
    let halves = selector.simd("shufps", ty, operands![even, odd, if high { 0xdd } else { 0x88 }]);
    selector.simd("pshufd", ty, operands![halves, 0xd8])
}

/// `pmaddwd` adds the product of the high words too, so one of them is cleared.
fn multiply_low_words(selector: &mut Selector, node: &Node) -> Register {
    let [left, right] = selector.registers(node.operands);
    let low_words = selector.uniform(node.ty, 0xffff);
    let right = selector
        .hoisted(node.operands[1], |selector| selector.simd("pand", node.ty, operands![right, low_words]));
    selector.simd("pmaddwd", node.ty, operands![left, right])
}

fn count_by_nibbles(selector: &mut Selector, node: &Node) -> Register {
    let ty = whole_register(node.ty);
    let counts: Vec<u64> = (0..ty.lanes).map(|lane| (lane % 16).count_ones().into()).collect();
    let (counts, nibble) = (selector.lanes(ty, &counts), selector.uniform(ty, 0xf));
    let low = selector.register(node.operands[0]);
    let high = selector.simd("psrlw", ty, operands![low, 4]);
    let halves = [low, high].map(|half| {
        let index = selector.simd("pand", ty, operands![half, nibble]);
        selector.simd("pshufb", ty, operands![counts, index]).into()
    });
    selector.simd("paddb", ty, halves)
}
