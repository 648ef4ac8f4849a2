//! A driver call that failed.

use crate::error::{Error, ErrorKind};
use opencl3::error_codes::{self as codes, error_text};
use std::fmt;

/// What NVIDIA's driver gives, from any call, once a kernel has touched memory that is not its own.
const BAD_ACCESS_NV: i32 = -9999;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) struct Status {
    pub call: &'static str,
    pub code: i32,
    /// Where the code has several meanings, and this one is not a limit of the device.
    pub cause: Option<String>,
}

pub(crate) type Called<T> = Result<T, Status>;

/// Names the call that gave a status code.
pub(crate) trait Call<T> {
    fn called(self, call: &'static str) -> Called<T>;
}

impl<T> Call<T> for Result<T, i32> {
    fn called(self, call: &'static str) -> Called<T> {
        self.map_err(|code| Status { call, code, cause: None })
    }
}

impl Status {
    /// Whether the driver refused a launch or a buffer because it is too large for the device.
    #[cfg(feature = "tuner")]
    pub fn is_over_limit(&self) -> bool {
        self.is_refusal() && self.cause.is_none()
    }

    /// Whether the driver refused, up front, the shape of a launch or the size of a buffer.
    pub fn is_refusal(&self) -> bool {
        let limits = [
            codes::CL_INVALID_WORK_GROUP_SIZE,
            codes::CL_INVALID_WORK_ITEM_SIZE,
            codes::CL_INVALID_GLOBAL_WORK_SIZE,
            codes::CL_INVALID_BUFFER_SIZE,
            codes::CL_OUT_OF_RESOURCES,
            codes::CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ];
        matches!(self.call, "clEnqueueNDRangeKernel" | "clCreateBuffer")
            && limits.contains(&self.code)
    }

    pub fn is_bad_access(&self) -> bool {
        self.code == BAD_ACCESS_NV
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Status { call, code, cause } = self;
        if self.is_bad_access() {
            return write!(
                f,
                "a kernel read or wrote outside its memory: {call} failed with {code}, which is NVIDIA's code for that"
            );
        }
        if let Some(cause) = cause {
            write!(f, "{cause}: ")?;
        }
        write!(f, "{call} failed with {} ({code})", error_text(*code))
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Error {
        ErrorKind::Device.error(status.to_string()).caused_by(status)
    }
}
