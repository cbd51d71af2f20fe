//! Holds a kernel to its `within` promises.

use nc_analysis::errors::Output;
use nc_dialects::{Diagnostic, Function, Target, Tolerance};

use super::{Analysis, rounded_up};
use crate::{Pass, Program, Result};

/// For how many broken promises a better form is sought, which may take a second each.
const MOST_OFFERS: usize = 3;

impl Analysis {
    pub fn promise(&self, output: &Output) -> Option<Tolerance> {
        self.kernel.signature.tolerances.get(&output.parameter)?.within
    }
}

impl Program {
    /// Refuses each `within` that is not proved of the code that these passes would make. [`Program::run`] starts with this.
    pub fn prove(&self, passes: &[Pass], target: &Target) -> Result<()> {
        let promises = |kernel: &Function| kernel.signature.has_promise();
        let mut errors = Vec::new();
        for analysis in &self.analyse_those(promises, passes, target)? {
            for output in analysis.report.outputs.iter().filter(|output| output.is_within == Some(false)) {
                let error = refusal(output, analysis.promise(output).expect("it has a promise"));
                errors.push(
                    match (errors.len() < MOST_OFFERS).then(|| self.offer(analysis, output)).flatten() {
                        Some(edit) => Diagnostic {
                            fix: Some((edit.span, edit.text)),
                            ..error.help("this form is the same in real numbers, and keeps the promise")
                        },
                        None => error,
                    },
                );
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(self.error(errors)) }
    }
}

pub fn refusal(output: &Output, tolerance: Tolerance) -> Diagnostic {
    let mut error = Diagnostic::new(format!("cannot prove that `{}` is `{}`", output.name, spelt(tolerance)));
    let Some(absolute) = output.absolute else {
        error = error.label(tolerance.span, "its error has no bound");
        let obstacle = output.obstacle.clone().unwrap_or_else(|| Diagnostic::new(""));
        error.labels.extend(obstacle.labels);
        return Diagnostic { help: obstacle.help, ..error };
    };
    let relative =
        output.relative.map(|relative| format!(", or `rel {}`", rounded_up(relative))).unwrap_or_default();
    error = error
        .label(tolerance.span, format!("the best bound found is `abs {}`{relative}", rounded_up(absolute)));
    if let Some(&(span, share)) = output.shares.first() {
        error = error.label(span, format!("{:.0}% of that comes from here", 100.0 * share));
    }
    if tolerance.absolute == 0.0 && output.relative.is_none() {
        return error.help(
            "the exact value may be 0 or underflow, where no relative bound holds: allow for that with `abs`",
        );
    }
    error.help("narrow the ranges of the inputs, compute in a wider type, or allow a larger error")
}

/// As the source would write it. The figures have been rounded down, so the last digit is left off.
pub fn spelt(tolerance: Tolerance) -> String {
    let part =
        |word: &str, value: f64| format!(" {word} {:e}", format!("{value:.12e}").parse().unwrap_or(value));
    let absolute =
        (tolerance.absolute > 0.0 || tolerance.relative == 0.0).then(|| part("abs", tolerance.absolute));
    let relative = (tolerance.relative > 0.0).then(|| part("rel", tolerance.relative));
    format!("within{}{}", absolute.unwrap_or_default(), relative.unwrap_or_default())
}
