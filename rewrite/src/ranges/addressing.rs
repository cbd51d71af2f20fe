//! Finds the ops that keep memory accesses in bounds.

use nc_dialects::{Arith, Control, Function, Kind, Memory, Op, Value};
use rustc_hash::FxHashSet;

/// The checks, and the ops on integers that an index, a divisor, a check or the way to an access depends on.
/// A check may be gone already because of one of them. No such proof looks at a float, so the search ends there.
pub(super) fn guards_of_memory(function: &Function) -> FxHashSet<Op> {
    let is_integer = |value: &Value| !function.ty(*value).scalar.is_float();
    let (mut guards, mut needed) = (FxHashSet::default(), FxHashSet::default());
    let ops = function.ops_within(function.body);
    for &op in &ops {
        let yields = function[op].regions.iter().flat_map(|&region| &function[region].yields);
        needed.extend(yields.copied().filter(is_integer));
    }
    for &op in ops.iter().rev() {
        let data = &function[op];
        let operands = match data.kind {
            Kind::Control(Control::Declare(_)) => continue,
            Kind::Memory(Memory::Store) => &data.operands[1..],
            Kind::Arith(Arith::Div | Arith::Rem) | Kind::Control(_) | Kind::Memory(_) => &data.operands[..],
            _ if data.results.iter().any(|result| needed.contains(result)) => &data.operands[..],
            _ => continue,
        };
        if operands.iter().all(is_integer) {
            guards.insert(op);
        }
        needed.extend(operands.iter().copied().filter(is_integer));
    }
    guards
}
