//! The `nc` command. The work is done by the library; this turns its results into text and a status.

mod commands;

use std::io::{self, IsTerminal, Write};
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;

use clap::Parser;
use nc::{Error, Fault};

use commands::Command;

/// Compiles numeric kernels, written as plain loops, to SIMD code
#[derive(Parser)]
#[command(name = "nc", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let CommandLine { command } = CommandLine::parse();
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or(String::new(), |location| format!(" at {location}"));
        report(&Error::internal(format!("{}{place}", panic.payload_as_str().unwrap_or("it stopped"))));
    }));
    match std::panic::catch_unwind(AssertUnwindSafe(|| command.run())) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            report(&error);
            ExitCode::from(if error.fault == Fault::Usage { 2 } else { 1 })
        }
        Err(_) => ExitCode::FAILURE,
    }
}

fn report(error: &Error) {
    // If even this fails, the exit status is all that is left to say.
    let _ = writeln!(io::stderr(), "{}", error.render(has_colour()));
}

/// Whether standard error does.
fn has_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
