//! Picks the finalists.

use super::{Stage, StageError, Tuning};
use crate::error::Result;
use crate::race::Lap;
use crate::race::stats::median;
use crate::spec::config::Config;
use crate::trial::Trial;
use crate::trial::bench::DataSet;
use crate::trial::race::{Finalist, Lineup};
use rand::seq::SliceRandom;
use std::time::Duration;

/// The fastest configs of the search, if within this factor of the first, are timed again to
/// choose the finalists. The factor leaves room for an estimate that a 2x streak has spoilt.
const CONTENDERS: usize = 16;
const CONTENDING_RATIO: f64 = 2.5;
/// So do the fastest few of each node and shard, with room for that node being slower.
pub(crate) const LEADING_PLACES: u32 = 3;
const MOST_LEADERS: usize = 48;
const LEADING_RATIO: f64 = 5.0;
/// The shuffled rounds in which these contenders are timed together.
const PRELIMINARY_ROUNDS: usize = 5;
/// The most and the fewest that become finalists. A slow kernel affords fewer.
pub(super) const CHALLENGERS: [usize; 2] = [6, 2];
/// What a finalist's checks and race cost, in laps.
const LAPS_PER_FINALIST: u32 = 80;
/// The share of the time left that choosing the finalists may take, and then the rechecks.
pub(super) const PRELIMINARY_SHARE: f64 = 0.2;

impl Tuning<'_, '_> {
    /// The configs that the search leaves in the running, fastest first.
    pub(super) fn contenders(&mut self) -> Vec<Config> {
        let ranking = self.trials.ranking();
        let mut is_listed = |config: &Config| {
            *config == self.baseline
                || (self.space.point(config).is_some() && !self.passed_over.contains_key(config))
        };
        let fastest: Vec<_> =
            ranking.iter().filter(|(_, config)| is_listed(config)).take(CONTENDERS).collect();
        let within = |ratio: f64, estimate: u64| {
            fastest.first().is_some_and(|first| estimate as f64 <= first.0 as f64 * ratio)
        };
        let mut contenders: Vec<Config> = fastest
            .iter()
            .filter(|(estimate, _)| within(CONTENDING_RATIO, *estimate))
            .map(|(_, config)| config.clone())
            .collect();

        // A slow node's best may be the best of all, so each origin nominates its own. So does this run.
        let own = ranking
            .iter()
            .map(|(_, config)| config)
            .filter(|config| self.trials.new.contains(config));
        let own = own.take(if self.leaders.is_empty() { 0 } else { LEADING_PLACES as usize });
        for leader in own.chain(self.leaders.iter().take(MOST_LEADERS)) {
            let estimate = self.trials.get(leader).and_then(Trial::estimate_ns);
            if estimate.is_some_and(|estimate| within(LEADING_RATIO, estimate))
                && is_listed(leader)
                && !contenders.contains(leader)
            {
                contenders.push(leader.clone());
            }
        }
        contenders
    }

    /// Finalists that have passed every check, with the baseline and the stored winner among them.
    /// `None` if no config works.
    pub(super) fn checked_lineup(
        &mut self,
        holder: Option<&Config>,
    ) -> Result<Option<Lineup>, StageError> {
        let (mut contenders, mut chosen);
        loop {
            let failures = self.trials.failures();
            contenders = self.contenders();
            if contenders.is_empty() {
                return Ok(None);
            }
            self.ensure_loaded()?;
            self.load(&DataSet::default())?;
            self.report(Stage::Checks);
            chosen = self.choose_finalists(&contenders)?;
            chosen.extend(
                holder
                    .filter(|holder| self.trials.works(holder) && !chosen.contains(holder))
                    .cloned(),
            );
            let is_unchecked = |config: &&Config| !self.rechecked.contains_key(config);
            let unchecked: Vec<Config> = chosen.iter().filter(is_unchecked).cloned().collect();
            self.recheck(&unchecked)?;
            // Whoever was disqualified has left a place for another.
            if self.trials.failures() == failures {
                break;
            }
        }
        // A baseline that is far behind is served at any size anyway, and may be slow to check.
        // The best of the user's own source has had its checks.
        for incumbent in [Some(&self.baseline), self.own_best()].into_iter().flatten() {
            if self.trials.works(incumbent) && !chosen.contains(incumbent) {
                chosen.push(incumbent.clone());
            }
        }
        let entrant = |config| Finalist { config, samples_ns: Vec::new() };
        let finalists: Vec<Finalist> = chosen.into_iter().map(entrant).collect();
        let added: Vec<Config> = finalists
            .iter()
            .map(|finalist| finalist.config.clone())
            .filter(|config| !contenders.contains(config))
            .collect();
        let baseline = Some(self.baseline.clone());
        let contenders = [contenders, added].concat();
        Ok(Some(Lineup { baseline, contenders, finalists, range_limits: Vec::new() }))
    }

    /// A few shuffled rounds, to choose among contenders that the search timed at different moments.
    fn choose_finalists(&mut self, contenders: &[Config]) -> Result<Vec<Config>> {
        if self.lap_cost.is_zero() {
            self.lap_cost = Duration::from_nanos(
                self.trials.ranking().first().map_or(0, |(fastest, _)| *fastest),
            );
        }
        let affordable =
            self.time_left().as_nanos() / (self.lap_cost * LAPS_PER_FINALIST).as_nanos().max(1);
        let places = affordable.clamp(CHALLENGERS[1] as u128, CHALLENGERS[0] as u128) as usize;
        let mut scores = vec![Vec::new(); contenders.len()];
        let deadline = self.bench.elapsed() + self.time_left().mul_f64(PRELIMINARY_SHARE);
        for round in 0..if contenders.len() > places { PRELIMINARY_ROUNDS } else { 0 } {
            // Whatever it costs, times from other nodes must not pick the finalists.
            let is_needed = round == 0 && !self.leaders.is_empty();
            if !is_needed
                && self.bench.elapsed() + self.lap_cost * contenders.len() as u32 > deadline
            {
                break;
            }
            let mut order: Vec<usize> = (0..contenders.len())
                .filter(|&index| self.trials.works(&contenders[index]))
                .collect();
            order.shuffle(&mut self.rng);
            let mut round = Vec::new();
            for index in order {
                if let Lap::Time(nanoseconds) = self.lap(&contenders[index])? {
                    round.push((index, nanoseconds));
                }
            }
            // As parts per million of the round's median, so that a slow round weighs no more.
            let typical = median(&round.iter().map(|lap| lap.1).collect::<Vec<_>>()).unwrap_or(1);
            round.iter().for_each(|&(index, nanoseconds)| {
                scores[index].push((nanoseconds as f64 * 1e6 / typical as f64) as u64)
            });
        }
        let mut order: Vec<usize> =
            (0..contenders.len()).filter(|&index| self.trials.works(&contenders[index])).collect();
        // The second-best round forgives streaks, and is not won by one lucky lap.
        scores.iter_mut().for_each(|scores| scores.sort_unstable());
        order.sort_by_key(|&index| {
            scores[index].get(usize::from(scores[index].len() > 2)).copied().unwrap_or(u64::MAX)
        });
        Ok(order.into_iter().take(places).map(|index| contenders[index].clone()).collect())
    }
}
