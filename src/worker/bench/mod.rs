//! The seam with a real device behind it. It replaces a worker that has died, and loads it again.

mod binaries;
mod builders;
pub(crate) mod check;
mod lookahead;

use super::lock::{DeviceLock, Wait};
use super::process::{Worker, Workers};
use super::protocol::{Attached, Notice, Request, RoundTrip, Timeouts, WorkerSetup};
use crate::error::{ErrorKind, Result};
use crate::profile::winner::Clock;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::bench::DataSet;
use crate::trial::bench::{Bench, Reading, Reference, device_lost};
use crate::trial::ceilings::{Ceilings, Streams};
use crate::trial::{Failure, FailureKind, Outcome};
use lookahead::Lookahead;
use serde::de::DeserializeOwned;
use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) struct DeviceBench<'a> {
    pub spec: Arc<Spec>,
    pub attached: &'a Attached,
    /// With the problem that it is for.
    pub check: Option<(check::Check<'a>, Problem)>,
    workers: Workers,
    setup: WorkerSetup,
    lookahead: Lookahead,
    /// The time spent on builds that nothing else overlapped.
    pub building: Rc<Cell<Duration>>,
    /// Chosen by the first worker, and kept for all that follow.
    pub clock: Rc<Cell<Option<Clock>>>,
    /// The keys of the programs that have been built.
    pub built: HashSet<String>,
    worker: Option<Worker>,
    /// What the caller last loaded, and what the present worker made of it, if it has it.
    data: Option<(Problem, DataSet)>,
    reference: Option<Reference>,
    /// Whether a timed run, which nothing checks, has come since the last check.
    has_unchecked_runs: bool,
    /// What befell the worker from outside during the last request.
    was_killed: bool,
    was_suspended: bool,
    /// The doubts about arguments that `inspect` has given.
    doubts: HashSet<String>,
    lock: Option<DeviceLock>,
    /// Called when another sweep holds the device.
    on_wait: Box<dyn Fn(Wait<'_>) + 'a>,
    opened: Instant,
    waited: Duration,
}

impl<'a> DeviceBench<'a> {
    /// Starts no worker until one is needed.
    pub fn new(
        workers: &Workers,
        spec: Arc<Spec>,
        attached: &'a Attached,
        timeouts: Timeouts,
        on_wait: impl Fn(Wait<'_>) + 'a,
    ) -> Self {
        let mut setup = WorkerSetup {
            device: attached.clone(),
            bundle: spec.bundle.clone(),
            folder: spec.folder.clone().map(Into::into),
            memory: spec.memory.clone().map(Into::into),
            binaries: None,
            timeouts,
            clock: None,
            is_timing: true,
        };
        DeviceBench {
            lookahead: Lookahead::new(workers.clone(), spec.clone(), &mut setup),
            workers: workers.clone(),
            setup,
            building: Rc::default(),
            spec,
            attached,
            check: None,
            clock: Rc::default(),
            built: HashSet::new(),
            worker: None,
            data: None,
            reference: None,
            has_unchecked_runs: false,
            was_killed: false,
            was_suspended: false,
            doubts: HashSet::new(),
            lock: DeviceLock::open(&attached.hardware),
            on_wait: Box::new(on_wait),
            opened: Instant::now(),
            waited: Duration::ZERO,
        }
    }

    /// A bench for another spec on the same device. It takes no turns of its own, so the caller must
    /// hold this one's.
    pub fn beside(&self, spec: Arc<Spec>) -> DeviceBench<'a> {
        let mut bench =
            DeviceBench::new(&self.workers, spec, self.attached, self.setup.timeouts, |_| ());
        bench.setup.folder = bench.setup.folder.or(self.setup.folder.clone());
        DeviceBench { lock: None, clock: self.clock.clone(), ..bench }
    }

    /// Ends the worker, which frees its memory. The next request starts another.
    pub fn end_worker(&mut self) {
        (self.worker, self.data, self.reference) = (None, None, None);
    }

    /// Checks the launches of these configs, and the reference's, against the kernels' signatures.
    /// Gives a warning for each argument that can be passed and may be a mistake, but none twice.
    pub fn inspect(
        &mut self,
        problem: &Problem,
        configs: Vec<Config>,
    ) -> Result<Outcome<Vec<String>>> {
        let request = Request::Inspect { problem: problem.clone(), configs };
        let mut outcome: Outcome<Vec<String>> = self.ask(&request)?;
        if let Outcome::Done(doubts) = &mut outcome {
            doubts.retain(|doubt| self.doubts.insert(doubt.clone()));
        }
        Ok(outcome)
    }

    /// Goes on with another spec, in the same turn on the device and by the same clock. The workers
    /// of the present one end, and so free their memory.
    pub fn switch_to(&mut self, spec: &Arc<Spec>) {
        if Arc::ptr_eq(spec, &self.spec) {
            return;
        }
        self.end_worker();
        self.built.clear();
        (self.spec, self.setup.bundle) = (spec.clone(), spec.bundle.clone());
        // A rewritten spec names the data files of the one that it was written from.
        self.setup.folder = spec.folder.clone().map(Into::into).or(self.setup.folder.take());
        self.lookahead = Lookahead::new(self.workers.clone(), spec.clone(), &mut self.setup);
    }

    /// What the device's compiler expands each of these to, or `None` where it defines no such macro.
    pub fn macros(
        &mut self,
        options: &str,
        names: &[String],
    ) -> Result<Outcome<Vec<Option<String>>>> {
        self.ask(&Request::Macros { options: options.into(), names: names.into() })
    }

    /// On the loaded data.
    pub fn round_trip(&mut self, config: &Config) -> Result<Outcome<RoundTrip>> {
        let timed = self.run(&Request::RoundTrip(config.clone()));
        self.has_unchecked_runs = true;
        timed
    }

    /// Whether the config that was just verified gave the right answer bit for bit.
    pub fn is_exact(&mut self) -> Result<bool> {
        Ok(self.run(&Request::IsExact)?.done() == Some(true))
    }

    /// The driver's binary for a config of the loaded problem.
    pub fn binary(&mut self, config: &Config) -> Result<Option<Vec<u8>>> {
        Ok(self.run::<Option<Vec<u8>>>(&Request::Binary(config.clone()))?.done().flatten())
    }

    pub fn ceilings(&mut self) -> Result<Ceilings> {
        self.measure_device(&Request::Ceilings)
    }

    /// The memory's rates on about so much data.
    pub fn streams(&mut self, bytes: u64) -> Result<Streams> {
        self.measure_device(&Request::Streams { bytes })
    }

    fn measure_device<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        self.reference = None;
        let name = &self.attached.device.name;
        self.ask(request)?.into_result().map_err(|Failure { detail, .. }| {
            ErrorKind::Device.error(format!("cannot measure the ceilings of {name}: {detail}"))
        })
    }

    pub fn timeouts(&self) -> Timeouts {
        self.setup.timeouts
    }

    pub fn take_turn(&mut self) -> Result<()> {
        if let Some(lock) = &mut self.lock {
            self.waited += lock.take(&self.workers.cancel, &self.on_wait)?;
        }
        Ok(())
    }

    /// Waits until the config's program is ready, or is the timing worker's own to build.
    fn await_build(&mut self, config: &Config) -> Result<Option<Failure>> {
        self.take_turn()?;
        let Some((problem, _)) = &self.data else { return Ok(None) };
        let start = Instant::now();
        let failure = self.lookahead.finish(problem, config)?;
        self.building.update(|total| total + start.elapsed());
        self.built.extend(self.lookahead.take_built());
        Ok(failure)
    }

    /// If the worker is killed from outside, a second try decides. A crash of its own gets none,
    /// since a config that crashes only now and then would pass it.
    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Outcome<T>> {
        let outcome = self.ask_once(request)?;
        if !self.was_killed {
            return Ok(outcome);
        }
        if request.needs_data() {
            self.reload()?;
        }
        self.ask_once(request)
    }

    fn ask_once<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Outcome<T>> {
        self.take_turn()?;
        self.was_suspended = false;
        self.setup.clock = self.clock.get();
        let mut worker = self.worker.take().map_or_else(|| self.workers.open(&self.setup), Ok)?;
        let mut build_start = Instant::now();
        let outcome = worker.ask(request, &mut |notice| match notice {
            Notice::Building(key) => {
                self.built.insert(key);
                build_start = Instant::now();
            }
            Notice::Built => self.building.update(|total| total + build_start.elapsed()),
            Notice::Clock(clock) => self.clock.set(Some(clock)),
            Notice::Suspended => self.was_suspended = true,
            Notice::Alive => {}
        })?;
        self.was_killed = worker.was_killed;
        match worker.needs_restart {
            true => self.reference = None,
            false => self.worker = Some(worker),
        }
        Ok(outcome)
    }

    /// Gives a new worker the data that the last one had.
    fn reload(&mut self) -> Result<()> {
        let Some((problem, data)) = self.data.clone().filter(|_| self.reference.is_none()) else {
            return Ok(());
        };
        match self.load(&problem, &data)? {
            reference if reference.is_loaded() => Ok(()),
            reference => Err(device_lost(&reference.describe(&self.spec))),
        }
    }

    fn run<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Outcome<T>> {
        self.reload()?;
        self.ask(request)
    }
}

fn failed_as<T>(outcome: &Outcome<T>, kind: FailureKind) -> bool {
    matches!(outcome, Outcome::Failed(failure) if failure.kind == kind)
}

impl Bench for DeviceBench<'_> {
    fn load(&mut self, problem: &Problem, data: &DataSet) -> Result<Reference> {
        let wanted = Some((problem.clone(), data.clone()));
        if let Some(reference) = self.reference.clone().filter(|_| self.data == wanted) {
            return Ok(reference);
        }
        (self.data, self.reference, self.has_unchecked_runs) = (wanted, None, false);
        let (request, is_used) =
            (Request::Load { problem: problem.clone(), data: data.clone() }, self.worker.is_some());
        let mut outcome = self.ask(&request)?;
        // What an earlier config did to the worker must not cost the whole problem.
        if is_used && failed_as(&outcome, FailureKind::Crashed) {
            outcome = self.ask(&request)?;
        }
        let reference = outcome.into_result().unwrap_or_else(Reference::Failed);
        self.reference = reference.is_loaded().then(|| reference.clone());
        Ok(reference)
    }

    fn verify(&mut self, config: &Config) -> Result<Outcome<Reading>> {
        if let Some(failure) = self.await_build(config)? {
            return Ok(Outcome::Failed(failure));
        }
        let request = Request::Verify(config.clone());
        let mut checked = self.run(&request)?;
        let wrote_out_of_bounds = self.worker.is_none() && failed_as(&checked, FailureKind::Wrong);
        // A damaged guard may be another config's doing. On a new worker it can only be this one's.
        if std::mem::take(&mut self.has_unchecked_runs) && wrote_out_of_bounds {
            checked = self.run(&request)?;
        }
        let Outcome::Done(reading) = checked else { return Ok(checked) };
        // After a pause the check holds, but its time includes the pause.
        let reading = reading.filter(|_| !self.was_suspended);
        Ok(self.apply_check(config)?.map_or(Outcome::Done(reading), Outcome::Failed))
    }

    fn time(&mut self, config: &Config) -> Result<Outcome<Reading>> {
        let request = Request::Time(config.clone());
        let mut timed = self.run(&request);
        if self.was_suspended && matches!(timed, Ok(Outcome::Done(_))) {
            timed = self.run(&request);
        }
        self.has_unchecked_runs = true;
        timed
    }

    fn announce(&mut self, problem: &Problem, config: &Config) -> bool {
        self.lookahead.announce(problem, config)
    }

    fn has_room_ahead(&self) -> bool {
        self.lookahead.has_room()
    }

    fn first_ready(&mut self, configs: &[Config], patience: Duration) -> Result<Option<usize>> {
        let start = Instant::now();
        let ready = self.lookahead.first_ready(configs, patience);
        self.building.update(|total| total + start.elapsed());
        ready
    }

    fn retract(&mut self) {
        self.lookahead.cancel();
    }

    fn probe(&mut self) -> Result<()> {
        self.run(&Request::Probe)?.into_result().map_err(|failure| device_lost(&failure.detail))
    }

    fn elapsed(&self) -> Duration {
        self.opened.elapsed().saturating_sub(self.waited)
    }
}
