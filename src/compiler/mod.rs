//! OpenCL C: reading a kernel, drafting a spec for it, and rewriting it.

pub(crate) mod draft;
#[allow(dead_code)]
pub(crate) mod front;
#[allow(dead_code)]
pub(crate) mod rewrite;
