//! `cltune calibrate`

use crate::cli::{Found, output};
use crate::error::Result;
use crate::race::noise::Noise;
use crate::sweep::calibration::{Layout, rates};

/// Measure the verdict's error rates on simulated noise, as a Markdown table
#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// For each noise model and layout
    #[arg(long, default_value_t = 2000)]
    sweeps: u64,
}

pub(super) fn run(args: &Args) -> Result<Found> {
    output::print(
        "| noise | misled | equal config replaces baseline | 10% faster wins | confident | time covered | speed-up covered |",
    )?;
    output::print("| --- | --- | --- | --- | --- | --- | --- |")?;
    let share = |rate: f64| format!("{:.1}", 100.0 * rate);
    let beside_others = |[own, mean, minimum]: [f64; 3]| {
        format!("**{}** / {} / {}", share(own), share(mean), share(minimum))
    };
    for noise in Noise::ALL {
        let close = rates(noise, Layout::Close, args.sweeps)?;
        let equal = rates(noise, Layout::Equal, args.sweeps)?;
        let ahead = rates(noise, Layout::OneAhead, args.sweeps)?;
        let cells = [
            noise.name().into(),
            beside_others([0, 1, 2].map(|method| close.misled[method].max(ahead.misled[method]))),
            beside_others(equal.replaced_baseline),
            beside_others(ahead.found_best),
            share(close.confident.min(equal.confident).min(ahead.confident)),
            if noise.is_stationary() {
                share(close.time_covered.min(equal.time_covered).min(ahead.time_covered))
            } else {
                "-".into()
            },
            share(close.speedup_covered.min(equal.speedup_covered).min(ahead.speedup_covered)),
        ];
        output::print(format_args!("| {} |", cells.join(" | ")))?;
    }
    Ok(Found::Everything)
}
