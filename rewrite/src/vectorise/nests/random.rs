//! Draws legal schedules, with sizes so small that tests reach every edge.

use nc_dialects::Target;

use super::band::{Band, is_plain};
use super::choose::heights;
use super::{Blocks, NestSchedule, OuterLanes};

/// How many to draw before leaving a band as it is.
const TRIES: usize = 12;

type Draw<'a> = &'a mut dyn FnMut(usize) -> usize;

pub fn interchange(band: &Band, below: Draw) -> Option<NestSchedule> {
    let order = shuffled((0..band.loops.len()).collect(), below);
    let moves = !order.is_sorted();
    Some(NestSchedule { order, ..NestSchedule::default() }).filter(|schedule| moves && band.allows(schedule))
}

pub fn schedule(band: &Band, target: &Target, below: Draw) -> Option<NestSchedule> {
    band.inner_loops().first()?;
    if let Some(least) = band.least_lag().filter(|_| below(3) == 0) {
        let (order, rows) = ((0..band.loops.len()).collect(), vec![2 + below(3) as u32, 1]);
        let skewed = NestSchedule { order, rows, lag: Some(least), ..NestSchedule::default() };
        return band.allows(&skewed).then_some(skewed);
    }
    (0..TRIES).map(|_| draw(band, target, below)).find(|schedule| band.allows(schedule))
}

fn draw(band: &Band, target: &Target, below: Draw) -> NestSchedule {
    let order = shuffled((0..band.loops.len()).collect(), below);
    let rows = if below(4) > 0 && band.function()[band.loops[0]].results.is_empty() {
        heights(1 + below(4) as u32)
    } else {
        Vec::new()
    };
    let column = order.iter().rev().nth(usize::from(!rows.is_empty())).filter(|_| below(4) > 0);
    let lanes = column.map(|&position| {
        let width = [3, target.lanes(4), 2 * target.lanes(4)][below(3)];
        OuterLanes { position, vectors: 1 << below(3), width }
    });
    let mut size = |most: usize| 1 + below(most) as u32;
    let blocks = Blocks {
        columns: size(40),
        rows: size(9),
        depth: size(12),
        deep_from: size(60),
        packs_columns: size(4) > 1,
        packs_rows: size(4) > 1,
        least: (size(2) > 1).then(|| [size(3), size(20)]),
    };
    let can_unroll = rows.is_empty() && band.inner_loops().iter().all(|&op| is_plain(band.function(), op));
    let unrolled = (can_unroll && below(2) == 0).then(|| 2 << below(3));
    let blocks = (below(3) > 0).then_some(blocks);
    NestSchedule { order, lanes, rows, unrolled, blocks, ..NestSchedule::default() }
}

fn shuffled(mut left: Vec<usize>, below: Draw) -> Vec<usize> {
    (1..=left.len()).rev().map(|count| left.swap_remove(below(count))).collect()
}
