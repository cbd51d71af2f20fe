//! The tuning file. `docs/tuning.md` describes its format.

use std::collections::BTreeMap;

use nc_dialects::{Dial, Knob, MAX_EXTENT, Settings};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const PREAMBLE: &str = "# Schedules that `nc tune` has found, and will rewrite. They change speed only, so this file may be deleted.\n";

/// A schedule serves sizes from its own over this to its own times this.
const REACH: i64 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TuneFile {
    version: u32,
    #[serde(default, rename = "schedule")]
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub kernel: String,
    pub target: String,
    pub processor: String,
    pub options: String,
    /// A hash of the source, but for its comments and spacing.
    pub source: String,
    pub speedup: f64,
    pub evaluations: u64,
    /// After an interruption: a hash of each candidate so far.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tried: String,
    #[serde(default)]
    pub sizes: BTreeMap<String, i64>,
    #[serde(default)]
    pub settings: Named,
}

/// [`Settings`] by `kernel` or `loop1` and so on, and then by knob.
pub type Named = BTreeMap<String, BTreeMap<String, u32>>;

impl Default for TuneFile {
    fn default() -> TuneFile {
        TuneFile { version: VERSION, entries: Vec::new() }
    }
}

impl TuneFile {
    pub fn parse(text: &str) -> Result<TuneFile, String> {
        #[derive(Deserialize)]
        struct Label {
            version: u32,
        }

        let damaged = |cause: toml::de::Error| {
            let line = text[..cause.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            format!("it is damaged at line {line}: {}", cause.message())
        };
        match toml::from_str::<Label>(text).map_err(damaged)?.version {
            VERSION => toml::from_str(text).map_err(damaged),
            other => Err(format!("it has version {other} of the format, and this nc reads {VERSION}")),
        }
    }

    pub fn text(&self) -> String {
        format!("{PREAMBLE}{}", toml::to_string(self).expect("it is plain data"))
    }
}

impl Entry {
    /// The least and greatest value of each size that it serves. Where it overlaps another, they part halfway.
    pub fn reach(&self, others: &[&Entry]) -> BTreeMap<&str, [i64; 2]> {
        let around =
            |size: i64| [(size.clamp(0, MAX_EXTENT) + REACH - 1) / REACH, size.clamp(0, MAX_EXTENT) * REACH];
        let mut reach: BTreeMap<&str, [i64; 2]> =
            self.sizes.iter().map(|(name, &size)| (&name[..], around(size))).collect();
        for other in others {
            let pairs = self
                .sizes
                .iter()
                .filter_map(|(name, &own)| Some((name, own as f64, *other.sizes.get(name)? as f64)));
            let ratio = |&(_, own, its): &(_, f64, f64)| (own.max(1.0) / its.max(1.0)).ln().abs();
            if let Some((name, own, its)) = pairs.max_by(|a, b| ratio(a).total_cmp(&ratio(b))) {
                let (range, middle) =
                    (reach.get_mut(&name[..]).expect("it is a size"), (own * its).sqrt() as i64);
                if own < its {
                    range[1] = range[1].min(middle);
                } else if its < own {
                    range[0] = range[0].max(middle.saturating_add(1));
                }
            }
        }
        reach
    }
}

fn place(number: u32) -> String {
    if number == 0 { "kernel".into() } else { format!("loop{number}") }
}

pub fn dial_name((knob, number): Dial) -> String {
    format!("{}.{}", place(number), knob.name())
}

pub fn named(settings: &Settings) -> Named {
    let mut named = Named::new();
    for (&(knob, number), &value) in settings {
        named.entry(place(number)).or_default().insert(knob.name().into(), value);
    }
    named
}

pub fn knob(name: &str) -> Result<Knob, String> {
    Knob::ALL
        .iter()
        .copied()
        .find(|knob| knob.name() == name)
        .ok_or_else(|| format!("there is no knob `{name}`"))
}

pub fn settings(named: &Named) -> Result<Settings, String> {
    let mut settings = Settings::new();
    for (at, values) in named {
        let number = if at == "kernel" {
            Some(0)
        } else {
            at.strip_prefix("loop").and_then(|digits| digits.parse().ok())
        };
        let number = number.ok_or_else(|| format!("`{at}` is neither `kernel` nor a loop"))?;
        for (name, &value) in values {
            settings.insert((knob(name)?, number), value);
        }
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_sizes_part_halfway() {
        let entry = |n: i64| Entry { sizes: [("m".into(), 7), ("n".into(), n)].into(), ..Entry::default() };
        let (small, large, far) = (entry(100), entry(144), entry(1000));
        let all = [&small, &large, &far];
        assert_eq!(all.map(|entry| entry.reach(&all)["n"]), [[50, 120], [121, 288], [500, 2000]]);
        assert_eq!(small.reach(&all)["m"], [4, 14]);
    }
}
