//! Instructions that join narrow integers: dot products, sums of distances and saturating packs.

use nc_dialects::Arith::{Add, DotBytes, DotPairs, SumDistances};
use nc_dialects::Scalar::{I8, I16, I32, U8, U16, U64};
use nc_dialects::machine::Register;
use nc_dialects::{Cost, Kind, Scalar, Value, Vector};

use super::table::Lowering::{Idiom, One};
use super::table::Row;
use super::{Features as F, Selector, X86};
use crate::select::{Node, Scalars as S, Shape, operands, row};

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    row(&[DotPairs],     Shape::Vector, S::of(&[I32]), F::SSE2, (0.5, 4.0), One("pmaddw")),
    row(&[DotBytes],     Shape::Vector, S::of(&[I16]), F::SSE4, (0.5, 4.0), One("pmaddubs")),
    row(&[DotBytes],     Shape::Vector, S::of(&[I32]), F::VNNI, (0.5, 4.0), Idiom(dot_bytes)),
    row(&[SumDistances], Shape::Vector, S::of(&[U64]), F::SSE2, (0.5, 3.0), Idiom(sum_distances)),
];

/// By the type of the result.
const PACKS: &[(Scalar, F, &str)] = &[
    (I8, F::SSE2, "packsswb"),
    (U8, F::SSE2, "packuswb"),
    (I16, F::SSE2, "packssdw"),
    (U16, F::SSE4, "packusdw"),
];

fn pack(isa: X86, result: Scalar) -> Option<&'static str> {
    PACKS.iter().find(|&&(scalar, needs, _)| scalar == result && isa.has(needs)).map(|row| row.2)
}

pub(super) fn cost_of_pack(isa: X86, result: Scalar) -> Option<Cost> {
    pack(isa, result).map(|_| Cost { throughput: 0.25, latency: 2.0 })
}

/// A pack, or a sum that a dot product can add itself to. `None` for any other op.
pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    if *node.kind == Kind::Vector(Vector::Pack) {
        let sources = selector.sources(node.operands);
        return Some(selector.simd(pack(selector.isa, node.ty.scalar)?, node.ty, sources));
    }
    let (Kind::Arith(Add), &[left, right]) = (node.kind, node.operands) else { return None };
    let dot = |(sum, term): (Value, Value)| {
        let names = [(DotPairs, "vpdpwssd"), (DotBytes, "vpdpbusd")];
        let found = names.into_iter().find_map(|(op, name)| Some((name, selector.local_operands(term, op)?)));
        found
            .filter(|_| selector.is_used_once(term))
            .map(|(name, factors)| (name, [sum, factors[0], factors[1]]))
    };
    let can_join = selector.has(F::VNNI) && node.ty.is_vector() && node.ty.scalar == I32;
    let (name, values) = [(left, right), (right, left)].into_iter().filter(|_| can_join).find_map(dot)?;
    let sources = selector.sources(&values);
    Some(selector.op(name, node.ty, sources))
}

fn dot_bytes(selector: &mut Selector, node: &Node) -> Register {
    let [left, right] = selector.registers(node.operands);
    let zero = selector.fresh_zero(node.ty);
    selector.op("vpdpbusd", node.ty, operands![zero, left, right])
}

fn sum_distances(selector: &mut Selector, node: &Node) -> Register {
    let sources = selector.sources(node.operands);
    selector.simd("psadbw", node.ty, sources)
}
