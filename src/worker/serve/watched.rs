//! Runs a plan under the watchdog.

use super::watchdog::Watchdog;
use crate::opencl::handle::{Event, Queue};
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::trial::Deadline;
use crate::worker::timer::Timed;
use std::time::Instant;

/// On an idle device. Each launch has the deadline to itself, and then the watch passes to `next`.
/// There is one event for each step.
pub(super) fn run(
    queue: &Queue,
    watchdog: &Watchdog,
    runner: &Runner,
    (deadline, what): (Deadline, &'static str),
    next: &'static str,
) -> Called<(Timed, Vec<Event>)> {
    queue.finish()?;
    watchdog.watch(deadline, what);
    let (start, mut events) = (Instant::now(), Vec::new());
    // SAFETY: every buffer is bound. A kernel that strays can harm this worker alone.
    let enqueued = unsafe { runner.enqueue(queue.raw(), true, &[], &mut events) };
    let timed = Timed::of(start, &events, || watchdog.watch(deadline, what));
    watchdog.watch(Deadline::Build, next);
    enqueued?;
    Ok((timed?, events))
}
