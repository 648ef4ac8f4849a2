//! The T4 results format.

use super::json::{Document, Fields};
use super::{Recording, is_time};

pub(super) fn read(document: &Document<'_>) -> Result<Recording, String> {
    let metadata: Fields<'_> = document.head.get("metadata").unwrap_or_default();
    let unit = milliseconds_in(&metadata, "timeunit").unwrap_or(1.0);
    let mut names: Option<Vec<String>> = None;
    let rows = document.map_entries(Some("configuration"), |entry| {
        let config: Fields<'_> = entry.get("configuration").ok_or("has no `configuration`")?;
        let names =
            names.get_or_insert_with(|| config.0.iter().map(|(name, _)| name.clone()).collect());
        if let Some((name, _)) = config.0.iter().find(|(name, _)| !names.contains(name)) {
            return Err(format!("has a value for `{name}`, which the first entry lacks"));
        }
        // Kernel Tuner sets `correctness` to 1 for configs that never ran.
        let invalidity: String = entry.get("invalidity").ok_or("has no `invalidity`")?;
        let time = invalidity.eq_ignore_ascii_case("correct").then(|| time(entry, unit));
        Ok((config.values(names)?, time.flatten().filter(is_time)))
    })?;
    Ok(Recording::from_rows(names.unwrap_or_default(), Vec::new(), rows))
}

/// The first objective that is a time, else the measurement `time`, else the mean of the runs.
///
/// The format does not say which way an objective is better, so nothing but a time will do.
fn time(entry: &Fields<'_>, default_unit: f64) -> Option<f64> {
    let objectives: Vec<String> = entry.get("objectives").unwrap_or_default();
    let measurements: Vec<Fields<'_>> = entry.get("measurements").unwrap_or_default();
    let measured = objectives.iter().map(String::as_str).chain(["time"]).find_map(|name| {
        let is_named =
            |fields: &&Fields<'_>| fields.get::<String>("name").is_some_and(|own| own == name);
        let measurement = measurements.iter().find(is_named)?;
        let unit = match milliseconds_in(measurement, "unit") {
            // Kernel Tuner gives "ms" to any name that starts with `time`, such as `timesteps/s`.
            _ if name.contains('/') => return None,
            Some(unit) => unit,
            None if ["time", "runtime", "duration"].contains(&&*name.to_lowercase()) => {
                default_unit
            }
            None => return None,
        };
        Some(mean(measurement, "value")? * unit)
    });
    measured.or_else(|| Some(mean(&entry.get("times")?, "runtimes")? * default_unit))
}

/// Of a list of numbers, or of one.
fn mean(fields: &Fields<'_>, name: &str) -> Option<f64> {
    fields.get(name).or_else(|| {
        let all: Vec<f64> = fields.get(name)?;
        (!all.is_empty()).then(|| all.iter().sum::<f64>() / all.len() as f64)
    })
}

/// `None` if the field does not name a unit of time.
fn milliseconds_in(fields: &Fields<'_>, name: &str) -> Option<f64> {
    match fields.get::<String>(name)?.to_lowercase().as_str() {
        "s" | "seconds" => Some(1e3),
        "ms" | "milliseconds" | "miliseconds" => Some(1.0),
        "us" | "µs" | "microseconds" => Some(1e-3),
        "ns" | "nanoseconds" => Some(1e-6),
        _ => None,
    }
}
