//! Dependences at a distance that is known only at run time, as in an echo. One test before the loop picks
//! between lanes and scalars.

use nc_analysis::{Dependence, Dependences, Distance, Facts, Poly};
use nc_dialects::{Arith, Op, Rewriter, Value};

use super::nests::view_of;
use crate::emit::emit;

/// A loop with more accesses, or more gaps to test, stays scalar.
const MOST_ACCESSES: usize = 64;
const MOST_GAPS: usize = 16;

/// An access that comes later in the body reaches, so many `elements` ahead, what an earlier one will.
#[derive(PartialEq)]
pub struct Gap {
    elements: Poly,
    stride: i64,
}

/// The gaps of an innermost `For`, if nothing else keeps any number of iterations from running together.
pub fn gaps(facts: &Facts, looped: Op) -> Option<Vec<Gap>> {
    let (function, nesting) = (facts.function(), facts.nesting());
    let (region, mut gaps) = (function[looped].regions[0], Vec::new());
    let mut accesses = function.ops_in(&[region]).filter(|&op| function.indexed_access(op).is_some());
    let graph = accesses.nth(MOST_ACCESSES).is_none().then(|| Dependences::new(facts, looped).graph())?;
    for &Dependence { source, sink, distance, .. } in graph.edge_weights() {
        if distance == Distance::Zero || !nesting.precedes(sink, source) {
            continue;
        }
        let [ahead, behind] =
            [source, sink].map(|op| Some(facts.offset(op)?.split(function[region].parameters[0])));
        let ((step, ahead), (same, behind)) = (ahead?, behind?);
        let stride = step.as_constant().filter(|stride| (1..1 << 16).contains(&stride.unsigned_abs()))?;
        let gap = Gap { elements: (&ahead - &behind).scaled(stride.signum())?, stride: stride.abs() };
        let is_known = step == same
            && view_of(function, source) == view_of(function, sink)
            && !gap.elements.is_constant()
            && [&ahead, &behind].into_iter().all(|rest| nesting.is_invariant(looped, rest));
        is_known.then_some(())?;
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }
    (gaps.len() <= MOST_GAPS).then_some(gaps)
}

/// Whether so many iterations may run together.
pub fn are_wide(rewriter: &mut Rewriter, gaps: &[Gap], iterations: u32) -> Value {
    gaps.iter().fold(rewriter.new.boolean(true), |all, gap| {
        let (beyond_one, builder) = (emit(rewriter, &(gap.elements.clone() - 1)), &mut rewriter.new);
        let span = builder.index(gap.stride * i64::from(iterations - 1));
        let is_narrow = builder.is_below(beyond_one, span);
        let is_wide = builder.arith(Arith::Not, &[is_narrow]);
        builder.arith(Arith::And, &[all, is_wide])
    })
}
