//! `nc check`

use std::path::PathBuf;

use clap::Args;
use nc::{Result, pipeline};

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
        self.source.read(&self.file)?.prove(pipeline::PASSES, &self.on.target)
    }
}
