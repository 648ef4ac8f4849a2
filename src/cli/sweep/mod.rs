//! `cltune sweep`

mod summary;

pub(super) use summary::Report;

use super::options::ProblemOptions;
use super::tuning::{self, Prepared, Priors, TuningOptions};
use super::{Common, Found, Outcome, output, select};
use crate::cluster::slurm;
use crate::error::{ErrorKind, Result};
use crate::spec::problem::Problem;
use crate::spec::{Spec, builtin};
use crate::store::Store;
use crate::trial::bench::Stop;
use crate::trial::shard::Shard;
use crate::worker::Attached;
use serde_json::json;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

/// Tune kernels: try configs, reject the wrong ones, race the best, and store the winner
///
/// Each trial is stored as it ends. So you can stop at any time, and the same command goes on from
/// there without trying anything twice.
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tuning: TuningOptions,
    /// Search only part I of N, from 0, and leave the race to a sweep after `import`; auto reads both
    /// from a Slurm job array. Each shard needs a --db of its own
    #[arg(long, value_name = "I/N|auto", value_parser = shard)]
    shard: Option<Shard>,
}

/// What to sweep.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// Kernels' names or specs' paths [default: every built-in kernel]
    #[arg(value_name = "KERNEL|SPEC")]
    kernels: Vec<PathBuf>,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: each distinct device]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
}

type Selected = (Vec<Arc<Spec>>, Vec<Vec<Problem>>);

impl Selection {
    /// The specs, and the problems for each.
    pub fn read(&self, common: &Common) -> Result<Selected> {
        let kernels = if self.kernels.is_empty() {
            builtin::names().map(PathBuf::from).collect()
        } else {
            self.kernels.clone()
        };
        let specs = kernels
            .iter()
            .map(|kernel| select::spec(kernel, common))
            .collect::<Result<Vec<_>>>()?;
        let problems =
            self.problems.for_each_of(&specs.iter().map(|spec| &**spec).collect::<Vec<_>>())?;
        Ok((specs, problems))
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    if text == "auto" { slurm::own_shard() } else { text.parse() }
}

/// One spec on one device. Its problems share a worker, and so their built programs.
struct Job<'a> {
    spec: &'a Arc<Spec>,
    attached: &'a Attached,
    problems: Vec<Prepared<'a>>,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    tuning::catch_signals();
    if args.shard.is_some() && common.db.is_none() && crate::store::named_store().is_none() {
        let why = "give each shard a store of its own, with --db or CLTUNE_DB: SQLite's locks cannot be trusted on a network file system";
        return Err(ErrorKind::Argument.error(why).into());
    }
    let (specs, problems) = args.selection.read(common)?;
    let priors = args.tuning.priors()?;
    let devices = select::attached(&args.selection.devices)?;
    let mut jobs = plan_jobs(&specs, &problems, &devices)?;
    priors.check(jobs.iter_mut().flat_map(|job| &mut job.problems))?;
    let store = Store::open_to_write(&common.store_path()?)?;

    let mut results = Vec::new();
    let mut found = Found::Everything;
    let swept = jobs.into_iter().try_for_each(|job| {
        sweep_job(job, args, &store, &priors, &mut |report| {
            report.say_what_is_amiss();
            if report.summary.race.is_err() {
                found = Found::NotEverything;
            }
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
            let prepare = |problem| tuning::prepare(spec, problem, &attached.device, &mut warned);
            jobs.push(Job {
                spec,
                attached,
                problems: problems.iter().map(prepare).collect::<Result<_>>()?,
            });
        }
    }
    Ok(jobs)
}

fn sweep_job(
    job: Job<'_>,
    args: &Args,
    store: &Store,
    priors: &Priors,
    on_report: &mut dyn FnMut(&Report<'_>) -> Result<()>,
) -> Result<(), Stop> {
    let Job { spec, attached, problems } = job;
    let (settings, mut bench) = (args.tuning.settings(spec), args.tuning.bench(spec, attached));
    for mut prepared in problems {
        prepared.space.keep_to(args.shard);
        let summary = args.tuning.sweep(&mut bench, store, &mut prepared, settings, priors)?;
        on_report(&Report::new(&prepared, &attached.device, &summary, settings.seed))?;
    }
    Ok(())
}
