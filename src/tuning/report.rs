//! What a run of the tuner has found, as text, as JSON and as a page.

use std::fmt;
use std::path::PathBuf;

use nc_dialects::Dial;
use nc_tune::file::{Named, dial_name};
use serde_json::{Value, json};

use crate::bench::{duration, sizes_text};
use crate::excerpts::{columns, printable};
use crate::page::{self, Chart, Escaped};

/// `Display` gives what `nc tune` prints.
#[derive(Clone, Debug)]
pub struct TuningRun {
    pub kernel: String,
    pub path: PathBuf,
    pub points: Vec<Tuned>,
}

/// The search at one set of sizes. `Display` gives a line of progress.
#[derive(Clone, Debug)]
pub struct Tuned {
    pub sizes: Vec<(String, i64)>,
    pub processor: String,
    pub untuned_seconds: f64,
    /// Each dial with its values.
    pub space: Vec<(String, Vec<u32>)>,
    /// Each candidate, with its time as a part of the untuned one.
    pub history: Vec<(f64, Named)>,
    /// Those that did not count, and why.
    pub failures: Vec<(Named, String)>,
    /// Of the winner, as timed again. If that was not really faster, there are no settings.
    pub speedup: f64,
    pub settings: Named,
    pub is_interrupted: bool,
}

impl Tuned {
    pub(super) fn new(
        sizes: Vec<(String, i64)>,
        processor: String,
        untuned_seconds: f64,
        axes: &[(Dial, Vec<u32>)],
    ) -> Tuned {
        let space = axes.iter().map(|(dial, values)| (dial_name(*dial), values.clone())).collect();
        let (history, failures, settings) = Default::default();
        Tuned {
            sizes,
            processor,
            untuned_seconds,
            space,
            history,
            failures,
            speedup: 1.0,
            settings,
            is_interrupted: false,
        }
    }

    pub fn best(&self) -> f64 {
        self.history.iter().map(|&(ratio, _)| ratio).fold(1.0, f64::min)
    }

    fn schedules(&self) -> f64 {
        self.space.iter().map(|(_, values)| values.len() as f64).product()
    }
}

impl fmt::Display for Tuned {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [untuned, best] = [1.0, self.best()].map(|ratio| duration(ratio * self.untuned_seconds));
        let line = format!(
            "{} after {} of {} schedules: {best}, untuned {untuned}",
            sizes_text(&self.sizes),
            self.history.len(),
            self.schedules()
        );
        out.write_str(line.trim_start())
    }
}

fn settings_text(named: &Named) -> String {
    let words = named
        .iter()
        .flat_map(|(at, values)| values.iter().map(move |(knob, value)| format!("{at}.{knob}={value}")));
    if named.is_empty() { "the cost model's".into() } else { words.collect::<Vec<_>>().join(" ") }
}

impl TuningRun {
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |point: &Tuned| {
            let [untuned, tuned] =
                [1.0, point.speedup].map(|speedup| duration(point.untuned_seconds / speedup));
            let tried = format!("{} of {}", point.history.len(), point.schedules());
            vec![
                sizes_text(&point.sizes),
                untuned,
                tuned,
                format!("{:.2}x", point.speedup),
                tried,
                settings_text(&point.settings),
            ]
        };
        let head = ["sizes", "untuned", "tuned", "speed-up", "tried", "schedule"].map(String::from).into();
        [head].into_iter().chain(self.points.iter().map(row)).collect()
    }

    fn notes(&self) -> Vec<String> {
        let failures: Vec<_> = self.points.iter().flat_map(|point| &point.failures).collect();
        let failed = failures.first().map(|(named, cause)| {
            format!("{} did not count. The first, {}: {cause}.", failures.len(), settings_text(named))
        });
        let resume = self
            .points
            .iter()
            .any(|point| point.is_interrupted)
            .then(|| "Interrupted: another run will go on from here.".into());
        failed.into_iter().chain([format!("Saved in {}.", self.path.display())]).chain(resume).collect()
    }

    pub fn json(&self) -> Value {
        let point = |point: &Tuned| {
            let tried = |(ratio, settings): &(f64, Named)| json!({"ratio": ratio, "settings": settings});
            let failed = |(settings, cause): &(Named, String)| json!({"settings": settings, "cause": cause});
            json!({
                "sizes": Value::from_iter(point.sizes.clone()), "processor": point.processor, "untuned_seconds": point.untuned_seconds,
                "speedup": point.speedup, "settings": point.settings, "interrupted": point.is_interrupted,
                "space": Value::from_iter(point.space.clone()), "history": Vec::from_iter(point.history.iter().map(tried)),
                "failures": Vec::from_iter(point.failures.iter().map(failed)),
            })
        };
        json!({"kernel": self.kernel, "file": self.path.to_string_lossy(), "points": Vec::from_iter(self.points.iter().map(point))})
    }

    pub fn html(&self) -> String {
        let line = |point: &Tuned| {
            let so_far = point.history.iter().scan(1.0, |best: &mut f64, &(ratio, _)| {
                *best = best.min(ratio);
                Some(100.0 * *best)
            });
            let places =
                [100.0].into_iter().chain(so_far).enumerate().map(|(count, share)| [count as f64, share]);
            (format!("{} ({})", sizes_text(&point.sizes), duration(point.untuned_seconds)), places.collect())
        };
        let labels = ["evaluations", "best time, %"].map(String::from);
        let chart = Chart { labels, lines: self.points.iter().map(line).collect() };
        page::document("Tuning of", &self.kernel, |out| {
            page::table(out, &self.rows())?;
            self.notes().iter().try_for_each(|note| writeln!(out, "<p class=aside>{}</p>", Escaped(note)))?;
            write!(out, "{chart}")
        })
    }
}

impl fmt::Display for TuningRun {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "kernel {}\n{}", printable(&self.kernel), columns(&self.rows()))?;
        self.notes().iter().try_for_each(|note| writeln!(out, "{}", printable(note)))
    }
}
