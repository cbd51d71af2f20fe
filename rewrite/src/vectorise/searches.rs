//! Runs a [`Quest`] in lanes. They only find the iteration, which then runs by itself.
//!
//! In a contest each lane keeps its best key, and roughly where that was. The best of those keys is then
//! searched for from there. A quest for the last iteration goes through the same steps from the far end.

use nc_dialects::{
    Arith, Builder, Control, Detail, For, FpModel, Op, RegionRole, Rewriter, Scalar, Type, Value, Vector,
};

use super::alignment::{misalignment, worth_aligning};
use super::body::Body;
use super::carried::{Contest, Looped, Nan, Quest};
use super::lanes::{Strip, both};
use super::scans::Join;
use super::schedule::{self, Schedule, Tail};
use super::strips::{repeat, round_down, trip_count};
use super::widen::widen;
use super::{Vectoriser, verdicts};

/// Reads that would take so many times as long where they fall are moved to where they are aligned.
const WORTH_ALIGNING: f32 = 1.4;

/// Replaces a `For` op, if it is a quest.
pub fn emit(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> bool {
    let Some(quest) = Looped::of(vectoriser.facts, op).and_then(|looped| Quest::of(&looped)) else {
        return false;
    };
    let planned = Body::computing(rewriter.old, vectoriser.facts, op, quest.criteria()).and_then(|body| {
        Ok((schedule::for_quest(vectoriser, rewriter, &body, quest.contest.is_some())?, body))
    });
    let (schedule, body) = match planned {
        Ok(planned) => planned,
        Err(obstacle) => {
            vectoriser.one_at_a_time(rewriter, op, &obstacle);
            return true;
        }
    };
    let detail =
        Detail::Search { extreme: quest.contest.map(|(contest, _)| contest.extreme), is_last: quest.is_last };
    vectoriser.record(rewriter, op, Ok(verdicts::searched(vectoriser.facts, &body, schedule, detail)));
    let data = &rewriter.old[op];
    let (start, initial) = (rewriter.get(data.operands[0]), rewriter.get_all(&data.operands[3..]));
    let trips = trip_count(vectoriser, rewriter, op, Some(data.operands[0]), data.operands[1]);
    let is_long = if schedule.tail == Tail::Masked {
        rewriter.new.boolean(true)
    } else {
        let lanes = rewriter.new.index(schedule.lanes.into());
        rewriter.new.arith(Arith::Le, &[lanes, trips])
    };
    let mut search = Search { vectoriser, body: &body, quest: &quest, schedule, start, trips, initial };
    let results = Builder::if_else_in(rewriter, is_long, |rewriter, is_long| match quest.contest {
        _ if !is_long => search.scalar(rewriter),
        Some((contest, slot)) => search.contest(rewriter, contest, slot),
        None => {
            let from = search.skip(rewriter);
            let found = search.find(rewriter, from, None);
            search.run_alone(rewriter, found)
        }
    });
    rewriter.set_all(&data.results, &results);
    true
}

/// *Offsets* count iterations from the loop's start, and *positions* from the end at which the search begins.
struct Search<'a, 'v> {
    vectoriser: &'a mut Vectoriser<'v>,
    body: &'a Body<'a>,
    quest: &'a Quest,
    schedule: Schedule,
    start: Value,
    trips: Value,
    initial: Vec<Value>,
}

/// What a strip shows.
struct Sight {
    /// That of lane 0.
    offset: Value,
    /// The lanes that are real and pass the guards, unless all do.
    passes: Option<Value>,
    keys: Option<Value>,
}

impl Search<'_, '_> {
    fn scalar(&mut self, rewriter: &mut Rewriter) -> Vec<Value> {
        rewriter.copy(self.body.op, self.vectoriser);
        rewriter.get_all(&rewriter.old[self.body.op].results)
    }

    /// The loop's results, given the offset of the iteration, or the number of trips if there is none.
    fn run_alone(&mut self, rewriter: &mut Rewriter, offset: Value) -> Vec<Value> {
        let exists = rewriter.new.arith(Arith::Lt, &[offset, self.trips]);
        Builder::if_else_in(rewriter, exists, |rewriter, exists| {
            if !exists {
                return self.initial.clone();
            }
            let index = rewriter.new.arith(Arith::Add, &[self.start, offset]);
            let arguments = [&[index], &self.initial[..]].concat();
            rewriter.inline(self.body.region, &arguments, self.vectoriser)[..self.initial.len()].to_vec()
        })
    }

    /// Looks at so many vectors. A single one may reach past the last iteration, and is then masked or moved.
    fn look(&mut self, rewriter: &mut Rewriter, position: Value, vectors: u32) -> Sight {
        let (lanes, builder) = (self.schedule.lanes * vectors, &mut rewriter.new);
        let is_masked = vectors == 1 && self.schedule.tail == Tail::Masked;
        let count = is_masked.then(|| builder.arith(Arith::Sub, &[self.trips, position]));
        let last = builder.arith_with(Arith::Sub, self.trips, lanes.into());
        let stays = vectors > 1 || is_masked && !self.quest.is_last;
        let moved = if stays { position } else { builder.arith(Arith::Min, &[position, last]) };
        let offset = if self.quest.is_last { builder.arith(Arith::Sub, &[last, moved]) } else { moved };
        let first = builder.arith(Arith::Add, &[self.start, offset]);
        let criteria = widen(self.vectoriser, rewriter, self.body, Strip { first, lanes, count }, &[]);
        let builder = &mut rewriter.new;
        builder.model = FpModel::default();
        let mut passes =
            count.map(|count| builder.value(Vector::FirstLanes, &[count], Scalar::Bool.by(lanes)));
        for (guard, &mask) in self.quest.guards.iter().zip(&criteria) {
            let holds = if guard.truth { mask } else { builder.arith(Arith::Not, &[mask]) };
            passes = both(builder, passes, Some(holds));
        }
        Sight { offset, passes, keys: criteria.get(self.quest.guards.len()).copied() }
    }

    /// Passes over unrolled strips in which no lane passes the guards, and gives the position reached.
    fn skip(&mut self, rewriter: &mut Rewriter) -> Value {
        let (Schedule { lanes, unroll, .. }, zero) = (self.schedule, rewriter.new.index(0));
        if unroll == 1 {
            return zero;
        }
        let [head, end] = self.unrolled(rewriter);
        let mut pass_over = |rewriter: &mut Rewriter, range: [Value; 2], vectors: u32| {
            until(rewriter, range, lanes * vectors, |rewriter, position| {
                let passes = self.look(rewriter, position, vectors).passes.expect("it has guards");
                (passes, Box::new(move |_| position))
            })
        };
        let reached = if head == zero { zero } else { pass_over(rewriter, [zero, head], 1) };
        let is_clear = rewriter.new.arith(Arith::Eq, &[reached, head]);
        Builder::if_else_in(rewriter, is_clear, |rewriter, is_clear| {
            vec![if is_clear { pass_over(rewriter, [head, end], unroll) } else { zero }]
        })[0]
    }

    /// The positions between which unrolled strips run. Looking twice does no harm, so after one vector they
    /// start where an array is aligned, and none of its reads straddles two lines of the cache.
    fn unrolled(&mut self, rewriter: &mut Rewriter) -> [Value; 2] {
        let (Schedule { lanes, unroll, .. }, zero) = (self.schedule, rewriter.new.index(0));
        if unroll == 1 {
            return [zero; 2];
        }
        let head = self.misalignment(rewriter).unwrap_or(zero);
        let builder = &mut rewriter.new;
        let is_short = builder.arith_with(Arith::Lt, self.trips, (2 * lanes * unroll).into());
        let head = builder.select(is_short, zero, head);
        let rest = builder.arith(Arith::Sub, &[self.trips, head]);
        let whole = round_down(builder, rest, lanes * unroll);
        [head, builder.arith(Arith::Add, &[head, whole])]
    }

    /// How many positions come before the first at which the first contiguous read is aligned.
    fn misalignment(&mut self, rewriter: &mut Rewriter) -> Option<Value> {
        let (lanes, is_last) = (self.schedule.lanes, self.quest.is_last);
        let group = worth_aligning(self.vectoriser, self.body, lanes, WORTH_ALIGNING).next()?;
        let last = rewriter.new.arith_with(Arith::Sub, self.trips, 1);
        let first = if is_last { rewriter.new.arith(Arith::Add, &[self.start, last]) } else { self.start };
        Some(misalignment(rewriter, self.body, group, first, !is_last, lanes))
    }

    /// The offset of the first iteration from a position on that passes the guards and has the `wanted` key.
    fn find(&mut self, rewriter: &mut Rewriter, from: Value, wanted: Option<Value>) -> Value {
        let (lanes, is_last) = (self.schedule.lanes, self.quest.is_last);
        let bytes = (self.vectoriser.target.vector_bytes / lanes).min(4);
        until(rewriter, [from, self.trips], lanes, |rewriter, position| {
            let Sight { offset, passes, keys } = self.look(rewriter, position, 1);
            let builder = &mut rewriter.new;
            let matches = keys.zip(wanted).map(|(keys, wanted)| {
                let wanted = builder.splat(wanted, lanes);
                builder.arith(Arith::Eq, &[keys, wanted])
            });
            let hits = both(builder, passes, matches).expect("a quest has criteria");
            let locate = move |builder: &mut Builder| {
                let numbers = builder.lanes(counter(bytes), (0..lanes.into()).collect::<Vec<u64>>());
                let lane = among(builder, hits, numbers, if is_last { Arith::Max } else { Arith::Min });
                builder.arith(Arith::Add, &[offset, lane])
            };
            (hits, Box::new(locate))
        })
    }

    fn contest(&mut self, rewriter: &mut Rewriter, contest: Contest, slot: usize) -> Vec<Value> {
        let first = self.initial[slot];
        let (peak, from) = self.peak(rewriter, contest, first);
        let builder = &mut rewriter.new;
        // One comparison cannot follow a NaN that does not simply lose.
        let is_spoilt = if contest.nan == Nan::Loses {
            builder.boolean(false)
        } else {
            builder.arith(Arith::Ne, &[peak, peak])
        };
        let wins = Contest { nan: Nan::Loses, ..contest }.wins(builder, first, peak);
        // Only a zero can differ from a key that equals it.
        let says_all = if self.initial.len() == 1 {
            let zero = builder.bits(builder.ty(peak), 0);
            builder.arith(Arith::Ne, &[peak, zero])
        } else {
            builder.boolean(false)
        };
        Builder::if_else_in(rewriter, is_spoilt, |rewriter, is_spoilt| {
            if is_spoilt {
                return self.scalar(rewriter);
            }
            let mut results = Builder::if_else_in(rewriter, says_all, |rewriter, says_all| {
                if says_all {
                    return vec![peak];
                }
                let from = rewriter.new.select(wins, from, self.trips);
                let found = self.find(rewriter, from, Some(peak));
                self.run_alone(rewriter, found)
            });
            if contest.nan == Nan::Spoils {
                results[slot] = peak;
            }
            results
        })
    }

    /// The best of the keys and the first incumbent, and a position before which no key equals that.
    fn peak(&mut self, rewriter: &mut Rewriter, contest: Contest, first: Value) -> (Value, Value) {
        let [head, done] = self.unrolled(rewriter);
        let (Schedule { lanes, unroll, .. }, builder) = (self.schedule, &mut rewriter.new);
        let scalar = builder.ty(first).scalar;
        let is_picked = scalar.is_float() && contest.nan == Nan::Loses;
        let join = if is_picked { Join::Pick(contest.extreme) } else { Join::Op(contest.extreme) };
        let (mark, raises) =
            (counter(scalar.bytes()), Contest { takes_ties: false, nan: Nan::Loses, ..contest });
        let (trips, coarseness) = (self.trips, coarseness(builder, self.trips, mark));
        let mut round = |rewriter: &mut Rewriter, position: Value, vectors: u32, state: &[Value]| {
            let Sight { passes, keys, .. } = self.look(rewriter, position, vectors);
            let (keys, builder) = (keys.expect("a contest has keys"), &mut rewriter.new);
            let harmless = builder.splat(first, lanes * vectors);
            let keys = passes.map_or(keys, |passes| builder.select(passes, keys, harmless));
            let top = if is_picked && vectors > 1 {
                // A pick keeps an earlier NaN, so no key may come first.
                (0..vectors).fold(builder.splat(first, lanes), |top, vector| {
                    let keys = builder.slice(keys, vector * lanes, lanes);
                    join.apply(builder, top, keys)
                })
            } else {
                join.halve(builder, keys, lanes)
            };
            let here = builder.arith(Arith::Shr, &[position, coarseness]);
            let here = builder.cast(here, mark);
            let (is_raised, here) = (raises.wins(builder, state[0], top), builder.splat(here, lanes));
            vec![join.apply(builder, state[0], top), builder.select(is_raised, here, state[1])]
        };
        let builder = &mut rewriter.new;
        let (zero, seeds) = (builder.index(0), [builder.splat(first, lanes), builder.int(mark.by(lanes), 0)]);
        let mut state = seeds.to_vec();
        for (range, vectors) in [([zero, head], 1), ([head, done], unroll), ([done, trips], 1)] {
            state = repeat(rewriter, range, lanes * vectors, &state, |rewriter, position, state| {
                round(rewriter, position, vectors, state)
            });
        }
        let builder = &mut rewriter.new;
        builder.model = FpModel::default();
        let peak = join.halve(builder, state[0], 1);
        let peaks = builder.splat(peak, lanes);
        let has_peak = builder.arith(Arith::Eq, &[state[0], peaks]);
        let earliest = among(builder, has_peak, state[1], Arith::Min);
        (peak, builder.arith(Arith::Shl, &[earliest, coarseness]))
    }
}

/// What a strip gives if some lane of its mask is true.
type Outcome = Box<dyn Fn(&mut Builder) -> Value>;

/// Runs strips until the mask of one has a true lane. Gives the outcome of that, or else the end.
fn until(
    rewriter: &mut Rewriter,
    [from, end]: [Value; 2],
    step: u32,
    strip: impl FnOnce(&mut Rewriter, Value) -> (Value, Outcome),
) -> Value {
    let step = rewriter.new.index(step.into());
    let position = rewriter.new.open(RegionRole::Loop, &[Type::I64; 2])[0];
    let ((mask, outcome), builder) = (strip(rewriter, position), &mut rewriter.new);
    let stops = builder.value(Vector::Any, &[mask], Type::BOOL);
    let stops = builder.arith(Arith::Rarely, &[stops]);
    let given = builder.if_else(stops, |builder, stops| vec![if stops { outcome(builder) } else { end }]);
    let region = builder.close(&[given[0], stops]);
    let form = Control::For(For { exits_early: true, ..For::default() });
    builder.push_with_regions(form, &[from, end, step, end], &[region], &[Type::I64])[0]
}

/// The type of this size whose `min` and `max` the most targets have.
fn counter(bytes: u32) -> Scalar {
    Scalar::integer(8 * bytes, bytes > 1)
}

/// The least or the greatest of the numbers in the lanes of a mask, as an `i64`. None is negative.
fn among(builder: &mut Builder, mask: Value, numbers: Value, extreme: Arith) -> Value {
    let (join, ty) = (Join::Op(extreme), builder.ty(numbers));
    let nothing = if extreme == Arith::Max { builder.int(ty, 0) } else { join.identity(builder, ty) };
    let chosen = builder.select(mask, numbers, nothing);
    let found = join.halve(builder, chosen, 1);
    builder.cast(found, Scalar::I64)
}

/// How far to shift a position right for it to fit a `mark`.
fn coarseness(builder: &mut Builder, trips: Value, mark: Scalar) -> Value {
    if mark.bits() == 64 {
        return builder.index(0);
    }
    let excess = builder.arith_with(Arith::Shr, trips, (mark.bits() - u32::from(mark.is_signed())).into());
    let (zeros, all) = (builder.arith(Arith::LeadingZeros, &[excess]), builder.index(64));
    builder.arith(Arith::Sub, &[all, zeros])
}
