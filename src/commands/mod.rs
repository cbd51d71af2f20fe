//! One file for each command, and what they share.

mod analyze;
mod bench;
mod check;
mod compile;
mod explain;
mod opt;
mod options;
mod precision;
mod ranges;
mod report;
mod run;
mod tune;

use std::io::{self, BufWriter, Write};

use clap::Subcommand;
use nc::{Error, Result};

#[derive(Subcommand)]
pub enum Command {
    /// Compile a source file to a shared library and its C header
    Compile(compile::Compile),
    /// Compile a kernel in memory, call it, and print or save what it computes
    Run(run::Run),
    /// Show the rewrites that may change a value, and how each loop is vectorised or why not
    Explain(explain::Explain),
    /// Prove a bound on the round-off error of each output, and search for the worst real one
    Analyze(analyze::Analyze),
    /// Tune a kernel's precision, and report its types, its errors and its speed
    Precision(precision::Precision),
    /// Time a kernel, or compare its models and targets
    Bench(bench::Bench),
    /// Search for a faster schedule on this machine, and save it beside the source
    Tune(tune::Tune),
    /// Offer `in` ranges for a kernel's parameters, from sample data
    Ranges(ranges::Ranges),
    /// Merge the logs of floating-point checks into a summary or a page
    Report(report::Report),
    /// Report the errors in a source file, and write nothing
    Check(check::Check),
    /// Run named passes on IR text
    Opt(opt::Opt),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Command::Compile(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Analyze(command) => command.run(),
            Command::Precision(command) => command.run(),
            Command::Bench(command) => command.run(),
            Command::Tune(command) => command.run(),
            Command::Ranges(command) => command.run(),
            Command::Report(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Opt(command) => command.run(),
        }
    }
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::input(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error. A closed pipe does not stop the command.
fn aside(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
