//! Kernel Tuner's cache file.

use super::{Reserved, fields, milliseconds, origin, samples, settings};
use crate::error::{ErrorKind, Result};
use crate::spec::expr::Value;
use crate::spec::{Action, Spec};
use crate::store::StoredSweep;
use crate::trial::{FailureKind, Trial};
use serde_json::json;
use std::collections::{BTreeSet, HashMap};

/// The field that marks a cache as cltune's.
pub(crate) const OWN_FIELD: &str = "cltune";

/// An entry's own fields, and the names that Kernel Tuner forbids.
pub(crate) const RESERVED: Reserved = Reserved(&[
    "time",
    "times",
    "timestamp",
    "__error__",
    "compile_time",
    "verification_time",
    "benchmark_time",
    "strategy_time",
    "framework_time",
    "grid_size_x",
    "grid_size_y",
    "grid_size_z",
]);

/// `lists` has each parameter's values. A trial outside them, as a baseline may be, does not add to
/// them, since Kernel Tuner would then ask for every combination with its values.
pub(crate) fn write(
    spec: &Spec,
    sweep: &StoredSweep,
    lists: &[Vec<Value>],
    trials: &[Trial],
) -> Result<String> {
    let names: Vec<String> =
        spec.parameters.iter().map(|parameter| RESERVED.avoid(&parameter.name)).collect();
    let sizes: Vec<u64> = spec.sizes.iter().map(|size| size.value_in(&sweep.problem)).collect();
    let head = [
        ("device_name", json!(sweep.device.name)),
        ("kernel_name", json!(kernel_name(spec))),
        ("problem_size", json!(sizes)),
        ("objective", json!("time")),
        (OWN_FIELD, origin(spec, sweep)),
        ("tune_params_keys", json!(names)),
    ];
    let lists = fields(names.iter().zip(lists.iter().map(|list| json!(list))), ", ");
    let (mut entries, mut configs) = (Vec::new(), HashMap::new());
    for trial in trials {
        // A key is Python's `str()` of each value, which is how a value displays.
        let values =
            spec.parameters.iter().filter_map(|parameter| trial.config.get(&parameter.name));
        let key = values.map(ToString::to_string).collect::<Vec<_>>().join(",");
        if let Some(other) = configs.insert(key.clone(), &trial.config) {
            return Err(ErrorKind::Argument.error(format!(
                "Kernel Tuner cannot tell {other} from {}, as both have the key `{key}`; export them as T4 instead",
                trial.config
            )));
        }
        entries.push((key, entry(spec, trial)));
    }
    // Kernel Tuner takes a file for complete if it ends in "}\n}", and cuts just that off to add to it.
    let (head, entries) = (fields(head, ",\n"), fields(entries, ",\n"));
    Ok(format!("{{\n{head},\n\"tune_params\": {{{lists}}},\n\"cache\": {{\n{entries}}}\n}}\n"))
}

/// Kernel Tuner knows a kernel by the name of its function.
fn kernel_name(spec: &Spec) -> &str {
    let launched = spec.launches.iter().filter_map(|launch| match &launch.action {
        Action::Kernel(own) => Some(&*own.name),
        Action::Fill { .. } => None,
    });
    let launched: BTreeSet<&str> = launched.collect();
    launched.first().filter(|_| launched.len() == 1).map_or(&spec.name, |name| name)
}

fn entry(spec: &Spec, trial: &Trial) -> String {
    let result = match &trial.result {
        Ok(timing) => {
            [("time", json!(milliseconds(timing.estimate_ns))), ("times", samples(timing))]
        }
        // Versions of Kernel Tuner differ in which of the two they read.
        Err(failure) => ["time", "__error__"].map(|name| (name, json!(error(failure.kind)))),
    };
    let settings = settings(spec, trial).map(|(name, value)| (RESERVED.avoid(name), value));
    let result = result.map(|(name, value)| (name.to_string(), value));
    format!("{{{}}}", fields(settings.chain(result), ", "))
}

fn error(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::BuildFailed => "CompilationFailedConfig",
        FailureKind::ExceedsDevice => "InvalidConfig",
        FailureKind::Wrong
        | FailureKind::LaunchFailed
        | FailureKind::Crashed
        | FailureKind::TimedOut => "RuntimeFailedConfig",
    }
}
