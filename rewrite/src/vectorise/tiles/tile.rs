//! Writes one tile. Its rows lie along the lanes and do the work. Its columns make the crosswise loads before
//! them and the crosswise stores after them.

use nc_dialects::{Arith, Builder, Op, Rewriter, Value};

use super::nest::{Axis, Nest};
use crate::vectorise::Vectoriser;
use crate::vectorise::lanes::{Lanes, Strip};

/// For each of some old values, its vector in every row, or in every column.
type Vectors = Vec<(Value, Vec<Value>)>;

pub fn tile(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    nest: &Nest,
    lanes: Axis,
    strips: [Strip; 2],
) {
    let function = nest.body(lanes).function;
    let crosswise = nest.crosswise(lanes);
    let (stores, loads): (Vec<Op>, Vec<Op>) =
        crosswise.iter().partition(|&&op| function[op].results.is_empty());
    let early =
        if strips[lanes as usize].count.is_some() { early_loads(nest, lanes, &loads) } else { Vec::new() };
    let is_left = |op: &Op| !crosswise.contains(op) && !early.contains(op);
    let rest: Vec<Op> = nest.ops.iter().copied().filter(is_left).collect();
    let results = |loads: &[Op]| loads.iter().map(|&op| function[op].results[0]).collect();
    let stored = stores.iter().map(|&op| function[op].operands[0]).collect();

    let mut tile = Tile { vectoriser, rewriter, nest, strips };
    let columns = tile.lines(lanes.other(), &loads, &Vec::new(), results(&loads));
    let mut loaded = transpose(&mut tile.rewriter.new, columns);
    loaded.extend(tile.lines(lanes, &early, &Vec::new(), results(&early)));
    let rows = tile.lines(lanes, &rest, &loaded, stored);
    let columns = transpose(&mut tile.rewriter.new, rows);
    tile.lines(lanes.other(), &stores, &columns, Vec::new());
}

/// The loads along the lanes, if all rows may make them before any stores. In a thin array the idle lanes of
/// one row lie over the next, and a load there would wait for the store to reach the cache.
fn early_loads(nest: &Nest, lanes: Axis, crosswise: &[Op]) -> Vec<Op> {
    let is_load = |op: Op| !nest.body(lanes).function[op].results.is_empty();
    let is_along = |&op: &Op| is_load(op) && nest.group(lanes, op).is_some() && !crosswise.contains(&op);
    let loads: Vec<Op> = nest.ops.iter().copied().filter(is_along).collect();
    if nest.may_set_apart(&loads) { loads } else { Vec::new() }
}

struct Tile<'a, 'v, 'f> {
    vectoriser: &'a mut Vectoriser<'v>,
    rewriter: &'a mut Rewriter<'f>,
    nest: &'a Nest<'a>,
    strips: [Strip; 2],
}

impl Tile<'_, '_, '_> {
    /// Runs `ops` on each line that lies along `axis`, and gives their vectors for the `wanted` values.
    fn lines(&mut self, axis: Axis, ops: &[Op], given: &Vectors, wanted: Vec<Value>) -> Vectors {
        let [along, across] = [axis, axis.other()].map(|axis| self.strips[axis as usize]);
        let mut found: Vectors = wanted.into_iter().map(|value| (value, Vec::new())).collect();
        for line in 0..across.lanes {
            let (index, strip) = place_line(&mut self.rewriter.new, along, across, line);
            self.rewriter.set(self.nest.body(axis.other()).index, index);
            let mut lanes = Lanes::new(self.vectoriser, self.rewriter, self.nest.body(axis), strip, &[]);
            lanes.may_be_empty = strip.count != along.count;
            lanes.vectors.extend(given.iter().map(|(value, lines)| (*value, lines[line as usize])));
            lanes.ops(ops);
            found.iter_mut().for_each(|(value, lines)| lines.push(lanes.vector(*value)));
        }
        found
    }
}

/// The index and the lanes of a line. One past the edge takes the index of the last, with every lane idle.
fn place_line(builder: &mut Builder, along: Strip, across: Strip, line: u32) -> (Value, Strip) {
    let (mut offset, mut strip) = (builder.index(line.into()), along);
    if let Some(lines) = across.count.filter(|_| line > 0) {
        let is_real = builder.arith(Arith::Lt, &[offset, lines]);
        let (all, none) = (builder.index(along.lanes.into()), builder.index(0));
        strip.count = Some(builder.select(is_real, along.count.unwrap_or(all), none));
        let last = builder.arith_with(Arith::Sub, lines, 1);
        offset = builder.arith(Arith::Min, &[offset, last]);
    }
    (builder.arith(Arith::Add, &[across.first, offset]), strip)
}

/// The permutes of one value have the same operands, so the router finds one network for them all.
fn transpose(builder: &mut Builder, mut vectors: Vectors) -> Vectors {
    for (_, lines) in &mut vectors {
        let (count, lanes) = (lines.len() as u32, builder.ty(lines[0]).lanes);
        let across = |lane| builder.permute(lines, (0..count).map(|line| line * lanes + lane));
        *lines = (0..lanes).map(across).collect();
    }
    vectors
}
