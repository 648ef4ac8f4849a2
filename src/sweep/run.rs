//! One kernel, device and problem: from what the store knows to what it is told.

use super::doubt::Doubt;
use super::inspect::Inspection;
use super::job::Job;
use super::load::LoadMeter;
use super::observer::{Event, Observer};
use super::recorder::StoreRecorder;
use super::result::{Conclusion, SweepResult};
use super::settings::Settings;
use super::spending::Spending;
use super::tuning::{Challenge, Effort, Ending, History, LEADING_PLACES, Stage, Tuning};
use super::warm_start;
use crate::error::Result;
use crate::profile::coverage::Coverage;
use crate::profile::winner::{Clock, Evidence, Verdict, Winner};
use crate::race::Finish;
use crate::search::Strategy;
use crate::search::domain::{Domain, SpaceSize};
use crate::spec::Spec;
use crate::spec::problem::Problem;
use crate::store::{Store, SweepKey};
use crate::trial::Trial;
use crate::trial::bench::{Bench, DataSet};
use crate::trial::race::{Lineup, Race};
use crate::trial::shard::Shard;
use crate::worker::bench::DeviceBench;
use crate::worker::os;
use std::sync::Arc;

pub(super) struct Run<'a, 'b> {
    pub store: &'a Store,
    pub bench: &'a mut DeviceBench<'b>,
    pub settings: &'a Settings,
    pub effort: Effort,
    pub observer: &'a dyn Observer,
}

impl Run<'_, '_> {
    /// A challenge comes with a rewritten spec.
    pub fn run(
        &mut self,
        job: &mut Job<'_>,
        challenge: Option<Challenge<'_>>,
    ) -> Result<SweepResult> {
        let Job { spec, attached, space, inspection, favourites, reach, .. } = job;
        let (problem, device) = (space.scope().problem, &attached.device);
        let (budget, is_rewritten) = (self.effort.budget, challenge.is_some());
        self.observer.event(Event::Started { spec, device, problem, budget, is_rewritten });
        let (started, built_before) = (self.bench.elapsed(), self.bench.built.len());
        self.bench.building.take();
        let key = match is_rewritten {
            true => self.store.begin_rewritten_sweep(spec, device, problem)?,
            false => self.begin(problem, inspection)?,
        };
        let (shard, origin) = (space.shard(), &origin(space.shard()));
        let mark_shard = |is_finished| {
            shard
                .filter(|_| !is_rewritten)
                .map_or(Ok(()), |shard| self.store.mark_shard(key, shard, is_finished))
        };
        mark_shard(false)?;
        let mut history = self.history(key, problem, origin)?;
        let (related, outside) = match is_rewritten {
            true => (self.store.rewritten_sweeps_named(spec)?, &[][..]),
            false => (self.store.sweeps_named(spec)?, &self.settings.priors[..]),
        };
        let related: Vec<_> = related.into_iter().filter(|sweep| sweep.key != key).collect();
        history.required = match challenge {
            Some(Challenge { own_best, .. }) => {
                warm_start::leaders_of_other_texts(self.store, &related, device, space, own_best)?
            }
            None => self.settings.required.clone(),
        };
        history.required.extend(warm_start::in_terms_of(space, favourites, is_rewritten));
        if self.effort.strategy == Strategy::Auto {
            history.prior = warm_start::prior(self.store, related, device, space, outside)?;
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
            load: LoadMeter::default(),
            spec,
            device,
            is_rewritten,
            observer: self.observer,
        };
        let mut tuning =
            Tuning::new(self.bench, &mut recorder, space, device, self.effort, started)?;
        tuning.challenge = challenge;
        tuning.reach.clone_from(reach);
        // A range must not cost a stored winner the sizes that it has outside of it.
        for (reach, stored) in tuning.reach.iter_mut().zip(&history.race) {
            for (ends, [low, high]) in reach.values_mut().zip(stored.winner.coverage.sizes.values())
            {
                *ends = [ends[0].min(*low), ends[1].max(*high)];
            }
        }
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

        let working = trials.iter().filter(|trial| trial.result.is_ok());
        let is_alone = working.map(|trial| &trial.config).eq([&inspection.baseline]);
        let doubt = (is_alone && !spec.can_judge_baseline())
            .then(|| Doubt::find(&mut space.scope(), &inspection.baseline, &trials, shared_failure))
            .flatten();

        let mut conclusion = match ending {
            Ending::NoWinner(why) => Conclusion::NoWinner(why),
            Ending::Raced(finish, lineup, coverage) => {
                let mut race = self.race(problem, &finish, lineup, coverage);
                if let Some(earlier) = history.race.as_ref().filter(|_| !self.settings.is_fresh) {
                    race.keep_failures_of(earlier);
                }
                Conclusion::Raced(self.keep(key, race, tried, space.size(), doubt.is_some())?)
            }
            Ending::Standing(race) => {
                let Evidence { tried: before, valid_configs, .. } = race.winner.evidence;
                Conclusion::Standing(
                    match (before, valid_configs) == (tried, space.size().configs)
                        && doubt.is_none()
                    {
                        true => race,
                        false => self.keep(key, race, tried, space.size(), doubt.is_some())?,
                    },
                )
            }
            Ending::Searched => mark_shard(true).map(|()| Conclusion::Searched)?,
        };
        if let Conclusion::Raced(race) | Conclusion::Standing(race) = &mut conclusion {
            self.as_served(spec, race)?;
        }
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
            was_busy: recorder.load.was_busy(device),
            doubt_about_baseline: doubt,
            rewriting: None,
            reordered_speedup: None,
            binaries: Vec::new(),
            previous: None,
            is_in_range: reach.is_some(),
        })
    }

    /// The sweep that this run goes on with.
    fn begin(&mut self, problem: &Problem, inspection: &Inspection) -> Result<SweepKey> {
        let (spec, device) = (&self.bench.spec.clone(), &self.bench.attached.device);
        if self.store.sweeps(spec)?.iter().any(|sweep| sweep.is_of(device, problem)) {
            return self.store.begin_sweep(spec, device, problem);
        }
        // Before the store hears of it, so that a spec that is refused does not take over its name.
        // A baseline that does not build is reported by its trial, or as the reference.
        let doubts = self.bench.inspect(problem, inspection.exemplars.clone())?.done();
        for doubt in doubts.iter().flatten() {
            self.observer.event(Event::SpecWarning(doubt));
        }
        // Under a new baseline the stored outcomes hold if the old one gives the same answer.
        let other =
            self.store.sweep_of_other_baseline(spec, device, problem, &inspection.baseline)?;
        if let Some((key, old)) = other
            && self.bench.load(problem, &DataSet::default())?.is_loaded()
            && self.bench.verify(&old)?.done().is_some()
        {
            return self.store.mark_latest(spec).map(|()| key);
        }
        self.store.begin_sweep(spec, device, problem)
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
                let race = self.store.standing_race(sweep.key, None)?;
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
            race: self.store.standing_race(key, Some(&self.bench.spec))?,
            nominees,
            leaders,
            ..History::default()
        })
    }

    /// The counts and the time stamp are left for `keep`.
    fn race(&self, problem: &Problem, finish: &Finish, lineup: Lineup, coverage: Coverage) -> Race {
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
            baseline_in_doubt: false,
            measured_at: String::new(),
        };
        let winner = Winner {
            device: device.id.clone(),
            driver: device.driver.clone(),
            problem: problem.clone(),
            config: finalist.config.clone(),
            coverage,
            evidence,
            rewritten: None,
        };
        Race { winner, lineup }
    }

    /// Stores a race, with what all the trials say by now.
    fn keep(
        &self,
        key: SweepKey,
        mut race: Race,
        tried: u64,
        size: SpaceSize,
        is_in_doubt: bool,
    ) -> Result<Race> {
        let evidence = &mut race.winner.evidence;
        (evidence.tried, evidence.valid_configs, evidence.valid_configs_estimated) =
            (tried, size.configs, size.is_estimate);
        if is_in_doubt {
            (evidence.verdict, evidence.margin, evidence.baseline_in_doubt) =
                (Verdict::Inconclusive, None, true);
        }
        self.store.add_race(key, &self.bench.spec, &mut race).map(|()| race)
    }

    /// Gives a race the range that it is served at, which other sweeps may have narrowed, and the
    /// rewritten winner that is served beside it.
    pub fn as_served(&self, spec: &Arc<Spec>, Race { winner, lineup }: &mut Race) -> Result<()> {
        let stored = self.store.profile(spec.clone())?;
        let served = stored.own.winners.iter().find(|served| served.key() == winner.key());
        winner.rewritten = served.and_then(|served| served.rewritten.clone());
        if let Some(served) = served.filter(|served| served.coverage.sizes != winner.coverage.sizes)
        {
            winner.coverage.sizes.clone_from(&served.coverage.sizes);
            lineup.range_limits.push("a sweep at another size has found it wrong".into());
        }
        Ok(())
    }
}

/// The host's name, and the shard: two of those may run on different cards of one node.
fn origin(shard: Option<Shard>) -> String {
    let host = os::host_name();
    shard.map_or(host.clone(), |shard| format!("{host} {shard}"))
}
