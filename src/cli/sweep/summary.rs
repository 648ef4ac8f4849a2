//! What a sweep says when it has finished one problem.

use crate::cli::output::result::{Shown, block, merged};
use crate::cli::output::{self, units};
use crate::cli::tuning::Prepared;
use crate::profile::winner::Verdict;
use crate::search::Domain;
use crate::search::space::SpaceSize;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::scope::Scope;
use crate::sweep::run::Summary;
use crate::trial::shard::Shard;
use crate::trial::{Failure, FailureKind};
use crate::worker::memory::data_bytes;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// GPU drivers understate the last cache: NVIDIA reports 4 MB for an L2 of 60 MB.
const LARGE_GPU_CACHE: u64 = 64 << 20;

pub(in crate::cli) struct Report<'a> {
    pub shown: Shown<'a>,
    pub summary: &'a Summary,
    baseline: &'a Config,
    size: SpaceSize,
    /// With the size of its part.
    shard: Option<(Shard, SpaceSize)>,
    seed: u64,
}

impl<'a> Report<'a> {
    pub fn new(
        prepared: &'a Prepared<'a>,
        device: &'a Device,
        summary: &'a Summary,
        seed: u64,
    ) -> Self {
        let Scope { spec, problem, .. } = prepared.space.scope();
        let winner = summary.standing().map(|race| &race.winner);
        let shown =
            Shown { spec, device, problem, config: winner.map(|winner| &winner.config), winner };
        Report {
            shown,
            summary,
            baseline: &prepared.inspection.baseline,
            size: prepared.space.whole_size(),
            shard: prepared.space.shard().map(|shard| (shard, prepared.space.size())),
            seed,
        }
    }

    pub fn say_what_is_amiss(&self) {
        if let Err(why) = &self.summary.race {
            output::say("error", format_args!("{} has no winner: {why}", self.shown.title()));
        }
        self.warnings().iter().for_each(|warning| output::say("warning", warning));
    }

    pub fn json(&self) -> Value {
        let Summary { race, has_raced, tried, new_trials, builds, elapsed, .. } = self.summary;
        let failures: BTreeMap<_, _> = self
            .failures()
            .into_iter()
            .map(|(kind, failures)| (kind.name(), failures.len()))
            .collect();
        let additions = json!({
            "baseline": self.baseline,
            "tried": tried,
            "valid_configs": self.size.configs,
            "valid_configs_estimated": self.size.is_estimate,
            "shard": self.shard.map(|(shard, size)| json!({ "index": shard.index, "count": shard.count, "configs": size.configs })),
            "new_trials": new_trials,
            "builds": builds,
            "failures": failures,
            "raced": has_raced,
            "fits_in_cache": self.data_bytes().map(|bytes| bytes <= self.shown.device.cache_size),
            "elapsed_ns": elapsed.as_nanos() as u64,
            "spent_ns": self.summary.spending.parts().map(|(part, time)| (part, time.as_nanos() as u64)).into_iter().collect::<BTreeMap<_, _>>(),
            "stopped_early": self.summary.has_stopped_early,
            "seed": self.seed,
            "error": race.as_ref().err(),
        });
        merged(self.shown.json(), additions)
    }

    fn first_row(&self) -> (&'static str, String) {
        let Some((shard, size)) = self.shard else {
            return (
                "winner",
                self.shown
                    .config
                    .map_or("none".into(), |config| output::config(self.shown.spec, config)),
            );
        };
        let (tried, about) = (self.summary.tried, if size.is_estimate { "about " } else { "" });
        let configs = units::count(size.configs, "config");
        (
            "shard",
            format!(
                "{shard} has tried {tried} of its {about}{configs}; import every shard, then sweep to race the best"
            ),
        )
    }

    pub fn text(&self) -> String {
        let Summary { has_raced, new_trials, builds, elapsed, .. } = self.summary;
        let race = self.summary.standing();
        let mut rows = vec![self.first_row()];
        rows.extend(self.shown.measured_rows());
        let failed = self.failures().into_iter().map(|(kind, failures)| {
            format!(
                "{} {}, such as: {}",
                failures.len(),
                kind.name(),
                output::gist(&failures[0].detail)
            )
        });
        let failed = failed.collect::<Vec<_>>().join("\n");
        rows.push(("failed", if failed.is_empty() { "none".into() } else { failed }));
        if let Some(race) = race {
            let finalist =
                race.field.finalists.iter().find(|finalist| finalist.config == race.winner.config);
            let confinement = finalist.and_then(|finalist| finalist.own_size_only.as_deref());
            if !self.shown.problem.sizes.is_empty() && race.winner.config != *self.baseline {
                rows.push((
                    "sizes",
                    confinement.map_or(
                        "also right at awkward sizes, so it is served for nearby ones".into(),
                        |why| format!("served at this size only: {}", output::gist(why)),
                    ),
                ));
            }
            if race.winner.evidence.verdict == Verdict::Inconclusive {
                rows.push(("note", "the next sweep races again; a larger --budget or --tolerance, or a quieter machine, may settle it".into()));
            }
            rows.extend(self.cache_note().map(|note| ("note", note)));
        }
        if self.summary.has_stopped_early {
            rows.push(("note", "the search stopped early, having long found nothing better; --evals makes it go on".into()));
        }
        let race = if race.is_some() && !has_raced { "; the stored result stands" } else { "" };
        let (trials, builds) =
            (units::count(*new_trials, "new trial"), units::count(*builds as u64, "build"));
        rows.push((
            "this run",
            format!("{trials} and {builds} in {}{race}", units::time(elapsed.as_nanos() as u64)),
        ));
        if *has_raced {
            let parts = self
                .summary
                .spending
                .parts()
                .map(|(part, time)| format!("{part} {:.1} s", time.as_secs_f64()));
            rows.push(("spent on", parts.join(", ")));
        }
        block(&self.shown.title(), &rows)
    }

    fn warnings(&self) -> Vec<String> {
        let working = || self.summary.trials.iter().filter(|trial| trial.result.is_ok());
        let is_alone =
            working().count() == 1 && working().all(|trial| trial.config == *self.baseline);
        let complaint = self
            .summary
            .shared_complaint
            .as_ref()
            .filter(|_| is_alone && self.shown.spec.reference.is_empty());
        let suspicion = complaint.map(|complaint| {
            format!("the other configs agree with each other and not with the baseline, which is the reference, so suspect it: {complaint}")
        });
        let baseline = self.summary.trials.iter().find(|trial| trial.config == *self.baseline);
        let failure = baseline
            .and_then(|trial| trial.result.as_ref().err())
            .filter(|_| self.summary.race.is_ok());
        suspicion
            .into_iter()
            .chain(failure.map(|failure| format!("the baseline does not work: {failure}")))
            .collect()
    }

    fn failures(&self) -> BTreeMap<FailureKind, Vec<&Failure>> {
        let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for failure in self.summary.trials.iter().filter_map(|trial| trial.result.as_ref().err()) {
            by_kind.entry(failure.kind).or_default().push(failure);
        }
        by_kind
    }

    fn data_bytes(&self) -> Option<u64> {
        let Shown { spec, device, problem, config, .. } = self.shown;
        Some(data_bytes(&Scope::new(spec, problem, Some(device)).ok()?.plan(config?).ok()?))
    }

    fn cache_note(&self) -> Option<String> {
        let (bytes, device) =
            (self.data_bytes().filter(|_| !self.shown.problem.cold_cache)?, self.shown.device);
        let fit = match bytes {
            _ if bytes <= device.cache_size => {
                format!("fits in the device's cache of {}", units::bytes(device.cache_size))
            }
            _ if bytes <= LARGE_GPU_CACHE && !device.is_cpu() => {
                "may fit in the device's cache".into()
            }
            _ => return None,
        };
        Some(format!("the data, {}, {fit}; --cold-cache times it from memory", units::bytes(bytes)))
    }
}
