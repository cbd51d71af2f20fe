//! `nc precision`

use std::path::PathBuf;

use crate::{Error, Palette, Request, Result, SEARCH_WORK};
use clap::Args;

use super::Report;
use super::options::{
    PrecisionOptions, ReportOptions, SourceOptions, TargetOption, assignment, kernel_and_rest,
};

#[derive(Args)]
#[command(override_usage = "nc precision [OPTIONS] <FILE> [KERNEL] [SIZE=VALUE]...")]
pub struct Precision {
    /// The source file
    file: PathBuf,
    /// The kernel, if the file has several, and the sizes at which to time it: n=10000
    #[arg(value_name = "SIZE=VALUE")]
    arguments: Vec<String>,
    /// Also tune and time it for budgets from 1e-14 to 1e-1 of each output's range
    #[arg(long)]
    sweep: bool,
    #[command(flatten)]
    pub forms: ReportOptions,
    /// How hard to search for the worst error; 100 takes up to a second
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    search_effort: u32,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Precision {
    pub fn report(&self) -> Result<Report> {
        let (kernel, sizes) = kernel_and_rest(&self.arguments);
        let size = |text: &String| {
            let size = assignment(text).ok().and_then(|(name, value)| {
                Some((name, value.replace('_', "").parse().ok().filter(|&size: &i64| size >= 0)?))
            });
            size.ok_or_else(|| Error::usage(format!("expected a size such as `n=1000`, found `{text}`")))
        };
        let (sizes, target) = (sizes.iter().map(size).collect::<Result<Vec<_>>>()?, &self.on.target);
        let mut program = self.source.read(&self.file)?;
        program.keep_only(kernel)?;
        let request = Request {
            palette: self.precision.tune_precision.unwrap_or(Palette::Mixed),
            weight: self.precision.precision_weight,
        };
        let mut tuning = program.report_tuning(
            request,
            target,
            &sizes,
            SEARCH_WORK / 100 * u64::from(self.search_effort),
        )?;
        tuning.sweep = self.sweep.then(|| program.sweep(request, target, &sizes)).transpose()?;
        Ok(Report {
            text: tuning.to_string(),
            json: tuning.json(),
            html: tuning.html(),
            sources: program.source_paths(),
        })
    }
}
