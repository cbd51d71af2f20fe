//! What the HTML reports share. Each is one page, which needs no script and no other file.

mod chart;

use std::fmt::{self, Display, Formatter};

use crate::excerpts::printable;
pub use chart::Chart;

/// A whole page, whose title is some words and a name.
pub fn document(words: &str, name: &str, body: impl Fn(&mut Formatter) -> fmt::Result) -> String {
    let page = fmt::from_fn(|out| {
        let (name, style) = (Escaped(name), include_str!("page.css"));
        writeln!(out, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>")?;
        writeln!(out, "<meta name=viewport content='width=device-width, initial-scale=1'>")?;
        writeln!(out, "<title>{words} {name}</title>\n<style>\n{style}</style>")?;
        writeln!(out, "<h1>{words} <code>{name}</code></h1>")?;
        body(out)?;
        writeln!(out, "</html>")
    });
    page.to_string()
}

/// The first row names the columns.
pub fn table(out: &mut Formatter, rows: &[Vec<String>]) -> fmt::Result {
    write!(out, "<div class=wide><table class=bounds>")?;
    for (number, row) in rows.iter().enumerate() {
        write!(out, "\n<tr>")?;
        row.iter().try_for_each(|cell| {
            write!(out, "<{}>{}", if number == 0 { "th" } else { "td" }, Escaped(cell))
        })?;
    }
    writeln!(out, "\n</table></div>")
}

/// A logarithmic scale between two powers of ten.
pub struct Decades {
    low: i32,
    high: i32,
}

impl Decades {
    pub fn around(values: impl Iterator<Item = f64>) -> Decades {
        let logarithms: Vec<f64> = values.map(f64::log10).filter(|logarithm| logarithm.is_finite()).collect();
        let high = logarithms.iter().copied().reduce(f64::max).unwrap_or(0.0).ceil() as i32;
        let low = logarithms.iter().copied().reduce(f64::min).unwrap_or(0.0).floor() as i32;
        Decades { low: low.min(high - 2), high }
    }

    pub fn marks(&self) -> impl Iterator<Item = i32> {
        (self.low..=self.high).rev().step_by(((self.high - self.low) as usize).div_ceil(5))
    }

    /// From 0 at its low end to 1 at its high one.
    pub fn place(&self, logarithm: f64) -> f64 {
        ((logarithm - f64::from(self.low)) / f64::from(self.high - self.low)).max(0.0)
    }
}

/// Text that stays text, in an element or in a quoted attribute.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        printable(&self.0.to_string()).chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(character)),
            _ => write!(out, "{character}"),
        })
    }
}

/// A message, with code between backquotes.
pub struct Prose<T>(pub T);

impl<T: Display> Display for Prose<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.to_string().split('`').enumerate().try_for_each(|(position, part)| match position % 2 {
            0 => Escaped(part).fmt(out),
            _ => write!(out, "<code>{}</code>", Escaped(part)),
        })
    }
}
