//! `nc check`

use std::path::PathBuf;

use clap::Args;
use nc::{Program, Result};

use super::options::SourceOptions;

#[derive(Args)]
pub struct Check {
    /// The source file
    file: PathBuf,
    #[command(flatten)]
    source: SourceOptions,
}

impl Check {
    pub fn run(self) -> Result<()> {
        Program::read(&self.file, &self.source.options()?).map(drop)
    }
}
