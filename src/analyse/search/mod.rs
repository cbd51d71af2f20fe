//! Looks for the inputs on which the compiled code is furthest from the source read in real numbers.
//!
//! It tries patterns of hard values at ever larger sizes, and then keeps changing the worst inputs so far.

mod domain;
mod findings;
mod points;
mod subject;
#[cfg(test)]
mod tests;

pub use findings::{Findings, Found, Measure, Plot, Witness};

use fastrand::Rng;
use nc_dialects::Signature;

use super::Analysis;
use crate::{Program, Result, with_large_stack};
pub(crate) use domain::{Domains, Style};
use points::Point;
use subject::{Miss, Subject, Tried};

/// The work of a search that takes most of a second.
pub const SEARCH_WORK: u64 = 24_000_000;

/// The largest sizes leave work for about this many calls.
const FEWEST_CALLS: u64 = 40;

/// How often the sizes and values of a call are drawn, before a `where` is taken to rule out such sizes.
const ATTEMPTS: usize = 100;

/// Sizes that are small enough for an input to be shown, and for many calls.
const SMALL: i64 = 4;

impl Program {
    /// Searches one kernel, for this much work, such as [`SEARCH_WORK`]. No pass may have run yet.
    pub fn search(&self, analysis: &Analysis, work: u64) -> Result<Findings> {
        with_large_stack(|| {
            let domains = Domains::new(&analysis.kernel, &analysis.report.inputs);
            let mut search = Search {
                subject: Subject::new(self, analysis)?,
                signature: &analysis.kernel.signature,
                findings: Findings::new(analysis, &domains),
                domains: &domains,
                champions: vec![[None, None]; analysis.report.outputs.len()],
                random: Rng::with_seed(0),
                work,
            };
            search.run()?;
            Ok(search.findings)
        })
    }
}

struct Search<'a> {
    subject: Subject<'a>,
    signature: &'a Signature,
    domains: &'a Domains,
    findings: Findings,
    /// For each output and [`Measure`], the worst point at the present sizes.
    champions: Vec<[Option<Champion>; 2]>,
    random: Rng,
    /// What is left.
    work: u64,
}

#[derive(Clone)]
struct Champion {
    point: Point,
    error: f64,
    lane: usize,
    /// The position of the element that holds that lane.
    element: usize,
}

impl Search<'_> {
    fn run(&mut self) -> Result<()> {
        let whole = self.work;
        let ladder = self.climb_sizes()?;
        let Some((largest, _)) = ladder.last() else { return Ok(()) };
        let small = &ladder.iter().rfind(|&&(_, goal)| goal <= SMALL).unwrap_or(&ladder[0]).0;
        if small != largest {
            self.search_at(small, self.work.saturating_sub(whole / 5), whole)?;
        }
        self.search_at(largest, 0, whole)?;
        self.work = whole / 20;
        self.shorten_witnesses(&ladder[0].0)
    }

    /// Sizes that the kernel accepts, each with the power of two that they are near, for as long as calls are cheap.
    fn climb_sizes(&mut self) -> Result<Vec<(Vec<i64>, i64)>> {
        let (mut ladder, mut costs, whole) = (Vec::new(), Vec::new(), self.work);
        for goal in (0..32).map(|power| 1 << power) {
            // Until some call has been made, even a dear one is better than none.
            let most = if ladder.is_empty() { whole / 2 } else { 2 * whole / FEWEST_CALLS };
            let mut is_dear = false;
            for attempt in 0..ATTEMPTS {
                let (sizes, before) = (self.domains.sizes_near(goal, attempt, &mut self.random), self.work);
                match self.try_fresh(&sizes, most)? {
                    Ok(()) => {
                        ladder.push((sizes, goal));
                        costs.push(before - self.work);
                        break;
                    }
                    Err(Miss::TooDear) if !ladder.is_empty() => is_dear = true,
                    Err(Miss::TooDear | Miss::Refused) => {}
                }
                if is_dear || self.work < whole / 2 {
                    break;
                }
            }
            let is_last = costs.last().is_some_and(|&cost| cost > whole / FEWEST_CALLS / 2);
            if is_dear || is_last || self.work < whole / 2 || self.domains.sizes_end_by(goal) {
                break;
            }
        }
        if ladder.is_empty() {
            // The values may be what it refuses, and the search has many more to try.
            ladder.push((self.domains.sizes_near(SMALL, 0, &mut self.random), SMALL));
        }
        Ok(ladder)
    }

    /// Explores, and then climbs, until only `reserve` of the work is left.
    fn search_at(&mut self, sizes: &[i64], reserve: u64, whole: u64) -> Result<()> {
        self.champions.fill([None, None]);
        let (climbs_below, most) = (reserve + (self.work - reserve) / 2, whole / 4);
        while self.work > reserve {
            let output = self.random.usize(..self.champions.len().max(1));
            let measure = usize::from(self.random.u8(..3) == 0);
            let climbs = self.work < climbs_below && self.random.u8(..8) != 0;
            let champion = self.champions.get(output).and_then(|pair| pair[measure].as_ref());
            // A miss has cost its work, and that is all.
            let _ = match champion.filter(|champion| climbs && champion.error.is_finite()) {
                Some(Champion { point, lane, .. }) => {
                    let point = point.changed(*lane, self.domains, &mut self.random);
                    self.try_point(&point, most)?
                }
                None => self.try_fresh(sizes, most)?,
            };
        }
        Ok(())
    }

    /// An element often owes its error to the few inputs at its own index, which make a far shorter example.
    fn shorten_witnesses(&mut self, sizes: &[i64]) -> Result<()> {
        let Some(counts) = self.domains.lane_counts(self.signature, sizes) else { return Ok(()) };
        for Champion { point, element, .. } in self.champions.clone().into_iter().flatten().flatten() {
            if point.lane_count() > counts.iter().sum() {
                let _ = self.try_point(&point.around(element, sizes, &counts, self.domains), self.work)?;
            }
        }
        Ok(())
    }

    fn try_fresh(&mut self, sizes: &[i64], most: u64) -> Result<Tried> {
        let counts = self.domains.lane_counts(self.signature, sizes);
        let lanes = counts.iter().flatten().fold(0u64, |sum, &count| sum.saturating_add(count as u64));
        match counts {
            Some(counts) if lanes.saturating_mul(subject::LANE_WORK) <= most => {
                let point = Point::fresh(sizes, &counts, self.domains, &mut self.random);
                self.try_point(&point, most)
            }
            _ => {
                self.work = self.work.saturating_sub(subject::CALL_WORK);
                Ok(Err(if counts.is_some() { Miss::TooDear } else { Miss::Refused }))
            }
        }
    }

    /// Makes a call, for at most this much work, and keeps what it shows.
    fn try_point(&mut self, point: &Point, most: u64) -> Result<Tried> {
        let mut fuel = most;
        let sample = self.subject.call(point, self.domains, &mut fuel)?;
        self.work = self.work.saturating_sub((most - fuel).max(subject::CALL_WORK));
        Ok(sample.map(|sample| {
            let outputs = self.champions.iter_mut().zip(&sample.outputs);
            for ((champions, &(parameter, _)), worst) in outputs.zip(self.findings.note(point, &sample)) {
                for (champion, worst) in champions.iter_mut().zip(worst) {
                    let Some((error, lane)) = worst else { continue };
                    if champion.as_ref().is_none_or(|champion| error >= champion.error) {
                        let element = lane / self.domains.0[parameter].lanes.len();
                        *champion = Some(Champion { point: point.clone(), error, lane, element });
                    }
                }
            }
        }))
    }
}
