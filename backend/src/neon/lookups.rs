//! `tbl`, which looks up bytes in a table of up to four registers.

use nc_dialects::machine::{Operand, Register};
use nc_dialects::{Cost, Kind, Scalar, Type, Vector};

use super::Selector;
use super::form::{Forms, declare};
use crate::select::Node;

/// The registers of a list have to be neighbours. Tables take turns at these, from the top down, so that
/// each can stay in its own throughout a loop.
const REGISTERS: std::ops::Range<u8> = 16..32;

pub(super) fn forms(forms: &mut Forms) {
    declare! { forms;
        for ($count) in [(2) (4)]
        [tbl] (d: Out(B16), n: List(Reads, B16, $count), m: In(B16)) => (V(d).B16, {V(n).B16 * $count}, V(m).B16);
    }
}

pub(super) fn cost(entries: &[u64], ty: Type) -> Option<Cost> {
    match entries.len() {
        _ if ty.scalar.bytes() > 1 => None,
        ..=32 => Some(Cost { throughput: 0.5, latency: 2.0 }),
        64 => Some(Cost { throughput: 1.5, latency: 4.0 }),
        _ => None,
    }
}

/// `None` for any other op, and for a lookup that has no [`cost`].
pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let Kind::Vector(Vector::Lookup(entries)) = node.kind else { return None };
    cost(entries, node.ty)?;
    let bytes: Vec<u64> = entries.iter().copied().cycle().take(entries.len().max(16)).collect();
    let mut list: Vec<Register> =
        bytes.chunks(16).map(|part| selector.lanes(Scalar::U8.by(16), part)).collect();
    if list.len() > 1 {
        let first = selector.place_table(entries, list.len() as u8, REGISTERS);
        list.iter_mut().zip(first..).for_each(|(register, number)| *register = register.fixed(number));
    }
    list.push(selector.register(node.operands[0]));
    Some(selector.bytewise("tbl", node.ty, Vec::from_iter(list.into_iter().map(Operand::from))))
}
