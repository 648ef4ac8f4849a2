//! What a race found, in the words that the command line and the report share.

use super::units;
use crate::profile::coverage::{Coverage, ScalarValues};
use crate::profile::winner::{Evidence, Verdict};
use crate::spec::{ScalarSpec, Spec};

/// One finding: in two parts for a table, and as one phrase for a line of text.
pub(crate) struct Finding {
    /// "1.50x".
    pub value: String,
    /// "1.40x to 1.60x".
    pub note: String,
    /// "1.50x the baseline (95% interval 1.40x to 1.60x)".
    pub phrase: String,
}

impl Finding {
    fn explained(value: &str, link: &str, note: &str) -> Finding {
        Finding { value: value.into(), note: note.into(), phrase: format!("{value}{link}{note}") }
    }

    /// `suffix` follows the value in the phrase.
    fn measured(
        value: String,
        suffix: &str,
        ends: Option<[String; 2]>,
        confidence: f64,
    ) -> Finding {
        let (label, note) = match ends {
            Some(ends) => (format!("{} interval ", units::percent(confidence)), ends.join(" to ")),
            None => (String::new(), "too few samples for an interval".into()),
        };
        Finding { phrase: format!("{value}{suffix} ({label}{note})"), value, note }
    }
}

pub(crate) fn time(evidence: &Evidence) -> Finding {
    let ends = evidence.time_ci_ns.map(|ends| ends.map(units::time));
    Finding::measured(units::time(evidence.time_ns), "", ends, evidence.confidence)
}

pub(crate) fn speedup(evidence: &Evidence) -> Finding {
    match (evidence.speedup, evidence.speedup_ci) {
        (None, _) => Finding::explained("unknown", ", since ", "the baseline does not work"),
        (Some(1.0), Some([1.0, 1.0])) => {
            Finding::explained("none", ": ", "no config was shown to be faster than the baseline")
        }
        (Some(speedup), ends) => {
            let ends = ends.map(|ends| ends.map(units::times));
            Finding::measured(units::times(speedup), " the baseline", ends, evidence.confidence)
        }
    }
}

/// The verdict, and what it claims of the finalists.
pub(crate) fn claim(evidence: &Evidence) -> Finding {
    let claim = match (evidence.verdict, evidence.margin) {
        _ if evidence.baseline_in_doubt => {
            "no other config gives the baseline's answer, so that may be wrong".into()
        }
        (Verdict::Confident, _) => {
            format!("no finalist is more than {} faster", units::percent(evidence.tolerance))
        }
        (Verdict::Inconclusive, Some(margin)) => {
            format!("a finalist may be up to {} faster", units::percent(margin))
        }
        (Verdict::Inconclusive, None) => "too few samples to rule out a faster finalist".into(),
    };
    let verdict = if evidence.is_confident() { "confident" } else { "inconclusive" };
    Finding::explained(verdict, ": ", &claim)
}

/// The share of the space that was tried, and the counts behind it.
pub(crate) fn tried(evidence: &Evidence) -> Finding {
    let Evidence { tried, valid_configs: valid, valid_configs_estimated, .. } = *evidence;
    let about = if valid_configs_estimated { "about " } else { "" };
    let counts = |digits: fn(u64) -> String| {
        format!("{} of {about}{} {}", digits(tried), digits(valid), units::plural(valid, "config"))
    };
    Finding {
        value: units::share((tried as f64 / valid.max(1) as f64).min(1.0)),
        note: counts(units::grouped),
        phrase: format!("tried {}", counts(|count| count.to_string())),
    }
}

/// The best of how many the winner is, and whether more time may find a better one. It comes before
/// the claim, which speaks of the finalists alone.
pub(crate) fn standing(evidence: &Evidence) -> String {
    let tried = tried(evidence).phrase;
    match evidence.tried >= evidence.valid_configs && !evidence.valid_configs_estimated {
        true => format!("the best of all: {tried}"),
        false => format!("the best so far: {tried}, and more time may find a faster one"),
    }
}

/// The scalars' values that a winner is served with, if it has any scalars.
pub(crate) fn scalars(spec: &Spec, coverage: &Coverage) -> Option<String> {
    let one = |scalar: &ScalarSpec| {
        let values = match coverage.scalars.get(&*scalar.name) {
            Some(ScalarValues::Any) => "any finite value",
            Some(ScalarValues::SameSign) => "any finite value of its sign",
            Some(ScalarValues::Lower) => "1 up to the spec's value",
            None => "the spec's value only",
        };
        let has_failed = coverage.wrong_with.iter().any(|name| **name == *scalar.name);
        format!(
            "`{}`: {values}{}",
            scalar.name,
            if has_failed { ", as it failed with another" } else { "" }
        )
    };
    (!spec.scalars.is_empty()).then(|| spec.scalars.iter().map(one).collect::<Vec<_>>().join("; "))
}

/// The sizes that a winner is served at, if its problem has any.
pub(crate) fn sizes(coverage: &Coverage) -> Option<String> {
    (!coverage.sizes.is_empty()).then(|| match coverage.is_one_size() {
        true => "served at this size only".into(),
        false => format!("served at {}", coverage.describe_sizes()),
    })
}

/// "12.0 GB/s" and "3.00 GFLOP/s", as far as they are known, from bytes and operations a nanosecond.
pub(crate) fn rates(per_nanosecond: [Option<f64>; 2]) -> Vec<String> {
    let rates = per_nanosecond.into_iter().zip(["GB/s", "GFLOP/s"]);
    rates.filter_map(|(rate, unit)| Some(format!("{} {unit}", units::number(rate?)))).collect()
}

#[cfg(test)]
mod tests;
