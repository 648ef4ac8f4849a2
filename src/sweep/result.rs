//! What a sweep has found for one kernel, device and problem.

use super::doubt::Doubt;
use super::previous::Previous;
use super::spending::Spending;
use super::tuning::NoWinner;
use crate::profile::winner::{Rewritten, Winner};
use crate::search::domain::SpaceSize;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::race::Race;
use crate::trial::shard::Shard;
use crate::trial::{Failure, FailureKind, Trial};
use crate::worker::memory::data_bytes;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// GPU drivers understate the last cache: NVIDIA reports 4 MB for an L2 of 60 MB.
const LARGE_GPU_CACHE: u64 = 64 << 20;

pub(crate) struct SweepResult {
    pub spec: Arc<Spec>,
    pub device: Device,
    pub problem: Problem,
    pub conclusion: Conclusion,
    pub baseline: Config,
    /// Of the whole space.
    pub size: SpaceSize,
    /// With the size of its part.
    pub shard: Option<(Shard, SpaceSize)>,
    /// Of the baseline and the valid configs, from this run and earlier ones.
    pub trials: Vec<Trial>,
    /// How many of the valid configs have been tried.
    pub tried: u64,
    pub new_trials: u64,
    pub builds: usize,
    pub elapsed: Duration,
    pub spending: Spending,
    pub seed: u64,
    pub has_stopped_early: bool,
    /// Other programs or guests took the cores that the sweep needed.
    pub was_busy: bool,
    pub doubt_about_baseline: Option<Doubt>,
    /// All of the above is about the user's own source. This is `None` unless it was to be rewritten.
    pub rewriting: Option<RewriteResult>,
    /// The speed-up of a kernel that reorders its sums, if that was estimated. It is not served.
    pub reordered_speedup: Option<f64>,
    /// For a recorded spec, the rewritten programs that `run` may need, with their binaries.
    pub binaries: Vec<(Plan, Vec<u8>)>,
    /// What the version before this one had won with.
    pub previous: Option<Previous>,
    /// It is one of the sizes that were tuned for a range.
    pub is_in_range: bool,
}

pub(crate) enum RewriteResult {
    /// With the line and the reason.
    Refused(String),
    /// An error ended the rewritten spec's sweep.
    Failed(String),
    /// `notes` says which rewrites were left out, and why.
    Swept { result: Box<SweepResult>, notes: Vec<String> },
}

pub(crate) enum Conclusion {
    Raced(Race),
    /// The stored race is confident, and has no new rival.
    Standing(Race),
    /// A shard has searched its part. The race is left to the sweep that has them all.
    Searched,
    NoWinner(NoWinner),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CacheFit {
    Fits,
    MayFit,
    Exceeds,
}

impl SweepResult {
    pub fn race(&self) -> Option<&Race> {
        match &self.conclusion {
            Conclusion::Raced(race) | Conclusion::Standing(race) => Some(race),
            Conclusion::Searched | Conclusion::NoWinner(_) => None,
        }
    }

    pub(super) fn race_mut(&mut self) -> Option<&mut Race> {
        match &mut self.conclusion {
            Conclusion::Raced(race) | Conclusion::Standing(race) => Some(race),
            Conclusion::Searched | Conclusion::NoWinner(_) => None,
        }
    }

    /// The rewritten winner that is served, which may be that of an earlier sweep.
    pub fn rewritten(&self) -> Option<&Rewritten> {
        self.winner()?.rewritten.as_deref()
    }

    /// The sweep of the rewritten spec.
    pub fn second_stage(&self) -> Option<&SweepResult> {
        match &self.rewriting {
            Some(RewriteResult::Swept { result, .. }) => Some(result),
            _ => None,
        }
    }

    pub fn winner(&self) -> Option<&Winner> {
        self.race().map(|race| &race.winner)
    }

    pub fn no_winner(&self) -> Option<&NoWinner> {
        match &self.conclusion {
            Conclusion::NoWinner(why) => Some(why),
            _ => None,
        }
    }

    pub fn failures(&self) -> BTreeMap<FailureKind, Vec<&Failure>> {
        let mut by_kind: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for failure in self.trials.iter().filter_map(|trial| trial.result.as_ref().err()) {
            by_kind.entry(failure.kind).or_default().push(failure);
        }
        by_kind
    }

    pub fn failure_counts(&self) -> BTreeMap<&'static str, usize> {
        self.failures().into_iter().map(|(kind, all)| (kind.name(), all.len())).collect()
    }

    /// This sweep, and that of the rewritten spec.
    pub fn stages(&self) -> impl Iterator<Item = &SweepResult> + Clone {
        [self].into_iter().chain(self.second_stage())
    }

    pub fn baseline_failure(&self) -> Option<&Failure> {
        self.trials.iter().find(|trial| trial.config == self.baseline)?.result.as_ref().err()
    }

    /// What should be known of a winner before it is relied on.
    pub fn warnings(&self) -> Vec<String> {
        let slower =
            self.previous.as_ref().zip(self.winner()).and_then(|(it, now)| it.warning(now));
        let ended = match &self.rewriting {
            Some(RewriteResult::Failed(why)) => {
                Some(format!("the rewritten kernel's sweep has ended: {why}"))
            }
            _ => None,
        };
        let doubt = self.doubt_about_baseline.as_ref().map(ToString::to_string);
        [doubt, ended, slower].into_iter().flatten().collect()
    }

    /// About how long the configs that are left would take, at the pace of this run's trials.
    pub fn time_for_the_rest(&self) -> Option<Duration> {
        let untried = self.size.configs.saturating_sub(self.tried);
        let each = self.spending.searching().as_secs_f64() / self.new_trials as f64;
        Duration::try_from_secs_f64(each * untried as f64)
            .ok()
            .filter(|_| untried > 0 && self.new_trials > 1)
    }

    /// The bytes of the winner's data, and whether the device's cache holds them.
    pub fn cache_fit(&self) -> Option<(u64, CacheFit)> {
        let mut scope = Scope::new(&self.spec, &self.problem, Some(&self.device)).ok()?;
        let bytes = data_bytes(&scope.plan(&self.winner()?.config).ok()?);
        let fit = match bytes {
            _ if bytes <= self.device.cache_size => CacheFit::Fits,
            _ if bytes <= LARGE_GPU_CACHE && !self.device.is_cpu() => CacheFit::MayFit,
            _ => CacheFit::Exceeds,
        };
        Some((bytes, fit))
    }
}
