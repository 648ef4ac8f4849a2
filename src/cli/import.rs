//! `cltune import`

use super::output::{self, units};
use super::{Common, Found};
use crate::error::{ErrorKind, Result};
use crate::formats::subject::with_subject;
use crate::store::{Imported, Importer, MissingShards};
use crate::wording;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Merge stores and profiles into the store
///
/// Each file goes in whole or not at all. The order does not matter, and importing a file again
/// changes nothing. For each device, driver and problem, the winner that was measured last is served.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Other stores, such as those of `sweep --shard`, or profiles that `cltune export` wrote
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Exit with status 1 if a shard is missing or has not finished
    #[arg(long)]
    all_shards: bool,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let mut importer = Importer::new(common.store_path()?);
    let (mut imported, mut refused) = (Vec::new(), Vec::new());
    for file in &args.files {
        match importer.import(file) {
            Ok(done) => imported.push(show(file, &done, common)?),
            Err(error) if args.files.len() == 1 => return Err(error),
            // One damaged shard must not keep the others out.
            Err(error) => {
                output::say("error", &error);
                refused.push(json!({ "file": file.to_string_lossy(), "error": error.to_string() }));
            }
        }
    }
    let sharded = importer.missing_shards()?;
    let shards: Vec<Value> = sharded.iter().map(show_shards).collect();
    if common.json {
        output::print_json(&json!({ "imported": imported, "refused": refused, "shards": shards }))?;
    }
    let is_whole =
        sharded.iter().all(|sweep| sweep.missing.is_empty() && sweep.unfinished.is_empty());
    match refused.len() {
        0 if args.all_shards && !is_whole => Ok(Found::NotEverything),
        0 => Ok(Found::Everything),
        count => Err(ErrorKind::Argument
            .error(format!("{count} of {} files could not be imported", args.files.len()))),
    }
}

/// Prints what came of a file, and gives the same as JSON.
fn show(file: &Path, imported: &Imported, common: &Common) -> Result<Value> {
    let Imported { kernels, trials, winners, .. } = imported;
    let names = kernels.join("`, `");
    if imported.is_other_version {
        let note = "means another version of the kernel, which these winners do not serve";
        output::say("note", format_args!("the bare name `{names}` {note}"));
    }
    let counts = [(trials, "trial"), (winners, "winner")].into_iter();
    let counts: Vec<String> = counts
        .filter(|(counted, _)| counted.all > 0)
        .map(|(counted, noun)| format!("{} ({} new)", units::count(counted.all, noun), counted.new))
        .collect();
    if !common.json {
        output::print(match counts.is_empty() {
            true => format!("{}: no results", file.display()),
            false => format!("{}: {} of `{names}`", file.display(), counts.join(" and ")),
        })?;
    }
    Ok(json!({
        "file": file.to_string_lossy(),
        "kind": if imported.is_profile { "profile" } else { "store" },
        "kernels": kernels,
        "trials": trials.all,
        "new_trials": trials.new,
        "winners": winners.all,
        "new_winners": winners.new,
    }))
}

/// Warns of what is lacking, and gives the same as JSON.
fn show_shards(
    MissingShards { kernel, sweep, count, missing, unfinished }: &MissingShards,
) -> Value {
    let (title, driver) =
        (wording::title(kernel, &sweep.problem, &sweep.device), &sweep.device.driver);
    for (shards, one, several) in [
        (missing, "is missing", "are missing"),
        (unfinished, "has not finished", "have not finished"),
    ] {
        let (noun, state) = if shards.len() == 1 { ("shard", one) } else { ("shards", several) };
        if !shards.is_empty() {
            let numbers = wording::ranges(shards);
            let warning = format!("{title}, driver {driver}: {noun} {numbers} of {count} {state}");
            output::say("warning", warning);
        }
    }
    let fields =
        json!({ "kernel": kernel, "count": count, "missing": missing, "unfinished": unfinished });
    with_subject(&sweep.device, &sweep.problem, fields)
}
