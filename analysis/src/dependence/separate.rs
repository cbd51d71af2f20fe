//! Asks the prover whether one access always lies above or below another.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use nc_dialects::Value;

use super::family::Access;
use super::{Dependences, Distance};
use crate::Poly;
use crate::prover::{Known, Prover};

/// Two accesses, in terms of the values at the source and those at the sink.
pub(super) struct Comparison<'c> {
    /// From the source's index to the sink's, on each axis where neither has wrapped.
    pub differences: Vec<Poly>,
    /// What a value is called at the sink.
    pub later: &'c dyn Fn(Value) -> Value,
    pub prover: Prover<&'c dyn Fn(Value) -> Rc<Known>>,
}

impl Comparison<'_> {
    pub fn is_never_zero(&self, poly: &Poly) -> bool {
        self.prover.proves(poly.clone() - 1) || self.prover.proves(-poly.clone() - 1)
    }
}

impl Dependences<'_> {
    /// Whether two accesses, this far apart, are proved to differ on some axis.
    pub(super) fn are_separate(&self, source: Access, sink: Access, distance: Distance) -> bool {
        self.compare(source, sink, distance, |comparison| {
            comparison.differences.iter().any(|difference| comparison.is_never_zero(difference))
        })
    }

    pub(super) fn compare(
        &self,
        source: Access,
        sink: Access,
        distance: Distance,
        ask: impl FnOnce(&Comparison) -> bool,
    ) -> bool {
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
        let known = |symbol: Value| {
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
        };
        let offsets = source.member.offsets.iter().zip(&sink.member.offsets);
        let axes = source.family.paired_with(sink.family).zip(offsets);
        let differences = axes
            .filter(|((first, second), _)| first.is_exact && second.is_exact)
            .map(|((first, second), (a, b))| second.poly.renamed(later) - &first.poly + (b - a))
            .collect();
        ask(&Comparison { differences, later: &later, prover: Prover::new(&known) })
    }
}
