//! Runs a nest of two loops in tiles, where some of its accesses are contiguous along the outer one.
//!
//! The nest is studied as two bodies, with lanes along either loop (`nest`), and given a [`Tiling`] (`choose`).
//! That cuts its iterations into rectangles of like tiles (`cover`). A tile is several widened copies of one
//! body, between the contiguous accesses of the other and the permutes that transpose them (`tile`).

mod choose;
mod cover;
mod nest;
mod tile;

use nc_dialects::{Detail, Fate, Leftovers, Op, Rewriter, Tiled, Vectorised};

use super::{Vectoriser, verdicts};
use choose::Tiling;
use nest::{Axis, Nest};

/// Replaces a `For` and the one inside it, if they can run in tiles and gain from it.
pub fn emit(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, outer: Op) -> bool {
    let Some(nest) = Nest::of(vectoriser.facts, outer) else { return false };
    let Some(tiling) = choose::choose(vectoriser, &nest) else { return false };
    for (axis, fate) in Axis::BOTH.into_iter().zip(fates(&nest, &tiling)) {
        vectoriser.record(rewriter, nest.body(axis).op, Ok(fate));
    }
    cover::emit(vectoriser, rewriter, &nest, &tiling);
    true
}

/// What to tell the user of the outer loop and of the inner one.
fn fates(nest: &Nest, tiling: &Tiling) -> [Fate; 2] {
    let (body, crosswise) = (nest.body(tiling.lanes), nest.crosswise(tiling.lanes));
    let mut details = verdicts::details(body, |op| !crosswise.contains(&op));
    let transposed = |&op: &Op| {
        (body.function[op].span, Detail::Transposed { array: verdicts::parameter(body.function, op) })
    };
    details.extend(crosswise.iter().map(transposed));
    let tail = match tiling {
        _ if Axis::BOTH.iter().all(|&axis| nest.is_multiple(axis, tiling.side(axis))) => Leftovers::None,
        Tiling { overlaps: true, .. } => Leftovers::Overlapped,
        Tiling { masks: true, .. } => Leftovers::Masked,
        _ => Leftovers::Scalar,
    };
    let (lanes, unroll) = (tiling.side(tiling.lanes), tiling.side(tiling.lanes.other()));
    let tiled = Tiled {
        sides: tiling.sides,
        lanes_are_outer: tiling.lanes == Axis::Outer,
        band: tiling.band,
        band_is_outer: tiling.banded == Axis::Outer,
    };
    [Fate::Tiled(tiled), Fate::Vectorised(Vectorised { lanes, unroll, tail, details })]
}
