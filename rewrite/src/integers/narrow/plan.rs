//! Gives each op of a loop its width, working back from the bits that its users need.

use nc_analysis::Interval;
use nc_dialects::{
    Arith, ArithShape, Effect, Function, Kind, Memory, Op, OpData, Region, Scalar, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::price::Pricer;
use super::super::shapes::Shapes;

#[derive(Default)]
pub struct Plan {
    /// By the value that each stands for.
    pub steps: FxHashMap<Value, Step>,
    /// The parameters that may be carried in the type of the step that updates them.
    pub carried: FxHashSet<Value>,
}

/// A narrow op. Its result agrees with the value that it stands for in all the bits that are needed.
pub struct Step {
    pub op: Arith,
    pub inputs: Vec<Input>,
    /// What the inputs are cast to.
    pub scalar: Scalar,
    pub finish: Finish,
    /// What the result is read as, before it is extended.
    pub result: Scalar,
}

#[derive(Clone, Copy)]
pub enum Input {
    Value(Value),
    Number(i128),
}

/// What is done to the result of a step's op.
#[derive(Clone, Copy)]
pub enum Finish {
    Nothing,
    Shift(u32),
    /// Takes back the rounding of an average.
    RoundDown,
    /// Turns the lowest number, which has wrapped, into the highest.
    Saturate,
}

pub struct Planner<'a, 't> {
    pub shapes: &'a Shapes<'a>,
    pub pricer: &'a mut Pricer<'t>,
    /// How many low bits of each value are needed.
    demands: FxHashMap<Value, u32>,
}

impl Plan {
    /// For a `For` op, with no step narrower than `floor` bits.
    pub fn new(shapes: &Shapes, pricer: &mut Pricer, looped: Op, floor: u32) -> Plan {
        let function = shapes.function;
        let region = function[looped].regions[0];
        let ops = function.ops_within(region);
        let carried = extremes(function, region, &ops);
        let Some(free) = free_values(function, region, &ops, &carried) else { return Plan::default() };
        let regions = ops.iter().flat_map(|&op| &function[op].regions).chain([&region]);
        let demands =
            regions.flat_map(|&region| &function[region].yields).map(|&value| (value, u64::BITS)).collect();
        let (mut planner, mut steps) = (Planner { shapes, pricer, demands }, FxHashMap::default());
        for data in ops.iter().rev().map(|&op| &function[op]) {
            if !matches!(data.kind, Kind::Arith(_)) || function.effect_of(data) != Effect::None {
                data.operands.iter().for_each(|&operand| planner.demand(operand, u64::BITS));
            } else if let Some(&needed) = planner.demands.get(&data.results[0]) {
                let (value, own) = (data.results[0], shapes.scalar(data.operands[data.operands.len() - 1]));
                // A division may gain from its own width too, as an unsigned one.
                let divides = matches!(data.kind, Kind::Arith(Arith::Div | Arith::Rem));
                let widths = [8, 16, 32]
                    .into_iter()
                    .filter(|&bits| floor <= bits && bits < own.bits() + u32::from(divides));
                let mut widths = widths.filter(|_| own.is_integer() && free.contains(&value));
                let step = widths.find_map(|bits| {
                    planner
                        .step(value, needed, bits)
                        .or_else(|| planner.idiom(value, needed, bits).filter(|_| bits < own.bits()))
                });
                planner.pass_on(data, needed, step.as_ref());
                steps.extend(step.map(|step| (value, step)));
            }
        }
        Plan { steps, carried }
    }
}

/// The values of a region that are computed from some others, through ops that pass a test.
pub fn dependents(
    function: &Function,
    region: Region,
    roots: &[Value],
    passes: impl Fn(&OpData) -> bool + Copy,
) -> FxHashSet<Value> {
    fn follow(
        function: &Function,
        region: Region,
        found: &mut FxHashSet<Value>,
        passes: impl Fn(&OpData) -> bool + Copy,
    ) {
        for data in function[region].ops.iter().map(|&op| &function[op]) {
            data.regions.iter().for_each(|&inner| follow(function, inner, found, passes));
            let yields = data.regions.iter().flat_map(|&inner| &function[inner].yields);
            if passes(data) && data.operands.iter().chain(yields).any(|value| found.contains(value)) {
                found.extend(&data.results);
            }
        }
    }
    let mut found = roots.iter().copied().collect();
    follow(function, region, &mut found, passes);
    found
}

/// The carried values that do nothing but keep a minimum or a maximum.
fn extremes(function: &Function, region: Region, ops: &[Op]) -> FxHashSet<Value> {
    let body = &function[region];
    let uses = |value: Value| {
        let regions = ops.iter().flat_map(|&op| &function[op].regions).chain([&region]);
        let operands = ops.iter().flat_map(|&op| &function[op].operands);
        operands
            .chain(regions.flat_map(|&region| &function[region].yields))
            .filter(|&&used| used == value)
            .count()
    };
    let is_extreme = |&(&parameter, &next): &(&Value, &Value)| {
        let operands =
            function.operands_of(next, Arith::Min).or_else(|| function.operands_of(next, Arith::Max));
        operands.is_some_and(|operands| operands.contains(&parameter))
            && uses(parameter) == 1
            && uses(next) == 1
    };
    body.parameters[1..]
        .iter()
        .zip(&body.yields)
        .filter(is_extreme)
        .map(|(&parameter, _)| parameter)
        .collect()
}

/// The values that may be narrowed: data, but not indices nor the partial results of reductions, which casts would
/// hide from the vectoriser. `None` for a loop that will plainly stay scalar.
fn free_values(
    function: &Function,
    region: Region,
    ops: &[Op],
    extremes: &FxHashSet<Value>,
) -> Option<FxHashSet<Value>> {
    let (index, carried) = function[region].parameters.split_at(1);
    let carried: Vec<Value> = carried.iter().copied().filter(|value| !extremes.contains(value)).collect();
    let loads = ops.iter().map(|&op| &function[op]).filter(|data| data.kind == Memory::Load.into());
    let loaded: Vec<Value> = loads.map(|data| data.results[0]).collect();
    let partial = dependents(function, region, &carried, |_| true);
    let is_index = |data: &OpData| {
        data.kind != Memory::Load.into()
            && data.results.iter().all(|&result| function.ty(result) == Type::I64)
    };
    let indices = dependents(function, region, index, is_index);
    let is_recurrence = partial
        .iter()
        .any(|&value| [Arith::Shr, Arith::Cast].iter().any(|&op| function.operands_of(value, op).is_some()));
    let mut data = dependents(function, region, &loaded, |_| true);
    data.retain(|value| !partial.contains(value) && !indices.contains(value));
    (!is_recurrence).then_some(data)
}

/// Whether the low bits of an op's result depend only on as many low bits of its operands.
fn wraps(op: Arith) -> bool {
    use Arith::{Add, And, Mul, Neg, Not, Or, Select, Sub, Xor};
    [Add, Sub, Mul, Neg, Not, And, Or, Xor, Select].contains(&op)
}

impl Planner<'_, '_> {
    fn demand(&mut self, value: Value, bits: u32) {
        let known = self.demands.entry(value).or_insert(1);
        *known = bits.min(self.shapes.scalar(value).bits()).max(*known);
    }

    /// Asks for the bits that an op needs of its operands, or its step of its inputs.
    fn pass_on(&mut self, data: &OpData, needed: u32, step: Option<&Step>) {
        let (shapes, value) = (self.shapes, data.results[0]);
        let is_integer = shapes.scalar(value).is_integer() && !shapes.scalar(data.operands[0]).is_float();
        let op = step
            .map(|step| step.op)
            .or(shapes.function.arith_of(value).map(|(op, _)| op))
            .filter(|_| is_integer);
        let bits = match op {
            Some(Arith::And) if let Some((_, mask @ 1..)) = shapes.with_number(value, Arith::And) => {
                needed.min(mask.ilog2() + 1)
            }
            Some(op) if wraps(op) || op == Arith::Cast => needed,
            Some(Arith::Shl) if shapes.shifted(value, Arith::Shl).is_some() => needed,
            Some(Arith::Shr) if let Some((_, count)) = shapes.halved(value) => needed + count,
            _ => u64::BITS,
        };
        let Some(step) = step else {
            return data.operands.iter().for_each(|&operand| self.demand(operand, bits));
        };
        for input in &step.inputs {
            if let Input::Value(input) = *input {
                self.demand(input, bits.min(step.scalar.bits()));
            }
        }
    }

    /// The op of `value` itself in so many bits, if that gives the `needed` ones.
    fn step(&mut self, value: Value, needed: u32, bits: u32) -> Option<Step> {
        let shapes = self.shapes;
        let (op, operands) = shapes.function.arith_of(value)?;
        let (signed, unsigned) = (Scalar::integer(bits, true), Scalar::integer(bits, false));
        let inputs: Vec<Input> = operands.iter().map(|&operand| Input::Value(operand)).collect();
        let step =
            |op, inputs, scalar, result| Some(Step { op, inputs, scalar, finish: Finish::Nothing, result });
        let shift = |operand, count: u32| vec![Input::Value(operand), Input::Number(count.into())];
        match op {
            _ if wraps(op) => step(op, inputs, signed, self.reading(value, needed, bits)?),
            Arith::Shl | Arith::Shr if shapes.number(operands[1]).is_none() => {
                let is_short =
                    shapes.interval_in(operands[1], value).is_within(Interval::new(0, (bits - 1).into()));
                let scalar = if op == Arith::Shl { signed } else { self.holder(value, op, operands, bits)? };
                let result = if op == Arith::Shl { self.reading(value, needed, bits)? } else { scalar };
                step(op, inputs, scalar, result).filter(|_| is_short)
            }
            Arith::Shl => {
                let (operand, count) = shapes.shifted(value, op).filter(|&(_, count)| count < bits)?;
                step(op, shift(operand, count), signed, self.reading(value, needed, bits)?)
            }
            _ if let Some((operand, count)) = shapes.halved(value) => {
                let holds =
                    |&scalar: &Scalar| shapes.interval_in(operand, value).is_within(Interval::of(scalar));
                let scalar = [unsigned, signed]
                    .into_iter()
                    .find(holds)
                    .or((needed + count <= bits).then_some(unsigned))?;
                step(Arith::Shr, shift(operand, count), scalar, scalar).filter(|_| count < bits)
            }
            Arith::Min | Arith::Max | Arith::Abs | Arith::AbsDiff | Arith::Div | Arith::Rem => {
                step(op, inputs, self.holder(value, op, operands, bits)?, self.reading(value, needed, bits)?)
            }
            _ if op.shape() == ArithShape::Compare => {
                step(op, inputs, self.holder(value, op, operands, bits)?, Scalar::Bool)
            }
            Arith::Cast
                if shapes.scalar(value).is_float() && bits == 32 && shapes.fits(operands[0], signed) =>
            {
                step(op, inputs, signed, shapes.scalar(value))
            }
            _ => None,
        }
    }

    /// How to read the low `bits` of a value so that they give the `needed` ones. Zeros are the cheaper extension.
    pub fn reading(&self, value: Value, needed: u32, bits: u32) -> Option<Scalar> {
        let types = [false, true].map(|is_signed| Scalar::integer(bits, is_signed));
        types
            .into_iter()
            .find(|&scalar| self.shapes.fits(value, scalar))
            .or((needed <= bits).then_some(types[0]))
    }

    /// The type of so many bits that holds some operands of `user`, and in which `op` costs least.
    pub fn holder(&mut self, user: Value, op: Arith, operands: &[Value], bits: u32) -> Option<Scalar> {
        let (shapes, lanes) = (self.shapes, self.pricer.target.vector_bytes);
        let holds = |&scalar: &Scalar| {
            operands.iter().all(|&operand| shapes.interval_in(operand, user).is_within(Interval::of(scalar)))
        };
        let price = |scalar: Scalar| {
            let constants: Vec<_> =
                operands.iter().map(|&operand| Some(scalar.wrap(shapes.number(operand)?))).collect();
            let result = if op.shape() == ArithShape::Compare { Scalar::Bool } else { scalar };
            let types = vec![scalar.by(lanes); operands.len()];
            (self.pricer.costs.of(&op.into(), &types, &constants, Some(result.by(lanes))).throughput, scalar)
        };
        let types = [true, false].map(|is_signed| Scalar::integer(bits, is_signed));
        types
            .into_iter()
            .filter(holds)
            .map(price)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, scalar)| scalar)
    }
}
