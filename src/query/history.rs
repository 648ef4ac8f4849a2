//! A kernel's versions, each with its winners.

use super::Filter;
use crate::error::{ErrorKind, Result};
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::store::{Store, Version};
use std::sync::Arc;

pub(crate) struct Entry {
    pub version: Version,
    /// The kernel's name alone stands for it.
    pub is_served: bool,
    pub winners: Vec<HistoryWinner>,
}

pub(crate) struct HistoryWinner {
    pub device: Device,
    pub winner: Arc<Winner>,
    /// Its time divided by that of the latest older version that has this device and problem.
    pub ratio: Option<f64>,
}

/// Latest first, and never empty.
pub(crate) fn history(store: &Store, spec: &Spec, filter: &Filter) -> Result<Vec<Entry>> {
    let versions = store.swept_versions(&spec.name)?;
    if versions.is_empty() {
        let (name, store) = (&spec.name, store.path().display());
        return Err(ErrorKind::NotFound
            .error(format!("{store} has no version of `{name}`; run `cltune sweep`")));
    }
    let specs = Vec::from_iter(versions.iter().map(|version| version.spec.clone()));
    filter.problems.ranges_for(&specs)?;
    let mut sweeps = specs.iter().map(|spec| store.sweeps(spec)).collect::<Result<Vec<_>>>()?;
    filter.narrow(&mut sweeps)?;

    let served = store.spec_named(&spec.name)?.code_hash();
    let mut entries: Vec<Entry> = Vec::new();
    for (version, sweeps) in versions.into_iter().zip(sweeps).rev() {
        let profile = store.profile(version.spec.clone())?;
        let listed = profile.own.winners.iter().filter_map(|winner| {
            let device = profile.device_of(winner)?.clone();
            sweeps.iter().find(|sweep| sweep.is_of(&device, &winner.problem))?;
            let older = entries.iter().rev().flat_map(|entry| &entry.winners).map(|it| &it.winner);
            let mut alike =
                older.filter(|it| (&it.device, &it.problem) == (&winner.device, &winner.problem));
            let time = |it: &Winner| it.fastest().evidence.time_ns.max(1) as f64;
            let ratio = alike.next().map(|older| time(winner) / time(older));
            Some(HistoryWinner { device, winner: winner.clone(), ratio })
        });
        let winners = listed.collect();
        entries.push(Entry { is_served: version.spec.code_hash() == served, version, winners });
    }
    entries.reverse();
    Ok(entries)
}
