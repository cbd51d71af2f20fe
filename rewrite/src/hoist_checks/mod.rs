//! Takes checks out of loops, without changing the status of any call.
//!
//! A check that is invariant, or affine in the index, becomes one test of the whole loop. Where that test
//! fails exactly when the loop would fail with the same status, it replaces the check, and may go on to
//! leave the next loop too. Otherwise it chooses between the innermost loop as written and a copy without
//! the check, so the code at most doubles. Loops should have been normalised: only a step of 1 is followed.

mod ahead;
mod predicate;
mod sweep;
mod together;

use nc_analysis::{Claim, Facts};
use nc_dialects::{
    Builder, Control, Demand, Function, Kind, Memory, Op, Region, Rewrite, Rewriter, Status, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use predicate::Predicate;
use sweep::Sweep;

/// A loop with more ops than this is not copied.
const MAX_VERSIONED_OPS: usize = 2000;

pub fn hoist_checks(function: &Function) -> Function {
    let has_check = |region: Region| {
        function.ops_in(&[region]).any(|op| matches!(function[op].kind, Kind::Control(Control::Check(_))))
    };
    let is_checked_loop =
        |&op: &Op| function[op].kind.is_loop() && function[op].regions.iter().copied().any(has_check);
    if !function.ops_within(function.body).iter().any(is_checked_loop) {
        return function.clone();
    }
    let mut plan = Plan::default();
    plan.region(&Facts::new(function), function.body);
    together::bring_together(ahead::check_ahead(rebuild(function, &mut plan)))
}

/// Something that may keep a region from reaching its end.
struct Hazard {
    /// `None` for a loop that may never end, and for a return that is no failure.
    status: Option<Status>,
    /// The check, if it may still be moved, and what must hold on entering the region for it to pass.
    check: Option<(Op, Predicate)>,
}

#[derive(Default)]
struct Plan {
    /// The checks that have left each loop, in order.
    lifted: FxHashMap<Op, Vec<(Op, Status, Predicate)>>,
    /// The outermost loop that each check has left.
    last_left: FxHashMap<Op, Op>,
    /// For a loop to be copied, the checks that its fast copy lacks, each with what that copy relies on.
    versions: FxHashMap<Op, Vec<(Op, Predicate)>>,
    /// The checks to leave out of the copy that is being made.
    omitted: FxHashSet<Op>,
}

impl Plan {
    /// Plans the loops in a region, and gives the hazards that are then in it, in order.
    fn region(&mut self, facts: &Facts, region: Region) -> Vec<Hazard> {
        let function = facts.function();
        let mut hazards = Vec::new();
        for &op in &function[region].ops {
            let data = &function[op];
            if data.kind == Memory::Alloc.into() {
                hazards.push(Hazard { status: Some(Status::ALLOC), check: None });
            }
            let Kind::Control(control) = data.kind else { continue };
            let inner: Vec<Vec<Hazard>> =
                data.regions.iter().map(|&inner| self.region(facts, inner)).collect();
            let claim = |truth| Predicate::of(facts, Claim::new(data.operands[0], truth));
            match control {
                Control::Check(status) if status != Status::OK => {
                    hazards.push(Hazard { status: Some(status), check: Some((op, claim(true))) });
                }
                Control::Check(_) | Control::While | Control::Attempt | Control::Parallel(_) => {
                    hazards.push(Hazard { status: None, check: None });
                }
                Control::Shield(_)
                | Control::Unshield
                | Control::Raised
                | Control::Watch(_)
                | Control::Declare(_) => {}
                Control::If => {
                    for (branch, skips) in inner.into_iter().zip([false, true]) {
                        let guard = |(check, predicate)| (check, Predicate::any([claim(skips), predicate]));
                        hazards.extend(
                            branch
                                .into_iter()
                                .map(|hazard| Hazard { check: hazard.check.map(guard), ..hazard }),
                        );
                    }
                }
                Control::For(_) | Control::Reduce(_) => {
                    hazards.extend(self.leave_loop(facts, op, inner.into_iter().flatten().collect()));
                }
            }
        }
        hazards
    }

    /// Decides which of a loop's hazards leave it. Gives those that do, and then those that stay.
    fn leave_loop(&mut self, facts: &Facts, looped: Op, hazards: Vec<Hazard>) -> Vec<Hazard> {
        let function = facts.function();
        let Some(sweep) = Sweep::new(facts, looped).filter(|_| !hazards.is_empty()) else { return hazards };
        let (mut left, mut staying) = (Vec::new(), Vec::new());
        // An invariant check fails in the first iteration or never, so only what precedes it can come first.
        let mut statuses = FxHashSet::default();
        for Hazard { status, check } in hazards {
            let is_invariant = check.as_ref().is_some_and(|(_, predicate)| sweep.is_invariant(predicate));
            let whole = check.and_then(|(check, predicate)| Some((check, sweep.throughout(&predicate)?)));
            match (whole, status) {
                (Some((check, whole)), Some(status))
                    if is_invariant && statuses.iter().all(|&earlier| earlier == Some(status)) =>
                {
                    left.push((check, status, whole.predicate));
                }
                (whole, _) => {
                    statuses.insert(status);
                    staying.push((status, whole));
                }
            }
        }
        let runs_to_its_end =
            !matches!(function[looped].kind, Kind::Control(Control::For(kind)) if kind.exits_early);
        let mut omissible = Vec::new();
        for (status, whole) in staying {
            match (whole, status) {
                (Some((check, whole)), Some(status))
                    if whole.is_exact && runs_to_its_end && statuses.len() == 1 =>
                {
                    left.push((check, status, whole.predicate));
                }
                (whole, _) => omissible.extend(whole.map(|(check, whole)| (check, whole.predicate))),
            }
        }
        self.version(function, looped, omissible);
        self.last_left.extend(left.iter().map(|&(check, ..)| (check, looped)));
        let outside = left.iter().cloned().map(|(check, status, predicate)| Hazard {
            status: Some(status),
            check: Some((check, predicate)),
        });
        let hazards =
            outside.chain(statuses.into_iter().map(|status| Hazard { status, check: None })).collect();
        self.lifted.insert(looped, left);
        hazards
    }

    fn version(&mut self, function: &Function, looped: Op, checks: Vec<(Op, Predicate)>) {
        let ops = function.ops_within(function[looped].regions[0]);
        let is_counted_loop =
            |&op: &Op| function[op].kind.is_loop() && function[op].kind != Control::While.into();
        if !checks.is_empty() && ops.len() <= MAX_VERSIONED_OPS && !ops.iter().any(is_counted_loop) {
            self.versions.insert(looped, checks);
        }
    }
}

impl Rewrite for Plan {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if self.last_left.contains_key(&op) || self.omitted.contains(&op) {
            return;
        }
        for (check, status, predicate) in self.lifted.get(&op).into_iter().flatten() {
            if self.last_left[check] == op {
                rewriter.locate(*check);
                let passes = predicate.emit(rewriter);
                rewriter.new.check(passes, *status);
                rewriter.locate(op);
            }
        }
        let Some(omissible) = self.versions.remove(&op) else { return rewriter.copy(op, self) };
        let (checks, predicates): (FxHashSet<Op>, Vec<Predicate>) = omissible.into_iter().unzip();
        let is_safe = Predicate::All(predicates).emit(rewriter);
        let results = &rewriter.old[op].results;
        let chosen = Builder::if_else_in(rewriter, is_safe, |rewriter, is_fast| {
            self.omitted = if is_fast { checks.clone() } else { FxHashSet::default() };
            rewriter.copy(op, self);
            if !is_fast {
                rewriter.new.mark_last_loop(Demand::Waived);
            }
            rewriter.get_all(results)
        });
        rewriter.set_all(results, &chosen);
    }
}
