//! Applies a tiling: cuts each axis into stretches of wide tiles, narrow tiles and scalars, and runs the
//! rectangle that each pair of stretches spans.

use nc_dialects::{Arith, Builder, Rewrite, Rewriter, Value};

use super::choose::{NARROW, Tiling};
use super::nest::{Axis, Nest};
use super::tile::tile;
use crate::vectorise::Vectoriser;
use crate::vectorise::lanes::Strip;
use crate::vectorise::schedule::{self, Schedule};
use crate::vectorise::strips::{self, repeat, round_down, trip_count};

/// An edge is a few tiles across, so far more of its length than of a band stays in the cache.
const EDGE_BAND: u32 = 512;

/// The positions along one axis that are covered in the same way. They count iterations from 0.
#[derive(Clone, Copy)]
struct Stretch {
    from: Value,
    to: Value,
    side: u32,
    fit: Fit,
}

impl Stretch {
    fn of_scalars(from: Value, to: Value) -> Stretch {
        Stretch { from, to, side: 1, fit: Fit::Exact }
    }
}

/// How the last tile of a stretch ends where the loop does.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    Overlapped,
    Masked,
}

/// Replaces the outer `For` of `nest`.
pub fn emit(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, nest: &Nest, tiling: &Tiling) {
    let bounds = Axis::BOTH.map(|axis| &nest.body(axis).function[nest.body(axis).op].operands);
    let starts = bounds.map(|bounds| rewriter.get(bounds[0]));
    let outer = nest.body(Axis::Outer).op;
    let trips = bounds.map(|bounds| trip_count(vectoriser, rewriter, outer, Some(bounds[0]), bounds[1]));
    let (zero, is_small) = (rewriter.new.index(0), is_small(&mut rewriter.new, tiling, trips));
    let mut cover = Cover { vectoriser, nest, tiling, starts, trips };
    Builder::if_else_in(rewriter, is_small, |rewriter, is_small| {
        if is_small {
            cover.row_by_row(rewriter, zero, tiling.is_heavy)
        } else {
            cover.in_tiles(rewriter)
        }
        Vec::new()
    });
}

fn is_small(builder: &mut Builder, tiling: &Tiling, trips: [Value; 2]) -> Value {
    let capped = trips.map(|trips| builder.arith_with(Arith::Min, trips, tiling.least_area.into()));
    let area = builder.arith(Arith::Mul, &capped);
    let mut is_small = builder.arith_with(Arith::Lt, area, tiling.least_area.into());
    for (trips, least) in trips.into_iter().zip(tiling.least_sides).filter(|&(_, least)| least > 0) {
        let is_thin = builder.arith_with(Arith::Lt, trips, least.into());
        is_small = builder.arith(Arith::Or, &[is_small, is_thin]);
    }
    is_small
}

/// The stretch of wide tiles along an axis, and that of narrow ones if they differ.
fn cut(builder: &mut Builder, tiling: &Tiling, side: u32, trips: Value) -> Vec<Stretch> {
    let has_narrow = tiling.masks || side > NARROW;
    let zero = builder.index(0);
    let wide = whole_tiles(builder, tiling, [zero, trips], side, if has_narrow { NARROW } else { 0 });
    let narrow = if tiling.masks {
        Some(Stretch { from: wide.to, to: trips, side: NARROW, fit: Fit::Masked })
    } else {
        has_narrow.then(|| whole_tiles(builder, tiling, [wide.to, trips], NARROW, 0))
    };
    [wide].into_iter().chain(narrow).collect()
}

/// As many whole tiles as fit, and where it may, one that overlaps them if more than `spare` iterations are left.
fn whole_tiles(
    builder: &mut Builder,
    tiling: &Tiling,
    [from, trips]: [Value; 2],
    side: u32,
    spare: u32,
) -> Stretch {
    let whole = round_down(builder, trips, side);
    let left = builder.arith(Arith::Sub, &[trips, whole]);
    if !tiling.overlaps || spare >= side || builder.integer(left).is_some_and(|left| left <= spare.into()) {
        return Stretch { from, to: builder.arith(Arith::Max, &[from, whole]), side, fit: Fit::Exact };
    }
    let (zero, spare) = (builder.index(0), builder.index(spare.into()));
    let [is_long, is_worth] = [[zero, whole], [spare, left]].map(|pair| builder.arith(Arith::Lt, &pair));
    let overlaps = builder.arith(Arith::And, &[is_long, is_worth]);
    let to = builder.select(overlaps, trips, whole);
    Stretch { from, to: builder.arith(Arith::Max, &[from, to]), side, fit: Fit::Overlapped }
}

struct Cover<'a, 'v> {
    vectoriser: &'a mut Vectoriser<'v>,
    nest: &'a Nest<'a>,
    tiling: &'a Tiling,
    starts: [Value; 2],
    trips: [Value; 2],
}

impl Cover<'_, '_> {
    /// Runs the outer loop from a position on, one iteration at a time, and the whole inner loop in each.
    fn row_by_row(&mut self, rewriter: &mut Rewriter, from: Value, may_vectorise: bool) {
        let (nest, zero) = (self.nest, rewriter.new.index(0));
        let inner = nest.body(Axis::Inner);
        each(rewriter, [from, self.trips[0]], 1, |rewriter, position| {
            let row = rewriter.new.arith(Arith::Add, &[self.starts[0], position]);
            self.prelude(rewriter, row);
            match may_vectorise.then(|| schedule::choose(self.vectoriser, rewriter, inner)) {
                Some(Ok(schedule)) => {
                    strips::emit(self.vectoriser, rewriter, inner, Schedule { unroll: 1, ..schedule })
                }
                Some(Err(_)) | None => each(rewriter, [zero, self.trips[1]], 1, |rewriter, position| {
                    let column = rewriter.new.arith(Arith::Add, &[self.starts[1], position]);
                    rewriter.inline(inner.region, &[column], self.vectoriser);
                }),
            }
        });
    }

    /// Runs the ops of the outer loop that come before the inner one.
    fn prelude(&mut self, rewriter: &mut Rewriter, row: Value) {
        let (outer, inner) = (self.nest.body(Axis::Outer), self.nest.body(Axis::Inner));
        rewriter.set(outer.index, row);
        for &op in outer.function[outer.region].ops.iter().take_while(|&&op| op != inner.op) {
            rewriter.locate(op);
            self.vectoriser.op(rewriter, op);
        }
    }

    fn in_tiles(&mut self, rewriter: &mut Rewriter) {
        let (tiling, trips) = (self.tiling, self.trips);
        let [rows, columns] =
            Axis::BOTH.map(|axis| cut(&mut rewriter.new, tiling, tiling.side(axis), trips[axis as usize]));
        for &row in &rows {
            for &column in &columns {
                self.rectangle(rewriter, [row, column]);
            }
        }
        if !tiling.masks {
            let zero = rewriter.new.index(0);
            let done = [rows, columns].map(|stretches| stretches[stretches.len() - 1].to);
            let beside = [Stretch::of_scalars(zero, done[0]), Stretch::of_scalars(done[1], trips[1])];
            self.row_by_row(rewriter, done[0], true);
            self.sweep(rewriter, beside, Axis::Outer, EDGE_BAND);
        }
    }

    /// Runs the middle in bands, and an edge along its length.
    fn rectangle(&mut self, rewriter: &mut Rewriter, stretches: [Stretch; 2]) {
        let is_edge = |axis: Axis| {
            let Stretch { side, fit, .. } = stretches[axis as usize];
            side < self.tiling.side(axis) || fit == Fit::Masked
        };
        match Axis::BOTH.map(is_edge) {
            [false, false] => self.sweep(rewriter, stretches, self.tiling.banded, self.tiling.band),
            [false, true] => self.sweep(rewriter, stretches, Axis::Outer, EDGE_BAND),
            [true, _] => self.sweep(rewriter, stretches, Axis::Inner, EDGE_BAND),
        }
    }

    /// Runs a rectangle unless it is empty, which also skips the work on its addresses.
    fn sweep(&mut self, rewriter: &mut Rewriter, stretches: [Stretch; 2], banded: Axis, band: u32) {
        let builder = &mut rewriter.new;
        let sides = stretches.map(|stretch| builder.arith(Arith::Lt, &[stretch.from, stretch.to]));
        if sides.iter().any(|&has_length| builder.integer(has_length) == Some(0)) {
            return;
        }
        let has_area = builder.arith(Arith::And, &sides);
        Builder::only_if(rewriter, has_area, |rewriter| {
            self.bands(rewriter, stretches, banded, band);
        });
    }

    fn bands(&mut self, rewriter: &mut Rewriter, stretches: [Stretch; 2], banded: Axis, band: u32) {
        let [along, across] = [banded, banded.other()].map(|axis| stretches[axis as usize]);
        each(rewriter, [along.from, along.to], band, |rewriter, start| {
            let end = rewriter.new.arith_with(Arith::Add, start, band.into());
            let end = rewriter.new.arith(Arith::Min, &[end, along.to]);
            each(rewriter, [across.from, across.to], across.side, |rewriter, position| {
                let mut strips = [self.strip(&mut rewriter.new, banded.other(), across, position); 2];
                each(rewriter, [start, end], along.side, |rewriter, position| {
                    strips[banded as usize] = self.strip(&mut rewriter.new, banded, along, position);
                    self.iterations(rewriter, strips);
                });
            });
        });
    }

    fn strip(&self, builder: &mut Builder, axis: Axis, stretch: Stretch, mut position: Value) -> Strip {
        let trips = self.trips[axis as usize];
        if stretch.fit == Fit::Overlapped {
            let last = builder.arith_with(Arith::Sub, trips, stretch.side.into());
            position = builder.arith(Arith::Min, &[position, last]);
        }
        let count = (stretch.fit == Fit::Masked).then(|| builder.arith(Arith::Sub, &[trips, position]));
        Strip {
            first: builder.arith(Arith::Add, &[self.starts[axis as usize], position]),
            lanes: stretch.side,
            count,
        }
    }

    fn iterations(&mut self, rewriter: &mut Rewriter, strips: [Strip; 2]) {
        if strips[0].lanes > 1 {
            return tile(self.vectoriser, rewriter, self.nest, self.tiling.lanes, strips);
        }
        self.prelude(rewriter, strips[0].first);
        rewriter.inline(self.nest.body(Axis::Inner).region, &[strips[1].first], self.vectoriser);
    }
}

/// A loop that carries nothing.
fn each(rewriter: &mut Rewriter, range: [Value; 2], step: u32, body: impl FnOnce(&mut Rewriter, Value)) {
    repeat(rewriter, range, step, &[], |rewriter, position, _| {
        body(rewriter, position);
        Vec::new()
    });
}
