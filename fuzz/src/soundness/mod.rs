//! Tries the bounds of `nc analyze` on random programs: no error that a search finds may exceed them.

mod budgets;
mod formulas;
mod kernels;

use std::fmt;
use std::ops::Range;
use std::time::{Duration, Instant};

use nc::{Analysis, Findings, FpModel, Measure, Options, Program, Target};
use nc_testing::catch_panic;

use crate::choices::Choices;
use crate::shrink::smallest;
use crate::totals::Share;
use budgets::Budgets;

/// A hundredth of what `nc analyze` spends.
const SEARCH_WORK: u64 = nc::SEARCH_WORK / 100;

/// What the reference itself may be off by, as a part of the exact value.
const REFERENCE_ERROR: f64 = 1e-23;

const MOST_SHRINKING_TRIALS: usize = 150;

/// How one program is compiled.
#[derive(Clone)]
pub struct Setting {
    pub model: FpModel,
    pub ftz: bool,
    pub target: Target,
    pub tuning: Option<Budgets>,
}

#[derive(Default)]
pub struct Tally {
    pub programs: usize,
    pub compilations: usize,
    pub calls: usize,
    /// Of the outputs.
    pub bounded: Share,
    pub relatively_bounded: Share,
    /// Of the positive absolute bounds, those that the search came within a factor of ten of.
    pub approached: Share,
    /// Of the compilations with a budget, those in which some type or math function has changed.
    pub tuned: Share,
    pub failed: Vec<u64>,
}

pub fn source(seed: u64) -> String {
    kernels::generate(Choices::seeded(seed)).source
}

/// Compiles the program of each seed under this many of the models, and prints each failure, shrunk.
/// The models, the targets and flushing take turns. If `tunes`, each time has random budgets too.
pub fn run(seeds: Range<u64>, models: usize, tunes: bool, targets: &[Target], duration: Duration) -> Tally {
    let (start, mut tally) = (Instant::now(), Tally::default());
    for seed in seeds.take_while(|_| start.elapsed() < duration) {
        let (program, mut random) =
            (kernels::generate(Choices::seeded(seed)), fastrand::Rng::with_seed(!seed));
        tally.programs += 1;
        let failure = (0..models).find_map(|turn| {
            let (model, _) =
                FpModel::NAMED[(seed as usize % FpModel::NAMED.len() + turn) % FpModel::NAMED.len()];
            let target = targets[random.usize(..targets.len())].clone();
            let setting = Setting {
                model,
                ftz: random.u8(..4) == 0,
                target,
                tuning: tunes.then(|| Budgets::draw(&mut random)),
            };
            trial(&program.source, &setting, &mut tally).err().map(|problem| (setting, problem))
        });
        let Some((setting, mut problem)) = failure else { continue };
        let (kind, mut trials) = (problem.split(':').next().map(String::from), 0..MOST_SHRINKING_TRIALS);
        let smaller = smallest(program, kernels::generate, |candidate| {
            let found =
                trials.next().and_then(|_| trial(&candidate.source, &setting, &mut Tally::default()).err());
            let alike = found.filter(|found| found.split(':').next() == kind.as_deref());
            alike.map(|found| problem = found).is_some()
        });
        println!("FAILED seed {seed} with {setting}: {problem}\n{}", smaller.source);
        tally.failed.push(seed);
    }
    tally
}

/// The error starts with its kind, and a colon.
pub fn trial(source: &str, setting: &Setting, tally: &mut Tally) -> Result<(), String> {
    let options = Options { fp_model: setting.model, ftz: setting.ftz, ..Options::default() };
    let read = |source: &str| -> nc::Result<(Program, Analysis)> {
        let mut program = Program::from_source("random.nc".as_ref(), source, &options)?;
        program.verify_each = setting.tuning.is_some();
        program.analyse(&setting.target).map(|mut all| (program, all.swap_remove(0)))
    };
    let mut analyse = || -> nc::Result<Option<(Analysis, Findings)>> {
        let (mut program, mut written) = read(source)?;
        let mut analysis = written.clone();
        if let Some(budgets) = &setting.tuning {
            (program, written) = read(&budgets.stated_in(source, &written))?;
            let Some(tuned) = budgets.tune(&mut program, &setting.target)? else { return Ok(None) };
            analysis = tuned;
            tally.tuned.count(analysis.kernel.to_string() != written.kernel.to_string());
        }
        program.search(&written, SEARCH_WORK).map(|findings| Some((analysis, findings)))
    };
    let found = catch_panic(|| analyse().map_err(|error| format!("refused: {error}")))?;
    let Some((analysis, findings)) = found else { return Ok(()) };
    tally.compilations += 1;
    tally.calls += findings.calls;
    for (output, found) in analysis.report.outputs.iter().zip(&findings.outputs) {
        let breach = |kind: &str, claim: String, witness: &nc::Witness| {
            let nc::Witness { error, lane, computed, exact, .. } = witness;
            let (name, inputs) =
                (&output.name, witness.command_line(&nc::as_written(&analysis.kernel.signature), 600));
            Err(format!(
                "{kind}: {claim}, but {name}[{lane}] is {computed:e} for {exact:e}, off by {error:e}\n{inputs}"
            ))
        };
        tally.bounded.count(output.absolute.is_some());
        tally.relatively_bounded.count(output.relative.is_some());
        for (measure, worst) in Measure::ALL.into_iter().zip(&found.worst) {
            let Some((bound, worst)) = measure.bound(output).zip(worst.as_ref()) else { continue };
            let unit = if measure == Measure::Absolute { worst.exact.abs().min(f64::MAX) } else { 1.0 };
            if worst.error > bound.next_up() + REFERENCE_ERROR * unit {
                return breach(measure.name(), format!("the bound is {bound:e}"), worst);
            } else if measure == Measure::Absolute && bound > 0.0 {
                tally.approached.count(worst.error * 10.0 >= bound);
            }
        }
        if let Some((promise, worst)) =
            analysis.promise(output).zip(found.worst[Measure::Absolute as usize].as_ref())
            && worst.error > promise.absolute.next_up() + REFERENCE_ERROR * worst.exact.abs()
        {
            return breach("budget", format!("the budget is {:e}", promise.absolute), worst);
        }
        let [low, high] = output.range;
        let is_outside =
            |value: f64| value < low || value > high || value.is_nan() && output.absolute.is_some();
        // With no bound, the range speaks only of the exact values.
        let [computed, exact] = found.ends.each_ref().map(|ends| ends.iter().flatten());
        let mut outside = computed
            .filter(|end| output.absolute.is_some() && is_outside(end.computed))
            .chain(exact.filter(|end| is_outside(end.exact)));
        if let Some(end) = outside.next() {
            return breach("range", format!("the range is {low:e}..={high:e}"), end);
        }
    }
    Ok(())
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "--fp-model {} --target {}{}",
            self.model,
            self.target.name,
            if self.ftz { " --ftz" } else { "" }
        )?;
        self.tuning.iter().try_for_each(|budgets| write!(out, " and {budgets:?}"))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Tally { programs, compilations, calls, bounded, relatively_bounded, approached, tuned, failed } =
            self;
        writeln!(
            out,
            "{programs} programs, {compilations} compilations, {calls} calls; failed seeds: {failed:?}"
        )?;
        writeln!(
            out,
            "outputs with an absolute bound: {bounded}, and with a relative one: {relatively_bounded}"
        )?;
        writeln!(out, "absolute bounds within ten times the error found: {approached}")?;
        write!(out, "kernels with a budget that tuning has changed: {tuned}")
    }
}
