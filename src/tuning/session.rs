//! One run of the tuner: a search at each size, a second look at its winners, and the file.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nc_dialects::{Dial, Knob, Settings, Target};
use nc_tune::file::{self, Entry, Named};
use nc_tune::{Judge, Method, Point, Space};

use super::report::{Tuned, TuningRun};
use super::stored::{Store, digest};
use super::trial::{Effort, Evaluator, Task, Trial};
use crate::bench::Driver;
use crate::{Error, Input, Program, Result};

/// So many of the fastest are timed again, and then the best of those so many more times.
const FINALISTS: usize = 5;
const REPEATS: usize = 6;

/// The winner must take no more than these parts of the untuned time, in the median of those and in all. A gain may
/// vanish while another thread shares the core, but it must never turn into a loss.
const REALLY_FASTER: [f64; 2] = [0.98, 1.0];

pub struct Search<'a> {
    pub method: Method,
    /// For all sizes together.
    pub budget: Duration,
    /// The most candidates at each size.
    pub evaluations: usize,
    pub seed: u64,
    /// The knobs to turn. None means all.
    pub knobs: Vec<Knob>,
    /// Once this is set, the search ends, and keeps what it has found.
    pub interrupted: &'a AtomicBool,
    /// It sees the state after each batch.
    pub progress: &'a mut dyn FnMut(&Tuned),
}

impl Program {
    /// Tunes a program of one kernel, on which no pass has run, and updates its tuning file. The evaluator must be for the
    /// same program, target and assignments.
    pub fn tune(
        &self,
        target: &Target,
        assignments: &[(String, Input)],
        mut search: Search,
        evaluator: &mut dyn Evaluator,
    ) -> Result<TuningRun> {
        if nc_backend::levels(target).len() > 1 {
            return Err(Error::usage(format!("`{}` stands for several targets", target.name))
                .help("tune each, as with `--target avx2`"));
        }
        let (store, start, points) =
            (Store::of(self), Instant::now(), Driver::new(self, assignments)?.points());
        store.read().map_err(|cause| {
            Error::file("read", &store.path, cause).help("mend it, or delete it to start afresh")
        })?;
        let kernel = self.kernel(None)?.signature.written_name().into();
        let mut run = TuningRun { kernel, path: store.path.clone(), points: Vec::new() };
        for point in (0..points).take_while(|_| !search.interrupted.load(Ordering::Relaxed)) {
            // Time that one size has left over goes to the next, but an overrun is not taken from it.
            let left = search.budget.saturating_sub(start.elapsed()) / (points - point) as u32;
            let budget = left.max(search.budget / points as u32);
            let blank = store.blank(&self.kernel(None)?.signature, target);
            let (tuned, entry) = Session::run(&store, blank, point, budget, &mut search, evaluator)?;
            store.update(entry)?;
            run.points.push(tuned);
        }
        Ok(run)
    }
}

struct Session<'s, 'a> {
    search: &'s mut Search<'a>,
    evaluator: &'s mut dyn Evaluator,
    point: usize,
    /// The time at which the search has to make way for the second look.
    end: Instant,
    /// Each dial with its values, and the settings at the point where the search starts.
    axes: Vec<(Dial, Vec<u32>)>,
    start: (Point, Settings),
    tried: BTreeSet<String>,
    state: Tuned,
    error: Option<Error>,
}

impl Session<'_, '_> {
    fn run(
        store: &Store,
        blank: Entry,
        point: usize,
        budget: Duration,
        search: &mut Search,
        evaluator: &mut dyn Evaluator,
    ) -> Result<(Tuned, Entry)> {
        let mut survey = |settings: Named| -> Result<Trial> {
            Ok(evaluator.run(&[Task { point, settings, effort: Effort::Quick(1.0) }])?.remove(0))
        };
        let (begun, first) = (Instant::now(), survey(Named::new())?);
        let [seconds, _] = first
            .seconds
            .clone()
            .map_err(|cause| Error::input(format!("cannot time the untuned kernel: {cause}")))?;
        let blank = Entry {
            processor: first.processor.clone(),
            sizes: first.sizes.iter().cloned().collect(),
            ..blank
        };
        let earlier =
            store.find(&blank).filter(|entry| file::settings(&entry.settings).is_ok()).unwrap_or(blank);
        let (timed, first) = (Instant::now(), survey(earlier.settings.clone())?);
        let second_look = (4 * timed.elapsed()).max(Duration::from_secs_f64(0.3 + 16.0 * seconds));
        let second_look = second_look * (FINALISTS + REPEATS).div_ceil(evaluator.width()) as u32;
        let (axes, start) = axes(&first, &search.knobs)?;
        let space =
            Space { lengths: axes.iter().map(|(_, values)| values.len()).collect(), start: start.0.clone() };
        let state = Tuned::new(first.sizes.clone(), first.processor.clone(), seconds, &axes);
        let tried = earlier
            .tried
            .split_whitespace()
            .map(String::from)
            .filter(|hash| *hash != hash_of(&first.taken))
            .collect();
        let (method, seed, end) = (
            search.method,
            search.seed.wrapping_add(earlier.evaluations),
            begun + (budget - second_look.min(budget / 3)),
        );
        let mut session = Session { search, evaluator, point, end, axes, start, tried, state, error: None };
        nc_tune::search(method, &space, seed, &mut session);
        session.conclude(first.taken, earlier)
    }

    fn settings(&self, point: &Point) -> Named {
        let mut settings = self.start.1.clone();
        let moved = self.axes.iter().zip(point).zip(&self.start.0).filter(|((_, own), start)| own != start);
        settings.extend(moved.map(|(((dial, values), &position), _)| (*dial, values[position])));
        file::named(&settings)
    }

    /// The ratio of each to the untuned time, or infinity.
    fn ratios(&mut self, batch: Vec<Named>, effort: Effort) -> Result<Vec<(f64, Named)>> {
        let tasks: Vec<Task> =
            batch.into_iter().map(|settings| Task { point: self.point, settings, effort }).collect();
        let ratio = |trial: Trial| match trial.seconds {
            Ok([untuned, own]) if trial.processor == self.state.processor => (own / untuned, trial.taken),
            other => {
                self.state.failures.push((
                    trial.taken.clone(),
                    other.err().unwrap_or("it was timed on another kind of processor".into()),
                ));
                (f64::INFINITY, trial.taken)
            }
        };
        Ok(self.evaluator.run(&tasks)?.into_iter().map(ratio).collect())
    }

    /// The settings that it has started from get a second look too, so that a later run loses nothing by bad luck.
    fn conclude(mut self, start: Named, earlier: Entry) -> Result<(Tuned, Entry)> {
        self.error.take().map_or(Ok(()), Err)?;
        self.state.is_interrupted = self.search.interrupted.load(Ordering::Relaxed);
        let mut candidates = self.state.history.clone();
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Equal times are those of the same code, for which the fewest settings will do.
        let same_code = candidates.chunk_by(|a, b| a.0 == b.0).filter(|group| group[0].0 < REALLY_FASTER[0]);
        let simplest = same_code
            .filter_map(|group| group.iter().min_by_key(|(_, named)| named.values().flatten().count()));
        let count = if self.state.is_interrupted { 1 } else { FINALISTS };
        let finalists: BTreeSet<Named> =
            simplest.take(count).map(|(_, named)| named.clone()).chain([start]).collect();
        let finalists =
            self.ratios(finalists.into_iter().filter(|named| !named.is_empty()).collect(), Effort::Final)?;
        if let Some((ratio, named)) = finalists.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            // A machine whose cores are shared changes from second to second, and so does the best schedule.
            let (mut ratios, holds) =
                (vec![ratio], |ratios: &[f64]| ratios.iter().all(|&ratio| ratio <= REALLY_FASTER[1]));
            while ratios.len() <= REPEATS && holds(&ratios) {
                let count = self.evaluator.width().min(REPEATS + 1 - ratios.len());
                ratios.extend(
                    self.ratios(vec![named.clone(); count], Effort::Final)?
                        .into_iter()
                        .map(|(ratio, _)| ratio),
                );
            }
            ratios.sort_by(f64::total_cmp);
            if holds(&ratios) && ratios[REPEATS / 2] <= REALLY_FASTER[0] {
                (self.state.speedup, self.state.settings) = (1.0 / ratios[REPEATS / 2], named);
            }
        }
        let entry = Entry {
            speedup: (self.state.speedup * 100.0).round() / 100.0,
            evaluations: earlier.evaluations.saturating_add(self.state.history.len() as u64),
            tried: Vec::from_iter(self.tried.into_iter().filter(|_| self.state.is_interrupted)).join(" "),
            settings: self.state.settings.clone(),
            ..earlier
        };
        Ok((self.state, entry))
    }
}

impl Judge for Session<'_, '_> {
    fn width(&self) -> usize {
        self.evaluator.width()
    }

    fn times(&mut self, batch: &[Point]) -> Option<Vec<f64>> {
        let room = self.search.evaluations - self.state.history.len();
        (room > 0 && Instant::now() < self.end && !self.search.interrupted.load(Ordering::Relaxed))
            .then_some(())?;
        let settings = batch.iter().map(|point| self.settings(point)).enumerate();
        let (positions, fresh): (Vec<usize>, Vec<Named>) =
            settings.filter(|(_, named)| !self.tried.contains(&hash_of(named))).take(room).unzip();
        self.tried.extend(fresh.iter().map(hash_of));
        let timed = self
            .ratios(fresh, Effort::Quick(self.state.best()))
            .map_err(|error| self.error = Some(error))
            .ok()?;
        let mut times = vec![f64::INFINITY; batch.len()];
        for (position, candidate) in positions.into_iter().zip(timed) {
            times[position] = candidate.0;
            self.state.history.push(candidate);
        }
        (self.search.progress)(&self.state);
        Some(times)
    }
}

fn hash_of(named: &Named) -> String {
    let words = named
        .iter()
        .flat_map(|(at, values)| values.iter().map(move |(knob, value)| format!("{at}.{knob}={value} ")));
    digest(&words.collect::<String>())[8..].into()
}

type Axes = (Vec<(Dial, Vec<u32>)>, (Point, Settings));

fn axes(survey: &Trial, knobs: &[Knob]) -> Result<Axes> {
    let (settings, mut axes, mut start) =
        (file::settings(&survey.taken).map_err(Error::input)?, Vec::new(), Vec::new());
    for (name, number, usual, values) in survey.offers.iter().filter(|(.., values)| values.len() > 1) {
        let dial = (file::knob(name).map_err(Error::input)?, *number);
        if knobs.is_empty() || knobs.contains(&dial.0) {
            start.push(
                values.iter().position(|value| value == settings.get(&dial).unwrap_or(usual)).unwrap_or(0),
            );
            axes.push((dial, values.clone()));
        }
    }
    Ok((axes, (start, settings)))
}
