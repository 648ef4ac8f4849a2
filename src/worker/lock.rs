//! Lets sweeps on one piece of hardware take turns, so that neither disturbs the other's times.
//!
//! Each piece has two lock files. Whoever wants it first holds the gate, so a sweep that gives up
//! its turn cannot take the next one before a sweep that was waiting.
//!
//! A sweep that is kept to some cores shares the host with others like it, and takes each of its
//! cores alone. All take their locks in one order, so none can wait for another in a circle.

use super::cancel::Cancel;
use super::os::{self, Process};
use crate::error::Result;
use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

/// How long a sweep keeps the hardware before one that waits may have it.
const TURN_LENGTH: Duration = Duration::from_secs(2);
/// Polled, not blocked on, so that a cancellation is seen.
const POLL: Duration = Duration::from_millis(10);
/// How long a process that is stopped is waited for, and how often a wait looks for one.
const WAIT_FOR_STOPPED: Duration = Duration::from_secs(5);
/// For any other process. A turn lasts until a build or a launch has ended, which may take minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Each core costs two descriptors, so a sweep that has more takes the whole host.
const MOST_CORES: usize = 128;

pub(crate) struct DeviceLock {
    pieces: Vec<Piece>,
    since: Option<Instant>,
    waiter: Waiter,
}

/// A card, the host, or one core.
struct Piece {
    gate: File,
    turn: File,
    is_shared: bool,
}

/// What a sweep that waits has to tell. It tells each once.
pub(crate) enum Wait<'a> {
    Began,
    /// It goes on without the turn that these hold. The list is empty if they cannot be seen.
    GivenUp(&'a [Process]),
}

#[derive(Default)]
struct Waiter {
    has_waited: bool,
    /// They are not waited for again, unless one has since been continued.
    given_up_on: Vec<Vec<Process>>,
}

impl DeviceLock {
    /// The hardware of every CPU device, of whatever platform.
    pub const HOST: &str = "cpu";

    /// `None` if the lock files cannot be had. The sweep then goes on without turns.
    pub fn open(hardware: &str) -> Option<DeviceLock> {
        let cores = os::assigned_cores()
            .filter(|cores| hardware == Self::HOST && cores.len() <= MOST_CORES);
        let whole = Piece::open(hardware, cores.is_some());
        let own = cores.iter().flatten().map(|core| Piece::open(&format!("core{core}"), false));
        let pieces = [whole].into_iter().chain(own).collect::<Option<_>>()?;
        Some(DeviceLock { pieces, since: None, waiter: Waiter::default() })
    }

    /// Returns once it is this sweep's turn, with the time that it had to wait.
    pub fn take(&mut self, cancel: &Cancel, on_wait: &dyn Fn(Wait<'_>)) -> Result<Duration> {
        if self.since.is_some_and(|since| since.elapsed() < TURN_LENGTH) {
            return Ok(Duration::ZERO);
        }
        // A lock that cannot be taken or released only costs the quiet that it was for.
        for piece in &self.pieces {
            let _ = piece.turn.unlock();
        }
        let start = Instant::now();
        for Piece { gate, turn, is_shared } in &self.pieces {
            self.waiter.lock(gate, false, cancel, on_wait)?;
            self.waiter.lock(turn, *is_shared, cancel, on_wait)?;
            let _ = gate.unlock();
        }
        self.since = Some(Instant::now());
        Ok(start.elapsed())
    }
}

impl Piece {
    fn open(name: &str, is_shared: bool) -> Option<Piece> {
        let path = |part| std::env::temp_dir().join(format!("cltune-{name}.{part}"));
        let file = |part| os::open_lock_file(&path(part)).ok();
        Some(Piece { gate: file("gate")?, turn: file("turn")?, is_shared })
    }
}

impl Waiter {
    /// Returns once it has the lock, or has given up on those who do.
    fn lock(
        &mut self,
        file: &File,
        is_shared: bool,
        cancel: &Cancel,
        on_wait: &dyn Fn(Wait<'_>),
    ) -> Result<()> {
        let try_lock = if is_shared { File::try_lock_shared } else { File::try_lock };
        // Counted by looks, so that time for which this sweep is itself stopped is no part of it.
        let (mut waited, mut next_look) = (Duration::ZERO, Instant::now());
        while let Err(TryLockError::WouldBlock) = try_lock(file) {
            if Instant::now() >= next_look {
                let holders = os::lock_holders(file);
                if self.given_up_on.contains(&holders) {
                    break;
                }
                let is_stopped = holders.iter().map(|holder| holder.is_stopped).min() == Some(true);
                if waited >= if is_stopped { WAIT_FOR_STOPPED } else { LONGEST_WAIT } {
                    on_wait(Wait::GivenUp(&holders));
                    self.given_up_on.push(holders);
                    break;
                }
                waited += WAIT_FOR_STOPPED;
                next_look = Instant::now() + WAIT_FOR_STOPPED;
            }
            if !std::mem::replace(&mut self.has_waited, true) {
                on_wait(Wait::Began);
            }
            cancel.check()?;
            std::thread::sleep(POLL);
        }
        Ok(())
    }
}
