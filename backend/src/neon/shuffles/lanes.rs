//! Moves scalars into the lanes of a vector, and out.

use nc_dialects::machine::{Base, Instruction, Mnemonic, Operand, Register, Touch};
use nc_dialects::{Cost, Scalar, Type, Value};

use super::super::Selector;
use super::super::emit::arranged;
use super::super::form::qualified;
use super::repeated;
use super::table::SIMPLE;
use crate::select::operands;

/// Of moving so many scalars into lanes, or out of them.
pub(super) fn cost(scalar: Scalar, count: u32) -> Cost {
    repeated(if scalar.is_float() { SIMPLE } else { Cost { throughput: 1.0, latency: 3.0 } }, count)
}

/// The mnemonic for one lane of this many bytes: `ins.s`.
pub(in super::super) fn on_element(name: &str, bytes: u32) -> Mnemonic {
    qualified(name.into(), ["b", "h", "s", "d"][bytes.ilog2() as usize])
}

/// A scalar as `dup` and `ins` take it: a general register, or lane 0 of a vector register.
fn source(selector: &mut Selector, value: Value) -> Vec<Operand> {
    let lane = selector.source.ty(value).scalar.is_float().then_some(0.into());
    [selector.register(value).into()].into_iter().chain(lane).collect()
}

pub(super) fn splat(selector: &mut Selector, value: Value, vector: Type) -> Register {
    let source = source(selector, value);
    selector.lanewise("dup", vector, source)
}

/// Starts with the first value in every lane, and inserts those that differ from it.
pub(super) fn build(selector: &mut Selector, values: &[Value], vector: Type) -> Register {
    let is_in_place = vector.scalar.is_float() && !values[1..].contains(&values[0]);
    let first = if is_in_place { selector.register(values[0]) } else { splat(selector, values[0], vector) };
    let others = (0..).zip(values).filter(|&(_, &value)| value != values[0]);
    others.fold(first, |built, (lane, &value): (i64, _)| {
        let sources = [operands![built, lane].to_vec(), source(selector, value)].concat();
        selector.op(on_element("ins", vector.scalar.bytes()), vector, sources)
    })
}

pub(super) fn extract(selector: &mut Selector, vector: Value, lane: u32) -> Register {
    let (register, ty) = (selector.register(vector), selector.source.ty(vector));
    let sources = operands![register, i64::from(lane)];
    match (ty.scalar.is_float(), lane) {
        (true, 0) => register,
        (true, _) => selector.lanewise("dup", ty, sources),
        (false, _) => selector.op(on_element("umov", ty.scalar.bytes()), ty.scalar.into(), sources),
    }
}

/// The `ld1r` that does the work of a load and of the `dup` that takes its result. It has no offset, and
/// adding one would cost as much as it saves.
pub(in super::super) fn fold_load(user: &Instruction, producer: &Instruction) -> Option<Instruction> {
    let ([output, Operand::Use(_)] | [output, Operand::Use(_), Operand::Immediate(0)]) = &user.operands[..]
    else {
        return None;
    };
    let [Operand::Def(_), Operand::Memory(address)] = producer.operands[..] else { return None };
    let is_plain =
        ["ldr", "ldrb", "ldrh"].contains(&producer.mnemonic.as_str()) && address.touch == Touch::Read;
    let is_bare = matches!(address.base, Base::Register(_)) && address.index.is_none() && address.offset == 0;
    let lane = (is_plain && is_bare && address.bytes <= 8)
        .then(|| Scalar::integer(8 * u32::from(address.bytes), false))?;
    (user.mnemonic == arranged("dup", lane))
        .then(|| Instruction::new(arranged("ld1r", lane), [output.clone(), address.into()]))
}
