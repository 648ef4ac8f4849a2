//! Takes a tuning's trials to the store, and its progress to the observer.

use super::load::LoadMeter;
use super::observer::{Event, Observer};
use super::spending::Spending;
use super::tuning::{Recorder, Stage};
use crate::error::Result;
use crate::profile::winner::Clock;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::store::{Provenance, Store, SweepKey};
use crate::trial::{Failure, Trial};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub(super) struct StoreRecorder<'a> {
    pub store: &'a Store,
    pub key: SweepKey,
    pub clock: Rc<Cell<Option<Clock>>>,
    pub origin: &'a str,
    pub is_fresh: bool,
    pub building: Rc<Cell<Duration>>,
    pub spending: Spending,
    pub load: LoadMeter,
    pub spec: &'a Arc<Spec>,
    pub device: &'a Device,
    pub is_rewritten: bool,
    pub observer: &'a dyn Observer,
}

impl Recorder for StoreRecorder<'_> {
    fn trial(&mut self, trial: &Trial, is_new: bool) -> Result<()> {
        let provenance = Provenance {
            clock: self.clock.get(),
            origin: Some(self.origin.into()),
            is_fresh: self.is_fresh,
        };
        self.store.add_trial(self.key, trial, &provenance)?;
        self.observer.event(Event::Trial { spec: self.spec, trial, is_new });
        Ok(())
    }

    fn failure_at(&mut self, problem: &Problem, config: &Config, failure: &Failure) -> Result<()> {
        let key = match self.is_rewritten {
            true => self.store.begin_rewritten_sweep(self.spec, self.device, problem)?,
            false => self.store.begin_sweep(self.spec, self.device, problem)?,
        };
        let trial = Trial { config: config.clone(), result: Err(failure.clone()) };
        self.store.add_trial(key, &trial, &Provenance::default())
    }

    fn progress(&mut self, stage: Stage, elapsed: Duration) {
        self.spending.enter(stage, elapsed, self.building.get());
        self.load.enter(stage);
        self.observer.event(Event::Progress { stage, elapsed });
    }
}
