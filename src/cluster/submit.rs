//! Writes the scripts of a sweep on a cluster, and submits them.

use super::SbatchOptions;
use super::scripts::{self, KNOWN, Scripts};
use super::slurm::{self, Job};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::digest::Digest;
use crate::store::Store;
use crate::text::replace::replace;
use crate::wording;
use crate::worker::os;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The folder's list of the jobs that were last submitted.
const JOBS: &str = "jobs";
/// And the hash of the command that it is for.
const OWNER: &str = "owner";

pub(crate) struct Submission<'a> {
    pub specs: &'a [Arc<Spec>],
    pub shards: u32,
    pub store: &'a Path,
    /// For the shards' stores, the scripts and the logs. By default it is named for the command.
    pub folder: Option<&'a Path>,
    /// The arguments of `cltune sweep` in each shard's task, and in the job that merges.
    pub for_shards: Vec<String>,
    pub for_merge: Vec<String>,
    pub sbatch: SbatchOptions,
}

pub(crate) struct Submitted {
    pub array_job: String,
    pub merge_job: String,
    /// Those that had not finished before.
    pub shards: Vec<u32>,
    pub folder: String,
    pub store: String,
}

impl Submission<'_> {
    pub fn submit(&self) -> Result<Submitted> {
        let store_path = absolute(self.store)?;
        let store = Store::open_to_write(&store_path)?;
        let hash = command_hash(self.shards, self.specs, &self.for_shards, &store_path);
        let folder = absolute(self.folder.unwrap_or(&default_folder(self.specs, &hash)))?;
        let waiting = waiting_shards(&folder, &hash, self.shards)?;

        fs::create_dir_all(&folder).map_err(|error| cannot("make", &folder, &error))?;
        let write = |name: &str, text: &str| {
            let path = folder.join(name);
            replace(&path, text.as_bytes()).map_err(|error| cannot("write", &path, &error))?;
            Ok::<_, Error>(path)
        };
        write(OWNER, &hash)?;
        let names: Vec<&str> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
        Store::open_to_write(&folder.join(KNOWN))?.seed(&store, &names)?;
        let (cltune, working_folder) = (os::host::own_command(), absolute(Path::new("."))?);
        let scripts = Scripts {
            cltune: text(&cltune)?,
            working_folder: text(&working_folder)?,
            folder: text(&folder)?,
            store: text(&store_path)?,
            shards: self.shards,
        };
        let shard_script = write("shard.sh", &scripts.shard(&self.for_shards))?;
        let merge_script = write("merge.sh", &scripts.merge(&self.for_merge))?;

        // The user's options come after those that they may replace, and before those that they may not.
        let submit = |script: &Path, name: &str, log: &str, fixed: Vec<String>| {
            let log = format!("--output={}/{log}", scripts.folder.replace('%', "%%"));
            let own = [
                format!("--job-name={name}"),
                log,
                "--open-mode=append".into(),
                "--requeue".into(),
            ];
            let options = own.into_iter().map(OsString::from).chain(self.sbatch.passed.clone());
            let options: Vec<_> = options.chain(fixed.into_iter().map(OsString::from)).collect();
            slurm::sbatch(&options, script)
        };
        let limit = self.sbatch.at_once.map_or(String::new(), |tasks| format!("%{tasks}"));
        let tasks = vec![format!("--array={}{limit}", wording::ranges(&waiting))];
        let array_job = submit(&shard_script, "cltune-shard", "shard-%a.log", tasks)?;
        write(JOBS, &format!("{array_job}\n"))?;
        // Slurm runs one job of a name at a time, so two merges never write to one store together.
        let merge_name = format!("cltune-merge-{:.8}", Digest::default().text(scripts.store).hex());
        let dependency = format!("--dependency=afterany:{},singleton", array_job.id);
        // Of several clusters, sbatch might choose another than the one where the array is.
        let placing = [dependency].into_iter().chain(array_job.cluster_option()).collect();
        let merge_job =
            submit(&merge_script, &merge_name, "merge.log", placing).map_err(|error| {
                ErrorKind::Argument.error(format!(
                    "{error}; the shards run as job {}, so submit that script once they have ended",
                    array_job.id
                ))
            })?;
        write(JOBS, &format!("{array_job}\n{merge_job}\n"))?;
        let (folder, store) = (scripts.folder.into(), scripts.store.into());
        Ok(Submitted {
            array_job: array_job.id,
            merge_job: merge_job.id,
            shards: waiting,
            folder,
            store,
        })
    }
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
            "{shown} holds the shards of another command or spec; name another folder"
        ));
    }
    for job in read(JOBS).unwrap_or_default().lines().filter_map(Job::parse) {
        if job.is_queued()? {
            return refuse(format!(
                "job {} is still using {shown}; wait for it, or end it with scancel",
                job.id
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
