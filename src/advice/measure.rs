//! Sweeps a kernel, and then measures all else that the advice rests on.

use super::by_size::{Rivals, SizeWinner, time_sizes};
use super::host::{Host, HostTimes};
use super::limit::{Limit, Work};
use super::payoff::Payoff;
use super::sizes::SizeSeries;
use super::{Advice, HostKind, Measured, SizeTimes, Step, Swept, effects, warnings};
use crate::error::{ErrorKind, Result};
use crate::profile::shipped::shipped;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::store::Store;
use crate::sweep::{ProblemSet, SweepResult, Tuner};
use crate::trial::Outcome;
use crate::trial::bench::Bench;
use crate::trial::bench::DataSet;
use crate::worker::bench::DeviceBench;
use crate::worker::memory::data_bytes;
use std::sync::Arc;

/// Gives `on_advice` the advice for each problem on each device, as it is ready. A sweep that has no
/// winner gives none.
pub(crate) fn advise(
    tuner: &Tuner<'_>,
    spec: &Arc<Spec>,
    (selectors, problems): (&[String], &ProblemSet),
    on_step: &dyn Fn(Step<'_>),
    on_advice: &mut dyn FnMut(&Advice<'_>) -> Result<()>,
) -> Result<()> {
    let (asked, devices) = (problems.for_one(spec)?, tuner.devices(selectors)?);
    let mut cases = Vec::new();
    for asked in &asked {
        for attached in &devices {
            cases.push((
                asked,
                attached,
                SizeSeries::new(spec, &attached.device, asked).measurable(),
            ));
        }
    }
    let jobs =
        tuner.prepare(cases.iter().map(|(_, attached, problem)| (spec, *attached, problem)))?;
    let (store, host) = (tuner.open_store()?, Host::new(spec, tuner.cancel().clone())?);
    for ((asked, ..), mut job) in cases.iter().zip(jobs) {
        let mut bench = tuner.bench(spec, job.attached);
        let result = tuner.run(&store, &mut bench, &mut job)?;
        let Some(winner) = result.winner() else { continue };
        let swept = Swept {
            asked,
            result: &result,
            space: &job.space,
            winner,
            other_winners: &other_winners(&store, &result)?,
        };
        let advice = measure(bench, &host, &swept, on_step)?;
        store.add_ceilings(&result.device, &advice.ceilings)?;
        on_advice(&advice)?;
    }
    Ok(())
}

/// On this device, for the smallest and the largest size that the store or cltune knows.
fn other_winners(store: &Store, result: &SweepResult) -> Result<Vec<Config>> {
    let (own, shipped) = (store.profile(result.spec.clone())?, shipped(&result.spec));
    let all = [&own].into_iter().chain(&shipped).flat_map(|profile| &profile.own.winners);
    let fitting = all.filter(|winner| {
        winner.device == result.device.id && winner.problem.types == result.problem.types
    });
    let ends = [
        fitting.clone().min_by_key(|winner| &winner.problem),
        fitting.max_by_key(|winner| &winner.problem),
    ];
    Ok(ends.into_iter().flatten().map(|winner| winner.config.clone()).collect())
}

/// It takes the bench, which must be closed before the host is timed.
fn measure<'a>(
    mut bench: DeviceBench<'_>,
    host: &Host,
    swept: &Swept<'a, '_>,
    on_step: &dyn Fn(Step<'_>),
) -> Result<Advice<'a>> {
    let (mut scope, device) = (swept.space.scope(), &bench.attached.device);
    let (spec, problem, evidence) = (scope.spec, scope.problem, &swept.winner.evidence);

    on_step(Step::Transfers);
    let own_winner = measure_winner(&mut bench, swept.winner)?;
    let baseline = match evidence.speedup {
        _ if own_winner.config == swept.result.baseline => Some(own_winner.clone()),
        Some(speedup) => {
            let time_ns = own_winner.time_ns * speedup;
            measure_config(&mut bench, problem, &swept.result.baseline, time_ns)?.done()
        }
        None => None,
    };
    let rewritten = swept.result.rewritten();
    let (winner, rivals) = match rewritten {
        Some(rewritten) => {
            bench.switch_to(&rewritten.spec);
            (
                measure_winner(&mut bench, &rewritten.winner)?,
                Rivals::of_rewritten(swept, rewritten)?,
            )
        }
        None => (own_winner.clone(), Rivals::of_own(swept)),
    };

    let size_winners = time_sizes(&mut bench, problem, &winner, &rivals, on_step)?;
    let own_size = size_winners.partition_point(|size_winner| size_winner.problem < *problem);
    on_step(Step::Ceilings);
    let ceilings = bench.ceilings()?;
    let bytes = data_bytes(&winner.plan);
    let at_size = (!problem.cold_cache && bytes < device.beyond_caches())
        .then(|| bench.streams(bytes))
        .transpose()?;
    drop(bench);

    let mut by_size = Vec::new();
    for SizeWinner { problem, config, trip } in size_winners {
        on_step(Step::Host(&problem));
        // A rewritten kernel does the work of the user's own.
        let config = if rewritten.is_some() { &swept.result.baseline } else { &config };
        let mut scope = Scope::new(spec, &problem, Some(device))?;
        let plan = scope.plan(config).map_err(|fault| spec.show(&fault))?;
        let host = host.time(&plan, &problem, &Work::new(scope.work(config), &plan))?;
        by_size.push(SizeTimes {
            problem,
            resident_ns: trip.resident_ns,
            with_transfers_ns: trip.with_transfers_ns,
            host,
        });
    }

    let limit = Limit::new(
        &winner,
        Work::new(scope.work(&own_winner.config), &winner.plan),
        &ceilings,
        at_size.as_ref(),
    );
    Ok(Advice {
        result: swept.result,
        asked: swept.asked,
        host: HostKind { threads: host.threads, runs_the_kernel: host.runs_the_kernel() },
        effects: effects::of(&mut scope, &swept.result.trials),
        warnings: warnings::all(swept, device, &limit, &winner, baseline.as_ref()),
        against_serial: Payoff::new(&by_size, own_size, |host| host.serial_ns),
        against_threaded: Payoff::new(&by_size, own_size, HostTimes::best_ns),
        ceilings,
        limit,
        winner,
        own_winner,
        baseline,
        by_size,
        own_size,
    })
}

fn measure_winner(bench: &mut DeviceBench<'_>, winner: &Winner) -> Result<Measured> {
    let Winner { problem, config, evidence, .. } = winner;
    let measured = measure_config(bench, problem, config, evidence.time_ns as f64)?.into_result();
    measured.map_err(|failure| {
        ErrorKind::NotFound.error(format!("the winner no longer runs: {failure}"))
    })
}

/// `config` is one of the bench's spec, and `time_ns` is from its race.
fn measure_config(
    bench: &mut DeviceBench<'_>,
    problem: &Problem,
    config: &Config,
    time_ns: f64,
) -> Result<Outcome<Measured>> {
    let spec = bench.spec.clone();
    let reference = bench.load(problem, &DataSet::default())?;
    if !reference.is_loaded() {
        return Err(ErrorKind::NotFound.error(reference.describe(&spec)));
    }
    let mut scope = Scope::new(&spec, problem, Some(&bench.attached.device))?;
    let plan = scope.plan(config).map_err(|fault| spec.show(&fault))?;
    let trip = bench.round_trip(config)?.into_result();
    Ok(trip.map(|trip| Measured { config: config.clone(), plan, time_ns, trip }).into())
}
