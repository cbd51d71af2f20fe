//! The real value of a formula at sample points, and the error that a form has there with nc's math functions.

use egg::{Id, Language};
use nc_dialects::{
    Argument, Arith, Builder, Dialect, Element, FpModel, Function, Layout, Memory, Mode, Parameter,
    ParameterType, Scalar, Signature, Space, Span, Value, View, interpret,
};
use nc_reals::Evaluator;
use rustc_hash::FxHashMap;

use crate::points::{Point, Sampler, Spread};
use crate::source::Formula;
use crate::term::{Head, Terms};

/// The work that one point may take, and that a sample may take for each point that is wanted.
const FUEL_FOR_ONE: u64 = 2_000_000;
const FUEL_ON_AVERAGE: u64 = 200_000;
/// How many points are tried for each that is wanted.
const TRIES: usize = 16;

/// Points at which the formula has a finite real value, and the float nearest to each.
#[derive(Default)]
pub struct Sample {
    pub points: Vec<Point>,
    pub values: Vec<f64>,
}

impl Sample {
    /// Adds at most `count` points.
    pub fn extend(&mut self, formula: &Formula, sampler: &mut Sampler, spread: Spread, count: usize) {
        let kernel = kernel(formula, formula.root);
        let mut oracle = Evaluator::new(&kernel);
        let (wanted, mut fuel) = (self.points.len() + count, count as u64 * FUEL_ON_AVERAGE);
        for _ in 0..TRIES {
            for point in sampler.draw(&formula.terms, spread, wanted - self.points.len()) {
                if let Some(value) = real_value(&mut oracle, &formula.terms, &point, &mut fuel) {
                    self.points.push(point);
                    self.values.push(value);
                }
            }
        }
    }

    /// The bits of error of a form at each point.
    pub fn errors(&self, formula: &Formula, form: Id) -> Vec<f64> {
        let (kernel, format) = (kernel(formula, form), formula.terms.format);
        let error = |(point, &truth): (&Point, &f64)| {
            let outcome =
                interpret(&kernel, &arguments(format.scalar, point)).expect("a formula cannot fault");
            let value = format.scalar.to_float(outcome.arguments[point.len()].lanes(format.scalar)[0]);
            format.bits_between(value, truth)
        };
        self.points.iter().zip(&self.values).map(error).collect()
    }
}

/// The real values at these points, where they are finite and can be found.
pub fn real_values(formula: &Formula, points: &[Point]) -> Vec<Option<f64>> {
    let kernel = kernel(formula, formula.root);
    let mut oracle = Evaluator::new(&kernel);
    points.iter().map(|point| real_value(&mut oracle, &formula.terms, point, &mut { FUEL_FOR_ONE })).collect()
}

fn real_value(oracle: &mut Evaluator, terms: &Terms, point: &Point, fuel: &mut u64) -> Option<f64> {
    let (scalar, allowed) = (terms.format.scalar, FUEL_FOR_ONE.min(*fuel));
    let mut left = allowed;
    let outputs = oracle.run(&arguments(scalar, point), &mut left);
    *fuel -= allowed - left;
    let real = outputs.ok()?.pop()?.pop()??;
    Some(scalar.to_float(real.round(scalar))).filter(|value| value.is_finite())
}

fn arguments(scalar: Scalar, point: &Point) -> Vec<Argument> {
    let inputs = point.iter().map(|&value| Argument::Scalar(scalar.round(value)));
    inputs.chain([Argument::from_lanes(scalar, [0])]).collect()
}

/// A kernel that takes the formula's variables and gives the value of one of its terms, under the default model.
fn kernel(formula: &Formula, root: Id) -> Function {
    let (terms, scalar) = (&formula.terms, formula.terms.format.scalar);
    let parameter = |mode| {
        let ty = ParameterType::Data { element: Element::Scalar(scalar), shape: Vec::new() };
        Parameter { name: String::new(), ty, mode, layout: Layout::default() }
    };
    let modes = formula.variables.iter().map(|_| Mode::In).chain([Mode::Result]);
    let signature = Signature { parameters: modes.map(parameter).collect(), ..Signature::default() };
    let mut builder = Builder::new(signature, Span::default(), Dialect::Numeric).tracing(true);
    if let Some(library) = formula.library {
        builder = builder.with_library(library);
    }
    builder.model = FpModel::CONSISTENT;
    let (arguments, mut values) = (builder.arguments(), FxHashMap::<Id, Value>::default());
    for part in terms.parts(root) {
        let operands: Vec<Value> = terms[part].children().iter().map(|operand| values[operand]).collect();
        let value = match terms[part].head {
            Head::Variable(position) => arguments[position],
            Head::Constant(position) => match &terms.constants[position].traced {
                Some(traced) => builder.traced_constant(traced.clone()),
                None => builder.float(scalar, terms.constants[position].estimate.value),
            },
            Head::Op(Arith::Select) => builder.select(operands[0], operands[1], operands[2]),
            Head::Op(op) => builder.arith(op, &operands),
        };
        values.insert(part, value);
    }
    let [zero, one] = [0, 1].map(|index| builder.index(index));
    let view = Memory::View(View { element: scalar, space: Space::SHARED });
    let result = builder.value(view, &[arguments[formula.variables.len()], one, one], Scalar::I64);
    builder.store(values[&root], result, &[zero]);
    let status = builder.int(Scalar::I32, 0);
    builder.finish(status)
}
