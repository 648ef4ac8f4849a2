//! The sweep's side of a worker: starts it, talks to it, and never leaves it behind.

use super::{ARGUMENT, Message, Notice, Opening, Request, Setback};
use crate::model::error::{ErrorKind, Result};
use crate::model::trial::FailureKind;
use crate::tuner::bench::Stop;
use crate::tuner::interrupt;
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// How often a wait looks for Ctrl-C.
const GLANCE: Duration = Duration::from_millis(50);
/// A worker keeps its own deadlines, and says every second that it is alive. After this many
/// silent glances, 30 s, it is wedged beyond that. Glances stop while the sweep is suspended.
const SILENT_GLANCES: u32 = 600;
/// How much of a worker's standard error is kept, to explain a crash.
const LAST_WORDS: usize = 600;

pub(crate) struct Worker {
    child: Child,
    /// A worker exits when this closes, so it does not outlive even a sweep that is killed.
    requests: ChildStdin,
    lines: Receiver<String>,
    last_words: Receiver<Vec<u8>>,
}

impl Worker {
    pub fn open(opening: &Opening) -> Result<Worker, Stop> {
        let mut worker = Worker::spawn(opening.is_timing)?;
        let opened: Result<(), Setback> =
            worker.ask(&Request::Open(Box::new(opening.clone())), &mut drop)?;
        let name = &opening.device.device.name;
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
        let ((line_sender, lines), (words_sender, last_words)) = (channel(), channel());
        let worker = Worker { child, requests, lines, last_words };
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
        let mut silent_glances = 0;
        while silent_glances < SILENT_GLANCES {
            interrupt::check()?;
            match self.lines.recv_timeout(GLANCE).map(|line| serde_json::from_str(&line)) {
                Ok(Ok(Message::Reply(reply))) => return Ok(reply),
                Ok(Ok(Message::Notice(notice))) => {
                    on_notice(notice);
                    silent_glances = 0;
                }
                Err(RecvTimeoutError::Timeout) => silent_glances += 1,
                Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // A scheduler signals every process of a job at once. That is no config's fault.
        std::thread::sleep(GLANCE);
        interrupt::check()?;
        Ok(Err(Setback::Failed {
            failure: FailureKind::Crashed
                .because(self.post_mortem(silent_glances == SILENT_GLANCES)),
            is_spent: true,
        }))
    }

    fn post_mortem(&mut self, is_wedged: bool) -> String {
        let ending = match self.kill() {
            Some(status) if !is_wedged => format!("ended with {status}"),
            _ => "stopped answering".into(),
        };
        let words = self.last_words.recv_timeout(10 * GLANCE).unwrap_or_default();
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
        kept.drain(..kept.len().saturating_sub(LAST_WORDS));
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
