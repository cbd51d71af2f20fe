//! Which ops of a loop's body may run before earlier iterations have ended.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Effect, Kind, Memory, Op, Space, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::addresses::access_of;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// An address or a plain read that follows from the index alone. Each stage that needs it makes its own.
    Repeated,
    /// It may go in any stage.
    Free,
    /// It writes, or needs something of the iteration before. It stays in the last stage, in its order.
    Last,
}

/// The role of each op in the body of a loop. `None` if one may fail, branch or use the environment.
pub fn roles(facts: &Facts, op: Op, step: i64) -> Option<Vec<Role>> {
    let function = facts.function();
    let body = &function[function[op].regions[0]];
    let is_plain = |&op: &Op| {
        matches!(function.effect_of(&function[op]), Effect::None) || access_of(&function[op]).is_some()
    };
    if !body.ops.iter().all(is_plain) {
        return None;
    }
    let writes = body.ops.iter().filter(|&&op| function[op].kind.effect() == Effect::Writes);
    let written: FxHashSet<Space> = writes.filter_map(|&op| function.space(op)).collect();
    if written.contains(&Space::SHARED) {
        return None;
    }
    let mut unsettled: FxHashSet<Space> =
        written.iter().copied().filter(|&space| !keeps_apart(facts, op, step, space)).collect();
    unsettled.extend((!written.is_empty()).then_some(Space::SHARED));
    let mut of_values: FxHashMap<Value, Role> =
        body.parameters[1..].iter().map(|&value| (value, Role::Last)).collect();
    let role = |&op: &Op| {
        let data = &function[op];
        let own = match (function.space(op), &data.kind) {
            (Some(space), kind) if kind.effect() == Effect::Writes || unsettled.contains(&space) => {
                unsettled.insert(space);
                Role::Last
            }
            (_, Kind::Memory(Memory::Read(_))) => Role::Repeated,
            _ if data.results.iter().all(|&value| function.ty(value) == Type::I64)
                && data.operands.iter().all(|&value| function.ty(value) == Type::I64) =>
            {
                Role::Repeated
            }
            _ => Role::Free,
        };
        let role =
            data.operands.iter().filter_map(|value| of_values.get(value).copied()).fold(own, Role::max);
        of_values.extend(data.results.iter().map(|&value| (value, role)));
        role
    };
    Some(body.ops.iter().map(role).collect())
}

/// Whether each iteration has bytes of its own in a space, as it has in an update in place.
fn keeps_apart(facts: &Facts, op: Op, step: i64, space: Space) -> bool {
    let function = facts.function();
    let body = &function[function[op].regions[0]];
    let accesses = body.ops.iter().filter(|&&op| function.space(op) == Some(space));
    let Some(extents) = accesses.map(|&op| extent(facts, op)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let (index, shared) = (body.parameters[0], extents[0].0.without_constant());
    let low = extents.iter().map(|(address, _)| address.constant_term()).fold(i128::MAX, i128::min);
    let high =
        extents.iter().map(|(address, bytes)| address.constant_term() + bytes).fold(i128::MIN, i128::max);
    let rest = |stride: i64| Some(&shared - &Poly::symbol(index).scaled(stride)?);
    let stride =
        shared.terms().find(|(monomial, _)| monomial.symbols().eq([index])).map(|(_, stride)| stride);
    extents.iter().all(|(address, _)| address.without_constant() == shared)
        && stride.and_then(|stride| i32::try_from(stride).ok()).is_some_and(|stride| {
            high - low <= i128::from(stride).abs() * i128::from(step)
                && rest(stride.into()).is_some_and(|rest| {
                    rest.symbols().all(|symbol| symbol != index && !facts.nesting().defines(op, symbol))
                })
        })
}

/// The address of an access, and how many bytes it may touch from there. `None` if its lanes go their own ways.
fn extent(facts: &Facts, op: Op) -> Option<(Poly, i128)> {
    let function = facts.function();
    let data = &function[op];
    let (access, position) = access_of(data)?;
    let (value, count) = match data.kind {
        Kind::Memory(Memory::Read(_)) => (data.results[0], 1),
        Kind::Memory(Memory::ReadField(_, field)) => (data.results[0], field.count as usize),
        Kind::Memory(Memory::Write(_) | Memory::WriteFields(_)) => (data.operands[0], position),
        _ => return None,
    };
    let address = facts.poly(data.operands[position]) + i128::from(access.offset);
    Some((address, i128::from(function.ty(value).bytes()) * count as i128))
}
