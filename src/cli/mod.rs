//! The `nc` command: one file for each of its commands, and what they share.

mod analyze;
mod bench;
mod check;
mod compile;
mod embedded;
mod explain;
mod opt;
mod options;
mod precision;
mod ranges;
mod report;
mod run;
mod tune;

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::panic::AssertUnwindSafe;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{Error, Fault, Result};
pub use embedded::{Connect, Host, Report, bench_for, module, report};

/// Compiles numeric kernels, written as plain loops, to SIMD code
#[derive(Parser)]
#[command(name = "nc", version, after_help = "Example: nc run saxpy.nc a=2 x=1,2,3 y=10,20,30")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

/// Runs a command line, and gives its exit status.
pub fn main(words: Vec<OsString>, host: &Host) -> u8 {
    let CommandLine { command } = CommandLine::parse_from(&words);
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or(String::new(), |location| format!(" at {location}"));
        aside(
            Error::internal(format!("{}{place}", panic.payload_as_str().unwrap_or("it stopped")))
                .render(has_colour()),
        );
    }));
    match std::panic::catch_unwind(AssertUnwindSafe(|| command.run(&words, host))) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => {
            aside(error.render(has_colour()));
            if error.fault == Fault::Usage { 2 } else { 1 }
        }
        Err(_) => 1,
    }
}

/// Whether standard error does.
fn has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

#[derive(Subcommand)]
enum Command {
    /// Compile a source file to a shared library and its C header
    #[command(after_help = "Example: nc compile fir.nc --fp-model fast -o build")]
    Compile(compile::Compile),
    /// Compile a kernel in memory, call it, and print or save what it computes
    #[command(after_help = "Example: nc run saxpy.nc a=2 x=data.csv y=y.npy --save y=result.npy")]
    Run(run::Run),
    /// Show the rewrites that may change a value, and how each loop is vectorised or why not
    #[command(after_help = "Example: nc explain matmul.nc --target avx2")]
    Explain(explain::Explain),
    /// Prove a bound on the round-off error of each output, and search for the worst real one
    #[command(after_help = "Example: nc analyze triangle.nc --improve --html report.html")]
    Analyze(analyze::Analyze),
    /// Tune a kernel's precision, and report its types, its errors and its speed
    #[command(after_help = "Example: nc precision smooth.nc --sweep")]
    Precision(precision::Precision),
    /// Time a kernel, or compare its models and targets
    #[command(after_help = "Example: nc bench matmul.nc m=n=k=100:500:100 --models consistent,fast")]
    Bench(bench::Bench),
    /// Search for a faster schedule on this machine, and save it beside the source
    #[command(after_help = "Example: nc tune matmul.nc m=n=k=1000 --budget 30s")]
    Tune(tune::Tune),
    /// Offer `in` ranges for a kernel's parameters, from sample data
    #[command(after_help = "Example: nc ranges saxpy.nc x=monday.npy x=tuesday.npy")]
    Ranges(ranges::Ranges),
    /// Merge the logs of floating-point checks into a summary or a page
    #[command(after_help = "Example: nc report logs/*.json --html report.html")]
    Report(report::Report),
    /// Report the errors in a source file, and write nothing
    #[command(after_help = "Example: nc check fir.nc")]
    Check(check::Check),
    /// Run named passes on IR text
    #[command(after_help = "Example: nc compile fir.nc --emit numeric | nc opt --passes vectorise,dce")]
    Opt(opt::Opt),
    /// Print a script that completes nc's commands in a shell
    #[command(after_help = "Example: nc completions bash > ~/.local/share/bash-completion/completions/nc")]
    Completions { shell: clap_complete::Shell },
    /// Print the CMake module that has `nc_add_library`
    #[command(after_help = "Example: nc cmake > cmake/nc.cmake")]
    Cmake,
}

impl Command {
    fn run(self, words: &[OsString], host: &Host) -> Result<()> {
        match self {
            Command::Compile(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Analyze(command) => command.forms.deliver(command.report()?),
            Command::Precision(command) => command.forms.deliver(command.report()?),
            Command::Bench(command) => command.forms.deliver(command.report()?),
            Command::Tune(command) => command.forms.deliver(command.report(words, host)?),
            Command::Ranges(command) => command.run(),
            Command::Report(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Opt(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut CommandLine::command(), "nc", &mut script);
                print(|out| out.write_all(&script))
            }
            Command::Cmake => print(|out| out.write_all(include_bytes!("../../cmake/nc.cmake"))),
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
