//! The options that several commands take.

use std::io::{self, Write};
use std::time::Duration;

use clap::Args;
use nc::{FpModel, Options, Pass, Program, Result, Target};

/// What decides the meaning of a source file.
#[derive(Args)]
pub struct SourceOptions {
    /// What may change floating-point results: consistent (nothing) or fast (fusing and reordering)
    #[arg(long, value_name = "MODEL", default_value = "consistent", value_parser = fp_model)]
    #[arg(overrides_with = "fp_model")]
    fp_model: FpModel,
    /// Override a `const`
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = assignment)]
    defines: Vec<(String, String)>,
}

/// How to run the passes.
#[derive(Args)]
pub struct PassOptions {
    /// The instruction set: native, sse2, sse4, avx2, avx512, neon, or x86-64 for every x86 level in one
    #[arg(long, default_value = "native", value_parser = target, overrides_with = "target")]
    pub target: Target,
    /// Report on standard error how long each pass takes
    #[arg(long)]
    time_passes: bool,
}

impl SourceOptions {
    pub fn options(self) -> Options {
        Options { fp_model: self.fp_model, defines: self.defines }
    }
}

impl PassOptions {
    pub fn run(&self, program: &mut Program, passes: &[Pass]) -> Result<()> {
        let mut total = Duration::ZERO;
        let show = |name: &str, time: Duration| {
            if self.time_passes {
                // The times are an aside, so a closed pipe does not stop the compile.
                let _ = writeln!(io::stderr(), "{name:<14}{:>10.3} ms", time.as_secs_f64() * 1e3);
            }
        };
        program.run_observed(passes, &self.target, |pass, _, time| {
            total += time;
            show(pass.name, time);
        })?;
        show("total", total);
        Ok(())
    }
}

/// The message for a value that is none of `known`.
pub fn refusal(known: &[&str]) -> String {
    format!("choose from {}", known.join(", "))
}

pub fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

fn fp_model(name: &str) -> std::result::Result<FpModel, String> {
    FpModel::from_name(name).ok_or_else(|| refusal(&FpModel::NAMED.map(|(_, name)| name)))
}

fn target(name: &str) -> std::result::Result<Target, String> {
    nc::target(name).ok_or_else(|| refusal(&nc::TARGET_NAMES))
}
