//! What the report is about, read from a store.

use super::chart::Marker;
use crate::error::Result;
use crate::profile::Profile;
use crate::profile::winner::{Rewritten, Winner};
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::store::{Store, StoredSweep};
use crate::trial::Trial;
use crate::trial::ceilings::Ceilings;
use crate::wording;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

/// One version of a kernel.
pub(crate) struct Kernel {
    pub profile: Profile,
    /// By device, then by problem.
    pub(super) subjects: Vec<Subject>,
}

/// A sweep that has a winner or a trial.
pub(super) struct Subject {
    /// Its section's ID on the page.
    pub anchor: String,
    pub spec: Arc<Spec>,
    pub device: Device,
    pub problem: Problem,
    pub winner: Option<Arc<Winner>>,
    pub baseline: Option<Config>,
    /// In the order in which they were first tried. A winner from a profile has none.
    pub trials: Vec<Trial>,
    /// When each of them was first tried.
    pub tried_at: Vec<SystemTime>,
    pub ceilings: Option<Ceilings>,
}

pub(crate) struct Totals {
    /// The versions of one name count as one.
    pub kernels: usize,
    pub devices: usize,
    pub sweeps: usize,
    pub winners: usize,
    pub trials: usize,
}

impl Kernel {
    pub fn read(store: &Store, spec: Arc<Spec>, mut sweeps: Vec<StoredSweep>) -> Result<Kernel> {
        sweeps.sort_by_cached_key(|StoredSweep { device, problem, .. }| {
            let device = [&device.name, &device.id, &device.driver].map(String::clone);
            (device, problem.cold_cache, problem.types.clone(), problem.sizes.clone())
        });
        let profile = store.profile(spec.clone())?;
        let mut subjects = Vec::new();
        for StoredSweep { key, device, problem, .. } in sweeps {
            let mut winners = profile.own.winners.iter();
            let winner =
                winners.find(|winner| winner.key() == (&device.id, &device.driver, &problem));
            let (tried_at, trials): (_, Vec<_>) = store.history(key)?.into_iter().unzip();
            if winner.is_none() && trials.is_empty() {
                continue;
            }
            let scope = Scope::new(&spec, &problem, Some(&device)).ok();
            let name: String = spec.name.chars().filter(char::is_ascii_alphanumeric).collect();
            subjects.push(Subject {
                anchor: format!("{name}-{:.8}-{}", spec.hash, subjects.len() + 1),
                spec: spec.clone(),
                winner: winner.cloned(),
                baseline: scope.and_then(|mut scope| scope.baseline().ok()),
                ceilings: store.ceilings(&device)?,
                device,
                problem,
                trials,
                tried_at,
            });
        }
        Ok(Kernel { profile, subjects })
    }

    pub fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }
}

impl Totals {
    pub fn of(kernels: &[Kernel]) -> Totals {
        let subjects = || kernels.iter().flat_map(|kernel| &kernel.subjects);
        Totals {
            kernels: BTreeSet::from_iter(kernels.iter().map(|it| it.profile.name())).len(),
            devices: subjects().map(|subject| &subject.device.id).collect::<BTreeSet<_>>().len(),
            sweeps: subjects().count(),
            winners: subjects().filter(|subject| subject.winner.is_some()).count(),
            trials: subjects().map(|subject| subject.trials.len()).sum(),
        }
    }
}

impl Subject {
    pub fn scope(&self) -> Option<Scope<'_>> {
        Scope::new(&self.spec, &self.problem, Some(&self.device)).ok()
    }

    pub fn winning_config(&self) -> Option<&Config> {
        self.winner.as_ref().map(|winner| &winner.config)
    }

    pub fn rewritten(&self) -> Option<&Rewritten> {
        self.winner.as_ref()?.rewritten.as_deref()
    }

    /// The baseline, then the winner, which is drawn over it.
    pub fn marked(&self) -> impl DoubleEndedIterator<Item = (Marker, &Config)> {
        let baseline = self.baseline.iter().map(|config| (Marker::Baseline, config));
        baseline.chain(self.winning_config().map(|config| (Marker::Winner, config)))
    }

    pub fn describe(&self, config: &Config) -> String {
        wording::config(&self.spec, config)
    }

    /// The configs that worked, each after its search time, which is at least 1 ns.
    pub fn timed(&self) -> impl Iterator<Item = (u64, &Config)> + Clone {
        self.trials.iter().filter_map(|trial| Some((trial.estimate_ns()?.max(1), &trial.config)))
    }

    /// The fastest and the slowest search time.
    pub fn time_range(&self) -> Option<[u64; 2]> {
        let times = self.timed().map(|(time, _)| time);
        Some([times.clone().min()?, times.max()?])
    }

    pub fn search_time(&self, config: &Config) -> Option<u64> {
        self.timed().find(|(_, tried)| *tried == config).map(|(time, _)| time)
    }

    /// The bytes and the operations of a config, as far as `[work]` gives them.
    pub fn work(&self, config: &Config) -> [Option<f64>; 2] {
        self.scope().map_or([None; 2], |mut scope| scope.work(config))
    }
}
