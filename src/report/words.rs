//! The report's short forms of numbers and names.

use crate::profile::winner::{Evidence, Verdict};
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::wording::units;

/// "12,345".
pub(super) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// "1 config", "12,345 configs".
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

pub(super) fn times(ratio: f64) -> String {
    format!("{}×", units::number(ratio))
}

/// A share to a whole percent, which never rounds to none or to all.
pub(super) fn share(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "under 1%".into(),
        percent if percent > 99.0 && percent < 100.0 => "over 99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// "2.50 ms" as "2.5 ms", for a number that is exact.
pub(super) fn round(figure: &str) -> String {
    let (number, unit) = figure.split_at(figure.find(' ').unwrap_or(figure.len()));
    match number.contains('.') {
        true => format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.')),
        false => figure.into(),
    }
}

pub(super) fn shortened(text: &str, most_characters: usize) -> String {
    match text.chars().nth(most_characters) {
        Some(_) => text.chars().take(most_characters.saturating_sub(1)).chain(['…']).collect(),
        None => text.into(),
    }
}

pub(super) fn device(device: &Device) -> &str {
    device.board.as_deref().unwrap_or(&device.name)
}

pub(super) fn problem(problem: &Problem) -> String {
    Some(problem.to_string()).filter(|text| !text.is_empty()).unwrap_or("(no sizes)".into())
}

pub(super) fn time_interval(evidence: &Evidence) -> String {
    interval(evidence.time_ci_ns.map(|ends| ends.map(units::time)))
}

/// The speed-up, and its interval or the reason that it has none.
pub(super) fn speedup(evidence: &Evidence) -> [String; 2] {
    match (evidence.speedup, evidence.speedup_ci) {
        (None, _) => ["unknown".into(), "the baseline does not work".into()],
        (Some(1.0), Some([1.0, 1.0])) => ["none".into(), "the baseline stays".into()],
        (Some(speedup), ends) => [times(speedup), interval(ends.map(|ends| ends.map(times)))],
    }
}

fn interval(ends: Option<[String; 2]>) -> String {
    ends.map_or("too few samples for an interval".into(), |ends| ends.join(" to "))
}

/// The verdict, and what it claims.
pub(super) fn verdict(evidence: &Evidence) -> (&'static str, String) {
    match (evidence.verdict, evidence.margin) {
        (Verdict::Confident, _) => (
            "confident",
            format!("no finalist is over {} faster", units::percent(evidence.tolerance)),
        ),
        (Verdict::Inconclusive, Some(margin)) => {
            ("inconclusive", format!("a finalist may be {} faster", units::percent(margin)))
        }
        (Verdict::Inconclusive, None) => ("inconclusive", "too few samples".into()),
    }
}

/// The share of the space that was tried, and the counts behind it.
pub(super) fn tried(evidence: &Evidence) -> [String; 2] {
    let Evidence { tried, valid_configs, valid_configs_estimated, .. } = *evidence;
    let about = if valid_configs_estimated { "about " } else { "" };
    [
        share((tried as f64 / valid_configs.max(1) as f64).min(1.0)),
        format!("{} of {about}{}", grouped(tried), count(valid_configs as usize, "config")),
    ]
}
