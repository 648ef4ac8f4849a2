//! What a config's failure in one sweep means for the others.

use super::sweeps::{StoredSweep, SweepKey};
use super::{Store, answers, to_json};
use crate::error::Result;
use crate::profile::baseline::WrongBaseline;
use crate::profile::coverage::Sizes;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A failure that no later trial has overturned.
struct StoredFailure<'a> {
    sweep: &'a StoredSweep,
    measured_at: String,
    is_wrong: bool,
}

impl Store {
    /// The winners, each with its coverage narrowed by what its config has done at other sizes on
    /// its device. One that has failed at its very sizes is left out. Each comes with its own sweep,
    /// whose trials have been weighed against it already.
    pub(super) fn narrowed(
        &self,
        sweeps: &[StoredSweep],
        winners: Vec<(Option<SweepKey>, Winner)>,
    ) -> Result<Vec<Arc<Winner>>> {
        let mut in_trials = BTreeMap::new();
        for (_, Winner { config, .. }) in &winners {
            if !in_trials.contains_key(config) {
                in_trials.insert(config.clone(), self.failures(sweeps, config)?);
            }
        }
        let in_checks: Vec<&Winner> = (winners.iter().map(|(_, winner)| winner))
            .filter(|winner| !winner.coverage.wrong_at.is_empty())
            .collect();
        let narrow = |(own, winner): &(Option<SweepKey>, Winner)| {
            let is_alike = |device: &str, problem: &Problem| {
                device == winner.device && problem.types == winner.problem.types
            };
            let mut failed_at: Vec<&Sizes> = Vec::new();
            for StoredFailure { sweep, measured_at, .. } in &in_trials[&winner.config] {
                // An older driver's failure says nothing against a later win at the same sizes.
                let is_outdated = sweep.problem.sizes == winner.problem.sizes
                    && sweep.device.driver != winner.driver
                    && *measured_at < winner.evidence.measured_at;
                if Some(sweep.key) != *own
                    && is_alike(&sweep.device.id, &sweep.problem)
                    && !is_outdated
                {
                    failed_at.push(&sweep.problem.sizes);
                }
            }
            let others = in_checks.iter().filter(|other| {
                other.config == winner.config
                    && other.key() != winner.key()
                    && is_alike(&other.device, &other.problem)
            });
            failed_at.extend(others.flat_map(|other| &other.coverage.wrong_at));
            let mut narrowed = winner.clone();
            for sizes in failed_at {
                (*sizes != winner.problem.sizes).then_some(())?;
                // Each is held against the range as it was checked, so their order does not matter.
                let mut alone = winner.coverage.clone();
                alone.narrow(&winner.problem, sizes);
                for (ends, [low, high]) in
                    narrowed.coverage.sizes.values_mut().zip(alone.sizes.into_values())
                {
                    *ends = [ends[0].max(low), ends[1].min(high)];
                }
            }
            Some(Arc::new(narrowed))
        };
        Ok(winners.iter().filter_map(narrow).collect())
    }

    /// Where the spec's baseline has differed from its reference, in a trial or in a winner's checks.
    pub(super) fn wrong_baselines(
        &self,
        spec: &Arc<Spec>,
        sweeps: &[StoredSweep],
        winners: &[Arc<Winner>],
    ) -> Result<Vec<WrongBaseline>> {
        let mut found = Vec::new();
        for sweep in sweeps.iter().filter(|_| spec.can_judge_baseline()) {
            let StoredSweep { device, problem, .. } = sweep;
            let Some(config) = answers::baseline(spec, device, problem) else { continue };
            let entry = |sizes: &Sizes, measured_at: &String| WrongBaseline {
                device: device.id.clone(),
                driver: device.driver.clone(),
                problem: Problem { sizes: sizes.clone(), ..problem.clone() },
                config: config.clone(),
                measured_at: measured_at.clone(),
            };
            for failure in self.failures(std::slice::from_ref(sweep), &config)? {
                found.extend(failure.is_wrong.then(|| entry(&problem.sizes, &failure.measured_at)));
            }
            let is_its = |winner: &&Arc<Winner>| {
                !winner.coverage.baseline_wrong_at.is_empty()
                    && winner.key() == (&device.id, &device.driver, problem)
            };
            if let Some(winner) = winners.iter().find(is_its) {
                let (sizes, when) =
                    (&winner.coverage.baseline_wrong_at, &winner.evidence.measured_at);
                found.extend(sizes.iter().map(|sizes| entry(sizes, when)));
            }
        }
        Ok(found)
    }

    /// `sweeps` must be sorted by key.
    fn failures<'a>(
        &self,
        sweeps: &'a [StoredSweep],
        config: &Config,
    ) -> Result<Vec<StoredFailure<'a>>> {
        let sql = "SELECT sweep, max(measured_at), outcome = 'wrong' FROM trials AS failed INDEXED BY failures
                   WHERE config = ?1 AND outcome IN ('wrong', 'crashed') AND NOT EXISTS (
                       SELECT 1 FROM trials WHERE (sweep, config) = (failed.sweep, failed.config)
                       AND measured_at > failed.measured_at AND (is_fresh OR failed.outcome = 'crashed'))
                   GROUP BY sweep, outcome";
        let config = to_json(config).map_err(|error| super::open::describe(&self.path, error))?;
        let rows = self.query(sql, [config], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let failure = |(key, measured_at, is_wrong)| {
            let place = sweeps.binary_search_by_key(&SweepKey(key), |sweep| sweep.key).ok()?;
            Some(StoredFailure { sweep: &sweeps[place], measured_at, is_wrong })
        };
        Ok(rows.into_iter().filter_map(failure).collect())
    }
}
