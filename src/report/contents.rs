//! Chooses what goes into a report.

use super::subject::Kernel;
use crate::error::{ErrorKind, Result};
use crate::query::Filter;
use crate::spec::Spec;
use crate::store::{Store, StoredSweep};
use std::sync::Arc;

pub(crate) struct Contents {
    /// Never empty.
    pub kernels: Vec<Kernel>,
    /// The versions that have no such results.
    pub absent: Vec<Kernel>,
}

impl Contents {
    /// A built-in kernel comes with its earlier versions.
    pub fn read(store: &Store, named: Vec<Arc<Spec>>, filter: &Filter) -> Result<Contents> {
        let mut specs: Vec<Arc<Spec>> = Vec::new();
        for spec in named {
            for spec in store.versions(spec)? {
                if !specs.iter().any(|known| (&known.name, &known.hash) == (&spec.name, &spec.hash))
                {
                    specs.push(spec);
                }
            }
        }
        filter.problems.ranges_for(&specs)?;
        let (specs, mut sweeps) = with_sweeps(store, specs)?;
        let is_any_swept = sweeps.iter().any(|sweeps| !sweeps.is_empty());
        filter.narrow(&mut sweeps)?;
        let kernels =
            specs.into_iter().zip(sweeps).map(|(spec, sweeps)| Kernel::read(store, spec, sweeps));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let (kernels, absent): (Vec<_>, Vec<_>) =
            kernels.into_iter().partition(|kernel| !kernel.is_empty());
        if kernels.is_empty() {
            let what = match &absent[..] {
                _ if is_any_swept => "no results for these devices and problems".into(),
                [only] => format!("no results for this version of `{}`", only.profile.name()),
                _ => "no results to report".into(),
            };
            let message = format!("{} has {what}; run `cltune sweep`", store.path().display());
            return Err(ErrorKind::NotFound.error(message));
        }
        Ok(Contents { kernels, absent })
    }
}

type SweepsOfEach = Vec<Vec<StoredSweep>>;

/// It leaves out a spec that differs from an earlier one only in comments, unless it has sweeps of its own.
fn with_sweeps(store: &Store, all: Vec<Arc<Spec>>) -> Result<(Vec<Arc<Spec>>, SweepsOfEach)> {
    let mut kept: Vec<(Arc<Spec>, Vec<StoredSweep>)> = Vec::new();
    for spec in all {
        let sweeps = store.sweeps(&spec)?;
        let is_shown = kept.iter().any(|(known, shown)| {
            known.name == spec.name
                && sweeps.iter().all(|sweep| shown.iter().any(|it| it.key == sweep.key))
                && known.code_hash() == spec.code_hash()
        });
        kept.extend((!is_shown).then_some((spec, sweeps)));
    }
    Ok(kept.into_iter().unzip())
}
