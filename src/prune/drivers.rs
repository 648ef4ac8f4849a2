//! Which results of earlier drivers no longer serve anything.

use super::serving::{PROTECTS, is_replaced, shipped_winners};
use super::{Chosen, Kind, Pruner, label};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::spec::Spec;
use crate::store::{Amount, StoredSweep, Version};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

impl Pruner<'_> {
    pub(super) fn remove_drivers(&mut self, chosen: &[Chosen]) -> Result<()> {
        let mut known = BTreeSet::new();
        for Chosen { version, .. } in chosen {
            let sweeps = self.store.sweeps_for_any_answer(&version.spec)?;
            known.extend(sweeps.iter().map(|sweep| sweep.device.driver.clone()));
            self.remove_sweeps(version, &sweeps)?;
        }
        match self.request.drivers.iter().find(|driver| !known.contains(*driver)) {
            None => Ok(()),
            Some(driver) => Err(ErrorKind::NotFound.error(format!(
                "there are no results under the driver `{driver}`; there are some under: {}",
                Vec::from_iter(known).join(", ")
            ))),
        }
    }

    fn remove_sweeps(&mut self, version: &Version, sweeps: &[StoredSweep]) -> Result<()> {
        let dates =
            sweeps.iter().map(|it| self.store.last_measured(it.key)).collect::<Result<Vec<_>>>()?;
        let is_old = |sweep: &StoredSweep| {
            let StoredSweep { device, .. } = sweep;
            let latest = sweeps
                .iter()
                .zip(&dates)
                .filter(|it| it.0.device.id == device.id)
                .max_by_key(|it| it.1);
            let is_here = self
                .request
                .attached
                .iter()
                .any(|it| (&it.id, &it.driver) == (&device.id, &device.driver));
            !is_here && latest.is_some_and(|(latest, _)| latest.device.driver != device.driver)
        };
        let (named, mut removed) = (self.request.drivers, BTreeMap::<String, Amount>::new());
        let is_wanted = |sweep: &StoredSweep| {
            if named.is_empty() { is_old(sweep) } else { named.contains(&sweep.device.driver) }
        };
        let mut wanted = Vec::from_iter(
            sweeps
                .iter()
                .zip(&dates)
                .filter(|(sweep, date)| is_wanted(sweep) && **date < self.before),
        );
        let sharers = if wanted.is_empty() { Vec::new() } else { self.sharers(version)? };
        let profiles =
            || sharers.iter().map(|it| self.store.profile(it.clone())).collect::<Result<Vec<_>>>();
        let subject = |sweep: &StoredSweep| {
            format!("driver {} of {}", sweep.device.driver, sweep.device.name)
        };
        // A sweep may be needed only by one that goes after it, so those that stay get a second try.
        for is_last in [false, true] {
            for (sweep, date) in std::mem::take(&mut wanted) {
                let (before, shipped) =
                    (profiles()?, shipped_winners(self.store, &version.spec.name)?);
                let outcome = self.store.unless_objected(|| {
                    let amount = self.store.remove_sweeps(&[sweep.key])?;
                    if shipped != shipped_winners(self.store, &version.spec.name)? {
                        return Ok(Err(PROTECTS));
                    }
                    let mut changes = before.iter().zip(profiles()?);
                    Ok(changes
                        .find_map(|(old, new)| harm(old, &new, !named.is_empty()))
                        .map_or(Ok(amount), Err))
                })?;
                match outcome {
                    Ok(amount) => *removed.entry(subject(sweep)).or_default() += amount,
                    Err(_) if !is_last => wanted.push((sweep, date)),
                    Err(why) => {
                        let what = format!(
                            "{} at {} under {}",
                            label(version),
                            sweep.problem,
                            subject(sweep)
                        );
                        self.plan.kept.push((what, why.into()));
                    }
                }
            }
        }
        removed
            .into_iter()
            .for_each(|(detail, amount)| self.note(Kind::Driver, version, detail, amount));
        Ok(())
    }

    /// The specs of any name that have this version's sweeps.
    fn sharers(&self, version: &Version) -> Result<Vec<Arc<Spec>>> {
        let (bundles, code) = (self.store.bundles()?, version.spec.code_hash());
        let specs = bundles.iter().filter_map(|bundle| Spec::from_bundle(bundle).ok());
        Ok(specs.filter(|spec| spec.code_hash() == code).map(Arc::new).collect())
    }
}

/// What an application would lose. Even a driver that is named keeps the failures that protect it.
fn harm(before: &Profile, after: &Profile, is_named: bool) -> Option<&'static str> {
    let (old, new) = (&before.own, &after.own);
    let has_lost_baselines = old.wrong_baselines.iter().any(|wrong| {
        !new.wrong_baselines
            .iter()
            .any(|it| (&it.device, &it.problem) == (&wrong.device, &wrong.problem))
    });
    // A lookup prefers the very size to the very driver.
    let is_kept = |old| {
        new.winners.contains(old)
            || is_replaced((before, old), after, |new| new.problem == old.problem)
    };
    if has_lost_baselines || new.winners.iter().any(|winner| !old.winners.contains(winner)) {
        Some(PROTECTS)
    } else if !is_named && !old.winners.iter().all(is_kept) {
        Some("its winner serves sizes that no later one does")
    } else {
        None
    }
}
