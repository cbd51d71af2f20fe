//! A child under an emulator, which runs `server.c`. Arrays and registers pass through shared memory, so a
//! call costs one short message each way.

use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use memmap2::MmapMut;
use nc_backend::{FENCE, Pages, Process, Registers};
use tempfile::NamedTempFile;

use crate::loaded::Loader;
use crate::{Processor, SECONDS_PER_CALL, stopped_by};

/// In the order of the enum in `server.c`.
enum Request {
    Map,
    Install,
    Open,
    Find,
    Run,
}

pub struct Child {
    process: std::process::Child,
    registers: Registers,
}

impl Child {
    pub fn start(processor: Processor) -> io::Result<Child> {
        let server = processor.server().ok_or_else(|| io::Error::other("the emulator cannot be used"))?;
        let process = processor.command(server).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Child { process, registers: processor.registers() })
    }

    fn ask(&mut self, request: Request, number: u64, text: &[u8]) -> io::Result<u64> {
        let words = [request as u64, number, text.len() as u64].map(u64::to_le_bytes);
        let mut answer = [0; 8];
        let sent = self.process.stdin.as_mut().unwrap().write_all(&[words.as_flattened(), text].concat());
        if sent.and_then(|()| self.process.stdout.as_mut().unwrap().read_exact(&mut answer)).is_ok() {
            return Ok(u64::from_le_bytes(answer));
        }
        let status = self.process.wait()?;
        let caught = status.code().map(|code| code - 128).filter(|signal| (1..32).contains(signal));
        let signal = caught.or(status.signal());
        Err(signal.map_or_else(|| io::Error::other(format!("the emulator ended with {status}")), stopped_by))
    }
}

impl Drop for Child {
    /// Waiting closes the server's input, and that ends it.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

impl Process for Child {
    fn registers(&self) -> Registers {
        self.registers
    }

    fn map(&mut self, bytes: usize) -> io::Result<Pages> {
        let file = NamedTempFile::new()?;
        file.as_file().set_len(bytes as u64)?;
        let address = self.ask(Request::Map, bytes as u64, file.path().as_os_str().as_bytes())?;
        // SAFETY: only the child has the file too, and it runs only while this thread waits for it.
        Ok(Pages { memory: unsafe { MmapMut::map_mut(file.as_file())? }, usable: 0..bytes, address })
    }

    fn install(&mut self, code: &[u8]) -> io::Result<u64> {
        self.ask(Request::Install, 0, code)
    }

    unsafe fn run(&mut self, start: u64, _resume: u64) -> io::Result<()> {
        self.ask(Request::Run, start, &[]).map(drop)
    }
}

impl Loader for Child {
    fn open(&mut self, library: &Path) -> io::Result<()> {
        self.ask(Request::Open, 0, library.as_os_str().as_bytes()).map(drop)
    }

    fn find(&mut self, symbol: &str) -> io::Result<*const c_void> {
        Ok(self.ask(Request::Find, 0, symbol.as_bytes())? as *const c_void)
    }
}

/// Compiles the server, unless an earlier run has left it beside the test's own executable.
pub fn build_server(compiler: &str) -> io::Result<PathBuf> {
    let source = format!(
        "#define FENCE {FENCE}\n#define SECONDS_PER_CALL {SECONDS_PER_CALL}\n{}",
        include_str!("server.c")
    );
    let mut hasher = DefaultHasher::new();
    (compiler, &source).hash(&mut hasher);
    let server = std::env::current_exe()?.with_file_name(format!("call-server-{:x}", hasher.finish()));
    if !server.exists() {
        let directory = tempfile::tempdir_in(server.parent().expect("a file is in a directory"))?;
        std::fs::write(directory.path().join("server.c"), source)?;
        let arguments = ["-O1", "server.c", "-o", "server", "-ldl"];
        let output = Command::new(compiler).args(arguments).current_dir(&directory).output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
        }
        std::fs::rename(directory.path().join("server"), &server)?;
    }
    Ok(server)
}
