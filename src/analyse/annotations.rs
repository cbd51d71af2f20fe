//! Numeric IR with a comment on what is known of each float.

use std::collections::BTreeMap;

use nc_analysis::errors::Report;
use nc_analysis::{Range, Ranges};
use nc_dialects::{Function, Kind, Op, Span};

use super::{interval, rounded_up};

/// The last op that has come from an op of the source gets that one's range and error. Any other gets the range
/// that the passes see, which rests on no declared range that goes unchecked.
pub fn annotated(function: &Function, report: &Report) -> String {
    let is_number =
        |&op: &Op| function[op].results.len() == 1 && !matches!(function[op].kind, Kind::Const(_));
    let is_float = |op: Op| function.ty(function[op].results[0]).scalar.is_float();
    let floats = function.ops_in(&[function.body]).filter(|op| is_number(op) && is_float(*op));
    let (last, ranges): (BTreeMap<Span, Op>, _) =
        (floats.map(|op| (function[op].span, op)).collect(), Ranges::new(function));
    let note = |op: Op| {
        let span = function[Some(op).filter(is_number)?].span;
        if let Some(&(range, error)) =
            report.lines.get(&span).filter(|(_, error)| last.get(&span) == Some(&op) && error.is_finite())
        {
            return Some(format!("in {}, error {}", interval(range), rounded_up(error)));
        }
        let Range::Float(range) = ranges.of(function[op].results[0]) else { return None };
        range
            .bounds()
            .filter(|_| range.is_finite())
            .map(|(low, high)| format!("in {}", interval([low, high])))
    };
    function.with_comments(&note).to_string()
}
