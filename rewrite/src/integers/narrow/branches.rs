//! Turns the short branches of integer arithmetic into selects and clamps, whose widths can then be planned.

use nc_dialects::{
    Arith, Builder, Control, Effect, Function, Kind, Op, Rewrite, Rewriter, Type, Value, rebuild,
};
use rustc_hash::FxHashSet;

use super::is_candidate;
use super::plan::dependents;

/// The most ops in the two sides of a branch that both run.
const MOST_OPS: usize = 8;

pub fn flatten(function: &Function) -> Function {
    let mut short = FxHashSet::default();
    for looped in function.ops_in(&[function.body]).filter(|&op| is_candidate(function, op)) {
        let region = function[looped].regions[0];
        let recurrent = dependents(function, region, &function[region].parameters[1..], |_| true);
        let is_free = |op: &Op| function[*op].results.iter().all(|result| !recurrent.contains(result));
        short.extend(function.ops_in(&[region]).filter(|&op| is_short(function, op)).filter(is_free));
    }
    if short.is_empty() { function.clone() } else { crate::dce(&rebuild(function, &mut Flatten(short))) }
}

/// An `i64` may be an index, of which the branch tells the facts more than a select would.
fn is_short(function: &Function, op: Op) -> bool {
    let is_plain = |op: Op| {
        let data = &function[op];
        let is_data =
            |&value: &Value| !function.ty(value).scalar.is_float() && function.ty(value) != Type::I64;
        (data.kind == Control::If.into() || function.effect_of(data) == Effect::None)
            && data.results.iter().all(is_data)
    };
    let inner = || function.ops_in(&function[op].regions);
    function[op].kind == Kind::Control(Control::If)
        && inner().nth(MOST_OPS).is_none()
        && inner().chain([op]).all(is_plain)
}

struct Flatten(FxHashSet<Op>);

impl Rewrite for Flatten {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if !self.0.contains(&op) {
            return rewriter.copy(op, self);
        }
        let data = &rewriter.old[op];
        let condition = rewriter.get(data.operands[0]);
        let [if_true, if_false] = [0, 1].map(|side| rewriter.inline(data.regions[side], &[], self));
        for (&result, sides) in data.results.iter().zip(if_true.into_iter().zip(if_false)) {
            let builder = &mut rewriter.new;
            let chosen = clamp(builder, condition, sides)
                .unwrap_or_else(|| builder.select(condition, sides.0, sides.1));
            rewriter.set(result, chosen);
        }
    }
}

/// `if x > high { high } else { max(x, low) }` is `min(max(x, low), high)`, and likewise the other way up.
fn clamp(builder: &mut Builder, condition: Value, (limit, rest): (Value, Value)) -> Option<Value> {
    let compared =
        builder.operands_of(condition, Arith::Lt).or_else(|| builder.operands_of(condition, Arith::Le))?;
    let (value, outer, inner) = match *compared {
        [lower, value] if lower == limit => (value, Arith::Min, Arith::Max),
        [value, higher] if higher == limit => (value, Arith::Max, Arith::Min),
        _ => return None,
    };
    let other = builder.operands_of(rest, inner).filter(|operands| operands[0] == value)?[1];
    let (limit_number, other_number) = (builder.integer(limit)?, builder.integer(other)?);
    let is_in_order =
        if outer == Arith::Min { other_number <= limit_number } else { limit_number <= other_number };
    is_in_order.then(|| builder.arith(outer, &[rest, limit]))
}
