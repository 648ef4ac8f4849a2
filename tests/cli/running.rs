//! A sweep that is still running, and the processes that it has started.

use crate::common::Sandbox;
use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Running {
    pub child: Child,
    stderr: Lines<BufReader<ChildStderr>>,
    /// All of standard error that has been read.
    pub said: Vec<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Running {
        command.arg("--verbose").stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap()).lines();
        Running { child, stderr, said: Vec::new() }
    }

    /// Reads up to the next line that has `part`.
    #[track_caller]
    pub fn wait_for(&mut self, part: &str) {
        for line in self.stderr.by_ref().map(Result::unwrap) {
            let is_wanted = line.contains(part);
            self.said.push(line);
            if is_wanted {
                return;
            }
        }
        panic!("the sweep ended without saying `{part}`: {:#?}", self.said);
    }

    #[track_caller]
    pub fn wait_for_trials(&mut self, count: usize) {
        for _ in 0..count {
            self.wait_for("trial: ");
        }
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been reaped, so the ID is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as libc::pid_t, signal) }, 0);
    }

    /// The exit status, or `None` if a signal ended it.
    pub fn finish(&mut self) -> Option<i32> {
        self.said.extend(self.stderr.by_ref().map(Result::unwrap));
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The live workers of this sandbox's sweeps. They are known by their working folder, since an
/// orphan has a new parent.
pub fn workers(sandbox: &Sandbox) -> Vec<u32> {
    let root = sandbox.root().canonicalize().unwrap();
    let is_worker = |process: &Path| {
        fs::read_link(process.join("cwd")).is_ok_and(|folder| folder == root)
            && fs::read_to_string(process.join("cmdline"))
                .is_ok_and(|line| line.contains("--internal-worker"))
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter(|entry| is_worker(&entry.path()))
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
