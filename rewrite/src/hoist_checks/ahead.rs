//! Runs the checks of a nest in a nest of their own before it, if they rest on data and all stand outside its
//! innermost loops. That costs little, and leaves the loops free to change their order.

use nc_analysis::Nesting;
use nc_dialects::{
    Control, Demand, Effect, Function, Kind, Memory, Op, Rewrite, Rewriter, Status, Value, rebuild,
};
use rustc_hash::FxHashSet;

use crate::dce;
use crate::vectorise::{can_move, few_within, is_plain};

pub fn check_ahead(function: Function) -> Function {
    let nesting = std::cell::LazyCell::new(|| Nesting::new(&function));
    let (mut nests, mut pending) = (FxHashSet::default(), function[function.body].ops.clone());
    while let Some(op) = pending.pop() {
        let all = is_plain(&function, op).then(|| few_within(&function, &[op])).flatten();
        if all.is_some_and(|all| can_check_ahead(&function, &nesting, &all)) {
            nests.insert(op);
        } else {
            pending.extend(function[op].regions.iter().flat_map(|&region| &function[region].ops));
        }
    }
    if nests.is_empty() { function.clone() } else { dce(&rebuild(&function, &mut Ahead(nests))) }
}

/// `all` are a loop and the ops in it. The outputs of a call that fails are unspecified, so one status may come early.
fn can_check_ahead(function: &Function, nesting: &Nesting, all: &[Op]) -> bool {
    let is_check = |op: &Op| matches!(function[*op].kind, Kind::Control(Control::Check(Status::BOUNDS)));
    let (checks, others): (Vec<Op>, Vec<Op>) = all.iter().copied().partition(is_check);
    let is_amortised = |&check: &Op| {
        let around = nesting.innermost_loop(check).expect("it is in the nest");
        function.ops_in(&function[around].regions).any(|op| function[op].kind.is_loop())
    };
    let is_free = |&op: &Op| can_move(function, op) && !function[op].kind.is_watch();
    if checks.is_empty() || !checks.iter().all(is_amortised) || !others.iter().all(is_free) {
        return false;
    }
    let written: Vec<_> = all
        .iter()
        .filter(|&&op| function[op].kind.effect() == Effect::Writes)
        .filter_map(|&op| function.space(op))
        .collect();
    let mut changed: FxHashSet<Value> = FxHashSet::default();
    for &op in all {
        let data = &function[op];
        let is_stale =
            function.space(op).is_some_and(|space| written.iter().any(|other| other.may_overlap(space)));
        let has_changed = data.operands.iter().any(|operand| changed.contains(operand));
        let holds_check = || checks.iter().any(|&check| check == op || nesting.contains(op, check));
        let exits = matches!(data.kind, Kind::Control(Control::For(form)) if form.exits_early);
        if (has_changed || exits) && holds_check() {
            return false;
        } else if is_stale || has_changed || !data.regions.is_empty() {
            changed.extend(&data.results);
        }
        let is_counted = matches!(data.kind, Kind::Control(Control::For(_)));
        changed.extend(
            data.regions.iter().filter(|_| is_counted).flat_map(|&region| &function[region].parameters[1..]),
        );
    }
    true
}

struct Ahead(FxHashSet<Op>);

impl Rewrite for Ahead {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if !self.0.contains(&op) {
            return rewriter.copy(op, self);
        }
        rewriter.copy(op, &mut Without(Memory::Store.into()));
        rewriter.new.mark_last_loop(Demand::Waived);
        rewriter.copy(op, &mut Without(Control::Check(Status::BOUNDS).into()));
    }
}

struct Without(Kind);

impl Rewrite for Without {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if rewriter.old[op].kind != self.0 {
            rewriter.copy(op, self);
        }
    }
}
