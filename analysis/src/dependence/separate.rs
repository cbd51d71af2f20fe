//! Asks the prover whether one access always lies above or below another.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use nc_dialects::Value;

use super::family::Access;
use super::{Dependences, Distance};
use crate::Poly;
use crate::prover::Prover;

impl Dependences<'_> {
    /// Whether two accesses, this far apart, are proved to differ on some axis.
    pub(super) fn are_separate(&self, source: Access, sink: Access, distance: Distance) -> bool {
        let (facts, nesting) = (self.facts, self.facts.nesting());
        let (source_at, sink_at) = (facts.before(source.member.op), facts.before(sink.member.op));
        let is_carried = distance != Distance::Zero;
        let repeated =
            if is_carried { Some(self.looped) } else { self.shared_loop(source.member.op, sink.member.op) };
        // What may have changed by the time that the sink runs gets a second name, past every real value.
        let count = facts.function().value_count();
        let later = |symbol: Value| {
            let changes = repeated.is_some_and(|looped| nesting.defines(looped, symbol));
            if changes { Value::new(symbol.index() + count) } else { symbol }
        };
        let prover = Prover::new(|symbol: Value| {
            let Some(original) = symbol.index().checked_sub(count).map(Value::new) else {
                return facts
                    .known(symbol, if nesting.defined_at(symbol) < source_at { source_at } else { sink_at });
            };
            let mut known = facts.known(original, sink_at).renamed(&later);
            if let Some((index, step)) = self.counter().filter(|&(index, _)| index == original) {
                let step = facts.exact(step, self.looped);
                known.relations.push(Poly::symbol(symbol) - &Poly::symbol(index) - &step);
            }
            Rc::new(known)
        });
        let offsets = source.member.offsets.iter().zip(&sink.member.offsets);
        source.family.paired_with(sink.family).zip(offsets).any(|((first, second), (a, b))| {
            let difference = second.poly.renamed(later) - &first.poly + (b - a);
            first.is_exact
                && second.is_exact
                && (prover.proves(difference.clone() - 1) || prover.proves(-difference - 1))
        })
    }
}
