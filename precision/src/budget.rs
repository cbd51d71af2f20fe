//! What is asked of each output, and how much of that an error takes up.

use nc_analysis::errors::{Output, Report};
use nc_dialects::{Signature, Tolerance};

use crate::{Palette, Request};

#[derive(Clone, Copy)]
pub enum Goal {
    Within(Tolerance),
    /// The cost of a unit of error, in untuned run times.
    Weighted(f64),
    /// Any error will do.
    Free,
    /// It is to be computed as it is written.
    Untouched,
}

/// One for each output of the report.
pub fn goals(signature: &Signature, untuned: &Report, request: Request) -> Vec<Goal> {
    let goal = |output: &Output| {
        let (named, [low, high]) = (&signature.wishes.outputs, output.range);
        let is_chosen = named.contains(&output.parameter)
            || named.is_empty() && (request.weight.is_some() || !signature.has_promise());
        let size = if high > low { high - low } else { high.abs().max(f64::MIN_POSITIVE) };
        match (signature.tolerances.get(&output.parameter).and_then(|all| all.within), request.weight) {
            (Some(tolerance), _) => Goal::Within(tolerance),
            (None, Some(weight)) if is_chosen && output.absolute.is_some() && size.is_finite() => {
                Goal::Weighted(weight / size)
            }
            (None, _) if is_chosen && request.palette == Palette::Fixed => Goal::Free,
            (None, _) => Goal::Untouched,
        }
    };
    untuned.outputs.iter().map(goal).collect()
}

impl Goal {
    pub fn counts_errors(self) -> bool {
        matches!(self, Goal::Within(_) | Goal::Weighted(_))
    }

    /// The part of a promise that an output's bounds take up, or what a weight makes them cost.
    pub fn load(self, output: &Output) -> f64 {
        let absolute = output.absolute.unwrap_or(f64::INFINITY);
        match self {
            _ if absolute == 0.0 => 0.0,
            Goal::Within(tolerance) => {
                let least = output.range[0].max(-output.range[1]).max(0.0);
                let by_size = output.relative.map_or(f64::INFINITY, |relative| relative / tolerance.relative);
                (absolute / (tolerance.absolute + tolerance.relative * least)).min(by_size)
            }
            Goal::Weighted(weight) => weight * absolute,
            Goal::Free | Goal::Untouched => 0.0,
        }
    }
}
