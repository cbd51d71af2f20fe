//! A directory in which to run `nc` and other tools, and checks on what they did.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const TARGETS: [&str; 4] = ["sse2", "sse4", "avx2", "avx512"];

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Finished {
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A directory that holds a copy of each example.
    pub fn new() -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "nc" || extension == "c") {
                fs::copy(&path, sandbox.0.path().join(path.file_name().unwrap())).unwrap();
            }
        }
        sandbox
    }

    /// A directory in which `k.nc` holds this source.
    pub fn with(source: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("k.nc", source);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `nc` with these arguments, split at spaces. Its `PATH` is empty, since it must need no other program.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nc"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env("PATH", "");
        command
    }

    pub fn nc(&self, arguments: &str) -> Finished {
        self.nc_with_input(arguments, "")
    }

    pub fn nc_with_input(&self, arguments: &str, input: &str) -> Finished {
        let finished = finish(self.command(arguments), input);
        let broke = finished.stderr.contains("internal error") || finished.stderr.contains("panicked");
        assert!(!broke, "nc {arguments}\n{}", finished.stderr);
        finished
    }

    /// Runs a line of shell.
    pub fn shell(&self, line: &str) -> Finished {
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.0.path()).env("NC", env!("CARGO_BIN_EXE_nc"));
        finish(command, "")
    }

    /// Whether these tools are installed. If not, says that the test is skipped.
    pub fn has(&self, tools: &[&str]) -> bool {
        tools.iter().all(|tool| nc_testing::has_tool(tool, "a test of the command"))
    }
}

fn finish(mut command: Command, input: &str) -> Finished {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Finished {
    /// The standard output of a command that succeeded.
    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Demands this status, no output, and an error that says each of these things.
    #[track_caller]
    pub fn fails(self, status: i32, phrases: &[&str]) -> String {
        assert_eq!((self.status, &self.stdout[..]), (Some(status), ""), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "{phrase:?} is not in:\n{}", self.stderr);
        }
        self.stderr
    }
}
