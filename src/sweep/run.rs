//! One kernel, device and problem: from what the store knows to what it is told.

use super::inspect::Inspection;
use super::spending::Spending;
use super::tuning::{Ending, History, LEADING_PLACES, Recorder, Settings, Stage, Tuning};
use super::warm_start::{self, Outside};
use crate::error::Result;
use crate::profile::winner::{Clock, Evidence, Verdict, Winner};
use crate::race::Finish;
use crate::search::space::{Space, SpaceSize};
use crate::search::{Domain, Strategy};
use crate::spec::problem::Problem;
use crate::store::{Lineup, Provenance, Race, Store, SweepKey};
use crate::trial::Trial;
use crate::trial::bench::{Bench, Stop};
use crate::trial::shard::Shard;
use crate::worker::bench::DeviceBench;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// Told what a sweep is doing. A trial reaches it only once it is in the store.
pub(crate) trait Observer {
    /// With the trials that stand from earlier runs.
    fn begin(&mut self, trials: &[Trial], size: SpaceSize);
    fn trial(&mut self, trial: &Trial, is_new: bool);
    fn progress(&mut self, stage: Stage, elapsed: Duration);
}

pub(crate) struct Sweep<'a, 'b> {
    pub store: &'a Store,
    pub bench: &'a mut DeviceBench<'b>,
    pub settings: Settings,
    /// Measure again what the store already has.
    pub is_fresh: bool,
    /// Other tools' results, which guide the search and are never stored.
    pub priors: &'a [Outside],
}

pub(crate) struct Summary {
    /// The race that stands, or why there is none. A shard has neither.
    pub race: Result<Option<Race>, String>,
    pub has_raced: bool,
    /// Of the baseline and the valid configs, from this run and earlier ones.
    pub trials: Vec<Trial>,
    /// How many of the valid configs have been tried.
    pub tried: u64,
    pub new_trials: u64,
    pub builds: usize,
    pub elapsed: Duration,
    pub spending: Spending,
    pub has_stopped_early: bool,
    /// Set if several configs are wrong, all in the same way.
    pub shared_complaint: Option<String>,
}

impl Summary {
    pub fn standing(&self) -> Option<&Race> {
        self.race.as_ref().ok()?.as_ref()
    }
}

struct StoreRecorder<'a> {
    store: &'a Store,
    key: SweepKey,
    clock: Rc<Cell<Option<Clock>>>,
    origin: &'a str,
    is_fresh: bool,
    building: Rc<Cell<Duration>>,
    spending: Spending,
    observer: &'a mut dyn Observer,
}

impl Recorder for StoreRecorder<'_> {
    fn trial(&mut self, trial: &Trial, is_new: bool) -> Result<()> {
        let provenance = Provenance {
            clock: self.clock.get(),
            origin: Some(self.origin.into()),
            is_fresh: self.is_fresh,
        };
        self.store.add_trial(self.key, trial, &provenance)?;
        self.observer.trial(trial, is_new);
        Ok(())
    }

    fn progress(&mut self, stage: Stage, elapsed: Duration) {
        self.spending.enter(stage, elapsed, self.building.get());
        self.observer.progress(stage, elapsed);
    }
}

impl Sweep<'_, '_> {
    pub fn run(
        &mut self,
        space: &mut Space<'_>,
        inspection: &Inspection,
        observer: &mut dyn Observer,
    ) -> Result<Summary, Stop> {
        let (problem, device) = (space.scope().problem, &self.bench.attached.device);
        let (started, built_before) = (self.bench.elapsed(), self.bench.built.len());
        self.bench.building.take();
        let is_known = self.store.sweeps(&self.bench.spec)?.iter().any(|sweep| {
            (&sweep.device.id, &sweep.device.driver, &sweep.problem)
                == (&device.id, &device.driver, problem)
        });
        // Before the store hears of it, so that a spec that is refused does not take over its name.
        if !is_known {
            // A baseline that does not build is reported by its trial, or as the reference.
            let _ = self.bench.inspect(problem, inspection.exemplars.clone())?;
        }
        let key = self.store.begin_sweep(&self.bench.spec, device, problem)?;
        let (shard, origin) = (space.shard(), &origin(space.shard()));
        let mark_shard = |is_finished| {
            shard.map_or(Ok(()), |shard| self.store.mark_shard(key, shard, is_finished))
        };
        mark_shard(false)?;
        let mut history = self.history(key, problem, origin)?;
        if self.settings.strategy == Strategy::Auto {
            history.prior = warm_start::prior(self.store, key, device, space, self.priors)?;
        }
        observer.begin(&history.trials, space.size());

        let mut recorder = StoreRecorder {
            store: self.store,
            key,
            clock: self.bench.clock.clone(),
            origin,
            is_fresh: self.is_fresh,
            building: self.bench.building.clone(),
            spending: Spending::default(),
            observer,
        };
        let mut tuning =
            Tuning::new(self.bench, &mut recorder, space, device, self.settings, started)?;
        let ending = tuning.run(&history)?;
        let has_stopped_early = tuning.has_stopped_early;
        let mut trials: Vec<Trial> = tuning.trials.trials().cloned().collect();
        let (new_trials, shared_complaint) =
            (tuning.trials.new.len() as u64, tuning.trials.shared_complaint().map(String::from));
        let tried =
            trials.iter().filter(|trial| space.point(&trial.config).is_some()).count() as u64;
        trials.retain(|trial| {
            trial.config == inspection.baseline || space.point(&trial.config).is_some()
        });

        let has_raced = matches!(ending, Ending::Raced(..));
        let mut race = match ending {
            Ending::NoWinner(why) => Err(why),
            Ending::Raced(finish, field) => Ok(Some(self.race(problem, &finish, field))),
            Ending::Standing => Ok(history.race),
            Ending::Searched => mark_shard(true).map(|()| Ok(None))?,
        };
        if let Ok(Some(race)) = &mut race {
            self.keep(key, race, tried, space.size(), has_raced)?;
        }
        let (builds, elapsed) =
            (self.bench.built.len() - built_before, self.bench.elapsed() - started);
        let mut spending = recorder.spending;
        spending.enter(Stage::Race, elapsed, self.bench.building.get());
        Ok(Summary {
            spending,
            has_stopped_early,
            race,
            has_raced,
            trials,
            tried,
            new_trials,
            builds,
            elapsed,
            shared_complaint,
        })
    }

    fn history(&self, key: SweepKey, problem: &Problem, origin: &str) -> Result<History> {
        let mut trials = if self.is_fresh { Vec::new() } else { self.store.trials(key)? };
        let has_more_time = |trial: &Trial| {
            trial
                .result
                .as_ref()
                .err()
                .and_then(|failure| failure.limit)
                .is_some_and(|(deadline, limit)| self.bench.limits().of(deadline) > limit)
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
                        .chain(race.field.finalists.into_iter().map(|finalist| finalist.config))
                }));
            }
        }
        let mut leaders = self.store.leaders(key, LEADING_PLACES)?;
        if self.is_fresh || leaders.iter().all(|(from, _)| from.as_deref() == Some(origin)) {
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
    fn race(&self, problem: &Problem, finish: &Finish, field: Lineup) -> Race {
        let (device, finalist) = (&self.bench.attached.device, &field.finalists[finish.winner]);
        let evidence = Evidence {
            verdict: if finish.confident { Verdict::Confident } else { Verdict::Inconclusive },
            confidence: self.settings.confidence,
            tolerance: self.settings.tolerance,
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
            any_size: finalist.own_size_only.is_none(),
            evidence,
        };
        Race { winner, field }
    }

    /// Stores a new race, or a standing one again if more of the space has been tried since.
    fn keep(
        &self,
        key: SweepKey,
        race: &mut Race,
        tried: u64,
        size: SpaceSize,
        is_new: bool,
    ) -> Result<()> {
        let evidence = &mut race.winner.evidence;
        if !is_new && (evidence.tried, evidence.valid_configs) == (tried, size.configs) {
            return Ok(());
        }
        (evidence.tried, evidence.valid_configs, evidence.valid_configs_estimated) =
            (tried, size.configs, size.is_estimate);
        self.store.add_race(key, race)
    }
}

/// The host's name, and the shard: two of those may run on different cards of one node.
fn origin(shard: Option<Shard>) -> String {
    let mut name = [0u8; 256];
    // SAFETY: the call writes no more than it is told, which leaves the last byte 0.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    let host = crate::spec::device::string(&name);
    shard.map_or(host.clone(), |shard| format!("{host} {shard}"))
}
