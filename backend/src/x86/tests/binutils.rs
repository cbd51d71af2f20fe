//! GNU's assembler and disassembler for x86-64.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const AS: &str = "x86_64-linux-gnu-as";
const OBJDUMP: &str = "x86_64-linux-gnu-objdump";

pub(super) struct Binutils(TempDir);

impl Binutils {
    /// If they are not installed, says that the comparison is skipped.
    pub fn find() -> Option<Binutils> {
        let found =
            [AS, OBJDUMP].iter().all(|tool| nc_testing::has_tool(tool, "the check of the x86 tables"));
        found.then(|| Binutils(TempDir::new().unwrap()))
    }

    /// Assembles lines for a processor, and gives the text of each instruction that comes of them.
    pub fn round_trip(&self, processor: &str, lines: impl Iterator<Item = String>) -> Vec<String> {
        let source = lines.fold(String::from(".intel_syntax noprefix\n"), |text, line| text + &line + "\n");
        fs::write(self.0.path().join("code.s"), &source).unwrap();
        let options = [&format!("-march={processor}"), "--fatal-warnings", "-o", "code.o", "code.s"];
        if let Err(errors) = self.run(AS, &options) {
            let quote = |error: &str| source.lines().nth(error.split(':').nth(1)?.parse::<usize>().ok()? - 1);
            let errors =
                errors.lines().map(|error| format!("{error} {}\n", quote(error).unwrap_or_default()));
            panic!("on {processor}:\n{}", errors.collect::<String>());
        }
        let listing = self.run(OBJDUMP, &["-dz", "-Mintel", "--no-show-raw-insn", "code.o"]).unwrap();
        listing.lines().filter_map(|line| Some(line.split_once(":\t")?.1.into())).collect()
    }

    fn run(&self, tool: &str, arguments: &[&str]) -> Result<String, String> {
        let output = Command::new(tool).args(arguments).current_dir(self.0.path()).output().unwrap();
        let [text, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        if output.status.success() { Ok(text) } else { Err(errors) }
    }
}
