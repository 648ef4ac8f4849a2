//! Trials, written for other tools. Times are in milliseconds.

pub(crate) mod csv;
pub(crate) mod kernel_tuner;
pub(crate) mod t4;

use super::subject::with_subject;
use crate::spec::Spec;
use crate::store::StoredSweep;
use crate::trial::{Timing, Trial};
use serde_json::json;
use std::fmt::Display;

/// The names that a format uses itself. A spec's name that is among them gains an underscore.
pub(crate) struct Reserved(&'static [&'static str]);

impl Reserved {
    /// `time_` gains one as well as `time`, so that no two names become the same.
    fn avoid(&self, name: &str) -> String {
        let is_taken =
            |word| name.strip_prefix(word).is_some_and(|end| end.bytes().all(|b| b == b'_'));
        format!("{name}{}", if self.0.iter().any(is_taken) { "_" } else { "" })
    }

    pub fn restore<'a>(&self, name: &'a str) -> &'a str {
        name.strip_suffix('_').filter(|shorter| self.avoid(shorter) == name).unwrap_or(name)
    }
}

fn milliseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e6
}

fn samples(timing: &Timing) -> serde_json::Value {
    timing.samples_ns.iter().copied().map(milliseconds).collect()
}

/// A trial's config, in the spec's order.
fn settings<'a>(
    spec: &'a Spec,
    trial: &'a Trial,
) -> impl Iterator<Item = (&'a str, serde_json::Value)> {
    spec.parameters
        .iter()
        .map(|parameter| (&*parameter.name, json!(trial.config.get(&parameter.name))))
}

/// The inside of a JSON object whose fields keep their order.
fn fields(
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Display)>,
    separator: &str,
) -> String {
    let pairs = pairs.into_iter().map(|(name, value)| format!("{}: {value}", json!(name.as_ref())));
    pairs.collect::<Vec<_>>().join(separator)
}

/// What was measured, and where.
fn origin(spec: &Spec, StoredSweep { device, problem, .. }: &StoredSweep) -> serde_json::Value {
    with_subject(device, problem, json!({ "kernel": spec.name }))
}
