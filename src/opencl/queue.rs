//! An application's command queue.

use super::handle::{DeviceHandle, Queue, Raw};
use super::status::{Call, Called};
use crate::spec::device::integer;
use opencl3::command_queue as cl;
use opencl3::device::{CL_DEVICE_PARENT_DEVICE, get_device_data};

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

    /// Whether it belongs to this device, or to a partition of it.
    ///
    /// # Safety
    /// `raw` must be a valid `cl_command_queue`.
    pub unsafe fn runs_on(raw: Raw, device: DeviceHandle) -> Called<bool> {
        let handle =
            |bytes: Vec<u8>| integer(&bytes).filter(|&n| n != 0).map(|n| n as usize as Raw);
        let own =
            cl::get_command_queue_data(raw, cl::CL_QUEUE_DEVICE).called("clGetCommandQueueInfo")?;
        let parent = |&part: &Raw| handle(get_device_data(part, CL_DEVICE_PARENT_DEVICE).ok()?);
        Ok(std::iter::successors(handle(own), parent).any(|raw| raw == device.0))
    }

    pub fn flush(&self) -> Called<()> {
        cl::flush(self.raw()).called("clFlush")
    }
}
