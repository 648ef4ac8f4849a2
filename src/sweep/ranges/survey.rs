//! Finds the sizes at which another known config beats the one that is served. That needs no search and
//! seldom a build, so it costs far less than tuning there.

use super::RangeSweep;
use super::grains::may_run;
use crate::error::Result;
use crate::race::stats::median;
use crate::race::{self, Entrants, Lap, Rules, Track};
use crate::spec::problem::Problem;
use crate::sweep::observer::Event;
use crate::sweep::result::SweepResult;
use crate::sweep::side_by_side::{Entrant, SideBySide};
use crate::sweep::size_map::placement::apart;
use crate::sweep::size_map::{Serving, SizeMap};
use crate::trial::Rng;
use rand::SeedableRng;
use std::time::Duration;

/// The winners of so many of the nearest sizes take part, if they were tuned within this factor.
const NEIGHBOURS: usize = 4;
const FARTHEST: f64 = 20.0;
/// So do the next best finalists of the nearest two, if they were within this factor of their winner.
const RUNNERS_UP: usize = 3;
const RUNNER_UP_RATIO: f64 = 1.5;
const RACE_TIME: Duration = Duration::from_millis(150);
/// A config is not sought out for a smaller lead than this.
const TOLERANCE: f64 = 0.05;
/// The cost of a launch varies by more than this.
const LEAST_SAVING_NS: f64 = 1000.0;

/// What was found at one size.
pub(super) struct Finding {
    pub served: Entrant,
    /// How much longer the served config takes, as a fraction. It is infinite if that has failed.
    pub loss: f64,
}

struct Field<'t, 'm, 'b> {
    all: &'t mut SideBySide<'m, 'b>,
    entrants: &'t [Entrant],
}

impl RangeSweep<'_, '_> {
    /// `None` where no winner is served, or there is no right answer.
    pub(super) fn survey(&mut self, map: &SizeMap, problem: &Problem) -> Result<Option<Finding>> {
        let Serving::Winner(served) = map.at(problem) else { return Ok(None) };
        let (served, is_tuned) = (served.entrant, served.winner.problem == *problem);
        let rivals = if is_tuned { Vec::new() } else { self.known_near(map, problem) };
        let rivals = Vec::from_iter(rivals.into_iter().filter(|entrant| *entrant != served));
        let mut finding = Finding { served: served.clone(), loss: 0.0 };
        if rivals.is_empty() {
            return Ok(Some(finding));
        }
        self.engine.observer.event(Event::Comparing(self.spec, &map.device, problem));
        let mut all = SideBySide::new(self.bench);
        let mut entrants = Vec::new();
        for entrant in [served.clone()].into_iter().chain(rivals) {
            if all.admit(&entrant, problem)?.is_ok() {
                entrants.push(entrant);
            }
        }
        let Some(first) = entrants.first() else { return Ok(None) };
        if *first != served {
            return Ok(Some(Finding { loss: f64::INFINITY, served }));
        }
        let field = Entrants { entrants: entrants.len(), baseline: Some(0), holder: Some(0) };
        let rules =
            Rules { confidence: self.effort.confidence, tolerance: TOLERANCE, budget: RACE_TIME };
        let track = &mut Field { all: &mut all, entrants: &entrants };
        if let Some(finish) =
            race::race(track, &field, &rules, &mut Rng::seed_from_u64(self.effort.seed))?
        {
            let loss = finish.speedup.map_or(f64::INFINITY, |speedup| speedup.value - 1.0);
            finding.loss = if loss * finish.time_ns.value < LEAST_SAVING_NS { 0.0 } else { loss };
        }
        Ok(Some(finding))
    }

    /// The configs that were fast at the nearest sizes, and may run at this one.
    pub(super) fn known_near(&self, map: &SizeMap, problem: &Problem) -> Vec<Entrant> {
        let distance = |other: &Problem| apart(&other.sizes, &problem.sizes);
        let mut winners =
            Vec::from_iter(map.winners().filter(|it| distance(&it.problem) <= FARTHEST));
        winners.sort_by(|a, b| distance(&a.problem).total_cmp(&distance(&b.problem)));
        let mut known =
            Vec::from_iter(winners.iter().take(NEIGHBOURS).map(|it| Entrant::of(self.spec, it)));
        for winner in winners.iter().take(2).filter(|winner| winner.rewritten.is_none()) {
            let swept = self.results.iter().rfind(|result| result.problem == winner.problem);
            known.extend(swept.map(runners_up).unwrap_or_default());
        }
        let mut distinct = Vec::new();
        for entrant in known {
            if !distinct.contains(&entrant)
                && may_run(&entrant.spec, &entrant.config, &map.device, problem)
            {
                distinct.push(entrant);
            }
        }
        distinct
    }
}

fn runners_up(result: &SweepResult) -> Vec<Entrant> {
    let Some(race) = result.race() else { return Vec::new() };
    let others = race.lineup.finalists.iter().filter(|it| it.config != race.winner.config);
    let mut timed =
        Vec::from_iter(others.filter_map(|it| Some((median(&it.samples_ns)?, &it.config))));
    timed.sort();
    timed.retain(|&(time, _)| time as f64 <= race.winner.evidence.time_ns as f64 * RUNNER_UP_RATIO);
    let entrant = |(_, config): (u64, &_)| Entrant {
        spec: result.spec.clone(),
        config: Clone::clone(config),
    };
    timed.into_iter().take(RUNNERS_UP).map(entrant).collect()
}

impl Track for Field<'_, '_, '_> {
    fn lap(&mut self, entrant: usize) -> Result<Lap> {
        self.all.lap(&self.entrants[entrant])
    }

    fn elapsed(&self) -> Duration {
        self.all.elapsed()
    }
}
