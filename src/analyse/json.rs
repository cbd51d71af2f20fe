//! What `nc analyze --json` prints. A number that is not finite, and a bound that does not exist, are null.

use nc_analysis::errors::{Output, Warning};
use nc_dialects::Span;
use nc_improve::Errors;
use serde_json::{Value, json};

use super::{Analysis, Form, Found, Improvement, Measure};
use crate::excerpts::Text;

pub fn json(analyses: &[Analysis]) -> Value {
    json!({ "kernels": analyses.iter().map(kernel).collect::<Value>() })
}

fn kernel(analysis: &Analysis) -> Value {
    let text = Text::new(&analysis.sources);
    let place = |span: Span, key: &str, value: Value| {
        let (file, line) = text.line(span);
        json!({ "file": analysis.sources.get(file).name, "line": line + 1, "text": text.of(span), key: value })
    };
    let found = |found: Option<&Found>, measure: Measure| {
        let worst = found?.worst[measure as usize].as_ref()?;
        let inputs: Value = worst.inputs(&analysis.kernel.signature).into_iter().collect();
        Some(
            json!({ "error": worst.error, "lane": worst.lane, "computed": worst.computed, "exact": worst.exact, "inputs": inputs }),
        )
    };
    let output = |(output, worst): (&Output, _)| {
        let reason = output.obstacle.as_ref().and_then(|obstacle| obstacle.labels.first());
        json!({
            "name": output.name,
            "range": output.range,
            "abs_error": output.absolute,
            "rel_error": output.relative,
            "abs_found": found(worst, Measure::Absolute),
            "rel_found": found(worst, Measure::Relative),
            "within": output.is_within,
            "shares": output.shares.iter().take(16).map(|&(span, share)| place(span, "share", share.into())).collect::<Value>(),
            "obstacle": reason.map(|(span, reason)| place(*span, "reason", reason.as_str().into())),
        })
    };
    let warning = |warning: &Warning| place(warning.span, "warning", warning.hazard.to_string().into());
    let bits = |errors: Errors| json!({ "mean": errors.all_floats, "ordinary": errors.ordinary, "worst": errors.worst });
    let improvement = |found: &Improvement| {
        let mut entry = place(found.span, "output", found.output.as_str().into());
        entry["before"] = found.before.ok().map(bits).into();
        entry["refusal"] = found.before.err().map(|refusal| refusal.to_string()).into();
        entry["after"] = found.better.as_ref().map(|form| bits(form.errors)).into();
        entry["source"] = found.better.as_ref().map(Form::source).into();
        entry["abs_error"] = found.better.as_ref().and_then(|form| form.proved.as_ref()?.absolute).into();
        entry
    };
    json!({
        "name": analysis.kernel.signature.written_name(),
        "outputs": analysis.outputs().map(output).collect::<Value>(),
        "warnings": analysis.report.warnings.iter().map(warning).collect::<Value>(),
        "assumptions": analysis.report.assumptions.iter().map(|&span| place(span, "range", text.of(span).into())).collect::<Value>(),
        "improvements": analysis.improvements.as_ref().map(|all| all.iter().map(improvement).collect::<Value>()),
    })
}
