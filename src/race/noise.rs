//! Simulated timing noise, on which the verdict's error rates are measured.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};

/// The standard deviation of the logarithm of a time, in every model.
const JITTER: f64 = 0.03;
const SPIKE_CHANCE: f64 = 0.02;
const SPIKE_FACTOR: f64 = 10.0;
/// A drift or a step begins before this sample: in a search of 150 samples, or early in the race.
const LATEST_ONSET: u64 = 300;
const DRIFT_FACTOR: f64 = 1.5;
const DRIFT_SAMPLES: f64 = 500.0;
/// The factor of a step, and of a slow streak.
const SLOW_FACTOR: f64 = 2.0;
/// The mean lengths of streaks, in samples.
const FAST_STREAK: f64 = 30.0;
const SLOW_STREAK: f64 = 15.0;
const SLOW_SHARE: f64 = SLOW_STREAK / (FAST_STREAK + SLOW_STREAK);
/// A tenth of a 1 ms kernel, so that one tick is five times the default tolerance.
const TICK_NS: f64 = 100_000.0;

/// What disturbs a time, on top of log-normal jitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noise {
    /// Nothing more.
    LogNormal,
    /// A rare sample takes ten times as long.
    Spikes,
    /// The device slows gradually.
    Drift,
    /// The device drops to half speed for good.
    Step,
    /// The device flips between full and half speed.
    Streaks,
    /// The timer counts whole ticks, so a kernel shorter than one may read 0.
    CoarseTimer,
}

impl Noise {
    pub(crate) const ALL: [Self; 6] =
        [Self::LogNormal, Self::Spikes, Self::Drift, Self::Step, Self::Streaks, Self::CoarseTimer];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::LogNormal => "log-normal",
            Self::Spikes => "10x spikes",
            Self::Drift => "slow drift",
            Self::Step => "2x step",
            Self::Streaks => "2x streaks",
            Self::CoarseTimer => "coarse timer",
        }
    }

    /// Whether a config has one true time for an interval to cover.
    pub(crate) fn is_stationary(self) -> bool {
        !matches!(self, Self::Drift | Self::Step)
    }
}

/// One simulated device. All configs share it, as they share a real device's clock speed.
pub(crate) struct NoiseSource {
    noise: Noise,
    rng: Xoshiro256PlusPlus,
    taken: u64,
    onset: u64,
    in_slow_streak: bool,
}

impl NoiseSource {
    pub(crate) fn new(noise: Noise, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self {
            noise,
            taken: 0,
            onset: rng.random_range(1..LATEST_ONSET),
            in_slow_streak: rng.random_bool(SLOW_SHARE),
            rng,
        }
    }

    /// The resolution that this device reports for its timer.
    pub(crate) fn tick_ns(&self) -> u64 {
        if self.noise == Noise::CoarseTimer { TICK_NS as u64 } else { 1 }
    }

    /// The next reading of a kernel that takes `true_ns` undisturbed.
    pub(crate) fn sample(&mut self, true_ns: f64) -> u64 {
        self.taken += 1;
        let ns = true_ns * jitter_quantile(self.rng.random_range(f64::EPSILON..1.0));
        let reading = match self.noise {
            Noise::Spikes if self.rng.random_bool(SPIKE_CHANCE) => ns * SPIKE_FACTOR,
            Noise::Step if self.taken > self.onset => ns * SLOW_FACTOR,
            Noise::LogNormal | Noise::Spikes | Noise::Step => ns,
            Noise::Drift => {
                let progress = self.taken.saturating_sub(self.onset) as f64 / DRIFT_SAMPLES;
                ns * DRIFT_FACTOR.powf(progress.min(1.0))
            }
            Noise::Streaks => {
                let (length, factor) = if self.in_slow_streak {
                    (SLOW_STREAK, SLOW_FACTOR)
                } else {
                    (FAST_STREAK, 1.0)
                };
                self.in_slow_streak ^= self.rng.random_bool(1.0 / length);
                ns * factor
            }
            // A kernel starts anywhere within a tick.
            Noise::CoarseTimer => (ns / TICK_NS + self.rng.random::<f64>()).floor() * TICK_NS,
        };
        reading.round() as u64
    }

    /// The median reading in the long run; for a drift or a step, the median before it begins.
    pub(crate) fn true_median(&self, true_ns: f64) -> f64 {
        // Every slow reading lies above the median, which moves up among the others.
        let with_slow_share = |share: f64| true_ns * jitter_quantile(0.5 / (1.0 - share));
        match self.noise {
            Noise::LogNormal | Noise::Drift | Noise::Step => true_ns,
            Noise::Spikes => with_slow_share(SPIKE_CHANCE),
            Noise::Streaks => with_slow_share(SLOW_SHARE),
            Noise::CoarseTimer => (true_ns / TICK_NS).round() * TICK_NS,
        }
    }
}

fn jitter_quantile(share: f64) -> f64 {
    (JITTER * Normal::standard().inverse_cdf(share)).exp()
}

#[cfg(test)]
mod tests;
