//! Permutes, splats, builds, extracts, and casts between the widths of integer vectors.

mod lanes;
mod masks;
mod programs;
mod table;
#[cfg(test)]
pub(super) mod tests;

use nc_dialects::machine::Register;
use nc_dialects::{Arith, Cost, Kind, Scalar, Type, Vector};

use super::emit::{size_suffix, whole_register};
use super::{Features, Selector, X86};
use crate::select::{Node, Query, operands};
use crate::shuffle::ops::{extends_sign, lowered, of_lanes, permutation, plain, repeated, resized, then};
use crate::shuffle::{ANY, Request, mask_width};
use programs::{program, shuffle};

pub(super) fn cost(isa: X86, query: &Query) -> Option<Cost> {
    let (from, to) = (query.operands[0], query.ty);
    let of = |pattern| program(isa, plain(pattern)).cost();
    match query.kind {
        Kind::Vector(Vector::Permute(indices)) if to.scalar == Scalar::Bool => {
            Some(masks::cost(query, indices))
        }
        _ if from.scalar == Scalar::Bool => None,
        Kind::Vector(Vector::Permute(indices)) => Some(of(permutation(query, indices)?.0)),
        Kind::Vector(Vector::Splat) => Some(then(lanes::crossing_cost(from), of(repeated(to)))),
        Kind::Vector(Vector::Build) => Some(lanes::build_cost(to)),
        Kind::Vector(Vector::Extract(lane)) => Some(then(of(lowered(from, *lane)), lanes::crossing_cost(to))),
        Kind::Arith(Arith::Cast) if extends_sign(from, to) && !isa.has(Features::SSE4) => {
            Some(then(of(resized(from, to)), Cost { throughput: 0.5, latency: 1.0 }))
        }
        Kind::Arith(Arith::Cast) => Some(of(resized(from, to))),
        _ => None,
    }
}

pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let query = selector.query(node);
    let (from, to) = (query.operands[0], query.ty);
    match node.kind {
        Kind::Vector(Vector::Permute(indices)) if to.scalar == Scalar::Bool => {
            Some(masks::permute(selector, node, indices))
        }
        _ if from.scalar == Scalar::Bool => None,
        Kind::Vector(Vector::Permute(indices)) => {
            let (pattern, positions) = permutation(&query, indices)?;
            let sources = positions.map(|position| node.operands[position]);
            let mask_width =
                mask_width(selector.source, sources[0]).min(mask_width(selector.source, sources[1]));
            let sources = selector.registers(&sources);
            Some(shuffle(selector, Request { pattern, mask_width }, to.scalar, sources))
        }
        Kind::Vector(Vector::Splat) => Some(lanes::splat(selector, node.operands[0], to)),
        Kind::Vector(Vector::Build) => Some(lanes::build(selector, node.operands, to.scalar)),
        Kind::Vector(Vector::Extract(lane)) => Some(lanes::extract(selector, node.operands[0], *lane)),
        Kind::Arith(Arith::Cast) => {
            let value = selector.register(node.operands[0]);
            Some(if extends_sign(from, to) {
                extend_sign(selector, value, from, to)
            } else {
                shuffle(selector, plain(resized(from, to)), to.scalar, [value; 2])
            })
        }
        _ => None,
    }
}

fn extend_sign(selector: &mut Selector, value: Register, from: Type, to: Type) -> Register {
    let old = from.scalar.bytes();
    if selector.has(Features::SSE4) {
        return selector.simd(
            ["pmovsx", size_suffix(old), size_suffix(to.scalar.bytes())],
            to,
            operands![value],
        );
    }
    // Each lane goes to the top of a wider one, and is shifted back down. No such shift has 64 bits.
    let new = to.scalar.bytes().min(4);
    let mut extended = value;
    if old < new {
        let on_top =
            (0..to.lanes * new / old).map(|part| (part * old / new, ((part + 1) * old).is_multiple_of(new)));
        let pattern =
            of_lanes(from.scalar, on_top.map(|(lane, is_top)| if is_top { Ok((0, lane)) } else { Err(ANY) }));
        let lifted = shuffle(selector, plain(pattern), from.scalar, [value; 2]);
        let count = i64::from(8 * (new - old));
        extended = selector.op(["psra", size_suffix(new)], whole_register(to), operands![lifted, count]);
    }
    if to.scalar.bytes() == new {
        return extended;
    }
    let signs = selector.op("psrad", to, operands![extended, 31]);
    selector.op("punpckldq", to, operands![extended, signs])
}
