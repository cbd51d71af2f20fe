//! Makes each `min` and `max` of a sorting network one instruction, where the target's own are several.
//!
//! `a < b ? a : b` is the minimum unless there is a NaN or a -0, and a network only passes on values that it
//! was given. So one test of its inputs chooses between a copy of the code that picks by comparisons and a
//! rare one that is left as it was.

mod find;

use cranelift_entity::SecondaryMap;
use nc_dialects::{
    Arith, Builder, Effect, Function, Op, Provision, Region, Rewrite, Rewriter, Scalar, Target, Type, Value,
    Vector, Verbatim, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Costs;
pub(crate) use find::Network;

/// With fewer independent ops than this at each level, latency matters more than ports do.
const BROAD: usize = 8;

pub fn networks(function: &Function, target: &Target) -> Function {
    let mut costs = Costs::new(target);
    let inner = function.ops_in(&[function.body]).flat_map(|op| function[op].regions.iter().copied());
    let regions: Vec<Region> = inner.chain([function.body]).collect();
    let found: Vec<Network> = regions
        .iter()
        .flat_map(|&region| Network::all(function, &function[region].ops, &mut costs))
        .collect();
    if found.is_empty() {
        return function.clone();
    }
    let owners =
        found.iter().flat_map(|network| network.stretch.iter().map(move |&op| (op, network))).collect();
    rebuild(function, &mut Guard { target, owners, uses: function.use_counts() })
}

struct Guard<'a> {
    target: &'a Target,
    /// By each op of its stretch.
    owners: FxHashMap<Op, &'a Network>,
    uses: SecondaryMap<Value, u32>,
}

impl Rewrite for Guard<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        match self.owners.get(&op) {
            Some(network) if network.stretch[0] == op => self.both_ways(rewriter, network),
            Some(_) => {}
            None => rewriter.copy(op, self),
        }
    }
}

impl Guard<'_> {
    fn both_ways(&self, rewriter: &mut Rewriter, network: &Network) {
        let old = rewriter.old;
        let early = network.early_ops(old);
        for &op in network.stretch.iter().filter(|op| early.contains(op)) {
            rewriter.locate(op);
            rewriter.copy(op, &mut Verbatim);
        }
        for &op in network.stretch.iter().filter(|op| !network.orders_zeros && network.extremes.contains(op))
        {
            rewriter.locate(op);
            rewriter.new.remark("let `min` or `max` give either of two zeros", Provision::Reorder);
        }
        let inputs = rewriter.get_all(&network.inputs);
        let is_rare = is_unusual(&mut rewriter.new, self.target, &inputs, network.orders_zeros);
        // Reading again is cheaper than holding the inputs in registers.
        let is_late = |op: &Op| !early.contains(op) || old[*op].kind.effect() == Effect::Reads;
        let late: Vec<Op> = network.stretch.iter().copied().filter(is_late).collect();
        let escaping = self.escaping(old, network, &late);
        let results = Builder::if_else_in(rewriter, is_rare, |rewriter, is_rare| {
            let is_broad = network.extremes.len() >= BROAD * network.depth;
            // A target with mask registers also has logic with three sources.
            let mut picks = Picks { uses_logic: is_broad && self.target.mask_registers, ..Picks::default() };
            for &op in &late {
                rewriter.locate(op);
                if !is_rare && network.extremes.contains(&op) {
                    picks.pick(rewriter, op);
                } else {
                    rewriter.copy(op, &mut Verbatim);
                }
            }
            rewriter.get_all(&escaping)
        });
        rewriter.set_all(&escaping, &results);
    }

    /// The results of the `late` ops that are used after the network's stretch.
    fn escaping(&self, function: &Function, network: &Network, late: &[Op]) -> Vec<Value> {
        let mut inner_uses: FxHashMap<Value, u32> = FxHashMap::default();
        for &value in network.stretch.iter().flat_map(|&op| &function[op].operands) {
            *inner_uses.entry(value).or_default() += 1;
        }
        let results = late.iter().flat_map(|&op| function[op].results.iter().copied());
        results.filter(|value| self.uses[*value] > inner_uses.get(value).copied().unwrap_or(0)).collect()
    }
}

/// Whether some lane is a NaN, or a -0 if that matters.
fn is_unusual(builder: &mut Builder, target: &Target, inputs: &[Value], orders_zeros: bool) -> Value {
    let mut registers: Vec<Value> = Vec::new();
    for &input in inputs {
        let ty = builder.ty(input);
        let lanes = target.lanes(ty.scalar.bytes());
        if ty.lanes <= lanes {
            registers.push(input);
            continue;
        }
        let firsts = (0..ty.lanes).step_by(lanes as usize).map(|first| first.min(ty.lanes - lanes));
        registers.extend(firsts.map(|first| builder.slice(input, first, lanes)));
    }
    let mut seen = FxHashSet::default();
    let types: Vec<Type> = builder.types(&registers).into_iter().filter(|&ty| seen.insert(ty)).collect();
    let mut found = builder.boolean(false);
    for ty in types {
        let alike: Vec<Value> = registers.iter().copied().filter(|&value| builder.ty(value) == ty).collect();
        let mut mask = builder.int(ty.of(Scalar::Bool), 0);
        // One comparison finds a NaN in either of two registers.
        for pair in alike.chunks(2) {
            let nans = [0, pair.len() - 1].map(|k| builder.arith(Arith::Ne, &[pair[k], pair[k]]));
            let nans = builder.arith(Arith::Or, &nans);
            mask = builder.arith(Arith::Or, &[mask, nans]);
            for &value in pair.iter().filter(|_| orders_zeros) {
                let bits = builder.bitcast(value, ty.scalar.signed());
                let zeros = builder.arith_with(Arith::Eq, bits, ty.scalar.sign_bit() as i64);
                mask = builder.arith(Arith::Or, &[mask, zeros]);
            }
        }
        let some_lane = if ty.is_vector() { builder.value(Vector::Any, &[mask], Type::BOOL) } else { mask };
        found = builder.arith(Arith::Or, &[found, some_lane]);
    }
    builder.arith(Arith::Rarely, &[found])
}

/// The comparisons made so far. A `min` and a `max` of the same operands share one, so between them they keep both.
#[derive(Default)]
struct Picks {
    /// Whether the second of the two is `a ^ b ^ first`, which runs on ports that cannot compare.
    uses_logic: bool,
    /// The first extreme that was taken of each pair of operands, and which it was.
    firsts: FxHashMap<[Value; 2], (bool, Value)>,
}

impl Picks {
    fn pick(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let mut pair = [0, 1].map(|position| rewriter.get(data.operands[position]));
        pair.sort_unstable();
        let (builder, [a, b], is_min) = (&mut rewriter.new, pair, data.kind == Arith::Min.into());
        let ty = builder.ty(a);
        let other = self
            .firsts
            .get(&pair)
            .filter(|&&(was_min, _)| was_min != is_min && self.uses_logic && ty.is_vector());
        let picked = if let Some(&(_, other)) = other {
            let [a, b, other] = [a, b, other].map(|value| builder.bitcast(value, ty.scalar.unsigned()));
            let both = builder.arith(Arith::Xor, &[a, b]);
            let rest = builder.arith(Arith::Xor, &[both, other]);
            builder.bitcast(rest, ty.scalar)
        } else {
            let is_ordered = builder.arith(Arith::Lt, &pair);
            if is_min { builder.select(is_ordered, a, b) } else { builder.select(is_ordered, b, a) }
        };
        self.firsts.entry(pair).or_insert((is_min, picked));
        rewriter.set(data.results[0], picked);
    }
}
