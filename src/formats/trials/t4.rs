//! The T4 results format, version 1.0.0.

use super::{fields, milliseconds, origin, samples, settings};
use crate::spec::Spec;
use crate::store::StoredSweep;
use crate::trial::{FailureKind, Trial};
use serde_json::json;

pub(crate) fn write(spec: &Spec, sweep: &StoredSweep, trials: &[Trial]) -> String {
    let metadata = json!({ "timeunit": "milliseconds", "cltune": origin(spec, sweep) });
    let results: Vec<String> = trials.iter().map(|trial| result(spec, trial)).collect();
    let results = results.join(",\n");
    format!(
        "{{\"schema_version\": \"1.0.0\",\n\"metadata\": {metadata},\n\"results\": [\n{results}\n]}}\n"
    )
}

fn result(spec: &Spec, trial: &Trial) -> String {
    let timing = trial.result.as_ref().ok();
    let failure = trial.result.as_ref().err();
    let time = timing.map(
        |timing| json!({ "name": "time", "value": milliseconds(timing.estimate_ns), "unit": "ms" }),
    );
    let rest = [
        ("invalidity", json!(failure.map_or("correct", |failure| invalidity(failure.kind)))),
        ("correctness", json!(u8::from(timing.is_some()))),
        ("objectives", json!(["time"])),
        ("measurements", json!(time.as_slice())),
        ("times", json!({ "runtimes": timing.map_or(json!([]), samples) })),
    ];
    let cause = failure
        .map(|failure| ("cltune", json!({ "outcome": trial.outcome(), "detail": failure.detail })));
    let (config, rest) =
        (fields(settings(spec, trial), ", "), fields(rest.into_iter().chain(cause), ", "));
    format!("{{\"configuration\": {{{config}}}, {rest}}}")
}

fn invalidity(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Wrong => "correctness",
        FailureKind::BuildFailed => "compile",
        FailureKind::LaunchFailed | FailureKind::Crashed => "runtime",
        FailureKind::TimedOut => "timeout",
        FailureKind::ExceedsDevice => "constraints",
    }
}
