//! Picks the runs of loops to fuse. Each loop joins those before it if it may, and if that pays.

use nc_analysis::Facts;
use nc_dialects::{Control, Kind, Op, Target, Value};
use rustc_hash::FxHashMap;

use super::footprint::{Footprint, is_eventful};
use super::nest::Nest;
use super::{cost, regions, scratch_loads};
use crate::vectorise::view_of;

/// Nests that run as one where the last of them stood.
pub struct Group {
    pub nests: Vec<Nest>,
    /// The ops among them that have to follow. The others go first.
    pub delayed: Vec<Op>,
}

pub fn choose(facts: &Facts, target: &Target) -> Vec<Group> {
    let function = facts.function();
    let chooser = Chooser { facts, target, scratch: scratch_loads(function) };
    let mut groups = Vec::new();
    for region in regions(function) {
        let mut open: Option<Open> = None;
        for &op in &function[region].ops {
            let nest = Nest::of(facts, op);
            match (open.as_mut(), nest) {
                (Some(open), Some(nest)) if chooser.admits(open, &nest) => open.join(facts, nest),
                (_, Some(nest)) => {
                    groups.extend(open.take().map(|open| open.group));
                    open.insert(Open::new()).join(facts, nest);
                }
                (Some(current), None) => {
                    if !current.pass(facts, op) {
                        groups.extend(open.take().map(|open| open.group));
                    }
                }
                (None, None) => {}
            }
        }
        groups.extend(open.map(|open| open.group));
    }
    groups.retain(|group| group.nests.len() > 1);
    groups
}

/// A group that may yet grow.
struct Open {
    group: Group,
    of_nests: Footprint,
    /// The ops since the last nest that would have to be delayed.
    waiting: Vec<Op>,
    /// Those, and the ones that are delayed already.
    of_delayed: Footprint,
}

impl Open {
    fn new() -> Open {
        let (nests, delayed, of_nests, waiting, of_delayed) = Default::default();
        Open { group: Group { nests, delayed }, of_nests, waiting, of_delayed }
    }

    fn join(&mut self, facts: &Facts, nest: Nest) {
        self.of_nests.add(facts.function(), nest.op());
        self.group.delayed.append(&mut self.waiting);
        self.group.nests.push(nest);
    }

    /// Whether a later nest can still join, with `op` before or after the group. The outputs of a call that
    /// fails are unspecified, so a check may go before it.
    fn pass(&mut self, facts: &Facts, op: Op) -> bool {
        let function = facts.function();
        let has_to_wait = self.of_nests.holds_back(function, op) || self.of_delayed.holds_back(function, op);
        if has_to_wait {
            self.of_delayed.add(function, op);
            self.waiting.push(op);
        }
        !(has_to_wait && is_eventful(function, op))
    }
}

struct Chooser<'a> {
    facts: &'a Facts<'a>,
    target: &'a Target,
    scratch: FxHashMap<Value, Vec<Op>>,
}

impl Chooser<'_> {
    fn admits(&self, open: &Open, nest: &Nest) -> bool {
        let (facts, function, earlier) = (self.facts, self.facts.function(), &open.group.nests);
        let all: Vec<&Nest> = earlier.iter().chain([nest]).collect();
        nest.shifts_from(&earlier[0]).is_some()
            && !open.of_nests.feeds(function, nest.op())
            && !open.of_delayed.holds_back(function, nest.op())
            && (!all.iter().any(|nest| nest.is_reduce(function)) || self.makes_one_reduce(&all))
            && earlier.iter().all(|other| other.meets_in_step(facts, nest))
            && cost::pays(facts, self.target, earlier, nest)
    }

    /// A `Reduce` writes nothing, so each `For` among these may only fill scratch that the others use up.
    fn makes_one_reduce(&self, nests: &[&Nest]) -> bool {
        let (facts, function) = (self.facts, self.facts.function());
        let (sums, fillers): (Vec<&Nest>, Vec<&Nest>) =
            nests.iter().partition(|nest| nest.is_reduce(function));
        let first = &function[sums[0].op()];
        let is_alike = |sum: &&Nest| {
            let data = &function[sum.op()];
            (&data.kind, data.model) == (&first.kind, first.model)
                && data.results.iter().all(|&total| function.ty(total) == function.ty(first.results[0]))
        };
        let accesses = || nests.iter().flat_map(|&nest| nest.accesses(function).map(move |op| (nest, op)));
        let is_used_up = |view: Value| {
            let own: Vec<(&Nest, Op)> = accesses().filter(|&(_, op)| view_of(function, op) == view).collect();
            let is_plain = |&(nest, op): &(&Nest, Op)| {
                facts.nesting().enclosing(op).next() == Some(nest.op())
                    && nest.is_in_step(facts, op, own[0].0, own[0].1)
            };
            let is_own = |load: &Op| own.iter().any(|(_, op)| op == load);
            function[own[0].1].results.is_empty()
                && own.iter().all(is_plain)
                && self.scratch.get(&view).is_some_and(|loads| loads.iter().all(is_own))
        };
        let only_fills = |nest: &&Nest| {
            let mut stores = nest.accesses(function).filter(|&op| function[op].results.is_empty());
            function[nest.op()].kind == Kind::Control(Control::For(Default::default()))
                && function[nest.op()].results.is_empty()
                && stores.all(|store| is_used_up(view_of(function, store)))
        };
        sums.iter().all(is_alike) && fillers.iter().all(only_fills)
    }
}
