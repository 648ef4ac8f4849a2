//! Slurm's variables, and its two commands that cltune runs.

use crate::error::{ErrorKind, Result};
use crate::trial::shard::Shard;
use crate::worker::os;
use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::Stdio;

/// This task's place in its job array, whatever number that starts from.
pub(crate) fn own_shard() -> Result<Shard, String> {
    shard_from(|name| std::env::var(name).ok())
}

fn shard_from(variable: impl Fn(&str) -> Option<String>) -> Result<Shard, String> {
    let number = |part: &str| {
        let name = format!("SLURM_ARRAY_TASK_{part}");
        let parse = |text: String| {
            text.trim()
                .parse::<u32>()
                .map_err(|_| format!("{name} is {text:?}, which is not a number"))
        };
        variable(&name).map(parse).transpose()
    };
    let (id, count) = number("ID")?.zip(number("COUNT")?).ok_or("`auto` works only in a Slurm job array, which sets SLURM_ARRAY_TASK_ID and SLURM_ARRAY_TASK_COUNT")?;
    let first = number("MIN")?.unwrap_or(0);
    // Slurm gives a step of 1 for a list such as 0,2,4, so the ends tell more where they are known.
    let span = number("MAX")?.map(|last| last.saturating_sub(first));
    let gaps = count.saturating_sub(1).max(1);
    let step = span.map(|span| span / gaps).or(number("STEP")?).unwrap_or(1).max(1);
    let is_even = span.is_none_or(|span| span % gaps == 0);
    match id.checked_sub(first).filter(|offset| is_even && offset % step == 0) {
        Some(offset) => Shard::new(offset / step, count),
        None => Err("`auto` needs evenly spaced tasks, as in --array=0-7; for others give $SLURM_ARRAY_TASK_ID/N".into()),
    }
}

/// A job, which prints and parses as `sbatch --parsable` gives it: `ID` or `ID;CLUSTER`.
pub(crate) struct Job {
    pub id: String,
    /// Only where `sbatch` was asked for a cluster. An ID means nothing on another.
    cluster: Option<String>,
}

/// What `sbatch` says on standard error goes straight to the user.
pub(crate) fn sbatch(options: &[OsString], script: &Path) -> Result<Job> {
    let arguments = [&["--parsable".into()], options, &[script.into()]].concat();
    // These would make an array of the job that merges, and hide the job's ID.
    let hidden = ["SBATCH_ARRAY_INX", "SBATCH_QUIET"];
    let ran = os::run("sbatch", arguments, &hidden, Stdio::inherit());
    let ran = ran.map_err(|error| {
        ErrorKind::Argument.error(format!(
            "cannot run sbatch: {error}; submit from a login node of a Slurm cluster"
        ))
    })?;
    // The job comes after any banner of the site's. With --wait, the status is the job's.
    String::from_utf8_lossy(&ran.stdout).lines().rev().find_map(Job::parse).ok_or_else(|| {
        ErrorKind::Argument.error(format!("sbatch submitted no job for {}", script.display()))
    })
}

impl Job {
    pub fn parse(line: &str) -> Option<Job> {
        let mut parts = line.trim().split(';');
        let id = parts.next().filter(|id| id.parse::<u64>().is_ok())?;
        let cluster = parts.next().filter(|cluster| !cluster.is_empty());
        Some(Job { id: id.into(), cluster: cluster.map(String::from) })
    }

    /// The option that takes `sbatch` or `squeue` to this job's cluster.
    pub fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|cluster| format!("--clusters={cluster}"))
    }

    /// Whether it is waiting or running.
    pub fn is_queued(&self) -> Result<bool> {
        let unknown = |why: &str| {
            let (id, why) = (&self.id, why.trim());
            ErrorKind::Argument
                .error(format!("cannot tell whether job {id} has ended: squeue: {why}"))
        };
        let options = ["--all", "--noheader", "--format=%i", "--jobs", &self.id].map(String::from);
        // A user's own filters, such as SQUEUE_PARTITION, would hide a job that is still there.
        let hidden = ["SQUEUE_", "SLURM_CLUSTERS"];
        let options = options.into_iter().chain(self.cluster_option());
        let listed = os::run("squeue", options, &hidden, Stdio::piped());
        let listed = listed.map_err(|error| unknown(&error.to_string()))?;
        let complaint = String::from_utf8_lossy(&listed.stderr);
        // That is its answer for a job that ended minutes ago.
        if !listed.status.success() && !complaint.contains("Invalid job id") {
            return Err(unknown(&complaint));
        }
        let is_job = |line: &str| !line.trim().is_empty() && !line.starts_with("CLUSTER:");
        Ok(String::from_utf8_lossy(&listed.stdout).lines().any(is_job))
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, ";{cluster}"))
    }
}

#[cfg(test)]
mod tests;
