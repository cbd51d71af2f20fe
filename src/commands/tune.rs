//! `nc tune`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use clap::Args;
use nc::{Error, Knob, Method, Result, Search, Tuned};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::options::{
    PrecisionOptions, ReportOptions, SourceOptions, TargetOption, duration, input, kernel_and_rest, one_of,
};

#[derive(Args)]
#[command(override_usage = "nc tune [OPTIONS] <FILE> [KERNEL] [NAME=VALUE]...")]
pub struct Tune {
    /// The source file
    file: PathBuf,
    /// The kernel, if the file has several, and its sizes and inputs, as for `nc bench`
    #[arg(value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// How to search: orthogonal, simplex, genetic, random or exhaustive
    #[arg(long, value_name = "METHOD", default_value = "orthogonal", value_parser = |name: &str| one_of(Method::NAMED, name))]
    search: Method,
    /// How long to take, for all sizes together
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration)]
    budget: Duration,
    /// The most schedules to try at each size
    #[arg(long, value_name = "COUNT")]
    evaluations: Option<usize>,
    /// For the random choices of the search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Turn only these knobs, such as rows,vectors
    #[arg(long, value_delimiter = ',', value_parser = |name: &str| one_of(Knob::ALL.iter().map(|&knob| (knob.name(), knob)), name))]
    knobs: Vec<Knob>,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Tune {
    pub fn run(self) -> Result<()> {
        let (kernel, assignments) = kernel_and_rest(&self.arguments);
        let inputs = assignments.iter().map(|text| input(text)).collect::<Result<Vec<_>>>()?;
        let (mut program, target) = (self.source.read(&self.file)?, &self.on.target);
        program.keep_only(kernel)?;
        self.precision.tune(&mut program, target)?;
        let mut bench = nc::Bench::new(&program, target, &inputs)?;

        // A second signal ends nc at once.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, interrupted.clone())
                .map_err(Error::internal)?;
            signal_hook::flag::register(signal, interrupted.clone()).map_err(Error::internal)?;
        }
        let (is_live, mut shown) = (io::stderr().is_terminal(), None::<Instant>);
        let mut progress = |state: &Tuned| {
            if is_live {
                let _ = write!(io::stderr(), "\r{state}\x1b[K");
            } else if shown.is_none_or(|shown| shown.elapsed() > Duration::from_secs(5)) {
                super::aside(state);
                shown = Some(Instant::now());
            }
        };
        let search = Search {
            method: self.search,
            budget: self.budget,
            evaluations: self.evaluations.unwrap_or(usize::MAX),
            seed: self.seed,
            knobs: self.knobs,
            interrupted: &interrupted,
            progress: &mut progress,
        };
        let run = program.tune(target, &inputs, search, &mut bench);
        if is_live {
            super::aside("");
        }
        run.and_then(|run| self.report.deliver(program.source_paths(), &run, || run.json(), || run.html()))
    }
}
