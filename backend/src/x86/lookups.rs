//! Lookups in tables of one or two registers.

use nc_dialects::machine::Register;
use nc_dialects::{Arith, Cost, Kind, Type, Value, Vector};

use super::emit::{suffix, whole_register};
use super::{Features as F, Selector, X86};
use crate::select::{Node, Query, operands};

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Bytes from a copy of the table in each 16 bytes. An index with its top bit set gives zero.
    Bytes,
    /// The same for lanes of 4 bytes, whose indices wrap.
    InBlock,
    OneRegister,
    TwoRegisters,
}

fn method(isa: X86, entries: &[u64], ty: Type) -> Option<Method> {
    let (size, register) = (ty.scalar.bytes(), whole_register(ty).bytes());
    let bytes = entries.len() as u32 * size;
    let permutes = isa.has(if size == 1 { F::VBMI } else { F::AVX512 });
    Some(match size {
        1 if bytes <= 16 && isa.has(F::SSE4) => Method::Bytes,
        4 if bytes <= 16 && isa.has(F::AVX2) => Method::InBlock,
        4 if bytes <= register && isa.has(F::AVX2) => Method::OneRegister,
        _ if bytes <= register && permutes && (size, register) != (8, 16) => Method::OneRegister,
        _ if bytes <= 2 * register && permutes => Method::TwoRegisters,
        _ => return None,
    })
}

pub(super) fn cost(isa: X86, entries: &[u64], query: &Query) -> Option<Cost> {
    Some(match method(isa, entries, query.ty)? {
        Method::Bytes | Method::InBlock => Cost { throughput: 0.5, latency: 2.0 },
        Method::OneRegister | Method::TwoRegisters => Cost { throughput: 1.0, latency: 4.0 },
    })
}

/// `None` for any other op, and for a table that is too long.
pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let Kind::Vector(Vector::Lookup(entries)) = node.kind else { return None };
    let (method, ty) = (method(selector.isa, entries, node.ty)?, whole_register(node.ty));
    // Copies of a short table fill the registers, so the high bits of an index never matter.
    let lanes: Vec<u64> = entries.iter().copied().cycle().take(2 * ty.lanes as usize).collect();
    let (low, high) = lanes.split_at(ty.lanes as usize);
    let indices = match method {
        Method::Bytes => node.operands[0],
        _ => without_mask(selector, node.operands[0], entries.len()),
    };
    let (indices, table) = (selector.register(indices), selector.lanes(ty, low));
    Some(match method {
        Method::Bytes => selector.simd("pshufb", ty, operands![table, indices]),
        Method::InBlock => selector.op("vpermilps", ty, operands![table, indices]),
        Method::OneRegister => selector.op(["vperm", suffix(ty)], ty, operands![indices, table]),
        Method::TwoRegisters => {
            let high = selector.lanes(ty, high);
            selector.op(["vpermi2", suffix(ty)], ty, operands![indices, table, high])
        }
    })
}

/// The instructions take each index modulo the lanes of whole registers. None picks from a single pair.
pub(super) fn is_whole(query: &Query) -> bool {
    query.ty.bytes() >= 16 && (query.ty.lanes > 2 || query.operands.len() > 2)
}

pub(super) fn is_eight_of_eight(query: &Query) -> bool {
    query.ty.lanes == 8 && query.operands.len() == 2
}

pub(super) fn pick(selector: &mut Selector, node: &Node) -> Option<Register> {
    let sources = selector.sources(node.operands);
    let is_in_block = node.ty.lanes == 4 && node.ty.bytes() == 16;
    Some(match &sources[..] {
        [indices, table] if is_in_block => {
            selector.op("vpermilps", node.ty, [table.clone(), indices.clone()])
        }
        [_, _] => selector.op(["vperm", suffix(node.ty)], node.ty, sources),
        _ => selector.op(["vpermi2", suffix(node.ty)], node.ty, sources),
    })
}

/// Some indices that are equal to these, modulo `length`.
fn without_mask(selector: &Selector, indices: Value, length: usize) -> Value {
    let keeps_low_bits =
        |mask| selector.source.uniform_constant(mask).is_some_and(|mask| !mask & (length as u64 - 1) == 0);
    match selector.local_operands(indices, Arith::And) {
        Some(&[unmasked, mask]) if keeps_low_bits(mask) => unmasked,
        _ => indices,
    }
}
