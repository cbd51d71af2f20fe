//! Computes the integers of each innermost loop in the narrowest types that are exact and pay.
//!
//! An op may be narrow if its range fits, or if it wraps and only its low bits are needed. Each op that is
//! narrowed casts its operands down and its result up, and the builder cancels the casts between two such ops.
//! The least widths are not always the cheapest, so a plan is priced for each of several floors.

mod branches;
mod idioms;
mod plan;

use nc_dialects::{
    Arith, Builder, Control, Function, Kind, Op, RegionRole, Rewrite, Rewriter, Scalar, Target, Type, Value,
    rebuild,
};

use super::price::{MARGIN, Pricer};
use super::resizing;
use super::shapes::Shapes;
use crate::dce;
use plan::{Finish, Input, Plan, Step};

/// The least widths to try, in bits.
const FLOORS: [u32; 3] = [32, 16, 8];

pub fn narrow(function: &Function, target: &Target) -> Function {
    if !function.ops_in(&[function.body]).any(|op| is_candidate(function, op)) {
        return function.clone();
    }
    let function = &branches::flatten(function);
    let pricer = Pricer::new(target, Some(target.vector_bytes));
    dce(&rebuild(function, &mut Narrower { shapes: Shapes::new(function), pricer }))
}

/// Whether `op` is an innermost loop in which integer data changes its width.
fn is_candidate(function: &Function, op: Op) -> bool {
    let inner = || function.ops_in(&function[op].regions);
    let is_data = |[from, _]: [Value; 2]| function.producer(from).is_some();
    matches!(function[op].kind, Kind::Control(Control::For(_)))
        && !inner().any(|op| function[op].kind.is_loop())
        && inner().any(|op| resizing(function, op).is_some_and(is_data))
}

struct Narrower<'a> {
    shapes: Shapes<'a>,
    pricer: Pricer<'a>,
}

impl Rewrite for Narrower<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if !is_candidate(rewriter.old, op) {
            return rewriter.copy(op, self);
        }
        let mut best = Plan::default();
        let mut least = self.price(rewriter, op, &best) * MARGIN;
        for floor in FLOORS {
            let plan = Plan::new(&self.shapes, &mut self.pricer, op, floor);
            let cycles = if plan.steps.is_empty() { least } else { self.price(rewriter, op, &plan) };
            if cycles < least {
                (least, best) = (cycles, plan);
            }
        }
        best.emit(rewriter, op);
    }
}

impl Narrower<'_> {
    fn price(&mut self, rewriter: &mut Rewriter, op: Op, plan: &Plan) -> f32 {
        let types = plan.parameter_types(rewriter.old, op);
        self.pricer.trial(rewriter, &types, |rewriter, parameters| plan.body(rewriter, op, parameters))
    }
}

impl Plan {
    fn emit(&self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let (data, types) = (&old[op], self.parameter_types(old, op));
        let mut operands = rewriter.get_all(&data.operands);
        cast_all(&mut rewriter.new, &mut operands[3..], &types[1..]);
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let yields = self.body(rewriter, op, &parameters);
        let region = rewriter.new.close(&yields);
        let mut results =
            rewriter.new.push_with_regions(data.kind.clone(), &operands, &[region], &types[1..]);
        cast_all(&mut rewriter.new, &mut results, &old.types(&data.results));
        rewriter.set_all(&data.results, &results);
        self.steps.values().for_each(|step| rewriter.new.note(step.description()));
    }

    /// A carried value has the type of the step that updates it.
    fn parameter_types(&self, function: &Function, op: Op) -> Vec<Type> {
        let body = &function[function[op].regions[0]];
        let carried = |(&parameter, next): (&Value, &Value)| match self.steps.get(next) {
            Some(step) if self.carried.contains(&parameter) => step.scalar.into(),
            _ => function.ty(parameter),
        };
        [Type::I64].into_iter().chain(body.parameters[1..].iter().zip(&body.yields).map(carried)).collect()
    }

    fn body(&self, rewriter: &mut Rewriter, op: Op, parameters: &[Value]) -> Vec<Value> {
        let (old, types) = (rewriter.old, rewriter.new.types(parameters));
        let (region, mut arguments) = (old[op].regions[0], parameters.to_vec());
        cast_all(&mut rewriter.new, &mut arguments, &old.types(&old[region].parameters));
        let mut yields = rewriter.inline(region, &arguments, &mut &*self);
        cast_all(&mut rewriter.new, &mut yields, &types[1..]);
        yields
    }
}

fn cast_all(builder: &mut Builder, values: &mut [Value], types: &[Type]) {
    values.iter_mut().zip(types).for_each(|(value, ty)| *value = builder.cast(*value, ty.scalar));
}

impl Rewrite for &Plan {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let result = rewriter.old[op].results.first();
        let Some((&result, step)) = result.and_then(|result| self.steps.get_key_value(result)) else {
            return rewriter.copy(op, self);
        };
        let input = |input: &Input| match *input {
            Input::Number(number) => rewriter.new.bits(step.scalar, step.scalar.wrap(number)),
            Input::Value(value) if rewriter.old.ty(value) == Type::BOOL => rewriter.get(value),
            Input::Value(value) => rewriter.new.cast(rewriter.get(value), step.scalar),
        };
        let operands: Vec<Value> = step.inputs.iter().map(input).collect();
        let narrow = step.compute(&mut rewriter.new, &operands);
        let wide = rewriter.new.cast(narrow, rewriter.old.ty(result).scalar);
        rewriter.set(result, wide);
    }
}

impl Step {
    fn compute(&self, builder: &mut Builder, operands: &[Value]) -> Value {
        let value = if self.op == Arith::Cast { operands[0] } else { builder.arith(self.op, operands) };
        let value = match self.finish {
            Finish::Shift(count) => builder.arith_with(Arith::Shr, value, count.into()),
            Finish::RoundDown => {
                let differing = builder.arith(Arith::Xor, operands);
                let is_odd = builder.arith_with(Arith::And, differing, 1);
                builder.arith(Arith::Sub, &[value, is_odd])
            }
            Finish::Saturate => {
                let lowered = builder.arith_with(Arith::Sub, value, 1);
                builder.arith_with(Arith::AddSat, lowered, 1)
            }
            Finish::Nothing => value,
        };
        builder.cast(value, self.result)
    }

    fn description(&self) -> &'static str {
        match (self.op, self.scalar) {
            (Arith::AddSat | Arith::SubSat, _) => "sums and differences saturate in narrow lanes",
            (Arith::AbsDiff, _) => "distances are taken in narrow lanes",
            (Arith::Average, _) => "averages are taken in narrow lanes",
            (Arith::MulHigh | Arith::MulRound, _) => "only the high halves of products are computed",
            (_, Scalar::I8 | Scalar::U8) => "wider integers are computed in 8 bits, where that is exact",
            (_, Scalar::I16 | Scalar::U16) => "wider integers are computed in 16 bits, where that is exact",
            _ => "wider integers are computed in 32 bits, where that is exact",
        }
    }
}
