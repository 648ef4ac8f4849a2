//! `cltune best`

use super::choice::KernelChoice;
use super::options::ProblemOptions;
use super::output::result::{Shown, block};
use super::output::{self, range, units};
use super::{Common, Found};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::choice::{Accept, Match};
use crate::query::best::{self, Answer, Lookup};
use crate::query::{self};
use crate::spec::Spec;
use crate::spec::builtin::BuiltIn;
use crate::wording::shell_quoted;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Show the config that an application would be given
///
/// With --size it looks up that problem, and answers with the baseline if nothing better is safe.
/// With a range, it shows which config serves which sizes. Without, it shows every problem that has
/// been tuned.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name, or the path of a spec or a .cl file [default: every kernel that has been tuned]
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: Option<PathBuf>,
    #[command(flatten)]
    choice: KernelChoice,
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
    /// Exit with status 1 if an answer is the baseline, for lack of a winner
    #[arg(long)]
    strict: bool,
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

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let lookup = Lookup {
        selectors: &args.devices,
        problems: args.problems.set(),
        accept: args.accept,
        prefers_default: args.defines,
        wants_winners: args.kernel.is_none() && args.profile.is_none(),
        workers: super::workers(),
    };
    if args.defines {
        lookup.problems.require_no_range("--defines")?;
    }
    let (answers, maps) = lookup.answers(|| profiles(args, common))?;
    let ranges = Vec::from_iter(maps.iter().map(|map| (map, map.regions())));
    if common.json {
        let ranges = Vec::from_iter(ranges.iter().map(|(map, regions)| range::json(map, regions)));
        output::print_json(
            &json!({ "results": Vec::from_iter(answers.iter().map(as_json)), "ranges": ranges }),
        )?;
    }
    match &answers[..] {
        [] if ranges.is_empty() => {
            return Err(ErrorKind::NotFound
                .error("nothing has been tuned for this device yet; run `cltune sweep`"));
        }
        _ if common.json => {}
        [answer] if args.defines => {
            warn_of_scalars(answer);
            if answer.choice.rewritten().is_some() {
                let note = "these are for your own source; `cltune export --format source` writes the rewritten kernel, which is faster";
                output::say("note", note);
            }
            output::print(defines(answer))?;
        }
        _ if args.defines => {
            let message = format!(
                "--defines prints one config, but there are {}; choose with --device, --size and --type",
                answers.len()
            );
            return Err(ErrorKind::Argument.error(message));
        }
        _ => {
            let ranges = ranges.iter().map(|(map, regions)| range::text(map, regions, None));
            output::print(Vec::from_iter(answers.iter().map(text).chain(ranges)).join("\n\n"))?;
        }
    }
    let gaps =
        ranges.iter().filter_map(|(map, regions)| Some((range::title(map), range::gaps(regions)?)));
    let gaps = Vec::from_iter(gaps.filter(|_| args.strict));
    gaps.iter().for_each(|(title, gaps)| output::say("error", format_args!("{title} has {gaps}")));
    let untuned: Vec<&Answer> =
        answers.iter().filter(|answer| answer.choice.kind() == Match::Baseline).collect();
    // The other forms show the match, and macros alone do not.
    for answer in untuned.iter().filter(|_| args.strict || args.defines) {
        let (title, reason) = (shown(answer).title(), answer.choice.reason());
        output::say(
            if args.strict { "error" } else { "warning" },
            format_args!("{title} has no winner, so this is the baseline: {reason}"),
        );
    }
    Ok(if args.strict && untuned.len() + gaps.len() > 0 {
        Found::NotEverything
    } else {
        Found::Everything
    })
}

fn profiles(args: &Args, common: &Common) -> Result<Vec<Profile>> {
    if let Some(path) = &args.profile {
        return Ok(vec![from_file(path, args, common)?]);
    }
    let store = common.read_store()?;
    let specs = match &args.kernel {
        Some(kernel) => args.choice.specs(&[kernel], common)?,
        None => args.choice.among(query::kernels(&store)?)?,
    };
    if let [spec] = &specs[..]
        && let Some(kernel) = BuiltIn::of(spec)
        && store.namesake(kernel)?.is_some()
    {
        let name = &spec.name;
        let note = format!("this is the built-in `{name}`; for your own, give its spec's path");
        output::say("note", note);
    }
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
    let profile = |spec: Arc<Spec>| {
        if is_namesake(&spec) { store.profile(spec) } else { store.served_profile(spec) }
    };
    specs.into_iter().map(profile).collect()
}

/// The user's own kernel, under a built-in one's name. The winners of that one do not serve it.
fn is_namesake(spec: &Spec) -> bool {
    BuiltIn::named(&spec.name).is_some() && BuiltIn::of(spec).is_none()
}

/// A kernel that is named too must be the profile's, and a spec must be of the same version.
fn from_file(path: &Path, args: &Args, common: &Common) -> Result<Profile> {
    let profile = Profile::from_file(path)?;
    match args.kernel.as_ref().filter(|kernel| kernel.as_os_str() != profile.name()) {
        None => args.choice.among(vec![profile.own.spec.clone()]).map(|_| profile),
        Some(kernel) if kernel.is_file() => {
            Ok(best::profile_for(args.choice.spec(kernel, common)?, &profile))
        }
        Some(kernel) => Err(ErrorKind::NotFound.error(format!(
            "{} holds `{}`, not `{}`",
            path.display(),
            profile.name(),
            kernel.display()
        ))),
    }
}

fn shown(answer: &Answer) -> Shown<'_> {
    let winner = answer
        .choice
        .winner()
        .filter(|_| answer.choice.kind() == Match::Exact)
        .map(|(winner, _)| winner);
    Shown {
        spec: &answer.choice.plan().spec,
        device: &answer.device,
        problem: &answer.problem,
        config: Some(answer.choice.config()),
        winner,
        work: Some(answer.choice.config()),
        rewritten: answer.choice.replacement().map(|replacement| &*replacement.rewritten),
    }
}

fn as_json(answer: &Answer) -> serde_json::Value {
    let choice = &answer.choice;
    let mut object = shown(answer).json();
    object["match"] = choice.kind().to_string().into();
    object["shipped"] = choice.is_shipped().into();
    object["built_in"] = BuiltIn::of(&choice.plan().spec).is_some().into();
    object["reason"] = choice.reason().into();
    object["same"] = json!({ "device": choice.same_device(), "driver": choice.same_driver(), "size": choice.same_size() });
    object["tuned"] = json!(choice.winner().map(|(winner, _)| {
            json!({ "device_id": winner.device, "driver": winner.driver, "size": winner.problem.sizes, "coverage": winner.coverage, "evidence": winner.evidence })
        }));
    object
}

fn text(answer: &Answer) -> String {
    let shown = shown(answer);
    let mut rows = vec![
        ("config", output::config(shown.spec, answer.choice.config())),
        ("match", format!("{}: {}", answer.choice.kind(), answer.choice.reason())),
    ];
    if is_namesake(shown.spec) {
        rows.insert(0, ("kernel", "your own, and not the built-in one of this name".into()));
    }
    rows.extend(shown.measured_rows());
    rows.extend(shown.coverage_rows(&[]));
    if let Some(evidence) = answer.choice.evidence().filter(|_| shown.winner.is_none()) {
        let speedup = evidence
            .speedup
            .map(|speedup| format!(", {}x the baseline", units::number(speedup)))
            .unwrap_or_default();
        rows.push((
            "there",
            format!("{}{speedup}; it has not been measured here", units::time(evidence.time_ns)),
        ));
    }
    rows.extend(shown.rewritten_rows(&[]));
    block(&shown.title(), &rows)
}

/// The loader turns to the baseline for such a value. A build of the user's own cannot.
fn warn_of_scalars(answer: &Answer) {
    for name in answer.choice.winner().iter().flat_map(|(winner, _)| &winner.coverage.wrong_with) {
        let message = format!("this config is wrong for some values of `{name}`; keep the spec's");
        output::say("warning", message);
    }
}

/// Quoted as for a shell, so that each macro stays one option.
fn defines(answer: &Answer) -> String {
    let macros = answer.choice.plan().macros();
    let options =
        macros.map(|(entry, tokens)| format!("-D{}={}", entry.name, shell_quoted(&tokens)));
    options.collect::<Vec<_>>().join(" ")
}
