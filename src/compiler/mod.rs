//! OpenCL C: reading a kernel, and drafting a spec for it.

pub(crate) mod draft;
