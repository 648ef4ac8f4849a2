//! Why a kernel takes the time that it does, and whether the device is worth it.

mod by_size;
mod effects;
mod host;
pub(crate) mod importance;
mod limit;
mod payoff;
mod sizes;
mod warnings;

pub(crate) use effects::Influence;
pub(crate) use host::Host;
pub(crate) use limit::{Limit, Limiter};
pub(crate) use payoff::{LEAD, Payoff};
pub(crate) use sizes::SizeSeries;
pub(crate) use warnings::{Flaw, Warning, Whose};

use crate::error::ErrorKind;
use crate::profile::winner::Winner;
use crate::search::space::Space;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::sweep::tuning::TUNING_SEED;
use crate::trial::Trial;
use crate::trial::bench::{Bench, Stop};
use crate::trial::ceilings::Ceilings;
use crate::worker::RoundTrip;
use crate::worker::bench::DeviceBench;
use crate::worker::memory::data_bytes;
use by_size::{SizeWinner, time_sizes};
use host::HostTimes;
use limit::Work;

/// The baseline or the winner.
#[derive(Clone)]
pub(crate) struct Measured {
    pub config: Config,
    pub plan: Plan,
    /// From the race.
    pub time_ns: f64,
    pub trip: RoundTrip,
}

/// One size, with the fastest config that was tried there.
pub(crate) struct SizeTimes {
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
    /// On this device, at other sizes.
    pub other_winners: &'a [Config],
}

pub(crate) struct Advice {
    pub ceilings: Ceilings,
    pub limit: Limit,
    pub winner: Measured,
    /// `None` if it does not work.
    pub baseline: Option<Measured>,
    /// Smallest first.
    pub by_size: Vec<SizeTimes>,
    /// The problem's own.
    pub own_size: usize,
    pub against_serial: Payoff,
    pub against_threaded: Payoff,
    pub effects: Vec<Influence>,
    pub warnings: Vec<Warning>,
}

impl Advice {
    /// Whether the winner is so far past its limit that it cannot be doing the work that is assumed.
    pub fn is_work_overstated(&self) -> bool {
        // A slow streak while the ceilings were measured can explain a factor of two.
        self.limit.limiter != Limiter::LaunchLatency && self.limit.share(&self.winner) > 2.5
    }

    pub fn own(&self) -> &SizeTimes {
        &self.by_size[self.own_size]
    }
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
    let mut measured = |config: &Config, time_ns| -> Result<_, Stop> {
        let plan = scope.plan(config).map_err(|fault| spec.show(&fault))?;
        Ok(bench.round_trip(config)?.map(|trip| Measured {
            config: config.clone(),
            plan,
            time_ns,
            trip,
        }))
    };
    let time_ns = evidence.time_ns as f64;
    let winner = measured(&swept.winner.config, time_ns)?.map_err(|failure| {
        ErrorKind::NotFound.error(format!("the winner no longer runs: {failure}"))
    })?;
    let baseline = match evidence.speedup {
        _ if winner.config == *swept.baseline => Some(winner.clone()),
        Some(speedup) => measured(swept.baseline, time_ns * speedup)?.ok(),
        None => None,
    };

    let size_winners = time_sizes(&mut bench, swept, &winner, on_step)?;
    let own_size = size_winners.partition_point(|size_winner| size_winner.problem < *problem);
    on_step("measuring the device's ceilings".into());
    let ceilings = bench.ceilings()?;
    let bytes = data_bytes(&winner.plan);
    let at_size = (!problem.cold_cache && bytes < device.beyond_caches())
        .then(|| bench.streams(bytes))
        .transpose()?;
    drop(bench);

    let mut by_size = Vec::new();
    for SizeWinner { problem, config, trip } in size_winners {
        on_step(format!("timing the host at {problem}"));
        let mut scope = Scope::new(spec, &problem, Some(device))?;
        let plan = scope.plan(&config).map_err(|fault| spec.show(&fault))?;
        let host = host.time(&plan, &problem, &Work::new(scope.work(&config), &plan))?;
        by_size.push(SizeTimes {
            problem,
            resident_ns: trip.resident_ns,
            with_transfers_ns: trip.with_transfers_ns,
            host,
        });
    }

    let limit = Limit::new(
        &winner,
        Work::new(scope.work(&winner.config), &winner.plan),
        &ceilings,
        at_size.as_ref(),
    );
    Ok(Advice {
        effects: effects::of(&mut scope, swept.trials),
        warnings: warn(swept, device, &limit, &winner, baseline.as_ref()),
        against_serial: Payoff::new(&by_size, own_size, |host| host.serial_ns),
        against_threaded: Payoff::new(&by_size, own_size, HostTimes::best_ns),
        ceilings,
        limit,
        winner,
        baseline,
        by_size,
        own_size,
    })
}

fn warn(
    swept: &Swept<'_, '_>,
    device: &Device,
    limit: &Limit,
    winner: &Measured,
    baseline: Option<&Measured>,
) -> Vec<Warning> {
    let mut scope = swept.space.scope();
    let asked = SizeSeries::new(scope.spec, device, swept.asked);
    let mut all = Vec::from_iter(warnings::of_memory(&asked, swept.asked, device));
    let has_room = |measured: &Measured| !limit.is_reached_by(measured);
    let beaten = swept
        .trials
        .iter()
        .filter(|trial| trial.result.is_ok())
        .filter_map(|trial| scope.plan(&trial.config).ok());
    let of_winner = warnings::of_launches(winner, has_room(winner), device, beaten);
    let of_baseline =
        baseline.map_or(Vec::new(), |baseline| match baseline.config == winner.config {
            true => of_winner.clone(),
            false => warnings::of_launches(baseline, has_room(baseline), device, [].into_iter()),
        });
    for flaw in &of_baseline {
        let whose = if of_winner.contains(flaw) { Whose::Both } else { Whose::Baseline };
        all.push(Warning::Launch(whose, flaw.clone()));
    }
    all.extend(
        of_winner
            .into_iter()
            .filter(|flaw| !of_baseline.contains(flaw))
            .map(|flaw| Warning::Launch(Whose::Winner, flaw)),
    );
    if has_room(winner) {
        all.extend(warnings::of_edges(swept.space, device, winner, swept.trials));
    }
    all
}
