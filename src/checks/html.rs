//! A report on floating-point checks as one page.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use super::merge::CheckReport;
use super::text::place;
use crate::page::{self, Escaped};

/// The most bars in a histogram. Each then stands for several exponents.
const BARS: i64 = 48;

impl CheckReport {
    pub fn html(&self) -> String {
        let file = self
            .findings()
            .map(|finding| finding.line().0)
            .chain(self.histograms.keys().map(|(file, _)| &file[..]))
            .next();
        page::document("Floating-point checks", file.unwrap_or_default(), |out| {
            let kinds = Vec::from_iter(self.kinds.iter().map(String::as_str)).join(", ");
            writeln!(
                out,
                "<p>{}</p>\n<p class=aside>Looked for: {}.</p>",
                Escaped(self.summary()),
                Escaped(kinds)
            )?;
            for finding in self.events() {
                let [before, own, after] = finding.tally.place.source.each_ref().map(Escaped);
                let (at, headline) = (Escaped(place(&finding.tally.place.at)), Escaped(finding.headline()));
                writeln!(
                    out,
                    "<h3><code>{at}</code> {headline}</h3>\n<pre>{before}<mark>{own}</mark>{after}</pre>"
                )?;
                finding
                    .details()
                    .iter()
                    .try_for_each(|detail| writeln!(out, "<p class=aside>{}</p>", Escaped(detail)))?;
            }
            for (title, rows) in self.tables() {
                writeln!(out, "<section><h3>{title}</h3>")?;
                page::table(out, &rows)?;
                writeln!(out, "</section>")?;
            }
            writeln!(out, "<div class=plots>")?;
            self.histograms.iter().try_for_each(|((file, line), (_, counts))| {
                histogram(out, &format!("{file}:{line}"), counts)
            })?;
            writeln!(out, "</div>")
        })
    }
}

fn histogram(out: &mut Formatter, title: &str, counts: &BTreeMap<i32, u64>) -> fmt::Result {
    let [Some(low), Some(high)] =
        [counts.keys().next(), counts.keys().last()].map(|end| end.map(|&end| i64::from(end)))
    else {
        return Ok(());
    };
    let step = (high - low) / BARS + 1;
    let mut bars = vec![0.0; ((high - low) / step + 1) as usize];
    counts
        .iter()
        .for_each(|(&exponent, &count)| bars[((i64::from(exponent) - low) / step) as usize] += count as f64);
    let (most, width) = (bars.iter().copied().fold(1.0, f64::max), 280.0 / bars.len() as f64);
    writeln!(
        out,
        "<svg viewBox='0 0 320 130' role=img><text class=name x=160 y=16>{}</text>",
        Escaped(title)
    )?;
    for (position, &count) in bars.iter().enumerate().filter(|(_, count)| **count > 0.0) {
        let (x, height) = (20.0 + position as f64 * width, (84.0 * count / most).max(1.0));
        let (y, first) = (110.0 - height, low + position as i64 * step);
        writeln!(
            out,
            "<rect x={x:.1} y={y:.1} width={:.1} height={height:.1}><title>{count} from 2^{first}</title></rect>",
            0.9 * width
        )?;
    }
    writeln!(
        out,
        "<path class=axis d='M20 110.5H300'/><text x=20 y=124>2^{low}</text><text x=300 y=124>2^{}</text></svg>",
        low + bars.len() as i64 * step
    )
}
