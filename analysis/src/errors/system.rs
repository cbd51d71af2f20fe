//! Bounds the states of `s' = A s + inputs`, where `A` and the inputs are known only within intervals.
//!
//! The middle of `A` has an impulse response, which is summed. What `A` may differ from that by, and what rounding
//! has done to its powers, is fed back as one more input.

use super::bounds::Bounds;

/// The most numbers in all the powers that are kept.
const MOST_ENTRIES: usize = 2_000_000;

/// Once a power is this small, the rest of the response is bounded by a geometric series.
const NEGLIGIBLE: f64 = 1e-4;

/// This covers the rounding of the sums here, which have fewer than 2^22 terms.
const MARGIN: f64 = 1.0 + 1e-8;

/// An input within `range`, which enters each state with a coefficient.
pub struct Source {
    pub column: Vec<Bounds>,
    pub range: Bounds,
}

pub struct System {
    size: usize,
    /// Each in row-major order, from the identity on.
    powers: Vec<f64>,
    /// The norm of the next power, or 0 if the recurrence has ended by then.
    rest: f64,
    doubt: Vec<f64>,
    /// The sum of the sizes of each entry over all powers, and the greatest.
    sums: Vec<f64>,
    peaks: Vec<f64>,
}

impl System {
    /// For at most `steps` steps. `None` if the response neither ends nor dies away.
    pub fn new(matrix: &[Bounds], size: usize, steps: f64) -> Option<System> {
        let middle: Vec<f64> = matrix.iter().map(|entry| entry.middle()).collect();
        let slack = 4.0 * size as f64 * f64::EPSILON;
        let doubt = matrix
            .iter()
            .zip(&middle)
            .map(|(entry, &middle)| entry.distance(Bounds::point(middle)) + slack * middle.abs());
        let mut power: Vec<f64> = (0..size * size).map(|entry| f64::from(entry % (size + 1) == 0)).collect();
        let (mut powers, mut rest) = (Vec::new(), 1.0);
        while rest > NEGLIGIBLE && powers.len() < MOST_ENTRIES && rest < 1e200 {
            powers.extend_from_slice(&power);
            let entry = |entry: usize| {
                (0..size).map(|k| middle[entry / size * size + k] * power[k * size + entry % size]).sum()
            };
            power = (0..size * size).map(entry).collect();
            let norm =
                power.chunks(size).map(|row| row.iter().map(|entry| entry.abs()).sum()).fold(0.0, f64::max);
            rest = if (powers.len() / power.len()) as f64 > steps { 0.0 } else { norm * MARGIN };
        }
        let over_powers =
            |entry: usize| powers.iter().skip(entry).step_by(size * size).map(|value: &f64| value.abs());
        let sums = (0..size * size).map(|entry| over_powers(entry).sum()).collect();
        let peaks = (0..size * size).map(|entry| over_powers(entry).fold(0.0, f64::max)).collect();
        let is_finite = powers.iter().all(|entry| entry.is_finite());
        (rest < 1.0 && is_finite).then(|| System { size, powers, rest, doubt: doubt.collect(), sums, peaks })
    }

    pub fn work(&self) -> usize {
        self.powers.len() / 16
    }

    /// The range of each state at any step.
    pub fn bound(&self, sources: &[Source], initial: &[Bounds]) -> Option<Vec<Bounds>> {
        let start = times(&self.peaks, &initial.iter().map(|range| range.most()).collect::<Vec<_>>());
        let mut ranges: Vec<Bounds> = self.with_tail(start).into_iter().map(Bounds::around).collect();
        for source in sources {
            ranges.iter_mut().zip(self.response(source)).for_each(|(range, more)| *range = *range + more);
        }
        let mut extra = vec![0.0; self.size];
        for _ in 0..4096 {
            let sizes: Vec<f64> =
                ranges.iter().zip(&extra).map(|(range, extra)| range.most() + extra).collect();
            let needed = self.with_tail(times(&self.sums, &times(&self.doubt, &sizes)));
            if needed.iter().zip(&extra).all(|(needed, extra)| needed <= extra) {
                let ranges: Vec<Bounds> =
                    ranges.into_iter().zip(extra).map(|(range, extra)| range.widened(extra)).collect();
                return ranges.iter().all(|range| range.most().is_finite()).then_some(ranges);
            }
            extra = needed.into_iter().map(|needed| needed * (1.0 + 1e-5)).collect();
        }
        None
    }

    /// What one source does to each state, by the middle of `A`.
    pub fn response(&self, Source { column, range }: &Source) -> Vec<Bounds> {
        let middle: Vec<f64> = column.iter().map(|entry| entry.middle()).collect();
        let slack = 4.0 * self.size as f64 * f64::EPSILON;
        let doubt = column
            .iter()
            .zip(&middle)
            .map(|(entry, &middle)| entry.distance(Bounds::point(middle)) + slack * middle.abs());
        let doubt = times(&self.sums, &doubt.collect::<Vec<f64>>());
        let mut parts = vec![Bounds::ZERO; self.size];
        for (row, entries) in self.powers.chunks(self.size).enumerate() {
            let value: f64 = entries.iter().zip(&middle).map(|(a, b)| a * b).sum();
            let part = &mut parts[row % self.size];
            (part.low, part.high) = (part.low + value.min(0.0), part.high + value.max(0.0));
        }
        let sizes: Vec<f64> =
            parts.iter().zip(&doubt).map(|(part, doubt)| part.high - part.low + doubt).collect();
        let (totals, input) = (self.with_tail(sizes), range.hull(Bounds::ZERO));
        let each = |(part, total): (Bounds, f64)| {
            let beyond = Bounds::around(total - (part.high - part.low)) * input;
            Bounds::point(part.low) * input + Bounds::point(part.high) * input + beyond
        };
        parts.into_iter().zip(totals).map(each).collect()
    }

    /// Sums over the powers that are kept, with what all later ones can add.
    fn with_tail(&self, sums: Vec<f64>) -> Vec<f64> {
        let tail = sums.iter().copied().fold(0.0, f64::max) * self.rest / (1.0 - self.rest);
        sums.into_iter().map(|sum| ((sum + tail) * MARGIN).next_up()).collect()
    }
}

fn times(matrix: &[f64], vector: &[f64]) -> Vec<f64> {
    matrix.chunks(vector.len()).map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum()).collect()
}
