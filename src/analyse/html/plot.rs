//! The errors found along one input, as SVG.

use std::fmt::{self, Formatter};

use crate::analyse::{Measure, Plot, rounded_up};
use crate::page::{Decades, Escaped};

const LEFT: f64 = 50.0;
const RIGHT: f64 = 322.0;
/// Infinite errors have a row above the scale, and zeros one below it.
const INFINITE: f64 = 10.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 152.0;
const ZERO: f64 = 168.0;
const AXIS: f64 = 176.0;

pub fn write(
    out: &mut Formatter,
    plot: &Plot,
    input: &str,
    measure: Measure,
    bound: Option<f64>,
) -> fmt::Result {
    let last = (plot.columns.len() - 1) as f64;
    let columns = plot.columns.iter().enumerate();
    let dots: Vec<(f64, f64)> = columns
        .filter_map(|(column, worst)| Some((column as f64 / last, (*worst)?[measure as usize])))
        .collect();
    if dots.is_empty() {
        return Ok(());
    }
    let scale = Decades::around(dots.iter().map(|&(_, error)| error).chain(bound));
    let across = |place: f64| LEFT + 6.0 + place * (RIGHT - LEFT - 12.0);
    let (name, input) = (measure.name(), Escaped(input));
    writeln!(out, "<svg viewBox='0 0 344 214' role=img aria-label='The {name} error against {input}'>")?;
    let mut rule = |height: f64, label: &str| {
        write!(out, "<path class=grid d='M{LEFT} {height:.1}H{RIGHT}'/>")?;
        writeln!(out, "<text class=end x={} y={:.1}>{label}</text>", LEFT - 5.0, height + 3.5)
    };
    scale.marks().try_for_each(|decade| rule(level(&scale, decade.into()), &format!("1e{decade}")))?;
    for extreme in [0.0, f64::INFINITY] {
        if dots.iter().any(|&(_, error)| error == extreme) {
            rule(height(&scale, extreme), &figure(extreme))?;
        }
    }
    writeln!(out, "<path class=axis d='M{LEFT} {INFINITE}V{AXIS}H{RIGHT}'/>")?;
    for value in marks(plot) {
        let at = across(plot.place(value));
        writeln!(
            out,
            "<path class=axis d='M{at:.1} {AXIS}v4'/><text x={at:.1} y=191>{}</text>",
            figure(value)
        )?;
    }
    let which = if plot.shows_largest { "the largest element of " } else { "" };
    let spacing = if plot.is_logarithmic { ", by binades" } else { "" };
    writeln!(out, "<text x={} y=208>{which}<tspan class=name>{input}</tspan>{spacing}</text>", across(0.5))?;
    write!(out, "<path class=dots d='")?;
    dots.iter().try_for_each(|&(place, error)| {
        write!(out, "M{:.1} {:.1}h0", across(place), height(&scale, error))
    })?;
    writeln!(out, "'/>")?;
    if let Some(bound) = bound {
        let height = height(&scale, bound);
        write!(out, "<path class=bound d='M{LEFT} {height:.1}H{RIGHT}'/>")?;
        writeln!(
            out,
            "<text class='end bound' x={RIGHT} y={:.1}>bound {}</text>",
            height - 5.0,
            rounded_up(bound)
        )?;
    }
    writeln!(out, "</svg>")
}

/// The ends of the input's range, and those of a few round values that have room.
fn marks(plot: &Plot) -> Vec<f64> {
    let [low, high] = plot.ends();
    let middle = if plot.is_logarithmic { 1.0 } else { low / 2.0 + high / 2.0 };
    let centre = if plot.is_logarithmic && low > 0.0 { low.sqrt() * high.sqrt() } else { -middle };
    let mut marks: Vec<f64> = Vec::new();
    for value in [low, high, 0.0, middle, centre].into_iter().filter(|value| (low..=high).contains(value)) {
        if marks.iter().all(|&mark| (plot.place(mark) - plot.place(value)).abs() > 0.2) {
            marks.push(value);
        }
    }
    marks
}

/// Three digits.
fn figure(value: f64) -> String {
    let rounded = format!("{value:.2e}").parse().ok().filter(|rounded: &f64| rounded.is_finite());
    match rounded.map(f64::abs) {
        Some(0.0 | 0.01..1e5) => format!("{}", rounded.unwrap_or(value) + 0.0),
        Some(_) => format!("{:e}", rounded.unwrap_or(value)),
        None => format!("{value:.2e}"),
    }
}

fn level(scale: &Decades, logarithm: f64) -> f64 {
    BOTTOM - (BOTTOM - TOP) * scale.place(logarithm)
}

fn height(scale: &Decades, error: f64) -> f64 {
    match error {
        0.0 => ZERO,
        f64::INFINITY => INFINITE,
        _ => level(scale, error.log10()),
    }
}
