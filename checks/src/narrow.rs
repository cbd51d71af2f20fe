//! Leaves out the events that the ranges of values rule out, and moves each watch to the end of its straight run.

use nc_analysis::{FloatRange, Ranges};
use nc_dialects::{
    Arith, Control, Effect, Event, Events, Function, Op, Operation, Region, Watch, WatchParts,
};

use crate::rule::chosen;
use crate::watches::edit;

pub fn narrow(function: &Function) -> Function {
    if function.watching.is_none() {
        return function.clone();
    }
    let ranges = Ranges::new(function);
    let mut narrowed = edit(function, |_, op, parts| {
        let events = parts
            .watch
            .events
            .filter(|event| may_happen(function, &ranges, op, parts, event).unwrap_or(true));
        (events != Events::NONE).then(|| (Watch { events, ..parts.watch }, parts.values()))
    });
    let body = narrowed.body;
    sink(&mut narrowed, body);
    nc_rewrite::dce(&narrowed)
}

fn may_happen(function: &Function, ranges: &Ranges, op: Op, parts: WatchParts, event: Event) -> Option<bool> {
    let (rule, scalar) = (crate::rule_of(function, parts.site), parts.site.result);
    let range = |value| ranges.at(value, op).float();
    let (result, number) = (range(parts.result)?, |size: i64| scalar.to_float(size as u64));
    let sizes = result.finite().without_zero().magnitudes();
    Some(match event {
        Event::Nan => result.may_be_nan(),
        Event::PosInf => result.contains(f64::INFINITY),
        Event::NegInf => result.contains(f64::NEG_INFINITY),
        Event::DivZero => !result.is_finite(),
        Event::Subnormal => result.may_be_subnormal(),
        Event::Underflow => {
            result.may_be_zero() && sizes.is_none_or(|(least, _)| least <= number(rule.result.normal))
        }
        Event::LatentOverflow => sizes.is_some_and(|(_, most)| most >= number(rule.result.huge)),
        Event::LatentUnderflow => sizes.is_some_and(|(least, _)| least < number(rule.result.safe)),
        Event::Cancellation => {
            let operands: Vec<FloatRange> =
                chosen(rule.cancelled, parts.operands).map(range).collect::<Option<_>>()?;
            let most = operands
                .iter()
                .filter_map(|range| range.magnitudes())
                .map(|(_, most)| most)
                .fold(0.0, f64::max);
            let may_be_small =
                result.magnitudes()?.0 <= most * 0.5_f64.powi((rule.gap / rule.result.normal) as i32 - 1);
            let oppose = |a: FloatRange, b: FloatRange| {
                a.may_be_positive() && b.may_be_negative() || a.may_be_negative() && b.may_be_positive()
            };
            may_be_small
                && match (parts.site.operation, &operands[..]) {
                    (Operation::Arith(Arith::Add), &[a, b]) => oppose(a, b),
                    (Operation::Arith(Arith::Sub), &[a, b]) => oppose(a, b.negated()),
                    _ => true,
                }
        }
        Event::Equality | Event::Flip | Event::Error | Event::Exponent => true,
    })
}

/// The rare branches of math functions can then be left out of an unrolled loop, as no watch comes before them.
fn sink(function: &mut Function, region: Region) {
    let (mut ops, mut waiting) = (Vec::new(), Vec::new());
    for op in std::mem::take(&mut function[region].ops) {
        function[op].regions.clone().into_iter().for_each(|inner| sink(function, inner));
        if function[op].kind.is_watch() {
            waiting.push(op);
            continue;
        } else if is_barrier(function, op) {
            ops.append(&mut waiting);
        }
        ops.push(op);
    }
    function[region].ops = [ops, waiting].concat();
}

/// Whether the watches before an op have to run before it.
pub fn is_barrier(function: &Function, op: Op) -> bool {
    let data = &function[op];
    data.kind.effect() == Effect::Fails
        || data.kind.is_loop()
        || data.kind == Control::Attempt.into()
        || function
            .ops_in(&data.regions)
            .any(|inner| function[inner].kind.is_watch() || function[inner].kind.effect() == Effect::Fails)
}
