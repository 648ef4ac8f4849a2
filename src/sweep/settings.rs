//! What a caller decides about its sweeps, and the budget that follows for each spec.

use super::tuning::{DEFAULT_BUDGET, Effort};
use super::warm_start::PriorResults;
use crate::search::Strategy;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::trial::shard::Shard;
use crate::worker::protocol::Timeouts;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone)]
pub(crate) struct Settings {
    /// `None` for the default store.
    pub store: Option<PathBuf>,
    /// For each kernel, device and problem, like `evals`. Both override the spec's.
    pub budget: Option<Duration>,
    pub evals: Option<u64>,
    pub strategy: Strategy,
    /// `None` for a new one each time.
    pub seed: Option<u64>,
    /// Other runs' results, which guide the search and are never stored.
    pub priors: Vec<PriorResults>,
    /// Configs of the user's own source that are tried however little the budget allows.
    pub required: Vec<Config>,
    pub timeouts: Timeouts,
    pub confidence: f64,
    pub tolerance: f64,
    /// Measure again what the store already has.
    pub is_fresh: bool,
    /// Search only this part of each space, and do not race.
    pub shard: Option<Shard>,
    /// Where a spec keeps the order of its sums, find out what another order would gain.
    pub estimates_reordering: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            store: None,
            budget: None,
            evals: None,
            strategy: Strategy::Auto,
            seed: None,
            priors: Vec::new(),
            required: Vec::new(),
            timeouts: Timeouts::default(),
            confidence: 0.95,
            tolerance: 0.02,
            is_fresh: false,
            shard: None,
            estimates_reordering: false,
        }
    }
}

impl Settings {
    /// A number of evaluations, or an exhaustive search, lifts the default budget and the spec's.
    pub(super) fn effort(&self, spec: &Spec) -> Effort {
        let is_open_ended = self.evals.is_some() || self.strategy == Strategy::Exhaustive;
        let own_budget = spec.budget.or(spec.evals.is_none().then_some(DEFAULT_BUDGET));
        Effort {
            budget: self.budget.or(own_budget.filter(|_| !is_open_ended)),
            evals: self.evals.or(spec.evals.filter(|_| !is_open_ended)),
            strategy: self.strategy,
            confidence: self.confidence,
            tolerance: self.tolerance,
            // 32 bits are easy to type again, and exact in every JSON reader.
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
        }
    }
}
