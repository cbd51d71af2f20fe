//! Writes some iterations of a grid's outer loop, with all their points in the lanes of one vector.

use nc_analysis::Poly;
use nc_dialects::{ANY_LANE, Access, Kind, Memory, Op, Rewriter, Value};
use rustc_hash::FxHashMap;

use super::study::{Family, Grid, Place};
use crate::vectorise::{Vectoriser, offset_address};

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    /// The iterations of the outer loop.
    pub height: u32,
    /// The lanes from the start of one row to that of the next.
    pub pitch: u32,
}

/// For each family, a vector of all that it reaches, and the offset of the first lane.
pub type Reads = FxHashMap<Family, (Value, i64)>;

pub struct Patch<'a, 'f> {
    rewriter: &'a mut Rewriter<'f>,
    grid: &'a Grid,
    shape: Shape,
    reads: Reads,
    vectors: FxHashMap<Value, Value>,
    /// How many iterations of each unrolled loop have run, by its index.
    turns: FxHashMap<Value, i64>,
}

impl<'a, 'f> Patch<'a, 'f> {
    /// Makes the reads that are the same for all patches, where that saves shuffles or they fit the registers.
    /// The builder then keeps their permutes outside the loop too.
    pub fn held_reads(
        vectoriser: &Vectoriser,
        rewriter: &'a mut Rewriter<'f>,
        grid: &'a Grid,
        shape: Shape,
    ) -> Reads {
        let (function, target) = (rewriter.old, vectoriser.target);
        let mut patch = Patch::new(rewriter, grid, shape, Reads::default());
        let mut room = target.vector_registers / 2;
        for op in function.ops_in(&function[grid.loops[0]].regions) {
            let Some(place) = grid.places.get(&op) else { continue };
            if place.family.step == 0 && !patch.reads.contains_key(&place.family) {
                let (low, high) = patch.reach(&place.family);
                let bytes = (high - low + 1) as u32 * function.view(place.family.view).element.bytes();
                let left = room.checked_sub(bytes.div_ceil(target.vector_bytes));
                if left.is_some() || ![0, 1].contains(&place.step(&grid.axes[grid.axes.len() - 1])) {
                    room = left.unwrap_or(0);
                    patch.rewriter.locate(op);
                    patch.read(&place.family);
                }
            }
        }
        patch.reads
    }

    /// `first` is the outer loop's index.
    pub fn emit(rewriter: &'a mut Rewriter<'f>, grid: &'a Grid, shape: Shape, first: Value, held: &Reads) {
        let function = rewriter.old;
        rewriter.set(function[function[grid.loops[0]].regions[0]].parameters[0], first);
        Patch::new(rewriter, grid, shape, held.clone()).ops(&grid.ops);
        rewriter.locate(grid.loops[0]);
    }

    fn new(rewriter: &'a mut Rewriter<'f>, grid: &'a Grid, shape: Shape, reads: Reads) -> Self {
        Patch { rewriter, grid, shape, reads, vectors: FxHashMap::default(), turns: FxHashMap::default() }
    }

    fn ops(&mut self, ops: &[Op]) {
        let (function, grid) = (self.rewriter.old, self.grid);
        for &op in ops {
            let data = &function[op];
            self.rewriter.locate(op);
            let results = match (&data.kind, grid.places.get(&op)) {
                (Kind::Memory(Memory::Store), Some(place)) => self.store(place, data.operands[0]),
                (_, Some(place)) => {
                    let (elements, low) = self.read(&place.family);
                    let lanes: Vec<u32> = self
                        .offsets(place)
                        .map(|offset| offset.map_or(ANY_LANE, |offset| (offset - low) as u32))
                        .collect();
                    vec![self.rewriter.new.permute(&[elements], lanes)]
                }
                (Kind::Control(_), None) => self.unroll(op),
                _ if grid.counters.contains(&data.results[0]) => continue,
                (kind, None) => {
                    let operands = self.vectors(&data.operands);
                    let ty = function.ty(data.results[0]).scalar.by(self.lanes());
                    vec![self.rewriter.new.value(kind.clone(), &operands, ty)]
                }
            };
            self.vectors.extend(data.results.iter().copied().zip(results));
        }
    }

    fn unroll(&mut self, op: Op) -> Vec<Value> {
        let (function, axis) = (self.rewriter.old, self.grid.unrolled[&op]);
        let region = &function[function[op].regions[0]];
        let mut carried = self.vectors(&function[op].operands[3..]);
        for turn in 0..axis.trips {
            self.turns.insert(axis.index, turn.into());
            self.vectors.extend(region.parameters[1..].iter().copied().zip(carried));
            self.ops(&region.ops);
            carried = self.vectors(&region.yields);
        }
        carried
    }

    fn lanes(&self) -> u32 {
        self.shape.height * self.grid.rows() * self.shape.pitch
    }

    fn vectors(&mut self, old: &[Value]) -> Vec<Value> {
        let lanes = self.lanes();
        let vector = |old: &Value| match self.vectors.get(old) {
            Some(&vector) => vector,
            None => self.rewriter.new.splat(self.rewriter.get(*old), lanes),
        };
        old.iter().map(vector).collect()
    }

    /// The offset that each lane accesses, unless it only pads a row.
    fn offsets(&self, place: &Place) -> impl Iterator<Item = Option<i64>> + use<> {
        let turned = place.steps.iter().filter_map(|(index, step)| Some(self.turns.get(index)? * step));
        let (along, across) = self.grid.axes.split_last().expect("a grid has an inner loop");
        let mut rows = vec![place.offset + turned.sum::<i64>()];
        let across = across.iter().map(|axis| (axis.trips, place.step(axis)));
        for (trips, step) in [(self.shape.height, place.family.step)].into_iter().chain(across) {
            rows = rows
                .iter()
                .flat_map(|row| (0..trips).map(move |turn| row + step * i64::from(turn)))
                .collect();
        }
        let (pitch, width, step) = (self.shape.pitch, along.trips, place.step(along));
        rows.into_iter().flat_map(move |row| {
            (0..pitch).map(move |lane| (lane < width).then(|| row + step * i64::from(lane)))
        })
    }

    fn reach(&self, family: &Family) -> (i64, i64) {
        let members = self.grid.places.values().filter(|place| place.family == *family);
        let (low, high) = members
            .map(|place| self.grid.reach(place))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .expect("a family has members");
        let last = family.step * i64::from(self.shape.height - 1);
        (low + last.min(0), high + last.max(0))
    }

    fn read(&mut self, family: &Family) -> (Value, i64) {
        if let Some(&read) = self.reads.get(family) {
            return read;
        }
        let (low, high) = self.reach(family);
        let (access, address) = self.address(family, low);
        let ty = self.rewriter.old.view(family.view).element.by((high - low + 1) as u32);
        let elements = self.rewriter.new.value(Memory::Read(access), &[address], ty);
        // A permute takes no scalar.
        let elements = if ty.is_vector() { elements } else { self.rewriter.new.splat(elements, 2) };
        self.reads.insert(family.clone(), (elements, low));
        (elements, low)
    }

    /// Writes each run of lanes that lie side by side both in the vector and in memory.
    fn store(&mut self, place: &Place, value: Value) -> Vec<Value> {
        let vector = self.vectors(&[value])[0];
        let lanes: Vec<(u32, i64)> =
            (0..).zip(self.offsets(place)).filter_map(|(lane, offset)| Some((lane, offset?))).collect();
        for run in lanes.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b) {
            let (access, address) = self.address(&place.family, run[0].1);
            let elements = self.rewriter.new.slice(vector, run[0].0, run.len() as u32);
            self.rewriter.new.statement(Memory::Write(access), &[elements, address]);
        }
        self.reads.remove(&place.family);
        Vec::new()
    }

    fn address(&mut self, family: &Family, offset: i64) -> (Access, Value) {
        let function = self.rewriter.old;
        let index = Poly::symbol(function[function[self.grid.loops[0]].regions[0]].parameters[0]);
        let moved = index.scaled(family.step).expect("the step is small");
        let offset = moved + &family.base + i128::from(offset);
        (
            Access { space: function.view(family.view).space, offset: 0 },
            offset_address(self.rewriter, family.view, &offset),
        )
    }
}
