//! What a search has seen.

use std::cmp::Ordering;

use nc_analysis::errors::Output;
use nc_dialects::{Argument, Mode, Scalar, Signature};

use super::domain::{Domain, Domains, Role};
use super::points::Point;
use super::subject::{Deviation, Sample};
use crate::{Analysis, Call};

#[derive(Clone, Debug)]
pub struct Findings {
    /// How many calls the kernel has accepted.
    pub calls: usize,
    /// One for each output of the report.
    pub outputs: Vec<Found>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Absolute,
    Relative,
}

impl Measure {
    pub const ALL: [Measure; 2] = [Measure::Absolute, Measure::Relative];

    pub fn bound(self, output: &Output) -> Option<f64> {
        match self {
            Measure::Absolute => output.absolute,
            Measure::Relative => output.relative,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Measure::Absolute => "absolute",
            Measure::Relative => "relative",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Found {
    /// By [`Measure`]. `None` if no call wrote to the output.
    pub worst: [Option<Witness>; 2],
    /// The lowest and the highest number that the code wrote, and the same in real numbers. A NaN is highest.
    pub ends: [[Option<Witness>; 2]; 2],
    /// One for each input and size.
    pub plots: Vec<Plot>,
}

/// One lane of an output in one call.
#[derive(Clone, Debug)]
pub struct Witness {
    /// Infinite where only one side is a finite number, or where it is relative to zero.
    pub error: f64,
    pub lane: usize,
    pub computed: f64,
    /// The nearest float to the real number.
    pub exact: f64,
    pub arguments: Vec<Argument>,
}

impl Witness {
    fn new(deviation: &Deviation, measure: Measure, arguments: &[Argument]) -> Witness {
        let &Deviation { lane, computed, exact, errors, .. } = deviation;
        Witness { error: errors[measure as usize], lane, computed, exact, arguments: arguments.into() }
    }

    /// The name and the value of each input, as `nc run` reads them.
    pub fn inputs(&self, signature: &Signature) -> Vec<(String, String)> {
        let all = signature.parameters.iter().zip(Call::arrays(signature, &self.arguments));
        let inputs = all.filter(|(parameter, _)| matches!(parameter.mode, Mode::In | Mode::Mut));
        let compact = |text: String| text.split_whitespace().collect();
        inputs
            .map(|(parameter, array)| (parameter.name.clone(), compact(array.display(0).to_string())))
            .collect()
    }

    /// The inputs as words for a shell. If they take over `width` columns, the longest values are cut short.
    pub fn command_line(&self, signature: &Signature, width: usize) -> String {
        let inputs = self.inputs(signature);
        let is_short =
            inputs.iter().map(|(name, value)| name.len() + value.len() + 2).sum::<usize>() <= width;
        let word = |(name, value): &(String, String)| {
            let comma = value.match_indices(',').map(|(at, _)| at).find(|&at| at >= 20);
            match comma.filter(|_| !is_short) {
                Some(comma) => format!("{name}={},…", &value[..comma]),
                None if value.contains(['[', '{']) => format!("{name}='{value}'"),
                None => format!("{name}={value}"),
            }
        };
        inputs.iter().map(word).collect::<Vec<_>>().join(" ")
    }
}

/// The worst errors of an output along the range of one input.
///
/// Of an array that is as long as the output, the element at the same index counts. Of another, the largest does.
#[derive(Clone, Debug)]
pub struct Plot {
    pub parameter: usize,
    /// By column and [`Measure`]. `None` where no call has been.
    pub columns: Vec<Option<[f64; 2]>>,
    /// Whether each binade is as wide as any other.
    pub is_logarithmic: bool,
    /// Whether the input is an array that is not as long as the output.
    pub shows_largest: bool,
    ends: [f64; 2],
    lanes: Vec<Domain>,
    /// The type whose ranks make the logarithmic scale.
    scale: Domain,
}

impl Plot {
    const COLUMNS: usize = 72;

    fn new(parameter: usize, lanes: &[Domain], role: Role) -> Plot {
        let low = lanes.iter().map(|domain| domain.value(domain.low)).fold(f64::INFINITY, f64::min);
        let high = lanes.iter().map(|domain| domain.value(domain.high)).fold(low, f64::max);
        let ends =
            if role == Role::Size { [low.max(1.0), high.clamp(1.0, low.max(65536.0))] } else { [low, high] };
        let [least, most] = [ends[0].abs().min(ends[1].abs()), ends[0].abs().max(ends[1].abs())];
        let is_wide = if low > 0.0 || high < 0.0 { most >= 1e3 * least } else { most >= 1e20 };
        let (columns, is_logarithmic) = (vec![None; Plot::COLUMNS], is_wide || role == Role::Size);
        let scale = Domain::whole(if lanes[0].scalar.is_float() { lanes[0].scalar } else { Scalar::F64 });
        Plot { parameter, columns, is_logarithmic, shows_largest: false, ends, lanes: lanes.into(), scale }
    }

    pub fn ends(&self) -> [f64; 2] {
        self.ends
    }

    /// Where a value lies, from 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        let along =
            |value: f64| if self.is_logarithmic { self.scale.nearest(value) as f64 } else { value / 2.0 };
        let [low, high] = self.ends.map(along);
        if low < high { ((along(value) - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 }
    }

    fn note(&mut self, ranks: &[i128], deviations: &[Deviation], output_lanes: usize) {
        let value = |lanes: &[Domain], lane: usize| lanes[lane % lanes.len()].value(ranks[lane]);
        let column = |plot: &Plot, value| (plot.place(value) * (Plot::COLUMNS - 1) as f64).round() as usize;
        let values = (0..ranks.len()).map(|lane| value(&self.lanes, lane));
        let Some(largest) = values.max_by(|a, b| a.abs().total_cmp(&b.abs())) else { return };
        let shared = (ranks.len() != output_lanes).then(|| column(self, largest));
        self.shows_largest |= shared.is_some() && ranks.len() > 1;
        for deviation in deviations {
            let column = shared.unwrap_or_else(|| column(self, value(&self.lanes, deviation.lane)));
            let worst = self.columns[column].get_or_insert_default();
            *worst = [0, 1].map(|measure| worst[measure].max(deviation.errors[measure]));
        }
    }
}

impl Findings {
    pub(super) fn new(analysis: &Analysis, domains: &Domains) -> Findings {
        let found = |_| {
            let inputs = domains.0.iter().enumerate().filter(|(_, slot)| slot.role != Role::Output);
            let plots = inputs.map(|(position, slot)| Plot::new(position, &slot.lanes, slot.role)).collect();
            Found { worst: [None, None], ends: Default::default(), plots }
        };
        Findings { calls: 0, outputs: analysis.report.outputs.iter().map(found).collect() }
    }

    /// Takes note of a call. Gives its worst error and the lane of that, for each output and measure.
    pub(super) fn note(&mut self, point: &Point, sample: &Sample) -> Vec<[Option<(f64, usize)>; 2]> {
        self.calls += 1;
        let note = |(found, (parameter, deviations)): (&mut Found, &(usize, Vec<Deviation>))| {
            for plot in &mut found.plots {
                plot.note(&point.ranks[plot.parameter], deviations, point.ranks[*parameter].len());
            }
            found.widen(deviations, &sample.arguments);
            Measure::ALL.map(|measure| found.worsen(measure, deviations, &sample.arguments))
        };
        self.outputs.iter_mut().zip(&sample.outputs).map(note).collect()
    }
}

impl Found {
    fn widen(&mut self, deviations: &[Deviation], arguments: &[Argument]) {
        for (side, ends) in self.ends.iter_mut().enumerate() {
            let order = |a: [f64; 2], b: [f64; 2]| {
                a[side].partial_cmp(&b[side]).unwrap_or(a[side].is_nan().cmp(&b[side].is_nan()))
            };
            let written = deviations.iter().filter(|deviation| deviation.is_written[side]);
            let by_value =
                |a: &&Deviation, b: &&Deviation| order([a.computed, a.exact], [b.computed, b.exact]);
            let furthest = [
                (written.clone().min_by(by_value), Ordering::Less),
                (written.max_by(by_value), Ordering::Greater),
            ];
            for (end, (new, outwards)) in ends.iter_mut().zip(furthest) {
                if let Some(new) = new
                    && end.as_ref().is_none_or(|old| {
                        order([new.computed, new.exact], [old.computed, old.exact]) == outwards
                    })
                {
                    *end = Some(Witness::new(new, Measure::Absolute, arguments));
                }
            }
        }
    }

    fn worsen(
        &mut self,
        measure: Measure,
        deviations: &[Deviation],
        arguments: &[Argument],
    ) -> Option<(f64, usize)> {
        let of = |deviation: &Deviation| deviation.errors[measure as usize];
        let worst = deviations.iter().max_by(|a, b| of(a).total_cmp(&of(b)))?;
        let (error, record) = (of(worst), &mut self.worst[measure as usize]);
        let is_shorter = |old: &Witness| bytes(arguments) < bytes(&old.arguments);
        if record.as_ref().is_none_or(|old| error > old.error || error == old.error && is_shorter(old)) {
            *record = Some(Witness::new(worst, measure, arguments));
        }
        Some((error, worst.lane))
    }
}

fn bytes(arguments: &[Argument]) -> usize {
    arguments
        .iter()
        .map(|argument| if let Argument::Buffer(bytes) = argument { bytes.len() } else { 0 })
        .sum()
}
