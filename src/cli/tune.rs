//! `nc tune`

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::bench::Driver;
use crate::{Bench, Error, Input, Knob, Method, Program, Result, Search, Tuned};
use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::options::{
    PrecisionOptions, ReportOptions, SourceOptions, TargetOption, duration, input, kernel_and_rest, one_of,
};
use super::{Host, Report};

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
    /// Time the candidates on the workers of this Dask scheduler
    #[arg(long, value_name = "ADDRESS")]
    scheduler: Option<String>,
    #[command(flatten)]
    pub forms: ReportOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Tune {
    pub fn report(&self, words: &[OsString], host: &Host) -> Result<Report> {
        let ((program, inputs), target) = (self.read(&Path::to_owned)?, &self.on.target);
        let mut evaluator = match (&self.scheduler, host.connect) {
            (None, _) => Box::new(Bench::new(&program, target, &inputs)?),
            (Some(address), Some(connect)) => connect(
                address,
                words,
                &[program.source_paths(), Driver::new(&program, &inputs)?.files()].concat(),
            )?,
            (Some(_), None) => {
                return Err(Error::usage("`--scheduler` needs the `nc` command of the Python package")
                    .help("pip install 'nc-compiler[dask]'"));
            }
        };
        // A second signal ends nc at once.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM].into_iter().filter(|_| host.is_interrupted.is_none()) {
            signal_hook::flag::register_conditional_default(signal, interrupted.clone())
                .map_err(Error::internal)?;
            signal_hook::flag::register(signal, interrupted.clone()).map_err(Error::internal)?;
        }
        let (is_live, mut shown) = (io::stderr().is_terminal(), None::<Instant>);
        let mut progress = |state: &Tuned| {
            interrupted.fetch_or(host.is_interrupted.is_some_and(|ask| ask()), Ordering::Relaxed);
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
            knobs: self.knobs.clone(),
            interrupted: &interrupted,
            progress: &mut progress,
        };
        let run = program.tune(target, &inputs, search, &mut *evaluator);
        if is_live {
            super::aside("");
        }
        run.map(|run| Report {
            text: run.to_string(),
            json: run.json(),
            html: run.html(),
            sources: program.source_paths(),
        })
    }

    pub fn bench(&self, locate: &dyn Fn(&Path) -> PathBuf) -> Result<Bench> {
        let (program, inputs) = self.read(locate)?;
        Bench::new(&program, &self.on.target, &inputs)
    }

    fn read(&self, locate: &dyn Fn(&Path) -> PathBuf) -> Result<(Program, Vec<(String, Input)>)> {
        let (kernel, assignments) = kernel_and_rest(&self.arguments);
        let inputs =
            assignments.iter().map(|text| input(text).map(|(name, input)| (name, input.located(locate))));
        let (inputs, mut program) = (inputs.collect::<Result<_>>()?, self.source.read(&locate(&self.file))?);
        program.keep_only(kernel)?;
        self.precision.tune(&mut program, &self.on.target)?;
        Ok((program, inputs))
    }
}
