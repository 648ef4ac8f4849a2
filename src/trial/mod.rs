//! One config, built, verified and timed. Its outcome is data, never an error.

pub(crate) mod bench;
pub(crate) mod ceilings;
pub(crate) mod race;
pub(crate) mod shard;

use crate::spec::config::Config;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trial {
    pub config: Config,
    pub result: Result<Timing, Failure>,
}

/// What came of one step with one config.
#[derive(Debug)]
#[must_use]
pub(crate) enum Outcome<T> {
    Done(T),
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Timing {
    /// As measured. Never empty.
    pub samples_ns: Vec<u64>,
    /// The time by which the search ranks it, corrected for how fast the device was at the moment.
    pub estimate_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    pub detail: String,
    /// For a time-out, the limit that it ran into.
    pub limit: Option<(Deadline, Duration)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum FailureKind {
    Wrong,
    BuildFailed,
    LaunchFailed,
    Crashed,
    TimedOut,
    ExceedsDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Deadline {
    /// For one launch.
    Launch,
    /// For a build, a first launch (which may compile), or the reference.
    Build,
}

impl FailureKind {
    /// Whether it shows a mistake in the kernel. The others may be a limit of the device or of time.
    pub fn is_a_fault(self) -> bool {
        matches!(self, FailureKind::Wrong | FailureKind::Crashed)
    }
}

impl Trial {
    pub fn outcome(&self) -> &'static str {
        self.result.as_ref().map_or_else(|failure| failure.kind.name(), |_| "ok")
    }

    pub fn estimate_ns(&self) -> Option<u64> {
        self.result.as_ref().ok().map(|timing| timing.estimate_ns)
    }
}

impl<T> Outcome<T> {
    pub fn done(self) -> Option<T> {
        self.into_result().ok()
    }

    pub fn into_result(self) -> Result<T, Failure> {
        match self {
            Outcome::Done(value) => Ok(value),
            Outcome::Failed(failure) => Err(failure),
        }
    }
}

impl<T> From<Result<T, Failure>> for Outcome<T> {
    fn from(result: Result<T, Failure>) -> Outcome<T> {
        result.map_or_else(Outcome::Failed, Outcome::Done)
    }
}

impl FailureKind {
    pub const ALL: [Self; 6] = [
        Self::Wrong,
        Self::BuildFailed,
        Self::LaunchFailed,
        Self::Crashed,
        Self::TimedOut,
        Self::ExceedsDevice,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::BuildFailed => "build_failed",
            Self::LaunchFailed => "launch_failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed_out",
            Self::ExceedsDevice => "exceeds_device",
        }
    }

    pub fn because(self, detail: impl Into<String>) -> Failure {
        Failure { kind: self, detail: detail.into(), limit: None }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.kind.name(), self.detail)
    }
}

/// The one generator. Unlike `StdRng`, it gives the same numbers in every release of `rand`.
pub(crate) type Rng = rand::rngs::Xoshiro256PlusPlus;
