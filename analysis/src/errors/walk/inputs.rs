//! The leaves for what the caller passes, with their declared ranges and the errors that they carry.

use std::collections::BTreeMap;

use nc_dialects::{
    Arith, Control, Extent, Function, Kind, Memory, Mode, Op, Parameter, ParameterType, Scalar, Value, two_to,
};
use rustc_hash::FxHashMap;

use super::{Known, Walker};
use crate::Interval;
use crate::errors::bounds::{Bounds, compounded, dot_up, product_up, quotient_up, sum_up};
use crate::errors::state::{Mixed, Parts, State, least_normal, spacing, values_of};
use crate::errors::tape::Summary;

/// A size that may be larger than this has no limit to speak of.
pub const LONGEST: f64 = (1_u64 << 36) as f64;

pub struct Inputs {
    /// The conditions that are checked, or declared, of each argument and of what each load gives.
    conditions: FxHashMap<Value, Vec<Value>>,
    /// For each array parameter with a range, a load of which that is stated.
    pub witnesses: FxHashMap<usize, Value>,
    ranges: BTreeMap<usize, Bounds>,
}

impl Inputs {
    pub fn of(function: &Function) -> Inputs {
        let (mut conditions, mut pending) = (FxHashMap::<Value, Vec<Value>>::default(), vec![function.body]);
        while let Some(region) = pending.pop() {
            let own = &function[region];
            let is_load =
                |op: &&Op| [Memory::Load.into(), Arith::Bitcast.into()].contains(&function[**op].kind);
            let loaded = own.ops.iter().filter(is_load).map(|&op| function[op].results[0]);
            let arguments = own.parameters.iter().copied().filter(|_| region == function.body);
            let mut subjects: FxHashMap<Value, Vec<Value>> =
                arguments.chain(loaded).map(|value| (value, Vec::new())).collect();
            for data in own.ops.iter().map(|&op| &function[op]) {
                pending.extend(&data.regions);
                if matches!(data.kind, Kind::Control(Control::Check(_) | Control::Declare(_))) {
                    note(function, data.operands[0], &mut subjects);
                }
            }
            conditions.extend(subjects.into_iter().filter(|(_, all)| !all.is_empty()));
        }
        let stated = function.ops_in(&[function.body]).filter_map(|op| function.range_stated_by(op));
        let mut witnesses = FxHashMap::default();
        stated
            .for_each(|(position, load)| _ = witnesses.entry(position).or_insert(function[load].results[0]));
        Inputs { conditions, witnesses, ranges: BTreeMap::new() }
    }
}

/// Files each comparison in a conjunction under the values that it compares.
fn note(function: &Function, condition: Value, subjects: &mut FxHashMap<Value, Vec<Value>>) {
    let Some(data) = function.producer(condition) else { return };
    for &operand in &data.operands {
        match data.kind {
            Kind::Arith(Arith::And) => note(function, operand, subjects),
            Kind::Arith(Arith::Le | Arith::Lt) => {
                subjects.entry(subject(function, operand).0).and_modify(|all| all.push(condition));
            }
            _ => {}
        }
    }
}

/// The value under an `abs` or a cast to the unsigned type of its width, and which of those it is.
fn subject(function: &Function, value: Value) -> (Value, Option<Arith>) {
    let scalar = function.ty(value).scalar;
    let is_reading = |op: Arith, inner: Value| match function.ty(inner).scalar {
        from if op == Arith::Abs => from.is_real(),
        from => from.is_signed() && from.unsigned() == scalar,
    };
    let inner = |op: Arith| {
        Some((function.operands_of(value, op)?[0], op)).filter(|&(inner, op)| is_reading(op, inner))
    };
    inner(Arith::Abs).or(inner(Arith::Cast)).map_or((value, None), |(inner, op)| (inner, Some(op)))
}

impl Walker<'_> {
    pub(super) fn arguments(&mut self) -> Vec<Known> {
        let (function, last) = (self.function, self.function[self.function.body].ops.last());
        let parameters = function.signature.parameters.iter().zip(&function[function.body].parameters);
        let argument = |(position, (parameter, &value)): (usize, (&Parameter, &Value))| {
            let scalar = parameter.by_value().filter(|_| !parameter.lane_type().is_fixed());
            let Some(scalar) = scalar else { return self.address(value) };
            let mut range = self.declared(value);
            if let Some(&last) = last.filter(|_| scalar.is_integer()) {
                let Interval { low, high } = self.facts.bounds(value, last);
                range = range.meet(Bounds::of_integers(low, high));
            }
            let mut summary = self.input(position, scalar, range);
            if sizes_every_output(function, position) && summary.state.exact.high >= 1.0 {
                summary.state =
                    State::exactly(summary.state.exact.meet(Bounds::new(1.0, f64::INFINITY)), scalar);
            }
            Known::Node(self.tape.leaf(summary, scalar, function.span))
        };
        parameters.enumerate().map(argument).collect()
    }

    /// The fixed-point argument that a `bitcast` makes of its bits, if it does.
    pub(super) fn fixed_argument(&mut self, op: Op) -> Option<Known> {
        let (function, data) = (self.function, &self.function[op]);
        let position =
            function[function.body].parameters.iter().position(|&value| value == data.operands[0])?;
        let scalar =
            Some(function.signature.parameters[position].lane_type()).filter(|scalar| scalar.is_fixed())?;
        let summary = self.input(position, scalar, self.declared(data.results[0]));
        Some(Known::Node(self.tape.leaf(summary, scalar, function.span)))
    }

    /// What a parameter's own `in` says of each of its elements.
    pub(super) fn range_of_array(&self, position: usize) -> Bounds {
        let span = self.function.signature.ranges.get(&position);
        let is_own = |condition: Value| self.function.producer(condition).map(|data| &data.span) == span;
        self.inputs.witnesses.get(&position).map_or(Bounds::ALL, |&value| self.allowed(value, is_own))
    }

    /// What the checks on a value allow, as far as their other sides are known by now.
    pub(super) fn declared(&self, value: Value) -> Bounds {
        self.allowed(value, |_| true)
    }

    fn allowed(&self, value: Value, counts: impl Fn(Value) -> bool) -> Bounds {
        let function = self.function;
        let end = |end: Value| match (function.uniform_constant(end), function.ty(end).scalar) {
            (Some(bits), scalar) if scalar.is_real() => Some(Bounds::point(scalar.to_float(bits))),
            (Some(bits), scalar) => {
                Some(Bounds::of_integers(scalar.to_integer(bits), scalar.to_integer(bits)))
            }
            _ if function[function.body].parameters.contains(&end) => match self.values[end]? {
                Known::Node(id) => Some(self.tape.state(id).computed),
                Known::Bits(_) => None,
            },
            _ => None,
        };
        let allowed = |&condition: &Value| {
            let data = function.producer(condition)?;
            let gap = Bounds::point(f64::from(
                data.kind == Arith::Lt.into() && !function.ty(value).scalar.is_real(),
            ));
            let [left, right] = [0, 1].map(|side| subject(function, data.operands[side]));
            let most = || Some((end(data.operands[1])? - gap).high).filter(|most| !most.is_nan());
            Some(match (left, right) {
                ((own, None), _) if own == value => Bounds::new(f64::NEG_INFINITY, most()?),
                ((own, Some(Arith::Abs)), _) if own == value => Bounds::around(most()?),
                ((own, _), _) if own == value => {
                    Bounds::new(0.0, most().filter(|&most| most < values_of(function.ty(own).scalar).high)?)
                }
                (_, (_, None)) => Bounds::new((end(data.operands[0])? + gap).low, f64::INFINITY),
                _ => return None,
            })
        };
        self.inputs
            .conditions
            .get(&value)
            .into_iter()
            .flatten()
            .filter(|&&condition| counts(condition))
            .filter_map(allowed)
            .fold(Bounds::ALL, Bounds::meet)
    }

    /// A number of a parameter, as the caller has passed it.
    pub(super) fn input(&mut self, position: usize, scalar: Scalar, range: Bounds) -> Summary {
        let (signature, all) = (&self.function.signature, values_of(scalar));
        let range = Some(range.meet(all)).filter(|range| !range.is_empty()).unwrap_or(all);
        // Ends that are subnormal have been flushed, and so is every subnormal that the check sees.
        let admits_subnormals = signature.ftz && scalar.is_float() && range == Bounds::ZERO;
        let range = if admits_subnormals { Bounds::around(least_normal(scalar)) } else { range };
        let is_ranged = if scalar.is_float() {
            range.most() < all.high
        } else {
            scalar.is_fixed() || range.most() <= LONGEST
        };
        if range != all && (is_ranged || scalar.is_real()) {
            self.inputs
                .ranges
                .entry(position)
                .and_modify(|known| *known = known.hull(range))
                .or_insert(range);
        }
        let mut state = State::exactly(range, scalar);
        let carried =
            signature.tolerances.get(&position).and_then(|all| all.carries).filter(|_| scalar.is_real());
        let mut mixed = carried.map_or(Mixed::absolute(0.0), |carried| Mixed {
            relative: carried.relative,
            floor: carried.absolute,
        });
        if signature.retyped.contains_key(&position) {
            // The caller has rounded it to this type.
            let relative = if scalar.is_float() { two_to(-i64::from(scalar.digits())) } else { 0.0 };
            let floor = dot_up([(mixed.floor, 1.0), (mixed.floor, relative), (spacing(scalar, 0.0), 0.5)]);
            mixed = Mixed { relative: compounded(mixed.relative, relative), floor };
        }
        let size = quotient_up(
            sum_up(range.most(), mixed.floor),
            (Bounds::ONE - Bounds::point(mixed.relative)).low.max(0.0),
        );
        state.exact = range.widened(mixed.at(size));
        if signature.retyped.contains_key(&position) && carried.is_none() {
            // Rounding keeps signs, and moves each end by no more than its own size allows.
            let near = |end: f64| Bounds::point(end).widened(mixed.at(product_up(end.abs(), 1.01)));
            state.exact =
                near(range.low).hull(near(range.high)).meet(Parts::alone(range).signs * Bounds::POSITIVE);
            state.exact = if range == Bounds::ZERO { near(0.0) } else { state.exact };
        }
        if signature.ftz && scalar.is_real() && range.least() < least_normal(scalar) && range != Bounds::ZERO
        {
            (mixed.floor, state.computed) =
                (sum_up(mixed.floor, least_normal(scalar)), range.hull(Bounds::ZERO));
        }
        let state = State { error: mixed.at(size), mixed, ..state };
        Summary { unranged: (!is_ranged).then_some(position).into_iter().collect(), ..Summary::of(state) }
    }

    pub fn input_ranges(&self) -> BTreeMap<usize, Bounds> {
        self.inputs.ranges.clone()
    }
}

/// Whether a size is an extent of every output, so that nothing is claimed of a call in which it is 0.
fn sizes_every_output(function: &Function, size: usize) -> bool {
    let outputs = function.signature.parameters.iter().filter(|parameter| parameter.mode != Mode::In);
    let is_sized = |ty: &ParameterType| matches!(ty, ParameterType::Data { shape, .. } if shape.contains(&Extent::Size(size)));
    function.signature.parameters[size].ty == ParameterType::Size
        && outputs.into_iter().all(|output| is_sized(&output.ty))
}
