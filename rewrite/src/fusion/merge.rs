//! Writes each group of nests as one.

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Control, Demand, Fate, For, Function, Kind, Op, RegionRole, Rewrite, Rewriter, Type, Value,
    Verdict, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::Group;
use super::nest::Nest;

/// `None` if there are no groups.
pub fn merge(facts: &Facts, groups: Vec<Group>) -> Option<Function> {
    let moved = groups.iter().flat_map(|group| group.nests.iter().map(Nest::op).chain(group.delayed.clone()));
    let mut merger = Merger {
        moved: moved.collect(),
        groups: groups.iter().map(|group| (group.nests[group.nests.len() - 1].op(), group)).collect(),
        passed: None,
    };
    (!groups.is_empty()).then(|| rebuild(facts.function(), &mut merger))
}

struct Merger<'a> {
    /// By the last nest of each.
    groups: FxHashMap<Op, &'a Group>,
    moved: FxHashSet<Op>,
    /// Inside a `Reduce`, the element that each scratch array would hold for this term.
    passed: Option<FxHashMap<Value, Value>>,
}

impl Rewrite for Merger<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        if let Some(&group) = self.groups.get(&op) {
            self.level(rewriter, group, 0);
            for &op in &group.delayed {
                rewriter.locate(op);
                rewriter.copy(op, self);
            }
        } else if let Some((passed, (view, _))) = self.passed.as_mut().zip(old.indexed_access(op)) {
            match (data.results.first(), passed.get(&view)) {
                (None, _) => _ = passed.insert(view, rewriter.get(data.operands[0])),
                (Some(&result), Some(&element)) => rewriter.set(result, element),
                (Some(_), None) => rewriter.copy(op, self),
            }
        } else if !self.moved.contains(&op) {
            rewriter.copy(op, self);
        }
    }
}

impl Merger<'_> {
    fn level(&mut self, rewriter: &mut Rewriter, group: &Group, depth: usize) {
        let old = rewriter.old;
        let loops = || group.nests.iter().map(|nest| &old[nest.levels[depth].op]);
        let leader = leader(old, group, depth);
        let (lead, is_reduce) = (&old[leader.levels[depth].op], leader.is_reduce(old));
        let initial: Vec<Value> =
            loops().flat_map(|data| data.operands.iter().skip(3)).map(|&value| rewriter.get(value)).collect();
        let types = [vec![Type::I64], rewriter.new.types(&initial)].concat();
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        let mut carried = parameters[1..].iter().copied();
        self.passed = is_reduce.then(FxHashMap::default);
        for (nest, data) in group.nests.iter().zip(loops()) {
            let region = &old[data.regions[0]];
            let shift = nest.shifts_from(leader).expect("the nests of a group run equally often")[depth];
            let index = rewriter.new.arith_with(Arith::Add, parameters[0], shift);
            region
                .parameters
                .iter()
                .zip([index].into_iter().chain(&mut carried))
                .for_each(|(&old, new)| rewriter.set(old, new));
            for &op in region.ops.iter().filter(|&&op| !old[op].kind.is_loop()) {
                rewriter.locate(op);
                self.op(rewriter, op);
            }
            if data.span != lead.span {
                rewriter.new.judge(Verdict::new(data.span, Fate::Fused(lead.span)));
            }
        }
        self.passed = None;
        if depth + 1 < leader.levels.len() {
            self.level(rewriter, group, depth + 1);
        }
        let yields: Vec<Value> =
            loops().flat_map(|data| &old[data.regions[0]].yields).map(|&value| rewriter.get(value)).collect();
        let body = rewriter.new.close(&yields);
        let operands = [rewriter.get_all(&lead.operands[..lead.operands.len().min(3)]), initial].concat();
        let results: Vec<Value> = loops().flat_map(|data| data.results.iter().copied()).collect();
        rewriter.locate(leader.levels[depth].op);
        let new = rewriter.new.push_with_regions(lead.kind.clone(), &operands, &[body], &old.types(&results));
        rewriter.set_all(&results, &new);
    }
}

/// The nest whose loop stands for the others: a `Reduce`, or else one that must vectorise, or else the first.
fn leader<'g>(function: &Function, group: &'g Group, depth: usize) -> &'g Nest {
    let rank = |nest: &&Nest| match function[nest.levels[depth].op].kind {
        Kind::Control(Control::Reduce(_)) => 0,
        Kind::Control(Control::For(For { demand: Demand::MustVectorise, .. })) => 1,
        _ => 2,
    };
    group.nests.iter().min_by_key(rank).expect("a group has nests")
}
