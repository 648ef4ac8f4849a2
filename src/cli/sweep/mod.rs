//! `cltune sweep`

mod summary;

pub(super) use summary::Report;

use super::options::ProblemOptions;
use super::tuning::{self, Prepared, TuningOptions};
use super::{Common, Found, Outcome, output, select};
use crate::model::builtin;
use crate::model::error::Result;
use crate::model::problem::Problem;
use crate::model::spec::Spec;
use crate::store::Store;
use crate::tuner::bench::Stop;
use crate::tuner::worker::Attached;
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
    /// Kernels' names or specs' paths [default: every built-in kernel]
    #[arg(value_name = "KERNEL|SPEC")]
    kernels: Vec<PathBuf>,
    /// An index, an ID, gpu, cpu, or part of a name; repeat it for more [default: each distinct device]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
    #[command(flatten)]
    tuning: TuningOptions,
}

/// One spec on one device. Its problems share a worker, and so their built programs.
struct Job<'a> {
    spec: &'a Arc<Spec>,
    attached: &'a Attached,
    problems: Vec<Prepared<'a>>,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    tuning::catch_signals();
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
    on_report: &mut dyn FnMut(&Report<'_>) -> Result<()>,
) -> Result<(), Stop> {
    let Job { spec, attached, problems } = job;
    let (settings, mut bench) = (args.tuning.settings(), args.tuning.bench(spec, attached));
    for mut prepared in problems {
        let summary = args.tuning.sweep(&mut bench, store, &mut prepared, settings)?;
        on_report(&Report::new(&prepared, &attached.device, &summary, settings.seed))?;
    }
    Ok(())
}
