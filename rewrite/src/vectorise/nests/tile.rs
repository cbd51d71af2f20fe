//! The cost model's sizes: a tile to fit the registers, and blocks to fit the caches.

use nc_dialects::{Arith, Kind, Op, Value};
use rustc_hash::FxHashSet;

use super::Blocks;
use super::band::body_of;
use super::choose::Study;
use super::motion::Motion;
use super::operands::Operands;
use super::steps::steps;
use super::writes::within;
use crate::Costs;
use crate::sums::has_fma;

/// The most rows of a register tile. Each needs a general register for its address.
const MOST_ROWS: u32 = 6;

/// The most columns and rows of a block. With more, packing would not cost noticeably less.
const LONGEST_SIDE: u32 = 1024;

/// With fewer rows, contiguous operands are as well read where they lie.
const FEWEST_ROWS_TO_PACK: u32 = 48;

/// More panels than this would each hold much the same, as the shifted reads of a convolution do.
const MOST_PANELS: usize = 2;

/// A depth that cannot be cut may be this many times that of a block, as a spilt panel still beats gathers.
const UNCUT_DEPTH: u32 = 8;

/// With no rows to share it, a matrix comes from memory fastest as this many streams, and from the third cache as one.
const STREAMS: u32 = 8;

impl Study<'_> {
    pub(super) fn accumulators(&self) -> u32 {
        self.inner.iter().map(|&op| self.band.function()[op].results.len() as u32).max().unwrap_or(0).max(1)
    }

    /// Floating-point checks hold on to the operands of each op, and need registers of their own.
    fn registers(&self) -> u32 {
        self.target.vector_registers / if self.band.is_watched() { 2 } else { 1 }
    }

    /// The vectors and rows that take the fewest reads for each result, if these accesses differ between lanes.
    pub(super) fn tile(&self, varying: &[Op]) -> (u32, u32) {
        let (band, function) = (self.band, self.band.function());
        let fuses = |op: Op| {
            function[op].kind == Arith::Mul.into()
                && function[op].model.may_fuse()
                && has_fma(self.target, function.ty(function[op].results[0]).scalar)
        };
        let turns = self.inner.iter().flat_map(|&op| match steps(band, op) {
            Some(steps) => steps.into_iter().map(|step| band.accesses(&step.ops)).collect(),
            None => vec![band.accesses(&[op])],
        });
        let (reads, broadcasts) = turns.fold((1, 1), |(reads, broadcasts), accesses| {
            let own = accesses.iter().filter(|op| varying.contains(op)).count() as u32;
            (own.max(reads), broadcasts.max(accesses.len() as u32 - own))
        });
        let spare = broadcasts + if within(function, &self.inner).any(fuses) { 1 } else { 2 };
        let tiles = [4, 2, 1].map(|vectors: u32| {
            let room = self.registers().saturating_sub(spare + vectors * reads);
            (vectors, (room / (vectors * self.accumulators())).clamp(1, MOST_ROWS))
        });
        let share =
            |&(vectors, rows): &(u32, u32)| 1000 * (vectors * reads + rows * broadcasts) / (vectors * rows);
        tiles.into_iter().min_by_key(share).expect("there are three")
    }

    /// With one row, enough vectors to hide the latency of the inner loops, as far as registers allow.
    pub(super) fn vectors_alone(&self) -> u32 {
        let (band, function) = (self.band, self.band.function());
        let held: FxHashSet<Value> = within(function, &self.inner)
            .flat_map(|op| function[op].operands.iter().copied())
            .filter(|&value| function.ty(value).scalar.is_float() && !band.is_invariant(value))
            .filter(|&value| self.inner.iter().all(|&op| !band.facts.nesting().defines(op, value)))
            .collect();
        let each = self.accumulators() + held.len() as u32 + 1;
        let fitting = (self.registers().saturating_sub(4) / each).clamp(2, 8);
        1 << fitting.min(self.affordable_vectors()).ilog2()
    }

    /// A long body has enough to do in fewer copies.
    fn affordable_vectors(&self) -> u32 {
        const CYCLES: f32 = 96.0;
        let (function, mut costs) = (self.band.function(), Costs::new(self.target));
        let ops = self.inner.iter().flat_map(|&op| body_of(function, op));
        let arithmetic = ops.filter(|&&op| matches!(function[op].kind, Kind::Arith(_)));
        let cycles: f32 = arithmetic.map(|&op| costs.of_op(function, op).throughput).sum();
        ((CYCLES / cycles.max(1.0)) as u32).max(1)
    }

    /// For a tile of this width and height.
    pub(super) fn blocks(
        &self,
        operands: &Operands,
        column: usize,
        row: Option<usize>,
        [width, height]: [u32; 2],
    ) -> Option<Blocks> {
        let (band, chip, bytes) = (self.band, self.target.chip, self.lane_bytes());
        let elements = |cache: u64| (cache / u64::from(bytes)).min(u32::MAX.into()) as u32;
        if row.is_none() {
            let is_walked_down = |&op: &Op| {
                band.motion(op, band.loops[column]) == Motion::Contiguous
                    && band.motion(op, self.inner[0]) == Motion::Far
            };
            let (columns, deep_from) =
                (elements(chip.first_cache / 2).next_multiple_of(width), elements(chip.third_cache / 2));
            // One stream updates each partial result in memory at every step.
            let least =
                Some([0, if self.accumulators() == 1 { elements(chip.second_cache) } else { deep_from }]);
            let blocks = Blocks {
                columns,
                rows: 1,
                depth: STREAMS,
                deep_from,
                packs_columns: false,
                packs_rows: false,
                least,
            };
            return (operands.can_cut && self.hot.iter().any(is_walked_down)).then_some(blocks);
        }
        let mut loads = operands.of_columns.iter().flat_map(|&value| band.loads_for(value));
        let is_scattered = loads.any(|load| band.motion(load, band.loops[column]) > Motion::Contiguous);
        let packs_columns =
            !operands.of_columns.is_empty() && (is_scattered || operands.of_columns.len() <= MOST_PANELS);
        // A quarter of the second cache holds the columns' panels, and half of the third the rows.
        let depth = elements(chip.second_cache / 4) / width / (operands.of_columns.len() as u32).max(1);
        let depth = depth.clamp(16, LONGEST_SIDE);
        let rows = (elements(chip.third_cache / 2) / depth).clamp(2 * FEWEST_ROWS_TO_PACK, LONGEST_SIDE);
        packs_columns.then(|| Blocks {
            columns: LONGEST_SIDE.next_multiple_of(width),
            rows: rows / height * height,
            depth: if operands.can_cut { depth } else { depth * UNCUT_DEPTH },
            deep_from: 0,
            packs_columns,
            packs_rows: operands.of_rows.len() <= MOST_PANELS,
            least: (!is_scattered).then(|| [FEWEST_ROWS_TO_PACK, elements(chip.first_cache)]),
        })
    }
}
