//! The race: finalists timed again in shuffled rounds, until the verdict is confident or the budget
//! is spent. `docs/verdict.md` gives the method and its assumptions.

mod estimate;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod noise;
pub(crate) mod ratio;
mod schedule;
mod sequential;
mod standings;
pub(crate) mod stats;
#[cfg(test)]
mod tests;

use crate::error::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use schedule::Schedule;
use sequential::SequentialTest;
use standings::Standings;
use std::time::Duration;

/// Ends a race between equals that a generous budget would let run on.
const MAX_ROUNDS: u32 = 3000;

/// One timing of one entrant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lap {
    /// Nanoseconds, above 0.
    Time(u64),
    /// The timer gave 0 or ran backwards: no evidence either way.
    Unusable,
    /// The entrant is disqualified for good.
    Failed,
}

/// Where the laps are run: a device, a recording, or simulated noise.
pub(crate) trait Track {
    /// An error ends the race without a result.
    fn lap(&mut self, entrant: usize) -> Result<Lap>;

    /// Monotonic time from any origin, which includes each lap's overhead.
    fn elapsed(&self) -> Duration;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// Above 0 and below 1.
    pub confidence: f64,
    /// How much longer than the best finalist a confident winner may take, as a fraction.
    pub tolerance: f64,
    /// Counted from the race's start.
    pub budget: Duration,
}

/// The entrants, numbered from 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entrants {
    pub entrants: usize,
    /// `None` if the baseline does not work.
    pub baseline: Option<usize>,
    /// The stored winner, which may be the baseline.
    pub holder: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub value: f64,
    /// At the rules' confidence; `None` if there are too few samples for one.
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finish {
    pub winner: usize,
    /// No surviving entrant is faster than the winner by more than the tolerance.
    pub confident: bool,
    /// The smallest tolerance at which `confident` could be claimed; `None` if unbounded.
    pub margin: Option<f64>,
    /// The median of the winner's samples.
    pub time_ns: Estimate,
    /// Baseline over winner; `None` unless a working baseline was timed beside the winner.
    pub speedup: Option<Estimate>,
    /// Each entrant's usable times, in the order taken.
    pub samples: Vec<Vec<u64>>,
}

/// Runs the race. `None` means that no entrant with the right to win survived with a usable time:
/// a baseline or holder that the timer cannot measure is not thereby shown to be slower.
pub(crate) fn race<T: Track>(
    track: &mut T,
    field: &Entrants,
    rules: &Rules,
    rng: &mut Xoshiro256PlusPlus,
) -> Result<Option<Finish>> {
    let start = track.elapsed();
    let mut standings = Standings::new(field, rules);
    let mut schedule = Schedule::new(field, rules);
    while let Some(order) = standings.order()
        && let Some(mut roster) = schedule.next_round(&standings, &order, track.elapsed() - start)
    {
        roster.shuffle(rng);
        let mut round = Vec::with_capacity(roster.len());
        for entrant in roster {
            let before = track.elapsed();
            round.push((entrant, track.lap(entrant)?));
            schedule.charge(entrant, track.elapsed() - before);
        }
        standings.add_round(&round);
    }
    Ok(finish(standings, field, rules))
}

/// The rounds that prove a challenger which wins every one of them, however narrowly.
pub(crate) fn least_rounds(entrants: usize, confidence: f64) -> u32 {
    let mut evidence = SequentialTest::new(0.0, risk_per_claim(entrants, confidence));
    let proven = (1..MAX_ROUNDS).find(|_| {
        evidence.add(100, 110);
        evidence.is_proven()
    });
    proven.unwrap_or(MAX_ROUNDS)
}

/// A wrong verdict takes a false claim against the best entrant, and a wrong replacement one against
/// the incumbent. Any of the others could make it, so they share the risk.
fn risk_per_claim(entrants: usize, confidence: f64) -> f64 {
    (1.0 - confidence) / entrants.saturating_sub(1).max(1) as f64
}

fn finish(standings: Standings, field: &Entrants, rules: &Rules) -> Option<Finish> {
    let order = standings.order()?;
    let confident = standings.threats(&order).next().is_none();
    Some(Finish {
        winner: order.winner,
        confident,
        margin: standings.margin(&order),
        time_ns: estimate::time(standings.samples(order.winner), rules.confidence)?,
        speedup: estimate::speedup(&standings, order.winner, field.entrants, rules.confidence),
        samples: standings.into_samples(),
    })
}
