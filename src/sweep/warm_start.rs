//! Gathers what the store and the shipped profiles know of a kernel elsewhere.

use crate::error::{ErrorKind, Result};
use crate::profile::shipped::shipped;
use crate::search::Prior;
use crate::search::domain::{Domain, Point};
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::{Scope, as_listed};
use crate::store::{Store, StoredSweep};
use std::sync::Arc;

/// Each costs a trial, for its winner.
const MOST_SOURCES: usize = 6;
/// The configs that a rewritten spec takes over from other texts.
const TAKEN_OVER: usize = 4;

/// What another run has measured.
#[derive(Clone)]
pub(crate) struct PriorResults {
    /// The name that messages give it.
    pub name: String,
    /// Each config with its time, or `None` if it failed.
    pub results: Vec<(Config, Option<f64>)>,
}

impl PriorResults {
    /// Fails if it would guide the search of none of these spaces.
    pub(super) fn require_use_in<'a, 's: 'a>(
        &self,
        mut spaces: impl Iterator<Item = &'a mut Space<'s>>,
    ) -> Result<()> {
        self.require(spaces.any(|space| !in_space(space, self.results.iter().cloned()).is_empty()))
    }

    /// As much of that check as needs no device.
    pub fn require_names_of(&self, specs: &[Arc<Spec>]) -> Result<()> {
        let mut parameters = specs.iter().flat_map(|spec| &spec.parameters);
        self.require(parameters.any(|parameter| {
            self.results.iter().any(|(config, _)| config.get(&parameter.name).is_some())
        }))
    }

    fn require(&self, is_useful: bool) -> Result<()> {
        if is_useful {
            return Ok(());
        }
        let example =
            self.results.first().map(|(config, _)| format!(", and one of its own is {config}"));
        Err(ErrorKind::Argument.error(format!(
            "the prior {} has no config in common with the sweep; they are matched by their parameters' names and values{}",
            self.name,
            example.unwrap_or_default()
        )))
    }
}

/// From `outside` first, then from the sweeps of other sizes, types, devices, drivers, and earlier
/// versions of the source.
pub(super) fn prior(
    store: &Store,
    mut sweeps: Vec<StoredSweep>,
    device: &Device,
    space: &mut Space<'_>,
    outside: &[PriorResults],
) -> Result<Prior> {
    let scope = space.scope();
    let (spec, problem) = (scope.spec, scope.problem);
    let remoteness = |other: &Device, theirs: &Problem| {
        let ratio = |(name, &size): (&String, &u64)| {
            theirs
                .sizes
                .get(name)
                .map_or(0.0, |&other| ((other + 1) as f64 / (size + 1) as f64).ln().abs())
        };
        (
            other.kind != device.kind,
            other.id != device.id,
            theirs.types != problem.types,
            problem.sizes.iter().map(ratio).sum::<f64>().to_bits(),
        )
    };
    sweeps.sort_by_key(|sweep| remoteness(&sweep.device, &sweep.problem));

    let mut sources: Vec<_> =
        outside.iter().map(|prior| in_space(space, prior.results.iter().cloned())).collect();
    for sweep in sweeps.iter().take(MOST_SOURCES) {
        let trials = store.trials(sweep.key)?;
        // The race has the last word on who won, and an imported winner has no trial.
        let winner =
            store.standing_race(sweep.key, None)?.map(|race| (race.winner.config, Some(0.0)));
        let results = trials
            .into_iter()
            .map(|trial| (trial.config.clone(), trial.estimate_ns().map(|ns| ns as f64)));
        sources.push(in_space(space, winner.into_iter().chain(results)));
    }
    if let Some(shipped) = shipped(spec) {
        let mut winners: Vec<_> = shipped
            .own
            .winners
            .iter()
            .filter_map(|winner| Some((shipped.device_of(winner)?, winner)))
            .collect();
        winners.retain(|(other, _)| other.kind == device.kind);
        winners.sort_by_key(|(other, winner)| remoteness(other, &winner.problem));
        let points = winners.iter().filter_map(|(_, winner)| space.point(&winner.config));
        sources.extend(
            points
                .take(MOST_SOURCES.saturating_sub(sources.len()).max(1))
                .map(|point| vec![(point, Some(0.0))]),
        );
    }
    Ok(Prior::new(sources))
}

/// A rewritten spec's text follows the best config of the user's own source, and the rewriter's
/// version. These are the fastest configs of the other texts for this device and problem, as configs of
/// this one: what a shard or an earlier sweep has found must not be lost with its text.
pub(super) fn leaders_of_other_texts(
    store: &Store,
    sweeps: &[StoredSweep],
    device: &Device,
    space: &mut Space<'_>,
    own_best: &Config,
) -> Result<Vec<Config>> {
    let Scope { spec, problem, .. } = space.scope();
    let mut timed = Vec::new();
    for sweep in sweeps.iter().filter(|sweep| sweep.is_of(device, problem)) {
        let trials = store.trials(sweep.key)?.into_iter();
        timed.extend(trials.filter_map(|trial| Some((trial.estimate_ns()?, trial.config))));
    }
    timed.sort();
    let mut leaders = Vec::new();
    for (_, theirs) in timed.iter().take(TAKEN_OVER) {
        let values =
            spec.parameters.iter().zip(space.values()).filter_map(|(parameter, listed)| {
                let value = theirs.get(&parameter.name).filter(|value| listed.contains(value));
                Some((parameter.name.clone(), value.or(own_best.get(&parameter.name))?.clone()))
            });
        let config = Config::new(values);
        leaders.extend(space.point(&config).map(|_| config));
    }
    Ok(leaders)
}

/// Those of the configs that the space has, each once. The configs of the user's own source need
/// only be near its own, since an edit may have added or removed a parameter.
pub(super) fn in_terms_of(
    space: &mut Space<'_>,
    configs: &[Config],
    is_rewritten: bool,
) -> Vec<Config> {
    let mut found = Vec::new();
    for config in configs {
        let point = if is_rewritten { space.point(config) } else { nearest_point(space, config) };
        found.extend(point.map(|point| space.config(&point)).filter(|it| !found.contains(it)));
    }
    found
}

/// The results whose configs are in the space.
fn in_space(
    space: &mut Space<'_>,
    results: impl Iterator<Item = (Config, Option<f64>)>,
) -> Vec<(Point, Option<f64>)> {
    results.filter_map(|(config, time)| Some((nearest_point(space, &config)?, time))).collect()
}

/// An earlier version may lack a parameter, which then takes its first value, or have more.
/// Another tool may write `true` or `1.0` for 1.
fn nearest_point(space: &mut Space<'_>, config: &Config) -> Option<Point> {
    let parameters = space.scope().spec.parameters.iter().zip(space.values());
    parameters.clone().find_map(|(parameter, _)| config.get(&parameter.name))?;
    let values = parameters.map(|(parameter, values)| {
        (
            parameter.name.clone(),
            config.get(&parameter.name).map_or(values[0].clone(), |value| as_listed(value, values)),
        )
    });
    space.point(&Config::new(values))
}
