//! Bounds on the round-off error of kernels as they are compiled for a target.

mod annotations;
mod html;
mod improve;
mod json;
pub(crate) mod liberties;
mod search;
mod text;
mod within;

use nc_analysis::errors::{self, Report};
use nc_dialects::{Function, Sources, Target};

use crate::pipeline::{self, Pass};
use crate::{Program, Result, with_large_stack};
pub(crate) use annotations::annotated;
pub use html::html;
pub use improve::{Form, Improvement};
pub use json::json;
pub(crate) use search::{Domains, Style};
pub use search::{Findings, Found, Measure, Plot, SEARCH_WORK, Witness};
pub(crate) use within::{refusal, spelt};

/// For one kernel. `Display` gives what `nc analyze` prints.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// As the front end makes it, with its constants traced.
    pub kernel: Function,
    /// It holds on every level of the target.
    pub report: Report,
    pub target: Target,
    /// The files that the spans point into.
    pub sources: Sources,
    /// For the caller to fill from [`Program::search`](crate::Program::search).
    pub findings: Option<Findings>,
    /// Likewise from [`Program::improve`](crate::Program::improve).
    pub improvements: Option<Vec<Improvement>>,
}

impl Analysis {
    /// Each output, with what the search found of it.
    fn outputs(&self) -> impl Iterator<Item = (&errors::Output, Option<&Found>)> {
        let found = |position: usize| Some(&self.findings.as_ref()?.outputs[position]);
        self.report.outputs.iter().enumerate().map(move |(position, output)| (output, found(position)))
    }
}

impl Program {
    /// The ranges and errors of each kernel, as it would be compiled for the target. No pass may have run yet.
    pub fn analyse(&self, target: &Target) -> Result<Vec<Analysis>> {
        self.kernels()?;
        self.analyse_those(|_| true, pipeline::PASSES, target)
    }

    fn analyse_those(
        &self,
        is_wanted: fn(&Function) -> bool,
        passes: &[Pass],
        target: &Target,
    ) -> Result<Vec<Analysis>> {
        if !self.module.kernels.iter().any(is_wanted) {
            return Ok(Vec::new());
        }
        let pairs = self.traced()?.kernels.into_iter().zip(&self.module.kernels);
        let each = |(kernel, lowered): (Function, &Function)| {
            let liberties = liberties::taken(lowered, passes, target).map_err(|errors| self.error(errors))?;
            let (report, sources) = (errors::analyse(&kernel, &liberties), self.sources().clone());
            Ok(Analysis {
                kernel,
                report,
                target: target.clone(),
                sources,
                findings: None,
                improvements: None,
            })
        };
        with_large_stack(|| pairs.filter(|(_, lowered)| is_wanted(lowered)).map(each).collect())
    }
}

/// A bound in four digits, rounded up so that it is still one.
pub(crate) fn rounded_up(bound: f64) -> String {
    let shown = |value: f64| if value == 0.0 { "0".into() } else { format!("{value:.3e}") };
    let mut candidates = (0..16).map(|steps| shown(bound + bound.abs() * 1e-4 * f64::from(steps)));
    candidates
        .find(|text| text.parse().is_ok_and(|value: f64| value >= bound))
        .unwrap_or_else(|| format!("{bound:e}"))
}

/// A range in four digits, rounded outwards.
pub(crate) fn interval([low, high]: [f64; 2]) -> String {
    let end = |sign: f64, end: f64| {
        let value = sign * rounded_up(sign * end).parse().unwrap_or(f64::INFINITY) + 0.0;
        if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
            format!("{value}")
        } else {
            format!("{value:e}")
        }
    };
    format!("[{}, {}]", end(-1.0, low), end(1.0, high))
}
