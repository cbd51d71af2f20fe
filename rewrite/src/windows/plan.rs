//! The ways for a loop to run ahead: which values do, by how many lanes, and where they are shifted back.

use std::collections::BTreeMap;

use nc_dialects::{
    Arith, Control, Demand, Effect, Function, Kind, Op, OpData, Scalar, Target, Type, Value, Vector,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reads::{Window, Windows};
use crate::sums::{Sums, Term};

/// Lengths in lanes of the runs that a stream's windows are cut into.
const PERIODS: [u32; 5] = [2, 4, 8, 16, 32];

/// A plan with more shifts than one for this many registers is not worth trying.
const REGISTERS_PER_SHIFT: u32 = 4;

/// The same in a loop over several rows, which is not unrolled as well.
const REGISTERS_PER_JAMMED_SHIFT: u32 = 2;

pub struct Plan<'w> {
    pub windows: &'w Windows,
    /// How many lanes ahead each value is computed, for those that are.
    pub leads: FxHashMap<Value, u32>,
    pub shifts: Vec<Shift>,
    /// The ops that give way to shifts and plain terms, which are added up in that order.
    pub totals: FxHashMap<Op, Total>,
    /// The inner additions of those sums.
    pub dropped: FxHashSet<Op>,
    /// What passes from one iteration to the next is shorter than a whole vector by this factor.
    pub shrink: u32,
}

/// A sum of values that are equally far ahead, or just one, to be shifted back.
pub struct Shift {
    pub terms: Vec<Term>,
    pub lead: u32,
    pub ty: Type,
}

#[derive(Default)]
pub struct Total {
    /// Positions among the plan's.
    pub shifts: Vec<usize>,
    pub terms: Vec<Term>,
}

/// What is done ahead, before the shifts.
#[derive(Clone, Copy)]
enum Depth {
    Reading,
    /// Also taking fields and converting them.
    Unpacking,
    Everything,
}

impl<'w> Plan<'w> {
    /// Either the last run of windows stands for the other runs, or the last window of each run for the
    /// rest of it. Each choice is tried at each depth.
    pub fn all(sums: &Sums, windows: &'w Windows, target: &Target) -> Vec<Plan<'w>> {
        let mut choices: Vec<Vec<(Value, u32)>> = Vec::new();
        for period in PERIODS {
            let by_runs = leads_of_reads(windows, |behind| behind - behind % period);
            for leads in [by_runs, leads_of_reads(windows, |behind| behind % period)] {
                if !leads.is_empty() && !choices.contains(&leads) {
                    choices.push(leads);
                }
            }
        }
        let plans = |leads: &Vec<(Value, u32)>| {
            let depths = [Depth::Reading, Depth::Unpacking, Depth::Everything];
            let mut plans = depths
                .map(|depth| Plan::new(sums, windows, target, leads, depth))
                .into_iter()
                .collect::<Vec<_>>();
            plans.dedup_by_key(|plan| (plan.leads.len(), plan.dropped.len()));
            plans
        };
        let is_jammed = matches!(sums.function[windows.op].kind, Kind::Control(Control::For(form)) if form.demand == Demand::Jammed);
        let most = target.vector_registers
            / if is_jammed { REGISTERS_PER_JAMMED_SHIFT } else { REGISTERS_PER_SHIFT };
        let has_room = |plan: &Plan| plan.shifts.len() as u32 <= most;
        choices.iter().flat_map(plans).filter(has_room).collect()
    }

    pub fn carried_type(&self, shift: &Shift) -> Type {
        shift.ty.scalar.by(shift.ty.lanes / self.shrink)
    }

    fn new(sums: &Sums, windows: &'w Windows, target: &Target, reads: &[(Value, u32)], depth: Depth) -> Self {
        let function = sums.function;
        let body = &function[function[windows.op].regions[0]];
        let (shifts, totals, dropped) = Default::default();
        let mut plan =
            Plan { windows, leads: reads.iter().copied().collect(), shifts, totals, dropped, shrink: 1 };
        let is_early = |op: &&Op| match depth {
            Depth::Reading => false,
            Depth::Unpacking => matches!(function[**op].kind, Kind::Vector(_) | Kind::Arith(Arith::Cast)),
            Depth::Everything => true,
        };
        for &op in body.ops.iter().filter(is_early) {
            match plan.inherited_lead(function, &function[op]) {
                Some(lead) => _ = plan.leads.insert(function[op].results[0], lead),
                None => plan.regroup(sums, op),
            }
        }
        let is_plain = |op: &&Op| {
            !plan.dropped.contains(op)
                && !plan.totals.contains_key(op)
                && function[**op].results.iter().all(|result| !plan.leads.contains_key(result))
        };
        let operands = body.ops.iter().filter(is_plain).flat_map(|&op| &function[op].operands);
        let wanted: FxHashSet<Value> = operands.chain(&body.yields).copied().collect();
        for &op in &body.ops {
            let result = function[op].results.first().filter(|result| wanted.contains(result));
            if let Some((&value, &lead)) = result.and_then(|result| plan.leads.get_key_value(result)) {
                plan.totals.insert(op, Total { shifts: vec![plan.shifts.len()], terms: Vec::new() });
                plan.shifts.push(Shift { terms: vec![Term::positive(value)], lead, ty: function.ty(value) });
            }
        }
        while !plan.shifts.is_empty() && plan.can_shrink(function, target, 2 * plan.shrink) {
            plan.shrink *= 2;
        }
        plan
    }

    /// How far ahead an op is if it works on its operands as they are.
    fn inherited_lead(&self, function: &Function, data: &OpData) -> Option<u32> {
        let ty = function.ty(*data.results.first()?);
        let mut varying = data.operands.iter().filter(|&&operand| !self.is_uniform(function, operand));
        let first = varying.next()?;
        let (&lead, lanes) = (self.leads.get(first)?, function.ty(*first).lanes);
        if !varying.all(|other| self.leads.get(other) == Some(&lead))
            || ty.scalar == Scalar::Bool
            || function.effect_of(data) != Effect::None
        {
            return None;
        }
        if let (Kind::Vector(Vector::Permute(indices)), [_]) = (&data.kind, &data.operands[..]) {
            let stride = lanes / ty.lanes;
            let is_field = indices[0] < stride
                && stride * ty.lanes == lanes
                && indices.iter().copied().eq((indices[0]..lanes).step_by(stride as usize));
            return (is_field && lead % stride == 0).then(|| lead / stride);
        }
        (matches!(data.kind, Kind::Arith(_)) && lanes == ty.lanes).then_some(lead)
    }

    /// Whether a value is the same in all lanes and in all iterations.
    fn is_uniform(&self, function: &Function, value: Value) -> bool {
        function.is_repeated(value) && !self.windows.defined.contains(&value)
    }

    /// Gives one shift to the terms of a sum that have the same lead, if that saves any.
    fn regroup(&mut self, sums: &Sums, op: Op) {
        let Some(&result) = sums.function[op].results.first().filter(|&&result| sums.root(result).is_some())
        else {
            return;
        };
        let mut by_lead: BTreeMap<u32, Vec<Term>> = BTreeMap::new();
        for term in sums.terms(op) {
            by_lead.entry(self.leads.get(&term.value).copied().unwrap_or(0)).or_default().push(term);
        }
        let mut total = Total { terms: by_lead.remove(&0).unwrap_or_default(), ..Total::default() };
        if by_lead.values().all(|terms| terms.len() == 1) {
            return;
        }
        for (lead, terms) in by_lead {
            total.shifts.push(self.shifts.len());
            self.shifts.push(Shift { terms, lead, ty: sums.function.ty(result) });
        }
        self.totals.insert(op, total);
        self.dropped.extend(sums.partial_ops(op));
    }

    /// Whether what is carried would still hold each lead, and fill a register.
    fn can_shrink(&self, function: &Function, target: &Target, factor: u32) -> bool {
        let fits =
            |shift: &Shift| shift.ty.lanes / factor >= shift.lead.max(target.lanes(shift.ty.scalar.bytes()));
        self.shifts.iter().all(fits)
            && self.leads.keys().all(|&value| function.ty(value).lanes.is_multiple_of(2 * factor))
    }
}

/// The reads that can be made further on, and by how many lanes. `lead` is told how far a read lies behind the
/// last of its stream. It only moves to where another read stays, so nothing new is touched.
fn leads_of_reads(windows: &Windows, lead: impl Fn(u32) -> u32) -> Vec<(Value, u32)> {
    let mut lasts = vec![i32::MIN; windows.streams.len()];
    for &(_, Window { stream, offset }) in &windows.reads {
        lasts[stream] = lasts[stream].max(offset);
    }
    let present: FxHashSet<Window> = windows.reads.iter().map(|&(_, window)| window).collect();
    let moved = |&(value, window): &(Value, Window)| {
        let ty = windows.streams[window.stream].ty;
        let lead = lead(lasts[window.stream].abs_diff(window.offset) / ty.scalar.bytes());
        ((1..=ty.lanes).contains(&lead) && present.contains(&windows.ahead(window, lead)?))
            .then_some((value, lead))
    };
    windows.reads.iter().filter_map(moved).collect()
}
