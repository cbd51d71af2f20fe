//! Goes through the files, their types and models, their kernels, and the targets.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use nc::{Options, Program};
use nc_dialects::{FpModel, Function, Outcome, Status};
use nc_testing::{catch_panic, interpret, targets};

use crate::cases::{self, Case, CaseKind};
use crate::check::check;
use crate::compiled::Compiled;
use crate::directives::{Directive, directives, variants};
use crate::models::{covers, is_out_of_scope, models};

#[test]
fn kernels_give_the_right_values_on_every_target() {
    let own = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    let directory = std::env::var_os("NC_DIRECTORY").map_or_else(own, PathBuf::from);
    let mut paths: Vec<PathBuf> = directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "nc"));
    paths.sort();
    let files = paths.iter().flat_map(|path| {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let variants = variants(&std::fs::read_to_string(path).unwrap());
        variants.into_iter().map(move |(ty, text)| File { path, stem, ty, text })
    });
    let queue = Mutex::new(files.filter(|file| is_selected(file.stem, None)).collect::<Vec<_>>().into_iter());
    let next = || queue.lock().unwrap().next();
    let tally = Tally::default();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| std::iter::from_fn(next).for_each(|file| file.test(&tally)));
        }
    });
    let (passed, failed) = (tally.passed.into_inner(), tally.failed.into_inner());
    assert!(failed == 0, "{failed} failures are shown above; {passed} compiled kernels passed");
    assert!(passed > 0, "`NC_KERNELS` and `NC_TARGETS` select nothing");
}

/// Whether `NC_KERNELS` asks for this kernel, or with none for something in this file.
fn is_selected(stem: &str, kernel: Option<&str>) -> bool {
    let selects = |item: &str| match item.split_once(':') {
        Some((file, name)) => file == stem && kernel.is_none_or(|kernel| kernel == name),
        None => item == stem,
    };
    std::env::var("NC_KERNELS").ok().is_none_or(|list| list.split(',').any(selects))
}

#[derive(Default)]
struct Tally {
    passed: AtomicUsize,
    failed: AtomicUsize,
}

impl Tally {
    /// Runs a step, and reports its error or panic at once.
    fn attempt<T>(&self, context: &str, step: impl FnOnce() -> Result<T, String>) -> Option<T> {
        let problem = match catch_panic(step) {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        self.failed.fetch_add(1, Ordering::Relaxed);
        std::io::stderr().write_all(format!("FAILED {context}: {problem}\n").as_bytes()).unwrap();
        None
    }
}

/// A source file, with one choice of its type.
struct File<'p> {
    path: &'p Path,
    stem: &'p str,
    ty: String,
    text: String,
}

impl File<'_> {
    fn test(&self, tally: &Tally) {
        let directives = directives(&self.text);
        let mut seen = Vec::new();
        for fp_model in models(&directives) {
            let setting = format!("({})", format!("{} {fp_model}", self.ty).trim());
            let options = Options { fp_model, ..Options::default() };
            let lower =
                || Program::from_source(self.path, &self.text, &options).map_err(|error| error.render(false));
            let Some(mut program) = tally.attempt(&format!("{} {setting}", self.stem), lower) else { return };
            let mut previous = 0;
            for kernel in std::mem::take(&mut program.module.kernels) {
                let above = std::mem::replace(&mut previous, kernel.span.start as usize)..previous;
                // A kernel with no float arithmetic is the same under every model.
                let text = kernel.to_string();
                if !is_selected(self.stem, Some(&kernel.signature.name)) || seen.contains(&text) {
                    continue;
                }
                seen.push(text);
                let context = format!("{}:{} {setting}", self.stem, kernel.signature.name);
                let own: Vec<&Directive> =
                    directives.iter().filter(|directive| above.contains(&directive.offset)).collect();
                let prepare = || with_outcomes(&kernel, self.cases(&kernel, fp_model, &own));
                let Some(cases) = tally.attempt(&context, prepare) else { continue };
                program.module.kernels = vec![kernel];
                test_on_targets(&program, fp_model, &cases, &context, tally);
            }
        }
    }

    fn cases(&self, kernel: &Function, model: FpModel, directives: &[&Directive]) -> Vec<Case> {
        let mut cases = Vec::new();
        for directive in directives {
            let holds = |condition: &&str| {
                *condition == self.ty
                    || FpModel::from_name(condition).is_some_and(|named| covers(directive, named, model))
            };
            let applies = directive.conditions.is_empty() || directive.conditions.iter().any(holds);
            match (directive.keyword, directive.body) {
                ("run", _) if applies && !is_out_of_scope(directive, model) => {
                    cases.push(cases::stated(&kernel.signature, directive))
                }
                ("sweep", body) if applies && body != "none" => {
                    cases.extend(cases::sweep(&kernel.signature, body))
                }
                _ => {}
            }
        }
        if directives.iter().all(|directive| directive.keyword != "sweep") {
            cases.extend(cases::sweep(&kernel.signature, ""));
        }
        cases
    }
}

/// Interprets the front end's IR on each case, and checks the stated values.
fn with_outcomes(kernel: &Function, cases: Vec<Case>) -> Result<Vec<(Case, Outcome)>, String> {
    let run = |case: Case| {
        let outcome = interpret(kernel, &case.arguments).and_then(|outcome| match &case.kind {
            CaseKind::Stated(stated) => stated.check(&outcome, &kernel.signature).map(|()| outcome),
            CaseKind::Ordinary | CaseKind::Special => Ok(outcome),
        });
        let outcome =
            outcome.map_err(|problem| format!("{}: wrong after the front end: {problem}", case.label))?;
        Ok((case, outcome))
    };
    let cases: Vec<(Case, Outcome)> = cases.into_iter().map(run).collect::<Result<_, String>>()?;
    let mut swept = cases.iter().filter(|(case, _)| !matches!(case.kind, CaseKind::Stated(_))).peekable();
    if swept.peek().is_some() && swept.all(|(_, outcome)| outcome.status != Status::OK) {
        return Err("every call of the sweep fails, so it compares no values".into());
    }
    Ok(cases)
}

fn test_on_targets(
    program: &Program,
    model: FpModel,
    cases: &[(Case, Outcome)],
    context: &str,
    tally: &Tally,
) {
    for target in targets() {
        let context = format!("{context} on {}", target.name);
        let passed = tally.attempt(&context, || {
            let compiled = Compiled::new(program.clone(), &target)?;
            cases.iter().try_for_each(|(case, source)| {
                check(&compiled, model, case, source).map_err(|problem| format!("{}: {problem}", case.label))
            })
        });
        tally.passed.fetch_add(passed.is_some().into(), Ordering::Relaxed);
    }
}
