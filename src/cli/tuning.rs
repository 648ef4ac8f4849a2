//! What `sweep` and `advise` share: the options of a sweep, and the steps of running one.

use super::output::progress::Progress;
use super::output::result::Shown;
use super::{INTERRUPTED, options, output, replay};
use crate::error::{ErrorKind, Result};
use crate::search::Strategy;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::{Problem, parse_count};
use crate::spec::scope::Scope;
use crate::store::Store;
use crate::sweep::inspect::{Inspection, inspect};
use crate::sweep::run::{Summary, Sweep};
use crate::sweep::tuning::{DEFAULT_BUDGET, Settings};
use crate::sweep::warm_start::{Outside, in_space};
use crate::trial::bench::Stop;
use crate::worker::bench::DeviceBench;
use crate::worker::{Attached, Timeouts, cancel, memory};
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct TuningOptions {
    /// The time for each kernel, device and problem, the race included [default: the spec's or 30s; no limit
    /// with --evals or --strategy exhaustive]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    budget: Option<Duration>,
    /// How many new configs to try, the baseline aside; 0 only races [default: the spec's]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    evals: Option<u64>,
    /// The order in which configs are tried; auto takes the most promising first, and stops early
    /// if it cannot try them all and has long stopped improving
    #[arg(long, default_value = "auto", value_parser = options::strategy())]
    strategy: Strategy,
    /// Seeds the search's random choices [default: a new one each time]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// A Kernel Tuner cache, a T4 file or an exported CSV whose times guide the search; repeat it for more
    #[arg(long = "prior", value_name = "RECORDING")]
    priors: Vec<PathBuf>,
    /// The limit for one launch [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    timeout: Option<Duration>,
    /// The limit for a build, a first launch (which may compile), or the reference [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    build_timeout: Option<Duration>,
    /// How far behind the best finalist a confident winner may be
    #[arg(long, default_value = "2%", value_name = "SHARE", value_parser = options::tolerance)]
    tolerance: f64,
    /// The confidence of the verdict and of the intervals
    #[arg(long, default_value = "95%", value_name = "SHARE", value_parser = options::confidence)]
    confidence: f64,
    /// Measure again what the store already has; nothing is deleted
    #[arg(long)]
    fresh: bool,
    /// Print each trial to standard error once it is stored
    #[arg(long, short)]
    verbose: bool,
}

/// One problem on one device, found fit to sweep.
pub(super) struct Prepared<'a> {
    pub space: Space<'a>,
    pub inspection: Inspection,
}

/// The files of `--prior`.
pub(super) struct Priors {
    files: Vec<PathBuf>,
    results: Vec<Outside>,
}

impl Priors {
    /// Refuses a file that would guide none of the sweeps.
    pub fn check<'a, 's: 'a>(
        &self,
        sweeps: impl Iterator<Item = &'a mut Prepared<'s>>,
    ) -> Result<()> {
        let mut sweeps: Vec<_> = sweeps.collect();
        self.require(|results| {
            sweeps
                .iter_mut()
                .any(|sweep| !in_space(&mut sweep.space, results.iter().cloned()).is_empty())
        })
    }

    /// As much of `check` as needs no device.
    pub fn check_names(&self, specs: &[Arc<Spec>]) -> Result<()> {
        let names =
            || specs.iter().flat_map(|spec| &spec.parameters).map(|parameter| &parameter.name);
        self.require(|results| {
            results.iter().any(|(config, _)| names().any(|name| config.get(name).is_some()))
        })
    }

    fn require(&self, mut is_useful: impl FnMut(&Outside) -> bool) -> Result<()> {
        let Some((file, results)) =
            self.files.iter().zip(&self.results).find(|(_, results)| !is_useful(results))
        else {
            return Ok(());
        };
        let example = results
            .first()
            .map_or(String::new(), |(config, _)| format!(", and one of its own is {config}"));
        Err(ErrorKind::Argument.error(format!(
            "the prior {} has no config in common with the sweep; they are matched by their parameters' names and values{example}",
            file.display()
        )))
    }
}

/// From here on, a signal ends the work at the next safe point. A second one ends the process at
/// once, and its workers then end themselves.
pub(super) fn catch_signals() {
    let _ = ctrlc::set_handler(|| {
        if cancel::request() {
            std::process::exit(INTERRUPTED.into());
        }
    });
}

/// Prints the warnings that are not yet in `warned`.
pub(super) fn prepare<'a>(
    spec: &'a Arc<Spec>,
    problem: &'a Problem,
    device: &Device,
    warned: &mut HashSet<String>,
) -> Result<Prepared<'a>> {
    let mut scope = Scope::new(spec, problem, Some(device))?;
    memory::require(&mut scope, device)?;
    let mut space = Space::new(scope)?;
    let inspection = inspect(&mut space)?;
    inspection
        .warnings
        .iter()
        .filter(|&warning| warned.insert(warning.clone()))
        .for_each(|warning| output::say("warning", warning));
    Ok(Prepared { space, inspection })
}

impl TuningOptions {
    /// An option that lifts the default budget lifts the spec's too.
    pub fn settings(&self, spec: &Spec) -> Settings {
        let is_open_ended = self.evals.is_some() || self.strategy == Strategy::Exhaustive;
        let own_budget = spec.budget.or(spec.evals.is_none().then_some(DEFAULT_BUDGET));
        Settings {
            budget: self.budget.or(own_budget.filter(|_| !is_open_ended)),
            evals: self.evals.or(spec.evals.filter(|_| !is_open_ended)),
            strategy: self.strategy,
            confidence: self.confidence,
            tolerance: self.tolerance,
            // 32 bits are easy to type again, and exact in every JSON reader.
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
        }
    }

    pub fn priors(&self) -> Result<Priors> {
        if !self.priors.is_empty() && self.strategy != Strategy::Auto {
            return Err(
                ErrorKind::Argument.error("--prior guides the search, so it needs --strategy auto")
            );
        }
        let results = self.priors.iter().map(|file| Ok(replay::read(file)?.configs().collect()));
        Ok(Priors { files: self.priors.clone(), results: results.collect::<Result<_>>()? })
    }

    pub fn bench<'a>(&self, spec: &Arc<Spec>, attached: &'a Attached) -> DeviceBench<'a> {
        let defaults = Timeouts::default();
        let limits = Timeouts {
            launch: self.timeout.unwrap_or(defaults.launch),
            build: self.build_timeout.unwrap_or(defaults.build),
        };
        let name = &attached.device.name;
        DeviceBench::new(spec.clone(), attached, limits, move || {
            output::say(
                "note",
                format_args!(
                    "another sweep is using {name}; the two take turns, and waiting does not count against the budget"
                ),
            )
        })
    }

    /// With a progress bar.
    pub fn sweep(
        &self,
        bench: &mut DeviceBench<'_>,
        store: &Store,
        prepared: &mut Prepared<'_>,
        settings: Settings,
        priors: &Priors,
    ) -> Result<Summary, Stop> {
        let Scope { spec, problem, .. } = prepared.space.scope();
        let shown =
            Shown { spec, device: &bench.attached.device, problem, config: None, winner: None };
        let mut progress = Progress::new(shown.title(), spec, settings, self.verbose);
        Sweep { store, bench, settings, is_fresh: self.fresh, priors: &priors.results }.run(
            &mut prepared.space,
            &prepared.inspection,
            &mut progress,
        )
    }
}
