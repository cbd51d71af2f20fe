//! Gathers and scatters without the instructions. Each lane's index is loaded, checked and used as a scalar, so
//! it never has to leave a vector, and a short vector costs no more for each lane than a long one.

use nc_analysis::Facts;
use nc_dialects::{Arith, Control, Demand, Effect, Kind, Memory, Op, Rewriter, Value};
use rustc_hash::FxHashSet;

use super::accesses::Pattern;
use super::body::Body;
use super::lanes::Lanes;
use super::strips::{repeat, round_down, trip_count};
use super::{Vectoriser, lower_scalar};

/// A scalar loop of at most so many ops would spend as long on its branch as on its work.
const SHORT_BODY: usize = 14;
const SCALAR_COPIES: u32 = 4;

impl Body<'_> {
    /// The ops to run for each lane apart: the accesses at computed indices, the ops that give those, and their
    /// checks. `None` if there are no such accesses, or a branch or a carried value has a say in one.
    pub fn indexing_ops(&self, facts: &Facts) -> Option<FxHashSet<Op>> {
        let function = self.function;
        let mut indices: FxHashSet<Value> = FxHashSet::default();
        let mut found = FxHashSet::default();
        for &op in self.ops.iter().rev() {
            let data = &function[op];
            let is_indexed = matches!(self.accesses.pattern(op), Some(Pattern::Indexed { .. }));
            let is_check = matches!(data.kind, Kind::Control(Control::Check(_))) && !self.is_uniform(op);
            if is_indexed || is_check || data.results.iter().any(|result| indices.contains(result)) {
                let is_plain = data.regions.is_empty()
                    && function.effect_of(data) != Effect::Environment
                    && facts.nesting().enclosing(op).next() == Some(self.op);
                is_plain.then_some(())?;
                let used = function.indexed_access(op).map_or(&data.operands[..], |(_, all)| all);
                indices.extend(used.iter().filter(|&&value| self.varies(value)));
                found.insert(op);
            }
        }
        let is_free = !function[self.region].parameters[1..].iter().any(|carried| indices.contains(carried));
        (is_free && found.iter().any(|&op| self.is_only_apart(op) && function.space(op).is_some()))
            .then_some(found)
    }

    /// Whether an op that runs apart has no vector form to run as well.
    pub fn is_only_apart(&self, op: Op) -> bool {
        matches!(self.accesses.pattern(op), Some(Pattern::Indexed { .. }))
            || matches!(self.function[op].kind, Kind::Control(Control::Check(_)))
    }
}

impl Lanes<'_, '_, '_> {
    /// Runs an op once for each lane of a whole strip.
    pub(super) fn apart(&mut self, op: Op) {
        let (body, data) = (self.body, &self.body.function[op]);
        let stored = (data.kind == Memory::Store.into()).then(|| self.vector(data.operands[0]));
        let mut results = Vec::new();
        for lane in 0..self.strip.lanes {
            let index = self.rewriter.new.arith_with(Arith::Add, self.strip.first, lane.into());
            self.rewriter.set(body.index, index);
            for operand in &data.operands {
                if let Some(scalars) = self.scalars.get(operand) {
                    self.rewriter.set(*operand, scalars[lane as usize]);
                }
            }
            if let Some(stored) = stored.filter(|_| body.varies(data.operands[0])) {
                let element = self.rewriter.new.extract(stored, lane);
                self.rewriter.set(data.operands[0], element);
            }
            lower_scalar(self.vectoriser, self.rewriter, op);
            results.extend(data.results.iter().map(|&result| self.rewriter.get(result)));
        }
        self.rewriter.set(body.index, self.strip.first);
        if let Some(&result) = data.results.first() {
            if body.is_only_apart(op) && body.is_widened(result) {
                self.vectors.insert(result, self.rewriter.new.build(&results));
            }
            self.scalars.insert(result, results);
        }
    }
}

/// Whether a loop's range comes from memory, as that of a sparse row does. Such loops tend to be short.
pub fn is_ragged(facts: &Facts, op: Op) -> bool {
    let function = facts.function();
    let is_loaded = |symbol: Value| function.operands_of(symbol, Memory::Load).is_some();
    facts.nesting().innermost_loop(op).is_some()
        && function[op].operands[..2].iter().any(|&bound| facts.poly(bound).symbols().any(is_loaded))
}

/// Replaces a `For` that stays scalar by one that runs several iterations in each turn, if it is short and
/// takes an index from memory.
pub fn unroll(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) -> bool {
    let (facts, function) = (vectoriser.facts, rewriter.old);
    let data = &function[op];
    let ops: Vec<Op> = function.ops_in(&data.regions).take(SHORT_BODY + 1).collect();
    let is_computed =
        |symbol: Value| facts.nesting().defines(op, symbol) && function.producer(symbol).is_some();
    let is_indexed = |&op: &Op| facts.offset(op).is_some_and(|offset| offset.symbols().any(is_computed));
    if !matches!(data.kind, Kind::Control(Control::For(form)) if !form.exits_early && form.demand != Demand::Waived)
        || function.integer(data.operands[2]) != Some(1)
        || ops.len() > SHORT_BODY
        || ops.iter().any(|&op| !function[op].regions.is_empty())
        || !ops.iter().any(is_indexed)
        || is_ragged(facts, op)
    {
        return false;
    }
    let (start, mut carried) = (rewriter.get(data.operands[0]), rewriter.get_all(&data.operands[3..]));
    let trips = trip_count(vectoriser, rewriter, op, Some(data.operands[0]), data.operands[1]);
    let (zero, done) = (rewriter.new.index(0), round_down(&mut rewriter.new, trips, SCALAR_COPIES));
    for (range, copies) in [([zero, done], SCALAR_COPIES), ([done, trips], 1)] {
        carried = repeat(rewriter, range, copies, &carried, |rewriter, position, carried| {
            let first = rewriter.new.arith(Arith::Add, &[start, position]);
            (0..copies).fold(carried.to_vec(), |carried, copy| {
                let index = rewriter.new.arith_with(Arith::Add, first, copy.into());
                rewriter.inline(data.regions[0], &[vec![index], carried].concat(), vectoriser)
            })
        });
    }
    rewriter.set_all(&data.results, &carried);
    true
}
