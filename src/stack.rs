//! A stack that is deep enough for any program.

use std::cell::Cell;

/// The compiler recurses as deep as a program nests. Pages of this that it never reaches cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread whose stack is enough for any program. A [`Program`] that is used within it starts
/// no further thread, so that one compilation can reuse the shuffles that an earlier one has found.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local! {
        static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
    }
    if HAS_LARGE_STACK.get() {
        return work();
    }
    let work = || {
        HAS_LARGE_STACK.set(true);
        work()
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let finished = thread.expect("the system can start a thread with a 256 MiB stack").join();
        finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
