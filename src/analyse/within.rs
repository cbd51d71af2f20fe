//! Holds a kernel to its `within` promises.

use nc_analysis::errors::Output;
use nc_dialects::{Diagnostic, Tolerance};

use super::{Analysis, rounded_up};

impl Analysis {
    pub fn promise(&self, output: &Output) -> Option<Tolerance> {
        self.kernel.signature.tolerances.get(&output.parameter)?.within
    }
}

/// An error for each promise that is not proved.
pub fn broken_promises(analysis: &Analysis) -> Vec<Diagnostic> {
    let broken = analysis.report.outputs.iter().filter(|output| output.is_within == Some(false));
    broken.filter_map(|output| Some(refusal(output, analysis.promise(output)?))).collect()
}

fn refusal(output: &Output, tolerance: Tolerance) -> Diagnostic {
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
