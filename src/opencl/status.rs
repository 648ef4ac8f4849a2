//! A driver call that failed.

use crate::error::{Error, ErrorKind};
use opencl3::error_codes::{self as codes, error_text};

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{call} failed with {} ({code})", error_text(*code))]
pub(crate) struct Status {
    pub call: &'static str,
    pub code: i32,
}

pub(crate) type Called<T> = Result<T, Status>;

/// Names the call that gave a status code.
pub(crate) trait Call<T> {
    fn called(self, call: &'static str) -> Called<T>;
}

impl<T> Call<T> for Result<T, i32> {
    fn called(self, call: &'static str) -> Called<T> {
        self.map_err(|code| Status { call, code })
    }
}

impl Status {
    /// Whether the driver refused, up front, a launch or a buffer that is too large for the device.
    pub fn is_over_limit(self) -> bool {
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
}

impl From<Status> for Error {
    fn from(status: Status) -> Error {
        ErrorKind::Device.error(status.to_string())
    }
}
