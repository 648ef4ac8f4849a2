//! Describes a device, and takes a share in a context.

use super::handle::{Context, DeviceHandle, Raw};
use super::status::{Call, Called};
use crate::error::{ErrorKind, Result};
use crate::spec::device::{Device, integer};
use opencl3::context::context::retain_context;
use opencl3::device::{self as cl, get_device_data};
use opencl3::platform::platform::get_platform_data;

impl Device {
    /// Describes the device behind a `cl_device_id`.
    ///
    /// # Errors
    /// If the handle is null, or the driver does not answer.
    ///
    /// # Safety
    /// `device` must be null or a valid `cl_device_id`.
    pub unsafe fn from_handle(device: *mut std::ffi::c_void) -> Result<Device> {
        if device.is_null() {
            return Err(ErrorKind::Argument.error("the device is null"));
        }
        DeviceHandle(device).describe()
    }
}

impl DeviceHandle {
    /// # Safety
    /// `raw` must be a valid `cl_device_id`.
    pub unsafe fn new(raw: Raw) -> DeviceHandle {
        DeviceHandle(raw)
    }

    pub(super) fn number(self, code: u32) -> Option<u64> {
        integer(&get_device_data(self.0, code).ok()?)
    }

    pub(super) fn describe(self) -> Result<Device> {
        let platform = get_device_data(self.0, cl::CL_DEVICE_PLATFORM).called("clGetDeviceInfo")?;
        let platform = integer(&platform).unwrap_or(0) as usize as Raw;
        Device::from_queries(
            |code| get_device_data(self.0, code).ok(),
            |code| get_platform_data(platform, code).ok(),
        )
    }
}

impl Context {
    /// # Safety
    /// `raw` must be a valid `cl_context`.
    pub unsafe fn retain(raw: Raw) -> Called<Context> {
        // SAFETY: the caller's promise.
        unsafe { retain_context(raw) }.map(|()| Context::own(raw)).called("clRetainContext")
    }
}
