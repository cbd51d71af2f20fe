//! A benchmark as text, as JSON and as a page.

use std::fmt;

use serde_json::{Value, json};

use super::{Benchmark, Point, Timing};
use crate::excerpts::{columns, printable};
use crate::page::{self, Chart, Escaped};

impl Benchmark {
    /// Of the peaks of arithmetic and of traffic, the one that it comes closer to.
    fn share(&self, point: &Point, timing: &Timing) -> (f64, &'static str) {
        let arithmetic = self.peak.map_or(0.0, |peak| point.operations as f64 / timing.seconds() / peak);
        let traffic = point.bytes as f64 / timing.seconds() / point.peak_traffic;
        if arithmetic > traffic { (arithmetic, "arithmetic") } else { (traffic, "memory") }
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let (builds, counters) = (self.points[0].timings.len(), &self.points[0].timings[0].counters);
        let head = ["sizes", "build", "time", "median", "spread", "GFLOP/s", "GB/s", "of peak", "speed-up"];
        let head =
            head.into_iter().take(8 + usize::from(builds > 1)).chain(counters.iter().map(|&(name, _)| name));
        let mut rows = vec![head.map(String::from).collect::<Vec<String>>()];
        for (point, timing) in
            self.points.iter().flat_map(|point| point.timings.iter().map(move |timing| (point, timing)))
        {
            let (rate, (share, limit)) =
                (|count: f64| format!("{:.1}", count / timing.seconds() / 1e9), self.share(point, timing));
            let mut row = vec![
                sizes_text(&point.sizes),
                timing.label.clone(),
                duration(timing.seconds()),
                duration(timing.quartile(2)),
                format!("{:.1}%", 100.0 * timing.spread()),
                rate(point.operations as f64),
                rate(point.bytes as f64),
                format!("{:.0}% {limit}", 100.0 * share),
            ];
            row.extend(
                (builds > 1).then(|| format!("{:.2}x", point.timings[0].seconds() / timing.seconds())),
            );
            row.extend(timing.counters.iter().map(|(_, count)| format!("{count:.0}")));
            row.resize(rows[0].len(), String::new());
            rows.push(row);
        }
        rows
    }

    fn summary(&self) -> String {
        let peak = self
            .peak
            .map(|peak| format!(", whose core peaks at {:.1} GFLOP/s", peak / 1e9))
            .unwrap_or_default();
        let counters = if self.points[0].timings[0].counters.is_empty() {
            " The system gives no hardware counters."
        } else {
            ""
        };
        printable(&format!("On {}{peak}.{counters}", self.processor))
    }

    pub fn json(&self) -> Value {
        let point = |point: &Point| {
            let timing = |timing: &Timing| {
                let ((share, limit), rate) =
                    (self.share(point, timing), |count: f64| count / timing.seconds() / 1e9);
                json!({
                    "build": timing.label, "seconds": timing.seconds(), "median": timing.quartile(2), "spread": timing.spread(),
                    "gflops": rate(point.operations as f64), "gbytes": rate(point.bytes as f64), "share_of_peak": share, "limit": limit,
                    "counters": Value::from_iter(timing.counters.iter().copied()),
                })
            };
            json!({
                "sizes": Value::from_iter(point.sizes.clone()), "operations": point.operations, "bytes": point.bytes,
                "peak_gbytes": point.peak_traffic / 1e9, "builds": Vec::from_iter(point.timings.iter().map(timing)),
            })
        };
        json!({
            "kernel": self.kernel, "processor": self.processor, "peak_gflops": self.peak.map(|peak| peak / 1e9),
            "points": Vec::from_iter(self.points.iter().map(point)),
        })
    }

    pub fn html(&self) -> String {
        page::document("Benchmark of", &self.kernel, |out| {
            writeln!(out, "<p>{}</p>", Escaped(self.summary()))?;
            if let Some(swept) = &self.swept {
                write!(out, "{}", self.chart(swept))?;
            }
            page::table(out, &self.rows())
        })
    }

    fn chart(&self, swept: &str) -> Chart {
        let computes = self.points.iter().any(|point| point.operations > 0);
        let line = |(number, timing): (usize, &Timing)| {
            let place = |point: &Point| {
                let size = point.sizes.iter().find(|(name, _)| name == swept).map_or(0, |&(_, size)| size);
                let count = if computes { point.operations as f64 } else { point.bytes as f64 };
                [size as f64, count / point.timings[number].seconds() / 1e9]
            };
            (timing.label.clone(), self.points.iter().map(place).collect())
        };
        let labels = [swept, if computes { "GFLOP/s" } else { "GB/s" }].map(String::from);
        Chart { labels, lines: self.points[0].timings.iter().enumerate().map(line).collect() }
    }
}

impl Timing {
    /// The range of the middle half of the rounds, as a part of the median.
    fn spread(&self) -> f64 {
        (self.quartile(3) - self.quartile(1)) / self.quartile(2)
    }
}

impl fmt::Display for Benchmark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "kernel {}\n{}{}", printable(&self.kernel), columns(&self.rows()), self.summary())
    }
}

pub fn sizes_text<'s>(sizes: impl IntoIterator<Item = &'s (String, i64)>) -> String {
    sizes.into_iter().map(|(name, size)| format!("{name}={size}")).collect::<Vec<_>>().join(" ")
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (unit, name) = units.into_iter().find(|&(unit, _)| seconds >= unit).unwrap_or((1e-9, "ns"));
    let digits = 2_usize.saturating_sub((seconds / unit).log10() as usize);
    format!("{:.digits$} {name}", seconds / unit)
}
