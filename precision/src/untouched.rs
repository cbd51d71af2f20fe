//! Finds what the outputs that are not being tuned depend on.

use nc_analysis::Nesting;
use nc_dialects::{Definition, Function, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::root;

/// Every value that can change what is written to these addresses, or where, or whether.
pub fn behind(function: &Function, addresses: impl Iterator<Item = Value>) -> FxHashSet<Value> {
    let (nesting, mut stores) = (Nesting::new(function), FxHashMap::<Value, Vec<Op>>::default());
    for op in function.ops_in(&[function.body]).filter(|&op| function[op].results.is_empty()) {
        if let Some((view, _)) = function.indexed_access(op) {
            stores.entry(root(function, view)).or_default().push(op);
        }
    }
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(addresses));
    while let Some(value) = pending.pop() {
        if !found.insert(value) {
            continue;
        }
        for &store in stores.get(&value).into_iter().flatten() {
            pending.extend(&function[store].operands);
            nesting.enclosing(store).for_each(|outer| pending.extend(steering(function, outer)));
        }
        let (op, position) = match function.definition(value) {
            Definition::Result(op, position) => (op, Some(position)),
            Definition::Parameter(region, position) => {
                let Some(op) = nesting.owner(region) else { continue };
                (op, (position + function[op].results.len()).checked_sub(function[region].parameters.len()))
            }
        };
        if function[op].regions.is_empty() {
            pending.extend(&function[op].operands);
        } else {
            pending.extend(steering(function, op));
            pending.extend(
                position.into_iter().flat_map(|position| {
                    function.handed_along(op).into_iter().map(move |list| list[position])
                }),
            );
        }
    }
    found
}

/// The conditions and bounds of an op with regions.
fn steering(function: &Function, op: Op) -> impl Iterator<Item = Value> {
    let carried: Vec<Value> = function.handed_along(op).concat();
    let yields = function[op].regions.iter().flat_map(|&region| &function[region].yields);
    let is_steering = move |value: &Value| !function.ty(*value).scalar.is_real() || !carried.contains(value);
    function[op].operands.iter().chain(yields).copied().filter(is_steering)
}
