//! The seam with a real device behind it. It replaces a worker that has died, and loads it again.

mod builders;
mod lookahead;

pub(crate) use super::lock::DeviceLock;

use super::{Attached, Notice, Request, RoundTrip, Setback, Timeouts, Worker, WorkerSetup};
use crate::error::ErrorKind;
use crate::profile::winner::Clock;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::bench::{Bench, NoAnswer, Reading, Stop};
use crate::trial::ceilings::{Ceilings, Streams};
use crate::trial::{Failure, FailureKind};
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
    setup: WorkerSetup,
    lookahead: Lookahead,
    /// The time spent on builds that nothing else overlapped.
    pub building: Rc<Cell<Duration>>,
    /// Chosen by the first worker, and kept for all that follow.
    pub clock: Rc<Cell<Option<Clock>>>,
    /// The preludes of the programs that have been built.
    pub built: HashSet<String>,
    worker: Option<Worker>,
    /// What the caller last loaded, and what the present worker made of it, if it has it.
    data: Option<(Problem, u32)>,
    has_written: Option<bool>,
    /// Whether a timed run, which nothing checks, has come since the last check.
    has_unchecked_runs: bool,
    turn: Option<DeviceLock>,
    /// Called the first time that another sweep holds the device.
    on_wait: Option<Box<dyn FnOnce() + 'a>>,
    opened: Instant,
    waited: Duration,
}

impl<'a> DeviceBench<'a> {
    /// Starts no worker until one is needed.
    pub fn new(
        spec: Arc<Spec>,
        attached: &'a Attached,
        limits: Timeouts,
        on_wait: impl FnOnce() + 'a,
    ) -> Self {
        let mut setup = WorkerSetup {
            device: attached.clone(),
            bundle: spec.bundle.clone(),
            folder: spec.folder.clone().map(Into::into),
            binaries: None,
            limits,
            clock: None,
            is_timing: true,
        };
        DeviceBench {
            lookahead: Lookahead::new(spec.clone(), &mut setup),
            setup,
            building: Rc::default(),
            spec,
            attached,
            clock: Rc::default(),
            built: HashSet::new(),
            worker: None,
            data: None,
            has_written: None,
            has_unchecked_runs: false,
            turn: DeviceLock::open(&attached.hardware),
            on_wait: Some(Box::new(on_wait)),
            opened: Instant::now(),
            waited: Duration::ZERO,
        }
    }

    /// Checks the launches of these configs, and the reference's, against the kernels' signatures.
    pub fn inspect(
        &mut self,
        problem: &Problem,
        configs: Vec<Config>,
    ) -> Result<Result<(), Failure>, Stop> {
        let reply = self.ask(&Request::Inspect { problem: problem.clone(), configs })?;
        blame_config(reply)
    }

    /// On the loaded data.
    pub fn round_trip(&mut self, config: &Config) -> Result<Result<RoundTrip, Failure>, Stop> {
        let timed = self.run(&Request::RoundTrip(config.clone()));
        self.has_unchecked_runs = true;
        timed
    }

    pub fn ceilings(&mut self) -> Result<Ceilings, Stop> {
        self.meter(&Request::Ceilings)
    }

    /// The memory's rates on about so much data.
    pub fn streams(&mut self, bytes: u64) -> Result<Streams, Stop> {
        self.meter(&Request::Streams { bytes })
    }

    fn meter<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Stop> {
        self.has_written = None;
        let name = &self.attached.device.name;
        Ok(self.ask(request)?.map_err(|setback| {
            ErrorKind::Device
                .error(format!("cannot measure the ceilings of {name}: {}", setback.into_error()))
        })?)
    }

    pub fn limits(&self) -> Timeouts {
        self.setup.limits
    }

    fn take_turn(&mut self) -> Result<(), Stop> {
        if let Some(turn) = &mut self.turn {
            self.waited += turn.take(|| self.on_wait.take().into_iter().for_each(|say| say()))?;
        }
        Ok(())
    }

    /// Waits until the config's program is ready, or is the timing worker's own to build.
    fn await_build(&mut self, config: &Config) -> Result<Option<Failure>, Stop> {
        self.take_turn()?;
        let Some((problem, _)) = &self.data else { return Ok(None) };
        let start = Instant::now();
        let failure = self.lookahead.finish(problem, config)?;
        self.building.update(|total| total + start.elapsed());
        self.built.extend(self.lookahead.take_built());
        Ok(failure)
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Result<T, Setback>, Stop> {
        self.take_turn()?;
        self.setup.clock = self.clock.get();
        let mut worker = self.worker.take().map_or_else(|| Worker::open(&self.setup), Ok)?;
        let mut build_start = Instant::now();
        let reply = worker.ask(request, &mut |notice| match notice {
            Notice::Building(prelude) => {
                self.built.insert(prelude);
                build_start = Instant::now();
            }
            Notice::Built => self.building.update(|total| total + build_start.elapsed()),
            Notice::Clock(clock) => self.clock.set(Some(clock)),
            Notice::Alive => {}
        })?;
        match reply {
            Err(Setback::Failed { needs_restart: true, .. }) => self.has_written = None,
            _ => self.worker = Some(worker),
        }
        Ok(reply)
    }

    /// Gives a new worker the data that the last one had.
    fn reload(&mut self) -> Result<Result<(), String>, Stop> {
        let Some((problem, seed)) = self.data.clone().filter(|_| self.has_written.is_none()) else {
            return Ok(Ok(()));
        };
        Ok(self.load(&problem, seed)?.map(drop).map_err(|no_answer| no_answer.why))
    }

    fn run<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Result<T, Failure>, Stop> {
        self.reload()?.map_err(|why| crate::sweep::tuning::device_lost(&why))?;
        blame_config(self.ask(request)?)
    }
}

fn blame_config<T>(reply: Result<T, Setback>) -> Result<Result<T, Failure>, Stop> {
    match reply {
        Ok(value) => Ok(Ok(value)),
        Err(Setback::Failed { failure, .. }) => Ok(Err(failure)),
        Err(refusal) => Err(refusal.into_error().into()),
    }
}

impl Bench for DeviceBench<'_> {
    fn load(&mut self, problem: &Problem, seed: u32) -> Result<Result<bool, NoAnswer>, Stop> {
        let data = Some((problem.clone(), seed));
        if let Some(has_written) = self.has_written.filter(|_| self.data == data) {
            return Ok(Ok(has_written));
        }
        (self.data, self.has_written, self.has_unchecked_runs) = (data, None, false);
        let reference = if self.spec.reference.is_empty() {
            "the reference, which is the baseline,"
        } else {
            "the reference"
        };
        let (request, is_used) =
            (Request::Load { problem: problem.clone(), seed }, self.worker.is_some());
        let mut reply = self.ask(&request)?;
        // What an earlier config did to the worker must not cost the whole problem.
        if is_used
            && matches!(&reply, Err(Setback::Failed { failure, .. }) if failure.kind == FailureKind::Crashed)
        {
            reply = self.ask(&request)?;
        }
        Ok(match reply {
            Ok(has_written) => Ok(*self.has_written.insert(has_written)),
            Err(Setback::Failed { failure, .. }) => Err(NoAnswer {
                why: format!("{reference} failed ({}): {}", failure.kind.name(), failure.detail),
                is_bad_input: false,
            }),
            Err(Setback::Refused(ErrorKind::NotFound, why)) => {
                Err(NoAnswer { why: format!("{reference} is suspect: {why}"), is_bad_input: false })
            }
            Err(Setback::Refused(_, why)) => Err(NoAnswer { why, is_bad_input: true }),
        })
    }

    fn verify(&mut self, config: &Config) -> Result<Result<Reading, Failure>, Stop> {
        if let Some(failure) = self.await_build(config)? {
            return Ok(Err(failure));
        }
        let request = Request::Verify(config.clone());
        let checked = self.run(&request)?;
        let wrote_out_of_bounds = self.worker.is_none()
            && checked.as_ref().is_err_and(|failure| failure.kind == FailureKind::Wrong);
        // A damaged guard may be another config's doing. On a new worker it can only be this one's.
        if std::mem::take(&mut self.has_unchecked_runs) && wrote_out_of_bounds {
            return self.run(&request);
        }
        Ok(checked)
    }

    fn time(&mut self, config: &Config) -> Result<Result<Reading, Failure>, Stop> {
        let timed = self.run(&Request::Time(config.clone()));
        self.has_unchecked_runs = true;
        timed
    }

    fn announce(&mut self, problem: &Problem, config: &Config) -> bool {
        self.lookahead.announce(problem, config)
    }

    fn has_room_ahead(&self) -> bool {
        self.lookahead.has_room()
    }

    fn retract(&mut self) {
        self.lookahead.cancel();
    }

    fn probe(&mut self) -> Result<Result<(), String>, Stop> {
        if let Err(why) = self.reload()? {
            return Ok(Err(why));
        }
        Ok(self.ask(&Request::Probe)?.map_err(|setback| setback.into_error().to_string()))
    }

    fn elapsed(&self) -> Duration {
        self.opened.elapsed().saturating_sub(self.waited)
    }
}
