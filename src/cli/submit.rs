//! `cltune submit`

use super::output::result::block;
use super::output::{self, units};
use super::sweep::Selection;
use super::tuning::TuningOptions;
use super::{Common, Found};
use crate::cluster::{SbatchOptions, Submission, Submitted};
use crate::error::{ErrorKind, Result};
use crate::trial::shard::MOST_SHARDS;
use crate::wording;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args as _};
use serde_json::json;
use std::ffi::OsString;
use std::path::PathBuf;

/// Sweep on a Slurm cluster: submit an array of shards, and a job that merges them and races
///
/// Options after `--` go to sbatch, for both jobs. The working folder, the store and cltune itself
/// must be on a file system that the nodes share. The same command resumes the unfinished shards.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cltune submit matmul --shards 8 --budget 10m -- --partition=gpu --gpus=1 --time=20",
    mut_arg("fresh", |fresh| fresh.hide(true))
)]
pub(super) struct Args {
    /// How many tasks share the space
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SHARDS)))]
    shards: u32,
    /// For the shards' stores, the scripts and the logs [default: one under cltune-jobs/, named for
    /// this command]
    #[arg(long, value_name = "PATH")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    tuning: TuningOptions,
    /// Options for sbatch, such as --partition=gpu --gpus=1
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    sbatch: Vec<OsString>,
}

/// `matches` holds the options as they were typed, which is how the jobs get them.
pub(super) fn run(args: &Args, matches: &ArgMatches, common: &Common) -> Result<Found> {
    if matches.get_flag("fresh") {
        return Err(ErrorKind::Argument.error(
            "with --fresh, a requeued task would start over; submit with a new --db instead, and import that",
        ));
    }
    let sbatch = SbatchOptions::read(&args.sbatch, args.shards).map_err(|array| {
        ErrorKind::Argument.error(format!(
            "--shards sets the array, so sbatch cannot be given the array `{array}` too; to run at most N tasks at a time, give --array=%N"
        ))
    })?;
    let specs = args.selection.untried_specs(common)?;
    let problems = args.selection.problems.set();
    problems.require_no_range("a sweep in shards")?;
    problems.ranges_for(&specs)?;
    args.tuning.priors()?.iter().try_for_each(|prior| prior.require_names_of(&specs))?;
    let submission = Submission {
        specs: &specs,
        shards: args.shards,
        store: &common.store_path()?,
        folder: args.folder.as_deref(),
        for_shards: typed(matches, &[])?,
        for_merge: typed(matches, &["evals", "prior"])?,
        sbatch,
    };
    let Submitted { array_job, merge_job, shards, folder, store } = submission.submit()?;
    if common.json {
        output::print_json(&json!({
            "array_job": array_job,
            "merge_job": merge_job,
            "shards": shards,
            "folder": folder,
            "store": store,
        }))?;
    } else {
        let (waiting, all) = (wording::ranges(&shards), units::count(args.shards.into(), "shard"));
        let rows = [
            ("shards", format!("job {array_job}, with {waiting} of {all}")),
            ("merge", format!("job {merge_job}, which races the finalists and writes to {store}")),
            ("logs", folder),
        ];
        let names: Vec<&str> = specs.iter().map(|spec| spec.name.as_str()).collect();
        output::print(block(&format!("submitted {}", names.join(", ")), &rows))?;
    }
    Ok(Found::Everything)
}

/// The arguments that `sweep` takes too, but for those named in `left_out`.
fn typed(matches: &ArgMatches, left_out: &[&str]) -> Result<Vec<String>> {
    let shared = TuningOptions::augment_args(Selection::augment_args(clap::Command::new("sweep")));
    let (mut options, mut kernels) = (Vec::new(), Vec::new());
    for argument in shared.get_arguments() {
        let (id, long) = (argument.get_id().as_str(), argument.get_long());
        if matches.value_source(id) != Some(ValueSource::CommandLine)
            || long.is_some_and(|long| left_out.contains(&long))
        {
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            let value = value.to_str().ok_or_else(|| {
                let value = value.display();
                ErrorKind::Argument
                    .error(format!("cannot write into a script {value}: it is not UTF-8"))
            })?;
            match long {
                None => kernels.push(value.into()),
                Some(long) if argument.get_action().takes_values() => {
                    options.push(format!("--{long}={value}"))
                }
                Some(long) => options.push(format!("--{long}")),
            }
        }
    }
    Ok([options, kernels].concat())
}
