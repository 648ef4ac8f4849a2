//! Command queues. The tuner's own is in order, with profiling.

use super::handle::{Context, DeviceHandle, Event, Function, Memory, Queue, Raw};
use super::status::{Call, Called};
use opencl3::command_queue as cl;
use opencl3::types::CL_BLOCKING;
use std::ptr::null;

impl Queue {
    pub fn new(context: &Context, device: DeviceHandle) -> Called<Queue> {
        // The call that replaces this one is missing from OpenCL 1.2.
        #[allow(deprecated)]
        // SAFETY: the context was made for this device.
        let raw = unsafe {
            cl::create_command_queue(context.raw(), device.0, cl::CL_QUEUE_PROFILING_ENABLE)
        };
        raw.map(Queue::own).called("clCreateCommandQueue")
    }

    /// # Safety
    /// `raw` must be a valid `cl_command_queue`.
    pub unsafe fn retain(raw: Raw) -> Called<Queue> {
        // SAFETY: the caller's promise.
        unsafe { cl::retain_command_queue(raw) }
            .map(|()| Queue::own(raw))
            .called("clRetainCommandQueue")
    }

    pub fn finish(&self) -> Called<()> {
        cl::finish(self.raw()).called("clFinish")
    }

    pub fn read(&self, memory: &Memory, offset: usize, bytes: usize) -> Called<Vec<u8>> {
        let mut data = vec![0u8; bytes];
        let target = data.as_mut_ptr().cast();
        // SAFETY: the call blocks, and `data` holds `bytes`.
        let event = unsafe {
            cl::enqueue_read_buffer(
                self.raw(),
                memory.raw(),
                CL_BLOCKING,
                offset,
                bytes,
                target,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueReadBuffer").map(|_| data)
    }

    pub fn write(&self, memory: &Memory, offset: usize, data: &[u8]) -> Called<()> {
        let source = data.as_ptr().cast();
        // SAFETY: the call blocks, so `data` outlives it.
        let event = unsafe {
            cl::enqueue_write_buffer(
                self.raw(),
                memory.raw(),
                CL_BLOCKING,
                offset,
                data.len(),
                source,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueWriteBuffer").map(drop)
    }

    /// # Safety
    /// With its present arguments, the kernel must stay inside its buffers.
    pub unsafe fn launch(&self, function: &Function, global: usize, local: usize) -> Called<Event> {
        // SAFETY: the caller's promise; both sizes have the one dimension that is stated.
        let event = unsafe {
            cl::enqueue_nd_range_kernel(
                self.raw(),
                function.raw(),
                1,
                null(),
                &global,
                &local,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueNDRangeKernel")
    }
}
