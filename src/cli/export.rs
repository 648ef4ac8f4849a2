//! `cltune export`

use super::output::{self, units};
use super::overwrite::{has_winner, lost_winner, refuse, refuse_for_export, refuse_loss};
use super::trials::{self, Filter};
use super::{Common, Found, Outcome, select};
use crate::error::{ErrorKind, Result};
use crate::formats::header;
use crate::formats::trials::{csv, kernel_tuner, t4};
use crate::profile::Profile;
use crate::search::Domain;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::scope::Scope;
use crate::store::{Store, StoredSweep};
use crate::trial::Trial;
use crate::trial::bench::Stop;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
pub(super) enum Format {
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
    refuse_for_export(&args.output, args.format, &spec)?;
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
fn part_of(stored: &Profile, sweeps: &[StoredSweep], store_path: &Path) -> Result<Profile> {
    let winners = stored.own.winners.iter().filter_map(|winner| {
        let device = stored.device_of(winner)?;
        let is_its =
            |sweep: &StoredSweep| sweep.device.id == device.id && sweep.problem == winner.problem;
        sweeps.iter().any(is_its).then(|| (device.clone(), winner.clone()))
    });
    let (devices, winners): (Vec<_>, Vec<_>) = winners.unzip();
    if winners.is_empty() {
        let which =
            if stored.own.winners.is_empty() { "" } else { " for these devices and problems" };
        let shipped = crate::profile::shipped::shipped(&stored.own.spec)
            .map_or("", |_| ", or take the shipped winners from tuning-profiles/");
        return Err(ErrorKind::NotFound.error(format!(
            "this version of `{}` has no winner{which} in {}; run `cltune sweep`{shipped}",
            stored.name(),
            store_path.display()
        )));
    }
    Ok(Profile::new(stored.own.spec.clone(), devices, winners))
}

/// The only sweep that matches, or on the only device the one that `sweep` would take these options for.
fn one_sweep(
    filter: &Filter,
    store: &Store,
    spec: &Spec,
) -> Result<(StoredSweep, Vec<Trial>), Stop> {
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

fn options_for(StoredSweep { device, problem, .. }: &StoredSweep) -> String {
    let sizes: Vec<_> = problem.sizes.iter().map(|(name, size)| format!("{name}={size}")).collect();
    let mut options = vec![format!("--device {}", device.id)];
    options.extend((!sizes.is_empty()).then(|| format!("--size {}", sizes.join(","))));
    options.extend(problem.types.iter().map(|(name, element)| format!("--type {name}={element}")));
    options.extend(problem.cold_cache.then(|| "--cold-cache".into()));
    options.join(" ")
}

/// Kernel Tuner's cache, with a warning if its simulation mode will miss a config.
fn cache(spec: &Arc<Spec>, sweep: &StoredSweep, trials: &[Trial]) -> Result<String> {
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
