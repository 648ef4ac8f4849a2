//! Translates `Budget`, whose first limit to be reached ends the tuning.

use super::Translator;
use super::json::{At, Read};
use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::text::toml;
use std::sync::Arc;

const KINDS: [&str; 3] = ["TuningDuration", "ConfigurationCount", "ConfigurationFraction"];
/// Keeps 0.07 of 100, which is 7.000000000000001, from rounding up to 8.
const ROUNDING_SLACK: f64 = 1e-9;

enum Limit {
    Seconds(f64),
    Configs(u64),
}

impl Translator<'_> {
    pub(super) fn budget(&mut self, budget: &At<'_>, space: Option<&Arc<Spec>>) {
        let (mut seconds, mut configs) = (Vec::new(), Vec::new());
        for entry in budget.items() {
            match self.keep(limit(&entry, space)).flatten() {
                Some(Limit::Seconds(limit)) => seconds.push(limit),
                Some(Limit::Configs(limit)) => configs.push(limit),
                None => {}
            }
        }
        let mut lines = Vec::new();
        if let Some(seconds) = seconds.into_iter().reduce(f64::min) {
            lines.push(budget.pair("budget", format!("{seconds}s")));
        }
        if let Some(configs) = configs.into_iter().min() {
            lines.push(budget.pair("evals", toml::number(configs)));
        }
        self.document.table("[sweep]", lines);
    }
}

/// `None` for a fraction of a space that cannot be counted, which is a fault of its own.
fn limit(entry: &At<'_>, space: Option<&Arc<Spec>>) -> Read<Option<Limit>> {
    let (kind, at) = (entry.get("Type").choice(&KINDS, None)?, entry.get("BudgetValue"));
    let value = at.number()?;
    let configs = |count: f64| Limit::Configs((count - ROUNDING_SLACK).ceil().max(1.0) as u64);
    match kind {
        _ if value <= 0.0 => Err(at.mismatch("a number above 0")),
        "TuningDuration" => Ok(Some(Limit::Seconds(value))),
        "ConfigurationCount" => Ok(Some(configs(value))),
        _ if value > 1.0 => Err(at.mismatch("a fraction of at most 1")),
        _ => {
            let problem = Problem::new();
            let space =
                space.and_then(|spec| Scope::new(spec, &problem, None).and_then(Space::new).ok());
            Ok(space.map(|space| configs(value * space.size().configs as f64)))
        }
    }
}
