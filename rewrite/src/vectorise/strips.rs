//! Applies a schedule: cuts a loop into an unrolled part, single vectors and a tail.

use nc_analysis::{Facts, Interval};
use nc_dialects::{
    Arith, Builder, Control, Demand, For, Op, RegionRole, Rewriter, Scalar, Type, Value, Vector,
};

use super::body::Body;
use super::lanes::{Lanes, Strip};
use super::reductions::Reduction;
use super::schedule::{Leftover, Schedule, Tail};
use super::widen::widen;
use super::{Vectoriser, gaps, scans};

/// The most vectors of a [`Tail::Fitted`]. Each has a mask of its own.
const MOST_FITTED: u32 = 4;

/// Replaces the `For` op of `body`.
pub fn emit(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, body: &Body, schedule: Schedule) {
    let data = &body.function[body.op];
    let initial = rewriter.get_all(&data.operands[3..]);
    let start = rewriter.get(data.operands[0]);
    let trips = trip_count(vectoriser, rewriter, body.op, Some(data.operands[0]), data.operands[1]);
    let demand = data.kind.demand().filter(|demand| matches!(demand, Demand::Jammed | Demand::Streamed));
    let mut strips = Strips { vectoriser, body, schedule, start, trips, demand };
    let has_room = gaps::are_wide(rewriter, &body.gaps, schedule.lanes * schedule.unroll);
    let results = Builder::if_else_in(rewriter, has_room, |rewriter, has_room| match schedule.tail {
        _ if !has_room => strips.short(rewriter, &initial, Leftover::Scalar),
        Tail::Masked | Tail::Fitted => strips.vectors(rewriter, &initial, None),
        Tail::Separate(leftover) => strips.vectors(rewriter, &initial, Some(leftover)),
        Tail::Overlapped(leftover) | Tail::Bracketed(leftover) => {
            let lanes = rewriter.new.index(schedule.lanes.into());
            let is_long = rewriter.new.arith(Arith::Le, &[lanes, trips]);
            Builder::if_else_in(rewriter, is_long, |rewriter, is_long| {
                if is_long && schedule.tail == Tail::Bracketed(leftover) {
                    let partials = strips.bracketed(rewriter, &initial);
                    strips.finish(&mut rewriter.new, &partials, &initial)
                } else if is_long {
                    strips.vectors(rewriter, &initial, None)
                } else {
                    strips.short(rewriter, &initial, leftover)
                }
            })
        }
    });
    rewriter.set_all(&data.results, &results);
}

pub struct Strips<'a, 'v> {
    pub vectoriser: &'a mut Vectoriser<'v>,
    pub body: &'a Body<'a>,
    pub schedule: Schedule,
    pub start: Value,
    /// The number of iterations. Positions count them from 0.
    pub trips: Value,
    /// What later passes are to know of the loops.
    pub demand: Option<Demand>,
}

impl Strips<'_, '_> {
    fn vectors(
        &mut self,
        rewriter: &mut Rewriter,
        initial: &[Value],
        leftover: Option<Leftover>,
    ) -> Vec<Value> {
        let (lanes, range) = (self.schedule.lanes, (self.start, self.trips));
        self.peel(rewriter);
        let end =
            if leftover.is_some() { round_down(&mut rewriter.new, self.trips, lanes) } else { self.trips };
        let partials = match self.body.hopeful_ops() {
            Some(hopeful) => self.in_turns(rewriter, hopeful, end, initial),
            None => {
                let (done, partials) = self.unrolled(rewriter, self.trips, initial);
                self.singles(rewriter, [done, end], &partials)
            }
        };
        let results = match leftover {
            Some(leftover) => self.leftover(rewriter, leftover, end, &partials, initial),
            None => self.finish(&mut rewriter.new, &partials, initial),
        };
        (self.start, self.trips) = range;
        results
    }

    /// Runs the unrolled strips that fit below a position. Gives that reached, and partial results of a single vector.
    pub(super) fn unrolled(
        &mut self,
        rewriter: &mut Rewriter,
        room: Value,
        initial: &[Value],
    ) -> (Value, Vec<Value>) {
        let Schedule { lanes, unroll, tail, .. } = self.schedule;
        let mut range = [rewriter.new.index(0); 2];
        let mut partials = self.seeds(&mut rewriter.new, initial, lanes * unroll);
        if unroll > 1 || tail == Tail::Masked {
            range[1] = round_down(&mut rewriter.new, room, lanes * unroll);
            partials = repeat(rewriter, range, lanes * unroll, &partials, |rewriter, at, partials| {
                self.strip(rewriter, at, lanes * unroll, None, partials)
            });
            self.demand
                .filter(|&demand| demand != Demand::Jammed)
                .inspect(|&demand| rewriter.new.mark_last_loop(demand));
        }
        (range[1], self.halved(&mut rewriter.new, &partials))
    }

    /// Runs single vectors from one position to another.
    pub(super) fn singles(
        &mut self,
        rewriter: &mut Rewriter,
        positions: [Value; 2],
        partials: &[Value],
    ) -> Vec<Value> {
        let Schedule { lanes, tail, unroll, .. } = self.schedule;
        let vectors = if tail == Tail::Fitted { unroll.min(MOST_FITTED) } else { 1 };
        let single = |rewriter: &mut Rewriter, position, partials: &[Value]| match tail {
            Tail::Fitted => self.fitted(rewriter, position, vectors, partials),
            Tail::Masked => self.masked(rewriter, position, partials),
            Tail::Overlapped(_) => self.overlapped(rewriter, position, partials),
            Tail::Separate(_) | Tail::Bracketed(_) => self.strip(rewriter, position, lanes, None, partials),
        };
        let results = repeat(rewriter, positions, lanes * vectors, partials, single);
        self.demand.inspect(|&demand| rewriter.new.mark_last_loop(demand));
        results
    }

    /// Runs up to `end`, by turns in unrolled strips that have no rare branches, and in single vectors for a
    /// strip that needs one and for the last iterations. Gives partial results of a single vector.
    fn in_turns(
        &mut self,
        rewriter: &mut Rewriter,
        hopeful: usize,
        end: Value,
        initial: &[Value],
    ) -> Vec<Value> {
        let Schedule { lanes, unroll, .. } = self.schedule;
        let mut carried = vec![rewriter.new.index(0)];
        carried.extend(self.seeds(&mut rewriter.new, initial, lanes));
        let is_unfinished =
            |builder: &mut Builder, carried: &[Value]| builder.arith(Arith::Lt, &[carried[0], end]);
        let results = Builder::while_loop_in(rewriter, &carried, is_unfinished, |rewriter, carried| {
            let seeds = self.seeds(&mut rewriter.new, initial, lanes * unroll);
            let (done, gained) = self.until_rare(rewriter, hopeful, carried[0], &seeds);
            let builder = &mut rewriter.new;
            let pairs = carried[1..].iter().zip(self.halved(builder, &gained));
            let join =
                |(reduction, (&earlier, gained)): (&Reduction, _)| reduction.join(builder, [earlier, gained]);
            let partials: Vec<Value> = self.body.reductions.iter().zip(pairs).map(join).collect();
            let next = builder.arith_with(Arith::Add, done, (lanes * unroll).into());
            let next = builder.arith(Arith::Min, &[next, end]);
            [vec![next], self.singles(rewriter, [done, next], &partials)].concat()
        });
        results[1..].to_vec()
    }

    /// Runs unrolled strips from `start` until one needs a rare branch. Gives the position reached.
    fn until_rare(
        &mut self,
        rewriter: &mut Rewriter,
        hopeful: usize,
        start: Value,
        seeds: &[Value],
    ) -> (Value, Vec<Value>) {
        let lanes = self.schedule.lanes * self.schedule.unroll;
        let (end, step) =
            (round_down(&mut rewriter.new, self.trips, lanes), rewriter.new.index(lanes.into()));
        let types = [vec![Type::I64], rewriter.new.types(seeds)].concat();
        let parameters = rewriter.new.open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
        let (position, partials) = (parameters[0], &parameters[2..]);
        let strip =
            Strip { first: rewriter.new.arith(Arith::Add, &[self.start, position]), lanes, count: None };
        let (reached, gives_up) = {
            let mut lanes = Lanes::new(self.vectoriser, rewriter, self.body, strip, partials);
            lanes.hopefully(hopeful, position, partials)
        };
        let region = rewriter.new.close(&[&reached[..], &[gives_up]].concat());
        let form = Control::For(For { exits_early: true, ..For::default() });
        let operands = [&[start, end, step, start], seeds].concat();
        let results = rewriter.new.push_with_regions(form, &operands, &[region], &types);
        (results[0], results[1..].to_vec())
    }

    fn halved(&self, builder: &mut Builder, partials: &[Value]) -> Vec<Value> {
        let halve =
            |(reduction, &partial): (&Reduction, _)| reduction.halve(builder, partial, self.schedule.lanes);
        let states = partials[self.body.reductions.len()..].iter().copied();
        self.body.reductions.iter().zip(partials).map(halve).chain(states).collect()
    }

    /// A loop with fewer iterations than one vector.
    fn short(&mut self, rewriter: &mut Rewriter, initial: &[Value], leftover: Leftover) -> Vec<Value> {
        let zero = rewriter.new.index(0);
        if leftover == Leftover::Scalar {
            return self.scalar(rewriter, zero, initial);
        }
        let partials = self.seeds(&mut rewriter.new, initial, self.schedule.lanes);
        self.leftover(rewriter, leftover, zero, &partials, initial)
    }

    /// Does what is left after `done`, which is less than one vector, and gives the loop's results.
    fn leftover(
        &mut self,
        rewriter: &mut Rewriter,
        how: Leftover,
        done: Value,
        partials: &[Value],
        initial: &[Value],
    ) -> Vec<Value> {
        if how == Leftover::Scalar {
            let so_far = self.finish(&mut rewriter.new, partials, initial);
            return self.scalar(rewriter, done, &so_far);
        }
        let remains = rewriter.new.arith(Arith::Lt, &[done, self.trips]);
        let partials = Builder::if_else_in(rewriter, remains, |rewriter, remains| {
            if remains { self.masked(rewriter, done, partials) } else { partials.to_vec() }
        });
        self.finish(&mut rewriter.new, &partials, initial)
    }

    fn masked(&mut self, rewriter: &mut Rewriter, position: Value, partials: &[Value]) -> Vec<Value> {
        let lanes = self.schedule.lanes;
        let count = rewriter.new.arith(Arith::Sub, &[self.trips, position]);
        let next = self.strip(rewriter, position, lanes, Some(count), partials);
        choose_first(&mut rewriter.new, count, &next, partials)
    }

    /// The fewest vectors, up to so many, that hold the iterations from `position` on.
    fn fitted(
        &mut self,
        rewriter: &mut Rewriter,
        position: Value,
        vectors: u32,
        partials: &[Value],
    ) -> Vec<Value> {
        let (lanes, builder) = (self.schedule.lanes, &mut rewriter.new);
        let count = builder.arith(Arith::Sub, &[self.trips, position]);
        let needs_fewer = if vectors > 1 {
            builder.arith_with(Arith::Le, count, (lanes * (vectors - 1)).into())
        } else {
            builder.boolean(false)
        };
        Builder::if_else_in(rewriter, needs_fewer, |rewriter, needs_fewer| {
            if needs_fewer {
                return self.fitted(rewriter, position, vectors - 1, partials);
            }
            let initial = rewriter.get_all(&self.body.function[self.body.op].operands[3..]);
            let seeds = self.seeds(&mut rewriter.new, &initial, lanes * vectors);
            let next = self.strip(rewriter, position, lanes * vectors, Some(count), &seeds);
            let builder = &mut rewriter.new;
            let gained = choose_first(builder, count, &next, &seeds);
            let join = |((reduction, &partial), gained): ((&Reduction, &Value), Value)| {
                (0..vectors).fold(partial, |partial, vector| {
                    let part = builder.slice(gained, vector * lanes, lanes);
                    reduction.join(builder, [partial, part])
                })
            };
            self.body.reductions.iter().zip(partials).zip(gained).map(join).collect()
        })
    }

    fn overlapped(&mut self, rewriter: &mut Rewriter, position: Value, partials: &[Value]) -> Vec<Value> {
        let lanes = self.schedule.lanes;
        let last = rewriter.new.arith_with(Arith::Sub, self.trips, lanes.into());
        let moved = rewriter.new.arith(Arith::Min, &[position, last]);
        let next = self.strip(rewriter, moved, lanes, None, partials);
        let repeated = rewriter.new.arith(Arith::Sub, &[position, moved]);
        choose_first(&mut rewriter.new, repeated, partials, &next)
    }

    fn scalar(&mut self, rewriter: &mut Rewriter, done: Value, carried: &[Value]) -> Vec<Value> {
        repeat(rewriter, [done, self.trips], 1, carried, |rewriter, position, carried| {
            let index = rewriter.new.arith(Arith::Add, &[self.start, position]);
            rewriter.inline(self.body.region, &[&[index], carried].concat(), self.vectoriser)
        })
    }

    pub(super) fn strip(
        &mut self,
        rewriter: &mut Rewriter,
        position: Value,
        lanes: u32,
        count: Option<Value>,
        partials: &[Value],
    ) -> Vec<Value> {
        let first = rewriter.new.arith(Arith::Add, &[self.start, position]);
        widen(self.vectoriser, rewriter, self.body, Strip { first, lanes, count }, partials)
    }

    pub(super) fn seeds(&self, builder: &mut Builder, initial: &[Value], lanes: u32) -> Vec<Value> {
        let seed = |(reduction, &initial): (&Reduction, &Value)| {
            let seed = reduction.seed(builder, initial);
            builder.splat(seed, lanes)
        };
        let mut seeds: Vec<Value> = self.body.reductions.iter().zip(initial).map(seed).collect();
        for (scan, &initial) in self.body.scans.iter().zip(&initial[seeds.len()..]) {
            seeds.extend(scan.seeds(builder, initial, self.schedule.lanes));
        }
        seeds
    }

    fn finish(&self, builder: &mut Builder, partials: &[Value], initial: &[Value]) -> Vec<Value> {
        let (Body { reductions, scans, .. }, values) = (self.body, partials.iter().zip(initial));
        let mut results: Vec<Value> = reductions
            .iter()
            .zip(values)
            .map(|(reduction, (&partial, &initial))| reduction.finish(builder, partial, initial))
            .collect();
        let goes_on = self.schedule.tail == Tail::Separate(Leftover::Scalar);
        let done = if goes_on { builder.index(0) } else { self.trips };
        for (scan, state) in scans.iter().zip(scans::states(builder, scans, &partials[reductions.len()..])) {
            let is_needed =
                goes_on || self.vectoriser.uses[self.body.function[self.body.op].results[results.len()]] > 0;
            results.push(if is_needed {
                scan.finish(builder, state[0], done)
            } else {
                initial[results.len()]
            });
        }
        results
    }
}

const ENDLESS: i64 = 1 << 62;

/// How many integers lie from `start`, or 0, to below `end`, which are old operands of `op`. Counts that
/// no loop could ever finish are cut short, so that positions have room to step.
pub fn trip_count(
    vectoriser: &Vectoriser,
    rewriter: &mut Rewriter,
    op: Op,
    start: Option<Value>,
    end: Value,
) -> Value {
    let range = length(vectoriser.facts, op, start, end);
    let (start, end) = (start.map(|start| rewriter.get(start)), rewriter.get(end));
    let builder = &mut rewriter.new;
    if let Some(count) = range.as_point() {
        return builder.index(count.clamp(0, ENDLESS.into()) as i64);
    }
    let start = start.unwrap_or_else(|| builder.index(0));
    let end = if range.low >= 0 { end } else { builder.arith(Arith::Max, &[start, end]) };
    let count = builder.arith(Arith::Sub, &[end, start]);
    if range.high <= ENDLESS.into() { count } else { cut_short(builder, count) }
}

/// A count that is taken as unsigned, or else one that no loop could finish and that sums do not wrap on.
pub fn cut_short(builder: &mut Builder, count: Value) -> Value {
    let count = builder.cast(count, Scalar::U64);
    let count = builder.arith_with(Arith::Min, count, ENDLESS);
    builder.cast(count, Scalar::I64)
}

/// Bounds on `end - start`, which may be negative.
pub fn length(facts: &Facts, op: Op, start: Option<Value>, end: Value) -> Interval {
    let start = start.map(|start| facts.exact(start, op)).unwrap_or_default();
    facts.poly_bounds(&(facts.exact(end, op) - &start), op)
}

pub fn round_down(builder: &mut Builder, count: Value, power_of_two: u32) -> Value {
    builder.arith_with(Arith::And, count, -i64::from(power_of_two))
}

/// For each pair of vectors, the lanes of the first below `count` and those of the second from there on.
pub fn choose_first(builder: &mut Builder, count: Value, below: &[Value], above: &[Value]) -> Vec<Value> {
    let choose = |(&below, &above): (&Value, &Value)| {
        let mask = builder.value(Vector::FirstLanes, &[count], builder.ty(below).of(Scalar::Bool));
        builder.select(mask, below, above)
    };
    below.iter().zip(above).map(choose).collect()
}

/// A loop over `[from, to]`, or just its body, or nothing, if constants show that it runs once or never.
pub fn repeat(
    rewriter: &mut Rewriter,
    [from, to]: [Value; 2],
    step: u32,
    initial: &[Value],
    body: impl FnOnce(&mut Rewriter, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let length =
        rewriter.new.integer(from).zip(rewriter.new.integer(to)).map(|(from, to)| to.saturating_sub(from));
    if from == to || length.is_some_and(|length| length <= 0) {
        return initial.to_vec();
    }
    if length.is_some_and(|length| length <= step.into()) {
        return body(rewriter, from, initial);
    }
    let step = rewriter.new.index(step.into());
    Builder::for_loop_in(rewriter, [from, to, step], initial, body)
}
