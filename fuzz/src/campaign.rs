//! Tries a range of seeds on several threads, and reports each failure as it comes.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use nc::Target;

use crate::generate::seeded;
use crate::shrink::shrink;
use crate::totals::Totals;
use crate::trial::{Effort, trial};

/// A thousand times what a program should take.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Campaign {
    pub seeds: Range<u64>,
    pub targets: Vec<Target>,
    pub duration: Duration,
    pub threads: usize,
    pub max_failures: usize,
    pub only_nests: bool,
    /// Whether to compare what floating-point checks find.
    pub checks_floats: bool,
}

impl Campaign {
    /// With no targets, it takes all that can run here.
    pub fn new(seeds: Range<u64>, targets: Vec<Target>) -> Campaign {
        Campaign {
            seeds,
            targets: if targets.is_empty() {
                nc_testing::targets()
            } else {
                targets.into_iter().map(nc_testing::eager_for_threads).collect()
            },
            duration: Duration::MAX,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            max_failures: usize::MAX,
            only_nests: false,
            checks_floats: false,
        }
    }

    pub fn run(&self) -> Totals {
        let start = Instant::now();
        let (seeds, totals) = (Mutex::new(self.seeds.clone()), Mutex::new(Totals::default()));
        let next = || {
            let goes_on =
                start.elapsed() < self.duration && totals.lock().unwrap().failed.len() < self.max_failures;
            seeds.lock().unwrap().next().filter(|_| goes_on)
        };
        let work = || std::iter::from_fn(next).for_each(|seed| self.try_seed(seed, &totals));
        std::thread::scope(|scope| {
            for _ in 0..self.threads {
                scope.spawn(|| nc::with_large_stack(work));
            }
        });
        let targets = self.targets.iter().map(|target| target.name).collect();
        Totals { targets, time: start.elapsed(), ..totals.into_inner().unwrap() }
    }

    fn try_seed(&self, seed: u64, totals: &Mutex<Totals>) {
        let program = seeded(seed, self.only_nests);
        let trial = if self.checks_floats { crate::checks::trial } else { trial };
        let result = watch(seed, || trial(&program, &self.targets, Effort::Quick));
        totals.lock().unwrap().add(seed, &result);
        if let Err(failure) = result {
            let (program, failure) = shrink(program, failure, trial);
            println!("FAILED seed {seed}{failure}\n{}", program.source);
        }
    }
}

/// Names the seed if its work seems endless. Nothing can stop a thread, so the others go on without it.
fn watch<T>(seed: u64, work: impl FnOnce() -> T) -> T {
    let (finished, wait) = channel::<()>();
    std::thread::spawn(move || {
        if wait.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            eprintln!("seed {seed} has taken {PATIENCE:?}, so the compiler may be in an endless loop");
        }
    });
    let result = work();
    drop(finished);
    result
}
