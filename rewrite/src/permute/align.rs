//! Reorders the sums that one permute interleaves, where the model allows, so that their terms line up:
//! first those whose data is already in the right lane, and the rest by where their data lies.
//!
//! This changes values, so it is no rule of the e-graph. It does not depend on the target or on the
//! number of lanes, and so treats a loop's body and its tail alike.

use nc_dialects::{Arith, Function, OpData, Value};

use super::indices;
use crate::sums::{Regrouping, Sums, Term, regroup};

/// Commuting lines up two terms. Many are better left in the chains that they have.
const TERMS: std::ops::RangeInclusive<usize> = 3..=16;

/// `None` if there is nothing to line up.
pub fn align_sums(function: &Function) -> Option<Function> {
    let ops = function.ops_within(function.body);
    let mut interleaves = ops
        .iter()
        .map(|&op| &function[op])
        .filter(|data| {
            let may_reorder =
                |&value: &Value| function.producer(value).is_some_and(|sum| sum.model.may_reorder());
            indices(data).is_some() && data.operands.len() > 1 && data.operands.iter().all(may_reorder)
        })
        .peekable();
    interleaves.peek()?;
    let sums = Sums::new(function);
    regroup(&sums, interleaves.filter_map(|data| align(&sums, data)).flatten().collect())
}

fn align(sums: &Sums, interleave: &OpData) -> Option<Vec<Regrouping>> {
    let function = sums.function;
    let (mut start, mut counts, mut regroupings) = (0, Vec::new(), Vec::new());
    for &member in &interleave.operands {
        let own = start..start + function.ty(member).lanes;
        let (position, &index) = (0..).zip(indices(interleave)?).find(|(_, index)| own.contains(index))?;
        let root = sums.root(member).filter(|_| sums.uses[member] == 1)?;
        let mut terms = sums.terms(root);
        terms.sort_by_key(|&Term { value, .. }| {
            let factors = function.operands_of(value, Arith::Mul);
            let place =
                factors.unwrap_or(&[value]).iter().find_map(|&data| place(function, data, index - start));
            (factors.is_some(), place.map(|(source, lane)| (source, lane != position, lane)))
        });
        counts.push(terms.len());
        let mut regrouping = Regrouping::new(root);
        let parts: Vec<_> = terms.into_iter().map(|term| regrouping.term(term)).collect();
        regrouping.chain(parts);
        regroupings.push(regrouping);
        start = own.end;
    }
    counts.iter().all(|count| *count == counts[0] && TERMS.contains(count)).then_some(regroupings)
}

/// The vector that a permute draws on, and the lane of it that becomes `lane`.
fn place(function: &Function, value: Value, lane: u32) -> Option<(Value, u32)> {
    let data = function.producer(value)?;
    Some((*data.operands.first()?, indices(data)?[lane as usize]))
}
