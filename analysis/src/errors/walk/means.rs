//! A sum that is divided by about its own length. Ranges alone would divide the longest sum by the shortest length.

use nc_dialects::{Arith, Op};
use rustc_hash::FxHashMap;

use super::Walker;
use crate::Poly;
use crate::errors::bounds::{Bounds, quotient_up};
use crate::errors::state::{Mixed, Parts, State};
use crate::errors::tape::{Id, Summary};

#[derive(Default)]
pub struct Means(FxHashMap<Id, Sum>);

#[derive(Clone)]
struct Sum {
    /// In terms of the kernel's parameters.
    length: Poly,
    trips: Bounds,
    term: State,
}

impl Walker<'_> {
    /// Notes that the loop at a level has added such a term to `initial` in each of its iterations.
    pub(super) fn note_length(&mut self, level: usize, total: Id, initial: Id, term: State) {
        let (function, frame) = (self.function, &self.frames[level]);
        let Some((_, [start, end])) = &frame.index else { return };
        let (length, trips) = (end - start, frame.trips);
        let is_fixed = length.symbols().all(|symbol| function[function.body].parameters.contains(&symbol));
        if is_fixed
            && trips.low >= 1.0
            && trips.high.is_finite()
            && self.tape.state(initial).as_known() == Some(0.0)
        {
            self.means.0.insert(total, Sum { length, trips, term });
        }
    }

    /// The operands of a quotient, each divided by the length of the sum that the first one is.
    pub(super) fn per_term(&mut self, quotient: Op, [total, divisor]: [Id; 2]) -> Option<[Id; 2]> {
        let (function, data) = (self.function, &self.function[quotient]);
        let Sum { length, trips, term } = self.means.0.get(&self.tape.bare(total))?.clone();
        let count = function.operands_of(data.operands[1], Arith::Cast)?[0];
        let is_exact = function.ty(count).scalar.is_integer() && self.tape.state(divisor).error == 0.0;
        let gap = is_exact.then(|| (self.facts.exact(count, quotient) - &length).as_constant())??;
        let ratio = Bounds::ONE + Bounds::of_integers(gap.into(), gap.into()) / trips;
        let whole = self.summarise(&[self.tape.bare(total)]);
        if !whole.state.is_bounded()
            || self.tape[total].scalar != function.ty(data.results[0]).scalar
            || whole.unknowns != 0
            || ratio.low <= 0.0
        {
            return None;
        }
        // Each bound on a total grows at least in proportion to its length.
        let [error, mass] =
            [whole.state.error, whole.state.parts.mass].map(|all| quotient_up(all, trips.high));
        let mixed = Mixed { floor: quotient_up(whole.state.mixed.floor, trips.low), ..whole.state.mixed };
        let computed = term.exact.widened(error).meet(whole.state.computed / trips);
        let parts = Parts { mass: mass.max(computed.most()), ..whole.state.parts };
        let mean = State { exact: term.exact, computed, error, mixed, grain: 0.0, parts, is_wild: false };
        let scalar = self.tape[total].scalar;
        let ratio = State { grain: 0.0, ..State::exactly(ratio, scalar) };
        let summaries = [Summary { state: mean, ..whole }, Summary::of(ratio)];
        Some(summaries.map(|summary| self.tape.leaf(summary, scalar, data.span)))
    }
}
