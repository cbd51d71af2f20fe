//! What a test does when a program that it needs is not installed.

use std::io::Write;
use std::sync::Mutex;

/// Whether a program is on the path. If not, this says once that `purpose` is skipped.
///
/// # Panics
/// If it is missing and `NC_REQUIRE_TOOLS` is set.
pub fn has_tool(program: &str, purpose: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|directory| directory.join(program).is_file());
    if !found {
        lacking(purpose, &format!("`{program}` is not installed"));
    }
    found
}

pub(crate) fn lacking(purpose: &str, reason: &str) {
    assert!(!is_set("NC_REQUIRE_TOOLS"), "`NC_REQUIRE_TOOLS` forbids skipping {purpose}, but {reason}");
    skip(purpose, reason);
}

pub(crate) fn skip(purpose: &str, reason: &str) {
    static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (line, mut said) = (format!("skipped {purpose}: {reason}\n"), SAID.lock().unwrap());
    if !said.contains(&line) {
        // The test runner would hide what `eprintln!` prints in a test that passes.
        std::io::stderr().write_all(line.as_bytes()).unwrap();
        said.push(line);
    }
}

pub(crate) fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}
