//! `nc opt`

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Error, Pass, Program, Result, pipeline};
use clap::Args;

use super::options::{PassOptions, refusal};

#[derive(Args)]
pub struct Opt {
    /// IR text, as `nc compile --emit` prints it, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The passes to run, in order. With none, the IR is only verified and printed
    #[arg(long = "passes", value_name = "A,B,C", value_delimiter = ',', value_parser = pass)]
    chosen: Vec<Pass>,
    /// List the passes, in the order in which `nc compile` first runs them
    #[arg(long, exclusive = true)]
    list: bool,
    #[command(flatten)]
    passes: PassOptions,
}

fn pass(name: &str) -> std::result::Result<Pass, String> {
    let names: Vec<&str> = pipeline::distinct().map(|pass| pass.name).collect();
    pipeline::distinct().find(|pass| pass.name == name).ok_or_else(|| refusal(&names))
}

impl Opt {
    pub fn run(self) -> Result<()> {
        if self.list {
            return super::print(|out| {
                pipeline::distinct().try_for_each(|pass| writeln!(out, "{:<14}{}", pass.name, pass.summary))
            });
        }
        let (path, text) = if self.file == Path::new("-") {
            (Path::new("<stdin>"), io::read_to_string(io::stdin()))
        } else {
            (self.file.as_path(), fs::read_to_string(&self.file))
        };
        let text = text.map_err(|cause| Error::file("read", path, cause))?;
        let mut program = Program::from_ir(path, &text)?;
        self.passes.run(&mut program, &self.chosen)?;
        super::print(|out| out.write_all(program.text().as_bytes()))
    }
}
