//! The checks that only a winner gets. They decide where it is served.

use super::probe::{Limit, Prober};
use super::sizes::Neighbourhood;
use super::{DEFAULT_BUDGET, StageError, Tuning};
use crate::profile::coverage::Coverage;
use crate::race::Finish;
use crate::trial::bench::DataSet;
use crate::trial::race::Lineup;
use std::time::Duration;

/// The checks may take this share of the time before them, and of a budget beyond the default one.
const SHARE: f64 = 0.15;
/// However short the sweep: on PoCL, a new size may cost a compilation.
const LEAST_TIME: Duration = Duration::from_secs(2);
/// The part of their time that goes to data sets and scalars. The rest is for sizes.
const DATA_SHARE: f64 = 0.25;

impl Tuning<'_, '_> {
    /// What the race must leave for these checks.
    pub(super) fn time_for_winner(&self) -> Duration {
        let has_checks = !self.problem.sizes.is_empty() || self.has_random_inputs();
        if has_checks { self.allowance().min(self.time_left() / 2) } else { Duration::ZERO }
    }

    fn allowance(&self) -> Duration {
        let generous = self.effort.budget.unwrap_or_default().saturating_sub(DEFAULT_BUDGET);
        let share = (self.bench.elapsed() - self.started).saturating_add(generous).mul_f64(SHARE);
        share.min(self.effort.budget.map_or(share, |_| self.time_left())).max(LEAST_TIME)
    }

    /// `None` if the winner has turned out to be wrong, or is passed over. That has then been recorded.
    pub(super) fn check_winner(
        &mut self,
        finish: &Finish,
        lineup: &mut Lineup,
    ) -> Result<Option<Coverage>, StageError> {
        let config = &lineup.finalists[finish.winner].config;
        if self.is_own_source(config) {
            // The user's own source is served as its own sweep has checked it.
            return Ok(Some(Coverage { data_sets: 1, ..Coverage::only(self.problem) }));
        }
        let allowance = self.allowance();
        let deadline = self.bench.elapsed() + allowance;
        let Some(data) = self.finish_rechecks(config, allowance.mul_f64(DATA_SHARE))? else {
            return Ok(None);
        };
        let mut coverage = Coverage { data_sets: data.data_sets, ..Coverage::only(self.problem) };
        let spec = self.space.scope().spec;
        if spec.checked_by.is_some() && !spec.unchecked().is_empty() {
            // Nothing can judge those outputs at other sizes, or with other scalars.
            return Ok(Some(coverage));
        }
        self.check_scalars(config, &data.problem, &mut coverage)?;

        let constants = self.challenge.map_or(Vec::new(), |it| (it.constants)(config));
        coverage.scalars.retain(|name, _| !constants.contains(name));
        let near = Neighbourhood { spec, device: self.device, tuned: self.problem, config };
        let winner_ns = finish.time_ns.value;
        let speedup = finish.speedup.filter(|_| *config != self.baseline);
        let baseline_ns = speedup.map(|speedup| (speedup.value * winner_ns) as u64);
        let mut prober = Prober::new(near, winner_ns as u64, baseline_ns, self.check_cost);
        prober.reach.clone_from(&self.reach);
        let limits = self.check_sizes(&mut prober, &mut coverage, data.failed_size, deadline)?;
        self.bench.retract();
        if self.passes_over(config, &coverage, &limits)? {
            return Ok(None);
        }

        let is_failure = |limit: &Limit| matches!(limit, Limit::Failed(..) | Limit::NoAnswer(..));
        if limits.iter().any(is_failure) || !coverage.wrong_with.is_empty() {
            self.load(&DataSet::default())?;
            self.confirm_health(config)?;
        }
        for limit in limits.iter().map(|limit| limit.describe(&prober.near)) {
            if !lineup.range_limits.contains(&limit) {
                lineup.range_limits.push(limit);
            }
        }
        Ok(Some(coverage))
    }
}
