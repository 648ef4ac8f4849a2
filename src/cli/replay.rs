//! `cltune replay`

use super::output::result::block;
use super::output::{self, units};
use super::{Common, Found, options};
use crate::error::{ErrorKind, Result};
use crate::formats::recording;
use crate::search::domain::Domain;
use crate::search::recording::Recording;
use crate::search::replay::replay;
use crate::search::{Prior, Strategy};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Run the search against a recorded space, to see how near to the optimum it gets
///
/// The search is the one that `sweep` uses, and sees only the results that it asks for.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A Kernel Tuner cache, a T4 file or cltune's own CSV, plain or gzipped
    recording: PathBuf,
    /// How many configs each search may try; one that failed counts
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    evals: u64,
    /// How many searches to run, with the seeds 0, 1, 2 and so on
    #[arg(long, value_name = "K", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    seeds: u64,
    /// The order in which configs are tried
    #[arg(long, default_value = "auto", value_parser = options::strategy())]
    strategy: Strategy,
    /// A recording of the same kernel elsewhere, to start from; repeat it for more
    #[arg(long = "prior", value_name = "RECORDING")]
    priors: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let mut recording = read(&args.recording)?;
    let sources = args.priors.iter().map(|path| match read(path)?.in_terms_of(&recording) {
        shared if shared.is_empty() => Err(ErrorKind::Argument.error(format!(
            "the prior {} has no config in common with the recording",
            path.display()
        ))),
        shared => Ok(shared),
    });
    let prior = Prior::new(sources.collect::<Result<_>>()?);

    let start = Instant::now();
    let replays: Vec<_> = (0..args.seeds)
        .map(|seed| replay(&mut recording, args.strategy, &prior, args.evals, seed))
        .collect();
    let (evaluations, configs) = (replays[0].evaluations, recording.size().configs);
    let proposal_ns = start.elapsed().as_nanos() as u64 / (evaluations * args.seeds);
    let fractions: Vec<f64> = replays.iter().map(|replay| replay.fraction_of_optimum).collect();
    let mean = fractions.iter().sum::<f64>() / fractions.len() as f64;
    if common.json {
        output::print_json(&json!({
            "fraction_of_optimum": mean,
            "by_seed": fractions,
            "evals": evaluations,
            "valid_configs": configs,
            "proposal_ns": proposal_ns,
        }))?;
    } else {
        let worst = fractions.iter().copied().fold(mean, f64::min);
        let rows = [
            (
                "found",
                format!(
                    "{mean:.3} of the optimum's speed, as the mean of {}; the worst gave {worst:.3}",
                    units::count(args.seeds, "seed")
                ),
            ),
            ("tried", format!("{evaluations} of {}", units::count(configs, "config"))),
            ("cost", format!("{} a proposal", units::time(proposal_ns))),
        ];
        output::print(block(&args.recording.display().to_string(), &rows))?;
    }
    Ok(Found::Everything)
}

/// Reads a recording, and warns if it was cut short.
pub(super) fn read(path: &Path) -> Result<Recording> {
    let recording = recording::read(path)?;
    if recording.is_cut_short {
        let whole = units::count(recording.size().configs, "whole config");
        output::say("warning", format_args!("{} was cut short; it has {whole}", path.display()));
    }
    Ok(recording)
}
