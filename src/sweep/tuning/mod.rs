//! Tunes one problem through the seam: search, then finalists, then their checks, then the race,
//! then the winner's checks.

mod check;
mod data_sets;
mod explore;
mod finalists;
mod measure;
mod no_winner;
mod passing_over;
mod probe;
mod range;
mod scalars;
mod sizes;
mod skewed;
#[cfg(test)]
mod tests;
mod trials;
mod winner;

pub(crate) use finalists::LEADING_PLACES;
pub(crate) use no_winner::NoWinner;
pub(crate) use trials::Trials;

use crate::error::{Error, ErrorKind, Result};
use crate::profile::coverage::{Bounds, Coverage};
use crate::profile::winner::Verdict;
use crate::race::{self, Finish, Lap, Rules, Track};
use crate::search::space::Space;
use crate::search::{Prior, Strategy};
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::trial::bench::DataSet;
use crate::trial::bench::{Bench, Reference};
use crate::trial::race::{Lineup, Race};
use crate::trial::{Failure, Rng, Trial};
use data_sets::Rechecked;
use rand::SeedableRng;
use std::collections::BTreeMap;
use std::time::Duration;

/// For each kernel, device and problem.
pub(super) const DEFAULT_BUDGET: Duration = Duration::from_secs(30);
/// What the race may take when the sweep as a whole has no budget.
const OPEN_RACE_BUDGET: Duration = Duration::from_secs(10);

/// How much one problem gets, and how sure its verdict must be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    pub budget: Option<Duration>,
    pub evals: Option<u64>,
    pub strategy: Strategy,
    pub confidence: f64,
    pub tolerance: f64,
    pub seed: u64,
}

/// What earlier sweeps left.
#[derive(Default)]
pub(crate) struct History {
    /// The trials that stand. Their configs are not tried again.
    pub trials: Vec<Trial>,
    pub race: Option<Race>,
    /// Tried first, by any strategy.
    pub nominees: Vec<Config>,
    /// Tried before those, however little the budget allows.
    pub required: Vec<Config>,
    pub prior: Prior,
    /// The fastest of each node and shard, best first, if any trial was timed elsewhere.
    pub leaders: Vec<Config>,
}

/// What sets the tuning of a rewritten spec apart.
#[derive(Clone, Copy)]
pub(crate) struct Challenge<'a> {
    /// The best config of the user's own source. No other wins unless it is shown to be faster.
    pub own_best: &'a Config,
    /// Good first guesses, best first.
    pub starts: &'a [Config],
    /// The scalars that a config has made constants.
    pub constants: &'a dyn Fn(&Config) -> Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Reference,
    Search,
    Checks,
    Race,
}

/// Where trials go as they end.
pub(crate) trait Recorder {
    /// `is_new` is false when a finalist's trial is overturned.
    fn trial(&mut self, trial: &Trial, is_new: bool) -> Result<()>;
    /// A config has failed at other sizes than those that are being tuned.
    fn failure_at(&mut self, problem: &Problem, config: &Config, failure: &Failure) -> Result<()>;
    fn progress(&mut self, stage: Stage, elapsed: Duration);
}

pub(crate) enum Ending {
    Raced(Finish, Lineup, Coverage),
    /// The stored result is confident, and has no new rival.
    Standing(Race),
    /// A shard has searched its part. The race is left to the sweep that has them all.
    Searched,
    NoWinner(NoWinner),
}

pub(crate) struct Tuning<'a, 's> {
    pub bench: &'a mut dyn Bench,
    pub trials: Trials<'a>,
    /// The search ended because more of it was unlikely to pay.
    pub has_stopped_early: bool,
    pub challenge: Option<Challenge<'a>>,
    /// The sizes that the winner is wanted for, where a range is being swept. Its checks go that far
    /// whatever they cost, and no further.
    pub reach: Option<Bounds>,
    /// Configs that are right here, and may not win because they are wrong at those other sizes.
    passed_over: BTreeMap<Config, Problem>,
    space: &'a mut Space<'s>,
    device: &'a Device,
    problem: &'s Problem,
    baseline: Config,
    effort: Effort,
    rng: Rng,
    started: Duration,
    /// What loading the problem cost, once that has been needed.
    load_cost: Option<Duration>,
    /// What one sample of a fast config costs, overhead included.
    lap_cost: Duration,
    /// What it costs to verify a fast config on new data, and the round of rechecks that showed it.
    check_cost: Duration,
    last_timed_round: Option<usize>,
    rechecked: BTreeMap<Config, Rechecked>,
    /// The rechecks that have no right answer.
    unanswered: Vec<DataSet>,
    /// The latest configs that were verified in this run.
    recently_passed: Vec<Config>,
    leaders: Vec<Config>,
}

/// Ends a tuning before its race.
enum StageError {
    /// It ends the whole sweep too.
    Fatal(Error),
    /// The sweep goes on with its other problems.
    BadReference(Reference),
}

impl From<Error> for StageError {
    fn from(error: Error) -> StageError {
        StageError::Fatal(error)
    }
}

impl<'a, 's> Tuning<'a, 's> {
    pub fn new(
        bench: &'a mut dyn Bench,
        recorder: &'a mut dyn Recorder,
        space: &'a mut Space<'s>,
        device: &'a Device,
        effort: Effort,
        started: Duration,
    ) -> Result<Self> {
        let mut scope = space.scope();
        Ok(Tuning {
            baseline: scope.baseline().map_err(|fault| scope.spec.show(&fault))?,
            problem: scope.problem,
            rng: Rng::seed_from_u64(effort.seed),
            trials: Trials::new(recorder),
            bench,
            space,
            device,
            effort,
            started,
            load_cost: None,
            lap_cost: Duration::ZERO,
            has_stopped_early: false,
            challenge: None,
            reach: None,
            passed_over: BTreeMap::new(),
            check_cost: Duration::ZERO,
            last_timed_round: None,
            rechecked: BTreeMap::new(),
            unanswered: Vec::new(),
            recently_passed: Vec::new(),
            leaders: Vec::new(),
        })
    }

    pub fn run(&mut self, history: &History) -> Result<Ending> {
        history.trials.iter().for_each(|trial| self.trials.remember(trial.clone()));
        self.leaders.clone_from(&history.leaders);
        match self.search_and_race(history) {
            Ok(ending) => Ok(ending),
            Err(StageError::BadReference(why)) => Ok(Ending::NoWinner(NoWinner::BadReference(why))),
            Err(StageError::Fatal(error)) => Err(error),
        }
    }

    fn search_and_race(&mut self, history: &History) -> Result<Ending, StageError> {
        if self.space.shard().is_some() {
            return self.search(None, history).map(|()| Ending::Searched);
        }
        // A rewritten winner holds its place only if it has raced the present best of the own source.
        let stored = history.race.as_ref().filter(|race| {
            self.own_best().is_none_or(|own_best| race.lineup.finalist(own_best).is_some())
        });
        let holder = stored
            .map(|race| race.winner.config.clone())
            .filter(|config| self.is_allowed(config) || Some(config) == self.own_best());
        // In a fresh sweep the stored winner has no trial that stands.
        let is_fresh = holder.as_ref().is_some_and(|holder| self.trials.get(holder).is_none());
        self.search(holder.as_ref(), history)?;
        if !is_fresh
            && let Some(race) = stored
            && self.still_stands(race, holder.as_ref())
        {
            return Ok(Ending::Standing(race.clone()));
        }
        loop {
            let holder = holder.as_ref().filter(|holder| !self.passed_over.contains_key(holder));
            let Some(mut lineup) = self.checked_lineup(holder)? else {
                return Ok(Ending::NoWinner(self.trials.why_nothing_works()));
            };
            let failures = self.trials.failures();
            let holder = holder.filter(|holder| self.trials.works(holder));
            match self.race(&mut lineup, holder.or(self.own_best()))? {
                Some(finish) => {
                    if let Some(coverage) = self.check_winner(&finish, &mut lineup)? {
                        self.list_passed_over(&mut lineup);
                        return Ok(Ending::Raced(finish, lineup, coverage));
                    }
                }
                None if self.trials.failures() > failures => {}
                None => {
                    return Ok(Ending::NoWinner(NoWinner::NoUsableTime));
                }
            }
        }
    }

    fn own_best(&self) -> Option<&'a Config> {
        self.challenge.map(|challenge| challenge.own_best)
    }

    /// Whether a config of a rewritten spec leaves the user's source as it is.
    fn is_own_source(&self, config: &Config) -> bool {
        self.own_best().is_some_and(|own_best| [own_best, &self.baseline].contains(&config))
    }

    fn still_stands(&mut self, race: &Race, holder: Option<&Config>) -> bool {
        let evidence = &race.winner.evidence;
        let is_strict_enough = evidence.confidence >= self.effort.confidence
            && evidence.tolerance <= self.effort.tolerance;
        let mut rivals = self.contenders();
        rivals.extend(Some(self.baseline.clone()).filter(|baseline| self.trials.works(baseline)));
        let reaches = self.reach.as_ref().is_none_or(|reach| race.winner.coverage.includes(reach));
        evidence.verdict == Verdict::Confident
            && (reaches || self.is_own_source(&race.winner.config))
            && is_strict_enough
            && race.winner.coverage.data_sets > 0
            && race.lineup.baseline.as_ref() == Some(&self.baseline)
            && holder.is_some_and(|holder| self.trials.works(holder))
            && rivals.iter().all(|config| race.lineup.contenders.contains(config))
    }

    fn race(
        &mut self,
        lineup: &mut Lineup,
        holder: Option<&Config>,
    ) -> Result<Option<Finish>, StageError> {
        self.load(&DataSet::default())?;
        let configs: Vec<Config> =
            lineup.finalists.iter().map(|finalist| finalist.config.clone()).collect();
        let place = |wanted: &Config| configs.iter().position(|config| config == wanted);
        let entry = race::Entrants {
            entrants: configs.len(),
            baseline: place(&self.baseline),
            holder: holder.and_then(place),
        };
        let rules = Rules {
            confidence: self.effort.confidence,
            tolerance: self.effort.tolerance,
            budget: self.time_left().saturating_sub(self.time_for_winner()),
        };
        let mut rng = self.rng.clone();
        let finish = race::race(
            &mut BenchTrack { tuning: self, configs: &configs },
            &entry,
            &rules,
            &mut rng,
        )?;
        for (finalist, samples) in
            lineup.finalists.iter_mut().zip(finish.iter().flat_map(|finish| &finish.samples))
        {
            finalist.samples_ns.clone_from(samples);
        }
        Ok(finish)
    }

    /// Loads the problem that is being tuned.
    fn load(&mut self, data: &DataSet) -> Result<(), StageError> {
        let before = self.bench.elapsed();
        match self.bench.load(self.problem, data)? {
            Reference::Ready => {}
            Reference::BadInput(why) => return Err(ErrorKind::Spec.error(why).into()),
            other => return Err(StageError::BadReference(other)),
        }
        // Loading what is loaded already costs nothing.
        self.load_cost = self.load_cost.max(Some(self.bench.elapsed() - before));
        Ok(())
    }

    fn ensure_loaded(&mut self) -> Result<(), StageError> {
        if self.load_cost.is_none() {
            self.report(Stage::Reference);
            self.load(&DataSet::default())?;
        }
        Ok(())
    }

    /// Whether a config from an earlier run still meets the constraints.
    fn is_allowed(&self, config: &Config) -> bool {
        *config == self.baseline || self.space.scope().allows(config)
    }

    fn time_left(&self) -> Duration {
        self.effort.budget.map_or(OPEN_RACE_BUDGET, |budget| {
            budget.saturating_sub(self.bench.elapsed() - self.started)
        })
    }

    fn report(&mut self, stage: Stage) {
        self.trials.recorder.progress(stage, self.bench.elapsed() - self.started);
    }
}

struct BenchTrack<'t, 'a, 's> {
    tuning: &'t mut Tuning<'a, 's>,
    configs: &'t [Config],
}

impl Track for BenchTrack<'_, '_, '_> {
    fn lap(&mut self, entrant: usize) -> Result<Lap> {
        self.tuning.report(Stage::Race);
        self.tuning.lap(&self.configs[entrant])
    }

    fn elapsed(&self) -> Duration {
        self.tuning.bench.elapsed()
    }
}
