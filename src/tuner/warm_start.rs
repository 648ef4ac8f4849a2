//! Gathers what the store and the shipped profiles know of a kernel elsewhere.

use super::search::{Domain, Prior};
use super::space::{Point, Space};
use crate::model::builtin;
use crate::model::config::Config;
use crate::model::device::Device;
use crate::model::error::Result;
use crate::model::problem::Problem;
use crate::store::{Store, SweepKey};

/// Each costs a trial, for its winner.
const MOST_SOURCES: usize = 6;

/// From other sizes, types, devices, drivers, and earlier versions of the source.
pub(crate) fn prior(
    store: &Store,
    own: SweepKey,
    device: &Device,
    space: &mut Space<'_>,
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
    let mut sweeps = store.sweeps_named(spec)?;
    sweeps.retain(|sweep| sweep.key != own);
    sweeps.sort_by_key(|sweep| remoteness(&sweep.device, &sweep.problem));

    let mut sources = Vec::new();
    for sweep in sweeps.iter().take(MOST_SOURCES) {
        let trials = store.trials(sweep.key)?;
        // The race has the last word on who won, and an imported winner has no trial.
        let winner = store.standing_race(sweep.key)?.map(|race| (race.winner.config, Some(0.0)));
        let results = trials
            .into_iter()
            .map(|trial| (trial.config.clone(), trial.estimate_ns().map(|ns| ns as f64)));
        sources.push(
            winner
                .into_iter()
                .chain(results)
                .filter_map(|(config, time)| Some((nearest_point(space, &config)?, time)))
                .collect(),
        );
    }
    if let Some(shipped) = builtin::shipped(spec) {
        let mut winners: Vec<_> = shipped
            .0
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

/// An earlier version may lack a parameter, which then takes its first value, or have more.
fn nearest_point(space: &mut Space<'_>, config: &Config) -> Option<Point> {
    let parameters = space.scope().spec.parameters.iter().zip(space.values());
    let values = parameters.map(|(parameter, values)| {
        (parameter.name.clone(), config.get(&parameter.name).unwrap_or(&values[0]).clone())
    });
    space.point(&Config::new(values))
}
