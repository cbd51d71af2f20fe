//! What a group costs in each type, and a conversion between two, in cycles for one call.

use nc_analysis::{Facts, Interval};
use nc_dialects::{
    Accuracy, Arith, Builder, Control, Definition, Dialect, Fate, FpModel, Kind, Op, Provision, Region,
    Routine, Scalar, Signature, Span, Target, Type, Value, Verdict,
};
use nc_rewrite::{Costs, expand_fixed};
use rustc_hash::FxHashMap;

use crate::graph::{Edge, Graph};
use crate::plan::{self, Choice, Manner};
use crate::scales::Scales;

/// How often a loop is taken to run at most, and a `while` at all.
const LONGEST: f64 = 256.0;
const ROUNDS: f64 = 16.0;

/// What the second cache delivers in a cycle.
const BYTES_PER_CYCLE: f64 = 24.0;

/// The cycles for a register that is read or written, and for one op of a math function on a register.
const ACCESS: f64 = 0.5;
const STEP: f64 = 0.5;

/// The part of an op's latency that shows in a loop which is not in lanes.
const LATENCY_WEIGHT: f32 = 0.25;

/// A conversion between floats crosses lanes and lengthens the chain of ops, so it costs more than its own cycles.
const CONVERSION_WEIGHT: f64 = 2.0;

/// The part of the cycles of a vector division or root that other ops do not hide.
const DIVIDER_WEIGHT: f32 = 0.5;

pub struct Prices<'a> {
    graph: &'a Graph<'a>,
    scales: &'a Scales,
    facts: Facts<'a>,
    target: &'a Target,
    verdicts: &'a [Verdict],
    costs: Costs<'a>,
    known: FxHashMap<Site, f64>,
}

/// An op, its operands with the bits of those that are constant, its result, and whether it runs in lanes.
type Site = (Arith, Vec<(Scalar, Option<u64>)>, Scalar, bool);

impl<'a> Prices<'a> {
    /// `verdicts` are those of the untuned kernel.
    pub fn new(
        graph: &'a Graph<'a>,
        scales: &'a Scales,
        target: &'a Target,
        verdicts: &'a [Verdict],
    ) -> Prices<'a> {
        let (facts, costs) = (Facts::new(graph.function), Costs::new(target));
        Prices { graph, scales, facts, target, verdicts, costs, known: FxHashMap::default() }
    }

    pub fn group(&mut self, group: usize, choice: Choice) -> f64 {
        let (graph, mut traffic) = (self.graph, 0.0_f64);
        let (bytes, mut total) = (f64::from(choice.scalar.bytes()), 0.0);
        for &op in &graph.groups[group].ops {
            let each = match graph.function[op].kind {
                Kind::Arith(arith) | Kind::Control(Control::Reduce(arith)) => {
                    self.arithmetic(op, arith, choice)
                }
                _ => {
                    traffic = traffic.max(self.elements_reached(op));
                    ACCESS
                        * if self.is_in_lanes(op) { bytes / f64::from(self.target.vector_bytes) } else { 1.0 }
                }
            };
            // Most checks of an input leave the loops that read it.
            total += each * self.runs(op) * if graph.checking.contains(&op) { 0.25 } else { 1.0 };
        }
        total + traffic * bytes / BYTES_PER_CYCLE
    }

    pub fn conversion(&mut self, edge: Edge, from: Scalar, to: Scalar) -> f64 {
        let graph = self.graph;
        let uses = graph.uses.iter().filter(|found| from != to && graph.edge(found) == Some(edge));
        let mut values: Vec<(Value, Op)> = uses.map(|found| (found.value, found.user)).collect();
        values.dedup_by_key(|&mut (value, _)| value);
        let each = |(value, user): (Value, Op)| {
            // It is made where the value is, or for a load as often as that would run if it were hoisted.
            let runs = match graph.function.definition(value) {
                Definition::Result(op, _) => {
                    self.runs(op) / if graph.function[op].regions.is_empty() { 1.0 } else { self.trips(op) }
                }
                Definition::Parameter(region, _) => {
                    self.facts.nesting().owner(region).map_or(1.0, |op| self.runs(op))
                }
            };
            runs * self.price((Arith::Cast, vec![(from, None)], to, self.is_in_lanes(user)))
        };
        values.into_iter().map(each).sum::<f64>()
            * if from.is_float() && to.is_float() { CONVERSION_WEIGHT } else { 1.0 }
    }

    fn arithmetic(&mut self, op: Op, arith: Arith, choice: Choice) -> f64 {
        let (graph, function, data) = (self.graph, self.graph.function, &self.graph.function[op]);
        let typed = |value: &Value| {
            Some(function.ty(*value).scalar).filter(|scalar| !scalar.is_float()).unwrap_or(choice.scalar)
        };
        let (is_in_lanes, result) = (self.is_in_lanes(op), typed(&data.results[0]));
        if !data.regions.is_empty() {
            return self.price((arith, vec![(result, None); 2], result, is_in_lanes))
                * data.results.len() as f64;
        } else if arith.is_math() {
            return self.math(arith, data.model, choice, is_in_lanes);
        }
        let constant = |value: Value, scalar: Scalar| {
            let bits = function.uniform_constant(value)?;
            Some(if function.ty(value).scalar.is_float() {
                scalar.round(plan::number(function, value))
            } else {
                bits
            })
        };
        let (mut scalars, mut first): (Vec<Scalar>, _) = (data.operands.iter().map(typed).collect(), result);
        if arith.mixes_formats() && result.is_fixed() {
            let product = plan::product(graph, self.scales, op, choice, |_| Scalar::F64);
            (scalars, first) = (product.operands, product.result);
        }
        let operands = data
            .operands
            .iter()
            .zip(scalars)
            .map(|(&value, scalar)| (scalar, constant(value, scalar)))
            .collect();
        // A sum of exact products is one instruction with its addition, for two of them.
        if choice.manner == Manner::Widening && arith == Arith::Mul && is_in_lanes {
            return self.price((Arith::Mul, vec![(Scalar::I16, None); 2], Scalar::I16, true));
        }
        self.price((arith, operands, first, is_in_lanes))
            + self.price((Arith::Cast, vec![(first, None)], result, is_in_lanes))
    }

    fn math(&self, op: Arith, model: FpModel, choice: Choice, is_in_lanes: bool) -> f64 {
        let scalar = if choice.scalar == Scalar::F64 { Scalar::F64 } else { Scalar::F32 };
        let accuracy = Accuracy::of(if choice.manner == Manner::Loose {
            model.with(Provision::LooseMath).with(Provision::Fuse)
        } else {
            model
        });
        let steps = self.graph.function.routine(Routine { op, scalar, accuracy }).map_or(0, |routine| {
            routine[routine.body].ops.iter().filter(|&&op| matches!(routine[op].kind, Kind::Arith(_))).count()
        });
        STEP * steps as f64
            * if is_in_lanes { f64::from(scalar.bytes()) / f64::from(self.target.vector_bytes) } else { 2.0 }
    }

    /// For one element.
    fn price(&mut self, site: Site) -> f64 {
        if let Some(&known) = self.known.get(&site) {
            return known;
        }
        let (op, operands, result, is_in_lanes) = &site;
        let mut builder = Builder::new(Signature::default(), Span::default(), Dialect::Numeric);
        builder.model = FpModel::CONSISTENT.with(Provision::Wraps);
        let operand = |&(scalar, bits): &(Scalar, Option<u64>)| match bits {
            Some(bits) => (scalar, builder.bits(scalar.storage(), bits)),
            None => (scalar, builder.add_parameter(scalar.storage().into())),
        };
        let operands: Vec<(Scalar, Value)> = operands.iter().map(operand).collect();
        if result.is_fixed() || operands.iter().any(|(scalar, _)| scalar.is_fixed()) {
            expand_fixed(&mut builder, *op, &operands, *result);
        } else {
            builder.value(*op, &operands.iter().map(|&(_, value)| value).collect::<Vec<Value>>(), *result);
        }
        let price =
            self.tally(&builder, builder.body, if *is_in_lanes { self.target.vector_bytes / 2 } else { 1 });
        self.known.insert(site, price);
        price
    }

    fn tally(&mut self, builder: &Builder, region: Region, lanes: u32) -> f64 {
        let each = |&op: &Op| {
            let data = &builder[op];
            if let [body] = data.regions[..] {
                return builder.integer(data.operands[1]).unwrap_or(1) as f64
                    * self.tally(builder, body, lanes);
            } else if matches!(data.kind, Kind::Const(_)) {
                return 0.0;
            }
            let widened = |&value: &Value| builder.ty(value).scalar.by(lanes);
            let (types, constants): (Vec<Type>, Vec<_>) =
                data.operands.iter().map(|value| (widened(value), builder.uniform_constant(*value))).unzip();
            let cost = self.costs.of(&data.kind, &types, &constants, data.results.first().map(widened));
            f64::from(if lanes == 1 {
                cost.throughput + LATENCY_WEIGHT * cost.latency
            } else if matches!(data.kind, Kind::Arith(Arith::Div | Arith::Sqrt)) && types[0].scalar.is_float()
            {
                DIVIDER_WEIGHT * cost.throughput / lanes as f32
            } else {
                cost.throughput / lanes as f32
            })
        };
        builder[region].ops.iter().map(each).sum()
    }

    fn trips(&self, op: Op) -> f64 {
        let (facts, data) = (&self.facts, &self.graph.function[op]);
        let count = |length: Interval| (length.high as f64).clamp(1.0, LONGEST);
        match data.kind {
            Kind::Control(Control::For(_)) => {
                count(facts.poly_bounds(&(facts.poly(data.operands[1]) - &facts.poly(data.operands[0])), op))
            }
            Kind::Control(Control::Reduce(_)) => {
                data.operands.iter().map(|&length| count(facts.bounds(length, op))).product()
            }
            Kind::Control(Control::While) => ROUNDS,
            _ => 1.0,
        }
    }

    /// How often an op runs, or for a loop its body.
    fn runs(&self, op: Op) -> f64 {
        self.facts.nesting().enclosing(op).chain([op]).map(|op| self.trips(op)).product()
    }

    /// About how many different elements an access reaches, with its like in the same loops.
    fn elements_reached(&self, access: Op) -> f64 {
        let function = self.graph.function;
        let Some((view, subscripts)) = function.indexed_access(access) else { return 0.0 };
        let axis = |(&extent, &subscript): (&Value, &Value)| match function.integer(extent) {
            Some(extent) => extent as f64,
            None if function.integer(subscript).is_some() => 1.0,
            None => (self.facts.bounds(extent, access).high as f64).clamp(1.0, LONGEST),
        };
        function.view(view).extents.iter().zip(subscripts).map(axis).product()
    }

    fn is_in_lanes(&self, op: Op) -> bool {
        let function = self.graph.function;
        let fates = |looped: Op| {
            self.verdicts
                .iter()
                .filter(move |verdict| verdict.span == function[looped].span && !verdict.is_spare)
        };
        let loops = [op]
            .into_iter()
            .chain(self.facts.nesting().enclosing(op))
            .filter(|&op| function[op].kind.is_loop());
        let mut told = loops.flat_map(fates).filter_map(|verdict| match verdict.fate {
            Fate::Scalar(_) | Fate::Outer => Some(false),
            ref fate => runs_in_lanes(fate).then_some(true),
        });
        told.next().unwrap_or_else(|| {
            self.verdicts.iter().any(|verdict| runs_in_lanes(&verdict.fate))
                && (self.runs(op) > 1.0 || self.is_packed())
        })
    }

    fn is_packed(&self) -> bool {
        self.verdicts.iter().any(|verdict| matches!(verdict.fate, Fate::Packed { is_loop: false, .. }))
    }
}

pub fn runs_in_lanes(fate: &Fate) -> bool {
    matches!(
        fate,
        Fate::Vectorised(_)
            | Fate::InLanes { .. }
            | Fate::Tiled(_)
            | Fate::Packed { .. }
            | Fate::Flattened(_)
    )
}
