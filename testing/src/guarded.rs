//! This process, with signal handlers that abandon a kernel which crashes or never ends.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use nc_backend::{Pages, Process, Registers, ThisProcess};

use crate::loaded::Loader;
use crate::{SECONDS_PER_CALL, stopped_by};

const SIGNALS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP, libc::SIGFPE, libc::SIGVTALRM];

thread_local! {
    /// While a kernel runs, where the trampoline goes on after it.
    static RESUME: Cell<Option<u64>> = const { Cell::new(None) };
    static CAUGHT: Cell<Option<c_int>> = const { Cell::new(None) };
}

pub struct Guarded {
    process: ThisProcess,
    library: Option<Library>,
    /// Counts the processor time of the thread that made it.
    timer: libc::timer_t,
}

impl Guarded {
    pub fn new() -> io::Result<Guarded> {
        let mut timer = null_mut();
        // SAFETY: zeros are the defaults of both structures, and the handler does only what a handler may.
        let failed = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = abandon as *const () as libc::sighandler_t;
            // Rust gives each thread a stack for signals, so a kernel may even have lost its own.
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = libc::SIGVTALRM;
            event.sigev_notify_thread_id = libc::gettid();
            SIGNALS.into_iter().any(|signal| libc::sigaction(signal, &action, null_mut()) != 0)
                || libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) != 0
        };
        if failed {
            return Err(io::Error::last_os_error());
        }
        Ok(Guarded { process: ThisProcess::default(), library: None, timer })
    }

    /// Zero stops the timer.
    fn allow(&self, seconds: u8) {
        let time = |seconds: u8| libc::timespec { tv_sec: seconds.into(), tv_nsec: 0 };
        let setting = libc::itimerspec { it_interval: time(0), it_value: time(seconds) };
        // SAFETY: the timer lives as long as `self`.
        unsafe { libc::timer_settime(self.timer, 0, &setting, null_mut()) };
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: nothing uses the timer afterwards.
        unsafe { libc::timer_delete(self.timer) };
    }
}

extern "C" fn abandon(signal: c_int, _: *mut libc::siginfo_t, context: &mut libc::ucontext_t) {
    let Some(resume) = RESUME.take() else {
        // SAFETY: a handler may call this. The fault is not a kernel's: it recurs and ends the process.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        return;
    };
    CAUGHT.set(Some(signal));
    #[cfg(target_arch = "x86_64")]
    let next_instruction = &mut context.uc_mcontext.gregs[libc::REG_RIP as usize];
    #[cfg(target_arch = "aarch64")]
    let next_instruction = &mut context.uc_mcontext.pc;
    *next_instruction = resume as _;
}

impl Process for Guarded {
    fn registers(&self) -> Registers {
        self.process.registers()
    }

    fn map(&mut self, bytes: usize) -> io::Result<Pages> {
        self.process.map(bytes)
    }

    fn install(&mut self, code: &[u8]) -> io::Result<u64> {
        self.process.install(code)
    }

    unsafe fn run(&mut self, start: u64, resume: u64) -> io::Result<()> {
        self.allow(SECONDS_PER_CALL);
        RESUME.set(Some(resume));
        // SAFETY: the caller's promise is the same.
        let result = unsafe { self.process.run(start, resume) };
        RESUME.set(None);
        self.allow(0);
        CAUGHT.take().map_or(result, |signal| Err(stopped_by(signal)))
    }
}

impl Loader for Guarded {
    fn open(&mut self, library: &Path) -> io::Result<()> {
        // The loader would mistake a new file on the inode of a deleted one for a library that it has.
        self.library = None;
        // SAFETY: the libraries under test run no code when they are loaded.
        self.library = Some(unsafe { Library::new(library) }.map_err(io::Error::other)?);
        Ok(())
    }

    fn find(&mut self, symbol: &str) -> io::Result<*const c_void> {
        let library = self.library.as_ref().expect("a library is open");
        // SAFETY: the symbol is only taken as an address.
        Ok(unsafe { library.get::<*const c_void>(symbol) }.map_or(std::ptr::null(), |address| *address))
    }
}
