//! The sweep's side of a worker: starts it, talks to it, and never leaves it behind.

use super::cancel::Cancel;
use super::os;
use super::protocol::{ARGUMENT, Attached, Message, Notice, Request, RequestError, WorkerSetup};
use crate::error::{ErrorKind, Result};
use crate::trial::{FailureKind, Outcome};
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ExitStatus};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// How often a wait looks whether it was cancelled.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A worker keeps its own deadlines, and says every second that it is alive. After this many
/// silent polls, 30 s, it is stuck beyond that. Polls stop while the sweep is suspended.
const SILENT_POLLS: u32 = 600;
/// How much of a worker's standard error is kept, to explain a crash.
const STDERR_KEPT: usize = 600;

/// Starts workers.
#[derive(Clone, Debug)]
pub(crate) struct Workers {
    pub cancel: Cancel,
}

pub(super) struct Worker {
    child: Child,
    /// A worker exits when this closes, so it does not outlive even a sweep that is killed.
    requests: ChildStdin,
    lines: Receiver<String>,
    stderr_tail: Receiver<Vec<u8>>,
    cancel: Cancel,
    /// Set once it has died, or a failure has left it unfit for another request.
    pub needs_restart: bool,
    /// It was killed or stopped from outside, which says nothing of the request that it had.
    pub was_killed: bool,
}

impl Workers {
    /// The devices of this machine. Never empty.
    pub fn devices(&self) -> Result<Vec<Attached>> {
        self.start(false, &Request::Devices).map(|(_, devices)| devices)
    }

    pub(super) fn open(&self, setup: &WorkerSetup) -> Result<Worker> {
        let opened = self.start(setup.is_timing, &Request::Open(Box::new(setup.clone())));
        let name = &setup.device.device.name;
        opened
            .map(|(worker, ())| worker)
            .map_err(|error| error.on_device(format!("cannot open {name}")))
    }

    /// A new worker, and its reply to a first request.
    fn start<T: DeserializeOwned>(&self, is_timing: bool, first: &Request) -> Result<(Worker, T)> {
        let mut worker = self.spawn(is_timing)?;
        let mut reply = worker.require(first);
        if worker.was_killed {
            worker = self.spawn(is_timing)?;
            reply = worker.require(first);
        }
        Ok((worker, reply?))
    }

    fn spawn(&self, is_timing: bool) -> Result<Worker> {
        let failed = |error: std::io::Error| {
            ErrorKind::Device.error(format!("cannot start a worker process: {error}"))
        };
        // Unpinned, two of PoCL's threads often share a core, and times flip between 1x and 2x. But
        // PoCL pins thread k to core k, which would escape a `taskset` or a scheduler's allocation.
        let pins =
            is_timing && std::env::var_os("POCL_AFFINITY").is_none() && os::may_use_every_core();
        let mut variables = os::host::worker_variables().map_err(failed)?;
        variables.extend(pins.then(|| ("POCL_AFFINITY", "1".into())));
        let mut child =
            os::spawn_group(&os::host::own_executable(), ARGUMENT, variables).map_err(failed)?;
        let (Some(requests), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed(std::io::ErrorKind::BrokenPipe.into()));
        };
        let ((line_sender, lines), (words_sender, stderr_tail)) = (channel(), channel());
        let cancel = self.cancel.clone();
        let (needs_restart, was_killed) = (false, false);
        let worker =
            Worker { child, requests, lines, stderr_tail, cancel, needs_restart, was_killed };
        let forward = move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| line_sender.send(line))
        };
        std::thread::Builder::new().spawn(forward).map_err(failed)?;
        std::thread::Builder::new()
            .spawn(move || words_sender.send(tail(errors)))
            .map_err(failed)?;
        Ok(worker)
    }
}

impl Worker {
    /// For a request that involves no config, so that any failure is the device's.
    pub fn require<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let outcome = self.ask(request, &mut drop)?.into_result();
        outcome.map_err(|failure| ErrorKind::Device.error(failure.detail))
    }

    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        on_notice: &mut dyn FnMut(Notice),
    ) -> Result<Outcome<T>> {
        let line = serde_json::to_string(request)
            .map_err(|error| ErrorKind::Spec.error(error.to_string()))?
            + "\n";
        // If the worker is gone, the end of its output says so below.
        let _ = self.requests.write_all(line.as_bytes());
        let (mut silent_polls, mut is_garbled) = (0, false);
        while silent_polls < SILENT_POLLS && !is_garbled {
            self.cancel.check()?;
            match self.lines.recv_timeout(POLL_INTERVAL).map(|line| serde_json::from_str(&line)) {
                Ok(Ok(Message::Reply(Ok(value)))) => return Ok(Outcome::Done(value)),
                Ok(Ok(Message::Reply(Err(RequestError::Failed { failure, needs_restart })))) => {
                    self.needs_restart |= needs_restart;
                    return Ok(Outcome::Failed(failure));
                }
                Ok(Ok(Message::Reply(Err(RequestError::Other(kind, message))))) => {
                    return Err(kind.error(message));
                }
                Ok(Ok(Message::Notice(notice))) => {
                    on_notice(notice);
                    silent_polls = 0;
                }
                Err(RecvTimeoutError::Timeout) => silent_polls += 1,
                Ok(Err(_)) => is_garbled = true,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // A scheduler signals every process of a job at once. That is no config's fault.
        std::thread::sleep(POLL_INTERVAL);
        self.cancel.check()?;
        let status = os::kill_group(&mut self.child).filter(|_| silent_polls < SILENT_POLLS);
        self.needs_restart = true;
        self.was_killed = !is_garbled && status.is_none_or(os::was_killed);
        Ok(Outcome::Failed(FailureKind::Crashed.because(self.describe_exit(status))))
    }

    fn describe_exit(&self, status: Option<ExitStatus>) -> String {
        let ending =
            status.map_or("stopped answering".into(), |status| format!("ended with {status}"));
        let words = self.stderr_tail.recv_timeout(10 * POLL_INTERVAL).unwrap_or_default();
        let words = String::from_utf8_lossy(&words);
        format!(
            "the worker process {ending}{}{}",
            if words.trim().is_empty() { "" } else { ":\n" },
            words.trim()
        )
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        os::kill_group(&mut self.child);
    }
}

fn tail(mut stream: impl Read) -> Vec<u8> {
    let (mut kept, mut block) = (Vec::new(), [0; 4096]);
    while let Ok(filled @ 1..) = stream.read(&mut block) {
        kept.extend_from_slice(&block[..filled]);
        kept.drain(..kept.len().saturating_sub(STDERR_KEPT));
    }
    kept
}
