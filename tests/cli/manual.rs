//! The examples, the code in the manual, and the help.

use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|own| own == extension));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Each fenced block, with the word after its fence.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn run(sandbox: &Sandbox, line: &str) -> String {
    sandbox.shell(&format!("nc() {{ $NC \"$@\"; }}; {}", line.replace("examples/", ""))).succeeds()
}

#[test]
fn each_example_runs_as_its_comments_say() {
    let sandbox = Sandbox::new();
    for (path, text) in files("examples", "nc") {
        let lines = text
            .lines()
            .filter_map(|line| line.strip_prefix("//"))
            .map(str::trim)
            .filter(|line| line.starts_with("nc "));
        assert!(!lines.map(|line| run(&sandbox, line)).collect::<String>().is_empty(), "{path:?}");
    }
}

#[test]
fn each_block_of_source_compiles() {
    let mut count = 0;
    for (path, page) in [files("docs", "md"), files("", "md")].concat() {
        for (language, code) in blocks(&page) {
            assert!(!language.is_empty(), "a block in {path:?} does not name its language");
            if language == "nc" {
                Sandbox::with(code).nc("compile k.nc --emit asm").succeeds();
                count += 1;
            }
        }
    }
    assert!(count > 15);
}

/// A block of source that starts with the name of a file is saved as that. In output, `…` stands for any text.
#[test]
fn the_tutorial_does_what_it_says() {
    let (sandbox, page) = (Sandbox::new(), include_str!("../../docs/tutorial.md"));
    for (language, code) in blocks(page) {
        if let Some(name) = code.lines().next().and_then(|line| line.strip_prefix("// ")) {
            sandbox.write(name, code);
        }
        for step in format!("\n{code}\n").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            let output = run(&sandbox, &format!("{line} 2>&1"));
            let found =
                expected.split('…').try_fold(&output[..], |rest, part| Some(rest.split_once(part.trim())?.1));
            assert!(found.is_some(), "{line}\n{output}");
        }
    }
}

#[test]
fn each_command_has_an_example_and_is_completed() {
    let sandbox = Sandbox::new();
    let (help, script) = (sandbox.nc("--help").succeeds(), sandbox.nc("completions bash").succeeds());
    let lines = help
        .lines()
        .skip_while(|&line| line != "Commands:")
        .skip(1)
        .take_while(|line| !line.contains("Print this message"));
    let names: Vec<&str> = lines.filter_map(|line| line.split_whitespace().next()).collect();
    for name in &names {
        let own = sandbox.nc(&format!("{name} --help")).succeeds();
        assert!(
            own.split_once("Example: ").unwrap().1.contains(&format!("nc {name}"))
                && script.contains(&format!("nc,{name})")),
            "{name}"
        );
    }
    assert!(names.len() > 10);
}
