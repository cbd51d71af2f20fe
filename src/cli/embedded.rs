//! The commands, for a program that has its own way to show their results. `words` are those of a command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use serde_json::Value;

use super::options::{CheckOptions, PrecisionOptions, ScheduleOption, SourceOptions, TargetOption};
use super::{Command, CommandLine};
use crate::{Bench, Error, Evaluator, Module, Result};

/// What a command has found, in each form.
pub struct Report {
    pub text: String,
    pub json: Value,
    pub html: String,
    /// The files that it has read.
    pub sources: Vec<PathBuf>,
}

/// Given the address of a scheduler, the words of the `nc tune`, and the files that it reads.
pub type Connect<'a> = &'a (dyn Fn(&str, &[OsString], &[PathBuf]) -> Result<Box<dyn Evaluator>> + Sync);

/// What that program lends to `nc tune`.
#[derive(Default)]
pub struct Host<'a> {
    /// It is asked after each batch. Without it, the command catches signals and shows its progress.
    pub is_interrupted: Option<&'a (dyn Fn() -> bool + Sync)>,
    pub connect: Option<Connect<'a>>,
}

fn parse<T: Parser>(words: impl IntoIterator<Item = OsString>) -> Result<T> {
    T::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        Error::usage(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
    })
}

/// For `analyze`, `precision`, `bench` and `tune`.
pub fn report(words: Vec<OsString>, host: &Host) -> Result<Report> {
    match parse::<CommandLine>(words.clone())?.command {
        Command::Analyze(command) => command.report(),
        Command::Precision(command) => command.report(),
        Command::Bench(command) => command.report(),
        Command::Tune(command) => command.report(&words, host),
        _ => Err(Error::usage("that command makes no report")),
    }
}

/// What times the candidates of an `nc tune`, with each file read from where `locate` says.
pub fn bench_for(words: Vec<OsString>, locate: &dyn Fn(&Path) -> PathBuf) -> Result<Bench> {
    let Command::Tune(command) = parse::<CommandLine>(words)?.command else {
        return Err(Error::usage("that is not `nc tune`"));
    };
    command.bench(locate)
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Load {
    file: PathBuf,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    checks: CheckOptions,
    #[command(flatten)]
    schedules: ScheduleOption,
    #[command(flatten)]
    on: TargetOption,
}

/// Compiles a file in memory, with options of `nc compile`. Also gives its warnings and notes.
pub fn module(words: Vec<OsString>) -> Result<(Module, Vec<String>)> {
    let Load { file, source, precision, checks, schedules, on: TargetOption { target } } = parse(words)?;
    crate::with_large_stack(|| {
        let mut program = source.read_with(&file, &source.options()?)?;
        let mut asides =
            Vec::from_iter(program.warnings().map(|warnings| warnings.render_as_warnings(false)));
        precision.tune(&mut program, &target)?;
        checks.add(&mut program, false, &target)?;
        asides.extend(schedules.take_up(&mut program, &target));
        Ok((Module::new(program, &target)?, asides))
    })
}
