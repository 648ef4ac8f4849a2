//! Waiting for a command, and reading its times.

use super::handle::{Event, Raw};
use super::status::{Call, Called};
use crate::spec::device::integer;
use opencl3::event as cl;

impl Event {
    /// # Safety
    /// `raw` must be a valid `cl_event`.
    pub unsafe fn retain(raw: Raw) -> Called<Event> {
        // SAFETY: the caller's promise.
        unsafe { cl::retain_event(raw) }.map(|()| Event::own(raw)).called("clRetainEvent")
    }

    pub fn share(&self) -> Called<Event> {
        // SAFETY: `self` keeps the event alive.
        unsafe { Event::retain(self.raw()) }
    }

    pub fn wait(&self) -> Called<()> {
        cl::wait_for_events(&[self.raw()]).called("clWaitForEvents")
    }

    /// From this command's start to the end of `last`. `None` if the clock ran backwards.
    pub fn nanoseconds_until(&self, last: &Event) -> Called<Option<u64>> {
        let stamp = |event: &Event, which| {
            cl::get_event_profiling_data(event.raw(), which).called("clGetEventProfilingInfo")
        };
        let (start, end) = (
            stamp(self, cl::CL_PROFILING_COMMAND_START)?,
            stamp(last, cl::CL_PROFILING_COMMAND_END)?,
        );
        Ok(integer(&end).zip(integer(&start)).and_then(|(end, start)| end.checked_sub(start)))
    }
}
