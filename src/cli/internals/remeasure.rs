//! `cltune remeasure`

use crate::cli::console::Console;
use crate::cli::options::ProblemOptions;
use crate::cli::{Common, Found, output};
use crate::error::{ErrorKind, Result};
use crate::race::stats::median;
use crate::spec::config::Config;
use crate::sweep::{Settings, Tuner};
use crate::trial::Rng;
use crate::trial::bench::Bench;
use crate::trial::bench::DataSet;
use crate::worker::Cancel;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use std::path::PathBuf;

/// Time the given configs together, in shuffled rounds, and print their medians and samples as JSON
#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    kernel: PathBuf,
    /// Each a JSON object
    #[arg(value_parser = |text: &str| serde_json::from_str::<Config>(text))]
    configs: Vec<Config>,
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    problem: ProblemOptions,
    #[arg(long, default_value_t = 300)]
    rounds: u32,
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let spec = common.spec(&args.kernel)?;
    let console = Console::new(false, &|_| Ok(()));
    let tuner = Tuner::new(Settings::default(), &console, Cancel::default());
    let attached = tuner.devices(args.device.as_slice())?.swap_remove(0);
    let problem = args.problem.set().for_one(&spec)?.swap_remove(0);
    let mut bench = tuner.bench(&spec, &attached);
    let reference = bench.load(&problem, &DataSet::default())?;
    if !reference.is_loaded() {
        return Err(ErrorKind::NotFound.error(reference.describe(&spec)));
    }

    let mut samples = vec![Vec::new(); args.configs.len()];
    let mut order: Vec<usize> = (0..args.configs.len()).collect();
    let mut rng = Rng::seed_from_u64(0);
    for _ in 0..args.rounds {
        order.shuffle(&mut rng);
        for &index in &order {
            let reading = bench.time(&args.configs[index])?.into_result();
            samples[index]
                .extend(reading.map_err(|failure| ErrorKind::NotFound.error(failure.to_string()))?);
        }
    }
    let medians: Vec<_> = samples.iter().map(|samples| median(samples)).collect();
    output::print_json(&serde_json::json!({ "time_ns": medians, "samples_ns": samples }))?;
    Ok(Found::Everything)
}
