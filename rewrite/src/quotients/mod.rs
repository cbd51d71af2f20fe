//! Replaces divisions and square roots by multiplications, where the model allows and the target's costs say that
//! it pays. No finite result becomes NaN or infinite, whatever the operands: see `forms`.

mod forms;
mod plan;
#[cfg(test)]
mod tests;

use nc_analysis::FloatRange;
use nc_dialects::{
    Arith, Builder, Estimate, FpModel, Function, Kind, Op, Provision, Rewrite, Rewriter, Scalar, Target,
    Value, rebuild,
};
use rustc_hash::FxHashMap;

use crate::dce;
use forms::{Forms, Reciprocal};

pub fn quotients(function: &Function, target: &Target) -> Function {
    let may_change = |&op: &Op| {
        let data = &function[op];
        let provision = match data.kind {
            Kind::Arith(Arith::Div) => Provision::LooseDivision,
            Kind::Arith(Arith::Sqrt) => Provision::LooseRoot,
            _ => return false,
        };
        let scalar = function.ty(data.results[0]).scalar;
        data.model.has(provision) && !data.model.is_strict() && matches!(scalar, Scalar::F32 | Scalar::F64)
    };
    let candidates: Vec<Op> = function.ops_in(&[function.body]).filter(may_change).collect();
    let plans =
        if candidates.is_empty() { FxHashMap::default() } else { plan::plan(function, target, &candidates) };
    if plans.is_empty() { function.clone() } else { dce(&rebuild(function, &mut Replace(plans))) }
}

#[derive(Clone, Copy, Debug)]
enum Method {
    /// A product with a reciprocal that is computed before the loop.
    Hoisted,
    /// A product with a reciprocal that other divisions use too.
    Shared,
    Reciprocal(Estimate),
    /// For `a / sqrt(x)`.
    InverseRoot(Estimate),
    /// For `a / (x * sqrt(x))`.
    InverseRootCubed(Estimate),
    /// For `sqrt(x)`.
    Root(Estimate),
}

#[derive(Clone, Copy, Debug)]
struct Plan {
    method: Method,
    /// The divisor, or what the root is taken of.
    operand: Value,
    range: FloatRange,
    /// Some quotient may be near the largest float.
    may_near_overflow: bool,
    may_use_fma: bool,
}

impl Plan {
    /// The builder shares the ops that depend only on `operand`, and takes them out of loops. A root has no use for
    /// `dividend`. Of all the new ops, only the last product may fuse.
    fn emit(&self, builder: &mut Builder, dividend: Value, operand: Value) -> Value {
        let model = std::mem::replace(&mut builder.model, FpModel::CONSISTENT);
        let mut forms = Forms { builder, operand, range: self.range, may_use_fma: self.may_use_fma };
        let Reciprocal { scale, value } = match self.method {
            Method::Hoisted | Method::Shared => forms.reciprocal(None, self.may_near_overflow),
            Method::Reciprocal(estimate) => forms.reciprocal(Some(estimate), self.may_near_overflow),
            Method::InverseRoot(estimate) => Reciprocal { scale: None, value: forms.inverse_root(estimate) },
            Method::InverseRootCubed(estimate) => {
                let inverse = forms.inverse_root(estimate);
                Reciprocal { scale: Some(inverse), value: builder.arith(Arith::Mul, &[inverse; 2]) }
            }
            Method::Root(estimate) => return forms.root(estimate),
        };
        let one = builder.float(self.range.scalar(), 1.0);
        let times = |builder: &mut Builder, left, right| {
            if left == one { right } else { builder.arith(Arith::Mul, &[left, right]) }
        };
        let scaled = scale.map_or(dividend, |scale| times(builder, dividend, scale));
        builder.model = model.without(Provision::Reorder);
        times(builder, scaled, value)
    }
}

struct Replace(FxHashMap<Op, Plan>);

impl Rewrite for Replace {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(plan) = self.0.get(&op) else { return rewriter.copy(op, self) };
        let (what, provision) = match plan.method {
            Method::Hoisted => ("multiplied by a reciprocal that is computed once", Provision::LooseDivision),
            Method::Shared => ("shared one reciprocal among several divisions", Provision::LooseDivision),
            Method::Reciprocal(_) => {
                ("divided by refining an estimate of the reciprocal", Provision::LooseDivision)
            }
            Method::InverseRoot(_) | Method::InverseRootCubed(_) => {
                ("divided by a square root by refining an estimate of its reciprocal", Provision::LooseRoot)
            }
            Method::Root(_) => ("took a square root by refining an estimate", Provision::LooseRoot),
        };
        rewriter.new.remark(what, provision);
        let data = &rewriter.old[op];
        let (dividend, operand) = (rewriter.get(data.operands[0]), rewriter.get(plan.operand));
        let result = plan.emit(&mut rewriter.new, dividend, operand);
        rewriter.set(data.results[0], result);
    }
}
