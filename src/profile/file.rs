//! A profile as JSON. `docs/profiles.md` describes the format.

use super::Profile;
use super::baseline::WrongBaseline;
use super::changes::{Changes, Gain};
use super::winner::{Rewritten, Winner};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::device::Device;
use crate::spec::{Bundle, Spec};
use crate::text::file;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(super) const FORMAT: &str = "cltune-profile";
/// The latest marks a profile with rewritten winners, or with parameters in its build options.
pub(super) const VERSION: u64 = 3;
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
    pub rewritten_specs: Vec<RewrittenSpec>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_baselines: Vec<WrongBaseline>,
    #[serde(skip_serializing)]
    pub devices: Vec<Device>,
    #[serde(skip_serializing)]
    pub winners: Vec<Arc<Winner>>,
    #[serde(default, skip_serializing)]
    pub rewritten_winners: Vec<RewrittenWinner>,
}

/// It has the data files of the user's own spec.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct RewrittenSpec {
    pub hash: String,
    pub spec: Vec<String>,
    pub source: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RewrittenWinner {
    /// An index into `rewritten_specs`.
    pub spec: usize,
    pub winner: Arc<Winner>,
    pub changes: Changes,
    pub gain: Gain,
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
        read("the profile", json)
    }

    /// Reads a profile that `cltune export` wrote.
    ///
    /// # Errors
    /// As for [`from_json`](Profile::from_json), or if the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Profile> {
        let what = format!("the profile {}", path.as_ref().display());
        let json = file::read(path.as_ref(), LARGEST_PROFILE);
        read(&what, &json.map_err(|why| refusal(&what, &why.to_string()).caused_by(why))?)
    }
}

fn refusal(what: &str, why: &str) -> Error {
    ErrorKind::Profile.error(format!("cannot read {what}: {why}"))
}

fn read(what: &str, json: &str) -> Result<Profile> {
    let json = json.trim_start_matches('\u{feff}');
    let file = serde_json::from_str(json).map_err(|error| {
        let why = match serde_json::from_str::<Label>(json) {
            Ok(label) => check_label(label.format.as_deref(), label.version)
                .err()
                .unwrap_or_else(|| format!("it is damaged: {error}")),
            Err(error) if error.is_data() => format!("it is damaged: {error}"),
            Err(error) => format!("it is not valid JSON: {error}"),
        };
        refusal(what, &why).caused_by(error)
    })?;
    from_fields(file).map_err(|why| refusal(what, &why))
}

fn from_fields(file: File) -> Result<Profile, String> {
    check_label(Some(&file.format), Some(file.version))?;

    let read = |which: &str, hash: &str, text: &[String], source: &[String]| {
        let bundle = Bundle {
            file: format!("{}.toml", file.kernel),
            text: text.join("\n"),
            source: source.join("\n"),
            data: file.data.clone(),
        };
        match Spec::from_bundle(&bundle) {
            Ok(spec) if spec.hash == hash => Ok(Arc::new(spec)),
            Ok(_) => Err(format!(
                "its {which} or source has been edited, so its winners no longer apply; sweep and export again"
            )),
            Err(error) => Err(format!("its {which} is not valid: {error}")),
        }
    };
    let spec = read("spec", &file.hash, &file.spec, &file.source)?;
    let rewritten = file.rewritten_specs.iter();
    let rewritten = rewritten.map(|it| read("rewritten spec", &it.hash, &it.spec, &it.source));
    let rewritten: Vec<Arc<Spec>> = rewritten.collect::<Result<_, _>>()?;

    let mut winners = file.winners;
    for entry in file.rewritten_winners {
        let subject = format!("{} on {}", entry.winner.problem, entry.winner.device);
        attach(entry, &spec, &rewritten, &mut winners)
            .map_err(|why| format!("the rewritten winner for {subject} {why}"))?;
    }
    let profile = Profile::new(spec, file.devices, winners, file.wrong_baselines);
    for winner in &profile.own.winners {
        let absent = || "names a device and driver that are not in `devices`".into();
        check_winner(&profile.own.spec, winner)
            .and_then(|()| profile.device_of(winner).ok_or_else(absent))
            .map_err(|why| {
                format!("the winner for {} on {} {why}", winner.problem, winner.device)
            })?;
    }
    Ok(profile)
}

/// Puts a rewritten winner beside the winner of the user's own source.
fn attach(
    RewrittenWinner { spec, winner, changes, gain }: RewrittenWinner,
    own_spec: &Spec,
    specs: &[Arc<Spec>],
    own_winners: &mut [Arc<Winner>],
) -> Result<(), String> {
    let spec = specs.get(spec).ok_or("names a spec that is not in `rewritten_specs`")?.clone();
    check_winner(&spec, &winner)?;
    let own = own_winners.iter_mut().find(|own| own.key() == winner.key());
    let own = Arc::make_mut(own.ok_or("has no winner of the kernel's own source beside it")?);
    let rewritten = Rewritten { spec, winner, changes, gain };
    own.rewritten = rewritten.may_replace(own_spec, own).then(|| Arc::new(rewritten));
    Ok(())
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

fn check_winner(spec: &Spec, winner: &Winner) -> Result<(), String> {
    let problem = &winner.problem;
    spec.check_problem(problem).map_err(|error| format!("is not of this spec: {error}"))?;
    if (problem.sizes.len(), problem.types.len()) != (spec.sizes.len(), spec.types.len()) {
        return Err("does not state every size and type".into());
    }
    if winner.config.iter().count() != spec.parameters.len()
        || spec.parameters.iter().any(|parameter| winner.config.get(&parameter.name).is_none())
    {
        return Err("does not have this spec's parameters".into());
    }
    Ok(())
}
