//! Durations, as specs and the command line spell them.

use std::time::Duration;

/// Longer than any sweep, and far from overflowing a clock.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// Any number and one unit (`1.5m`, `1e3 s`), several units (`1m30s`), or bare seconds.
pub(crate) fn parse(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let seconds = |text: &str| humantime::parse_duration(text).map(|time| time.as_secs_f64()).ok();
    let total = match number.trim().parse::<f64>() {
        Ok(count) if unit.is_empty() => Some(count),
        Ok(count) => seconds(&format!("1{unit}")).map(|unit| count * unit),
        Err(_) => seconds(text),
    };
    total
        .filter(|total| *total > 0.0)
        .map(|total| Duration::from_secs_f64(total.min(LONGEST.as_secs_f64())))
        .ok_or_else(|| "expected a time above 0, such as 30s, 500ms or 1m30s".into())
}

#[cfg(test)]
mod tests;
