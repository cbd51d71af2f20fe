//! Finds the butterflies that have a constant zero for one input, as in a transform of real or padded data.
//!
//! To drop the `x - 0` of one and keep its `x + 0` would leave the lanes of a stage unlike, which costs packing far
//! more than it saves.

use nc_dialects::{Arith, Dialect, Function, Kind, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// With fewer there is no transform to pack.
const FEWEST: usize = 4;

/// Both halves of each, until the region has been packed.
pub fn butterflies_with_zero(function: &Function, region: Region) -> FxHashSet<Op> {
    let with_zero = |kind: Arith| {
        function[region].ops.iter().filter_map(move |&op| {
            match (&function[op].kind, &function[op].operands[..]) {
                (Kind::Arith(found), &[a, b]) if *found == kind && function.dialect == Dialect::Numeric => {
                    [(a, b), (b, a)]
                        .into_iter()
                        .find(|&(_, zero)| is_zero(function, zero))
                        .map(|(other, _)| (other, op))
                }
                _ => None,
            }
        })
    };
    let sums: FxHashMap<Value, Op> = with_zero(Arith::Add).collect();
    let pairs: Vec<[Op; 2]> = with_zero(Arith::Sub)
        .filter_map(|(other, difference)| Some([*sums.get(&other)?, difference]))
        .collect();
    if pairs.len() < FEWEST { FxHashSet::default() } else { pairs.into_iter().flatten().collect() }
}

/// Whether `value` is a floating-point zero of either sign.
pub fn is_zero(function: &Function, value: Value) -> bool {
    let scalar = function.ty(value).scalar;
    scalar.is_float() && function.uniform_constant(value).is_some_and(|bits| scalar.to_float(bits) == 0.0)
}
