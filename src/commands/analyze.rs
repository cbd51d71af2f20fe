//! `nc analyze`

use std::path::PathBuf;

use clap::Args;
use nc::Result;

use super::options::{SourceOptions, TargetOption};

#[derive(Args)]
pub struct Analyze {
    /// The source file
    file: PathBuf,
    /// The kernel to analyse; the default is all of them
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    on: TargetOption,
}

impl Analyze {
    pub fn run(self) -> Result<()> {
        let mut program = self.source.read(&self.file)?;
        if let Some(name) = &self.kernel {
            program.keep_only(Some(name))?;
        }
        let analyses = program.analyse(&self.on.target)?;
        let text = match self.json {
            true => format!("{}\n", nc::json(&analyses)),
            false => analyses.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"),
        };
        super::print(|out| out.write_all(text.as_bytes()))
    }
}
