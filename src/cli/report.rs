//! `cltune report`

use super::output::{self, units};
use super::trials::Filter;
use super::{Common, Found, Outcome, overwrite, select};
use crate::error::{ErrorKind, Result};
use crate::report::{self, Kernel, Totals};
use crate::spec::Spec;
use crate::store::Store;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Write one web page with the winners, charts of each sweep, and the failures
///
/// The page is a single file that needs no network and runs no script.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Kernels' names or specs' paths [default: everything in the store]
    #[arg(value_name = "KERNEL|SPEC")]
    kernels: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let store_path = common.store_path()?;
    let store = Store::open_to_read(&store_path)?;
    let specs = specs(&args.kernels, &store, common)?;
    args.filter.problems.for_each_of(&specs.iter().map(Arc::as_ref).collect::<Vec<_>>())?;
    let mut sweeps = specs.iter().map(|spec| store.sweeps(spec)).collect::<Result<Vec<_>>>()?;
    let is_any_swept = sweeps.iter().any(|sweeps| !sweeps.is_empty());
    args.filter.narrow(&mut sweeps)?;
    let kernels =
        specs.into_iter().zip(sweeps).map(|(spec, sweeps)| Kernel::read(&store, spec, sweeps));
    let kernels = kernels.collect::<Result<Vec<_>>>()?;
    let (kernels, absent): (Vec<_>, Vec<_>) =
        kernels.into_iter().partition(|kernel| !kernel.is_empty());
    if kernels.is_empty() {
        let what = match &absent[..] {
            _ if is_any_swept => "no results for these devices and problems".into(),
            [only] => format!("no results for this version of `{}`", only.profile.name()),
            _ => "no results to report".into(),
        };
        let message = format!("{} has {what}; run `cltune sweep`", store_path.display());
        return Err(ErrorKind::NotFound.error(message).into());
    }
    for kernel in absent.iter().filter(|_| !args.kernels.is_empty()) {
        let name = kernel.profile.name();
        output::say("warning", format_args!("this version of `{name}` has no such results"));
    }

    let page = report::write(&kernels);
    if args.output == Path::new("-") {
        output::print(page.trim_end())?;
        return Ok(Found::Everything);
    }
    let inputs: Vec<&Path> = args.kernels.iter().chain([&store_path]).map(AsRef::as_ref).collect();
    for kernel in kernels.iter().chain(&absent) {
        overwrite::refuse_loss(&args.output, &inputs, &kernel.profile)?;
    }
    overwrite::refuse_for_report(&args.output)?;
    output::write_file(&args.output, &page)?;
    let Totals { sweeps, winners, trials, .. } = Totals::of(&kernels);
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
            units::count(kernels.len() as u64, "kernel"),
            args.output.display()
        ))?,
    }
    Ok(Found::Everything)
}

fn specs(named: &[PathBuf], store: &Store, common: &Common) -> Result<Vec<Arc<Spec>>> {
    let mut specs: Vec<Arc<Spec>> = Vec::new();
    for argument in named {
        let spec = select::spec(argument, common)?;
        if !specs.iter().any(|known| (&known.name, &known.hash) == (&spec.name, &spec.hash)) {
            specs.push(spec);
        }
    }
    if named.is_empty() {
        for stored in store.specs()? {
            match stored {
                Ok(spec) => specs.push(Arc::new(spec)),
                Err(error) => output::say("warning", format_args!("a kernel is left out: {error}")),
            }
        }
    }
    Ok(specs)
}
