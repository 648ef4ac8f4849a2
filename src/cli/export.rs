//! `cltune export`

use super::output::{self, units};
use super::{Common, Found, Outcome, select};
use crate::formats::header;
use crate::model::error::{ErrorKind, Result};
use crate::model::profile::Profile;
use crate::store::Store;
use serde_json::json;
use std::path::{Path, PathBuf};

/// Write a kernel's winners, for every device and problem, to a file that you can ship
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name or a spec's path
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    #[arg(long, value_enum, default_value = "profile")]
    format: Format,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// JSON with the spec, its source and the winners, for the loader and for `cltune import`
    Profile,
    /// One C and C++ header, for programs that link nothing
    Header,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let store_path = common.store_path()?;
    let profile = Store::open_to_read(&store_path)?.profile(select::spec(&args.kernel, common)?)?;
    let (name, winners) = (profile.name(), profile.0.winners.len());
    if winners == 0 {
        return Err(ErrorKind::NotFound
            .error(format!(
                "this version of `{name}` has no winner in {}; run `cltune sweep`",
                store_path.display()
            ))
            .into());
    }
    let text = match args.format {
        Format::Profile => {
            profile.to_json().map_err(|error| ErrorKind::Profile.error(error.to_string()))?
        }
        Format::Header => header::write(&profile)?,
    };
    if args.output == Path::new("-") {
        output::print(text.trim_end())?;
        return Ok(Found::Everything);
    }
    refuse_loss(&args.output, [&store_path, &args.kernel], &profile)?;
    output::write_file(&args.output, &text)?;
    match common.json {
        true => output::print_json(
            &json!({ "kernel": name, "file": args.output.to_string_lossy(), "winners": winners }),
        )?,
        false => output::print(format_args!(
            "wrote {} of `{name}` to {}",
            units::count(winners as u64, "winner"),
            args.output.display()
        ))?,
    }
    Ok(Found::Everything)
}

/// Refuses to overwrite this command's own inputs, or results that exist nowhere else.
fn refuse_loss(target: &Path, inputs: [&Path; 2], profile: &Profile) -> Result<()> {
    let Some(existing) = target.canonicalize().ok().filter(|existing| existing.is_file()) else {
        return Ok(());
    };
    let refuse = |why: &str| {
        Err(ErrorKind::Argument.error(format!("{} is not overwritten: {why}", target.display())))
    };
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return refuse("it is the store or the spec");
    }
    let old = Profile::from_file(target).ok().filter(|old| old.0.spec.hash == profile.0.spec.hash);
    let is_kept = |device: &str| profile.0.devices.iter().any(|kept| kept.id == device);
    match old.iter().flat_map(|old| &old.0.devices).find(|device| !is_kept(&device.id)) {
        Some(lost) => refuse(&format!(
            "its winners for {} are not in the store; `cltune import` it first, or delete it",
            lost.name
        )),
        None => Ok(()),
    }
}
