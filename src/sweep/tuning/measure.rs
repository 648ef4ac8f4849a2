//! One trial: how many samples a config deserves, and whether a failure is its own.
//!
//! A device's speed wanders, so a config is timed in alternation with a control, a fast config
//! whose time is known, and ranked by the ratio. A slow streak then hits both and harms neither.

use super::{Stage, StageError, Tuning};
use crate::error::Result;
use crate::race::Lap;
use crate::race::stats::median;
use crate::spec::config::Config;
use crate::trial::bench::{Reading, device_lost};
use crate::trial::{Failure, FailureKind, Outcome, Timing, Trial};
use std::time::Duration;

/// A config gets no third run if its first two are this many times slower than the control: as that
/// ran between them, or else as it is known to run. A long first run may be its only one.
const CLEARLY_SLOWER: f64 = 1.3;
const FAR_SLOWER: f64 = 5.0;
const BEYOND_ANY_SPIKE: f64 = 30.0;
/// A control is replaced by a config this many times faster, which is cheaper to time.
const NEW_CONTROL: f64 = 1.5;
/// A control within this factor of its recent samples is showing plain noise, and not a new pace.
const STEADY: f64 = 1.1;
const RECENT_SAMPLES: usize = 9;
/// Pairs of samples for any config that may win, and for one that is to be the control.
const PAIRS: usize = 3;
const CONTROL_PAIRS: usize = 6;
/// A config whose runs take longer than this gets one pair.
const LONG_RUN_NS: u64 = 500_000_000;
/// Readings in a row that the timer may spoil.
const SPOILT_READINGS: u32 = 5;
const RECENTLY_PASSED: usize = 3;

pub(super) struct Control {
    config: Config,
    known_ns: u64,
    /// Its latest samples, newest first.
    recent: Vec<u64>,
}

impl Control {
    fn new(known_ns: u64, config: Config) -> Control {
        Control { config, known_ns, recent: Vec::new() }
    }

    /// How many times slower the device ran when it gave this sample than when the control's known
    /// time was taken.
    fn pace(&self, sample: u64) -> f64 {
        let is_typical =
            |typical: &u64| (1.0 / STEADY..STEADY).contains(&(sample as f64 / *typical as f64));
        median(&self.recent).filter(is_typical).unwrap_or(sample) as f64 / self.known_ns as f64
    }
}

/// A config's samples. Each follows one of the control's, if that could be had.
#[derive(Default)]
struct Samples {
    own: Vec<u64>,
    paces: Vec<Option<f64>>,
    /// What its first sample cost, overhead included.
    first_cost: Duration,
}

impl Samples {
    /// An estimate that is too low is harmless, since the best configs are timed again. With the
    /// warm-up, the config ran on both sides of each of the control's samples.
    fn lowest_estimate(&self, warm_up: Reading) -> f64 {
        let quickest_pace = self.paces.iter().flatten().copied().reduce(f64::min);
        self.own.iter().chain(&warm_up).min().map_or(f64::MAX, |&least| least as f64)
            / quickest_pace.unwrap_or(1.0)
    }

    fn median_estimate(&self) -> Option<f64> {
        let pairs = self.own.iter().zip(&self.paces);
        let paced: Vec<u64> =
            pairs.map(|(&own, pace)| (own as f64 / pace.unwrap_or(1.0)) as u64).collect();
        median(&paced).map(|middle| middle as f64)
    }
}

impl Tuning<'_, '_> {
    pub(super) fn try_config(
        &mut self,
        control: &mut Option<Control>,
        config: Config,
    ) -> Result<(), StageError> {
        self.ensure_loaded()?;
        self.report(Stage::Search);
        if control.as_ref().is_none_or(|control| !self.trials.works(&control.config)) {
            let fastest = self.trials.ranking().into_iter().next();
            *control = fastest.map(|(known_ns, config)| Control::new(known_ns, config));
        }
        match self.measure(control, &config)? {
            Outcome::Done(timing) => {
                self.recently_passed.insert(0, config.clone());
                self.recently_passed.truncate(RECENTLY_PASSED);
                Ok(self.trials.record(Trial { config, result: Ok(timing) })?)
            }
            Outcome::Failed(failure) => Ok(self.record_failure(&config, failure)?),
        }
    }

    fn measure(
        &mut self,
        control: &mut Option<Control>,
        config: &Config,
    ) -> Result<Outcome<Timing>> {
        let timing =
            |estimate_ns, samples_ns| Ok(Outcome::Done(Timing { estimate_ns, samples_ns }));
        let warm_up = match self.bench.verify(config)? {
            Outcome::Done(reading) => reading.filter(|&ns| ns > 0),
            Outcome::Failed(failure) => return Ok(Outcome::Failed(failure)),
        };
        let known = control.as_ref().map_or(f64::INFINITY, |control| control.known_ns as f64);
        let first = warm_up.map_or(known, |ns| ns as f64);
        if let Some(slow) = warm_up.filter(|&ns| {
            ns > LONG_RUN_NS && (control.is_none() || first > known * BEYOND_ANY_SPIKE)
        }) {
            return timing(slow, vec![slow]);
        }

        // Between two such unlike configs, the control would cost more than it tells.
        let mut beside = control.as_mut().filter(|_| known < first * FAR_SLOWER);
        let mut samples = Samples::default();
        let beside_first = beside.as_deref_mut().filter(|_| first < known * FAR_SLOWER);
        if let Some(failure) = self.take_pairs(1, config, beside_first, &mut samples)? {
            return Ok(Outcome::Failed(failure));
        }
        let quickest = samples.own[0].min(warm_up.unwrap_or(u64::MAX));
        // The control ran between these two runs, so a streak that hit both has hit it too.
        let paced = quickest as f64 / samples.paces[0].unwrap_or(1.0);
        if paced > known * if samples.paces[0].is_some() { CLEARLY_SLOWER } else { FAR_SLOWER } {
            return timing(paced as u64, samples.own);
        }
        let pairs = if quickest < LONG_RUN_NS { PAIRS } else { 1 };
        if let Some(failure) =
            self.take_pairs(pairs, config, beside.as_deref_mut(), &mut samples)?
        {
            return Ok(Outcome::Failed(failure));
        }
        let mut estimate = samples.lowest_estimate(warm_up);
        if estimate * NEW_CONTROL < known {
            // Every later estimate may hang on this one, so it must not be luck.
            let pairs = if quickest < LONG_RUN_NS / 10 { CONTROL_PAIRS } else { 1 };
            if let Some(failure) = self.take_pairs(pairs, config, beside, &mut samples)? {
                return Ok(Outcome::Failed(failure));
            }
            estimate = samples.median_estimate().unwrap_or(estimate);
        }
        let estimate_ns = (estimate as u64).max(1);
        if estimate * NEW_CONTROL < known {
            *control = Some(Control::new(estimate_ns, config.clone()));
        }
        if estimate < known * NEW_CONTROL {
            self.lap_cost = samples.first_cost;
        }
        timing(estimate_ns, samples.own)
    }

    /// Times the control and then the config, until there are so many pairs or the config fails.
    fn take_pairs(
        &mut self,
        pairs: usize,
        config: &Config,
        mut control: Option<&mut Control>,
        samples: &mut Samples,
    ) -> Result<Option<Failure>> {
        while samples.own.len() < pairs {
            let mut pace = None;
            if let Some(control) =
                control.as_deref_mut().filter(|control| self.trials.works(&control.config))
                && let Lap::Time(nanoseconds) = self.lap(&control.config)?
            {
                control.recent.insert(0, nanoseconds);
                control.recent.truncate(RECENT_SAMPLES);
                pace = Some(control.pace(nanoseconds));
            }
            samples.paces.push(pace);
            let before = self.bench.elapsed();
            match self.sample(config)? {
                Outcome::Done(nanoseconds) => samples.own.push(nanoseconds),
                Outcome::Failed(failure) => return Ok(Some(failure)),
            }
            if samples.own.len() == 1 {
                samples.first_cost = self.bench.elapsed() - before;
            }
        }
        Ok(None)
    }

    fn sample(&mut self, config: &Config) -> Result<Outcome<u64>> {
        for _ in 0..SPOILT_READINGS {
            match self.bench.time(config)? {
                Outcome::Done(Some(nanoseconds @ 1..)) => return Ok(Outcome::Done(nanoseconds)),
                Outcome::Done(_) => {}
                Outcome::Failed(failure) => return Ok(Outcome::Failed(failure)),
            }
        }
        let why = "the timer gives it a time of 0, or an end before its start";
        Ok(Outcome::Failed(FailureKind::LaunchFailed.because(why)))
    }

    /// One sample of a config that has passed its trial. A failure overturns that trial.
    pub(super) fn lap(&mut self, config: &Config) -> Result<Lap> {
        match self.bench.time(config)? {
            Outcome::Done(Some(nanoseconds @ 1..)) => Ok(Lap::Time(nanoseconds)),
            Outcome::Done(_) => Ok(Lap::Unusable),
            Outcome::Failed(failure) => self.record_failure(config, failure).map(|()| Lap::Failed),
        }
    }

    /// Records a failure, but only once the device has shown that it still works.
    pub(super) fn record_failure(&mut self, config: &Config, failure: Failure) -> Result<()> {
        self.confirm_health(config)?;
        self.trials.record(Trial { config: config.clone(), result: Err(failure) })
    }

    pub(super) fn confirm_health(&mut self, suspect: &Config) -> Result<()> {
        self.bench.probe()?;
        let fastest = self.trials.ranking().into_iter().take(1).map(|(_, config)| config);
        // More than one, because a config that has passed may itself be wrong now and then.
        let known_good =
            fastest.chain(self.recently_passed.iter().cloned()).chain([self.baseline.clone()]);
        let known_good: Vec<Config> =
            known_good.filter(|config| config != suspect && self.trials.works(config)).collect();
        let mut complaint = None;
        for config in known_good {
            match self.bench.verify(&config)? {
                Outcome::Done(_) => return Ok(()),
                Outcome::Failed(failure) => {
                    complaint = Some(format!("{config}, which worked before, now gives {failure}"))
                }
            }
        }
        complaint.map_or(Ok(()), |why| Err(device_lost(&why)))
    }
}
