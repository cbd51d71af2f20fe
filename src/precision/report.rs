//! What tuning has made of one kernel: its types, its errors and its speed.

use std::collections::BTreeSet;
use std::fmt;

use nc_analysis::errors::Output;
use nc_dialects::{Scalar, Sources, Target, Tolerance};
use nc_precision::{Decision, Request};
use serde_json::{Value, json};

use super::Sweep;
use crate::analyse::{interval, rounded_up, spelt};
use crate::bench::timing::{Code, compare};
use crate::bench::{Driver, Workload};
use crate::excerpts::{Text, columns, printable};
use crate::page::{self, Escaped};
use crate::{Analysis, Found, Measure, Program, Result};

/// `Display` gives what `nc precision` prints.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub kernel: String,
    pub target: &'static str,
    pub variables: Vec<Variable>,
    pub outputs: Vec<Accuracy>,
    /// `None` if this processor cannot run the target, or no call was found that the kernel accepts.
    pub speed: Option<Speed>,
    /// For the caller to fill from [`Program::sweep`].
    pub sweep: Option<Sweep>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// The names that the source has for it, or else its expression.
    pub name: String,
    pub place: String,
    pub range: [f64; 2],
    pub written: Scalar,
    pub chosen: Scalar,
    pub is_loose: bool,
    pub read_as: Vec<Scalar>,
}

/// Absolute errors of an output.
#[derive(Clone, Debug)]
pub struct Accuracy {
    pub name: String,
    pub budget: Option<Tolerance>,
    pub untuned: Option<f64>,
    pub proven: Option<f64>,
    /// The worst that a search has found, counting the conversion of retyped parameters.
    pub observed: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Speed {
    pub sizes: Vec<(String, i64)>,
    /// In seconds for a call.
    pub untuned: f64,
    pub tuned: f64,
}

impl Program {
    /// Tunes the program's one kernel, searches for its worst errors for this much work, and times it at these sizes.
    pub fn report_tuning(
        &self,
        request: Request,
        target: &Target,
        sizes: &[(String, i64)],
        work: u64,
    ) -> Result<Tuning> {
        let (mut program, untuned) = (self.clone(), self.analyse(target)?.remove(0));
        let tuned = program.tune_with(request, target, |_| {})?.remove(0);
        let findings = program.search(&untuned, work)?;
        let output = |((before, after), found): ((&_, &Output), &Found)| Accuracy {
            name: after.name.clone(),
            budget: untuned.promise(before),
            untuned: before.absolute,
            proven: after.absolute,
            observed: found.worst[Measure::Absolute as usize].as_ref().map(|worst| worst.error),
        };
        let outputs = untuned
            .report
            .outputs
            .iter()
            .zip(&tuned.report.outputs)
            .zip(&findings.outputs)
            .map(output)
            .collect();
        let mut speed = None;
        if let Some((baseline, workload)) = self.baseline(&untuned, sizes)? {
            let times = compare([&baseline, &Code::new(program, target)?], &workload.arguments)?;
            speed = times.map(|[untuned, tuned]| Speed { sizes: workload.sizes, untuned, tuned });
        }
        let variables = tuned
            .decisions
            .iter()
            .filter_map(|decision| variable(decision, &untuned, self.sources()))
            .collect();
        Ok(Tuning {
            kernel: untuned.kernel.signature.written_name().into(),
            target: target.name,
            variables,
            outputs,
            speed,
            sweep: None,
        })
    }

    /// The untuned code, whether or not it keeps its promises, and a call to time.
    pub(super) fn baseline(
        &self,
        analysis: &Analysis,
        sizes: &[(String, i64)],
    ) -> Result<Option<(Code, Workload)>> {
        if !nc_backend::host_can_run(&analysis.target) {
            return Ok(None);
        }
        let signature = &analysis.kernel.signature;
        let is_size = |name: &str| {
            signature
                .parameters
                .iter()
                .position(|own| own.name == name)
                .is_some_and(|at| crate::call::is_size(signature, at))
        };
        if let Some((name, _)) = sizes.iter().find(|(name, _)| !is_size(name)) {
            return Err(crate::Error::usage(format!("`{}` has no size `{name}`", signature.name)));
        }
        let sizes: Vec<_> =
            sizes.iter().map(|(name, size)| (name.clone(), crate::Input::Text(size.to_string()))).collect();
        let (driver, code) =
            (Driver::new(self, &sizes)?, Code::new(self.with_kernel(Clone::clone), &analysis.target)?);
        Ok(driver.workload(0, &code)?.ok().map(|workload| (code, workload)))
    }
}

/// `None` for what only hands values on and has no name.
fn variable(decision: &Decision, analysis: &Analysis, sources: &Sources) -> Option<Variable> {
    let (text, &Decision { span, range, written, chosen, is_loose, .. }) = (Text::new(sources), decision);
    let is_name = |word: &&str| {
        word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && !word.starts_with(|first: char| first.is_numeric())
    };
    let parameters =
        decision.parameters.iter().map(|&position| &analysis.kernel.signature.parameters[position].name[..]);
    let names: BTreeSet<&str> =
        parameters.chain(decision.mentions.iter().map(|&span| text.of(span)).filter(is_name)).collect();
    let name = match names.is_empty() {
        true if text.is_whole_loop(span) => return None,
        true => text.excerpt(span, text.line(span)).replace('`', ""),
        false => names.into_iter().collect::<Vec<&str>>().join(", "),
    };
    Some(Variable {
        name,
        place: text.place(text.line(span)),
        range,
        written,
        chosen,
        is_loose,
        read_as: decision.read_as.clone(),
    })
}

impl Tuning {
    /// Each table, as rows of which the first names the columns.
    fn tables(&self) -> Vec<Vec<Vec<String>>> {
        let row = |cells: &[&str]| cells.iter().map(|cell| cell.to_string()).collect::<Vec<String>>();
        let variable = |own: &Variable| {
            let read_as: Vec<String> = own.read_as.iter().map(Scalar::to_string).collect();
            let chosen = format!("{}{}", own.chosen, if own.is_loose { ", 4 ULP math" } else { "" });
            vec![
                own.name.clone(),
                own.place.clone(),
                interval(own.range),
                own.written.to_string(),
                chosen,
                read_as.join(", "),
            ]
        };
        let output = |own: &Accuracy| {
            let [untuned, proven] =
                [own.untuned, own.proven].map(|bound| bound.map_or("no bound".into(), rounded_up));
            let budget = own.budget.map_or("none".into(), |budget| spelt(budget).replace("within ", ""));
            vec![
                own.name.clone(),
                budget,
                proven,
                own.observed.map_or(String::new(), |error| format!("{error:.3e}")),
                untuned,
            ]
        };
        let variables = [row(&["value", "place", "range", "written", "tuned", "used as"])]
            .into_iter()
            .chain(self.variables.iter().map(variable));
        let outputs = [row(&["output", "budget", "proven", "observed", "proven untuned"])]
            .into_iter()
            .chain(self.outputs.iter().map(output));
        [variables.collect(), outputs.collect()]
            .into_iter()
            .chain(self.sweep.as_ref().map(Sweep::table))
            .collect()
    }

    fn verdict(&self) -> String {
        let Some(Speed { sizes, untuned, tuned }) = &self.speed else {
            return "It has not been timed: this processor cannot run it, or it refused each call that was tried.".into();
        };
        let sizes: String = sizes.iter().map(|(name, size)| format!(" {name}={size}")).collect();
        let at = if sizes.is_empty() { "" } else { ", at" };
        format!(
            "A call takes {:.3} µs against {:.3} µs untuned{at}{sizes}: {:.2}x as fast.",
            1e6 * tuned,
            1e6 * untuned,
            untuned / tuned
        )
    }

    pub fn json(&self) -> Value {
        let variable = |own: &Variable| {
            let read_as: Vec<String> = own.read_as.iter().map(Scalar::to_string).collect();
            json!({ "name": own.name, "place": own.place, "range": own.range, "written": own.written.to_string(), "type": own.chosen.to_string(), "loose_math": own.is_loose, "used_as": read_as })
        };
        let output = |own: &Accuracy| json!({ "name": own.name, "abs_error": own.proven, "abs_found": own.observed, "untuned_abs_error": own.untuned });
        let speed = |own: &Speed| json!({ "sizes": own.sizes.iter().cloned().collect::<Value>(), "untuned_seconds": own.untuned, "seconds": own.tuned, "speedup": own.untuned / own.tuned });
        json!({
            "name": self.kernel,
            "variables": self.variables.iter().map(variable).collect::<Value>(),
            "outputs": self.outputs.iter().map(output).collect::<Value>(),
            "speed": self.speed.as_ref().map(speed),
            "sweep": self.sweep.as_ref().map(Sweep::json),
        })
    }

    pub fn html(&self) -> String {
        page::document("Precision of", &self.kernel, |out| {
            writeln!(out, "<p class=aside>As tuned for {}. {}</p>", self.target, Escaped(self.verdict()))?;
            let headings = ["Types", "Absolute errors", "Speed against error"];
            for (heading, table) in headings.into_iter().zip(self.tables()) {
                writeln!(out, "<h3>{heading}</h3>")?;
                page::table(out, &table)?;
            }
            self.sweep.iter().try_for_each(|sweep| sweep.plot(out))
        })
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "kernel {} on {}", printable(&self.kernel), self.target)?;
        self.tables().iter().try_for_each(|table| write!(out, "\n{}", columns(table)))?;
        writeln!(out, "\n{}", self.verdict())
    }
}
