//! `cltune export`

use super::output::{self, units};
use super::{Common, Found, Outcome, select};
use crate::formats::header;
use crate::model::error::{ErrorKind, Result};
use crate::model::profile::Profile;
use crate::model::winner::Winner;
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
    refuse_loss(&args.output, &[&store_path, &args.kernel], &profile)?;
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

/// Refuses to overwrite a command's own inputs, or results that exist nowhere else.
pub(super) fn refuse_loss(target: &Path, inputs: &[&Path], profile: &Profile) -> Result<()> {
    let Some(existing) = target.canonicalize().ok().filter(|existing| existing.is_file()) else {
        return Ok(());
    };
    let refuse = |why: &str| {
        Err(ErrorKind::Argument.error(format!("{} is not overwritten: {why}", target.display())))
    };
    let spec = &profile.0.spec;
    // Flattening has put the name of each source and header into a `#line`.
    let lines = spec.bundle.source.lines().filter(|line| line.starts_with("#line "));
    let sources =
        lines.filter_map(|line| Some(spec.folder.as_ref()?.join(line.split('"').nth(1)?)));
    let mut inputs = inputs.iter().map(PathBuf::from).chain(sources);
    if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return refuse("it is the store or the spec, or a source that the spec names");
    }
    let old = Profile::from_file(target).ok().filter(|old| old.0.spec.hash == spec.hash);
    let is_kept = |winner: &Winner| {
        profile.0.winners.binary_search_by(|kept| kept.key().cmp(&winner.key())).is_ok()
    };
    match old.iter().flat_map(|old| &old.0.winners).find(|winner| !is_kept(winner)) {
        Some(lost) => refuse(&format!(
            "its winner for {} on {} is not in the store; `cltune import` it first, or delete it",
            lost.problem, lost.device
        )),
        None => Ok(()),
    }
}
