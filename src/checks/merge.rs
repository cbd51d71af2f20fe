//! Reads logs, and adds them up.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use nc_checks::log::{Bits, FORMAT, Label, Log, Place, Role, Tally, VERSION};
use nc_dialects::{Event, Events, Scalar};
use serde_json::{Value, json};

use crate::{Error, Result};

/// What some processes have logged. `Display` gives the summary for a terminal.
#[derive(Clone, Debug, Default)]
pub struct CheckReport {
    pub logs: usize,
    /// Those that any of them looked for.
    pub kinds: BTreeSet<String>,
    findings: BTreeMap<(Place, Role, String), Finding>,
    /// For each file and line: its text, and how many results had each binary exponent.
    pub(super) histograms: BTreeMap<(String, usize), Exponents>,
}

type Exponents = (String, BTreeMap<i32, u64>);

/// All the events of one kind and role at one place.
#[derive(Clone, Debug)]
pub struct Finding {
    /// With their whole count. The rest is of the first in the first log that has any, or for `error` of the worst.
    pub tally: Tally,
    pub process: i64,
    log: usize,
}

impl CheckReport {
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let text = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
        self.add(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text))
            .map_err(|cause| Error::file("read", path, cause))
    }

    /// The error says what is wrong with the log.
    pub fn add(&mut self, json: &[u8]) -> std::result::Result<(), String> {
        let foreign = "it is not a log of nc's floating-point checks";
        let label: Label = serde_json::from_slice(json).map_err(|cause| match cause.is_eof() {
            true if json.is_empty() => "it is empty".into(),
            true => "it is cut short".into(),
            false => format!("{foreign}: {cause}"),
        })?;
        if label.format != FORMAT {
            return Err(foreign.into());
        } else if label.version > VERSION {
            return Err(format!(
                "it has version {} of the format, from a later nc; this one reads up to {VERSION}",
                label.version
            ));
        }
        let log: Log = serde_json::from_slice(json).map_err(|cause| format!("it is damaged: {cause}"))?;
        self.logs += 1;
        self.kinds.extend(log.kinds);
        for tally in log.events {
            let finding = Finding { tally, process: log.process, log: self.logs };
            let key = (finding.tally.place.clone(), finding.tally.role, finding.tally.kind.clone());
            self.findings.entry(key).and_modify(|known| known.take_in(&finding)).or_insert(finding);
        }
        for histogram in log.histograms {
            let (at, text) = (histogram.place.at, histogram.place.source.concat());
            let (_, counts) = self.histograms.entry((at.file, at.line)).or_insert((text, BTreeMap::new()));
            for (exponent, count) in histogram.counts {
                counts.insert(exponent, counts.get(&exponent).unwrap_or(&0).saturating_add(count));
            }
        }
        Ok(())
    }

    /// In the order of the source.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    /// The origins, the bad inputs and the flipped comparisons, benign cancellations included.
    pub fn events(&self) -> impl Iterator<Item = &Finding> {
        self.findings().filter(|finding| finding.tally.role != Role::Propagation && !finding.is(Event::Error))
    }

    /// How many of these kinds of event there are that are not benign.
    pub fn faults(&self, kinds: Events) -> u64 {
        let counts = |finding: &&Finding| {
            finding.tally.role != Role::Benign && kinds.iter().any(|kind| finding.is(kind))
        };
        self.events().filter(counts).map(|finding| finding.tally.count).fold(0, u64::saturating_add)
    }

    pub(super) fn propagation(&self) -> impl Iterator<Item = &Finding> {
        self.findings().filter(|finding| finding.tally.role == Role::Propagation)
    }

    /// The worst error of each line.
    pub(super) fn errors(&self) -> Vec<&Finding> {
        let all: Vec<&Finding> = self.findings().filter(|finding| finding.is(Event::Error)).collect();
        let is_same_line = |a: &&Finding, b: &&Finding| a.line() == b.line();
        all.chunk_by(is_same_line)
            .filter_map(|line| line.iter().copied().max_by_key(|finding| finding.tally.error.0))
            .collect()
    }

    pub fn json(&self) -> Value {
        let histogram = |((file, line), (_, counts)): (&(String, usize), &Exponents)| json!({"file": file, "line": line, "fits": narrowest(counts).name(), "exponents": Vec::from_iter(counts)});
        json!({
            "events": Vec::from_iter(self.events().map(Finding::json)),
            "propagation": Vec::from_iter(self.propagation().map(Finding::json)),
            "errors": Vec::from_iter(self.errors().into_iter().map(Finding::json)),
            "histograms": Vec::from_iter(self.histograms.iter().map(histogram)),
        })
    }
}

/// The smallest type in which all these exponents are those of normal numbers.
pub(super) fn narrowest(counts: &BTreeMap<i32, u64>) -> Scalar {
    let holds = |scalar: &Scalar| {
        counts
            .keys()
            .all(|exponent| (1 - scalar.highest_exponent()..=scalar.highest_exponent()).contains(exponent))
    };
    [Scalar::F16, Scalar::F32].into_iter().find(holds).unwrap_or(Scalar::F64)
}

impl Finding {
    pub fn is(&self, event: Event) -> bool {
        self.tally.kind == event.name()
    }

    pub(super) fn line(&self) -> (&str, usize) {
        (&self.tally.place.at.file, self.tally.place.at.line)
    }

    fn take_in(&mut self, other: &Finding) {
        let order = |finding: &Finding| {
            let Tally { indices, place, call, error, .. } = &finding.tally;
            let indices = indices
                .iter()
                .zip(&place.loops)
                .map(|(&index, looped)| if looped.descends { !index } else { index });
            (!if finding.is(Event::Error) { error.0 } else { 0 }, finding.log, *call, Vec::from_iter(indices))
        };
        let count = self.tally.count.saturating_add(other.tally.count);
        if order(other) < order(self) {
            *self = other.clone();
        }
        self.tally.count = count;
    }

    pub fn operands(&self) -> Vec<String> {
        self.tally.operands.iter().map(|&bits| number(&self.tally.place.operand_type, bits)).collect()
    }

    pub fn result(&self) -> String {
        number(&self.tally.place.result_type, self.tally.result)
    }

    pub fn relative_error(&self) -> f64 {
        f64::from_bits(self.tally.error.0)
    }

    fn json(&self) -> Value {
        let Tally { kind, role, place, count, thread, indices, .. } = &self.tally;
        let loops: Vec<&str> = place.loops.iter().map(|looped| &looped.name[..]).collect();
        let mut json = json!({
            "kind": kind, "file": place.at.file, "line": place.at.line, "column": place.at.column, "count": count,
            "role": role, "benign": *role == Role::Benign, "kernel": place.kernel, "calls": place.calls,
            "operation": place.operation, "type": place.result_type, "operands": self.operands(), "result": self.result(),
            "loops": loops, "indices": indices, "thread": thread, "process": self.process,
        });
        if self.is(Event::Error) {
            json["relative_error"] = self.relative_error().min(f64::MAX).into();
        }
        json
    }
}

fn number(type_name: &str, Bits(bits): Bits) -> String {
    match Scalar::FLOATS.into_iter().find(|scalar| scalar.name() == type_name) {
        Some(scalar) if scalar.is_nan(bits & scalar.all_ones()) => "NaN".into(),
        Some(scalar) => scalar.format(bits & scalar.all_ones()),
        None => (bits != 0).to_string(),
    }
}
