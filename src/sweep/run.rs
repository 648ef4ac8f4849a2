//! One kernel, device and problem: from what the store knows to what it is told.

use super::job::Job;
use super::observer::{Event, Observer};
use super::result::{Conclusion, SweepResult};
use super::settings::Settings;
use super::spending::Spending;
use super::tuning::{Effort, Ending, History, LEADING_PLACES, Recorder, Stage, Tuning};
use super::warm_start;
use crate::error::Result;
use crate::profile::winner::{Clock, Evidence, Verdict, Winner};
use crate::race::Finish;
use crate::search::Strategy;
use crate::search::domain::{Domain, SpaceSize};
use crate::spec::Spec;
use crate::spec::problem::Problem;
use crate::store::{Provenance, Store, SweepKey};
use crate::trial::Trial;
use crate::trial::bench::Bench;
use crate::trial::race::{Lineup, OtherSizes, Race};
use crate::trial::shard::Shard;
use crate::worker::bench::DeviceBench;
use crate::worker::os;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

pub(super) struct Run<'a, 'b> {
    pub store: &'a Store,
    pub bench: &'a mut DeviceBench<'b>,
    pub settings: &'a Settings,
    pub effort: Effort,
    pub observer: &'a dyn Observer,
}

struct StoreRecorder<'a> {
    store: &'a Store,
    key: SweepKey,
    clock: Rc<Cell<Option<Clock>>>,
    origin: &'a str,
    is_fresh: bool,
    building: Rc<Cell<Duration>>,
    spending: Spending,
    spec: &'a Spec,
    observer: &'a dyn Observer,
}

impl Recorder for StoreRecorder<'_> {
    fn trial(&mut self, trial: &Trial, is_new: bool) -> Result<()> {
        let provenance = Provenance {
            clock: self.clock.get(),
            origin: Some(self.origin.into()),
            is_fresh: self.is_fresh,
        };
        self.store.add_trial(self.key, trial, &provenance)?;
        self.observer.event(Event::Trial { spec: self.spec, trial, is_new });
        Ok(())
    }

    fn progress(&mut self, stage: Stage, elapsed: Duration) {
        self.spending.enter(stage, elapsed, self.building.get());
        self.observer.event(Event::Progress { stage, elapsed });
    }
}

impl Run<'_, '_> {
    pub fn run(&mut self, job: &mut Job<'_>) -> Result<SweepResult> {
        let Job { spec, attached, space, inspection } = job;
        let (problem, device) = (space.scope().problem, &attached.device);
        self.observer.event(Event::Started { spec, device, problem, budget: self.effort.budget });
        let (started, built_before) = (self.bench.elapsed(), self.bench.built.len());
        self.bench.building.take();
        let is_known = self.store.sweeps(&self.bench.spec)?.iter().any(|sweep| {
            (&sweep.device.id, &sweep.device.driver, &sweep.problem)
                == (&device.id, &device.driver, problem)
        });
        // Before the store hears of it, so that a spec that is refused does not take over its name.
        if !is_known {
            // A baseline that does not build is reported by its trial, or as the reference.
            let doubts = self.bench.inspect(problem, inspection.exemplars.clone())?.done();
            for doubt in doubts.iter().flatten() {
                self.observer.event(Event::SpecWarning(doubt));
            }
        }
        let key = self.store.begin_sweep(&self.bench.spec, device, problem)?;
        let (shard, origin) = (space.shard(), &origin(space.shard()));
        let mark_shard = |is_finished| {
            shard.map_or(Ok(()), |shard| self.store.mark_shard(key, shard, is_finished))
        };
        mark_shard(false)?;
        let mut history = self.history(key, problem, origin)?;
        if self.effort.strategy == Strategy::Auto {
            history.prior =
                warm_start::prior(self.store, key, device, space, &self.settings.priors)?;
        }
        let untried = space.size().configs.saturating_sub(history.trials.len() as u64);
        let new_trials = untried.min(self.effort.evals.unwrap_or(u64::MAX));
        self.observer.event(Event::Planned { earlier: &history.trials, new_trials });

        let mut recorder = StoreRecorder {
            store: self.store,
            key,
            clock: self.bench.clock.clone(),
            origin,
            is_fresh: self.settings.is_fresh,
            building: self.bench.building.clone(),
            spending: Spending::default(),
            spec,
            observer: self.observer,
        };
        let mut tuning =
            Tuning::new(self.bench, &mut recorder, space, device, self.effort, started)?;
        let ending = tuning.run(&history)?;
        let has_stopped_early = tuning.has_stopped_early;
        let mut trials: Vec<Trial> = tuning.trials.iter().cloned().collect();
        let (new_trials, shared_failure) =
            (tuning.trials.new.len() as u64, tuning.trials.shared_failure().cloned());
        let tried =
            trials.iter().filter(|trial| space.point(&trial.config).is_some()).count() as u64;
        trials.retain(|trial| {
            trial.config == inspection.baseline || space.point(&trial.config).is_some()
        });

        let conclusion = match ending {
            Ending::NoWinner(why) => Conclusion::NoWinner(why),
            Ending::Raced(finish, lineup) => {
                let race = self.race(problem, &finish, lineup);
                Conclusion::Raced(self.keep(key, race, tried, space.size())?)
            }
            Ending::Standing(race) => {
                let Evidence { tried: before, valid_configs, .. } = race.winner.evidence;
                Conclusion::Standing(
                    match (before, valid_configs) == (tried, space.size().configs) {
                        true => race,
                        false => self.keep(key, race, tried, space.size())?,
                    },
                )
            }
            Ending::Searched => mark_shard(true).map(|()| Conclusion::Searched)?,
        };
        let (builds, elapsed) =
            (self.bench.built.len() - built_before, self.bench.elapsed() - started);
        let mut spending = recorder.spending;
        spending.enter(Stage::Race, elapsed, self.bench.building.get());
        Ok(SweepResult {
            spec: (*spec).clone(),
            device: device.clone(),
            problem: problem.clone(),
            conclusion,
            baseline: inspection.baseline.clone(),
            size: space.whole_size(),
            shard: shard.map(|shard| (shard, space.size())),
            trials,
            tried,
            new_trials,
            builds,
            elapsed,
            spending,
            seed: self.effort.seed,
            has_stopped_early,
            shared_failure,
        })
    }

    fn history(&self, key: SweepKey, problem: &Problem, origin: &str) -> Result<History> {
        let mut trials =
            if self.settings.is_fresh { Vec::new() } else { self.store.trials(key)? };
        let has_more_time = |trial: &Trial| {
            trial
                .result
                .as_ref()
                .err()
                .and_then(|failure| failure.limit)
                .is_some_and(|(deadline, limit)| self.bench.timeouts().of(deadline) > limit)
        };
        let mut nominees: Vec<_> =
            trials.extract_if(.., |trial| has_more_time(trial)).map(|trial| trial.config).collect();
        // What was fast under another driver is the best guess under this one.
        for sweep in self.store.sweeps(&self.bench.spec)?.iter().rev() {
            if sweep.key != key
                && sweep.device.id == self.bench.attached.device.id
                && sweep.problem == *problem
            {
                let race = self.store.standing_race(sweep.key)?;
                nominees.extend(race.into_iter().flat_map(|race| {
                    [race.winner.config]
                        .into_iter()
                        .chain(race.lineup.finalists.into_iter().map(|finalist| finalist.config))
                }));
            }
        }
        let mut leaders = self.store.leaders(key, LEADING_PLACES)?;
        if self.settings.is_fresh || leaders.iter().all(|(from, _)| from.as_deref() == Some(origin))
        {
            leaders.clear();
        }
        let leaders = leaders.into_iter().map(|(_, config)| config).collect();
        Ok(History {
            trials,
            race: self.store.standing_race(key)?,
            nominees,
            leaders,
            ..History::default()
        })
    }

    /// The counts and the time stamp are left for `keep`.
    fn race(&self, problem: &Problem, finish: &Finish, lineup: Lineup) -> Race {
        let (device, finalist) = (&self.bench.attached.device, &lineup.finalists[finish.winner]);
        let evidence = Evidence {
            verdict: if finish.confident { Verdict::Confident } else { Verdict::Inconclusive },
            confidence: self.effort.confidence,
            tolerance: self.effort.tolerance,
            margin: finish.margin,
            time_ns: finish.time_ns.value.round() as u64,
            time_ci_ns: finish
                .time_ns
                .interval
                .map(|[low, high]| [low.floor() as u64, high.ceil() as u64]),
            speedup: finish.speedup.map(|speedup| speedup.value),
            speedup_ci: finish.speedup.and_then(|speedup| speedup.interval),
            tried: 0,
            valid_configs: 0,
            valid_configs_estimated: false,
            clock: self.bench.clock.get().unwrap_or(Clock::Device),
            measured_at: String::new(),
        };
        let winner = Winner {
            device: device.id.clone(),
            driver: device.driver.clone(),
            problem: problem.clone(),
            config: finalist.config.clone(),
            any_size: finalist.other_sizes == OtherSizes::Passed,
            evidence,
        };
        Race { winner, lineup }
    }

    /// Stores a race, with how much of the space has been tried by now.
    fn keep(&self, key: SweepKey, mut race: Race, tried: u64, size: SpaceSize) -> Result<Race> {
        let evidence = &mut race.winner.evidence;
        (evidence.tried, evidence.valid_configs, evidence.valid_configs_estimated) =
            (tried, size.configs, size.is_estimate);
        self.store.add_race(key, &mut race).map(|()| race)
    }
}

/// The host's name, and the shard: two of those may run on different cards of one node.
fn origin(shard: Option<Shard>) -> String {
    let host = os::host_name();
    shard.map_or(host.clone(), |shard| format!("{host} {shard}"))
}
