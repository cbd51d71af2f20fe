//! Picks the shape of the tiles, the axis of their lanes, and the order in which they run.

use nc_dialects::{Op, Scalar};

use super::nest::{Axis, Nest};
use crate::vectorise::Vectoriser;

/// The side of the tiles at an edge. Smaller ones save too few accesses to pay for their shuffles.
pub const NARROW: u32 = 4;
/// More rows than this would not stay in registers.
const WIDEST: u32 = 16;
/// The most ops that the copies of the body in one tile may have together.
const TILE_OPS: u32 = 1024;
/// Enough iterations to write a few whole cache lines in a row, and few enough that the lines which they
/// read in part are still in the first-level cache when the next tiles want the rest.
const BAND: u32 = 64;
/// Setting up takes about as long as half a tile of scalars, or as a whole one of up to this many.
const LEAST_AREA: u32 = 64;

/// How to run one nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The iterations of the outer loop and of the inner one in a whole tile.
    pub sides: [u32; 2],
    /// The axis along which the arithmetic has its lanes.
    pub lanes: Axis,
    /// The axis along which tiles follow each other, for `band` iterations at a time.
    pub banded: Axis,
    pub band: u32,
    /// Fewer iterations than this run one at a time, as setting up the tiles would take longer.
    pub least_area: u32,
    /// The last tile along an axis may move back to overlap the one before.
    pub overlaps: bool,
    /// Narrow tiles run under masks, and so leave nothing to scalars.
    pub masks: bool,
}

impl Tiling {
    pub fn side(&self, axis: Axis) -> u32 {
        self.sides[axis as usize]
    }
}

pub fn choose(vectoriser: &Vectoriser, nest: &Nest) -> Option<Tiling> {
    let whole = nest.body(Axis::Outer);
    let stores = |op: &&Op| whole.function[**op].results.is_empty();
    // The bytes of one iteration that an access moves, or none if it does not suit the axis.
    let bytes = |axis: Axis, op: Op| nest.group(axis, op).map_or(0, |group| group.family.element.bytes());
    let shuffled =
        |&lanes: &Axis| nest.crosswise(lanes).iter().map(|&op| bytes(lanes.other(), op)).sum::<u32>();
    let written = |&axis: &Axis| nest.ops.iter().filter(stores).map(|&op| bytes(axis, op)).sum::<u32>();
    let banded = Axis::BOTH.into_iter().max_by_key(written)?;
    let legal =
        [banded, banded.other()].into_iter().filter(|&lanes| nest.may_set_apart(&nest.crosswise(lanes)));
    let lanes = legal.min_by_key(shuffled)?;

    let records = nest.crosswise(Axis::Inner).into_iter().filter_map(|op| nest.group(Axis::Outer, op));
    let records = records.map(|group| group.family.element.bytes() << group.family.stride.trailing_zeros());
    let widest = records.chain(nest.body(lanes).lane_types().map(Scalar::bytes)).max()?;
    let side = vectoriser.target.lanes(widest).min(TILE_OPS / whole.ops.len() as u32).clamp(NARROW, WIDEST);
    let sides = Axis::BOTH.map(|axis| 1 << nest.length(axis).high.clamp(1, side.into()).ilog2());
    sides.iter().all(|&side| side >= NARROW).then_some(Tiling {
        sides,
        lanes,
        banded,
        band: BAND,
        least_area: (sides[0] * sides[1] / 2).max(LEAST_AREA.min(sides[0] * sides[1])),
        overlaps: whole.is_repeatable(),
        masks: vectoriser.target.mask_registers,
    })
}
