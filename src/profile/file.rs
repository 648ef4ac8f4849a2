//! A profile as JSON. `docs/profiles.md` describes the format.

use super::Profile;
use super::baseline::WrongBaseline;
use super::winner::Winner;
use crate::error::{Error, ErrorKind, Result};
use crate::spec::device::Device;
use crate::spec::{Bundle, Spec};
use crate::text::file;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(super) const FORMAT: &str = "cltune-profile";
/// Version 2 marks a profile that warns of a wrong result which a reader of version 1 would serve.
pub(super) const VERSION: u64 = 2;
const LARGEST_PROFILE: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    pub format: String,
    pub version: u64,
    pub kernel: String,
    pub hash: String,
    /// Texts are lists of lines, so that a diff shows the line that changed.
    pub spec: Vec<String>,
    pub source: Vec<String>,
    pub data: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_baselines: Vec<WrongBaseline>,
    #[serde(skip_serializing)]
    pub devices: Vec<Device>,
    #[serde(skip_serializing)]
    pub winners: Vec<Arc<Winner>>,
}

/// What every version of the format starts with.
#[derive(Deserialize)]
struct Label {
    format: Option<String>,
    version: Option<u64>,
}

impl Profile {
    /// Reads a profile that `cltune export` wrote, as from `include_str!`.
    ///
    /// # Errors
    /// If it is not a profile, is of a newer format, or has been damaged.
    pub fn from_json(json: &str) -> Result<Profile> {
        parse(json).map_err(|why| refusal("the profile", &why))
    }

    /// Reads a profile that `cltune export` wrote.
    ///
    /// # Errors
    /// As for [`from_json`](Profile::from_json), or if the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Profile> {
        let json = file::read(path.as_ref(), LARGEST_PROFILE).map_err(|error| error.to_string());
        json.and_then(|json| parse(&json))
            .map_err(|why| refusal(&format!("the profile {}", path.as_ref().display()), &why))
    }
}

fn refusal(what: &str, why: &str) -> Error {
    ErrorKind::Profile.error(format!("cannot read {what}: {why}"))
}

fn parse(json: &str) -> Result<Profile, String> {
    let json = json.trim_start_matches('\u{feff}');
    let file: File =
        serde_json::from_str(json).map_err(|error| match serde_json::from_str::<Label>(json) {
            Ok(label) => check_label(label.format.as_deref(), label.version)
                .err()
                .unwrap_or_else(|| format!("it is damaged: {error}")),
            Err(error) if error.is_data() => format!("it is damaged: {error}"),
            Err(error) => format!("it is not valid JSON: {error}"),
        })?;
    check_label(Some(&file.format), Some(file.version))?;

    let bundle = Bundle {
        file: format!("{}.toml", file.kernel),
        text: file.spec.join("\n"),
        source: file.source.join("\n"),
        data: file.data,
    };
    let spec =
        Spec::from_bundle(&bundle).map_err(|error| format!("its spec is not valid: {error}"))?;
    if spec.hash != file.hash {
        return Err("its spec or source has been edited, so its winners no longer apply; sweep and export again".into());
    }
    let profile = Profile::new(Arc::new(spec), file.devices, file.winners, file.wrong_baselines);
    for winner in &profile.own.winners {
        check_winner(&profile, winner).map_err(|why| {
            format!("the winner for {} on {} {why}", winner.problem, winner.device)
        })?;
    }
    Ok(profile)
}

fn check_label(format: Option<&str>, version: Option<u64>) -> Result<(), String> {
    match version.filter(|_| format == Some(FORMAT)) {
        Some(1..=VERSION) => Ok(()),
        Some(newer) if newer > VERSION => Err(format!(
            "its format, version {newer}, is newer than this release's, {VERSION}; upgrade cltune"
        )),
        _ => Err("it is not one that `cltune export` wrote".into()),
    }
}

fn check_winner(profile: &Profile, winner: &Winner) -> Result<(), String> {
    let (spec, problem) = (&profile.own.spec, &winner.problem);
    spec.check_problem(problem).map_err(|error| format!("is not of this spec: {error}"))?;
    if (problem.sizes.len(), problem.types.len()) != (spec.sizes.len(), spec.types.len()) {
        return Err("does not state every size and type".into());
    }
    if winner.config.iter().count() != spec.parameters.len()
        || spec.parameters.iter().any(|parameter| winner.config.get(&parameter.name).is_none())
    {
        return Err("does not have this spec's parameters".into());
    }
    profile
        .device_of(winner)
        .map(drop)
        .ok_or_else(|| "names a device and driver that are not in `devices`".into())
}
