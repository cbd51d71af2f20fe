//! Compares every target with the interpreter on random programs. `docs/testing.md` is the manual.

mod calls;
mod campaign;
mod checks;
mod choices;
mod generate;
mod shrink;
mod soundness;
#[cfg(test)]
mod tests;
mod totals;
mod trial;

use std::ops::Range;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use clap::Parser;
use nc::Target;

use campaign::Campaign;

const DEFAULT_COUNT: u64 = 1000;

/// A library with threads stays loaded, so a process that tried many more programs would run out of mappings.
const BATCH: u64 = 10_000;

/// Compares nc's targets with its interpreter on random programs, and shrinks those that fail
#[derive(Parser)]
#[command(args_override_self = true)]
struct Options {
    /// The seed of the first program; each later one has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try [default: 1000, or with --seconds no limit]
    #[arg(long)]
    count: Option<u64>,
    /// Start no program after this long
    #[arg(long)]
    seconds: Option<u64>,
    /// The targets, with commas between them [default: all that can run here]
    #[arg(long, value_delimiter = ',', value_parser = runnable_target)]
    targets: Vec<Target>,
    /// How many programs to try at once [default: one for each processor]
    #[arg(long)]
    threads: Option<std::num::NonZero<usize>>,
    /// Start no program once this many have failed
    #[arg(long)]
    max_failures: Option<usize>,
    /// Write only programs that are one loop nest
    #[arg(long)]
    nests: bool,
    /// Compare the events that floating-point checks find
    #[arg(long, conflicts_with = "bounds")]
    fp_check: bool,
    /// Do that for the kernels of these files, with one odd number among their inputs
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "fp_check")]
    plant: Vec<std::path::PathBuf>,
    /// Try the bounds of `nc analyze` instead, on one thread
    #[arg(long, conflicts_with_all = ["nests", "threads", "max_failures"])]
    bounds: bool,
    /// With --bounds: give each program random budgets, and tune its precision
    #[arg(long, requires = "bounds")]
    tune_precision: bool,
    /// Print the programs, and do not try them
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    // SAFETY: no other thread has started. Without this, each checked library would leave a log behind.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("NC_FP_CHECK_DIR", "");
    }
    let count = options.count.unwrap_or(if options.seconds.is_some() { u64::MAX } else { DEFAULT_COUNT });
    let seeds = options.seed..options.seed.saturating_add(count);
    if options.print {
        let source = |seed| {
            if options.bounds {
                soundness::source(seed)
            } else {
                generate::seeded(seed, options.nests).source
            }
        };
        seeds.for_each(|seed| println!("// seed {seed}\n{}", source(seed)));
        return ExitCode::SUCCESS;
    }
    if count > BATCH && options.plant.is_empty() {
        return in_batches(seeds, &options);
    }
    let mut campaign = Campaign::new(seeds, options.targets);
    campaign.duration = options.seconds.map_or(campaign.duration, Duration::from_secs);
    campaign.threads = options.threads.map_or(campaign.threads, usize::from);
    campaign.max_failures = options.max_failures.unwrap_or(campaign.max_failures);
    (campaign.only_nests, campaign.checks_floats) = (options.nests, options.fp_check);
    // Shrinking repeats a panic hundreds of times, and the report gives its message.
    std::panic::set_hook(Box::new(|_| {}));
    if !options.plant.is_empty() {
        return plant(&options.plant, &campaign);
    } else if options.bounds {
        let Campaign { seeds, targets, duration, .. } = campaign;
        let tally = nc::with_large_stack(|| {
            soundness::run(seeds, nc::FpModel::NAMED.len(), options.tune_precision, &targets, duration)
        });
        println!("{tally}");
        return if tally.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let totals = campaign.run();
    println!("{totals}");
    if totals.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs this command again for each batch of seeds.
fn in_batches(seeds: Range<u64>, options: &Options) -> ExitCode {
    let (start, mut status) = (Instant::now(), ExitCode::SUCCESS);
    for first in seeds.clone().step_by(BATCH as usize) {
        let left = options.seconds.map(|seconds| seconds.saturating_sub(start.elapsed().as_secs()));
        if left == Some(0) || status == ExitCode::FAILURE && options.max_failures.is_some() {
            break;
        }
        let mut batch = Command::new(std::env::current_exe().expect("this program has a path"));
        batch.args(std::env::args_os().skip(1));
        batch.args([format!("--seed={first}"), format!("--count={}", BATCH.min(seeds.end - first))]);
        batch.args(left.map(|left| format!("--seconds={left}")));
        if !batch.status().expect("this program can run").success() {
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn runnable_target(name: &str) -> Result<Target, String> {
    let target =
        nc::target(name).ok_or_else(|| format!("the targets are {}", nc::TARGET_NAMES.join(", ")))?;
    nc_testing::Processor::for_target(&target).map(|_| target).ok_or_else(|| "it cannot run here".into())
}

fn plant(files: &[std::path::PathBuf], campaign: &Campaign) -> ExitCode {
    let (mut coverage, mut status) = (totals::Coverage::default(), ExitCode::SUCCESS);
    for file in files {
        let sweep = || checks::sweep(file, &campaign.targets, campaign.seeds.start, &mut coverage);
        if let Err(problem) = nc_testing::catch_panic(sweep) {
            println!("FAILED {}: {problem}", file.display());
            status = ExitCode::FAILURE;
        }
    }
    println!("kernels with a rehearsal: {}\ncalls with events: {}", coverage.rehearsed, coverage.eventful);
    status
}
