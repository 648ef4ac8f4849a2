//! `cltune report`

use super::choice::KernelChoice;
use super::filter::FilterOptions;
use super::output::{self, units};
use super::{Common, Found};
use crate::capture::{self, Gains, Recording};
use crate::error::Result;
use crate::formats::overwrite;
use crate::report::{self, Contents, Totals};
use crate::spec::Spec;
use crate::store::Store;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Write one web page with the winners, charts of each sweep, and the failures
///
/// The page is a single file that needs no network and runs no script.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Kernels' names, or the paths of specs, .cl files or recordings [default: everything in the store]
    #[arg(value_name = "KERNEL|SPEC")]
    kernels: Vec<PathBuf>,
    #[command(flatten)]
    choice: KernelChoice,
    #[command(flatten)]
    filter: FilterOptions,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let store = common.read_store()?;
    let specs = specs(args, &store, common)?;
    let Contents { kernels, absent } = Contents::read(&store, specs, &args.filter.filter())?;
    for name in absent.iter().map(|kernel| kernel.profile.name()) {
        if !args.kernels.is_empty() {
            output::say("warning", format_args!("this version of `{name}` has no such results"));
        }
    }

    let page = report::write(&programs(args, &store), &kernels);
    if args.output == Path::new("-") {
        output::print(page.trim_end())?;
        return Ok(Found::Everything);
    }
    let inputs: Vec<&Path> = args.kernels.iter().map(AsRef::as_ref).chain([store.path()]).collect();
    for kernel in kernels.iter().chain(&absent) {
        overwrite::refuse_loss(&args.output, &inputs, &store, &kernel.profile)?;
    }
    report::refuse_other_files(&args.output)?;
    output::write_file(&args.output, &page)?;
    let Totals { kernels: names, sweeps, winners, trials, .. } = Totals::of(&kernels);
    match common.json {
        true => output::print_json(&json!({
            "file": args.output.to_string_lossy(),
            "bytes": page.len(),
            "kernels": kernels.iter().map(|kernel| kernel.profile.name()).collect::<Vec<_>>(),
            "sweeps": sweeps,
            "winners": winners,
            "trials": trials,
        }))?,
        false => output::print(format_args!(
            "wrote {} and {} of {} to {}",
            units::count(winners as u64, "winner"),
            units::count(trials as u64, "trial"),
            units::count(names as u64, "kernel"),
            args.output.display()
        ))?,
    }
    Ok(Found::Everything)
}

/// The recordings that the arguments are or lie in. With no argument, those of `cltune tune`.
fn programs(args: &Args, store: &Store) -> Vec<(Recording, Gains)> {
    let around = |path: &PathBuf| {
        let holder = path.parent().filter(|_| path.is_file());
        [Some(&**path), holder]
            .into_iter()
            .flatten()
            .find(|it| Recording::is_in(it))
            .map(PathBuf::from)
    };
    let folders: BTreeSet<PathBuf> = match args.kernels.is_empty() {
        true => capture::stored_folders(store.path()).into_iter().collect(),
        false => args.kernels.iter().filter_map(around).collect(),
    };
    let program = |folder: &PathBuf| {
        let recording = Recording::read(folder)?;
        Gains::new(&recording, store, &BTreeMap::new()).map(|gains| (recording, gains))
    };
    let warn = |why: &_| output::say("warning", format_args!("a program is left out: {why}"));
    folders.iter().filter_map(|folder| program(folder).inspect_err(warn).ok()).collect()
}

fn specs(args: &Args, store: &Store, common: &Common) -> Result<Vec<Arc<Spec>>> {
    if !args.kernels.is_empty() {
        return args.choice.specs(&args.kernels, common);
    }
    let warn = |error: &_| output::say("warning", format_args!("a kernel is left out: {error}"));
    let bundles = store.bundles()?;
    let readable =
        bundles.iter().filter_map(|bundle| Spec::from_bundle(bundle).inspect_err(warn).ok());
    args.choice.among(readable.map(Arc::new).collect())
}
