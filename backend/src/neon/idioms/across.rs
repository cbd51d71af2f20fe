//! The end of a reduction, which joins the halves of a vector until one lane is left.

use nc_dialects::Arith::{self, Add, Max, Min};
use nc_dialects::machine::{Operand, Register};
use nc_dialects::{Kind, Scalar, Type, Value, Vector};

use super::super::Selector;
use super::super::emit::{arranged, by_sign, half_arranged};
use super::super::shuffles::on_element;
use super::slice_of;
use crate::select::{Node, operands};

pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let &Kind::Arith(op @ (Add | Min | Max)) = node.kind else { return None };
    let (scalar, mut vector) = (node.ty.scalar, halves_of(selector, node.operands)?);
    let stem = op.name();
    if scalar.is_float() {
        // No instruction joins more than two floats in the order that halving does.
        let name = ["f", stem, "p"].concat();
        let mnemonic = match scalar {
            Scalar::F32 => half_arranged(&name, scalar),
            Scalar::F64 => arranged(&name, scalar),
            _ => return None,
        };
        let sources = selector.sources(&[vector]);
        return Some(selector.op(mnemonic, node.ty, sources));
    }
    while selector.source.ty(vector).bytes() < 16 {
        vector = halves_of(selector, selector.local_operands(vector, op)?)?;
    }
    let name = across_integers(op, scalar)?;
    let (sources, lane) = (selector.sources(&[vector]), Type::from(scalar));
    let total = selector.new_register(scalar.by(2));
    selector.statement(
        arranged(&name, scalar),
        [&[Operand::Def(total.view(lane.bytes()))], &sources[..]].concat(),
    );
    Some(selector.op(on_element("umov", lane.bytes()), lane, operands![total, 0]))
}

fn across_integers(op: Arith, scalar: Scalar) -> Option<String> {
    match (op, scalar.bytes()) {
        (Add, 8) => Some("addp".into()),
        (_, 8) => None,
        (Add, _) => Some("addv".into()),
        _ => Some([by_sign(scalar, "s", "u"), op.name(), "v"].concat()),
    }
}

/// The vector whose two halves these are, in either order.
fn halves_of(selector: &Selector, halves: &[Value]) -> Option<Value> {
    let part = |value: Value| match selector.source.producer(value)? {
        op if let Kind::Vector(Vector::Extract(lane)) = op.kind => Some((op.operands[0], lane)),
        _ => slice_of(selector, value),
    };
    let ((whole, first), (other, second)) = (part(halves[0])?, part(halves[1])?);
    let half = selector.source.ty(halves[0]).lanes;
    let are_halves =
        selector.source.ty(whole).lanes == 2 * half && [first.min(second), first.max(second)] == [0, half];
    (whole == other && are_halves).then_some(whole)
}
