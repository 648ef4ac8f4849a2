//! The most that a device was measured to do.

use crate::spec::element::ElementType;
use crate::spec::plan::Plan;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ceilings {
    /// The best of `streams`.
    pub memory_gb_per_s: f64,
    /// On far more data than the caches hold.
    pub streams: Streams,
    /// Multiply-adds count as two.
    pub f32_gflop_per_s: f64,
    pub f64_gflop_per_s: Option<f64>,
    /// From enqueueing an empty kernel to knowing that it has ended.
    pub launch_ns: u64,
    /// What each further one adds, when they are enqueued together.
    pub queued_launch_ns: u64,
    pub upload: Link,
    pub download: Link,
    /// If not, the driver emulates it in global memory.
    pub has_dedicated_local_memory: bool,
    pub shares_host_memory: bool,
}

/// The rates of three ways to go through memory. A byte counts each time it is read or written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Streams {
    pub read_gb_per_s: f64,
    pub copy_gb_per_s: f64,
    /// Reading, and writing back to the same place.
    pub update_gb_per_s: f64,
}

/// Transfers in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    /// With ordinary memory on the host.
    pub gb_per_s: f64,
    /// With memory that the driver allocated, where it offers that.
    pub pinned_gb_per_s: Option<f64>,
    /// Of a few bytes.
    pub latency_ns: u64,
}

impl Streams {
    pub fn best(&self) -> f64 {
        self.read_gb_per_s.max(self.copy_gb_per_s).max(self.update_gb_per_s)
    }
}

impl Ceilings {
    /// The arithmetic rate at the plan's precision.
    pub fn gflop_per_s(&self, plan: &Plan) -> f64 {
        let is_f64 = plan.buffers().iter().any(|buffer| buffer.element() == ElementType::F64);
        self.f64_gflop_per_s.filter(|_| is_f64).unwrap_or(self.f32_gflop_per_s)
    }
}
