//! A problem on the device: its data set, its right answer, and the runs that are checked against it.

use super::watchdog::Watchdog;
use super::watched;
use crate::error::{ErrorKind, Result};
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::plan::{Plan, Role};
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;
use crate::trial::bench::{DataSet, Pattern, Reference};
use crate::trial::{Deadline, FailureKind};
use crate::worker::protocol::RequestError;
use crate::worker::timer::Timed;
use crate::worker::verify::{DeviceData, Harness, Mismatch, Nudge, Thinning, WrongResult};
use lru::LruCache;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

/// Built programs and bound runners that are kept. More than a heat's contenders.
pub(super) const KEPT: NonZero<usize> = NonZero::new(48).unwrap();
/// A term of a sum weighs at least this share of the mean term, in the patterns that are drawn.
const LIGHTEST_TERM: f64 = 1.0 / 16.0;
/// Thinning ends when only so many elements can be expected to remain.
const FEWEST_TERMS: f64 = 0.25;

pub(super) type Done<T> = Result<T, RequestError>;

pub(super) struct Loaded {
    spec: Arc<Spec>,
    pub problem: Problem,
    pub set: DataSet,
    scalars: Vec<(Arc<str>, Scalar)>,
    /// Only those that have run, and so have been compiled for good. They go before the data does.
    runners: LruCache<Config, Rc<Runner>>,
    /// Why it cannot run is no matter while every output has an `expect`.
    reference: Done<Runner>,
    pub data: DeviceData,
    pub has_answer: bool,
    /// The measurements of the answer's sensitivity that have yet to be made, or `None` if none can.
    nudges: Option<Vec<Nudge>>,
    /// Whether the reference gives the answer again, once that has been tried.
    is_repeatable: Option<bool>,
    /// Whether any run has gone unchecked since the inputs were last seen to be intact.
    pub has_unchecked_runs: bool,
}

impl Loaded {
    /// It has no answer until a data set is loaded.
    pub fn new(
        spec: Arc<Spec>,
        problem: Problem,
        data: DeviceData,
        mut reference: Done<Runner>,
    ) -> Called<Loaded> {
        reference.iter_mut().try_for_each(|runner| data.bind(runner))?;
        Ok(Loaded {
            spec,
            problem,
            set: DataSet::default(),
            scalars: Vec::new(),
            runners: LruCache::new(KEPT),
            reference,
            data,
            has_answer: false,
            nudges: None,
            is_repeatable: None,
            has_unchecked_runs: false,
        })
    }

    pub fn load(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        set: &DataSet,
    ) -> Done<Reference> {
        (self.has_answer, self.has_unchecked_runs) = (false, false);
        let mut set = set.clone();
        if self.has_expect() {
            // An `expect` belongs to one set of inputs.
            set = DataSet { seed: 0, pattern: Pattern::Uniform, ..set };
            if !set.scalars.is_empty() {
                // For other scalars the reference stands in, if it gives what is expected.
                self.load(harness, watchdog, &DataSet::default())?;
                self.has_answer = false;
                if let Some(wrong_result) = self.check_reference(harness, watchdog)? {
                    return Err(wrong(wrong_result));
                }
            }
        }
        self.scalars = self.typed_scalars(&set)?;
        self.set = set;
        self.reference.iter_mut().try_for_each(|runner| set_scalars(runner, &self.scalars))?;
        for (_, runner) in &mut self.runners {
            set_scalars(Rc::get_mut(runner).ok_or_else(nothing_loaded)?, &self.scalars)?;
        }
        self.draw(harness, watchdog, Thinning::default())
    }

    fn has_expect(&self) -> bool {
        self.spec.buffers.iter().any(|buffer| buffer.expect.is_some())
    }

    fn typed_scalars(&self, set: &DataSet) -> Result<Vec<(Arc<str>, Scalar)>> {
        let typed = set.scalars.iter().map(|(name, value)| {
            let refuse = |why| ErrorKind::Argument.error(format!("cannot set `{name}`: {why}"));
            let scalar = self.spec.scalars.iter().find(|scalar| *scalar.name == **name);
            let scalar = scalar.ok_or_else(|| refuse("there is no such scalar".into()))?;
            let element = self.spec.element(scalar.element, &self.problem);
            Ok((scalar.name.clone(), Scalar::convert(element, value).map_err(refuse)?))
        });
        typed.collect()
    }

    /// Makes the inputs, and works out their answer.
    fn draw(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        thinning: Thinning,
    ) -> Done<Reference> {
        self.has_answer = false;
        watchdog.watch(Deadline::Build, "making the inputs");
        self.data.draw(harness, &self.set, thinning)?;
        if self.spec.needs_reference() || !self.scalars.is_empty() {
            let runner = self.reference.as_ref().map_err(Clone::clone)?;
            run_reference(harness, watchdog, runner)?;
            if let Some(damage) = self.data.damage(harness, runner.plan())? {
                return Err(wrong(damage));
            }
        }
        let mut scope = Scope::new(&self.spec, &self.problem, Some(&harness.device))?;
        let reference = self.data.keep_answer(harness, &mut scope, &self.set)?;
        self.nudges = Some(self.data.nudges(&harness.device))
            .filter(|nudges| !nudges.is_empty() && self.reference.is_ok());
        (self.has_answer, self.is_repeatable) = (reference.is_loaded(), None);
        Ok(reference)
    }

    /// The runner of a config that has run.
    pub fn runner(&mut self, config: &Config) -> Option<Rc<Runner>> {
        self.runners.get(config).cloned()
    }

    pub fn bind(&mut self, harness: &Harness, mut runner: Runner) -> Called<Rc<Runner>> {
        if !self.data.has_room_for(runner.plan()) {
            harness.queue.finish()?;
            self.runners.clear();
            self.data.make_room_for(harness, runner.plan(), self.reference.as_mut().ok())?;
        }
        self.data.bind(&mut runner)?;
        set_scalars(&mut runner, &self.scalars)?;
        Ok(Rc::new(runner))
    }

    /// One run from the original data. Restoring that is not timed.
    pub fn run(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        config: &Config,
        runner: &Rc<Runner>,
    ) -> Done<Timed> {
        self.data.restore(harness, Role::InOut)?;
        if self.problem.cold_cache {
            harness.evict_caches(runner.plan().buffers()[0].element())?;
        }
        if self.runners.get(config).is_some() {
            return run(harness, watchdog, runner, (Deadline::Launch, "a launch"));
        }
        let watch = (Deadline::Build, "the first launch, which may compile,");
        let timed = run(harness, watchdog, runner, watch)?;
        self.runners.put(config.clone(), runner.clone());
        Ok(timed)
    }

    /// Checks all that a run of this plan has left.
    pub fn check(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        plan: &Plan,
    ) -> Done<Option<WrongResult>> {
        if let Some(damage) = self.data.damage(harness, plan)? {
            return Ok(Some(damage));
        }
        self.data.arrange(harness)?;
        loop {
            let mismatch = self.data.mismatch(harness, self.nudges.is_some())?;
            let Some(Mismatch { detail, may_be_cancellation }) = mismatch else { return Ok(None) };
            let nudge = self.nudges.as_mut().filter(|_| may_be_cancellation).and_then(Vec::pop);
            let (Some(nudge), Ok(reference)) = (nudge, &self.reference) else {
                return Ok(Some(WrongResult::Mismatch(detail)));
            };
            let outputs = self.data.read_outputs(harness)?;
            let sensed = self.data.sense(harness, nudge, reference.plan(), |harness| {
                run_reference(harness, watchdog, reference)
            });
            match sensed {
                // A reference that the device refuses is not this plan's fault.
                Err(RequestError::Failed { needs_restart: false, .. }) => self.nudges = None,
                other => other?,
            }
            self.data.restore(harness, Role::In)?;
            self.data.poison(harness, plan)?;
            self.data.write_outputs(harness, &outputs)?;
        }
    }

    fn check_reference(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
    ) -> Done<Option<WrongResult>> {
        let runner = self.reference.as_ref().map_err(Clone::clone)?;
        let plan = runner.plan().clone();
        self.data.poison(harness, &plan)?;
        self.data.restore(harness, Role::InOut)?;
        run_reference(harness, watchdog, runner)?;
        self.check(harness, watchdog, &plan)
    }

    /// Adds to a config's mismatch that the reference differs from itself, if it does.
    pub fn explain(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        config: &Config,
        mismatch: WrongResult,
    ) -> Done<WrongResult> {
        // Against an `expect`, a second run would only show that the reference is wrong.
        if self.has_expect() {
            return Ok(mismatch);
        }
        let mut scope = Scope::new(&self.spec, &self.problem, Some(&harness.device))?;
        let is_baseline = self.spec.reference.is_empty();
        if is_baseline && scope.baseline().is_ok_and(|baseline| baseline == *config) {
            self.is_repeatable = Some(false);
        }
        if self.is_repeatable.is_none() {
            let again = self.check_reference(harness, watchdog)?;
            self.is_repeatable = Some(again.is_none());
        }
        if self.is_repeatable == Some(true) {
            return Ok(mismatch);
        }
        let reference = if is_baseline { "baseline" } else { "reference" };
        Ok(mismatch.prefixed(&format!(
            "the {reference} differs from itself between two runs on the same data, so it has a race, or an output needs `any_order` or a wider `rtol`: "
        )))
    }

    /// Whether a relative error is as large as the loss of one term could make it.
    pub fn could_be_a_term(&self, error: f64, thinning: Thinning) -> bool {
        let terms = self.data.placed() as f64 * thinning.share();
        terms >= FEWEST_TERMS && error * terms >= LIGHTEST_TERM
    }

    /// Tells a lost term from rounding, after a config has passed on a pattern with this error.
    ///
    /// It makes half of the terms 0 again and again, and keeps the half with the larger error. A lost
    /// term weighs more each time, until it is beyond the tolerance. Rounding does not.
    pub fn thin_out(
        &mut self,
        harness: &mut Harness,
        watchdog: &Watchdog,
        config: &Config,
        runner: &Rc<Runner>,
        first_error: f64,
    ) -> Done<Option<WrongResult>> {
        let mut search = || -> Done<Option<WrongResult>> {
            let (mut thinning, mut error) = (Thinning::default(), first_error);
            while self.could_be_a_term(error, thinning) {
                let is_first_halving = thinning == Thinning::default();
                error = 0.0;
                for half in thinning.halves() {
                    if !self.draw(harness, watchdog, half)?.is_loaded() {
                        continue;
                    }
                    self.data.poison(harness, runner.plan())?;
                    self.run(harness, watchdog, config, runner)?;
                    if let Some(wrong_result) = self.check(harness, watchdog, runner.plan())? {
                        return Ok(Some(wrong_result.prefixed("when most inputs are 0, ")));
                    }
                    let its_error = self.data.remaining_error(harness)?;
                    if its_error > error {
                        (thinning, error) = (half, its_error);
                    }
                }
                // An error that the other inputs have no part in is not that of a sum.
                if is_first_halving && error == first_error {
                    break;
                }
            }
            Ok(None)
        };
        let found = search();
        self.draw(harness, watchdog, Thinning::default()).and(found)
    }
}

/// As an application does it. The scalars that are not replaced get the spec's values back.
fn set_scalars(runner: &mut Runner, replaced: &[(Arc<str>, Scalar)]) -> Called<()> {
    let own = runner.plan().scalars().map(|(name, value)| (name.clone(), value));
    let values: std::collections::BTreeMap<_, _> = own.chain(replaced.iter().cloned()).collect();
    values.iter().try_for_each(|(name, value)| runner.set_scalar(name, *value))
}

fn run_reference(harness: &Harness, watchdog: &Watchdog, runner: &Runner) -> Done<()> {
    run(harness, watchdog, runner, (Deadline::Build, "the reference")).map(drop)
}

fn run(
    harness: &Harness,
    watchdog: &Watchdog,
    runner: &Runner,
    watch: (Deadline, &'static str),
) -> Done<Timed> {
    Ok(watched::run(&harness.queue, watchdog, runner, watch, "checking the result")?.0)
}

pub(super) fn wrong(wrong_result: WrongResult) -> RequestError {
    let needs_restart = matches!(wrong_result, WrongResult::OutOfBounds(_));
    RequestError::Failed {
        failure: FailureKind::Wrong.because(wrong_result.into_detail()),
        needs_restart,
    }
}

pub(super) fn nothing_loaded() -> RequestError {
    RequestError::Other(ErrorKind::Device, "no problem is loaded".into())
}
