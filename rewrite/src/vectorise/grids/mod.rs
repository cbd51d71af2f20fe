//! Runs a nest whose inner loops are short and of fixed length as one long vector, as suits small matrix products.
//!
//! Each lane is a point of the nest. Every access then lies a constant away from the first, so it is a permute of
//! one contiguous read, and `split` finds the broadcasts and the shared registers in that. `study` tells which nests
//! are such a [`Grid`], and `patch` writes a few iterations of the outer loop.

mod patch;
mod study;

use nc_dialects::{Arith, Builder, Fate, Leftovers, Op, Rewriter, Target, Value, Vectorised};

use super::Vectoriser;
use super::strips::{repeat, round_down, trip_count};
use patch::{Patch, Shape};
pub use study::{Grid, MOST_TRIPS};

/// So many independent registers of results hide the latency of their sums, and fit every target.
const REGISTERS: u32 = 8;

/// How many times as long a register takes if its operands have to be shuffled together from several rows.
const SHUFFLED: f32 = 1.6;

/// Replaces a `For` and those inside it, if they are a grid.
pub fn emit(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> bool {
    let Some(grid) = Grid::of(vectoriser.facts, vectoriser.target, op) else { return false };
    let operands = &rewriter.old[op].operands;
    let trips = trip_count(vectoriser, rewriter, op, Some(operands[0]), operands[1]);
    let (zero, start) = (rewriter.new.index(0), rewriter.get(operands[0]));
    let runs = rewriter.new.arith(Arith::Lt, &[zero, trips]);
    Builder::only_if(rewriter, runs, |rewriter| {
        let shape = shape(vectoriser.target, &grid, rewriter.new.integer(trips));
        record(vectoriser, rewriter, &grid, shape);
        cover(vectoriser, rewriter, &grid, shape, [start, trips]);
    });
    true
}

/// Rows lie end to end in the lanes, or each starts a register, which takes more arithmetic and fewer shuffles.
fn shape(target: &Target, grid: &Grid, trips: Option<i64>) -> Shape {
    let padded = grid.padded_width(target);
    let pads = grid.has_reuse() && padded as f32 <= SHUFFLED * grid.width() as f32;
    let pitch = if pads { padded } else { grid.width() };
    Shape { pitch, height: height(target, grid, pitch, trips) }
}

/// How many iterations of the outer loop run together. Unless there are known to be no more, it is a power of two.
fn height(target: &Target, grid: &Grid, pitch: u32, trips: Option<i64>) -> u32 {
    let bytes = grid.rows() * pitch * grid.widest;
    let registers = if grid.shares_across_turns() { REGISTERS } else { REGISTERS / 2 };
    let most = (registers * target.vector_bytes / bytes).max(1);
    match trips {
        Some(trips) if trips <= (most + most / 4).into() => trips as u32,
        _ => 1 << most.ilog2(),
    }
}

/// Runs whole patches, and then what is left: in one if its height is known, and otherwise singly.
fn cover(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    grid: &Grid,
    shape: Shape,
    [start, trips]: [Value; 2],
) {
    let held = Patch::held_reads(vectoriser, rewriter, grid, shape);
    let known = rewriter.new.integer(trips);
    let whole = if known == Some(shape.height.into()) {
        trips
    } else {
        round_down(&mut rewriter.new, trips, shape.height)
    };
    let left = known.map_or(1, |trips| (trips % i64::from(shape.height)) as u32);
    let zero = rewriter.new.index(0);
    for (positions, height) in [([zero, whole], shape.height), ([whole, trips], left)] {
        repeat(rewriter, positions, height, &[], |rewriter, position, _| {
            let first = rewriter.new.arith(Arith::Add, &[start, position]);
            Patch::emit(rewriter, grid, Shape { height, ..shape }, first, &held);
            Vec::new()
        });
    }
}

fn record(vectoriser: &Vectoriser, rewriter: &mut Rewriter, grid: &Grid, shape: Shape) {
    let (&innermost, outer) = grid.loops.split_last().expect("a grid has loops");
    let heights = [shape.height].into_iter().chain(grid.axes.iter().map(|axis| axis.trips));
    for (&op, rows) in outer.iter().zip(heights) {
        vectoriser.record(rewriter, op, Ok(Fate::Flattened(rows)));
    }
    let all = shape.height * grid.rows() * shape.pitch;
    let lanes = vectoriser.target.lanes(grid.widest).min(all);
    let how =
        Vectorised { lanes, unroll: all.div_ceil(lanes), tail: Leftovers::None, details: Default::default() };
    vectoriser.record(rewriter, innermost, Ok(Fate::Vectorised(how)));
    for (&op, axis) in &grid.unrolled {
        vectoriser.record(rewriter, op, Ok(Fate::Unrolled(axis.trips.into())));
    }
}
