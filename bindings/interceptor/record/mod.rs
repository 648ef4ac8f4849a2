//! Counts and times every launch by its shape, and keeps the data of one launch of each.

mod capture;
mod reading;
mod room;
mod shape;
mod timing;

pub use timing::{Commands, collect};

use crate::driver::{Driver, Handle, Word, is_ok};
use crate::launch::Launch;
use crate::state::{self, Arg, COUNTERS};
use crate::wire::counters::{Field, Row, Total};
use crate::wire::reason::Reason;
use capture::Capture;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use timing::Timed;

#[derive(Default)]
pub struct Recorder {
    /// The queues that keep times only for cltune, with the properties that the program gave them.
    pub hidden_profiling: HashMap<Handle, Vec<u64>>,
    /// While there are any, a command may wait for something that the program has yet to do.
    pub open_user_events: HashSet<Handle>,
    /// The arguments of each shape's first launch in this process.
    first_args: HashMap<u64, Arc<Vec<Arg>>>,
    timed: VecDeque<Timed>,
    captures: Vec<Capture>,
}

impl Recorder {
    pub fn leave_to_parent(&mut self) {
        self.timed.clear();
        std::mem::forget(std::mem::take(&mut self.captures));
    }
}

pub fn launch(launch: Launch) -> Word {
    let Some(seen) = state::guarded(|| shape::observe(&launch)) else { return launch.enqueue() };
    let capture = state::guarded(|| Capture::begin(&launch, &seen));
    let waits = capture.as_ref().map(Capture::reads).unwrap_or_default();
    let enqueue = |event| match waits.len() as u32 {
        0 => Launch { event, ..launch }.enqueue(),
        // Those reads wait for all that the launch was to wait for.
        wait_count => Launch { wait_count, wait_list: waits.as_ptr(), event, ..launch }.enqueue(),
    };
    let (status, event) = timing::with_event(launch.driver, launch.event, enqueue);
    is_ok(status).then(|| seen.row.add(Field::Launches, 1));
    state::guarded(|| capture.map(|capture| capture.end(&launch, event)));
    timing::add(launch.driver, event, Some(seen.row));
    status
}

pub fn transfer(
    driver: Driver,
    wanted: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Word,
) -> Word {
    let (result, event) = timing::with_event(driver, wanted, enqueue);
    COUNTERS.iter().for_each(|counters| counters.add(Total::Transfers, 1));
    timing::add(driver, event, None);
    result
}

pub fn task(
    driver: Driver,
    kernel: Handle,
    wanted: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Word,
) -> Word {
    let Some(row) = row_of_task(kernel) else { return enqueue(wanted) };
    let (status, event) = timing::with_event(driver, wanted, enqueue);
    is_ok(status).then(|| (row.add(Field::Launches, 1), row.note(Reason::Task)));
    timing::add(driver, event, Some(row));
    status
}

fn row_of_task(kernel: Handle) -> Option<Row<'static>> {
    state::with(|state| {
        let function = &state.kernels.get(kernel)?.function;
        (*COUNTERS)?.row(function.id, function.id, &function.name, &[1])
    })
}
