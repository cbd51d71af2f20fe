//! The cost model: how many iterations run together, and how the last few are done.

use nc_dialects::{
    Access, Arith, Demand, Kind, Knob, Memory, Obstacle, Op, RegionRole, Rewriter, Scalar, Type,
};

use super::Vectoriser;
use super::accesses::Pattern;
use super::apart::is_ragged;
use super::body::Body;
use super::cycles::{LOOP_OVERHEAD, region_cycles, spill_cycles};
use super::lanes::Strip;
use super::pack::carried_cycles;
use super::strips::length;
use super::widen::widen;
use crate::prefetch::LINE_BYTES;

/// Independent copies of a body hide its latency, as long as they stay within this many cycles together.
const UNROLLED_CYCLES: f32 = 160.0;
/// Tuning may go up to this many.
const MOST_TUNED_CYCLES: f32 = 640.0;

/// A longer body that is mostly arithmetic runs best as two copies, which leave `overlap` room for its stages.
const FORMULA_CYCLES: f32 = 10.0;

/// A longer body that reads records is not unrolled, as its code would be too large.
const MOST_RECORD_OPS: usize = 128;
/// The processor fetches ahead less well if an iteration takes more registers than this from one array.
const LONGEST_ADVANCE: u32 = 16;
/// The most cycles that a vector of cheap keys takes.
const CHEAP_KEYS: f32 = 2.0;
/// The lengths of a vector whose lanes each keep an index in a general register.
const APART_LANES: [u32; 2] = [4, 8];
/// The cycles that masked gathers and wide partial results add to each iteration of a loop that runs a few times.
const SHORT_GATHERS: f32 = 2.0;
/// A longer body stays packed, since an instruction for each op would overflow the instruction cache.
const MOST_WIDENED_OPS: usize = 4096;

/// In a body of up to so many cycles for each row, masks and accesses that straddle lines of the cache show.
const LIGHT: f32 = 12.0;
const JAMMED_ROWS: f32 = 4.0;

/// A body runs at least so much slower than its estimate once partial results hold most of the registers.
const CROWDING: f32 = 2.0;

/// How to run one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The iterations that fill one register of the widest type, or of integer data that is widened.
    pub lanes: u32,
    /// How many times as many run together while there are enough left.
    pub unroll: u32,
    pub tail: Tail,
    /// Whether the whole vectors are to start where an array is aligned, if no result would show that.
    pub aligns: bool,
}

/// How the iterations after the unrolled loop are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// Single vectors, each under a mask.
    Masked,
    /// Up to four vectors at a time, as many as are needed, under a mask.
    Fitted,
    /// Single vectors, the last moved back to end where the loop does.
    Overlapped(Leftover),
    /// Whole single vectors, and one that ends where the loop does, which is computed first and stored last.
    Bracketed(Leftover),
    /// Whole single vectors first.
    Separate(Leftover),
}

/// How fewer iterations than one vector are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leftover {
    Masked,
    Scalar,
}

/// The schedule of an innermost loop, and the way to run its body that it is for.
pub fn plan<'f>(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    body: Body<'f>,
) -> Result<(Schedule, Body<'f>), Obstacle> {
    let usual = choose(vectoriser, rewriter, &body);
    let most = body.max_lanes.min(most_iterations(vectoriser, &body));
    let Some(apart) = body.with_indices_apart(vectoriser.facts).filter(|_| most >= APART_LANES[1]) else {
        return Ok((usual?, body));
    };
    let is_short = is_ragged(vectoriser.facts, body.op);
    let rival = match usual {
        Ok(Schedule { lanes, .. }) => {
            Trial::Whole(lanes).cycles(vectoriser, rewriter, &body) / lanes as f32
                + if is_short { SHORT_GATHERS } else { 0.0 }
        }
        Err(_) => {
            Trial::Scalar.cycles(vectoriser, rewriter, &body).max(reduction_latency(vectoriser, &body, 1))
        }
    };
    let options = APART_LANES[..if is_short { 1 } else { 2 }].iter();
    let priced = options
        .map(|&lanes| (Trial::Whole(lanes).cycles(vectoriser, rewriter, &apart) / lanes as f32, lanes));
    match priced.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(cycles, _)| cycles < rival) {
        Some((_, lanes)) => {
            Ok((Schedule { lanes, unroll: 1, tail: Tail::Separate(Leftover::Scalar), aligns: false }, apart))
        }
        None => Ok((usual?, body)),
    }
}

pub fn choose(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    body: &Body,
) -> Result<Schedule, Obstacle> {
    let function = body.function;
    let refuse = |reason| Err(Obstacle::at(function, body.op, reason));
    let sizes = || body.lane_types().map(Scalar::bytes);
    let (Some(narrowest), Some(widest)) = (sizes().min(), sizes().max()) else {
        return refuse("it computes nothing");
    };
    let most = body.max_lanes.min(most_iterations(vectoriser, body));
    if most < 2 {
        return refuse("it never has two iterations");
    }
    // The fewer iterations run together, the shorter the gaps that they allow.
    let most = if body.gaps.is_empty() { most } else { most.min(2 * vectoriser.target.lanes(narrowest)) };
    let most = 1 << most.ilog2();
    let lanes = vectoriser.target.lanes(widest).min(most);
    let scalar = Trial::Scalar.cycles(vectoriser, rewriter, body);
    let carried = carried_cycles(vectoriser, rewriter, body.op);
    let is_packed = carried.is_some() || vectoriser.packing.lanes_in(function, body.region).is_some();
    if is_packed && body.ops.len() > MOST_WIDENED_OPS {
        return refuse("its code would be too large with an iteration in each lane");
    }
    let whole = Trial::Whole(lanes).cycles(vectoriser, rewriter, body);
    let latency = reduction_latency(vectoriser, body, lanes);
    let scalar = (scalar + LOOP_OVERHEAD).max(latency).max(scan_latency(vectoriser, body));
    let has_choice = vectoriser.demand(body.op).is_none() || is_packed;
    let is_crowded = 2 * body.reductions.len() > vectoriser.target.vector_registers as usize;
    let crowding = if is_crowded { CROWDING } else { 1.0 };
    let alone = carried.map_or(scalar, |packed| ((packed + LOOP_OVERHEAD) / crowding).max(latency));
    if whole >= alone * lanes as f32 && has_choice {
        return refuse("the target would run it no faster in vectors");
    }
    // A spare copy seldom runs for long, so its code stays small.
    let is_spare = function[body.op].kind.demand() == Some(Demand::Waived);
    let most = if is_spare { lanes } else { most };
    // The processor fetches ahead best where a load steps a line at a time, from one row into the next.
    let is_streamed = function[body.op].kind.demand() == Some(Demand::Streamed);
    let most = if is_streamed { most.min(LINE_BYTES as u32 / widest) } else { most };
    let unroll = unroll_factor(vectoriser, body, whole, latency, widest / narrowest).min(most / lanes);
    // Widened data takes several registers for each vector. Only sums shrink again, to accumulators of one.
    let parts = narrow_data(body).map_or(1, |bytes| (widest / bytes).min(most / lanes));
    let is_short_sum = !body.reductions.is_empty() && whole * (parts * unroll) as f32 <= UNROLLED_CYCLES;
    let unroll = if is_short_sum { unroll.min(most / lanes / parts) } else { (unroll / parts).max(1) };
    // Under a mask, rows would need an address for each lane.
    let has_rows = !body.accesses.rows.is_empty();
    let masked =
        if has_rows { f32::INFINITY } else { Trial::Masked(lanes).cycles(vectoriser, rewriter, body) };
    let leftover = if masked <= scalar * lanes as f32 { Leftover::Masked } else { Leftover::Scalar };
    let is_light =
        !is_spare && whole * parts as f32 <= if body.is_jammed() { JAMMED_ROWS * LIGHT } else { LIGHT };
    let trips =
        length(vectoriser.facts, body.op, Some(function[body.op].operands[0]), function[body.op].operands[1]);
    let has_ends =
        trips.as_point().is_none_or(|trips| trips > 16 * i128::from(lanes) || trips % i128::from(lanes) != 0);
    let tail = if is_light
        && has_ends
        && body.stores_row_after_row(vectoriser)
        && body.can_postpone_stores(vectoriser)
    {
        Tail::Bracketed(leftover)
    } else if masked <= whole * 1.25 + 2.5 {
        // One last vector has the same mask in every row.
        if body.is_jammed() && unroll == 1 { Tail::Separate(Leftover::Masked) } else { Tail::Masked }
    } else if body.is_repeatable() {
        Tail::Overlapped(leftover)
    } else {
        Tail::Separate(leftover)
    };
    // Vectors that may move back cannot share their windows, so they get an unrolled loop before them.
    let may_double = parts > 1 && !body.is_jammed() && whole * (2 * parts) as f32 <= 2.0 * UNROLLED_CYCLES;
    let least = if may_double && matches!(tail, Tail::Overlapped(_)) { 2 } else { 1 };
    let legal = || {
        (0..5).map(|power| 1 << power).filter(|&copies| {
            copies <= most / lanes / parts && whole * (copies * parts) as f32 <= MOST_TUNED_CYCLES
        })
    };
    let unroll =
        function.choose(Knob::Unroll, Some(body.op), unroll.max(least).min(most / lanes / parts), legal);
    let aligns = is_light && (tail != Tail::Separate(Leftover::Scalar) || !body.is_loose());
    Ok(Schedule { lanes: lanes * parts, unroll, tail, aligns })
}

/// For a loop that only looks for one iteration. Keys are compared with the best once in each unrolled strip, so
/// cheap ones gain from a longer strip.
pub fn for_quest(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    body: &Body,
    has_keys: bool,
) -> Result<Schedule, Obstacle> {
    let Schedule { lanes, unroll, tail, .. } = choose(vectoriser, rewriter, body)?;
    let has_room = unroll == 4 && most_iterations(vectoriser, body) / lanes >= 8;
    let is_cheap =
        has_keys && has_room && Trial::Whole(lanes).cycles(vectoriser, rewriter, body) <= CHEAP_KEYS;
    // A contest ends in two loops of single vectors, where a mask would be half of the work.
    let is_masked = tail == Tail::Masked && (!has_keys || lanes > 16);
    let tail = if is_masked { tail } else { Tail::Overlapped(Leftover::Scalar) };
    Ok(Schedule { lanes, unroll: if is_cheap { 8 } else { unroll }, tail, aligns: false })
}

/// For a loop that holds others, whose nest has been given this many vectors. The last iterations go under a
/// mask, unless that would slow the accesses of the innermost loops too much.
pub fn around_loops(vectoriser: &mut Vectoriser, body: &Body, vectors: u32) -> Option<Schedule> {
    let (function, nesting) = (body.function, vectoriser.facts.nesting());
    let accesses = || body.ops.iter().filter_map(|&op| Some((op, body.accesses.pattern(op)?)));
    let depth = |op: Op| nesting.enclosing(op).filter(|&op| function[op].kind.is_loop()).count();
    let deepest = body.ops.iter().map(|&op| depth(op)).max();
    let hot = body.ops.iter().filter(|&&op| Some(depth(op)) == deepest).flat_map(|&op| &function[op].results);
    let hot = hot.filter(|&&value| body.is_widened(value)).map(|&value| function.ty(value).scalar);
    let widest = hot.filter(|&scalar| scalar != Scalar::Bool).map(Scalar::bytes).max();
    let lanes = vectoriser.target.lanes(widest.or_else(|| body.lane_types().map(Scalar::bytes).max())?);
    let is_slow = |(op, pattern): (Op, &Pattern)| {
        let (data, access) =
            (function.view(function.indexed_access(op)?.0).element.by(lanes), Access::ANYWHERE);
        let mask = data.of(Scalar::Bool);
        let masked = match pattern {
            Pattern::Grouped(_) if function[op].results.is_empty() => {
                vectoriser.costs.of(&Memory::Write(access).into(), &[data, Type::I64, mask], &[], None)
            }
            Pattern::Grouped(_) => {
                vectoriser.costs.of(&Memory::Read(access).into(), &[Type::I64, mask], &[], Some(data))
            }
            _ => return None,
        };
        Some(masked.throughput > lanes as f32 / 2.0)
    };
    let masks_pay =
        !accesses().filter(|&(op, _)| Some(depth(op)) == deepest).filter_map(is_slow).any(|is_slow| is_slow);
    let tail = match masks_pay {
        true if vectors > 1 => Tail::Fitted,
        true => Tail::Masked,
        false if body.is_repeatable() => Tail::Overlapped(Leftover::Scalar),
        false => Tail::Separate(Leftover::Scalar),
    };
    Some(Schedule { lanes, unroll: vectors, tail, aligns: false })
}

/// The bytes in the widest element that a loop of integers loads or stores, if it computes in wider lanes. Then
/// whole registers of that data leave `spread` and `totals` pairs of lanes to work with.
fn narrow_data(body: &Body) -> Option<u32> {
    let function = body.function;
    let accessed =
        body.ops.iter().filter(|&&op| !body.is_uniform(op)).filter_map(|&op| function.indexed_access(op));
    let bytes = accessed.map(|(view, _)| function.view(view).element.bytes()).max()?;
    let mut carried = body.reductions.iter().zip(&function[body.op].results);
    let can_shrink = carried
        .all(|(reduction, &value)| reduction.join.op() == Arith::Add || function.ty(value).bytes() <= bytes);
    let is_widened =
        body.lane_types().all(Scalar::is_integer) && body.lane_types().any(|scalar| scalar.bytes() > bytes);
    (is_widened && can_shrink && body.accesses.rows.is_empty()).then_some(bytes)
}

fn most_iterations(vectoriser: &Vectoriser, body: &Body) -> u32 {
    let operands = &body.function[body.op].operands;
    let length = length(vectoriser.facts, body.op, Some(operands[0]), operands[1]);
    length.high.clamp(0, u32::MAX.into()) as u32
}

/// Enough copies to hide the latency of the reductions and the loop's overhead, and to fill registers
/// of the narrowest type, as long as the accumulators leave room to compute.
fn unroll_factor(vectoriser: &Vectoriser, body: &Body, cycles: f32, latency: f32, width_ratio: u32) -> u32 {
    // The shuffles of a transpose are independent work enough, and more rows would need more registers.
    if !body.accesses.rows.is_empty() {
        return 1;
    }
    // Records wait for their indices and then for their reads, however long the body is.
    if body.accesses.records.iter().any(|record| record.width() > 1) {
        return if body.ops.len() <= MOST_RECORD_OPS { vectoriser.target.vector_registers / 8 } else { 1 };
    }
    // Reads and arithmetic have units of their own, so a short body can run in less than the sum of its costs.
    let accesses =
        body.ops.iter().filter(|&&op| body.function.indexed_access(op).is_some() && !body.is_uniform(op));
    let accesses = accesses.count() as f32;
    let busiest = (0.5 * accesses).max(cycles / 4.0).min(cycles);
    let wanted = match latency > 4.0 * busiest {
        _ if body.is_jammed() => (latency / cycles.max(1.0)).ceil() as u32,
        true => 8,
        false => 4,
    };
    let affordable = (UNROLLED_CYCLES / cycles.max(1.0)) as u32;
    // A long chain gains more from `overlap` than from a second copy, which would take the registers for it.
    let is_straight = body.ops.iter().all(|&op| !matches!(body.function[op].kind, Kind::Control(_)));
    if affordable < 4 && is_straight && vectoriser.target.vector_registers > 16 {
        return 1;
    }
    let is_formula = is_straight && body.reductions.is_empty() && cycles > FORMULA_CYCLES.max(3.0 * accesses);
    let wanted = if is_formula { 2 } else { wanted };
    let stride =
        body.accesses.groups.iter().map(|group| group.stride.unsigned_abs() as u32).fold(1, u32::max);
    let wanted = wanted.min(LONGEST_ADVANCE / stride);
    let room = vectoriser.target.vector_registers / 2 / body.reductions.len().max(1) as u32;
    1 << wanted.max(width_ratio).min(affordable).min(room).max(1).ilog2()
}

/// The cycles from one update of the slowest reduction to the next.
fn reduction_latency(vectoriser: &mut Vectoriser, body: &Body, lanes: u32) -> f32 {
    let carried = &body.function[body.op].results;
    let latencies = body.reductions.iter().zip(carried).map(|(reduction, &value)| {
        let ty = body.function.ty(value).scalar.by(lanes);
        // A floating-point sum is likely to be fused with a product, which takes longer.
        let update = if ty.scalar.is_float() && reduction.join.op() == Arith::Add {
            Arith::Mul
        } else {
            reduction.join.op()
        };
        vectoriser.costs.of(&update.into(), &[ty, ty], &[], Some(ty)).latency * reduction.updates as f32
    });
    latencies.fold(0.0, f32::max)
}

/// The cycles from one step of the slowest scan to the next, in scalars.
fn scan_latency(vectoriser: &mut Vectoriser, body: &Body) -> f32 {
    let latencies = body.scans.iter().filter_map(|scan| {
        let ty = body.function.ty(scan.next);
        Some(vectoriser.costs.of(&scan.step?.join.op().into(), &[ty, ty], &[], Some(ty)).latency)
    });
    let totals = latencies.fold(0.0, f32::max);
    let systems = body.systems.iter().map(|system| {
        let ty = body.function.ty(system.presents()[0]);
        let slowest = system
            .ops
            .iter()
            .map(|&op| vectoriser.costs.of_op(body.function, op).latency)
            .fold(0.0, f32::max);
        slowest.max(vectoriser.costs.of(&Arith::Mul.into(), &[ty, ty], &[], Some(ty)).latency)
    });
    systems.fold(totals, f32::max)
}

/// A way to run the body. Its cost is that of the very ops that it would emit.
#[derive(Clone, Copy)]
enum Trial {
    Scalar,
    Whole(u32),
    Masked(u32),
}

impl Trial {
    /// Builds the body in a region that no op will own. What the builder hoists out of it is not counted.
    fn cycles(self, vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, body: &Body) -> f32 {
        let lanes = match self {
            Trial::Scalar => 1,
            Trial::Whole(lanes) | Trial::Masked(lanes) => lanes,
        };
        let copies = |slot: usize| match slot.checked_sub(body.reductions.len()) {
            Some(scan) if lanes > 1 => body.scans.get(scan).map_or(0, |scan| scan.vectors(lanes)),
            _ => 1,
        };
        let results = body.function.types(&body.function[body.op].results).into_iter().enumerate();
        let carried = results.flat_map(|(slot, ty)| std::iter::repeat_n(ty.scalar.by(lanes), copies(slot)));
        let types: Vec<Type> = [Type::I64; 2].into_iter().chain(carried).collect();
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let yields = if let Trial::Scalar = self {
            rewriter.inline(body.region, &parameters[1..], vectoriser)
        } else {
            let count = matches!(self, Trial::Masked(_)).then_some(parameters[0]);
            widen(vectoriser, rewriter, body, Strip { first: parameters[1], lanes, count }, &parameters[2..])
        };
        let region = rewriter.new.close(&yields);
        let mut needed = yields.into_iter().collect();
        region_cycles(vectoriser, &rewriter.new, region, &mut needed)
            + spill_cycles(vectoriser.target, &rewriter.new, region, &needed)
    }
}
