//! `cltune import`

use super::output::{self, units};
use super::{Common, Found, Outcome};
use crate::model::error::Result;
use crate::model::profile::Profile;
use crate::store::Store;
use serde_json::json;
use std::path::PathBuf;

/// Merge profiles into the store
///
/// For each device, driver and problem, the winner that was measured last is served. Importing a
/// file again changes nothing.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Profiles that `cltune export` wrote
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let profiles = args.files.iter().map(Profile::from_file).collect::<Result<Vec<_>>>()?;
    let store = Store::open_to_write(&common.store_path()?)?;
    let mut imported = Vec::new();
    for (file, profile) in args.files.iter().zip(&profiles) {
        let (winners, new) = (profile.0.winners.len(), store.import_profile(profile)?);
        imported.push(json!({ "file": file.to_string_lossy(), "kernel": profile.name(), "winners": winners, "new_winners": new }));
        if !common.json {
            output::print(format_args!(
                "{}: {} of `{}`, {new} new",
                file.display(),
                units::count(winners as u64, "winner"),
                profile.name()
            ))?;
        }
        if store.spec_named(profile.name())?.hash != profile.0.spec.hash {
            output::say(
                "note",
                format_args!(
                    "the bare name `{}` means another version of the kernel, which these winners do not serve",
                    profile.name()
                ),
            );
        }
    }
    if common.json {
        output::print_json(&json!({ "imported": imported }))?;
    }
    Ok(Found::Everything)
}
