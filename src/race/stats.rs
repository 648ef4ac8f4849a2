//! Medians, and intervals for them that assume no shape of distribution.

use statrs::distribution::{Binomial, DiscreteCDF};
use std::time::{Duration, Instant};

/// Readings this close are one reading: a tick need not be a whole number of nanoseconds.
pub(crate) const ROUNDING_NS: u64 = 1;

/// Blocks beyond the fewest that an interval needs. They pay for neighbours that share a streak.
const SPARE_BLOCKS: usize = 2;

/// The middle sample, or the midpoint of the middle two.
pub(crate) fn median(samples: &[u64]) -> Option<u64> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    let below = sorted.get(sorted.len().checked_sub(1)? / 2)?;
    Some(below.midpoint(sorted[sorted.len() / 2]))
}

/// The median nanoseconds, at least 1, of as many calls as a glance at a time deserves. `run` gives
/// its own time, and what else it does counts towards the limits.
pub(crate) fn median_run<E>(mut run: impl FnMut() -> Result<Duration, E>) -> Result<u64, E> {
    /// It is enough to have so many runs and to have spent so long.
    const ENOUGH: [(usize, Duration); 4] = [
        (201, Duration::ZERO),
        (7, Duration::from_millis(30)),
        (3, Duration::from_millis(400)),
        (1, Duration::from_millis(1000)),
    ];
    let (start, mut samples) = (Instant::now(), Vec::new());
    while !ENOUGH.iter().any(|&(runs, time)| samples.len() >= runs && start.elapsed() >= time) {
        samples.push(run()?.as_nanos() as u64);
    }
    Ok(median(&samples).unwrap_or(0).max(1))
}

/// The fewest independent samples whose range holds their median at this confidence.
pub(crate) fn least_samples(confidence: f64) -> usize {
    (2.0 / (1.0 - confidence)).log2().ceil() as usize
}

/// An interval for the median of samples in time order, which may come in streaks.
///
/// It is the range of the medians of consecutive blocks. Each is as likely to lie above the truth
/// as below it, so only the blocks have to be independent, not the samples.
pub(crate) fn block_interval(samples: &[u64], confidence: f64) -> Option<[u64; 2]> {
    let (count, least) = (samples.len(), least_samples(confidence));
    if count < least {
        return None;
    }
    let blocks = count.min(least + SPARE_BLOCKS);
    let edge = |block: usize| block * count / blocks;
    let medians = (0..blocks).filter_map(|block| median(&samples[edge(block)..edge(block + 1)]));
    Some([medians.clone().min()?, medians.max()?])
}

/// The narrowest pair of order statistics that misses the median of independent samples with a
/// chance of at most `risk`, or their whole range if no pair does.
pub(crate) fn rank_interval(sorted: &[f64], risk: f64) -> Option<[f64; 2]> {
    let last = sorted.len().checked_sub(1)?;
    let below = Binomial::new(0.5, sorted.len() as u64).ok()?;
    let trimmed = (0..=last / 2).rfind(|&rank| below.cdf(rank as u64) <= risk / 2.0).unwrap_or(0);
    Some([sorted[trimmed], sorted[last - trimmed]])
}

/// An upper bound on the timer's tick, if the readings differ at all.
pub(crate) fn tick(samples: &[u64]) -> Option<u64> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    Some(gaps.filter(|&gap| gap > ROUNDING_NS).min()?.min(sorted[0]))
}

#[cfg(test)]
mod tests;
