//! Runs work in a child process, so that a crash or a hang costs nothing else.

#![allow(unsafe_code)]

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The error says how the work ended, if it gave no result in time.
pub fn isolated<T: Serialize + DeserializeOwned>(
    limit: Duration,
    work: impl FnOnce() -> T + Send,
) -> Result<T, String> {
    let cannot = |cause: io::Error| format!("cannot start a process: {cause}");
    let (mut reader, writer) = UnixStream::pair().map_err(cannot)?;
    reader.set_read_timeout(Some(limit)).map_err(cannot)?;
    // SAFETY: the child takes no lock of this process but the C library's, which `fork` leaves usable. If it did, it would time out.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(cannot(io::Error::last_os_error())),
        0 => serve(&writer, work),
        child => child,
    };
    drop(writer);
    let (mut answer, mut status) = (Vec::new(), 0);
    let is_late = reader.read_to_end(&mut answer).is_err();
    // SAFETY: the child has not been waited for, so the number is still its own.
    unsafe {
        if is_late {
            libc::kill(child, libc::SIGKILL);
        }
        while libc::waitpid(child, &mut status, 0) == -1
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
    serde_json::from_slice(&answer).map_err(|_| match is_late {
        true => format!("it was still running after {limit:.1?}"),
        false => format!("it crashed ({})", ExitStatus::from_raw(status)),
    })
}

fn serve<T: Serialize>(writer: &UnixStream, work: impl FnOnce() -> T + Send) -> ! {
    // SAFETY: these only change how this process ends: with its parent, not at Ctrl-C, and with no core file.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    // OpenMP keeps a team for each thread, and that of the one which has forked is gone.
    let is_done = std::thread::scope(|scope| {
        let answer = || {
            serde_json::to_vec(&work()).is_ok_and(|bytes| io::Write::write_all(&mut &*writer, &bytes).is_ok())
        };
        scope.spawn(answer).join().unwrap_or(false)
    });
    // SAFETY: nothing of the parent's is flushed or destroyed.
    unsafe { libc::_exit((!is_done).into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    #[test]
    fn a_crash_or_a_hang_costs_only_its_own_result() {
        assert!(isolated::<u8>(AMPLE, || std::process::abort()).unwrap_err().contains("SIGABRT"));
        let hang = || std::thread::sleep(AMPLE * 60);
        assert!(isolated(Duration::from_millis(50), hang).unwrap_err().contains("still running"));
        assert_eq!(isolated(AMPLE, || vec![7; 100_000]), Ok(vec![7; 100_000]));
    }
}
