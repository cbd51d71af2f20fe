//! Lets a reduction keep the layout of its data.
//!
//! A loop that adds `even(x) * even(y) + odd(x) * odd(y)` to an accumulator may as well add up the even
//! and the odd products side by side, and part them once at its end. Interleaving the terms gives the
//! e-graph a permute that cancels those of the data. To keep its size, the accumulator then holds fewer
//! partial sums of each term, which is sound where the code after the loop folds them together anyway.

use nc_dialects::{
    Arith, Builder, Control, Function, Kind, Op, Provision, RegionRole, Rewrite, Rewriter, Value, Vector,
    rebuild,
};
use rustc_hash::FxHashMap;

use super::indices;
use crate::dce;
use crate::sums::{Sums, Term};

/// `None` if no accumulator gains by it.
pub fn interleave_accumulators(function: &Function) -> Option<Function> {
    let ops = function.ops_within(function.body);
    let halvings: FxHashMap<Value, Op> =
        ops.iter().filter_map(|&op| Some((halved(function, op)?, op))).collect();
    if halvings.is_empty() {
        return None;
    }
    let sums = Sums::new(function);
    let mut pass = Interleave::default();
    for &op in ops.iter().filter(|&&op| matches!(function[op].kind, Kind::Control(Control::For(_)))) {
        let positions = 0..function[op].results.len();
        let found: Vec<Accumulator> =
            positions.filter_map(|position| Accumulator::new(&sums, &halvings, op, position)).collect();
        if !found.is_empty() {
            pass.loops.insert(op, found);
        }
    }
    (!pass.loops.is_empty()).then(|| dce(&rebuild(function, &mut pass)))
}

/// The vector whose two halves an op adds.
fn halved(function: &Function, op: Op) -> Option<Value> {
    let data = &function[op];
    let halves = data.operands.iter().filter(|_| data.kind == Arith::Add.into());
    let halves: Vec<_> = halves.map(|&half| function.producer(half)).collect::<Option<_>>()?;
    let whole = *halves.first()?.operands.first()?;
    let lanes = [indices(halves[0])?, indices(halves[1])?].concat();
    let is_whole = lanes.into_iter().eq(0..function.ty(whole).lanes);
    (is_whole && halves.iter().all(|half| half.operands[..] == [whole])).then_some(whole)
}

struct Accumulator {
    /// Among the values that the loop carries.
    position: usize,
    /// What each iteration adds, in the order of the data.
    terms: Vec<Term>,
    /// The op after the loop that has folded the lanes, by a factor of at least the number of terms.
    folded: Op,
}

impl Accumulator {
    fn new(sums: &Sums, halvings: &FxHashMap<Value, Op>, op: Op, position: usize) -> Option<Accumulator> {
        let function = sums.function;
        let body = &function[function[op].regions[0]];
        let (carried, next) = (body.parameters[1 + position], body.yields[position]);
        let mut terms =
            sums.terms(sums.root(next).filter(|_| sums.uses[carried] == 1 && sums.uses[next] == 1)?);
        terms.remove(terms.iter().position(|term| term.value == carried && !term.is_negative)?);
        let stride = terms.len() as u32;
        terms.sort_by_key(|term| member(function, term.value, stride));
        let (source, _) =
            member(function, terms.first()?.value, stride).filter(|_| stride.is_power_of_two())?;
        if !terms
            .iter()
            .zip(0..)
            .all(|(term, offset)| member(function, term.value, stride) == Some((source, offset)))
        {
            return None;
        }
        let halve = |&(partials, _): &(Value, Op)| {
            let halving = &function[*halvings.get(&partials)?];
            let is_only_use =
                sums.uses[partials] == 2 && halving.operands.iter().all(|&half| sums.uses[half] == 1);
            Some((halving.results[0], sums.root(halving.results[0]).filter(|_| is_only_use)?))
        };
        let halvings = std::iter::successors(Some((function[op].results[position], op)), halve);
        let (_, folded) = halvings.skip(stride.ilog2().max(1) as usize).last()?;
        Some(Accumulator { position, terms, folded })
    }

    /// Adds the interleaved terms to `total`, a whole vector at a time.
    fn update(&self, rewriter: &mut Rewriter, total: Value) -> Value {
        let terms: Vec<Value> = self.terms.iter().map(|term| rewriter.get(term.value)).collect();
        let (lanes, stride) = (rewriter.new.ty(total).lanes, terms.len() as u32);
        (0..stride).fold(total, |total, part| {
            let positions = part * lanes..(part + 1) * lanes;
            let addend = rewriter
                .new
                .permute(&terms, positions.map(|position| position % stride * lanes + position / stride));
            rewriter.new.arith(Arith::Add, &[total, addend])
        })
    }

    /// Adds the partial sums of each term to `total`, with that term's sign.
    fn finish(&self, builder: &mut Builder, total: Value, mut interleaved: Value) -> Value {
        let lanes = builder.ty(total).lanes * self.terms.len() as u32;
        while builder.ty(interleaved).lanes > lanes {
            let half = builder.ty(interleaved).lanes / 2;
            let halves = [0, half].map(|first| builder.slice(interleaved, first, half));
            interleaved = builder.arith(Arith::Add, &halves);
        }
        self.terms.iter().zip(0..).fold(total, |total, (term, offset)| {
            let own = builder.permute(&[interleaved], (offset..lanes).step_by(self.terms.len()));
            builder.arith(if term.is_negative { Arith::Sub } else { Arith::Add }, &[total, own])
        })
    }
}

/// The vector and the offset that a term takes at this stride, if it is such a member of interleaved data
/// or a product of those and splats.
fn member(function: &Function, term: Value, stride: u32) -> Option<(Value, u32)> {
    let is_splat = |factor| {
        function.uniform_constant(factor).is_some() || function.operands_of(factor, Vector::Splat).is_some()
    };
    let place = |&factor: &Value| {
        let data = function.producer(factor)?;
        let indices = indices(data)?;
        let is_strided = indices.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == stride);
        (is_strided && data.operands.len() == 1).then(|| (data.operands[0], indices[0]))
    };
    let alone = [term];
    let factors =
        function.operands_of(term, Arith::Mul).unwrap_or(&alone).iter().filter(|&&factor| !is_splat(factor));
    factors.map(place).min()?
}

#[derive(Default)]
struct Interleave {
    loops: FxHashMap<Op, Vec<Accumulator>>,
    /// By the op that folds each accumulator, its new value after the loop.
    finished: FxHashMap<Op, (Accumulator, Value)>,
}

impl Rewrite for Interleave {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if let Some(accumulators) = self.loops.remove(&op) {
            return self.repeat(rewriter, op, accumulators);
        }
        rewriter.copy(op, self);
        if let Some((accumulator, interleaved)) = self.finished.remove(&op) {
            let result = rewriter.old[op].results[0];
            let initial = rewriter.get(result);
            if rewriter.new.ty(initial).scalar.is_float() {
                rewriter
                    .new
                    .remark("kept a partial sum for each term that an iteration adds", Provision::Reorder);
            }
            let total = accumulator.finish(&mut rewriter.new, initial, interleaved);
            rewriter.set(result, total);
        }
    }
}

impl Interleave {
    /// Each accumulator starts from zero. Its initial value skips the loop, and is folded in its place.
    fn repeat(&mut self, rewriter: &mut Rewriter, op: Op, accumulators: Vec<Accumulator>) {
        let old = rewriter.old;
        let data = &old[op];
        let mut operands = rewriter.get_all(&data.operands);
        for &Accumulator { position, .. } in &accumulators {
            operands[3 + position] = rewriter.new.bits(old.ty(data.results[position]), 0);
        }
        let parameters = rewriter.new.open(RegionRole::Loop, &old.types(&old[data.regions[0]].parameters));
        let mut yields = rewriter.inline(data.regions[0], &parameters, self);
        for accumulator in &accumulators {
            rewriter.new.model = old[accumulator.folded].model;
            yields[accumulator.position] = accumulator.update(rewriter, parameters[1 + accumulator.position]);
        }
        let region = rewriter.new.close(&yields);
        let mut results = rewriter.new.push_with_regions(
            data.kind.clone(),
            &operands,
            &[region],
            &old.types(&data.results),
        );
        for accumulator in accumulators {
            let initial = rewriter.get(data.operands[3 + accumulator.position]);
            let interleaved = std::mem::replace(&mut results[accumulator.position], initial);
            self.finished.insert(accumulator.folded, (accumulator, interleaved));
        }
        rewriter.set_all(&data.results, &results);
    }
}
