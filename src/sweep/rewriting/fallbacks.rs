//! What a recorded launch needs beside its rewritten winner.
//!
//! A winner may be made for the recorded integers. With others it is right but slow, so the same shape
//! is verified and timed without those assumptions.

use crate::compiler::rewrite::Rewriting;
use crate::error::Result;
use crate::profile::changes::Fallback;
use crate::profile::winner::Rewritten;
use crate::race::stats::median;
use crate::spec::config::Config;
use crate::spec::plan::Plan;
use crate::spec::scope::Scope;
use crate::trial::bench::{Bench, DataSet};
use crate::worker::bench::DeviceBench;

const ROUNDS: usize = 7;

/// The bench has the rewritten spec. Gives the binaries of the winner and of its fallbacks.
pub(super) fn add(
    bench: &mut DeviceBench<'_>,
    rewriting: &Rewriting,
    Rewritten { winner, gain, .. }: &mut Rewritten,
) -> Result<Vec<(Plan, Vec<u8>)>> {
    let mut scope = Scope::new(&rewriting.spec, &winner.problem, Some(&bench.attached.device))?;
    let all = [winner.config.clone()].into_iter().chain(rewriting.generalised(&winner.config));
    let mut planned = Vec::from_iter(all.filter_map(|it| Some((scope.plan(&it).ok()?, it))));
    planned.dedup_by_key(|(plan, _)| plan.source());
    let mut binaries = Vec::new();
    if !bench.load(&winner.problem, &DataSet::default())?.is_loaded() {
        return Ok(binaries);
    }
    for (plan, config) in planned {
        if bench.verify(&config)?.done().is_none() {
            continue;
        }
        gain.is_exact = Some(bench.is_exact()? && gain.is_exact != Some(false));
        if config != winner.config {
            let speedup =
                speed_beside(bench, &config, &winner.config)?.zip(winner.evidence.speedup);
            let Some((share, whole)) = speedup else { continue };
            gain.fallbacks.push(Fallback { config: config.clone(), speedup: share * whole });
        }
        binaries.extend(bench.binary(&config)?.map(|binary| (plan, binary)));
    }
    Ok(binaries)
}

/// The other's time divided by its own, from runs in turn.
fn speed_beside(bench: &mut DeviceBench<'_>, own: &Config, other: &Config) -> Result<Option<f64>> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (times, config) in times.iter_mut().zip([own, other]) {
            let Some(time) = bench.time(config)?.done() else { return Ok(None) };
            times.extend(time);
        }
    }
    Ok(median(&times[0])
        .zip(median(&times[1]))
        .map(|(own, other)| other as f64 / own.max(1) as f64))
}
