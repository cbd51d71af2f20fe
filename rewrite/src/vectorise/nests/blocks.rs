//! The version of a nest for large sizes: blocks of columns, of rows and of depth, in that order, each with
//! its operands packed in panels.
//!
//! The rows' panel holds a whole block, and stays in an outer cache. The columns' panel belongs to one
//! iteration of the lanes' loop, so the vectoriser lays it out as one strip of vectors, for all rows to read.

use itertools::Itertools;
use nc_dialects::{
    Arith, Builder, Change, Control, Demand, For, Kind, Op, Rewriter, Scalar, Value, Verbatim,
};

use super::Blocks;
use super::apply::{Area, Nest};
use super::band::index_of;
use super::jam::{Cut, Jam, Panel};
use super::motion::Motion;
use super::operands::Operands;
use super::ranges::{Block, Range, in_blocks, in_steps, length};
use super::spare::Spare;
use crate::emit::emit;

/// Operands whose lanes lie far apart are packed this many bytes of each at a time, which are transposed.
const ROW_BYTES: u32 = 16;

pub struct Blocked<'a> {
    nest: &'a Nest<'a>,
    pub blocks: Blocks,
    column: usize,
    operands: Operands,
}

impl<'a> Blocked<'a> {
    pub fn of(nest: &'a Nest<'a>) -> Option<Blocked<'a>> {
        let (blocks, column) = (nest.schedule.blocks?, nest.schedule.lanes?.position);
        let mut operands = Operands::of(nest.band, column, nest.row)?;
        operands.of_columns.retain(|_| blocks.packs_columns);
        operands.of_rows.retain(|_| blocks.packs_rows);
        Some(Blocked { nest, blocks, column, operands })
    }

    /// What to tell users of each loop.
    pub fn changes(&self) -> Vec<(Op, Change)> {
        let (loops, Blocks { columns, rows, depth, least, .. }) = (&self.nest.band.loops, self.blocks);
        let cut = |op: Op, size: u32, packed: &[Value]| {
            (op, Change::Blocked { size, panels: packed.len() as u32, if_large: least.is_some() })
        };
        let rows = self.nest.row.map(|row| cut(loops[row], rows, &self.operands.of_rows));
        let depth = self.operands.can_cut.then(|| cut(self.operands.depth[0], depth, &[]));
        [cut(loops[self.column], columns, &self.operands.of_columns)]
            .into_iter()
            .chain(rows)
            .chain(depth)
            .collect()
    }

    /// The test for this version.
    pub fn pays(&self, rewriter: &mut Rewriter) -> Value {
        let area = self.nest.area(rewriter, self.column);
        let ranges = self.depth(rewriter, area);
        let builder = &mut rewriter.new;
        let depth = volume(builder, &ranges);
        let mut tests = vec![builder.boolean(true)];
        if !self.operands.can_cut {
            tests.push(builder.arith_with(Arith::Le, depth, self.blocks.depth.into()));
        }
        if let Some([rows, elements]) = self.blocks.least {
            let sizes = [
                (area.rows.map(|rows| vec![rows]), rows),
                (Some([&ranges[..], &[area.columns]].concat()), elements),
            ];
            for (ranges, least) in sizes.into_iter().filter_map(|(ranges, least)| Some((ranges?, least))) {
                let operands = [builder.index(least.into()), volume(builder, &ranges)];
                tests.push(builder.arith(Arith::Le, &operands));
            }
        }
        tests.into_iter().reduce(|all, test| builder.arith(Arith::And, &[all, test])).expect("there is one")
    }

    /// The indices that each loop of the depth takes in some row of an area.
    fn depth(&self, rewriter: &mut Rewriter, area: Area) -> Vec<Range> {
        if let (Some(grows), Some(row), Some([first, end])) = (self.operands.grows, self.nest.row, area.rows)
        {
            let longest = if grows { rewriter.new.arith_with(Arith::Sub, end, 1) } else { first };
            rewriter.set(self.nest.band.index(row), longest);
        }
        self.operands.depth.iter().map(|&op| self.range(rewriter, op)).collect()
    }

    /// That of a loop of the depth, in the current row.
    fn range(&self, rewriter: &mut Rewriter, op: Op) -> Range {
        let (data, facts) = (&rewriter.old[op], self.nest.band.facts);
        match data.kind {
            Kind::Control(Control::For(_)) => {
                [0, 1].map(|bound| emit(rewriter, &facts.poly(data.operands[bound])))
            }
            _ => [rewriter.new.index(0), rewriter.get(data.operands[0])],
        }
    }

    pub fn emit(&self, rewriter: &mut Rewriter, area: Area, spare: &mut Spare) -> Vec<Value> {
        rewriter.locate(self.nest.band.loops[self.column]);
        in_blocks(rewriter, area.columns, self.blocks.columns, 0, &[], |rewriter, columns, _| {
            let area = area.within(&mut rewriter.new, columns.range);
            let Some(rows) = area.rows else { return self.block(rewriter, area, spare) };
            in_blocks(rewriter, rows, self.blocks.rows, 0, &[], |rewriter, rows, _| {
                self.block(rewriter, Area { rows: Some(rows.range), ..area }, spare)
            })
        })
    }

    /// One block of columns and rows, through all of its depth.
    fn block(&self, rewriter: &mut Rewriter, area: Area, spare: &mut Spare) -> Vec<Value> {
        let (band, looped, depth) = (self.nest.band, self.operands.depth[0], self.depth(rewriter, area));
        if !self.operands.can_cut {
            return self.packed(rewriter, area, &depth, None, spare);
        }
        if area.rows.is_none() {
            self.streamed(rewriter, area, depth[0], spare);
            return Vec::new();
        }
        let builder = &mut rewriter.new;
        let whole = length(builder, depth[0]);
        let is_one_block = builder.arith_with(Arith::Le, whole, self.blocks.depth.into());
        let columns = [area.columns[0], builder.select(is_one_block, area.columns[0], area.columns[1])];
        let axes = self.nest.row.zip(area.rows).into_iter().chain([(self.column, columns)]);
        let axes: Vec<(Value, Range)> = axes.map(|(position, range)| (band.index(position), range)).collect();
        let results = rewriter.old[looped].results.iter();
        let partials = results.map(|&result| self.panel(rewriter, result, &axes, spare)).collect();
        in_blocks(rewriter, depth[0], self.blocks.depth, 1, &[], |rewriter, block, _| {
            self.packed(rewriter, area, &[block.range], Some(Cut { looped, block, partials }), spare)
        })
    }

    /// Without rows, the lanes' loop is innermost, and adds a few steps of the depth at a time to the partial results.
    fn streamed(&self, rewriter: &mut Rewriter, area: Area, depth: Range, spare: &mut Spare) {
        let (nest, looped) = (self.nest, self.operands.depth[0]);
        let axes = [(nest.band.index(self.column), area.columns)];
        let results = rewriter.old[looped].results.iter();
        let partials: Vec<Panel> =
            results.map(|&result| self.panel(rewriter, result, &axes, spare)).collect();
        let edge = |rewriter: &mut Rewriter, is_first: bool| {
            let [is_first, is_last] = [is_first, !is_first].map(|truth| rewriter.new.boolean(truth));
            let block = Block { range: [depth[0]; 2], is_first, is_last };
            let cut = Some(Cut { looped, block, partials: partials.clone() });
            nest.tiles(rewriter, area, Jam { cut, ..nest.jam.clone() }, |_, _| {});
        };
        edge(rewriter, true);
        let all = nest.area(rewriter, self.column).columns;
        let sizes =
            [rewriter.new.index(self.blocks.deep_from.into()), volume(&mut rewriter.new, &[all, depth])];
        let is_deep = rewriter.new.arith(Arith::Le, &sizes);
        let steps: Vec<u32> = [self.blocks.depth, 1].into_iter().dedup().collect();
        in_steps(
            rewriter,
            depth,
            &steps,
            (steps.len() > 1).then_some(is_deep),
            &[],
            |rewriter, indices, _| {
                nest.one_loop(
                    rewriter,
                    self.column,
                    Control::For(For { demand: Demand::Streamed, ..For::default() }).into(),
                    area.columns,
                    |rewriter| {
                        nest.jam.clone().advance(rewriter, looped, indices, &partials);
                    },
                )
            },
        );
        edge(rewriter, false);
    }

    fn packed(
        &self,
        rewriter: &mut Rewriter,
        area: Area,
        depth: &[Range],
        cut: Option<Cut>,
        spare: &mut Spare,
    ) -> Vec<Value> {
        let (band, mut jam) = (self.nest.band, self.nest.jam.clone());
        jam.cut = cut;
        let indices = self.operands.depth.iter().map(|&op| index_of(band.function(), op));
        let depth: Vec<(Value, Range)> = indices.zip(depth.iter().copied()).collect();
        if let Some((row, rows)) = self.nest.row.zip(area.rows) {
            let axes = [&[(band.index(row), rows)], &depth[..]].concat();
            jam.panels.extend(self.pack(rewriter, &self.operands.of_rows, &axes, 1, spare));
        }
        self.nest.tiles(rewriter, area, jam, |rewriter, jam| {
            let values = &self.operands.of_columns;
            let loads = values.iter().flat_map(|&value| band.loads_for(value));
            let apart = loads.filter(|&load| band.motion(load, band.loops[self.column]) == Motion::Far);
            let bytes = apart.map(|load| band.function().ty(band.function()[load].results[0]).bytes()).max();
            let group = bytes.map_or(1, |bytes| ROW_BYTES / bytes);
            jam.panels.extend(self.pack(rewriter, values, &depth, group, spare));
        })
    }

    fn panel(
        &self,
        rewriter: &mut Rewriter,
        value: Value,
        axes: &[(Value, Range)],
        spare: &mut Spare,
    ) -> Panel {
        let extents: Vec<Value> = axes.iter().map(|&(_, range)| length(&mut rewriter.new, range)).collect();
        let element: Scalar = rewriter.old.ty(value).scalar;
        let view = spare.array(&mut rewriter.new, element, &extents);
        Panel { view, axes: axes.iter().map(|&(index, range)| (index, range[0])).collect() }
    }

    /// Computes values for all indices of some axes, the last in groups of so many.
    fn pack(
        &self,
        rewriter: &mut Rewriter,
        values: &[Value],
        axes: &[(Value, Range)],
        group: u32,
        spare: &mut Spare,
    ) -> Vec<(Value, Panel)> {
        let panels: Vec<(Value, Panel)> =
            values.iter().map(|&value| (value, self.panel(rewriter, value, axes, spare))).collect();
        let ops = self.nest.band.slice(values);
        if !ops.is_empty() {
            let point = |rewriter: &mut Rewriter| {
                for &op in &ops {
                    rewriter.locate(op);
                    rewriter.copy(op, &mut Verbatim);
                }
                panels.iter().for_each(|(value, panel)| panel.store(rewriter, *value));
                // Nobody wrote these loops, so they are the kernel's, and reports leave them out.
                rewriter.new.span = rewriter.old.span;
            };
            rewriter.new.span = rewriter.old.span;
            self.sweep(rewriter, axes, group, &point);
        }
        panels
    }

    fn sweep(
        &self,
        rewriter: &mut Rewriter,
        axes: &[(Value, Range)],
        group: u32,
        point: &dyn Fn(&mut Rewriter),
    ) {
        let Some((&(index, range), inner)) = axes.split_first() else { return point(rewriter) };
        let mut sizes = vec![if inner.is_empty() { group } else { 1 }, 1];
        sizes.dedup();
        in_steps(rewriter, range, &sizes, None, &[], |rewriter, indices, _| {
            for &new in indices {
                rewriter.set(index, new);
                let mut inner = inner.to_vec();
                // Where rows differ in depth, there is one loop of it, and each row has only its own part.
                if let (Some(_), [(_, range)]) = (self.operands.grows, &mut inner[..]) {
                    *range = self.range(rewriter, self.operands.depth[0]);
                }
                self.sweep(rewriter, &inner, group, point);
            }
            Vec::new()
        });
    }
}

/// The product of the lengths of some ranges, or else a number past any size of a block.
fn volume(builder: &mut Builder, ranges: &[Range]) -> Value {
    const HUGE: i64 = 1 << 31;
    ranges.iter().fold(builder.index(1), |product, &range| {
        let length = length(builder, range);
        let factors = [product, length].map(|factor| builder.arith_with(Arith::Min, factor, HUGE));
        builder.arith(Arith::Mul, &factors)
    })
}
