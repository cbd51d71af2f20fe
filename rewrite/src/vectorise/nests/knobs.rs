//! Offers tuning the legal neighbours of the cost model's schedule, and applies its settings.

use itertools::Itertools;
use nc_dialects::Knob;

use super::band::Band;
use super::choose::{Study, heights};
use super::operands::Operands;
use super::writes::within;
use super::{Blocks, NestSchedule, OuterLanes};

/// A longer band has too many orders to try.
const MOST_LOOPS: usize = 4;

/// The most ops in the copies of a body that rows make.
const MOST_OPS: usize = 1200;

const ROWS: [u32; 10] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 14];

fn choose<Values: IntoIterator<Item = u32>>(
    band: &Band,
    knob: Knob,
    usual: u32,
    legal: impl FnOnce() -> Values,
) -> u32 {
    band.function().choose(knob, Some(band.loops[0]), usual, legal)
}

/// An order goes by the number whose digits are its loops, counted from 1.
pub fn order(band: &Band, usual: Option<NestSchedule>) -> Option<NestSchedule> {
    let count = band.loops.len();
    if band.function().knobs.is_none() || !(2..=MOST_LOOPS).contains(&count) || !band.inner_loops().is_empty()
    {
        return usual;
    }
    let number =
        |order: &[usize]| order.iter().fold(0, |number, &position| 10 * number + position as u32 + 1);
    let all = (0..count).permutations(count).map(|order| NestSchedule { order, ..NestSchedule::default() });
    let legal: Vec<NestSchedule> = all.filter(|schedule| band.allows(schedule)).collect();
    let own = number(&usual.as_ref().map_or_else(|| (0..count).collect(), |usual| usual.order.clone()));
    let chosen = choose(band, Knob::Order, own, || legal.iter().map(|schedule| number(&schedule.order)));
    legal.into_iter().find(|schedule| number(&schedule.order) == chosen && !schedule.order.is_sorted())
}

impl Study<'_> {
    pub(super) fn tuned(&self, usual: Option<NestSchedule>) -> Option<NestSchedule> {
        let band = self.band;
        if band.function().knobs.is_none() {
            return usual;
        }
        let own = usual.as_ref().and_then(|usual| usual.lanes).map_or(0, |lanes| lanes.position as u32 + 1);
        let along = |number: u32| self.with_lanes_along(number.checked_sub(1)? as usize);
        let legal = || (0..=band.loops.len() as u32).filter(|&number| number == 0 || along(number).is_some());
        let schedule = match choose(band, Knob::Lanes, own, legal) {
            same if same == own => usual,
            0 => self.with_inner_lanes(),
            number => along(number).map(|(_, schedule)| schedule),
        };
        let plain = NestSchedule { order: (0..band.loops.len()).collect(), ..NestSchedule::default() };
        let start = schedule.unwrap_or_else(|| plain.clone());
        let mut schedule = start.clone();
        self.tune_tile(&mut schedule);
        schedule.blocks = schedule.blocks.and_then(|usual| self.tuned_blocks(&schedule, usual));
        Some(if band.allows(&schedule) { schedule } else { start }).filter(|schedule| *schedule != plain)
    }

    fn tune_tile(&self, schedule: &mut NestSchedule) {
        let (band, room) = (self.band, self.target.vector_registers / self.accumulators());
        let is_unrolled = schedule.unrolled.is_some();
        if let Some(lanes) = schedule.lanes.as_mut().filter(|_| !is_unrolled) {
            let legal = || (0..5).map(|power| 1 << power).filter(|&vectors| vectors <= room / 2);
            let vectors = choose(band, Knob::Vectors, lanes.vectors.into(), legal);
            *lanes = OuterLanes { vectors: vectors as u8, width: vectors * self.lanes(), ..*lanes };
        }
        let jammed = NestSchedule { rows: vec![2, 1], ..schedule.clone() };
        if schedule.rows.is_empty()
            && (schedule.lanes.is_some() || !self.is_rectangular() || !band.allows(&jammed))
        {
            return;
        }
        let vectors = schedule.lanes.map_or(1, |lanes| lanes.vectors.into());
        let most = (room / vectors).min((MOST_OPS / within(band.function(), &band.ops).count()) as u32);
        let own = schedule.rows.first().copied().unwrap_or(1);
        // Other vectors leave room for other rows.
        let usual = if own <= most || schedule.lanes.is_none() { own } else { (most * 3 / 4).max(1) };
        let rows = choose(band, Knob::Rows, usual, || ROWS.into_iter().filter(|&rows| rows <= most));
        if rows != own {
            (schedule.rows, schedule.longest_row) = (heights(rows), None);
        }
    }

    fn is_rectangular(&self) -> bool {
        self.band.triangle.is_none() && self.band.function()[self.band.loops[0]].results.is_empty()
    }

    fn tuned_blocks(&self, schedule: &NestSchedule, before: Blocks) -> Option<Blocks> {
        let (band, lanes) = (self.band, schedule.lanes?);
        let (row, height) =
            (schedule.rows.first().and(schedule.order.last().copied()), schedule.rows.first().copied());
        let operands = Operands::of(band, lanes.position, row)?;
        let mut blocks =
            self.blocks(&operands, lanes.position, row, [lanes.width, height.unwrap_or(1)]).unwrap_or(before);
        match choose(band, Knob::Blocks, 1, || 0..2 + u32::from(blocks.least.is_some())) {
            0 => return None,
            1 => {}
            _ => blocks.least = Some([0, 0]),
        }
        // Powers of two and the halfway points between them, in whole tiles.
        let side = |knob: Knob, usual: u32, unit: u32, most: u64| {
            let steps = (0..16).flat_map(|power| [1 << power, (3 << power) / 2]);
            let near = steps.filter(move |&side| {
                side >= (usual / 8).max(unit) && u64::from(side) <= most.min(8 * u64::from(usual))
            });
            match choose(band, knob, usual, || near) {
                same if same == usual => usual,
                other => other.next_multiple_of(unit),
            }
        };
        let (chip, bytes) = (self.target.chip, u64::from(self.lane_bytes()));
        if operands.can_cut {
            let depth =
                side(Knob::BlockDepth, blocks.depth, 1, chip.second_cache / bytes / u64::from(lanes.width));
            if depth != blocks.depth {
                (blocks.depth, blocks.deep_from) = (depth, 0);
            }
        }
        blocks.columns = side(Knob::BlockColumns, blocks.columns, lanes.width, chip.second_cache / bytes);
        if let Some(height) = height {
            blocks.rows = side(
                Knob::BlockRows,
                blocks.rows,
                height,
                chip.third_cache / bytes / u64::from(blocks.depth),
            );
            let packs = |knob, usual: bool, values: &[_]| {
                !values.is_empty() && choose(band, knob, usual.into(), || [0, 1]) == 1
            };
            blocks.packs_columns = packs(Knob::PackColumns, blocks.packs_columns, &operands.of_columns);
            blocks.packs_rows = packs(Knob::PackRows, blocks.packs_rows, &operands.of_rows);
        }
        Some(blocks)
    }
}
