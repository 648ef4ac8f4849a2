//! The types, constants and functions that OpenCL C declares itself.

pub(super) mod constants;
pub(super) mod functions;
pub(super) mod names;
mod overloads;
