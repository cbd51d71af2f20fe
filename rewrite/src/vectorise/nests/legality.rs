//! Which schedules keep the dependences of a band.

use nc_analysis::{Dependences, Distance, Facts, Poly};
use nc_dialects::{Op, Value};
use rustc_hash::FxHashSet;

use super::NestSchedule;
use super::band::Band;
use super::operands::Operands;
use super::sharing::Sharing;
use super::writes::view_of;
use crate::vectorise::body::Body;

/// With steps up to this, no two iterations that could ever run have subscripts that agree only by wrapping.
const LONGEST_STEP: u64 = 1 << 12;

/// For each way in which two accesses meet, the sign of their distance along each loop, where that is known.
pub struct Distances(FxHashSet<Vec<Option<i64>>>);

impl Distances {
    pub fn of(band: &Band) -> Distances {
        Distances(band.writes.pairs(band.function()).filter_map(|pair| signs(band, pair)).collect())
    }

    /// Whether no two iterations that meet would change places.
    fn allow(&self, order: &[usize]) -> bool {
        let flips = |signs: &Vec<Option<i64>>, first: usize, place: usize| {
            let (second, may_be_zero) =
                (order[place], |position: usize| signs[position].is_none_or(|sign| sign == 0));
            let are_opposed = match (signs[first], signs[second]) {
                (Some(0), _) | (_, Some(0)) => false,
                (a, b) => a.is_none() || a != b,
            };
            let mut earlier = (0..first).chain(order[..place].iter().copied());
            first < second
                && are_opposed
                && earlier.all(|position| position != first && position != second && may_be_zero(position))
        };
        let places = || 0..order.len();
        !self.0.iter().any(|signs| places().any(|first| places().any(|place| flips(signs, first, place))))
    }
}

/// `None` if the two never meet.
pub fn signs(band: &Band, pair: [Op; 2]) -> Option<Vec<Option<i64>>> {
    let mut signs = vec![None; band.loops.len()];
    for [first, second] in subscripts(band.facts, pair) {
        let Some(gap) = (first.clone() - &second).as_constant() else { continue };
        let moving: Vec<_> = first.symbols().filter(|&symbol| !band.is_invariant(symbol)).collect();
        let position = (0..band.loops.len()).find(|&position| moving == [band.index(position)]);
        if let Some(position) = position
            && let Some(step) = short_step(&first, band.index(position))
        {
            signs[position] = Some((gap % step == 0).then(|| gap.signum() * step.signum())?);
        } else if moving.is_empty() && gap != 0 {
            return None;
        }
    }
    Some(signs)
}

/// How a subscript moves with an index, if that is by a small constant other than 0.
pub fn short_step(subscript: &Poly, index: Value) -> Option<i64> {
    subscript.split(index).0.as_constant().filter(|step| (1..=LONGEST_STEP).contains(&step.unsigned_abs()))
}

/// The subscripts of two accesses on each axis, or none if they go through different views.
pub fn subscripts(facts: &Facts, pair: [Op; 2]) -> Vec<[Poly; 2]> {
    let function = facts.function();
    let [first, second] = pair.map(|op| function.indexed_access(op).expect("it is an access").1);
    let is_one_view = view_of(function, pair[0]) == view_of(function, pair[1]);
    first.iter().zip(second).filter(|_| is_one_view).map(|(&a, &b)| [facts.poly(a), facts.poly(b)]).collect()
}

impl Band<'_> {
    pub(super) fn free_loops(&self) -> Vec<bool> {
        let (function, Some(distances)) = (self.function(), &self.distances) else {
            return vec![false; self.loops.len()];
        };
        let carries_nothing = |&op: &Op| {
            let graph = Dependences::new(self.facts, op).graph();
            graph.edge_weights().all(|dependence| dependence.distance == Distance::Zero)
        };
        let is_told_apart = |position: usize| distances.0.iter().all(|signs| signs[position] == Some(0));
        let mut all_before = function[self.loops[0]].results.is_empty();
        let is_free = |(position, looped): (usize, &Op)| {
            let is_free = is_told_apart(position) || all_before && carries_nothing(looped);
            all_before &= is_free;
            is_free && function[*looped].results.is_empty()
        };
        self.loops.iter().enumerate().map(is_free).collect()
    }

    pub fn allows(&self, schedule: &NestSchedule) -> bool {
        let NestSchedule { order, lanes, rows, lag, unrolled, blocks, longest_row: _ } = schedule;
        let row = order.last().copied().filter(|_| !rows.is_empty());
        let column = lanes.map(|lanes| lanes.position);
        let innermost: Vec<usize> = column.into_iter().chain(row).collect();
        let whole: Vec<usize> = order.iter().copied().chain(order.len()..self.loops.len()).collect();
        let bound: Vec<usize> = whole.iter().copied().filter(|&position| !self.is_free[position]).collect();
        let keeps_order = bound.is_sorted() || self.distances.as_ref().is_some_and(|all| all.allow(&whole));
        let is_free = |position: Option<usize>| position.is_none_or(|position| self.is_free[position]);
        let is_triangle = || {
            let pair = [self.last() - 1, self.last()];
            pair.iter().all(|position| self.is_free[*position] && innermost.contains(position))
                && self.can_run_outside_triangle()
                && !self.is_watched()
        };
        let has_operands = || {
            let operands = column.and_then(|column| Operands::of(self, column, row));
            operands.is_some() && is_free(column) && is_free(row) && !self.function().signature.no_alloc
        };
        keeps_order
            && order.ends_with(&innermost)
            && (self.triangle.is_none() || is_triangle())
            && column.is_none_or(|column| {
                let is_in_place = column == self.last() && row.is_none();
                order.len() == self.loops.len() && self.can_go_in_lanes(column, is_in_place)
            })
            && match *lag {
                Some(lag) => {
                    order.iter().copied().eq(0..self.loops.len())
                        && matches!(rows[..], [1] | [_, 1])
                        && column.is_none()
                        && self.least_lag().is_some_and(|least| least <= lag)
                }
                None => {
                    row.is_none_or(|row| Sharing::of(self, row, order.len()).keeps_dependences(self, row))
                }
            }
            && (unrolled.is_none() || row.is_none() && blocks.is_none())
            && (blocks.is_none() || has_operands())
    }

    fn can_go_in_lanes(&self, position: usize, is_in_place: bool) -> bool {
        let (function, looped) = (self.function(), self.loops[position]);
        let is_independent = || Dependences::new(self.facts, looped).max_lanes().is_none();
        !self.inner_loops().is_empty()
            && self
                .scratch()
                .into_iter()
                .all(|bytes| self.is_invariant(bytes) && !function.signature.no_alloc)
            && (self.is_free[position] || is_in_place && is_independent())
            && Body::around_loops(function, self.facts, looped).is_ok()
    }
}
