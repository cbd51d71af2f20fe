//! Runs compiled code for any target: in this process if the processor can, and otherwise in a child under
//! an emulator. Either way each call goes through [`nc_backend::Caller`] and its checks, and a kernel that
//! crashes or never ends fails that call alone.
//!
//! | variable | meaning |
//! |---|---|
//! | `NC_TARGETS=sse2,neon` | only these [`targets`] |
//! | `NC_EMULATE=1` | sse2 and sse4 run on the oldest processors that have them, emulated |
//! | `NC_REQUIRE_TOOLS=1` | a missing emulator or other tool fails the test, instead of skipping it |

#![allow(unsafe_code)]

mod child;
mod guarded;
mod loaded;
mod processor;
mod stages;
mod tools;

use nc_dialects::{Chip, Target};

pub use loaded::Loaded;
pub use processor::Processor;
pub use stages::{Stages, catch_panic, interpret};
pub use tools::has_tool;

/// How much processor time one call may take.
const SECONDS_PER_CALL: u8 = 5;

/// The targets that can run here: those that `NC_TARGETS` lists, or else all that name one instruction set.
pub fn targets() -> Vec<Target> {
    let wanted = std::env::var("NC_TARGETS").ok();
    let is_wanted = |name: &&str| match &wanted {
        Some(list) => list.split(',').any(|item| item == *name),
        None => !["native", "x86-64"].contains(name),
    };
    let targets = nc_backend::TARGET_NAMES.into_iter().filter(is_wanted).filter_map(nc_backend::target);
    targets.filter(|target| Processor::for_target(target).is_some()).map(eager_for_threads).collect()
}

/// A target on which any work at all is worth a thread, so that the short loops of tests have several chunks.
pub fn eager_for_threads(target: Target) -> Target {
    Target { chip: Chip { chunk_cycles: 1, ..target.chip }, ..target }
}

/// The error for a kernel that a signal stopped.
fn stopped_by(signal: i32) -> std::io::Error {
    std::io::Error::other(match signal {
        libc::SIGVTALRM => format!("the kernel was still running after {SECONDS_PER_CALL} s"),
        libc::SIGSEGV | libc::SIGBUS => "the kernel crashed on a memory access".into(),
        libc::SIGILL | libc::SIGTRAP => "the kernel crashed on an illegal instruction".into(),
        libc::SIGFPE => "the kernel crashed on a division".into(),
        _ => format!("the kernel crashed with signal {signal}"),
    })
}
