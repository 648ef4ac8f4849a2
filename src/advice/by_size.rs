//! Times the device up and down a series of sizes, with the best of a few configs at each.
//!
//! One config would not do: the winner for a small problem may use a single work-group, and would
//! make the device look useless for a large one.

use super::sizes::SizeSeries;
use super::{Measured, Step, Swept};
use crate::error::Result;
use crate::profile::winner::Rewritten;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::Trial;
use crate::trial::bench::Bench;
use crate::trial::bench::DataSet;
use crate::worker::bench::DeviceBench;
use crate::worker::protocol::RoundTrip;
use std::time::Duration;

/// A larger size is left out if the last one took this long. Work may grow eightfold with it.
const LONGEST_SIZE: Duration = Duration::from_millis(1250);
/// A config is passed over if it was so many times slower than the best, and took long too.
const FAR_BEHIND: f64 = 3.0;
const LONG_RUN_NS: f64 = 2e7;

pub(super) struct SizeWinner {
    pub problem: Problem,
    pub config: Config,
    pub trip: RoundTrip,
}

/// What may be faster than the winner at another size, of the winner's own spec.
pub(super) struct Rivals<'a> {
    baseline: Config,
    other_winners: &'a [Config],
    trials: &'a [Trial],
}

impl<'a> Rivals<'a> {
    pub fn of_own(swept: &Swept<'a, '_>) -> Rivals<'a> {
        let Swept { result, other_winners, .. } = *swept;
        Rivals { baseline: result.baseline.clone(), other_winners, trials: &result.trials }
    }

    /// The user's own source alone, since each rewritten config may need a build at each size.
    pub fn of_rewritten(swept: &Swept<'_, '_>, rewritten: &Rewritten) -> Result<Rivals<'a>> {
        let (spec, result) = (&rewritten.spec, swept.result);
        let baseline = Scope::new(spec, &result.problem, Some(&result.device))?.baseline();
        let baseline = baseline.map_err(|fault| spec.show(&fault))?;
        Ok(Rivals { baseline, other_winners: &[], trials: &[] })
    }
}

#[derive(Clone)]
struct Candidate<'a> {
    config: &'a Config,
    /// At the last size, as measured or as guessed; 0 if nothing is known.
    time_ns: f64,
}

/// Smallest first, with the winner at the problem's own size among them.
pub(super) fn time_sizes(
    bench: &mut DeviceBench<'_>,
    problem: &Problem,
    winner: &Measured,
    rivals: &Rivals<'_>,
    on_step: &dyn Fn(Step<'_>),
) -> Result<Vec<SizeWinner>> {
    let spec = &winner.plan.spec;
    let candidates =
        candidates(Scope::new(spec, problem, Some(&bench.attached.device))?, winner, rivals);
    let series = SizeSeries::new(spec, &bench.attached.device, problem);
    let mut size_winners = vec![SizeWinner {
        problem: problem.clone(),
        config: winner.config.clone(),
        trip: winner.trip.clone(),
    }];
    let directions: [(Vec<Problem>, f64); 2] =
        [(series.down().collect(), 0.5), (series.up().collect(), 2.0)];
    for (problems, growth) in directions {
        let (mut candidates, mut cost) =
            (candidates.clone(), Duration::from_nanos(winner.trip.with_transfers_ns) * 8);
        for problem in problems {
            if growth > 1.0 && cost > LONGEST_SIZE {
                break;
            }
            candidates.iter_mut().for_each(|candidate| candidate.time_ns *= growth);
            let mut scope = Scope::new(spec, &problem, Some(&bench.attached.device))?;
            let allowed = allowed(&mut scope, &rivals.baseline, &mut candidates);
            if allowed.is_empty() {
                continue;
            }
            on_step(Step::Device(&problem));
            let start = bench.elapsed();
            // What fails at one size is not run at sizes that are stranger still.
            let Some((config, trip)) = fastest_at(bench, &problem, allowed)? else { break };
            cost = bench.elapsed() - start;
            size_winners.push(SizeWinner { problem, config, trip });
        }
    }
    size_winners.sort_by(|a, b| a.problem.cmp(&b.problem));
    Ok(size_winners)
}

/// The winner, the baseline, the winners at other sizes, and the config with the most work-items.
fn candidates<'a>(
    mut scope: Scope<'_>,
    winner: &'a Measured,
    rivals: &'a Rivals<'_>,
) -> Vec<Candidate<'a>> {
    let working =
        || rivals.trials.iter().filter_map(|trial| Some((&trial.config, trial.estimate_ns()?)));
    let widest = working().max_by_key(|(config, nanoseconds)| {
        let items = scope
            .plan(config)
            .ok()
            .and_then(|plan| plan.launches().map(|launch| launch.work_items()).max());
        (items, std::cmp::Reverse(*nanoseconds))
    });
    let mut all: Vec<Candidate<'a>> = Vec::new();
    for config in [&winner.config, &rivals.baseline]
        .into_iter()
        .chain(rivals.other_winners)
        .chain(widest.map(|(config, _)| config))
    {
        let trial = rivals.trials.iter().find(|trial| trial.config == *config);
        if trial.is_none_or(|trial| trial.result.is_ok())
            && all.iter().all(|known| known.config != config)
        {
            all.push(Candidate {
                config,
                time_ns: trial.and_then(|trial| trial.estimate_ns()).unwrap_or(0) as f64,
            });
        }
    }
    all
}

/// Those that the constraints allow at the scope's size. None, if they forbid the reference.
fn allowed<'c, 'a>(
    scope: &mut Scope<'_>,
    baseline: &Config,
    candidates: &'c mut [Candidate<'a>],
) -> Vec<&'c mut Candidate<'a>> {
    let baseline_fits =
        scope.set_config(baseline).is_ok() && scope.broken_size_constraint().is_none();
    let has_answer = baseline_fits || !scope.spec.reference.is_empty();
    let is_allowed = |candidate: &&mut Candidate<'a>| {
        has_answer
            && if candidate.config == baseline {
                baseline_fits
            } else {
                scope.allows(candidate.config)
            }
    };
    candidates.iter_mut().filter(is_allowed).collect()
}

/// Among the candidates that are right at this size.
fn fastest_at(
    bench: &mut DeviceBench<'_>,
    problem: &Problem,
    candidates: Vec<&mut Candidate<'_>>,
) -> Result<Option<(Config, RoundTrip)>> {
    if !bench.load(problem, &DataSet::default())?.is_loaded() {
        return Ok(None);
    }
    let mut fastest: Option<(Config, RoundTrip)> = None;
    for candidate in candidates {
        let Candidate { config, time_ns } = *candidate;
        let is_hopeless = fastest.as_ref().is_some_and(|(_, best)| {
            time_ns > LONG_RUN_NS.max(FAR_BEHIND * best.resident_ns as f64)
        });
        if !is_hopeless
            && bench.verify(config)?.done().is_some()
            && let Some(trip) = bench.round_trip(config)?.done()
        {
            candidate.time_ns = trip.resident_ns as f64;
            fastest = fastest
                .into_iter()
                .chain([(config.clone(), trip)])
                .min_by_key(|(_, trip)| trip.resident_ns);
        }
    }
    Ok(fastest)
}
