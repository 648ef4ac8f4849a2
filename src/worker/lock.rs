//! Lets sweeps on one device take turns, so that neither disturbs the other's times.
//!
//! Two lock files do it. Whoever wants the device first holds the gate, so a sweep that gives up
//! its turn cannot take the next one before a sweep that was waiting.

use super::cancel::Cancel;
use super::os;
use crate::error::Result;
use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

/// How long a sweep keeps the hardware before one that waits may have it.
const TURN_LENGTH: Duration = Duration::from_secs(2);
/// Polled, not blocked on, so that a cancellation is seen.
const POLL: Duration = Duration::from_millis(10);

pub(crate) struct DeviceLock {
    gate: File,
    device: File,
    since: Option<Instant>,
}

impl DeviceLock {
    /// The hardware of every CPU device, of whatever platform.
    pub const HOST: &str = "cpu";

    /// `None` if the lock files cannot be had. The sweep then goes on without turns.
    pub fn open(hardware: &str) -> Option<DeviceLock> {
        let path = |part| std::env::temp_dir().join(format!("cltune-{hardware}.{part}"));
        let file = |part| os::open_lock_file(&path(part)).ok();
        Some(DeviceLock { gate: file("gate")?, device: file("turn")?, since: None })
    }

    /// Returns once it is this sweep's turn, with the time that it had to wait.
    pub fn take(&mut self, cancel: &Cancel, mut on_wait: impl FnMut()) -> Result<Duration> {
        if self.since.is_some_and(|since| since.elapsed() < TURN_LENGTH) {
            return Ok(Duration::ZERO);
        }
        // A lock that cannot be taken or released only costs the quiet that it was for.
        let _ = self.device.unlock();
        let start = Instant::now();
        for file in [&self.gate, &self.device] {
            while let Err(TryLockError::WouldBlock) = file.try_lock() {
                on_wait();
                cancel.check()?;
                std::thread::sleep(POLL);
            }
        }
        let _ = self.gate.unlock();
        self.since = Some(Instant::now());
        Ok(start.elapsed())
    }
}
