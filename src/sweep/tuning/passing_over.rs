//! In a range, a config that can be served at one size only must leave the win to another.

use super::check::Check;
use super::finalists::CHALLENGERS;
use super::probe::Limit;
use super::sizes::Neighbourhood;
use super::{StageError, Tuning};
use crate::profile::coverage::Coverage;
use crate::spec::config::Config;
use crate::trial::bench::DataSet;
use crate::trial::race::Lineup;
use crate::wording::{self, units};

impl Tuning<'_, '_> {
    /// Whether a failure has left the winner no range, and it has been passed over for that. Those
    /// that would take its place often share its fault, so they are verified at the same size.
    pub(super) fn passes_over(
        &mut self,
        winner: &Config,
        coverage: &Coverage,
        limits: &[Limit],
    ) -> Result<bool, StageError> {
        let fault = limits.iter().find_map(|limit| match limit {
            Limit::Failed(problem, failure) if failure.kind.is_a_fault() => {
                Some((problem, failure))
            }
            _ => None,
        });
        let has_stand_in = *winner != self.baseline
            && self.trials.works(&self.baseline)
            && coverage.baseline_wrong_at.is_empty();
        let applies = self.reach.is_some() && coverage.is_one_size() && has_stand_in;
        let Some((problem, failure)) = fault.filter(|_| applies) else { return Ok(false) };

        let (spec, device, tuned) = (self.space.scope().spec, self.device, self.problem);
        let allows =
            |config: &Config| Neighbourhood { spec, device, tuned, config }.allows(problem);
        let (mut failed, mut passed) = (vec![(winner.clone(), failure.clone())], 0);
        for (_, other) in self.trials.ranking() {
            let is_exempt = [winner, &self.baseline].contains(&&other)
                || self.is_own_source(&other)
                || self.passed_over.contains_key(&other);
            if passed < CHALLENGERS[0] && !is_exempt && allows(&other) {
                match self.check(&other, problem, &DataSet::default())? {
                    Check::Failed(failure) if failure.kind.is_a_fault() => {
                        failed.push((other, failure))
                    }
                    _ => passed += 1,
                }
            }
        }
        self.load(&DataSet::default())?;
        self.confirm_health(winner)?;
        for (config, failure) in failed {
            self.trials.recorder.failure_at(problem, &config, &failure)?;
            self.passed_over.insert(config, problem.clone());
        }
        Ok(true)
    }

    /// They have been considered, so the next sweep does not take them for new rivals.
    pub(super) fn list_passed_over(&self, lineup: &mut Lineup) {
        lineup.contenders.extend(self.passed_over.keys().cloned());
        lineup.range_limits.extend(self.passed_over.values().next().map(|problem| {
            let configs = units::count(self.passed_over.len() as u64, "config");
            format!(
                "{configs} could not win, being wrong at sizes such as {}",
                wording::sizes(problem)
            )
        }));
    }
}
