//! One row for each trial, safe to open in a spreadsheet.

use super::{Reserved, milliseconds};
use crate::error::{ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::expr::Value;
use crate::store::StoredSweep;
use crate::trial::Trial;

pub(crate) const FIRST: [&str; 4] = ["kernel", "device", "device_id", "driver"];
pub(crate) const RESERVED: Reserved = Reserved(&[
    "kernel",
    "device",
    "device_id",
    "driver",
    "cold_cache",
    "outcome",
    "time_ms",
    "detail",
]);

pub(crate) fn write(spec: &Spec, sweeps: &[(StoredSweep, Vec<Trial>)]) -> Result<String> {
    let failed = |error: &dyn std::error::Error| {
        ErrorKind::Argument.error(format!("cannot write CSV: {error}"))
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let rows = sweeps
        .iter()
        .flat_map(|(sweep, trials)| trials.iter().map(|trial| row(spec, sweep, trial)));
    for record in std::iter::once(header(spec)).chain(rows) {
        writer.write_record(record).map_err(|error| failed(&error))?;
    }
    let bytes = writer.into_inner().map_err(|error| failed(&error))?;
    String::from_utf8(bytes).map_err(|error| failed(&error))
}

fn header(spec: &Spec) -> Vec<String> {
    let mut names = FIRST.map(String::from).to_vec();
    names.extend(spec.sizes.iter().map(|size| RESERVED.avoid(&size.name)));
    names.extend(spec.types.iter().map(|choice| RESERVED.avoid(&choice.name)));
    names.push("cold_cache".into());
    names.extend(spec.parameters.iter().map(|parameter| RESERVED.avoid(&parameter.name)));
    names.extend(["outcome", "time_ms", "detail"].map(String::from));
    names
}

fn row(
    spec: &Spec,
    StoredSweep { device, problem, .. }: &StoredSweep,
    trial: &Trial,
) -> Vec<String> {
    let mut cells =
        [&spec.name, &device.name, &device.id, &device.driver].map(|text| guarded(text)).to_vec();
    cells.extend(spec.sizes.iter().map(|size| size.value_in(problem).to_string()));
    cells.extend(spec.types.iter().map(|choice| choice.value_in(problem).0.to_string()));
    cells.push(Value::Bool(problem.cold_cache).to_string());
    cells.extend(spec.parameters.iter().map(|parameter| match trial.config.get(&parameter.name) {
        Some(Value::Str(text)) => guarded(text),
        value => value.map(ToString::to_string).unwrap_or_default(),
    }));
    cells.push(trial.outcome().into());
    cells.extend(match &trial.result {
        Ok(timing) => [milliseconds(timing.estimate_ns).to_string(), String::new()],
        Err(failure) => [String::new(), guarded(&failure.detail)],
    });
    cells
}

/// An apostrophe in front keeps a spreadsheet from running the text as a formula.
fn guarded(text: &str) -> String {
    format!("{}{text}", if needs_guard(text) { "'" } else { "" })
}

pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// It looks past apostrophes, so that `unguarded` can tell its own from those of the text.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace())
        .starts_with(['=', '+', '-', '@'])
}
