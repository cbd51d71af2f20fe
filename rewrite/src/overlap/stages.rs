//! Whether to cut a loop's body, and where: at even intervals of latency, moved to where few values are live.

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Builder, Control, Cost, Demand, Function, Kind, Memory, Op, Scalar, Target, Type, Value,
};
use rustc_hash::FxHashMap;

use super::roles::{Role, roles};
use crate::Costs;
use crate::vectorise::length;

/// A processor overlaps chains of this many cycles by itself.
const SHORT_CHAIN: usize = 24;
/// How many ops a processor keeps waiting for their operands without slowing down.
const WINDOW: usize = 32;
const ENOUGH_COPIES: i64 = 4;
const MOST_STAGES: usize = 6;
/// How many ops all the copies of a body may have together.
const MOST_OPS: usize = 1200;
/// The registers that are left for constants and passing values.
const SPARE: usize = 4;

pub struct Stages {
    /// The loop's step, a power of two.
    pub step: i64,
    pub stages: Vec<Stage>,
}

#[derive(Clone, Default)]
pub struct Stage {
    /// The values of earlier stages that this one or a later one needs.
    pub inputs: Vec<Value>,
    pub ops: Vec<Op>,
}

impl Stages {
    pub fn last(&self) -> usize {
        self.stages.len() - 1
    }

    /// The index so many iterations after another.
    pub fn moved(&self, builder: &mut Builder, index: Value, iterations: i64) -> Value {
        builder.arith_with(Arith::Add, index, iterations * self.step)
    }
}

/// The stages for an op, if it is a loop that gains by them.
pub fn plan(facts: &Facts, costs: &mut Costs, target: &Target, op: Op) -> Option<Stages> {
    let function = facts.function();
    let data = &function[op];
    let Kind::Control(Control::For(form)) = data.kind else { return None };
    let step = function.integer(data.operands[2]).filter(|&step| step.count_ones() == 1 && step < 1 << 32)?;
    let size = function[data.regions[0]].ops.len();
    let is_wide = form.demand == Demand::Jammed || is_unrolled(function, op, step);
    if form.exits_early || 3 * size > MOST_OPS || is_remainder(facts, op) || is_wide {
        return None;
    }
    let timeline = Timeline::new(function, costs, op, roles(facts, op, step)?);
    let wanted = timeline.stages_wanted().min(MOST_OPS / size.max(1) - 1);
    if wanted < 2 {
        return None;
    }
    // Filling and draining are no faster than the plain loop, so most turns have to be in between.
    let trips = length(facts, op, Some(data.operands[0]), data.operands[1]).high / i128::from(step);
    let (widths, own) = (timeline.widths(target), data.results.len());
    let cuts = (2..=wanted).rev().filter(|&count| trips >= 4 * count as i128).find_map(|count| {
        let cuts = timeline.cuts(&widths, count);
        let crossing = || cuts.iter().map(|&cut| widths[cut]);
        let needed = crossing().sum::<usize>() + crossing().max()? + own + SPARE;
        (needed <= target.vector_registers as usize).then_some(cuts)
    })?;
    Some(Stages { step, stages: timeline.stages(&cuts) })
}

/// Whether a loop starts at a rounded-down count, as the one does that finishes what whole strips have left.
fn is_remainder(facts: &Facts, op: Op) -> bool {
    let function = facts.function();
    let is_rounded = |symbol| {
        function
            .operands_of(symbol, Arith::And)
            .is_some_and(|operands| function.integer(operands[1]) < Some(0))
    };
    facts.poly(function[op].operands[0]).symbols().any(is_rounded)
}

/// Whether a loop's step is enough vectors of lanes to hide their latency from each other already.
fn is_unrolled(function: &Function, op: Op, step: i64) -> bool {
    let results = function.ops_in(&function[op].regions).flat_map(|op| &function[op].results);
    let fewest =
        results.map(|&value| function.ty(value)).filter(|ty| ty.is_vector()).map(|ty| ty.lanes).min();
    fewest.is_some_and(|lanes| step >= ENOUGH_COPIES * i64::from(lanes))
}

/// The ops of a body in time, each as late as it can be. Ops go by their positions.
struct Timeline<'f> {
    function: &'f Function,
    ops: &'f [Op],
    roles: Vec<Role>,
    /// The ops that use each one's result. The body's end counts as one more op.
    users: Vec<Vec<usize>>,
    /// The cycle in which each op starts. Those of the last stage all have the last.
    times: Vec<usize>,
    /// The cycles of the longest chain of free ops.
    latency: usize,
    /// The cycles of the longest chain of other ops, if the loop carries values. No turn takes fewer.
    recurrence: usize,
    /// The cycles that an iteration would take if no op had to wait for another.
    busy: f32,
}

impl<'f> Timeline<'f> {
    fn new(function: &'f Function, costs: &mut Costs, op: Op, roles: Vec<Role>) -> Timeline<'f> {
        let body = &function[function[op].regions[0]];
        let (ops, end) = (&body.ops[..], body.ops.len());
        let positions: FxHashMap<Value, usize> = (0..end)
            .filter_map(|position| Some((*function[ops[position]].results.first()?, position)))
            .collect();
        let mut users = vec![Vec::new(); end];
        let operands = ops.iter().map(|&op| &function[op].operands[..]).chain([&body.yields[..]]);
        for (user, operands) in operands.enumerate() {
            operands.iter().filter_map(|value| positions.get(value)).for_each(|&used| users[used].push(user));
        }
        let costs: Vec<Cost> = ops.iter().map(|&op| costs.of_op(function, op)).collect();
        // The cycles from the start of each op to the last stage, or within that stage to its end.
        let mut heights = vec![0; end + 1];
        let is_last = |position: usize| roles.get(position).is_none_or(|&role| role == Role::Last);
        for position in (0..end).rev() {
            let later = users[position].iter().filter(|&&user| is_last(user) == is_last(position));
            let own =
                if roles[position] == Role::Repeated { 0 } else { costs[position].latency.ceil() as usize };
            heights[position] = own + later.map(|&user| heights[user]).max().unwrap_or(0);
        }
        let longest =
            |last| (0..end).filter(|&op| is_last(op) == last).map(|op| heights[op]).max().unwrap_or(0);
        let (latency, recurrence) = (longest(false), if body.yields.is_empty() { 0 } else { longest(true) });
        // The fields of a record are read at once only if they stay together.
        let is_field = |position: usize| {
            let data = &function[ops[position]];
            matches!(data.kind, Kind::Memory(Memory::ReadField(..)))
                && positions.get(&data.operands[0]).is_none_or(|&address| roles[address] == Role::Repeated)
        };
        let time = |position: usize| match position {
            _ if is_last(position) => latency,
            _ if is_field(position) => 0,
            _ => latency - heights[position],
        };
        let times = (0..=end).map(time).collect();
        let working = costs.iter().zip(&roles).filter(|&(_, &role)| role != Role::Repeated);
        // Costs are those of one kind of unit, and about two kinds work at once.
        let busy = working.map(|(cost, _)| cost.throughput).sum::<f32>() / 2.0;
        Timeline { function, ops, roles, users, times, latency, recurrence, busy }
    }

    /// As many as leave no more than a window of ops waiting.
    fn stages_wanted(&self) -> usize {
        if self.latency <= SHORT_CHAIN {
            return 1;
        }
        let free = self.roles.iter().filter(|&&role| role == Role::Free).count();
        let in_flight = self.latency as f32 / self.busy.max(self.recurrence as f32).max(1.0);
        let wanted = (in_flight * free as f32 / WINDOW as f32).ceil() as usize;
        wanted.min(self.latency / 8).min(MOST_STAGES)
    }

    /// For each cycle, the registers that a cut just before it would take.
    fn widths(&self, target: &Target) -> Vec<usize> {
        let mut changes = vec![0_isize; self.latency + 2];
        for position in (0..self.ops.len()).filter(|&position| self.roles[position] == Role::Free) {
            let Some(last) = self.users[position].iter().map(|&user| self.times[user]).max() else {
                continue;
            };
            let weight = weight(self.function.ty(self.function[self.ops[position]].results[0]), target);
            changes[self.times[position] + 1] += weight;
            changes[last + 1] -= weight;
        }
        let running = changes.iter().scan(0, |live, change| {
            *live += change;
            Some(*live as usize)
        });
        running.collect()
    }

    /// The first cycle of each of `count` stages but the first.
    fn cuts(&self, widths: &[usize], count: usize) -> Vec<usize> {
        let reach = self.latency / count / 3;
        let narrowest = |even: usize| {
            (even - reach..=even + reach).min_by_key(|&cut| (widths[cut], cut.abs_diff(even))).unwrap_or(even)
        };
        (1..count).map(|number| narrowest(number * self.latency / count)).collect()
    }

    fn stages(&self, cuts: &[usize]) -> Vec<Stage> {
        // A bit for each stage that runs the op.
        let mut homes = vec![1_u32 << cuts.len(); self.ops.len() + 1];
        let mut stages = vec![Stage::default(); cuts.len() + 1];
        for (position, &op) in self.ops.iter().enumerate().rev() {
            let needed = self.users[position].iter().fold(0, |needed, &user| needed | homes[user]);
            let own = cuts.partition_point(|&cut| cut <= self.times[position]);
            homes[position] = if self.roles[position] == Role::Repeated { needed } else { 1 << own };
            for (number, stage) in stages.iter_mut().enumerate() {
                if homes[position] >> number & 1 == 1 {
                    stage.ops.push(op);
                } else if self.roles[position] == Role::Free && number > own && needed >> number != 0 {
                    stage.inputs.push(self.function[op].results[0]);
                }
            }
        }
        stages.iter_mut().for_each(|stage| stage.ops.reverse());
        stages
    }
}

/// How many vector registers a value is worth. Those of the other classes are scarcer.
fn weight(ty: Type, target: &Target) -> isize {
    let is_mask = ty.scalar == Scalar::Bool && target.mask_registers;
    if is_mask || !ty.is_vector() && !ty.scalar.is_float() { 4 } else { 1 }
}
