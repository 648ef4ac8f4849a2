//! The one entry to the engine.

use super::devices;
use super::inspect::inspect;
use super::job::Job;
use super::observer::{Event, Observer};
use super::previous::Previous;
use super::problems::ProblemSet;
use super::ranges::{self, Engine, RangeSweep};
use super::result::SweepResult;
use super::rewriting::Rewriter;
use super::run::Run;
use super::settings::Settings;
use crate::error::{ErrorKind, Result};
use crate::search::space::Space;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::{Rewrite, Spec};
use crate::store::{self, Store};
use crate::worker::bench::DeviceBench;
use crate::worker::bench::check::Check;
use crate::worker::lock::Wait;
use crate::worker::protocol::Attached;
use crate::worker::{Cancel, Workers};
use std::collections::HashSet;
use std::sync::Arc;

pub(crate) struct Tuner<'a> {
    pub(super) settings: Settings,
    pub(super) observer: &'a dyn Observer,
    workers: Workers,
    check: Option<Check<'a>>,
}

/// A spec in which nothing wrong was found without running it.
pub(crate) struct Checked<'a> {
    pub space: Space<'a>,
    pub baseline: Config,
    /// Where its source was built and its launches compared with the kernels' signatures.
    pub device: Option<Device>,
    /// How many arguments may not be what their kernels take. The observer is told of each.
    pub doubts: usize,
    /// Whether the kernel can be rewritten, or why not, if the spec allows it and there is a device.
    pub rewriting: Option<Result<(), String>>,
}

impl<'a> Tuner<'a> {
    pub fn new(settings: Settings, observer: &'a dyn Observer, cancel: Cancel) -> Tuner<'a> {
        Tuner { settings, observer, workers: Workers { cancel }, check: None }
    }

    /// For specs that are `checked_by` it.
    pub fn with_check(self, check: Option<Check<'a>>) -> Tuner<'a> {
        Tuner { check, ..self }
    }

    /// Tunes each spec on each device, for each of the problems that it knows, and stores the
    /// trials and the winners. With no selector, it takes each distinct device.
    ///
    /// Bad input is refused before any work is done on the good.
    pub fn sweep(
        &self,
        specs: &[Arc<Spec>],
        selectors: &[String],
        problems: &ProblemSet,
    ) -> Result<Vec<SweepResult>> {
        if self.settings.shard.is_some() {
            problems.require_no_range("a sweep in shards")?;
        }
        let ranges = problems.ranges_for(specs)?;
        let devices = self.devices(selectors)?;
        let mut cases = Vec::new();
        for (spec, ranges) in specs.iter().zip(&ranges) {
            if ranges.is_empty() {
                self.observer.event(Event::LeftOut(spec));
            }
            for attached in &devices {
                for range in ranges {
                    let first = ranges::first_sizes(spec, &attached.device, range)?;
                    cases.push((spec, attached, range, first));
                }
            }
        }
        let first = cases.iter().map(|(spec, attached, _, first)| (*spec, *attached, &first[0]));
        let mut jobs = Vec::from_iter(self.prepare(first)?.into_iter().zip(&cases));
        let (store, mut results) = (self.open_store()?, Vec::new());
        for jobs in jobs.chunk_by_mut(|a, b| a.0.shares_a_bench_with(&b.0)) {
            let mut bench = self.bench(jobs[0].0.spec, jobs[0].0.attached);
            for (job, (spec, attached, range, first)) in jobs {
                if range.is_one_size() {
                    results.push(self.run(&store, &mut bench, job)?);
                    continue;
                }
                let engine = Engine {
                    settings: &self.settings,
                    observer: self.observer,
                    store: &store,
                    run: &|bench, job| self.run(&store, bench, job),
                };
                results
                    .extend(RangeSweep::new(engine, &mut bench, spec, attached, range).run(first)?);
            }
        }
        Ok(results)
    }

    /// Counts a spec's configs, and builds its baseline on the selected device or the first. A spec
    /// that asks nothing of a device is counted even where there is none.
    pub fn check<'s>(
        &self,
        spec: &'s Arc<Spec>,
        selector: Option<String>,
        problem: &'s Problem,
    ) -> Result<Checked<'s>> {
        let attached = match self.devices(selector.as_slice()) {
            Err(why)
                if why.kind() == ErrorKind::Device
                    && selector.is_none()
                    && spec.names.facts.is_empty() =>
            {
                self.observer.event(Event::NoDevice(&why));
                None
            }
            found => found?.into_iter().next(),
        };
        let device = attached.as_ref().map(|attached| attached.device.clone());
        let mut space = Space::new(Scope::new(spec, problem, device.as_ref())?)?;
        let inspection = inspect(&mut space)?;
        for warning in &inspection.warnings {
            self.observer.event(Event::SpecWarning(warning));
        }
        let (mut doubts, mut rewriting) = (Vec::new(), None);
        if let Some(attached) = &attached {
            let mut bench = self.bench(spec, attached);
            let inspected = bench.inspect(problem, inspection.exemplars)?;
            doubts = inspected.into_result().map_err(|failure| {
                let (name, log) = (&attached.device.name, failure.detail);
                ErrorKind::Build.error(format!("the baseline does not build on {name}:\n{log}"))
            })?;
            if spec.rewrite != Rewrite::Off {
                let tried =
                    Rewriter::default().rewrite(&mut bench, problem, &inspection.baseline)?;
                rewriting = Some(tried.map(drop));
            }
        }
        doubts.iter().for_each(|doubt| self.observer.event(Event::SpecWarning(doubt)));
        Ok(Checked {
            space,
            baseline: inspection.baseline,
            device,
            doubts: doubts.len(),
            rewriting,
        })
    }

    pub fn cancel(&self) -> &Cancel {
        &self.workers.cancel
    }

    // The steps of `sweep`, for a caller that measures more on the same bench.

    pub fn devices(&self, selectors: &[String]) -> Result<Vec<Attached>> {
        devices::attached(&self.workers, selectors)
    }

    /// Fails if any case cannot be swept, or a prior would guide none of them.
    pub fn prepare<'j>(
        &self,
        cases: impl IntoIterator<Item = (&'j Arc<Spec>, &'j Attached, &'j Problem)>,
    ) -> Result<Vec<Job<'j>>> {
        let (mut jobs, mut warned) = (Vec::new(), HashSet::new());
        for (spec, attached, problem) in cases {
            if let Some(name) = spec.checked_by.as_ref().filter(|_| self.check.is_none()) {
                return Err(ErrorKind::Spec.error(format!(
                    "`{}` is checked by `{name}`, so only the program that has that check can sweep it",
                    spec.name
                )));
            }
            let job = Job::new(spec, attached, problem)?;
            for warning in &job.inspection.warnings {
                if warned.insert(warning.clone()) {
                    self.observer.event(Event::SpecWarning(warning));
                }
            }
            jobs.push(job);
        }
        for prior in &self.settings.priors {
            prior.require_use_in(jobs.iter_mut().map(|job| &mut job.space))?;
        }
        jobs.iter_mut().for_each(|job| job.space.keep_to(self.settings.shard));
        Ok(jobs)
    }

    pub fn open_store(&self) -> Result<Store> {
        Store::open_to_write(&store::path_or_default(self.settings.store.as_deref())?)
    }

    pub fn bench<'b>(&'b self, spec: &Arc<Spec>, attached: &'b Attached) -> DeviceBench<'b> {
        let on_wait = |wait: Wait<'_>| {
            self.observer.event(match wait {
                Wait::Began => Event::Waiting(&attached.device),
                Wait::GivenUp(holders) => Event::NotWaiting(&attached.device, holders),
            })
        };
        DeviceBench::new(&self.workers, spec.clone(), attached, self.settings.timeouts, on_wait)
    }

    pub fn run<'b>(
        &self,
        store: &Store,
        bench: &mut DeviceBench<'b>,
        job: &mut Job<'_>,
    ) -> Result<SweepResult>
    where
        'a: 'b,
    {
        let (settings, observer, problem) =
            (&self.settings, self.observer, job.space.scope().problem);
        let effort = job.effort.unwrap_or_else(|| settings.effort(job.spec));
        bench.check = self.check.map(|check| (check, problem.clone()));
        let previous = Previous::all(store, job.spec, &job.attached.device, problem)?;
        let allowed = effort.evals.unwrap_or(u64::MAX).try_into().unwrap_or(usize::MAX);
        job.favourites.extend(previous.iter().take(allowed).map(|it| it.winner.config.clone()));
        let mut run = Run { store, bench, settings, effort, observer };
        let (mut result, late_error) = match job.spec.rewrite {
            Rewrite::Off => (run.run(job, None)?, None),
            Rewrite::Exact | Rewrite::Any => run.run_and_rewrite(job)?,
        };
        result.previous = previous.into_iter().next().filter(|_| !job.is_compared);
        observer.finished(&result)?;
        // Any other error is in the result, and costs only the rewriting.
        late_error
            .filter(|error| matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Store))
            .map_or(Ok(result), Err)
    }
}

#[cfg(test)]
mod tests;
