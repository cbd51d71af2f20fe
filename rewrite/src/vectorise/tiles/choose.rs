//! Picks the shape of the tiles, the axis of their lanes, and the order in which they run.

use nc_dialects::{Knob, Op, Scalar, Target};

use super::nest::{Axis, Nest};
use crate::vectorise::Vectoriser;

/// The side of the tiles at an edge. Smaller ones save too few accesses to pay for their shuffles.
pub const NARROW: u32 = 4;
/// More rows than this would not stay in registers.
const WIDEST: u32 = 16;
/// The most ops that the copies of the body in one tile may have together.
const TILE_OPS: u32 = 512;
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
    /// A nest with fewer iterations than this runs row by row, as setting up the tiles would take longer.
    pub least_area: u32,
    /// So does one that is shorter than this along either axis.
    pub least_sides: [u32; 2],
    /// The arithmetic outweighs the accesses, so such rows gain from lanes even with gathers and scatters.
    pub is_heavy: bool,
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
    let written = |&axis: &Axis| bytes(nest, axis, nest.ops.iter().filter(stores));
    let banded = Axis::BOTH.into_iter().max_by_key(written)?;
    let legal =
        [banded, banded.other()].into_iter().filter(|&lanes| nest.may_set_apart(&nest.crosswise(lanes)));
    let lanes = legal.min_by_key(|&lanes| bytes(nest, lanes.other(), &nest.crosswise(lanes)))?;

    let sides = sides(vectoriser.target, nest, lanes)?;
    let (is_heavy, masks) = (whole.ops.len() as u32 > TILE_OPS / WIDEST, vectoriser.target.mask_registers);
    let wastes_lanes = |axis: Axis| is_heavy && (axis == lanes || !masks);
    sides.iter().all(|&side| side >= NARROW).then_some(Tiling {
        sides,
        lanes,
        banded,
        band: whole.function.choose(Knob::Band, Some(whole.op), BAND, || (4..10).map(|power| 1 << power)),
        least_area: (sides[0] * sides[1] / 2).max(LEAST_AREA.min(sides[0] * sides[1])),
        least_sides: Axis::BOTH.map(|axis| if wastes_lanes(axis) { sides[axis as usize] } else { 0 }),
        is_heavy,
        overlaps: whole.is_repeatable(),
        masks,
    })
}

/// A row fills a register. There are as many rows as lanes, unless that makes too much code or spills.
fn sides(target: &Target, nest: &Nest, lanes: Axis) -> Option<[u32; 2]> {
    let crosswise = nest.crosswise(lanes);
    let groups = crosswise.iter().filter_map(|&op| nest.group(lanes.other(), op));
    // A record counts by the largest power of two in its size, since its fields move together.
    let records = groups.map(|group| group.family.element.bytes() << group.stride.trailing_zeros());
    let widest = records.chain(nest.body(lanes).lane_types().map(Scalar::bytes)).max()?;
    let side = target.lanes(widest).clamp(NARROW, WIDEST);
    let held = side * side * bytes(nest, lanes.other(), &crosswise);
    // Half a column of narrower elements would fill no register.
    let spills = side == WIDEST && widest > 2 && held >= target.vector_registers * target.vector_bytes;
    let affordable = TILE_OPS / nest.body(Axis::Outer).ops.len() as u32;
    let rows = (if spills { side / 2 } else { side }).min(affordable);
    Some(Axis::BOTH.map(|axis| {
        let most = if axis == lanes { side } else { rows };
        1 << nest.length(axis).high.clamp(1, most.into()).ilog2()
    }))
}

/// The bytes that one iteration moves in those of the accesses that are contiguous along this axis.
fn bytes<'o>(nest: &Nest, axis: Axis, accesses: impl IntoIterator<Item = &'o Op>) -> u32 {
    let groups = accesses.into_iter().filter_map(|&op| nest.group(axis, op));
    groups.map(|group| group.family.element.bytes()).sum()
}
