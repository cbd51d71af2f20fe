//! `nc tune`, and the files that it writes. No test rests on how long anything takes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nc::{Bench, Effort, Evaluator, Input, Method, Options, Program, Search, Task, Trial};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SQUARE: &str = "kernel k(m: size, n: size, a: [f64; m, n], b: [f64; n, n], c: out [f64; m, n]) {
    for i in 0..m, j in 0..n {
        let mut s = 0.0;
        for p in 0..n { s += a[i, p] * b[p, j]; }
        c[i, j] = s;
    }
}";

/// A file of version 1, which every later nc has to read.
const STORED: &str = include_str!("stored/tune-1.toml");

fn with_file(text: &str) -> Sandbox {
    let sandbox = Sandbox::with(SQUARE);
    sandbox.write("k.tune.toml", text);
    sandbox
}

fn assembly(sandbox: &Sandbox, options: &str) -> (String, String) {
    let finished = sandbox.nc(&format!("compile k.nc --emit asm {options}"));
    (finished.stderr.clone(), finished.succeeds())
}

/// It does the real work, but makes the times up.
struct Scripted<F>(Bench, F);

impl<F: FnMut(&Task) -> f64> Evaluator for Scripted<F> {
    fn width(&self) -> usize {
        2
    }

    fn run(&mut self, tasks: &[Task]) -> nc::Result<Vec<Trial>> {
        let trial = |task: &Task| {
            let trial = self.0.trial(task)?;
            Ok(Trial { seconds: trial.seconds.map(|_| [1e-6, 1e-6 * self.1(task)]), ..trial })
        };
        tasks.iter().map(trial).collect()
    }
}

fn tune(sandbox: &Sandbox, size: u32, time: impl FnMut(&Task) -> f64) -> Value {
    let (program, target) =
        (Program::read(&sandbox.path("k.nc"), &Options::default()).unwrap(), nc::target("native").unwrap());
    let sizes = [("m".into(), Input::Text(format!("n={size}")))];
    let (budget, knobs) = (Duration::from_secs(3600), vec![nc::Knob::Rows]);
    let interrupted = &AtomicBool::new(false);
    let search = Search {
        method: Method::Exhaustive,
        budget,
        evaluations: 4,
        seed: 0,
        knobs,
        interrupted,
        progress: &mut |_| {},
    };
    let mut evaluator = Scripted(Bench::new(&program, &target, &sizes).unwrap(), time);
    program.tune(&target, &sizes, search, &mut evaluator).unwrap().json()["points"][0].clone()
}

fn has_rows(task: &Task, rows: u32) -> bool {
    task.settings.get("loop1").is_some_and(|knobs| knobs["rows"] == rows)
}

#[test]
fn winners_are_saved_by_size_and_compiled_in_with_the_same_bits() {
    let sandbox = Sandbox::with(SQUARE);
    for (size, rows) in [(3, 2), (40, 1)] {
        let point = tune(&sandbox, size, |task| if has_rows(task, rows) { 0.5 } else { 1.0 });
        assert_eq!(
            [&point["settings"], &point["speedup"], &point["failures"]],
            [&json!({"loop1": {"rows": rows}}), &json!(2.0), &json!([])]
        );
    }
    let explained = sandbox.nc("explain k.nc").succeeds();
    assert!(
        explained.contains("as tuned, m in 2..=6, n in 2..=6")
            && explained.contains("as tuned, m in 20..=80")
    );
    let call = "run k.nc a=[[0.1,0.2],[0.3,0.7],[1,3]] b=[[0.9,1.1],[1.3,1.7]]";
    let tuned = sandbox.nc(call);
    assert_eq!(
        tuned.stderr.matches("note: using the schedule in `k.tune.toml` for `k` on native near m=").count(),
        2
    );
    assert_eq!(tuned.succeeds(), sandbox.nc(&format!("{call} --interpret")).succeeds());
    assert!(sandbox.nc("bench k.nc m=n=3 --time 1ms").succeeds().contains("consistent native tuned"));
}

#[test]
fn a_winner_that_is_not_faster_the_second_time_is_dropped() {
    let sandbox = Sandbox::with(SQUARE);
    let point = tune(&sandbox, 9, |task| if task.effort == Effort::Final { 0.99 } else { 0.5 });
    assert_eq!((&point["settings"], assembly(&sandbox, "")), (&json!({}), assembly(&sandbox, "--untuned")));
}

#[test]
fn a_stored_file_serves_each_of_its_targets_however_it_is_saved() {
    let (_, untuned) = assembly(&with_file(STORED), "--target sse2 --untuned");
    for text in [STORED.into(), format!("\u{feff}{}", STORED.replace('\n', "\r\n"))] {
        let sandbox = with_file(&text);
        sandbox.write("k.nc", format!("// A comment is no change.\r\n{}", SQUARE.replace("    ", "\t")));
        for (target, hint) in [("sse2", "prefetcht0"), ("x86-64", "prefetcht0"), ("neon", "prfum")] {
            let (notes, code) = assembly(&sandbox, &format!("--target {target}"));
            assert!(
                notes.contains("note: using") && code.contains(hint) && !untuned.contains(hint),
                "{target}: {notes}"
            );
        }
    }
}

#[test]
fn a_stale_or_damaged_schedule_is_set_aside() {
    let (_, untuned) = assembly(&with_file(STORED), "--target sse2 --untuned");
    for (text, cause) in [
        (STORED.replace("source = \"", "source = \"0"), "the source has changed"),
        (STORED.replace("vectors = 2", "vectors = 3"), "`loop1.vectors = 3` is not legal"),
        (STORED.replace("loop1", "loop9"), "is not legal"),
        (STORED.replace("rows = 2", "order = 321"), "`loop1.order = 321` is not legal"),
        (STORED.replace("rows = 2", "colour = 2"), "no knob `colour`"),
        (STORED.replace("m = 8", "q = 8"), "its sizes"),
        (STORED.replace("rows = 2", "rows = -2"), "damaged at line 21"),
        (STORED.replace("version = 1", "version = 2"), "version 2"),
        (STORED[..150].into(), "damaged"),
        (STORED.replace("consistent", "fast"), "no schedule for `k` on sse2 with `consistent`"),
    ] {
        let (notes, code) = assembly(&with_file(&text), "--target sse2");
        assert!(notes.contains(cause) && code == untuned, "{cause}: {notes}");
    }
    let sandbox = with_file("mine");
    sandbox.nc("tune k.nc m=n=4").fails(1, &["k.tune.toml", "damaged", "delete it"]);
    assert_eq!(sandbox.text("k.tune.toml"), "mine");
}

#[test]
fn an_interrupted_run_is_saved_and_resumed() {
    let (sandbox, call) = (Sandbox::with(SQUARE), "tune k.nc m=n=20 --search exhaustive --budget 1h --json");
    let mut child = sandbox.command(call).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.next().unwrap().unwrap().contains("schedules"));
    sandbox.shell(&format!("kill -INT {}", child.id())).succeeds();
    let first: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let (first, saved) = (&first["points"][0], sandbox.text("k.tune.toml"));
    assert!(first["interrupted"] == true && saved.contains("tried = "));
    sandbox.nc(&format!("{call} --evaluations 2 --html plot.html")).succeeds();
    let (count, saved) = (first["history"].as_array().unwrap().len() + 2, sandbox.text("k.tune.toml"));
    assert!(saved.contains(&format!("evaluations = {count}\n")) && !saved.contains("tried = "), "{saved}");
    assert!(sandbox.text("plot.html").contains("best time"));
}
