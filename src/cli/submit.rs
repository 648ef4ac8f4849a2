//! `cltune submit`

use super::output::result::block;
use super::output::{self, units};
use super::sweep::Selection;
use super::tuning::TuningOptions;
use super::{Common, Found, Outcome};
use crate::cluster::scripts::{self, KNOWN, Scripts};
use crate::cluster::slurm;
use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::digest::Digest;
use crate::store::Store;
use crate::trial::shard::MOST_SHARDS;
use crate::wording;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args as _};
use serde_json::json;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The folder's list of the jobs that were last submitted.
const JOBS: &str = "jobs";
/// And the hash of the command that it is for.
const OWNER: &str = "owner";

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
pub(super) fn run(args: &Args, matches: &ArgMatches, common: &Common) -> Outcome {
    refuse_conflicts(args, matches)?;
    let (specs, _) = args.selection.read(common)?;
    args.tuning.priors()?.check_names(&specs)?;
    let store_path = absolute(&common.store_path()?)?;
    let store = Store::open_to_write(&store_path)?;
    let (for_shards, for_merge) = (typed(matches, &[])?, typed(matches, &["evals", "prior"])?);
    let hash = command_hash(args.shards, &specs, &for_shards, &store_path);
    let folder = absolute(&args.folder.clone().unwrap_or_else(|| default_folder(&specs, &hash)))?;
    let waiting = waiting_shards(&folder, &hash, args.shards)?;

    fs::create_dir_all(&folder).map_err(|error| cannot("make", &folder, &error))?;
    output::write_file(&folder.join(OWNER), &hash)?;
    let names: Vec<&str> = specs.iter().map(|spec| spec.name.as_str()).collect();
    Store::open_to_write(&folder.join(KNOWN))?.seed(&store, &names)?;
    let cltune =
        std::env::current_exe().map_err(|error| cannot("find", Path::new("cltune"), &error))?;
    let working_folder = absolute(Path::new("."))?;
    let scripts = Scripts {
        cltune: text(&cltune)?,
        working_folder: text(&working_folder)?,
        folder: text(&folder)?,
        store: text(&store_path)?,
        shards: args.shards,
    };
    let (shard_script, merge_script) = (folder.join("shard.sh"), folder.join("merge.sh"));
    output::write_file(&shard_script, &scripts.shard(&for_shards))?;
    output::write_file(&merge_script, &scripts.merge(&for_merge))?;

    // The user's options come after those that they may replace, and before those that they may not.
    let submit = |script: &Path, name: &str, log: &str, fixed: String| {
        let log = format!("--output={}/{log}", scripts.folder.replace('%', "%%"));
        let own =
            [format!("--job-name={name}"), log, "--open-mode=append".into(), "--requeue".into()];
        let options = own.into_iter().map(OsString::from).chain(args.sbatch.iter().cloned());
        slurm::sbatch(&options.chain([fixed.into()]).collect::<Vec<_>>(), script)
    };
    let array = submit(
        &shard_script,
        "cltune-shard",
        "shard-%a.log",
        format!("--array={}", wording::ranges(&waiting)),
    )?;
    output::write_file(&folder.join(JOBS), &format!("{array}\n"))?;
    // Slurm runs one job of a name at a time, so two merges never write to one store together.
    let merge_name = format!("cltune-merge-{:.8}", Digest::default().text(scripts.store).hex());
    let merge = submit(
        &merge_script,
        &merge_name,
        "merge.log",
        format!("--dependency=afterany:{array},singleton"),
    );
    let merge = merge.map_err(|error| {
        ErrorKind::Argument.error(format!(
            "{error}; the shards run as job {array}, so submit that script once they have ended"
        ))
    })?;
    output::write_file(&folder.join(JOBS), &format!("{array}\n{merge}\n"))?;

    if common.json {
        output::print_json(
            &json!({ "array_job": array, "merge_job": merge, "shards": waiting, "folder": scripts.folder, "store": scripts.store }),
        )?;
    } else {
        let rows = [
            (
                "shards",
                format!(
                    "job {array}, with {} of {}",
                    wording::ranges(&waiting),
                    units::count(args.shards.into(), "shard")
                ),
            ),
            (
                "merge",
                format!("job {merge}, which races the finalists and writes to {}", scripts.store),
            ),
            ("logs", scripts.folder.into()),
        ];
        output::print(block(&format!("submitted {}", names.join(", ")), &rows))?;
    }
    Ok(Found::Everything)
}

fn refuse_conflicts(args: &Args, matches: &ArgMatches) -> Result<()> {
    let mut options = args.sbatch.iter().map(|option| option.to_string_lossy());
    let why = match matches.get_flag("fresh") {
        true => {
            "with --fresh, a requeued task would start over; submit with a new --db instead, and import that"
        }
        false
            if options.any(|option| option.starts_with("--array") || option.starts_with("-a")) =>
        {
            "--shards sets the array, so sbatch cannot be given one too"
        }
        false => return Ok(()),
    };
    Err(ErrorKind::Argument.error(why))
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
            let value = text(Path::new(value))?;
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

/// Options for sbatch are left out, so that a run can be resumed with a longer --time.
fn command_hash(shards: u32, specs: &[Arc<Spec>], sweep: &[String], store: &Path) -> String {
    let parts = specs.iter().flat_map(|spec| [&spec.bundle.text, &spec.hash]).chain(sweep);
    parts.fold(&mut Digest::default(), Digest::text).text(shards).text(store.display()).hex()
}

fn default_folder(specs: &[Arc<Spec>], hash: &str) -> PathBuf {
    let name: String = specs
        .iter()
        .take(1)
        .flat_map(|spec| spec.name.chars())
        .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
        .take(40)
        .collect();
    Path::new("cltune-jobs").join(format!("{name}-{hash:.8}"))
}

/// Those that have not finished. Once all have, they all go on searching, as a sweep would.
fn waiting_shards(folder: &Path, hash: &str, count: u32) -> Result<Vec<u32>> {
    let refuse = |why: String| Err(ErrorKind::Argument.error(why));
    let (read, shown) = (|name| fs::read_to_string(folder.join(name)), folder.display());
    if read(OWNER).is_ok_and(|owner| owner != hash) {
        return refuse(format!(
            "{shown} holds the shards of another command or spec; give another --folder"
        ));
    }
    for job in read(JOBS).unwrap_or_default().lines() {
        if slurm::is_queued(job)? {
            return refuse(format!(
                "job {job} is still using {shown}; wait for it, or end it with scancel"
            ));
        }
    }
    let mark = |shard: &u32| folder.join(scripts::mark(shard));
    let unfinished: Vec<u32> = (0..count).filter(|shard| !mark(shard).exists()).collect();
    if !unfinished.is_empty() {
        return Ok(unfinished);
    }
    (0..count)
        .map(|shard| {
            fs::remove_file(mark(&shard))
                .map(|()| shard)
                .map_err(|error| cannot("remove", &mark(&shard), &error))
        })
        .collect()
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| cannot("find", path, &error))
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| cannot("write into a script", path, &"it is not UTF-8"))
}

fn cannot(action: &str, path: &Path, cause: &dyn std::fmt::Display) -> Error {
    ErrorKind::Argument.error(format!("cannot {action} {}: {cause}", path.display()))
}
