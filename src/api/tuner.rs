//! A program's way into the engine.

use super::data::Subject;
use super::outputs::Outputs;
use super::progress::{Listener, OnProgress, Progress};
use super::spec::{Origin, Spec};
use super::sweep::Sweep;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::spec_file::Resolved;
use crate::profile::Profile;
use crate::search::Strategy;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::store::{self, Store};
use crate::sweep::{self, ProblemSet, RewriteResult, Settings, SweepResult};
use crate::trial::bench::{Bench, DataSet};
use crate::worker::Cancel;
use crate::worker::bench::check::{Check, Read};
use crate::worker::protocol::Attached;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};
use tempfile::TempDir;

/// Sweeps a [`Spec`] as `cltune sweep` does, with the same store.
///
/// Kernels run in other processes, so a config that crashes or hangs costs one trial. Those are your own
/// executable, started again and taken over before its `main`. You need to install and call nothing for that.
#[derive(Clone, Default)]
#[must_use]
pub struct Tuner<'a> {
    pub(crate) settings: Settings,
    device: Option<String>,
    cancel: Cancel,
    on_progress: Option<Arc<OnProgress<'a>>>,
}

/// A spec that is ready for the engine.
struct Prepared {
    spec: Arc<crate::spec::Spec>,
    problem: Problem,
    notes: Vec<String>,
    /// It holds the data.
    _folder: TempDir,
}

impl<'a> Tuner<'a> {
    /// With the default store, the first GPU or else the first device, and the spec's budget or else 30 s.
    pub fn new() -> Self {
        Tuner::default()
    }

    /// The SQLite file for trials and winners. It is created if it is missing.
    pub fn store(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.store = Some(path.into());
        self
    }

    /// The first device that this names: an index, an ID, `gpu`, `cpu`, or part of a name.
    pub fn device(mut self, selector: &str) -> Self {
        self.device = Some(selector.into());
        self
    }

    /// The time for a sweep, with its race and its checks. Those are finished even if it runs out.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.settings.budget = Some(budget);
        self
    }

    /// How many new configs to try, beside the baseline. It lifts the default budget.
    pub fn evals(mut self, evals: u64) -> Self {
        self.settings.evals = Some(evals);
        self
    }

    /// The order in which configs are tried.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.settings.strategy = strategy;
        self
    }

    /// Seeds the search's random choices.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Some(seed);
        self
    }

    /// The limit for one launch, which is 10 s by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeouts.launch = timeout;
        self
    }

    /// Whether to measure again what the store already has. Nothing is deleted.
    pub fn fresh(mut self, is_fresh: bool) -> Self {
        self.settings.is_fresh = is_fresh;
        self
    }

    /// Called often, on the sweep's own thread and between its measurements.
    pub fn on_progress(mut self, callback: impl Fn(&Progress) + Send + Sync + 'a) -> Self {
        self.on_progress = Some(Arc::new(callback));
        self
    }

    /// Once that is requested, a sweep ends with [`ErrorKind::Cancelled`]. Its finished trials are kept.
    pub fn cancel_by(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    /// Tunes one problem, and stores each trial and the winner. The same call goes on where it ended.
    ///
    /// # Errors
    /// If the spec, its data or the store cannot be used, there is no device, or the sweep is cancelled.
    /// A config that fails is no error.
    pub fn sweep(&self, spec: &Spec<'_>, problem: &Problem) -> Result<Sweep> {
        let device = self.attached()?.device;
        self.sweep_prepared(spec, self.prepare(spec, problem, &device)?, &device)
    }

    /// A profile with a winner for this device and problem. It sweeps first only if the store has none
    /// that a [lookup](Profile::lookup) would serve.
    ///
    /// # Errors
    /// As for [`sweep`](Tuner::sweep), and if no config works.
    pub fn load_or_tune(
        &self,
        spec: &Spec<'_>,
        device: &Device,
        problem: &Problem,
    ) -> Result<Profile> {
        let prepared = self.prepare(spec, problem, device)?;
        let stored = self.read_store()?.served_profile(prepared.spec.clone())?;
        if stored.lookup(device, &prepared.problem).is_ok_and(|it| it.evidence().is_some()) {
            return Ok(stored);
        }
        let swept = self.sweep_prepared(spec, prepared, device)?;
        swept.winner().map(|_| swept.profile)
    }

    /// Runs the baseline once, in a worker, and stores nothing.
    pub(crate) fn run_once<T>(
        &self,
        spec: &Spec<'_>,
        look: impl FnOnce(&mut Outputs<'_>) -> Result<T>,
    ) -> Result<T> {
        let (attached, listener) = (self.attached()?, Listener::new(None));
        let Prepared { spec, problem, _folder, .. } =
            &self.prepare(spec, &Problem::new(), &attached.device)?;
        let engine = self.engine(&listener);
        let config = &crate::spec::scope::Scope::new(spec, problem, Some(&attached.device))?
            .baseline()
            .map_err(|it| spec.show(&it))?;
        let mut bench = engine.bench(spec, &attached);
        let failed =
            |why: String| ErrorKind::Device.error(format!("cannot run `{}`: {why}", spec.name));
        bench
            .inspect(problem, vec![config.clone()])?
            .into_result()
            .map_err(|it| failed(it.to_string()))?;
        let reference = bench.load(problem, &DataSet::default())?;
        reference.is_loaded().then_some(()).ok_or_else(|| failed(reference.describe(spec)))?;
        bench.verify(config)?.into_result().map_err(|it| failed(it.to_string()))?;
        look(&mut Outputs { spec, problem, config, read: &mut |buffer| bench.read(buffer) })
    }

    fn engine<'e>(&self, listener: &'e Listener<'_>) -> sweep::Tuner<'e> {
        sweep::Tuner::new(self.settings.clone(), listener, self.cancel.clone())
    }

    fn attached(&self) -> Result<Attached> {
        let mut all = self.engine(&Listener::new(None)).devices(self.device.as_slice())?;
        let gpu = all.iter().position(|it| self.device.is_none() && it.device.kind == "gpu");
        Ok(all.swap_remove(gpu.unwrap_or(0)))
    }

    fn read_store(&self) -> Result<Store> {
        Store::open_to_read(&store::path_or_default(self.settings.store.as_deref())?)
    }

    fn prepare(&self, given: &Spec<'_>, problem: &Problem, device: &Device) -> Result<Prepared> {
        let (folder, listener) =
            (TempDir::with_prefix("cltune-data-").map_err(no_folder)?, Listener::new(None));
        let draft = |path: PathBuf| {
            let (stored, engine) = (self.read_store()?.bundles()?, self.engine(&listener));
            given.bare.draft(&path, &stored, &engine, self.device.as_slice())
        };
        let is_draft = given.written()?.is_none();
        let Resolved { spec, notes } = match &given.origin {
            Origin::Written(spec) => Resolved { spec: spec.clone(), notes: Vec::new() },
            Origin::SourceFile(path) => draft(path.clone())?,
            Origin::SourceText(text) => {
                let path = folder.path().join("kernel.cl");
                std::fs::write(&path, text).map_err(no_folder)?;
                draft(path)?
            }
        };
        let (spec, problem) = given.changes.apply(
            &Subject { spec: &spec, device, is_draft },
            problem,
            folder.path(),
        )?;
        Ok(Prepared { spec, problem, notes, _folder: folder })
    }

    fn sweep_prepared(
        &self,
        given: &Spec<'_>,
        prepared: Prepared,
        device: &Device,
    ) -> Result<Sweep> {
        let (Prepared { spec, problem, .. }, listener) =
            (&prepared, Listener::new(self.on_progress.as_deref()));
        let check = given.check.as_ref().map(|check| {
            move |config: &Config, read: Read<'_>| {
                check(&mut Outputs { spec, problem, config, read })
            }
        });
        let engine = self.engine(&listener).with_check(check.as_ref().map(|it| it as Check<'_>));
        let problems = ProblemSet::of(problem);
        let result = engine
            .sweep(std::slice::from_ref(spec), std::slice::from_ref(&device.id), &problems)?
            .swap_remove(0);
        let notes = [prepared.notes.clone(), listener.notes.take(), warnings(&result)].concat();
        Ok(Sweep { profile: self.read_store()?.served_profile(spec.clone())?, result, notes })
    }
}

fn no_folder(why: io::Error) -> Error {
    ErrorKind::Argument.error(format!("cannot use a temporary folder: {why}")).caused_by(why)
}

fn warnings(result: &SweepResult) -> Vec<String> {
    let mut all = Vec::from_iter(result.spec.unchecked_warning());
    all.extend(result.warnings());
    all.extend(
        result.baseline_failure().map(|failure| format!("the baseline does not work: {failure}")),
    );
    if let Some(RewriteResult::Refused(why)) = &result.rewriting {
        all.push(format!("the kernel is not rewritten: {why}"));
    }
    all
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuner")
            .field("store", &self.settings.store)
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}
