//! The winner's time and speed-up, with their intervals.

use super::ratio::middle;
use super::standings::Standings;
use super::stats::{block_interval, least_samples, median, rank_interval, tick};
use super::{Estimate, risk_per_claim};

pub(super) fn time(samples: &[u64], confidence: f64) -> Option<Estimate> {
    let value = median(samples)?;
    let interval = block_interval(samples, confidence)
        .map(|[low, high]| [low.min(value) as f64, high.max(value) as f64]);
    Some(Estimate { value: value as f64, interval })
}

/// The median of the ratios within rounds, from which a change in the device's speed cancels.
pub(super) fn speedup(
    standings: &Standings,
    winner: usize,
    entrants: usize,
    confidence: f64,
) -> Option<Estimate> {
    let baseline = standings.baseline()?;
    if baseline == winner {
        return Some(Estimate { value: 1.0, interval: Some([1.0, 1.0]) });
    }
    let mut ratios: Vec<f64> = standings
        .paired(winner, baseline)
        .iter()
        .map(|&(winner_ns, baseline_ns)| baseline_ns as f64 / winner_ns as f64)
        .collect();
    ratios.sort_unstable_by(f64::total_cmp);
    let value = middle(&ratios)?;

    // A coarse timer allows only a few ratios, and the truth lies between them.
    let ticks = [winner, baseline].map(|entrant| tick(standings.samples(entrant)));
    let tick_ns = ticks.into_iter().flatten().min().unwrap_or(0);
    let blur = 1.0 + tick_ns as f64 / median(standings.samples(winner))? as f64;
    // The winner was picked for looking fast, so the risk is split among all who might have been.
    let interval = rank_interval(&ratios, risk_per_claim(entrants, confidence))
        .filter(|_| ratios.len() >= least_samples(confidence))
        .map(|[low, high]| [low / blur, high * blur]);
    Some(Estimate { value, interval })
}
