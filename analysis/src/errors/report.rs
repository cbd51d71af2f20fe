//! Turns what a walk has found into bounds, warnings and reasons.

use std::collections::BTreeSet;

use nc_dialects::{Control, Diagnostic, Function, Kind, Mode, Op, ParameterType, Tolerance};

use super::bounds::Bounds;
use super::tape::{Cone, Fault, Goal, Id, Summary, Tape};
use super::walk::Walker;
use super::{Hazard, Liberties, Output, Report, Warning, hazards};
use crate::Facts;

/// The evaluations of a node that the bound of one output may take.
const BUDGET: usize = 50_000;

/// A promise is worth more, if that is what it takes to prove it.
const BUDGET_FOR_A_PROMISE: usize = 80 * BUDGET;

/// Of the values that are searched for hazards, each of which may stand for many.
const MOST_SEARCHED: usize = 64;

/// `function` comes from the front end, with its constants traced.
pub fn analyse(function: &Function, liberties: &Liberties) -> Report {
    let facts = Facts::new(function);
    let mut walker = Walker::run(&facts, liberties);
    let parameters = function.signature.parameters.iter().enumerate();
    let written = parameters.filter(|(_, parameter)| parameter.mode != Mode::In);
    let (mut report, mut roots, mut warnings) =
        (Report::default(), walker.summarised.clone(), BTreeSet::new());
    let mut is_ever_written = false;
    for (position, parameter) in written {
        let values = walker.as_returned(position);
        let summary = walker.tape.summarise(&values, BUDGET);
        let tolerance = function.signature.tolerances.get(&position).and_then(|all| all.within);
        let (state, range) = (summary.state, summary.state.exact.hull(summary.state.computed));
        let range = if state.is_dead() {
            Bounds::ZERO
        } else if state.is_bounded() {
            range
        } else {
            state.exact
        };
        is_ever_written |= !state.is_dead();
        report.outputs.push(Output {
            parameter: position,
            name: parameter.name.clone(),
            range: [range.low + 0.0, range.high + 0.0],
            absolute: state.is_bounded().then_some(state.error),
            relative: Some(state.relative_error()).filter(|&relative| relative < 1.0),
            obstacle: summary.fault.map(|fault| obstacle(function, &parameter.name, fault, &summary)),
            is_within: tolerance.map(|tolerance| is_within(&mut walker.tape, &values, &summary, tolerance)),
            shares: summary.shares,
        });
        roots.extend(values.iter().step_by(1 + values.len() / 4));
    }
    for &root in roots.iter().step_by(1 + roots.len() / MOST_SEARCHED) {
        hazards::find(&mut walker.tape, root, &mut warnings);
    }
    // Where every output has a bound, smaller boxes have ruled out all that would have prevented one.
    let is_bounded = report.outputs.iter().all(|output| output.absolute.is_some());
    let stands =
        |warning: &Warning| !is_bounded || matches!(warning.hazard, Hazard::Subnormal | Hazard::Cancellation);
    report.warnings = warnings.into_iter().filter(stands).collect();
    if !is_ever_written && !report.outputs.is_empty() {
        report.warnings.push(Warning { span: function.span, hazard: Hazard::Refusal });
    }
    let is_assumed = |&op: &Op| {
        matches!(function[op].kind, Kind::Control(Control::Declare(_)))
            && function
                .range_stated_by(op)
                .is_none_or(|(position, _)| function.signature.parameters[position].mode == Mode::Out)
    };
    report.assumptions =
        function.ops_in(&[function.body]).filter(is_assumed).map(|op| function[op].span).collect();
    for &id in &walker.recorded {
        let (span, state) = (walker.tape[id].span, walker.tape.state(id));
        if !state.is_dead() {
            let ([low, high], error) =
                report.lines.entry(span).or_insert(([f64::INFINITY, f64::NEG_INFINITY], 0.0));
            (*low, *high, *error) =
                (low.min(state.exact.low + 0.0), high.max(state.exact.high + 0.0), error.max(state.error));
        }
    }
    for &(value, user, id) in walker.sightings.iter().filter(|&&(.., id)| !walker.tape.state(id).is_dead()) {
        let computed = walker.tape.state(id).computed;
        let [low, high] = report.values.entry((value, user)).or_insert([computed.low, computed.high]);
        (*low, *high) = (low.min(computed.low), high.max(computed.high));
    }
    report.inputs = walker
        .input_ranges()
        .into_iter()
        .map(|(position, range)| (position, [range.low, range.high]))
        .collect();
    report
}

fn is_within(tape: &mut Tape, values: &[Id], summary: &Summary, tolerance: Tolerance) -> bool {
    let goal = Goal::Excess { relative: tolerance.relative, enough: tolerance.absolute };
    let is_kept = |&id: &Id| {
        let mut cone = Cone::of(tape, id);
        cone.search(&cone.whole(), goal, BUDGET_FOR_A_PROMISE / values.len()).0 <= tolerance.absolute
    };
    let state = &summary.state;
    let is_relative = state.is_bounded() && state.relative_error() <= tolerance.relative;
    goal.of(state) <= tolerance.absolute || is_relative || values.iter().all(is_kept)
}

fn obstacle(
    function: &Function,
    output: &str,
    Fault { span, hazard }: Fault,
    summary: &Summary,
) -> Diagnostic {
    let parameters = &function.signature.parameters;
    let is_size = |position: &usize| parameters[*position].ty == ParameterType::Size;
    let (sizes, data): (Vec<usize>, Vec<usize>) = summary.unranged.iter().copied().partition(is_size);
    let ranges = |positions: &[usize], range: &str| {
        let names: Vec<String> =
            positions.iter().map(|&position| format!("`{}`", parameters[position].name)).collect();
        format!("give {} a range, such as `in {range}`", names.join(" and "))
    };
    let help = match hazard {
        Hazard::Endless | Hazard::Growth if !sizes.is_empty() => ranges(&sizes, "0..=4096"),
        Hazard::Flip => "make both ways give finite values near the point where they part, or decide on exact values".into(),
        Hazard::Solved => "give a parameter an `in` range, and the kernel's recurrences keep their order".into(),
        Hazard::Bits => "compute the value with arithmetic".into(),
        Hazard::TooLarge => "split the kernel, or give its longest loops a length that is known only at run time".into(),
        _ if !data.is_empty() => ranges(&data, "-1.0..=1.0"),
        _ if !sizes.is_empty() => ranges(&sizes, "1..=4096"),
        Hazard::Endless => "count the iterations with a `for`, and leave it with `break`".into(),
        Hazard::Growth => "limit the number of iterations, or narrow the ranges of the coefficients".into(),
        Hazard::Overflow => "narrow the ranges of the inputs, or compute in a wider type".into(),
        _ => "rule that out with narrower ranges or a `where`, or state the operand's range with `let x: T in …`".into(),
    };
    Diagnostic::new(format!("the error of `{output}` has no bound"))
        .label(span, hazard.to_string())
        .help(help)
}
