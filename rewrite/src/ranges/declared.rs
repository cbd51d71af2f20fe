//! Decides which declared ranges the code will rest on, and makes checks of those.
//!
//! It tries: a range stays only if the passes that use ranges leave cheaper code with it, its check included,
//! than without it. So no pass has to say what it rested on.

use nc_dialects::{
    Arith, Control, Demand, Function, Kind, Op, Region, Reliance, Rewrite, Rewriter, Span, Status, Target,
    rebuild,
};
use rustc_hash::FxHashMap;

/// Each group costs a trial, so beyond this many, neighbours share a fate.
const MAX_GROUPS: usize = 6;
/// How many times a loop is taken to run, and how much slower it is when it cannot run in lanes.
const TRIPS: f64 = 16.0;
const LANES: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Dropped,
    Assumed,
    Checked,
}

pub fn settle_declared_ranges(function: &Function, target: &Target) -> Function {
    let mut survey = Survey::default();
    survey.region(function, function.body, function.body);
    if survey.groups.is_empty() {
        return function.clone();
    }
    let count = survey.groups.len().min(MAX_GROUPS);
    let settled = |fates: &[Fate]| {
        let fate = |(&op, &group): (&Op, &usize)| (op, fates[group * count / survey.groups.len()]);
        rebuild(function, &mut Settle(survey.statements.iter().map(fate).collect()))
    };
    let trial = |fates: Vec<Fate>| (cost_when_optimised(&settled(&fates), target), fates);
    // Two ranges may be of use only together, so the search starts from all of them.
    let mut best = trial(vec![Fate::Checked; count]);
    for group in 0..count {
        for fate in [Fate::Assumed, Fate::Dropped].into_iter().skip(usize::from(!survey.may_assume)) {
            let mut fates = best.1.clone();
            fates[group] = fate;
            best = std::cmp::min_by(trial(fates), best, |a, b| a.0.total_cmp(&b.0));
        }
    }
    if best.1.iter().filter(|&&fate| fate == Fate::Checked).count() > 1 {
        best = std::cmp::min_by(trial(vec![Fate::Dropped; count]), best, |a, b| a.0.total_cmp(&b.0));
    }
    settled(&best.1)
}

/// The statements of one range in one loop make a group.
#[derive(Default)]
struct Survey {
    groups: FxHashMap<(Span, Region), usize>,
    statements: FxHashMap<Op, usize>,
    may_assume: bool,
}

impl Survey {
    fn region(&mut self, function: &Function, region: Region, innermost_loop: Region) {
        for &op in &function[region].ops {
            let data = &function[op];
            if let Kind::Control(Control::Declare(reliance)) = data.kind {
                let next = self.groups.len();
                self.statements.insert(op, *self.groups.entry((data.span, innermost_loop)).or_insert(next));
                self.may_assume |= reliance == Reliance::Assumed;
            }
            for &inner in &data.regions {
                self.region(function, inner, if data.kind.is_loop() { inner } else { innermost_loop });
            }
        }
    }
}

struct Settle(FxHashMap<Op, Fate>);

impl Rewrite for Settle {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        match self.0.get(&op) {
            Some(Fate::Dropped) => {}
            Some(Fate::Checked) => {
                rewriter.new.check(rewriter.get(rewriter.old[op].operands[0]), Status::RANGE)
            }
            Some(Fate::Assumed) | None => rewriter.copy(op, self),
        }
    }
}

fn cost_when_optimised(function: &Function, target: &Target) -> f64 {
    let function = crate::hoist_checks(&crate::dce(&crate::bounds(function)));
    let function = crate::quotients(&crate::proved_identities(&function, target), target);
    let function = crate::expand_math(&function, target).unwrap_or(function);
    let function = crate::dce(&super::apply_ranges(&function));
    cost(&function, function.body, &mut Vec::new())
}

/// Roughly the time that a region takes. It adds the statuses with which the region may fail to `failures`.
fn cost(function: &Function, region: Region, failures: &mut Vec<Status>) -> f64 {
    let mut of_op = |op: Op| {
        let data = &function[op];
        let types = || data.operands.iter().chain(&data.results).map(|&value| function.ty(value).scalar);
        let width = f64::from(types().map(|scalar| scalar.bytes()).max().unwrap_or(0)) / 4.0;
        match data.kind {
            Kind::Const(_) => 0.0,
            Kind::Arith(Arith::Div | Arith::Rem | Arith::Sqrt) => 8.0 * width,
            Kind::Arith(Arith::Min | Arith::Max) if types().any(|scalar| scalar.is_float()) => 2.0 * width,
            Kind::Control(Control::Check(status)) => {
                failures.extend((!failures.contains(&status)).then_some(status));
                1.0
            }
            // The spare version of a loop runs only in the calls that may fail.
            Kind::Control(Control::For(form)) if form.demand == Demand::Waived => 0.0,
            _ if data.kind.is_loop() => {
                let mut own = Vec::new();
                let body: f64 = data.regions.iter().map(|&body| cost(function, body, &mut own)).sum();
                (1.0 + body) * TRIPS * if own.len() > 1 { LANES } else { 1.0 }
            }
            Kind::Control(_) => {
                1.0 + data.regions.iter().map(|&side| cost(function, side, failures)).sum::<f64>()
            }
            Kind::Arith(_) | Kind::Memory(_) | Kind::Vector(_) | Kind::Machine(_) => width,
        }
    };
    function[region].ops.iter().map(|&op| of_op(op)).sum()
}
