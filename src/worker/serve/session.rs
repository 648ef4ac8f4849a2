//! What a worker does for one spec on one device: build, run, verify and time.

use super::ceilings::CeilingMeter;
use super::loaded::{Done, KEPT, Loaded, nothing_loaded, wrong};
use super::watchdog::Watchdog;
use super::{arguments, macros, round_trip};
use crate::error::{Error, ErrorKind};
use crate::opencl::cache::Slot;
use crate::opencl::handle::Program;
use crate::opencl::runner::Runner;
use crate::opencl::signature::BindError;
use crate::profile::winner::Clock;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::element::ElementType;
use crate::spec::plan::{Buffer, Plan, Role};
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::bench::DataSet;
use crate::trial::bench::{Reading, Reference};
use crate::trial::{Deadline, FailureKind};
use crate::worker::protocol::{Notice, RequestError, RoundTrip};
use crate::worker::timer::{Timed, Timer, choose_clock};
use crate::worker::verify::{DeviceData, Harness, Thinning, WrongResult};
use lru::LruCache;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

/// An error is followed up again only if it is so many times one that turned out to be rounding.
const BEYOND_KNOWN_ROUNDING: f64 = 4.0;

pub(super) struct Session {
    spec: Arc<Spec>,
    harness: Harness,
    watchdog: Watchdog,
    timer: Option<Timer>,
    /// By `Plan::program_key`.
    programs: LruCache<String, Result<Rc<Program>, Error>>,
    /// Where builders leave programs.
    binaries: Option<PathBuf>,
    loaded: Option<Loaded>,
    /// A config's relative error that was found to be rounding, for the types of these buffers.
    known_rounding: LruCache<(Config, Vec<ElementType>), f64>,
}

impl Session {
    pub fn new(
        spec: Spec,
        harness: Harness,
        watchdog: Watchdog,
        clock: Option<Clock>,
        binaries: Option<PathBuf>,
    ) -> Session {
        let timer = clock.map(|clock| Timer::new(clock, harness.handle.timer_resolution_ns()));
        Session {
            spec: Arc::new(spec),
            harness,
            watchdog,
            timer,
            programs: LruCache::new(KEPT),
            binaries,
            loaded: None,
            known_rounding: LruCache::new(KEPT),
        }
    }

    pub fn inspect(&mut self, problem: &Problem, configs: &[Config]) -> Done<Vec<String>> {
        let spec = self.spec.clone();
        let mut scope = Scope::new(&spec, problem, Some(&self.harness.device))?;
        let reference = scope.reference_plan().map_err(|fault| spec.show(&fault))?;
        let (shared, of_shared) = (self.programs(&reference)?, reference.programs.clone());
        let mut warnings = Vec::new();
        let plans =
            configs.iter().filter_map(|config| Some((scope.plan(config).ok()?, &spec.launches)));
        for (plan, launches) in
            plans.chain((!spec.reference.is_empty()).then_some((reference, &spec.reference)))
        {
            // A signature rarely depends on the macros, so most plans need no build of their own.
            let fits_shared = plan.programs == of_shared
                && arguments::doubts(&self.harness, &shared, &plan, launches)
                    .is_ok_and(|it| it.is_empty());
            if !fits_shared && let Ok(own) = self.programs(&plan) {
                let doubts = arguments::doubts(&self.harness, &own, &plan, launches)
                    .map_err(|fault| spec.show(&fault))?;
                warnings.extend(doubts.iter().map(|doubt| spec.show(doubt).to_string()));
            }
        }
        Ok(warnings)
    }

    /// Another data set for the same problem keeps the buffers and the runners.
    pub fn load(&mut self, problem: Problem, set: &DataSet) -> Done<Reference> {
        self.harness.queue.finish()?;
        // The old buffers go first: a large problem does not fit twice.
        let same = self.loaded.take().filter(|loaded| loaded.problem == problem);
        let loaded = same.map_or_else(|| self.allocate(problem), Ok)?;
        self.loaded.insert(loaded).load(&mut self.harness, &self.watchdog, set)
    }

    fn allocate(&mut self, problem: Problem) -> Done<Loaded> {
        let spec = self.spec.clone();
        let mut scope = Scope::new(&spec, &problem, Some(&self.harness.device))?;
        let plan = scope.reference_plan().map_err(|fault| spec.show(&fault))?;
        let reference =
            self.fitted_runner(plan.clone(), &problem, |scope| scope.reference_plan().ok());
        let plan = reference.as_ref().map_or(plan, |runner| runner.plan().clone());
        self.watchdog.watch(Deadline::Build, "making the inputs");
        let data = DeviceData::new(&self.harness, &mut scope, &plan)?;
        for (element, len) in data.arrays() {
            if let Some(kernel) = self.harness.test(element, len)? {
                let why = format!(
                    "no result can be checked on {}: cltune's own `{kernel}` kernel fails its test there, so suspect the driver",
                    self.harness.device.name
                );
                return Err(RequestError::Other(ErrorKind::Device, why));
            }
        }
        self.choose_timer(plan.buffers()[0].element())?;
        Ok(Loaded::new(spec, problem, data, reference)?)
    }

    /// `element` is as for `Harness::spin`.
    fn choose_timer(&mut self, element: ElementType) -> Done<()> {
        if self.timer.is_none() {
            let harness = &mut self.harness;
            // The first launch may compile.
            harness.spin(element, 1)?.wait()?;
            let clock = choose_clock(|rounds| -> Done<Timed> {
                Ok(Timed::of(Instant::now(), &[harness.spin(element, rounds)?], || {})?)
            })?;
            self.timer = Some(Timer::new(clock, harness.handle.timer_resolution_ns()));
            self.watchdog.notify(Notice::Clock(clock));
        }
        Ok(())
    }

    pub fn verify(&mut self, config: &Config) -> Done<Reading> {
        let (runner, is_first) = self.prepare(config)?;
        let Session { harness, watchdog, timer: Some(timer), loaded: Some(loaded), .. } = self
        else {
            return Err(nothing_loaded());
        };
        let plan = runner.plan();
        loaded.data.poison(harness, plan)?;
        let timed = loaded.run(harness, watchdog, config, &runner)?;
        let wrong_result = loaded.check(harness, watchdog, plan)?;
        let is_blame_unclear = std::mem::take(&mut loaded.has_unchecked_runs);
        if let Some(WrongResult::ChangedInput(_)) = wrong_result {
            loaded.data.restore(harness, Role::In)?;
            if is_blame_unclear {
                return self.verify(config);
            }
        }
        match wrong_result {
            Some(mismatch @ WrongResult::Mismatch(_)) => {
                return Err(wrong(loaded.explain(harness, watchdog, config, mismatch)?));
            }
            Some(damage) => return Err(wrong(damage)),
            None => {}
        }
        let error = loaded.data.remaining_error(harness)?;
        if loaded.set.runs_twice {
            // An application poisons nothing: each of its runs finds what the last one left.
            loaded.run(harness, watchdog, config, &runner)?;
            if let Some(wrong_result) = loaded.check(harness, watchdog, plan)? {
                loaded.data.restore(harness, Role::In)?;
                return Err(wrong(wrong_result.prefixed("when it runs a second time, ")));
            }
        }
        let key = (config.clone(), plan.buffers().iter().map(Buffer::element).collect());
        let rounding = self.known_rounding.get(&key).copied().unwrap_or(0.0);
        if error > BEYOND_KNOWN_ROUNDING * rounding
            && loaded.could_be_a_term(error, Thinning::default())
        {
            if let Some(lost) = loaded.thin_out(harness, watchdog, config, &runner, error)? {
                return Err(wrong(lost));
            }
            // Beside an answer of 0, any error is infinite.
            self.known_rounding.put(key, if error.is_finite() { error } else { rounding });
        }
        // By the host's clock, a first launch includes whatever it compiled.
        Ok(timer.read(timed).filter(|_| !is_first || timer.clock == Clock::Device))
    }

    pub fn time(&mut self, config: &Config) -> Done<Reading> {
        let (runner, is_first) = self.prepare(config)?;
        let Session { harness, watchdog, timer: Some(timer), loaded: Some(loaded), .. } = self
        else {
            return Err(nothing_loaded());
        };
        loaded.has_unchecked_runs = true;
        if is_first {
            loaded.run(harness, watchdog, config, &runner)?;
        }
        if !loaded.problem.cold_cache {
            return timer.sample(|| loaded.run(harness, watchdog, config, &runner));
        }
        // Each run costs an eviction, which would make a batch of short ones very slow.
        loaded.run(harness, watchdog, config, &runner).map(|timed| timer.read(timed))
    }

    pub fn is_exact(&mut self) -> Done<bool> {
        Ok(self.loaded.as_ref().ok_or_else(nothing_loaded)?.data.is_exact(&mut self.harness)?)
    }

    pub fn read(&mut self, buffer: usize, file: &Path) -> Done<()> {
        let bytes =
            self.loaded.as_ref().ok_or_else(nothing_loaded)?.data.read(&self.harness, buffer)?;
        std::fs::write(file, bytes).map_err(|why| {
            RequestError::Other(
                ErrorKind::Argument,
                format!("cannot write {}: {why}", file.display()),
            )
        })
    }

    pub fn binary(&mut self, config: &Config) -> Done<Option<Vec<u8>>> {
        let (runner, _) = self.prepare(config)?;
        Ok(self.programs(runner.plan())?.first().and_then(|program| program.binary()))
    }

    pub fn round_trip(&mut self, config: &Config) -> Done<RoundTrip> {
        let (runner, is_first) = self.prepare(config)?;
        let Session { harness, watchdog, loaded: Some(loaded), .. } = self else {
            return Err(nothing_loaded());
        };
        loaded.has_unchecked_runs = true;
        if is_first {
            loaded.run(harness, watchdog, config, &runner)?;
        }
        Ok(round_trip::measure(harness, watchdog, &runner, |harness| {
            loaded.data.restore(harness, Role::InOut)
        })?)
    }

    /// Unloads the problem, whose memory the meter may need.
    pub fn meter<T>(
        &mut self,
        read: impl FnOnce(&CeilingMeter<'_>) -> Result<T, Error>,
    ) -> Done<T> {
        self.harness.queue.finish()?;
        self.loaded = None;
        self.choose_timer(ElementType::F32)?;
        let timer = self.timer.as_ref().ok_or_else(nothing_loaded)?;
        Ok(read(&CeilingMeter::new(&self.harness, timer)?)?)
    }

    pub fn build(&mut self, problem: &Problem, config: &Config) -> Done<()> {
        let plan = Scope::new(&self.spec, problem, Some(&self.harness.device))?.plan(config);
        let plan = plan.map_err(|fault| self.spec.show(&fault))?;
        let programs = self.programs(&plan)?;
        self.programs.clear();
        if let Some(folder) = &self.binaries {
            for (prelude, program) in plan.preludes().zip(programs) {
                let source = prelude + &self.spec.bundle.source;
                Slot::new(folder, &self.harness.device, &source, plan.options()).save(&program);
            }
        }
        Ok(())
    }

    pub fn macros(&self, options: &str, names: &[String]) -> Done<Vec<Option<String>>> {
        Ok(macros::expand(&self.harness, options, names)?)
    }

    pub fn probe(&mut self) -> Done<()> {
        Program::build(
            &self.harness.context,
            self.harness.handle,
            "kernel void probe(global int *x) { x[0] = 1; }",
            "",
        )?;
        Ok(self.harness.queue.finish()?)
    }

    /// A config's runner, bound to the loaded data, and whether it has yet to run.
    fn prepare(&mut self, config: &Config) -> Done<(Rc<Runner>, bool)> {
        let loaded = self.loaded.as_mut().filter(|loaded| loaded.has_answer);
        let loaded = loaded.ok_or_else(nothing_loaded)?;
        if let Some(runner) = loaded.runner(config) {
            return Ok((runner, false));
        }
        let (spec, problem) = (self.spec.clone(), loaded.problem.clone());
        let mut scope = Scope::new(&spec, &problem, Some(&self.harness.device))?;
        let plan = scope
            .plan(config)
            .map_err(|fault| RequestError::failed(FailureKind::LaunchFailed, fault.message))?;
        let runner = self.fitted_runner(plan, &problem, |narrower| {
            scope.baseline().ok().filter(|baseline| baseline == config)?;
            narrower.baseline().and_then(|baseline| narrower.plan(&baseline)).ok()
        })?;
        let loaded = self.loaded.as_mut().ok_or_else(nothing_loaded)?;
        Ok((loaded.bind(&self.harness, runner)?, true))
    }

    /// If a built-in kernel's own limit on groups is too low for the plan, `stand_in` may give another.
    fn fitted_runner(
        &mut self,
        plan: Plan,
        problem: &Problem,
        stand_in: impl FnOnce(&mut Scope<'_>) -> Option<Plan>,
    ) -> Done<Runner> {
        let runner = self.runner(plan)?;
        let Some(device) = runner.narrower_device(self.harness.handle, &self.harness.device) else {
            return Ok(runner);
        };
        let plan = stand_in(&mut Scope::new(&self.spec, problem, Some(&device))?);
        plan.map_or(Ok(runner), |plan| self.runner(plan))
    }

    fn runner(&mut self, plan: Plan) -> Done<Runner> {
        plan.check_limits(&self.harness.device)
            .map_err(|why| RequestError::failed(FailureKind::ExceedsDevice, why))?;
        let programs = self.programs(&plan)?;
        let Harness { context, handle, device, .. } = &self.harness;
        Runner::new(&programs, plan, context, *handle, device).map_err(|why| match why {
            BindError::OverLimit(why) => RequestError::failed(FailureKind::ExceedsDevice, why),
            other => RequestError::failed(FailureKind::LaunchFailed, other.to_string()),
        })
    }

    fn programs(&mut self, plan: &Plan) -> Done<Vec<Rc<Program>>> {
        plan.preludes().map(|prelude| self.program(plan, prelude)).collect()
    }

    fn program(&mut self, plan: &Plan, prelude: String) -> Done<Rc<Program>> {
        let key = plan.program_key(&prelude);
        let built = self.programs.get_or_insert(key.clone(), || {
            self.watchdog.watch(Deadline::Build, "the build");
            let Harness { context, handle, device, .. } = &self.harness;
            let source = prelude + &plan.spec.bundle.source;
            self.watchdog.notify(Notice::Building(key));
            let slot = self
                .binaries
                .as_ref()
                .map(|folder| Slot::new(folder, device, &source, plan.options()));
            let ready = slot.and_then(|slot| slot.load(context, *handle));
            let program =
                ready.map_or_else(|| Program::build(context, *handle, &source, plan.options()), Ok);
            self.watchdog.notify(Notice::Built);
            program.map(Rc::new)
        });
        Ok(built.clone()?)
    }
}

#[cfg(test)]
mod tests;
