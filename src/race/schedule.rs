//! Who runs in the next round, and when the race is over.
//!
//! These choices rest on earlier rounds alone, so they affect the cost of a proof but not its risk.

use super::standings::{Order, Standings};
use super::stats::least_samples;
use super::{Entrants, MAX_ROUNDS, Rules, least_rounds};
use std::time::Duration;

/// Rounds that run whatever the budget. In a single one, a spike could hide the best challenger.
const OPENING_ROUNDS: u32 = 2;
/// The speed-up over the winner at which a challenger is worth proving past the budget.
const PLAIN_LEAD: f64 = 1.1;
/// Overtime lasts this many times the rounds of a flawless proof, which leaves room for a spike.
const OVERTIME_FACTOR: u32 = 2;
/// When laps that had to run overran the budget, the race gets this share of their time on top.
/// Otherwise a slow baseline would leave the fast finalists to be ranked on two samples each.
const GRACE_SHARE: f64 = 0.1;
/// The share of the budget that a beaten baseline may take, for the speed-up's interval.
const BASELINE_SHARE: f64 = 0.25;
/// The winner's samples, where the budget allows.
const ENOUGH_SAMPLES: usize = 20;
/// The winner's samples, where they are cheap: a few quick laps can all fall in one streak.
const AMPLE_SAMPLES: usize = 160;
/// A beaten baseline's samples, where they are cheap: the fewest give a very wide interval.
const AMPLE_PAIRS: usize = 40;
/// Samples are cheap while they come to less than this share of the budget.
const CHEAP_SHARE: f64 = 0.05;

/// The wall time of one entrant's laps, overhead included.
#[derive(Clone, Default)]
struct Cost {
    laps: u32,
    total: Duration,
    longest: Duration,
}

impl Cost {
    /// Leaves out the longest lap, which may have held a compilation or a spike.
    fn per_lap(&self) -> Duration {
        match self.laps {
            0 | 1 => self.total,
            laps => (self.total - self.longest) / (laps - 1),
        }
    }
}

pub(super) struct Schedule {
    costs: Vec<Cost>,
    budget: Duration,
    deadline: Duration,
    rounds: u32,
    /// Whether the last round ran regardless of the deadline.
    forced: bool,
    overtime_left: u32,
    interval_pairs: usize,
}

impl Schedule {
    pub(super) fn new(field: &Entrants, rules: &Rules) -> Self {
        Self {
            costs: vec![Cost::default(); field.entrants],
            budget: rules.budget,
            deadline: rules.budget,
            rounds: 0,
            forced: false,
            overtime_left: OVERTIME_FACTOR * least_rounds(field.entrants, rules.confidence),
            interval_pairs: least_samples(rules.confidence),
        }
    }

    pub(super) fn charge(&mut self, entrant: usize, lap: Duration) {
        let cost = &mut self.costs[entrant];
        cost.laps += 1;
        cost.total += lap;
        cost.longest = cost.longest.max(lap);
    }

    /// The entrants of the next round, or `None` if the race is over.
    pub(super) fn next_round(
        &mut self,
        standings: &Standings,
        order: &Order,
        spent: Duration,
    ) -> Option<Vec<usize>> {
        if self.rounds == MAX_ROUNDS || !standings.can_be_timed(order.winner) {
            return None;
        }
        if self.forced && spent > self.deadline {
            self.deadline = spent.mul_f64(1.0 + GRACE_SHARE);
        }
        self.rounds += 1;
        self.forced = self.rounds <= OPENING_ROUNDS;
        if self.forced {
            return Some(contest(standings, order));
        }
        let left = self.deadline.saturating_sub(spent);
        let roster = self.within(left, standings, order);
        if roster.is_some() || self.overtime_left == 0 {
            return roster;
        }
        self.overtime_left -= 1;
        self.forced = true;
        overtime(standings, order)
    }

    /// A round that is still of use and takes less than `left`.
    fn within(&self, left: Duration, standings: &Standings, order: &Order) -> Option<Vec<usize>> {
        let open = standings.threats(order).any(|rival| standings.can_be_timed(rival));
        let mut roster = if open { contest(standings, order) } else { vec![order.winner] };
        let cost: Duration = roster.iter().map(|&entrant| self.costs[entrant].per_lap()).sum();
        if cost >= left {
            return None;
        }
        if let Some(baseline) = standings.baseline()
            && !roster.contains(&baseline)
            && self.baseline_is_wanted(standings, baseline, order.winner, left - cost)
        {
            roster.push(baseline);
        } else if !open && !self.winner_is_wanted(standings, order.winner) {
            return None;
        }
        Some(roster)
    }

    /// Whether the speed-up lacks a good interval, and all the laps that it needs are affordable.
    fn baseline_is_wanted(
        &self,
        standings: &Standings,
        baseline: usize,
        winner: usize,
        left: Duration,
    ) -> bool {
        let pairs = standings.paired(winner, baseline).len();
        let missing = self.interval_pairs.saturating_sub(pairs);
        let cost = &self.costs[baseline];
        let price = cost.per_lap().saturating_mul(missing as u32);
        let cheap = cost.total + cost.per_lap() < self.budget.mul_f64(CHEAP_SHARE);
        (missing > 0 || (cheap && pairs < AMPLE_PAIRS && cost.per_lap() < left))
            && standings.can_be_timed(baseline)
            && price < left
            && cost.total.saturating_add(price) <= self.budget.mul_f64(BASELINE_SHARE)
    }

    fn winner_is_wanted(&self, standings: &Standings, winner: usize) -> bool {
        let count = standings.samples(winner).len();
        let cheap = self.costs[winner].total < self.budget.mul_f64(CHEAP_SHARE);
        count < if cheap { AMPLE_SAMPLES } else { ENOUGH_SAMPLES }
    }
}

/// Everyone who bears on the verdict: the contenders, the winner, and whoever bars the leader's way.
fn contest(standings: &Standings, order: &Order) -> Vec<usize> {
    let mut roster = order.contenders.clone();
    roster.push(order.winner);
    roster.extend(standings.unbeaten_incumbents(order.leader));
    roster.retain(|&entrant| standings.can_be_timed(entrant));
    distinct(roster)
}

/// A round that is worth overrunning the budget, to give the winner a time at all or to prove
/// challengers that are plainly ahead of it.
fn overtime(standings: &Standings, order: &Order) -> Option<Vec<usize>> {
    // Of very few samples, the lowest is the one that a spike is least likely to have hit.
    let lowest = |entrant| standings.samples(entrant).iter().min().map(|&ns| ns as f64);
    let Some(winner_ns) = lowest(order.winner) else {
        return Some(vec![order.winner]);
    };
    let mut roster = Vec::new();
    for challenger in standings.threats(order) {
        if lowest(challenger).is_some_and(|ns| ns * PLAIN_LEAD <= winner_ns) {
            roster.extend([challenger, order.winner]);
            roster.extend(standings.unbeaten_incumbents(challenger));
        }
    }
    (!roster.is_empty()).then(|| distinct(roster))
}

fn distinct(mut roster: Vec<usize>) -> Vec<usize> {
    roster.sort_unstable();
    roster.dedup();
    roster
}
