//! The analyses of a file as one page.

mod listing;
mod plot;

use std::fmt::{self, Formatter};

use nc_analysis::errors::Output;
use nc_dialects::Span;

use super::{Analysis, Found, Measure, Witness, interval, rounded_up};
use crate::excerpts::Text;
use crate::page::{Escaped, Prose, document};

/// How many columns an input may take before its arrays are cut short.
const INPUT_WIDTH: usize = 400;

/// The page for the kernels of one file.
pub fn html(analyses: &[Analysis]) -> String {
    let title = analyses.first().map_or("", |analysis| &analysis.sources.files()[0].name);
    document("Round-off in", title, |out| {
        if analyses.len() > 1 {
            write!(out, "<nav>")?;
            for (number, analysis) in analyses.iter().enumerate() {
                write!(out, "<a href=#k{number}>{}</a> ", Escaped(analysis.kernel.signature.written_name()))?;
            }
            writeln!(out, "</nav>")?;
        }
        for (number, analysis) in analyses.iter().enumerate() {
            Section { number, analysis, text: Text::new(&analysis.sources) }.write(out)?;
        }
        Ok(())
    })
}

/// One kernel.
struct Section<'a> {
    number: usize,
    analysis: &'a Analysis,
    text: Text<'a>,
}

impl Section<'_> {
    fn write(&self, out: &mut Formatter) -> fmt::Result {
        let Analysis { kernel, report, target, .. } = self.analysis;
        writeln!(
            out,
            "<section id=k{}>\n<h2><code>{}</code></h2>",
            self.number,
            Escaped(kernel.signature.written_name())
        )?;
        write!(
            out,
            "<p class=aside>As compiled for {}, against the source read in real numbers.",
            target.name
        )?;
        match self.analysis.findings.as_ref().map(|findings| findings.calls) {
            None => writeln!(out, "</p>")?,
            Some(0) => writeln!(
                out,
                " The search found no call that the kernel accepts and that is cheap enough.</p>"
            )?,
            Some(calls) => writeln!(out, " The search made {calls} calls.</p>")?,
        }
        self.bounds(out)?;
        for &span in &report.assumptions {
            writeln!(out, "<p>The bounds hold only while this range does: {}</p>", self.link(span))?;
        }
        self.obstacles(out)?;
        if !report.warnings.is_empty() {
            writeln!(out, "<h3>Warnings</h3>\n<ul class=warnings>")?;
            for warning in &report.warnings {
                writeln!(out, "<li>{}: {}</li>", self.link(warning.span), Prose(&warning.hazard))?;
            }
            writeln!(out, "</ul>")?;
        }
        self.better_forms(out)?;
        writeln!(out, "<h3>Source</h3>")?;
        self.listing(out)?;
        let found = self.analysis.findings.iter().flat_map(|findings| &findings.outputs);
        report
            .outputs
            .iter()
            .zip(found)
            .try_for_each(|(output, found)| self.errors_found(out, output, found))?;
        writeln!(out, "</section>")
    }

    fn bounds(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "<div class=wide><table class=bounds>\n<tr><th>output<th>range")?;
        for measure in Measure::ALL {
            write!(
                out,
                "<th>{} bound{}",
                measure.name(),
                if self.analysis.findings.is_some() { "<th>found" } else { "" }
            )?;
        }
        for (output, found) in self.analysis.outputs() {
            write!(out, "\n<tr><td><code>{}</code><td>{}", Escaped(&output.name), interval(output.range))?;
            for measure in Measure::ALL {
                match measure.bound(output) {
                    Some(bound) => write!(out, "<td><b>{}</b>", rounded_up(bound))?,
                    None => write!(out, "<td class=aside>none")?,
                }
                if let Some(found) = found {
                    let worst = &found.worst[measure as usize];
                    write!(out, "<td>{}", worst.as_ref().map_or(String::new(), error_found))?;
                }
            }
        }
        writeln!(out, "\n</table></div>")
    }

    fn obstacles(&self, out: &mut Formatter) -> fmt::Result {
        for output in &self.analysis.report.outputs {
            let Some(obstacle) = &output.obstacle else { continue };
            writeln!(out, "<div class=obstacle><b>{}</b><ul>", Prose(&obstacle.message))?;
            for (span, caption) in &obstacle.labels {
                let colon = if caption.is_empty() { "" } else { ": " };
                writeln!(out, "<li>{}{colon}{}</li>", self.link(*span), Prose(caption))?;
            }
            for advice in obstacle.notes.iter().chain(&obstacle.help) {
                writeln!(out, "<li>{}</li>", Prose(advice))?;
            }
            writeln!(out, "</ul></div>")?;
        }
        Ok(())
    }

    fn better_forms(&self, out: &mut Formatter) -> fmt::Result {
        for found in self.analysis.improvements.iter().flatten() {
            let (Ok(before), Some(form)) = (found.before, &found.better) else { continue };
            let (link, before, after) = (self.link(found.span), before.all_floats, form.errors.all_floats);
            writeln!(out, "<h3>A better form</h3>")?;
            write!(out, "<p>{link} loses {before:.2} bits on average. This loses {after:.2}:</p>\n<pre>")?;
            form.lines().try_for_each(|line| writeln!(out, "{}", Escaped(line)))?;
            writeln!(out, "</pre>")?;
        }
        Ok(())
    }

    fn errors_found(&self, out: &mut Formatter, output: &Output, found: &Found) -> fmt::Result {
        let signature = &self.analysis.kernel.signature;
        for (measure, worst) in Measure::ALL.into_iter().zip(&found.worst) {
            let Some(worst) = worst else { continue };
            writeln!(out, "<h3>The {} error of <code>{}</code></h3>", measure.name(), Escaped(&output.name))?;
            let (error, computed, exact) = (error_found(worst), worst.computed, worst.exact);
            writeln!(
                out,
                "<p>The worst found is {error}, where the code gives {computed:?} for {exact:?}.</p>"
            )?;
            let inputs = worst.command_line(signature, INPUT_WIDTH);
            if !inputs.is_empty() {
                writeln!(out, "<pre>{}</pre>", Escaped(inputs))?;
            }
            writeln!(out, "<div class=plots>")?;
            for plot in &found.plots {
                plot::write(
                    out,
                    plot,
                    &signature.parameters[plot.parameter].name,
                    measure,
                    measure.bound(output),
                )?;
            }
            writeln!(out, "</div>")?;
        }
        Ok(())
    }

    /// The code at a span, as a link to its line in the listing.
    fn link(&self, span: Span) -> String {
        let (kernel, line @ (file, number)) = (self.number, self.text.line(span));
        let (place, code) = (Escaped(self.text.place(line)), Prose(self.text.excerpt(span, line)));
        format!("<a href=#k{kernel}f{}l{}>{place}</a> {code}", file.0, number + 1)
    }
}

fn error_found(worst: &Witness) -> String {
    if worst.error == 0.0 { "0".into() } else { format!("{:.3e}", worst.error) }
}
