//! One config, built, verified and timed. Its outcome is data, never an error.

pub(crate) mod bench;
pub(crate) mod ceilings;
pub(crate) mod race;
pub(crate) mod shard;

use crate::spec::config::Config;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// One config, built, checked and timed.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    pub(crate) config: Config,
    pub(crate) result: Result<Timing, Failure>,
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

/// Why a config has no time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// It gave a wrong answer, wrote outside a buffer, or changed an input.
    Wrong,
    /// It did not compile.
    BuildFailed,
    /// It has no valid launch, or the driver refused it.
    LaunchFailed,
    /// It crashed the process in which it ran.
    Crashed,
    /// Its build or a launch took longer than the limit.
    TimedOut,
    /// It needs more memory or a larger group than the device has.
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
    pub(crate) fn is_a_fault(self) -> bool {
        matches!(self, FailureKind::Wrong | FailureKind::Crashed)
    }
}

impl Trial {
    /// What was tried.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// A rough time from a few runs, if it worked. The winner's evidence has the time to quote.
    pub fn time(&self) -> Option<Duration> {
        self.estimate_ns().map(Duration::from_nanos)
    }

    /// How it failed, with a message or the compiler's log.
    pub fn failure(&self) -> Option<(FailureKind, &str)> {
        self.result.as_ref().err().map(|failure| (failure.kind, &*failure.detail))
    }

    pub(crate) fn outcome(&self) -> &'static str {
        self.result.as_ref().map_or_else(|failure| failure.kind.name(), |_| "ok")
    }

    pub(crate) fn estimate_ns(&self) -> Option<u64> {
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
    pub(crate) const ALL: [Self; 6] = [
        Self::Wrong,
        Self::BuildFailed,
        Self::LaunchFailed,
        Self::Crashed,
        Self::TimedOut,
        Self::ExceedsDevice,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::BuildFailed => "build_failed",
            Self::LaunchFailed => "launch_failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed_out",
            Self::ExceedsDevice => "exceeds_device",
        }
    }

    pub(crate) fn because(self, detail: impl Into<String>) -> Failure {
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
