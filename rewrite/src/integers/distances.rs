//! Finds the loops that add up distances of bytes. Every target does a whole register of those in a step or two, but
//! only with the lanes along that loop.

use nc_analysis::Facts;
use nc_dialects::{Arith, Kind, Op};

use crate::vectorise::index_of;

pub(crate) fn sums_byte_distances(facts: &Facts, looped: Op) -> bool {
    let function = facts.function();
    let (results, ops) = (&function[looped].results, function.ops_within(function[looped].regions[0]));
    let is_along = |&op: &Op| {
        function.indexed_access(op).is_none_or(|(view, _)| {
            let step =
                facts.offset(op).and_then(|offset| offset.split(index_of(function, looped)).0.as_constant());
            step == Some(1) && function.view(view).element.bytes() == 1 && !function[op].results.is_empty()
        })
    };
    !results.is_empty()
        && results.iter().all(|&result| function.ty(result).scalar.is_integer())
        && ops.iter().any(|&op| matches!(function[op].kind, Kind::Arith(Arith::Abs | Arith::AbsDiff)))
        && ops.iter().all(is_along)
}
