//! A config that won a race, with the evidence for it.

use super::changes::{Changes, Gain};
use super::coverage::Coverage;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::{Rewrite, Spec};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "WinnerFields", into = "WinnerFields")]
pub(crate) struct Winner {
    /// The device's ID.
    pub device: String,
    pub driver: String,
    /// With every size and type stated.
    pub problem: Problem,
    pub config: Config,
    pub coverage: Coverage,
    pub evidence: Evidence,
    /// What beat it, for the same device, driver and problem. Files and stores hold that apart.
    pub rewritten: Option<Arc<Rewritten>>,
}

/// A winner of a rewritten kernel. It stands beside the winner of the user's own source.
#[derive(Clone, Debug)]
pub(crate) struct Rewritten {
    /// As it was measured, whatever today's rewriter would write.
    pub spec: Arc<Spec>,
    /// Its speed-up is over the user's own baseline.
    pub winner: Arc<Winner>,
    pub changes: Changes,
    pub gain: Gain,
}

/// A winner as profiles and stores hold it. The first release reads and writes no `coverage`.
#[derive(Serialize, Deserialize)]
pub(crate) struct WinnerFields {
    pub device: String,
    pub driver: String,
    pub problem: Problem,
    pub config: Config,
    pub any_size: bool,
    pub coverage: Option<Coverage>,
    pub evidence: Evidence,
}

/// What the race measured for a winner, at the size and on the device where it was tuned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub(crate) verdict: Verdict,
    pub(crate) confidence: f64,
    pub(crate) tolerance: f64,
    /// The smallest tolerance at which the verdict would have been `confident`.
    pub(crate) margin: Option<f64>,
    pub(crate) time_ns: u64,
    pub(crate) time_ci_ns: Option<[u64; 2]>,
    pub(crate) speedup: Option<f64>,
    pub(crate) speedup_ci: Option<[f64; 2]>,
    pub(crate) tried: u64,
    pub(crate) valid_configs: u64,
    pub(crate) valid_configs_estimated: bool,
    pub(crate) clock: Clock,
    /// The baseline was the right answer, and no other config gave it. They agreed on another, or
    /// it broke a constraint on the sizes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) baseline_in_doubt: bool,
    /// In UTC and RFC 3339, so that later times sort later.
    pub(crate) measured_at: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Confident,
    Inconclusive,
}

/// The clock that timed a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Clock {
    /// The device's profiling events.
    Device,
    /// The host's clock, for a driver whose events cannot be believed.
    Host,
}

impl Rewritten {
    /// Whether the user's spec allows it, and it is still ahead of the winner of their own source.
    pub fn may_replace(&self, spec: &Spec, own: &Winner) -> bool {
        let is_allowed = match spec.rewrite {
            Rewrite::Off => false,
            Rewrite::Exact => !self.changes.reorders_sums,
            Rewrite::Any => true,
        };
        is_allowed
            && (self.gain.over == own.config || self.winner.evidence.time_ns < own.evidence.time_ns)
    }
}

impl PartialEq for Rewritten {
    fn eq(&self, other: &Rewritten) -> bool {
        (&self.spec.hash, &self.winner, &self.changes, &self.gain)
            == (&other.spec.hash, &other.winner, &other.changes, &other.gain)
    }
}

impl From<WinnerFields> for Winner {
    fn from(fields: WinnerFields) -> Winner {
        let WinnerFields { device, driver, problem, config, any_size, coverage, evidence } = fields;
        let coverage = coverage.unwrap_or_else(|| Coverage::from_any_size(&problem, any_size));
        Winner { device, driver, problem, config, coverage, evidence, rewritten: None }
    }
}

impl From<Winner> for WinnerFields {
    fn from(winner: Winner) -> WinnerFields {
        let any_size = winner.any_size();
        let Winner { device, driver, problem, config, coverage, evidence, .. } = winner;
        let coverage = Some(coverage);
        WinnerFields { device, driver, problem, config, any_size, coverage, evidence }
    }
}

impl Winner {
    /// The rewritten winner if there is one, since that is what runs.
    #[cfg(feature = "tuner")]
    pub fn fastest(&self) -> &Winner {
        self.rewritten.as_ref().map_or(self, |rewritten| &rewritten.winner)
    }

    pub fn any_size(&self) -> bool {
        self.coverage.is_widest(&self.problem)
    }

    /// Its device's place in a list that is sorted by ID and driver.
    pub fn place_among(&self, devices: &[Device]) -> Option<usize> {
        let key = (&self.device, &self.driver);
        devices.binary_search_by(|device| (&device.id, &device.driver).cmp(&key)).ok()
    }

    pub fn key(&self) -> (&str, &str, &Problem) {
        (&self.device, &self.driver, &self.problem)
    }
}

impl Evidence {
    /// The median time of the whole plan.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.time_ns)
    }

    /// The baseline's time divided by the winner's, or `None` if the baseline did not work.
    pub fn speedup(&self) -> Option<f64> {
        self.speedup
    }

    /// The confidence interval of the time, or `None` if the race had too few samples.
    pub fn time_interval(&self) -> Option<RangeInclusive<Duration>> {
        self.time_ci_ns.map(|[low, high]| Duration::from_nanos(low)..=Duration::from_nanos(high))
    }

    /// The same for the speed-up.
    pub fn speedup_interval(&self) -> Option<RangeInclusive<f64>> {
        self.speedup_ci.map(|[low, high]| low..=high)
    }

    /// The level of the intervals and of the verdict, such as 0.95.
    pub fn confidence(&self) -> f64 {
        self.confidence
    }

    /// Whether the race showed that no finalist is faster by more than the sweep's tolerance.
    pub fn is_confident(&self) -> bool {
        self.verdict == Verdict::Confident
    }
}

#[cfg(test)]
impl Winner {
    /// A confident winner on the simulated device, right at any size.
    pub fn example(config: Config, problem: Problem) -> Winner {
        let device = Device::simulated("simulated", "1");
        let mut coverage = Coverage { data_sets: 20, ..Coverage::only(&problem) };
        coverage.sizes.values_mut().for_each(|ends| *ends = [ends[0].div_ceil(4), ends[1] * 4]);
        Winner {
            device: device.id,
            driver: device.driver,
            problem,
            config,
            coverage,
            evidence: Evidence::example(),
            rewritten: None,
        }
    }
}

#[cfg(test)]
impl Evidence {
    pub(crate) fn example() -> Evidence {
        Evidence {
            verdict: Verdict::Confident,
            confidence: 0.95,
            tolerance: 0.02,
            margin: Some(0.01),
            time_ns: 1200,
            time_ci_ns: Some([1190, 1215]),
            speedup: Some(5.4),
            speedup_ci: Some([5.3, 5.5]),
            tried: 60,
            valid_configs: 900,
            valid_configs_estimated: false,
            clock: Clock::Device,
            baseline_in_doubt: false,
            measured_at: "2026-01-01T00:00:00.000000Z".into(),
        }
    }
}
