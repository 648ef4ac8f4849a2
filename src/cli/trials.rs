//! `cltune trials`

use super::choice::KernelChoice;
use super::filter::FilterOptions;
use super::output::{self, units};
use super::{Common, Found};
use crate::error::{ErrorKind, Result};
use crate::formats::subject::with_subject;
use crate::query::Filter;
use crate::spec::Spec;
use crate::store::StoredSweep;
use crate::trial::Trial;
use crate::wording;
use serde_json::json;
use std::path::PathBuf;

/// List every config of your own source that has been tried, fastest first, with why it failed if it did
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name, or the path of a spec or a .cl file
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    #[command(flatten)]
    choice: KernelChoice,
    #[command(flatten)]
    filter: FilterOptions,
    /// Print each failure's whole log
    #[arg(long, short)]
    verbose: bool,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let (spec, store, filter) =
        (args.choice.spec(&args.kernel, common)?, common.read_store()?, args.filter.filter());
    let found = Filter::latest_version(&store, &spec, |spec| filter.trials(&store, spec));
    if common.json && found.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        output::print_json(&json!({ "kernel": spec.name, "trials": [] }))?;
    }
    let (spec, listed) = found?;
    if common.json {
        let trials =
            listed.iter().flat_map(|(sweep, trials)| trials.iter().map(|trial| json(sweep, trial)));
        output::print_json(&json!({ "kernel": spec.name, "trials": trials.collect::<Vec<_>>() }))?;
    } else {
        let tables = listed.iter().map(|(sweep, trials)| text(&spec, sweep, trials, args.verbose));
        output::print(tables.collect::<Vec<_>>().join("\n\n"))?;
    }
    Ok(Found::Everything)
}

fn json(sweep: &StoredSweep, trial: &Trial) -> serde_json::Value {
    with_subject(
        &sweep.device,
        &sweep.problem,
        json!({
            "config": trial.config,
            "outcome": trial.outcome(),
            "detail": trial.result.as_ref().err().map(output::detail),
            "time_ns": trial.estimate_ns(),
            "samples_ns": trial.result.as_ref().ok().map(|timing| &timing.samples_ns),
        }),
    )
}

fn text(spec: &Spec, sweep: &StoredSweep, trials: &[Trial], is_verbose: bool) -> String {
    let names = spec.parameters.iter().map(|parameter| parameter.name.as_str());
    let rows = trials.iter().map(|trial| {
        let values = names
            .clone()
            .map(|name| trial.config.get(name).map(ToString::to_string).unwrap_or_default());
        let result = match &trial.result {
            Ok(timing) => units::time(timing.estimate_ns),
            Err(failure) if is_verbose => output::detail(failure),
            Err(failure) => output::gist(&output::detail(failure)).into(),
        };
        values.chain([trial.outcome().into(), result]).collect()
    });
    let title = wording::title(&spec.name, &sweep.problem, &sweep.device);
    let header: Vec<&str> = names.clone().chain(["outcome", "time, or cause"]).collect();
    format!("{title}, driver {}\n{}", sweep.device.driver, output::table(&header, rows))
}
