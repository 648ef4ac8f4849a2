//! Reads `[sweep]`: how much a sweep spends when the command line does not say.

use super::node::{Node, Read, Table};
use crate::spec::problem::parse_count;
use std::time::Duration;

/// Each unit's spellings, and its seconds.
const UNITS: [(&[&str], f64); 5] = [
    (&["ms"], 1e-3),
    (&["", "s", "sec", "second", "seconds"], 1.0),
    (&["m", "min", "minute", "minutes"], 60.0),
    (&["h", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
];
/// A year, so that adding a budget to a clock's reading cannot overflow.
const MOST_SECONDS: f64 = 365.0 * 86_400.0;

pub(super) fn read(table: &Table<'_>) -> Read<(Option<Duration>, Option<u64>)> {
    table.allow_only(&["budget", "evals"])?;
    let evals =
        |node: Node<'_>| parse_count(&node.literal()?.to_string()).map_err(|why| node.fault(why));
    Ok((table.get("budget").map(budget).transpose()?, table.get("evals").map(evals).transpose()?))
}

fn budget(node: Node<'_>) -> Read<Duration> {
    let text = node.literal()?.to_string();
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let unit = UNITS.iter().find(|(spellings, _)| spellings.contains(&unit));
    let seconds = number.trim().parse::<f64>().ok().zip(unit).map(|(count, unit)| count * unit.1);
    seconds
        .filter(|seconds| *seconds > 0.0)
        .map(|seconds| Duration::from_secs_f64(seconds.min(MOST_SECONDS)))
        .ok_or_else(|| node.fault("a budget is a number above 0 and one unit: ms, s, m, h or d"))
}
