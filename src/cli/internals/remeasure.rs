//! `cltune remeasure`

use crate::cli::options::ProblemOptions;
use crate::cli::{Common, Found, Outcome, output, select};
use crate::error::ErrorKind;
use crate::race::stats::median;
use crate::spec::config::Config;
use crate::trial::Rng;
use crate::trial::bench::Bench;
use crate::worker::Timeouts;
use crate::worker::bench::DeviceBench;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use std::path::PathBuf;

/// Time the given configs together, in shuffled rounds, and print their medians as JSON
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

pub(super) fn run(args: &Args, common: &Common) -> Outcome {
    let spec = select::spec(&args.kernel, common)?;
    let attached = select::attached(args.device.as_slice())?.swap_remove(0);
    let problem = args.problem.for_one(&spec)?.swap_remove(0);
    let mut bench = DeviceBench::new(spec, &attached, Timeouts::default(), || {});
    bench.load(&problem, 0)?.map_err(|no_answer| ErrorKind::NotFound.error(no_answer.why))?;

    let mut samples = vec![Vec::new(); args.configs.len()];
    let mut order: Vec<usize> = (0..args.configs.len()).collect();
    let mut rng = Rng::seed_from_u64(0);
    for _ in 0..args.rounds {
        order.shuffle(&mut rng);
        for &index in &order {
            let reading = bench.time(&args.configs[index])?;
            samples[index]
                .extend(reading.map_err(|failure| ErrorKind::NotFound.error(failure.to_string()))?);
        }
    }
    output::print_json(
        &serde_json::json!({ "time_ns": samples.iter().map(|samples| median(samples)).collect::<Vec<_>>() }),
    )?;
    Ok(Found::Everything)
}
