//! Times configs of several specs in turn, on one device and problem.

use crate::error::Result;
use crate::profile::winner::Winner;
use crate::race::Lap;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::Outcome;
use crate::trial::bench::{Bench, DataSet};
use crate::worker::bench::DeviceBench;
use std::sync::Arc;
use std::time::Duration;

/// A run that is shorter than this is repeated after a change of worker. The first one pays for cold
/// caches, and on a GPU for the change of context.
const SHORT_RUN_NS: u64 = 50_000_000;

/// A config, with the spec that it is of.
#[derive(Clone)]
pub(crate) struct Entrant {
    pub spec: Arc<Spec>,
    pub config: Config,
}

/// The first bench holds the turn on the device for all of them.
pub(super) struct SideBySide<'m, 'b> {
    first: &'m mut DeviceBench<'b>,
    others: Vec<DeviceBench<'b>>,
    /// The hash of the spec that ran last.
    last: String,
}

impl Entrant {
    /// What runs for a winner of this spec.
    pub fn of(spec: &Arc<Spec>, winner: &Winner) -> Entrant {
        let spec = winner.rewritten.as_ref().map_or(spec, |rewritten| &rewritten.spec);
        Entrant { spec: spec.clone(), config: winner.fastest().config.clone() }
    }
}

impl PartialEq for Entrant {
    fn eq(&self, other: &Entrant) -> bool {
        (&self.spec.hash, &self.config) == (&other.spec.hash, &other.config)
    }
}

impl<'m, 'b> SideBySide<'m, 'b> {
    pub fn new(first: &'m mut DeviceBench<'b>) -> Self {
        SideBySide { first, others: Vec::new(), last: String::new() }
    }

    /// Loads the problem and verifies the entrant on it. Says why if it cannot be timed.
    pub fn admit(&mut self, entrant: &Entrant, problem: &Problem) -> Result<Result<(), String>> {
        let bench = self.bench(&entrant.spec)?;
        let reference = bench.load(problem, &DataSet::default())?;
        if !reference.is_loaded() {
            return Ok(Err(reference.describe(&entrant.spec)));
        }
        Ok(bench.verify(&entrant.config)?.into_result().map(drop).map_err(|it| it.to_string()))
    }

    pub fn lap(&mut self, entrant: &Entrant) -> Result<Lap> {
        let has_changed = std::mem::replace(&mut self.last, entrant.spec.hash.clone()) != self.last;
        let bench = self.bench(&entrant.spec)?;
        let mut timed = bench.time(&entrant.config)?;
        if has_changed && matches!(timed, Outcome::Done(Some(..SHORT_RUN_NS))) {
            timed = bench.time(&entrant.config)?;
        }
        Ok(match timed {
            Outcome::Done(Some(nanoseconds @ 1..)) => Lap::Time(nanoseconds),
            Outcome::Done(_) => Lap::Unusable,
            Outcome::Failed(_) => Lap::Failed,
        })
    }

    /// Every entrant must then be admitted again.
    pub fn end_workers(&mut self) {
        self.first.end_worker();
        self.others.iter_mut().for_each(DeviceBench::end_worker);
    }

    pub fn elapsed(&self) -> Duration {
        self.first.elapsed()
    }

    fn bench(&mut self, spec: &Arc<Spec>) -> Result<&mut DeviceBench<'b>> {
        self.first.take_turn()?;
        if self.first.spec.hash == spec.hash {
            return Ok(self.first);
        }
        let place = self.others.iter().position(|bench| bench.spec.hash == spec.hash);
        let place = place.unwrap_or_else(|| {
            self.others.push(self.first.beside(spec.clone()));
            self.others.len() - 1
        });
        Ok(&mut self.others[place])
    }
}
