//! `nc check`

use std::path::PathBuf;

use clap::Args;
use nc::{Program, Result, pipeline};

use super::options::{SourceOptions, TargetOption};

#[derive(Args)]
pub struct Check {
    /// The source file
    file: PathBuf,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Check {
    pub fn run(self) -> Result<()> {
        Program::read(&self.file, &self.source.options()?)?.prove(pipeline::PASSES, &self.on.target)
    }
}
