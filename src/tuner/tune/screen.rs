//! One trial: how many samples a config deserves, and whether a failure is its own.
//!
//! A device's speed wanders, so a config is timed in alternation with an anchor, a fast config
//! whose time is known, and ranked by the ratio. A slow streak then hits both and harms neither.

use super::{Halt, Stage, Tuning, device_lost};
use crate::model::config::Config;
use crate::model::trial::{Failure, FailureKind, Timing, Trial};
use crate::tuner::bench::{Reading, Stop};
use crate::tuner::race::Lap;
use crate::tuner::stats::median;

/// A config this many times slower than the anchor, twice in a row, gets no more runs.
const HOPELESS: u64 = 5;
/// An anchor is replaced by a config this many times faster, which is cheaper to time.
const NEW_ANCHOR: f64 = 1.5;
/// An anchor that is off its known time by less than this is showing plain noise.
const STEADY: f64 = 1.1;
/// Pairs of samples for any hopeful config, and for one that is to be the anchor.
const PAIRS: usize = 2;
const ANCHOR_PAIRS: usize = 6;
/// A config whose runs take longer than this gets one pair.
const LONG_RUN_NS: u64 = 500_000_000;
/// Readings in a row that the timer may spoil.
const SPOILT_READINGS: u32 = 5;
const WITNESSES: usize = 3;

#[derive(Default)]
pub(super) struct Screen {
    anchor: Option<(u64, Config)>,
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
        if screen.anchor.as_ref().is_none_or(|(_, anchor)| !self.ledger.works(anchor)) {
            screen.anchor = self.ledger.ranking().into_iter().next();
        }
        match self.measure(screen, &config) {
            Ok(timing) => {
                self.witnesses.insert(0, config.clone());
                self.witnesses.truncate(WITNESSES);
                Ok(self.ledger.record(Trial { config, result: Ok(timing) }).map_err(Stop::from)?)
            }
            Err(Setback::Failed(failure)) => Ok(self.convict(&config, failure)?),
            Err(Setback::Stop(stop)) => Err(stop.into()),
        }
    }

    fn measure(&mut self, screen: &mut Screen, config: &Config) -> Result<Timing, Setback> {
        let warm_up: Reading = self.bench.verify(config)?.map_err(Setback::Failed)?;
        let before = self.bench.elapsed();
        let mut own = vec![self.sample(config)?];
        let lap_cost = self.bench.elapsed() - before;
        let quickest = own[0].min(warm_up.unwrap_or(u64::MAX));
        let anchor = screen.anchor.clone();
        if anchor.as_ref().is_some_and(|(known, _)| quickest > known.saturating_mul(HOPELESS)) {
            return Ok(Timing { estimate_ns: quickest, samples_ns: own });
        }

        let mut anchored = Vec::new();
        let pairs = if quickest > LONG_RUN_NS { 1 } else { PAIRS };
        self.alternate(config, anchor.as_ref(), pairs, &mut own, &mut anchored)?;
        let known = anchor.as_ref().map(|(known, _)| *known as f64);
        let least = |samples: &[u64]| samples.iter().min().map(|&least| least as f64);
        // Minima give a config the benefit of the doubt. One that is flattered loses the heat.
        let mut estimate = at_known_pace(least(&own), least(&anchored), known);
        if known.is_none_or(|known| estimate * NEW_ANCHOR < known) {
            // Every later estimate hangs on this one, so it must not be luck.
            if quickest < LONG_RUN_NS / 10 {
                self.alternate(
                    config,
                    anchor.as_ref(),
                    ANCHOR_PAIRS - pairs,
                    &mut own,
                    &mut anchored,
                )?;
                let paired = own[1..].iter().zip(&anchored).map(|(&own, &other)| {
                    at_known_pace(Some(own as f64), Some(other as f64), known) as u64
                });
                estimate = median(&paired.collect::<Vec<_>>())
                    .or(median(&own))
                    .map_or(estimate, |middle| middle as f64);
            }
            screen.anchor = Some(((estimate as u64).max(1), config.clone()));
        }
        if known.is_none_or(|known| estimate < known * NEW_ANCHOR) {
            self.lap_cost = lap_cost;
        }
        Ok(Timing { samples_ns: own, estimate_ns: (estimate as u64).max(1) })
    }

    /// Times the anchor and then the config, `pairs` times.
    fn alternate(
        &mut self,
        config: &Config,
        anchor: Option<&(u64, Config)>,
        pairs: usize,
        own: &mut Vec<u64>,
        anchored: &mut Vec<u64>,
    ) -> Result<(), Setback> {
        for _ in 0..pairs {
            // An anchor far slower than the config would cost more than it tells.
            let affordable = anchor.filter(|(known, _)| *known < own[0].saturating_mul(HOPELESS));
            if let Some((_, anchor)) = affordable.filter(|(_, anchor)| self.ledger.works(anchor))
                && let Lap::Time(nanoseconds) = self.lap(anchor)?
            {
                anchored.push(nanoseconds);
            }
            own.push(self.sample(config)?);
        }
        Ok(())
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
            Err(failure) => self.convict(config, failure).map(|()| Lap::Failed),
        }
    }

    /// Records a failure, but only once the device has shown that it still works.
    pub(super) fn convict(&mut self, config: &Config, failure: Failure) -> Result<(), Stop> {
        self.confirm_health(config)?;
        Ok(self.ledger.record(Trial { config: config.clone(), result: Err(failure) })?)
    }

    pub(super) fn confirm_health(&mut self, suspect: &Config) -> Result<(), Stop> {
        self.bench.probe()?.map_err(|why| device_lost(&why))?;
        let fastest = self.ledger.ranking().into_iter().take(1).map(|(_, config)| config);
        // More than one, because a config that has passed may itself be wrong now and then.
        let known_good =
            fastest.chain(self.witnesses.iter().cloned()).chain([self.baseline.clone()]);
        let known_good: Vec<Config> =
            known_good.filter(|config| config != suspect && self.ledger.works(config)).collect();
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

/// A config's time, had the device run at the pace at which the anchor's known time was taken.
fn at_known_pace(own: Option<f64>, anchor_now: Option<f64>, anchor_known: Option<f64>) -> f64 {
    let pace = anchor_now.zip(anchor_known).map(|(now, known)| now / known);
    own.unwrap_or(f64::MAX)
        / pace.filter(|pace| !(1.0 / STEADY..STEADY).contains(pace)).unwrap_or(1.0)
}
