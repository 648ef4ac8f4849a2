//! Runs the sweep's own search against a recording, which shows it only what it asks for.

use super::recording::Recording;
use super::{Prior, Search, Strategy};
use crate::trial::Rng;
use rand::SeedableRng;

pub(crate) struct Replay {
    /// The optimum's time over the best that was found; 0 if nothing that works was.
    pub fraction_of_optimum: f64,
    pub evaluations: u64,
}

/// A config that failed counts as an evaluation.
pub(crate) fn replay(
    recording: &mut Recording,
    strategy: Strategy,
    prior: &Prior,
    evals: u64,
    seed: u64,
) -> Replay {
    let mut search = Search::new(strategy, Vec::new(), prior);
    let mut rng = Rng::seed_from_u64(seed);
    let (mut best, mut evaluations) = (f64::INFINITY, 0);
    while evaluations < evals
        && let Some(point) = search.propose(recording, &mut rng)
    {
        let time = recording.time(&point);
        search.observe(point, time);
        (best, evaluations) = (best.min(time.unwrap_or(best)), evaluations + 1);
    }
    Replay { fraction_of_optimum: recording.optimum().unwrap_or(0.0) / best, evaluations }
}
