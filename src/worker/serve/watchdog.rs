//! A worker's line to its sweep, and the thread that ends the worker when a deadline passes.

use crate::trial::{Deadline, Failure, FailureKind};
use crate::worker::os::exit_group;
use crate::worker::protocol::{Message, Notice, RequestError, Timeouts};
use serde::Serialize;
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(25);
const TICKS_PER_HEARTBEAT: u32 = 40;
/// A longer gap between two ticks means that the whole process stood still, as when a scheduler
/// suspends its job. A kernel that hangs does not stop the ticks.
const LONGEST_GAP: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(super) struct Watchdog(Arc<Mutex<State>>);

struct State {
    line: File,
    timeouts: Timeouts,
    watched: Option<Watched>,
}

struct Watched {
    /// Leaves out the time for which the process was suspended.
    spent: Duration,
    last_check: Instant,
    deadline: Deadline,
    what: &'static str,
}

impl Watchdog {
    pub fn start(line: File) -> Watchdog {
        let watchdog = Watchdog(Arc::new(Mutex::new(State {
            line,
            timeouts: Timeouts::default(),
            watched: None,
        })));
        let check_deadline = watchdog.clone();
        std::thread::spawn(move || {
            for tick in (0..TICKS_PER_HEARTBEAT).cycle() {
                std::thread::sleep(TICK);
                check_deadline.state().check_deadline(tick == 0);
            }
        });
        watchdog
    }

    pub fn set_timeouts(&self, timeouts: Timeouts) {
        self.state().timeouts = timeouts;
    }

    /// Starts the clock on `what`, in place of whatever it was running on.
    pub fn watch(&self, deadline: Deadline, what: &'static str) {
        let mut state = self.state();
        state.check_deadline(false);
        let (spent, last_check) = (Duration::ZERO, Instant::now());
        state.watched = Some(Watched { spent, last_check, deadline, what });
    }

    pub fn notify(&self, notice: Notice) {
        self.state().send(&Message::<()>::Notice(notice));
    }

    pub fn reply(&self, reply: Result<impl Serialize, RequestError>) {
        let mut state = self.state();
        state.watched = None;
        state.send(&Message::Reply(reply));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn check_deadline(&mut self, sends_heartbeat: bool) {
        let Some(watched) = &mut self.watched else { return };
        let gap = std::mem::replace(&mut watched.last_check, Instant::now()).elapsed();
        watched.spent += if gap > LONGEST_GAP { TICK } else { gap };
        let Watched { spent, deadline, what, .. } = *watched;
        if gap > LONGEST_GAP {
            self.send(&Message::<()>::Notice(Notice::Suspended));
        }
        let limit = self.timeouts.of(deadline);
        if spent > limit {
            let detail = format!("{what} took longer than {}", humantime::format_duration(limit));
            let failure =
                Failure { kind: FailureKind::TimedOut, detail, limit: Some((deadline, limit)) };
            self.send(&Message::<()>::Reply(Err(RequestError::Failed {
                failure,
                needs_restart: true,
            })));
            exit_group();
        }
        if sends_heartbeat {
            self.send(&Message::<()>::Notice(Notice::Alive));
        }
    }

    fn send(&mut self, message: &Message<impl Serialize>) {
        if !serde_json::to_string(message)
            .is_ok_and(|line| self.line.write_all((line + "\n").as_bytes()).is_ok())
        {
            exit_group();
        }
    }
}
