//! Permutes, splats, builds, extracts, and casts between the widths of integer vectors.

mod forms;
mod lanes;
mod programs;
mod table;

pub(super) use forms::forms;
pub(super) use lanes::{fold_load, on_element};

use nc_dialects::machine::Register;
use nc_dialects::{Arith, Cost, Kind, Scalar, Type, Value, Vector};

use super::Selector;
use super::emit::{arranged, by_sign, half_arranged};
use super::idioms::upper_half_of;
use crate::select::{Node, Query, operands};
use crate::shuffle::ops::{permutation, resized};
use programs::{program, shuffle};
use table::SHIFT;

pub(super) fn cost(query: &Query) -> Option<Cost> {
    let (from, to) = (query.operands[0], query.ty);
    match query.kind {
        _ if from.scalar == Scalar::Bool => None,
        Kind::Vector(Vector::Permute(indices)) => Some(program(permutation(query, indices)?.0).cost()),
        Kind::Vector(Vector::Splat) => Some(lanes::cost(from.scalar, 1)),
        Kind::Vector(Vector::Build) => Some(lanes::cost(from.scalar, to.lanes)),
        Kind::Vector(Vector::Extract(0)) if to.scalar.is_float() => Some(Cost::default()),
        Kind::Vector(Vector::Extract(_)) => Some(lanes::cost(to.scalar, 1)),
        Kind::Arith(Arith::Cast) if to.bytes() > from.bytes() => {
            Some(repeated(SHIFT, (to.bytes() / from.bytes()).ilog2()))
        }
        Kind::Arith(Arith::Cast) => Some(program(resized(from, to)).cost()),
        _ => None,
    }
}

pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let query = selector.query(node);
    let (from, to) = (query.operands[0], query.ty);
    Some(match node.kind {
        _ if from.scalar == Scalar::Bool => return None,
        Kind::Vector(Vector::Permute(indices)) => {
            let (pattern, positions) = permutation(&query, indices)?;
            let sources = selector.registers(&positions.map(|position| node.operands[position]));
            shuffle(selector, pattern, to.scalar, sources)
        }
        Kind::Vector(Vector::Splat) => lanes::splat(selector, node.operands[0], to),
        Kind::Vector(Vector::Build) => lanes::build(selector, node.operands, to),
        Kind::Vector(Vector::Extract(lane)) => lanes::extract(selector, node.operands[0], *lane),
        Kind::Arith(Arith::Cast) if to.bytes() > from.bytes() => extend(selector, node.operands[0], to),
        Kind::Arith(Arith::Cast) => {
            let value = selector.register(node.operands[0]);
            if 2 * to.bytes() == from.bytes() {
                selector.op(half_arranged("xtn", to.scalar), to, operands![value])
            } else {
                shuffle(selector, resized(from, to), to.scalar, [value; 2])
            }
        }
        _ => return None,
    })
}

/// Of a chain of instructions that each cost the same.
fn repeated(each: Cost, times: u32) -> Cost {
    Cost { throughput: each.throughput * times as f32, latency: each.latency * times as f32 }
}

/// Doubles the width of the lanes as often as it takes.
fn extend(selector: &mut Selector, value: Value, to: Type) -> Register {
    let from = selector.source.ty(value).scalar;
    let upper = upper_half_of(selector, value);
    let mut register = selector.register(upper.unwrap_or(value));
    for doublings in 1..=(to.scalar.bytes() / from.bytes()).ilog2() {
        let half = if doublings == 1 && upper.is_some() { "2" } else { "" };
        let (name, wide) =
            ([by_sign(from, "sxtl", "uxtl"), half].concat(), Scalar::integer(from.bits() << doublings, true));
        register = selector.op(arranged(&name, wide), to, operands![register]);
    }
    register
}
