//! A config as an application meets it: by the host's clock, with and without transfers.

use super::watchdog::Watchdog;
use super::watched;
use crate::error::Result;
use crate::opencl::handle::{Event, Queue};
use crate::opencl::runner::Runner;
use crate::race::stats::median_run;
use crate::spec::plan::Step;
use crate::trial::Deadline;
use crate::worker::protocol::{LaunchFacts, RoundTrip};
use crate::worker::verify::Harness;
use std::time::{Duration, Instant};

/// A run this long is not changed by what the transfers left in the caches, and is not run again.
const LONG_RUN: Duration = Duration::from_millis(200);

/// The runner must have run before. `restore` puts back the data that a run changes.
pub(super) fn measure(
    harness: &mut Harness,
    watchdog: &Watchdog,
    runner: &Runner,
    restore: impl Fn(&mut Harness) -> Result<()>,
) -> Result<RoundTrip> {
    restore(harness)?;
    let queue = &harness.queue;
    let mut copies = Vec::new();
    for (index, buffer) in runner.plan().buffers().iter().enumerate() {
        let Some(memory) = runner.buffer(index) else { continue };
        let read = || {
            let mut data = vec![0; buffer.bytes()];
            queue.read_whole(memory, buffer, &mut data).map(|()| data)
        };
        let copy = |is_needed: bool| is_needed.then(read).transpose();
        copies.push((
            memory,
            buffer,
            copy(buffer.role().is_input())?,
            copy(buffer.role().is_output())?,
        ));
    }
    let mut events = Vec::new();
    let mut run = |queue: &Queue| -> Result<Duration> {
        let timed;
        (timed, events) =
            watched::run(queue, watchdog, runner, (Deadline::Launch, "a launch"), "a transfer")?;
        Ok(timed.host)
    };

    let mut last_run = Duration::ZERO;
    let with_transfers_ns = median_run(|| -> Result<Duration> {
        let start = Instant::now();
        for (memory, buffer, input, _) in &copies {
            input.iter().try_for_each(|data| queue.write_whole(memory, buffer, data))?;
        }
        last_run = run(queue)?;
        for (memory, buffer, _, output) in &mut copies {
            output.iter_mut().try_for_each(|data| queue.read_whole(memory, buffer, data))?;
        }
        Ok(start.elapsed())
    })?;
    let resident_ns = match last_run > LONG_RUN {
        true => last_run.as_nanos() as u64,
        false => median_run(|| -> Result<Duration> {
            restore(harness)?;
            run(&harness.queue)
        })?,
    };

    let time =
        |event: &Event| event.nanoseconds_until(event).ok().flatten().unwrap_or(0).max(1) as f64;
    let total: f64 = events.iter().map(time).sum();
    let launched = runner
        .plan()
        .steps()
        .iter()
        .zip(&events)
        .filter(|(step, _)| matches!(step, Step::Launch(_)));
    let launches = launched.zip(runner.functions()).map(|((_, event), function)| LaunchFacts {
        share: time(event) / total,
        preferred_multiple: function.preferred_multiple(harness.handle),
    });
    Ok(RoundTrip { resident_ns, with_transfers_ns, launches: launches.collect() })
}
