//! Worker processes, which make every driver call of a sweep, so that a crash or a hang costs one
//! trial and never the store.
//!
//! The two sides exchange lines of JSON: one request, then any number of notices, then one reply.

pub(crate) mod bench;
pub(crate) mod cancel;
pub(crate) mod lock;
pub(crate) mod memory;
mod process;
mod serve;
pub(crate) mod timer;
pub(crate) mod verify;

pub(crate) use process::Worker;
#[cfg(test)]
pub(crate) use serve::round_trip::LaunchFacts;
pub(crate) use serve::round_trip::RoundTrip;
pub(crate) use serve::serve;

use crate::error::{Error, ErrorKind};
use crate::profile::winner::Clock;
use crate::spec::Bundle;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::trial::bench::Stop;
use crate::trial::{Deadline, Failure};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::time::Duration;

/// The first argument that makes the `cltune` binary a worker.
pub(crate) const ARGUMENT: &str = "--internal-worker";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Timeouts {
    pub launch: Duration,
    pub build: Duration,
}

/// A device of this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attached {
    pub index: usize,
    pub device: Device,
    /// The same for devices that compete for one piece of hardware.
    pub hardware: String,
}

/// All that a worker needs to start on one spec and one device.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WorkerSetup {
    pub device: Attached,
    pub bundle: Bundle,
    /// Of the spec.
    pub folder: Option<OsString>,
    /// The folder in which builders leave programs.
    pub binaries: Option<OsString>,
    pub limits: Timeouts,
    pub clock: Option<Clock>,
    /// Not a builder.
    pub is_timing: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Replies with `Vec<Attached>`.
    Devices,
    /// Replies with `()`. All of those below need it first.
    Open(Box<WorkerSetup>),
    /// Builds a config's program, and leaves it for the timing worker. Replies with `()`.
    Build {
        problem: Problem,
        config: Config,
    },
    /// Checks the launches of these configs, and the reference's, against the kernels' signatures.
    Inspect {
        problem: Problem,
        configs: Vec<Config>,
    },
    /// Replies as `Bench::load` does.
    Load {
        problem: Problem,
        seed: u32,
    },
    /// These two reply with a `Reading`.
    Verify(Config),
    Time(Config),
    /// Replies with a `RoundTrip`.
    RoundTrip(Config),
    /// These two unload the problem, and reply with what they name.
    Ceilings,
    Streams {
        bytes: u64,
    },
    /// Builds a program that is known to be good.
    Probe,
}

/// What a worker says.
#[derive(Serialize, Deserialize)]
enum Message<T> {
    Notice(Notice),
    Reply(Result<T, Setback>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Notice {
    Alive,
    /// It is about to build the program with this prelude.
    Building(String),
    Built,
    Clock(Clock),
}

/// Why a request has no reply.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Setback {
    /// A run failed. A spent worker must be replaced.
    Failed { failure: Failure, needs_restart: bool },
    /// An error that no one config is to blame for.
    Refused(ErrorKind, String),
}

impl Default for Timeouts {
    fn default() -> Timeouts {
        Timeouts { launch: Duration::from_secs(10), build: Duration::from_secs(60) }
    }
}

impl Timeouts {
    pub fn of(self, deadline: Deadline) -> Duration {
        match deadline {
            Deadline::Launch => self.launch,
            Deadline::Build => self.build.max(self.launch),
        }
    }
}

impl Setback {
    pub fn into_error(self) -> Error {
        match self {
            Setback::Failed { failure, .. } => ErrorKind::Device.error(failure.detail),
            Setback::Refused(kind, message) => kind.error(message),
        }
    }
}

/// The devices of this machine. Never empty.
pub(crate) fn attached_devices() -> Result<Vec<Attached>, Stop> {
    Ok(Worker::spawn(false)?.ask(&Request::Devices, &mut drop)?.map_err(Setback::into_error)?)
}
