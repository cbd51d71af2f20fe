//! Parts a loop at the first iteration that stops it or fails. A search without effects finds that iteration,
//! so those before it make a plain loop with no exit and no checks.

use nc_analysis::{Assumptions, Claim};
use nc_dialects::{Arith, Builder, Op, Rewriter, Value};

use super::excerpt::{Effects, Excerpt};
use super::looped::{Looped, Slice};
use crate::emit::loop_like;

pub struct Exit {
    /// What decides whether an iteration stops or fails.
    decisive: Slice,
    /// What is true of one that goes on.
    goes_on: Assumptions,
}

impl Exit {
    pub fn of(looped: &Looped) -> Option<Exit> {
        let (checks, nothing): (Vec<Op>, _) = (looped.checks().collect(), Assumptions::default());
        let decisive = looped.slice(looped.stop.as_slice(), &checks, &nothing, |_| false);
        let mut stops = looped.stop.into_iter();
        let goes_on =
            stops.try_fold(nothing, |known, stop| known.and(looped.function, Claim::new(stop, false)))?;
        (decisive.carried.is_empty() && looped.can_run_ahead(&decisive)).then_some(Exit { decisive, goes_on })
    }

    pub fn apply(&self, rewriter: &mut Rewriter, looped: &Looped) -> Vec<Value> {
        let excerpt = |effects| Excerpt::new(looped, effects, &self.decisive).firm_in(&self.decisive);
        let ([start, end], initial) = (looped.range(rewriter), rewriter.get_all(looped.initial()));
        let last = loop_like(rewriter, looped.op, [start, end], &[end], |rewriter, index, found| {
            let mut probe = excerpt(Effects::Probed);
            probe.run(rewriter, index, &initial);
            let (stop, builder) = (looped.stop.map(|stop| rewriter.get(stop)), &mut rewriter.new);
            let passes = probe.holds(builder);
            let fails = builder.arith(Arith::Not, &[passes]);
            let is_last = stop.map_or(fails, |stop| builder.arith(Arith::Or, &[fails, stop]));
            vec![builder.select(is_last, index, found[0]), is_last]
        })[0];
        // The prover cannot tell that the search stays within the range.
        let bound = rewriter.new.arith(Arith::Min, &[last, end]);
        let reached = loop_like(rewriter, looped.op, [start, bound], &initial, |rewriter, index, carried| {
            excerpt(Effects::OutsideSlice).knowing(&self.goes_on).run(rewriter, index, carried)
        });
        let is_found = rewriter.new.arith(Arith::Lt, &[last, end]);
        Builder::if_else_in(rewriter, is_found, |rewriter, is_found| {
            if is_found { excerpt(Effects::All).run(rewriter, last, &reached) } else { reached.clone() }
        })
    }
}
