//! Casts to lanes half as wide, with the clamp, the shift and the rounding that come before them.

use nc_dialects::Arith::{Add, Bitcast, Cast, Max, Min, Shr};
use nc_dialects::machine::{Operand, Register};
use nc_dialects::{Kind, Scalar, Value, Vector};

use super::super::Selector;
use super::super::emit::{arranged, by_sign, half_arranged};
use super::{follows, with_constant};
use crate::select::Node;

/// An instruction that fills half a register, and its operands.
struct Narrowing {
    name: &'static str,
    value: Value,
    shift: Option<i64>,
}

pub(super) fn select(selector: &mut Selector, node: &Node) -> Option<Register> {
    let wide = wide_sources(selector, node)?;
    let halves: Vec<Narrowing> =
        wide.into_iter().map(|value| narrowing(selector, value)).collect::<Option<_>>()?;
    halves.into_iter().fold(None, |lower: Option<Register>, Narrowing { name, value, shift }| {
        let mnemonic = match lower {
            None => half_arranged(name, node.ty.scalar),
            Some(_) => arranged(&[name, "2"].concat(), node.ty.scalar),
        };
        let registers = lower.into_iter().chain([selector.register(value)]);
        let sources: Vec<Operand> = registers.map(Operand::from).chain(shift.map(Operand::from)).collect();
        Some(selector.op(mnemonic, node.ty, sources))
    })
}

/// The one or two vectors whose lanes a node cuts to half their width. `split` does that to two of them
/// by taking every other narrow lane.
fn wide_sources(selector: &Selector, node: &Node) -> Option<Vec<Value>> {
    let source = selector.source;
    let wide: Vec<Value> = match node.kind {
        Kind::Arith(Cast) => node.operands.to_vec(),
        Kind::Vector(Vector::Permute(indices))
            if node.operands.len() <= 2 && follows(indices, |lane| 2 * lane) =>
        {
            let whole = |&value: &Value| {
                selector
                    .local_operands(value, Bitcast)
                    .map(|inner| inner[0])
                    .filter(|&wide| source.ty(wide).bytes() == 16)
            };
            node.operands.iter().map(whole).collect::<Option<_>>()?
        }
        _ => return None,
    };
    let is_double = |scalar: Scalar| scalar.is_integer() && scalar.bits() == 2 * node.ty.scalar.bits();
    wide.iter().all(|&value| is_double(source.ty(value).scalar)).then_some(wide)
}

fn narrowing(selector: &Selector, value: Value) -> Option<Narrowing> {
    let bits = i128::from(selector.source.ty(value).scalar.bits() / 2);
    let shifted = |value| with_constant(selector, value, Shr).filter(|(_, count)| (1..=bits).contains(count));
    if let Some((value, [plain, shifting])) = clamped(selector, value) {
        // The forms that also round would not wrap where the sum that rounds does.
        return Some(match shifted(value) {
            Some((value, count)) => Narrowing { name: shifting, value, shift: Some(count as i64) },
            None => Narrowing { name: plain, value, shift: None },
        });
    }
    let (value, count) = shifted(value)?;
    let rounded = with_constant(selector, value, Add).filter(|&(_, term)| term == 1 << (count - 1));
    let (name, value) = rounded.map_or(("shrn", value), |(value, _)| ("rshrn", value));
    Some(Narrowing { name, value, shift: Some(count as i64) })
}

/// What `value` clamps to the range of a narrow type, and the instructions for that, without and with a shift.
fn clamped(selector: &Selector, value: Value) -> Option<(Value, [&'static str; 2])> {
    let wide = selector.source.ty(value).scalar;
    let (mut inner, (lowest, _)) = (value, wide.integer_range());
    let (mut low, mut high) = (None, None);
    for op in [Max, Min, Max] {
        let bound = if op == Max { &mut low } else { &mut high };
        if let Some((operand, limit)) = with_constant(selector, inner, op).filter(|_| bound.is_none()) {
            (inner, *bound) = (operand, Some(limit));
        }
    }
    let is_range_of = |is_signed| {
        Scalar::integer(wide.bits() / 2, is_signed).integer_range()
            == (low.unwrap_or(lowest), high.unwrap_or(lowest))
    };
    if is_range_of(true) {
        Some((inner, ["sqxtn", "sqshrn"]))
    } else {
        is_range_of(false).then(|| (inner, by_sign(wide, ["sqxtun", "sqshrun"], ["uqxtn", "uqshrn"])))
    }
}
