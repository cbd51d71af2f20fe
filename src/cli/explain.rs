//! `nc explain`

use std::path::PathBuf;

use crate::Result;
use clap::Args;

use super::options::{PermuteOption, PrecisionOptions, ScheduleOption, SourceOptions, TargetOption};

#[derive(Args)]
pub struct Explain {
    /// The source file
    file: PathBuf,
    /// The kernel to explain; the default is all of them
    kernel: Option<String>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    schedules: ScheduleOption,
    #[command(flatten)]
    on: TargetOption,
    #[command(flatten)]
    permutes: PermuteOption,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let mut program = self.source.read(&self.file)?;
        if let Some(name) = &self.kernel {
            program.keep_only(Some(name))?;
        }
        self.precision.tune(&mut program, &self.on.target)?;
        self.schedules.apply(&mut program, &self.on.target);
        let reports: Vec<String> = program
            .explain_with(&self.on.target, !self.permutes.no_permute_opt)?
            .iter()
            .map(ToString::to_string)
            .collect();
        super::print(|out| out.write_all(reports.join("\n\n").as_bytes()))
    }
}
