//! Sums, differences and products of lanes that have just been widened: `saddl`, `uaddw2`, `smlal`.

use nc_dialects::Arith::{Add, Bitcast, Cast, Mul, MulHalves, Sub};
use nc_dialects::machine::{Operand, Register};
use nc_dialects::{ANY_LANE, Kind, Scalar, Value, Vector};

use super::super::Selector;
use super::super::emit::whole_register;
use super::{permute, upper_half_of};
use crate::select::{Node, operands};
use crate::shuffle::ops::locate;

/// Which half of its registers an instruction takes, and how it extends them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Way {
    is_signed: bool,
    is_upper: bool,
}

/// Where to find the narrow lanes of a wide vector.
#[derive(Clone, Copy)]
enum Narrow {
    Half(Value),
    /// This scalar in every lane.
    Splat(Value),
    Constant(u64),
}

pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let (&Kind::Arith(op @ (Add | Sub | Mul | MulHalves)), &[left, right]) = (node.kind, node.operands)
    else {
        return None;
    };
    let orders = &[(left, right), (right, left)][..if op == Add { 2 } else { 1 }];
    let (name, way, wide, narrows) = if matches!(op, Mul | MulHalves) {
        let (way, narrows) = factors(selector, node)?;
        ("mull", way, None, narrows.to_vec())
    } else if let Some((wide, (way, narrows))) =
        orders.iter().find_map(|&(wide, other)| Some((wide, product(selector, other)?)))
    {
        (if op == Add { "mlal" } else { "mlsl" }, way, Some(wide), narrows.to_vec())
    } else if let Some((way, narrows)) = both(selector, [left, right]) {
        (if op == Add { "addl" } else { "subl" }, way, None, narrows.to_vec())
    } else {
        let (wide, (half, way)) =
            orders.iter().find_map(|&(wide, other)| Some((wide, widened(selector, other)?)))?;
        (if op == Add { "addw" } else { "subw" }, way, Some(wide), vec![Narrow::Half(half)])
    };
    let mut sources: Vec<Operand> = selector.sources(wide.as_slice());
    let scalar = Scalar::integer(node.ty.scalar.bits() / 2, way.is_signed);
    sources.extend(narrows.into_iter().map(|narrow| Operand::from(register(selector, narrow, scalar))));
    let name = [if way.is_signed { "s" } else { "u" }, name, if way.is_upper { "2" } else { "" }].concat();
    Some(selector.lanewise(&name, node.ty, sources))
}

fn product(selector: &Selector, value: Value) -> Option<(Way, [Narrow; 2])> {
    factors(selector, &selector.local(value).filter(|_| selector.is_used_once(value))?)
}

fn factors(selector: &Selector, node: &Node) -> Option<(Way, [Narrow; 2])> {
    let &Kind::Arith(op @ (Mul | MulHalves)) = node.kind else { return None };
    let found = both(selector, [node.operands[0], node.operands[1]]);
    found.filter(|(way, _)| op == Mul || way.is_signed == node.ty.scalar.is_signed())
}

/// One of the two values has been widened, and the other can be in the same way.
fn both(selector: &Selector, values: [Value; 2]) -> Option<(Way, [Narrow; 2])> {
    let (_, way) = values.into_iter().find_map(|value| widened(selector, value))?;
    Some((way, [narrow(selector, values[0], way)?, narrow(selector, values[1], way)?]))
}

fn narrow(selector: &Selector, value: Value, way: Way) -> Option<Narrow> {
    let (source, wide) = (selector.source, selector.source.ty(value).scalar);
    let scalar = Scalar::integer(wide.bits() / 2, way.is_signed);
    if let Some(bits) = source.uniform_constant(value) {
        let low = bits & scalar.all_ones();
        return (scalar.to_integer(low) as u64 & wide.all_ones() == bits).then_some(Narrow::Constant(low));
    }
    if let Some(&[repeated]) = source.operands_of(value, Vector::Splat) {
        let original = source.operands_of(repeated, Cast)?[0];
        return (source.ty(original).scalar == scalar).then_some(Narrow::Splat(original));
    }
    widened(selector, value).filter(|&(_, own)| own == way).map(|(half, _)| Narrow::Half(half))
}

/// The vector of which `value` is a half, in lanes twice as wide.
fn widened(selector: &Selector, value: Value) -> Option<(Value, Way)> {
    let source = selector.source;
    let &[inner] = source.operands_of(value, Cast).or_else(|| source.operands_of(value, Bitcast))? else {
        return None;
    };
    let (narrow, wide) = (source.ty(inner), source.ty(value));
    (narrow.scalar.is_integer() && 2 * narrow.scalar.bits() == wide.scalar.bits()).then_some(())?;
    if narrow.lanes != wide.lanes {
        return zipped_with_zeros(selector, inner);
    }
    let upper = upper_half_of(selector, inner);
    Some((upper.unwrap_or(inner), Way { is_signed: narrow.scalar.is_signed(), is_upper: upper.is_some() }))
}

/// That is how `split` extends unsigned lanes.
fn zipped_with_zeros(selector: &Selector, value: Value) -> Option<(Value, Way)> {
    let (operands, indices) = permute(selector, value)?;
    let types = selector.source.types(operands);
    let find = |index| (index != ANY_LANE).then(|| locate(&types, index));
    let (position, first) = find(indices[0])?;
    let is_zero =
        |(position, _): (usize, u32)| selector.source.uniform_constant(operands[position]) == Some(0);
    let is_zipped = (first..).zip(indices.chunks(2)).all(|(lane, pair)| {
        find(pair[0]).is_none_or(|place| place == (position, lane)) && find(pair[1]).is_none_or(is_zero)
    });
    let offset = first * types[position].scalar.bytes();
    (is_zipped && offset.is_multiple_of(8))
        .then(|| (operands[position], Way { is_signed: false, is_upper: offset > 0 }))
}

fn register(selector: &mut Selector, narrow: Narrow, scalar: Scalar) -> Register {
    let ty = whole_register(scalar.into());
    match narrow {
        Narrow::Half(vector) => selector.register(vector),
        Narrow::Constant(bits) => selector.uniform(ty, bits),
        Narrow::Splat(value) => {
            selector.derived(value, |selector, register| selector.lanewise("dup", ty, operands![register]))
        }
    }
}
