//! Which existing files must not be replaced by an export or a report.

use super::{Format, source};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::store::Store;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How much of an existing file is read to tell what it is.
const SNIFFED: u64 = 1 << 20;
const SOURCE_ENDINGS: [&str; 8] = ["cl", "c", "cc", "cpp", "cxx", "cu", "rs", "py"];

/// Refuses to overwrite a command's own inputs, or results that exist nowhere else.
pub(crate) fn refuse_loss(
    target: &Path,
    inputs: &[&Path],
    store: &Store,
    profile: &Profile,
) -> Result<()> {
    let Some(existing) = target.canonicalize().ok().filter(|existing| existing.is_file()) else {
        return Ok(());
    };
    let spec = &profile.own.spec;
    // Flattening has put the name of each source and header into a `#line`.
    let lines = spec.bundle.source.lines().filter(|line| line.starts_with("#line "));
    let sources =
        lines.filter_map(|line| Some(spec.folder.as_ref()?.join(line.split('"').nth(1)?)));
    let data = spec.bundle.data.keys().filter_map(|file| Some(spec.folder.as_ref()?.join(file)));
    let mut inputs = inputs.iter().map(PathBuf::from).chain(sources).chain(data);
    if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return refuse(target, "it is the store or the spec, or a file that the spec names");
    }
    for lost in lost_winners(target, profile) {
        // The store holds one that it no longer serves, since that has proved wrong.
        if !store.has_race(spec, &lost)? {
            let why = format!(
                "its winner for {} on {} is not in the store; `cltune import` it first, or delete it",
                lost.problem, lost.device
            );
            return refuse(target, &why);
        }
    }
    Ok(())
}

/// Refuses to replace a profile by a part of the stored winners that lacks one which it has.
pub(crate) fn refuse_narrowing(target: &Path, part: &Profile, stored: &Profile) -> Result<()> {
    match lost_winners(target, part).into_iter().find(|lost| has_winner(stored, lost)) {
        Some(lost) => refuse(
            target,
            &format!("the filters leave out its winner for {} on {}", lost.problem, lost.device),
        ),
        None => Ok(()),
    }
}

/// The winners that `target` holds for the same version of the kernel, and `profile` lacks.
fn lost_winners(target: &Path, profile: &Profile) -> Vec<Arc<Winner>> {
    let old = target.is_file().then(|| Profile::from_file(target).ok()).flatten();
    let old = old.filter(|old| old.own.spec.code_hash() == profile.own.spec.code_hash());
    let winners = old.iter().flat_map(|old| &old.own.winners);
    winners.filter(|winner| !has_winner(profile, winner)).cloned().collect()
}

fn has_winner(profile: &Profile, winner: &Winner) -> bool {
    profile.own.winners.binary_search_by(|kept| kept.key().cmp(&winner.key())).is_ok()
}

/// Refuses any store, spec or profile, also where this command does not know of it.
pub(crate) fn refuse_for_export(target: &Path, format: Format, spec: &Spec) -> Result<()> {
    if !target.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    // A file that cannot be read is judged by its name.
    let _ = std::fs::File::open(target).and_then(|file| file.take(SNIFFED).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let is_named = |end: &str| target.extension().is_some_and(|own| own.eq_ignore_ascii_case(end));
    let is_older_export = || {
        let is_its = |old: Profile| old.name() == spec.name || old.own.spec.hash == spec.hash;
        format == Format::Profile && Profile::from_file(target).ok().is_none_or(is_its)
    };
    let is_marked = start.lines().next().is_some_and(|first| first.ends_with(source::MARK));
    let kind = if format == Format::Source && is_marked {
        return Ok(());
    } else if start.starts_with("SQLite format 3") {
        "a database"
    } else if is_named("toml") || start.contains("\"ConfigurationSpace\"") {
        "a spec"
    } else if SOURCE_ENDINGS.into_iter().any(is_named)
        || (is_named("h") && format != Format::Header)
    {
        "a source file"
    } else if is_named("npy") {
        "a data file"
    } else if start.contains("\"cltune-profile\"") && !is_older_export() {
        "a profile, whose winners would be lost"
    } else {
        return Ok(());
    };
    refuse(target, &format!("it is {kind}"))
}

pub(crate) fn refuse(target: &Path, why: &str) -> Result<()> {
    Err(ErrorKind::Argument.error(format!("{} is not overwritten: {why}", target.display())))
}
