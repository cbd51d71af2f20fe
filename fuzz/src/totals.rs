//! What a campaign found, and how much its programs put to the test.

use std::fmt;
use std::time::Duration;

use crate::trial::Failure;

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub part: usize,
    pub whole: usize,
}

impl Share {
    pub fn count(&mut self, is_part: bool) {
        self.add(Share { part: is_part.into(), whole: 1 });
    }

    fn add(&mut self, other: Share) {
        *self = Share { part: self.part + other.part, whole: self.whole + other.whole };
    }

    pub fn percent(self) -> usize {
        100 * self.part / self.whole.max(1)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}% of {}", self.percent(), self.whole)
    }
}

#[derive(Default)]
pub struct Coverage {
    /// Of the calls, those that return 0, so that their outputs are compared.
    pub successes: Share,
    /// Of the innermost loops on one target for each program, those that run in lanes.
    pub vectorised: Share,
    /// Of the compilations, those in which the iterations of a loop overlap.
    pub overlapped: Share,
    /// Of the programs, those in which that target packs straight-line code.
    pub packed: Share,
    /// Of the programs, those in which it shares a loop among threads.
    pub threaded: Share,
    /// Of the compilations, those in which a nest is rescheduled, and those in which one is cut into blocks.
    pub rescheduled: Share,
    pub blocked: Share,
    /// Of the front end's arithmetic on floats and narrow integers, that on which an output depends.
    pub live: Share,
    /// Of the compilations with floating-point checks, those with a rehearsal, and of their calls those with events.
    pub rehearsed: Share,
    pub eventful: Share,
}

#[derive(Default)]
pub struct Totals {
    pub targets: Vec<&'static str>,
    pub time: Duration,
    pub passed: usize,
    pub discarded: usize,
    pub failed: Vec<u64>,
    pub coverage: Coverage,
}

impl Totals {
    pub fn add(&mut self, seed: u64, result: &Result<Option<Coverage>, Failure>) {
        match result {
            Ok(Some(coverage)) => {
                self.passed += 1;
                self.coverage.successes.add(coverage.successes);
                self.coverage.vectorised.add(coverage.vectorised);
                self.coverage.overlapped.add(coverage.overlapped);
                self.coverage.packed.add(coverage.packed);
                self.coverage.threaded.add(coverage.threaded);
                self.coverage.rescheduled.add(coverage.rescheduled);
                self.coverage.blocked.add(coverage.blocked);
                self.coverage.live.add(coverage.live);
                self.coverage.rehearsed.add(coverage.rehearsed);
                self.coverage.eventful.add(coverage.eventful);
            }
            Ok(None) => self.discarded += 1,
            Err(_) => self.failed.push(seed),
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Totals { targets, time, passed, discarded, failed, coverage } = self;
        write!(
            out,
            "{} in {time:.1?}: {passed} programs passed, {} failed, {discarded} discarded",
            targets.join(", "),
            failed.len()
        )?;
        let rows = [
            ("calls that return 0", coverage.successes),
            ("innermost loops vectorised", coverage.vectorised),
            ("kernels with overlapped loops", coverage.overlapped),
            ("programs with packed code", coverage.packed),
            ("programs with threads", coverage.threaded),
            ("kernels with nests scheduled", coverage.rescheduled),
            ("kernels with cache blocks", coverage.blocked),
            ("values that reach an output", coverage.live),
            ("kernels with a rehearsal", coverage.rehearsed),
            ("calls with events", coverage.eventful),
        ];
        for (name, share) in rows.into_iter().filter(|(_, share)| share.whole > 0) {
            write!(out, "\n{:31}{share}", format!("{name}:"))?;
        }
        if failed.is_empty() { Ok(()) } else { write!(out, "\nfailed seeds: {failed:?}") }
    }
}
