//! All that cltune knows of Slurm: its variables and its two commands.

use crate::error::{ErrorKind, Result};
use crate::trial::shard::Shard;
use crate::worker::os;
use std::ffi::OsString;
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
    let (first, step) = (number("MIN")?.unwrap_or(0), number("STEP")?.unwrap_or(1).max(1));
    let last = u64::from(first) + u64::from(count.saturating_sub(1)) * u64::from(step);
    let is_even = number("MAX")?.is_none_or(|stated| u64::from(stated) == last);
    match id.checked_sub(first).filter(|offset| is_even && offset % step == 0) {
        Some(offset) => Shard::new(offset / step, count),
        None => Err("`auto` needs evenly spaced tasks, as in --array=0-7; for others give $SLURM_ARRAY_TASK_ID/N".into()),
    }
}

/// Gives the job's ID. What `sbatch` says on standard error goes straight to the user.
pub(crate) fn sbatch(options: &[OsString], script: &Path) -> Result<String> {
    let arguments = [&["--parsable".into()], options, &[script.into()]].concat();
    let ran = os::run("sbatch", arguments, Stdio::inherit());
    let ran = ran.map_err(|error| {
        ErrorKind::Argument.error(format!(
            "cannot run sbatch: {error}; submit from a login node of a Slurm cluster"
        ))
    })?;
    // It prints `ID` or `ID;CLUSTER`, after any banner of the site's. With --wait, its status is the job's.
    let printed = String::from_utf8_lossy(&ran.stdout);
    let id = printed
        .lines()
        .rev()
        .filter_map(|line| line.trim().split(';').next())
        .find(|id| id.parse::<u64>().is_ok());
    id.map(String::from).ok_or_else(|| {
        ErrorKind::Argument.error(format!("sbatch submitted no job for {}", script.display()))
    })
}

/// Whether the job is waiting or running.
pub(crate) fn is_queued(job: &str) -> Result<bool> {
    let unknown = |why: &str| {
        ErrorKind::Argument
            .error(format!("cannot tell whether job {job} has ended: squeue: {}", why.trim()))
    };
    let listed = os::run("squeue", ["--noheader", "--format=%i", "--jobs", job], Stdio::piped());
    let listed = listed.map_err(|error| unknown(&error.to_string()))?;
    let complaint = String::from_utf8_lossy(&listed.stderr);
    // That is its answer for a job that ended minutes ago.
    match listed.status.success() || complaint.contains("Invalid job id") {
        true => Ok(!listed.stdout.trim_ascii().is_empty()),
        false => Err(unknown(&complaint)),
    }
}

#[cfg(test)]
mod tests;
