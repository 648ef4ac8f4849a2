//! What a sweep and a worker say to each other, as lines of JSON: one request, then any number of
//! notices, then one reply.

use crate::error::{Error, ErrorKind};
use crate::opencl::status::Status;
use crate::profile::winner::Clock;
use crate::spec::Bundle;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::trial::bench::DataSet;
use crate::trial::{Deadline, Failure, FailureKind};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::time::Duration;

/// A worker's one argument, which only tells it apart in a list of processes.
pub(crate) const ARGUMENT: &str = "--internal-worker";

/// A compiler's log is cut here.
const LONGEST_LOG: usize = 16 << 10;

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
    /// The folder with the data that came from memory.
    pub memory: Option<OsString>,
    /// The folder in which builders leave programs.
    pub binaries: Option<OsString>,
    pub timeouts: Timeouts,
    pub clock: Option<Clock>,
    /// Not a builder.
    pub is_timing: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RoundTrip {
    /// From the first enqueue until the host knows that the plan has ended.
    pub resident_ns: u64,
    /// The same, after writing every input and before reading every output.
    pub with_transfers_ns: u64,
    /// One for each launch of the plan.
    pub launches: Vec<LaunchFacts>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LaunchFacts {
    /// Its share of the plan's time on the device.
    pub share: f64,
    /// Of its work-groups' size.
    pub preferred_multiple: u64,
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
    /// Replies with a `Vec<String>` of warnings.
    Inspect {
        problem: Problem,
        configs: Vec<Config>,
    },
    /// Replies with a `Reference`.
    Load {
        problem: Problem,
        data: DataSet,
    },
    /// These two reply with a `Reading`.
    Verify(Config),
    Time(Config),
    /// Replies with whether the outputs of the last run are the right answer bit for bit.
    IsExact,
    /// Replies with the binary of a config's first program, as an `Option<Vec<u8>>`.
    Binary(Config),
    /// Writes what a buffer holds to a file. Replies with `()`.
    Read {
        buffer: usize,
        file: OsString,
    },
    /// Replies with a `RoundTrip`.
    RoundTrip(Config),
    /// These two unload the problem, and reply with what they name.
    Ceilings,
    Streams {
        bytes: u64,
    },
    /// Replies with what each of the compiler's macros expands to, as a `Vec<Option<String>>`.
    Macros {
        options: String,
        names: Vec<String>,
    },
    /// Builds a program that is known to be good.
    Probe,
}

/// What a worker says.
#[derive(Serialize, Deserialize)]
pub(super) enum Message<T> {
    Notice(Notice),
    Reply(Result<T, RequestError>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Notice {
    Alive,
    /// It is about to build the program with this `Plan::program_key`.
    Building(String),
    Built,
    Clock(Clock),
    /// The process has stood still for a while, which any time that it measured will include.
    Suspended,
}

/// Why a request has no reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum RequestError {
    /// A run failed. It may have left the worker unfit for another.
    Failed { failure: Failure, needs_restart: bool },
    /// An error that no one config is to blame for.
    Other(ErrorKind, String),
}

impl Request {
    /// Whether a problem must have been loaded first.
    pub fn needs_data(&self) -> bool {
        use Request::{Binary, IsExact, RoundTrip, Time, Verify};
        matches!(self, Verify(_) | Time(_) | IsExact | Binary(_) | RoundTrip(_))
    }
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

impl RequestError {
    /// A failure that leaves the worker fit for the next request.
    pub fn failed(kind: FailureKind, detail: String) -> RequestError {
        RequestError::Failed { failure: kind.because(detail), needs_restart: false }
    }
}

impl From<Status> for RequestError {
    fn from(status: Status) -> RequestError {
        if status.is_bad_access() {
            let failure = FailureKind::Crashed.because(status.to_string());
            return RequestError::Failed { failure, needs_restart: true };
        }
        match status.is_over_limit() {
            true => RequestError::failed(FailureKind::ExceedsDevice, status.to_string()),
            false => Error::from(status).into(),
        }
    }
}

impl From<Error> for RequestError {
    fn from(error: Error) -> RequestError {
        let text = error.to_string();
        match error.kind() {
            ErrorKind::Build => RequestError::failed(
                FailureKind::BuildFailed,
                text.chars().take(LONGEST_LOG).collect(),
            ),
            // After a failed command the context may be unusable.
            ErrorKind::Device => RequestError::Failed {
                failure: FailureKind::LaunchFailed.because(text),
                needs_restart: true,
            },
            kind => RequestError::Other(kind, text),
        }
    }
}
