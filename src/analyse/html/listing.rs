//! The source of a kernel, with the range, the error and the share of each line beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};

use nc_dialects::{FileId, Span};

use super::{Escaped, Section};
use crate::analyse::{interval, rounded_up};

/// How many lines are shown on each side of one that has something to say.
const CONTEXT: usize = 3;

#[derive(Default)]
struct Line {
    /// Each expression that starts here, with its range and its error.
    values: Vec<(Span, [f64; 2], f64)>,
    /// By the position of the output.
    shares: BTreeMap<usize, f64>,
    is_flagged: bool,
}

impl Section<'_> {
    pub(super) fn listing(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "<div class=wide><table class=listing>")?;
        for (file, notes) in self.notes() {
            let source = self.analysis.sources.get(file);
            let texts: Vec<&str> = source.text.lines().collect();
            let around = |&line: &usize| line.saturating_sub(CONTEXT)..texts.len().min(line + CONTEXT + 1);
            let shown: BTreeSet<usize> = notes.keys().flat_map(around).collect();
            writeln!(out, "<tr><th colspan=2>{}<th>range<th>error<th>share", Escaped(&source.name))?;
            for (position, &line) in shown.iter().enumerate() {
                if position > 0 && !shown.contains(&(line - 1)) {
                    writeln!(out, "<tr><td>⋮<td colspan=4>")?;
                }
                let flag =
                    if notes.get(&line).is_some_and(|note| note.is_flagged) { " class=flagged" } else { "" };
                let (kernel, file, number) = (self.number, file.0, line + 1);
                write!(
                    out,
                    "<tr id=k{kernel}f{file}l{number}{flag}><td>{number}<td><code>{}</code>",
                    Escaped(texts[line].replace('\t', "    "))
                )?;
                self.annotate(out, notes.get(&line).unwrap_or(&Line::default()))?;
            }
        }
        writeln!(
            out,
            "</table></div>\n<p class=aside>The range and the absolute error are those of the line's longest \
            expression; point at them for the others. A share is the part of an output's bound that the line's \
            own roundings make.</p>"
        )
    }

    /// By file, and by line from 0.
    fn notes(&self) -> BTreeMap<FileId, BTreeMap<usize, Line>> {
        let (report, mut notes) = (&self.analysis.report, BTreeMap::<_, BTreeMap<_, Line>>::new());
        let mut edit = |span: Span, change: &dyn Fn(&mut Line)| {
            let (file, line) = self.text.line(span);
            change(notes.entry(file).or_default().entry(line).or_default());
        };
        edit(self.analysis.kernel.span, &|_| {});
        for (&span, &(range, error)) in &report.lines {
            edit(span, &|line| line.values.push((span, range, error)));
        }
        for (position, output) in report.outputs.iter().enumerate() {
            for &(span, share) in &output.shares {
                edit(span, &|line| *line.shares.entry(position).or_default() += share);
            }
        }
        let obstacles = report.outputs.iter().filter_map(|output| output.obstacle.as_ref());
        let blamed = obstacles.flat_map(|obstacle| obstacle.labels.iter().map(|&(span, _)| span));
        for span in blamed.chain(report.warnings.iter().map(|warning| warning.span)) {
            edit(span, &|line| line.is_flagged = true);
        }
        notes
    }

    fn annotate(&self, out: &mut Formatter, line: &Line) -> fmt::Result {
        match line.values.iter().max_by_key(|(span, ..)| span.end.saturating_sub(span.start)) {
            None => write!(out, "<td><td>")?,
            Some(&(_, ends, error)) => {
                let describe = |&(span, ends, error): &(Span, _, _)| {
                    format!(
                        "{}:  {},  error {}",
                        self.text.excerpt(span, self.text.line(span)),
                        interval(ends),
                        rounded_up(error)
                    )
                };
                let all: Vec<String> =
                    line.values.iter().map(|value| Escaped(describe(value)).to_string()).collect();
                let all = all.join("&#10;");
                write!(out, "<td title='{all}'>{}<td title='{all}'>{}", interval(ends), rounded_up(error))?;
            }
        }
        write!(out, "<td>")?;
        let outputs = &self.analysis.report.outputs;
        for (&position, share) in line.shares.iter().filter(|&(_, &share)| share >= 0.005) {
            let (percent, name) = (share * 100.0, Escaped(&outputs[position].name));
            write!(
                out,
                "<div><span class=bar><span style='width:{percent:.0}%'></span></span> {percent:.0}%"
            )?;
            if outputs.len() > 1 {
                write!(out, " of <code>{name}</code></div>")
            } else {
                write!(out, "</div>")
            }?;
        }
        writeln!(out)
    }
}
