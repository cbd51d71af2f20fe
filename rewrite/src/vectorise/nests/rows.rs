//! Jams the rows of a nest whose lanes stay along its inner loops, where neighbouring rows read the same
//! elements, as those of a stencil do, where each would wait for its reductions or for the stores of the one before,
//! or where they are short.

use nc_analysis::Poly;
use nc_dialects::{Op, Scalar, Value};
use rustc_hash::FxHashSet;

use super::NestSchedule;
use super::band::{Band, body_of, bounds, index_of, is_counted};
use super::choose::Study;
use super::motion::Motion;
use super::writes::within;
use crate::fusion::carried_registers;
use crate::vectorise::strips::length;
use crate::vectorise::widest_lane;

/// So many chains of shuffles fill each other's waits.
const REDUCED_ROWS: u32 = 4;

/// The rows of a stencil that run together, and how many if they would follow more than `MOST_STREAMS` of input.
const STENCIL_ROWS: [u32; 2] = [6, 4];
const MOST_STREAMS: usize = 12;

/// A row of so many registers repays its own setting up and its masked end.
const LONG_ROW: u32 = 24;

/// So many rows of up to so many registers share their setting up, even if they share no reads.
const SHORT_ROWS: u32 = 4;
const SHORT_ROW: u32 = 8;

/// The most ops in the copies of one inner loop together.
const MOST_OPS: u32 = 1024;

impl Study<'_> {
    pub fn jammed_rows(&self) -> Option<NestSchedule> {
        let (band, function, last) = (self.band, self.band.function(), self.band.last());
        let is_shared = |&op: &Op| {
            band.ops.contains(&op)
                && is_counted(function, op)
                && bounds(function, op).iter().all(|&bound| band.is_invariant(bound))
        };
        if !self.inner.iter().all(is_shared) {
            return None;
        }
        let (mut rows, longest_row) = match self.inner[..] {
            _ if !band.is_free[last] => self.dependent_rows()?,
            _ if self.inner.iter().any(|&op| !function[op].results.is_empty()) => {
                (vec![self.reduced_rows()?], None)
            }
            [inner] => self.stencil_rows(inner)?,
            _ => return None,
        };
        let (looped, operands) = (band.loops[last], &function[band.loops[last]].operands);
        let trips = length(band.facts, looped, Some(operands[0]), operands[1]).high;
        rows[0] = trips.clamp(1, rows[0].into()) as u32;
        let longest_row = longest_row.map(|longest| (self.inner[0], longest));
        rows.push(1);
        rows.dedup_by(|later, earlier| later >= earlier);
        let schedule =
            NestSchedule { order: (0..=last).collect(), rows, longest_row, ..NestSchedule::default() };
        (schedule.rows.len() > 1 && band.allows(&schedule)).then_some(schedule)
    }

    /// A reduction ends in a chain of shuffles, and the loops after it wait for that. Other rows fill the time.
    fn reduced_rows(&self) -> Option<u32> {
        let most = |&op: &Op| {
            let carried = carried_registers(self.band.function(), self.target, op).max(1);
            (self.target.vector_registers / 2 / carried).min(MOST_OPS / REDUCED_ROWS / size(self.band, op))
        };
        Some(1 << self.inner.iter().map(most).fold(REDUCED_ROWS, u32::min).checked_ilog2()?)
    }

    /// Where each column of a row takes up what the row before has stored, that stays in a register. A short row
    /// would otherwise wait for stores that are still under way.
    fn dependent_rows(&self) -> Option<(Vec<u32>, Option<u32>)> {
        let (band, &[inner]) = (self.band, &self.inner[..]) else { return None };
        let is_contiguous = |&op: &Op| matches!(band.motion(op, inner), Motion::None | Motion::Contiguous);
        let gains = band.function()[inner].results.is_empty()
            && self.hot.iter().all(is_contiguous)
            && band.has_separate_columns(inner);
        let rows = SHORT_ROWS.min(MOST_OPS / size(band, inner)).max(1);
        gains.then(|| (vec![rows], Some(LONG_ROW * self.lanes())))
    }

    /// The rows that run together, and the longest inner loop for which the first figure is the best.
    fn stencil_rows(&self, inner: Op) -> Option<(Vec<u32>, Option<u32>)> {
        let (band, function) = (self.band, self.band.function());
        let (row, reads) = (band.index(band.last()), self.moving_reads(inner));
        let distinct = |rows: u32, part: fn(&Poly) -> Poly| {
            let in_row = |later: u32| {
                let index = Poly::symbol(row) + i128::from(later);
                reads
                    .iter()
                    .filter_map(move |(view, offset)| Some((*view, part(&offset.substitute(row, &index)?))))
            };
            (0..rows).flat_map(in_row).collect::<FxHashSet<(Value, Poly)>>().len()
        };
        let is_crowded = distinct(STENCIL_ROWS[0], Poly::without_constant) > MOST_STREAMS;
        let tall = STENCIL_ROWS[usize::from(is_crowded)].min(MOST_OPS / size(band, inner)).max(1);
        let (apart, together) = (tall as usize * reads.len(), distinct(tall, Poly::clone));
        let bytes = widest_lane(band.facts, inner)?;
        if together >= apart {
            let runs_along = self.hot.iter().all(|&op| band.motion(op, inner) != Motion::Far);
            let parts_fields = self.hot.iter().any(|&op| band.motion(op, inner) == Motion::Near);
            let has_many_streams = parts_fields && distinct(1, Poly::without_constant) > 1;
            return (runs_along && !has_many_streams)
                .then(|| (vec![tall.min(SHORT_ROWS)], Some(SHORT_ROW * self.target.lanes(bytes))));
        }
        // Where most reads would straddle cache lines, a pair of rows leaves `windows` the registers to shift instead.
        let slides = self.target.slowdown_of_misaligned_reads(Scalar::U8.by(self.target.vector_bytes)) > 1.5;
        let shifts_sums =
            slides && body_of(function, inner).iter().any(|&op| function[op].model.may_reorder());
        let is_always_best = 2 * together <= apart && !shifts_sums;
        // A long row that is updated in place gains more from being aligned, which only a single one can be.
        let is_in_place =
            self.hot.iter().any(|&op| !function[op].results.is_empty() && !band.is_read_only(op));
        let rows = [tall].into_iter().chain((slides && !is_in_place).then_some(2)).collect();
        Some((rows, (!is_always_best).then(|| LONG_ROW * self.target.lanes(bytes))))
    }

    /// The view and the offset of each load that steps evenly along an inner loop, and moves with the rows.
    fn moving_reads(&self, inner: Op) -> FxHashSet<(Value, Poly)> {
        let (band, function) = (self.band, self.band.function());
        let read = |&op: &Op| {
            let ((view, _), offset) = function.indexed_access(op).zip(band.facts.offset(op))?;
            let step = offset.split(index_of(function, inner)).0.as_constant()?;
            (step != 0 && offset.mentions(band.index(band.last())) && band.is_read_only(op))
                .then_some((view, offset))
        };
        self.hot.iter().filter_map(read).collect()
    }
}

fn size(band: &Band, looped: Op) -> u32 {
    within(band.function(), &[looped]).count() as u32
}
