//! The sweep's side of a worker: starts it, talks to it, and never leaves it behind.

use super::cancel::Cancel;
use super::os;
use super::protocol::{ARGUMENT, Attached, Message, Notice, Request, RequestError, WorkerSetup};
use crate::error::{ErrorKind, Result};
use crate::trial::{FailureKind, Outcome};
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin};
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
    /// A program that calls `serve` when its first argument is `ARGUMENT`. `None` is this one.
    pub executable: Option<PathBuf>,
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
}

impl Workers {
    /// The devices of this machine. Never empty.
    pub fn devices(&self) -> Result<Vec<Attached>> {
        self.spawn(false)?.require(&Request::Devices)
    }

    pub(super) fn open(&self, setup: &WorkerSetup) -> Result<Worker> {
        let mut worker = self.spawn(setup.is_timing)?;
        let opened = worker.require(&Request::Open(Box::new(setup.clone())));
        let name = &setup.device.device.name;
        opened.map(|()| worker).map_err(|error| error.on_device(format!("cannot open {name}")))
    }

    fn spawn(&self, is_timing: bool) -> Result<Worker> {
        let failed = |error: std::io::Error| {
            ErrorKind::Device.error(format!("cannot start a worker process: {error}"))
        };
        // Unpinned, two of PoCL's threads often share a core, and times flip between 1x and 2x. But
        // PoCL pins thread k to core k, which would escape a `taskset` or a scheduler's allocation.
        let pins =
            is_timing && std::env::var_os("POCL_AFFINITY").is_none() && os::may_use_every_core();
        let program = self.executable.clone().unwrap_or_else(os::own_executable);
        let mut child = os::spawn_group(&program, ARGUMENT, pins.then_some(("POCL_AFFINITY", "1")))
            .map_err(failed)?;
        let (Some(requests), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed(std::io::ErrorKind::BrokenPipe.into()));
        };
        let ((line_sender, lines), (words_sender, stderr_tail)) = (channel(), channel());
        let cancel = self.cancel.clone();
        let worker = Worker { child, requests, lines, stderr_tail, cancel, needs_restart: false };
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
        let mut silent_polls = 0;
        while silent_polls < SILENT_POLLS {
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
                Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // A scheduler signals every process of a job at once. That is no config's fault.
        std::thread::sleep(POLL_INTERVAL);
        self.cancel.check()?;
        self.needs_restart = true;
        let ending = self.describe_exit(silent_polls == SILENT_POLLS);
        Ok(Outcome::Failed(FailureKind::Crashed.because(ending)))
    }

    fn describe_exit(&mut self, is_stuck: bool) -> String {
        let ending = match os::kill_group(&mut self.child) {
            Some(status) if !is_stuck => format!("ended with {status}"),
            _ => "stopped answering".into(),
        };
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
