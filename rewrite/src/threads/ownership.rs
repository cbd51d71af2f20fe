//! How much an iteration of a `parallel for` has to itself, beyond the elements that it stores to.

use nc_analysis::{Facts, Poly};
use nc_dialects::{Memory, Op, Ownership, Value};
use rustc_hash::FxHashMap;

pub fn ownership(facts: &Facts, looped: Op) -> Ownership {
    let function = facts.function();
    let mut arrays: FxHashMap<_, Vec<Op>> = FxHashMap::default();
    for op in function.ops_in(&function[looped].regions) {
        if function[op].kind == Memory::Store.into() && !facts.nesting().is_to_scratch_of(looped, op) {
            arrays.entry(function.space(op)).or_default().push(op);
        }
    }
    arrays.values().map(|stores| of_array(facts, looped, stores)).min().unwrap_or(Ownership::Rows)
}

fn of_array(facts: &Facts, looped: Op, stores: &[Op]) -> Ownership {
    let function = facts.function();
    let accesses: Vec<(Value, &[Value])> =
        stores.iter().filter_map(|&op| function.indexed_access(op)).collect();
    let first = function.view(accesses[0].0);
    let is_alike = |&(view, _): &(Value, _)| {
        let view = function.view(view);
        view.address == first.address && view.extents.len() == first.extents.len()
    };
    let is_split = |&axis: &usize| {
        is_dealt_out(facts, looped, accesses.iter().map(|(_, indices)| facts.poly(indices[axis])).collect())
    };
    match accesses.iter().all(is_alike).then(|| (0..first.extents.len()).find(is_split)).flatten() {
        Some(0) => Ownership::Rows,
        Some(_) => Ownership::Slices,
        None => Ownership::Elements,
    }
}

/// Whether these indices all lie in a window that moves by its own width in each iteration. The proof is
/// made outside the loop, so that it holds of a store whose conditions are false.
fn is_dealt_out(facts: &Facts, looped: Op, indices: Vec<Poly>) -> bool {
    let (function, nesting) = (facts.function(), facts.nesting());
    let counter = function[function[looped].regions[0]].parameters[0];
    let (factor, rest) = indices[0].split(counter);
    let varying: Vec<Value> = rest.symbols().filter(|&symbol| nesting.defines(looped, symbol)).collect();
    let base = varying.into_iter().fold(rest, |rest, symbol| rest.split(symbol).1).without_constant();
    let lowest = indices.iter().map(Poly::constant_term).min().unwrap_or(0);
    let step = facts.poly(function[looped].operands[2]);
    let Some(stride) = factor.times(&step).filter(|stride| nesting.is_invariant(looped, stride)) else {
        return false;
    };
    let fits = |width: &Poly| {
        indices.iter().all(|index| {
            let (own, rest) = index.split(counter);
            let within = rest - &base - lowest;
            own == factor
                && facts.is_non_negative(&within, looped)
                && facts.is_non_negative(&(width - &within - 1), looped)
        })
    };
    fits(&stride) || fits(&-stride)
}
