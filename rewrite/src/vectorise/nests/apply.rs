//! Writes a band out as its schedule says.

use nc_dialects::{
    Arith, Builder, Change, Control, Demand, Fate, For, Kind, Op, RegionRole, Rewrite, Rewriter, Value,
    Verbatim, Verdict,
};

use super::band::Band;
use super::blocks::Blocked;
use super::jam::{Guard, Iteration, Jam};
use super::ranges::{Range, in_blocks, in_steps, length};
use super::sharing::Sharing;
use super::spare::Spare;
use super::triangle::Diagonal;
use super::{NestSchedule, OuterLanes};

/// The most that the lanes' copies of one scratch array may take.
const MOST_COPIED_BYTES: i64 = 8 << 20;

pub fn apply(rewriter: &mut Rewriter, band: &Band, schedule: &NestSchedule, spare: &mut Spare) {
    let (row, outside) =
        (schedule.order.last().copied().filter(|_| !schedule.rows.is_empty()), schedule.order.len());
    let sharing = match (row, schedule.lag) {
        (_, Some(lag)) => Sharing::skewed(band, lag),
        (Some(row), None) => Sharing::of(band, row, outside),
        (None, None) => Sharing::none(band.ops_inside(outside)),
    };
    let (panels, unrolled) = (Default::default(), schedule.unrolled);
    let jam = Jam { band, sharing: &sharing, unrolled, panels, cut: None, guard: None };
    let nest = Nest { band, schedule, row, jam };
    let blocked = Blocked::of(&nest);
    nest.report(rewriter, blocked.as_ref());
    let first = band.loops[0];
    let copies_scratch = schedule.lanes.filter(|_| !band.scratch().is_empty());
    let is_large = match (&blocked, copies_scratch) {
        (Some(blocked), _) => blocked.pays(rewriter),
        (None, Some(lanes)) => nest.scratch_pays(rewriter, lanes),
        (None, None) => rewriter.new.boolean(false),
    };
    let is_rest_as_written =
        blocked.as_ref().map_or(copies_scratch.is_some(), |blocked| blocked.blocks.least.is_none());
    let results = Builder::if_else_in(rewriter, is_large, |rewriter, is_large| match &blocked {
        Some(blocked) if is_large => {
            nest.loops(rewriter, 0, &mut |rewriter, area| blocked.emit(rewriter, area, spare))
        }
        _ if is_rest_as_written && !is_large => {
            rewriter.locate(first);
            Verbatim.op(rewriter, first);
            rewriter.new.mark_last_loop(Demand::Waived);
            rewriter.get_all(&rewriter.old[first].results)
        }
        _ => nest.loops(rewriter, 0, &mut |rewriter, area| {
            nest.tiles(rewriter, area, nest.jam.clone(), |_, _| {})
        }),
    });
    rewriter.set_all(&rewriter.old[first].results, &results);
}

pub struct Nest<'a> {
    pub band: &'a Band<'a>,
    pub schedule: &'a NestSchedule,
    /// The position of the rows' loop.
    pub row: Option<usize>,
    pub jam: Jam<'a>,
}

/// Some iterations of the lanes' loop and of the rows' loop.
#[derive(Clone, Copy)]
pub struct Area {
    pub columns: Range,
    pub rows: Option<Range>,
    pub diagonal: Option<Diagonal>,
}

impl Area {
    /// The part of it in these columns.
    pub fn within(self, builder: &mut Builder, columns: Range) -> Area {
        let trim = |rows| self.diagonal.map_or(rows, |diagonal| diagonal.rows_for(builder, columns, rows));
        Area { columns, rows: self.rows.map(trim), ..self }
    }
}

impl<'a> Nest<'a> {
    fn report(&self, rewriter: &mut Rewriter, blocked: Option<&Blocked>) {
        let mut changes = blocked.map(Blocked::changes).unwrap_or_default();
        for (depth, &position) in self.schedule.order.iter().enumerate() {
            let rows = self.schedule.rows.first().filter(|&&rows| self.row == Some(position) && rows > 1);
            let own = [
                (depth != position).then_some(Change::Moved(depth as u32)),
                rows.map(|&rows| Change::Jammed(rows)),
                rows.and(self.schedule.lag).map(Change::Skewed),
            ];
            changes.splice(0..0, own.into_iter().flatten().map(|change| (self.band.loops[position], change)));
        }
        changes.sort_by_key(|&(op, _)| op);
        for group in changes.chunk_by(|a, b| a.0 == b.0) {
            let fate = Fate::Rescheduled(group.iter().map(|&(_, change)| change).collect());
            rewriter.new.judge(Verdict::new(rewriter.old[group[0].0].span, fate));
        }
    }

    /// Whether there are iterations to fill the lanes, and the copies of their scratch stay small.
    fn scratch_pays(&self, rewriter: &mut Rewriter, lanes: OuterLanes) -> Value {
        let (range, sizes) = (self.range(rewriter, lanes.position), rewriter.get_all(&self.band.scratch()));
        let builder = &mut rewriter.new;
        let operands =
            [builder.index((lanes.width / u32::from(lanes.vectors)).into()), length(builder, range)];
        let fills = builder.arith(Arith::Le, &operands);
        sizes.into_iter().fold(fills, |pays, bytes| {
            let is_small = builder.arith_with(Arith::Le, bytes, MOST_COPIED_BYTES / i64::from(lanes.width));
            builder.arith(Arith::And, &[pays, is_small])
        })
    }

    /// Writes the loops from this depth in, and gives the results of the first. `tiles` writes the lanes' loop.
    fn loops(
        &self,
        rewriter: &mut Rewriter,
        depth: usize,
        tiles: &mut dyn FnMut(&mut Rewriter, Area) -> Vec<Value>,
    ) -> Vec<Value> {
        let position = self.schedule.order.get(depth).copied();
        let Some(position) = position.filter(|&position| Some(position) != self.row) else {
            let rows = self.row.map(|row| self.range(rewriter, row));
            self.rows(rewriter, rows, &mut self.jam.clone());
            return Vec::new();
        };
        if self.schedule.lanes.is_some_and(|lanes| lanes.position == position) {
            let area = self.area(rewriter, position);
            return tiles(rewriter, area);
        }
        let (range, kind) =
            (self.range(rewriter, position), rewriter.old[self.band.loops[position]].kind.clone());
        self.one_loop(rewriter, position, kind, range, |rewriter| _ = self.loops(rewriter, depth + 1, tiles))
    }

    fn range(&self, rewriter: &Rewriter, position: usize) -> Range {
        [0, 1].map(|bound| rewriter.get(rewriter.old[self.band.loops[position]].operands[bound]))
    }

    pub fn area(&self, rewriter: &mut Rewriter, column: usize) -> Area {
        let Some(triangle) = &self.band.triangle else {
            let rows = self.row.map(|row| self.range(rewriter, row));
            return Area { columns: self.range(rewriter, column), rows, diagonal: None };
        };
        let (diagonal, [columns, rows]) = triangle.place(rewriter, self.band, column);
        Area { columns, rows: Some(rows), diagonal: Some(diagonal) }
    }

    pub fn one_loop(
        &self,
        rewriter: &mut Rewriter,
        position: usize,
        kind: Kind,
        range: Range,
        body: impl FnOnce(&mut Rewriter),
    ) -> Vec<Value> {
        let (old, op) = (rewriter.old, self.band.loops[position]);
        let region = &old[old[op].regions[0]];
        let operands = [&range[..], &rewriter.get_all(&old[op].operands[2..])].concat();
        let parameters = rewriter.new.open(RegionRole::Loop, &old.types(&region.parameters));
        rewriter.set_all(&region.parameters, &parameters);
        body(rewriter);
        let yields = rewriter.get_all(&region.yields);
        let body = rewriter.new.close(&yields);
        rewriter.locate(op);
        rewriter.new.push_with_regions(kind, &operands, &[body], &old.types(&old[op].results))
    }

    /// The lanes' loop over an area. In each of its iterations, `prepare` runs before the rows.
    pub fn tiles(
        &self,
        rewriter: &mut Rewriter,
        area: Area,
        mut jam: Jam<'a>,
        prepare: impl FnOnce(&mut Rewriter, &mut Jam),
    ) -> Vec<Value> {
        let OuterLanes { position, vectors, width } = self.schedule.lanes.expect("tiles have lanes");
        let strip = |rewriter: &mut Rewriter, area: Area| {
            jam.guard = area.diagonal.zip(self.row).map(|(diagonal, row)| {
                let indices = [position, row].map(|position| self.band.index(position));
                Guard { diagonal, indices, first_column: area.columns[0], width }
            });
            let kind = Control::For(For { demand: Demand::Lanes(vectors), ..For::default() }).into();
            self.one_loop(rewriter, position, kind, area.columns, |rewriter| {
                prepare(rewriter, &mut jam);
                self.rows(rewriter, area.rows, &mut jam);
            })
        };
        if area.diagonal.is_none() {
            return strip(rewriter, area);
        }
        rewriter.locate(self.band.loops[position]);
        in_blocks(rewriter, area.columns, width, 0, &[], |rewriter, block, _| {
            let area = area.within(&mut rewriter.new, block.range);
            strip(rewriter, area)
        })
    }

    fn rows(&self, rewriter: &mut Rewriter, rows: Option<Range>, jam: &mut Jam) {
        let Some((range, row)) = rows.zip(self.row) else {
            return jam.points(rewriter, &mut [Iteration::new()]);
        };
        rewriter.locate(self.band.loops[row]);
        let heights = &self.schedule.rows;
        let trips = |rewriter: &mut Rewriter, inner: Op| {
            let range = [0, 1].map(|bound| rewriter.get(rewriter.old[inner].operands[bound]));
            length(&mut rewriter.new, range)
        };
        let takes_first = if let Some(lag) = self.schedule.lag {
            let trips = trips(rewriter, self.band.inner_loops()[0]);
            let head_start = rewriter.new.index((lag * (heights[0] - 1)).into());
            Some(rewriter.new.arith(Arith::Le, &[head_start, trips]))
        } else {
            self.schedule.longest_row.map(|(inner, longest)| {
                let trips = trips(rewriter, inner);
                rewriter.new.arith_with(Arith::Le, trips, longest.into())
            })
        };
        in_steps(rewriter, range, heights, takes_first, &[], |rewriter, indices, _| {
            let copy = |&index: &Value| vec![(self.band.index(row), index)];
            jam.points(rewriter, &mut indices.iter().map(copy).collect::<Vec<Iteration>>());
            rewriter.locate(self.band.loops[row]);
            Vec::new()
        });
    }
}
