//! One trial: how many samples a config deserves, and whether a failure is its own.
//!
//! A device's speed wanders, so a config is timed in alternation with an control, a fast config
//! whose time is known, and ranked by the ratio. A slow streak then hits both and harms neither.

use super::{Halt, Stage, Tuning, device_lost};
use crate::race::Lap;
use crate::race::stats::median;
use crate::spec::config::Config;
use crate::trial::bench::{Reading, Stop};
use crate::trial::{Failure, FailureKind, Timing, Trial};
use std::time::Duration;

/// A config gets no third run if its first two are this many times slower than the control: as that
/// ran between them, or else as it is known to run. A long first run may be its only one.
const CLEARLY_SLOWER: f64 = 1.3;
const FAR_SLOWER: f64 = 5.0;
const BEYOND_ANY_SPIKE: f64 = 30.0;
/// An control is replaced by a config this many times faster, which is cheaper to time.
const NEW_CONTROL: f64 = 1.5;
/// An control within this factor of its recent samples is showing plain noise, and not a new pace.
const STEADY: f64 = 1.1;
const RECENT_SAMPLES: usize = 9;
/// Pairs of samples for any hopeful config, and for one that is to be the control.
const PAIRS: usize = 3;
const CONTROL_PAIRS: usize = 6;
/// A config whose runs take longer than this gets one pair.
const LONG_RUN_NS: u64 = 500_000_000;
/// Readings in a row that the timer may spoil.
const SPOILT_READINGS: u32 = 5;
const RECENTLY_PASSED: usize = 3;

#[derive(Default)]
pub(super) struct Screen {
    control: Option<Control>,
}

struct Control {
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
}

impl Samples {
    /// Gives the config the benefit of the doubt. One that is flattered loses the heat. With the
    /// warm-up, it ran on both sides of each of the control's samples.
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

/// Ends a trial early.
enum Setback {
    Failed(Failure),
    Stop(Stop),
}

impl From<Stop> for Setback {
    fn from(stop: Stop) -> Setback {
        Setback::Stop(stop)
    }
}

impl Tuning<'_, '_> {
    pub(super) fn try_config(&mut self, screen: &mut Screen, config: Config) -> Result<(), Halt> {
        self.ensure_loaded()?;
        self.report(Stage::Search);
        if screen.control.as_ref().is_none_or(|control| !self.trials.works(&control.config)) {
            let fastest = self.trials.ranking().into_iter().next();
            screen.control = fastest.map(|(known_ns, config)| Control::new(known_ns, config));
        }
        match self.measure(screen, &config) {
            Ok(timing) => {
                self.recently_passed.insert(0, config.clone());
                self.recently_passed.truncate(RECENTLY_PASSED);
                Ok(self.trials.record(Trial { config, result: Ok(timing) }).map_err(Stop::from)?)
            }
            Err(Setback::Failed(failure)) => Ok(self.record_failure(&config, failure)?),
            Err(Setback::Stop(stop)) => Err(stop.into()),
        }
    }

    fn measure(&mut self, screen: &mut Screen, config: &Config) -> Result<Timing, Setback> {
        let warm_up: Reading =
            self.bench.verify(config)?.map_err(Setback::Failed)?.filter(|&ns| ns > 0);
        let known =
            screen.control.as_ref().map_or(f64::INFINITY, |control| control.known_ns as f64);
        let first = warm_up.map_or(known, |ns| ns as f64);
        if let Some(slow) = warm_up.filter(|&ns| {
            ns > LONG_RUN_NS && (screen.control.is_none() || first > known * BEYOND_ANY_SPIKE)
        }) {
            return Ok(Timing { estimate_ns: slow, samples_ns: vec![slow] });
        }

        // Between two such unlike configs, the control would cost more than it tells.
        let mut control = screen.control.as_mut().filter(|_| known < first * FAR_SLOWER);
        let mut samples = Samples::default();
        let lap_cost = self.add_pair(
            config,
            control.as_deref_mut().filter(|_| first < known * FAR_SLOWER),
            &mut samples,
        )?;
        let quickest = samples.own[0].min(warm_up.unwrap_or(u64::MAX));
        // The control ran between these two runs, so a streak that hit both has hit it too.
        let paced = quickest as f64 / samples.paces[0].unwrap_or(1.0);
        if paced > known * if samples.paces[0].is_some() { CLEARLY_SLOWER } else { FAR_SLOWER } {
            return Ok(Timing { estimate_ns: paced as u64, samples_ns: samples.own });
        }
        while samples.own.len() < PAIRS && quickest < LONG_RUN_NS {
            self.add_pair(config, control.as_deref_mut(), &mut samples)?;
        }
        let mut estimate = samples.lowest_estimate(warm_up);
        if estimate * NEW_CONTROL < known {
            // Every later estimate may hang on this one, so it must not be luck.
            while samples.paces.len() < CONTROL_PAIRS && quickest < LONG_RUN_NS / 10 {
                self.add_pair(config, control.as_deref_mut(), &mut samples)?;
            }
            estimate = samples.median_estimate().unwrap_or(estimate);
        }
        let estimate_ns = (estimate as u64).max(1);
        if estimate * NEW_CONTROL < known {
            screen.control = Some(Control::new(estimate_ns, config.clone()));
        }
        if estimate < known * NEW_CONTROL {
            self.lap_cost = lap_cost;
        }
        Ok(Timing { samples_ns: samples.own, estimate_ns })
    }

    /// Times the control, and then the config. Gives what the config's sample cost.
    fn add_pair(
        &mut self,
        config: &Config,
        control: Option<&mut Control>,
        samples: &mut Samples,
    ) -> Result<Duration, Setback> {
        let mut pace = None;
        if let Some(control) = control.filter(|control| self.trials.works(&control.config))
            && let Lap::Time(nanoseconds) = self.lap(&control.config)?
        {
            control.recent.insert(0, nanoseconds);
            control.recent.truncate(RECENT_SAMPLES);
            pace = Some(control.pace(nanoseconds));
        }
        samples.paces.push(pace);
        let before = self.bench.elapsed();
        samples.own.push(self.sample(config)?);
        Ok(self.bench.elapsed() - before)
    }

    fn sample(&mut self, config: &Config) -> Result<u64, Setback> {
        for _ in 0..SPOILT_READINGS {
            if let Some(nanoseconds @ 1..) = self.bench.time(config)?.map_err(Setback::Failed)? {
                return Ok(nanoseconds);
            }
        }
        Err(Setback::Failed(
            FailureKind::LaunchFailed
                .because("the timer gives it a time of 0, or an end before its start"),
        ))
    }

    /// One sample of a config that has passed its trial. A failure overturns that trial.
    pub(super) fn lap(&mut self, config: &Config) -> Result<Lap, Stop> {
        match self.bench.time(config)? {
            Ok(Some(nanoseconds @ 1..)) => Ok(Lap::Time(nanoseconds)),
            Ok(_) => Ok(Lap::Unusable),
            Err(failure) => self.record_failure(config, failure).map(|()| Lap::Failed),
        }
    }

    /// Records a failure, but only once the device has shown that it still works.
    pub(super) fn record_failure(&mut self, config: &Config, failure: Failure) -> Result<(), Stop> {
        self.confirm_health(config)?;
        Ok(self.trials.record(Trial { config: config.clone(), result: Err(failure) })?)
    }

    pub(super) fn confirm_health(&mut self, suspect: &Config) -> Result<(), Stop> {
        self.bench.probe()?.map_err(|why| device_lost(&why))?;
        let fastest = self.trials.ranking().into_iter().take(1).map(|(_, config)| config);
        // More than one, because a config that has passed may itself be wrong now and then.
        let known_good =
            fastest.chain(self.recently_passed.iter().cloned()).chain([self.baseline.clone()]);
        let known_good: Vec<Config> =
            known_good.filter(|config| config != suspect && self.trials.works(config)).collect();
        let mut complaint = None;
        for config in known_good {
            match self.bench.verify(&config)? {
                Ok(_) => return Ok(()),
                Err(failure) => {
                    complaint = Some(format!("{config}, which worked before, now gives {failure}"))
                }
            }
        }
        complaint.map_or(Ok(()), |why| Err(device_lost(&why)))
    }
}
