//! Why a kernel takes the time that it does, and whether the device is worth it.

mod effects;
mod host;
mod limit;
mod payoff;
mod sizes;
mod warnings;

pub(crate) use host::Host;
pub(crate) use limit::{Limit, Limiter};
pub(crate) use payoff::{LEAD, Payoff};
pub(crate) use sizes::Ladder;
pub(crate) use warnings::{NEAR_LIMIT, Warning, Whose};

use super::bench::{Bench, Stop};
use super::device_bench::DeviceBench;
use super::importance::Effect;
use super::memory::data_bytes;
use super::space::Space;
use super::tune::TUNING_SEED;
use super::worker::RoundTrip;
use crate::model::ceilings::Ceilings;
use crate::model::config::Config;
use crate::model::device::Device;
use crate::model::error::ErrorKind;
use crate::model::plan::Plan;
use crate::model::problem::Problem;
use crate::model::scope::Scope;
use crate::model::trial::Trial;
use crate::model::winner::Winner;
use host::HostTimes;
use limit::Work;
use std::time::Duration;

/// A larger size is left out if measuring it may take longer.
const LONGEST_RUNG: Duration = Duration::from_secs(10);
/// A config is not run at other sizes if it was this many times slower than the other, for long
/// enough that launches do not explain it.
const FAR_BEHIND: f64 = 3.0;
const SHORT_RUN_NS: f64 = 2e7;

/// The baseline or the winner.
#[derive(Clone)]
pub(crate) struct Entrant {
    pub config: Config,
    pub plan: Plan,
    /// From the race.
    pub time_ns: f64,
    pub trip: RoundTrip,
}

/// One size, with the faster of winner and baseline there.
pub(crate) struct Rung {
    pub problem: Problem,
    pub resident_ns: u64,
    pub with_transfers_ns: u64,
    pub host: HostTimes,
}

/// What a sweep has found.
pub(crate) struct Swept<'a, 's> {
    /// It differs from the space's problem if that is a stand-in.
    pub asked: &'a Problem,
    pub space: &'a Space<'s>,
    pub baseline: &'a Config,
    pub winner: &'a Winner,
    pub trials: &'a [Trial],
}

pub(crate) struct Advice {
    pub ceilings: Ceilings,
    pub limit: Limit,
    pub winner: Entrant,
    /// `None` if it does not work.
    pub baseline: Option<Entrant>,
    /// Smallest first.
    pub rungs: Vec<Rung>,
    /// The problem's own.
    pub own_rung: usize,
    pub against_serial: Payoff,
    pub against_threaded: Payoff,
    pub effects: Vec<Effect>,
    pub warnings: Vec<Warning>,
}

/// It takes the bench, which must be closed before the host is timed. `on_step` is told in words
/// what is being measured.
pub(crate) fn advise(
    mut bench: DeviceBench<'_>,
    host: &Host,
    swept: &Swept<'_, '_>,
    on_step: &dyn Fn(String),
) -> Result<Advice, Stop> {
    let (mut scope, device) = (swept.space.scope(), &bench.attached.device);
    let (spec, problem, evidence) = (scope.spec, scope.problem, &swept.winner.evidence);

    on_step("timing transfers".into());
    bench.load(problem, TUNING_SEED)?.map_err(|none| ErrorKind::NotFound.error(none.why))?;
    let mut entrant = |config: &Config, time_ns| -> Result<_, Stop> {
        let plan = scope.plan(config).map_err(|fault| spec.show(&fault))?;
        Ok(bench.round_trip(config)?.map(|trip| Entrant {
            config: config.clone(),
            plan,
            time_ns,
            trip,
        }))
    };
    let time_ns = evidence.time_ns as f64;
    let winner = entrant(&swept.winner.config, time_ns)?.map_err(|failure| {
        ErrorKind::NotFound.error(format!("the winner no longer runs: {failure}"))
    })?;
    let baseline = match evidence.speedup {
        _ if winner.config == *swept.baseline => Some(winner.clone()),
        Some(speedup) => entrant(swept.baseline, time_ns * speedup)?.ok(),
        None => None,
    };

    let (trips, own_rung) = climb(
        &mut bench,
        &Ladder::new(spec, device, problem),
        problem,
        &winner,
        baseline.as_ref(),
        on_step,
    )?;
    on_step("measuring the device's ceilings".into());
    let ceilings = bench.ceilings()?;
    let bytes = data_bytes(&winner.plan);
    let at_size = (!problem.cold_cache && bytes < device.beyond_caches())
        .then(|| bench.streams(bytes))
        .transpose()?;
    drop(bench);

    let mut rungs = Vec::new();
    for (problem, config, trip) in trips {
        on_step(format!("timing the host at {problem}"));
        let mut scope = Scope::new(spec, &problem, Some(device))?;
        let plan = scope.plan(&config).map_err(|fault| spec.show(&fault))?;
        let host = host.time(&plan, &problem, &Work::new(&mut scope, &plan))?;
        rungs.push(Rung {
            problem,
            resident_ns: trip.resident_ns,
            with_transfers_ns: trip.with_transfers_ns,
            host,
        });
    }

    scope.set_config(&winner.config).map_err(|fault| spec.show(&fault))?;
    let limit =
        Limit::new(&winner.plan, Work::new(&mut scope, &winner.plan), &ceilings, at_size.as_ref());
    Ok(Advice {
        effects: effects::of(swept.space, swept.trials),
        warnings: warn(swept, device, &limit, &winner, baseline.as_ref()),
        against_serial: Payoff::new(&rungs, own_rung, |host| host.serial_ns),
        against_threaded: Payoff::new(&rungs, own_rung, HostTimes::best_ns),
        ceilings,
        limit,
        winner,
        baseline,
        rungs,
        own_rung,
    })
}

type Trip = (Problem, Config, RoundTrip);

/// Round trips at every size, smallest first, and the place of the problem's own.
fn climb(
    bench: &mut DeviceBench<'_>,
    ladder: &Ladder<'_>,
    problem: &Problem,
    winner: &Entrant,
    baseline: Option<&Entrant>,
    on_step: &dyn Fn(String),
) -> Result<(Vec<Trip>, usize), Stop> {
    let rival = baseline.filter(|baseline| baseline.config != winner.config);
    let mut trips = Vec::new();
    let mut measure = |problem: Problem, with_rival: bool| -> Result<Duration, Stop> {
        on_step(format!("timing the device at {problem}"));
        let start = bench.elapsed();
        let configs =
            [winner].into_iter().chain(rival.filter(|_| with_rival)).map(|entrant| &entrant.config);
        trips.extend(fastest_at(bench, problem, configs)?);
        Ok(bench.elapsed() - start)
    };
    let is_close = |rival: &Entrant| rival.time_ns < FAR_BEHIND * winner.time_ns;
    let mut cost = Duration::ZERO;
    for (smaller, halvings) in ladder.down().zip(1..) {
        let is_short = |rival: &Entrant| rival.time_ns < SHORT_RUN_NS * 2f64.powi(halvings);
        cost = cost
            .max(measure(smaller, rival.is_some_and(|rival| is_close(rival) || is_short(rival)))?);
    }
    for larger in ladder.up() {
        // Work may grow with the cube of the sizes.
        if cost * 8 > LONGEST_RUNG {
            break;
        }
        cost = measure(larger, rival.is_some_and(is_close))?;
    }
    trips.push((problem.clone(), winner.config.clone(), winner.trip.clone()));
    trips.sort_by(|a, b| a.0.cmp(&b.0));
    let own = trips.partition_point(|(other, ..)| other < problem);
    Ok((trips, own))
}

/// Among the configs that are right at this size.
fn fastest_at<'c>(
    bench: &mut DeviceBench<'_>,
    problem: Problem,
    configs: impl Iterator<Item = &'c Config>,
) -> Result<Option<Trip>, Stop> {
    let spec = bench.spec.clone();
    let mut scope = Scope::new(&spec, &problem, Some(&bench.attached.device))?;
    let allowed: Vec<&Config> =
        configs.filter(|config| scope.allows(config) && scope.plan(config).is_ok()).collect();
    let mut trips = Vec::new();
    if !allowed.is_empty() && bench.load(&problem, TUNING_SEED)?.is_ok() {
        for config in allowed {
            if bench.verify(config)?.is_ok() {
                trips.extend(bench.round_trip(config)?.ok().map(|trip| (config, trip)));
            }
        }
    }
    let fastest = trips.into_iter().min_by_key(|(_, trip)| trip.resident_ns);
    Ok(fastest.map(|(config, trip)| (problem, config.clone(), trip)))
}

fn warn(
    swept: &Swept<'_, '_>,
    device: &Device,
    limit: &Limit,
    winner: &Entrant,
    baseline: Option<&Entrant>,
) -> Vec<Warning> {
    let mut scope = swept.space.scope();
    let asked = Ladder::new(scope.spec, device, swept.asked);
    let mut all = Vec::from_iter(warnings::of_memory(&asked, swept.asked, device));
    let rival = baseline.filter(|baseline| baseline.config != winner.config);
    if let Some(rival) = rival {
        all.extend(warnings::of_launches(
            Whose::Baseline,
            rival,
            limit.share(rival),
            device,
            [].into_iter(),
        ));
    }
    let whose = if winner.config == *swept.baseline { Whose::Both } else { Whose::Winner };
    let beaten = swept
        .trials
        .iter()
        .filter(|trial| trial.result.is_ok())
        .filter_map(|trial| scope.plan(&trial.config).ok());
    all.extend(warnings::of_launches(whose, winner, limit.share(winner), device, beaten));
    all.extend(warnings::of_edges(swept.space, device, winner, limit.share(winner), swept.trials));
    all
}
