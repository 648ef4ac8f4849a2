//! A plan that has been enqueued.

use crate::error::{ErrorKind, Result};
use crate::opencl::handle::Event;
use std::ffi::c_void;
use std::time::Duration;

/// A plan that has been enqueued. Dropping it neither waits nor cancels.
#[derive(Debug)]
pub struct Run {
    /// Left out for a plan of one step.
    pub(super) first: Option<Event>,
    pub(super) last: Event,
}

impl Run {
    /// The `cl_event` of the last step, for the wait lists of your own commands.
    ///
    /// It is valid while this `Run` lives. Retain it to keep it longer.
    pub fn event(&self) -> *mut c_void {
        self.last.raw()
    }

    /// Like [`event`](Run::event), but hands over the reference, which you then release.
    pub fn into_event(self) -> *mut c_void {
        std::mem::ManuallyDrop::new(self.last).raw()
    }

    /// Blocks until every step has finished.
    ///
    /// # Errors
    /// If the device failed to run a step.
    pub fn wait(&self) -> Result<()> {
        Ok(self.last.wait()?)
    }

    /// Waits, then gives the time from the first step's start to the last one's end, as the tuner
    /// measures it.
    ///
    /// # Errors
    /// If a step failed, or the queue was made without `CL_QUEUE_PROFILING_ENABLE`.
    pub fn elapsed(&self) -> Result<Duration> {
        self.wait()?;
        let nanoseconds =
            self.first.as_ref().unwrap_or(&self.last).nanoseconds_until(&self.last)?;
        nanoseconds
            .map(Duration::from_nanos)
            .ok_or_else(|| ErrorKind::Device.error("the device's clock ran backwards"))
    }
}
