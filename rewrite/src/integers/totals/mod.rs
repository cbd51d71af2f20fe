//! Lets neighbouring lanes of an integer sum share a partial result.
//!
//! Where only the total of a vector's lanes is wanted, any vector with the same total will do. So each vector of
//! partial results gets a shorter *stand-in*, which loops and branches hand along beside it, and to which
//! narrow terms are added several lanes at a time. What the old vectors were needed for is then dead.

mod defer;
mod fold;
mod partials;

use nc_dialects::{
    Arith, Control, Function, Kind, Op, Region, RegionRole, Rewrite, Rewriter, Target, Type, Value, rebuild,
};
use rustc_hash::FxHashMap;

use super::terms::Sums;
use crate::dce;
use fold::Folder;
use partials::{Partials, halves_of, handed_along};

/// Accumulators that take more registers than this share more lanes, until they take half as many.
const MOST_REGISTERS: u32 = 8;

pub fn totals(function: &Function, target: &Target) -> Function {
    let results = function.ops_in(&[function.body]).flat_map(|op| function[op].results.iter().copied());
    let is_total = |&value: &Value| !function.ty(value).is_vector() && function.ty(value).scalar.is_integer();
    let roots: Vec<(Value, Value)> =
        results.filter(is_total).filter_map(|value| Some((value, halves_of(function, value)?))).collect();
    if roots.is_empty() {
        return function.clone();
    }
    let sums = Sums::new(function);
    let (ratios, roots_taken, stand_ins) = Default::default();
    let mut pass = Totaller { partials: Partials::new(&sums), target, ratios, roots: roots_taken, stand_ins };
    roots.into_iter().for_each(|(total, vector)| pass.survey(total, vector));
    let shared = if pass.roots.is_empty() { function.clone() } else { dce(&rebuild(function, &mut pass)) };
    defer::defer(shared, target.vector_bytes)
}

struct Totaller<'a> {
    partials: Partials<'a>,
    target: &'a Target,
    /// For each result of a loop or a branch that gets a stand-in, how many times as short that is.
    ratios: FxHashMap<Value, u32>,
    /// For each total, its vector and the ratio.
    roots: FxHashMap<Value, (Value, u32)>,
    /// For the old values that regions hand along.
    stand_ins: FxHashMap<Value, Value>,
}

impl Totaller<'_> {
    /// Follows a total back through its partial results, and takes it on if some of its terms are narrow.
    fn survey(&mut self, total: Value, vector: Value) {
        let function = self.partials.function();
        let bytes = function.ty(total).scalar.bytes();
        let (mut pending, mut results, mut narrowest, mut largest) = (vec![vector], Vec::new(), bytes, 0);
        while let Some(value) = pending.pop() {
            let partial = self.partials.of(value);
            largest = largest.max(function.ty(value).bytes().div_ceil(self.target.vector_bytes));
            narrowest = partial
                .addends
                .iter()
                .filter_map(|addend| self.partials.bytes(addend))
                .fold(narrowest, u32::min);
            pending.extend(partial.base.and_then(|base| halves_of(function, base)));
            if let Some((result, sources)) =
                partial.base.and_then(|base| handed_along(function, &self.partials.owners, base))
                && !results.contains(&result)
            {
                results.push(result);
                pending.extend(sources);
            }
        }
        let ratio = bytes / narrowest;
        let ratio = if largest > MOST_REGISTERS * ratio {
            (2 * largest / MOST_REGISTERS).next_power_of_two()
        } else {
            ratio
        };
        if ratio > 1 && results.iter().all(|result| !self.ratios.contains_key(result)) {
            self.ratios.extend(results.into_iter().map(|result| (result, ratio)));
            self.roots.insert(total, (vector, ratio));
        }
    }

    /// A new vector with the total of an old one. All that it is made from must be in scope.
    fn stand_in(&mut self, rewriter: &mut Rewriter, value: Value, ratio: u32) -> Value {
        let (old, partial) = (rewriter.old, self.partials.of(value));
        let ty = shortened(old.ty(value), ratio);
        let mut folder =
            Folder { sums: self.partials.sums, target: self.target, total: rewriter.new.int(ty, 0) };
        if let Some(base) = partial.base {
            let earlier = match halves_of(old, base) {
                Some(whole) => self.stand_in(rewriter, whole, ratio),
                None => self.stand_ins[&base],
            };
            folder.add(&mut rewriter.new, earlier, 1);
        }
        for addend in &partial.addends {
            folder.fold(rewriter, addend, old.ty(value).lanes, self.partials.bytes(addend));
        }
        folder.total
    }

    /// Copies a `for` or an `if`, with a stand-in after its results for each of these.
    fn hand_along(&mut self, rewriter: &mut Rewriter, op: Op, slots: &[(usize, u32)]) {
        let old = rewriter.old;
        let data = &old[op];
        let extra: Vec<Type> =
            slots.iter().map(|&(slot, ratio)| shortened(old.ty(data.results[slot]), ratio)).collect();
        let mut operands = rewriter.get_all(&data.operands);
        if data.kind.is_loop() {
            operands.extend(
                slots.iter().map(|&(slot, ratio)| self.stand_in(rewriter, data.operands[3 + slot], ratio)),
            );
        }
        let copy_region = |&region: &Region| {
            let own = &old[region].parameters;
            let (role, carried) = if data.kind.is_loop() {
                (RegionRole::Loop, &extra[..])
            } else {
                (RegionRole::Once, &[][..])
            };
            let parameters = rewriter.new.open(role, &[&old.types(own)[..], carried].concat());
            let (arguments, stand_ins) = parameters.split_at(own.len());
            self.stand_ins
                .extend(stand_ins.iter().zip(slots).map(|(&stand_in, &(slot, _))| (own[1 + slot], stand_in)));
            let mut yields = rewriter.inline(region, arguments, self);
            let next =
                slots.iter().map(|&(slot, ratio)| self.stand_in(rewriter, old[region].yields[slot], ratio));
            yields.splice(data.results.len()..data.results.len(), next.collect::<Vec<_>>());
            rewriter.new.close(&yields)
        };
        let regions: Vec<Region> = data.regions.iter().map(copy_region).collect();
        let types = [old.types(&data.results), extra].concat();
        let results = rewriter.new.push_with_regions(data.kind.clone(), &operands, &regions, &types);
        let (results, stand_ins) = results.split_at(data.results.len());
        rewriter.set_all(&data.results, results);
        self.stand_ins.extend(
            slots.iter().zip(stand_ins).map(|(&(slot, _), &stand_in)| (data.results[slot], stand_in)),
        );
    }
}

impl Rewrite for Totaller<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let slots = data
            .results
            .iter()
            .enumerate()
            .filter_map(|(slot, result)| Some((slot, *self.ratios.get(result)?)));
        let slots: Vec<(usize, u32)> = slots.collect();
        if matches!(data.kind, Kind::Control(Control::For(_) | Control::If)) && !slots.is_empty() {
            self.hand_along(rewriter, op, &slots);
        } else if let Some(&(vector, ratio)) = data.results.first().and_then(|result| self.roots.get(result))
        {
            let stand_in = self.stand_in(rewriter, vector, ratio);
            let builder = &mut rewriter.new;
            let halves = [0, 1].map(|lane| builder.extract(stand_in, lane));
            let total = builder.arith(Arith::Add, &halves);
            let total = builder.cast(total, rewriter.old.ty(data.results[0]).scalar);
            builder.note("neighbouring lanes of narrow terms share a partial sum");
            rewriter.set(data.results[0], total);
        } else {
            rewriter.copy(op, self);
        }
    }
}

/// The type of a stand-in.
fn shortened(ty: Type, ratio: u32) -> Type {
    ty.scalar.signed().by((ty.lanes / ratio).max(2))
}
