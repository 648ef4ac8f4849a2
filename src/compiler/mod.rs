//! OpenCL C: reading a kernel, drafting a spec for it, and rewriting it.

pub(crate) mod draft;
pub(crate) mod front;
pub(crate) mod rewrite;
