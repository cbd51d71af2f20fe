//! `nc ranges`

use std::path::PathBuf;

use crate::{Error, Result, SampleRange};
use clap::Args;

use super::options::{SourceOptions, input, kernel_and_rest};

#[derive(Args)]
#[command(override_usage = "nc ranges [OPTIONS] <FILE> [KERNEL] <NAME=DATA>...")]
pub struct Ranges {
    /// The source file
    file: PathBuf,
    /// The kernel, if the file has several, and samples of its parameters: x=monday.npy x=tuesday.npy gain=0.5,2
    #[arg(value_name = "NAME=DATA", required = true)]
    arguments: Vec<String>,
    #[command(flatten)]
    source: SourceOptions,
}

impl Ranges {
    pub fn run(self) -> Result<()> {
        let (kernel, samples) = kernel_and_rest(&self.arguments);
        let inputs = samples.iter().map(|text| input(text)).collect::<Result<Vec<_>>>()?;
        if inputs.is_empty() {
            return Err(Error::usage("no sample data is given").help("add `NAME=FILE.npy`"));
        }
        let ranges = SampleRange::of(&self.source.read(&self.file)?.keep_only(kernel)?, &inputs)?;
        super::print(|out| ranges.iter().try_for_each(|range| writeln!(out, "{range}")))
    }
}
