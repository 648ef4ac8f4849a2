//! A winner, as `sweep` and `best` both show it.

use crate::formats::subject::with_subject;
use crate::profile::winner::{Clock, Rewritten, Winner};
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::SweepResult;
use crate::wording::{self, verdict};
use serde_json::{Value, json};
use std::sync::Arc;

/// The fields of the evidence, which are `null` where nothing was measured.
const MEASURED: [&str; 13] = [
    "verdict",
    "confidence",
    "tolerance",
    "margin",
    "time_ns",
    "time_ci_ns",
    "speedup",
    "speedup_ci",
    "tried",
    "valid_configs",
    "valid_configs_estimated",
    "clock",
    "measured_at",
];

/// A label and its text.
pub(in crate::cli) type Row = (&'static str, String);

pub(in crate::cli) struct Shown<'a> {
    pub spec: &'a Arc<Spec>,
    pub device: &'a Device,
    pub problem: &'a Problem,
    pub config: Option<&'a Config>,
    /// Only if it was measured on this device, with this driver and for this problem.
    pub winner: Option<&'a Winner>,
    /// A config of `spec`, whose `[work]` gives the rates.
    pub work: Option<&'a Config>,
    pub rewritten: Option<&'a Rewritten>,
}

impl<'a> Shown<'a> {
    pub fn of(result: &'a SweepResult) -> Shown<'a> {
        let (SweepResult { spec, device, problem, .. }, winner) = (result, result.winner());
        let config = winner.map(|winner| &winner.config);
        Shown { spec, device, problem, config, winner, work: config, rewritten: result.rewritten() }
    }

    pub fn json(&self) -> Value {
        let (kernel, unchecked) = (&self.spec.name, self.spec.unchecked());
        let fields =
            json!({ "kernel": kernel, "rewritten": self.rewritten_json(), "unchecked": unchecked });
        with_subject(self.device, self.problem, merged(self.figures(), fields))
    }

    /// The config, with what was measured of it.
    pub(super) fn figures(&self) -> Value {
        let [bytes, flops] = self.rates();
        let mut object = json!({
            "config": self.config,
            "any_size": self.winner.map(|winner| winner.any_size()),
            "coverage": self.winner.map(|winner| &winner.coverage),
            "baseline_in_doubt": self.winner.map(|winner| winner.evidence.baseline_in_doubt),
            "gb_per_s": bytes,
            "gflop_per_s": flops,
        });
        let evidence = json!(self.winner.map(|winner| &winner.evidence));
        MEASURED.into_iter().for_each(|field| object[field] = evidence[field].clone());
        object
    }

    pub fn title(&self) -> String {
        wording::title(&self.spec.name, self.problem, self.device)
    }

    /// The rows for the time, the speed-up and the verdict.
    pub fn measured_rows(&self) -> Vec<Row> {
        let Some(Winner { evidence, .. }) = self.winner else { return Vec::new() };
        let mut time = verdict::time(evidence).phrase;
        time.extend(verdict::rates(self.rates()).iter().map(|rate| format!(", {rate}")));
        if evidence.clock == Clock::Host {
            time += ", by the host's clock, since the device's events disagree with it";
        }
        let (standing, claim) = (verdict::standing(evidence), verdict::claim(evidence).phrase);
        let mut rows = vec![
            ("time", time),
            ("speed-up", verdict::speedup(evidence).phrase),
            ("verdict", format!("{standing}\n{claim}")),
        ];
        rows.extend(self.spec.unchecked_warning().map(|warning| ("caution", warning)));
        rows
    }

    /// The rows that say where the winner is served. `limits` says why its range is not wider.
    pub fn coverage_rows(&self, limits: &[String]) -> Vec<Row> {
        let Some(Winner { coverage, .. }) = self.winner else { return Vec::new() };
        if self.spec.recorded.is_some() {
            return vec![(
                "sizes",
                "`cltune run` applies what is faster at this size and near it".into(),
            )];
        }
        let sizes = verdict::sizes(coverage).map(|sizes| match limits {
            [] => sizes,
            limits => format!("{sizes}: {}", limits.join("\n")),
        });
        let scalars = verdict::scalars(self.spec, coverage);
        [("sizes", sizes), ("scalars", scalars)]
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)))
            .collect()
    }

    /// GB/s and GFLOP/s, as far as the spec's `[work]` gives them.
    fn rates(&self) -> [Option<f64>; 2] {
        let scope = Scope::new(self.spec, self.problem, Some(self.device)).ok();
        let work = scope.zip(self.work).map_or([None; 2], |(mut scope, config)| scope.work(config));
        work.map(|amount| Some(amount? / self.winner?.evidence.time_ns as f64))
    }
}

/// A title with labelled rows under it. A row with no label is a gap.
pub(in crate::cli) fn block(title: &str, rows: &[(&str, String)]) -> String {
    let lines = rows.iter().map(|(label, text)| match *label {
        "" => "\n".into(),
        _ => format!("\n  {label:<9} {}", text.replace('\n', "\n            ")),
    });
    lines.fold(title.into(), |block, line| block + &line)
}

/// A result's JSON, with the fields that one command adds.
pub(in crate::cli) fn merged(mut result: Value, additions: Value) -> Value {
    let fields = additions.as_object().into_iter().flatten();
    fields.for_each(|(key, value)| result[key] = value.clone());
    result
}
