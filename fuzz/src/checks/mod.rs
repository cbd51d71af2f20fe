//! Compares the events that a checked program logs on each target with those of the interpreter.

mod planted;
#[cfg(test)]
mod tests;

use nc::{
    Argument, CheckReport, Checks, Event, Events, Library, Outcome, Program, Signature, Status, Target,
    pipeline,
};
use nc_backend::Position;
use nc_testing::{Loaded, catch_panic};

use crate::calls::{self, Call};
use crate::generate::{Generated, KERNEL};
use crate::totals::Coverage;
use crate::trial::{Effort, Failure, random_schedules};
pub use planted::sweep;

/// `None` for a program that does not compile unchecked, or whose model may change its values.
pub fn trial(generated: &Generated, targets: &[Target], effort: Effort) -> Result<Option<Coverage>, Failure> {
    let plain = Program::from_source(format!("{KERNEL}.nc").as_ref(), &generated.source, &generated.options);
    let Some(plain) = plain.ok().filter(|_| !generated.is_relaxed) else { return Ok(None) };
    let events = match generated.data_seed % 8 {
        0..4 => Events::EXCEPTIONS,
        4..7 => Events::KINDS,
        _ => Event::ALL.iter().copied().collect(),
    };
    let (mut coverage, count) = (Coverage::default(), if matches!(effort, Effort::Quick) { 2 } else { 12 });
    // A library adds up all its calls, so each target makes few, and others than the rest.
    let calls = calls::calls(&plain.module.kernels[0], generated.data_seed, count * targets.len());
    let mut calls = calls.map_err(|problem| Failure { target: None, problem })?;
    calls.retain(|call| call.outcome.status == Status::OK && call.outcome.broken_range.is_none());
    for (target, calls) in targets.iter().zip(calls.rchunks(count)) {
        let checks = Checks { events, ..Checks::default() };
        let test = || {
            Checked::new(&plain, checks, target, generated.has_random_schedules)?
                .compare(calls, &mut coverage)
        };
        catch_panic(test).map_err(|problem| Failure { target: Some(target.clone()), problem })?;
    }
    Ok(Some(coverage))
}

/// A program of one kernel with checks, and its library.
struct Checked {
    written: Program,
    signature: Signature,
    checks: Checks,
    loaded: Loaded,
}

fn text(error: nc::Error) -> String {
    error.render(false)
}

impl Checked {
    fn new(
        plain: &Program,
        checks: Checks,
        target: &Target,
        has_random_schedules: bool,
    ) -> Result<Checked, String> {
        let mut program = plain.clone();
        program.verify_each = true;
        program.check_floats(checks, target).map_err(text)?;
        let (signature, written) = (program.module.kernels[0].signature.clone(), program.clone());
        let vary = |&pass: &nc::Pass| {
            if has_random_schedules && pass.name == "nests" { pass.with(random_schedules) } else { pass }
        };
        program.run(&Vec::from_iter(pipeline::PASSES.iter().map(vary)), target).map_err(text)?;
        let loaded = Loaded::new(&Library::new(&program, target).map_err(text)?.image, target);
        Ok(Checked { written, signature, checks, loaded: loaded.ok_or("the target cannot run here")? })
    }

    /// What the interpreter logs for a call, and what the library has logged for it and all before.
    #[allow(unsafe_code)]
    fn call(&self, arguments: &[Argument], unchecked: &Outcome) -> Result<[String; 2], String> {
        let Checked { written, signature, loaded, .. } = self;
        let (outcome, log) = written.interpret_and_log(&signature.name, arguments).map_err(text)?;
        unchecked
            .expect_same(&outcome, signature)
            .map_err(|problem| format!("wrong when watched: {problem}"))?;
        // SAFETY: the interpreter has run these arguments.
        let outcome = unsafe { loaded.call(signature, arguments, Position::PageEnd) }?;
        unchecked
            .expect_same(&outcome, signature)
            .map_err(|problem| format!("wrong when checked: {problem}"))?;
        let (log, function) = log.zip(written.log_function()).expect("it has checks");
        // SAFETY: the function writes no more than the size that it is given.
        Ok([log, nc::read_log(|arguments| unsafe { loaded.call(&function, arguments, Position::PageEnd) })?])
    }

    fn compare(&self, calls: &[Call], coverage: &mut Coverage) -> Result<(), String> {
        coverage.rehearsed.count(self.written.module.kernels[0].rehearsal.is_some());
        let (mut expected, mut before) = (CheckReport::default(), Vec::new());
        for call in calls {
            let spelt = |problem: String| {
                format!(
                    "{problem}\nwith {:?}\n{}",
                    self.checks,
                    calls::spell(&self.signature, &call.arguments)
                )
            };
            let ([own, all], mut found) =
                (self.call(&call.arguments, &call.outcome).map_err(spelt)?, CheckReport::default());
            expected.add(own.as_bytes())?;
            found.add(all.as_bytes())?;
            let [expected, found] = [&expected, &found].map(essence);
            let lacking = |all: &[String], others: &[String]| {
                all.iter().find(|&event| !others.contains(event)).cloned()
            };
            if expected != found {
                let (missed, invented) = (lacking(&expected, &found), lacking(&found, &expected));
                return Err(spelt(format!("wrong events: expected {missed:?}, found {invented:?}")));
            }
            coverage.eventful.count(expected != before);
            before = expected;
        }
        Ok(())
    }
}

/// All but the threads. The order of the operations in one iteration of one site is open, and with it the first operands.
fn essence(report: &CheckReport) -> Vec<String> {
    let event = |finding: &nc::Finding| {
        let tally = &finding.tally;
        format!(
            "{} {:?} {:?} {} x{} at {:?}",
            tally.kind, tally.role, tally.place.at, tally.place.operation, tally.count, tally.indices
        )
    };
    let histograms = report.json()["histograms"]
        .as_array()
        .into_iter()
        .flatten()
        .map(ToString::to_string)
        .collect::<Vec<_>>();
    report.findings().map(event).chain(histograms).collect()
}
