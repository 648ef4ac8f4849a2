//! The ratio of two times, from blocks of paired runs.
//!
//! Runs in one process share its memory's placement, which can make it a few percent faster or slower
//! than the next. So each block has processes of its own, and only the blocks are taken to be independent.

use super::Estimate;
use super::stats::{least_samples, rank_interval};

/// Blocks beyond the fewest let the interval leave out the most extreme ones.
const SPARE_BLOCKS: usize = 6;

/// The median ratio of each block.
#[derive(Default)]
pub(crate) struct Blocks(Vec<f64>);

impl Blocks {
    /// Each pair is a denominator and a numerator, both above 0.
    pub fn add(&mut self, pairs: &[[u64; 2]]) {
        let ratios = pairs.iter().map(|&[below, above]| above as f64 / below as f64);
        self.0.extend(middle(&sorted(ratios.collect())));
    }

    /// It must not depend on the ratios so far, or the interval would not hold.
    pub fn wants_more(&self, confidence: f64, has_time: bool) -> bool {
        self.0.len() < least_samples(confidence) + if has_time { SPARE_BLOCKS } else { 0 }
    }

    pub fn estimate(&self, confidence: f64) -> Option<Estimate> {
        let ratios = sorted(self.0.clone());
        let interval = rank_interval(&ratios, 1.0 - confidence);
        let is_enough = ratios.len() >= least_samples(confidence);
        Some(Estimate { value: middle(&ratios)?, interval: interval.filter(|_| is_enough) })
    }
}

fn sorted(mut ratios: Vec<f64>) -> Vec<f64> {
    ratios.sort_unstable_by(f64::total_cmp);
    ratios
}

pub(super) fn middle(sorted: &[f64]) -> Option<f64> {
    Some(sorted[sorted.len().checked_sub(1)? / 2].midpoint(sorted[sorted.len() / 2]))
}

#[cfg(test)]
mod tests;
