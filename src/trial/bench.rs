//! The seam under search and race: config in, outcome and samples out.
//!
//! Behind it stands a device or simulated noise. Nothing above it does I/O of its own.

use super::Failure;
use crate::error::Error;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use std::time::Duration;

/// What ends a sweep early. A config that fails is not among them.
#[derive(Debug)]
pub(crate) enum Stop {
    Interrupted,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

/// A run's time in nanoseconds, or `None` if the timer gave nothing that can be believed.
pub(crate) type Reading = Option<u64>;

/// Why a problem has no right answer to check configs against.
#[derive(Debug)]
pub(crate) struct NoAnswer {
    pub why: String,
    /// The spec or one of its files is at fault, and not the reference's kernel.
    pub is_bad_input: bool,
}

pub(crate) trait Bench {
    /// Sets up a problem's data, from `seed`, and works out the right answer. Says whether the
    /// reference wrote anything at all.
    fn load(&mut self, problem: &Problem, seed: u32) -> Result<Result<bool, NoAnswer>, Stop>;

    /// Runs a config once on the loaded data, and checks all that it left behind.
    fn verify(&mut self, config: &Config) -> Result<Result<Reading, Failure>, Stop>;

    /// One sample of a config's time, after a warm-up if it is the first.
    fn time(&mut self, config: &Config) -> Result<Result<Reading, Failure>, Stop>;

    /// Tells of a config that will soon be verified, so that its program can be built meanwhile.
    /// Says whether that started a build.
    fn announce(&mut self, _problem: &Problem, _config: &Config) -> bool {
        false
    }

    /// Whether more builds could be kept going than have been announced.
    fn has_room_ahead(&self) -> bool {
        false
    }

    /// Takes back the announcements whose builds have not started.
    fn retract(&mut self) {}

    /// Says what is wrong if the device cannot even build a program that is known to be good.
    fn probe(&mut self) -> Result<Result<(), String>, Stop>;

    /// The time that counts against the budget. It leaves out waiting for another sweep.
    fn elapsed(&self) -> Duration;
}
