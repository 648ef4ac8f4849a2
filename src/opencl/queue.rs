//! An application's command queue.

use super::handle::{Queue, Raw};
use super::status::{Call, Called};
use crate::spec::device::integer;
use opencl3::command_queue as cl;

impl Queue {
    /// # Safety
    /// `raw` must be a valid `cl_command_queue`.
    pub unsafe fn retain(raw: Raw) -> Called<Queue> {
        // SAFETY: the caller's promise.
        unsafe { cl::retain_command_queue(raw) }
            .map(|()| Queue::own(raw))
            .called("clRetainCommandQueue")
    }

    /// # Safety
    /// `raw` must be a valid `cl_command_queue`.
    pub unsafe fn is_in_order(raw: Raw) -> Called<bool> {
        let properties = cl::get_command_queue_data(raw, cl::CL_QUEUE_PROPERTIES)
            .called("clGetCommandQueueInfo")?;
        Ok(integer(&properties)
            .is_some_and(|flags| flags & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0))
    }

    pub fn flush(&self) -> Called<()> {
        cl::flush(self.raw()).called("clFlush")
    }
}
