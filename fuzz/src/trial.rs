//! Compiles one program for each target, and compares its calls with the interpreter's.

use std::fmt;

use nc::{Library, Program, Target, pipeline};
use nc_backend::Position;
use nc_dialects::{Change, Diagnostic, Fate, Function, Kind, Knobs, Outcome, Scalar, Status};
use nc_testing::{Loaded, Stages, catch_panic, interpret};

use crate::calls::{self, Call};
use crate::generate::{Generated, KERNEL};
use crate::totals::{Coverage, Share};

/// The passes before this one ignore the target, so they run only once.
const FIRST_PASS_FOR_A_TARGET: &str = "algebra";

#[derive(Clone, Copy)]
pub enum Effort {
    Quick,
    /// The same calls and many more, the shortest first.
    Thorough,
}

pub struct Failure {
    /// `None` if the fault lies before the targets part ways.
    pub target: Option<Target>,
    pub problem: String,
}

impl Failure {
    /// What stays the same as the program shrinks: the guilty pass, or the words of the error.
    pub fn kind(&self) -> String {
        let first_line = self.problem.lines().next().unwrap_or_default();
        match first_line.split_once(':') {
            Some((culprit, _)) if culprit.starts_with("wrong") => culprit.into(),
            _ => first_line
                .split('`')
                .step_by(2)
                .flat_map(str::chars)
                .filter(|letter| letter.is_alphabetic())
                .collect(),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.target {
            Some(target) => write!(out, " on {}: {}", target.name, self.problem),
            None => write!(out, ": {}", self.problem),
        }
    }
}

/// `None` if the compiler shows that an index is always out of bounds, which the generator may not know.
pub fn trial(generated: &Generated, targets: &[Target], effort: Effort) -> Result<Option<Coverage>, Failure> {
    let prepared = catch_panic(|| Prepared::new(generated, effort))
        .map_err(|problem| Failure { target: None, problem })?;
    let Some(prepared) = prepared else { return Ok(None) };
    let mut coverage = Coverage { live: live_share(prepared.stages.first()), ..Coverage::default() };
    prepared.calls.iter().for_each(|call| coverage.successes.count(call.outcome.status == Status::OK));
    for (position, target) in targets.iter().enumerate() {
        let test = || {
            // The verifier is slow, so the targets take turns.
            let has_turn = position == generated.data_seed as usize % targets.len();
            let stages = prepared.test(target, generated, has_turn)?;
            coverage.rescheduled.count(stages.has_grown_in("nests"));
            coverage.blocked.count(has_blocks(stages.last()));
            coverage.overlapped.count(stages.has_grown_in("overlap"));
            if has_turn {
                coverage.vectorised = vectorised_share(stages.last());
                let mut fates = stages.last().verdicts.iter().map(|verdict| &verdict.fate);
                coverage.packed.count(fates.any(|fate| matches!(fate, Fate::Packed { .. })));
                coverage.threaded.count(has_threads(stages.last()));
            }
            Ok(())
        };
        catch_panic(test).map_err(|problem| Failure { target: Some(target.clone()), problem })?;
    }
    Ok(Some(coverage))
}

/// What all targets share.
struct Prepared {
    program: Program,
    stages: Stages,
    calls: Vec<Call>,
}

fn passes() -> (&'static [nc::Pass], &'static [nc::Pass]) {
    let position = pipeline::PASSES.iter().position(|pass| pass.name == FIRST_PASS_FOR_A_TARGET);
    pipeline::PASSES.split_at(position.expect("the pass exists"))
}

fn run(
    program: &mut Program,
    passes: &[nc::Pass],
    target: &Target,
    stages: &mut Stages,
) -> Result<(), String> {
    let result =
        program.run_observed(passes, target, |pass, module, _| stages.record(pass.name, &module.kernels[0]));
    result.map_err(|error| error.render(false))
}

impl Prepared {
    fn new(generated: &Generated, effort: Effort) -> Result<Option<Prepared>, String> {
        let path = format!("{KERNEL}.nc");
        let is_out_of_bounds = |error: &Diagnostic| {
            let of_empty_array = error.labels.iter().any(|(_, caption)| caption.ends_with("the length is 0"));
            error.message.ends_with("always out of bounds") || of_empty_array
        };
        let mut program = match Program::from_source(path.as_ref(), &generated.source, &generated.options) {
            Ok(program) => program,
            Err(error) if error.diagnostics.iter().all(is_out_of_bounds) => return Ok(None),
            Err(error) => return Err(error.render(false)),
        };
        program.verify_each = true;
        let mut stages = Stages::new(&program.module.kernels[0]);
        run(&mut program, passes().0, &nc::target("sse2").expect("it is a target"), &mut stages)?;
        let count = match effort {
            Effort::Quick => 6,
            Effort::Thorough => 30,
        };
        let calls = calls::calls(stages.first(), generated.data_seed, count);
        let calls = calls.map_err(|problem| format!("wrong after the front end: {problem}"))?;
        Ok(Some(Prepared { program, stages, calls }))
    }

    fn test(&self, target: &Target, generated: &Generated, verify_each: bool) -> Result<Stages, String> {
        let (mut program, mut stages) = (self.program.clone(), self.stages.clone());
        program.verify_each = verify_each;
        if generated.data_seed.is_multiple_of(3) {
            let kernel = &mut program.module.kernels[0];
            kernel.knobs = Some(Knobs::by_chance(kernel, generated.data_seed).into());
        }
        let start = program.clone();
        let is_random = |pass: &nc::Pass| pass.name == "nests" && generated.has_random_schedules;
        let mut rest: Vec<nc::Pass> = passes()
            .1
            .iter()
            .map(|&pass| if is_random(&pass) { pass.with(random_schedules) } else { pass })
            .collect();
        run(&mut program, &rest, target, &mut stages)?;
        // A random program can magnify the last digit of an estimate without limit, so none is left in.
        if stages.last().has_estimates() {
            rest.retain(|pass| pass.name != "quotients");
            (program, stages) = (start, self.stages.clone());
            run(&mut program, &rest, target, &mut stages)?;
        }
        let library = Library::new(&program, target).map_err(|error| error.render(false))?;
        let loaded = Loaded::new(&library.image, target).ok_or("the target cannot run here")?;
        let exact =
            (generated.is_relaxed && stages.owns_to_a_change()).then(|| stages.once_values_are_settled());
        for (number, call) in self.calls.iter().enumerate() {
            let arguments = &call.arguments;
            let verdict = match &exact {
                None => check(&loaded, &stages, arguments, &call.outcome, number),
                Some(exact) => interpret(exact.first(), arguments)
                    .map_err(|problem| stages.blame(arguments, |_| Ok(()), problem))
                    .and_then(|oracle| check(&loaded, exact, arguments, &oracle, number)),
            };
            verdict.map_err(|problem| {
                format!("{problem}\n{}", calls::spell(&stages.first().signature, arguments))
            })?;
        }
        Ok(stages)
    }
}

#[allow(unsafe_code)]
fn check(
    loaded: &Loaded,
    stages: &Stages,
    arguments: &[nc::Argument],
    oracle: &Outcome,
    number: usize,
) -> Result<(), String> {
    let signature = &stages.first().signature;
    let agrees = |outcome: &Outcome| oracle.expect_same(outcome, signature);
    // Compiled code can hide what is wrong with its IR, such as the use of a lane that is undefined, or a race.
    let in_ir = if number == 2 || has_threads(stages.last()) {
        interpret(stages.last(), arguments).and_then(|outcome| agrees(&outcome))
    } else {
        Ok(())
    };
    let at = |position: Position| {
        // SAFETY: the oracle shows that the interpreter has run these arguments.
        let outcome = unsafe { loaded.call(signature, arguments, position) };
        outcome
            .and_then(|outcome| agrees(&outcome))
            .map_err(|problem| format!("{problem}, with arrays at {position:?}"))
    };
    in_ir
        .and_then(|()| Position::ALL.into_iter().try_for_each(at))
        .map_err(|problem| stages.blame(arguments, agrees, problem))
}

/// Each kernel and target has its own draws, and the same ones each time.
pub fn random_schedules(kernel: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
    let seed =
        target.name.bytes().fold(kernel.value_count() as u64, |seed, byte| 31 * seed + u64::from(byte));
    let mut random = fastrand::Rng::with_seed(seed);
    Ok(nc_rewrite::schedule_nests_by_chance(kernel, target, &mut |count| random.usize(..count)))
}

fn has_blocks(kernel: &Function) -> bool {
    let is_blocked = |change: &Change| matches!(change, Change::Blocked { .. });
    kernel
        .verdicts
        .iter()
        .any(|verdict| matches!(&verdict.fate, Fate::Rescheduled(all) if all.iter().any(is_blocked)))
}

fn has_threads(kernel: &Function) -> bool {
    kernel.verdicts.iter().any(|verdict| matches!(verdict.fate, Fate::Threaded { .. }))
}

/// It leaves out `i64` and `bool`, which the front end's own indices and checks would swell.
fn live_share(kernel: &Function) -> Share {
    let count = |function: &Function| {
        let is_data = |&op: &nc_dialects::Op| {
            let data = &function[op];
            matches!(data.kind, Kind::Arith(_))
                && ![Scalar::I64, Scalar::U64, Scalar::Bool].contains(&function.ty(data.results[0]).scalar)
        };
        function.ops_within(function.body).into_iter().filter(is_data).count()
    };
    Share { part: count(&nc_rewrite::dce(kernel)), whole: count(kernel) }
}

/// Of the innermost loops that reach the vectoriser.
fn vectorised_share(kernel: &Function) -> Share {
    let mut share = Share::default();
    for verdict in &kernel.verdicts {
        match verdict.fate {
            Fate::Vectorised(_) => share.count(true),
            Fate::Scalar(_) => share.count(false),
            Fate::Outer
            | Fate::Threaded { .. }
            | Fate::OneThread
            | Fate::Rescheduled(_)
            | Fate::InLanes { .. }
            | Fate::Packed { .. }
            | Fate::Tiled(_)
            | Fate::Unrolled(_)
            | Fate::Fused(_)
            | Fate::Flattened(_)
            | Fate::Removed => {}
        }
    }
    share
}
