//! `cltune sweep`

mod summary;

use super::options::{self, ProblemOptions};
use super::output::{self, progress::Progress, result::Shown};
use super::{Common, Found, INTERRUPTED, Outcome, select};
use crate::model::builtin;
use crate::model::error::Result;
use crate::model::problem::{Problem, parse_count};
use crate::model::scope::Scope;
use crate::model::spec::Spec;
use crate::store::Store;
use crate::tuner::bench::Stop;
use crate::tuner::device_bench::DeviceBench;
use crate::tuner::inspect::{Inspection, inspect};
use crate::tuner::search::Domain;
use crate::tuner::search::Strategy;
use crate::tuner::space::Space;
use crate::tuner::sweep::Sweep;
use crate::tuner::tune::{DEFAULT_BUDGET, Settings};
use crate::tuner::worker::{Attached, Limits};
use crate::tuner::{interrupt, memory};
use serde_json::json;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use summary::Report;

/// Tune kernels: try configs, reject the wrong ones, race the best, and store the winner
///
/// Each trial is stored as it ends. So you can stop at any time, and the same command goes on from
/// there without trying anything twice.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Kernels' names or specs' paths [default: every built-in kernel]
    #[arg(value_name = "KERNEL|SPEC")]
    kernels: Vec<PathBuf>,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: each distinct device]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
    /// The time for each kernel, device and problem, the race included [default: 30s, or no limit
    /// with --evals or --strategy exhaustive]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    budget: Option<Duration>,
    /// How many new configs to try, the baseline aside
    #[arg(long, value_name = "N", value_parser = parse_count)]
    evals: Option<u64>,
    /// The order in which configs are tried; auto takes the most promising first, and stops early
    /// if it cannot try them all and has long stopped improving
    #[arg(long, default_value = "auto", value_parser = options::strategy())]
    strategy: Strategy,
    /// Seeds the search's random choices [default: a new one each time]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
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

/// One spec on one device. Its problems share a worker, and so their built programs.
struct Job<'a> {
    spec: &'a Arc<Spec>,
    attached: &'a Attached,
    problems: Vec<(Space<'a>, Inspection)>,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    // A second signal ends the process at once. Its workers then end themselves.
    let _ = ctrlc::set_handler(|| {
        if interrupt::request() {
            std::process::exit(INTERRUPTED.into());
        }
    });
    let kernels = if args.kernels.is_empty() {
        builtin::names().map(PathBuf::from).collect()
    } else {
        args.kernels.clone()
    };
    let specs =
        kernels.iter().map(|kernel| select::spec(kernel, common)).collect::<Result<Vec<_>>>()?;
    let problems =
        args.problems.for_each_of(&specs.iter().map(|spec| &**spec).collect::<Vec<_>>())?;
    let devices = select::attached(&args.devices)?;
    let jobs = plan_jobs(&specs, &problems, &devices)?;
    let store = Store::open_to_write(&common.store_path()?)?;

    let mut results = Vec::new();
    let mut found = Found::Everything;
    let swept = jobs.into_iter().try_for_each(|job| {
        sweep_job(job, args, &store, &mut |report| {
            if let Err(why) = &report.summary.race {
                output::say("error", format_args!("{} has no winner: {why}", report.shown.title()));
                found = Found::NotEverything;
            }
            report.warnings().iter().for_each(|warning| output::say("warning", warning));
            results.push(report.json());
            if common.json {
                Ok(())
            } else {
                output::print(format_args!(
                    "{}{}",
                    if results.len() > 1 { "\n" } else { "" },
                    report.text()
                ))
            }
        })
    });
    // What was finished is reported, also when the rest was not.
    if common.json && (swept.is_ok() || !results.is_empty()) {
        output::print_json(&json!({ "results": results }))?;
    }
    swept.map(|()| found)
}

/// Refuses bad input before any work is done on the good.
fn plan_jobs<'a>(
    specs: &'a [Arc<Spec>],
    problems: &'a [Vec<Problem>],
    devices: &'a [Attached],
) -> Result<Vec<Job<'a>>> {
    let mut jobs = Vec::new();
    let mut warned = HashSet::new();
    for (spec, problems) in specs.iter().zip(problems) {
        if problems.is_empty() {
            output::say(
                "note",
                format_args!(
                    "`{}` is left out, since it lacks the sizes or types that were given",
                    spec.name
                ),
            );
        }
        for attached in devices {
            let mut job = Job { spec, attached, problems: Vec::new() };
            for problem in problems {
                let mut scope = Scope::new(spec, problem, Some(&attached.device))?;
                memory::require(&mut scope, &attached.device)?;
                let mut space = Space::new(scope)?;
                let inspection = inspect(&mut space)?;
                inspection
                    .warnings
                    .iter()
                    .filter(|&warning| warned.insert(warning.clone()))
                    .for_each(|warning| output::say("warning", warning));
                job.problems.push((space, inspection));
            }
            jobs.push(job);
        }
    }
    Ok(jobs)
}

fn sweep_job(
    job: Job<'_>,
    args: &Args,
    store: &Store,
    on_report: &mut dyn FnMut(&Report<'_>) -> Result<()>,
) -> Result<(), Stop> {
    let Job { spec, attached, problems } = job;
    let defaults = Limits::default();
    let limits = Limits {
        launch: args.timeout.unwrap_or(defaults.launch),
        build: args.build_timeout.unwrap_or(defaults.build),
    };
    let is_open_ended = args.evals.is_some() || args.strategy == Strategy::Exhaustive;
    let settings = Settings {
        budget: args.budget.or((!is_open_ended).then_some(DEFAULT_BUDGET)),
        evals: args.evals,
        strategy: args.strategy,
        confidence: args.confidence,
        tolerance: args.tolerance,
        // 32 bits are easy to type again, and exact in every JSON reader.
        seed: args.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
    };
    let device = &attached.device;
    let on_wait = || {
        output::say(
            "note",
            format_args!(
                "another sweep is using {}; the two take turns, and waiting does not count against the budget",
                device.name
            ),
        )
    };
    let mut bench = DeviceBench::new(spec.clone(), attached, limits, on_wait);
    for (mut space, inspection) in problems {
        let shown =
            Shown { spec, device, problem: space.scope().problem, config: None, winner: None };
        let mut progress = Progress::new(shown.title(), spec, settings, args.verbose);
        let summary = Sweep { store, bench: &mut bench, settings, is_fresh: args.fresh }.run(
            &mut space,
            &inspection,
            &mut progress,
        )?;
        drop(progress);
        let winner = summary.race.as_ref().ok().map(|race| &race.winner);
        let shown = Shown { config: winner.map(|winner| &winner.config), winner, ..shown };
        on_report(&Report {
            shown,
            summary: &summary,
            baseline: &inspection.baseline,
            size: space.size(),
            seed: settings.seed,
        })?;
    }
    Ok(())
}
