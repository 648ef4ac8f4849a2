//! Collects the times of commands that have ended. It never waits, and uses no callback, which a
//! driver may deliver only after the program has gone.

use super::capture;
use crate::driver::{Driver, Handle, Word, code};
use crate::state::{self, COUNTERS};
use crate::wire::counters::{Field, Row, Total};
use std::collections::VecDeque;

/// Beyond so many unfinished commands, further ones are counted and not timed.
const MOST_WAITING: usize = 16_384;
/// So few are always looked at whole.
const FEW: usize = 16;

pub struct Timed {
    driver: Driver,
    event: Handle,
    /// `None` for a transfer.
    row: Option<Row<'static>>,
}

#[derive(PartialEq)]
pub enum Commands {
    Oldest,
    All,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Waiting,
    Done,
    Failed,
}

pub fn progress(driver: Driver, event: Handle) -> Progress {
    match driver.ask::<i32>(Driver::clGetEventInfo, event, code::EVENT_STATUS) {
        Some(0) => Progress::Done,
        Some(1..) => Progress::Waiting,
        _ => Progress::Failed,
    }
}

pub fn release(driver: Driver, event: Handle) {
    // SAFETY: the caller gives up a reference of its own.
    unsafe { driver.clReleaseEvent(event) };
}

/// Enqueues a command, and gives its result with a reference to its event, or 0 if it has none.
/// The program gets its own reference in `wanted`, unless that is null.
pub fn with_event(
    driver: Driver,
    wanted: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Word,
) -> (Word, Handle) {
    let mut event = 0;
    let result = enqueue(&raw mut event);
    if event != 0 && !wanted.is_null() {
        // SAFETY: the event is new, and the program has room for it.
        unsafe {
            driver.clRetainEvent(event);
            wanted.write(event);
        }
    }
    (result, event)
}

/// Takes over the reference to the event.
pub fn add(driver: Driver, event: Handle, row: Option<Row<'static>>) {
    if event != 0 {
        let kept = state::with(|state| {
            let timed = &mut state.recorder.timed;
            (timed.len() < MOST_WAITING).then(|| timed.push_back(Timed { driver, event, row }))
        });
        kept.unwrap_or_else(|| release(driver, event));
    }
    collect(Commands::Oldest);
}

pub fn collect(which: Commands) {
    state::guarded(|| {
        let mut timed = state::with(|state| Some(std::mem::take(&mut state.recorder.timed)))?;
        while timed.front().is_some_and(Timed::settle) {
            timed.pop_front();
        }
        if which == Commands::All || timed.len() <= FEW {
            timed.retain(|command| !command.settle());
        }
        put_back(timed);
        capture::save_finished()
    });
}

fn put_back(mut older: VecDeque<Timed>) {
    state::with(|state| {
        older.append(&mut state.recorder.timed);
        Some(std::mem::replace(&mut state.recorder.timed, older))
    });
}

impl Timed {
    /// If the command has ended, counts its time and lets go of it.
    fn settle(&self) -> bool {
        let Timed { driver, event, row } = *self;
        if progress(driver, event) == Progress::Waiting {
            return false;
        }
        let at = |code| driver.ask::<u64>(Driver::clGetEventProfilingInfo, event, code);
        let time = || at(code::PROFILING_END)?.checked_sub(at(code::PROFILING_START)?);
        match (time(), row, *COUNTERS) {
            (Some(time), Some(row), _) => {
                row.add(Field::Timed, 1);
                row.add(Field::Nanoseconds, time);
            }
            (Some(time), None, Some(counters)) => counters.add(Total::TransferNs, time),
            _ => {}
        }
        release(driver, event);
        true
    }
}
