//! Tells users what became of each loop, and holds the vectoriser to `#[must_vectorize]`.

use std::collections::BTreeSet;

use nc_analysis::{Dependence, DependenceKind, Dependences, Distance, Facts};
use nc_dialects::{
    Arith, Control, Definition, Detail, Diagnostic, Fate, Function, Kind, Leftovers, Memory, Obstacle, Op,
    Span, Value, Vectorised, Verdict,
};
use rustc_hash::FxHashSet;

use super::accesses::Pattern;
use super::body::Body;
use super::rare::is_rare;
use super::schedule::{Leftover, Schedule, Tail};
use super::strips::length;

/// Refuses each loop that has stayed scalar although it must not.
pub fn diagnose_scalar_loops(function: &Function) -> Result<(), Vec<Diagnostic>> {
    let refusal = |verdict: &Verdict| {
        let (Fate::Scalar(obstacle), Some(demand)) = (&verdict.fate, verdict.demanded_by) else {
            return None;
        };
        let error = Diagnostic::new(format!("this loop must vectorise, but {}", obstacle.reason));
        let header = Span { end: demand.start + "for".len() as u32, ..demand };
        Some(error.label(header, "it is `#[must_vectorize]`").label(obstacle.span, "the obstacle"))
    };
    let mut errors: Vec<Diagnostic> = function.verdicts.iter().filter_map(refusal).collect();
    errors.dedup();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// The fate of a loop that does not run in lanes.
pub fn refused(function: &Function, op: Op, obstacle: &Obstacle) -> Fate {
    let is_outer = function.ops_in(&function[op].regions).any(|inner| function[inner].kind.is_loop());
    if is_outer { Fate::Outer } else { Fate::Scalar(obstacle.clone()) }
}

/// The fate of a `For` that runs to this schedule.
pub fn scheduled(facts: &Facts, body: &Body, schedule: Schedule) -> Fate {
    let (function, Schedule { lanes, unroll, .. }) = (body.function, schedule);
    let tail = match schedule.tail {
        Tail::Masked | Tail::Fitted | Tail::Separate(Leftover::Masked) => Leftovers::Masked,
        Tail::Overlapped(_) | Tail::Bracketed(_) => Leftovers::Overlapped,
        Tail::Separate(Leftover::Scalar) => Leftovers::Scalar,
    };
    let operands = &function[body.op].operands;
    let trips = length(facts, body.op, Some(operands[0]), operands[1]).as_point();
    let mut details = details(body, |_| true);
    for (reduction, &next) in body.reductions.iter().zip(&function[body.region].yields) {
        let variable = variable(function, next).map(String::from);
        details
            .insert((function[body.op].span, Detail::Reduction { variable, combine: reduction.join.op() }));
    }
    for scan in &body.scans {
        let (variable, combine) =
            (variable(function, scan.next).map(String::from), scan.step.map(|step| step.join.op()));
        let system = body.systems.iter().find(|system| system.presents().contains(&scan.present));
        let detail = match system {
            Some(system) if system.presents()[0] != scan.present => continue,
            Some(_) => Detail::Recurrence { variable },
            None => Detail::Scan { variable, combine },
        };
        details.insert((function[body.op].span, detail));
    }
    details.extend((!body.gaps.is_empty()).then_some((function[body.op].span, Detail::Gaps)));
    if body.max_lanes < 2 * lanes * unroll {
        let limit = Dependences::new(facts, body.op).max_lanes();
        details
            .extend(limit.map(|limit| (function[limit.cause.sink].span, Detail::Dependence(body.max_lanes))));
    }
    Fate::Vectorised(Vectorised { lanes, unroll, tail: unless_whole(tail, trips, lanes), details })
}

/// The fate of a `For` that looks for one iteration, in the way that `search` says.
pub fn searched(facts: &Facts, body: &Body, schedule: Schedule, search: Detail) -> Fate {
    let mut fate = scheduled(facts, body, schedule);
    if let Fate::Vectorised(Vectorised { details, .. }) = &mut fate {
        details.insert((body.function[body.op].span, search));
    }
    fate
}

/// The fate of a `Reduce` that keeps this many partial results, `lanes` to a register.
pub fn ordered(facts: &Facts, body: &Body, partials: u32, lanes: u32) -> Fate {
    let data = &body.function[body.op];
    let trips = data.operands.last().and_then(|&count| length(facts, body.op, None, count).as_point());
    let mut details = details(body, |_| true);
    details.insert((data.span, Detail::FixedOrder(partials)));
    let tail = unless_whole(Leftovers::Masked, trips, lanes);
    Fate::Vectorised(Vectorised { lanes, unroll: partials / lanes, tail, details })
}

fn unless_whole(tail: Leftovers, trips: Option<i128>, lanes: u32) -> Leftovers {
    if trips.is_some_and(|trips| trips % i128::from(lanes) == 0) { Leftovers::None } else { tail }
}

pub fn details(body: &Body, is_wanted: impl Fn(Op) -> bool) -> BTreeSet<(Span, Detail)> {
    let detail = |&op: &Op| {
        let data = &body.function[op];
        let stores = data.results.is_empty();
        let array = || parameter(body.function, op);
        let detail = match (&data.kind, body.accesses.pattern(op)) {
            _ if is_rare(body.function, op) => Detail::Rare,
            _ if body.compressed.contains_key(&op) => Detail::Compressed { array: array() },
            (Kind::Control(Control::If), _) if body.varies(data.operands[0]) => Detail::Masked,
            (Kind::Control(Control::Check(status)), _) => Detail::Check(*status),
            (_, Some(Pattern::Grouped(group))) => match body.accesses.groups[*group].stride {
                1 => return None,
                stride => Detail::Permuted { array: array(), stride },
            },
            (_, Some(Pattern::InRow { .. })) => Detail::Transposed { array: array() },
            (_, Some(Pattern::Strided { .. })) => {
                Detail::Scattered { array: array(), stores, is_strided: true }
            }
            (_, Some(Pattern::Indexed { .. })) if body.apart.contains(&op) => {
                Detail::Apart { array: array() }
            }
            (_, Some(Pattern::Indexed { .. })) if reads_table(body.function, op) => Detail::Table,
            (_, Some(Pattern::Indexed { .. })) => {
                Detail::Scattered { array: array(), stores, is_strided: false }
            }
            (_, None | Some(Pattern::Private { .. })) => return None,
        };
        Some((data.span, detail))
    };
    let rare = body.ops.iter().filter(|&&op| is_rare(body.function, op));
    let unusual: FxHashSet<Op> =
        rare.flat_map(|&op| body.function.ops_in(&body.function[op].regions[..1])).collect();
    body.ops.iter().filter(|&&op| is_wanted(op) && !unusual.contains(&op)).filter_map(detail).collect()
}

/// The address of the array that an access is to, less any offset into it.
fn base(function: &Function, access: Op) -> Option<Value> {
    let address = function.view(function.indexed_access(access)?.0).address;
    Some(function.operands_of(address, Arith::Add).map_or(address, |terms| terms[0]))
}

fn reads_table(function: &Function, access: Op) -> bool {
    let source = base(function, access).and_then(|base| function.producer(base));
    source.is_some_and(|source| matches!(source.kind, Kind::Memory(Memory::Table(_))))
}

pub fn parameter(function: &Function, access: Op) -> Option<String> {
    match function.definition(base(function, access)?) {
        Definition::Parameter(region, position) if region == function.body => {
            Some(function.signature.parameters[position].name.clone())
        }
        Definition::Parameter(..) | Definition::Result(..) => None,
    }
}

/// What messages call a carried value. One that an `if` chooses is among those that the `if` assigns.
pub fn quoted_variable(function: &Function, next: Value) -> String {
    let assigned_within = |span: Span| {
        let within =
            function.assignments.range(Span { end: span.start, ..span }..Span { start: span.end, ..span });
        within.map(|(_, target)| target.as_str()).collect::<BTreeSet<_>>()
    };
    let mut names = match variable(function, next) {
        Some(name) => BTreeSet::from([name]),
        None => function.producer(next).map(|op| assigned_within(op.span)).unwrap_or_default(),
    };
    if names.len() > 1 {
        names.retain(|name| !name.contains('['));
    }
    let quoted: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    if quoted.is_empty() { "a variable".into() } else { quoted.join(" or ") }
}

/// What the source assigns a value to, looking into the branches of an `if`.
fn variable(function: &Function, value: Value) -> Option<&str> {
    let Definition::Result(op, position) = function.definition(value) else { return None };
    let data = &function[op];
    let in_branches = || {
        let mut branches = data.regions.iter().filter(|_| data.kind == Control::If.into());
        branches.find_map(|&branch| {
            let yielded = function[branch].yields[position];
            let Definition::Result(inner, _) = function.definition(yielded) else { return None };
            function[branch].ops.contains(&inner).then(|| variable(function, yielded))?
        })
    };
    function.assignments.get(&data.span).map(String::as_str).or_else(in_branches)
}

/// A dependence that lets no two iterations run together.
pub fn recurrence(function: &Function, cause: Dependence) -> Obstacle {
    let store = if cause.kind == DependenceKind::Flow { cause.source } else { cause.sink };
    let target = function.assignments.get(&function[store].span).and_then(|target| target.split('[').next());
    let array = target.map_or("an array".into(), |name| format!("`{}`", name.trim()));
    let (now, before) = match cause.kind {
        DependenceKind::Flow => ("read", "writes"),
        DependenceKind::Anti => ("write", "reads"),
        DependenceKind::Output => ("write", "writes too"),
    };
    let verb = if cause.distance == Distance::Unknown { format!("may {now}") } else { format!("{now}s") };
    let reason = format!("it {verb} an element of {array} that an earlier iteration {before}");
    Obstacle::at(function, cause.sink, reason)
}
