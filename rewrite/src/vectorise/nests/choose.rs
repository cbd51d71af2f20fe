//! The cost model for nests: it weighs how each access moves along each loop, and fits a tile to the registers.

use nc_dialects::{Arith, Control, Demand, Kind, Memory, Op, Target, Value};
use rustc_hash::FxHashSet;

use super::band::{Band, index_of, is_plain};
use super::{NestSchedule, Packed};
use crate::sums::has_fma;
use crate::vectorise::body::Body;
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

/// The most rows of a register tile. Each needs a general register for its address.
const MOST_ROWS: u32 = 6;

/// How many iterations of an outer loop share the reads, or the updates, of an inner one that is in the lanes.
const SHARING_ROWS: u32 = 4;

/// A body with more ops than this is not held up by its reads.
const LIGHT_OPS: usize = 32;

/// How an access moves from one iteration of a loop to the next.
#[derive(Clone, Copy, PartialEq)]
enum Motion {
    None,
    Contiguous,
    Near,
    /// By the same distance each time.
    Far,
    Irregular,
}

/// Moves the loops that update the same elements again and again inside those that do not, where that
/// lets a tile of elements stay in registers.
pub fn reductions_last(band: &Band) -> Option<NestSchedule> {
    let (free, bound): (Vec<usize>, Vec<usize>) =
        (0..band.loops.len()).partition(|&position| band.is_free[position]);
    let stores =
        || accesses(band, &band.ops).into_iter().filter(|&op| band.function()[op].results.is_empty());
    let updates =
        |&position: &usize| stores().all(|store| motion(band, store, band.loops[position]) == Motion::None);
    let order = [&free[..], &bound].concat();
    let gains =
        free.len() >= 2 && !order.is_sorted() && bound.iter().all(updates) && inner_loops(band).is_empty();
    gains.then(|| NestSchedule { order, ..NestSchedule::default() })
}

pub fn register_tile(band: &Band, target: &Target) -> Option<NestSchedule> {
    let inner = inner_loops(band);
    let last = band.loops.len() - 1;
    if inner.is_empty() {
        return shared_updates(band);
    }
    let hot: Vec<Op> = inner.iter().flat_map(|&op| accesses(band, &[op])).collect();
    let study = Study { band, target, inner, hot };
    let movable = (0..=last).rev().take_while(|&position| band.is_free[position]).count();
    let candidates = (last + 1 - movable.max(1)..=last)
        .rev()
        .filter_map(|position| study.with_lanes_along(position, movable));
    match candidates.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((cost, schedule)) if cost < study.inner_cost() => Some(schedule),
        _ => study.shared_reads(),
    }
}

/// Where an inner loop updates a row of elements that an outer one comes back to, several turns of the outer
/// loop run in one pass over the row.
fn shared_updates(band: &Band) -> Option<NestSchedule> {
    let (function, last) = (band.function(), band.loops.len() - 1);
    let outer = band.loops[last.checked_sub(1)?];
    let is_update = |op: Op| !band.is_read_only(op);
    let mut updates = accesses(band, &band.ops).into_iter().filter(|&op| is_update(op));
    let gains = band.is_free[last]
        && band.ops.len() <= LIGHT_OPS
        && function[outer].results.is_empty()
        && updates.all(|op| {
            motion(band, op, outer) == Motion::None
                && motion(band, op, band.loops[last]) == Motion::Contiguous
        });
    gains.then(|| NestSchedule {
        order: (0..last).collect(),
        rows: vec![SHARING_ROWS, 1],
        ..NestSchedule::default()
    })
}

struct Study<'s> {
    band: &'s Band<'s>,
    target: &'s Target,
    /// The innermost loops at each point of the band, and the accesses in them.
    inner: Vec<Op>,
    hot: Vec<Op>,
}

impl Study<'_> {
    fn lanes(&self) -> u32 {
        let function = self.band.function();
        let carried =
            self.inner.iter().flat_map(|&op| &function[op].results).map(|&value| function.ty(value).scalar);
        let accessed =
            self.hot.iter().filter_map(|&op| Some(function.view(function.indexed_access(op)?.0).element));
        self.target.lanes(accessed.chain(carried).map(|scalar| scalar.bytes()).max().unwrap_or(4))
    }

    fn price(&self, motion: Motion) -> f32 {
        match motion {
            Motion::None => BROADCAST,
            Motion::Contiguous => 1.0,
            Motion::Near => PERMUTED,
            Motion::Far | Motion::Irregular => self.lanes() as f32,
        }
    }

    /// For as many iterations as there are lanes, if the innermost loops get them where they can.
    fn inner_cost(&self) -> f32 {
        let (band, function) = (self.band, self.band.function());
        let cost = |&op: &Op| {
            let accesses = accesses(band, &[op]);
            if function[op].kind == Control::While.into() || Body::of(function, band.facts, op).is_err() {
                return self.lanes() as f32 * (accesses.len() as f32 * BROADCAST + 1.0);
            }
            let across = if function[op].results.is_empty() { 0.0 } else { ACROSS_LANES };
            across + accesses.iter().map(|&access| self.price(motion(band, access, op))).sum::<f32>()
        };
        self.inner.iter().map(cost).sum()
    }

    /// The same with the lanes along a loop of the band, of which the last `movable` may change places.
    fn with_lanes_along(&self, axis: usize, movable: usize) -> Option<(f32, NestSchedule)> {
        let (band, function, count) = (self.band, self.band.function(), self.band.loops.len());
        let looped = band.loops[axis];
        let trips =
            length(band.facts, looped, Some(function[looped].operands[0]), function[looped].operands[1]).high;
        let has_scratch =
            function.ops_in(&function[looped].regions).any(|op| function[op].kind == Memory::Alloc.into());
        if trips < (self.lanes() / 2).max(2).into()
            || has_scratch
            || Body::around_loops(function, band.facts, looped).ok()?.max_lanes < u32::MAX
        {
            return None;
        }
        let varying: Vec<Op> =
            self.hot.iter().copied().filter(|&op| motion(band, op, looped) != Motion::None).collect();
        let shared_by = |position: usize| {
            varying.iter().filter(move |&&op| motion(band, op, band.loops[position]) == Motion::None)
        };
        let rows = (count - movable..count).filter(|&position| position != axis && self.is_light());
        let rows = rows
            .max_by_key(|&position| shared_by(position).count())
            .filter(|&position| shared_by(position).next().is_some());
        let packed: Vec<Packed> =
            rows.into_iter().flat_map(shared_by).filter_map(|&load| self.packed(load, looped)).collect();
        let (mut cost, mut unrolled) = (0.0, None);
        for &access in &self.hot {
            let along = band.facts.nesting().innermost_loop(access)?;
            let is_row = is_plain(function, along)
                && motion(band, access, along) == Motion::Contiguous
                && self.inner == [along];
            cost += match motion(band, access, looped) {
                Motion::Near | Motion::Far if packed.iter().any(|packed| packed.load == access) => PACKED,
                Motion::Far if is_row && rows.is_none() => {
                    unrolled = Some((along, self.lanes()));
                    TRANSPOSED
                }
                motion => self.price(motion),
            };
        }
        let cold = accesses(band, &band.ops).into_iter().filter(|op| !self.hot.contains(op));
        cost += OUTER_SHARE * cold.map(|op| self.price(motion(band, op, looped))).sum::<f32>();
        let (vectors, height) = match (rows, unrolled) {
            (_, Some(_)) => (1, 1),
            (Some(_), _) => self.tile(varying.len() as u32),
            (None, _) => (self.vectors_alone(), 1),
        };
        let order = (0..count)
            .filter(|&position| position != axis && Some(position) != rows)
            .chain([axis])
            .chain(rows)
            .collect();
        let mut rows = if rows.is_some() { vec![height, 2.min(height), 1] } else { Vec::new() };
        rows.dedup();
        Some((cost, NestSchedule { order, lanes: Some((axis, vectors as u8)), rows, packed, unrolled }))
    }

    fn is_light(&self) -> bool {
        let function = self.band.function();
        let is_counted = |&op: &Op| {
            is_plain(function, op) || matches!(function[op].kind, Kind::Control(Control::Reduce(_)))
        };
        self.inner
            .iter()
            .all(|op| is_counted(op) && function.ops_in(&function[*op].regions).count() <= LIGHT_OPS)
    }

    /// A load that all rows share can be packed if it runs for each index of a loop with fixed bounds.
    fn packed(&self, load: Op, lanes: Op) -> Option<Packed> {
        let (band, function) = (self.band, self.band.function());
        let along = band
            .facts
            .nesting()
            .enclosing(load)
            .next()
            .filter(|along| band.ops.contains(along) && is_plain(function, *along))?;
        let is_index =
            |symbol: Value| band.loops.iter().chain([&along]).any(|&op| index_of(function, op) == symbol);
        let is_regular = |&index: &Value| {
            band.facts.poly(index).symbols().all(|symbol| band.is_invariant(symbol) || is_index(symbol))
        };
        let can_pack = band.is_read_only(load)
            && !function.signature.no_alloc
            && function[along].operands[..2].iter().all(|&bound| band.is_invariant(bound))
            && function.indexed_access(load)?.1.iter().all(is_regular)
            && motion(band, load, along) != Motion::None;
        can_pack.then(|| Packed {
            load,
            along,
            is_contiguous: motion(band, load, lanes) == Motion::Contiguous,
        })
    }

    fn accumulators(&self) -> u32 {
        self.inner.iter().map(|&op| self.band.function()[op].results.len() as u32).max().unwrap_or(0).max(1)
    }

    /// The vectors and rows that take the fewest reads for each result, if each vector needs so many reads.
    fn tile(&self, reads: u32) -> (u32, u32) {
        let function = self.band.function();
        let inner = || self.inner.iter().flat_map(|&op| function.ops_in(&function[op].regions));
        let fuses = |op: Op| {
            function[op].kind == Arith::Mul.into()
                && function[op].model.may_fuse()
                && has_fma(self.target, function.ty(function[op].results[0]).scalar)
        };
        let spare = if inner().any(fuses) { 2 } else { 3 };
        let broadcasts = (self.hot.len() as u32 - reads).max(1);
        let tiles = [4, 2, 1].map(|vectors: u32| {
            let room = self.target.vector_registers.saturating_sub(spare + vectors * reads);
            (vectors, (room / (vectors * self.accumulators())).clamp(1, MOST_ROWS))
        });
        let share =
            |&(vectors, rows): &(u32, u32)| 1000 * (vectors * reads + rows * broadcasts) / (vectors * rows);
        tiles.into_iter().min_by_key(share).expect("there are three")
    }

    /// With one row, enough vectors to hide the latency of what the inner loops carry, as far as registers allow.
    fn vectors_alone(&self) -> u32 {
        let (band, function) = (self.band, self.band.function());
        let inner = self.inner.iter().flat_map(|&op| function.ops_in(&function[op].regions));
        let held: FxHashSet<Value> = inner
            .flat_map(|op| function[op].operands.iter().copied())
            .filter(|&value| function.ty(value).scalar.is_float() && !band.is_invariant(value))
            .filter(|&value| self.inner.iter().all(|&op| !band.facts.nesting().defines(op, value)))
            .collect();
        let each = self.accumulators() + held.len() as u32 + 1;
        1 << (self.target.vector_registers.saturating_sub(4) / each).clamp(2, 8).ilog2()
    }

    /// With the lanes along the inner loops, several iterations of the last loop of the band can share reads.
    fn shared_reads(&self) -> Option<NestSchedule> {
        let (band, function, last) = (self.band, self.band.function(), self.band.loops.len() - 1);
        let is_shared = |&op: &Op| motion(band, op, band.loops[last]) == Motion::None;
        let is_fixed = |op: &Op| {
            band.ops.contains(op)
                && !function[*op].results.is_empty()
                && bounds(band, *op).iter().all(|&bound| band.is_invariant(bound))
        };
        let is_demanded = |op: &Op| matches!(function[*op].kind, Kind::Control(Control::For(form)) if form.demand == Demand::MustVectorise);
        let rows = (self.target.vector_registers / 8 / self.accumulators()).min(SHARING_ROWS);
        let gains = band.is_free[last]
            && rows > 1
            && self.is_light()
            && self.inner.iter().all(|op| is_fixed(op) && !is_demanded(op))
            && self.hot.iter().any(is_shared);
        gains.then(|| NestSchedule {
            order: (0..=last).collect(),
            rows: vec![rows, 1],
            ..NestSchedule::default()
        })
    }
}

/// The operands of a `For` or a `Reduce` that say how often it runs.
pub fn bounds<'a>(band: &Band<'a>, op: Op) -> &'a [Value] {
    let data = &band.function()[op];
    if let Kind::Control(Control::For(_)) = data.kind { &data.operands[..3] } else { &data.operands }
}

/// The loops at each point of the band that hold no other.
fn inner_loops(band: &Band) -> Vec<Op> {
    let function = band.function();
    let loops = |ops: &[Op]| within(band, ops).filter(|&op| function[op].kind.is_loop()).collect::<Vec<Op>>();
    loops(&band.ops).into_iter().filter(|&op| loops(&[op]).len() == 1).collect()
}

fn within(band: &Band, ops: &[Op]) -> impl Iterator<Item = Op> {
    let function = band.function();
    ops.iter().flat_map(move |&op| [op].into_iter().chain(function.ops_in(&function[op].regions)))
}

fn accesses(band: &Band, ops: &[Op]) -> Vec<Op> {
    within(band, ops).filter(|&op| band.function().indexed_access(op).is_some()).collect()
}

fn motion(band: &Band, access: Op, looped: Op) -> Motion {
    let (function, nesting) = (band.function(), band.facts.nesting());
    let Some(offset) = band.facts.offset(access).filter(|_| function[looped].kind != Control::While.into())
    else {
        return Motion::Irregular;
    };
    // What the nest computes may follow the index. So may the index of an inner loop, by way of its start.
    let counts = |op: Op, symbol: Value| match function[op].kind {
        Kind::Control(Control::For(_)) => {
            index_of(function, op) == symbol
                && (op == looped || !nesting.defines(looped, function[op].operands[0]))
        }
        Kind::Control(Control::Reduce(_)) => function[function[op].regions[0]].parameters.contains(&symbol),
        _ => false,
    };
    let scope = if band.loops.contains(&looped) { band.loops[0] } else { looped };
    let is_steady =
        |symbol| !nesting.defines(scope, symbol) || nesting.enclosing(access).any(|op| counts(op, symbol));
    let (stride, _) = offset.split(index_of(function, looped));
    match stride.as_constant().map(i64::unsigned_abs) {
        _ if !offset.symbols().all(is_steady) => Motion::Irregular,
        Some(0) => Motion::None,
        Some(1) => Motion::Contiguous,
        Some(2..=4) => Motion::Near,
        _ => Motion::Far,
    }
}
