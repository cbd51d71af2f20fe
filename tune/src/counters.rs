//! The processor's own counts, where the system lets a process read them.

use std::io;

use perf_event::Builder;
use perf_event::events::Hardware;

const EVENTS: [(&str, Hardware); 4] = [
    ("cycles", Hardware::CPU_CYCLES),
    ("instructions", Hardware::INSTRUCTIONS),
    ("cache_misses", Hardware::CACHE_MISSES),
    ("branch_misses", Hardware::BRANCH_MISSES),
];

/// Runs `work` once for each event that can be counted on this thread, so that none has to share a counter.
pub fn count_events(mut work: impl FnMut()) -> Vec<(&'static str, u64)> {
    let mut count = |event: Hardware| -> io::Result<u64> {
        let mut counter = Builder::new().kind(event).build()?;
        counter.enable()?;
        work();
        counter.disable()?;
        counter.read()
    };
    EVENTS.into_iter().filter_map(|(name, event)| Some((name, count(event).ok()?))).collect()
}
