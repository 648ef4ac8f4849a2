//! The sequential test behind every claim of the race.
//!
//! A gambler starts with 1 and bets, round after round, that one entrant beats another. If it is no
//! faster, the shuffled order makes each bet fair at best, whatever the noise. The wealth then ever
//! reaches `1 / risk` with a chance of at most `risk` (Ville's inequality), however often we look.

use super::stats::ROUNDING_NS;

/// A part of the wealth that stakes a fixed fraction of itself on winning each round.
struct Bet {
    share: f64,
    stake: f64,
}

/// Bold stakes prove a wide gap in few rounds, and timid ones survive the losses of a narrow gap.
const BETS: [Bet; 5] = [
    Bet { share: 0.25, stake: 1.0 },
    Bet { share: 0.20, stake: 0.6 },
    Bet { share: 0.20, stake: 0.33 },
    Bet { share: 0.17, stake: 0.16 },
    Bet { share: 0.08, stake: 0.07 },
];

/// A part of the wealth that bets on winning by `factor`, which noise alone is assumed to bring
/// about in at most `chance` of the rounds.
struct WideGapBet {
    share: f64,
    factor: f64,
    chance: f64,
}

/// Even odds need nine rounds or so, too many for a baseline that takes seconds; these need three
/// and two. The first factor is out of reach of a slow streak, and the second of a 10x spike in one.
const WIDE_GAP_BETS: [WideGapBet; 2] = [
    WideGapBet { share: 0.05, factor: 4.0, chance: 0.05 },
    WideGapBet { share: 0.05, factor: 25.0, chance: 0.01 },
];

/// Less than everything, so that a spike in the faster entrant's lap is not ruin.
const WIDE_GAP_STAKE: f64 = 0.9;

/// The evidence that one entrant takes less than `1 + allowance` times as long as its rival.
#[derive(Clone)]
pub(super) struct SequentialTest {
    scale: f64,
    goal: f64,
    bets: [f64; BETS.len()],
    wide_gap_bets: [f64; WIDE_GAP_BETS.len()],
    /// Whether the two have ever read the same, which is the mark of a coarse timer.
    tied: bool,
    /// The smallest reading or difference so far. The timer's tick is no larger.
    tick: u64,
    proven: bool,
}

impl SequentialTest {
    pub(super) fn new(allowance: f64, risk: f64) -> Self {
        Self {
            scale: 1.0 + allowance,
            goal: 1.0 / risk,
            bets: BETS.map(|bet| bet.share),
            wide_gap_bets: WIDE_GAP_BETS.map(|shot| shot.share),
            tied: false,
            tick: u64::MAX,
            proven: false,
        }
    }

    pub(super) fn is_proven(&self) -> bool {
        self.proven
    }

    /// Settles the bets on one round's two times.
    pub(super) fn add(&mut self, own_ns: u64, rival_ns: u64) {
        if self.proven {
            return;
        }
        match own_ns.abs_diff(rival_ns) {
            0..=ROUNDING_NS => self.tied = true,
            gap => self.tick = self.tick.min(gap),
        }
        self.tick = self.tick.min(own_ns).min(rival_ns);

        let (own, allowed) = (own_ns as f64, rival_ns as f64 * self.scale);
        // Equal readings may hide a whole tick, so a lead of less than one wins only in proportion.
        // As full wins, ties would put any gap below a tick within the tolerance.
        let full_lead = if self.tied { self.tick } else { ROUNDING_NS };
        let score = ((allowed - own) / full_lead as f64).clamp(-1.0, 1.0);
        for (wealth, bet) in self.bets.iter_mut().zip(&BETS) {
            *wealth *= 1.0 + bet.stake * score;
        }
        for (wealth, shot) in self.wide_gap_bets.iter_mut().zip(&WIDE_GAP_BETS) {
            let won = allowed >= own * shot.factor;
            let payout = if won { 1.0 / shot.chance } else { 0.0 };
            *wealth *= 1.0 + WIDE_GAP_STAKE * (payout - 1.0);
        }
        self.proven = self.bets.iter().chain(&self.wide_gap_bets).sum::<f64>() >= self.goal;
    }
}

#[cfg(test)]
mod tests;
