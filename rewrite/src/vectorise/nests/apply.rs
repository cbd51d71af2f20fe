//! Writes a band out as its schedule says.

use nc_dialects::{
    Arith, Builder, Control, Demand, Detail, Fate, Kind, Memory, Op, RegionRole, Rewriter, Space, Type,
    Value, Verdict, View,
};
use rustc_hash::FxHashMap;

use super::band::{Band, index_of};
use super::jam::{Iteration, Jam, in_steps};
use super::{NestSchedule, Packed};
use crate::emit::emit;

/// A longer panel would not stay in the cache, and could be many times the size of a narrow operand.
const MOST_PACKED: i64 = 1 << 13;

/// With fewer rows, or a shorter panel, contiguous operands are as well read where they lie.
const FEWEST_ROWS_TO_PACK: i64 = 48;
const FEWEST_TO_PACK: i64 = 96;

/// An operand whose lanes lie far apart is packed this many bytes of each at a time, which are transposed.
const ROW_BYTES: u32 = 16;

/// `spare` is the first of the spaces for its panels.
pub fn apply(rewriter: &mut Rewriter, band: &Band, schedule: &NestSchedule, spare: Space) {
    let mut nest = Nest { band, schedule, spare, packs: false, panels: FxHashMap::default() };
    nest.report(rewriter);
    let pays = nest.pays_to_pack(rewriter);
    let results = Builder::if_else_in(rewriter, pays, |rewriter, packs| {
        (nest.packs, nest.panels) = (packs, FxHashMap::default());
        nest.loops(rewriter, &schedule.order)
    });
    rewriter.set_all(&rewriter.old[band.loops[0]].results, &results);
}

struct Nest<'a> {
    band: &'a Band<'a>,
    schedule: &'a NestSchedule,
    spare: Space,
    /// Whether this is the version with panels, and those that it has made.
    packs: bool,
    panels: FxHashMap<Op, (Value, Op)>,
}

impl Nest<'_> {
    fn report(&self, rewriter: &mut Rewriter) {
        let (band, schedule, function) = (self.band, self.schedule, self.band.function());
        for (depth, &position) in schedule.order.iter().enumerate() {
            let rows =
                schedule.rows.first().copied().filter(|_| depth + 1 == schedule.order.len()).unwrap_or(1);
            let packed = schedule.packed.iter().filter(|_| rows > 1);
            let details = packed.map(|packed| (function[packed.load].span, Detail::Panel)).collect();
            if rows > 1 || depth != position {
                let fate =
                    Fate::Rescheduled { depth: (depth != position).then_some(depth as u32), rows, details };
                rewriter.new.judge(Verdict::new(function[band.loops[position]].span, fate));
            }
        }
    }

    fn trips(rewriter: &mut Rewriter, looped: Op) -> Value {
        let bounds = rewriter.get_all(&rewriter.old[looped].operands[..2]);
        rewriter.new.arith(Arith::Sub, &[bounds[1], bounds[0]])
    }

    /// The test for the version with panels. It passes only if each element that they hold would be read anyway.
    fn pays_to_pack(&self, rewriter: &mut Rewriter) -> Value {
        let packed = &self.schedule.packed;
        let is_optional = packed.iter().all(|packed| packed.is_contiguous);
        let (rows, length) = if is_optional { (FEWEST_ROWS_TO_PACK, FEWEST_TO_PACK) } else { (1, 1) };
        let last = self.band.loops[self.schedule.order[self.schedule.order.len() - 1]];
        let ranges =
            packed.iter().flat_map(|packed| [(last, rows, i64::MAX), (packed.along, length, MOST_PACKED)]);
        let mut pays = rewriter.new.boolean(!packed.is_empty());
        for (looped, least, most) in ranges {
            let (trips, bounds) =
                (Nest::trips(rewriter, looped), rewriter.get_all(&rewriter.old[looped].operands[..2]));
            let builder = &mut rewriter.new;
            let tests = [
                builder.arith(Arith::Lt, &bounds),
                builder.arith_with(Arith::Lt, trips, least),
                builder.arith_with(Arith::Le, trips, most),
            ];
            let is_enough = builder.arith(Arith::Not, &[tests[1]]);
            pays = [tests[0], is_enough, tests[2]]
                .into_iter()
                .fold(pays, |all, test| builder.arith(Arith::And, &[all, test]));
        }
        pays
    }

    /// Writes these loops of the band around the rest, and gives the results of the first.
    fn loops(&mut self, rewriter: &mut Rewriter, order: &[usize]) -> Vec<Value> {
        let (old, Some((&position, rest))) = (rewriter.old, order.split_first()) else {
            self.points(rewriter, &mut [Iteration::new()]);
            return Vec::new();
        };
        let op = self.band.loops[position];
        let (data, region) = (&old[op], &old[old[op].regions[0]]);
        let operands = rewriter.get_all(&data.operands);
        rewriter.locate(op);
        if rest.is_empty() && !self.schedule.rows.is_empty() {
            return in_steps(
                rewriter,
                [operands[0], operands[1]],
                &self.schedule.rows,
                &[],
                |rewriter, indices, _| {
                    let mut copies: Vec<Iteration> =
                        indices.iter().map(|&index| vec![(region.parameters[0], index)]).collect();
                    self.points(rewriter, &mut copies);
                    rewriter.locate(op);
                    Vec::new()
                },
            );
        }
        let parameters = rewriter.new.open(RegionRole::Loop, &old.types(&region.parameters));
        rewriter.set_all(&region.parameters, &parameters);
        let mut kind = data.kind.clone();
        if let (Kind::Control(Control::For(form)), Some((axis, vectors))) = (&mut kind, self.schedule.lanes)
            && axis == position
        {
            form.demand = Demand::Lanes(vectors);
            for (packed, space) in self.schedule.packed.iter().filter(|_| self.packs).zip(self.spare.0..) {
                let panel = self.pack(rewriter, packed, Space(space));
                self.panels.insert(packed.load, (panel, packed.along));
            }
        }
        self.loops(rewriter, rest);
        let yields = rewriter.get_all(&region.yields);
        let body = rewriter.new.close(&yields);
        rewriter.locate(op);
        rewriter.new.push_with_regions(kind, &operands, &[body], &old.types(&data.results))
    }

    /// What lies inside the loops of `order`: the band's ops, or the loop of it that `order` leaves out.
    fn points(&self, rewriter: &mut Rewriter, copies: &mut [Iteration]) {
        let (band, function) = (self.band, self.band.function());
        let ops = match band.loops.get(self.schedule.order.len()) {
            Some(&last) => {
                let before = band.ops.len() - function[function[last].regions[0]].ops.len();
                [&band.ops[..before], &[last]].concat()
            }
            None => band.ops.clone(),
        };
        Jam { band, panels: self.panels.clone(), unrolled: self.schedule.unrolled }
            .ops(rewriter, &ops, copies);
    }

    /// Copies what a load will read in this iteration of the lanes' loop, and gives the view of the copy.
    fn pack(&self, rewriter: &mut Rewriter, packed: &Packed, space: Space) -> Value {
        let old = rewriter.old;
        let (view, indices) = old.indexed_access(packed.load).expect("a load is packed");
        let (element, length) = (old.view(view).element, Nest::trips(rewriter, packed.along));
        rewriter.locate(packed.load);
        let (bytes, one) =
            (rewriter.new.arith_with(Arith::Mul, length, element.bytes().into()), rewriter.new.index(1));
        let address = rewriter.new.value(Memory::Alloc, &[bytes], Type::I64);
        let panel =
            rewriter.new.value(Memory::View(View { element, space }), &[address, length, one], Type::I64);
        let bounds = [0, 1].map(|position| rewriter.get(old[packed.along].operands[position]));
        let sizes = if packed.is_contiguous { vec![1] } else { vec![ROW_BYTES / element.bytes(), 1] };
        in_steps(rewriter, bounds, &sizes, &[], |rewriter, group, _| {
            for &index in group {
                rewriter.set(index_of(old, packed.along), index);
                let subscripts: Vec<Value> =
                    indices.iter().map(|&index| emit(rewriter, &self.band.facts.poly(index))).collect();
                let (view, builder) = (rewriter.get(view), &mut rewriter.new);
                let (element, position) =
                    (builder.load(view, &subscripts), builder.arith(Arith::Sub, &[index, bounds[0]]));
                builder.store(element, panel, &[position]);
            }
            Vec::new()
        });
        panel
    }
}
