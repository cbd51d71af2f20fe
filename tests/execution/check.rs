//! Checks one compiled kernel on its cases, and finds what to blame for a wrong outcome.

use nc_dialects::{FpModel, Outcome, Provision, Scalar, Signature, Status};
use nc_testing::interpret;

use crate::cases::{Case, CaseKind};
use crate::compiled::Compiled;
use crate::models::is_exact;

/// How far reordering and fusing may move a moderate value. A lost or repeated term moves it farther.
const TOLERANCE: f64 = 1e-3;

/// `source` is the outcome of the case in the front end's IR.
pub fn check(compiled: &Compiled, model: FpModel, case: &Case, source: &Outcome) -> Result<(), String> {
    let (stages, arguments) = (&compiled.stages, &case.arguments);
    let signature = &stages.first().signature;
    let (optimised, later_stages);
    let oracle = if is_exact(stages.first()) || !stages.owns_to_a_change() {
        later_stages = stages.clone();
        source
    } else {
        later_stages = stages.once_values_are_settled();
        let follows_source = |outcome: &Outcome| match &case.kind {
            CaseKind::Stated(stated) => stated.check(outcome, signature),
            CaseKind::Ordinary => expect_close(source, outcome, signature, model),
            CaseKind::Special => Ok(()),
        };
        optimised = interpret(later_stages.first(), arguments)
            .and_then(|outcome| follows_source(&outcome).map(|()| outcome))
            .map_err(|problem| stages.blame(arguments, follows_source, problem))?;
        &optimised
    };
    let has_estimates = stages.last().has_estimates();
    let agrees = |outcome: &Outcome| {
        let refused = [Status::ARGUMENT, Status::OVERLAP, Status::RANGE].contains(&oracle.status);
        if refused && oracle.arguments == case.arguments && outcome.arguments != case.arguments {
            return Err("a refused call has written to its arguments".into());
        }
        if has_estimates {
            return expect_close(oracle, outcome, signature, FpModel::FAST);
        }
        oracle.expect_same(outcome, signature)
    };
    // Compiled code can hide what is wrong with its IR, such as a read just past an array.
    let verdict = match case.kind {
        CaseKind::Stated(_) => interpret(stages.last(), arguments).and_then(|outcome| agrees(&outcome)),
        CaseKind::Ordinary | CaseKind::Special => Ok(()),
    };
    // SAFETY: `source` shows that the interpreter has run these arguments.
    let verdict = verdict.and_then(|()| unsafe { compiled.loaded.check(signature, arguments, agrees) });
    verdict.map_err(|problem| later_stages.blame(arguments, agrees, problem))
}

/// As [`Outcome::expect_same`], but floats need only be close. `fast=2` promises nothing of one that is not finite.
fn expect_close(
    expected: &Outcome,
    actual: &Outcome,
    signature: &Signature,
    model: FpModel,
) -> Result<(), String> {
    let mut forgiven = actual.clone();
    for (position, parameter) in signature.parameters.iter().enumerate() {
        let (wanted, found) = (&expected.arguments[position], &actual.arguments[position]);
        let is_close = |((scalar, a), (_, b)): ((Scalar, u64), (Scalar, u64))| {
            scalar.same(a, b)
                || scalar.is_float() && {
                    let (x, y) = (scalar.to_float(a), scalar.to_float(b));
                    if x.is_finite() {
                        (x - y).abs() <= TOLERANCE * x.abs().max(1.0)
                    } else {
                        model.has(Provision::Finite)
                    }
                }
        };
        if wanted != found && parameter.unpack(wanted).into_iter().zip(parameter.unpack(found)).all(is_close)
        {
            forgiven.arguments[position] = wanted.clone();
        }
    }
    expected.expect_same(&forgiven, signature)
}
