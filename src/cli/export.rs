//! `cltune export`

use super::choice::KernelChoice;
use super::filter::FilterOptions;
use super::output::{self, units};
use super::{Common, Found};
use crate::capture::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::trials::{csv, kernel_tuner, t4};
use crate::formats::{Format, header, overwrite, source};
use crate::query::{Filter, OneSweep};
use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::store::{Store, StoredSweep};
use crate::trial::Trial;
use serde_json::json;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Write a kernel's winners to a file that you can ship, or its trials for other tools
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name, or the path of a spec, a .cl file or a recording's folder
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    #[command(flatten)]
    choice: KernelChoice,
    #[arg(long, value_enum, default_value = "profile")]
    format: Format,
    #[command(flatten)]
    filter: FilterOptions,
    /// The file to write, or - for standard output; for a recording's profiles, a folder
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl clap::ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Format] {
        &[
            Format::Profile,
            Format::Header,
            Format::Source,
            Format::T4,
            Format::KernelTuner,
            Format::Csv,
        ]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        let (name, help) = match self {
            Format::Profile => (
                "profile",
                "JSON with the spec, its source and the winners, for the loader and for `cltune import`",
            ),
            Format::Header => {
                ("header", "The winners as one C and C++ header, for programs that link nothing")
            }
            Format::Source => (
                "source",
                "The winner for one device and problem, as a kernel with its launch sizes in a comment",
            ),
            Format::T4 => ("t4", "The trials of one device and problem, as T4 results"),
            Format::KernelTuner => (
                "kernel-tuner",
                "The trials of one device and problem, as a cache file for Kernel Tuner",
            ),
            Format::Csv => ("csv", "Every trial as one row, for spreadsheets"),
        };
        Some(clap::builder::PossibleValue::new(name).help(help))
    }
}

struct Export {
    text: String,
    count: usize,
    /// What was counted.
    noun: &'static str,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let store = common.read_store()?;
    if args.format == Format::Profile && Recording::is_in(&args.kernel) {
        return export_program(args, &store, common);
    }
    let named = args.choice.spec(&args.kernel, common)?;
    let (spec, Export { text, count, noun }) =
        Filter::latest_version(&store, &named, |spec| export(args, &args.output, &store, spec))?;
    if spec.hash != named.hash {
        let note =
            "these results are for an earlier version of the kernel, and come with its source";
        output::say("note", note);
    } else if store.served_profile(named)?.earlier.iter().any(|old| !old.winners.is_empty()) {
        let note = "an earlier version of the kernel has winners too; --device and --size choose them where this version has none";
        output::say("note", note);
    }
    if args.output == Path::new("-") {
        output::print(text.trim_end_matches('\n'))?;
        return Ok(Found::Everything);
    }
    write(args, &args.output, &store, &spec, &text)?;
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

/// A profile for each of a recording's specs that has a winner, in a folder.
fn export_program(args: &Args, store: &Store, common: &Common) -> Result<Found> {
    let (folder, mut winners) = (&args.output, 0);
    let refuse = |why: &dyn Display| {
        let folder = folder.display();
        ErrorKind::Argument
            .error(format!("cannot make the folder {folder} for a recording's profiles: {why}"))
    };
    if folder == Path::new("-") || Recording::is_in(folder) {
        return Err(refuse(&"name a new one"));
    }
    for spec in args.choice.specs(&[&args.kernel], common)? {
        // Another program may have a kernel of the same name there.
        let program = spec.recorded.as_deref().unwrap_or_default();
        let file = folder.join(format!("{}-{program:.8}.json", spec.name.replace('/', "_")));
        match export(args, &file, store, &spec) {
            Err(why) if why.kind() == ErrorKind::NotFound => {}
            exported => {
                let Export { text, count, .. } = exported?;
                std::fs::create_dir_all(folder).map_err(|why| refuse(&why))?;
                write(args, &file, store, &spec, &text)?;
                winners += count;
            }
        }
    }
    let (recording, file) = (args.kernel.to_string_lossy(), folder.to_string_lossy());
    match common.json {
        _ if winners == 0 => {
            return Err(ErrorKind::NotFound
                .error(format!("{recording} has no winners yet; run `cltune sweep {recording}`")));
        }
        true => {
            output::print_json(&json!({ "kernel": recording, "file": file, "winners": winners }))?
        }
        false => output::print(format_args!(
            "wrote {} to {file}",
            units::count(winners as u64, "winner")
        ))?,
    }
    Ok(Found::Everything)
}

fn write(args: &Args, file: &Path, store: &Store, spec: &Arc<Spec>, text: &str) -> Result<()> {
    let stored = store.profile(spec.clone())?;
    overwrite::refuse_loss(file, &[store.path(), &args.kernel], store, &stored)?;
    overwrite::refuse_for_export(file, args.format, spec)?;
    output::write_file(file, text)
}

fn export(args: &Args, file: &Path, store: &Store, spec: &Arc<Spec>) -> Result<Export> {
    let filter = args.filter.filter();
    Ok(match args.format {
        Format::Profile | Format::Header => {
            let profile = filter.profile(store, spec)?;
            if file != Path::new("-") {
                overwrite::refuse_narrowing(file, &profile, &store.profile(spec.clone())?)?;
            }
            let text = match args.format {
                Format::Header => header::write(&profile)?,
                _ => profile
                    .to_json()
                    .map_err(|error| ErrorKind::Profile.error(error.to_string()))?,
            };
            Export { text, count: profile.own.winners.len(), noun: "winner" }
        }
        Format::Source => {
            let profile = filter.profile(store, spec)?;
            let winners = filter.sole_winners(&profile)?;
            let sole = winners.first().filter(|_| winners.len() == 1);
            let Some((winner, device)) = sole.and_then(|it| Some((it, profile.device_of(it)?)))
            else {
                return Err(ambiguity(
                    winners.iter().map(|it| options_for(&it.device, &it.problem)),
                ));
            };
            Export { text: source::write(spec, device, winner)?, count: 1, noun: "winner" }
        }
        Format::T4 | Format::KernelTuner => {
            let (sweep, trials) = chosen(filter.one_sweep(store, spec)?)?;
            let text = match args.format {
                Format::T4 => t4::write(spec, &sweep, &trials),
                _ => cache(spec, &sweep, &trials)?,
            };
            Export { text, count: trials.len(), noun: "trial" }
        }
        Format::Csv => {
            let listed = filter.trials(store, spec)?;
            let count = listed.iter().map(|(_, trials)| trials.len()).sum();
            Export { text: csv::write(spec, &listed)?, count, noun: "trial" }
        }
    })
}

fn chosen(found: OneSweep) -> Result<(StoredSweep, Vec<Trial>)> {
    match found {
        OneSweep::Only(sweep, trials) => Ok((sweep, trials)),
        OneSweep::Preferred(sweep, trials) => {
            let (options, driver) =
                (options_for(&sweep.device.id, &sweep.problem), &sweep.device.driver);
            output::say(
                "note",
                format_args!("of several sweeps, this is {options}, driver {driver}"),
            );
            Ok((sweep, trials))
        }
        OneSweep::Ambiguous(sweeps) => {
            Err(ambiguity(sweeps.iter().map(|it| options_for(&it.device.id, &it.problem))))
        }
    }
}

fn ambiguity(choices: impl Iterator<Item = String>) -> Error {
    let choices = Vec::from_iter(choices.collect::<BTreeSet<_>>()).join("\n  ");
    let message = format!("this format holds one device and problem; choose one:\n  {choices}");
    ErrorKind::Argument.error(message)
}

fn options_for(device: &str, problem: &Problem) -> String {
    let sizes: Vec<_> = problem.sizes.iter().map(|(name, size)| format!("{name}={size}")).collect();
    let mut options = vec![format!("--device {device}")];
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
