//! Groups of ops that one instruction does the work of, found from the last of them. They only ever save
//! time, so the costs of the single ops stand.

mod across;
mod forms;
mod narrowing;
mod widening;

pub(super) use forms::forms;

use nc_dialects::machine::Register;
use nc_dialects::{ANY_LANE, Arith, Kind, Value, Vector};

use super::Selector;
use crate::select::Node;

pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    if !node.ty.is_vector() {
        across::select(selector, node)
    } else if node.ty.scalar.is_integer() {
        widening::select(selector, node).or_else(|| narrowing::select(selector, node))
    } else {
        None
    }
}

/// The operands of a permute and its indices.
fn permute<'f>(selector: &Selector<'f>, value: Value) -> Option<(&'f [Value], &'f [u32])> {
    let op = selector.source.producer(value)?;
    let Kind::Vector(Vector::Permute(indices)) = &op.kind else { return None };
    Some((&op.operands, indices))
}

/// Whether each lane that matters has the index that `wanted` gives it.
fn follows(indices: &[u32], wanted: impl Fn(u32) -> u32) -> bool {
    (0..).zip(indices).all(|(lane, &index)| index == ANY_LANE || index == wanted(lane))
}

/// The vector whose lanes `value` takes in order, and the first of them.
fn slice_of(selector: &Selector, value: Value) -> Option<(Value, u32)> {
    let (&[whole], indices) = permute(selector, value)? else { return None };
    (indices[0] != ANY_LANE && follows(indices, |lane| indices[0] + lane)).then_some((whole, indices[0]))
}

/// The vector that has the lanes of `value` in the upper half of its register.
pub(super) fn upper_half_of(selector: &Selector, value: Value) -> Option<Value> {
    let (whole, first) = slice_of(selector, value)?;
    (first * selector.source.ty(whole).scalar.bytes() == 8).then_some(whole)
}

/// The first operand of the op that computes `value`, and its second, which is a constant.
fn with_constant(selector: &Selector, value: Value, op: Arith) -> Option<(Value, i128)> {
    let operands = selector.local_operands(value, op)?;
    let bits = selector.source.uniform_constant(operands[1])?;
    Some((operands[0], selector.source.ty(value).scalar.to_integer(bits)))
}
