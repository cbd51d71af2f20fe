//! The `nc` command.

fn main() -> std::process::ExitCode {
    nc::cli::main(std::env::args_os().collect(), &nc::cli::Host::default()).into()
}
