//! Checks one compiled kernel on its cases, and finds what to blame for a wrong outcome.

use nc_backend::Position;
use nc_dialects::{FpModel, Function, Outcome, Scalar, Signature, Status, interpret_with_fuel};

use crate::cases::{Case, CaseKind};
use crate::compiled::Compiled;

/// Ends a loop that a wrong pass has made endless.
const FUEL: u64 = 200_000_000;

/// From here on, no model lets a pass change a value.
const LAST_VALUE_CHANGING_PASS: &str = "fuse";

/// How far reordering and fusing may move a moderate value. A lost or repeated term moves it farther.
const TOLERANCE: f64 = 1e-3;

pub fn interpret(function: &Function, case: &Case) -> Result<Outcome, String> {
    interpret_with_fuel(function, &case.arguments, FUEL).map_err(|fault| fault.to_string())
}

/// `source` is the outcome of the case in the front end's IR.
pub fn check(compiled: &Compiled, model: FpModel, case: &Case, source: &Outcome) -> Result<(), String> {
    let stages = &compiled.stages[..];
    let signature = &stages[0].1.signature;
    let (optimised, later_stages);
    let oracle = if model == FpModel::Consistent {
        later_stages = stages;
        source
    } else {
        let last =
            stages.iter().rposition(|(pass, _)| *pass == LAST_VALUE_CHANGING_PASS).expect("the pass runs");
        let follows_source = |outcome: &Outcome| match &case.kind {
            CaseKind::Stated(stated) => stated.check(outcome, signature),
            CaseKind::Ordinary => expect_close(source, outcome, signature),
            CaseKind::Special => Ok(()),
        };
        optimised = interpret(&stages[last].1, case)
            .and_then(|outcome| follows_source(&outcome).map(|()| outcome))
            .map_err(|problem| blame(stages, case, follows_source, problem))?;
        later_stages = &stages[last..];
        &optimised
    };
    let agrees = |outcome: &Outcome| {
        let refused = [Status::ARGUMENT, Status::OVERLAP, Status::RANGE].contains(&oracle.status);
        if refused && oracle.arguments == case.arguments && outcome.arguments != case.arguments {
            return Err("a refused call has written to its arguments".into());
        }
        oracle.expect_same(outcome, signature)
    };
    // Compiled code can hide what is wrong with its IR, such as a read just past an array.
    let mut verdict = match case.kind {
        CaseKind::Stated(_) => {
            interpret(&stages[stages.len() - 1].1, case).and_then(|outcome| agrees(&outcome))
        }
        CaseKind::Ordinary | CaseKind::Special => Ok(()),
    };
    for position in Position::ALL {
        verdict = verdict.and_then(|()| {
            // SAFETY: `source` shows that the interpreter has run these arguments.
            let outcome = unsafe { compiled.loaded.call(signature, &case.arguments, position) };
            outcome
                .and_then(|outcome| agrees(&outcome))
                .map_err(|problem| format!("{problem}, with arrays at {position:?}"))
        });
    }
    verdict.map_err(|problem| blame(later_stages, case, agrees, problem))
}

/// Names the first pass after which the interpreter's outcome is not right, or else the back end.
fn blame(
    stages: &[(&str, Function)],
    case: &Case,
    is_right: impl Fn(&Outcome) -> Result<(), String>,
    problem: String,
) -> String {
    let first = stages.iter().find_map(|(pass, function)| {
        let problem = interpret(function, case).and_then(|outcome| is_right(&outcome)).err()?;
        Some(format!("wrong after `{pass}`: {problem}"))
    });
    first.unwrap_or_else(|| format!("wrong in the back end: {problem}"))
}

/// As [`Outcome::expect_same`], but floats need only be close.
fn expect_close(expected: &Outcome, actual: &Outcome, signature: &Signature) -> Result<(), String> {
    let mut forgiven = actual.clone();
    for (position, parameter) in signature.parameters.iter().enumerate() {
        let (wanted, found) = (&expected.arguments[position], &actual.arguments[position]);
        let is_close = |((scalar, a), (_, b)): ((Scalar, u64), (Scalar, u64))| {
            scalar.same(a, b)
                || scalar.is_float() && {
                    let (x, y) = (scalar.to_float(a), scalar.to_float(b));
                    x.is_finite() && (x - y).abs() <= TOLERANCE * x.abs().max(1.0)
                }
        };
        if wanted != found && parameter.unpack(wanted).into_iter().zip(parameter.unpack(found)).all(is_close)
        {
            forgiven.arguments[position] = wanted.clone();
        }
    }
    expected.expect_same(&forgiven, signature)
}
