//! Lowers `Reduce`, keeping its fixed order on every target.
//!
//! The partial results are the lanes of one wide vector. Halving joins lanes that lie half a vector
//! apart, so it gives the same total however that vector is rotated. The code therefore rotates it
//! freely, to keep in lane 0 the partial result that the next term belongs to.

use nc_dialects::{
    Access, Arith, Builder, Memory, Obstacle, Op, Provision, Rewriter, Scalar, Space, Type, Value, Vector,
    partial_sums,
};

use super::body::Body;
use super::lanes::{Strip, one_if_idle};
use super::reductions::Reduction;
use super::scans::Join;
use super::strips::{choose_first, repeat, round_down, trip_count};
use super::widen::widen;
use super::{Vectoriser, verdicts};

/// The partial results' place on the stack is apart from every array.
const BUFFER: Access = Access { space: Space::SPILL, offset: 0 };

pub fn emit(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op, combine: Arith) {
    let data = &rewriter.old[op];
    let counts: Vec<Value> =
        data.operands.iter().map(|&count| trip_count(vectoriser, rewriter, op, None, count)).collect();
    let seeds: Vec<Value> = data
        .results
        .iter()
        .map(|&total| {
            let ty = rewriter.old.ty(total);
            let seed = seed(&mut rewriter.new, combine, ty, &counts);
            rewriter.new.splat(seed, partial_sums(ty.scalar) as u32)
        })
        .collect();
    let reduction = Reduction { join: Join::Op(combine), model: data.model, span: data.span, updates: 1 };
    let types = rewriter.new.types(&seeds);
    let body = match types.split_first() {
        Some((first, rest)) if rest.iter().all(|ty| ty == first) => {
            Body::of(rewriter.old, vectoriser.facts, op)
        }
        _ => Err(Obstacle::at(rewriter.old, op, "its terms differ in type")),
    };
    let fate = body.as_ref().map(|body| {
        let lanes = register_lanes(vectoriser, types[0]);
        verdicts::ordered(vectoriser.facts, body, types[0].lanes, lanes)
    });
    vectoriser.record(rewriter, op, fate);
    let body = body.ok();
    let mut sum = Ordered { vectoriser, op, reduction, body, counts };
    let partials = sum.axis(rewriter, &[], &seeds);
    let totals: Vec<Value> =
        partials.into_iter().map(|partials| reduction.halve(&mut rewriter.new, partials, 1)).collect();
    rewriter.set_all(&data.results, &totals);
}

/// How many of these partial results one register holds.
fn register_lanes(vectoriser: &Vectoriser, partials: Type) -> u32 {
    vectoriser.target.lanes(partials.scalar.bytes()).min(partials.lanes)
}

/// A partial result with no terms yet. -0 adds nothing even to -0, but an empty sum is +0.
pub fn seed(builder: &mut Builder, combine: Arith, ty: Type, counts: &[Value]) -> Value {
    let mut seed = builder.bits(ty, combine.identity(ty.scalar).expect("sums and products have an identity"));
    if combine == Arith::Add && builder.model.has(Provision::Rounding) {
        // When rounding down it is +0 that adds nothing, and only then is 1 - 1 negative.
        let one = builder.float(ty, 1.0);
        let zero = builder.arith(Arith::Sub, &[one, one]);
        seed = builder.arith(Arith::Neg, &[zero]);
    }
    for &count in counts.iter().filter(|_| combine == Arith::Add) {
        let (is_empty, zero) = (builder.arith_with(Arith::Le, count, 0), builder.float(ty, 0.0));
        seed = builder.select(is_empty, zero, seed);
    }
    seed
}

struct Ordered<'a, 'v> {
    vectoriser: &'a mut Vectoriser<'v>,
    op: Op,
    reduction: Reduction,
    /// Present if the terms of a row can be computed in lanes.
    body: Option<Body<'a>>,
    counts: Vec<Value>,
}

impl Ordered<'_, '_> {
    /// Takes in all the terms whose first indices are `outer`.
    fn axis(&mut self, rewriter: &mut Rewriter, outer: &[Value], partials: &[Value]) -> Vec<Value> {
        let count = self.counts[outer.len()];
        if outer.len() + 1 < self.counts.len() {
            let zero = rewriter.new.index(0);
            return repeat(rewriter, [zero, count], 1, partials, |rewriter, index, partials| {
                self.axis(rewriter, &[outer, &[index]].concat(), partials)
            });
        }
        let (partials, period) = match &self.body {
            Some(body) => {
                rewriter.set_all(&body.function[body.region].parameters[..outer.len()], outer);
                let ty = rewriter.new.ty(partials[0]);
                let lanes = register_lanes(self.vectoriser, ty);
                (
                    Row { vectoriser: self.vectoriser, body, reduction: self.reduction, lanes }
                        .emit(rewriter, count, partials),
                    Some(lanes),
                )
            }
            None => (self.scalar_row(rewriter, outer, count, partials), None),
        };
        if outer.is_empty() {
            return partials;
        }
        let builder = &mut rewriter.new;
        let realign = |partial| {
            let period = period.unwrap_or(builder.ty(partial).lanes);
            let amount = builder.arith_with(Arith::And, count, (period - 1).into());
            rotate(builder, partial, amount)
        };
        partials.into_iter().map(realign).collect()
    }

    /// One term at a time, with the partial results in memory. It leaves them unrotated.
    fn scalar_row(
        &mut self,
        rewriter: &mut Rewriter,
        outer: &[Value],
        count: Value,
        partials: &[Value],
    ) -> Vec<Value> {
        let types = rewriter.new.types(partials);
        let buffers: Vec<Value> = partials.iter().map(|&partial| spill(&mut rewriter.new, partial)).collect();
        let zero = rewriter.new.index(0);
        repeat(rewriter, [zero, count], 1, &[], |rewriter, index, _| {
            let terms = rewriter.inline(
                rewriter.old[self.op].regions[0],
                &[outer, &[index]].concat(),
                self.vectoriser,
            );
            let builder = &mut rewriter.new;
            for ((term, &buffer), ty) in terms.into_iter().zip(&buffers).zip(&types) {
                let lane = builder.arith_with(Arith::And, index, (ty.lanes - 1).into());
                let address = lane_address(builder, buffer, *ty, lane);
                let partial = builder.value(Memory::Read(BUFFER), &[address], ty.scalar);
                let partial = self.reduction.join(builder, [partial, term]);
                builder.statement(Memory::Write(BUFFER), &[partial, address]);
            }
            Vec::new()
        });
        buffers
            .into_iter()
            .zip(types)
            .map(|(buffer, ty)| rewriter.new.value(Memory::Read(BUFFER), &[buffer], ty))
            .collect()
    }
}

/// The terms along the last axis, in lanes.
struct Row<'a, 'v> {
    vectoriser: &'a mut Vectoriser<'v>,
    body: &'a Body<'a>,
    reduction: Reduction,
    /// The partial results in one register.
    lanes: u32,
}

impl Row<'_, '_> {
    /// A term for every partial result at a time, then a register's worth, then a masked register.
    /// It leaves them rotated by all but the masked terms.
    fn emit(&mut self, rewriter: &mut Rewriter, count: Value, partials: &[Value]) -> Vec<Value> {
        let mut done = rewriter.new.index(0);
        let mut partials = partials.to_vec();
        for lanes in [rewriter.new.ty(partials[0]).lanes, self.lanes] {
            let end = round_down(&mut rewriter.new, count, lanes);
            partials = repeat(rewriter, [done, end], lanes, &partials, |rewriter, first, partials| {
                self.take(rewriter, Strip { first, lanes, count: None }, partials)
            });
            done = end;
        }
        let left = rewriter.new.arith_with(Arith::And, count, (self.lanes - 1).into());
        let remains = rewriter.new.arith_with(Arith::Ne, left, 0);
        let last = Strip { first: done, lanes: self.lanes, count: Some(left) };
        Builder::if_else_in(rewriter, remains, |rewriter, remains| {
            if remains { self.take(rewriter, last, &partials) } else { partials.clone() }
        })
    }

    /// Joins a strip of terms to the first partial results. After a whole strip, those move to the back.
    fn take(&mut self, rewriter: &mut Rewriter, strip: Strip, partials: &[Value]) -> Vec<Value> {
        let terms = widen(self.vectoriser, rewriter, self.body, strip, &[]);
        let builder = &mut rewriter.new;
        let take = |(&partial, term): (&Value, Value)| {
            let all = builder.ty(partial).lanes;
            let front = builder.slice(partial, 0, strip.lanes);
            let mut operands = [front, term];
            if let Some(count) = strip.count.filter(|_| self.reduction.model.has(Provision::Flags)) {
                let active = builder.value(Vector::FirstLanes, &[count], Scalar::Bool.by(strip.lanes));
                operands = operands.map(|operand| one_if_idle(builder, active, operand));
            }
            let joined = self.reduction.join(builder, operands);
            let (new, rest) = (all..all + strip.lanes, strip.lanes..all);
            match strip.count {
                _ if strip.lanes == all && strip.count.is_none() => joined,
                None => builder.permute(&[partial, joined], rest.chain(new)),
                Some(count) => {
                    let joined = choose_first(builder, count, &[joined], &[front])[0];
                    builder.permute(&[partial, joined], new.chain(rest))
                }
            }
        };
        partials.iter().zip(terms).map(take).collect()
    }
}

/// Moves lane `amount` to lane 0, and the rest round with it.
fn rotate(builder: &mut Builder, vector: Value, amount: Value) -> Value {
    let ty = builder.ty(vector);
    if let Some(amount) = builder.integer(amount) {
        return builder.permute(&[vector], (0..ty.lanes).map(|lane| (lane + amount as u32) % ty.lanes));
    }
    let twice = builder.permute(&[vector], (0..ty.lanes).chain(0..ty.lanes));
    let buffer = spill(builder, twice);
    let address = lane_address(builder, buffer, ty, amount);
    builder.value(Memory::Read(BUFFER), &[address], ty)
}

/// The lane of a vector whose number is known only at run time.
pub fn lane_at(builder: &mut Builder, vector: Value, lane: Value) -> Value {
    if let Some(lane) = builder.integer(lane) {
        return builder.extract(vector, lane as u32);
    }
    let (ty, buffer) = (builder.ty(vector), spill(builder, vector));
    let address = lane_address(builder, buffer, ty, lane);
    builder.value(Memory::Read(BUFFER), &[address], ty.scalar)
}

fn spill(builder: &mut Builder, vector: Value) -> Value {
    let buffer = builder.value(Memory::Stack(builder.ty(vector).bytes()), &[], Type::I64);
    builder.statement(Memory::Write(BUFFER), &[vector, buffer]);
    buffer
}

fn lane_address(builder: &mut Builder, buffer: Value, ty: Type, lane: Value) -> Value {
    let offset = builder.arith_with(Arith::Mul, lane, ty.scalar.bytes().into());
    builder.arith(Arith::Add, &[buffer, offset])
}
