//! What the rounds so far have shown: who is beaten, who would win, and how surely.

use super::sequential::SequentialTest;
use super::{Entrants, Lap, Rules, risk_per_claim};

/// Laps without one usable time after which an entrant is no longer run.
const MOST_UNUSABLE_LAPS: usize = 20;
/// A margin wider than this says nothing, and counts as unbounded.
const WIDEST_MARGIN: f64 = 10.0;
/// Halvings that bring the widest margin to within a thousandth of a percent.
const MARGIN_STEPS: u32 = 20;

#[derive(Clone, Default)]
struct Record {
    samples: Vec<u64>,
    unusable: usize,
    failed: bool,
}

/// One entrant against one rival, over the rounds in which both were timed.
#[derive(Clone)]
struct Comparison {
    laps: Vec<(u64, u64)>,
    net_wins: i32,
    faster: SequentialTest,
    within_tolerance: SequentialTest,
}

pub(super) struct Standings {
    records: Vec<Record>,
    /// Indexed by entrant, then rival.
    duels: Vec<Vec<Comparison>>,
    baseline: Option<usize>,
    holder: Option<usize>,
    tolerance: f64,
    risk: f64,
}

/// The result if the race ended now.
pub(super) struct Order {
    /// Survivors that may yet be the fastest.
    pub contenders: Vec<usize>,
    /// The contender that looks fastest, proven or not.
    pub leader: usize,
    /// The best of those that have the right to be served.
    pub winner: usize,
}

impl Standings {
    pub(super) fn new(field: &Entrants, rules: &Rules) -> Self {
        let risk = risk_per_claim(field.entrants, rules.confidence);
        let duel = Comparison {
            laps: Vec::new(),
            net_wins: 0,
            faster: SequentialTest::new(0.0, risk),
            within_tolerance: SequentialTest::new(rules.tolerance, risk),
        };
        Self {
            records: vec![Record::default(); field.entrants],
            duels: vec![vec![duel; field.entrants]; field.entrants],
            baseline: field.baseline,
            holder: field.holder,
            tolerance: rules.tolerance,
            risk,
        }
    }

    pub(super) fn add_round(&mut self, round: &[(usize, Lap)]) {
        for &(entrant, lap) in round {
            let record = &mut self.records[entrant];
            match lap {
                Lap::Failed => record.failed = true,
                Lap::Unusable => record.unusable += 1,
                Lap::Time(own_ns) => {
                    record.samples.push(own_ns);
                    for &(rival, rival_lap) in round {
                        if let Lap::Time(rival_ns) = rival_lap
                            && rival != entrant
                        {
                            self.duels[entrant][rival].add(own_ns, rival_ns);
                        }
                    }
                }
            }
        }
    }

    /// `None` once every entrant has failed.
    ///
    /// Nobody is dropped for good: an entrant contends again if the one that beat it fails.
    pub(super) fn order(&self) -> Option<Order> {
        let survivors: Vec<usize> = self.survivors().collect();
        let contenders = self.unbeaten(&survivors);
        let leader = self.best(&contenders)?;
        let mut entitled = survivors;
        entitled.retain(|&entrant| self.unbeaten_incumbents(entrant).next().is_none());
        let winner = self.best(&self.unbeaten(&entitled)).or_else(|| self.incumbent())?;
        Some(Order { contenders, leader, winner })
    }

    /// The baseline and the holder, as far as this entrant has still to be shown faster than them.
    pub(super) fn unbeaten_incumbents(&self, entrant: usize) -> impl Iterator<Item = usize> {
        [self.baseline(), self.holder()]
            .into_iter()
            .flatten()
            .filter(move |&rival| !self.beats(entrant, rival))
    }

    /// The contenders that may still be faster than the winner by more than the tolerance.
    pub(super) fn threats(&self, order: &Order) -> impl Iterator<Item = usize> {
        let duels = &self.duels[order.winner];
        order.rivals().filter(|&rival| !duels[rival].within_tolerance.is_proven())
    }

    /// The smallest tolerance at which these same laps would leave no threat.
    pub(super) fn margin(&self, order: &Order) -> Option<f64> {
        let duels = &self.duels[order.winner];
        let holds = |tolerance| {
            order
                .rivals()
                .all(|rival| duels[rival].proves(SequentialTest::new(tolerance, self.risk)))
        };
        if holds(0.0) {
            return Some(0.0);
        }
        // Bracketing at the tolerance keeps the margin on the same side of it as the verdict.
        let (mut low, mut high) = if holds(self.tolerance) {
            (0.0, self.tolerance)
        } else if holds(WIDEST_MARGIN) {
            (self.tolerance, WIDEST_MARGIN)
        } else {
            return None;
        };
        for _ in 0..MARGIN_STEPS {
            let middle = low.midpoint(high);
            if holds(middle) {
                high = middle;
            } else {
                low = middle;
            }
        }
        Some(high)
    }

    /// The baseline, while it works.
    pub(super) fn baseline(&self) -> Option<usize> {
        self.baseline.filter(|&entrant| !self.records[entrant].failed)
    }

    pub(super) fn samples(&self, entrant: usize) -> &[u64] {
        &self.records[entrant].samples
    }

    /// The entrant's time and the rival's, in each round that timed both.
    pub(super) fn paired(&self, entrant: usize, rival: usize) -> &[(u64, u64)] {
        &self.duels[entrant][rival].laps
    }

    pub(super) fn can_be_timed(&self, entrant: usize) -> bool {
        let record = &self.records[entrant];
        !record.samples.is_empty() || record.unusable < MOST_UNUSABLE_LAPS
    }

    pub(super) fn into_samples(self) -> Vec<Vec<u64>> {
        self.records.into_iter().map(|record| record.samples).collect()
    }

    fn holder(&self) -> Option<usize> {
        self.holder.filter(|&entrant| !self.records[entrant].failed)
    }

    /// Who is served while no challenger is proven.
    fn incumbent(&self) -> Option<usize> {
        match (self.baseline(), self.holder()) {
            (Some(baseline), Some(holder)) if self.beats(baseline, holder) => Some(baseline),
            (baseline, holder) => holder.or(baseline),
        }
    }

    fn survivors(&self) -> impl Iterator<Item = usize> {
        (0..self.records.len()).filter(|&entrant| !self.records[entrant].failed)
    }

    fn beats(&self, entrant: usize, rival: usize) -> bool {
        self.duels[entrant][rival].faster.is_proven()
    }

    /// Those whom nobody in the group beats. Proofs that run in a circle rule out nobody.
    fn unbeaten(&self, group: &[usize]) -> Vec<usize> {
        let mut unbeaten = group.to_vec();
        unbeaten.retain(|&entrant| !group.iter().any(|&rival| self.beats(rival, entrant)));
        if unbeaten.is_empty() { group.to_vec() } else { unbeaten }
    }

    /// Who has won most rounds against the rest of the group. Unlike a median of times, that does
    /// not favour an entrant that happened to run while the device was fast.
    fn best(&self, group: &[usize]) -> Option<usize> {
        group.iter().copied().max_by_key(|&entrant| {
            let wins = group.iter().map(|&rival| self.duels[entrant][rival].net_wins);
            (!self.samples(entrant).is_empty(), wins.sum::<i32>())
        })
    }
}

impl Order {
    fn rivals(&self) -> impl Iterator<Item = usize> {
        self.contenders.iter().copied().filter(|&rival| rival != self.winner)
    }
}

impl Comparison {
    fn add(&mut self, own_ns: u64, rival_ns: u64) {
        self.laps.push((own_ns, rival_ns));
        self.net_wins += rival_ns.cmp(&own_ns) as i32;
        self.faster.add(own_ns, rival_ns);
        self.within_tolerance.add(own_ns, rival_ns);
    }

    fn proves(&self, mut evidence: SequentialTest) -> bool {
        self.laps.iter().any(|&(own_ns, rival_ns)| {
            evidence.add(own_ns, rival_ns);
            evidence.is_proven()
        })
    }
}
