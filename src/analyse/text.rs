//! What `nc analyze` prints.

use std::collections::BTreeMap;
use std::fmt;

use nc_analysis::errors::{Hazard, Output};
use nc_dialects::Span;
use nc_improve::Errors;

use super::within::spelt;
use super::{Analysis, Found, Improvement, Measure, interval, rounded_up};
use crate::excerpts::{Text, printable};

/// How many of the largest shares of a bound are listed, and how many places of one hazard.
const MOST_SHARES: usize = 4;
const MOST_PLACES: usize = 3;

/// How many columns an input may take before its arrays are cut short.
const INPUT_WIDTH: usize = 240;

impl fmt::Display for Analysis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = Text::new(&self.sources);
        writeln!(out, "kernel {} on {}", printable(self.kernel.signature.written_name()), self.target.name)?;
        if self.report.outputs.is_empty() {
            writeln!(out, "\nIt has no outputs.")?;
        }
        for (output, found) in self.outputs() {
            self.output(output, &text, out)?;
            found.into_iter().try_for_each(|found| self.found(found, out))?;
        }
        if self.findings.as_ref().is_some_and(|findings| findings.calls == 0) {
            writeln!(out, "\nThe search found no call that the kernel accepts and that is cheap enough.")?;
        }
        if !self.report.assumptions.is_empty() {
            writeln!(out, "\nThe bounds hold only while these ranges do:")?;
            self.report
                .assumptions
                .iter()
                .try_for_each(|&span| writeln!(out, "  {}", located(span, &text)))?;
        }
        let mut hazards: BTreeMap<Hazard, Vec<Span>> = BTreeMap::new();
        self.report
            .warnings
            .iter()
            .for_each(|warning| hazards.entry(warning.hazard).or_default().push(warning.span));
        for (hazard, spans) in hazards {
            writeln!(out, "\nwarning: {hazard}")?;
            spans
                .iter()
                .take(MOST_PLACES)
                .try_for_each(|&span| writeln!(out, "  {}", located(span, &text)))?;
            if spans.len() > MOST_PLACES {
                writeln!(out, "  and {} more", spans.len() - MOST_PLACES)?;
            }
        }
        if self.improvements.as_ref().is_some_and(Vec::is_empty) {
            writeln!(out, "\nNo output comes from a formula that could be improved.")?;
        }
        self.improvements.iter().flatten().try_for_each(|found| self.improvement(found, &text, out))
    }
}

impl Analysis {
    fn improvement(&self, found: &Improvement, text: &Text, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "\nthe formula at {}", located(found.span, text))?;
        let before = match found.before {
            Ok(before) => before,
            Err(refusal) => return writeln!(out, "  not searched, as {refusal}"),
        };
        let bits = |errors: Errors| {
            let Errors { all_floats, ordinary, worst } = errors;
            format!("{all_floats:.2} bits on average, {ordinary:.2} on ordinary inputs, {worst:.0} at worst")
        };
        writeln!(out, "  error now:       {}", bits(before))?;
        let Some(form) = &found.better else { return writeln!(out, "  no clearly better form was found") };
        writeln!(out, "  error after:     {}", bits(form.errors))?;
        if let Some(after) = form.proved.as_ref().and_then(|output| output.absolute) {
            let own = self.report.outputs.iter().find(|output| output.name == found.output);
            let before = own.and_then(|output| output.absolute).map_or("none".into(), rounded_up);
            writeln!(
                out,
                "  bound:           {} for `{}`, which now has {before}",
                rounded_up(after),
                found.output
            )?;
        }
        match &form.text {
            nc_improve::Text::Edit(edit) => {
                writeln!(out, "  in place of {}, write:", located(edit.span, text))?
            }
            nc_improve::Text::Kernel(_) => writeln!(out, "  as a kernel of its own:")?,
        }
        form.lines().try_for_each(|line| writeln!(out, "    {}", printable(line)))
    }

    fn found(&self, found: &Found, out: &mut fmt::Formatter) -> fmt::Result {
        for (measure, worst) in Measure::ALL.into_iter().zip(&found.worst) {
            let Some(worst) = worst else { continue };
            let (label, inputs) = (
                format!("{} found:", measure.name()),
                worst.command_line(&self.kernel.signature, INPUT_WIDTH),
            );
            if worst.error == 0.0 {
                writeln!(out, "  {label:16} 0")?;
                continue;
            }
            writeln!(out, "  {label:16} {:.3e}, as {:?} for {:?}", worst.error, worst.computed, worst.exact)?;
            if !inputs.is_empty() {
                writeln!(out, "  {:16} at {}", "", printable(&inputs))?;
            }
        }
        Ok(())
    }

    fn output(&self, output: &Output, text: &Text, out: &mut fmt::Formatter) -> fmt::Result {
        let bound = |bound: Option<f64>| {
            bound.map_or("no bound".into(), |bound| format!("at most {}", rounded_up(bound)))
        };
        writeln!(out, "\n{}", output.name)?;
        let scope = if output.absolute.is_none() { ", in real numbers" } else { "" };
        writeln!(out, "  range:           {}{scope}", interval(output.range))?;
        writeln!(out, "  absolute error:  {}", bound(output.absolute))?;
        if output.absolute.is_some() {
            let reason =
                if output.relative.is_none() { ", as the exact value may be 0 or close to it" } else { "" };
            writeln!(out, "  relative error:  {}{reason}", bound(output.relative))?;
        }
        if let Some((tolerance, is_proved)) = self.promise(output).zip(output.is_within) {
            writeln!(
                out,
                "  promise:         `{}` is {}",
                spelt(tolerance),
                if is_proved { "proved" } else { "NOT proved" }
            )?;
        }
        if let Some(obstacle) = &output.obstacle {
            for (span, reason) in &obstacle.labels {
                writeln!(out, "  because of:      {}: {reason}", located(*span, text))?;
            }
            obstacle.help.iter().try_for_each(|help| writeln!(out, "  help:            {help}"))?;
        }
        let shares = output
            .shares
            .iter()
            .take(MOST_SHARES)
            .filter(|(_, share)| *share >= 0.005 && output.absolute.is_some());
        for (position, &(span, share)) in shares.enumerate() {
            let label = if position == 0 { "most of it from:" } else { "" };
            writeln!(out, "  {label:16} {:3.0}%  {}", 100.0 * share, located(span, text))?;
        }
        Ok(())
    }
}

fn located(span: Span, text: &Text) -> String {
    let line = text.line(span);
    format!("{}: {}", text.place(line), text.excerpt(span, line))
}
