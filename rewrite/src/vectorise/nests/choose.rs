//! The cost model for nests: it weighs how each access moves along each loop, to pick the order and the lanes.

use nc_dialects::{Control, Demand, Function, Kind, Op, Target, Type};

use super::band::{Band, body_of, is_counted, is_plain};
use super::motion::Motion;
use super::operands::Operands;
use super::sharing::Sharing;
use super::writes::within;
use super::{NestSchedule, OuterLanes};
use crate::integers::sums_byte_distances;
use crate::vectorise::body::Body;
use crate::vectorise::carried::can_untangle;
use crate::vectorise::strips::length;

/// What a vector of an access costs, in contiguous ones: the same element in all lanes, a small stride, a panel
/// that has to be packed, and rows that have to be transposed. A gather costs one for each lane.
const BROADCAST: f32 = 0.5;
const PERMUTED: f32 = 2.5;
const PACKED: f32 = 1.25;
const TRANSPOSED: f32 = 3.0;

/// What it adds to put a reduction in the lanes, and so to sum across them and to mask its last vector.
const ACROSS_LANES: f32 = 0.75;

/// The part of the time that falls on what is outside the inner loops.
const OUTER_SHARE: f32 = 1.0 / 16.0;

/// How many iterations of an outer loop share the reads, or the updates, of an inner one that is in the lanes.
const SHARING_ROWS: u32 = 4;

/// A body with more ops than this for each access is not held up by its reads.
const LIGHT_OPS_FOR_EACH_ACCESS: usize = 6;

/// A tile of a longer body would be too much code.
const MOST_TILED_OPS: usize = 112;

/// So would more loops than this, if each were unrolled to transpose its rows.
const MOST_UNROLLED_LOOPS: usize = 4;

/// Orders the loops of a nest as the axes of its arrays are, if the innermost has nothing contiguous as it stands.
pub fn interchange(band: &Band) -> Option<NestSchedule> {
    let (function, accesses) = (band.function(), band.accesses(&band.ops));
    let distance_from_last_axis = |position: usize| {
        let axis = |&access: &Op| {
            let mut indices = function.indexed_access(access)?.1.iter().rev();
            indices.position(|&index| band.facts.poly(index).mentions(band.index(position)))
        };
        accesses.iter().filter_map(axis).min().unwrap_or(usize::MAX)
    };
    let mut order: Vec<usize> = (0..band.loops.len()).collect();
    order.sort_by_key(|&position| std::cmp::Reverse(distance_from_last_axis(position)));
    let streams = |position: usize| {
        let motions = accesses.iter().map(|&access| band.motion(access, band.loops[position]));
        motions.into_iter().any(|motion| matches!(motion, Motion::Contiguous | Motion::Near))
    };
    let stays_in_lanes =
        band.is_free[order[band.last()]] || !band.loops.iter().any(|&op| is_demanded(function, op));
    let gains = stays_in_lanes
        && band.inner_loops().is_empty()
        && streams(order[band.last()])
        && !streams(band.last());
    Some(NestSchedule { order, ..NestSchedule::default() }).filter(|schedule| gains && band.allows(schedule))
}

pub fn schedule(band: &Band, target: &Target) -> Option<NestSchedule> {
    let study = Study::of(band, target)?;
    study.tuned(match study.best_lanes() {
        Some((cost, _)) if study.has_better_lanes_inside(cost) => None,
        Some((cost, schedule)) if cost < study.inner_cost() => Some(schedule),
        _ => study.with_inner_lanes(),
    })
}

pub struct Study<'s> {
    pub band: &'s Band<'s>,
    pub target: &'s Target,
    /// The innermost loops at each point of the band, and the accesses in them.
    pub inner: Vec<Op>,
    pub hot: Vec<Op>,
}

impl<'s> Study<'s> {
    fn of(band: &'s Band<'s>, target: &'s Target) -> Option<Study<'s>> {
        let inner = Some(band.inner_loops()).filter(|inner| !inner.is_empty())?;
        Some(Study { band, target, hot: band.accesses(&inner), inner })
    }

    pub(super) fn with_inner_lanes(&self) -> Option<NestSchedule> {
        self.shared_accesses().or_else(|| self.jammed_rows())
    }

    /// The cheapest schedule with the lanes along a loop of the band.
    fn best_lanes(&self) -> Option<(f32, NestSchedule)> {
        let columns = (0..self.band.loops.len()).rev().filter(|_| !self.is_left_to_the_vectoriser());
        columns.filter_map(|position| self.with_lanes_along(position)).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// A band whose loops must keep their order is one loop long, so the loops further in have to be asked too.
    fn has_better_lanes_inside(&self, cost: f32) -> bool {
        let Band { facts, sums, ops, distances, .. } = self.band;
        let mut bands = ops.iter().filter(|_| distances.is_none()).flat_map(|&op| Band::all(facts, sums, op));
        bands.any(|band| {
            let study = Study::of(&band, self.target).filter(|study| study.inner == self.inner);
            study.and_then(|study| study.best_lanes()).is_some_and(|(inside, _)| inside <= cost)
        })
    }

    /// The size of the widest data in the inner loops.
    pub fn lane_bytes(&self) -> u32 {
        let function = self.band.function();
        let carried =
            self.inner.iter().flat_map(|&op| &function[op].results).map(|&value| function.ty(value).scalar);
        let accessed =
            self.hot.iter().filter_map(|&op| Some(function.view(function.indexed_access(op)?.0).element));
        accessed.chain(carried).map(|scalar| scalar.bytes()).max().unwrap_or(4)
    }

    pub(super) fn lanes(&self) -> u32 {
        self.target.lanes(self.lane_bytes())
    }

    fn price(&self, motion: Motion) -> f32 {
        match motion {
            Motion::None => BROADCAST,
            Motion::Contiguous => 1.0,
            Motion::Near => PERMUTED,
            Motion::Far | Motion::Irregular => self.lanes() as f32,
        }
    }

    /// Whether the inner loops carry nothing and can run in lanes themselves, if need be in tiles that transpose.
    fn is_left_to_the_vectoriser(&self) -> bool {
        let (band, function) = (self.band, self.band.function());
        self.inner.iter().all(|&op| {
            band.ops.contains(&op)
                && function[op].results.is_empty()
                && Body::of(function, band.facts, op).is_ok()
        })
    }

    /// For as many iterations as there are lanes, if the innermost loops get them where they can.
    fn inner_cost(&self) -> f32 {
        let (band, function) = (self.band, self.band.function());
        let cost = |&op: &Op| {
            let accesses = band.accesses(&[op]);
            let has_lanes = || match Body::of(function, band.facts, op) {
                Ok(body) => body.systems.is_empty(),
                Err(_) => can_untangle(band.facts, op),
            };
            if function[op].kind == Control::While.into() || !has_lanes() {
                return self.lanes() as f32 * (accesses.len() as f32 * BROADCAST + 1.0);
            }
            let across = if function[op].results.is_empty() { 0.0 } else { ACROSS_LANES };
            let cost =
                across + accesses.iter().map(|&access| self.price(band.motion(access, op))).sum::<f32>();
            if sums_byte_distances(band.facts, op) { cost / self.lane_bytes() as f32 } else { cost }
        };
        self.inner.iter().map(cost).sum()
    }

    /// The same with the lanes along a loop of the band.
    pub(super) fn with_lanes_along(&self, column: usize) -> Option<(f32, NestSchedule)> {
        let (band, function, looped) = (self.band, self.band.function(), self.band.loops[column]);
        let trips =
            length(band.facts, looped, Some(function[looped].operands[0]), function[looped].operands[1]).high;
        if trips < (self.lanes() / 2).max(2).into() {
            return None;
        }
        let varying: Vec<Op> =
            self.hot.iter().copied().filter(|&op| band.motion(op, looped) != Motion::None).collect();
        // Scratch fixes the order of a deep nest, whose own inner nests can then take the lanes without gathering.
        let is_gathered_deep = |&access: &Op| {
            let along = band.facts.nesting().innermost_loop(access);
            band.motion(access, looped) > Motion::Near && along.is_some_and(|op| !band.ops.contains(&op))
        };
        if !band.scratch().is_empty() && varying.iter().any(is_gathered_deep) {
            return None;
        }
        let shared = |row: usize| varying.iter().filter(|&&op| self.is_shared(op, row)).count();
        let mut rows: Vec<usize> =
            (0..band.loops.len()).filter(|&row| row != column && shared(row) > 0).collect();
        rows.retain(|&row| self.is_light() && self.shares_all(row));
        rows.sort_by_key(|&row| shared(row));
        let choices = rows.into_iter().rev().map(Some).chain([None]);
        let (row, mut schedule) = choices
            .map(|row| (row, NestSchedule::tiled(band, column, row)))
            .find(|(_, schedule)| band.allows(schedule))?;
        let operands = Operands::of(band, column, row);
        let (vectors, height) = if row.is_some() { self.tile(&varying) } else { (self.vectors_alone(), 1) };
        let width = vectors * self.lanes();
        schedule.blocks =
            operands.as_ref().and_then(|operands| self.blocks(operands, column, row, [width, height]));
        schedule.blocks.take_if(|_| {
            function.signature.no_alloc || !row.iter().chain([&column]).all(|&k| band.is_free[k])
        });
        let packed = operands.iter().filter(|_| schedule.blocks.is_some_and(|blocks| blocks.packs_columns));
        let packed: Vec<Op> =
            packed.flat_map(|all| &all.of_columns).flat_map(|&value| band.loads_for(value)).collect();
        let (mut cost, is_flat) = (0.0, self.inner.iter().all(|op| band.ops.contains(op)));
        for &access in &self.hot {
            let is_row = || {
                let along = band.facts.nesting().innermost_loop(access).expect("it is in an inner loop");
                (self.inner.len() == 1 || is_flat && self.inner.len() <= MOST_UNROLLED_LOOPS)
                    && self.inner.iter().all(|&op| is_plain(function, op))
                    && band.motion(access, along) == Motion::Contiguous
            };
            cost += match band.motion(access, looped) {
                Motion::Near | Motion::Far if packed.contains(&access) => PACKED,
                Motion::Far if row.is_none() && is_row() => {
                    (schedule.unrolled, schedule.blocks) = (Some(self.lanes()), None);
                    TRANSPOSED
                }
                motion => self.price(motion),
            };
        }
        let cold = band.accesses(&band.ops).into_iter().filter(|op| !self.hot.contains(op));
        cost += OUTER_SHARE * cold.map(|op| self.price(band.motion(op, looped))).sum::<f32>();
        let vectors = if schedule.unrolled.is_some() { 1 } else { vectors };
        schedule.lanes =
            Some(OuterLanes { position: column, vectors: vectors as u8, width: vectors * self.lanes() });
        schedule.rows = row.map(|_| heights(height)).unwrap_or_default();
        Some((cost, schedule))
    }

    /// Whether an access is the same in all iterations of a loop of the band.
    fn is_shared(&self, access: Op, row: usize) -> bool {
        let (own, function) = (self.band.followers([self.band.index(row)]), self.band.function());
        function
            .indexed_access(access)
            .is_some_and(|(_, indices)| !indices.iter().any(|index| own.contains(index)))
    }

    fn shares_all(&self, row: usize) -> bool {
        let sharing = Sharing::of(self.band, row, self.band.loops.len());
        self.inner.iter().all(|&op| sharing.share(op).is_some())
    }

    fn is_light(&self) -> bool {
        let function = self.band.function();
        self.inner.iter().all(|&op| {
            let is_data =
                |&inner: &Op| function[inner].results.iter().all(|&result| function.ty(result) != Type::I64);
            let ops = within(function, body_of(function, op)).filter(is_data).count();
            let accesses = self.band.accesses(&[op]).len();
            is_counted(function, op) && ops <= MOST_TILED_OPS.min(LIGHT_OPS_FOR_EACH_ACCESS * accesses)
        })
    }

    /// With the lanes along the inner loops, several iterations of the last loop of the band can share their reads,
    /// and their updates of a row that each comes back to.
    fn shared_accesses(&self) -> Option<NestSchedule> {
        let (band, function, last) = (self.band, self.band.function(), self.band.last());
        let rows = (self.target.vector_registers / 4 / self.accumulators()).min(SHARING_ROWS);
        let streams = |op: Op| self.inner.iter().any(|&along| band.motion(op, along) != Motion::None);
        let gains = rows > 1
            && self.is_light()
            && self.shares_all(last)
            && !self.inner.iter().any(|&op| is_demanded(function, op))
            && self.hot.iter().any(|&op| self.is_shared(op, last) && streams(op))
            && self
                .hot
                .iter()
                .all(|&op| band.is_read_only(op) || self.is_shared(op, last) || !band.is_free[last]);
        let schedule =
            NestSchedule { order: (0..=last).collect(), rows: vec![rows, 1], ..NestSchedule::default() };
        (gains && band.allows(&schedule)).then_some(schedule)
    }
}

impl NestSchedule {
    /// The smallest tile with its lanes and its rows along these loops.
    pub(super) fn tiled(band: &Band, column: usize, row: Option<usize>) -> NestSchedule {
        let others = (0..band.loops.len()).filter(|&position| position != column && Some(position) != row);
        NestSchedule {
            order: others.chain([column]).chain(row).collect(),
            lanes: Some(OuterLanes { position: column, vectors: 1, width: 1 }),
            rows: row.iter().map(|_| 1).collect(),
            ..NestSchedule::default()
        }
    }
}

fn is_demanded(function: &Function, op: Op) -> bool {
    matches!(function[op].kind, Kind::Control(Control::For(form)) if form.demand == Demand::MustVectorise)
}

/// The rows of a whole tile, and of those for what is left.
pub fn heights(height: u32) -> Vec<u32> {
    let mut heights = vec![height, 2.min(height), 1];
    heights.dedup();
    heights
}
