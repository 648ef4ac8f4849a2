//! Worker processes that build programs ahead of the one that times them.
//!
//! They are processes because NVIDIA's compiler does not scale over threads. They only ever save
//! time: the timing worker builds for itself whatever they have not.

use crate::error::{ErrorKind, Result};
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::trial::bench::DataSet;
use crate::trial::bench::Reference;
use crate::trial::{Failure, FailureKind, Outcome};
use crate::worker::cancel::Cancel;
use crate::worker::process::{POLL_INTERVAL, Worker, Workers};
use crate::worker::protocol::{Notice, Request, WorkerSetup};
use serde::de::IgnoredAny;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(super) struct Builders {
    shared: Arc<Shared>,
    setup: WorkerSetup,
    pub most: usize,
    started: usize,
    /// Set for a CPU device, whose cores the builders would share with the kernel being timed.
    works_in_batches: bool,
}

pub(super) struct BuildJob {
    /// Names the program.
    pub key: String,
    pub problem: Problem,
    pub config: Config,
    /// Run it once instead of saving a binary, for a driver that compiles at the first launch and
    /// keeps the result in a cache of its own.
    pub runs_once: bool,
}

struct Shared {
    /// With a `Cancel` of their own, so that they can be stopped while the sweep goes on.
    workers: Workers,
    sweep_cancel: Cancel,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    queue: VecDeque<BuildJob>,
    running: Vec<String>,
    /// Builders that have a worker, or are starting one.
    alive: usize,
    /// By key. The timing worker would only meet them again, or miss one that is rare.
    failures: HashMap<String, (BuildJob, Failure)>,
    built: Vec<String>,
    is_held: bool,
    is_closed: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn wait_until(&self, is_done: impl Fn(&State) -> bool) -> Result<()> {
        let mut state = self.lock();
        while !is_done(&state) {
            self.sweep_cancel.check()?;
            state = self
                .changed
                .wait_timeout(state, POLL_INTERVAL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        Ok(())
    }
}

impl Builders {
    /// Starts no process until there is work for one.
    pub fn new(
        mut workers: Workers,
        setup: WorkerSetup,
        most: usize,
        works_in_batches: bool,
    ) -> Builders {
        let (sweep_cancel, (state, changed)) =
            (std::mem::take(&mut workers.cancel), Default::default());
        let shared = Arc::new(Shared { workers, sweep_cancel, state, changed });
        shared.lock().is_held = works_in_batches;
        Builders { shared, setup, most, started: 0, works_in_batches }
    }

    pub fn add(&mut self, job: BuildJob) {
        self.shared.update(|state| state.queue.push_back(job));
        if !self.works_in_batches {
            self.start_enough();
        }
    }

    /// Jobs that have not finished.
    pub fn backlog(&self) -> usize {
        let state = self.shared.lock();
        state.queue.len() + state.running.len()
    }

    /// Drops the jobs that have not started, and names them.
    pub fn cancel(&mut self) -> Vec<String> {
        self.shared.lock().queue.drain(..).map(|job| job.key).collect()
    }

    /// The keys of the programs that have been built since the last call.
    pub fn take_built(&mut self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().built)
    }

    /// The first of these programs that waits for no builder, if there is one within `patience`.
    pub fn first_ready(&self, keys: &[String], patience: Duration) -> Result<Option<usize>> {
        let ready = |state: &State| {
            keys.iter().position(|key| {
                let is_queued = state.queue.iter().any(|job| job.key == *key);
                let waits = state.running.contains(key) || (is_queued && state.alive > 0);
                self.works_in_batches || !waits
            })
        };
        let started = Instant::now();
        self.shared.wait_until(|state| ready(state).is_some() || started.elapsed() > patience)?;
        Ok(ready(&self.shared.lock()))
    }

    /// Returns once no builder is working on this program, or will. On a CPU device none is
    /// working at all by then. Gives the failure of this very config and problem, if it had one.
    pub fn finish(
        &mut self,
        key: &str,
        problem: &Problem,
        config: &Config,
    ) -> Result<Option<Failure>> {
        let is_queued = |state: &State| state.queue.iter().any(|job| job.key == key);
        if self.works_in_batches && self.backlog() > 1 && is_queued(&self.shared.lock()) {
            self.start_enough();
            self.shared.update(|state| state.is_held = false);
            self.shared.wait_until(|state| {
                state.alive == 0 || (state.queue.is_empty() && state.running.is_empty())
            })?;
            self.shared.update(|state| state.is_held = true);
        }
        // Rather than wait for a builder to be free, the timing worker builds it.
        self.shared.lock().queue.retain(|job| job.key != key);
        self.shared.wait_until(|state| !state.running.iter().any(|running| running == key))?;
        let failure = self.shared.lock().failures.remove(key);
        Ok(failure
            .filter(|(job, _)| (&job.problem, &job.config) == (problem, config))
            .map(|(_, failure)| failure))
    }

    fn start_enough(&mut self) {
        while self.started < self.backlog().min(self.most) {
            self.started += 1;
            self.shared.lock().alive += 1;
            let (shared, setup) = (self.shared.clone(), self.setup.clone());
            let serve = move || {
                // A builder that cannot open the device leaves its work to the others.
                build_until_closed(&shared, &setup);
                shared.update(|state| state.alive -= 1);
            };
            if std::thread::Builder::new().spawn(serve).is_err() {
                self.shared.lock().alive -= 1;
            }
        }
    }
}

impl Drop for Builders {
    fn drop(&mut self) {
        self.shared.update(|state| state.is_closed = true);
        self.shared.workers.cancel.request();
        // No builder may still be at work when the next sweep starts to time.
        let _ = self.shared.wait_until(|state| state.running.is_empty());
    }
}

fn build_until_closed(shared: &Shared, setup: &WorkerSetup) {
    let (mut worker, mut loaded) = (None, None);
    loop {
        let has_to_wait =
            |state: &mut State| !state.is_closed && (state.is_held || state.queue.is_empty());
        let mut state = shared
            .changed
            .wait_while(shared.lock(), has_to_wait)
            .unwrap_or_else(PoisonError::into_inner);
        let Some(job) = state.queue.pop_front().filter(|_| !state.is_closed) else { return };
        state.running.push(job.key.clone());
        drop(state);

        // A worker starts as part of a job, so that on a CPU it never does while a kernel is timed.
        let opened = worker.take().map_or_else(|| shared.workers.open(setup), Ok);
        let cannot_open = opened.is_err();
        let outcome =
            opened.and_then(|opened| build(shared, worker.insert(opened), &mut loaded, &job));
        if outcome.is_err() || worker.as_ref().is_some_and(|worker| worker.needs_restart) {
            (worker, loaded) = (None, None);
        }
        shared.update(|state| {
            state.running.retain(|running| *running != job.key);
            // A crash or a refusal may come of the builders' crowding, so the timing worker judges it.
            if let Ok(Outcome::Failed(failure)) = outcome
                && matches!(
                    failure.kind,
                    FailureKind::BuildFailed | FailureKind::TimedOut | FailureKind::Wrong
                )
            {
                state.failures.insert(job.key.clone(), (job, failure));
            }
        });
        if cannot_open {
            return;
        }
    }
}

fn build(
    shared: &Shared,
    worker: &mut Worker,
    loaded: &mut Option<Problem>,
    BuildJob { problem, config, runs_once, .. }: &BuildJob,
) -> Result<Outcome<IgnoredAny>> {
    let on_notice = &mut |notice| {
        if let Notice::Building(key) = notice {
            shared.lock().built.push(key);
        }
    };
    if !runs_once {
        let request = Request::Build { problem: problem.clone(), config: config.clone() };
        return worker.ask(&request, on_notice);
    }
    if loaded.as_ref() != Some(problem) {
        let request = Request::Load { problem: problem.clone(), data: DataSet::default() };
        let reference = worker.ask::<Reference>(&request, on_notice)?.done();
        if !reference.is_some_and(|reference| reference.is_loaded()) {
            return Err(ErrorKind::Device.error("a builder cannot load the problem"));
        }
        *loaded = Some(problem.clone());
    }
    worker.ask(&Request::Verify(config.clone()), on_notice)
}
