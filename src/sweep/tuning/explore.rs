//! The search's loop: keeps the builders fed, tries what they have built, and decides when to stop.

use super::{History, StageError, Tuning};
use crate::search::domain::Domain;
use crate::search::{Search, Strategy};
use crate::spec::config::Config;
use crate::trial::Trial;
use std::collections::VecDeque;
use std::time::Duration;

/// The least and the most of a budget that the search leaves for what follows it.
const CLOSING_SHARE: [f64; 2] = [0.15, 0.45];
/// What follows the search, in loads of a problem and in laps of a fast config.
const CLOSING_LOADS: u32 = 5;
const CLOSING_LAPS: u32 = 1000;
/// The most configs that may be proposed and not yet tried.
const FARTHEST_AHEAD: usize = 48;
const NEAREST_AHEAD: usize = 8;
/// A guided search that cannot try everything stops once this many of its trials in a row, and half
/// of all trials, have not beaten the best by more than the tolerance.
const TRIALS_WITHOUT_GAIN: u64 = 100;

/// How long a search has gone without getting better.
struct Improvement {
    tolerance: f64,
    best_ns: f64,
    trials: u64,
    trials_since_best: u64,
}

impl Improvement {
    fn add(&mut self, trial: &Trial) {
        (self.trials, self.trials_since_best) = (self.trials + 1, self.trials_since_best + 1);
        if let Some(estimate) =
            trial.estimate_ns().filter(|&ns| ns as f64 * (1.0 + self.tolerance) < self.best_ns)
        {
            (self.best_ns, self.trials_since_best) = (estimate as f64, 0);
        }
    }
}

impl Tuning<'_, '_> {
    pub(super) fn search(
        &mut self,
        holder: Option<&Config>,
        history: &History,
    ) -> Result<(), StageError> {
        let nominees =
            history.nominees.iter().filter_map(|config| self.space.point(config)).collect();
        let mut search = Search::new(self.effort.strategy, nominees, &history.prior);
        let starts = self.challenge.map_or(&[][..], |challenge| challenge.starts);
        search.start_from(starts.iter().filter_map(|config| self.space.point(config)).collect());
        let mut improvement = Improvement {
            tolerance: self.effort.tolerance,
            best_ns: f64::INFINITY,
            trials: 0,
            trials_since_best: 0,
        };
        history.trials.iter().for_each(|trial| self.tell(&mut search, &mut improvement, trial));

        let mut queue: VecDeque<Config> = VecDeque::new();
        let own_best = self.own_best();
        let incumbents = [Some(&self.baseline), own_best, holder].into_iter().flatten();
        for config in incumbents.chain(&history.required) {
            if self.trials.get(config).is_none()
                && self.space.is_in_charge_of(config)
                && !queue.contains(config)
            {
                self.space.point(config).into_iter().for_each(|point| search.exclude(point));
                queue.push_back(config.clone());
            }
        }
        // They are built side by side, where a few are worth starting the builders for.
        if history.required.len() > 1 {
            queue.iter().for_each(|config| _ = self.bench.announce(self.problem, config));
        }
        let (required, began) = (queue.len(), self.bench.elapsed());
        let counted =
            queue.iter().filter(|&config| *config != self.baseline && Some(config) != own_best);
        let mut allowance =
            self.effort.evals.unwrap_or(u64::MAX).saturating_sub(counted.count() as u64);
        let mut control = None;
        for tried in 0.. {
            // However short the budget, each run gets on by one config.
            if tried > required && self.time_to_search().is_zero() {
                break;
            }
            if tried >= required && self.is_unlikely_to_pay(&improvement, tried, began) {
                self.has_stopped_early = true;
                break;
            }
            // Proposals run ahead only while that gives the builders work, and a guided search's no
            // further than it has results to go by.
            let reach = match self.effort.strategy {
                Strategy::Auto => {
                    (improvement.trials as usize / 2).clamp(NEAREST_AHEAD, FARTHEST_AHEAD)
                }
                _ => FARTHEST_AHEAD,
            };
            // Good guesses need no results, so they can all be built at once.
            let is_in_reach = |search: &Search<'_>, queued: usize| match search.has_nominees() {
                true if !starts.is_empty() => queued < FARTHEST_AHEAD,
                _ => queued < reach && !search.awaits_results(),
            };
            while allowance > 0
                && (queue.is_empty()
                    || (is_in_reach(&search, queue.len()) && self.bench.has_room_ahead()))
            {
                let Some(point) = search.propose(self.space, &mut self.rng) else { break };
                let config = self.space.config(&point);
                let needs_build = self.bench.announce(self.problem, &config);
                queue.push_back(config);
                allowance -= 1;
                // One guess may share its program with another, and the next need one of its own.
                if !needs_build && (starts.is_empty() || !search.has_nominees()) {
                    break;
                }
            }
            // One config may take ten times as long to build as another.
            let mut next = Some(0);
            let is_order_free = self.challenge.is_some() || self.effort.strategy == Strategy::Auto;
            if is_order_free && tried >= required && !queue.is_empty() {
                let patience =
                    if tried == required { Duration::MAX } else { self.time_to_search() };
                next = self.bench.first_ready(queue.make_contiguous(), patience)?;
            }
            let Some(config) = next.and_then(|place| queue.remove(place)) else { break };
            self.try_config(&mut control, config.clone())?;
            self.trials
                .get(&config)
                .cloned()
                .into_iter()
                .for_each(|trial| self.tell(&mut search, &mut improvement, &trial));
        }
        self.bench.retract();
        Ok(())
    }

    fn tell(&mut self, search: &mut Search<'_>, improvement: &mut Improvement, trial: &Trial) {
        if let Some(point) = self.space.point(&trial.config) {
            search.observe(point, trial.estimate_ns().map(|ns| ns as f64));
            improvement.add(trial);
        }
    }

    fn time_to_search(&self) -> Duration {
        self.effort.budget.map_or(Duration::MAX, |budget| {
            if self.space.shard().is_some() {
                return self.time_left();
            }
            let closing =
                self.load_cost.unwrap_or_default() * CLOSING_LOADS + self.lap_cost * CLOSING_LAPS;
            let [least, most] = CLOSING_SHARE.map(|share| budget.mul_f64(share));
            self.time_left().saturating_sub(closing.clamp(least, most))
        })
    }

    /// `tried` configs have taken the time since `began`.
    fn is_unlikely_to_pay(&self, improvement: &Improvement, tried: usize, began: Duration) -> bool {
        let may_stop = self.effort.strategy == Strategy::Auto
            && self.effort.evals.is_none()
            && tried as u64 >= TRIALS_WITHOUT_GAIN;
        let untried = self.space.size().configs.saturating_sub(improvement.trials);
        let needed =
            (self.bench.elapsed() - began).as_secs_f64() / tried.max(1) as f64 * untried as f64;
        may_stop
            && improvement.best_ns.is_finite()
            && improvement.trials_since_best >= TRIALS_WITHOUT_GAIN.max(improvement.trials / 2)
            && needed > self.time_left().as_secs_f64()
    }
}
