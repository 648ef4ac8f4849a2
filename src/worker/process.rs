//! The sweep's side of a worker: starts it, talks to it, and never leaves it behind.

use super::{ARGUMENT, Message, Notice, Request, Setback, WorkerSetup, cancel};
use crate::error::{ErrorKind, Result};
use crate::trial::FailureKind;
use crate::trial::bench::Stop;
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// How often a wait looks for Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A worker keeps its own deadlines, and says every second that it is alive. After this many
/// silent glances, 30 s, it is wedged beyond that. Glances stop while the sweep is suspended.
const SILENT_POLLS: u32 = 600;
/// How much of a worker's standard error is kept, to explain a crash.
const STDERR_KEPT: usize = 600;

pub(crate) struct Worker {
    child: Child,
    /// A worker exits when this closes, so it does not outlive even a sweep that is killed.
    requests: ChildStdin,
    lines: Receiver<String>,
    stderr_tail: Receiver<Vec<u8>>,
}

impl Worker {
    pub fn open(setup: &WorkerSetup) -> Result<Worker, Stop> {
        let mut worker = Worker::spawn(setup.is_timing)?;
        let opened: Result<(), Setback> =
            worker.ask(&Request::Open(Box::new(setup.clone())), &mut drop)?;
        let name = &setup.device.device.name;
        opened.map_err(|setback| {
            ErrorKind::Device.error(format!("cannot open {name}: {}", setback.into_error()))
        })?;
        Ok(worker)
    }

    pub(super) fn spawn(is_timing: bool) -> Result<Worker> {
        let failed = |error: std::io::Error| {
            ErrorKind::Device.error(format!("cannot start a worker process: {error}"))
        };
        // On Linux the second name still works after the binary has been replaced on disk.
        let program = std::env::current_exe()
            .ok()
            .filter(|path| path.exists())
            .unwrap_or_else(|| "/proc/self/exe".into());
        let mut command = Command::new(program);
        // In a group of its own, it is spared the terminal's Ctrl-C, and dies with its compilers.
        command
            .arg(ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        if is_timing && std::env::var_os("POCL_AFFINITY").is_none() && may_use_every_core() {
            // Unpinned, two of PoCL's threads often share a core, and times flip between 1x and 2x.
            command.env("POCL_AFFINITY", "1");
        }
        let mut child = command.spawn().map_err(failed)?;
        let (Some(requests), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed(std::io::ErrorKind::BrokenPipe.into()));
        };
        let ((line_sender, lines), (words_sender, stderr_tail)) = (channel(), channel());
        let worker = Worker { child, requests, lines, stderr_tail };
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

    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        on_notice: &mut dyn FnMut(Notice),
    ) -> Result<Result<T, Setback>, Stop> {
        let line = serde_json::to_string(request)
            .map_err(|error| ErrorKind::Spec.error(error.to_string()))?
            + "\n";
        // If the worker is gone, the end of its output says so below.
        let _ = self.requests.write_all(line.as_bytes());
        let mut silent_polls = 0;
        while silent_polls < SILENT_POLLS {
            cancel::check()?;
            match self.lines.recv_timeout(POLL_INTERVAL).map(|line| serde_json::from_str(&line)) {
                Ok(Ok(Message::Reply(reply))) => return Ok(reply),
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
        cancel::check()?;
        Ok(Err(Setback::Failed {
            failure: FailureKind::Crashed.because(self.describe_exit(silent_polls == SILENT_POLLS)),
            needs_restart: true,
        }))
    }

    fn describe_exit(&mut self, is_stuck: bool) -> String {
        let ending = match self.kill() {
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

    fn kill(&mut self) -> Option<std::process::ExitStatus> {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: the child has not been reaped, so its ID still names its own group.
            unsafe { libc::kill(-(self.child.id() as libc::pid_t), libc::SIGKILL) };
        }
        self.child.wait().ok()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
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

/// PoCL pins thread k to core k, which would escape a `taskset` or a scheduler's allocation.
fn may_use_every_core() -> bool {
    // SAFETY: this only reads a number.
    let online = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    std::thread::available_parallelism()
        .is_ok_and(|allowed| allowed.get() as libc::c_long == online)
}
