//! Turns a device's raw readings into samples that can be believed.

use crate::opencl::handle::Event;
use crate::opencl::status::Called;
use crate::profile::winner::Clock;
use crate::trial::bench::Reading;
use std::time::{Duration, Instant};

/// One run, as both clocks saw it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timed {
    /// `None` if it ended before it started.
    pub device_ns: Option<u64>,
    /// Includes the launch's overhead.
    pub host: Duration,
}

impl Timed {
    /// Waits for each event in turn.
    pub fn of(start: Instant, events: &[Event], after_each: impl Fn()) -> Called<Timed> {
        for event in events {
            event.wait()?;
            after_each();
        }
        let host = start.elapsed();
        // A driver that gives no times leaves the host's clock to be used.
        let device_ns = events
            .first()
            .zip(events.last())
            .and_then(|(first, last)| first.nanoseconds_until(last).ok()?);
        Ok(Timed { device_ns, host })
    }
}

/// A sample spans at least this many ticks of the timer, and this much time.
const TICKS_PER_SAMPLE: u64 = 50;
const SHORTEST_SAMPLE_NS: u64 = 100_000;
/// Ends a batch whose runs all read 0.
const LONGEST_BATCH: Duration = Duration::from_millis(250);

/// Events are believed if they account for between a quarter and twice the host's time.
const PLAUSIBLE_SHARE: [f64; 2] = [0.25, 2.0];
/// A run this long dwarfs any overhead, so so many of them settle that the clocks disagree.
const DECISIVE_RUN: Duration = Duration::from_millis(50);
const DECISIVE_RUNS: u32 = 4;

pub(crate) struct Timer {
    pub clock: Clock,
    tick_ns: u64,
}

impl Timer {
    pub fn new(clock: Clock, reported_tick_ns: u64) -> Timer {
        Timer { clock, tick_ns: if clock == Clock::Device { reported_tick_ns } else { 0 } }
    }

    pub fn read(&self, run: Timed) -> Reading {
        match self.clock {
            Clock::Device => run.device_ns,
            Clock::Host => run.host.as_nanos().try_into().ok(),
        }
    }

    /// One sample: the mean of as many runs as it takes to span enough of the timer's ticks. Runs
    /// that read 0 count, since a coarse timer makes up for them in those that read a whole tick.
    pub fn sample<E>(&self, mut run: impl FnMut() -> Result<Timed, E>) -> Result<Reading, E> {
        let (mut total, mut runs, mut spent) = (0u64, 0, Duration::ZERO);
        let (mut has_read_zero, mut shortest) = (false, u64::MAX);
        loop {
            let timed = run()?;
            spent += timed.host;
            if let Some(nanoseconds) = self.read(timed) {
                (total, runs) = (total.saturating_add(nanoseconds), runs + 1);
                has_read_zero |= nanoseconds == 0;
                shortest = if nanoseconds > 0 { shortest.min(nanoseconds) } else { shortest };
            }
            // A 0 shows a timer that is coarser than it claims.
            let tick = if has_read_zero { shortest.max(self.tick_ns) } else { self.tick_ns };
            if total >= tick.saturating_mul(TICKS_PER_SAMPLE).max(SHORTEST_SAMPLE_NS)
                || spent >= LONGEST_BATCH
            {
                return Ok(total.checked_div(runs).filter(|&mean| mean > 0));
            }
        }
    }
}

/// Picks the clock for a device. `spin` runs a kernel whose time grows with its argument.
///
/// Apple Silicon's events are reported to run about 42 times too fast.
pub(crate) fn choose_clock<E>(mut spin: impl FnMut(u64) -> Result<Timed, E>) -> Result<Clock, E> {
    let (mut work, mut disagreements) = (1u64 << 14, 0);
    while disagreements < DECISIVE_RUNS {
        let timed = spin(work)?;
        let share = timed.device_ns.unwrap_or(0) as f64 / timed.host.as_nanos().max(1) as f64;
        if (PLAUSIBLE_SHARE[0]..PLAUSIBLE_SHARE[1]).contains(&share) {
            return Ok(Clock::Device);
        }
        match work.checked_mul(4) {
            Some(more) if timed.host < DECISIVE_RUN => work = more,
            _ => disagreements += 1,
        }
    }
    Ok(Clock::Host)
}

#[cfg(test)]
mod tests;
