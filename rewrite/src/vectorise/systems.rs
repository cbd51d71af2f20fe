//! Linear recurrences, such as those of a recursive filter or a polynomial hash.
//!
//! Each iteration is an affine map of the carried values. Such maps compose, so windows of them that double in length
//! give each lane the map from the start of its vector, and only applying that waits for the vector before.

use nc_dialects::{Arith, Builder, FpModel, Function, Kind, Op, Provision, Scalar, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::carried::dependents;
use super::lanes::Lanes;
use super::nests::within;
use super::scans::{Step, shifted, spread_last};

/// The work grows with the square of the number of values that feed each other.
const MOST_STATES: usize = 2;
const MOST_OPS: usize = 32;

/// Carried values whose next values are linear in all of them.
pub struct System {
    pub slots: Vec<usize>,
    presents: Vec<Value>,
    nexts: Vec<Value>,
    /// Those that lead from the present values to the next, in order.
    pub ops: Vec<Op>,
    /// What those take besides.
    pub inputs: Vec<Value>,
    /// The first op of the body that needs a present value.
    pub first_user: Op,
    model: FpModel,
}

impl System {
    /// Those among the carried values at these positions of an innermost `For`. `None` if some values feed each other
    /// in any other way than as a system, or as a running total.
    pub fn all(function: &Function, op: Op, slots: &[usize]) -> Option<Vec<System>> {
        let (region, body) = (function[op].regions[0], &function[function[op].regions[0]]);
        let feeds = |&slot: &usize| {
            let tainted = dependents(function, region, &[body.parameters[1 + slot]]);
            (slot, slots.iter().copied().filter(|&fed| tainted.contains(&body.yields[fed])).collect())
        };
        let mut reached: FxHashMap<usize, FxHashSet<usize>> = slots.iter().map(feeds).collect();
        for middle in slots {
            let further = reached[middle].clone();
            reached.values_mut().filter(|fed| fed.contains(middle)).for_each(|fed| fed.extend(&further));
        }
        let mut systems = Vec::new();
        for &slot in slots {
            let is_mutual = |other: &usize| reached[&slot].contains(other) && reached[other].contains(&slot);
            let cycle: Vec<usize> = slots.iter().copied().filter(is_mutual).collect();
            if cycle.first() == Some(&slot) {
                let is_alone = cycle.len() == 1;
                systems.extend(System::of(function, op, cycle).map(Some).or(is_alone.then_some(None))?);
            }
        }
        Some(systems)
    }

    fn of(function: &Function, op: Op, slots: Vec<usize>) -> Option<System> {
        let (region, body) = (function[op].regions[0], &function[function[op].regions[0]]);
        let presents: Vec<Value> = slots.iter().map(|&slot| body.parameters[1 + slot]).collect();
        let nexts: Vec<Value> = slots.iter().map(|&slot| body.yields[slot]).collect();
        let (tainted, mut needed) = (dependents(function, region, &presents), nexts.clone());
        let (mut ops, mut inputs) = (Vec::new(), Vec::new());
        for &op in body.ops.iter().rev() {
            if function[op].results.iter().any(|result| needed.contains(result)) {
                (is_linear(function, op, &tainted) && ops.len() < MOST_OPS).then_some(())?;
                let (own, others): (Vec<Value>, Vec<Value>) =
                    function[op].operands.iter().partition(|&operand| tainted.contains(operand));
                needed.extend(own);
                inputs.extend(others);
                ops.insert(0, op);
            }
        }
        let (model, scalar) = (function[*ops.first()?].model, function.ty(presents[0]).scalar);
        let join = |&op: &Op| Some(Step::of(function, function[op].results[0], &tainted)?.join);
        let is_total =
            slots.len() == 1 && ops.iter().all(|op| join(op).is_some() && join(op) == join(&ops[0]));
        let needs_one = |&op: &Op| {
            within(function, &[op]).any(|op| {
                let yields = function[op].regions.iter().flat_map(|&region| &function[region].yields);
                function[op].operands.iter().chain(yields).any(|value| presents.contains(value))
            })
        };
        let first_user = body.ops.iter().copied().find(needs_one)?;
        let is_solvable = !is_total
            && ops.iter().all(|&op| function[op].model == model)
            && slots.len() <= most_states(function, scalar, model);
        is_solvable.then_some(System { slots, presents, nexts, ops, inputs, first_user, model })
    }

    pub fn presents(&self) -> &[Value] {
        &self.presents
    }

    pub fn gives(&self, value: Value) -> bool {
        self.nexts.contains(&value)
    }

    /// The powers of a matrix cancel, so `f32` values that feed each other are solved for in `f64`.
    fn working_type(&self, scalar: Scalar) -> Scalar {
        if scalar == Scalar::F32 && self.slots.len() > 1 { Scalar::F64 } else { scalar }
    }
}

/// A kernel that states ranges keeps the order of its floats, since only that has an error bound.
fn most_states(function: &Function, scalar: Scalar, model: FpModel) -> usize {
    let signature = &function.signature;
    let is_free = model.may_reorder()
        && !model.is_strict()
        && signature.ranges.is_empty()
        && !signature.has_promise()
        && function.watching.is_none();
    match scalar {
        Scalar::F32 if is_free => MOST_STATES,
        Scalar::F64 if is_free => 1,
        _ if scalar.is_integer() => MOST_STATES,
        _ => 0,
    }
}

fn is_linear(function: &Function, op: Op, tainted: &FxHashSet<Value>) -> bool {
    let data = &function[op];
    let uses: Vec<bool> = data.operands.iter().map(|operand| tainted.contains(operand)).collect();
    match (&data.kind, &uses[..]) {
        (Kind::Arith(Arith::Add | Arith::Sub | Arith::Neg), _)
        | (Kind::Arith(Arith::Shl), [true, false])
        | (Kind::Arith(Arith::Mul | Arith::Fma), [false, _, ..] | [_, false, ..]) => true,
        (Kind::Arith(Arith::Div), [true, false]) => data.model.has(Provision::LooseDivision),
        _ => false,
    }
}

/// A factor for each state and then a term. What is known to be zero is left out, so that no NaN comes of it.
type Form = Vec<Option<Value>>;

impl Lanes<'_, '_, '_> {
    /// Gives vectors to the next values of a system.
    pub(super) fn solve(&mut self, system: &System) {
        let (function, first) = (self.body.function, self.body.reductions.len());
        let inputs: Vec<(Value, Value)> =
            system.inputs.iter().map(|&input| (input, self.vector(input))).collect();
        let befores: Vec<Value> = system.slots.iter().map(|&slot| self.states[slot - first][0]).collect();
        self.rewriter.locate(system.ops[system.ops.len() - 1]);
        let builder = &mut self.rewriter.new;
        let (ty, lanes) = (builder.ty(befores[0]), builder.ty(befores[0]).lanes);
        let working = system.working_type(ty.scalar);
        if working.is_float() {
            builder.remark("solved a linear recurrence across lanes", Provision::Reorder);
        }
        builder.model = system.model;
        let one = if working.is_float() { builder.float(ty.of(working), 1.0) } else { builder.int(ty, 1) };
        let mut algebra = Algebra { builder, one };
        let mut totals: Vec<Form> = befores.iter().map(|&before| algebra.last_of(before, system)).collect();
        let mut solutions = vec![Vec::new(); befores.len()];
        for first in (0..self.strip.lanes).step_by(lanes as usize) {
            let block = |&(input, vector): &(Value, Value)| {
                let block = algebra.builder.slice(vector, first, lanes);
                (input, algebra.builder.cast(block, working))
            };
            let blocks = inputs.iter().map(block).collect();
            let mut maps = algebra.maps(function, system, &blocks);
            for doublings in 0..lanes.ilog2() {
                let earlier = algebra.shifted(&maps, 1 << doublings);
                maps = algebra.composed(&maps, &earlier);
            }
            for (solution, form) in solutions.iter_mut().zip(algebra.composed(&maps, &totals)) {
                let values = algebra.or_zero(form[befores.len()]);
                solution.push(algebra.builder.cast(values, ty.scalar));
            }
            let mut last =
                |form: &Form| form.iter().map(|part| Some(spread_last(algebra.builder, (*part)?))).collect();
            let whole: Vec<Form> = maps.iter().map(&mut last).collect();
            totals = algebra.composed(&whole, &totals);
        }
        for (&next, blocks) in
            system.nexts.iter().zip(solutions).filter(|(next, _)| !system.presents.contains(next))
        {
            self.vectors.insert(next, self.rewriter.new.permute(&blocks, 0..self.strip.lanes));
        }
    }
}

struct Algebra<'b> {
    builder: &'b mut Builder,
    one: Value,
}

impl Algebra<'_> {
    fn or_zero(&mut self, value: Option<Value>) -> Value {
        value.unwrap_or_else(|| self.builder.bits(self.builder.ty(self.one), 0))
    }

    /// The constant map to the last lane of a vector.
    fn last_of(&mut self, vector: Value, system: &System) -> Form {
        let last = spread_last(self.builder, vector);
        let last = self.builder.cast(last, self.builder.ty(self.one).scalar);
        [vec![None; system.slots.len()], vec![Some(last)]].concat()
    }

    /// The map of one iteration in each lane.
    fn maps(&mut self, function: &Function, system: &System, inputs: &FxHashMap<Value, Value>) -> Vec<Form> {
        let states = system.slots.len();
        let only = |place: usize, value: Value| (0..=states).map(|k| (k == place).then_some(value)).collect();
        let mut forms: FxHashMap<Value, Form> =
            inputs.iter().map(|(&old, &new)| (old, only(states, new))).collect();
        forms.extend(system.presents.iter().enumerate().map(|(k, &present)| (present, only(k, self.one))));
        for data in system.ops.iter().map(|&op| &function[op]) {
            let form = |position: usize| &forms[&data.operands[position]];
            let factor = |position: usize| inputs.get(&data.operands[position]).copied();
            let Kind::Arith(op) = data.kind else { unreachable!("a system is all arithmetic") };
            let result = match op {
                Arith::Neg => self.joined(Arith::Sub, &vec![None; states + 1], form(0)),
                Arith::Add | Arith::Sub => self.joined(op, form(0), form(1)),
                Arith::Mul | Arith::Fma => {
                    let (scaled, by) = factor(1).map_or((1, factor(0)), |by| (0, Some(by)));
                    let product = self.scaled(form(scaled), by);
                    if op == Arith::Fma { self.joined(Arith::Add, &product, form(2)) } else { product }
                }
                _ => {
                    let by = inputs[&data.operands[1]];
                    form(0).iter().map(|&part| Some(self.builder.arith(op, &[part?, by]))).collect()
                }
            };
            forms.insert(data.results[0], result);
        }
        system.nexts.iter().map(|next| forms[next].clone()).collect()
    }

    fn joined(&mut self, op: Arith, left: &Form, right: &Form) -> Form {
        let join = |pair: (&Option<Value>, &Option<Value>)| match pair {
            (&Some(left), &Some(right)) => Some(self.builder.arith(op, &[left, right])),
            (None, &Some(right)) if op == Arith::Sub => Some(self.builder.arith(Arith::Neg, &[right])),
            (&left, &right) => left.or(right),
        };
        left.iter().zip(right).map(join).collect()
    }

    fn scaled(&mut self, form: &Form, factor: Option<Value>) -> Form {
        let times = |&part: &Option<Value>| match (part?, factor?) {
            (part, one) | (one, part) if one == self.one => Some(part),
            (part, factor) => Some(self.builder.arith(Arith::Mul, &[factor, part])),
        };
        form.iter().map(times).collect()
    }

    /// The maps of the lanes so far below. Where there are none, nothing changes.
    fn shifted(&mut self, maps: &[Form], distance: u32) -> Vec<Form> {
        let mut moved = maps.to_vec();
        for (row, form) in moved.iter_mut().enumerate() {
            for (column, part) in
                form.iter_mut().enumerate().filter(|(column, part)| part.is_some() || *column == row)
            {
                let [fill, own] =
                    [(column == row).then_some(self.one), *part].map(|value| self.or_zero(value));
                *part = Some(shifted(self.builder, fill, own, distance));
            }
        }
        moved
    }

    /// The `earlier` maps and then the `later` ones.
    fn composed(&mut self, later: &[Form], earlier: &[Form]) -> Vec<Form> {
        let row = |form: &Form| {
            let term = [vec![None; earlier.len()], vec![form[earlier.len()]]].concat();
            form.iter().zip(earlier).fold(term, |sum, (&factor, inner)| {
                let product = self.scaled(inner, factor);
                self.joined(Arith::Add, &sum, &product)
            })
        };
        later.iter().map(row).collect()
    }
}
