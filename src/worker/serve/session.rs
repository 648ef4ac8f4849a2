//! What a worker does for one spec on one device: build, run, verify and time.

use super::ceilings::CeilingMeter;
use super::watchdog::Watchdog;
use super::{arguments, round_trip, watched};
use crate::error::{Error, ErrorKind};
use crate::opencl::cache::Slot;
use crate::opencl::handle::Program;
use crate::opencl::runner::{BindError, Runner};
use crate::profile::winner::Clock;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::element::ElementType;
use crate::spec::plan::{Plan, Role};
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::bench::DataSet;
use crate::trial::bench::{Reading, Reference};
use crate::trial::{Deadline, FailureKind};
use crate::worker::protocol::{Notice, RequestError, RoundTrip};
use crate::worker::timer::{Timed, Timer, choose_clock};
use crate::worker::verify::{DeviceData, Harness, WrongResult};
use lru::LruCache;
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

/// Built programs and bound runners that are kept. More than a heat's contenders.
const KEPT: NonZero<usize> = NonZero::new(48).unwrap();

type Done<T> = Result<T, RequestError>;

pub(super) struct Session {
    spec: Arc<Spec>,
    harness: Harness,
    watchdog: Watchdog,
    timer: Option<Timer>,
    /// By prelude.
    programs: LruCache<String, Result<Rc<Program>, Error>>,
    /// Where builders leave programs.
    binaries: Option<PathBuf>,
    loaded: Option<Loaded>,
    has_last_check_passed: bool,
}

struct Loaded {
    problem: Problem,
    /// Only those that have run, and so have been compiled for good. They go before the data does.
    runners: LruCache<Config, Rc<Runner>>,
    data: DeviceData,
    /// Whether any run has gone unchecked since the inputs were last seen to be intact.
    has_unchecked_runs: bool,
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
            has_last_check_passed: false,
        }
    }

    pub fn inspect(&mut self, problem: &Problem, configs: &[Config]) -> Done<Vec<String>> {
        let spec = self.spec.clone();
        let mut scope = Scope::new(&spec, problem, Some(&self.harness.device))?;
        let reference = scope.reference_plan().map_err(|fault| spec.show(&fault))?;
        let shared = self.program(&reference)?;
        let mut warnings = Vec::new();
        let plans =
            configs.iter().filter_map(|config| Some((scope.plan(config).ok()?, &spec.launches)));
        for (plan, launches) in
            plans.chain((!spec.reference.is_empty()).then_some((reference, &spec.reference)))
        {
            // A signature rarely depends on the macros, so most plans need no build of their own.
            let found = arguments::doubts(&self.harness, &shared, &plan, launches);
            if !found.is_ok_and(|doubts| doubts.is_empty())
                && let Ok(own) = self.program(&plan)
            {
                let doubts = arguments::doubts(&self.harness, &own, &plan, launches)
                    .map_err(|fault| spec.show(&fault))?;
                warnings.extend(doubts.iter().map(|doubt| spec.show(doubt).to_string()));
            }
        }
        Ok(warnings)
    }

    pub fn load(&mut self, problem: Problem, set: &DataSet) -> Done<Reference> {
        // The old buffers go first: a large problem does not fit twice.
        self.harness.queue.finish()?;
        self.loaded = None;
        let spec = self.spec.clone();
        let mut scope = Scope::new(&spec, &problem, Some(&self.harness.device))?;
        let plan = scope.reference_plan().map_err(|fault| spec.show(&fault))?;
        self.watchdog.watch(Deadline::Build, "making the inputs");
        let mut data = DeviceData::new(&mut self.harness, &mut scope, &plan, set.seed)?;
        if spec.buffers.iter().any(|buffer| buffer.role.is_output() && buffer.expect.is_none()) {
            let mut runner = self.runner(plan.clone())?;
            data.bind(&mut runner)?;
            run(&self.harness, &self.watchdog, &runner, Deadline::Build, "the reference")?;
            if let Some(wrong_result) = data.check(&mut self.harness, &plan)? {
                return Err(wrong(wrong_result));
            }
        }
        let reference = data.keep_answer(&mut self.harness, &mut scope)?;
        if !reference.is_loaded() {
            return Ok(reference);
        }
        self.choose_timer(plan.buffers()[0].element())?;
        self.loaded =
            Some(Loaded { problem, data, runners: LruCache::new(KEPT), has_unchecked_runs: false });
        Ok(reference)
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
        // The check that follows a failure is of the device, and asks no more than a trial did.
        let is_of_device = !std::mem::take(&mut self.has_last_check_passed);
        let (runner, is_first) = self.prepare(config)?;
        let Session { harness, watchdog, timer: Some(timer), loaded: Some(loaded), .. } = self
        else {
            return Err(nothing_loaded());
        };
        loaded.data.poison(harness, runner.plan())?;
        let timed = loaded.run(harness, watchdog, config, &runner, is_first)?;
        let wrong_result = loaded.data.check(harness, runner.plan())?;
        let is_blame_unclear = std::mem::take(&mut loaded.has_unchecked_runs);
        if let Some(WrongResult::ChangedInput(_)) = wrong_result {
            loaded.data.restore(harness, Role::In)?;
            if is_blame_unclear {
                return self.verify(config);
            }
        }
        if let Some(wrong_result) = wrong_result {
            return Err(wrong(wrong_result));
        }
        if !is_first && !is_of_device {
            // An application poisons nothing: each of its runs finds what the last one left.
            loaded.run(harness, watchdog, config, &runner, false)?;
            if let Some(wrong_result) = loaded.data.check(harness, runner.plan())? {
                loaded.data.restore(harness, Role::In)?;
                return Err(wrong(wrong_result.prefixed("when it runs a second time, ")));
            }
        }
        // By the host's clock, a first launch includes whatever it compiled.
        let reading = timer.read(timed).filter(|_| !is_first || timer.clock == Clock::Device);
        self.has_last_check_passed = true;
        Ok(reading)
    }

    pub fn time(&mut self, config: &Config) -> Done<Reading> {
        let (runner, is_first) = self.prepare(config)?;
        let Session { harness, watchdog, timer: Some(timer), loaded: Some(loaded), .. } = self
        else {
            return Err(nothing_loaded());
        };
        loaded.has_unchecked_runs = true;
        if is_first {
            loaded.run(harness, watchdog, config, &runner, true)?;
        }
        if !loaded.problem.cold_cache {
            return timer.sample(|| loaded.run(harness, watchdog, config, &runner, false));
        }
        // Each run costs an eviction, which would make a batch of short ones very slow.
        loaded.run(harness, watchdog, config, &runner, false).map(|timed| timer.read(timed))
    }

    pub fn round_trip(&mut self, config: &Config) -> Done<RoundTrip> {
        let (runner, is_first) = self.prepare(config)?;
        let Session { harness, watchdog, loaded: Some(loaded), .. } = self else {
            return Err(nothing_loaded());
        };
        loaded.has_unchecked_runs = true;
        if is_first {
            loaded.run(harness, watchdog, config, &runner, true)?;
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
        let program = self.program(&plan)?;
        self.programs.clear();
        if let Some(folder) = &self.binaries {
            Slot::new(folder, &self.harness.device, &plan.source(), plan.options()).save(&program);
        }
        Ok(())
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
        let loaded = self.loaded.as_mut().ok_or_else(nothing_loaded)?;
        if let Some(runner) = loaded.runners.get(config) {
            return Ok((runner.clone(), false));
        }
        let plan =
            Scope::new(&self.spec, &loaded.problem, Some(&self.harness.device))?.plan(config);
        let mut runner =
            self.runner(plan.map_err(|fault| {
                RequestError::failed(FailureKind::LaunchFailed, fault.message)
            })?)?;
        let loaded = self.loaded.as_mut().ok_or_else(nothing_loaded)?;
        if !loaded.data.has_room_for(runner.plan()) {
            self.harness.queue.finish()?;
            loaded.runners.clear();
            loaded.data.make_room_for(&self.harness, runner.plan())?;
        }
        loaded.data.bind(&mut runner)?;
        Ok((Rc::new(runner), true))
    }

    fn runner(&mut self, plan: Plan) -> Done<Runner> {
        plan.check_limits(&self.harness.device)
            .map_err(|why| RequestError::failed(FailureKind::ExceedsDevice, why))?;
        let program = self.program(&plan)?;
        Runner::new(&program, plan, self.harness.handle, &self.harness.device).map_err(|why| {
            match why {
                BindError::OverLimit(why) => RequestError::failed(FailureKind::ExceedsDevice, why),
                other => RequestError::failed(FailureKind::LaunchFailed, other.to_string()),
            }
        })
    }

    fn program(&mut self, plan: &Plan) -> Done<Rc<Program>> {
        let prelude = plan.prelude();
        let built = self.programs.get_or_insert(prelude.clone(), || {
            self.watchdog.watch(Deadline::Build, "the build");
            let (Harness { context, handle, device, .. }, source) = (&self.harness, plan.source());
            self.watchdog.notify(Notice::Building(prelude));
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

impl Loaded {
    /// One run from the original data. Restoring that is not timed.
    fn run(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        config: &Config,
        runner: &Rc<Runner>,
        is_first: bool,
    ) -> Done<Timed> {
        self.data.restore(harness, Role::InOut)?;
        if self.problem.cold_cache {
            harness.evict_caches(runner.plan().buffers()[0].element())?;
        }
        if !is_first {
            return run(harness, watchdog, runner, Deadline::Launch, "a launch");
        }
        let timed = run(
            harness,
            watchdog,
            runner,
            Deadline::Build,
            "the first launch, which may compile,",
        )?;
        self.runners.put(config.clone(), runner.clone());
        Ok(timed)
    }
}

fn run(
    harness: &Harness,
    watchdog: &Watchdog,
    runner: &Runner,
    deadline: Deadline,
    what: &'static str,
) -> Done<Timed> {
    Ok(watched::run(&harness.queue, watchdog, runner, (deadline, what), "checking the result")?.0)
}

fn wrong(wrong_result: WrongResult) -> RequestError {
    let needs_restart = matches!(wrong_result, WrongResult::OutOfBounds(_));
    RequestError::Failed {
        failure: FailureKind::Wrong.because(wrong_result.into_detail()),
        needs_restart,
    }
}

fn nothing_loaded() -> RequestError {
    RequestError::Other(ErrorKind::Device, "no problem is loaded".into())
}
