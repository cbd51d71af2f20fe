//! Finds the least or the greatest of many floats as that of integer keys.
//!
//! Without an instruction for IEEE `min` and `max`, each step of such a reduction waits for several. The keys are
//! in the same order as the floats, with every NaN past all numbers, and take one quick instruction.

use cranelift_entity::SecondaryMap;
use nc_dialects::{
    Arith, Builder, Control, Definition, Function, Kind, Op, Provision, RegionRole, Rewrite, Rewriter,
    Scalar, Target, Value, rebuild,
};
use rustc_hash::FxHashMap;

use crate::Costs;

/// Integer ops spread over more units than their costs add up to, and most of them are off the chain.
const LEEWAY: f32 = 2.25;

pub fn keys(function: &Function, target: &Target) -> Function {
    let (uses, mut costs) = (function.use_counts(), Costs::new(target));
    let mut keyed = Keyed::default();
    for op in function.ops_in(&[function.body]).filter(|_| !function.signature.ftz) {
        if !matches!(function[op].kind, Kind::Control(Control::For(form)) if !form.exits_early) {
            continue;
        }
        let region = &function[function[op].regions[0]];
        for (&carried, &next) in region.parameters[1..].iter().zip(&region.yields) {
            let found = updates(function, &uses, carried, next);
            if let Some((key, updates)) = found.filter(|(key, _)| key.pays(&mut costs, target)) {
                keyed.carried.insert(carried, key);
                keyed.updates.extend(updates.into_iter().map(|(op, term)| (op, (key, term))));
            }
        }
    }
    if keyed.carried.is_empty() { function.clone() } else { rebuild(function, &mut keyed) }
}

/// The ops that lead from a carried float to its next value, each with the position of its new term, if all take
/// the same extreme and nothing else sees what they give.
fn updates(
    function: &Function,
    uses: &SecondaryMap<Value, u32>,
    carried: Value,
    next: Value,
) -> Option<(Key, Vec<(Op, usize)>)> {
    let float =
        Some(function.ty(carried).scalar).filter(|scalar| [Scalar::F32, Scalar::F64].contains(scalar))?;
    let Kind::Arith(extreme @ (Arith::Min | Arith::Max)) = function.producer(next)?.kind else { return None };
    let (mut value, mut updates) = (next, Vec::new());
    while value != carried {
        let Definition::Result(op, _) = function.definition(value) else { return None };
        let data = &function[op];
        let is_plain = !function.is_strict(data) && !data.model.has(Provision::Finite);
        (data.kind == extreme.into() && is_plain && uses[value] == 1).then_some(())?;
        let term = usize::from(data.operands[1] != carried);
        updates.push((op, term));
        value = data.operands[1 - term];
    }
    (uses[carried] == 1).then_some((Key { extreme, float }, updates))
}

#[derive(Clone, Copy)]
struct Key {
    extreme: Arith,
    float: Scalar,
}

impl Key {
    /// The float that wins has the greatest key of this type.
    fn scalar(self) -> Scalar {
        Scalar::integer(self.float.bits(), self.extreme == Arith::Max)
    }

    /// Takes bits to a key, or a key to bits. Those of the sign that loses are subtracted from those of infinity,
    /// which reverses their order and wraps their NaNs round to the top.
    fn mirror(self, builder: &mut Builder, value: Value, to: Scalar) -> Value {
        let bits = builder.bitcast(value, self.float.signed());
        let infinity = builder.bits(self.float.signed(), self.float.round(f64::INFINITY));
        let (mirrored, is_negative) =
            (builder.arith(Arith::Sub, &[infinity, bits]), builder.arith_with(Arith::Lt, bits, 0));
        let [negative, positive] =
            if self.extreme == Arith::Max { [mirrored, bits] } else { [bits, mirrored] };
        let chosen = builder.select(is_negative, negative, positive);
        builder.bitcast(chosen, to)
    }

    fn pays(self, costs: &mut Costs, target: &Target) -> bool {
        let [float, signed, key, mask] = [self.float, self.float.signed(), self.scalar(), Scalar::Bool]
            .map(|scalar| scalar.by(target.lanes(self.float.bytes())));
        let plain = costs.of(&self.extreme.into(), &[float; 2], &[], Some(float));
        let steps = [
            costs.of(&Arith::Max.into(), &[key; 2], &[], Some(key)),
            costs.of(&Arith::Sub.into(), &[signed; 2], &[], Some(signed)),
            costs.of(&Arith::Lt.into(), &[signed; 2], &[None, Some(0)], Some(mask)),
            costs.of(&Arith::Select.into(), &[mask, signed, signed], &[], Some(signed)),
        ];
        let work: f32 = steps.iter().map(|step| step.throughput).sum();
        steps[0].latency < plain.latency && work <= LEEWAY * plain.throughput
    }
}

#[derive(Default)]
struct Keyed {
    /// By the parameter of the loop's body.
    carried: FxHashMap<Value, Key>,
    updates: FxHashMap<Op, (Key, usize)>,
}

impl Rewrite for Keyed {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        if let Some(&(key, term)) = self.updates.get(&op) {
            let mut operands = rewriter.get_all(&data.operands);
            let is_magnitude = old.operands_of(data.operands[term], Arith::Abs).is_some();
            operands[term] = if is_magnitude && key.extreme == Arith::Max {
                rewriter.new.bitcast(operands[term], key.scalar())
            } else {
                key.mirror(&mut rewriter.new, operands[term], key.scalar())
            };
            let greater = rewriter.new.arith(Arith::Max, &operands);
            return rewriter.set(data.results[0], greater);
        }
        let Kind::Control(Control::For(_)) = data.kind else { return rewriter.copy(op, self) };
        let carried = &old[data.regions[0]].parameters[1..];
        let keys: Vec<Option<Key>> = carried.iter().map(|value| self.carried.get(value).copied()).collect();
        let convert = |builder: &mut Builder, values: &mut [Value], to: fn(Key) -> Scalar| {
            for (value, key) in values.iter_mut().zip(&keys) {
                *value = key.map_or(*value, |key| key.mirror(builder, *value, to(key)));
            }
        };
        let mut operands = rewriter.get_all(&data.operands);
        convert(&mut rewriter.new, &mut operands[3..], Key::scalar);
        let types = rewriter.new.types(&operands[2..]);
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let yields = rewriter.inline(data.regions[0], &parameters, self);
        let body = rewriter.new.close(&yields);
        let mut results = rewriter.new.push_with_regions(data.kind.clone(), &operands, &[body], &types[1..]);
        convert(&mut rewriter.new, &mut results, |key| key.float);
        rewriter.set_all(&data.results, &results);
    }
}
