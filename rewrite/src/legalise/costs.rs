//! What an op costs on a target, and so which rule expands it. There is no table but the target's own:
//! each rule is tried on a function of one op, and the costs of what it makes are added up.

use cranelift_entity::SecondaryMap;
use nc_dialects::{
    Builder, Control, Cost, Dialect, Effect, Function, Kind, Op, Region, Signature, Span, Target, Type,
    Value, Vector,
};
use rustc_hash::FxHashMap;

use super::rules::{self, Rule};
use super::site::{Form, Site};
use super::{half, native, retype, term};

/// How often a loop inside an expansion is taken to run.
const ASSUMED_TRIPS: f32 = 2.0;

/// A round figure for a math function, which is not expanded until the algebra is done.
const MATH: Cost = Cost { throughput: 24.0, latency: 80.0 };

/// Breaks ties in throughput.
const LATENCY_WEIGHT: f32 = 0.02;

/// Estimates the cost of ops on vectors of any length, and remembers its answers.
pub struct Costs<'t> {
    target: &'t Target,
    /// `None` for a site that has no plan, or is being planned: no expansion may lead back to its op.
    plans: FxHashMap<Site, Option<Plan>>,
}

#[derive(Clone, Copy)]
struct Plan {
    /// `None` if the op stays as it is.
    rule: Option<Rule>,
    cost: Cost,
    /// Some op that it comes to has a float.
    uses_floats: bool,
}

impl<'t> Costs<'t> {
    pub fn new(target: &'t Target) -> Costs<'t> {
        Costs { target, plans: FxHashMap::default() }
    }

    /// The cost of any op without regions, once it is legalised and split. `constants` has the bits of
    /// each operand that is the same constant in all lanes; it may be shorter than `operands`.
    pub fn of(
        &mut self,
        kind: &Kind,
        operands: &[Type],
        constants: &[Option<u64>],
        result: Option<Type>,
    ) -> Cost {
        let describe = |(position, &ty): (usize, &Type)| match constants.get(position) {
            Some(&Some(bits)) => (ty, Form::Constant(vec![bits; ty.lanes as usize].into())),
            _ => (ty, Form::Unknown),
        };
        let operands = operands.iter().enumerate().map(describe).collect();
        self.plan(&Site { kind: kind.clone(), operands, result }).map_or(native::SIMPLE, |plan| plan.cost)
    }

    /// The same for an op in a function, which also sees that a mask is that of a loop's tail.
    pub fn of_op(&mut self, function: &Function, op: Op) -> Cost {
        self.plan(&Site::of(function, op)).map_or(native::SIMPLE, |plan| plan.cost)
    }

    pub(crate) fn target(&self) -> &'t Target {
        self.target
    }

    /// The rule to apply, if the op is to be expanded.
    pub(super) fn rule(&mut self, site: &Site) -> Option<Rule> {
        self.plan(site)?.rule
    }

    /// Whether an op, or any that it expands into, has a float.
    pub(super) fn uses_floats(&mut self, site: &Site) -> bool {
        self.plan(site).is_some_and(|plan| plan.uses_floats)
    }

    fn plan(&mut self, site: &Site) -> Option<Plan> {
        if let Some(&known) = self.plans.get(site) {
            return known;
        }
        self.plans.insert(site.clone(), None);
        let plan = self.choose(site);
        self.plans.insert(site.clone(), plan);
        plan
    }

    fn choose(&mut self, site: &Site) -> Option<Plan> {
        if let Kind::Arith(op) = site.kind
            && op.is_math()
        {
            let registers = site.result?.bytes().div_ceil(self.target.vector_bytes);
            return Some(Plan {
                rule: None,
                cost: Cost { throughput: MATH.throughput * registers as f32, ..MATH },
                uses_floats: true,
            });
        }
        if half::computes(site) {
            return self.attempt(half::compute, site);
        } else if site.types().any(|ty| ty.scalar.is_half()) {
            return self.plan(&site.held());
        }
        // Tables of one length share a plan.
        if let Kind::Vector(Vector::Lookup(entries)) = &site.kind
            && !entries.iter().copied().eq(0..entries.len() as u64)
        {
            let kind = Vector::Lookup((0..entries.len() as u64).collect()).into();
            return self.plan(&Site { kind, ..site.clone() });
        }
        if let Some(plan) = rules::shortcut(site).and_then(|rule| self.attempt(rule, site)) {
            return Some(plan);
        }
        if let Some(cost) = native::cost(self.target, site) {
            return Some(Plan { rule: None, cost, uses_floats: site.types().any(|ty| ty.scalar.is_float()) });
        }
        let weight = |plan: &Plan| plan.cost.throughput + LATENCY_WEIGHT * plan.cost.latency;
        let by_weight = |a: &Plan, b: &Plan| weight(a).total_cmp(&weight(b));
        let attempts = rules::alternatives(&site.kind).iter().filter_map(|&rule| self.attempt(rule, site));
        let best = attempts.min_by(by_weight);
        // Taking a vector apart costs at least a cycle a lane, and is slow to try.
        if best.is_some_and(|plan| plan.cost.throughput <= 1.5 * site.lanes() as f32) {
            return best;
        }
        best.into_iter().chain(self.attempt(retype::lane_by_lane, site)).min_by(by_weight)
    }

    fn attempt(&mut self, rule: Rule, site: &Site) -> Option<Plan> {
        let mut builder = Builder::new(Signature::default(), Span::default(), Dialect::Vector);
        let operands = site.held().stand_ins(&mut builder);
        let result = term::expand(rule, site, &operands, &mut builder, self.target)?;
        let function = builder.finish(result);
        let mut tally = Tally {
            function: &function,
            uses: function.use_counts(),
            ready: SecondaryMap::new(),
            uses_floats: false,
        };
        let throughput = tally.region(self, function.body)?;
        Some(Plan {
            rule: Some(rule),
            cost: Cost { throughput, latency: tally.ready[result] },
            uses_floats: tally.uses_floats,
        })
    }
}

/// Adds up the ops of an expansion.
struct Tally<'f> {
    function: &'f Function,
    uses: SecondaryMap<Value, u32>,
    /// The length of the longest chain of ops that leads to each value.
    ready: SecondaryMap<Value, f32>,
    uses_floats: bool,
}

impl Tally<'_> {
    /// The throughput, unless some op has no plan.
    fn region(&mut self, costs: &mut Costs, region: Region) -> Option<f32> {
        let function = self.function;
        let mut throughput = 0.0;
        for &op in &function[region].ops {
            let data = &function[op];
            let unused = data.results.iter().all(|&result| self.uses[result] == 0);
            if matches!(data.kind, Kind::Const(_)) || unused && data.kind.effect() == Effect::None {
                continue;
            }
            let cost = if data.regions.is_empty() {
                let plan = costs.plan(&Site::of(function, op))?;
                self.uses_floats |= plan.uses_floats;
                plan.cost
            } else {
                let share = if data.kind == Control::If.into() { 0.5 } else { ASSUMED_TRIPS };
                let inner =
                    data.regions.iter().map(|&inner| self.region(costs, inner)).sum::<Option<f32>>()?;
                Cost { throughput: native::SIMPLE.throughput + share * inner, ..native::SIMPLE }
            };
            throughput += cost.throughput;
            let inputs =
                data.operands.iter().chain(data.regions.iter().flat_map(|&inner| &function[inner].yields));
            let start = inputs.map(|&value| self.ready[value]).fold(0.0, f32::max);
            data.results.iter().for_each(|&result| self.ready[result] = start + cost.latency);
        }
        Some(throughput)
    }
}
