//! The seam under search and race: config in, outcome and samples out.
//!
//! Behind it stands a device or simulated noise. Nothing above it does I/O of its own.

use super::{Failure, Outcome};
use crate::error::{Error, ErrorKind, Result};
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::problem::Problem;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A run's time in nanoseconds, or `None` if the timer gave nothing that can be believed.
pub(crate) type Reading = Option<u64>;

/// One of the many inputs that a problem can be given. The default is what every trial runs on, so
/// that a resumed sweep checks the same thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DataSet {
    pub seed: u32,
    pub pattern: Pattern,
    /// Values in place of those that the spec gives its named scalars.
    pub scalars: Vec<(String, Value)>,
    /// Whether a check also runs the config on what its first run has left behind.
    pub runs_twice: bool,
}

/// How the inputs that the spec leaves to chance are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pattern {
    /// Evenly, over their range.
    #[default]
    Uniform,
    /// Nearly all are 0, so that a sum which loses one of the others is far off.
    Sparse,
    /// Small whole numbers, whose sums are exact in any order.
    SmallIntegers,
    /// All in the lowest part of their range, where they have one sign and their sums do not cancel.
    /// One stands out from the others: the first with an odd seed, and otherwise the last.
    Low,
    /// The same in the highest part.
    High,
}

/// Whether a problem has a right answer to check configs against.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Reference {
    Ready,
    /// The outputs end as they began. The data is loaded, but any idle config would pass.
    WritesNothing,
    Failed(Failure),
    NotANumber {
        buffer: String,
        index: usize,
    },
    /// The spec or one of its files is at fault, and not the reference's kernel.
    BadInput(String),
}

impl Reference {
    pub fn is_loaded(&self) -> bool {
        matches!(self, Reference::Ready | Reference::WritesNothing)
    }

    pub fn describe(&self, spec: &Spec) -> String {
        let reference = match spec.reference.is_empty() {
            true => "the reference, which is the baseline,",
            false => "the reference",
        };
        match self {
            Reference::Ready => format!("{reference} works"),
            Reference::WritesNothing => {
                "the reference writes nothing, so there is nothing to check configs against".into()
            }
            Reference::Failed(failure) => {
                format!("{reference} failed ({}): {}", failure.kind.name(), failure.detail)
            }
            Reference::NotANumber { buffer, index } => {
                let owner = buffer.split('.').next().unwrap_or(buffer);
                let is_allowed =
                    spec.buffers.iter().any(|it| *it.name == *owner && it.check.allow_nan);
                let remedy = match is_allowed {
                    true => "check".into(),
                    false => format!(
                        "if that is meant, give `{owner}` `allow_nan = true`; if not, check its inputs' `init`, and"
                    ),
                };
                format!(
                    "{reference} is suspect: it gives NaN for `{buffer}`[{index}]; {remedy} that it reads no \"out\" or \"scratch\" element before writing it"
                )
            }
            Reference::BadInput(why) => why.clone(),
        }
    }
}

/// An error ends the sweep. A config that fails is an outcome, and no error.
pub(crate) trait Bench {
    /// Sets up a problem's data, and works out the right answer.
    fn load(&mut self, problem: &Problem, data: &DataSet) -> Result<Reference>;

    /// Runs a config once on the loaded data, and checks all that it left behind.
    fn verify(&mut self, config: &Config) -> Result<Outcome<Reading>>;

    /// One sample of a config's time, after a warm-up if it is the first.
    fn time(&mut self, config: &Config) -> Result<Outcome<Reading>>;

    /// Tells of a config that will soon be verified, so that its program can be built meanwhile.
    /// Says whether that started a build.
    fn announce(&mut self, _problem: &Problem, _config: &Config) -> bool {
        false
    }

    /// Whether more builds could be kept going than have been announced.
    fn has_room_ahead(&self) -> bool {
        false
    }

    /// The first of these announced configs whose build has ended, if one does within `patience`.
    fn first_ready(&mut self, _configs: &[Config], _patience: Duration) -> Result<Option<usize>> {
        Ok(Some(0))
    }

    /// Takes back the announcements whose builds have not started.
    fn retract(&mut self) {}

    /// Fails if the device cannot even build a program that is known to be good.
    fn probe(&mut self) -> Result<()>;

    /// The time that counts against the budget. It leaves out waiting for another sweep.
    fn elapsed(&self) -> Duration;
}

pub(crate) fn device_lost(why: &str) -> Error {
    let message = format!(
        "the device has stopped working ({why}); every finished trial is saved, and the same command resumes"
    );
    ErrorKind::Device.error(message)
}
