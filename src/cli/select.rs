//! Turns what a user typed into kernels and devices.

use super::{Common, output};
use crate::error::{ErrorKind, Result};
use crate::formats::t1::Translation;
use crate::spec::device::Device;
use crate::spec::{Spec, builtin};
use crate::store::{Store, StoredSweep};
use crate::trial::bench::Stop;
use crate::wording::shell_quoted;
use crate::worker::{Attached, attached_devices};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

/// A path means that file as it is now. A bare name is a built-in kernel, else the latest swept.
pub(super) fn spec(argument: &Path, common: &Common) -> Result<Arc<Spec>> {
    let name = argument.to_string_lossy();
    if let Some(spec) = builtin::spec(&name) {
        return spec.map(Arc::new);
    }
    if argument.extension().is_some_and(|extension| extension == "cl") {
        return Err(ErrorKind::Spec
            .error(format!("{name} is a kernel's source; give the TOML spec that names it, or draft one with `cltune init {}`", shell_word(argument))));
    }
    if argument.extension().is_some_and(|extension| extension == "gz") {
        return Err(ErrorKind::Spec.error(format!(
            "{name} is compressed, so it is not a spec or a T1 file; `cltune replay` reads results"
        )));
    }
    if let Some(translation) = t1(argument)? {
        return translation.spec;
    }
    let is_path =
        argument.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    if !is_path {
        let stored =
            Store::open_to_read(&common.store_path()?).and_then(|store| store.spec_named(&name));
        if stored.is_ok() || !(argument.is_file() || name.contains('/')) {
            return stored.map(Arc::new);
        }
    }
    Spec::from_path(argument).map(Arc::new)
}

/// The translation of a T1 file, with its notes printed if it can be swept. `None` if the path is not JSON's.
pub(super) fn t1(argument: &Path) -> Result<Option<Translation>> {
    if !is_json(argument) {
        return Ok(None);
    }
    let translation = Translation::of(argument)?;
    if translation.spec.is_ok() {
        translation.notes.iter().for_each(|note| output::say("note", note));
    }
    Ok(Some(translation))
}

pub(super) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// A path as it must be typed for a command to take it for one.
pub(super) fn shell_word(path: &Path) -> String {
    let is_bare = path.extension().is_none() && path.components().count() == 1;
    let text = path.to_string_lossy();
    shell_quoted(&if is_bare || text.starts_with('-') { format!("./{text}") } else { text.into() })
}

/// The devices of this machine that the selectors name. Never empty.
pub(super) fn attached(selectors: &[String]) -> Result<Vec<Attached>, Stop> {
    let all = attached_devices()?;
    let known: Vec<&Device> = all.iter().map(|attached| &attached.device).collect();
    Ok(devices(selectors, &known, all.len())?.into_iter().map(|index| all[index].clone()).collect())
}

/// The IDs of the stored devices that the selectors name. This machine's devices are asked only for
/// a selector that names no stored one, as an index does.
pub(super) fn stored_ids<'a>(
    selectors: &[String],
    sweeps: impl IntoIterator<Item = &'a StoredSweep>,
) -> Result<Vec<String>, Stop> {
    let stored: Vec<&Device> = sweeps.into_iter().map(|sweep| &sweep.device).collect();
    match devices(selectors, &stored, 0) {
        Ok(chosen) => Ok(chosen.into_iter().map(|index| stored[index].id.clone()).collect()),
        Err(_) if stored.is_empty() => Ok(Vec::new()),
        Err(unknown) => match attached(selectors) {
            Ok(found) => Ok(found.into_iter().map(|attached| attached.device.id).collect()),
            Err(Stop::Failed(_)) => Err(unknown.into()),
            Err(stop) => Err(stop),
        },
    }
}

/// The places in `known` that the selectors name. With none, the first device of each ID.
///
/// Only the first `attached` devices are on this machine, and have an index.
pub(super) fn devices(
    selectors: &[String],
    known: &[&Device],
    attached: usize,
) -> Result<Vec<usize>> {
    let mut chosen: Vec<usize> =
        if selectors.is_empty() { (0..known.len()).collect() } else { Vec::new() };
    for selector in selectors {
        let text = selector.trim().to_lowercase();
        let has_part = |device: &Device| {
            let names = [
                Some(&device.name),
                device.board.as_ref(),
                Some(&device.id),
                Some(&device.platform),
            ];
            names.into_iter().flatten().any(|name| name.to_lowercase().contains(&text))
        };
        // A short number is always an index, and a long one may be part of a name, such as 4090.
        let is_match = |&index: &usize| match text.parse::<usize>() {
            Ok(number) if text.len() <= 2 => number == index && index < attached,
            _ if text == "gpu" || text == "cpu" => known[index].kind == text,
            _ => has_part(known[index]),
        };
        let matching: Vec<usize> = (0..known.len()).filter(is_match).collect();
        if matching.is_empty() {
            let listed: BTreeSet<String> =
                known.iter().map(|device| format!("{} ({})", device.name, device.id)).collect();
            let listed = Vec::from_iter(listed);
            return Err(ErrorKind::Device
                .error(format!("no device matches `{selector}`; there is {}", listed.join(", "))));
        }
        chosen.extend(matching);
    }
    let mut ids = BTreeSet::new();
    chosen.retain(|&index| ids.insert(&known[index].id));
    Ok(chosen)
}
