//! A loop that may be taken apart, and the parts of its body that some values need.

use std::cell::OnceCell;

use nc_analysis::{Assumptions, DependenceKind, Dependences, Facts};
use nc_dialects::{
    Arith, Control, Definition, Demand, Effect, For, Function, Kind, Memory, Op, Region, Rewriter, Type,
    Value,
};
use rustc_hash::FxHashSet;

use crate::vectorise::variation::spread_variation;
use crate::vectorise::{length, reductions};

/// A longer body is not copied.
const MOST_OPS: usize = 1000;
/// A loop with fewer iterations has nothing to gain from lanes.
const FEWEST_TRIPS: i128 = 4;

/// An innermost `For` of arithmetic, branches, checks, loads and stores. Nothing in it is strict, so it may
/// compute what it does not need.
pub struct Looped<'a> {
    pub facts: &'a Facts<'a>,
    pub function: &'a Function,
    pub op: Op,
    pub region: Region,
    /// Those in branches too, in program order.
    pub ops: Vec<Op>,
    pub index: Value,
    pub carried: &'a [Value],
    /// One for each carried value.
    pub next: &'a [Value],
    pub stop: Option<Value>,
    /// The loads that may read what the loop has stored.
    fed: OnceCell<FxHashSet<Op>>,
}

/// The ops that it takes to compute some values safely.
#[derive(Default)]
pub struct Slice {
    pub ops: FxHashSet<Op>,
    /// The carried values that they use.
    pub carried: FxHashSet<Value>,
}

impl<'a> Looped<'a> {
    pub fn of(facts: &'a Facts<'a>, op: Op) -> Option<Looped<'a>> {
        let function = facts.function();
        let data = &function[op];
        let Kind::Control(Control::For(form)) = data.kind else { return None };
        let is_supported = |op: Op| {
            !function.is_strict(&function[op])
                && function[op].kind.effect() != Effect::Environment
                && matches!(
                    function[op].kind,
                    Kind::Arith(_)
                        | Kind::Control(Control::If | Control::Check(_))
                        | Kind::Memory(Memory::Load | Memory::Store)
                )
        };
        let is_spoken_for = |op: Op| {
            matches!(function[op].kind, Kind::Control(Control::For(For { demand: Demand::Lanes(_), .. })))
        };
        let all = || function.ops_in(&data.regions);
        let is_open = all().take(MOST_OPS).all(is_supported)
            && all().nth(MOST_OPS).is_none()
            && form.demand != Demand::Waived
            && ![op].into_iter().chain(facts.nesting().enclosing(op)).any(is_spoken_for)
            && function.integer(data.operands[2]) == Some(1)
            && length(facts, op, Some(data.operands[0]), data.operands[1]).high >= FEWEST_TRIPS;
        let (region, body) = (data.regions[0], &function[data.regions[0]]);
        let (next, stop) = body.yields.split_at(data.results.len());
        is_open.then(|| Looped {
            facts,
            function,
            op,
            region,
            ops: all().collect(),
            index: body.parameters[0],
            carried: &body.parameters[1..],
            next,
            stop: stop.first().copied(),
            fed: OnceCell::new(),
        })
    }

    pub fn initial(&self) -> &'a [Value] {
        &self.function[self.op].operands[3..]
    }

    pub fn checks(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().copied().filter(|&op| self.function[op].kind.effect() == Effect::Fails)
    }

    pub fn stores(&self) -> impl Iterator<Item = Op> {
        self.ops.iter().copied().filter(|&op| self.function[op].kind == Memory::Store.into())
    }

    pub fn is_reduction(&self, slot: usize) -> bool {
        reductions::recognise(self.function, self.op, &self.ops, slot).is_ok()
    }

    pub fn fails_in_several_ways(&self) -> bool {
        self.checks().zip(self.checks().skip(1)).any(|(a, b)| self.function[a].kind != self.function[b].kind)
    }

    /// The `if`s around an op of the body, innermost first.
    pub fn branches_around(&self, op: Op) -> impl Iterator<Item = Op> {
        self.facts.nesting().enclosing(op).take_while(|&outer| outer != self.op)
    }

    pub fn is_unconditional(&self, op: Op) -> bool {
        self.branches_around(op).next().is_none()
    }

    /// The op of the body that gives a value.
    pub fn source(&self, value: Value) -> Option<Op> {
        match self.function.definition(value) {
            Definition::Result(op, _) => self.facts.nesting().contains(self.op, op).then_some(op),
            Definition::Parameter(..) => None,
        }
    }

    /// Whether an op could fault if it ran where the loop does not run it.
    fn is_delicate(&self, op: Op) -> bool {
        let data = &self.function[op];
        data.regions.is_empty() && matches!(self.function.effect_of(data), Effect::Reads | Effect::Pinned)
    }

    /// Whether an op could run in any iteration, whatever the branches and the checks before it say.
    pub fn is_always_safe(&self, op: Op) -> bool {
        !self.is_delicate(op) || self.facts.is_in_bounds(op, self.ops[0])
    }

    /// Whether a slice finds in memory what was there before the loop, so that it may run ahead of the stores.
    pub fn can_run_ahead(&self, slice: &Slice) -> bool {
        let fed = || {
            let graph = Dependences::new(self.facts, self.op).graph();
            graph
                .edge_weights()
                .filter(|edge| edge.kind == DependenceKind::Flow)
                .map(|edge| edge.sink)
                .collect()
        };
        self.fed.get_or_init(fed).is_disjoint(&slice.ops)
    }

    /// The slice of some values and checks, in an iteration of which so much is `known`. It has each check that
    /// could be what makes one of its ops safe, unless that `is_settled`.
    pub fn slice(
        &self,
        values: &[Value],
        checks: &[Op],
        known: &Assumptions,
        is_settled: impl Fn(Op) -> bool,
    ) -> Slice {
        let function = self.function;
        let (mut slice, mut needed) = (Slice::default(), FxHashSet::from_iter(values.iter().copied()));
        let (mut is_guarding, mut holders) = (false, FxHashSet::default());
        let mut pending = vec![(function[self.region].ops.iter().rev(), None)];
        let need = |needed: &mut FxHashSet<Value>, value: Value| {
            let is_known = function.ty(value) == Type::BOOL && known.truth(function, value).is_some();
            needed.extend((!is_known).then_some(value));
        };
        // Backwards, with each `if` after its branches.
        while let Some((ops, owner)) = pending.last_mut() {
            let Some(&op) = ops.next() else {
                if let Some(owner) = owner.filter(|owner| holders.contains(owner)) {
                    slice.ops.insert(owner);
                    need(&mut needed, function[owner].operands[0]);
                }
                pending.pop();
                continue;
            };
            let data = &function[op];
            let taken = || known.truth(function, data.operands[0]).map(|truth| usize::from(!truth));
            if !data.regions.is_empty() {
                let sides = (0..2).filter(|&side| taken().is_none_or(|taken| taken == side));
                for branch in sides.map(|side| &function[data.regions[side]]) {
                    for (result, &value) in data.results.iter().zip(&branch.yields) {
                        if needed.contains(result) {
                            need(&mut needed, value);
                            holders.insert(op);
                        }
                    }
                    pending.push((branch.ops.iter().rev(), Some(op)));
                }
            } else if data.results.first().is_some_and(|result| needed.contains(result))
                || data.kind.effect() == Effect::Fails
                    && (checks.contains(&op) || is_guarding && !is_settled(op))
            {
                slice.ops.insert(op);
                holders.extend(self.branches_around(op));
                is_guarding |= self.is_delicate(op);
                match taken().filter(|_| data.kind == Arith::Select.into()) {
                    Some(side) => need(&mut needed, data.operands[1 + side]),
                    None => data.operands.iter().for_each(|&value| need(&mut needed, value)),
                }
            }
        }
        slice.carried.extend(self.carried.iter().filter(|value| needed.contains(value)));
        slice
    }

    /// Its start and its end, as new values.
    pub fn range(&self, rewriter: &Rewriter) -> [Value; 2] {
        [0, 1].map(|position| rewriter.get(self.function[self.op].operands[position]))
    }
}

/// `sources`, and each value of a region without loops that is computed from one of them.
pub fn dependents(function: &Function, region: Region, sources: &[Value]) -> FxHashSet<Value> {
    let mut found = sources.iter().copied().collect();
    spread_variation(function, region, &mut found);
    found
}
