//! `cltune best`

use super::options::ProblemOptions;
use super::output::result::{Shown, block};
use super::output::{self, units};
use super::{Common, Found, Outcome, kernels, select};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::lookup::{Accept, Choice};
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::store::Store;
use crate::trial::bench::Stop;
use crate::wording::shell_quoted;
use crate::worker::{Attached, attached_devices};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Show the config that an application would be given
///
/// With --size it looks up that problem, and answers with the baseline if nothing better is safe.
/// Without, it shows every problem that has been tuned.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name or a spec's path [default: every kernel that has been tuned]
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: Option<PathBuf>,
    /// An index, an ID, gpu, cpu, or part of a name; it may be a device of another machine
    /// [default: each distinct device of this one]
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
    /// Answer from this profile, with no store
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The weakest match for which a winner is given
    #[arg(long, default_value = "nearby_size", value_name = "MATCH", value_parser = accept_parser())]
    accept: Accept,
    /// Print the -D options alone, for a build of your own
    #[arg(long, conflicts_with = "json")]
    defines: bool,
}

fn accept_parser() -> impl TypedValueParser<Value = Accept> {
    PossibleValuesParser::new(["exact", "other_driver", "nearby_size", "similar_device"]).map(
        |name| match name.as_str() {
            "exact" => Accept::Exact,
            "other_driver" => Accept::OtherDriver,
            "similar_device" => Accept::SimilarDevice,
            _ => Accept::NearbySize,
        },
    )
}

struct Answer<'a> {
    profile: &'a Profile,
    device: &'a Device,
    problem: Problem,
    choice: Choice,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    // Loading a driver takes longer than all the rest.
    let listing = std::thread::spawn(attached_devices);
    let profiles = profiles(args, common);
    let attached = listing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let profiles = profiles?;
    let devices = devices(&args.devices, &profiles, attached)?;
    let asked = args
        .problems
        .for_each_of(&profiles.iter().map(|profile| &*profile.own.spec).collect::<Vec<_>>())?;
    let mut answers = Vec::new();
    for (profile, asked) in profiles.iter().zip(asked) {
        for device in &devices {
            for problem in problems(args, profile, device, &asked) {
                answers.push(Answer {
                    profile,
                    device,
                    choice: profile.lookup_accepting(device, &problem, args.accept)?,
                    problem,
                });
            }
        }
    }
    if args.kernel.is_none() && args.profile.is_none() {
        // Shipped winners would only bury the user's own.
        let has_own = answers
            .iter()
            .any(|answer| answer.choice.evidence().is_some() && !answer.choice.is_shipped());
        answers.retain(|answer| {
            answer.choice.evidence().is_some() && answer.choice.is_shipped() != has_own
        });
    }
    if common.json {
        output::print_json(
            &json!({ "results": answers.iter().map(Answer::json).collect::<Vec<_>>() }),
        )?;
    }
    match &answers[..] {
        [] => {
            return Err(ErrorKind::NotFound
                .error("nothing has been tuned for this device yet; run `cltune sweep`")
                .into());
        }
        _ if common.json => {}
        [answer] if args.defines => output::print(answer.defines())?,
        _ if args.defines => {
            let message = format!(
                "--defines prints one config, but there are {}; choose with --device, --size and --type",
                answers.len()
            );
            return Err(ErrorKind::Argument.error(message).into());
        }
        _ => output::print(answers.iter().map(Answer::text).collect::<Vec<_>>().join("\n\n"))?,
    }
    Ok(Found::Everything)
}

fn profiles(args: &Args, common: &Common) -> Result<Vec<Profile>> {
    if let Some(path) = &args.profile {
        return Ok(vec![from_file(path, args.kernel.as_deref(), common)?]);
    }
    let store = Store::open_to_read(&common.store_path()?)?;
    let specs = match &args.kernel {
        Some(kernel) => vec![select::spec(kernel, common)?],
        None => kernels::all(&store)?.into_iter().map(Arc::new).collect(),
    };
    for spec in &specs {
        if store.awaits_race(spec)? {
            output::say(
                "note",
                format_args!(
                    "`{}` has shards that no race has followed; `cltune sweep --evals 0` races their best",
                    spec.name
                ),
            );
        }
    }
    specs.into_iter().map(|spec| store.profile(spec).map(Profile::with_shipped)).collect()
}

/// A kernel that is named too must be the profile's, and a spec must be of the same version.
fn from_file(path: &Path, kernel: Option<&Path>, common: &Common) -> Result<Profile> {
    let profile = Profile::from_file(path)?;
    match kernel.filter(|kernel| kernel.as_os_str() != profile.name()) {
        None => Ok(profile),
        Some(kernel) if kernel.is_file() => {
            let spec = select::spec(kernel, common)?;
            let winners = if spec.hash == profile.own.spec.hash {
                profile.own.winners.clone()
            } else {
                Vec::new()
            };
            Ok(Profile::new(spec, profile.own.devices.clone(), winners))
        }
        Some(kernel) => Err(ErrorKind::NotFound.error(format!(
            "{} holds `{}`, not `{}`",
            path.display(),
            profile.name(),
            kernel.display()
        ))),
    }
}

/// This machine's devices. Those that only the results know are used when asked for, or when this
/// machine has none.
fn devices(
    selectors: &[String],
    profiles: &[Profile],
    attached: Result<Vec<Attached>, Stop>,
) -> Result<Vec<Device>, Stop> {
    let mut tuned: Vec<(&str, &Device)> = Vec::new();
    for profile in profiles {
        let winners = profile.own.winners.iter();
        tuned.extend(winners.filter_map(|winner| {
            Some((winner.evidence.measured_at.as_str(), profile.device_of(winner)?))
        }));
    }
    if !selectors.is_empty() {
        let shipped = profiles.iter().filter_map(|profile| profile.shipped.as_ref());
        tuned.extend(shipped.flat_map(|shipped| &shipped.devices).map(|device| ("", device)));
    }
    // Latest first, so that a device stands for the driver that it had last.
    tuned.sort_by(|a, b| b.0.cmp(a.0));
    let attached = match attached {
        Err(Stop::Failed(_)) if !tuned.is_empty() => Vec::new(),
        found => found?,
    };
    let here: Vec<&Device> = attached.iter().map(|attached| &attached.device).collect();
    let everywhere: Vec<&Device> =
        here.iter().copied().chain(tuned.iter().map(|(_, device)| *device)).collect();
    let chosen =
        select::devices(selectors, &here, here.len()).ok().filter(|chosen| !chosen.is_empty());
    let chosen = chosen.map_or_else(|| select::devices(selectors, &everywhere, here.len()), Ok)?;
    Ok(chosen.into_iter().map(|index| everywhere[index].clone()).collect())
}

fn problems(args: &Args, profile: &Profile, device: &Device, asked: &[Problem]) -> Vec<Problem> {
    let own = profile
        .own
        .winners
        .iter()
        .filter(|winner| winner.device == device.id && args.problems.matches(&winner.problem));
    let mut tuned: Vec<Problem> = own.map(|winner| winner.problem.clone()).collect();
    tuned.sort_by_cached_key(|problem| (!asked.contains(problem), problem.clone()));
    tuned.dedup();
    let wants_default = args.defines && tuned.first().is_some_and(|first| asked.contains(first));
    if args.problems.names_sizes() || tuned.is_empty() || wants_default {
        asked.to_vec()
    } else {
        tuned
    }
}

impl Answer<'_> {
    fn shown(&self) -> Shown<'_> {
        let winner = self
            .choice
            .winner()
            .filter(|_| self.choice.kind() == crate::Match::Exact)
            .map(|(winner, _)| winner);
        Shown {
            spec: &self.profile.own.spec,
            device: self.device,
            problem: &self.problem,
            config: Some(self.choice.config()),
            winner,
        }
    }

    fn json(&self) -> serde_json::Value {
        let choice = &self.choice;
        let mut object = self.shown().json();
        object["match"] = choice.kind().to_string().into();
        object["shipped"] = choice.is_shipped().into();
        object["reason"] = choice.reason().into();
        object["same"] = json!({ "device": choice.same_device(), "driver": choice.same_driver(), "size": choice.same_size() });
        object["tuned"] = json!(choice.winner().map(|(winner, _)| {
            json!({ "device_id": winner.device, "driver": winner.driver, "size": winner.problem.sizes, "evidence": winner.evidence })
        }));
        object
    }

    fn text(&self) -> String {
        let shown = self.shown();
        let mut rows = vec![
            ("config", output::config(shown.spec, self.choice.config())),
            ("match", format!("{}: {}", self.choice.kind(), self.choice.reason())),
        ];
        rows.extend(shown.measured_rows());
        if let Some(evidence) = self.choice.evidence().filter(|_| shown.winner.is_none()) {
            let speedup = evidence
                .speedup
                .map(|speedup| format!(", {}x the baseline", units::number(speedup)))
                .unwrap_or_default();
            rows.push((
                "there",
                format!(
                    "{}{speedup}; it has not been measured here",
                    units::time(evidence.time_ns)
                ),
            ));
        }
        block(&shown.title(), &rows)
    }

    /// Quoted as for a shell, so that each macro stays one option.
    fn defines(&self) -> String {
        let macros = self.choice.plan().macros();
        let options =
            macros.map(|(entry, tokens)| format!("-D{}={}", entry.name, shell_quoted(&tokens)));
        options.collect::<Vec<_>>().join(" ")
    }
}
