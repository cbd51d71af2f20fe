//! Decides which divisions and square roots to replace.
//!
//! The divider works beside the other units, so a loop takes as long as the busier of the two. Work moves off the
//! divider only while that shortens the loop. Each form is priced by building it.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use nc_analysis::{FloatRange, Nesting, Ranges};
use nc_dialects::{
    Arith, Builder, Definition, Dialect, Estimate, Function, Kind, Op, Provision, Scalar, Signature, Span,
    Target, Type, Value,
};
use rustc_hash::FxHashMap;

use super::{Method, Plan};
use crate::Costs;
use crate::sums::has_fma;
use crate::timing::Timing;

/// The share of the less busy unit's time that is not hidden.
const EXPOSED: f32 = 0.1;

pub fn plan(function: &Function, target: &Target, candidates: &[Op]) -> FxHashMap<Op, Plan> {
    let nesting = Nesting::new(function);
    let mut planner = Planner {
        function,
        target,
        ranges: Ranges::new(function),
        timing: Timing::new(function, &nesting),
        uses: function.use_counts(),
        costs: Costs::new(target),
        loads: FxHashMap::default(),
        plans: FxHashMap::default(),
    };
    for op in function.ops_in(&[function.body]) {
        let load = Load::of(function, op, target, &mut planner.costs);
        let total = planner.loads.entry(nesting.innermost_loop(op)).or_default();
        *total = total.plus(1.0, load);
    }
    // Divisions by one value share its reciprocal. They come first, since they may take a root with them.
    let mut groups: BTreeMap<_, Vec<Op>> = BTreeMap::new();
    for &op in candidates {
        let data = &function[op];
        let key =
            (data.kind == Arith::Sqrt.into(), nesting.innermost_loop(op), data.operands.last(), data.model);
        groups.entry(key).or_default().push(op);
    }
    groups.into_iter().for_each(|((_, innermost, ..), ops)| planner.group(&ops, innermost));
    planner.plans.into_iter().filter_map(|(op, plan)| Some((op, plan?))).collect()
}

struct Planner<'p> {
    function: &'p Function,
    target: &'p Target,
    ranges: Ranges<'p>,
    timing: Timing<'p>,
    uses: SecondaryMap<Value, u32>,
    costs: Costs<'p>,
    /// For one iteration of each loop, with the plans so far.
    loads: FxHashMap<Option<Op>, Load>,
    /// `None` for an op that the plans of others leave unused.
    plans: FxHashMap<Op, Option<Plan>>,
}

/// A plan, with the ops that it leaves unused besides those that it replaces.
type Choice = (Plan, Vec<Op>);

impl Planner<'_> {
    /// `ops` are the divisions by one value, or its square root.
    fn group(&mut self, ops: &[Op], innermost: Option<Op>) {
        let plain = self.plain_plan(ops);
        let is_division = self.function[ops[0]].kind == Arith::Div.into();
        if is_division && self.timing.is_invariant(plain.operand, innermost) {
            return self
                .plans
                .extend(ops.iter().map(|&op| (op, Some(Plan { method: Method::Hoisted, ..plain }))));
        }
        // The rest have more latency than the divider has.
        if self.timing.is_late(plain.operand, innermost) || self.plans.contains_key(&ops[0]) {
            return;
        }
        let mut choices: Vec<Choice> = Vec::new();
        choices.extend((ops.len() > 1).then(|| (plain, Vec::new())));
        // Beside an inner loop, that waits for the result.
        let function = self.function;
        if innermost.is_some_and(|op| {
            !function.ops_in(&function[op].regions).any(|inner| function[inner].kind.is_loop())
        }) {
            choices.extend(self.by_estimates(ops, plain, is_division));
        }
        let before = self.loads[&innermost];
        let priced = choices.into_iter().map(|choice| (self.load_with(before, ops, &choice), choice));
        let best = priced.min_by(|a, b| a.0.cycles().total_cmp(&b.0.cycles()));
        if let Some((load, (plan, unused))) = best.filter(|(load, _)| load.cycles() < before.cycles()) {
            self.loads.insert(innermost, load);
            self.plans.extend(
                ops.iter().map(|&op| (op, Some(plan))).chain(unused.into_iter().map(|op| (op, None))),
            );
        }
    }

    fn plain_plan(&self, ops: &[Op]) -> Plan {
        let first = &self.function[ops[0]];
        let operand = first.operands[first.operands.len() - 1];
        let range = ops
            .iter()
            .map(|&op| self.range(operand, op))
            .reduce(FloatRange::join)
            .expect("a group has an op");
        let scalar = range.scalar();
        let ordinary = |range: FloatRange| range.finite().without_zero().magnitudes();
        let may_near_overflow = ops.iter().any(|&op| {
            let sizes = ordinary(self.range(self.function[op].operands[0], op)).zip(ordinary(range));
            sizes.is_some_and(|((_, most), (least, _))| {
                least < 1.0 && !scalar.is_normal(scalar.round(2.0 * most / least))
            })
        });
        let may_use_fma = first.model.may_fuse() && has_fma(self.target, scalar);
        Plan { method: Method::Shared, operand, range, may_near_overflow, may_use_fma }
    }

    fn by_estimates(&self, ops: &[Op], plain: Plan, is_division: bool) -> Vec<Choice> {
        let [of_reciprocal, of_root] =
            [false, true].map(|is_of_root| self.estimate(plain.range.scalar(), is_of_root));
        if !is_division {
            return Vec::from_iter(
                of_root.map(|estimate| (Plan { method: Method::Root(estimate), ..plain }, Vec::new())),
            );
        }
        // Unfused, a refined reciprocal is too far off for its guard against overflow.
        let of_reciprocal = of_reciprocal.filter(|_| plain.may_use_fma);
        let direct = of_reciprocal
            .map(|estimate| (Plan { method: Method::Reciprocal(estimate), ..plain }, Vec::new()));
        direct
            .into_iter()
            .chain(of_root.and_then(|estimate| self.through_root(ops, plain, estimate)))
            .collect()
    }

    /// For a divisor that is `sqrt(x)` or `x * sqrt(x)`, and has no other use.
    fn through_root(&self, ops: &[Op], plain: Plan, estimate: Estimate) -> Option<Choice> {
        let function = self.function;
        let made_by = |value: Value, kind: Arith, provision: Provision| {
            let Definition::Result(op, _) = function.definition(value) else { return None };
            (function[op].kind == kind.into() && function[op].model.has(provision)).then_some(op)
        };
        let root_of = |value| made_by(value, Arith::Sqrt, Provision::LooseRoot);
        let (method, unused) = match root_of(plain.operand) {
            Some(root) => (Method::InverseRoot(estimate), vec![root]),
            None => {
                let product = made_by(plain.operand, Arith::Mul, Provision::Reorder)?;
                let factors = &function[product].operands;
                let root = (0..2).find_map(|side| {
                    let root = root_of(factors[side]).filter(|_| self.uses[factors[side]] == 1)?;
                    (function[root].operands[0] == factors[1 - side]).then_some(root)
                })?;
                (Method::InverseRootCubed(estimate), vec![root, product])
            }
        };
        let operand = function[unused[0]].operands[0];
        let plan = Plan { method, operand, range: self.range(operand, unused[0]), ..plain };
        (self.uses[plain.operand] as usize == ops.len()).then_some((plan, unused))
    }

    fn estimate(&self, scalar: Scalar, is_of_root: bool) -> Option<Estimate> {
        let has =
            |op: Arith, ty: Type| self.target.instructions.cost(&op.into(), &[ty], &[], Some(ty)).is_some();
        let types = [scalar.into(), scalar.by(self.target.lanes(scalar.bytes()))];
        let suits = |estimate: &Estimate| {
            estimate.is_of_root == is_of_root && types.iter().all(|&ty| has(estimate.op, ty))
        };
        Estimate::ALL.into_iter().find(suits)
    }

    fn load_with(&mut self, before: Load, ops: &[Op], (plan, unused): &Choice) -> Load {
        let (function, scalar) = (self.function, plan.range.scalar());
        let mut builder = Builder::new(Signature::default(), Span::default(), Dialect::Numeric);
        let operand = builder.add_parameter(scalar.into());
        let mut results = Vec::new();
        for &op in ops {
            let dividend = match function.uniform_constant(function[op].operands[0]) {
                Some(bits) => builder.bits(scalar, bits),
                None => builder.add_parameter(scalar.into()),
            };
            results.push(plan.emit(&mut builder, dividend, operand));
        }
        let mut trial = builder.finish(results[0]);
        let body = trial.body;
        trial[body].yields = results;
        let uses = trial.use_counts();
        let added =
            trial.ops_in(&[body]).filter(|&op| uses[trial[op].results[0]] > 0).map(|op| (1.0, &trial, op));
        let removed = ops.iter().chain(unused).map(|&op| (-1.0, function, op));
        let change = |load: Load, (sign, function, op)| {
            load.plus(sign, Load::of(function, op, self.target, &mut self.costs))
        };
        added.chain(removed).fold(before, change)
    }

    fn range(&self, value: Value, user: Op) -> FloatRange {
        self.ranges.at(value, user).float().expect("the value is a float")
    }
}

/// The cycles for which ops keep each kind of unit busy.
#[derive(Clone, Copy, Default)]
struct Load {
    divider: f32,
    others: f32,
}

impl Load {
    /// That of an op once it fills a register. Indices use no vector unit, and some ops merge into others.
    fn of(function: &Function, op: Op, target: &Target, costs: &mut Costs) -> Load {
        let data = &function[op];
        let Kind::Arith(arith) = data.kind else { return Load::default() };
        let scalar = function.ty(data.operands[data.operands.len() - 1]).scalar;
        let picks_compared = arith == Arith::Select
            && function
                .operands_of(data.operands[0], Arith::Lt)
                .is_some_and(|pair| *pair == data.operands[1..]);
        let is_product = |&term: &Value| function.operands_of(term, Arith::Mul).is_some();
        let fuses = matches!(arith, Arith::Add | Arith::Sub)
            && data.model.may_fuse()
            && data.operands.iter().any(is_product)
            && has_fma(target, scalar);
        if scalar == Scalar::I64 || arith == Arith::Neg || picks_compared || fuses {
            return Load::default();
        }
        let widen = |&value: &Value| function.ty(value).scalar.by(target.lanes(scalar.bytes().max(4)));
        let operands: Vec<Type> = data.operands.iter().map(widen).collect();
        let cycles = costs.of(&data.kind, &operands, &[], data.results.first().map(widen)).throughput;
        if matches!(arith, Arith::Div | Arith::Sqrt) {
            Load { divider: cycles, others: 0.0 }
        } else {
            Load { divider: 0.0, others: cycles }
        }
    }

    fn plus(self, times: f32, other: Load) -> Load {
        Load { divider: self.divider + times * other.divider, others: self.others + times * other.others }
    }

    fn cycles(self) -> f32 {
        self.divider.max(self.others) + EXPOSED * self.divider.min(self.others)
    }
}
