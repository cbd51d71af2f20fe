//! `nc analyze`

use std::path::PathBuf;

use crate::{Result, SEARCH_WORK};
use clap::Args;

use super::Report;
use super::options::{PrecisionOptions, ReportOptions, SourceOptions, TargetOption};

#[derive(Args)]
pub struct Analyze {
    /// The source file
    file: PathBuf,
    /// The kernel to analyse; the default is all of them
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    pub forms: ReportOptions,
    /// Give only the bounds, and do not run the code to look for its worst error
    #[arg(long)]
    no_search: bool,
    /// How hard to search each kernel; 100 takes up to a second
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..), conflicts_with = "no_search")]
    search_effort: u32,
    /// Search for forms of the formulas that have less round-off, and print them as source
    #[arg(long, conflicts_with = "tune_precision")]
    improve: bool,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Analyze {
    pub fn report(&self) -> Result<Report> {
        let mut program = self.source.read(&self.file)?;
        if let Some(name) = &self.kernel {
            program.keep_only(Some(name))?;
        }
        self.precision.tune(&mut program, &self.on.target)?;
        let mut analyses = program.analyse(&self.on.target)?;
        for analysis in analyses.iter_mut().filter(|_| !self.no_search) {
            analysis.findings =
                Some(program.search(analysis, SEARCH_WORK / 100 * u64::from(self.search_effort))?);
        }
        for analysis in analyses.iter_mut().filter(|_| self.improve) {
            analysis.improvements = Some(program.improve(analysis));
        }
        let text = analyses.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n");
        Ok(Report {
            text,
            json: crate::json(&analyses),
            html: crate::html(&analyses),
            sources: program.source_paths(),
        })
    }
}
