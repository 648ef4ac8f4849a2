//! `cltune import`

use super::output::result::Shown;
use super::output::{self, units};
use super::{Common, Found, Outcome};
use crate::error::{ErrorKind, Result};
use crate::formats::subject::with_subject;
use crate::profile::Profile;
use crate::store::{Counted, Store, StoredSweep, Tally};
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

enum Source {
    Store(Store),
    Profile(Profile),
}

struct Importer<'a> {
    common: &'a Common,
    /// Opened for the first file that can be read, so that bad input creates nothing.
    store: Option<Store>,
    imported: Vec<Value>,
    /// Kernels' names, their sweeps, and the numbers of shards.
    sharded: Vec<(String, StoredSweep, u32)>,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let mut importer = Importer { common, store: None, imported: Vec::new(), sharded: Vec::new() };
    let mut refused = Vec::new();
    for file in &args.files {
        // One damaged shard must not keep the others out.
        if let Err(error) = importer.import(file) {
            if args.files.len() == 1 {
                return Err(error.into());
            }
            output::say("error", &error);
            refused.push(json!({ "file": file.to_string_lossy(), "error": error.to_string() }));
        }
    }
    let shards = importer.tell_of_shards()?;
    let is_whole = shards
        .iter()
        .all(|sweep| sweep["missing"] == json!([]) && sweep["unfinished"] == json!([]));
    if common.json {
        output::print_json(
            &json!({ "imported": importer.imported, "refused": refused, "shards": shards }),
        )?;
    }
    match refused.len() {
        0 if args.all_shards && !is_whole => Ok(Found::NotEverything),
        0 => Ok(Found::Everything),
        count => Err(ErrorKind::Argument
            .error(format!("{count} of {} files could not be imported", args.files.len()))
            .into()),
    }
}

impl Importer<'_> {
    fn import(&mut self, file: &Path) -> Result<()> {
        if file.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
            return Err(ErrorKind::Argument.error(format!("{} is empty", file.display())));
        }
        let source = match Store::is_database(file) {
            true => Source::Store(Store::open_to_read(file)?),
            false => Source::Profile(Profile::from_file(file)?),
        };
        let store = match &mut self.store {
            Some(store) => store,
            none => none.insert(Store::open_to_write(&self.common.store_path()?)?),
        };
        let (kind, kernels, trials, winners) = match source {
            Source::Store(source) => {
                let merged = store.merge(&source)?;
                self.sharded.extend(merged.sharded);
                ("store", merged.kernels, merged.trials, merged.races)
            }
            Source::Profile(profile) => {
                let winners = store.import_profile(&profile)?;
                if store.spec_named(profile.name())?.hash != profile.own.spec.hash {
                    output::say(
                        "note",
                        format_args!(
                            "the bare name `{}` means another version of the kernel, which these winners do not serve",
                            profile.name()
                        ),
                    );
                }
                ("profile", vec![profile.name().into()], Counted::default(), winners)
            }
        };
        self.imported.push(json!({
            "file": file.to_string_lossy(),
            "kind": kind,
            "kernels": kernels,
            "trials": trials.all,
            "new_trials": trials.new,
            "winners": winners.all,
            "new_winners": winners.new,
        }));
        if self.common.json {
            return Ok(());
        }
        let counts = [(trials, "trial"), (winners, "winner")]
            .into_iter()
            .filter(|(counted, _)| counted.all > 0);
        let counts: Vec<String> = counts
            .map(|(counted, noun)| {
                format!("{} ({} new)", units::count(counted.all, noun), counted.new)
            })
            .collect();
        output::print(match counts.is_empty() {
            true => format!("{}: no results", file.display()),
            false => format!(
                "{}: {} of `{}`",
                file.display(),
                counts.join(" and "),
                kernels.join("`, `")
            ),
        })
    }

    /// Of every sweep that these files held a shard of.
    fn tell_of_shards(&mut self) -> Result<Vec<Value>> {
        let Some(store) = &self.store else { return Ok(Vec::new()) };
        self.sharded.sort_by_key(|(_, sweep, count)| (sweep.key, *count));
        self.sharded.dedup_by_key(|(_, sweep, count)| (sweep.key, *count));
        let tell = |(kernel, sweep, count): &(String, StoredSweep, u32)| {
            let Tally { missing, unfinished } = store.tally(sweep.key, *count)?;
            let title = Shown::title_of(kernel, &sweep.problem, &sweep.device)
                + ", driver "
                + &sweep.device.driver;
            for (shards, one, several) in [
                (&missing, "is missing", "are missing"),
                (&unfinished, "has not finished", "have not finished"),
            ] {
                match shards.len() {
                    0 => {}
                    1 => output::say(
                        "warning",
                        format_args!("{title}: shard {} of {count} {one}", shards[0]),
                    ),
                    _ => output::say(
                        "warning",
                        format_args!(
                            "{title}: shards {} of {count} {several}",
                            wording::ranges(shards)
                        ),
                    ),
                }
            }
            Ok(with_subject(
                &sweep.device,
                &sweep.problem,
                json!({
                    "kernel": kernel,
                    "count": count,
                    "missing": missing,
                    "unfinished": unfinished,
                }),
            ))
        };
        self.sharded.iter().map(tell).collect()
    }
}
