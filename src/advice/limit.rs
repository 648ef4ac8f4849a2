//! What limits a kernel: memory, arithmetic or the latency of a launch.

use super::Measured;
use crate::compiler::usage::used_buffers;
use crate::spec::plan::{Plan, Role};
use crate::trial::ceilings::{Ceilings, Streams};
use serde::Serialize;

/// With less than this share of the winner's time, a launch's latency is not what holds it back.
const LEAST_LAUNCH_SHARE: f64 = 0.2;

/// A config that reaches this share of its limit has little to gain from tuning, and gets no warning
/// about its launch shape or a list's edge. For the latency of a launch, the second share is enough.
const NEAR_LIMIT: f64 = 0.85;
const NEAR_LATENCY: f64 = 0.5;

/// What one run must do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Work {
    pub bytes: f64,
    /// From the buffers, for want of `[work]`.
    pub is_estimate: bool,
    pub flops: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Limiter {
    Memory,
    Arithmetic,
    LaunchLatency,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub limiter: Limiter,
    pub work: Work,
    /// For this kernel's mix of reads and writes, and its amount of data.
    pub gb_per_s: f64,
    /// Whether caches make that rate higher than the memory's.
    pub is_cached: bool,
    pub gflop_per_s: f64,
    /// The least time that each allows.
    pub memory_ns: f64,
    pub arithmetic_ns: Option<f64>,
    pub launch_ns: f64,
}

impl Work {
    pub(super) fn new([bytes, flops]: [Option<f64>; 2], plan: &Plan) -> Work {
        Work {
            bytes: bytes.unwrap_or_else(|| Work::of_buffers(plan)),
            is_estimate: bytes.is_none(),
            flops,
        }
    }

    /// Each input read once, and each output written once.
    pub(super) fn of_buffers(plan: &Plan) -> f64 {
        let [read, written, updated] = bytes_by_role(plan);
        read + written + 2.0 * updated
    }
}

fn bytes_by_role(plan: &Plan) -> [f64; 3] {
    let used = used_buffers(plan);
    [Role::In, Role::Out, Role::InOut]
        .map(|role| used.iter().filter(|it| it.role() == role).map(|it| it.bytes() as f64).sum())
}

/// The streams, in the plan's own mix. A CPU updates in place up to twice as fast as it reads, and a
/// sum could never reach that.
fn rate_for(plan: &Plan, streams: &Streams) -> f64 {
    let [read, written, updated] = bytes_by_role(plan);
    let copied = read.min(written);
    let nanoseconds = (read - copied) / streams.read_gb_per_s
        + (written + copied) / streams.copy_gb_per_s
        + 2.0 * updated / streams.update_gb_per_s;
    Work::of_buffers(plan) / nanoseconds
}

impl Limit {
    /// `at_size` holds the rates on as much data as the plan has, where caches may help.
    pub(super) fn new(
        winner: &Measured,
        work: Work,
        ceilings: &Ceilings,
        at_size: Option<&Streams>,
    ) -> Limit {
        let plan = &winner.plan;
        let from_memory = rate_for(plan, &ceilings.streams);
        let gb_per_s = at_size.map_or(0.0, |streams| rate_for(plan, streams)).max(from_memory);
        let gflop_per_s = ceilings.gflop_per_s(plan);
        let further =
            plan.steps().len().saturating_sub(1) as f64 * ceilings.queued_launch_ns as f64;
        let (memory_ns, launch_ns) = (work.bytes / gb_per_s, ceilings.launch_ns as f64 + further);
        let arithmetic_ns = work.flops.map(|flops| flops / gflop_per_s);
        let is_launch_felt = launch_ns > LEAST_LAUNCH_SHARE * winner.trip.resident_ns as f64;
        let limiter = match arithmetic_ns.unwrap_or(0.0) {
            arithmetic if is_launch_felt && launch_ns > arithmetic.max(memory_ns) => {
                Limiter::LaunchLatency
            }
            arithmetic if arithmetic > memory_ns => Limiter::Arithmetic,
            _ => Limiter::Memory,
        };
        let is_cached = gb_per_s > 1.5 * from_memory;
        Limit {
            limiter,
            work,
            gb_per_s,
            is_cached,
            gflop_per_s,
            memory_ns,
            arithmetic_ns,
            launch_ns,
        }
    }

    /// Whether the config is so near that tuning has little more to gain.
    pub fn is_reached_by(&self, measured: &Measured) -> bool {
        self.share(measured)
            >= if self.limiter == Limiter::LaunchLatency { NEAR_LATENCY } else { NEAR_LIMIT }
    }

    /// The least possible time, divided by the config's. Latency is by the host's clock on both sides.
    pub fn share(&self, measured: &Measured) -> f64 {
        match self.limiter {
            Limiter::LaunchLatency => self.launch_ns / measured.trip.resident_ns as f64,
            _ => self.arithmetic_ns.unwrap_or(0.0).max(self.memory_ns) / measured.time_ns,
        }
    }
}
