//! Spells out the ops whose rounding, flags or flushing the caller can see, in ops that no later pass need treat
//! with care.
//!
//! The usual expansions count on rounding to nearest, and raise flags at will. So an op here is either one that
//! the target has, or is made of exact steps around a single rounding, or runs behind a shield and then raises
//! its flags on purpose. Pins on its operands and its result hold it in place.

mod halves;
mod ops;

use nc_dialects::{
    Arith, FpModel, Function, Kind, Op, OpData, Provision, Rewrite, Rewriter, Scalar, Shield, Value, rebuild,
};

use super::Costs;
use super::rules::Rule;
use super::site::Site;
use super::term::{self, Case, Term};

/// The same function with no strict op, unless there is nothing to change.
pub fn spell_out(function: &Function, costs: &mut Costs) -> Option<Function> {
    let signature = &function.signature;
    (signature.strict || signature.ftz).then(|| rebuild(function, &mut SpellOut { costs }))
}

struct SpellOut<'c, 't> {
    costs: &'c mut Costs<'t>,
}

impl SpellOut<'_, '_> {
    fn rule(&mut self, function: &Function, op: Op) -> Option<Rule> {
        let data = &function[op];
        let Kind::Arith(arith) = data.kind else { return None };
        if function.is_strict(data) {
            return Some(if data.model.has(Provision::Flags) { ops::with_flags } else { ops::with_rounding });
        }
        let site = Site::of(function, op);
        if !site.types().any(|ty| ty.scalar.is_float()) {
            return (function.signature.strict && self.costs.uses_floats(&site)).then_some(shielded);
        }
        // These two expansions pass through subnormals on the way to a normal result.
        let is_delicate = matches!(arith, Arith::Fma | Arith::Rem)
            && site.types().all(|ty| ty.scalar == Scalar::F64)
            && self.costs.rule(&site).is_some();
        (function.signature.ftz && is_delicate).then_some(ops::with_flushing)
    }
}

impl Rewrite for SpellOut<'_, '_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let Some(rule) = self.rule(old, op) else { return rewriter.copy(op, self) };
        let data = &old[op];
        let (ty, lanes) = (old.ty(data.results[0]), padded_lanes(old, data));
        let operands = rewriter.get_all(&data.operands);
        let builder = &mut rewriter.new;
        builder.model = FpModel::CONSISTENT;
        let prepare = |mut operand: Value| {
            if lanes != ty.lanes {
                operand = builder.permute(&[operand], (0..lanes).map(|lane| lane.min(ty.lanes - 1)));
            }
            builder.pin(operand)
        };
        let operands: Vec<Value> = operands.into_iter().map(prepare).collect();
        let site = Site::new(builder, &data.kind, &operands, Some(ty.scalar.by(lanes)));
        let mut result = term::expand(rule, &site, &operands, builder, self.costs.target())
            .expect("the rule takes every op that it is chosen for");
        if ty.scalar != Scalar::Bool {
            result = builder.pin(result);
        }
        if lanes != ty.lanes {
            result = builder.slice(result, 0, ty.lanes);
        }
        rewriter.set(data.results[0], result);
    }
}

/// Enough lanes that no instruction meets junk in a register. Copies of a lane raise nothing that it does not.
fn padded_lanes(function: &Function, data: &OpData) -> u32 {
    let types = [data.operands[0], data.results[0]].map(|value| function.ty(value));
    let least = if types.iter().all(|ty| ty.scalar.bits() == 64) { 2 } else { 4 };
    if types[0].is_vector() { types[0].lanes.next_power_of_two().max(least) } else { 1 }
}

/// An op on integers that the target does through floats.
fn shielded(case: Case) -> Option<Term> {
    let [result] =
        Term::shielded(Shield::Nearest, &case.all_operands(), |inner| [Term::arith(case.op(), inner)]);
    Some(result)
}

/// A flag to raise on purpose.
#[derive(Clone, Copy)]
pub enum Exception {
    Invalid,
    Inexact,
    /// And inexact.
    Underflow,
}

impl Exception {
    /// Raises it if a lane of `condition` is true, by an op on floats of the same type as `float`.
    pub fn raise_if<'a>(self, condition: Term<'a>, float: Term<'a>) {
        let least_normal = float.pattern(1 << (float.scalar().digits() - 1));
        let raising = match self {
            Exception::Invalid => condition.select(float.like(f64::INFINITY), 1.0) * 0.0,
            Exception::Inexact => condition.select(least_normal, 0.0) + 1.0,
            Exception::Underflow => {
                let factor = condition.select(least_normal, 1.0);
                factor * factor
            }
        };
        raising.pin();
    }
}
