//! `cltune trials`

use super::options::ProblemOptions;
use super::output::result::Shown;
use super::output::{self, units};
use super::{Common, Found, Outcome, select};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::subject::with_subject;
use crate::spec::Spec;
use crate::store::{Store, StoredSweep};
use crate::trial::Trial;
use crate::trial::bench::Stop;
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;

/// List every config that has been tried, fastest first, with why it failed if it did
#[derive(clap::Args)]
pub(super) struct Args {
    /// A kernel's name or a spec's path
    #[arg(value_name = "KERNEL|SPEC")]
    kernel: PathBuf,
    #[command(flatten)]
    filter: Filter,
    /// Print each failure's whole log
    #[arg(long, short)]
    verbose: bool,
}

#[derive(clap::Args)]
pub(super) struct Filter {
    /// Only this device: an index, an ID, gpu, cpu, or part of a name
    #[arg(long = "device", value_name = "D")]
    devices: Vec<String>,
    #[command(flatten)]
    pub problems: ProblemOptions,
}

impl Filter {
    /// The stored sweeps of the devices and problems that were asked for.
    pub fn sweeps(&self, store: &Store, spec: &Spec) -> Result<Vec<StoredSweep>, Stop> {
        self.problems.for_one(spec)?;
        let mut sweeps = store.sweeps(spec)?;
        self.narrow(std::slice::from_mut(&mut sweeps)).map(|()| sweeps)
    }

    /// Keeps, in each kernel's sweeps, those that were asked for. A device need only be known to one.
    pub fn narrow(&self, by_kernel: &mut [Vec<StoredSweep>]) -> Result<(), Stop> {
        let ids = select::stored_ids(&self.devices, by_kernel.iter().flatten())?;
        for sweeps in by_kernel {
            sweeps.retain(|sweep| {
                ids.contains(&sweep.device.id) && self.problems.matches(&sweep.problem)
            });
        }
        Ok(())
    }

    /// Those of the sweeps that have trials, with the fastest trial first.
    pub fn trials(
        &self,
        store: &Store,
        spec: &Spec,
    ) -> Result<Vec<(StoredSweep, Vec<Trial>)>, Stop> {
        let mut listed = Vec::new();
        for sweep in self.sweeps(store, spec)? {
            let mut trials = store.trials(sweep.key)?;
            trials.sort_by_key(|trial| {
                trial
                    .result
                    .as_ref()
                    .map(|timing| timing.estimate_ns)
                    .map_err(|failure| failure.kind)
            });
            listed.extend((!trials.is_empty()).then_some((sweep, trials)));
        }
        Ok(listed)
    }
}

pub(super) fn none_of(spec: &Spec) -> Error {
    let name = &spec.name;
    ErrorKind::NotFound
        .error(format!("this version of `{name}` has no such trials; run `cltune sweep`"))
}

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let spec = select::spec(&args.kernel, common)?;
    let listed = args.filter.trials(&Store::open_to_read(&common.store_path()?)?, &spec)?;

    if common.json {
        let trials =
            listed.iter().flat_map(|(sweep, trials)| trials.iter().map(|trial| json(sweep, trial)));
        output::print_json(&json!({ "kernel": spec.name, "trials": trials.collect::<Vec<_>>() }))?;
    }
    if listed.is_empty() {
        return Err(none_of(&spec).into());
    }
    if !common.json {
        output::print(
            listed
                .iter()
                .map(|(sweep, trials)| text(&spec, sweep, trials, args.verbose))
                .collect::<Vec<_>>()
                .join("\n\n"),
        )?;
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
            "detail": trial.result.as_ref().err().map(|failure| &failure.detail),
            "time_ns": trial.estimate_ns(),
            "samples_ns": trial.result.as_ref().ok().map(|timing| &timing.samples_ns),
        }),
    )
}

fn text(spec: &Arc<Spec>, sweep: &StoredSweep, trials: &[Trial], is_verbose: bool) -> String {
    let names = spec.parameters.iter().map(|parameter| parameter.name.as_str());
    let rows = trials.iter().map(|trial| {
        let values = names
            .clone()
            .map(|name| trial.config.get(name).map(ToString::to_string).unwrap_or_default());
        let result = match &trial.result {
            Ok(timing) => units::time(timing.estimate_ns),
            Err(failure) if is_verbose => failure.detail.clone(),
            Err(failure) => output::gist(&failure.detail).into(),
        };
        values.chain([trial.outcome().into(), result]).collect()
    });
    let title =
        Shown { spec, device: &sweep.device, problem: &sweep.problem, config: None, winner: None }
            .title();
    let header: Vec<&str> = names.clone().chain(["outcome", "time, or cause"]).collect();
    format!("{title}, driver {}\n{}", sweep.device.driver, output::table(&header, rows))
}
