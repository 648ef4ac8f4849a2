//! The part of a kernel's stored results that is about some devices and problems.

use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::shipped::shipped;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::store::{Store, StoredSweep};
use crate::sweep::{ProblemSet, devices};
use crate::trial::Trial;
use crate::worker::Workers;
use std::cmp::Reverse;
use std::sync::Arc;

/// What it does not state matches anything.
pub(crate) struct Filter {
    pub selectors: Vec<String>,
    pub problems: ProblemSet,
    /// For a selector that names no stored device, as an index does.
    pub workers: Workers,
}

/// Sweeps, each with its trials, fastest first.
pub(crate) type Trials = Vec<(StoredSweep, Vec<Trial>)>;

pub(crate) enum OneSweep {
    Only(StoredSweep, Vec<Trial>),
    /// Of several: the default problem's, or the latest driver's.
    Preferred(StoredSweep, Vec<Trial>),
    /// The caller must choose among these.
    Ambiguous(Vec<StoredSweep>),
}

impl Filter {
    /// Of the versions that answer under the spec's name, the latest of which `find` finds anything.
    pub fn latest_version<T>(
        store: &Store,
        spec: &Arc<Spec>,
        find: impl Fn(&Arc<Spec>) -> Result<T>,
    ) -> Result<(Arc<Spec>, T)> {
        let absence = match find(spec) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Device) => error,
            found => return found.map(|found| (spec.clone(), found)),
        };
        let mut earlier = store.versions(spec.clone())?.into_iter().skip(1);
        earlier.find_map(|spec| find(&spec).ok().map(|found| (spec, found))).ok_or(absence)
    }

    /// Keeps, in each kernel's sweeps, those that were asked for. A device need only be known to one.
    pub fn narrow(&self, by_kernel: &mut [Vec<StoredSweep>]) -> Result<()> {
        let ids = self.ids(by_kernel.iter().flatten().map(|sweep| &sweep.device).collect())?;
        for sweeps in by_kernel {
            sweeps.retain(|sweep| {
                ids.contains(&sweep.device.id) && self.problems.matches(&sweep.problem)
            });
        }
        Ok(())
    }

    /// Never empty.
    pub fn trials(&self, store: &Store, spec: &Arc<Spec>) -> Result<Trials> {
        let mut listed = Vec::new();
        for sweep in self.sweeps(store, spec)? {
            let mut trials = store.trials(sweep.key)?;
            trials.sort_by_key(|trial| {
                trial
                    .result
                    .as_ref()
                    .map(|timing| timing.estimate_ns)
                    .map_err(|failure| failure.kind)
            });
            listed.extend((!trials.is_empty()).then_some((sweep, trials)));
        }
        if listed.is_empty() {
            let name = &spec.name;
            return Err(ErrorKind::NotFound.error(format!(
                "this version of `{name}` has no such trials; run `cltune sweep`"
            )));
        }
        Ok(listed)
    }

    /// The stored winners that match, and those that serve a part of a range. Never empty.
    pub fn profile(&self, store: &Store, spec: &Arc<Spec>) -> Result<Profile> {
        self.problems.single_sizes(spec)?;
        let (stored, mut sweeps) = (store.profile(spec.clone())?, store.sweeps(spec)?);
        let ids = self.ids(sweeps.iter().map(|sweep| &sweep.device).collect())?;
        sweeps.retain(|it| ids.contains(&it.device.id) && self.problems.matches(&it.problem));
        let mut winners = stored.own.winners.clone();
        winners.retain(|winner| {
            let overlaps = |it: &Winner| self.problems.overlaps(it);
            ids.contains(&winner.device)
                && (self.problems.matches(&winner.problem)
                    || overlaps(winner)
                    || overlaps(winner.fastest()))
        });
        if winners.is_empty() {
            let which =
                if stored.own.winners.is_empty() { "" } else { " for these devices and problems" };
            let shipped =
                shipped(spec).map_or("", |_| ", or take the shipped winners from tuning-profiles/");
            return Err(ErrorKind::NotFound.error(format!(
                "this version of `{}` has no winner{which} in {}; run `cltune sweep`{shipped}",
                spec.name,
                store.path().display()
            )));
        }
        let mut wrong_baselines = stored.own.wrong_baselines.clone();
        wrong_baselines.retain(|wrong| {
            sweeps.iter().any(|sweep| sweep.device.id == wrong.device)
                || winners.iter().any(|winner| winner.device == wrong.device)
        });
        Ok(Profile::of_used_devices(
            spec.clone(),
            stored.own.devices.clone(),
            winners,
            wrong_baselines,
        ))
    }

    /// Of a profile's winners, those that a format for one device and problem might hold. If there
    /// are several, the caller must choose.
    pub fn sole_winners<'a>(&self, profile: &'a Profile) -> Result<Vec<&'a Winner>> {
        let mut winners: Vec<&Winner> = profile.own.winners.iter().map(|it| &**it).collect();
        if let [asked] = &self.problems.single_sizes(&profile.own.spec)?[..]
            && winners.iter().any(|winner| winner.problem == *asked)
        {
            winners.retain(|winner| winner.problem == *asked);
        }
        // No selector names a driver's version, so the latest is taken.
        winners.sort_by_key(|it| (&it.device, &it.problem, Reverse(&it.evidence.measured_at)));
        winners.dedup_by(|a, b| a.device == b.device && a.problem == b.problem);
        Ok(winners)
    }

    /// For a format that holds one device and problem.
    pub fn one_sweep(&self, store: &Store, spec: &Arc<Spec>) -> Result<OneSweep> {
        let listed = self.trials(store, spec)?;
        let all: Vec<StoredSweep> = listed.iter().map(|(sweep, _)| sweep.clone()).collect();
        let is_one_device = all.iter().all(|sweep| sweep.device.id == all[0].device.id);
        let is_one_problem = all.iter().all(|sweep| sweep.problem == all[0].problem);
        let asked = self.problems.single_sizes(spec)?;
        let mut dated = Vec::new();
        for (sweep, trials) in listed {
            if is_one_device && (is_one_problem || asked == std::slice::from_ref(&sweep.problem)) {
                dated.push((store.history(sweep.key)?.pop().map(|(time, _)| time), sweep, trials));
            }
        }
        // What is left differs only in the driver's version, which no selector names.
        Ok(match dated.into_iter().max_by_key(|(time, ..)| *time) {
            Some((_, sweep, trials)) if all.len() == 1 => OneSweep::Only(sweep, trials),
            Some((_, sweep, trials)) => OneSweep::Preferred(sweep, trials),
            None => OneSweep::Ambiguous(all),
        })
    }

    fn sweeps(&self, store: &Store, spec: &Arc<Spec>) -> Result<Vec<StoredSweep>> {
        self.problems.single_sizes(spec)?;
        let mut sweeps = store.sweeps(spec)?;
        self.narrow(std::slice::from_mut(&mut sweeps)).map(|()| sweeps)
    }

    /// This machine's devices are asked only if the stored ones do not answer.
    fn ids(&self, stored: Vec<&Device>) -> Result<Vec<String>> {
        match devices::select(&self.selectors, &stored, 0) {
            Ok(chosen) => Ok(chosen.into_iter().map(|index| stored[index].id.clone()).collect()),
            Err(_) if stored.is_empty() => Ok(Vec::new()),
            Err(unknown) => {
                let found = devices::attached(&self.workers, &self.selectors).or(Err(unknown))?;
                Ok(found.iter().flat_map(|attached| attached.device.ids()).collect())
            }
        }
    }
}
