//! `nc check`

use std::path::PathBuf;

use crate::{Result, pipeline};
use clap::Args;

use super::options::{PrecisionOptions, SourceOptions, TargetOption};

#[derive(Args)]
pub struct Check {
    /// The source file
    file: PathBuf,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    precision: PrecisionOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let mut program = self.source.read(&self.file)?;
        self.precision.tune(&mut program, &self.on.target)?;
        program.prove(pipeline::PASSES, &self.on.target)
    }
}
