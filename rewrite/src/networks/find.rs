//! Finds the networks of `min` and `max` that are worth a test of their inputs.

use nc_dialects::{Arith, Effect, Function, Kind, Op, Scalar, Space, Value, Vector};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Costs;

/// The cycles to test one register, and to branch on them all.
const TEST: f32 = 1.0;
const BRANCH: f32 = 4.0;

/// Extremes whose operands are, but for permutes, each other's results or inputs that do not depend on them.
pub struct Network {
    /// The straight-line code that holds it. No read there follows a write that it might see.
    pub stretch: Vec<Op>,
    pub extremes: FxHashSet<Op>,
    pub inputs: Vec<Value>,
    /// The most extremes on one path.
    pub depth: usize,
    /// Whether some extreme's model has -0 below +0.
    pub orders_zeros: bool,
    /// The cycles that it saves.
    pub gain: f32,
}

impl Network {
    /// The networks among some consecutive ops.
    pub fn all(function: &Function, ops: &[Op], costs: &mut Costs) -> Vec<Network> {
        // Flushing would change a value on its way through a comparison.
        if function.signature.ftz || !ops.iter().any(|&op| is_extreme(function, op)) {
            return Vec::new();
        }
        stretches(function, ops)
            .into_iter()
            .filter_map(|stretch| Network::of(function, stretch, costs))
            .collect()
    }

    fn of(function: &Function, stretch: Vec<Op>, costs: &mut Costs) -> Option<Network> {
        // The depth of each value that the network passes on, or `None` for one that is computed from those.
        let mut depths: FxHashMap<Value, Option<usize>> = FxHashMap::default();
        let (mut extremes, mut saved) = (FxHashSet::default(), 0.0);
        for &op in &stretch {
            let data = &function[op];
            let Some(&result) = data.results.first() else { continue };
            let known = || data.operands.iter().filter_map(|value| depths.get(value).copied());
            let deepest = known().try_fold(0, |most, depth| Some(depth?.max(most)));
            let saving = if deepest.is_some() { saving(function, op, costs) } else { 0.0 };
            if saving > 0.0 {
                extremes.insert(op);
                saved += saving;
                depths.insert(result, deepest.map(|depth| depth + 1));
            } else if known().next().is_some() {
                depths.insert(result, deepest.filter(|_| is_permute(&data.kind)));
            }
        }
        let inputs = inputs(function, &stretch, &extremes);
        let registers = |&input: &Value| function.ty(input).bytes().div_ceil(costs.target().vector_bytes);
        let test = BRANCH + TEST * inputs.iter().map(registers).sum::<u32>() as f32;
        let orders_zeros = extremes.iter().any(|&op| !function[op].model.may_reorder());
        let depth = depths.values().flatten().copied().max()?;
        // The code doubles, which a narrow gain would not repay.
        (saved > 1.5 * test).then_some(Network {
            stretch,
            extremes,
            inputs,
            depth,
            orders_zeros,
            gain: saved - test,
        })
    }

    /// The ops of the stretch that go before the test: those that it needs, and those that no data reaches.
    pub(super) fn early_ops(&self, function: &Function) -> FxHashSet<Op> {
        let (mut early, mut data_values) = (self.needed_by_test(function), FxHashSet::<Value>::default());
        for &op in &self.stretch {
            let data = &function[op];
            let is_free = function.effect_of(data) == Effect::None && !self.extremes.contains(&op);
            if is_free && !data.operands.iter().any(|value| data_values.contains(value)) {
                early.insert(op);
            } else {
                data_values.extend(&data.results);
            }
        }
        early
    }

    fn needed_by_test(&self, function: &Function) -> FxHashSet<Op> {
        let mut values: FxHashSet<Value> = self.inputs.iter().copied().collect();
        let is_needed = |op: &Op| {
            let is_needed = function[*op].results.iter().any(|result| values.contains(result));
            values.extend(function[*op].operands.iter().filter(|_| is_needed));
            is_needed
        };
        self.stretch.iter().copied().rev().filter(is_needed).collect()
    }
}

/// Cuts ops at control flow, and wherever moving a read to the front could change what it gives.
fn stretches(function: &Function, ops: &[Op]) -> Vec<Vec<Op>> {
    let (mut stretches, mut current, mut written) = (Vec::new(), Vec::new(), Vec::<Space>::new());
    for &op in ops {
        let (data, space) = (&function[op], function.space(op));
        let effect = function.effect_of(data);
        let is_plain = data.regions.is_empty()
            && match effect {
                Effect::None | Effect::Pinned => true,
                Effect::Reads | Effect::Writes => space.is_some(),
                Effect::Environment | Effect::Fails => false,
            };
        let read = space.filter(|_| effect == Effect::Reads);
        if !is_plain || read.is_some_and(|read| written.iter().any(|&space| space.may_overlap(read))) {
            stretches.push(std::mem::take(&mut current));
            written.clear();
        }
        current.extend(is_plain.then_some(op));
        let fresh = space.filter(|space| effect == Effect::Writes && !written.contains(space));
        written.extend(fresh);
    }
    stretches.push(current);
    stretches
}

/// The values that reach the extremes from outside, looking through the permutes of the stretch.
fn inputs(function: &Function, stretch: &[Op], extremes: &FxHashSet<Op>) -> Vec<Value> {
    let mut reaching: FxHashSet<Value> = FxHashSet::default();
    for op in stretch.iter().rev() {
        let data = &function[*op];
        if extremes.contains(op) || is_permute(&data.kind) && reaching.contains(&data.results[0]) {
            reaching.remove(&data.results[0]);
            reaching.extend(&data.operands);
        }
    }
    let mut inputs: Vec<Value> = reaching.into_iter().collect();
    inputs.sort_unstable();
    inputs
}

/// The cycles that an op saves as one comparison. Against a constant, a target does just that already.
fn saving(function: &Function, op: Op, costs: &mut Costs) -> f32 {
    if !is_extreme(function, op) {
        return 0.0;
    }
    let (data, ty) = (&function[op], function.ty(function[op].results[0]));
    let plain = costs.of(&data.kind, &[ty, ty], &[None, Some(ty.scalar.round(1.0))], Some(ty));
    costs.of_op(function, op).throughput - plain.throughput
}

fn is_extreme(function: &Function, op: Op) -> bool {
    let data = &function[op];
    matches!(data.kind, Kind::Arith(Arith::Min | Arith::Max))
        && matches!(function.ty(data.results[0]).scalar, Scalar::F32 | Scalar::F64)
        && !function.is_strict(data)
        && data.operands.iter().all(|&value| function.constant(value).is_none())
}

fn is_permute(kind: &Kind) -> bool {
    matches!(kind, Kind::Vector(Vector::Permute(_)))
}
