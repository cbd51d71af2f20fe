//! Tunes a kernel for ever smaller budgets, and times each result.

use std::collections::BTreeSet;
use std::fmt;

use nc_dialects::{Scalar, Signature, Target, Tolerance};
use nc_precision::Request;
use serde_json::{Value, json};

use crate::analyse::rounded_up;
use crate::bench::timing::{Code, compare};
use crate::page::Decades;
use crate::{Error, Program, Result};

/// The budgets are these powers of ten, times each output's range.
const POWERS: std::ops::RangeInclusive<i32> = -14..=-1;

#[derive(Clone, Debug)]
pub struct Sweep(pub Vec<Step>);

/// The tightest budget for which one choice of types was made. Errors are parts of the output's range.
#[derive(Clone, Debug)]
pub struct Step {
    pub budget: f64,
    pub proven: f64,
    pub speedup: f64,
    pub types: BTreeSet<String>,
}

impl Program {
    /// For the program's one kernel, whose own budgets are set aside. Those that are out of reach are left out.
    pub fn sweep(&self, request: Request, target: &Target, sizes: &[(String, i64)]) -> Result<Sweep> {
        let analysis = self.analyse(target)?.remove(0);
        let Some((baseline, workload)) = self.baseline(&analysis, sizes)? else {
            return Err(Error::input(
                "a sweep has to time the kernel, but this processor cannot run it, or it refused each call that was tried",
            ));
        };
        let outputs =
            analysis.report.outputs.iter().filter(|output| output.absolute.is_some_and(|bound| bound > 0.0));
        let widths: Vec<(usize, f64)> =
            outputs.map(|output| (output.parameter, output.range[1] - output.range[0])).collect();
        if widths.is_empty() {
            return Err(
                Error::input("no output has a bound on its error to sweep").help("`nc analyze` says why")
            );
        }
        let (mut steps, mut last) = (Vec::new(), Vec::new());
        for budget in POWERS.map(|power| format!("1e{power}").parse().expect("it is a number")) {
            let amend = |signature: &mut Signature| {
                for &(position, width) in &widths {
                    let tolerance =
                        Tolerance { absolute: budget * width, relative: 0.0, span: analysis.kernel.span };
                    signature.tolerances.entry(position).or_default().within = Some(tolerance);
                }
            };
            let mut program = self.clone();
            let Ok(mut tuned) = program.tune_with(request, target, amend) else { continue };
            let tuned = tuned.remove(0);
            let choices: Vec<(Scalar, bool)> =
                tuned.decisions.iter().map(|decision| (decision.chosen, decision.is_loose)).collect();
            if std::mem::replace(&mut last, choices) == last {
                continue;
            }
            let Some([before, after]) =
                compare([&baseline, &Code::new(program, target)?], &workload.arguments)?
            else {
                continue;
            };
            let part = |&(position, width): &(usize, f64)| {
                Some(
                    tuned.report.outputs.iter().find(|output| output.parameter == position)?.absolute?
                        / width,
                )
            };
            let name = |&(scalar, _): &(Scalar, bool)| {
                if scalar.is_fixed() { format!("{}-bit fixed", scalar.bits()) } else { scalar.to_string() }
            };
            steps.push(Step {
                budget,
                proven: widths.iter().filter_map(part).fold(0.0, f64::max),
                speedup: before / after,
                types: last.iter().map(name).collect(),
            });
        }
        Ok(Sweep(steps))
    }
}

impl Step {
    fn type_list(&self) -> String {
        self.types.iter().cloned().collect::<Vec<String>>().join(", ")
    }
}

impl Sweep {
    pub(super) fn table(&self) -> Vec<Vec<String>> {
        let row = |step: &Step| {
            vec![
                format!("{:e}", step.budget),
                rounded_up(step.proven),
                format!("{:.2}x", step.speedup),
                step.type_list(),
            ]
        };
        let head = ["budget, of the range", "proven", "speed-up", "types"].map(String::from).into();
        [head].into_iter().chain(self.0.iter().map(row)).collect()
    }

    pub(super) fn json(&self) -> Value {
        self.0.iter().map(|step| json!({ "budget": step.budget, "proven": step.proven, "speedup": step.speedup, "types": step.types })).collect()
    }

    pub(super) fn plot(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (scale, fastest) = (
            Decades::around(self.0.iter().map(|step| step.proven)),
            self.0.iter().map(|step| step.speedup).fold(1.0, f64::max).ceil(),
        );
        let (across, up) = (
            |logarithm: f64| 50.0 + 500.0 * scale.place(logarithm),
            |speedup: f64| 220.0 - 200.0 * speedup / fastest,
        );
        writeln!(
            out,
            "<svg class=alone viewBox='0 0 580 262' role=img aria-label='Speed-up against proven error'>"
        )?;
        for speedup in (0..=fastest as usize).step_by((fastest as usize).div_ceil(6)) {
            let height = up(speedup as f64);
            writeln!(
                out,
                "<path class=grid d='M50 {height:.1}H550'/><text class=end x=45 y={:.1}>{speedup}x</text>",
                height + 3.5
            )?;
        }
        for (decade, at) in scale.marks().map(|decade| (decade, across(decade.into()))) {
            writeln!(out, "<path class=axis d='M{at:.1} 220v4'/><text x={at:.1} y=236>1e{decade}</text>")?;
        }
        writeln!(
            out,
            "<path class=axis d='M50 14V220H550'/><text x=300 y=255>proven error, as a part of the output's range</text>"
        )?;
        let points: Vec<String> = self
            .0
            .iter()
            .map(|step| format!("{:.1} {:.1}", across(step.proven.log10()), up(step.speedup)))
            .collect();
        writeln!(out, "<path class=line d='M{}'/>", points.join("L"))?;
        for (point, step) in points.iter().zip(&self.0) {
            writeln!(
                out,
                "<path class='dots large' d='M{point}h0'><title>{}</title></path>",
                step.type_list()
            )?;
        }
        writeln!(out, "</svg>")
    }
}
