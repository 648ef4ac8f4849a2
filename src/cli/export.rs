//! `cltune export`

use super::output::{self, units};
use super::trials::{self, Filter};
use super::{Common, Found, Outcome, select};
use crate::formats::header;
use crate::formats::trials::{csv, kernel_tuner, t4};
use crate::model::error::{ErrorKind, Result};
use crate::model::profile::Profile;
use crate::model::scope::Scope;
use crate::model::spec::Spec;
use crate::model::trial::Trial;
use crate::model::winner::Winner;
use crate::store::{Store, Sweep};
use crate::tuner::bench::Stop;
use crate::tuner::search::Domain;
use crate::tuner::space::Space;
use serde_json::json;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How much of an existing file is read to tell what it is.
const SNIFFED: u64 = 1 << 20;

/// Write a kernel's winners to a file that you can ship, or its trials for other tools
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name or a spec's path
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    #[arg(long, value_enum, default_value = "profile")]
    format: Format,
    #[command(flatten)]
    filter: Filter,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// JSON with the spec, its source and the winners, for the loader and for `cltune import`
    Profile,
    /// The winners as one C and C++ header, for programs that link nothing
    Header,
    /// The trials of one device and problem, as T4 results
    T4,
    /// The trials of one device and problem, as a cache file for Kernel Tuner
    KernelTuner,
    /// Every trial as one row, for spreadsheets
    Csv,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let store_path = common.store_path()?;
    let (store, spec) = (Store::open_to_read(&store_path)?, select::spec(&args.kernel, common)?);
    let stored = store.profile(spec.clone())?;
    let is_printed = args.output == Path::new("-");
    let (text, count, noun) = match args.format {
        Format::Profile | Format::Header => {
            let profile = part_of(&stored, &args.filter.sweeps(&store, &spec)?, &store_path)?;
            let lost = (!is_printed).then(|| lost_winner(&args.output, &profile)).flatten();
            if let Some(lost) = lost.filter(|lost| has_winner(&stored, lost)) {
                let (problem, device) = (&lost.problem, &lost.device);
                let why = format!("the filters leave out its winner for {problem} on {device}");
                refuse(&args.output, &why)?;
            }
            let text = match args.format {
                Format::Header => header::write(&profile)?,
                _ => profile
                    .to_json()
                    .map_err(|error| ErrorKind::Profile.error(error.to_string()))?,
            };
            (text, profile.own.winners.len(), "winner")
        }
        Format::T4 => {
            let (sweep, trials) = one_sweep(&args.filter, &store, &spec)?;
            (t4::write(&spec, &sweep, &trials), trials.len(), "trial")
        }
        Format::KernelTuner => {
            let (sweep, trials) = one_sweep(&args.filter, &store, &spec)?;
            (cache(&spec, &sweep, &trials)?, trials.len(), "trial")
        }
        Format::Csv => {
            let listed = args.filter.trials(&store, &spec)?;
            match listed.iter().map(|(_, trials)| trials.len()).sum() {
                0 => return Err(trials::none_of(&spec).into()),
                count => (csv::write(&spec, &listed)?, count, "trial"),
            }
        }
    };
    if is_printed {
        output::print(text.trim_end_matches('\n'))?;
        return Ok(Found::Everything);
    }
    refuse_loss(&args.output, &[&store_path, &args.kernel], &stored)?;
    refuse_other_kinds(&args.output, args.format, &spec)?;
    output::write_file(&args.output, &text)?;
    match common.json {
        true => output::print_json(
            &json!({ "kernel": spec.name, "file": args.output.to_string_lossy(), format!("{noun}s"): count }),
        )?,
        false => output::print(format_args!(
            "wrote {} of `{}` to {}",
            units::count(count as u64, noun),
            spec.name,
            args.output.display()
        ))?,
    }
    Ok(Found::Everything)
}

/// The profile with the winners of these sweeps alone.
fn part_of(stored: &Profile, sweeps: &[Sweep], store_path: &Path) -> Result<Profile> {
    let winners = stored.own.winners.iter().filter_map(|winner| {
        let device = stored.device_of(winner)?;
        let is_its =
            |sweep: &Sweep| sweep.device.id == device.id && sweep.problem == winner.problem;
        sweeps.iter().any(is_its).then(|| (device.clone(), winner.clone()))
    });
    let (devices, winners): (Vec<_>, Vec<_>) = winners.unzip();
    if winners.is_empty() {
        let which =
            if stored.own.winners.is_empty() { "" } else { " for these devices and problems" };
        return Err(ErrorKind::NotFound.error(format!(
            "this version of `{}` has no winner{which} in {}; run `cltune sweep`",
            stored.name(),
            store_path.display()
        )));
    }
    Ok(Profile::new(stored.own.spec.clone(), devices, winners))
}

/// The only sweep that matches, or on the only device the one that `sweep` would take these options for.
fn one_sweep(filter: &Filter, store: &Store, spec: &Spec) -> Result<(Sweep, Vec<Trial>), Stop> {
    let mut listed = filter.trials(store, spec)?;
    let mut choices: Vec<String> = listed.iter().map(|(sweep, _)| options_for(sweep)).collect();
    choices.sort();
    choices.dedup();
    if choices.len() > 1 {
        let is_one_device =
            listed.iter().all(|(sweep, _)| sweep.device.id == listed[0].0.device.id);
        let asked = filter.problems.for_one(spec)?;
        listed.retain(|(sweep, _)| is_one_device && asked == std::slice::from_ref(&sweep.problem));
        if listed.is_empty() {
            let choices = choices.join("\n  ");
            let text =
                format!("this format holds one device and problem; choose one:\n  {choices}");
            return Err(ErrorKind::Argument.error(text).into());
        }
    }
    // What is left differs only in the driver's version, which no option names.
    let has_others = choices.len() > 1 || listed.len() > 1;
    if listed.len() > 1 {
        let mut dated = Vec::new();
        for swept in listed {
            dated.push((store.history(swept.0.key)?.pop().map(|(time, _)| time), swept));
        }
        listed =
            Vec::from_iter(dated.into_iter().max_by_key(|(time, _)| *time).map(|(_, swept)| swept));
    }
    let (sweep, trials) = listed.pop().ok_or_else(|| trials::none_of(spec))?;
    if has_others {
        let (options, driver) = (options_for(&sweep), &sweep.device.driver);
        output::say("note", format_args!("of several sweeps, this is {options}, driver {driver}"));
    }
    Ok((sweep, trials))
}

fn options_for(Sweep { device, problem, .. }: &Sweep) -> String {
    let sizes: Vec<_> = problem.sizes.iter().map(|(name, size)| format!("{name}={size}")).collect();
    let mut options = vec![format!("--device {}", device.id)];
    options.extend((!sizes.is_empty()).then(|| format!("--size {}", sizes.join(","))));
    options.extend(problem.types.iter().map(|(name, element)| format!("--type {name}={element}")));
    options.extend(problem.cold_cache.then(|| "--cold-cache".into()));
    options.join(" ")
}

/// Kernel Tuner's cache, with a warning if its simulation mode will miss a config.
fn cache(spec: &Arc<Spec>, sweep: &Sweep, trials: &[Trial]) -> Result<String> {
    let mut space = Space::new(Scope::new(spec, &sweep.problem, Some(&sweep.device))?)?;
    let text = kernel_tuner::write(spec, sweep, space.values(), trials)?;
    let tried = trials.iter().filter(|trial| space.point(&trial.config).is_some()).count() as u64;
    let size = space.size();
    if tried < size.configs {
        let (about, valid) = (if size.is_estimate { "about " } else { "" }, size.configs);
        let message = format!(
            "only {tried} of {about}{valid} configs were tried, and Kernel Tuner's simulation mode \
             stops at one that is missing; keep it to those with `kernel_tuner.tune_cache`, or \
             run `cltune sweep --strategy exhaustive` first"
        );
        output::say("warning", message);
    }
    Ok(text)
}

/// Refuses to overwrite a command's own inputs, or results that exist nowhere else.
pub(super) fn refuse_loss(target: &Path, inputs: &[&Path], profile: &Profile) -> Result<()> {
    let Some(existing) = target.canonicalize().ok().filter(|existing| existing.is_file()) else {
        return Ok(());
    };
    let spec = &profile.own.spec;
    // Flattening has put the name of each source and header into a `#line`.
    let lines = spec.bundle.source.lines().filter(|line| line.starts_with("#line "));
    let sources =
        lines.filter_map(|line| Some(spec.folder.as_ref()?.join(line.split('"').nth(1)?)));
    let mut inputs = inputs.iter().map(PathBuf::from).chain(sources);
    if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return refuse(target, "it is the store or the spec, or a source that the spec names");
    }
    match lost_winner(target, profile) {
        Some(lost) => refuse(
            target,
            &format!(
                "its winner for {} on {} is not in the store; `cltune import` it first, or delete it",
                lost.problem, lost.device
            ),
        ),
        None => Ok(()),
    }
}

/// A winner that `target` holds for the same version of the kernel, and `profile` lacks.
fn lost_winner(target: &Path, profile: &Profile) -> Option<Arc<Winner>> {
    let old = target.is_file().then(|| Profile::from_file(target).ok())??;
    let mut winners = old.own.winners.iter().filter(|_| old.own.spec.hash == profile.own.spec.hash);
    winners.find(|winner| !has_winner(profile, winner)).cloned()
}

fn has_winner(profile: &Profile, winner: &Winner) -> bool {
    profile.own.winners.binary_search_by(|kept| kept.key().cmp(&winner.key())).is_ok()
}

/// Refuses any store, spec or profile, also where this command does not know of it.
fn refuse_other_kinds(target: &Path, format: Format, spec: &Spec) -> Result<()> {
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
    let kind = if start.starts_with("SQLite format 3") {
        "a database"
    } else if is_named("toml") || start.contains("\"ConfigurationSpace\"") {
        "a spec"
    } else if is_named("cl") || (is_named("h") && format != Format::Header) {
        "a source file"
    } else if start.contains("\"cltune-profile\"") && !is_older_export() {
        "a profile, whose winners would be lost"
    } else {
        return Ok(());
    };
    refuse(target, &format!("it is {kind}"))
}

fn refuse(target: &Path, why: &str) -> Result<()> {
    Err(ErrorKind::Argument.error(format!("{} is not overwritten: {why}", target.display())))
}
