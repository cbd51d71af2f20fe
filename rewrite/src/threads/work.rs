//! Emits an estimate of a loop's work, and from that the size of its chunks.
//!
//! Work counts the bytes that ops compute, as if every loop filled its lanes. An inner loop is taken at the
//! middle of the loops around it.

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Builder, Control, Effect, Kind, Memory, Op, OpData, Region, Rewriter, Scalar, Target, Value,
};
use rustc_hash::FxHashMap;

/// No estimate goes past these, so that no product of them wraps.
const MOST_TRIPS: i64 = 1 << 30;
const MOST_WORK: i64 = 1 << 32;

/// For a loop whose length depends on data.
const GUESSED_TRIPS: i64 = 32;

const VECTORS_PER_CYCLE: u64 = 2;

/// A quotient or a root takes as long as this many sums.
const DIVISION: i64 = 16;

const MOST_CHUNKS: i64 = 256;

/// Code that is compiled on a small machine may run on a larger one.
const FEWEST_CORES: u32 = 4;

/// Where iterations differ in length, each core gets this many chunks, so that they even out.
const UNEVEN_SHARE: i64 = 8;

/// The iterations in each chunk of a `For`. `None` if it is known to have too little work for two.
pub fn chunk_size(facts: &Facts, target: &Target, rewriter: &mut Rewriter, looped: Op) -> Option<Value> {
    let (old, data) = (rewriter.old, &rewriter.old[looped]);
    let bounds = rewriter.get_all(&data.operands[..2]);
    let mut estimate = Estimate {
        facts,
        looped,
        rewriter,
        typical: FxHashMap::default(),
        is_uneven: false,
        is_guess: false,
    };
    estimate.take_middle(old[data.regions[0]].parameters[0], [bounds[0], bounds[1]]);
    let each = estimate.region(data.regions[0]);
    let Estimate { is_uneven, is_guess, .. } = estimate;

    let builder = &mut rewriter.new;
    let count = builder.arith(Arith::Sub, &[bounds[1], bounds[0]]);
    let count = builder.cast(count, Scalar::U64);
    let trips = builder.arith_with(Arith::Min, count, MOST_TRIPS);
    let trips = builder.cast(trips, Scalar::I64);
    let work = builder.arith(Arith::Mul, &[trips, each]);
    let least_work = u64::from(target.chip.chunk_cycles) * VECTORS_PER_CYCLE * u64::from(target.vector_bytes);
    let chunks = builder.arith_with(Arith::Shr, work, least_work.max(1).ilog2().into());
    let cores = i64::from(target.chip.cores.max(FEWEST_CORES).next_power_of_two());
    let enough = if is_uneven { cores * UNEVEN_SHARE } else { cores };
    let chunks = builder.arith_with(Arith::Max, chunks, if is_guess { enough } else { 1 });
    let chunks = builder.arith_with(Arith::Min, chunks, MOST_CHUNKS.max(enough));
    if builder.integer(chunks) == Some(1) || builder.integer(count) == Some(1) {
        return None;
    }
    // A power of two divides evenly among the usual numbers of threads.
    let mut halvings = log2(builder, chunks);
    if shares_a_matrix(facts, looped) {
        let most = halvings_to_keep_reuse(builder, trips, enough);
        halvings = builder.arith(Arith::Min, &[halvings, most]);
    }
    let (last, halvings) = (builder.arith_with(Arith::Sub, count, 1), builder.cast(halvings, Scalar::U64));
    let size = builder.arith(Arith::Shr, &[last, halvings]);
    let size = builder.cast(size, Scalar::I64);
    Some(builder.arith_with(Arith::Add, size, 1))
}

fn log2(builder: &mut Builder, value: Value) -> Value {
    let (top, zeros) = (builder.index(63), builder.arith(Arith::LeadingZeros, &[value]));
    builder.arith(Arith::Sub, &[top, zeros])
}

/// Each chunk has to fetch a shared matrix anew, so both their size and their number go with the root of
/// the iterations: 4 chunks for up to 1023, and 16 for 4096.
fn halvings_to_keep_reuse(builder: &mut Builder, trips: Value, enough: i64) -> Value {
    let bits = log2(builder, trips);
    let root = builder.arith_with(Arith::Shr, bits, 1);
    let quarter = builder.arith_with(Arith::Sub, root, 2);
    builder.arith_with(Arith::Max, quarter, enough.ilog2().into())
}

/// Whether all iterations read the same elements along two inner loops.
fn shares_a_matrix(facts: &Facts, looped: Op) -> bool {
    let (function, nesting) = (facts.function(), facts.nesting());
    let index = function[function[looped].regions[0]].parameters[0];
    let loads =
        function.ops_in(&function[looped].regions).filter(|&op| function[op].kind == Memory::Load.into());
    loads.filter(|&load| !nesting.is_to_scratch_of(looped, load)).any(|load| {
        let Some(offset) = facts.offset(load).filter(|offset| !offset.mentions(index)) else { return false };
        let inner = nesting.enclosing(load).take_while(|&outer| outer != looped);
        let counters = inner.flat_map(|outer| &function[function[outer].regions[0]].parameters);
        counters.filter(|&&counter| offset.mentions(counter)).count() >= 2
    })
}

struct Estimate<'a, 'f> {
    facts: &'a Facts<'a>,
    looped: Op,
    rewriter: &'a mut Rewriter<'f>,
    /// For old values inside the loop, new ones outside it. `None` if a value depends on data.
    typical: FxHashMap<Value, Option<Value>>,
    is_uneven: bool,
    /// The length of some loop is not known, so even a few iterations may be worth a thread.
    is_guess: bool,
}

impl Estimate<'_, '_> {
    fn region(&mut self, region: Region) -> Value {
        let function = self.rewriter.old;
        let (mut total, mut straight) = (self.rewriter.new.index(0), 1);
        for &op in &function[region].ops {
            let data = &function[op];
            if data.regions.is_empty() {
                let typed = data.results.iter().chain(&data.operands).next();
                let bytes = typed.map_or(1, |&value| i64::from(function.ty(value).bytes()));
                let is_slow = matches!(data.kind, Kind::Arith(Arith::Div | Arith::Rem | Arith::Sqrt));
                straight += if is_slow { DIVISION * bytes } else { bytes };
            } else {
                let work = self.control(op);
                total = self.rewriter.new.arith(Arith::Add, &[total, work]);
            }
        }
        let total = self.rewriter.new.arith_with(Arith::Add, total, straight);
        self.rewriter.new.arith_with(Arith::Min, total, MOST_WORK)
    }

    fn control(&mut self, op: Op) -> Value {
        let function = self.rewriter.old;
        let data = &function[op];
        let (parameters, zero) = (&function[data.regions[0]].parameters, self.rewriter.new.index(0));
        let counts: Vec<Value> = match data.kind {
            Kind::Control(Control::For(_)) => {
                vec![self.trips(op, parameters[0], Some(data.operands[0]), data.operands[1])]
            }
            Kind::Control(Control::Reduce(_)) => parameters
                .iter()
                .zip(&data.operands)
                .map(|(&index, &end)| self.trips(op, index, None, end))
                .collect(),
            Kind::Control(Control::While) => vec![self.guess()],
            _ => Vec::new(),
        };
        let is_rare = data.kind == Control::If.into()
            && function.operands_of(data.operands[0], Arith::Rarely).is_some();
        let mut work = zero;
        for &region in &data.regions[usize::from(is_rare)..] {
            let inner = self.region(region);
            work = self.rewriter.new.arith(Arith::Add, &[work, inner]);
        }
        counts.into_iter().fold(work, |work, count| {
            let builder = &mut self.rewriter.new;
            let work = builder.arith_with(Arith::Min, work, MOST_WORK);
            let work = builder.arith(Arith::Mul, &[work, count]);
            builder.arith_with(Arith::Min, work, MOST_WORK)
        })
    }

    fn trips(&mut self, op: Op, index: Value, start: Option<Value>, end: Value) -> Value {
        let length = self.facts.poly(end) - &start.map(|start| self.facts.poly(start)).unwrap_or_default();
        let counter = self.rewriter.old[self.rewriter.old[self.looped].regions[0]].parameters[0];
        self.is_uneven |= length.mentions(counter);
        let zero = self.rewriter.new.index(0);
        let Some((start, end)) = start.map_or(Some(zero), |start| self.typical(start)).zip(self.typical(end))
        else {
            let most = self.facts.poly_bounds(&length, op).high;
            return match i64::try_from(most.max(0)) {
                Ok(most @ ..=MOST_TRIPS) => self.rewriter.new.index(most),
                _ => self.guess(),
            };
        };
        let length = self.take_middle(index, [start, end]);
        let length = self.rewriter.new.arith_with(Arith::Max, length, 0);
        self.rewriter.new.arith_with(Arith::Min, length, MOST_TRIPS)
    }

    fn guess(&mut self) -> Value {
        (self.is_uneven, self.is_guess) = (true, true);
        self.rewriter.new.index(GUESSED_TRIPS)
    }

    /// Gives the length of the range.
    fn take_middle(&mut self, index: Value, [start, end]: [Value; 2]) -> Value {
        let builder = &mut self.rewriter.new;
        let length = builder.arith(Arith::Sub, &[end, start]);
        let half = builder.arith_with(Arith::Shr, length, 1);
        self.typical.insert(index, Some(builder.arith(Arith::Add, &[start, half])));
        length
    }

    fn typical(&mut self, value: Value) -> Option<Value> {
        let function = self.rewriter.old;
        if !self.facts.nesting().defines(self.looped, value) {
            return Some(self.rewriter.get(value));
        } else if let Some(&known) = self.typical.get(&value) {
            return known;
        }
        let is_plain = |data: &&OpData| {
            function.effect_of(data) == Effect::None && !function.ty(value).scalar.is_float()
        };
        let typical = function.producer(value).filter(is_plain).and_then(|data| {
            let operands: Option<Vec<Value>> =
                data.operands.iter().map(|&operand| self.typical(operand)).collect();
            Some(self.rewriter.new.value(data.kind.clone(), &operands?, function.ty(value)))
        });
        self.typical.insert(value, typical);
        typical
    }
}
